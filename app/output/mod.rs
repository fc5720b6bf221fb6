//! The output of commands: lines, warnings and progress bars on the terminal, and [files] that are written atomically.

mod commit;
mod files;
mod inputs;
mod interrupt;
mod pending;
mod streamed_set;

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

pub(crate) use commit::finish_interrupted_writes;
use enfilade_actors::Link;
use enfilade_explorer::ObjectProblems;
use enfilade_messages::event::{Event, Stage};
use enfilade_messages::snapshot::Snapshot;
use enfilade_messages::{Code, Problem, Result};
pub(crate) use files::{
    back_up, folder_of, is_same_output, relative_to_cwd, replace_keeping_backup, replace_together, resolve_links,
    unwritable, write_file, write_in_folder, write_private, write_texts,
};
pub(crate) use inputs::InputTracker;
pub(crate) use interrupt::{clean_up_on_signal, stop_signal};
pub(crate) use pending::PendingFile;
pub(crate) use streamed_set::write_streamed_set;

/// Whether standard error is to carry nothing but JSON lines.
pub(crate) static IS_JSON: AtomicBool = AtomicBool::new(false);

/// Prints a line on standard output. If the reader has closed the pipe, the process ends quietly.
pub(crate) fn say(line: impl Display) -> Result<()> {
    match writeln!(io::stdout(), "{line}") {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => interrupt::exit(0),
        result => result.map_err(|error| unwritable(Path::new("standard output"), error)),
    }
}

/// Prints a problem on standard error.
pub(crate) fn print_problem(problem: &Problem) {
    if IS_JSON.load(Ordering::Relaxed) {
        let mut line = serde_json::json!(problem);
        line["level"] = if problem.is_error() { "ERROR" } else { "WARN" }.into();
        eprintln!("{line}");
    } else {
        eprintln!("{problem}");
    }
}

/// Prints the warnings among some problems.
pub(crate) fn warn<'a>(problems: impl IntoIterator<Item = &'a Problem>) {
    for problem in problems.into_iter().filter(|problem| !problem.is_error()) {
        print_problem(problem);
    }
}

/// Prints the warnings that a runtime's events carry.
#[derive(Default)]
pub(crate) struct Warnings {
    object_problems: ObjectProblems,
}

impl Warnings {
    pub(crate) fn on_event(&mut self, event: &Event, snapshot: &Snapshot) {
        print_world_warnings(event, snapshot);
        if let Some(problem) = self.object_problems.on_event(event) {
            print_problem(&problem);
        }
    }
}

/// Prints the warnings of a world or a space that has just loaded, or why a space or a streamed piece has failed.
fn print_world_warnings(event: &Event, snapshot: &Snapshot) {
    let Some(realm) = &snapshot.realm else { return };
    match event {
        Event::VisitorSpawned { .. } => warn(&realm.atlas.notes),
        Event::SpaceInitialized { space } => warn(realm.place(space).iter().flat_map(|place| &place.notes)),
        Event::SpaceError { space, will_retry: false, .. } | Event::SpaceQuarantined { space } => {
            if let Some(problem) = realm.problem(space) {
                warn([&problem.clone().into_warning()]);
            }
        }
        Event::DetailError { url, code, message, .. } => {
            warn([&Problem::new(*code, message).in_file(url).into_warning()])
        }
        _ => {}
    }
}

/// Prints where the log of an escalated failure is, if there has been one. A collapse's own error already says so.
pub(crate) fn mention_report(link: &Link) {
    if let (Some(path), None) = (link.report(), link.collapse()) {
        warn([&Problem::new(Code::Crashed, "a failure escalated; this log has the minute before")
            .in_file(path.display())
            .into_warning()]);
    }
}

/// A progress bar on standard error, which shows only on a terminal and is gone once dropped.
#[derive(Clone)]
pub(crate) struct ProgressBar(indicatif::ProgressBar);

impl ProgressBar {
    pub(crate) fn new() -> Self {
        let style = indicatif::ProgressStyle::with_template("{bar:32.yellow/black} {percent:>3}% {msg}")
            .expect("the template is valid");
        Self(
            indicatif::ProgressBar::new(100)
                .with_style(style.progress_chars("━━─"))
                .with_finish(indicatif::ProgressFinish::AndClear),
        )
    }

    pub(crate) fn show(&self, label: &'static str, fraction: f32) {
        self.0.set_message(label);
        self.0.set_position((100.0 * fraction) as u64);
    }

    /// Shows how far one stage of a load has got, and never cancels it.
    pub(crate) fn show_stage(&self, stage: Stage, fraction: f32) -> Result<()> {
        self.show(stage_label(stage), stage.overall(fraction));
        Ok(())
    }
}

fn stage_label(stage: Stage) -> &'static str {
    match stage {
        Stage::Decode => "Reading splats",
        Stage::Level => "Finding which way is up",
        Stage::Colliders => "Building floors and walls",
        Stage::Warmup => "Drawing the first frame",
        Stage::Ready => "Ready",
        _ => "Opening",
    }
}
