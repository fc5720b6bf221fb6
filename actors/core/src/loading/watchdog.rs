//! The `watchdog` actor times one load out if it stalls, and retries it with backoff. The load is of a world's file, a
//! space, a streamed piece or an asset. Each attempt is a new [`Loader`], and the final result goes to the actor that
//! needs it.

use enfilade_assets::source::is_remote;
use enfilade_messages::event::{Event, Stage};
use enfilade_messages::id::SpaceKey;
use enfilade_messages::protocol::{
    BehavioursMsg, ChildEvent, LoadEvent, LoadOutput, LoadRequest, LoaderMsg, SpaceMsg, StreamerMsg, WatchdogMsg,
    WorldMsg,
};
use enfilade_messages::settings::Rules;
use enfilade_messages::supervision::Restart;
use enfilade_messages::{Code, Problem, ticks_in};
use serde::{Deserialize, Serialize};

use super::loader::Loader;
use crate::kernel::address::{self, Load};
use crate::kernel::{Logic, Outbox, Supervisor};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Watchdog {
    load: Load,
    rules: Rules,
    #[serde(rename = "errand")]
    request: LoadRequest,
    /// The number of the latest attempt, from 1.
    attempt: u32,
    is_attempting: bool,
    /// How many heartbeats there have been. A timer that finds the count unchanged has found a stall.
    #[serde(rename = "signs")]
    heartbeats: u64,
    /// The URL that is being fetched, which a stall is blamed on.
    awaited: Option<String>,
    /// Why the last loader crashed, until it has been replaced.
    crash: Option<String>,
}

impl Logic for Watchdog {
    type Message = WatchdogMsg;

    fn handle(&mut self, message: WatchdogMsg, out: &mut Outbox) {
        let key = self.load.key.clone();
        match message {
            WatchdogMsg::Attempt => {
                self.attempt += 1;
                self.is_attempting = true;
                let loader = Loader { load: self.load.clone(), body: self.rules.visitor, attempt: self.attempt };
                out.start(address::loader(&self.load), loader);
                out.send(address::loader(&self.load), LoaderMsg::Load(self.request.clone()));
                if let Some(reason) = self.crash.take() {
                    let actor = address::loader(&self.load).path.name.to_string();
                    out.emit(Event::ActorRestarted { actor, reason });
                }
                self.heartbeat(true, out);
            }
            WatchdogMsg::Check { heartbeats } if heartbeats == self.heartbeats && self.is_attempting => {
                let message = format!("loading made no progress for {} s", self.rules.loading.watchdog_seconds);
                let problem = Problem::new(Code::Stalled, message).in_file(self.awaited.take().unwrap_or_default());
                self.fail_attempt(problem, out);
            }
            WatchdogMsg::Check { .. } => {}
            WatchdogMsg::Heard { attempt, .. } if attempt != self.attempt || !self.is_attempting => {}
            WatchdogMsg::Heard { event, .. } => match event {
                LoadEvent::Progress { progress, awaited } => {
                    self.heartbeat(awaited.is_some() || progress.stage <= Stage::Decode, out);
                    self.awaited = awaited;
                    if self.reports_to_world() {
                        out.send(address::world(), WorldMsg::Progress(key, progress));
                    }
                }
                LoadEvent::Done(LoadOutput::Place(place)) => {
                    self.is_attempting = false;
                    out.send(address::space(&key), SpaceMsg::Loaded(Ok(place)));
                }
                LoadEvent::Done(LoadOutput::World(atlas)) => {
                    self.is_attempting = false;
                    out.send(address::world(), WorldMsg::Parsed { generation: key.generation, result: Ok(atlas) });
                }
                LoadEvent::Done(LoadOutput::Piece(piece)) => {
                    self.is_attempting = false;
                    out.send(address::streamer(), StreamerMsg::Fetched(piece.key, Ok(piece)));
                }
                LoadEvent::Done(LoadOutput::Asset(id, asset)) => {
                    self.is_attempting = false;
                    out.send(address::behaviours(&key), BehavioursMsg::Fetched(id, Box::new(Ok(*asset))));
                }
                LoadEvent::Failed(problem) => self.fail_attempt(problem, out),
            },
            // A loader that crashes after it has answered no longer matters.
            WatchdogMsg::Child(ChildEvent::Ended(_, ending)) if self.is_attempting => {
                let reason = self.crash.insert(ending.failure().unwrap_or_default().to_owned()).clone();
                self.fail_attempt(Problem::new(Code::Crashed, format!("its loader failed: {reason}")), out);
            }
            WatchdogMsg::Child(_) => {}
        }
    }
}

