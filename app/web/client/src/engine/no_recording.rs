//! The plain module records no log, which saves it the compressor. The page starts the full one to record.

use enfilade_core::journal::Journal;
use enfilade_messages::settings::Rules;

pub(super) enum Recording {}

impl Recording {
    pub(super) fn start(_: Rules) -> Option<Self> {
        None
    }

    pub(super) fn journal(&self) -> Box<dyn Journal> {
        match *self {}
    }

    pub(super) fn take_log(&self) -> Vec<u8> {
        match *self {}
    }
}
