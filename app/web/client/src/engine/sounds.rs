//! Describes an [`AudioScene`] for the page, which plays it with Web Audio. Each file is sent only once.

use std::sync::Arc;

use enfilade_explorer::audio_scene::{AudioScene, EncodedSound};
use enfilade_explorer::settings::Volumes;
use enfilade_messages::furnishing::Bus;
use serde::Serialize;

use super::host::EngineHost;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct PageSound {
    /// What tells this sound from others, from one frame to the next. One that is played once, to its end, has none.
    id: Option<String>,
    file: u32,
    gain: f32,
    pan: f32,
    is_looping: bool,
    fades: bool,
    seconds: f64,
}

/// The files that the page has, each with its number.
#[derive(Default)]
pub(super) struct SoundFiles {
    sent: Vec<(u32, Arc<[u8]>)>,
    last_number: u32,
}

impl SoundFiles {
    pub(super) fn describe(&mut self, scene: AudioScene, volumes: Volumes, host: &EngineHost) -> Vec<PageSound> {
        for (number, _) in self.sent.extract_if(.., |(_, bytes)| Arc::strong_count(bytes) == 1) {
            host.remove_sound(number);
        }
        let mut sounds = Vec::new();
        for sound in &scene.sounds {
            sounds.push(PageSound {
                id: scene.space.as_ref().map(|space| format!("{}/{}/{:?}", space.generation, space.id, sound.id)),
                file: self.number_of(&sound.encoded, host),
                gain: sound.gain * volumes.of(sound.bus),
                pan: sound.pan,
                is_looping: sound.is_looping,
                fades: sound.is_looping && sound.bus <= Bus::Ambience,
                seconds: sound.seconds,
            });
        }
        for encoded in &scene.one_shots {
            let file = self.number_of(encoded, host);
            let gain = volumes.of(Bus::Effects);
            sounds.push(PageSound { id: None, file, gain, pan: 0.0, is_looping: false, fades: false, seconds: 0.0 });
        }
        sounds
    }

    fn number_of(&mut self, EncodedSound { bytes, .. }: &EncodedSound, host: &EngineHost) -> u32 {
        if let Some((number, _)) = self.sent.iter().find(|(_, sent)| Arc::ptr_eq(sent, bytes)) {
            return *number;
        }
        self.last_number += 1;
        self.sent.push((self.last_number, bytes.clone()));
        host.add_sound(self.last_number, bytes);
        self.last_number
    }
}
