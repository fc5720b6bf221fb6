//! Has a space's assets loaded, side by side, each under a watchdog of its own.

use std::collections::BTreeSet;
use std::sync::Arc;

use enfilade_assets::object::missing_clip;
use enfilade_messages::atlas::is_same_file;
use enfilade_messages::event::Event;
use enfilade_messages::furnishing::{Asset, AssetId, AssetRequest, ObjectDef, ObjectDefs};
use enfilade_messages::id::{SpaceId, SpaceKey};
use enfilade_messages::protocol::{ChildEvent, LoadRequest, Phase, SceneCheckpoint, SpaceMsg};
use enfilade_messages::settings::Rules;
use enfilade_messages::{Code, Problem, Result};
use serde::{Deserialize, Serialize};

use crate::Role;
use crate::kernel::address::{self, Load};
use crate::kernel::{Outbox, Supervisor, Verdict};
use crate::space::Watchdog;

/// How many load at once.
const MAX_CONCURRENT_LOADS: usize = 16;
/// How many objects are told of as cubes in one tick. Subscribers can fall only so far behind.
const FALLBACKS_PER_TICK: usize = 3000;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct AssetLoads {
    key: SpaceKey,
    rules: Rules,
    role: Role,
    supervisor: Supervisor,
    /// Whether more is loaded than the space waits for.
    pub is_active: bool,
    #[serde(rename = "is_furnished")]
    has_reported_loaded: bool,
    loading: BTreeSet<AssetId>,
    /// Those that are to be loaded again.
    stale: BTreeSet<AssetId>,
    arrivals: Vec<(AssetId, Result<Asset>)>,
    /// A tick, and how many have been told of in it.
    fallbacks: (u64, usize),
}

impl AssetLoads {
    pub(super) fn new(key: SpaceKey, rules: Rules, role: Role, is_active: bool) -> Self {
        let (supervisor, has_reported_loaded, loading, stale, arrivals, fallbacks) = Default::default();
        Self { key, rules, role, supervisor, is_active, has_reported_loaded, loading, stale, arrivals, fallbacks }
    }

    pub(super) fn receive(&mut self, id: AssetId, asset: Result<Asset>, out: &mut Outbox) {
        self.supervisor.stop(address::watchdog(&Load::asset(&self.key, id)), out);
        self.arrivals.extend(self.loading.remove(&id).then_some((id, asset)));
    }

    /// Notes that a file has changed or, with none, that any may have.
    pub(super) fn invalidate(&mut self, object_defs: &ObjectDefs, url: Option<&str>) {
        let matches =
            |request: &AssetRequest| request.url().is_some_and(|own| url.is_none_or(|url| is_same_file(own, url)));
        self.stale.extend(object_defs.requests().filter(|(_, request)| matches(request)).map(|(id, _)| id));
    }

    /// One object is not worth the space, so a watchdog that keeps failing makes a cube of it.
    pub(super) fn handle_child_event(&mut self, event: ChildEvent, object_defs: &ObjectDefs, out: &mut Outbox) {
        let (children, reason) = match self.supervisor.hear(event, out) {
            Verdict::Restart(children) => (children, None),
            Verdict::GiveUp(child, reason) => (vec![child], Some(reason)),
        };
        for id in self.loading.clone() {
            match &reason {
                _ if !children.contains(&address::watchdog(&Load::asset(&self.key, id)).path) => {}
                None => self.load(id, object_defs, out),
                Some(why) => {
                    self.receive(id, Err(Problem::new(Code::Crashed, format!("its load keeps failing: {why}"))), out)
                }
            }
        }
    }

    /// Writes down what has arrived, and fills the free lanes.
    pub(super) fn update(&mut self, object_defs: &ObjectDefs, checkpoint: &mut SceneCheckpoint, out: &mut Outbox) {
        for (id, asset) in std::mem::take(&mut self.arrivals) {
            self.store_asset(id, asset, object_defs, checkpoint, out);
        }
        let assets = &checkpoint.scene_state.assets;
        let is_ours = |id: &AssetId| self.role != Role::Client || !object_defs.requests[id.0 as usize].is_script();
        self.stale.retain(|id| assets.contains_key(id) || self.loading.contains(id));
        let is_missing = |id: &AssetId| is_ours(id) && !assets.contains_key(id);
        let awaited =
            BTreeSet::from_iter(object_defs.awaited().take_while(|_| !self.has_reported_loaded).filter(is_missing));
        let others = object_defs.requests().take_while(|_| self.is_active).map(|(id, _)| id).filter(is_missing);
        for id in Vec::from_iter(self.stale.iter().chain(&awaited).copied().chain(others)) {
            if self.loading.len() < MAX_CONCURRENT_LOADS && self.loading.insert(id) {
                self.stale.remove(&id);
                self.load(id, object_defs, out);
            }
        }
        if awaited.is_empty() && !std::mem::replace(&mut self.has_reported_loaded, true) {
            out.send(address::space(&self.key), SpaceMsg::ObjectsLoaded);
        }
    }

