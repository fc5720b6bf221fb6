//! Steps a runtime for a script, and collects its events, the visitor's trace and what the visitor hears.
//!
//! A script counts the visitor's own move steps, not the clock's ticks. So while a fault keeps the visitor standing the
//! script waits too, and it ends where it would have without the fault.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use enfilade_actors::client::ServerUrl;
use enfilade_actors::{Events, Options, Runtime};
use enfilade_explorer::AvatarLoader;
use enfilade_messages::command::Command;
use enfilade_messages::event::TimedEvent;
use enfilade_messages::fault::Fault;
use enfilade_messages::realm::{Realm, Residency};
use enfilade_messages::snapshot::Snapshot;
use enfilade_messages::visitor::Intent;
use enfilade_messages::{Code, Problem, Result, ticks_in};
use serde_json::json;

use crate::app_context::{AppContext, ME};
use crate::output::{PendingFile, Warnings, print_problem, unwritable};
use crate::server_connection::{GuestAppearance, ServerConnection};
use crate::sound::{AudioScene, Listener, WavRecorder};

/// How long the actors are given to recover, as a multiple of the time after which an actor counts as hung.
const MAX_WAIT_IN_HANGS: f64 = 20.0;

pub(super) struct Stepper {
    /// The events so far, less any that the caller has removed.
    pub events: Vec<TimedEvent>,
    /// The first failure that no fault caused.
    pub unexpected_failure: Option<String>,
    pub ticks: u64,
    pub connection: Option<ServerConnection>,
    pub avatar_loader: AvatarLoader,
    recorder: Option<WavRecorder>,
    /// The height at which the recorder listens, in metres.
    eye_height: f64,
    warnings: Warnings,
    subscription: Events,
    runtime: Runtime,
    tokio: tokio::runtime::Runtime,
    max_wait_ticks: u64,
    trace: Option<PendingFile>,
    /// Whether the visitor has been in a world. Until then there is nothing to replace an older trace or sound with.
    has_spawned: bool,
    /// The tick of the trace's last line. Settling observes a tick again, and must not trace it twice.
    traced_tick: Option<u64>,
}

impl Stepper {
    /// Starts a runtime and adds the visitor to it. With a `server`, the runtime joins that server as a guest.
    pub(super) fn start(
        app_context: &AppContext,
        options: Options,
        server: Option<(Vec<ServerUrl>, GuestAppearance)>,
        trace: Option<&Path>,
        audio: Option<&Path>,
    ) -> Result<Self> {
        let trace = trace.map(PendingFile::create).transpose()?;
        let recorder = audio.map(|path| WavRecorder::create(path, app_context.settings.sound)).transpose()?;
        let patience = Some(Duration::from_secs_f64(app_context.settings.loading.watchdog_seconds));
        let (tokio, runtime, connection) = match server {
            Some((urls, appearance)) => {
                let (tokio, runtime, connection) =
                    ServerConnection::connect(app_context, urls, &appearance, options, patience)?;
                (tokio, runtime, Some(connection))
            }
            None => app_context.start(options).map(|(tokio, runtime)| (tokio, runtime, None))?,
        };
        runtime.link().send(Command::Join(ME));
        Ok(Self {
            events: Vec::new(),
            unexpected_failure: None,
            ticks: 0,
            connection,
            avatar_loader: AvatarLoader::blocking(&app_context.library, print_problem),
            recorder,
            eye_height: app_context.settings.visitor.eye_height,
            warnings: Warnings::default(),
            subscription: runtime.link().subscribe(),
            runtime,
            tokio,
            max_wait_ticks: ticks_in(MAX_WAIT_IN_HANGS * app_context.settings.supervision.hang_seconds.max(0.5)),
            trace,
            has_spawned: false,
            traced_tick: None,
        })
    }

    pub(super) fn snapshot(&self) -> Arc<Snapshot> {
        self.runtime.link().snapshot()
    }

    /// Sends a command, through the server's connection if there is one. Returns false if the command is refused, as
    /// when only the server may give it.
    pub(super) fn send(&self, command: Command) -> bool {
        match &self.connection {
            Some(connection) => connection.remote.send(command),
            None => self.runtime.link().send(command),
        }
    }

    /// Waits until the server, if there is one, has answered all that has been done, and the visitor is in the layer
    /// where it has put them.
    pub(super) fn sync(&mut self) -> Result<()> {
        let Some(remote) = self.connection.as_ref().map(|connection| connection.remote.clone()) else {
            return Ok(());
        };
        self.tokio.block_on(remote.sync())?;
        self.settle()?;
        while let status = remote.status()
            && let Some(layer) = &status.bound_for
        {
            let snapshot = self.snapshot();
            let problem = snapshot.realm.as_ref().and_then(|realm| realm.problem(layer)).or(status.ended.as_ref());
            if let Some(problem) = problem {
                return Err(problem.clone());
            }
            self.send(Command::Steer(ME, Intent::default()));
            self.tick()?;
        }
        Ok(())
    }

