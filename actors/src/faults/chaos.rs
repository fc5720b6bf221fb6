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

/// What a fault costs, in beats, and how many may be saved up. This holds the rate, however eventful the run is.
const PRICE: i32 = 30;
const MOST_SAVED: i32 = 2 * PRICE;
/// While one can be afforded, the odds against it: at each beat, rare message and load.
const BEAT_ODDS: u32 = 20;
const RARE_MESSAGE_ODDS: u32 = 40;
const LOAD_ODDS: u32 = 6;
/// As often as each is to be drawn.
const KINDS: [FaultKind; 8] = [Panic, Panic, Panic, Kill, Kill, Hang, Delay, Drop];
/// The messages of every tick of every walk.
const ROUTINE: [&str; 13] = [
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
const LONGEST_TICKS: u64 = 20;
const BEARABLE_SECS: f64 = 2.0;

pub(super) struct Chaos {
    random: fastrand::Rng,
    rules: Rules,
    beat: u64,
    savings: i32,
    /// How many messages are to pass before the next is struck.
    fuse: Option<u32>,
    /// Who has lately been struck, and when.
    struck: VecDeque<(u64, Arc<str>)>,
    /// How many attempts have been spoilt since a time when nothing was loading.
    spoilt: u32,
}

impl Chaos {
    pub(super) fn new(seed: u64, rules: Rules) -> Self {
        Self {
            random: fastrand::Rng::with_seed(seed),
            rules,
            beat: 0,
            savings: PRICE,
            fuse: None,
            struck: VecDeque::new(),
            spoilt: 0,
        }
    }

    pub(super) fn strike<'a>(
        &mut self,
        actors: impl Iterator<Item = (&'a ActorPath, bool)> + Clone,
    ) -> Option<(ActorPath, Injection)> {
        self.beat += 1;
        self.savings = (self.savings + 1).min(MOST_SAVED);
        // A hang is a failure only once it has been noticed.
        let memory = Policy::default().restart_limit.ticks + ticks_in(BEARABLE_SECS);
        self.struck.retain(|(beat, _)| self.beat - beat <= memory);
        if actors.clone().all(|(actor, _)| address::role(actor) != "watchdog") {
            self.spoilt = 0;
        }
        if !self.buys(BEAT_ODDS) {
            return None;
        }
        if self.random.u8(0..3) == 0 {
            self.fuse = Some(self.random.u32(0..8));
            return None;
        }
        let victims = Vec::from_iter(actors.filter(|&(actor, is_idle)| is_idle && self.may_strike(actor)));
        let (victim, _) = self.choose(&victims)?;
        Some((victim.clone(), self.deal(victim)))
    }

    pub(super) fn on_message(&mut self, actor: &ActorPath, kind: &str) -> Option<Injection> {
        // How many of these there are depends on the cache and on the network, and nothing that is drawn may.
        let is_progress = kind.contains("Progress") || kind == "Heard" || kind == "Check";
        if is_progress || !self.may_strike(actor) {
            return None;
        }
        let has_burnt = self.fuse == Some(0);
        self.fuse = self.fuse.and_then(|left| left.checked_sub(1));
        (has_burnt || (!ROUTINE.contains(&kind) && self.buys(RARE_MESSAGE_ODDS))).then(|| self.deal(actor))
    }

    /// How the first fetch of a job is spoilt, if it is.
    pub(super) fn spoil(&mut self, owner: &ActorPath) -> Option<FaultKind> {
        if address::role(owner) != "loader" || !self.may_strike(owner) || !self.buys(LOAD_ODDS) {
            return None;
        }
        self.spoilt += 1;
        let stall = (self.rules.loading.watchdog_seconds <= BEARABLE_SECS).then_some(Stall);
        self.choose(&[Fail, Truncate, Corrupt, stall.unwrap_or(Fail)])
    }

    fn may_strike(&self, actor: &ActorPath) -> bool {
        let lately = self.struck.iter().filter(|(_, name)| *name == actor.name).count() as u32;
        match address::role(actor) {
            // What they survive is for the host to say.
            "host" => false,
            "loader" => self.spoilt < self.rules.loading.retries.min(2),
            _ => lately + 1 < Policy::default().restart_limit.restarts,
        }
    }

    fn deal(&mut self, actor: &ActorPath) -> Injection {
        self.struck.push_back((self.beat, actor.name.clone()));
        self.spoilt += u32::from(address::role(actor) == "loader");
        let may_hang = self.rules.supervision.hang_seconds <= BEARABLE_SECS;
        let kind = self.choose(&KINDS).filter(|kind| *kind != Hang || may_hang).unwrap_or(Delay);
        Injection { kind, ticks: Some(self.random.u64(1..=LONGEST_TICKS)) }
    }

    /// fastrand's own `choice` draws a `usize`, which differs between platforms.
    fn choose<T: Copy>(&mut self, options: &[T]) -> Option<T> {
        (!options.is_empty()).then(|| options[self.random.u64(..options.len() as u64) as usize])
    }

    fn buys(&mut self, odds: u32) -> bool {
        let is_bought = self.savings >= 0 && self.random.u32(0..odds) == 0;
        self.savings -= if is_bought { PRICE } else { 0 };
        is_bought
    }
}
