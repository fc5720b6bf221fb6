//! Starts, moves and stops kira's sounds, so that they follow a score.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::io::Cursor;
use std::sync::{Arc, Weak};
use std::time::Duration;

use enfilade_messages::furnishing::Bus;
use enfilade_messages::id::SpaceKey;
use kira::backend::Backend;
use kira::sound::static_sound::{StaticSoundData, StaticSoundHandle};
use kira::sound::streaming::{StreamingSoundData, StreamingSoundHandle};
use kira::sound::{FromFileError, Region};
use kira::track::{TrackBuilder, TrackHandle};
use kira::{AudioManager, Decibels, Tween};

use super::audio_scene::{AudioScene, Part, Recording, Source};
use crate::settings::Volumes;

/// How long one space's sounds take to give way to another's, and how long any other change takes.
const CROSS_FADE: Duration = Duration::from_millis(1500);
const GLIDE: Duration = Duration::from_millis(40);
/// A sound that was begun less than this long ago is played from its start, so that none loses its attack.
const LATENESS_SECS: f64 = 0.25;

pub(crate) struct Mixer<B: Backend> {
    pub(super) manager: AudioManager<B>,
    /// What lasts longer than this is decoded as it plays, by a thread of its own.
    longest_held_secs: f64,
    buses: BTreeMap<Bus, TrackHandle>,
    voices: BTreeMap<(SpaceKey, Source), Voice>,
    decoded: Vec<(Weak<[u8]>, StaticSoundData)>,
    /// How the buses were last set, and whether they are paused.
    state: Option<(Volumes, bool)>,
}

enum Voice {
    Held(StaticSoundHandle),
    Streamed(StreamingSoundHandle<FromFileError>),
    /// It could not be played, and is not tried again.
    Dumb,
}

/// kira's two kinds of sound have the same methods, and no trait for them.
macro_rules! on_handle {
    ($voice:expr, |$handle:ident| $body:expr) => {
        match $voice {
            Voice::Held($handle) => $body,
            Voice::Streamed($handle) => $body,
            Voice::Dumb => {}
        }
    };
}

impl<B: Backend> Mixer<B> {
    pub(crate) fn new(mut manager: AudioManager<B>, longest_held_secs: f64) -> Self {
        let bus = |bus| {
            (
                bus,
                manager.add_sub_track(TrackBuilder::new().sound_capacity(256)).expect("there is room for four tracks"),
            )
        };
        let buses = [Bus::Music, Bus::Ambience, Bus::Effects, Bus::Voice].map(bus).into();
        Self { manager, longest_held_secs, buses, voices: BTreeMap::new(), decoded: Vec::new(), state: None }
    }

    pub(crate) fn follow(&mut self, AudioScene { space, parts, cues }: AudioScene, volumes: Volumes, is_paused: bool) {
        if self.state.replace((volumes, is_paused)) != Some((volumes, is_paused)) {
            for (&bus, track) in &mut self.buses {
                track.set_volume(decibels(volumes.of(bus)), over(GLIDE));
                if is_paused { track.pause(over(GLIDE)) } else { track.resume(over(GLIDE)) }
            }
        }
        self.voices.retain(|(own, source), voice| {
            let is_here = space.as_ref() == Some(own);
            let is_wanted = is_here && parts.iter().any(|part| part.source == *source);
            if !is_wanted {
                on_handle!(voice, |handle| handle.stop(over(if is_here { GLIDE } else { CROSS_FADE })));
            }
            is_wanted
        });
        self.decoded.retain(|(bytes, _)| bytes.strong_count() > 0);
        let mut voices = std::mem::take(&mut self.voices);
        for (space, part) in space.iter().flat_map(|space| parts.iter().map(move |part| (space, part))) {
            match voices.entry((space.clone(), part.source)) {
                Entry::Vacant(entry) => _ = entry.insert(self.start(part).unwrap_or(Voice::Dumb)),
                Entry::Occupied(mut voice) => on_handle!(voice.get_mut(), |handle| {
                    handle.set_volume(decibels(part.gain), over(GLIDE));
                    handle.set_panning(part.pan, over(GLIDE));
                }),
            }
        }
        self.voices = voices;
        for recording in cues {
            self.start(&Part {
                source: Source::Object(0),
                recording,
                bus: Bus::Effects,
                gain: 1.0,
                pan: 0.0,
                is_looping: false,
                seconds: 0.0,
            });
        }
    }

    fn start(&mut self, part @ Part { recording, .. }: &Part) -> Option<Voice> {
        let played = if part.seconds < LATENESS_SECS { 0.0 } else { part.seconds };
        let from = Some(if part.is_looping { played % recording.seconds } else { played })
            .filter(|&from| from < recording.seconds)?;
        let fade = (part.is_looping && part.bus <= Bus::Ambience).then(|| over(CROSS_FADE));
        let region = part.is_looping.then(|| Region::from(..));
        macro_rules! play {
            ($data:expr) => {{
                let data = $data
                    .start_position(from)
                    .loop_region(region)
                    .volume(decibels(part.gain))
                    .panning(part.pan)
                    .fade_in_tween(fade);
                self.buses.get_mut(&part.bus)?.play(data).ok()
            }};
        }
        if recording.seconds > self.longest_held_secs {
            play!(StreamingSoundData::from_cursor(Cursor::new(recording.bytes.clone())).ok()?).map(Voice::Streamed)
        } else {
            play!(self.decode(recording)?).map(Voice::Held)
        }
    }

    fn decode(&mut self, Recording { bytes, .. }: &Recording) -> Option<StaticSoundData> {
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

fn over(duration: Duration) -> Tween {
    Tween { duration, ..Tween::default() }
}
