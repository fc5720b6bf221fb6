//! One attempt at a load. The work is on rayon, and ends with this actor.

use std::cell::Cell;
use std::sync::Arc;

use enfilade_messages::event::Stage;
use enfilade_messages::id::SpaceKey;
use enfilade_messages::place::PlaceHandle;
use enfilade_messages::protocol::{LoadNews, LoaderMsg, WatchdogMsg};
use enfilade_messages::settings::Body;
use serde::Serialize;

use crate::kernel::{Logic, Outbox, address};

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
            let told = Cell::new(None);
            let report = |stage: Stage, fraction| {
                let progress = stage.overall(fraction);
                let is_news = told.replace(Some((stage, progress))) != Some((stage, progress));
                if is_news { tell(LoadNews::Progress { stage, progress }) } else { job.is_wanted() }
            };
            _ = tell(match job.library.load(&blueprint, &body, &report) {
                Ok(place) => LoadNews::Done(PlaceHandle::new(Arc::new(place))),
                Err(problem) => LoadNews::Failed(problem),
            });
        });
    }
}
