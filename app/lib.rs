//! Enfilade's command line and explorer.
//!
//! To ship them with objects, components or a look of your own, call [`main_with`]. To embed only the runtime, use
//! `enfilade-actors` and `enfilade-render` instead. This is the only crate that reads the
//! environment, installs a log subscriber or opens a window.
//!
//! This example uses those two crates to serve the built-in world, join it, and draw what the guest sees:
//!
//! ```
//! use enfilade_actors::client::{ClientOptions, SELF, ServerUrl, join};
//! use enfilade_actors::server::{Server, ServerOptions};
//! use enfilade_actors::{Options, Web, WebOptions};
//! use enfilade_assets::Library;
//! use enfilade_messages::command::Command;
//! use enfilade_messages::definition::Target;
//! use enfilade_render::{CpuRenderer, Eyes, Frame};
//!
//! # #[tokio::main]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let server = Server::start(Target::new("demo"), ServerOptions::default()).await?;
//! let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
//! let url = ServerUrl::parse(&listener.local_addr()?.to_string())?;
//! tokio::spawn(async move { server.listen(listener).await });
//!
//! let library = Library::default().with_files(std::sync::Arc::new(Web::new(WebOptions::default())));
//! let options = ClientOptions::default().with_runtime(Options::default().with_library(library));
//! let (runtime, remote) = join(&url, options.with_secret("known to nobody else".into())).await?;
//! remote.send(Command::Open(url.world()));
//! while runtime.link().snapshot().visitor(SELF).is_none() {
//!     runtime.step().await?;
//! }
//!
//! let frame = Frame::seen_by(&runtime.link().snapshot(), SELF, Eyes::default()).unwrap();
//! let picture = CpuRenderer::new()?.picture(&frame);
//! assert!(picture.pixels.iter().any(|pixel| *pixel != picture.pixels[0]));
//! remote.leave().await;
//! runtime.shut_down().await?;
//! # Ok(()) }
//! ```

mod app_context;
mod background_thread;
mod cli;
mod commands;
mod desktop;
mod headless_renderer;
mod identity;
mod known_worlds;
mod output;
mod page;
mod progress;
mod reloading;
mod server_connection;
mod settings;
mod sound;
mod stores;
mod view;

use std::io::IsTerminal;
use std::process::ExitCode;

use app_context::AppContext;
use clap::Parser;
use cli::{Cli, Subcommand};
pub use egui;
#[doc(inline)]
pub use enfilade_explorer::{Extensions, skin};
use enfilade_messages::{Code, Problem, Result};
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

#[cfg(doctest)]
#[doc = include_str!("../docs/embedding.md")]
#[doc = include_str!("../docs/server.md")]
struct Manual;

/// Runs the command line of this process.
pub fn main() -> ExitCode {
    main_with(Extensions::default())
}

/// Runs the command line of this process, with what a host has added or replaced. `examples/museum.rs` adds one
/// extension of each kind.
pub fn main_with(extensions: Extensions) -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) if error.use_stderr() => {
            eprint!("error[{}]: {}", Code::Usage, error.to_string().trim_start_matches("error: "));
            return ExitCode::from(2);
        }
        Err(help) => help.exit(),
    };
    output::IS_JSON.store(cli.log_json, std::sync::atomic::Ordering::Relaxed);
    start_logging(cli.log_json);
    dispatch(cli, extensions).unwrap_or_else(|problem: Problem| {
        output::print_problem(&problem);
        ExitCode::from(if problem.code == Code::Usage { 2 } else { 1 })
    })
}

/// Logs to standard error whatever `ENFILADE_LOG` asks for.
fn start_logging(as_json: bool) {
    let asked = std::env::var("ENFILADE_LOG").ok().and_then(|directives| directives.parse().ok());
    let filter = asked.unwrap_or_else(|| Targets::new().with_target("enfilade", LevelFilter::WARN));
    // Libraries that use the `log` crate skip their entries cheaply only if they are below this level.
    let max_level = filter.iter().map(|(_, level)| level).chain(filter.default_level()).max();
    let format =
        tracing_subscriber::fmt().with_max_level(max_level.unwrap_or(LevelFilter::OFF)).with_writer(std::io::stderr);
    if as_json {
        format.json().flatten_event(true).with_span_list(false).finish().with(filter).init();
    } else {
        format.with_ansi(std::io::stderr().is_terminal()).finish().with(filter).init();
    }
}

fn dispatch(cli: Cli, extensions: Extensions) -> Result<ExitCode> {
    enfilade_explorer::check_messages(&extensions.messages)?;
    let is_real_time =
        matches!(cli.command, None | Some(Subcommand::Edit(_) | Subcommand::Join(_) | Subcommand::Serve(_)));
    let app_context = AppContext::new(extensions, &cli.set, cli.threads, is_real_time)?;
    output::finish_interrupted_writes();
    // A server catches signals itself, so that it can shut down in order.
    if !matches!(cli.command, Some(Subcommand::Serve(_))) {
        output::clean_up_on_signal()?;
    }
    match cli.command {
        None => desktop::run(&app_context, cli.explore),
        Some(Subcommand::Info(args)) => commands::info::run(&app_context, &args),
        Some(Subcommand::Init(args)) => commands::init::run(&app_context, &args),
        Some(Subcommand::Align(args)) => commands::align::run(&app_context, &args),
        Some(Subcommand::Link(args)) => commands::link::run(&app_context, &args),
        Some(Subcommand::Edit(args)) => desktop::edit(&app_context, args),
        Some(Subcommand::Plan(args)) => commands::plan::run(&app_context, &args),
        Some(Subcommand::Pack(args)) => commands::pack::run(&app_context, &args),
        Some(Subcommand::Check(args)) => return commands::check::run(&app_context, &args),
        Some(Subcommand::Schema(args)) => commands::schema::run(&args),
        Some(Subcommand::Convert(args)) => commands::convert::run(&app_context, &args),
        Some(Subcommand::Render(args)) => commands::render::run(&app_context, &args),
        Some(Subcommand::Bench(args)) => commands::bench::run(&app_context, &args),
        Some(Subcommand::Run(args)) => commands::run::run(&app_context, &args),
        Some(Subcommand::Replay(args)) => commands::replay::run(&app_context, args),
        Some(Subcommand::Serve(args)) => commands::serve::run(&app_context, args),
        Some(Subcommand::CopyStore(args)) => commands::copy_store::run(&args),
        Some(Subcommand::Join(args)) => desktop::join(&app_context, args),
        Some(Subcommand::Layer(args)) => commands::editing::layer(&app_context, args),
        Some(Subcommand::Waypoint(args)) => commands::editing::waypoint(&app_context, args),
        Some(Subcommand::Completions(args)) => commands::completions::run(&args),
    }
    .inspect_err(|problem| app_context.doubt_if_damaged(problem))
    .map(|()| ExitCode::SUCCESS)
}
