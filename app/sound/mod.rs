//! Plays or records what a visitor hears.
//!
//! The runtime only says what is playing, and since when. The explorer works out an `AudioScene` from each
//! snapshot, and the [`Mixer`] makes kira follow it: on a sound card, or into a [`WavRecorder`].

mod mixer;
mod wav_recorder;

pub(crate) use mixer::Mixer;
pub(crate) use wav_recorder::WavRecorder;
