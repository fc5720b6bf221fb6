//! The immutable picture of a runtime that is published after each tick.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use glam::{DAffine3, DVec3, DVec4};
use serde::{Deserialize, Serialize};

use crate::Problem;
use crate::company::{Company, Figure};
use crate::definition::Keyframe;
use crate::furnishing::{SceneState, VisitorUi};
use crate::geometry::Pose;
use crate::hyper::Slice4;
use crate::id::{SpaceId, SpaceKey, VisitorId};
use crate::passage::{Standing, Via};
use crate::place::Place;
use crate::realm::{Progress, Realm};
#[doc(inline)]
pub use crate::splat::{PieceRef, SplatCloud, Streamed};
use crate::visitor::Motion;

/// The names of the flags that are set.
pub type Flags = Arc<BTreeSet<String>>;

/// Everything needed to draw a frame. Each space is in its own frame; there is no global one.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Snapshot {
    /// How many ticks have run.
    pub tick: u64,
    /// The live world: its layers, its links, and how far each layer has been loaded.
    pub realm: Option<Arc<Realm>>,
    /// The live world's flags.
    pub flags: Flags,
    /// The loaded spaces of the live world and of the next, including those that only await their warm-up.
    pub spaces: Vec<SpaceView>,
    /// How the furnishings stand in each space that has any, and has been loaded at some time.
    #[doc(hidden)]
    pub scene_states: BTreeMap<SpaceKey, Arc<SceneState>>,
    /// The finer levels of their streamed captures, as far as those have been wanted and have arrived.
    #[doc(hidden)]
    pub streamed: Streamed,
    /// The visitors who have spawned, in order of id.
    pub visitors: Vec<VisitorView>,
    /// Who else is in a shared world.
    pub company: Company,
    /// How many requests to open a world have been taken up.
    #[doc(hidden)]
    pub requests: u32,
    /// How the last of them stands.
    pub opening: Opening,
}

impl Snapshot {
    /// A visitor who has spawned.
    pub fn visitor(&self, id: VisitorId) -> Option<&VisitorView> {
        self.visitors.binary_search_by_key(&id, |visitor| visitor.id).ok().map(|index| &self.visitors[index])
    }

    /// Everybody but `viewer` who can be seen, whether this runtime moves them or only hears of them, and their mirrors.
    pub fn figures_for(&self, viewer: VisitorId) -> impl Iterator<Item = Figure> + '_ {
        let others = self.visitors.iter().filter(move |visitor| visitor.id != viewer);
        others.flat_map(VisitorView::figures).chain(self.company.figures.iter().cloned())
    }

    /// A visitor who has spawned, and the place that they are in.
    pub fn whereabouts(&self, id: VisitorId) -> Option<(&VisitorView, &Arc<Place>)> {
        let visitor = self.visitor(id)?;
        let space = self.spaces.iter().find(|space| space.key == visitor.space)?;
        Some((visitor, &space.place))
    }
}

#[doc(hidden)]
impl Snapshot {
    /// A loaded layer of the live world, and how its furnishings stand.
    pub fn furnished(&self, space: &SpaceId) -> Option<(&Arc<Place>, &SceneState)> {
        let key = self.realm.as_ref()?.key(space);
        Some((&self.spaces.iter().find(|space| space.key == key)?.place, self.scene_states.get(&key)?))
    }

    /// A point of a layer of the live world, [as results give one](Place::coordinates).
    pub fn coordinates(&self, space: &SpaceId, point: DVec4) -> Vec<f64> {
        let place = self.realm.as_ref().and_then(|realm| realm.place(space));
        place.map_or_else(|| point.truncate().to_array().into(), |place| place.coordinates(point))
    }

    /// How the furnishings stand in a layer of the live world.
    pub fn scene_state(&self, space: &SpaceId) -> Option<&SceneState> {
        self.furnished(space).map(|(_, scene_state)| scene_state)
    }

    /// Where a cinematic has a visitor's camera at a tick, or between two.
    pub fn shot(&self, id: VisitorId, tick: f64) -> Option<Keyframe> {
        let (place, scene_state) = self.furnished(&self.visitor(id)?.space.id)?;
        scene_state.shot(place.object_defs(), id, scene_state.now(tick))
    }

    /// Where a visitor sees and hears from at its tick, the way that they face, and their slice of a 4D space. A cinematic
    /// takes all of that but their W.
    pub fn viewpoint(&self, visitor: &VisitorView, eye_height: f64) -> (DVec3, DVec3, Slice4) {
        let pose = visitor.current.pose;
        match self.shot(visitor.id, self.tick as f64) {
            Some(shot) => (shot.position, shot.target - shot.position, Slice4::at(pose.slice4.w)),
            None => (visitor.current.eye(eye_height), pose.gaze(), pose.slice4),
        }
    }

