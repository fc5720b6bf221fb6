//! All that one visitor hears at one moment.

use std::sync::Arc;

use enfilade_messages::TICK_SECS;
use enfilade_messages::event::Event;
use enfilade_messages::furnishing::{Asset, AssetInfo, AssetRequest, Bus, Payload};
use enfilade_messages::hyper::Slice4;
use enfilade_messages::id::{SpaceKey, VisitorId};
use enfilade_messages::passage::Via;
use enfilade_messages::snapshot::Snapshot;
use glam::{DVec3, DVec4};

use crate::avatar_loader::AvatarLoader;

/// A source that is right beside one ear still reaches the other a little. Within so many metres it is all round.
const MAX_PAN: f64 = 0.9;
const HEAD_METRES: f64 = 0.5;

/// Where a visitor listens from, in their space's frame.
#[derive(Clone, Copy)]
pub(crate) struct Listener {
    pub position: DVec3,
    pub gaze: DVec3,
    pub slice4: Slice4,
}

#[derive(Default)]
pub(crate) struct AudioScene {
    /// None until the visitor has spawned.
    pub(super) space: Option<SpaceKey>,
    pub(super) sounds: Vec<ActiveSound>,
    /// What is to be played once, from now on, wherever the visitor goes.
    pub(super) one_shots: Vec<EncodedSound>,
}

/// One sound of a space.
pub(super) struct ActiveSound {
    pub id: SoundId,
    pub encoded: EncodedSound,
    pub bus: Bus,
    pub gain: f32,
    /// From −1 on the left to 1 on the right.
    pub pan: f32,
    pub is_looping: bool,
    /// How long ago it began.
    pub seconds: f64,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum SoundId {
    /// By its number in the scene state.
    Object(u64),
    /// By its first tick.
    Dialogue(u64),
}

pub(super) struct EncodedSound {
    pub bytes: Arc<[u8]>,
    pub seconds: f64,
}

impl EncodedSound {
    fn of(asset: &Asset) -> Option<Self> {
        match (&asset.info, &asset.payload) {
            (&AssetInfo::Sound(seconds), Some(Payload::Sound(bytes))) => Some(Self { bytes: bytes.clone(), seconds }),
            _ => None,
        }
    }
}

impl AudioScene {
    /// `events` are those since the last score.
    pub(crate) fn of<'a>(
        snapshot: &Snapshot,
        visitor: VisitorId,
        listener: Listener,
        events: impl Iterator<Item = &'a Event>,
        avatar_loader: &AvatarLoader,
    ) -> Self {
        let Some((realm, me)) = snapshot.realm.as_ref().zip(snapshot.visitor(visitor)) else { return Self::default() };
        let taken = Vec::from_iter(events.filter_map(|event| match event {
            Event::SpaceChanged { visitor: who, via: Via::Corridor, through, .. } if *who == visitor => {
                through.as_ref()
            }
            _ => None,
        }));
        // Those at hand are asked for whether or not they are taken, so that they have loaded by the time that they are.
        let near = realm.atlas.corridors.iter().filter(|it| it.from_layer == me.space.id || it.to_layer == me.space.id);
        let sounds = near
            .filter_map(|corridor| Some((corridor, avatar_loader.asset(AssetRequest::File(corridor.sound.clone()?))?)));
        let one_shots = sounds
            .filter(|(corridor, _)| taken.contains(&&corridor.key))
            .filter_map(|(_, asset)| EncodedSound::of(&asset))
            .collect();

        let mut audio_scene = Self { space: Some(me.space.clone()), sounds: Vec::new(), one_shots };
        let Some((place, scene_state)) = snapshot.place_and_scene(&me.space.id) else { return audio_scene };
        let all = place.object_defs();
        let now = scene_state.now(snapshot.tick as f64);
        audio_scene.sounds.extend(scene_state.sounds.iter().filter_map(|(&number, sound)| {
            let at = scene_state.hyperplacement(sound.object, all.get(sound.object)?, now).translation;
            let (gain, pan) = sound.range.map_or((1.0, 0.0), |range| listener.gain_and_pan(at, range.into()));
            Some(ActiveSound {
                id: SoundId::Object(number),
                encoded: EncodedSound::of(scene_state.asset(sound.asset)?)?,
                bus: sound.bus,
                gain: gain * sound.volume,
                pan,
                is_looping: sound.is_looping,
                seconds: (now - sound.since as f64).max(0.0) * TICK_SECS,
            })
        }));
        audio_scene.sounds.extend(snapshot.visitor_ui(visitor).and_then(|visitor_ui| {
            let said = visitor_ui.dialogue?;
            let encoded =
                EncodedSound::of(scene_state.asset(*all.files.get(all.dialogues.get(said.index)?.audio.as_ref()?)?)?)?;
            let id = SoundId::Dialogue(said.since);
            Some(ActiveSound {
                id,
                encoded,
                bus: Bus::Voice,
                gain: 1.0,
                pan: 0.0,
                is_looping: false,
                seconds: said.seconds(now),
            })
        }));
        audio_scene
    }
}

impl Listener {
    /// The gain and the pan of a source that falls silent at `range`.
    fn gain_and_pan(self, source: DVec4, range: f64) -> (f32, f32) {
        let offset = source - self.position.extend(self.slice4.w);
        let right = self.slice4.lift(self.gaze.cross(DVec3::Y).normalize_or_zero());
        let gain = (1.0 - offset.length() / range).max(0.0).powi(2);
        (gain as f32, (MAX_PAN * offset.dot(right) / offset.length().max(HEAD_METRES)) as f32)
    }
}
