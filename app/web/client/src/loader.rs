//! One attempt at a load, in a loader's worker.
//!
//! Decoders open files as if they were on a disk, and a browser cannot wait for a download like that. So an attempt has
//! only the files that the page has given it. It names any others that it came to want, and the page fetches those and
//! makes another attempt. An attempt that lacks a file gives up before it decodes anything.

use std::collections::BTreeSet;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use enfilade_assets::Library;
use enfilade_assets::built_in::is_built_in;
use enfilade_assets::source::{Blob, Files, ReadAt};
use enfilade_core::PlacePool;
use enfilade_messages::log::Cbor;
use enfilade_messages::protocol::{LoadOutput, LoadRequest};
use enfilade_messages::realm::Progress;
use enfilade_messages::settings::Body;
use enfilade_messages::{Code, Problem, Result, transfer};
use js_sys::Uint8Array;
use serde::Serialize;
use wasm_bindgen::prelude::*;

use crate::{parse, to_json};

#[wasm_bindgen]
extern "C" {
    /// A loader's worker, during one attempt at a load. `app/web/src/worker/loader.ts` describes each method.
    #[derive(Clone)]
    #[wasm_bindgen(typescript_type = "any")]
    pub type LoaderHost;

    #[wasm_bindgen(method)]
    fn file(this: &LoaderHost, url: &str) -> Option<FetchedFile>;
    #[wasm_bindgen(method)]
    fn report(this: &LoaderHost, progress: &str);
    #[wasm_bindgen(method)]
    fn output(this: &LoaderHost, array: &[u8]);

    /// A file that the page has fetched, or has failed to.
    type FetchedFile;

    #[wasm_bindgen(method, getter, js_name = foundAt)]
    fn found_at(this: &FetchedFile) -> String;
    #[wasm_bindgen(method, getter)]
    fn bytes(this: &FetchedFile) -> Uint8Array;
    #[wasm_bindgen(method, getter)]
    fn problem(this: &FetchedFile) -> Option<String>;
}

/// What is sent to a loader.
pub(crate) type LoadJob = (LoadRequest, Body);

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
enum Attempt {
    /// The output has been given to the host.
    Done,
    Failed(Problem),
    /// These URLs must be fetched first.
    Lacks(BTreeSet<String>),
    /// The module `objects` may be able to read what this one could not.
    NeedsObjects,
    /// The full module may be able to read what this one could not.
    NeedsFull,
}

/// Makes one attempt at a job that an engine has encoded, and returns how it ended, as JSON.
#[wasm_bindgen]
pub fn load(job: Vec<u8>, host: &LoaderHost) -> String {
    let files = Arc::new(FetchedFiles { host: host.clone(), lacking: Mutex::default() });
    let result = match Cbor(job).decode_by_tree::<LoadJob>() {
        Ok((LoadRequest::Asset(..), _)) if !cfg!(feature = "objects") => return to_json(&Attempt::NeedsObjects),
        job => job.and_then(|job| attempt(job, &files)),
    };
    let lacking = std::mem::take(&mut *files.lacking());
    to_json(&match result {
        _ if !lacking.is_empty() => Attempt::Lacks(lacking),
        _ if !cfg!(feature = "objects") && may_lack_a_format(&result) => Attempt::NeedsObjects,
        _ if !cfg!(feature = "full") && may_lack_a_format(&result) => Attempt::NeedsFull,
        Err(problem) => Attempt::Failed(problem),
        Ok(output) => {
            transfer::write(&output, &mut |array| host.output(array));
            Attempt::Done
        }
    })
}

fn attempt((request, body): LoadJob, files: &Arc<FetchedFiles>) -> Result<LoadOutput> {
    let mut library = Library::default().with_files(files.clone());
    library.catalogue.has_system_fonts = false;
    let last_percent = std::cell::Cell::new(0);
    let report = |stage, done| {
        if !files.lacking().is_empty() {
            return Err(not_fetched());
        }
        let progress = Progress::at(stage, done);
        let percent = (100.0 * progress.fraction) as u8;
        if last_percent.replace(percent) != percent {
            files.host.report(&to_json(&progress));
        }
        Ok(())
    };
    enfilade_core::executor::load(&library, request, &body, &PlacePool::default(), &report)
}

/// Whether a result may be for want of a decoder. A model whose texture cannot be read still loads, with a note.
fn may_lack_a_format(result: &Result<LoadOutput>) -> bool {
    let problems = match result {
        Err(problem) => std::slice::from_ref(problem),
        Ok(LoadOutput::Place(place)) => &place.get().notes,
        Ok(LoadOutput::Asset(_, asset)) => &asset.notes,
        Ok(LoadOutput::World(_) | LoadOutput::Piece(_)) => &[],
    };
    problems.iter().any(|problem| matches!(problem.code, Code::Unsupported | Code::Degraded))
}

struct FetchedFiles {
    host: LoaderHost,
    /// The URLs that have been asked for, and that the page has not fetched.
    lacking: Mutex<BTreeSet<String>>,
}

impl FetchedFiles {
    fn lacking(&self) -> MutexGuard<'_, BTreeSet<String>> {
        self.lacking.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Files for FetchedFiles {
    fn open(&self, url: &str) -> Result<Blob> {
        if is_built_in(url) {
            return Err(Problem::new(Code::Unsupported, "the built-in world has no such file").in_file(url));
        }
        let Some(file) = self.host.file(url) else {
            self.lacking().insert(url.to_owned());
            return Err(not_fetched());
        };
        if let Some(problem) = file.problem() {
            return Err(parse::<Problem>(&problem)?.in_file(url));
        }
        let bytes = file.bytes();
        let size = bytes.length().into();
        Ok(Blob::new(&file.found_at(), PageBytes(bytes), size))
    }

    fn expect(&self, url: &str) {
        _ = self.open(url);
    }
}

fn not_fetched() -> Problem {
    Problem::new(Code::Cancelled, "it has not been fetched yet")
}

/// A file's bytes, which stay outside the module's memory.
struct PageBytes(Uint8Array);

impl ReadAt for PageBytes {
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let end = offset + buffer.len() as u64;
        if end > self.0.length().into() {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        self.0.subarray(offset as u32, end as u32).copy_to(buffer);
        Ok(())
    }
}
