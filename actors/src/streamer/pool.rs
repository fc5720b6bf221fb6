//! Which streamed pieces to hold, within a fixed amount of memory.
//!
//! The wanted pieces are taken in order, each if it still fits, so the choice is the same whichever have arrived, and
//! nothing is fetched and dropped in turn. One that is no longer wanted stays until its room is needed.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use enfilade_messages::id::ContentHash;
use enfilade_messages::protocol::PieceHandle;
use enfilade_messages::splat::PieceRef;
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Pool {
    #[serde(rename = "capacity")]
    capacity_bytes: u64,
    /// Those that were wanted longest ago come first.
    held: Vec<PieceHandle>,
    /// What pieces have turned out to take, which may be more than was thought.
    sizes: BTreeMap<ContentHash, u64>,
    /// Those that could not be had.
    pub failed: BTreeSet<ContentHash>,
}

impl Pool {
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

    /// Lets go of all that it knows of the pieces that no longer exist.
    pub(crate) fn retain(&mut self, exists: impl Fn(&ContentHash) -> bool) {
        self.held.retain(|piece| exists(&piece.key));
        self.sizes.retain(|key, _| exists(key));
        self.failed.retain(exists);
    }

    /// The piece to fetch next, if there is one, for which room has been made.
    pub(crate) fn plan<'a>(&mut self, wanted: impl Iterator<Item = &'a Arc<PieceRef>>) -> Option<&'a Arc<PieceRef>> {
        let size_of = |piece_ref: &PieceRef| self.sizes.get(&piece_ref.key).copied().unwrap_or(piece_ref.bytes);
        let mut free_bytes = self.capacity_bytes;
        let fits = |piece_ref: &&Arc<PieceRef>| {
            free_bytes.checked_sub(size_of(piece_ref)).map(|left| free_bytes = left).is_some()
        };
        let chosen = Vec::from_iter(wanted.filter(|piece_ref| !self.failed.contains(&piece_ref.key)).filter(fits));
        let next = chosen.iter().copied().find(|piece_ref| self.held.iter().all(|piece| piece.key != piece_ref.key));

        let needed = next.map_or(0, |piece_ref| size_of(piece_ref));
        self.held.sort_by_key(|piece| chosen.iter().any(|piece_ref| piece_ref.key == piece.key));
        while self.held.iter().map(|piece| piece.bytes).sum::<u64>() + needed > self.capacity_bytes {
            self.held.remove(0);
        }
        next
    }
}
