//! Which space is live, and which is being prepared to take its place.
//!
//! Everything that can fail happens before the switch, so a failure leaves the old space as it was. The whole state is
//! one [`WorldState`], which the ledger keeps a copy of and hands back after a restart.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use enfilade_messages::definition::Blueprint;
use enfilade_messages::event::{Event, Stage};
use enfilade_messages::id::{SpaceId, SpaceKey};
use enfilade_messages::protocol::{Failure, Preparation, RuntimeMsg, SpaceMsg, WorldMsg, WorldState};
use enfilade_messages::settings::Rules;
use enfilade_messages::snapshot::Opening;
use enfilade_messages::{Code, Problem, Result};
use serde::Serialize;

use crate::kernel::{Logic, Outbox, Supervisor, address};
use crate::space::Space;

#[derive(Serialize)]
pub(crate) struct World {
    rules: Rules,
    has_renderer: bool,
    /// For the live space, and for the next.
    supervisor: Supervisor,
    next_supervisor: Supervisor,
    state: WorldState,
}

impl Logic for World {
    type Message = WorldMsg;

    fn handle(&mut self, message: WorldMsg, out: &mut Outbox) {
        let is_awaited = |generation| generation == self.state.generation && self.state.next.is_some();
        match message {
            WorldMsg::Restore(state) => {
                self.state = *state;
                self.start_live(out);
                return self.start_next(out);
            }
            WorldMsg::ChildFailed(failure) => self.restart(&failure, out),
            WorldMsg::Report(report) => {
                return self
                    .next_key()
                    .into_iter()
                    .for_each(|key| out.send(address::space(&key), SpaceMsg::Report(report.clone())));
            }
            WorldMsg::Open { generation, target } if generation > self.state.generation => {
                self.abandon(Opening::Loading { name: stem(&target.url), stage: Stage::Fetch, progress: 0.0 }, out);
                (self.state.generation, self.state.next) = (generation, Some(Preparation::Resolving(target)));
                self.start_next(out);
            }
            WorldMsg::Resolved { generation, result } if is_awaited(generation) => self.load(result, out),
            WorldMsg::Progress { generation, stage, progress } if is_awaited(generation) => {
                self.advance(stage, progress, out);
                return out.send(address::runtime(), RuntimeMsg::Progress(self.state.opening.clone()));
            }
            WorldMsg::Loaded { generation, result } if is_awaited(generation) => match result {
                Ok(place) => {
                    self.state.next = Some(Preparation::Warming(place));
                    self.advance(Stage::Warmup, Stage::Warmup.overall(0.0), out);
                }
                Err(problem) => self.abandon(Opening::Failed(problem), out),
            },
            WorldMsg::Ready { generation } if is_awaited(generation) => self.switch(out),
            // About a world that has been superseded, or is live already.
            _ => return,
        }
        out.send(address::runtime(), RuntimeMsg::Checkpoint(Box::new(self.state.clone())));
    }
}

impl World {
    pub(crate) fn new(rules: Rules, has_renderer: bool) -> Self {
        Self {
            rules,
            has_renderer,
            supervisor: Supervisor::default(),
            next_supervisor: Supervisor::default(),
            state: WorldState::default(),
        }
    }

    /// The space being prepared, once its name is known.
    fn next_key(&self) -> Option<SpaceKey> {
        let id = match self.state.next.as_ref()? {
            Preparation::Resolving(_) => return None,
            Preparation::Loading(blueprint) => &blueprint.id,
            Preparation::Warming(place) => &place.blueprint.id,
        };
        Some(SpaceKey { generation: self.state.generation, id: id.clone() })
    }

    fn start_space(&self, key: &SpaceKey, needs_warmup: bool, first: SpaceMsg, out: &mut Outbox) {
        out.start(address::space(key), Space::new(key.clone(), self.rules, needs_warmup));
        out.send(address::space(key), first);
    }

    fn start_live(&self, out: &mut Outbox) {
        if let Some((key, place)) = &self.state.live {
            self.start_space(key, false, SpaceMsg::Loaded(Ok(place.clone())), out);
        }
    }

