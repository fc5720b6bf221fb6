//! What a visitor hears.
//!
//! The runtime only says what is playing, and since when. The [score] is worked out from each snapshot, and the [mixer]
//! makes kira follow it: on a sound card, or onto a [tape].

mod mixer;
mod score;
mod tape;

pub(crate) use mixer::Mixer;
pub(crate) use score::{Ears, Score};
pub(crate) use tape::Tape;
