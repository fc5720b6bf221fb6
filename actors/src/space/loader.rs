//! One attempt at a load. The work is on rayon, and ends with this actor.

use std::cell::Cell;
use std::io;
use std::sync::Arc;

use enfilade_assets::Library;
use enfilade_assets::source::{Blob, Files, ReadAt};
use enfilade_messages::Result;
use enfilade_messages::event::Stage;
use enfilade_messages::id::SpaceKey;
use enfilade_messages::place::PlaceHandle;
use enfilade_messages::protocol::{LoadNews, LoaderMsg, WatchdogMsg};
use enfilade_messages::settings::Body;
use serde::Serialize;

use crate::kernel::{Job, Logic, Outbox, address};

#[derive(Serialize)]
pub(super) struct Loader {
    pub key: SpaceKey,
    pub body: Body,
    pub attempt: u32,
}

impl Logic for Loader {
    type Message = LoaderMsg;

    fn handle(&mut self, message: LoaderMsg, out: &mut Outbox) {
        let blueprint = match message {
            LoaderMsg::Heard(news) => {
                return out.send(address::watchdog(&self.key), WatchdogMsg::Heard { attempt: self.attempt, news });
            }
            LoaderMsg::Load(blueprint) => blueprint,
        };
        let (key, body) = (self.key.clone(), self.body);
        out.offload(blueprint.layer.splat.as_ref().map(|splat| splat.url.clone()), move |job| {
            let tell = |news| job.send(address::loader(&key), LoaderMsg::Heard(news));
            let library =
                Library { files: Arc::new(WatchedFiles { job: job.clone(), key: key.clone() }), ..job.library.clone() };
            let told = Cell::new(None);
            let report = |stage: Stage, fraction| {
                let progress = stage.overall(fraction);
                let is_news = told.replace(Some((stage, progress))) != Some((stage, progress));
                if is_news { tell(LoadNews::Progress { stage, progress }) } else { job.is_wanted() }
            };
            _ = tell(match library.load(&blueprint, &body, &report) {
                Ok(place) => LoadNews::Done(PlaceHandle::new(Arc::new(place))),
                Err(problem) => LoadNews::Failed(problem),
            });
        });
    }
}

/// Files whose reading counts as progress and can be cancelled. A large archive is unpacked before a splat is seen.
#[derive(Clone)]
struct WatchedFiles {
    job: Job,
    key: SpaceKey,
}

struct WatchedFile(WatchedFiles, Blob);

impl Files for WatchedFiles {
    fn open(&self, url: &str) -> Result<Blob> {
        let file = self.job.library.files.open(url)?;
        Ok(Blob::new(file.name(), WatchedFile(self.clone(), file.clone()), file.size()))
    }
}

impl ReadAt for WatchedFile {
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        const BYTES_PER_SIGN_OF_LIFE: u64 = 8 << 20;
        let Self(WatchedFiles { job, key }, file) = self;
        file.read_at(offset, buffer)?;
        let passes_a_mark = offset % BYTES_PER_SIGN_OF_LIFE + buffer.len() as u64 >= BYTES_PER_SIGN_OF_LIFE;
        let still_here = LoaderMsg::Heard(LoadNews::Progress { stage: Stage::Fetch, progress: 0.0 });
        if passes_a_mark { job.send(address::loader(key), still_here) } else { job.is_wanted() }
            .map_err(io::Error::other)
    }
}
