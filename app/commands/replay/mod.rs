//! `enfilade replay`: verifies a recorded log by running it again, prints it, or plays it in the window.

mod dump;

use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use enfilade_actors::{Log, Options, Replay};
use enfilade_assets::source::{Blob, Files, FolderSignatures, Listing, is_remote};
use enfilade_messages::{Code, Problem, Result};
use serde_json::json;

use crate::app_context::AppContext;
use crate::desktop;
use crate::output::{folder_of, say};

/// How much of a log is verified before it is viewed, to find which files it was recorded with.
const PROBE_TICKS: u64 = 600;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A log made with --record, or written when a failure escalated
    log: PathBuf,
    /// Stop after this tick; with --view, pause there
    #[arg(long, value_name = "TICK")]
    until: Option<u64>,
    /// Print one JSON object
    #[arg(long, group = "how")]
    json: bool,
    /// Print the records as JSON lines, instead of verifying them
    #[arg(long, group = "how")]
    dump: bool,
    /// Play it in the window, instead of verifying it
    #[arg(long, group = "how")]
    view: bool,
    #[command(flatten)]
    filter: dump::Filter,
    #[command(flatten, next_help_heading = "With --view")]
    window: desktop::WindowArgs,
}

pub(crate) fn run(app_context: &AppContext, args: Args) -> Result<()> {
    let log = Log::open(&args.log)?;
    if args.dump {
        return dump::print(&log, &args.filter, args.until);
    }
    let folder = log.header.folder.clone().unwrap_or_default().into();
    let log_folder = folder_of(&args.log).to_owned();
    let files = RelocatedFiles { folder, log_folder, prefers_moved: false, files: app_context.library.files.clone() };
    let library_of = |files: &RelocatedFiles| app_context.library.clone().with_files(Arc::new(files.clone()));
    let verify_with = |files: &RelocatedFiles, until| {
        log.verify(&app_context.options(Options::default()).with_library(library_of(files)), until)
    };
    // Another world may have taken the place of one that was moved.
    let moved_files = RelocatedFiles { prefers_moved: true, ..files.clone() };
    if args.view {
        let has_changed = |files| verify_with(files, Some(PROBE_TICKS)).is_err_and(|it| it.code == Code::AssetChanged);
        let files = if has_changed(&files) && !has_changed(&moved_files) { &moved_files } else { &files };
        return desktop::watch(app_context, log.play(&library_of(files))?, log.header.rules, args.until, args.window);
    }

    let outcome = verify_with(&files, args.until).or_else(|problem| {
        let retried = (problem.code == Code::AssetChanged).then(|| verify_with(&moved_files, args.until));
        retried.and_then(Result::ok).ok_or_else(|| files.explain(problem))
    });
    let Replay { first_tick, ticks, messages, hash, complete, diverged, unverified, .. } = outcome?;
    if args.json {
        say(json!({
            "firstTick": first_tick,
            "ticks": ticks,
            "messages": messages,
            "hash": hash.to_string(),
            "complete": complete,
            "diverged": diverged,
            "unverified": unverified,
        }))?;
    } else if diverged.is_none() {
        let ending = if complete { "" } else { ", short of the run's end" };
        say(format_args!("verified {messages} messages from tick {first_tick} to {ticks}{ending}; hash {hash}"))?;
        for actor in &unverified {
            say(format_args!("{} was not verified: its code is the host's", actor.escape_debug()))?;
        }
    }
    match diverged {
        Some(divergence) => Err(Problem::new(Code::Diverged, divergence.to_string()).in_file(args.log.display())),
        None => Ok(()),
    }
}

/// A source of files that finds each where it was when the log was recorded, or else where its folder has been moved
/// to.
#[derive(Clone)]
struct RelocatedFiles {
    /// The folder that relative paths started from.
    folder: PathBuf,
    log_folder: PathBuf,
    /// Whether a file is looked for where it may have been moved to even if there is one at its recorded path.
    prefers_moved: bool,
    files: Arc<dyn Files>,
}

impl RelocatedFiles {
    /// Finds a local file. One that has gone is looked for by ever shorter suffixes of its path, in the current folder
    /// and in the log's. The log has the file's hash, so another file of that name is not mistaken for it.
    fn locate(&self, url: &str) -> Option<String> {
        if is_remote(url) {
            return None;
        }
        let recorded_path = self.folder.join(url);
        let parts = Vec::from_iter(
            Path::new(url).components().skip_while(|part| matches!(part, Component::Prefix(_) | Component::RootDir)),
        );
        let suffixes = (0..parts.len()).map(|start| PathBuf::from_iter(&parts[start..]));
        let moved = suffixes.flat_map(|suffix| [suffix.clone(), self.log_folder.join(suffix)]);
        let mut candidates = Vec::from_iter(moved);
        if self.prefers_moved {
            let recorded_file = recorded_path.canonicalize().ok();
            candidates.retain(|path| path.canonicalize().ok() != recorded_file);
            candidates.push(recorded_path.clone());
        } else {
            candidates.insert(0, recorded_path.clone());
        }
        let found = candidates.into_iter().find(|path| path.exists());
        // A file in a folder that may not be read is opened where it was, so that the error says so.
        let is_denied =
            |path: &PathBuf| path.try_exists().is_err_and(|it| it.kind() == io::ErrorKind::PermissionDenied);
        let found = found.or(Some(recorded_path).filter(is_denied))?;
        Some(found.to_string_lossy().into_owned())
    }

    /// Corrects the error for a file that seems to have changed, if it has gone and another was read in its place.
    fn explain(&self, problem: Problem) -> Problem {
        let is_gone = problem.code == Code::AssetChanged && !self.folder.join(&problem.file).exists();
        let Some(other) = self.locate(&problem.file).filter(|_| is_gone) else { return problem };
        let message =
            format!("it is not found where it was recorded, so {other} was read, which does not match the log");
        problem.with_message(message)
    }
}

impl Files for RelocatedFiles {
    fn open(&self, url: &str) -> Result<Blob> {
        let Some(path) = self.locate(url) else { return self.files.open(url) };
        // The file keeps its recorded name, so that the URLs in it resolve to those that the log has.
        let file = self.files.open(&path)?;
        Ok(Blob::new(&file.name().replacen(&path, url, 1), file.clone(), file.size()))
    }

    fn list(&self, folder: &str) -> Option<Listing> {
        self.files.list(self.locate(folder).as_deref().unwrap_or(folder))
    }

    fn doubt(&self, url: &str) -> bool {
        self.files.doubt(url)
    }

    fn folder_signatures(&self) -> Option<FolderSignatures> {
        self.files.folder_signatures()
    }
}
