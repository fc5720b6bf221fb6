//! All that one visitor hears at one moment.

use std::sync::Arc;

use enfilade_messages::TICK_SECS;
use enfilade_messages::event::Event;
use enfilade_messages::furnishing::{Bus, Gist, Order, Payload, Ware};
use enfilade_messages::hyper::Fourth;
use enfilade_messages::id::{SpaceKey, VisitorId};
use enfilade_messages::passage::Via;
use enfilade_messages::snapshot::Snapshot;
use glam::{DVec3, DVec4};

use crate::porter::Porter;

/// A source that is right beside one ear still reaches the other a little. Within so many metres it is all round.
const WIDEST_PAN: f64 = 0.9;
const HEAD_METRES: f64 = 0.5;

/// Where a visitor listens from, in their space's frame.
#[derive(Clone, Copy)]
pub(crate) struct Ears {
    pub position: DVec3,
    pub gaze: DVec3,
    pub fourth: Fourth,
}

#[derive(Default)]
pub(crate) struct Score {
    /// None until the visitor has spawned.
    pub(super) space: Option<SpaceKey>,
    pub(super) parts: Vec<Part>,
    /// What is to be played once, from now on, wherever the visitor goes.
    pub(super) cues: Vec<Recording>,
}

/// One sound of a space.
pub(super) struct Part {
    pub source: Source,
    pub recording: Recording,
    pub bus: Bus,
    pub gain: f32,
    /// From −1 on the left to 1 on the right.
    pub pan: f32,
    pub is_looping: bool,
    /// How long ago it began.
    pub seconds: f64,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Source {
    /// By its number in the tableau.
    Object(u64),
    /// By its first tick.
    Dialogue(u64),
}

pub(super) struct Recording {
    pub bytes: Arc<[u8]>,
    pub seconds: f64,
}

impl Recording {
    fn of(ware: &Ware) -> Option<Self> {
        match (&ware.gist, &ware.payload) {
            (&Gist::Sound(seconds), Some(Payload::Sound(bytes))) => Some(Self { bytes: bytes.clone(), seconds }),
            _ => None,
        }
    }
}

impl Score {
    /// `events` are those since the last score.
    pub(crate) fn of<'a>(
        snapshot: &Snapshot,
        visitor: VisitorId,
        ears: Ears,
        events: impl Iterator<Item = &'a Event>,
        porter: &Porter,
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
        let sounds = near.filter_map(|corridor| Some((corridor, porter.ware(Order::File(corridor.sound.clone()?))?)));
        let cues = sounds
            .filter(|(corridor, _)| taken.contains(&&corridor.key))
            .filter_map(|(_, ware)| Recording::of(&ware))
            .collect();

        let mut score = Self { space: Some(me.space.clone()), parts: Vec::new(), cues };
        let Some((place, tableau)) = snapshot.furnished(&me.space.id) else { return score };
        let all = place.furnishings();
        let now = tableau.now(snapshot.tick as f64);
        score.parts.extend(tableau.sounds.iter().filter_map(|(&number, sound)| {
            let at = tableau.hyperplacement(sound.object, all.get(sound.object)?, now).translation;
            let (gain, pan) = sound.range.map_or((1.0, 0.0), |range| ears.hear(at, range.into()));
            Some(Part {
                source: Source::Object(number),
                recording: Recording::of(tableau.ware(sound.ware)?)?,
                bus: sound.bus,
                gain: gain * sound.volume,
                pan,
                is_looping: sound.is_looping,
                seconds: (now - sound.since as f64).max(0.0) * TICK_SECS,
            })
        }));
        score.parts.extend(snapshot.attention(visitor).and_then(|attention| {
            let said = attention.dialogue?;
            let recording =
                Recording::of(tableau.ware(*all.files.get(all.dialogues.get(said.index)?.audio.as_ref()?)?)?)?;
            let source = Source::Dialogue(said.since);
            Some(Part {
                source,
                recording,
                bus: Bus::Voice,
                gain: 1.0,
                pan: 0.0,
                is_looping: false,
                seconds: said.seconds(now),
            })
        }));
        score
    }
}

impl Ears {
    /// The gain and the pan of a source that falls silent at `range`.
    fn hear(self, source: DVec4, range: f64) -> (f32, f32) {
        let way = source - self.position.extend(self.fourth.w);
        let right = self.fourth.lift(self.gaze.cross(DVec3::Y).normalize_or_zero());
        let gain = (1.0 - way.length() / range).max(0.0).powi(2);
        (gain as f32, (WIDEST_PAN * way.dot(right) / way.length().max(HEAD_METRES)) as f32)
    }
}