impl Watchdog {
    /// Starts a watchdog as a child of the caller, and begins its first attempt.
    pub(crate) fn start(
        key: &SpaceKey,
        rules: Rules,
        request: LoadRequest,
        supervisor: &mut Supervisor,
        out: &mut Outbox,
    ) {
        let load = match request {
            LoadRequest::World(_) => Load::world(key),
            LoadRequest::Place { .. } => Load::place(key),
            LoadRequest::Piece(_) => Load::piece(key),
            LoadRequest::Asset(id, _) => Load::asset(key, id),
        };
        let watchdog = Self {
            load: load.clone(),
            rules,
            request,
            attempt: 0,
            is_attempting: false,
            heartbeats: 0,
            awaited: None,
            crash: None,
        };
        supervisor.start(address::watchdog(&load), Restart::Always, watchdog, out);
        out.send(address::watchdog(&load), WatchdogMsg::Attempt);
    }

    /// Whether the world waits for this load, and so is told of its progress and its failures.
    fn reports_to_world(&self) -> bool {
        matches!(self.request, LoadRequest::World(_) | LoadRequest::Place { .. })
    }

    /// Counts a heartbeat, which voids the earlier deadlines, and sets a new one if the load `is_reading`. Once a load
    /// has all its bytes it needs no deadline: what is left is computation, which ends by itself.
    fn heartbeat(&mut self, is_reading: bool, out: &mut Outbox) {
        self.heartbeats += 1;
        if is_reading {
            let check = WatchdogMsg::Check { heartbeats: self.heartbeats };
            out.send_after(ticks_in(self.rules.loading.watchdog_seconds), address::watchdog(&self.load), check);
        }
    }

    /// Stops the loader, and either schedules another attempt or reports the load as failed.
    fn fail_attempt(&mut self, problem: Problem, out: &mut Outbox) {
        self.is_attempting = false;
        out.stop(address::loader(&self.load).path);
        let key = &self.load.key;
        let attempt = self.attempt;
        let will_retry = problem.code.may_pass() && attempt <= self.rules.loading.retries;
        if self.reports_to_world() {
            out.emit(Event::SpaceError { space: key.id.clone(), code: problem.code, attempt, will_retry });
        }
        let problem = problem.in_file(self.request.url());
        match &self.request {
            // No server needs time to recover from a loader's crash, and the first restart of anything is immediate.
            _ if will_retry && attempt == 1 && self.crash.is_some() => {
                out.send(address::watchdog(&self.load), WatchdogMsg::Attempt);
            }
            _ if will_retry => {
                let backoff = ticks_in(self.rules.loading.backoff_seconds) << (attempt - 1);
                out.send_after(backoff, address::watchdog(&self.load), WatchdogMsg::Attempt);
                if self.reports_to_world() {
                    out.send(address::world(), WorldMsg::AttemptFailed(key.clone()));
                }
                if is_remote(&problem.file) {
                    out.hold_real_time(backoff);
                }
            }
            LoadRequest::Place { .. } => out.send(address::space(key), SpaceMsg::Loaded(Err(problem))),
            LoadRequest::Piece(piece_ref) => {
                out.send(address::streamer(), StreamerMsg::Fetched(piece_ref.key, Err(problem)))
            }
            LoadRequest::Asset(id, _) => {
                out.send(address::behaviours(key), BehavioursMsg::Fetched(*id, Box::new(Err(problem))))
            }
            LoadRequest::World(_) => {
                out.send(address::world(), WorldMsg::Parsed { generation: key.generation, result: Err(problem) });
            }
        }
    }
}