    /// Takes up the preparation from where it has got to.
    fn start_next(&self, out: &mut Outbox) {
        let generation = self.state.generation;
        match (self.state.next.clone(), self.next_key()) {
            (Some(Preparation::Resolving(target)), _) => out.offload(None, move |job| {
                // Left to fail this actor, a panic would be met again by each of its successors.
                let crashed = |_| Err(Problem::new(Code::Crashed, "reading it caused a panic").in_file(&target.url));
                let result = catch_unwind(AssertUnwindSafe(|| job.library.resolve(&target).map(Box::new)))
                    .unwrap_or_else(crashed);
                _ = job.send(address::world(), WorldMsg::Resolved { generation, result });
            }),
            (Some(Preparation::Loading(blueprint)), Some(key)) => {
                self.start_space(&key, self.has_renderer, SpaceMsg::Load(blueprint), out)
            }
            (Some(Preparation::Warming(place)), Some(key)) => {
                self.start_space(&key, self.has_renderer, SpaceMsg::Loaded(Ok(place)), out)
            }
            _ => {}
        }
    }

    fn restart(&mut self, failure: &Failure, out: &mut Outbox) {
        let has_failed = |key: &SpaceKey| key.generation == failure.actor.generation;
        if self.state.live.as_ref().is_some_and(|(key, _)| has_failed(key)) {
            if self.supervisor.allows_restart(failure, out) {
                self.start_live(out);
            }
        } else if let Some(key) = self.next_key().filter(has_failed) {
            if self.next_supervisor.try_restart(failure, out) {
                return self.start_next(out);
            }
            // A space that nobody is in yet is not worth the live one.
            self.give_up(
                key.id,
                Problem::new(Code::Crashed, format!("it keeps failing: {}", failure.reason))
                    .in_file(&failure.actor.name),
                out,
            );
        }
    }

    fn load(&mut self, resolved: Result<Box<Blueprint>>, out: &mut Outbox) {
        let Opening::Loading { name, .. } = &mut self.state.opening else { return };
        match resolved {
            Ok(blueprint) => {
                name.clone_from(&blueprint.name);
                self.state.next = Some(Preparation::Loading(blueprint));
                self.start_next(out);
            }
            Err(problem) => {
                let id = SpaceId::from(name.as_str());
                self.give_up(id, problem, out);
            }
        }
    }

    /// Shows progress, unless a retry has yet to catch up with what has been shown.
    fn advance(&mut self, new_stage: Stage, new_progress: f32, out: &mut Outbox) {
        if let (Some(key), Opening::Loading { stage, progress, .. }) = (self.next_key(), &mut self.state.opening)
            && (new_progress, new_stage) > (*progress, *stage)
        {
            (*stage, *progress) = (new_stage, new_progress);
            out.emit(Event::SpaceProgress { space: key.id, stage: new_stage, progress: new_progress });
        }
    }

    /// Ends a preparation that has failed with no watchdog to say so.
    fn give_up(&mut self, space: SpaceId, problem: Problem, out: &mut Outbox) {
        out.emit(Event::SpaceError { space, code: problem.code, attempt: 1, will_retry: false });
        self.abandon(Opening::Failed(problem), out);
    }

    fn abandon(&mut self, opening: Opening, out: &mut Outbox) {
        self.next_key().into_iter().for_each(|key| out.stop(address::space(&key)));
        (self.state.next, self.state.opening) = (None, opening);
    }

    fn switch(&mut self, out: &mut Outbox) {
        let (Some(key), Some(Preparation::Warming(place))) = (self.next_key(), self.state.next.clone()) else { return };
        self.advance(Stage::Ready, 1.0, out);
        out.emit(Event::SpaceInitialized { space: key.id.clone() });
        if let Some((old, _)) = self.state.live.replace((key, place)) {
            out.stop(address::space(&old));
            out.emit(Event::WorldChanged { generation: self.state.generation });
        }
        (self.state.next, self.state.opening) = (None, Opening::Idle);
    }
}

/// What to call a target until it has been read.
fn stem(url: &str) -> String {
    Path::new(url).file_stem().unwrap_or_default().to_string_lossy().into_owned()
}
