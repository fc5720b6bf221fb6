//! The window. Its thread sends input to the runtime and draws the latest snapshot, and never waits for either.

mod controls;
mod display;
mod rig;
mod tour;
mod ui;
mod window;

use std::path::PathBuf;

use enfilade_actors::{Options, Pace};
use enfilade_messages::definition::DEMO;
use enfilade_messages::{Code, Problem, Result};
use tour::Tour;
use window::App;
use winit::event_loop::EventLoop;

use crate::cli::Corrections;
use crate::session::Session;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// What to open
    #[arg(default_value = DEMO)]
    target: String,
    /// Look at it from outside, instead of walking in it
    #[arg(long)]
    orbit: bool,
    /// Run no tick until P is pressed
    #[arg(long)]
    start_paused: bool,
    /// Show the debug overlay
    #[arg(long)]
    debug: bool,
    /// Record every message, for `replay`
    #[arg(long, value_name = "LOG")]
    record: Option<PathBuf>,
    /// Use the adapter whose name contains this
    #[arg(long, value_name = "NAME")]
    adapter: Option<String>,
    #[command(flatten)]
    corrections: Corrections,
}

pub(crate) fn run(session: &Session, args: Args) -> Result<()> {
    let target = args.corrections.of(&args.target);
    // What is plainly wrong is better said on the terminal it was typed in than in a window.
    session.warn_about(&target);
    let splat = session.library.resolve(&target)?.layer.splat.filter(|splat| splat.url != DEMO);
    splat.iter().try_for_each(|splat| session.library.probe(&splat.url))?;

    let event_loop = EventLoop::new().map_err(|error| {
        // A capture that is damaged further in would be the more useful news.
        let damage = splat.and_then(|splat| session.library.capture(&splat.url).err());
        damage.unwrap_or_else(|| no_window(error))
    })?;
    let options = Options {
        pace: Pace::RealTime,
        has_renderer: true,
        record: args.record,
        start_paused: args.start_paused,
        ..Options::default()
    };
    let (tokio, runtime) = session.start(options)?;
    let mut tour = Tour::new(runtime.link().clone(), session.settings, args.orbit, args.debug);
    tour.open(target);
    let mut app = App::new(tour, args.adapter);
    let shown = event_loop.run_app(&mut app).map_err(no_window);
    app.into_result().and(shown).and(tokio.block_on(runtime.shut_down()))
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
