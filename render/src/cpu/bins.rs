//! Bins footprints by screen strip: each strip of the picture gets a list of the footprints that may touch it.

use glam::UVec2;

use super::footprint::{Footprint, StripEntry};
pub(super) use crate::mesh::cpu::TILE;

/// How many tiles, side by side, share one list and one sort.
pub(super) const STRIP_TILES: u32 = 8;
pub(super) const STRIP: UVec2 = UVec2::new(TILE * STRIP_TILES, TILE);

/// How many strips across and down a picture is.
pub(super) fn strips_in(size: UVec2) -> UVec2 {
    (size + STRIP - 1) / STRIP
}

/// One list for each strip, in rows.
pub(super) type Lists = Vec<Vec<StripEntry>>;

/// Where one thread puts its footprints.
pub(super) struct Bins<'a> {
    /// The slots that this thread has yet to fill.
    pub slots: std::slice::IterMut<'a, Footprint>,
    /// The number of the first of those slots.
    pub next_slot: u32,
    pub lists: &'a mut Lists,
    pub strips_across: u32,
}

impl Bins<'_> {
    /// Adds a footprint whose box has these first and last tiles.
    #[inline(always)]
    pub(super) fn add(&mut self, footprint: Footprint, key: u32, [left, right]: [u32; 2], [top, bottom]: [u32; 2]) {
        *self.slots.next().expect("each splat has a slot") = footprint;
        for strip in left / STRIP_TILES..right / STRIP_TILES + 1 {
            let first = strip * STRIP_TILES;
            let tiles = (2 << (right - first).min(STRIP_TILES - 1)) - (1 << left.saturating_sub(first));
            for row in top..bottom + 1 {
                self.lists[(row * self.strips_across + strip) as usize].push(StripEntry::new(
                    key,
                    tiles,
                    self.next_slot,
                ));
            }
        }
        self.next_slot += 1;
    }
}
