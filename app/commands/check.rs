//! `enfilade check`: lists every problem with a capture, a space or a world.

use std::process::ExitCode;

use enfilade_actors::Navigator;
use enfilade_authoring::Checker;
use enfilade_messages::Result;
use enfilade_messages::place::Place;
use enfilade_messages::walkable::Goal;
use glam::DVec3;
use serde_json::json;

use crate::app_context::AppContext;
use crate::cli::Corrections;
use crate::output::{ProgressBar, print_problem, say};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A splat file, a space file or a world file, by path or URL. All that it leads to is checked too
    target: String,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    corrections: Corrections,
}

pub(crate) fn run(app_context: &AppContext, args: &Args) -> Result<ExitCode> {
    let target = args.corrections.of(&args.target);
    let body = app_context.settings.visitor;
    let bar = ProgressBar::new();
    // The `assets` crate has no physics, so the checks that need a navigator are passed to it.
    let fits = |place: &Place, points: &[DVec3]| {
        let navigator = std::cell::LazyCell::new(|| Navigator::new(place, body));
        points.iter().map(|&point| navigator.has_room(point)).collect()
    };
    let cut_off = |place: &Place, starts: &[DVec3], goals: &[Goal]| match goals {
        [] => Vec::new(),
        _ => Navigator::new(place, body).cut_off(starts, goals),
    };
    let checker = Checker {
        fits: &fits,
        cut_off: &cut_off,
        validate_components: &|object_defs, scene_state| {
            app_context.extensions.repertoire.check(object_defs, scene_state)
        },
    };
    let problems = enfilade_authoring::check(&app_context.library, &target, &body, checker, &|stage, done| {
        bar.show_stage(stage, done)
    });
    drop(bar);
    let errors = problems.iter().filter(|problem| problem.is_error()).count();
    for problem in &problems {
        print_problem(problem);
        app_context.doubt_if_damaged(problem);
    }
    match (args.json, problems.len()) {
        (true, _) => say(json!({ "problems": problems }))?,
        (false, 0) => say("no problems")?,
        (false, all) => say(format_args!("errors: {errors}, warnings: {}", all - errors))?,
    }
    Ok(if errors == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
