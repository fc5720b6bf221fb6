//! The types with which a host uses a runtime: its link, its events, and the inline runtime, which needs no threads.

mod events;
mod inline;
mod link;
mod open_request;

use enfilade_messages::{Code, Problem};
pub use events::{Events, Output};
pub use inline::InlineRuntime;
pub use link::{LedgerInput, Link};
pub(crate) use link::{LinkChannels, LinkInput};
pub use open_request::OpenRequest;

/// The error for a request to a runtime that is no longer running.
pub fn stopped() -> Problem {
    Problem::new(Code::Crashed, "the runtime's clock has stopped")
}
