//! The `loader` actor makes one attempt at a load, for its watchdog. A job does the work, and is cancelled when the
//! actor stops.

use enfilade_messages::protocol::{LoaderMsg, WatchdogMsg};
use enfilade_messages::settings::Body;
use serde::{Deserialize, Serialize};

use crate::kernel::address::{self, Load};
use crate::kernel::{Job, LoadJob, Logic, Outbox};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Loader {
    pub(super) load: Load,
    pub(super) body: Body,
    pub(super) attempt: u32,
}

impl Logic for Loader {
    type Message = LoaderMsg;

    fn handle(&mut self, message: LoaderMsg, out: &mut Outbox) {
        match message {
            LoaderMsg::Heard(event) => {
                out.send(address::watchdog(&self.load), WatchdogMsg::Heard { attempt: self.attempt, event });
            }
            LoaderMsg::Load(request) => {
                out.start_job(Job::Load(LoadJob { load: self.load.clone(), request, body: self.body }));
            }
        }
    }
}
