//! The explorer: the window that `enfilade`, `join`, `edit` and `replay` open. This file has their arguments and entry
//! points.
//!
//! The window's thread sends input to the runtime and draws the latest snapshot, and waits for neither. `window` is the
//! event loop, `state` is what the explorer is doing, `display` draws, and `ui` is the interface over the picture.

mod answer_file;
mod background_task;
mod console;
mod controls;
mod display;
mod editor;
mod history;
mod locale;
mod log_player;
mod minimap;
mod pacer;
mod pad;
mod prompt;
mod question;
mod rig;
mod snapshot_source;
mod state;
pub(crate) mod ui;
mod uploads;
mod window;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use answer_file::AnswerFile;
use enfilade_actors::client::ServerUrl;
use enfilade_actors::{Options, Pace, Playback};
use enfilade_assets::draft::Drafts;
use enfilade_assets::source::is_remote;
use enfilade_messages::definition::{DEMO, Target};
use enfilade_messages::settings::Rules;
use enfilade_messages::{Code, Problem, Result};
use history::History;
pub(crate) use locale::{LANGUAGES, check_messages, language_of};
use log_player::LogPlayer;
pub(crate) use pad::Pad;
use snapshot_source::SnapshotSource;
use state::{Explorer, LaunchOptions};
use window::{App, Finish};
use winit::event_loop::EventLoop;

use crate::app_context::AppContext;
use crate::cli::Corrections;
use crate::commands::editing::{admin_url, is_server};
use crate::hands::HandSource;
use crate::headless_renderer::RendererArgs;
use crate::output::{mention_report, warn};
use crate::progress::ProgressStore;
use crate::reloading::Watcher;
use crate::server_connection::{Credentials, GuestAppearance, ServerConnection};
use crate::settings::Settings;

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

impl WindowArgs {
    fn settings(&self, app_context: &AppContext) -> Settings {
        let mut settings = app_context.settings.clone();
        settings.interface.language = self.lang.clone().unwrap_or(settings.interface.language);
        settings
    }

    fn launch_options(&self, app_context: &AppContext) -> Result<LaunchOptions> {
        let hands = self.hands.as_deref().map(|typed| HandSource::open(typed, &app_context.library)).transpose()?;
        Ok(LaunchOptions {
            prefers_orbit: false,
            wants_editor: false,
            drafts: None,
            shows_debug: self.debug,
            is_typed: false,
            avatar: self.avatar.clone(),
            hands,
        })
    }

    fn show(self, event_loop: Result<EventLoop<()>>, explorer: Explorer, finish: Finish<'_>) -> Result<()> {
        let mut app = App::new(explorer, self.renderer, finish);
        let shown = event_loop.and_then(|event_loop| event_loop.run_app(&mut app).map_err(no_window));
        app.into_result().and(shown)
    }
}

pub(crate) fn run(app_context: &AppContext, args: Args) -> Result<()> {
    let history = History::read(app_context.state());
    let target = match (&args.target, history.worlds.first().map(|visit| &visit.target)) {
        (Some(url), _) => args.corrections.of(url),
        (None, Some(last)) if is_remote(&last.url) || Path::new(&last.url).exists() => {
            // Corrections on the command line replace those that the last world was opened with.
            let typed = args.corrections.of(&last.url);
            if typed.overrides == Default::default() { last.clone() } else { typed }
        }
        (None, _) => args.corrections.of(DEMO),
    };
    let is_typed = args.target.is_some() && !is_remote(&target.url);
    let launch = LaunchOptions { prefers_orbit: args.orbit, is_typed, ..args.window.launch_options(app_context)? };
    explore(app_context, target, launch, args.record, args.window)
}

pub(crate) fn join(app_context: &AppContext, args: JoinArgs) -> Result<()> {
    let urls = args.credentials.urls(&args.urls)?;
    let launch = args.window.launch_options(app_context)?;
    join_server(app_context, urls, args.name, launch, args.record, args.window)
}

pub(crate) fn edit(app_context: &AppContext, EditArgs { target, credentials, window }: EditArgs) -> Result<()> {
    let launch = LaunchOptions { wants_editor: true, ..window.launch_options(app_context)? };
    if is_server(&target) {
        let url = admin_url(app_context, &credentials, &target)?;
        editor::check_server_editable(&url)?;
        return join_server(app_context, vec![url], None, launch, None, window);
    }
    let target = Target::new(target);
    editor::check_editable(&app_context.library, &target)?;
    let target = editor::owning_world(&app_context.library, &target).unwrap_or(target);
    explore(app_context, target, LaunchOptions { is_typed: true, ..launch }, None, window)
}

/// Opens the window on a world that runs on this machine.
fn explore(
    app_context: &AppContext,
    target: Target,
    launch: LaunchOptions,
    record: Option<PathBuf>,
    window: WindowArgs,
) -> Result<()> {
    let (drafts, library) = Drafts::over(&app_context.library);
    let app_context = &app_context.with_library(library);
    let launch = LaunchOptions { drafts: Some(drafts), ..launch };
    if let Err(problem) = AnswerFile::new(&app_context.library, app_context.state()).load() {
        warn([&problem.into_warning()]);
    }
    // A file that was just typed and is plainly wrong is reported on the terminal, before a window opens.
    let splat = if launch.is_typed { first_splat(app_context, &target)? } else { None };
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
        .with_start_paused(window.start_paused)
        .with_store(store.map(|store| Arc::new(store) as _));
    let (tokio, runtime) = app_context.start(options)?;
    let snapshot_source = SnapshotSource::live(runtime.link(), None);
    let _watcher = Watcher::start(runtime.link().clone());
    let explorer = Explorer::new(
        snapshot_source,
        app_context,
        window.settings(app_context),
        History::read(app_context.state()),
        target,
        launch,
    );
    let finish = || {
        mention_report(runtime.link());
        tokio.block_on(runtime.shut_down())
    };
    window.show(Ok(event_loop), explorer, Box::new(finish))
}

/// Opens the window as a guest of a server.
fn join_server(
    app_context: &AppContext,
    urls: Vec<ServerUrl>,
    name: Option<String>,
    launch: LaunchOptions,
    record: Option<PathBuf>,
    window: WindowArgs,
) -> Result<()> {
    let options = Options::default().with_pace(Pace::RealTime).with_has_renderer(true).with_record(record);
    let appearance = GuestAppearance { name, avatar: window.avatar.clone() };
    let (tokio, runtime, connection) = ServerConnection::connect(app_context, urls, &appearance, options, None)?;
    let snapshot_source = SnapshotSource::live(runtime.link(), Some(connection.remote.clone()));
    let settings = Settings { visitor: connection.remote.status().welcome.body, ..window.settings(app_context) };
    let explorer =
        Explorer::new(snapshot_source, app_context, settings, History::read(None), connection.url.world(), launch);
    let finish = || {
        let ended = connection.remote.status().ended.clone();
        mention_report(runtime.link());
        tokio.block_on(connection.remote.leave());
        tokio.block_on(runtime.shut_down()).and(ended.map_or(Ok(()), Err))
    };
    window.show(EventLoop::new().map_err(no_window), explorer, Box::new(finish))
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
    let snapshot_source = SnapshotSource::Recorded(Box::new(LogPlayer::new(playback, stop, !args.start_paused)));
    let settings = Settings { visitor: rules.visitor, ..args.settings(app_context) };
    let launch = args.launch_options(app_context)?;
    let explorer =
        Explorer::new(snapshot_source, app_context, settings, History::read(None), Target::default(), launch);
    args.show(Ok(event_loop), explorer, Box::new(|| Ok(())))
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
