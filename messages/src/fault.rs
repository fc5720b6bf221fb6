//! Faults to inject, as `--faults` files list them.

use serde::{Deserialize, Serialize};

use crate::{Code, Problem, Result};

/// How the reason for an actor's failure begins when a fault caused it.
pub const INJECTED: &str = "injected";

/// One fault to inject.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fault {
    /// What goes wrong.
    pub fault: FaultKind,
    /// For an actor's fault: a glob pattern over short addresses, such as `physics/*`.
    pub actor: Option<String>,
    /// For an actor's fault: when it strikes, in ticks from the first spawn.
    #[serde(default)]
    pub at: u64,
    /// For a fetch's fault: a glob pattern over URLs.
    pub url: Option<String>,
    /// For a fetch's fault: how many attempts it spoils; by default, all.
    pub times: Option<u32>,
}

impl Fault {
    /// Makes the actors that match `pattern` panic, `at` ticks after the first spawn.
    pub fn panic(pattern: impl Into<String>, at: u64) -> Self {
        Self { fault: FaultKind::Panic, actor: Some(pattern.into()), at, url: None, times: None }
    }

    /// Fails unless the fault names the sort of thing that it can strike.
    pub fn validate(&self) -> Result<()> {
        match (self.fault, &self.actor, &self.url) {
            (FaultKind::Panic | FaultKind::Kill, Some(_), None) => Ok(()),
            (FaultKind::Stall | FaultKind::Fail, None, Some(_)) => Ok(()),
            _ => Err(Problem::new(Code::Invalid, "panic and kill take an \"actor\"; stall and fail take a \"url\"")),
        }
    }
}

/// What an injected [`Fault`] does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum FaultKind {
    /// An actor panics in its handler.
    Panic,
    /// An actor is killed.
    Kill,
    /// A fetch never answers.
    Stall,
    /// A fetch fails at once.
    Fail,
}
