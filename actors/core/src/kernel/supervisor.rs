//! Decides whether and when to restart a child. A supervisor is plain state inside the parent, so it is logged and
//! replayed with the parent.
//!
//! The parent starts and stops its children through its [`Supervisor`], and passes it every [`ChildEvent`]. The
//! supervisor answers with the children to restart, and the parent starts those from whatever checkpoints it holds.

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
    /// The children, in the order that they were first started.
    children: Vec<Child>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Child {
    path: ActorPath,
    restart: Restart,
    /// The ticks of the recent restarts that followed the child's own endings.
    restarts: Vec<u64>,
    /// The ticks of the recent restarts that followed its giving up on a child of its own.
    escalations: Vec<u64>,
    /// This is set from when the child ends until it is restarted.
    down: Option<Downtime>,
    has_backoff: bool,
}

/// Why a child is not running.
#[derive(Clone, Serialize, Deserialize)]
struct Downtime {
    reason: String,
    /// The child whose backoff must pass before the restart: this child, or an earlier sibling that took it down.
    cause: ActorPath,
}

/// What a parent must do about a [`ChildEvent`].
#[must_use]
pub(crate) enum RestartDecision {
    /// The parent must start these children again, in this order. The list may be empty.
    Restart(Vec<ActorPath>),
    /// This child has exceeded its restart limit. The string is the reason for its last failure.
    GiveUp(ActorPath, String),
}

impl RestartDecision {
    /// Returns the children to restart. If the supervisor has given up on one, this ends the parent instead, which
    /// escalates the failure to the parent's own supervisor.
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

    /// Starts a child, or restarts one that is known already.
    pub(crate) fn start<L: Logic>(&mut self, at: Address<L::Message>, restart: Restart, logic: L, out: &mut Outbox) {
        let path = at.path.clone();
        out.start(at, logic);
        match self.children.iter_mut().find(|child| child.path == path) {
            Some(child) => {
                if let Some(Downtime { reason, .. }) = child.down.take() {
                    out.emit(Event::ActorRestarted { actor: path.name.to_string(), reason });
                }
            }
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

    /// Makes every restart of this child immediate. Its restart limit still applies.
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

    /// Decides what follows when a child has ended, or when its backoff is over.
    pub(crate) fn on_child_event(&mut self, event: ChildEvent, out: &mut Outbox) -> RestartDecision {
        let (path, ending) = match event {
            ChildEvent::Due(path) => return self.restart_those_waiting_for(&path),
            ChildEvent::Ended(path, ending) => (path, ending),
        };
        let restart_none = RestartDecision::Restart(Vec::new());
        // The event is stale if the child has since been stopped, or has been taken down along with a sibling.
        let Some(index) = self.children.iter().position(|child| child.path == path && child.down.is_none()) else {
            return restart_none;
        };
        let child = &mut self.children[index];
        let reason = match (child.restart, ending.failure()) {
            (Restart::Always | Restart::AfterFailure, Some(reason)) => reason.to_owned(),
            (Restart::Always, None) => "it quit".to_owned(),
            (Restart::AfterFailure, None) | (Restart::Never, _) => {
                self.children.remove(index);
                return restart_none;
            }
        };

        // Escalations have a limit of their own, a small one, since the limits of nested supervisors multiply.
        let (recent, restart_limit) = match ending {
            Ending::Escalated(_) => (&mut child.escalations, self.policy.escalations),
            _ => (&mut child.restarts, self.policy.restart_limit),
        };
        recent.retain(|&tick| out.tick() - tick < restart_limit.ticks);
        let earlier_restarts = recent.len() as u32;
        if earlier_restarts >= restart_limit.restarts {
            self.children.remove(index);
            out.emit(Event::ActorEscalated { actor: path.name.to_string(), reason: reason.clone() });
            return RestartDecision::GiveUp(path, reason);
        }
        recent.push(out.tick());
        let backoff = if child.has_backoff { self.policy.backoff(earlier_restarts) } else { 0 };
        self.mark_down(index, &Downtime { reason, cause: path.clone() }, out);
        match backoff {
            0 => self.restart_those_waiting_for(&path),
            ticks => {
                out.back_off(ticks, path);
                restart_none
            }
        }
    }

    /// Marks a child as down. Under `RestForOne`, this also stops the children that were started after it.
    fn mark_down(&mut self, index: usize, down: &Downtime, out: &mut Outbox) {
        self.children[index].down = Some(down.clone());
        if self.policy.strategy == Strategy::RestForOne {
            let rest = self.children.split_off(index + 1);
            for child in rest.iter().rev() {
                out.stop(child.path.clone());
            }
            let rest = rest.into_iter().filter(|child| child.restart != Restart::Never);
            self.children.extend(rest.map(|child| Child { down: Some(down.clone()), ..child }));
        }
    }

    fn restart_those_waiting_for(&self, cause: &ActorPath) -> RestartDecision {
        let waiting = self.children.iter().filter(|child| child.down.as_ref().is_some_and(|down| down.cause == *cause));
        RestartDecision::Restart(waiting.map(|child| child.path.clone()).collect())
    }
}