    /// What the objects round a visitor show to them.
    pub fn visitor_ui(&self, id: VisitorId) -> Option<&VisitorUi> {
        self.scene_states.get(&self.visitor(id)?.space)?.visitor_uis.get(&id).map(Arc::as_ref)
    }
}

/// A loaded space.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SpaceView {
    /// Its name.
    pub key: SpaceKey,
    /// Its contents.
    pub place: Arc<Place>,
    /// Whether its warm-up is over. Until then, a renderer should warm it up and report.
    pub ready: bool,
}

#[doc(hidden)]
impl SpaceView {
    pub fn new(key: SpaceKey, place: Arc<Place>, ready: bool) -> Self {
        Self { key, place, ready }
    }
}

/// A visitor during the last two ticks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct VisitorView {
    /// Who it is.
    pub id: VisitorId,
    /// Where they are.
    pub space: SpaceKey,
    /// The tick before.
    pub previous: Motion,
    /// The latest tick.
    pub current: Motion,
    /// How many ticks of their own they have had. It stands still while an actor that they need is being replaced.
    #[doc(hidden)]
    #[serde(rename = "strides")]
    pub move_steps: u64,
    /// Rises whenever they are set down somewhere or made to look somewhere, rather than moving there.
    #[doc(hidden)]
    pub arrivals: u32,
    /// Where they last were when that happened, in the frame of the space that they are in now.
    #[doc(hidden)]
    pub arrival: Pose,
    /// Rises with every arrival and every passage.
    pub frames: u32,
    /// Rises with every passage that is shown by a fade.
    #[doc(hidden)]
    pub fades: u32,
    /// How many degrees of yaw seamless passages have added in all. A camera that leads the visitor must add as many.
    #[doc(hidden)]
    pub turned: f64,
    /// Where their space lies in the frame of the last one that they were set down in, by the passages since.
    #[doc(hidden)]
    pub placement: DAffine3,
    /// What they have found, what they are in, and what they wait for.
    pub standing: Arc<Standing>,
    /// If they last changed frames in mid-stride: the layer that they left, and the two ends of that stride in it.
    #[doc(hidden)]
    pub departure: Option<Arc<(SpaceId, [Motion; 2])>>,
    /// The last time that they were put somewhere in a way that their client could not foresee.
    #[doc(hidden)]
    pub correction: Correction,
}

/// How a visitor was put somewhere by other means than their own feet.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[doc(hidden)]
pub struct Correction {
    /// How often that has happened.
    pub count: u32,
    /// The kind of passage.
    pub via: Via,
    /// The connector or waypoint that it was through; or the name of the move rejection that it was for.
    pub through: Option<Arc<str>>,
}

impl VisitorView {
    /// The position of the eyes, `blend` of the way from the previous tick to the current one.
    pub fn eye(&self, eye_height: f64, blend: f64) -> DVec3 {
        self.previous.eye(eye_height).lerp(self.current.eye(eye_height), blend)
    }
}

#[doc(hidden)]
impl VisitorView {
    /// A visitor who has just spawned.
    pub fn new(id: VisitorId, space: SpaceKey, motion: Motion) -> Self {
        Self {
            id,
            space,
            previous: motion,
            current: motion,
            move_steps: 0,
            arrivals: 0,
            arrival: motion.pose,
            frames: 0,
            fades: 0,
            turned: 0.0,
            placement: DAffine3::IDENTITY,
            standing: Arc::default(),
            departure: None,
            correction: Correction::default(),
        }
    }

    /// How others see them: where they are, and then any mirror.
    pub fn figures(&self) -> impl Iterator<Item = Figure> + '_ {
        let Motion { pose, velocity, .. } = self.current;
        let figure = move |is_mirror, space: &SpaceId, offset| Figure {
            visitor: self.id,
            is_mirror,
            space: space.clone(),
            pose: Pose { position: pose.position + offset, ..pose },
            speed: velocity.with_y(0.0).length(),
        };
        let mirror = self.standing.mirror.as_ref().map(|mirror| figure(true, &mirror.space, mirror.offset));
        [figure(false, &self.space.id, DVec3::ZERO)].into_iter().chain(mirror)
    }

    /// Their W, `blend` of the way from the previous tick to the current one.
    pub fn w(&self, blend: f64) -> f64 {
        let [before, after] = [&self.previous, &self.current].map(|motion| motion.pose.slice4.w);
        before + (after - before) * blend
    }
}

/// How the last request to open a world stands.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Opening {
    /// It is done, or there has been none.
    #[default]
    Idle,
    /// It is being prepared.
    Loading {
        /// What to call it.
        name: String,
        /// How far it has got.
        progress: Progress,
    },
    /// It failed for good.
    Failed(Problem),
}
