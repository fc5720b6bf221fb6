//! Loads and reloads the assets of a space's objects, several at a time, each under its own watchdog. This stores the
//! results, reports failures, and tells the space when the assets that it needs have arrived.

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
use crate::kernel::{Outbox, RestartDecision, Supervisor};
use crate::loading::Watchdog;

const MAX_CONCURRENT_LOADS: usize = 16;
/// The most `ObjectFallback` events that are emitted in one tick, since a subscriber's queue is bounded.
const FALLBACKS_PER_TICK: usize = 3000;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct AssetLoads {
    key: SpaceKey,
    rules: Rules,
    role: Role,
    supervisor: Supervisor,
    /// Whether to load all assets, and not only those that the space needs to be ready.
    pub is_active: bool,
    /// Whether the space has been told that the assets that it needs have arrived.
    #[serde(rename = "is_furnished")]
    has_reported_loaded: bool,
    loading: BTreeSet<AssetId>,
    /// The assets whose files have changed, and which must be loaded again.
    stale: BTreeSet<AssetId>,
    /// The results that `update` has yet to store in the checkpoint.
    arrivals: Vec<(AssetId, Result<Asset>)>,
    /// The last tick in which objects fell back to placeholders, and how many did so in that tick.
    fallbacks: (u64, usize),
}

impl AssetLoads {
    pub(super) fn new(key: SpaceKey, rules: Rules, role: Role, is_active: bool) -> Self {
        Self {
            key,
            rules,
            role,
            supervisor: Supervisor::default(),
            is_active,
            has_reported_loaded: false,
            loading: BTreeSet::new(),
            stale: BTreeSet::new(),
            arrivals: Vec::new(),
            fallbacks: (0, 0),
        }
    }

    pub(super) fn receive(&mut self, id: AssetId, asset: Result<Asset>, out: &mut Outbox) {
        self.supervisor.stop(address::watchdog(&Load::asset(&self.key, id)), out);
        if self.loading.remove(&id) {
            self.arrivals.push((id, asset));
        }
    }

    /// Marks the assets that come from `url` as stale or, with no URL, all that come from files.
    pub(super) fn invalidate(&mut self, object_defs: &ObjectDefs, url: Option<&str>) {
        let matches =
            |request: &AssetRequest| request.url().is_some_and(|own| url.is_none_or(|url| is_same_file(own, url)));
        self.stale.extend(object_defs.requests().filter(|(_, request)| matches(request)).map(|(id, _)| id));
    }

    /// Restarts the load of a watchdog that has failed. If the watchdog keeps failing, only its asset fails, and is
    /// shown as a placeholder cube. The failure is never escalated to the space.
    pub(super) fn handle_child_event(&mut self, event: ChildEvent, object_defs: &ObjectDefs, out: &mut Outbox) {
        let (children, reason) = match self.supervisor.on_child_event(event, out) {
            RestartDecision::Restart(children) => (children, None),
            RestartDecision::GiveUp(child, reason) => (vec![child], Some(reason)),
        };
        for id in self.loading.clone() {
            if !children.contains(&address::watchdog(&Load::asset(&self.key, id)).path) {
                continue;
            }
            match &reason {
                None => self.load(id, object_defs, out),
                Some(why) => {
                    self.receive(id, Err(Problem::new(Code::Crashed, format!("its load keeps failing: {why}"))), out)
                }
            }
        }
    }

