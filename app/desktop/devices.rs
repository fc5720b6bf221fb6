//! The devices that are polled or fed in each frame: gamepads, a hand tracker and loudspeakers.

use enfilade_explorer::{DeviceInput, Explorer};
use enfilade_messages::event::Event;
use kira::{AudioManager, AudioManagerSettings, DefaultBackend};

use super::gamepads::Gamepads;
use super::hand_source::HandSource;
use crate::sound::Mixer;

/// A longer sound is streamed, since decoding it whole would cause a hitch.
const MAX_DECODED_SECS: f64 = 4.0;

pub(super) struct Devices {
    gamepads: Gamepads,
    tracker: Option<HandSource>,
    speakers: Option<Mixer<DefaultBackend>>,
}

impl Devices {
    pub(super) fn open(tracker: Option<HandSource>, is_audible: bool) -> Self {
        let is_audible = is_audible && cfg!(any(feature = "sound", not(target_os = "linux")));
        let manager = is_audible.then(|| AudioManager::new(AudioManagerSettings::default()));
        let manager = manager
            .and_then(|manager| manager.map_err(|error| tracing::warn!("there will be no sound: {error:?}")).ok());
        let speakers = manager.map(|manager| Mixer::new(manager, MAX_DECODED_SECS));
        Self { gamepads: Gamepads::open(), tracker, speakers }
    }

    /// Collects the input of the last `secs`.
    pub(super) fn poll(&mut self, explorer: &Explorer, secs: f64) -> DeviceInput {
        // A recording of hands does not play until there is a world to use them in.
        let secs = if explorer.is_in_world() { secs } else { 0.0 };
        let readings = self.tracker.as_mut().map(|tracker| tracker.advance(secs));
        DeviceInput { pads: self.gamepads.poll(), readings: readings.unwrap_or_default() }
    }

    /// Plays what the visitor hears. The `events` are those since the last call.
    pub(super) fn play(&mut self, explorer: &Explorer, events: &[Event]) {
        let Some(speakers) = &mut self.speakers else { return };
        speakers.follow(explorer.audio_scene(events), explorer.settings().sound, explorer.is_paused());
    }
}
