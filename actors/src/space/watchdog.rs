//! Deadline, retry and backoff over one load: of a world's file, or of a space.

use enfilade_assets::source::is_remote;
use enfilade_messages::event::{Event, Stage};
use enfilade_messages::id::SpaceKey;
use enfilade_messages::protocol::{Errand, Failure, Goods, LoadNews, LoaderMsg, SpaceMsg, WatchdogMsg, WorldMsg};
use enfilade_messages::settings::Rules;
use enfilade_messages::{Code, Problem, ticks_in};
use serde::Serialize;

use super::loader::Loader;
use crate::kernel::address::{self, Load};
use crate::kernel::{Logic, Outbox};

#[derive(Serialize)]
pub(crate) struct Watchdog {
    load: Load,
    rules: Rules,
    errand: Errand,
    attempt: u32,
    /// How often anything has happened. A timer that finds this unchanged has found a stall.
    signs: u64,
    awaited: Option<String>,
}

impl Logic for Watchdog {
    type Message = WatchdogMsg;

    fn handle(&mut self, message: WatchdogMsg, out: &mut Outbox) {
        let key = self.load.key.clone();
        match message {
            WatchdogMsg::Attempt => {
                self.attempt += 1;
                let loader = Loader { load: self.load.clone(), body: self.rules.visitor, attempt: self.attempt };
                out.start(address::loader(&self.load), loader);
                out.send(address::loader(&self.load), LoaderMsg::Load(self.errand.clone()));
                self.note_life(true, out);
            }
            WatchdogMsg::Check { signs } if signs == self.signs => {
                let message = format!("loading made no progress for {} s", self.rules.loading.watchdog_seconds);
                let problem = Problem::new(Code::Stalled, message).in_file(self.awaited.take().unwrap_or_default());
                self.give_up_attempt(problem, out);
            }
            WatchdogMsg::Check { .. } => {}
            WatchdogMsg::Heard { attempt, .. } if attempt != self.attempt => {}
            WatchdogMsg::Heard { news, .. } => match news {
                LoadNews::Progress { progress, awaited } => {
                    self.note_life(awaited.is_some() || progress.stage <= Stage::Decode, out);
                    self.awaited = awaited;
                    out.send(address::world(), WorldMsg::Progress(key, progress));
                }
                LoadNews::Done(Goods::Place(place)) => out.send(address::space(&key), SpaceMsg::Loaded(Ok(place))),
                LoadNews::Done(Goods::World(atlas)) => {
                    out.send(address::world(), WorldMsg::Charted { generation: key.generation, result: Ok(atlas) });
                }
                LoadNews::Failed(problem) => self.give_up_attempt(problem, out),
            },
            WatchdogMsg::ChildFailed(Failure { reason, .. }) => {
                self.give_up_attempt(Problem::new(Code::Crashed, format!("its loader failed: {reason}")), out);
            }
        }
    }
}

impl Watchdog {
    /// Starts one as a child of the caller, and sets it going.
    pub(crate) fn start(key: &SpaceKey, rules: Rules, errand: Errand, out: &mut Outbox) {
        let load = if matches!(errand, Errand::World(_)) { Load::world(key) } else { Load::place(key) };
        out.start(
            address::watchdog(&load),
            Self { load: load.clone(), rules, errand, attempt: 0, signs: 0, awaited: None },
        );
        out.send(address::watchdog(&load), WatchdogMsg::Attempt);
    }

    /// Once a load has all its bytes it needs no deadline: what is left is computation, which ends by itself.
    fn note_life(&mut self, is_reading: bool, out: &mut Outbox) {
        self.signs += 1;
        if is_reading {
            let check = WatchdogMsg::Check { signs: self.signs };
            out.send_after(ticks_in(self.rules.loading.watchdog_seconds), address::watchdog(&self.load), check);
        }
    }

    fn give_up_attempt(&mut self, problem: Problem, out: &mut Outbox) {
        self.note_life(false, out);
        out.stop(address::loader(&self.load));
        let (key, attempt) = (&self.load.key, self.attempt);
        let will_retry = problem.code.may_pass() && attempt <= self.rules.loading.retries;
        out.emit(Event::SpaceError { space: key.id.clone(), code: problem.code, attempt, will_retry });
        let (Errand::World(target) | Errand::Place { map: target, .. }) = &self.errand;
        let problem = problem.in_file(&target.url);
        match self.errand {
            _ if will_retry => {
                let backoff = ticks_in(self.rules.loading.backoff_seconds) << (attempt - 1);
                out.send_after(backoff, address::watchdog(&self.load), WatchdogMsg::Attempt);
                out.send(address::world(), WorldMsg::Setback(key.clone()));
                if is_remote(&problem.file) {
                    out.keep_time(backoff);
                }
            }
            Errand::Place { .. } => out.send(address::space(key), SpaceMsg::Loaded(Err(problem))),
            Errand::World(_) => {
                out.send(address::world(), WorldMsg::Charted { generation: key.generation, result: Err(problem) });
            }
        }
    }
}
