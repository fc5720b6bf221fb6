//! One strip's footprints: gathered into this core's cache, sorted by depth, and filtered for each of the strip's
//! tiles.

use fearless_simd::prelude::*;

use super::footprint::{Footprint, StripEntry};
use super::lanes::{LANES, Words};
use super::with_spare;

/// One thread's scratch space. The buffers only grow, and the last strip that was gathered is at the front of each.
#[derive(Default)]
pub(super) struct Strip {
    count: usize,
    footprints: Vec<Footprint>,
    /// The entry for each of `footprints`, with its index there as its slot.
    entries: Vec<StripEntry>,
    /// The two buffers that the radix sort alternates between.
    spares: [Vec<StripEntry>; 2],
    /// The slots, nearest first.
    order: Vec<u32>,
    /// The tile bits of each slot in `order`.
    tiles: Vec<u32>,
    /// The slots that touch the current tile.
    chosen: Vec<u32>,
}

/// The footprints that may touch a tile.
#[derive(Clone, Copy)]
pub(super) struct TileList<'a> {
    /// The indices into `footprints` and `entries`, nearest first.
    pub slots: &'a [u32],
    pub footprints: &'a [Footprint],
    pub entries: &'a [StripEntry],
}

impl Strip {
    /// Makes room for `count` footprints.
    pub(super) fn reserve(&mut self, count: usize) {
        if self.order.len() < count + LANES {
            let room = with_spare(count) + LANES;
            self.footprints = zeros(room);
            self.entries = zeros(room);
            self.order = zeros(room);
            self.tiles = zeros(room);
            self.chosen = zeros(room);
            self.spares = [zeros(room), zeros(room)];
        }
    }

    /// Copies the footprints that some lists name, and sorts them by a stable radix sort, a byte of the key at a time.
    pub(super) fn gather<'a>(&mut self, lists: impl Iterator<Item = &'a [StripEntry]>, all: &[Footprint]) {
        self.count = 0;
        // The copy is alone in its loop, so that many reads from other cores' caches are in flight at once.
        for list in lists {
            let rooms = self.footprints[self.count..].iter_mut().zip(&mut self.entries[self.count..]);
            for ((slot, entry), (footprint, own)) in (self.count as u32..).zip(list).zip(rooms) {
                *footprint = all[entry.slot() as usize];
                *own = StripEntry::new(entry.key(), entry.tiles(), slot);
            }
            self.count += list.len();
        }

        let entries = &self.entries[..self.count];
        let [first, second] = &mut self.spares;
        let mut starts = [[0_u32; 256]; 3];
        for &entry in entries {
            for (place, counts) in starts.iter_mut().enumerate() {
                counts[digit(entry, place)] += 1;
            }
        }
        // An exclusive prefix sum turns each digit's count into its first index.
        for counts in &mut starts {
            let mut total = 0;
            for count in counts {
                total += std::mem::replace(count, total);
            }
        }
        scatter(entries, first, &mut starts[0], 0);
        scatter(&first[..self.count], second, &mut starts[1], 1);
        scatter(&second[..self.count], first, &mut starts[2], 2);
        for ((slot, tiles), entry) in self.order.iter_mut().zip(&mut self.tiles).zip(&first[..self.count]) {
            *slot = entry.slot();
            *tiles = entry.tiles();
        }
        self.tiles[self.count..][..LANES].fill(0);
    }

    /// The footprints whose boxes touch one of the strip's tiles.
    #[inline(always)]
    pub(super) fn tile_list<S: Simd>(&mut self, simd: S, tile: u32) -> TileList<'_> {
        let mut count = 0;
        let vectors = self.count.div_ceil(LANES);
        for (slots, tiles) in self.order.as_chunks().0.iter().zip(&self.tiles.as_chunks().0[..vectors]) {
            let touches = (Words::load_array_ref(simd, tiles) & 1 << tile).simd_ne(0);
            Words::load_array_ref(simd, slots).compress(touches).store_slice(&mut self.chosen[count..][..LANES]);
            count += touches.to_bitmask().count_ones() as usize;
        }
        TileList { slots: &self.chosen[..count], footprints: &self.footprints, entries: &self.entries }
    }
}

fn zeros<T: bytemuck::Zeroable>(count: usize) -> Vec<T> {
    bytemuck::zeroed_vec(count)
}

fn digit(entry: StripEntry, place: usize) -> usize {
    usize::from((entry.key() >> (8 * place)) as u8)
}

fn scatter(from: &[StripEntry], to: &mut [StripEntry], starts: &mut [u32; 256], place: usize) {
    for &entry in from {
        let start = &mut starts[digit(entry, place)];
        to[*start as usize] = entry;
        *start += 1;
    }
}
