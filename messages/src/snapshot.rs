//! The immutable view of a runtime's state that is published after each tick.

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
    /// The state of the objects in each space that has any, and that has been loaded at some time.
    #[doc(hidden)]
    pub scene_states: BTreeMap<SpaceKey, Arc<SceneState>>,
    /// The pieces of streamed captures that have been requested and have arrived.
    #[doc(hidden)]
    pub streamed: Streamed,
    /// The visitors who have spawned, in order of id.
    pub visitors: Vec<VisitorView>,
    /// Who else is in a shared world.
    pub company: Company,
    /// How many requests to open a world have been accepted.
    #[doc(hidden)]
    pub requests: u32,
    /// The status of the last request to open a world.
    pub opening: Opening,
}

impl Snapshot {
    /// A visitor who has spawned.
    pub fn visitor(&self, id: VisitorId) -> Option<&VisitorView> {
        self.visitors.binary_search_by_key(&id, |visitor| visitor.id).ok().map(|index| &self.visitors[index])
    }

    /// The figures of everybody but `viewer`, whether simulated here or remote, including their mirrors.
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
    /// A loaded layer of the live world, with the state of its objects.
    pub fn place_and_scene(&self, space: &SpaceId) -> Option<(&Arc<Place>, &SceneState)> {
        let key = self.realm.as_ref()?.key(space);
        Some((&self.spaces.iter().find(|space| space.key == key)?.place, self.scene_states.get(&key)?))
    }

    /// The [output coordinates](Place::coordinates) of a point in a layer of the live world.
    pub fn coordinates(&self, space: &SpaceId, point: DVec4) -> Vec<f64> {
        let place = self.realm.as_ref().and_then(|realm| realm.place(space));
        place.map_or_else(|| point.truncate().to_array().into(), |place| place.coordinates(point))
    }

    /// The state of the objects in a layer of the live world.
    pub fn scene_state(&self, space: &SpaceId) -> Option<&SceneState> {
        self.place_and_scene(space).map(|(_, scene_state)| scene_state)
    }

    /// The camera of the cinematic that a visitor is watching, at a tick that may be fractional.
    pub fn shot(&self, id: VisitorId, tick: f64) -> Option<Keyframe> {
        let (place, scene_state) = self.place_and_scene(&self.visitor(id)?.space.id)?;
        scene_state.shot(place.object_defs(), id, scene_state.now(tick))
    }

    /// A visitor's eye position, view direction and 4D slice at the snapshot's tick. A cinematic overrides all of these
    /// but the visitor's W.
    pub fn viewpoint(&self, visitor: &VisitorView, eye_height: f64) -> (DVec3, DVec3, Slice4) {
        let pose = visitor.current.pose;
        match self.shot(visitor.id, self.tick as f64) {
            Some(shot) => (shot.position, shot.target - shot.position, Slice4::at(pose.slice4.w)),
            None => (visitor.current.eye(eye_height), pose.gaze(), pose.slice4),
        }
    }

    /// The UI that the objects round a visitor show to them.
    pub fn visitor_ui(&self, id: VisitorId) -> Option<&VisitorUi> {
        self.scene_states.get(&self.visitor(id)?.space)?.visitor_uis.get(&id).map(Arc::as_ref)
    }
}

/// A loaded space.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SpaceView {
    /// The space's key.
    pub key: SpaceKey,
    /// The space's loaded data.
    pub place: Arc<Place>,
    /// Whether the space's warm-up is over. Until then, a renderer should upload the space and report it as
    /// [warm](crate::command::FrameReport::warm).
    pub ready: bool,
}

#[doc(hidden)]
impl SpaceView {
    pub fn new(key: SpaceKey, place: Arc<Place>, ready: bool) -> Self {
        Self { key, place, ready }
    }
}

/// A visitor's state in the last two ticks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct VisitorView {
    /// The visitor's id.
    pub id: VisitorId,
    /// The space that the visitor is in.
    pub space: SpaceKey,
    /// The visitor's motion in the previous tick.
    pub previous: Motion,
    /// The visitor's motion in the latest tick.
    pub current: Motion,
    /// How many ticks have been simulated for this visitor. The count pauses while an actor that they need is
    /// restarting.
    #[doc(hidden)]
    #[serde(rename = "strides")]
    pub move_steps: u64,
    /// How many times the visitor has been placed or turned, as opposed to moving by themselves.
    #[doc(hidden)]
    pub arrivals: u32,
    /// The visitor's pose at the last arrival, in the frame of their current space.
    #[doc(hidden)]
    pub arrival: Pose,
    /// A counter that rises with every passage, and whenever the visitor is placed or turned by the runtime.
    pub frames: u32,
    /// How many passages have been shown with a fade.
    #[doc(hidden)]
    pub fades: u32,
    /// The total degrees of yaw that seamless passages have added. A camera that runs ahead of the simulation must add
    /// as many.
    #[doc(hidden)]
    pub turned: f64,
    /// The transform from the current space's frame to that of the last space that the visitor was placed in, through
    /// the passages since.
    #[doc(hidden)]
    pub placement: DAffine3,
    /// The visitor's unlocked waypoints, visited layers and passage state.
    pub standing: Arc<Standing>,
    /// If the visitor last changed frames in mid-move: the layer that they left, and the two ends of that move in its
    /// frame.
    #[doc(hidden)]
    pub departure: Option<Arc<(SpaceId, [Motion; 2])>>,
    /// The last time that the visitor was moved in a way that their client could not predict.
    #[doc(hidden)]
    pub correction: Correction,
}

/// A move that the runtime imposed on a visitor.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[doc(hidden)]
pub struct Correction {
    /// How many corrections there have been.
    pub count: u32,
    /// The kind of passage.
    pub via: Via,
    /// The connector or waypoint that the passage went through, or the name of the move rejection that caused it.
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

    /// The figures that others see: the visitor's own, and then any mirror.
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

    /// The visitor's W, `blend` of the way from the previous tick to the current one.
    pub fn w(&self, blend: f64) -> f64 {
        let before = self.previous.pose.slice4.w;
        let after = self.current.pose.slice4.w;
        before + (after - before) * blend
    }
}

/// The status of the last request to open a world.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[doc(alias = "LoadStatus")]
pub enum Opening {
    /// The request is complete, or there has been none.
    #[default]
    Idle,
    /// The world is being prepared.
    Loading {
        /// The name to show for the world.
        name: String,
        /// How far the load has got.
        progress: Progress,
    },
    /// The request has failed, and will not be retried.
    Failed(Problem),
}
