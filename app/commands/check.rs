//! `enfilade check`

use std::process::ExitCode;

use enfilade_assets::Checked;
use enfilade_assets::summary::Summary;
use enfilade_messages::definition::Target;
use enfilade_messages::{Problem, Result};
use serde_json::json;

use crate::cli::Corrections;
use crate::output::{ProgressBar, say};
use crate::session::Session;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A splat file or a space file
    target: String,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    corrections: Corrections,
}

pub(crate) fn run(session: &Session, args: &Args) -> Result<ExitCode> {
    let problems = problems(session, &args.corrections.of(&args.target));
    let errors = problems.iter().filter(|problem| problem.is_error()).count();
    problems.iter().for_each(|problem| eprintln!("{problem}"));
    match (args.json, problems.len()) {
        (true, _) => say(json!({ "problems": problems }))?,
        (false, 0) => say("no problems")?,
        (false, all) => say(format_args!("errors: {errors}, warnings: {}", all - errors))?,
    }
    Ok(if errors == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn problems(session: &Session, target: &Target) -> Vec<Problem> {
    let library = &session.library;
    let Checked { blueprint, mut problems } = match library.check(target) {
        Ok(checked) => checked,
        Err(problem) => return vec![problem],
    };
    // What is wrong with a file that the space names is laid at the field that names it.
    let named_at = |path: String, problem: Problem| match blueprint.bare {
        true => problem,
        false => {
            Problem::new(problem.code, format!("{}: {}", problem.file, problem.message)).in_file(&target.url).at(path)
        }
    };
    for (index, collider) in blueprint.layer.colliders.iter().flatten().enumerate() {
        problems.extend(
            library.check_collider(collider).err().map(|p| named_at(format!("baseLayer.colliders[{index}].url"), p)),
        );
    }
    let bar = ProgressBar::new();
    let loaded = match (&blueprint.layer.splat, problems.iter().any(Problem::is_error)) {
        (_, false) => library
            .load(&blueprint, &session.settings.visitor, &|stage, done| bar.show_stage(stage, done))
            .map(|place| place.notes),
        // The whole cannot be loaded, but its capture can still be read.
        (Some(splat), true) => {
            library.capture(&splat.url).and_then(|capture| Summary::of(&capture, |_, _| {})).map(|_| Vec::new())
        }
        (None, true) => Ok(Vec::new()),
    };
    problems.extend(loaded.unwrap_or_else(|problem| vec![named_at("baseLayer.splat.url".to_owned(), problem)]));
    problems
}
