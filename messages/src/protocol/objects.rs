//! A tick of one space's objects: the ledger calls the roll, and `behaviours` answers with what has changed.
//!
//! The ledger keeps the [`SceneCheckpoint`], so that whatever fails, a lock that was opened stays open.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use glam::{DVec3, Vec3};
use serde::{Deserialize, Serialize};

use super::{ChildEvent, Message};
use crate::Result;
use crate::furnishing::{Act, Asset, AssetId, Change, ObjectId, SceneState};
use crate::geometry::Pose;
use crate::id::VisitorId;
use crate::snapshot::Flags;

#[derive(Debug, Serialize, Deserialize)]
pub enum BehavioursMsg {
    Start,
    /// From the ledger, once it has heard of the start. Nothing is done before it. It has this tick's roll, if
    /// that was lost with the actor's predecessor.
    Restore(Box<SceneCheckpoint>, Option<SceneTick>),
    /// In place of its own but for the assets, when the space comes into this runtime's charge.
    Inherit(Box<SceneCheckpoint>),
    /// Sent each tick while anybody is in the space or anything in it is moving.
    #[serde(rename = "Roll")]
    SceneTick(SceneTick),
    /// From a watchdog.
    Fetched(AssetId, Box<Result<Asset>>),
    /// The file at this URL has changed; or with none, any may have.
    Reload(Option<String>),
    Child(ChildEvent),
}

impl Message for BehavioursMsg {
    fn of_child(event: ChildEvent) -> Option<Self> {
        Some(Self::Child(event))
    }

    fn may_be_lost(&self) -> bool {
        matches!(self, Self::SceneTick(..))
    }
}

/// What one tick of a space's objects depends on, besides their [`SceneCheckpoint`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SceneTick {
    #[serde(rename = "attendees")]
    pub occupants: Arc<[Occupant]>,
    pub flags: Flags,
}

/// Somebody in a space.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Occupant {
    pub visitor: VisitorId,
    pub pose: Pose,
    /// Metres a second that they mean to go: ahead, to the right, and ana.
    pub steering: DVec3,
    pub is_grounded: bool,
    /// Each is numbered, and is repeated until a [`OccupantState`] shows that it has been done.
    #[serde(rename = "deeds")]
    pub actions: Vec<(u64, VisitorAction)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum VisitorAction {
    Act(Act),
    /// They have come through a corridor that has this cinematic.
    Watch(String),
}

/// All of a space's `behaviours` that must outlive it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SceneCheckpoint {
    #[serde(rename = "tableau")]
    pub scene_state: SceneState,
    #[serde(rename = "memories")]
    pub component_states: BTreeMap<ComponentSlot, Arc<ComponentState>>,
    pub visits: BTreeMap<VisitorId, Arc<OccupantState>>,
}

/// Names a component: its object, and its place among that object's.
pub type ComponentSlot = (ObjectId, usize);

/// What is kept for one component.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ComponentState {
    pub phase: Phase,
    /// None until it has first run. It is wrapped, since in a log a null state would otherwise read back as none.
    pub state: Option<[ciborium::Value; 1]>,
    /// In place of its own.
    pub verb: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Phase {
    /// Nobody is in the space, or its files have yet to come.
    #[default]
    Dormant,
    Running,
    /// It has failed, and stays off until its files are loaded again.
    Disabled,
}

/// What is kept for one visitor, and not shown to them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct OccupantState {
    /// The tick at which they came in; none once they have left.
    pub since: Option<u64>,
    /// The number of their last deed.
    pub done: u64,
    /// The components whose sensors they are in.
    pub inside: BTreeSet<ComponentSlot>,
    /// The component whose window they have open.
    pub asker: Option<ComponentSlot>,
    pub hand: Option<Vec3>,
    /// The dialogues that wait to be said to them.
    pub queue: VecDeque<usize>,
    /// How many of their cinematic's cues have been queued.
    pub cues: usize,
    /// The cinematics, and the dialogues, whose timecodes have come.
    pub timed: [BTreeSet<usize>; 2],
}

/// One turn's changes to a [`SceneCheckpoint`], and to the world's flags.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct SceneDelta {
    pub changes: Vec<Change>,
    #[serde(rename = "memories")]
    pub component_states: Vec<(ComponentSlot, Arc<ComponentState>)>,
    pub visits: Vec<(VisitorId, Option<Arc<OccupantState>>)>,
    pub flags: Vec<(String, bool)>,
}

impl SceneDelta {
    pub fn is_empty(&self) -> bool {
        self.changes.is_empty() && self.component_states.is_empty() && self.visits.is_empty() && self.flags.is_empty()
    }
}

impl SceneCheckpoint {
    /// Whether it needs ticks even though nobody is there: to see the last visitor out, or a prop to rest.
    pub fn is_busy(&self) -> bool {
        self.visits.values().any(|visit| visit.since.is_some())
            || self.scene_state.props.values().any(|prop| prop.is_awake())
    }

    /// Becomes another, but keeps its own assets.
    pub fn inherit(&mut self, mut other: Self) {
        other.scene_state.assets = std::mem::take(&mut self.scene_state.assets);
        *self = other;
    }

    /// What makes this of `before`.
    pub fn since(&self, before: &Self) -> SceneDelta {
        let component_states = self
            .component_states
            .iter()
            .filter(|(slot, new)| before.component_states.get(slot).is_none_or(|old| has_changed(old, new)));
        let visits =
            self.visits.iter().filter(|(id, new)| before.visits.get(id).is_none_or(|old| has_changed(old, new)));
        let gone = before.visits.keys().filter(|id| !self.visits.contains_key(id)).map(|id| (*id, None));
        SceneDelta {
            changes: self.scene_state.since(&before.scene_state),
            component_states: component_states
                .map(|(slot, component_state)| (*slot, component_state.clone()))
                .collect(),
            visits: visits.map(|(id, visit)| (*id, Some(visit.clone()))).chain(gone).collect(),
            flags: Vec::new(),
        }
    }

    pub fn apply(&mut self, SceneDelta { changes, component_states, visits, .. }: &SceneDelta) {
        changes.iter().for_each(|change| self.scene_state.apply(change.clone()));
        self.component_states.extend(component_states.iter().cloned());
        for (visitor, visit) in visits {
            _ = match visit {
                Some(visit) => self.visits.insert(*visitor, visit.clone()),
                None => self.visits.remove(visitor),
            };
        }
    }
}

fn has_changed<T: PartialEq>(old: &Arc<T>, new: &Arc<T>) -> bool {
    !Arc::ptr_eq(old, new) && old != new
}
