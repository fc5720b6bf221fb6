//! The decision to restart a child. It is plain logic inside the parent, so it is journalled like any other.
//!
//! The parent starts and stops its children through its [`Supervisor`], and passes on all news of them. It is told
//! which to start again, and does so from whatever checkpoint it holds.

use enfilade_messages::event::Event;
use enfilade_messages::id::ActorPath;
use enfilade_messages::protocol::ChildEvent;
use enfilade_messages::supervision::{Ending, Policy, Restart, Strategy};
use serde::{Deserialize, Serialize};

use super::address::Address;
use super::{Logic, Outbox};

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Supervisor {
    policy: Policy,
    /// In order of starting.
    children: Vec<Child>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Child {
    path: ActorPath,
    restart: Restart,
    /// The ticks of its recent restarts: after its own endings, and after its escalations.
    restarts: Vec<u64>,
    escalations: Vec<u64>,
    down: Option<Downtime>,
    has_backoff: bool,
}

/// Why a child is not running, and whose backoff it waits for.
#[derive(Clone, Serialize, Deserialize)]
struct Downtime {
    reason: String,
    cause: ActorPath,
}

/// What a parent must do about some news.
#[must_use]
pub(crate) enum Verdict {
    /// Start these again, in this order.
    Restart(Vec<ActorPath>),
    /// This child has spent its allowance, for this reason.
    GiveUp(ActorPath, String),
}

impl Verdict {
    /// The children to start again. Giving up on one is passed up to the parent's own supervisor.
    pub(crate) fn or_escalate(self, out: &mut Outbox) -> Vec<ActorPath> {
        match self {
            Self::Restart(children) => children,
            Self::GiveUp(child, reason) => {
                out.end(Ending::Escalated(format!("{reason} in {}, too often", child.name)));
                Vec::new()
            }
        }
    }
}

impl Supervisor {
    pub(crate) fn new(policy: Policy) -> Self {
        Self { policy, children: Vec::new() }
    }

    /// Starts a child, or starts it again.
    pub(crate) fn start<L: Logic>(&mut self, at: Address<L::Message>, restart: Restart, logic: L, out: &mut Outbox) {
        let path = at.path.clone();
        out.start(at, logic);
        match self.children.iter_mut().find(|child| child.path == path).map(|child| child.down.take()) {
            Some(Some(Downtime { reason, .. })) => {
                out.emit(Event::ActorRestarted { actor: path.name.to_string(), reason })
            }
            Some(None) => {}
            None => {
                self.children.push(Child {
                    path,
                    restart,
                    restarts: Vec::new(),
                    escalations: Vec::new(),
                    down: None,
                    has_backoff: true,
                });
            }
        }
    }

    /// Has a child restarted at once, however often it fails within its allowance.
    pub(crate) fn waive_backoff<M>(&mut self, child: Address<M>) {
        if let Some(child) = self.children.iter_mut().find(|other| other.path == child.path) {
            child.has_backoff = false;
        }
    }

    /// Stops a child for good.
    pub(crate) fn stop<M>(&mut self, child: Address<M>, out: &mut Outbox) {
        self.children.retain(|other| other.path != child.path);
        out.stop(child.path);
    }

    pub(crate) fn hear(&mut self, event: ChildEvent, out: &mut Outbox) -> Verdict {
        let (path, ending) = match event {
            ChildEvent::Due(path) => return self.restart_those_waiting_for(&path),
            ChildEvent::Ended(path, ending) => (path, ending),
        };
        let nothing = Verdict::Restart(Vec::new());
        let Some(index) = self.children.iter().position(|child| child.path == path && child.down.is_none()) else {
            return nothing;
        };
        let child = &mut self.children[index];
        let reason = match (child.restart, ending.failure()) {
            (Restart::Always | Restart::AfterFailure, Some(reason)) => reason.to_owned(),
            (Restart::Always, None) => "it quit".to_owned(),
            (Restart::AfterFailure, None) | (Restart::Never, _) => {
                self.children.remove(index);
                return nothing;
            }
        };

        let (recent, restart_limit) = match ending {
            Ending::Escalated(_) => (&mut child.escalations, self.policy.escalations),
            _ => (&mut child.restarts, self.policy.restart_limit),
        };
        recent.retain(|&tick| out.tick() - tick < restart_limit.ticks);
        let earlier = recent.len() as u32;
        if earlier >= restart_limit.restarts {
            self.children.remove(index);
            out.emit(Event::ActorEscalated { actor: path.name.to_string(), reason: reason.clone() });
            return Verdict::GiveUp(path, reason);
        }
        recent.push(out.tick());
        let backoff = if child.has_backoff { self.policy.backoff(earlier) } else { 0 };
        self.mark_down(index, &Downtime { reason, cause: path.clone() }, out);
        match backoff {
            0 => self.restart_those_waiting_for(&path),
            ticks => {
                out.back_off(ticks, path);
                nothing
            }
        }
    }

    /// Marks a child as down, and stops those that go with it.
    fn mark_down(&mut self, index: usize, down: &Downtime, out: &mut Outbox) {
        self.children[index].down = Some(down.clone());
        if self.policy.strategy == Strategy::RestForOne {
            let rest = self.children.split_off(index + 1);
            rest.iter().rev().for_each(|child| out.stop(child.path.clone()));
            let rest = rest.into_iter().filter(|child| child.restart != Restart::Never);
            self.children.extend(rest.map(|child| Child { down: Some(down.clone()), ..child }));
        }
    }

    fn restart_those_waiting_for(&self, cause: &ActorPath) -> Verdict {
        let waiting = self.children.iter().filter(|child| child.down.as_ref().is_some_and(|down| down.cause == *cause));
        Verdict::Restart(waiting.map(|child| child.path.clone()).collect())
    }
}
