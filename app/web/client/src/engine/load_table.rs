//! The loads that an engine has handed to the page, until their results come back.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use enfilade_core::executor::DetachedLoad;
use enfilade_explorer::OnAsset;
use enfilade_messages::Result;
use enfilade_messages::furnishing::{AssetId, AssetRequest, VideoSource};
use enfilade_messages::log::Cbor;
use enfilade_messages::protocol::{LoadOutput, LoadRequest};
use enfilade_messages::realm::Progress;
use enfilade_messages::settings::Body;
use enfilade_messages::transfer::Source;
use js_sys::Uint8Array;

use super::host::EngineHost;
use super::video::PageVideo;
use crate::loader::LoadJob;

/// Clones share the table.
#[derive(Clone)]
pub(super) struct LoadTable {
    host: EngineHost,
    state: Arc<Mutex<TableState>>,
}

#[derive(Default)]
struct TableState {
    last_id: u32,
    pending: BTreeMap<u32, Recipient>,
}

/// Who is waiting for a load.
enum Recipient {
    Runtime(Box<DetachedLoad>),
    Explorer(OnAsset),
}

impl LoadTable {
    pub(super) fn new(host: &EngineHost) -> Self {
        Self { host: host.clone(), state: Arc::default() }
    }

    fn lock(&self) -> MutexGuard<'_, TableState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn start(&self, load: DetachedLoad) {
        self.add(&(load.request.clone(), load.body), Recipient::Runtime(Box::new(load)));
    }

    pub(super) fn start_asset(&self, request: AssetRequest, on_asset: OnAsset) {
        self.add(&(LoadRequest::Asset(AssetId(0), request), Body::default()), Recipient::Explorer(on_asset));
    }

    fn add(&self, job: &LoadJob, recipient: Recipient) {
        let mut state = self.lock();
        state.last_id += 1;
        let id = state.last_id;
        state.pending.insert(id, recipient);
        self.host.start_load(id, &Cbor::of(job).0, matches!(job.0, LoadRequest::World(_)));
    }

    pub(super) fn report(&self, id: u32, progress: Progress) {
        if let Some(Recipient::Runtime(load)) = self.lock().pending.get(&id) {
            load.report(progress);
        }
    }

    pub(super) fn finish(&self, id: u32, result: Result<LoadOutput>) {
        let recipient = self.lock().pending.remove(&id);
        match (recipient, result) {
            (Some(Recipient::Runtime(load)), result) => load.finish(result),
            (Some(Recipient::Explorer(on_asset)), Ok(LoadOutput::Asset(_, asset))) => on_asset(Ok(*asset)),
            (Some(Recipient::Explorer(on_asset)), Err(problem)) => on_asset(Err(problem)),
            (Some(Recipient::Explorer(_)) | None, _) => {}
        }
    }

    /// Has the page stop the loads that the runtime is no longer waiting for.
    pub(super) fn cancel_unwanted(&self) {
        self.lock().pending.retain(|&id, recipient| {
            let is_wanted = !matches!(recipient, Recipient::Runtime(load) if !load.is_wanted());
            if !is_wanted {
                self.host.cancel_load(id);
            }
            is_wanted
        });
    }
}

/// The arrays of a load's output, as a loader's worker has sent them.
pub(super) struct OutputArrays<'a> {
    pub arrays: std::vec::IntoIter<Uint8Array>,
    pub host: &'a EngineHost,
}

impl Source for OutputArrays<'_> {
    fn next_length(&self) -> Option<usize> {
        self.arrays.as_slice().first().map(|array| array.length() as usize)
    }

    fn take(&mut self, buffer: &mut [u8]) {
        if let Some(array) = self.arrays.next() {
            array.copy_to(buffer);
        }
    }

    fn video(&mut self, url: String) -> Arc<dyn VideoSource> {
        Arc::new(PageVideo::new(self.host, url))
    }
}
