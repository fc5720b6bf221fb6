//! An LRU cache of streamed pieces, within a fixed amount of memory. It also chooses which piece to fetch next.
//!
//! The wanted pieces are chosen in order, each if it still fits. So the choice does not depend on which have arrived,
//! and the cache does not thrash. A piece that is no longer wanted stays until its memory is needed.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use enfilade_messages::id::ContentHash;
use enfilade_messages::protocol::PieceHandle;
use enfilade_messages::splat::PieceRef;
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct PiecePool {
    #[serde(rename = "capacity")]
    capacity_bytes: u64,
    /// The loaded pieces. Those that were wanted longest ago come first.
    held: Vec<PieceHandle>,
    /// The real size in bytes of each piece that has been loaded, which may be more than its estimate.
    sizes: BTreeMap<ContentHash, u64>,
    /// The pieces whose fetch has failed.
    pub failed: BTreeSet<ContentHash>,
}

impl PiecePool {
    pub(crate) fn new(mebibytes: f64) -> Self {
        let capacity_bytes = (mebibytes * f64::from(1 << 20)) as u64;
        Self { capacity_bytes, held: Vec::new(), sizes: BTreeMap::new(), failed: BTreeSet::new() }
    }

    pub(crate) fn held(&self) -> &[PieceHandle] {
        &self.held
    }

    pub(crate) fn add(&mut self, piece: PieceHandle) {
        self.sizes.insert(piece.key, piece.bytes);
        self.held.push(piece);
    }

    /// Forgets the pieces that no longer exist.
    pub(crate) fn retain(&mut self, exists: impl Fn(&ContentHash) -> bool) {
        self.held.retain(|piece| exists(&piece.key));
        self.sizes.retain(|key, _| exists(key));
        self.failed.retain(exists);
    }

    /// Returns the piece to fetch next, if there is one, and evicts others to make room for it.
    pub(crate) fn plan<'a>(&mut self, wanted: impl Iterator<Item = &'a Arc<PieceRef>>) -> Option<&'a Arc<PieceRef>> {
        let size_of = |piece_ref: &PieceRef| self.sizes.get(&piece_ref.key).copied().unwrap_or(piece_ref.bytes);
        let mut free_bytes = self.capacity_bytes;
        let mut chosen = Vec::new();
        for piece_ref in wanted.filter(|piece_ref| !self.failed.contains(&piece_ref.key)) {
            if let Some(left) = free_bytes.checked_sub(size_of(piece_ref)) {
                free_bytes = left;
                chosen.push(piece_ref);
            }
        }
        let next = chosen.iter().copied().find(|piece_ref| self.held.iter().all(|piece| piece.key != piece_ref.key));

        let needed = next.map_or(0, |piece_ref| size_of(piece_ref));
        // The sort is stable, so it moves the chosen pieces to the back and leaves the rest in order of last use.
        self.held.sort_by_cached_key(|piece| chosen.iter().any(|piece_ref| piece_ref.key == piece.key));
        while self.held.iter().map(|piece| piece.bytes).sum::<u64>() + needed > self.capacity_bytes {
            self.held.remove(0);
        }
        next
    }
}
