//! The immutable picture of a runtime that is published after each tick.

use std::sync::Arc;

use glam::DVec3;
use serde::{Deserialize, Serialize};

use crate::Problem;
use crate::event::Stage;
use crate::geometry::Pose;
use crate::id::{SpaceKey, VisitorId};
use crate::place::Place;
use crate::visitor::Motion;

/// Everything needed to draw a frame. Each space is in its own frame; there is no global one.
#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    /// How many ticks have run.
    pub tick: u64,
    /// The loaded spaces, including one that only awaits its warm-up frame.
    pub spaces: Vec<SpaceView>,
    /// The visitors who have spawned, in order of id.
    pub visitors: Vec<VisitorView>,
    /// How the last request to open a world stands.
    pub opening: Opening,
}

impl Snapshot {
    /// A visitor who has spawned.
    pub fn visitor(&self, id: VisitorId) -> Option<&VisitorView> {
        self.visitors.iter().find(|visitor| visitor.id == id)
    }

    /// A visitor who has spawned, and the place that they are in.
    pub fn whereabouts(&self, id: VisitorId) -> Option<(&VisitorView, &Arc<Place>)> {
        let visitor = self.visitor(id)?;
        let space = self.spaces.iter().find(|space| space.key == visitor.space)?;
        Some((visitor, &space.place))
    }
}

/// A loaded space.
#[derive(Clone, Debug)]
pub struct SpaceView {
    /// Its name.
    pub key: SpaceKey,
    /// Its contents.
    pub place: Arc<Place>,
    /// Whether it may be entered. Until then, a renderer should warm it up and report.
    pub ready: bool,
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
    /// Rises whenever they are set down somewhere, rather than moving there.
    pub arrivals: u32,
    /// Where they were last set down.
    pub arrival: Pose,
}

impl VisitorView {
    /// The position of the eyes, `blend` of the way from the previous tick to the current one.
    pub fn eye(&self, eye_height: f64, blend: f64) -> DVec3 {
        self.previous.eye(eye_height).lerp(self.current.eye(eye_height), blend)
    }
}

/// How the last request to open a world stands.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Opening {
    /// It is done, or there has been none.
    #[default]
    Idle,
    /// It is being prepared.
    Loading {
        /// What to call it.
        name: String,
        /// What is being done.
        stage: Stage,
        /// From 0 to 1; it never falls.
        progress: f32,
    },
    /// It failed for good.
    Failed(Problem),
}