    /// Carries out commands and loads. No tick runs, unless an actor has to be waited for.
    pub(super) fn settle(&mut self) -> Result<()> {
        let settled = self.tokio.block_on(self.runtime.settle());
        self.observe().and(settled)?;
        for _ in 0..self.max_wait_ticks {
            if self.runtime.link().is_steady() {
                break;
            }
            self.send(Command::Steer(ME, Intent::default()));
            self.tick()?;
        }
        Ok(())
    }

    /// Runs one tick, and records its events, its line of the trace and its sound.
    pub(super) fn tick(&mut self) -> Result<()> {
        let stepped = self.tokio.block_on(self.runtime.step());
        let events_before = self.events.len();
        self.ticks += 1;
        self.observe().and(stepped)?;
        let snapshot = self.snapshot();
        let (Some(recorder), Some(me)) = (&mut self.recorder, snapshot.visitor(ME)) else {
            return Ok(());
        };
        let (position, gaze, slice4) = snapshot.viewpoint(me, self.eye_height);
        let listener = Listener { position, gaze, slice4 };
        let new_events = self.events[events_before..].iter().map(|timed| &timed.event);
        recorder.record(AudioScene::of(&snapshot, ME, listener, new_events, &self.avatar_loader))
    }

    /// Runs ticks until the visitor has made one move step, or has arrived. Fails if they are stuck for good.
    pub(super) fn tick_until_moved(&mut self) -> Result<()> {
        let move_steps = |snapshot: &Snapshot| snapshot.visitor(ME).map(|visitor| visitor.move_steps);
        let before = move_steps(&self.snapshot());
        let mut waited = 0;
        loop {
            self.tick()?;
            let snapshot = self.snapshot();
            if move_steps(&snapshot) != before {
                return Ok(());
            }
            waited += 1;
            let realm = snapshot.realm.as_deref();
            let is_loading = realm.is_some_and(|realm: &Realm| {
                realm.spaces.values().any(|space| matches!(space, Residency::Loading { .. } | Residency::Warming(_)))
            });
            match realm.zip(snapshot.visitor(ME)).and_then(|(realm, visitor)| realm.problem(&visitor.space.id)) {
                // The visitor's space has failed, but a space that is still loading may take them in.
                Some(_) if is_loading => {}
                Some(problem) if self.runtime.link().is_steady() => {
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

    pub(super) fn unfired_faults(&self) -> Result<Vec<Fault>> {
        self.tokio.block_on(self.runtime.unfired_faults())
    }

    /// Leaves the server, shuts the runtime down, and puts the sound and the trace in their places.
    pub(super) fn finish(self) -> Result<()> {
        crate::output::mention_report(self.runtime.link());
        if let Some(connection) = &self.connection {
            self.tokio.block_on(connection.remote.leave());
        }
        self.tokio.block_on(self.runtime.shut_down())?;
        if !self.has_spawned {
            return Ok(());
        }
        if let Some(recorder) = self.recorder {
            recorder.finish()?;
        }
        if let Some(trace) = self.trace {
            trace.finish()?;
        }
        Ok(())
    }

    /// Collects the new events, prints their warnings, and adds this tick to the trace.
    fn observe(&mut self) -> Result<()> {
        let snapshot = self.snapshot();
        for timed in self.subscription.take() {
            self.warnings.on_event(&timed.event, &snapshot);
            if let Some((actor, reason)) = timed.event.unprovoked_failure() {
                self.unexpected_failure.get_or_insert_with(|| format!("{actor} failed by itself: {reason}"));
            }
            self.events.push(timed);
        }
        self.has_spawned |= snapshot.visitor(ME).is_some();
        let (Some(file), Some(visitor)) = (&mut self.trace, snapshot.visitor(ME)) else { return Ok(()) };
        if self.traced_tick.replace(self.ticks) == Some(self.ticks) {
            return Ok(());
        }
        let position = snapshot.coordinates(&visitor.space.id, visitor.current.pose.point());
        let world = visitor.placement.transform_point3(visitor.current.pose.position);
        let line = json!({ "tick": self.ticks, "space": visitor.space.id, "position": position, "world": world });
        writeln!(file, "{line}").map_err(|error| unwritable(file.name(), error))
    }
}
