//! Which world is live, which of its spaces are running, and which world is being prepared to take its place.
//!
//! The whole state is one [`WorldState`], which the ledger keeps a copy of and hands back after a restart.

mod opening;
mod preloader;
mod ranking;
mod spaces;

use std::collections::BTreeMap;

use enfilade_messages::event::Event;
use enfilade_messages::id::SpaceKey;
use enfilade_messages::protocol::{Failure, PreloaderMsg, RuntimeMsg, Whereabouts, WorldMsg, WorldState};
use enfilade_messages::realm::{Progress, Residency};
use enfilade_messages::settings::Rules;
use enfilade_messages::snapshot::Opening;
use preloader::Preloader;
use serde::Serialize;

use crate::kernel::{Logic, Outbox, Supervisor, address};

#[derive(Serialize)]
pub(crate) struct World {
    rules: Rules,
    has_renderer: bool,
    /// For the preloader and the watchdog over a world's file; then for each space that has failed.
    supervisor: Supervisor,
    space_supervisors: BTreeMap<SpaceKey, Supervisor>,
    state: WorldState,
    visitors: Vec<Whereabouts>,
}

impl Logic for World {
    type Message = WorldMsg;

    fn handle(&mut self, message: WorldMsg, out: &mut Outbox) {
        match message {
            WorldMsg::Restore(state) => {
                self.state = *state;
                self.keys().iter().for_each(|key| self.start_space(key, out));
                self.start_charting(out);
                self.start_preloader(out);
            }
            WorldMsg::Open { generation, target, resume } if generation > self.state.generation => {
                self.open(generation, target, resume, out);
            }
            WorldMsg::Cancel => self.abandon(Opening::Idle, out),
            WorldMsg::Charted { generation, result } if generation == self.state.generation => self.chart(result, out),
            WorldMsg::Open { .. } | WorldMsg::Charted { .. } => return,
            WorldMsg::Retry => self.state.live.iter_mut().for_each(|realm| {
                realm.spaces.retain(|_, residency| !matches!(residency, Residency::Failed(_)));
            }),
            WorldMsg::Progress(key, progress) => return self.advance(key, progress, out),
            WorldMsg::Setback(key) => self.note_setback(&key),
            WorldMsg::Loaded(key, result) => self.note_loaded(&key, result, out),
            WorldMsg::Ready(key) => self.note_ready(&key, out),
            WorldMsg::Load(key) => self.preload(&key, out),
            WorldMsg::Retire(key) => self.retire(&key, out),
            WorldMsg::Report(report) => {
                self.pass_on(&report, out);
                if std::mem::replace(&mut self.state.splat_budget, report.splat_budget) == report.splat_budget {
                    return;
                }
            }
            WorldMsg::Whereabouts(visitors) => {
                self.visitors.clone_from(&visitors);
                return out.send(address::preloader(), PreloaderMsg::Visitors(visitors));
            }
            WorldMsg::ChildFailed(failure) => self.restart(&failure, out),
        }
        out.send(address::runtime(), RuntimeMsg::Checkpoint(Box::new(self.state.clone())));
        self.state.live.iter().for_each(|realm| out.send(address::preloader(), PreloaderMsg::World(realm.clone())));
    }
}

impl World {
    pub(crate) fn new(rules: Rules, has_renderer: bool) -> Self {
        Self {
            rules,
            has_renderer,
            supervisor: Supervisor::default(),
            space_supervisors: BTreeMap::new(),
            state: WorldState::default(),
            visitors: Vec::new(),
        }
    }

    fn start_preloader(&self, out: &mut Outbox) {
        out.start(address::preloader(), Preloader::new(self.rules.loading.memory_budget_mb));
        out.send(address::preloader(), PreloaderMsg::Visitors(self.visitors.clone()));
    }

    fn restart(&mut self, failure: &Failure, out: &mut Outbox) {
        match self.keys().into_iter().find(|key| address::space(key).path == failure.actor) {
            Some(key) => self.restart_space(&key, failure, out),
            None if !self.supervisor.allows_restart(failure, out) => {}
            None if failure.actor == address::preloader().path => self.start_preloader(out),
            None => self.start_charting(out),
        }
    }

    fn advance(&mut self, key: SpaceKey, progress: Progress, out: &mut Outbox) {
        if self.state.advance(&key, progress) {
            announce(&key, progress, out);
            out.send(address::runtime(), RuntimeMsg::Progress(key, progress));
        }
    }
}

fn announce(key: &SpaceKey, Progress { fraction, stage }: Progress, out: &mut Outbox) {
    out.emit(Event::SpaceProgress { space: key.id.clone(), stage, progress: fraction });
}
