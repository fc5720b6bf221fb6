//! The desktop shell round the explorer: the window that `enfilade`, `join`, `edit` and `replay` open. This file has
//! their arguments and entry points.
//!
//! The window's thread sends input to the runtime and draws the latest snapshot, and waits for neither. `window` is the
//! event loop, and `display` draws. `platform`, `edit_backend`, `connection` and `seek_thread` implement the traits
//! through which the crate `enfilade-explorer` reaches threads, files and servers.

mod answer_file;
mod devices;
mod disk_storage;
mod display;
mod edit_backend;
mod gamepads;
mod hand_source;
mod keys;
mod platform;
mod recent_file;
mod seek_thread;
mod server_storage;
mod state_report_file;
mod window;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use answer_file::AnswerFile;
use devices::Devices;
use edit_backend::{DesktopEditBackend, WorldHome};
use enfilade_actors::client::ServerUrl;
use enfilade_actors::{Link, Options, Pace, Playback};
use enfilade_assets::source::is_remote;
use enfilade_authoring::draft::Drafts;
use enfilade_explorer::{
    Explorer, LANGUAGES, LaunchOptions, LogPlayer, SessionConnection, Setup, SnapshotSource, language_of, owning_world,
};
use enfilade_messages::definition::{DEMO, Target};
use enfilade_messages::settings::Rules;
use enfilade_messages::{Code, Problem, Result};
use hand_source::HandSource;
use platform::DesktopPlatform;
use recent_file::RecentFile;
use seek_thread::SeekThread;
use state_report_file::StateReportFile;
use window::{App, Finish};
use winit::event_loop::EventLoop;

use crate::app_context::AppContext;
use crate::cli::Corrections;
use crate::commands::editing::{admin_url, is_server};
use crate::headless_renderer::RendererArgs;
use crate::output::{mention_report, warn};
use crate::progress::ProgressStore;
use crate::reloading::Watcher;
use crate::server_connection::{Credentials, GuestAppearance, ServerConnection};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// What to open [default: the last world opened, or the demo]
    target: Option<String>,
    /// Look at it from outside, instead of walking in it
    #[arg(long)]
    orbit: bool,
    /// Record every message, for `replay`
    #[arg(long, value_name = "LOG")]
    record: Option<PathBuf>,
    #[command(flatten)]
    window: WindowArgs,
    #[command(flatten)]
    corrections: Corrections,
}

#[derive(clap::Args)]
pub(crate) struct JoinArgs {
    /// The URL that `enfilade serve` printed, or that its host has given you. With several, the next is tried if one is lost
    #[arg(value_name = "URL", required = true)]
    urls: Vec<String>,
    /// What the others see you as [default: the name last used, or Guest]
    #[arg(long)]
    name: Option<String>,
    #[command(flatten)]
    credentials: Credentials,
    /// Record every message, for `replay`
    #[arg(long, value_name = "LOG")]
    record: Option<PathBuf>,
    #[command(flatten)]
    window: WindowArgs,
}

#[derive(clap::Args)]
pub(crate) struct EditArgs {
    /// A world file or its folder, a space file, a splat file, or the URL of a server
    target: String,
    #[command(flatten)]
    credentials: Credentials,
    #[command(flatten)]
    window: WindowArgs,
}

#[derive(clap::Args)]
pub(crate) struct WindowArgs {
    /// Run no tick until P is pressed
    #[arg(long)]
    start_paused: bool,
    /// Show the debug overlay, with colliders and sensors
    #[arg(long)]
    debug: bool,
    /// The language of the interface: en or fr [default: the system's]
    #[arg(long, value_name = "TAG", value_parser = language)]
    lang: Option<String>,
    /// What you are seen as: one of the world's avatars or, when you are alone, any skinned glTF file
    #[arg(long, value_name = "NAME")]
    avatar: Option<String>,
    /// Take tracked hands from a WebSocket on this loopback port, or from this file
    #[arg(long, value_name = "PORT|FILE")]
    hands: Option<String>,
    #[command(flatten)]
    renderer: RendererArgs,
}

/// A window that is about to open.
struct Launch {
    args: WindowArgs,
    options: LaunchOptions,
    hands: Option<HandSource>,
    report_file: Option<StateReportFile>,
}

impl Launch {
    fn new(app_context: &AppContext, args: WindowArgs) -> Result<Self> {
        let hands = args.hands.as_deref().map(|typed| HandSource::open(typed, &app_context.library)).transpose()?;
        let options = LaunchOptions { shows_debug: args.debug, avatar: args.avatar.clone(), ..Default::default() };
        Ok(Self { args, options, hands, report_file: StateReportFile::from_environment()? })
    }

