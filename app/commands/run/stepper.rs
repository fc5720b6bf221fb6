//! Steps a runtime, and keeps its events, the visitor's trace and what they hear.
//!
//! A script counts the visitor's own strides, not the clock's ticks. So while a fault keeps the visitor standing the
//! script waits too, and it ends where it would have without the fault.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use enfilade_actors::client::ServerUrl;
use enfilade_actors::{Events, Options, Runtime};
use enfilade_messages::command::Command;
use enfilade_messages::event::TimedEvent;
use enfilade_messages::fault::Fault;
use enfilade_messages::realm::{Realm, Residency};
use enfilade_messages::snapshot::Snapshot;
use enfilade_messages::visitor::Intent;
use enfilade_messages::{Code, Problem, Result, ticks_in};
use serde_json::json;

use crate::app_context::{AppContext, ME};
use crate::avatar_loader::AvatarLoader;
use crate::output::{PendingFile, Warnings, unwritable};
use crate::server_connection::{GuestAppearance, ServerConnection};
use crate::sound::{AudioScene, Listener, WavRecorder};

/// For how many times longer than a hang the actors are given to come round.
const MAX_WAIT_IN_HANGS: f64 = 20.0;

pub(super) struct Stepper {
    /// Those that have not been taken.
    pub events: Vec<TimedEvent>,
    /// The first failure that no fault caused.
    pub unexpected_failure: Option<String>,
    pub ticks: u64,
    pub connection: Option<ServerConnection>,
    pub avatar_loader: AvatarLoader,
    /// With the height of the ears.
    recorder: Option<(WavRecorder, f64)>,
    warnings: Warnings,
    subscription: Events,
    runtime: Runtime,
    tokio: tokio::runtime::Runtime,
    max_wait_ticks: u64,
    trace: Option<PendingFile>,
    /// Whether the visitor has been in a world. Until then there is nothing to replace an older trace or sound with.
    has_spawned: bool,
    traced_tick: Option<u64>,
}

impl Stepper {
    /// With a `server`, it joins that in the guest appearance given.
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
            Some((url, appearance)) => ServerConnection::take(app_context, url, &appearance, options, patience)
                .map(|(a, b, connection)| (a, b, Some(connection)))?,
            None => app_context.start(options).map(|(tokio, runtime)| (tokio, runtime, None))?,
        };
        runtime.link().send(Command::Join(ME));
        Ok(Self {
            events: Vec::new(),
            unexpected_failure: None,
            ticks: 0,
            connection,
            avatar_loader: AvatarLoader::new(&app_context.library, true),
            recorder: recorder.map(|recorder| (recorder, app_context.settings.visitor.eye_height)),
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

    /// False for what a server keeps to itself.
    pub(super) fn send(&self, command: Command) -> bool {
        match &self.connection {
            Some(connection) => connection.remote.send(command),
            None => self.runtime.link().send(command),
        }
    }

    /// Waits until the server, if there is one, has had its say on all that has been done, and the visitor has obeyed.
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
            problem.cloned().map_or(Ok(()), Err)?;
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

    pub(super) fn tick(&mut self) -> Result<()> {
        let stepped = self.tokio.block_on(self.runtime.step());
        let events_before = self.events.len();
        self.ticks += 1;
        self.observe().and(stepped)?;
        let snapshot = self.snapshot();
        let (Some((recorder, height)), Some(me)) = (&mut self.recorder, snapshot.visitor(ME)) else {
            return Ok(());
        };
        let (position, gaze, slice4) = snapshot.viewpoint(me, *height);
        let listener = Listener { position, gaze, slice4 };
        recorder.record(AudioScene::of(
            &snapshot,
            ME,
            listener,
            self.events[events_before..].iter().map(|timed| &timed.event),
            &self.avatar_loader,
        ))
    }

    /// Runs ticks until the visitor has had one.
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

    pub(super) fn finish(self) -> Result<()> {
        crate::output::mention_report(self.runtime.link());
        self.connection.iter().for_each(|connection| self.tokio.block_on(connection.remote.leave()));
        self.tokio.block_on(self.runtime.shut_down())?;
        if !self.has_spawned {
            return Ok(());
        }
        self.recorder.map_or(Ok(()), |(recorder, _)| recorder.finish())?;
        self.trace.map_or(Ok(()), PendingFile::finish)
    }

    fn observe(&mut self) -> Result<()> {
        let snapshot = self.snapshot();
        for timed in self.subscription.take() {
            self.warnings.hear(&timed.event, &snapshot);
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
