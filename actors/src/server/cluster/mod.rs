//! Runs a room on several servers (nodes), which share out its layers and talk through NATS. This file has the types
//! that its modules share, such as the `Broker` trait and a lease.
//!
//! ```text
//! bridge                  one per node: heartbeats, membership, and all traffic through the broker
//! └── room_node           one task per open room, which holds all of the following
//!     ├── peers           a channel to each node that has the room open, and which layers each owns
//!     ├── lease_manager   the leases that the node holds, and those that `placement` assigns to it
//!     ├── layer_owner     as an owner: the guests whom its runtime simulates, from any gateway
//!     ├── gateway         as a gateway: the guests whose sockets it holds, whichever node simulates them
//!     ├── replicas        copies of the layers that those guests can see, sent by the layers' owners
//!     ├── shared_state    what every node knows: who is in the room, and the flags
//!     └── flag_reconciler the differences between those flags and its runtime's
//! ```
//!
//! **Owners.** A layer is simulated by the one node that holds its lease. A lease expires unless it is renewed, so a
//! dead node's layers become free. Each lease has a fencing token, a [`Term`], and the store refuses a write whose
//! token is older than one that it has seen for the layer.
//!
//! **Gateways.** A session stays on the node that accepted its socket, and reads an
//! [`InterestIndex`](super::interest_index::InterestIndex) just as on a single server. That node is the guest's
//! gateway. It keeps their last confirmed state and their unacknowledged input, and attaches them to the owner of their
//! layer by sending it both. A crossing into another node's layer, a drain, a node's death and a lost message all end
//! alike: the guest is attached again under a new attachment id, and messages about older attachments are ignored.
//!
//! **Channels.** Two nodes send each other deltas over a [`Channel`](channel::Channel), and resend their full state if
//! any is lost. A node also sends messages to itself, so the code is the same whether or not a guest's gateway is their
//! owner.

mod bridge;
mod channel;
mod flag_reconciler;
mod gateway;
mod layer_owner;
mod lease_manager;
mod membership;
mod messages;
mod nats;
mod peers;
mod placement;
mod replicas;
mod room_node;
mod room_sync;
mod shared_state;

use std::time::{Duration, Instant};

pub(super) use bridge::Bridge;
use nats::connect;
pub(super) use room_node::RoomNode;
use serde::{Deserialize, Serialize};
use tokio::sync::watch;

use crate::Term;

/// How long a lease lasts unless it is renewed, and how long a node may be silent before it counts as dead.
const LEASE_TTL: Duration = Duration::from_secs(3);
/// How often a node sends a heartbeat, renews its leases, and reconciles its state with its runtime's.
const HEARTBEAT_INTERVAL: Duration = Duration::from_millis(500);

/// Identifies one run of one server. It is drawn at random.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct NodeId(u64);

/// The exclusive right to own a layer for a time.
#[derive(Clone, Debug)]
struct Lease {
    /// The fencing token, which stays the same across renewals.
    term: Term,
    /// When the right holds, by this machine's clock.
    valid: std::ops::Range<Instant>,
}

/// What a cluster needs of NATS.
trait Broker: Send + Sync {
    /// Sends a message to one node or, with `None`, to all, including this one. A message that cannot be queued at once
    /// is lost.
    fn post(&self, to: Option<NodeId>, message: Vec<u8>);

    /// Takes a lease as soon as it is free and renews it, until the receiver is dropped.
    fn lease(&self, key: &str) -> watch::Receiver<Option<Lease>>;

    /// How many bytes have been received, and how many sent.
    fn traffic(&self) -> [u64; 2];
}

/// A broker, and the messages that come from it.
type Connection = (Box<dyn Broker>, futures_util::stream::BoxStream<'static, axum::body::Bytes>);

/// Hashes text to a short name that is safe in a NATS subject or key.
fn digest(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_hex()[..24].to_owned()
}
