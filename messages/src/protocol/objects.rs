//! The messages that run a space's objects through one tick. The ledger sends the tick's input, and `behaviours`
//! answers with what has changed.
//!
//! The ledger keeps the [`SceneCheckpoint`], so that the objects' state survives a crash of `behaviours`.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use glam::{DVec3, Vec3};
use serde::{Deserialize, Serialize};

use super::{ChildEvent, Frequency, Message};
use crate::Result;
use crate::furnishing::{Act, Asset, AssetId, Change, ObjectId, SceneState};
use crate::geometry::Pose;
use crate::id::VisitorId;
use crate::snapshot::Flags;

/// The messages of a space's `behaviours` actor, which runs its objects' components.
#[derive(Debug, Serialize, Deserialize)]
pub enum BehavioursMsg {
    Start,
    /// The ledger's answer to the actor's start, before which the actor does nothing. It includes this tick's input, if
    /// that was lost with the actor's predecessor.
    Restore(Box<SceneCheckpoint>, Option<SceneTick>),
    /// Replaces all of the actor's state but its assets, when this runtime becomes the space's owner.
    Inherit(Box<SceneCheckpoint>),
    /// Runs one tick. It is sent while anybody is in the space or anything in it is moving.
    #[serde(rename = "Roll")]
    SceneTick(SceneTick),
    /// A watchdog has loaded an asset, or has given up.
    Fetched(AssetId, Box<Result<Asset>>),
    /// The file at this URL has changed. With `None`, any file may have.
    Reload(Option<String>),
    Child(ChildEvent),
}

impl Message for BehavioursMsg {
    fn frequency(&self) -> Frequency {
        match self {
            Self::SceneTick(_) => Frequency::Routine,
            _ => Frequency::Rare,
        }
    }

    fn of_child(event: ChildEvent) -> Option<Self> {
        Some(Self::Child(event))
    }

    fn may_be_lost(&self) -> bool {
        matches!(self, Self::SceneTick(..))
    }
}

/// The input to one tick of a space's objects, besides their [`SceneCheckpoint`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SceneTick {
    #[serde(rename = "attendees")]
    pub occupants: Arc<[Occupant]>,
    pub flags: Flags,
}

/// A visitor in a space, as its objects see them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Occupant {
    pub visitor: VisitorId,
    pub pose: Pose,
    /// The visitor's intended velocity in metres a second: ahead, to the right, and ana.
    pub steering: DVec3,
    pub is_grounded: bool,
    /// The visitor's numbered actions. Each is repeated until [`OccupantState::done`] acknowledges it.
    #[serde(rename = "deeds")]
    pub actions: Vec<(u64, VisitorAction)>,
}

/// Something that a visitor has done, for `behaviours` to handle.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum VisitorAction {
    Act(Act),
    /// The visitor has come through a corridor that plays this cinematic.
    Watch(String),
}

/// The state of a space's `behaviours` actor that must survive its restart.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SceneCheckpoint {
    #[serde(rename = "tableau")]
    pub scene_state: SceneState,
    #[serde(rename = "memories")]
    pub component_states: BTreeMap<ComponentSlot, Arc<ComponentState>>,
    pub visits: BTreeMap<VisitorId, Arc<OccupantState>>,
}

/// Identifies a component by its object and its index among that object's components.
pub type ComponentSlot = (ObjectId, usize);

/// The saved state of one component.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ComponentState {
    pub phase: Phase,
    /// The component's own state, or `None` until it has first run. The array keeps a null state from being read back
    /// from a log as `None`.
    pub state: Option<[ciborium::Value; 1]>,
    /// A verb for the interaction prompt, which overrides the component's own.
    pub verb: Option<String>,
}

/// Whether a component is running.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Phase {
    /// Nobody is in the space, or the component's files have yet to load.
    #[default]
    Dormant,
    Running,
    /// The component has failed, and stays off until its files are reloaded.
    Disabled,
}

/// The state that `behaviours` keeps for one visitor, and does not show to them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct OccupantState {
    /// The tick at which the visitor came in, or `None` once they have left.
    pub since: Option<u64>,
    /// The number of the visitor's last action that has been handled.
    pub done: u64,
    /// The components whose sensors the visitor is in.
    pub inside: BTreeSet<ComponentSlot>,
    /// The component whose window the visitor has open.
    pub asker: Option<ComponentSlot>,
    /// The position of the visitor's hand, as [`Act::Reach`] last gave it.
    pub hand: Option<Vec3>,
    /// The dialogues that are queued for the visitor.
    pub queue: VecDeque<usize>,
    /// How many of the current cinematic's dialogue cues have been queued.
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
    /// Whether the space needs ticks even with nobody in it: to handle the last visitor's leaving, or to bring a prop
    /// to rest.
    pub fn is_busy(&self) -> bool {
        self.visits.values().any(|visit| visit.since.is_some())
            || self.scene_state.props.values().any(|prop| prop.is_awake())
    }

    /// Replaces this checkpoint with `other`, but keeps the loaded assets.
    pub fn inherit(&mut self, mut other: Self) {
        other.scene_state.assets = std::mem::take(&mut self.scene_state.assets);
        *self = other;
    }

    /// The delta that turns `before` into this checkpoint.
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
            component_states: component_states.map(|(slot, state)| (*slot, state.clone())).collect(),
            visits: visits.map(|(id, visit)| (*id, Some(visit.clone()))).chain(gone).collect(),
            flags: Vec::new(),
        }
    }

    pub fn apply(&mut self, SceneDelta { changes, component_states, visits, .. }: &SceneDelta) {
        for change in changes {
            self.scene_state.apply(change.clone());
        }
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
