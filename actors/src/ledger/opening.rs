//! The ledger's part in a change of world: it has visitors' progress recalled first, and moves them all at the end.

use enfilade_messages::definition::Target;
use enfilade_messages::event::Event;
use enfilade_messages::id::VisitorId;
use enfilade_messages::passage::Saved;
use enfilade_messages::protocol::{Chore, PublisherMsg, StoreMsg, WorldMsg, WorldState};
use enfilade_messages::snapshot::Flags;
use serde::Serialize;

use super::Ledger;
use crate::kernel::{Outbox, address};

/// A world that has been asked for. It is kept here in case the request dies in a mailbox.
#[derive(Serialize)]
pub(super) struct Request {
    generation: u32,
    target: Target,
}

impl Ledger {
    pub(super) fn open(&mut self, target: Target, out: &mut Outbox) {
        if self.request.is_some() {
            return out.emit(Event::WorldRefused { url: target.url });
        }
        // It may be the live world again, which is then resumed from here.
        self.save_all(out);
        self.requests += 1;
        self.request = Some(Request { generation: self.requests, target });
        self.visitors.keys().for_each(|&visitor| self.recall(visitor, out));
        self.send_request(out);
    }

    pub(super) fn cancel_open(&mut self, out: &mut Outbox) {
        if self.request.take().is_some() {
            out.send(address::world(), WorldMsg::Cancel);
        }
    }

    /// Asks the store for whatever a visitor's account lacks, of the live world and the next.
    pub(super) fn recall(&self, visitor: VisitorId, out: &mut Outbox) {
        let live = self.checkpoint.live.iter().map(|realm| (realm.generation, &realm.atlas.target));
        for (generation, target) in live.chain(self.request.iter().map(|request| (request.generation, &request.target)))
        {
            if self.visitors[&visitor].progress.of(generation).is_none() {
                let chore = Chore { world: target.url.clone(), generation, visitor, saved: None };
                out.send(address::store(), StoreMsg::Do(chore));
            }
        }
    }

    pub(super) fn note_recalled(&mut self, generation: u32, visitor: VisitorId, saved: Saved, out: &mut Outbox) {
        let live = self.checkpoint.live.as_ref().map(|realm| realm.generation);
        self.visitors.entry(visitor).and_modify(|account| account.progress.learn(generation, saved, live));
        self.send_request(out);
        self.lodge_all(out);
    }

    /// Passes the request on, once it is known where the first visitor left off. The world ignores a repeat.
    pub(super) fn send_request(&self, out: &mut Outbox) {
        let Some(Request { generation, target }) = &self.request else { return };
        let recalled: Option<Vec<&Saved>> =
            self.visitors.values().map(|account| account.progress.of(*generation)).collect();
        if let Some(recalled) = recalled {
            let resume = recalled.first().and_then(|saved| saved.bookmark.clone());
            out.send(address::world(), WorldMsg::Open { generation: *generation, target: target.clone(), resume });
        }
    }

    pub(super) fn note_checkpoint(&mut self, state: WorldState, out: &mut Outbox) {
        let generation = |state: &WorldState| state.live.as_ref().map(|realm| realm.generation);
        if self.checkpoint.live.is_some() && generation(&state) != generation(&self.checkpoint) {
            self.save_all(out);
            self.set_flags(Flags::default(), out);
        }
        self.request.take_if(|request| request.generation <= state.generation && state.next.is_none());
        out.send(address::publisher(), PublisherMsg::World(Box::new(state.clone())));
        self.checkpoint = state;
        self.brief_transitions(out);
        self.lodge_all(out);
    }

    /// Finds a space in the live world for whoever is not in one.
    fn lodge_all(&mut self, out: &mut Outbox) {
        if let Some(realm) = &self.checkpoint.live {
            self.visitors.values_mut().for_each(|account| account.lodge(realm, out));
        }
    }

    pub(super) fn save_all(&mut self, out: &mut Outbox) {
        if let Some(realm) = &self.checkpoint.live {
            self.visitors.values_mut().for_each(|account| account.save(realm, out));
        }
    }
}
