//! Faults to inject, as `--faults` files list them.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Code, Problem, Result};

/// The longest that a fault may last: a day.
const MAX_TICKS: u64 = 86_400 * crate::TICKS_PER_SECOND as u64;

/// One fault to inject. In patterns, `*` and `?` are wildcards.
///
/// ```
/// # use enfilade_messages::fault::Fault;
/// let faults = [
///     Fault::panic("physics/hall").at(120),
///     Fault::hang("transitions").on("Asked").times(1),
///     Fault::truncate("*garden.spz").times(2),
/// ];
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Fault {
    /// The kind of fault.
    pub fault: FaultKind,
    /// For an actor's fault: a pattern over short addresses, such as `physics/*`.
    pub actor: Option<String>,
    /// For a fetch's fault: a pattern over URLs.
    pub url: Option<String>,
    /// When the fault is armed, in ticks from the first spawn. By default, a fault that waits for a message or a fetch
    /// is armed from the start, and any other from the first tick after the spawn.
    pub at: Option<u64>,
    /// A pattern over kinds of message, such as `Admit` or `Command.Steer`. With a pattern, the fault strikes as its
    /// actor is handed a matching message. Without one, it strikes at the start of a tick, even if the actor is idle.
    pub message: Option<String>,
    /// How many chances to strike the fault skips first.
    #[serde(default)]
    pub skip: u32,
    /// How many times the fault strikes: by default, at every message or fetch that it matches, or else once.
    pub times: Option<u32>,
    /// How many ticks a `delay` or a `drop` lasts; by default, 1.
    pub ticks: Option<u64>,
}

/// What an injected [`Fault`] does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum FaultKind {
    /// An actor panics in its handler.
    Panic,
    /// An actor's handler never returns.
    Hang,
    /// An actor is killed.
    Kill,
    /// An actor's handler takes [`ticks`](Fault::ticks) ticks.
    Delay,
    /// An actor's mail is lost: for [`ticks`](Fault::ticks) ticks, or else only the matching message.
    Drop,
    /// A fetch never answers.
    Stall,
    /// A fetch fails at once.
    Fail,
    /// A fetch brings only the first half of the file.
    Truncate,
    /// A fetch brings the file with bytes changed all through it.
    Corrupt,
}

impl FaultKind {
    /// Whether this kind of fault strikes a fetch, rather than an actor.
    pub(crate) fn targets_fetches(self) -> bool {
        matches!(self, Self::Stall | Self::Fail | Self::Truncate | Self::Corrupt)
    }
}

impl fmt::Display for FaultKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl Fault {
    /// A fault of any kind, for the actors or the URLs that match `pattern`.
    pub fn new(fault: FaultKind, pattern: impl Into<String>) -> Self {
        let pattern = Some(pattern.into());
        let (actor, url) = if fault.targets_fetches() { (None, pattern) } else { (pattern, None) };
        Self { fault, actor, url, at: None, message: None, skip: 0, times: None, ticks: None }
    }

    /// Makes actors panic.
    pub fn panic(actor: impl Into<String>) -> Self {
        Self::new(FaultKind::Panic, actor)
    }

    /// Makes actors hang.
    pub fn hang(actor: impl Into<String>) -> Self {
        Self::new(FaultKind::Hang, actor)
    }

    /// Kills actors.
    pub fn kill(actor: impl Into<String>) -> Self {
        Self::new(FaultKind::Kill, actor)
    }

    /// Makes one turn of each matching actor take `ticks` ticks.
    pub fn delay(actor: impl Into<String>, ticks: u64) -> Self {
        Self { ticks: Some(ticks), ..Self::new(FaultKind::Delay, actor) }
    }

    /// Discards actors' mail for `ticks` ticks.
    pub fn drop(actor: impl Into<String>, ticks: u64) -> Self {
        Self { ticks: Some(ticks), ..Self::new(FaultKind::Drop, actor) }
    }

    /// Makes fetches stall.
    pub fn stall(url: impl Into<String>) -> Self {
        Self::new(FaultKind::Stall, url)
    }

    /// Makes fetches fail.
    pub fn fail(url: impl Into<String>) -> Self {
        Self::new(FaultKind::Fail, url)
    }

    /// Cuts fetched files short.
    pub fn truncate(url: impl Into<String>) -> Self {
        Self::new(FaultKind::Truncate, url)
    }

    /// Garbles fetched files.
    pub fn corrupt(url: impl Into<String>) -> Self {
        Self::new(FaultKind::Corrupt, url)
    }

    /// Sets [`at`](#structfield.at).
    #[must_use]
    pub fn at(self, ticks: u64) -> Self {
        Self { at: Some(ticks), ..self }
    }

    /// Sets [`message`](#structfield.message).
    #[must_use]
    pub fn on(self, message: impl Into<String>) -> Self {
        Self { message: Some(message.into()), ..self }
    }

    /// Sets [`skip`](#structfield.skip).
    #[must_use]
    pub fn skip(self, skip: u32) -> Self {
        Self { skip, ..self }
    }

    /// Sets [`times`](#structfield.times).
    #[must_use]
    pub fn times(self, times: u32) -> Self {
        Self { times: Some(times), ..self }
    }

    /// Fails unless the fields are consistent with the kind of fault.
    pub fn validate(&self) -> Result<()> {
        let Self { fault, actor, url, message, ticks, .. } = self;
        let wrong = |message: String| Err(Problem::new(Code::Invalid, message));
        match (fault.targets_fetches(), actor, url) {
            (true, None, Some(_)) | (false, Some(_), None) => {}
            (true, ..) => return wrong(format!("{fault} takes a \"url\", and no \"actor\"")),
            (false, ..) => return wrong(format!("{fault} takes an \"actor\", and no \"url\"")),
        }
        match ticks {
            _ if url.is_some() && message.is_some() => wrong(format!("{fault} takes no \"message\"")),
            Some(ticks) if !(1..=MAX_TICKS).contains(ticks) => wrong(format!("\"ticks\" must be 1 to {MAX_TICKS}")),
            _ => Ok(()),
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {}", self.fault, self.actor.as_ref().or(self.url.as_ref()).map_or("", String::as_str))?;
        if let Some(message) = &self.message {
            write!(f, " on {message}")?;
        }
        if let Some(at) = self.at {
            write!(f, " at {at}")?;
        }
        Ok(())
    }
}
