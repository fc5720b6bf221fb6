//! Supervision policies, which say what a supervisor does when one of its children ends, and the ways to end.

use std::fmt;

use derive_setters::Setters;
use serde::{Deserialize, Serialize};

use crate::TICKS_PER_SECOND;

const SECOND: u64 = TICKS_PER_SECOND as u64;

/// Whether a child that has ended is started again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Restart {
    /// The child is restarted however it ended.
    Always,
    /// The child is restarted unless it chose to quit.
    AfterFailure,
    /// The child is never restarted, even when a sibling's restart has stopped it.
    Never,
}

/// Which other children are restarted along with one that has ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Strategy {
    /// No other child is restarted.
    #[default]
    OneForOne,
    /// The children that were started later are restarted too. They are stopped in reverse order, and started again in
    /// order.
    RestForOne,
}

/// How often one child may be restarted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RestartLimit {
    /// The most restarts that are allowed in any one period.
    pub restarts: u32,
    /// The length of the period, in ticks.
    pub ticks: u64,
}

/// A supervisor's rules. When a child exceeds a restart limit, the supervisor gives up and escalates: it fails in its
/// turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Setters)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct Policy {
    /// Which children are restarted together.
    pub strategy: Strategy,
    /// The limit for a child's own endings. By default, 5 in 5 s.
    #[serde(rename = "allowance")]
    pub restart_limit: RestartLimit,
    /// The limit for a child that has escalated. Nested limits multiply, so this one is small: by default, 1 in 30 s.
    pub escalations: RestartLimit,
    /// The wait before a child's second restart in a period, which is at least a tick. The wait doubles for each later
    /// restart, and the first restart is immediate.
    pub backoff_ticks: u64,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            strategy: Strategy::OneForOne,
            restart_limit: RestartLimit { restarts: 5, ticks: 5 * SECOND },
            escalations: RestartLimit { restarts: 1, ticks: 30 * SECOND },
            backoff_ticks: 1,
        }
    }
}

#[doc(hidden)]
impl Policy {
    /// The ticks to wait before a restart, after `earlier` restarts in this period. The wait is never longer than the
    /// period.
    pub fn backoff(&self, earlier: u32) -> u64 {
        let doubled = |times| self.backoff_ticks.max(1).saturating_mul(2_u64.saturating_pow(times));
        earlier.checked_sub(1).map_or(0, doubled).min(self.restart_limit.ticks)
    }
}

/// How an actor ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[doc(hidden)]
pub enum Ending {
    /// The actor's supervisor stopped it.
    Stopped,
    /// The actor chose to quit.
    Quit,
    /// The actor panicked, was killed, hung or lost mail that it needed.
    Failed(ActorFailure),
    /// The actor gave up on a child.
    Escalated(String),
}

impl Ending {
    /// The reason for the failure, if the actor failed.
    pub fn failure(&self) -> Option<&str> {
        match self {
            Self::Failed(failure) => Some(failure.reason()),
            Self::Escalated(reason) => Some(reason),
            Self::Stopped | Self::Quit => None,
        }
    }
}

/// Why an actor failed. Logs and events hold only the reason, whose first word tells the variant.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged, from = "String")]
#[doc(hidden)]
pub enum ActorFailure {
    /// An injected fault caused the failure. [`Self::injected`] words the reason.
    Injected(String),
    /// The actor failed by itself.
    Unprovoked(String),
}

impl ActorFailure {
    /// How the reason for an injected failure begins. No other reason may begin so.
    const INJECTED_PREFIX: &str = "injected ";

    /// The failure that an injected fault causes.
    pub fn injected(fault: impl fmt::Display) -> Self {
        Self::Injected(format!("{}{fault}", Self::INJECTED_PREFIX))
    }

    /// The reason, in words.
    pub fn reason(&self) -> &str {
        let (Self::Injected(reason) | Self::Unprovoked(reason)) = self;
        reason
    }
}

impl From<String> for ActorFailure {
    /// Classifies the reason that a log or an event holds.
    fn from(reason: String) -> Self {
        if reason.starts_with(Self::INJECTED_PREFIX) { Self::Injected(reason) } else { Self::Unprovoked(reason) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::log::Cbor;

    #[test]
    fn a_failure_is_stored_as_its_reason_alone() {
        let cases = [
            (ActorFailure::injected("kill"), "injected kill"),
            (ActorFailure::Unprovoked("it panicked: injected kill".to_owned()), "it panicked: injected kill"),
        ];
        for (failure, reason) in cases {
            assert_eq!(Cbor::of(&failure).0, Cbor::of(&reason).0);
            assert_eq!(postcard::to_stdvec(&failure).unwrap(), postcard::to_stdvec(reason).unwrap());
            assert_eq!(Cbor::of(&reason).decode::<ActorFailure>().unwrap(), failure);
        }
    }

    #[test]
    fn backoff_starts_at_nothing_and_doubles_up_to_the_period() {
        let policy = Policy { backoff_ticks: 10, ..Policy::default() };
        assert_eq!([0, 1, 2, 3, 6, u32::MAX].map(|earlier| policy.backoff(earlier)), [0, 10, 20, 40, 300, 300]);
        assert_eq!([0, 1].map(|earlier| Policy { backoff_ticks: 0, ..policy }.backoff(earlier)), [0, 1]);
    }
}
