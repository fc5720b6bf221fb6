//! Starts, pans and stops kira's sounds, so that they match an [`AudioScene`].

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::io::Cursor;
use std::sync::{Arc, Weak};
use std::time::Duration;

use enfilade_explorer::audio_scene::{ActiveSound, AudioScene, EncodedSound, SoundId};
use enfilade_explorer::settings::Volumes;
use enfilade_messages::furnishing::Bus;
use enfilade_messages::id::SpaceKey;
use kira::backend::Backend;
use kira::sound::static_sound::{StaticSoundData, StaticSoundHandle};
use kira::sound::streaming::{StreamingSoundData, StreamingSoundHandle};
use kira::sound::{FromFileError, Region};
use kira::track::{TrackBuilder, TrackHandle};
use kira::{AudioManager, Decibels, Tween};

/// How long one space's sounds take to fade into another's.
const CROSS_FADE: Duration = Duration::from_millis(1500);
/// How long any other change takes.
const SMOOTHING: Duration = Duration::from_millis(40);
/// A sound that was begun less than this long ago is played from its start, so that none loses its attack.
const MAX_LATENESS_SECS: f64 = 0.25;

pub(crate) struct Mixer<B: Backend> {
    pub(super) manager: AudioManager<B>,
    /// A sound that lasts longer than this is decoded as it plays, by a thread of its own.
    max_decoded_secs: f64,
    buses: BTreeMap<Bus, TrackHandle>,
    voices: BTreeMap<(SpaceKey, SoundId), Voice>,
    /// Decoded sounds, each of which is cached for as long as something else holds its file's bytes.
    decoded: Vec<(Weak<[u8]>, StaticSoundData)>,
    /// The volumes that the buses were last given, and whether they are paused.
    state: Option<(Volumes, bool)>,
}

/// kira's handle to a sound that has been started.
enum Voice {
    Decoded(StaticSoundHandle),
    Streamed(StreamingSoundHandle<FromFileError>),
    /// The sound could not be played, and is not tried again.
    Failed,
}

/// Calls a method on either kind of handle. kira gives them the same methods, but no trait for those.
macro_rules! on_handle {
    ($voice:expr, |$handle:ident| $body:expr) => {
        match $voice {
            Voice::Decoded($handle) => $body,
            Voice::Streamed($handle) => $body,
            Voice::Failed => {}
        }
    };
}

impl<B: Backend> Mixer<B> {
    pub(crate) fn new(mut manager: AudioManager<B>, max_decoded_secs: f64) -> Self {
        let mut buses = BTreeMap::new();
        for bus in [Bus::Music, Bus::Ambience, Bus::Effects, Bus::Voice] {
            let track = manager.add_sub_track(TrackBuilder::new().sound_capacity(256));
            buses.insert(bus, track.expect("there is room for four tracks"));
        }
        Self { manager, max_decoded_secs, buses, voices: BTreeMap::new(), decoded: Vec::new(), state: None }
    }

    /// Stops the sounds that the scene no longer has, adjusts those that go on, and starts the new ones.
    pub(crate) fn follow(
        &mut self,
        AudioScene { space, sounds, one_shots }: AudioScene,
        volumes: Volumes,
        is_paused: bool,
    ) {
        if self.state.replace((volumes, is_paused)) != Some((volumes, is_paused)) {
            for (&bus, track) in &mut self.buses {
                track.set_volume(decibels(volumes.of(bus)), tween(SMOOTHING));
                if is_paused { track.pause(tween(SMOOTHING)) } else { track.resume(tween(SMOOTHING)) }
            }
        }
        self.voices.retain(|(voice_space, id), voice| {
            let is_here = space.as_ref() == Some(voice_space);
            let is_wanted = is_here && sounds.iter().any(|sound| sound.id == *id);
            if !is_wanted {
                on_handle!(voice, |handle| handle.stop(tween(if is_here { SMOOTHING } else { CROSS_FADE })));
            }
            is_wanted
        });
        self.decoded.retain(|(bytes, _)| bytes.strong_count() > 0);
        let mut voices = std::mem::take(&mut self.voices);
        if let Some(space) = &space {
            for sound in &sounds {
                match voices.entry((space.clone(), sound.id)) {
                    Entry::Vacant(entry) => _ = entry.insert(self.start(sound).unwrap_or(Voice::Failed)),
                    Entry::Occupied(mut voice) => on_handle!(voice.get_mut(), |handle| {
                        handle.set_volume(decibels(sound.gain), tween(SMOOTHING));
                        handle.set_panning(sound.pan, tween(SMOOTHING));
                    }),
                }
            }
        }
        self.voices = voices;
        // A one-shot's handle is dropped, so it plays to its end and its id is never used.
        for encoded in one_shots {
            self.start(&ActiveSound {
                id: SoundId::Object(0),
                encoded,
                bus: Bus::Effects,
                gain: 1.0,
                pan: 0.0,
                is_looping: false,
                seconds: 0.0,
            });
        }
    }

    /// Starts a sound at the point that it should have reached. Returns `None` if it is over or cannot be played.
    fn start(&mut self, sound: &ActiveSound) -> Option<Voice> {
        let encoded = &sound.encoded;
        let played_secs = if sound.seconds < MAX_LATENESS_SECS { 0.0 } else { sound.seconds };
        let position_secs = if sound.is_looping { played_secs % encoded.seconds } else { played_secs };
        let start_secs = (position_secs < encoded.seconds).then_some(position_secs)?;
        // Only looping music and ambience fade in.
        let fade = (sound.is_looping && sound.bus <= Bus::Ambience).then(|| tween(CROSS_FADE));
        let region = sound.is_looping.then(|| Region::from(..));
        macro_rules! play {
            ($data:expr) => {{
                let data = $data
                    .start_position(start_secs)
                    .loop_region(region)
                    .volume(decibels(sound.gain))
                    .panning(sound.pan)
                    .fade_in_tween(fade);
                self.buses.get_mut(&sound.bus)?.play(data).ok()
            }};
        }
        if encoded.seconds > self.max_decoded_secs {
            play!(StreamingSoundData::from_cursor(Cursor::new(encoded.bytes.clone())).ok()?).map(Voice::Streamed)
        } else {
            play!(self.decode(encoded)?).map(Voice::Decoded)
        }
    }

    fn decode(&mut self, EncodedSound { bytes, .. }: &EncodedSound) -> Option<StaticSoundData> {
        if let Some((_, known)) = self.decoded.iter().find(|(known, _)| known.ptr_eq(&Arc::downgrade(bytes))) {
            return Some(known.clone());
        }
        let data = StaticSoundData::from_cursor(Cursor::new(bytes.clone()));
        let data = data.map_err(|error| tracing::warn!("a sound is damaged, and is not played: {error}")).ok()?;
        self.decoded.push((Arc::downgrade(bytes), data.clone()));
        Some(data)
    }
}

fn decibels(gain: f32) -> Decibels {
    Decibels((20.0 * gain.log10()).max(Decibels::SILENCE.0))
}

fn tween(duration: Duration) -> Tween {
    Tween { duration, ..Tween::default() }
}