    /// The setup of an explorer that cannot edit.
    fn setup(
        &self,
        app_context: &AppContext,
        snapshot_source: SnapshotSource,
        target: Target,
        recent_file: RecentFile,
    ) -> Setup {
        let mut settings = app_context.settings.for_explorer();
        if let Some(language) = &self.args.lang {
            settings.interface.language.clone_from(language);
        }
        Setup {
            recent_worlds: recent_file.read(),
            platform: Arc::new(DesktopPlatform::new(app_context, recent_file)),
            edit_backend: None,
            snapshot_source,
            library: app_context.library.clone(),
            extensions: app_context.extensions.clone(),
            settings,
            target,
            launch: self.options.clone(),
        }
    }

    /// Runs the window until it is closed.
    fn show(self, event_loop: Result<EventLoop<()>>, setup: Setup, finish: Finish<'_>) -> Result<()> {
        let is_audible = matches!(setup.snapshot_source, SnapshotSource::Live { .. });
        let explorer = Explorer::new(setup);
        let devices = Devices::open(self.hands, is_audible);
        let mut app = App::new(explorer, devices, self.args.renderer, self.report_file, finish);
        let shown = event_loop.and_then(|event_loop| event_loop.run_app(&mut app).map_err(no_window));
        app.into_result().and(shown)
    }
}

/// Lets the explorer change the world that a runtime has open.
fn allow_editing(setup: &mut Setup, app_context: &AppContext, link: &Link, home: WorldHome) {
    setup.edit_backend = Some(Box::new(DesktopEditBackend {
        platform: setup.platform.clone(),
        library: app_context.library.clone(),
        state_folder: app_context.state().map(Into::into),
        link: link.clone(),
        home,
    }));
}

pub(crate) fn run(app_context: &AppContext, args: Args) -> Result<()> {
    let recent_worlds = RecentFile::new(app_context.state()).read();
    let target = match (&args.target, recent_worlds.first().map(|visit| &visit.target)) {
        (Some(url), _) => args.corrections.of(url),
        (None, Some(last)) if is_remote(&last.url) || Path::new(&last.url).exists() => {
            // Corrections on the command line replace those that the last world was opened with.
            let typed = args.corrections.of(&last.url);
            if typed.overrides == Default::default() { last.clone() } else { typed }
        }
        (None, _) => args.corrections.of(DEMO),
    };
    let mut launch = Launch::new(app_context, args.window)?;
    launch.options.prefers_orbit = args.orbit;
    launch.options.is_typed = args.target.is_some() && !is_remote(&target.url);
    explore(app_context, target, launch, args.record)
}

pub(crate) fn join(app_context: &AppContext, args: JoinArgs) -> Result<()> {
    let urls = args.credentials.urls(&args.urls)?;
    let launch = Launch::new(app_context, args.window)?;
    join_server(app_context, urls, args.name, launch, args.record)
}

pub(crate) fn edit(app_context: &AppContext, EditArgs { target, credentials, window }: EditArgs) -> Result<()> {
    let mut launch = Launch::new(app_context, window)?;
    launch.options.wants_editor = true;
    if is_server(&target) {
        let url = admin_url(app_context, &credentials, &target)?;
        server_storage::check_server_editable(&url)?;
        return join_server(app_context, vec![url], None, launch, None);
    }
    let target = Target::new(target);
    disk_storage::check_editable(&app_context.library, &target)?;
    let target = owning_world(&app_context.library, &target).unwrap_or(target);
    launch.options.is_typed = true;
    explore(app_context, target, launch, None)
}

