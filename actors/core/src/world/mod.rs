//! The `world` actor tracks which world is live, which of its spaces are loaded, and which world is being prepared to
//! take its place. It supervises the spaces and the preloader.
//!
//! What must survive a restart is one [`WorldState`]. The ledger keeps a copy as a checkpoint, and hands it back.

mod opening;
mod preloader;
mod quarantine;
mod ranking;
mod revision;
mod spaces;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use enfilade_messages::event::Event;
use enfilade_messages::id::{ActorPath, SpaceId, SpaceKey, VisitorId};
use enfilade_messages::place::PlaceHandle;
use enfilade_messages::protocol::{
    ChildEvent, Location, LocationUpdates, PreloaderMsg, RuntimeMsg, WorldMsg, WorldState,
};
use enfilade_messages::realm::Progress;
use enfilade_messages::settings::Rules;
use enfilade_messages::snapshot::Opening;
use enfilade_messages::supervision::Restart;
pub(crate) use preloader::Preloader;
use serde::{Deserialize, Serialize};

use crate::Role;
use crate::kernel::{Logic, Outbox, RestartDecision, Supervisor, address};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct World {
    rules: Rules,
    role: Role,
    has_renderer: bool,
    supervisor: Supervisor,
    state: WorldState,
    visitors: VisitorLocations,
    #[serde(rename = "charge")]
    owned_layers: Vec<SpaceId>,
}

/// Each visitor's location, as the ledger last reported it.
#[derive(Clone, Default, Serialize, Deserialize)]
struct VisitorLocations(BTreeMap<VisitorId, Location>);

impl VisitorLocations {
    fn update(&mut self, updates: LocationUpdates) {
        for (visitor, location) in updates {
            match location {
                Some(location) => self.0.insert(visitor, location),
                None => self.0.remove(&visitor),
            };
        }
    }
}

impl Logic for World {
    type Message = WorldMsg;

    fn handle(&mut self, message: WorldMsg, out: &mut Outbox) {
        // An arm that falls through sends the whole state. One that returns has changed nothing, or has sent its
        // change.
        match message {
            WorldMsg::Restore(state) => {
                self.state = *state;
                for key in self.keys() {
                    self.start_space(&key, out);
                }
                self.start_parsing(out);
                self.start_preloader(out);
            }
            WorldMsg::Open { generation, target, resume, atlas } if generation > self.state.generation => {
                self.open(generation, target, resume, atlas, out);
            }
            WorldMsg::Revise { generation, revision, atlas } => self.revise(generation, revision, atlas, out),
            WorldMsg::Cancel(generation) => {
                self.abandon(Opening::Idle, out);
                self.state.generation = generation;
            }
            WorldMsg::Parsed { generation, result } if generation == self.state.generation => {
                self.on_parsed(result, out)
            }
            // These are repeats, or belong to a generation that has been superseded.
            WorldMsg::Open { .. } | WorldMsg::Parsed { .. } => return,
            WorldMsg::Retry => self.clear_failures(out),
            WorldMsg::Reinstate(key, place) => self.reinstate(&key, place, out),
            WorldMsg::Progress(key, progress) => return self.on_progress(key, progress, out),
            WorldMsg::AttemptFailed(key) => {
                return self.change_space(&key, out, |world, _| world.on_attempt_failed(&key));
            }
            WorldMsg::Loaded(key, result) => {
                return self.change_space(&key, out, |world, out| world.on_loaded(&key, result, out));
            }
            WorldMsg::Ready(key) => return self.change_space(&key, out, |world, out| world.on_ready(&key, out)),
            WorldMsg::Load(keys) => return self.preload(&keys, out),
            WorldMsg::Retire(key) => self.retire(&key, out),
            WorldMsg::Report(report) => {
                self.forward_report(&report, out);
                if std::mem::replace(&mut self.state.splat_budget, report.splat_budget) == report.splat_budget {
                    return;
                }
            }
            WorldMsg::Location(updates) => {
                self.visitors.update(updates.clone());
                out.send(address::preloader(), PreloaderMsg::Visitors(updates));
                if !self.clear_quarantined() {
                    return;
                }
            }
            WorldMsg::OwnedLayers(layers) => {
                self.owned_layers.clone_from(&layers);
                return out.send(address::preloader(), PreloaderMsg::OwnedLayers(layers));
            }
            WorldMsg::Child(event) => self.on_child_event(event, out),
        }
        self.send_state(out);
    }

