//! The ledger's cache of a visitor's stored progress: their unlocked waypoints, visited layers and bookmark. It takes
//! in what the store has read, and asks for a write only when something has changed.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use enfilade_messages::passage::Saved;
use enfilade_messages::protocol::{StoreMsg, StoreOp};
use enfilade_messages::realm::Realm;
use enfilade_messages::snapshot::VisitorView;
use serde::{Deserialize, Serialize};

use crate::kernel::{Outbox, address};

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct ProgressCache {
    /// What the store is believed to have, by generation: for the live world, and for the next.
    records: BTreeMap<u32, Arc<Saved>>,
    /// The generations whose read failed. Their records hold only what the visitor has done since.
    unread: BTreeSet<u32>,
    /// Whether the last write may have been lost with the store actor, so that the next save must not be skipped.
    is_in_doubt: bool,
}

impl ProgressCache {
    pub(super) fn get(&self, generation: u32) -> Option<&Saved> {
        self.records.get(&generation).map(Arc::as_ref)
    }

    pub(super) fn is_unread(&self, generation: u32) -> bool {
        self.unread.contains(&generation)
    }

    /// Takes the store's answer to a read, which is `None` if the read failed. `live` is the live world's generation.
    pub(super) fn on_loaded(&mut self, generation: u32, saved: Option<Saved>, live: Option<u32>) {
        // Records of older worlds are dropped, apart from the live one.
        self.records.retain(|&other, _| Some(other) == live || other >= generation);
        self.unread.retain(|other| self.records.contains_key(other));
        match (self.records.get_mut(&generation), saved) {
            (None, saved) => {
                if saved.is_none() {
                    self.unread.insert(generation);
                }
                self.records.insert(generation, saved.unwrap_or_default().into());
            }
            // A retry has succeeded, so what the visitor has done meanwhile is merged in.
            (Some(record), Some(saved)) if self.unread.remove(&generation) => {
                *record = saved.merged_with(record).into()
            }
            // A repeated answer is no newer than the cache.
            (Some(_), _) => {}
        }
    }

    pub(super) fn mark_in_doubt(&mut self) {
        self.is_in_doubt = true;
    }

    /// Has the visitor's progress written, if it has changed. Nothing is written until the store has answered the read.
    pub(super) fn save(&mut self, view: &VisitorView, realm: &Realm, out: &mut Outbox) {
        let Some(record) = self.records.get_mut(&view.space.generation) else { return };
        let mut saved = Saved::of_visitor(view, realm);
        saved.bookmark = saved.bookmark.or_else(|| record.bookmark.clone());
        if std::mem::take(&mut self.is_in_doubt) || saved != **record {
            *record = saved.clone().into();
            let world = realm.atlas.target.url.clone();
            let generation = realm.generation;
            let write = StoreOp { world, generation, visitor: view.id, saved: Some(saved) };
            out.send(address::store(), StoreMsg::Do(write));
        }
    }
}
