//! Draws faults from one number: about two a second, and only such as a runtime promises to survive.
//!
//! Most strike at the start of a tick, and a third at whichever message comes a little later, so
//! that they fall in the middle of things. The rare messages of loads, passages and switches run a risk of their own.

use std::collections::VecDeque;
use std::sync::Arc;

use enfilade_messages::fault::FaultKind::{self, Corrupt, Delay, Drop, Fail, Hang, Kill, Panic, Stall, Truncate};
use enfilade_messages::id::ActorPath;
use enfilade_messages::settings::Rules;
use enfilade_messages::supervision::Policy;
use enfilade_messages::ticks_in;

use super::Injection;
use crate::kernel::address;

/// What a fault costs, in wall ticks, and how many may be saved up. This holds the rate, however eventful the run is.
const FAULT_COST: i32 = 30;
const MAX_BUDGET: i32 = 2 * FAULT_COST;
/// While one can be afforded, the odds against it: at each wall tick, rare message and load.
const WALL_TICK_ODDS: u32 = 20;
const RARE_MESSAGE_ODDS: u32 = 40;
const LOAD_ODDS: u32 = 6;
/// As often as each is to be drawn.
const KINDS: [FaultKind; 8] = [Panic, Panic, Panic, Kill, Kill, Hang, Delay, Drop];
/// The messages of every tick of every walk.
const ROUTINE_MESSAGES: [&str; 13] = [
    "Tick",
    "Command.Steer",
    "Step",
    "Moved",
    "Sighted",
    "Cleared",
    "Stepped",
    "Publish",
    "Whereabouts",
    "Visitors",
    "Roll",
    "Behaved",
    "Changed",
];
/// The longest delay or drop, and the longest hang and stall that are worth a script's while.
const MAX_FAULT_TICKS: u64 = 20;
const MAX_WAIT_SECS: f64 = 2.0;

pub(super) struct Chaos {
    random: fastrand::Rng,
    rules: Rules,
    wall_tick: u64,
    budget: i32,
    /// How many messages are to pass before the next is struck.
    messages_until_fault: Option<u32>,
    /// Who has lately been struck, and when.
    recent_strikes: VecDeque<(u64, Arc<str>)>,
    /// How many attempts have been spoilt since a time when nothing was loading.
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

    pub(super) fn strike<'a>(
        &mut self,
        actors: impl Iterator<Item = (&'a ActorPath, bool)> + Clone,
    ) -> Option<(ActorPath, Injection)> {
        self.wall_tick += 1;
        self.budget = (self.budget + 1).min(MAX_BUDGET);
        // A hang is a failure only once it has been noticed.
        let window = Policy::default().restart_limit.ticks + ticks_in(MAX_WAIT_SECS);
        self.recent_strikes.retain(|(wall_tick, _)| self.wall_tick - wall_tick <= window);
        if actors.clone().all(|(actor, _)| address::role(actor) != "watchdog") {
            self.failed_load_attempts = 0;
        }
        if !self.try_spend(WALL_TICK_ODDS) {
            return None;
        }
        if self.random.u8(0..3) == 0 {
            self.messages_until_fault = Some(self.random.u32(0..8));
            return None;
        }
        let targets = Vec::from_iter(actors.filter(|&(actor, is_idle)| is_idle && self.may_strike(actor)));
        let (target, _) = self.choose(&targets)?;
        Some((target.clone(), self.draw_injection(target)))
    }

    pub(super) fn on_message(&mut self, actor: &ActorPath, kind: &str) -> Option<Injection> {
        // How many of these there are depends on the cache and on the network, and nothing that is drawn may.
        let is_progress = kind.contains("Progress") || kind == "Heard" || kind == "Check";
        if is_progress || !self.may_strike(actor) {
            return None;
        }
        let is_due = self.messages_until_fault == Some(0);
        self.messages_until_fault = self.messages_until_fault.and_then(|left| left.checked_sub(1));
        (is_due || (!ROUTINE_MESSAGES.contains(&kind) && self.try_spend(RARE_MESSAGE_ODDS)))
            .then(|| self.draw_injection(actor))
    }

    /// How the first fetch of a job is spoilt, if it is.
    pub(super) fn fetch_fault(&mut self, owner: &ActorPath) -> Option<FaultKind> {
        if address::role(owner) != "loader" || !self.may_strike(owner) || !self.try_spend(LOAD_ODDS) {
            return None;
        }
        self.failed_load_attempts += 1;
        let stall = (self.rules.loading.watchdog_seconds <= MAX_WAIT_SECS).then_some(Stall);
        self.choose(&[Fail, Truncate, Corrupt, stall.unwrap_or(Fail)])
    }

    fn may_strike(&self, actor: &ActorPath) -> bool {
        let recent_count = self.recent_strikes.iter().filter(|(_, name)| *name == actor.name).count() as u32;
        match address::role(actor) {
            // What they survive is for the host to say.
            "host" => false,
            "loader" => self.failed_load_attempts < self.rules.loading.retries.min(2),
            _ => recent_count + 1 < Policy::default().restart_limit.restarts,
        }
    }

    fn draw_injection(&mut self, actor: &ActorPath) -> Injection {
        self.recent_strikes.push_back((self.wall_tick, actor.name.clone()));
        self.failed_load_attempts += u32::from(address::role(actor) == "loader");
        let may_hang = self.rules.supervision.hang_seconds <= MAX_WAIT_SECS;
        let kind = self.choose(&KINDS).filter(|kind| *kind != Hang || may_hang).unwrap_or(Delay);
        Injection { kind, ticks: Some(self.random.u64(1..=MAX_FAULT_TICKS)) }
    }

    /// fastrand's own `choice` draws a `usize`, which differs between platforms.
    fn choose<T: Copy>(&mut self, options: &[T]) -> Option<T> {
        (!options.is_empty()).then(|| options[self.random.u64(..options.len() as u64) as usize])
    }

    fn try_spend(&mut self, odds: u32) -> bool {
        let is_drawn = self.budget >= 0 && self.random.u32(0..odds) == 0;
        self.budget -= if is_drawn { FAULT_COST } else { 0 };
        is_drawn
    }
}