    fn handles(&mut self) -> Vec<&mut PlaceHandle> {
        self.state.handles()
    }
}

impl World {
    pub(crate) fn new(rules: Rules, role: Role, has_renderer: bool) -> Self {
        Self {
            rules,
            role,
            has_renderer,
            supervisor: Supervisor::default(),
            state: WorldState::default(),
            visitors: VisitorLocations::default(),
            owned_layers: Vec::new(),
        }
    }

    fn send_state(&self, out: &mut Outbox) {
        out.send(address::runtime(), RuntimeMsg::Checkpoint(Box::new(self.state.clone())));
        if let Some(realm) = &self.state.live {
            out.send(address::preloader(), PreloaderMsg::World(realm.clone()));
        }
    }

    /// Applies a `change` to the load state of one space. For a space of the live world only its new residency is sent,
    /// which is cheaper than the whole state.
    fn change_space(&mut self, key: &SpaceKey, out: &mut Outbox, change: impl FnOnce(&mut Self, &mut Outbox)) {
        let is_live = self.state.live.as_ref().is_some_and(|realm| realm.generation == key.generation);
        change(self, out);
        // A space that has been renamed is no longer under its key.
        match self.residency(key).filter(|_| is_live) {
            Some(residency) => {
                out.send(address::runtime(), RuntimeMsg::Residency(key.id.clone(), residency.clone()));
                out.send(address::preloader(), PreloaderMsg::Residency(key.id.clone(), residency.clone()));
            }
            None => self.send_state(out),
        }
    }

    fn start_preloader(&mut self, out: &mut Outbox) {
        let budget_mb = self.rules.loading.memory_budget_mb;
        let is_eager = self.role == Role::Server;
        let preloader = Preloader::new(budget_mb, is_eager, self.visitors.clone(), self.owned_layers.clone());
        self.supervisor.start(address::preloader(), Restart::Always, preloader, out);
    }

    /// Restarts failed children. A space that keeps failing is quarantined, and a parse that keeps failing ends the
    /// opening of its world. Only the preloader's failure escalates.
    fn on_child_event(&mut self, event: ChildEvent, out: &mut Outbox) {
        let preloader = address::preloader().path;
        let due = match self.supervisor.on_child_event(event, out) {
            RestartDecision::GiveUp(child, reason) if child != preloader => {
                return match self.space_at(&child) {
                    Some(key) => self.quarantine(&key, &reason, out),
                    None => self.give_up_parsing(&reason, out),
                };
            }
            verdict => verdict.or_escalate(out),
        };
        for child in due {
            match self.space_at(&child) {
                Some(key) => self.start_space(&key, out),
                None if child == preloader => self.start_preloader(out),
                None => self.start_parsing(out),
            }
        }
    }

    fn space_at(&self, path: &ActorPath) -> Option<SpaceKey> {
        self.keys().into_iter().find(|key| address::space(key).path == *path)
    }

    fn on_progress(&mut self, key: SpaceKey, progress: Progress, out: &mut Outbox) {
        if self.state.advance(&key, progress) {
            emit_progress(&key, progress, out);
            out.send(address::runtime(), RuntimeMsg::Progress(key, progress));
        }
    }
}

fn emit_progress(key: &SpaceKey, Progress { fraction, stage, .. }: Progress, out: &mut Outbox) {
    out.emit(Event::SpaceProgress { space: key.id.clone(), stage, progress: fraction });
}
