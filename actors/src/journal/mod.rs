//! The message log, which records every turn of every actor, so that a run can be verified or watched afterwards.
//!
//! Recording goes from `recorder` through `log_writer` to `log_file`, in the format that `file` defines. `replay`
//! verifies a log by running every actor again, and `playback` runs only the publisher; both use `replayer`.

mod file;
mod log_file;
mod log_writer;
mod playback;
mod playback_assets;
mod recorder;
mod replay;
mod replay_spaces;
mod replayer;
mod secrets;

pub use file::Log;
pub use playback::Playback;
pub(crate) use recorder::{ActorCopies, Recorder};
pub use replay::{Divergence, Replay};
use wildmatch::WildMatch;

/// Whether a pattern matches a [kind of message](enfilade_messages::log::Cbor::kind), or a prefix of it that ends at a
/// dot. Both `Command` and `*.Steer` match `Command.Steer`.
pub fn is_of_kind(kind: &str, pattern: &str) -> bool {
    let pattern = WildMatch::new(pattern);
    let ends = kind.match_indices('.').map(|(end, _)| end);
    ends.chain([kind.len()]).any(|end| pattern.matches(&kind[..end]))
}
