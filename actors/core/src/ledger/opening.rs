//! The ledger's part in opening and revising worlds. This also reads visitors' progress for a world, and takes in the
//! checkpoints and the spaces' load states that the `world` actor reports.
//!
//! To open a world, the ledger reads every visitor's progress in it from the store, and then sends the request to
//! `world`. Visitors stay in the old world until a checkpoint shows the new one live, and are then all moved at once.

use std::sync::Arc;

use enfilade_messages::atlas::Atlas;
use enfilade_messages::definition::Target;
use enfilade_messages::event::Event;
use enfilade_messages::id::{SpaceId, VisitorId};
use enfilade_messages::passage::Saved;
use enfilade_messages::protocol::{PublisherMsg, StoreMsg, StoreOp, TransitionsMsg, WorldMsg, WorldState};
use enfilade_messages::realm::{Realm, Residency};
use enfilade_messages::snapshot::Flags;
use serde::{Deserialize, Serialize};

use super::{Ledger, streaming};
use crate::kernel::{Outbox, address};

/// A request to open a world. The ledger keeps it so that it can be sent again if `world` restarts.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct OpenRequest {
    generation: u32,
    target: Target,
    /// The world's layers and corridors, if its file has been read already.
    atlas: Option<Arc<Atlas>>,
}

/// The edits to a world's layers and corridors.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Revision {
    /// How many revisions have been requested, which is also the number of the latest.
    count: u32,
    /// The generation and the atlas of the latest revision, until that world has applied it.
    pending: Option<(u32, Arc<Atlas>)>,
}

impl Ledger {
    pub(super) fn open(&mut self, target: Target, atlas: Option<Arc<Atlas>>, out: &mut Outbox) {
        if self.open_request.is_some() {
            return out.emit(Event::WorldRefused { url: target.url });
        }
        // The target may be the live world again, and visitors then resume from what is saved now.
        self.save_all(out);
        self.last_generation += 1;
        self.open_request = Some(OpenRequest { generation: self.last_generation, target, atlas });
        for &visitor in self.visitors.keys() {
            self.request_progress(visitor, out);
        }
        self.send_open_request(out);
    }

    /// Revises the world that is being opened or, if there is none, the live one.
    pub(super) fn revise(&mut self, atlas: Arc<Atlas>, out: &mut Outbox) {
        let live = self.checkpoint.live.as_ref().map(|realm| realm.generation);
        let generation = self.open_request.as_ref().map(|request| request.generation).or(live);
        self.revision = Revision { count: self.revision.count + 1, pending: generation.zip(Some(atlas)) };
        self.send_revision(out);
    }

    /// Sends the pending revision, if its world is live. The world ignores a repeat.
    pub(super) fn send_revision(&mut self, out: &mut Outbox) {
        let (Some(realm), Revision { count, pending }) = (&self.checkpoint.live, &mut self.revision) else { return };
        // A revision is finished with once its world has been replaced, or has applied it.
        pending.take_if(|(generation, _)| *generation < realm.generation || realm.revision == *count);
        if let Some((generation, atlas)) = pending.clone().filter(|(generation, _)| *generation == realm.generation) {
            out.send(address::world(), WorldMsg::Revise { generation, revision: *count, atlas });
        }
    }

    pub(super) fn cancel_open(&mut self, out: &mut Outbox) {
        if self.open_request.take().is_some() {
            out.send(address::world(), WorldMsg::Cancel(self.last_generation));
        }
    }

    /// Asks the store for a visitor's progress in the live world and in the next, unless it has been read already.
    pub(super) fn request_progress(&self, visitor: VisitorId, out: &mut Outbox) {
        let live = self.checkpoint.live.iter().map(|realm| (realm.generation, &realm.atlas.target));
        let next = self.open_request.iter().map(|request| (request.generation, &request.target));
        for (generation, target) in live.chain(next) {
            let progress = &self.visitors[&visitor].progress;
            if progress.get(generation).is_none() || progress.is_unread(generation) {
                let op = StoreOp { world: target.url.clone(), generation, visitor, saved: None };
                out.send(address::store(), StoreMsg::Do(op));
            }
        }
    }

    /// Handles the store's answer to a read. Both a spawn and the opening of a world may be waiting for it.
    pub(super) fn on_progress_loaded(
        &mut self,
        generation: u32,
        visitor: VisitorId,
        saved: Option<Saved>,
        out: &mut Outbox,
    ) {
        let live = self.checkpoint.live.as_ref().map(|realm| realm.generation);
        let Some(record) = self.visitors.get_mut(&visitor) else { return };
        record.progress.on_loaded(generation, saved, live);
        if let Some(realm) = &self.checkpoint.live {
            record.restore_progress(realm, out);
            record.ensure_placed(realm, &self.flags, out);
        }
        self.send_open_request(out);
    }

