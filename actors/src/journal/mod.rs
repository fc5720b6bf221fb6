//! The message log: every turn of every actor, so that a run can be checked by running it again, or watched.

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
pub(crate) use recorder::Recorder;
pub use replay::{Divergence, Replay};
use wildmatch::WildMatch;

/// Whether a pattern means a [kind of message](enfilade_messages::log::Cbor::kind), or any first part of it:
/// `Command.Steer` is meant by `Command` and by `*.Steer`.
pub fn is_of_kind(kind: &str, pattern: &str) -> bool {
    let pattern = WildMatch::new(pattern);
    let ends = kind.match_indices('.').map(|(end, _)| end);
    ends.chain([kind.len()]).any(|end| pattern.matches(&kind[..end]))
}
