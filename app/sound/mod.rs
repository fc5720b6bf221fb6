//! What a visitor hears.
//!
//! The runtime only says what is playing, and since when. The [score] is worked out from each snapshot, and the [mixer]
//! makes kira follow it: on a sound card, or onto a [tape].

mod audio_scene;
mod mixer;
mod wav_recorder;

pub(crate) use audio_scene::{AudioScene, Listener};
pub(crate) use mixer::Mixer;
pub(crate) use wav_recorder::WavRecorder;