    /// Stores the assets that have arrived in the checkpoint, and starts further loads. Tells the space, once, when all
    /// that it needs has arrived.
    pub(super) fn update(&mut self, object_defs: &ObjectDefs, checkpoint: &mut SceneCheckpoint, out: &mut Outbox) {
        for (id, asset) in std::mem::take(&mut self.arrivals) {
            self.store_asset(id, asset, object_defs, checkpoint, out);
        }
        let assets = &checkpoint.scene_state.assets;
        // A client runs no scripts, so it does not load them.
        let is_wanted = |id: &AssetId| self.role != Role::Client || !object_defs.requests[id.0 as usize].is_script();
        // An asset that has never been requested cannot be stale.
        self.stale.retain(|id| assets.contains_key(id) || self.loading.contains(id));
        let is_missing = |id: &AssetId| is_wanted(id) && !assets.contains_key(id);
        let mut awaited = BTreeSet::new();
        if !self.has_reported_loaded {
            awaited.extend(object_defs.awaited().filter(is_missing));
        }
        // Reloads go first, then what the space needs to be ready, then the rest.
        let mut candidates = Vec::from_iter(self.stale.iter().chain(&awaited).copied());
        if self.is_active {
            candidates.extend(object_defs.requests().map(|(id, _)| id).filter(is_missing));
        }
        for id in candidates {
            if self.loading.len() < MAX_CONCURRENT_LOADS && self.loading.insert(id) {
                self.stale.remove(&id);
                self.load(id, object_defs, out);
            }
        }
        if awaited.is_empty() && !self.has_reported_loaded {
            self.has_reported_loaded = true;
            out.send(address::space(&self.key), SpaceMsg::ObjectsLoaded);
        }
    }

    fn load(&mut self, id: AssetId, object_defs: &ObjectDefs, out: &mut Outbox) {
        let load_request = LoadRequest::Asset(id, object_defs.requests[id.0 as usize].clone());
        Watchdog::start(&self.key, self.rules, load_request, &mut self.supervisor, out);
    }

    /// Stores the result of a load and reports its problems. A reload that fails keeps the earlier version.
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
        let first_user = users.first().map(|&(_, object)| object);
        #[cfg(feature = "lua")]
        let asset = asset.and_then(|asset| match &asset.info {
            // A reloaded script is checked here, so that a syntax error keeps the earlier version. On a first load, the
            // script's component reports the error.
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
                return out.emit(problem_event(
                    space,
                    first_user,
                    &problem.clone().with_message(message).into_warning(),
                ));
            }
            Err(problem) if matches!(request, AssetRequest::File(_)) => {
                out.emit(problem_event(space, first_user, problem))
            }
            Err(problem) => {
                let (counted_tick, count) = self.fallbacks;
                let earlier_fallbacks = if counted_tick == out.tick() { count } else { 0 };
                for (_, object) in users.iter().take(FALLBACKS_PER_TICK.saturating_sub(earlier_fallbacks)) {
                    let space = space.clone();
                    let object = object.object.id.clone();
                    out.emit(Event::ObjectFallback {
                        space,
                        object,
                        code: problem.code,
                        message: message_with_location(problem),
                    });
                }
                self.fallbacks = (out.tick(), earlier_fallbacks + users.len());
            }
            Ok(Asset { info, notes, .. }) => {
                for note in notes {
                    out.emit(problem_event(space, first_user, note));
                }
                let first_missing_clip = users.iter().find_map(|&(_, object)| {
                    let problem = missing_clip(info, object.object.animation.as_ref()?)?;
                    Some((object, problem.into_warning()))
                });
                if let Some((object, problem)) = first_missing_clip {
                    out.emit(problem_event(space, Some(object), &problem));
                }
            }
        }
        if checkpoint.scene_state.assets.insert(id, Arc::new(asset)).is_some() {
            out.emit(Event::ObjectReloaded { space: space.clone(), url: request.url().unwrap_or_default().to_owned() });
            // A reload restarts the components of each object that uses the asset, even disabled ones.
            for (user, _) in users {
                for (_, state) in checkpoint.component_states.range_mut((user, 0)..=(user, usize::MAX)) {
                    Arc::make_mut(state).phase = Phase::Dormant;
                }
            }
        }
    }
}

/// The event that reports a problem, and the object that it concerns, if any.
pub(super) fn problem_event(space: &SpaceId, object: Option<&ObjectDef>, problem: &Problem) -> Event {
    let &Problem { severity, code, .. } = problem;
    let object = object.map(|object| object.object.id.clone());
    Event::ObjectProblem { space: space.clone(), object, severity, code, message: message_with_location(problem) }
}

fn message_with_location(Problem { file, path, message, .. }: &Problem) -> String {
    Vec::from_iter([file, path, message].into_iter().map(String::as_str).filter(|part| !part.is_empty())).join(": ")
}
