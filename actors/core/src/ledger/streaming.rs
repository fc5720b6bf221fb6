//! Starts the streamer once a streamed capture has loaded, and keeps it up to date with the loaded places and with the
//! pieces that the renderer wants.

use enfilade_messages::id::{ContentHash, SpaceKey};
use enfilade_messages::place::PlaceHandle;
use enfilade_messages::protocol::{StreamerMsg, WorldState};
use enfilade_messages::supervision::Restart::Always;
use serde::{Deserialize, Serialize};

use super::Ledger;
use crate::kernel::{Outbox, address};
use crate::streamer::Streamer;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Streaming {
    /// Whether the streamer has been started. It then runs until the runtime closes.
    pub has_begun: bool,
    /// The pieces that the renderer last asked for.
    wanted: Vec<ContentHash>,
}

impl Ledger {
    pub(super) fn start_streamer(&mut self, out: &mut Outbox) {
        self.streaming.has_begun = true;
        self.supervisor.start(address::streamer(), Always, Streamer::new(self.rules), out);
        self.send_to_streamer(StreamerMsg::Places(streamed_places(&self.checkpoint)), out);
        self.send_to_streamer(StreamerMsg::Wanted(self.streaming.wanted.clone()), out);
    }

    /// Sends the streamer its places, if they differ between the current checkpoint and the one `before`.
    pub(super) fn sync_streamer(&mut self, before: &WorldState, out: &mut Outbox) {
        let keys = |state| streamed_places(state).into_iter().map(|(key, _)| key);
        if !keys(&self.checkpoint).eq(keys(before)) {
            self.send_streamed_places(out);
        }
    }

    pub(super) fn send_streamed_places(&mut self, out: &mut Outbox) {
        if self.streaming.has_begun {
            self.send_to_streamer(StreamerMsg::Places(streamed_places(&self.checkpoint)), out);
        } else {
            self.start_streamer(out);
        }
    }

    pub(super) fn set_wanted_pieces(&mut self, wanted: Vec<ContentHash>, out: &mut Outbox) {
        if wanted != self.streaming.wanted {
            self.streaming.wanted = wanted.clone();
            self.send_to_streamer(StreamerMsg::Wanted(wanted), out);
        }
    }

    pub(super) fn send_to_streamer(&self, message: StreamerMsg, out: &mut Outbox) {
        if self.streaming.has_begun {
            out.send(address::streamer(), message);
        }
    }
}

fn streamed_places(state: &WorldState) -> Vec<(SpaceKey, PlaceHandle)> {
    let places = state.realms().flat_map(|realm| {
        realm.spaces.iter().filter_map(move |(id, residency)| Some((realm.key(id), residency.handle()?)))
    });
    places.filter(|(_, place)| is_streamed(place)).map(|(key, place)| (key, place.clone())).collect()
}

pub(super) fn is_streamed(place: &PlaceHandle) -> bool {
    place.get().splats.iter().any(|lod_tree| lod_tree.piece_refs().next().is_some())
}
