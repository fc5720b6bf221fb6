//! Adapts the server's store to the [`Store`] in which a room's runtime saves visitors' progress. In a cluster, each
//! write carries a fencing token.

use std::collections::BTreeMap;
use std::sync::Arc;

use arc_swap::ArcSwap;
use enfilade_messages::Result;
use enfilade_messages::id::{SpaceId, VisitorId};
use enfilade_messages::passage::Saved;

use crate::{Registry, Store, Term};

/// The fencing token under which this node last owned each layer, which the room's runtime writes to the store with. A
/// token stays after its lease ends, so that last writes still go through unless a later owner has written.
pub(super) type LeaseTerms = Arc<ArcSwap<BTreeMap<SpaceId, Term>>>;

/// Keys progress by the room's name rather than the world's, so that the world's file can be moved.
pub(super) struct RoomStore {
    pub registry: Arc<dyn Registry>,
    pub room: String,
    /// `None` unless the server is in a cluster.
    pub terms: Option<LeaseTerms>,
}

impl Store for RoomStore {
    fn recall(&self, _: &str, visitor: VisitorId) -> Result<Saved> {
        self.registry.recall(&self.room, visitor)
    }

    fn keep(&self, world: &str, visitor: VisitorId, saved: &Saved) -> Result<()> {
        self.keep_all(&[(world, visitor, saved)])
    }

    fn keep_all(&self, records: &[(&str, VisitorId, &Saved)]) -> Result<()> {
        let Some((terms, fence)) = self.terms.as_ref().map(|terms| terms.load_full()).zip(self.registry.fence()) else {
            let records = Vec::from_iter(records.iter().map(|&(_, id, saved)| (&*self.room, id, saved)));
            return self.registry.keep_all(&records);
        };
        // Records are grouped by the layer of their bookmark, to be written under that layer's token. A visitor who has
        // not yet stood in one of this node's layers is skipped until they have.
        let mut layers = BTreeMap::<_, Vec<_>>::new();
        for &(_, visitor, saved) in records {
            if let Some(bookmark) = &saved.bookmark
                && let Some(owned) = terms.get_key_value(&bookmark.space)
            {
                layers.entry(owned).or_default().push((visitor, saved));
            }
        }
        for ((layer, &term), records) in layers {
            if !fence.keep_under(&self.room, layer, term, &records)? {
                tracing::info!(room = self.room, %layer, "a write was refused, since the layer has had a later owner");
            }
        }
        Ok(())
    }
}
