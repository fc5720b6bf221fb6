//! Chaos testing: draws random faults from a seed, about two a second, and only such as a runtime promises to survive.
//!
//! Two thirds of the faults that are drawn at a tick strike at its start. The rest strike at a message that comes a
//! little later, so that they fall in the middle of an exchange. The rare messages of loads, passages and world
//! switches have an extra chance of being struck.
//!
//! A seed must repeat its run, so the number and the order of the random draws here must not depend on timing.

use std::collections::VecDeque;
use std::sync::Arc;

use enfilade_messages::fault::FaultKind::{self, Corrupt, Delay, Drop, Fail, Hang, Kill, Panic, Stall, Truncate};
use enfilade_messages::id::ActorPath;
use enfilade_messages::protocol::Frequency;
use enfilade_messages::settings::Rules;
use enfilade_messages::supervision::Policy;
use enfilade_messages::ticks_in;

use super::{Injection, StrikeCandidate};
use crate::kernel::ActorKind;

/// Faults are limited by a token bucket, which gains one token a wall tick, and pays this many for each fault. That
/// holds the rate steady, however eventful the run is.
const FAULT_COST: i32 = 30;
const MAX_BUDGET: i32 = 2 * FAULT_COST;
/// While the budget is not negative, a fault is drawn with a chance of one in this many: at each wall tick, at each
/// rare message, and at each load.
const WALL_TICK_ODDS: u32 = 20;
const RARE_MESSAGE_ODDS: u32 = 40;
const LOAD_ODDS: u32 = 6;
/// The kinds of fault for actors. A kind that is listed more often is drawn more often.
const KINDS: [FaultKind; 8] = [Panic, Panic, Panic, Kill, Kill, Hang, Delay, Drop];
/// The longest delay or drop.
const MAX_FAULT_TICKS: u64 = 20;
/// Hangs and stalls are drawn only if the rules detect them within this time. Longer waits would slow a script too
/// much.
const MAX_WAIT_SECS: f64 = 2.0;

pub(super) struct Chaos {
    random: fastrand::Rng,
    rules: Rules,
    wall_tick: u64,
    /// The tokens in the bucket. A fault may leave this negative.
    budget: i32,
    /// How many messages are to pass before the next is struck.
    messages_until_fault: Option<u32>,
    /// The wall tick and the target's name of each recent fault.
    recent_strikes: VecDeque<(u64, Arc<str>)>,
    /// How many attempts at loads have been made to fail since the last time that nothing was loading.
    failed_load_attempts: u32,
}

impl Chaos {
    pub(super) fn new(seed: u64, rules: Rules) -> Self {
        Self {
            random: fastrand::Rng::with_seed(seed),
            rules,
            wall_tick: 0,
            budget: FAULT_COST,
            messages_until_fault: None,
            recent_strikes: VecDeque::new(),
            failed_load_attempts: 0,
        }
    }

    /// Advances by one wall tick, and perhaps draws a fault for its start.
    pub(super) fn strike<'a>(
        &mut self,
        candidates: impl Iterator<Item = StrikeCandidate<'a>> + Clone,
    ) -> Option<(ActorPath, Injection)> {
        self.wall_tick += 1;
        self.budget = (self.budget + 1).min(MAX_BUDGET);
        // A fault is remembered while it may count against a restart limit. A hang counts only from when it is
        // detected, so the window is that much longer than the limit's period.
        let window = Policy::default().restart_limit.ticks + ticks_in(MAX_WAIT_SECS);
        self.recent_strikes.retain(|(wall_tick, _)| self.wall_tick - wall_tick <= window);
        // Every load has a watchdog, so with no watchdog nothing is loading.
        if candidates.clone().all(|candidate| !ActorKind::Watchdog.includes(candidate.actor)) {
            self.failed_load_attempts = 0;
        }
        if !self.try_spend(WALL_TICK_ODDS) {
            return None;
        }
        if self.random.u8(0..3) == 0 {
            self.messages_until_fault = Some(self.random.u32(0..8));
            return None;
        }
        let targets =
            Vec::from_iter(candidates.filter(|candidate| candidate.is_idle && self.may_strike(candidate.actor)));
        let target = self.choose(&targets)?.actor;
        Some((target.clone(), self.draw_injection(target)))
    }

    /// Perhaps draws a fault for an actor that is being handed a message of this kind.
    pub(super) fn on_message(&mut self, actor: &ActorPath, frequency: Frequency) -> Option<Injection> {
        // The number of progress messages depends on the cache and the network, so they must not cause a draw.
        if frequency == Frequency::Unpredictable || !self.may_strike(actor) {
            return None;
        }
        let is_due = self.messages_until_fault == Some(0);
        self.messages_until_fault = self.messages_until_fault.and_then(|left| left.checked_sub(1));
        let is_struck = is_due || (frequency == Frequency::Rare && self.try_spend(RARE_MESSAGE_ODDS));
        is_struck.then(|| self.draw_injection(actor))
    }

    /// Perhaps draws a fault for the first fetch of a job that `owner` is starting.
    pub(super) fn fetch_fault(&mut self, owner: &ActorPath) -> Option<FaultKind> {
        if !ActorKind::Loader.includes(owner) || !self.may_strike(owner) || !self.try_spend(LOAD_ODDS) {
            return None;
        }
        self.failed_load_attempts += 1;
        let stall_or_fail = if self.rules.loading.watchdog_seconds <= MAX_WAIT_SECS { Stall } else { Fail };
        self.choose(&[Fail, Truncate, Corrupt, stall_or_fail])
    }

    /// Whether one more fault would leave an actor within its restart limit, or a load within its retries.
    fn may_strike(&self, actor: &ActorPath) -> bool {
        let recent_count = self.recent_strikes.iter().filter(|(_, name)| *name == actor.name).count() as u32;
        match ActorKind::of(actor) {
            // The host's actors have the host's own restart rules, so the runtime promises nothing for them.
            Some(ActorKind::Hosted) => false,
            Some(ActorKind::Loader) => self.failed_load_attempts < self.rules.loading.retries.min(2),
            _ => recent_count + 1 < Policy::default().restart_limit.restarts,
        }
    }

    /// Draws the kind and the duration of a fault, and counts it against its target.
    fn draw_injection(&mut self, actor: &ActorPath) -> Injection {
        self.recent_strikes.push_back((self.wall_tick, actor.name.clone()));
        self.failed_load_attempts += u32::from(ActorKind::Loader.includes(actor));
        let may_hang = self.rules.supervision.hang_seconds <= MAX_WAIT_SECS;
        let kind = self.choose(&KINDS).filter(|kind| *kind != Hang || may_hang).unwrap_or(Delay);
        Injection { kind, ticks: Some(self.random.u64(1..=MAX_FAULT_TICKS)) }
    }

    /// Picks one option at random. fastrand's own `choice` draws a `usize`, whose width differs between platforms.
    fn choose<T: Copy>(&mut self, options: &[T]) -> Option<T> {
        (!options.is_empty()).then(|| options[self.random.u64(..options.len() as u64) as usize])
    }

    /// Decides on a fault with a chance of one in `odds`, and pays for it. Nothing is drawn while the budget is
    /// negative.
    fn try_spend(&mut self, odds: u32) -> bool {
        let is_drawn = self.budget >= 0 && self.random.u32(0..odds) == 0;
        if is_drawn {
            self.budget -= FAULT_COST;
        }
        is_drawn
    }
}
