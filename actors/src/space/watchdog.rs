//! Deadline, retry and backoff over one load.

use enfilade_messages::definition::Blueprint;
use enfilade_messages::event::{Event, Stage};
use enfilade_messages::id::SpaceKey;
use enfilade_messages::protocol::{Failure, LoadNews, LoaderMsg, SpaceMsg, WatchdogMsg, WorldMsg};
use enfilade_messages::settings::Rules;
use enfilade_messages::{Code, Problem, ticks_in};
use serde::Serialize;

use super::loader::Loader;
use crate::kernel::{Logic, Outbox, address};

#[derive(Serialize)]
pub(super) struct Watchdog {
    key: SpaceKey,
    rules: Rules,
    blueprint: Box<Blueprint>,
    attempt: u32,
    /// When the attempt will count as stalled. None between attempts, and once it has all its bytes: what is left
    /// then is computation, which ends by itself.
    deadline: Option<u64>,
}

impl Logic for Watchdog {
    type Message = WatchdogMsg;

    fn handle(&mut self, message: WatchdogMsg, out: &mut Outbox) {
        let deadline = out.tick() + ticks_in(self.rules.loading.watchdog_seconds);
        match message {
            WatchdogMsg::Attempt => {
                (self.attempt, self.deadline) = (self.attempt + 1, Some(deadline));
                out.start(
                    address::loader(&self.key),
                    Loader { key: self.key.clone(), body: self.rules.visitor, attempt: self.attempt },
                );
                out.send(address::loader(&self.key), LoaderMsg::Load(self.blueprint.clone()));
                self.check(out);
            }
            WatchdogMsg::Heard { attempt, .. } | WatchdogMsg::Check { attempt } if attempt != self.attempt => {}
            WatchdogMsg::Check { .. } => self.check(out),
            WatchdogMsg::Heard { news: LoadNews::Progress { stage, progress }, .. } => {
                self.deadline = (stage <= Stage::Decode).then_some(deadline);
                out.send(address::world(), WorldMsg::Progress { generation: self.key.generation, stage, progress });
            }
            WatchdogMsg::Heard { news: LoadNews::Done(place), .. } => {
                out.send(address::space(&self.key), SpaceMsg::Loaded(Ok(place)))
            }
            WatchdogMsg::Heard { news: LoadNews::Failed(problem), .. } => self.give_up_attempt(problem, out),
            WatchdogMsg::ChildFailed(Failure { reason, .. }) => {
                self.give_up_attempt(Problem::new(Code::Crashed, format!("its loader failed: {reason}")), out);
            }
        }
    }
}

impl Watchdog {
    pub(super) fn new(key: SpaceKey, rules: Rules, blueprint: Box<Blueprint>) -> Self {
        Self { key, rules, blueprint, attempt: 0, deadline: None }
    }

    fn check(&mut self, out: &mut Outbox) {
        match self.deadline.map(|deadline| deadline.saturating_sub(out.tick())) {
            None => {}
            Some(0) => {
                let message = format!("loading made no progress for {} s", self.rules.loading.watchdog_seconds);
                self.give_up_attempt(Problem::new(Code::Stalled, message), out);
            }
            Some(left) => {
                out.send_after(left, address::watchdog(&self.key), WatchdogMsg::Check { attempt: self.attempt })
            }
        }
    }

    fn give_up_attempt(&mut self, problem: Problem, out: &mut Outbox) {
        self.deadline = None;
        out.stop(address::loader(&self.key));
        let will_retry = problem.code.may_pass() && self.attempt <= self.rules.loading.retries;
        out.emit(Event::SpaceError {
            space: self.key.id.clone(),
            code: problem.code,
            attempt: self.attempt,
            will_retry,
        });
        if will_retry {
            let backoff = ticks_in(self.rules.loading.backoff_seconds) << (self.attempt - 1);
            out.send_after(backoff, address::watchdog(&self.key), WatchdogMsg::Attempt);
        } else {
            out.send(address::space(&self.key), SpaceMsg::Loaded(Err(problem.in_file(&self.blueprint.target.url))));
        }
    }
}
