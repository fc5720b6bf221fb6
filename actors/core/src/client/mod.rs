//! The client of a shared world, as state machines that do no I/O and read no clock.
//!
//! A driver owns a transport, a clock and the client's runtime. Times are durations since any moment that it chooses.
//!
//! 1. The driver makes a [`Connection`], carries out its [`Action`]s and hands it each [`Input`], until it yields a
//!    [`Greeting`].
//! 2. The driver starts a runtime with [`Greeting::runtime_options`], and sends it `Command::Join(SELF)`.
//! 3. The driver wraps the connection in a [`Client`], and drives that until its [`Status`] has `ended`.
//!
//! [`Recipient`] says whether each of the host's requests is for the runtime or for the server.

mod connection;
mod follow;
mod greeting;
mod inbound_queue;
mod move_history;
mod reconciler;
mod routing;
mod session;
mod status;
#[cfg(test)]
mod tests;

pub use connection::{Action, Connection, ConnectionEvent, ConnectionOptions, Input};
use enfilade_messages::id::VisitorId;
pub use follow::{FollowAction, Follower};
pub use greeting::Greeting;
pub use routing::Recipient;
pub use session::Client;
pub use status::Status;

/// The id of a client's own visitor in its snapshots and events. Other visitors have the ids that the server gave them.
pub const SELF: VisitorId = VisitorId(0);
