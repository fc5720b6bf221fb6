//! The ledger's part in a change of world: it has visitors' progress recalled first, and moves them all at the end.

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

use super::visitor_record::VisitorRecord;
use super::{Ledger, streaming};
use crate::kernel::{Outbox, address};

/// A world that has been asked for. It is kept here in case the request dies in a mailbox.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct OpenRequest {
    generation: u32,
    target: Target,
    atlas: Option<Arc<Atlas>>,
}

/// How many revisions have been asked for, and the last with its world's generation, until that has taken it.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Revision {
    count: u32,
    pending: Option<(u32, Arc<Atlas>)>,
}

impl Ledger {
    pub(super) fn open(&mut self, target: Target, atlas: Option<Arc<Atlas>>, out: &mut Outbox) {
        if self.open_request.is_some() {
            return out.emit(Event::WorldRefused { url: target.url });
        }
        // It may be the live world again, which is then resumed from here.
        self.save_all(out);
        self.last_generation += 1;
        self.open_request = Some(OpenRequest { generation: self.last_generation, target, atlas });
        self.visitors.keys().for_each(|&visitor| self.request_progress(visitor, out));
        self.send_open_request(out);
    }

    pub(super) fn revise(&mut self, atlas: Arc<Atlas>, out: &mut Outbox) {
        let live = self.checkpoint.live.as_ref().map(|realm| realm.generation);
        let generation = self.open_request.as_ref().map(|request| request.generation).or(live);
        self.revision = Revision { count: self.revision.count + 1, pending: generation.zip(Some(atlas)) };
        self.send_revision(out);
    }

    /// The world ignores a repeat.
    pub(super) fn send_revision(&mut self, out: &mut Outbox) {
        let (Some(realm), Revision { count, pending }) = (&self.checkpoint.live, &mut self.revision) else { return };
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

    /// Asks the store for whatever a visitor's visitor record lacks, of the live world and the next.
    pub(super) fn request_progress(&self, visitor: VisitorId, out: &mut Outbox) {
        let live = self.checkpoint.live.iter().map(|realm| (realm.generation, &realm.atlas.target));
        for (generation, target) in
            live.chain(self.open_request.iter().map(|request| (request.generation, &request.target)))
        {
            let progress = &self.visitors[&visitor].progress;
            if progress.get(generation).is_none() || progress.is_unread(generation) {
                let op = StoreOp { world: target.url.clone(), generation, visitor, saved: None };
                out.send(address::store(), StoreMsg::Do(op));
            }
        }
    }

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

    /// Passes the request on, once it is known where the first visitor left off. The world ignores a repeat.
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

    pub(super) fn on_checkpoint(&mut self, mut state: WorldState, out: &mut Outbox) {
        let generation = |state: &WorldState| state.live.as_ref().map(|realm| realm.generation);
        if generation(&state) == generation(&self.checkpoint) {
            state.live.iter_mut().for_each(|realm| self.keep_occupied(realm, out));
        } else if self.checkpoint.live.is_some() {
            self.save_all(out);
            self.set_flags(Flags::default(), out);
        }
        self.open_request.take_if(|request| request.generation <= state.generation && state.next.is_none());
        out.send(address::publisher(), PublisherMsg::World(Box::new(state.clone())));
        let before = std::mem::replace(&mut self.checkpoint, state);
        self.scene_checkpoints.prune(&self.checkpoint, out);
        self.sync_streamer(&before, out);
        self.sync_transitions(out);
        self.send_revision(out);
        if let Some(realm) = &self.checkpoint.live {
            self.visitors.values_mut().for_each(|record| record.ensure_placed(realm, &self.flags, out));
            if before.live.is_some_and(|before| before.revision != realm.revision) {
                self.visitors.values_mut().for_each(VisitorRecord::recheck_guest);
            }
        }
    }

    pub(super) fn on_residency(&mut self, id: SpaceId, residency: Residency, out: &mut Outbox) {
        let Some(realm) = &mut self.checkpoint.live else { return };
        // A space that was [kept](Self::keep_occupied) is being reinstated, after which the whole state comes.
        if matches!(realm.spaces.get(&id), Some(Residency::Ready(_) | Residency::Quarantined(..))) {
            return;
        }
        let key = realm.key(&id);
        let is_streamed = residency.handle().is_some_and(streaming::is_streamed);
        realm.settle(id.clone(), residency.clone());
        out.send(address::publisher(), PublisherMsg::Residency(id.clone(), residency.clone()));
        out.send(address::transitions(), TransitionsMsg::Residency(id, residency));
        self.scene_checkpoints.prune_space(&key, &self.checkpoint, out);
        if is_streamed {
            self.send_streamed_places(out);
        }
        if let Some(realm) = &self.checkpoint.live {
            self.visitors.values_mut().for_each(|record| record.ensure_placed(realm, &self.flags, out));
        }
    }

    /// The world goes by where visitors were when it last heard, and so may let go of a space that one has just got
    /// into. The ledger knows better.
    fn keep_occupied(&self, realm: &mut Realm, out: &mut Outbox) {
        for (id, before) in self.checkpoint.live.iter().flat_map(|live| &live.spaces) {
            let (key, Residency::Ready(place) | Residency::Quarantined(place, _)) = (realm.key(id), before) else {
                continue;
            };
            let kept = match realm.spaces.get(id) {
                Some(Residency::Ready(_) | Residency::Quarantined(..)) => continue,
                _ if !self.visitors.values().any(|record| record.needs(&key)) => continue,
                Some(Residency::Failed(problem)) => Residency::Quarantined(place.clone(), problem.clone()),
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
            self.visitors.values_mut().for_each(|record| record.save(realm, out));
        }
    }
}
