//! Steps a runtime, and keeps its events and the visitor's trace.
//!
//! A script counts the visitor's own strides, not the clock's ticks. So while a fault keeps the visitor standing the
//! script waits too, and it ends where it would have without the fault.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use enfilade_actors::{Events, Options, Runtime};
use enfilade_messages::command::Command;
use enfilade_messages::event::TimedEvent;
use enfilade_messages::fault::Fault;
use enfilade_messages::realm::{Realm, Residency};
use enfilade_messages::snapshot::Snapshot;
use enfilade_messages::visitor::Intent;
use enfilade_messages::{Code, Problem, Result, ticks_in};
use serde_json::json;

use crate::output::{unwritable, warn_of};
use crate::session::{ME, Session};

/// For how many times longer than a hang the actors are given to come round.
const PATIENCE: f64 = 20.0;

pub(super) struct Stepper {
    /// Those that have not been taken.
    pub events: Vec<TimedEvent>,
    /// The first failure that no fault caused.
    pub unprovoked: Option<String>,
    pub ticks: u64,
    subscription: Events,
    runtime: Runtime,
    tokio: tokio::runtime::Runtime,
    patience_ticks: u64,
    trace: Option<(PathBuf, BufWriter<File>)>,
    traced_tick: Option<u64>,
}

impl Stepper {
    pub(super) fn start(session: &Session, options: Options, trace: Option<&Path>) -> Result<Self> {
        let create = |path: &Path| {
            File::create(path)
                .map(|file| (path.to_owned(), BufWriter::new(file)))
                .map_err(|error| unwritable(path, error))
        };
        let trace = trace.map(create).transpose()?;
        let (tokio, runtime) = session.start(options)?;
        runtime.link().send(Command::Join(ME));
        Ok(Self {
            events: Vec::new(),
            unprovoked: None,
            ticks: 0,
            subscription: runtime.link().subscribe(),
            runtime,
            tokio,
            patience_ticks: ticks_in(PATIENCE * session.settings.supervision.hang_seconds.max(0.5)),
            trace,
            traced_tick: None,
        })
    }

    pub(super) fn snapshot(&self) -> Arc<Snapshot> {
        self.runtime.link().snapshot()
    }

    pub(super) fn send(&self, command: Command) {
        self.runtime.link().send(command);
    }

    /// Carries out commands and loads. No tick runs, unless an actor has to be waited for.
    pub(super) fn settle(&mut self) -> Result<()> {
        let settled = self.tokio.block_on(self.runtime.settle());
        self.observe().and(settled)?;
        for _ in 0..self.patience_ticks {
            if self.runtime.link().is_steady() {
                break;
            }
            self.send(Command::Steer(ME, Intent::default()));
            self.tick()?;
        }
        Ok(())
    }

    pub(super) fn tick(&mut self) -> Result<()> {
        let stepped = self.tokio.block_on(self.runtime.step());
        self.ticks += 1;
        self.observe().and(stepped)
    }

    /// Runs ticks until the visitor has had one.
    pub(super) fn stride(&mut self) -> Result<()> {
        let strides = |snapshot: &Snapshot| snapshot.visitor(ME).map(|visitor| visitor.strides);
        let (before, mut waited) = (strides(&self.snapshot()), 0);
        loop {
            self.tick()?;
            let snapshot = self.snapshot();
            if strides(&snapshot) != before {
                return Ok(());
            }
            waited += 1;
            let realm = snapshot.realm.as_deref();
            let is_loading = realm.is_some_and(|realm: &Realm| {
                realm.spaces.values().any(|space| matches!(space, Residency::Loading { .. } | Residency::Warming(_)))
            });
            match realm.zip(snapshot.visitor(ME)).and_then(|(realm, visitor)| realm.problem(&visitor.space.id)) {
                Some(_) if is_loading => {}
                Some(problem) if self.runtime.link().is_steady() => {
                    let message = format!("{}; there is no other space to move the visitor to", problem.message);
                    return Err(Problem { message, ..problem.clone() });
                }
                _ if waited < self.patience_ticks => {}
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

    pub(super) fn unfired_faults(&self) -> Result<Vec<Fault>> {
        self.tokio.block_on(self.runtime.unfired_faults())
    }

    pub(super) fn finish(self) -> Result<()> {
        crate::output::mention_report(self.runtime.link());
        self.tokio.block_on(self.runtime.shut_down())?;
        self.trace.map_or(Ok(()), |(path, mut file)| file.flush().map_err(|error| unwritable(&path, error)))
    }

    fn observe(&mut self) -> Result<()> {
        let snapshot = self.snapshot();
        for timed in self.subscription.take() {
            warn_of(&timed.event, &snapshot);
            if let Some((actor, reason)) = timed.event.unprovoked_failure() {
                self.unprovoked.get_or_insert_with(|| format!("{actor} failed by itself: {reason}"));
            }
            self.events.push(timed);
        }
        let (Some((path, file)), Some(visitor)) = (&mut self.trace, snapshot.visitor(ME)) else { return Ok(()) };
        if self.traced_tick.replace(self.ticks) == Some(self.ticks) {
            return Ok(());
        }
        let position = visitor.current.pose.position;
        let world = visitor.placement.transform_point3(position);
        let line = json!({ "tick": self.ticks, "space": visitor.space.id, "position": position, "world": world });
        writeln!(file, "{line}").map_err(|error| unwritable(path, error))
    }
}
