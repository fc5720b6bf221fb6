//! Works out from a snapshot which sounds one visitor should hear, and the gain and pan of each.

use std::sync::Arc;

use enfilade_messages::TICK_SECS;
use enfilade_messages::event::Event;
use enfilade_messages::furnishing::{Asset, AssetInfo, AssetRequest, Bus, Payload};
use enfilade_messages::hyper::Slice4;
use enfilade_messages::id::{SpaceKey, VisitorId};
use enfilade_messages::passage::Via;
use enfilade_messages::snapshot::Snapshot;
use glam::{DVec3, DVec4};

use crate::AvatarLoader;

/// The pan of a source that is straight to one side, which still reaches the other ear a little.
const MAX_PAN: f64 = 0.9;
/// A source that is nearer than this is panned less and less.
const HEAD_METRES: f64 = 0.5;

/// Where a visitor listens from, in their space's frame.
#[derive(Clone, Copy)]
pub struct Listener {
    /// The position of the ears.
    pub position: DVec3,
    /// The way that the visitor looks.
    pub gaze: DVec3,
    /// The slice of a 4D space that the visitor is in.
    pub slice4: Slice4,
}

/// All that one visitor should hear at one moment.
#[derive(Default)]
pub struct AudioScene {
    /// The visitor's space, or `None` until they have spawned.
    pub space: Option<SpaceKey>,
    /// The sounds that are playing there.
    pub sounds: Vec<ActiveSound>,
    /// The sounds to start now and play once, wherever the visitor goes.
    pub one_shots: Vec<EncodedSound>,
}

/// A sound that is playing in the visitor's space.
pub struct ActiveSound {
    /// Which sound this is.
    pub id: SoundId,
    /// What is played.
    pub encoded: EncodedSound,
    /// The bus whose volume applies.
    pub bus: Bus,
    /// The linear gain, without that volume.
    pub gain: f32,
    /// The pan, from −1 on the left to 1 on the right.
    pub pan: f32,
    /// Whether the sound starts again at its end.
    pub is_looping: bool,
    /// How long ago the sound began.
    pub seconds: f64,
}

/// What tells a sound from the others of its space, from one snapshot to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SoundId {
    /// An object's sound, by its number in the scene state.
    Object(u64),
    /// A dialogue, by the tick at which it began.
    Dialogue(u64),
}

/// The contents of a sound file, and its duration.
pub struct EncodedSound {
    /// The file.
    pub bytes: Arc<[u8]>,
    /// The duration.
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
    /// Works out what `visitor` hears. The `events` are those since the last call.
    pub fn of<'a>(
        snapshot: &Snapshot,
        visitor: VisitorId,
        listener: Listener,
        events: impl Iterator<Item = &'a Event>,
        avatar_loader: &AvatarLoader,
    ) -> Self {
        let Some((realm, me)) = snapshot.realm.as_ref().zip(snapshot.visitor(visitor)) else { return Self::default() };
        let corridors_taken = Vec::from_iter(events.filter_map(|event| match event {
            Event::SpaceChanged { visitor: who, via: Via::Corridor, through, .. } if *who == visitor => {
                through.as_ref()
            }
            _ => None,
        }));
        // The sound of every corridor of this space is requested, so that it has loaded before the corridor is taken.
        let mut one_shots = Vec::new();
        for corridor in
            realm.atlas.corridors.iter().filter(|it| it.from_layer == me.space.id || it.to_layer == me.space.id)
        {
            if let Some(url) = &corridor.sound
                && let Some(asset) = avatar_loader.asset(AssetRequest::File(url.clone()))
                && corridors_taken.contains(&&corridor.key)
            {
                one_shots.extend(EncodedSound::of(&asset));
            }
        }

        let mut audio_scene = Self { space: Some(me.space.clone()), sounds: Vec::new(), one_shots };
        let Some((place, scene_state)) = snapshot.place_and_scene(&me.space.id) else { return audio_scene };
        let object_defs = place.object_defs();
        let now = scene_state.now(snapshot.tick as f64);
        audio_scene.sounds.extend(scene_state.sounds.iter().filter_map(|(&number, sound)| {
            let position = scene_state.hyperplacement(sound.object, object_defs.get(sound.object)?, now).translation;
            let (gain, pan) = sound.range.map_or((1.0, 0.0), |range| listener.gain_and_pan(position, range.into()));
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
            let dialogue = visitor_ui.dialogue?;
            let url = object_defs.dialogues.get(dialogue.index)?.audio.as_ref()?;
            let asset = scene_state.asset(*object_defs.files.get(url)?)?;
            Some(ActiveSound {
                id: SoundId::Dialogue(dialogue.since),
                encoded: EncodedSound::of(asset)?,
                bus: Bus::Voice,
                gain: 1.0,
                pan: 0.0,
                is_looping: false,
                seconds: dialogue.seconds(now),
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
