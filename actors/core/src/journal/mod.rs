//! The message log, which records every turn of every actor, so that a run can be verified or watched afterwards. This
//! file also matches kinds of message against patterns.
//!
//! `recorder` gathers records into blocks for a [`Journal`]. `replay` verifies a log by running every actor again, and
//! `playback` runs only the publisher; both read a [`LogReader`], and use `replayer`. The file format is not known
//! here.

mod decode;
mod log_reader;
mod playback;
mod playback_assets;
mod recorder;
mod replay;
mod replay_spaces;
mod replayer;

pub use decode::Decoder;
pub use log_reader::{LogReader, StoredBlock, StoredBlocks};
pub use playback::Playback;
pub(crate) use recorder::Recorder;
pub use recorder::{ActorCopies, Block, Journal};
pub use replay::{Divergence, Replay, verify};
use wildmatch::WildMatch;

/// Whether a pattern matches a [kind of message](enfilade_messages::log::Cbor::kind), or a prefix of it that ends at a
/// dot. Both `Command` and `*.Steer` match `Command.Steer`.
pub fn is_of_kind(kind: &str, pattern: &str) -> bool {
    let pattern = WildMatch::new(pattern);
    let ends = kind.match_indices('.').map(|(end, _)| end);
    ends.chain([kind.len()]).any(|end| pattern.matches(&kind[..end]))
}
