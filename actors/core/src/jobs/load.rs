//! The job that does a loader's work: it fetches and decodes a world's file, a place, a piece or an asset. It reports
//! how far it has got, and marks a damaged download as worth retrying.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use enfilade_assets::Library;
use enfilade_assets::source::{Blob, Files, Listing, ReadAt};
use enfilade_messages::definition::SpaceDef;
use enfilade_messages::event::Stage;
use enfilade_messages::place::PlaceHandle;
use enfilade_messages::protocol::{LoadEvent, LoadOutput, LoadRequest, LoaderMsg, PieceHandle};
use enfilade_messages::realm::Progress;
use enfilade_messages::settings::Body;
use enfilade_messages::{Code, Problem, Result};

use super::JobContext;
use crate::PlacePool;
use crate::kernel::LoadJob;
use crate::kernel::address::{self, Load};

/// A download smaller than this is an index or a definition, and does not count towards the load's progress.
const MIN_PROGRESS_BYTES: u64 = 64 << 10;

impl LoadJob {
    pub(super) fn run(self, context: &JobContext) {
        let reporter = Reporter { context: context.clone(), load: self.load, files: Arc::default() };
        let result = reporter.run(self.request, &self.body);
        _ = reporter.send_event(reporter.classify(result));
    }
}

/// Fetches and decodes what a request names. A place is taken from the `pool`, if that has it.
pub fn load(
    library: &Library,
    request: LoadRequest,
    body: &Body,
    pool: &PlacePool,
    progress: enfilade_assets::Progress<'_>,
) -> Result<LoadOutput> {
    match request {
        LoadRequest::World(target) => library.atlas(&target).map(Box::new).map(LoadOutput::World),
        LoadRequest::Piece(piece_ref) => {
            Ok(LoadOutput::Piece(PieceHandle::new(piece_ref.key, library.piece(&piece_ref)?)))
        }
        LoadRequest::Asset(id, request) => Ok(LoadOutput::Asset(id, Box::new(library.asset(&request)?))),
        LoadRequest::Place { map, splat_budget } => {
            let space_def = SpaceDef { splat_budget, ..library.space_def(&map)? };
            let place =
                pool.get_or_load(&space_def, *body, || library.load(&space_def, body, progress).map(Arc::new))?;
            Ok(LoadOutput::Place(PlaceHandle::new(place)))
        }
    }
}

/// Runs a load, and reports its progress to the loader. It wraps the library's [`Files`], so that
/// fetching and reading send heartbeats and can be cancelled.
#[derive(Clone)]
struct Reporter {
    context: JobContext,
    load: Load,
    /// Each URL that has been asked for, and whether it is still being fetched.
    files: Arc<Mutex<BTreeMap<String, bool>>>,
}

impl Reporter {
    fn run(&self, request: LoadRequest, body: &Body) -> Result<LoadOutput> {
        let library = self.context.sources.library.clone().with_files(Arc::new(self.clone()));
        let last_progress = Cell::new(None);
        // Unchanged progress is no heartbeat, and only checks for cancellation.
        let report = |stage, done| {
            let progress = Progress::at(stage, done);
            if last_progress.replace(Some(progress)) == Some(progress) {
                self.context.is_wanted()
            } else {
                self.report(progress)
            }
        };
        load(&library, request, body, &self.context.sources.pool.clone().unwrap_or_default(), &report)
    }

    /// Turns a load's result into an event. Damage is reported as an interruption, which is retried, if a download may
    /// only have been cut short.
    fn classify(&self, result: Result<LoadOutput>) -> LoadEvent {
        let problem = match (result, self.context.fetch_faults.damaged()) {
            (Ok(output), None) => return LoadEvent::Done(output),
            (Err(problem), None) => problem,
            // Not every format would notice an injected fault, and a log must name only what can be loaded again.
            (result, Some(url)) => {
                let found = result.err().map(|problem| format!(": {}", problem.message)).unwrap_or_default();
                Problem::new(Code::Interrupted, format!("an injected fault damaged it on its way{found}")).in_file(url)
            }
        };
        let is_worth_retrying = problem.code.is_damage() && self.doubt_files(&problem.file);
        LoadEvent::Failed(if is_worth_retrying { problem.with_code(Code::Interrupted) } else { problem })
    }

    /// Has the source invalidate its copy of a file that did not decode. Returns whether a download may have been cut
    /// short.
    fn doubt_files(&self, named: &str) -> bool {
        let source = &self.context.sources.library.files;
        // A fault in one file may show in another, so the rest are doubted too unless the named one explains it.
        source.doubt(named) || self.files().keys().filter(|url| source.doubt(url)).count() > 0
    }

    fn report(&self, progress: Progress) -> Result<()> {
        let awaited = self.files().iter().find(|(_, is_awaited)| **is_awaited).map(|(url, _)| url.clone());
        self.send_event(LoadEvent::Progress { progress, awaited })
    }

    fn files(&self) -> MutexGuard<'_, BTreeMap<String, bool>> {
        self.files.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn send_event(&self, event: LoadEvent) -> Result<()> {
        self.context.send(address::loader(&self.load), LoaderMsg::Heard(event))
    }
}

impl Files for Reporter {
    fn open(&self, url: &str) -> Result<Blob> {
        let last_bytes = Cell::new(0);
        let watcher = |bytes: u64, total: Option<u64>| {
            let done =
                total.filter(|&total| total >= MIN_PROGRESS_BYTES).map_or(0.0, |total| bytes as f32 / total as f32);
            if last_bytes.replace(bytes) == bytes {
                self.context.is_wanted()
            } else {
                self.report(Progress::at(Stage::Fetch, done))
            }
        };
        self.files().insert(url.to_owned(), true);
        let file = self.report(Progress::default()).and_then(|()| self.context.fetch(url, &watcher));
        self.files().insert(url.to_owned(), false);
        self.report(Progress::default())?;
        file.map(|file| Blob::new(file.name(), WatchedFile { reporter: self.clone(), file: file.clone() }, file.size()))
    }

    fn expect(&self, url: &str) {
        self.context.sources.library.files.expect(url);
    }

    fn list(&self, folder: &str) -> Option<Listing> {
        self.context.sources.library.files.list(folder)
    }

    fn renew(&self) {
        self.context.sources.library.files.renew();
    }
}

/// A file whose reads send heartbeats, since a large archive is unpacked before there is any other progress to report.
struct WatchedFile {
    reporter: Reporter,
    file: Blob,
}

impl ReadAt for WatchedFile {
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        const BYTES_PER_HEARTBEAT: u64 = 8 << 20;
        let Self { reporter, file } = self;
        file.read_at(offset, buffer)?;
        let is_heartbeat_due = offset % BYTES_PER_HEARTBEAT + buffer.len() as u64 >= BYTES_PER_HEARTBEAT;
        let result = if is_heartbeat_due { reporter.report(Progress::default()) } else { reporter.context.is_wanted() };
        result.map_err(io::Error::other)
    }
}
