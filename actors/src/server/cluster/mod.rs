//! One world on several machines.
//!
//! ```text
//! bridge                       one for the node: all that it says and hears through NATS, and which nodes there are
//! └── room_node                   one for each room that is open
//!     ├── lease_manager               the leases that it holds, and those that the placement says that it should
//!     ├── layer_owner               as an owner: the guests whom its runtime judges, from whichever node
//!     ├── gateway              as a gateway: the guests whose sockets it has, whichever node judges them
//!     ├── replicas              what those can see, as its owners paint it
//!     └── shared_state              what every node knows: who is in the room, and the flags
//! ```
//!
//! A session stays on the node that took its socket, and reads a [`InterestIndex`](super::interest_index::InterestIndex) as any other does. Its gateway guest keeps a
//! guest handoff, and the client inputs that may not have been judged, and lodges them with the owner of the guest's layer. So a crossing, a
//! drain, a death and a lost message all end alike: the guest is lodged again, under a new attachment, and whatever is said of an older
//! one is ignored.
//!
//! Two branches talk over a [line](channel::Channel), as differences from what was last told. A branch has one to itself too, so nothing
//! depends on which node is which.

mod bridge;
mod channel;
mod gateway;
mod layer_owner;
mod lease_manager;
mod membership;
mod messages;
#[cfg(feature = "cluster")]
mod nats;
mod peers;
mod placement;
mod replicas;
mod room_node;
mod shared_state;

use std::time::{Duration, Instant};

pub(super) use bridge::Bridge;
pub(super) use lease_manager::LeaseTerms;
pub(super) use room_node::{NodeRequest, RoomNode};
use serde::{Deserialize, Serialize};
use tokio::sync::watch;

use crate::Term;

/// How long a lease lasts unless it is renewed, and how long a node may be silent before it is taken for dead.
const LEASE_TTL: Duration = Duration::from_secs(3);
/// How often a node says that it is there, and makes up for whatever has been lost.
pub(super) const HEARTBEAT_INTERVAL: Duration = Duration::from_millis(500);

/// One run of one server. It is drawn at random.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct NodeId(u64);

/// The right to act for a layer, for a time by this machine's clock.
#[derive(Clone, Debug)]
struct Lease {
    term: Term,
    valid: std::ops::Range<Instant>,
}

/// What a cluster needs of NATS.
trait Broker: Send + Sync {
    /// Sends a message to a node, or with none to all, this one included. It is lost if it cannot go at once.
    fn post(&self, to: Option<NodeId>, message: Vec<u8>);

    /// Takes a lease as soon as it is free and renews it, until the receiver is dropped.
    fn lease(&self, key: &str) -> watch::Receiver<Option<Lease>>;

    /// How many bytes have been received, and how many sent.
    fn traffic(&self) -> [u64; 2];
}

/// A broker, and the messages that come from it.
type Connection = (Box<dyn Broker>, futures_util::stream::BoxStream<'static, axum::body::Bytes>);

#[cfg(feature = "cluster")]
use nats::connect;

#[cfg(not(feature = "cluster"))]
async fn connect(_url: &str, _cluster: &str, _node: NodeId) -> enfilade_messages::Result<Connection> {
    use enfilade_messages::{Code, Problem};
    Err(Problem::new(Code::Usage, "to join a cluster, build with --features cluster"))
}

/// A short name that is safe in a subject or a key.
fn digest(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_hex()[..24].to_owned()
}