/// Opens the window on a world that runs on this machine.
fn explore(app_context: &AppContext, target: Target, launch: Launch, record: Option<PathBuf>) -> Result<()> {
    let (drafts, library) = Drafts::over(&app_context.library);
    let app_context = &app_context.with_library(library);
    if let Err(problem) = AnswerFile::new(&app_context.library, app_context.state()).load() {
        warn([&problem.into_warning()]);
    }
    // A file that was just typed and is plainly wrong is reported on the terminal, before a window opens.
    let splat = if launch.options.is_typed { first_splat(app_context, &target)? } else { None };
    if let Some(url) = &splat {
        app_context.library.probe(url)?;
    }

    let event_loop = EventLoop::new().map_err(|error| {
        // If the capture is damaged beyond what the probe reads, that is the more useful error.
        let damage = splat.and_then(|url| app_context.library.capture(&url).err());
        damage.unwrap_or_else(|| no_window(error))
    })?;
    let store = app_context
        .state()
        .and_then(|state| ProgressStore::open(state).map_err(|problem| warn([&problem.into_warning()])).ok());
    let options = Options::default()
        .with_pace(Pace::RealTime)
        .with_has_renderer(true)
        .with_record(record)
        .with_start_paused(launch.args.start_paused)
        .with_store(store.map(|store| Arc::new(store) as _));
    let (tokio, runtime) = app_context.start(options)?;
    let snapshot_source = SnapshotSource::live(runtime.link(), None);
    let _watcher = Watcher::start(runtime.link().clone());
    let mut setup = launch.setup(app_context, snapshot_source, target, RecentFile::new(app_context.state()));
    allow_editing(&mut setup, app_context, runtime.link(), WorldHome::Files(drafts));
    let finish = || {
        mention_report(runtime.link());
        tokio.block_on(runtime.shut_down())
    };
    launch.show(Ok(event_loop), setup, Box::new(finish))
}

/// Opens the window as a guest of a server.
fn join_server(
    app_context: &AppContext,
    urls: Vec<ServerUrl>,
    name: Option<String>,
    launch: Launch,
    record: Option<PathBuf>,
) -> Result<()> {
    let options = Options::default().with_pace(Pace::RealTime).with_has_renderer(true).with_record(record);
    let appearance = GuestAppearance { name, avatar: launch.args.avatar.clone() };
    let (tokio, runtime, connection) = ServerConnection::connect(app_context, urls, &appearance, options, None)?;
    let remote = SessionConnection::new(connection.remote.clone(), runtime.link().clone());
    let snapshot_source = SnapshotSource::live(runtime.link(), Some(Box::new(remote)));
    let mut setup = launch.setup(app_context, snapshot_source, connection.url.world(), RecentFile::new(None));
    setup.settings.visitor = connection.remote.status().welcome.body;
    allow_editing(&mut setup, app_context, runtime.link(), WorldHome::Server(connection.remote.clone()));
    let finish = || {
        let ended = connection.remote.status().ended.clone();
        mention_report(runtime.link());
        tokio.block_on(connection.remote.leave());
        tokio.block_on(runtime.shut_down()).and(ended.map_or(Ok(()), Err))
    };
    launch.show(EventLoop::new().map_err(no_window), setup, Box::new(finish))
}

/// Plays a log that was recorded under these `rules`, and pauses at the tick `stop`.
pub(crate) fn watch(
    app_context: &AppContext,
    playback: Playback,
    rules: Rules,
    stop: Option<u64>,
    args: WindowArgs,
) -> Result<()> {
    let event_loop = EventLoop::new().map_err(no_window)?;
    let ticks = playback.ticks();
    let events = playback.events().to_vec();
    let player = LogPlayer::new(Box::new(SeekThread::spawn(playback)?), ticks, events, stop, !args.start_paused);
    let snapshot_source = SnapshotSource::Recorded(Box::new(player));
    let launch = Launch::new(app_context, args)?;
    let mut setup = launch.setup(app_context, snapshot_source, Target::default(), RecentFile::new(None));
    setup.settings.visitor = rules.visitor;
    launch.show(Ok(event_loop), setup, Box::new(|| Ok(())))
}

/// The URL of the main layer's capture, if the capture is on this machine.
fn first_splat(app_context: &AppContext, target: &Target) -> Result<Option<String>> {
    let atlas = app_context.library.atlas(target)?;
    let main = atlas.layer(&atlas.main).map(|layer| atlas.map_of(layer)).filter(|map| !is_remote(&map.url));
    let space_def = main.map(|map| app_context.library.space_def(&map)).transpose()?;
    Ok(space_def.and_then(|space_def| space_def.layer.splat).map(|splat| splat.url).filter(|url| !is_remote(url)))
}

fn language(tag: &str) -> Result<String, String> {
    let known = || format!("expected one of {}", LANGUAGES.map(|(tag, ..)| tag).join(", "));
    language_of([tag.to_owned()]).map(|index| LANGUAGES[index].0.to_owned()).ok_or_else(known)
}

fn no_window(error: impl std::fmt::Display) -> Problem {
    // winit's messages begin with the place in its own source that they come from.
    let error = error.to_string();
    let cause =
        error.rsplit_once(".rs:").and_then(|(_, rest)| rest.split_once(": ")).map_or(&*error, |(_, cause)| cause);
    Problem::new(
        Code::NoWindow,
        format!(
            "a window cannot be opened ({}); `enfilade render` and `enfilade run` need none",
            cause.trim_end_matches('.')
        ),
    )
}
