//! Runs the agent on the command line: blocks on its runtime, saves its screenshots, prints its warnings, and writes
//! the visitor's trace and what the visitor hears.

use std::io::Write;
use std::path::Path;
use std::time::Duration;

use enfilade_actors::client::ServerUrl;
use enfilade_actors::{Link, Options, Runtime};
use enfilade_core::agent::{Driver, Outcome, Screenshot, Session, TimedActs};
use enfilade_explorer::AvatarLoader;
use enfilade_explorer::audio_scene::{AudioScene, Listener};
use enfilade_explorer::hands::{Hands, read_file};
use enfilade_messages::event::TimedEvent;
use enfilade_messages::fault::Fault;
use enfilade_messages::settings::Body;
use enfilade_messages::snapshot::Snapshot;
use enfilade_messages::{Problem, Result};
use enfilade_render::{Eyes, Frame};
use serde_json::json;

use super::Args;
use crate::app_context::{AppContext, ME};
use crate::headless_renderer::{HeadlessRenderer, RendererArgs, Workload};
use crate::output::{PendingFile, Warnings, print_problem, unwritable};
use crate::server_connection::{GuestAppearance, ServerConnection};
use crate::sound::WavRecorder;

/// The agent's driver. Its methods block, so the agent must be run outside tokio.
pub(super) struct CommandLineDriver<'a> {
    app_context: &'a AppContext,
    connection: Option<ServerConnection>,
    avatar_loader: AvatarLoader,
    hands: Hands,
    renderer_args: &'a RendererArgs,
    /// The renderer, which the first screenshot starts.
    renderer: Option<HeadlessRenderer>,
    recorder: Option<WavRecorder>,
    warnings: Warnings,
    runtime: Runtime,
    tokio: tokio::runtime::Runtime,
    trace: Option<PendingFile>,
    /// Whether the visitor has been in a world. Until then there is nothing to replace an older trace or sound with.
    has_spawned: bool,
    /// The tick of the trace's last line. Settling observes a tick again, and must not trace it twice.
    traced_tick: Option<u64>,
}

impl<'a> CommandLineDriver<'a> {
    /// Starts a runtime. If there are any `urls`, it joins one of those servers as a guest.
    pub(super) fn start(
        app_context: &'a AppContext,
        args: &'a Args,
        options: Options,
        urls: Vec<ServerUrl>,
    ) -> Result<Self> {
        let trace = args.trace.as_deref().map(PendingFile::create).transpose()?;
        let create_recorder = |path: &Path| WavRecorder::create(path, app_context.settings.sound);
        let recorder = args.audio.as_deref().map(create_recorder).transpose()?;
        let (tokio, runtime, connection) = if urls.is_empty() {
            let (tokio, runtime) = app_context.start(options)?;
            (tokio, runtime, None)
        } else {
            let appearance = GuestAppearance { name: args.name.clone(), avatar: args.avatar.clone() };
            let patience = Some(Duration::from_secs_f64(app_context.settings.loading.watchdog_seconds));
            let (tokio, runtime, connection) =
                ServerConnection::connect(app_context, urls, &appearance, options, patience)?;
            (tokio, runtime, Some(connection))
        };
        Ok(Self {
            app_context,
            connection,
            avatar_loader: AvatarLoader::blocking(&app_context.library, print_problem),
            hands: Hands::default(),
            renderer_args: &args.renderer,
            renderer: None,
            recorder,
            warnings: Warnings::default(),
            runtime,
            tokio,
            trace,
            has_spawned: false,
            traced_tick: None,
        })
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
}

impl Driver for CommandLineDriver<'_> {
    fn link(&self) -> &Link {
        self.runtime.link()
    }

    async fn step(&mut self) -> Result<()> {
        self.tokio.block_on(self.runtime.step())
    }

    async fn settle(&mut self) -> Result<()> {
        self.tokio.block_on(self.runtime.settle())
    }

    fn session(&self) -> Option<&dyn Session> {
        Some(&self.connection.as_ref()?.remote)
    }

    async fn screenshot(&mut self, screenshot: &Screenshot, body: Body) -> Result<Outcome> {
        let eyes = Eyes::default().with_size(screenshot.size).with_height(body.eye_height);
        let snapshot = self.link().snapshot();
        let frame = Frame::seen_among(&snapshot, ME, eyes, self.avatar_loader.people(&snapshot, ME, eyes.height));
        let frame = self.hands.add_to_frame(frame.expect("a visitor is in a space from the first opening on"));
        let renderer = match self.renderer.take() {
            Some(renderer) => renderer,
            None => HeadlessRenderer::new(self.renderer_args, Workload::Many, &self.app_context.library)?,
        };
        self.renderer.insert(renderer).save(&frame, &screenshot.picture, screenshot.depth.as_deref())?;
        Ok(Outcome::Done)
    }

    /// Leaves the hands as the file's last line has them, for any later screenshot.
    async fn read_hands(&mut self, url: &str) -> Result<Option<Vec<TimedActs>>> {
        let mut timed_acts = Vec::new();
        for (secs, reading) in read_file(&self.app_context.library, url)? {
            timed_acts.push(TimedActs { secs, acts: self.hands.apply_reading(&reading) });
        }
        Ok(Some(timed_acts))
    }

    /// Prints the events' warnings, and adds this tick to the trace.
    fn observe(&mut self, snapshot: &Snapshot, events: &[TimedEvent], ticks: u64) -> Result<()> {
        for timed in events {
            self.warnings.on_event(&timed.event, snapshot);
        }
        self.has_spawned |= snapshot.visitor(ME).is_some();
        let (Some(file), Some(visitor)) = (&mut self.trace, snapshot.visitor(ME)) else { return Ok(()) };
        if self.traced_tick.replace(ticks) == Some(ticks) {
            return Ok(());
        }
        let position = snapshot.coordinates(&visitor.space.id, visitor.current.pose.point());
        let world = visitor.placement.transform_point3(visitor.current.pose.position);
        let line = json!({ "tick": ticks, "space": visitor.space.id, "position": position, "world": world });
        writeln!(file, "{line}").map_err(|error| unwritable(file.name(), error))
    }

    /// Records the tick's sound.
    fn on_tick(&mut self, snapshot: &Snapshot, events: &[TimedEvent]) -> Result<()> {
        let (Some(recorder), Some(me)) = (&mut self.recorder, snapshot.visitor(ME)) else {
            return Ok(());
        };
        let (position, gaze, slice4) = snapshot.viewpoint(me, self.app_context.settings.visitor.eye_height);
        let listener = Listener { position, gaze, slice4 };
        let events = events.iter().map(|timed| &timed.event);
        recorder.record(AudioScene::of(snapshot, ME, listener, events, &self.avatar_loader))
    }

    fn report_problem(&mut self, problem: &Problem) {
        print_problem(problem);
    }
}
