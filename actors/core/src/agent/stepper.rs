//! Runs a runtime's ticks for the scripted agent, sends its commands, waits for any server, and collects the events.
//!
//! A script counts the visitor's own move steps, not the clock's ticks. So while a fault keeps the visitor standing the
//! script waits too, and it ends where it would have without the fault.

use std::sync::Arc;

use enfilade_messages::command::Command;
use enfilade_messages::event::TimedEvent;
use enfilade_messages::realm::{Realm, Residency};
use enfilade_messages::settings::Rules;
use enfilade_messages::snapshot::Snapshot;
use enfilade_messages::visitor::Intent;
use enfilade_messages::{Code, Problem, Result, ticks_in};

use super::Driver;
use crate::Events;
use crate::client::{Recipient, SELF};

/// How long the actors are given to recover, as a multiple of the time after which an actor counts as hung.
const MAX_WAIT_IN_HANGS: f64 = 20.0;

/// A driver, and the record of what has happened on it.
pub struct Stepper<D> {
    /// The driver that is stepped.
    pub driver: D,
    /// The events so far, less any that the caller has removed between steps.
    pub events: Vec<TimedEvent>,
    /// The first failure that no fault caused.
    pub unexpected_failure: Option<String>,
    /// How many ticks have been run.
    pub ticks: u64,
    subscription: Events,
    max_wait_ticks: u64,
}

impl<D: Driver> Stepper<D> {
    /// Adds the visitor to the driver's runtime.
    pub(super) fn new(driver: D, rules: &Rules) -> Self {
        driver.link().send(Command::Join(SELF));
        Self {
            subscription: driver.link().subscribe(),
            driver,
            events: Vec::new(),
            unexpected_failure: None,
            ticks: 0,
            max_wait_ticks: ticks_in(MAX_WAIT_IN_HANGS * rules.supervision.hang_seconds.max(0.5)),
        }
    }

    /// The runtime's latest snapshot.
    pub fn snapshot(&self) -> Arc<Snapshot> {
        self.driver.link().snapshot()
    }

    /// Sends a command, through the session if there is one. Returns false if the command is refused, as when only the
    /// server may give it.
    pub(super) fn send(&self, command: Command) -> bool {
        match self.driver.session() {
            Some(session) => session.deliver(Recipient::of_command(command, &session.status(), &self.snapshot())),
            None => self.driver.link().send(command),
        }
    }

    /// Waits until the server, if there is one, has answered all that has been done, and the visitor is in the layer
    /// where it has put them.
    pub(super) async fn sync(&mut self) -> Result<()> {
        let Some(session) = self.driver.session() else { return Ok(()) };
        session.sync().await?;
        self.settle().await?;
        while let Some(status) = self.driver.session().map(|session| session.status())
            && let Some(layer) = &status.bound_for
        {
            let snapshot = self.snapshot();
            let problem = snapshot.realm.as_ref().and_then(|realm| realm.problem(layer)).or(status.ended.as_ref());
            if let Some(problem) = problem {
                return Err(problem.clone());
            }
            self.send(Command::Steer(SELF, Intent::default()));
            self.tick().await?;
        }
        Ok(())
    }

    /// Carries out commands and loads. No tick runs, unless an actor has to be waited for.
    pub(super) async fn settle(&mut self) -> Result<()> {
        let settled = self.driver.settle().await;
        self.observe().and(settled)?;
        for _ in 0..self.max_wait_ticks {
            if self.driver.link().is_steady() {
                break;
            }
            self.send(Command::Steer(SELF, Intent::default()));
            self.tick().await?;
        }
        Ok(())
    }

    /// Runs one tick, and collects its events.
    pub(super) async fn tick(&mut self) -> Result<()> {
        let stepped = self.driver.step().await;
        let events_before = self.events.len();
        self.ticks += 1;
        self.observe().and(stepped)?;
        let snapshot = self.snapshot();
        self.driver.on_tick(&snapshot, &self.events[events_before..])
    }

    /// Runs ticks until the visitor has made one move step, or has arrived. Fails if they are stuck for good.
    pub(super) async fn tick_until_moved(&mut self) -> Result<()> {
        let move_steps = |snapshot: &Snapshot| snapshot.visitor(SELF).map(|visitor| visitor.move_steps);
        let before = move_steps(&self.snapshot());
        let mut waited = 0;
        loop {
            self.tick().await?;
            let snapshot = self.snapshot();
            if move_steps(&snapshot) != before {
                return Ok(());
            }
            waited += 1;
            let realm = snapshot.realm.as_deref();
            let is_loading = realm.is_some_and(|realm: &Realm| {
                realm.spaces.values().any(|space| matches!(space, Residency::Loading { .. } | Residency::Warming(_)))
            });
            match realm.zip(snapshot.visitor(SELF)).and_then(|(realm, visitor)| realm.problem(&visitor.space.id)) {
                // The visitor's space has failed, but a space that is still loading may take them in.
                Some(_) if is_loading => {}
                Some(problem) if self.driver.link().is_steady() => {
                    let message = format!("{}; there is no other space to move the visitor to", problem.message);
                    return Err(problem.clone().with_message(message));
                }
                _ if waited < self.max_wait_ticks => {}
                _ => {
                    let verb = if before.is_some() { "move" } else { "arrive" };
                    return Err(Problem::new(
                        Code::Crashed,
                        format!(
                            "the visitor could not {verb} for {waited} ticks; a log from --record shows who is not answering"
                        ),
                    ));
                }
            }
        }
    }

    /// Collects the new events, and shows them to the driver.
    fn observe(&mut self) -> Result<()> {
        let snapshot = self.snapshot();
        let events_before = self.events.len();
        for timed in self.subscription.take() {
            if let Some((actor, reason)) = timed.event.unprovoked_failure() {
                self.unexpected_failure.get_or_insert_with(|| format!("{actor} failed by itself: {reason}"));
            }
            self.events.push(timed);
        }
        self.driver.observe(&snapshot, &self.events[events_before..], self.ticks)
    }
}
