//! Plays or records what a visitor hears.
//!
//! The runtime only says what is playing, and since when. An [`AudioScene`] is worked out from each snapshot, and the
//! [`Mixer`] makes kira follow it: on a sound card, or into a [`WavRecorder`].

mod audio_scene;
mod mixer;
mod wav_recorder;

pub(crate) use audio_scene::{AudioScene, Listener};
pub(crate) use mixer::Mixer;
pub(crate) use wav_recorder::WavRecorder;