    fn load(&mut self, id: AssetId, object_defs: &ObjectDefs, out: &mut Outbox) {
        let load_request = LoadRequest::Asset(id, object_defs.requests[id.0 as usize].clone());
        Watchdog::start(&self.key, self.rules, load_request, &mut self.supervisor, out);
    }

    fn store_asset(
        &mut self,
        id: AssetId,
        asset: Result<Asset>,
        object_defs: &ObjectDefs,
        checkpoint: &mut SceneCheckpoint,
        out: &mut Outbox,
    ) {
        let space = &self.key.id;
        let request = &object_defs.requests[id.0 as usize];
        let users = Vec::from_iter(object_defs.iter().filter(|(_, object)| object.assets().any(|asset| asset == id)));
        let first = users.first().map(|&(_, object)| object);
        #[cfg(feature = "lua")]
        let asset = asset.and_then(|asset| match &asset.info {
            // One that is new is left to its component to complain of.
            enfilade_messages::furnishing::AssetInfo::Text(text)
                if request.is_script() && checkpoint.scene_state.asset(id).is_some() =>
            {
                super::lua::check_syntax(text, request.url().unwrap_or_default()).map(|()| asset.clone())
            }
            _ => Ok(asset),
        });
        match &asset {
            Err(problem) if checkpoint.scene_state.asset(id).is_some() => {
                let message = format!("{}; the earlier version is kept", problem.message);
                return out.emit(problem_event(space, first, &problem.clone().with_message(message).into_warning()));
            }
            Err(problem) if matches!(request, AssetRequest::File(_)) => out.emit(problem_event(space, first, problem)),
            Err(problem) => {
                let told = if self.fallbacks.0 == out.tick() { self.fallbacks.1 } else { 0 };
                for (_, object) in users.iter().take(FALLBACKS_PER_TICK.saturating_sub(told)) {
                    let space = space.clone();
                    let object = object.object.id.clone();
                    out.emit(Event::ObjectFallback {
                        space,
                        object,
                        code: problem.code,
                        message: message_with_location(problem),
                    });
                }
                self.fallbacks = (out.tick(), told + users.len());
            }
            Ok(Asset { info, notes, .. }) => {
                notes.iter().for_each(|note| out.emit(problem_event(space, first, note)));
                let miscast = users.iter().find_map(|&(_, object)| {
                    Some((object, missing_clip(info, object.object.animation.as_ref()?)?.into_warning()))
                });
                miscast.iter().for_each(|(object, problem)| out.emit(problem_event(space, Some(object), problem)));
            }
        }
        if checkpoint.scene_state.assets.insert(id, Arc::new(asset)).is_some() {
            out.emit(Event::ObjectReloaded { space: space.clone(), url: request.url().unwrap_or_default().to_owned() });
            for (user, _) in users {
                let component_states = checkpoint.component_states.range_mut((user, 0)..=(user, usize::MAX));
                component_states.for_each(|(_, component_state)| Arc::make_mut(component_state).phase = Phase::Dormant);
            }
        }
    }
}

/// The event that tells of a problem with an object, or with none.
pub(super) fn problem_event(space: &SpaceId, object: Option<&ObjectDef>, problem: &Problem) -> Event {
    let &Problem { severity, code, .. } = problem;
    let object = object.map(|object| object.object.id.clone());
    Event::ObjectProblem { space: space.clone(), object, severity, code, message: message_with_location(problem) }
}

fn message_with_location(Problem { file, path, message, .. }: &Problem) -> String {
    Vec::from_iter([file, path, message].into_iter().map(String::as_str).filter(|part| !part.is_empty())).join(": ")
}