    /// Sends the open request to the world, once the store has answered for every visitor. The first visitor's bookmark
    /// decides which space is loaded first. The world ignores a repeat.
    pub(super) fn send_open_request(&self, out: &mut Outbox) {
        let Some(OpenRequest { generation, target, atlas }) = &self.open_request else { return };
        let recalled: Option<Vec<&Saved>> =
            self.visitors.values().map(|record| record.progress.get(*generation)).collect();
        if let Some(recalled) = recalled {
            let resume = recalled.first().and_then(|saved| saved.bookmark.clone());
            let generation = *generation;
            let target = target.clone();
            let atlas = atlas.clone();
            out.send(address::world(), WorldMsg::Open { generation, target, resume, atlas });
        }
    }

    /// Replaces the checkpoint with the world's new state, and passes the consequences on to the other actors.
    pub(super) fn on_checkpoint(&mut self, mut state: WorldState, out: &mut Outbox) {
        let generation = |state: &WorldState| state.live.as_ref().map(|realm| realm.generation);
        if generation(&state) == generation(&self.checkpoint) {
            if let Some(realm) = &mut state.live {
                self.keep_occupied(realm, out);
            }
        } else if self.checkpoint.live.is_some() {
            // Another world has gone live. Progress is saved while the checkpoint still has the old one.
            self.save_all(out);
            self.set_flags(Flags::default(), out);
        }
        // The request is over once the world has seen it and is preparing nothing: it has opened or failed.
        self.open_request.take_if(|request| request.generation <= state.generation && state.next.is_none());
        out.send(address::publisher(), PublisherMsg::World(Box::new(state.clone())));
        let before = std::mem::replace(&mut self.checkpoint, state);
        self.scene_checkpoints.prune(&self.checkpoint, out);
        self.sync_streamer(&before, out);
        self.sync_transitions(out);
        self.send_revision(out);
        if let Some(realm) = &self.checkpoint.live {
            for record in self.visitors.values_mut() {
                record.ensure_placed(realm, &self.flags, out);
            }
            if before.live.is_some_and(|before| before.revision != realm.revision) {
                for record in self.visitors.values_mut() {
                    record.recheck_guest();
                }
            }
        }
    }

    /// Applies a change to the load state of one space. The world sends this in place of a whole checkpoint.
    pub(super) fn on_residency(&mut self, id: SpaceId, residency: Residency, out: &mut Outbox) {
        let Some(realm) = &mut self.checkpoint.live else { return };
        // Such a space is one that `keep_occupied` kept. The world will reinstate it, and then send a whole checkpoint.
        if matches!(realm.spaces.get(&id), Some(Residency::Ready(_) | Residency::Quarantined(..))) {
            return;
        }
        let key = realm.key(&id);
        let is_streamed = residency.handle().is_some_and(streaming::is_streamed);
        realm.set_residency(id.clone(), residency.clone());
        out.send(address::publisher(), PublisherMsg::Residency(id.clone(), residency.clone()));
        out.send(address::transitions(), TransitionsMsg::Residency(id, residency));
        self.scene_checkpoints.prune_space(&key, &self.checkpoint, out);
        if is_streamed {
            self.send_streamed_places(out);
        }
        if let Some(realm) = &self.checkpoint.live {
            for record in self.visitors.values_mut() {
                record.ensure_placed(realm, &self.flags, out);
            }
        }
    }

    /// Puts back into `realm`, the world's new state, any space that the world has dropped but a visitor still needs.
    /// The world's locations lag behind the ledger's, so it can retire a space just as somebody enters.
    fn keep_occupied(&self, realm: &mut Realm, out: &mut Outbox) {
        for (id, before) in self.checkpoint.live.iter().flat_map(|live| &live.spaces) {
            let (key, Residency::Ready(place) | Residency::Quarantined(place, _)) = (realm.key(id), before) else {
                continue;
            };
            let kept = match realm.spaces.get(id) {
                Some(Residency::Ready(_) | Residency::Quarantined(..)) => continue,
                _ if !self.visitors.values().any(|record| record.needs(&key)) => continue,
                // A failed space is still drawn until its visitors have been moved out.
                Some(Residency::Failed(closed_by)) => Residency::Quarantined(place.clone(), closed_by.clone()),
                _ => {
                    out.send(address::world(), WorldMsg::Reinstate(key, place.clone()));
                    Residency::Ready(place.clone())
                }
            };
            realm.spaces.insert(id.clone(), kept);
        }
    }

    pub(super) fn save_all(&mut self, out: &mut Outbox) {
        if let Some(realm) = &self.checkpoint.live {
            for record in self.visitors.values_mut() {
                record.restore_progress(realm, out);
                record.save(realm, out);
            }
        }
    }
}
