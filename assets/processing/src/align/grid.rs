//! A sparse voxel grid that holds one index in each occupied cell.
//!
//! Cells are grouped into bricks of 4 × 4 × 4, each with an occupancy mask, so that a neighbourhood query costs a few
//! hash lookups and visits no empty cell.

use std::array::from_fn;

use glam::{IVec3, Vec3};
use rustc_hash::FxHashMap;

/// `BELOW[axis][n]` masks the cells of a brick whose coordinate on that axis is less than `n`.
const BELOW: [[u64; 5]; 3] = [
    [0, 0x1111_1111_1111_1111, 0x3333_3333_3333_3333, 0x7777_7777_7777_7777, u64::MAX],
    [0, 0x000f_000f_000f_000f, 0x00ff_00ff_00ff_00ff, 0x0fff_0fff_0fff_0fff, u64::MAX],
    [0, 0xffff, 0xffff_ffff, 0xffff_ffff_ffff, u64::MAX],
];
/// Cell coordinates are clamped to this, so that those of their neighbours cannot overflow.
const MAX_COORDINATE: f32 = 1e6;

pub(super) struct Grid {
    pub cell_size: f32,
    brick_at: FxHashMap<IVec3, u32>,
    bricks: Vec<Brick>,
}

struct Brick {
    occupied: u64,
    indices: [u32; 64],
}

impl Grid {
    pub(super) fn new(cell_size: f32) -> Self {
        Self { cell_size, brick_at: FxHashMap::default(), bricks: Vec::new() }
    }

    #[inline]
    pub(super) fn cell_of(&self, point: Vec3) -> IVec3 {
        let limit = Vec3::splat(MAX_COORDINATE);
        let scaled = (point / self.cell_size).clamp(-limit, limit);
        // Rounding towards zero and correcting is several times faster than glam's portable `floor`.
        let truncated = scaled.as_ivec3();
        truncated - IVec3::from(scaled.cmplt(truncated.as_vec3()))
    }

    /// Returns the index that a cell holds, after storing `index` there if the cell was empty.
    #[inline]
    pub(super) fn get_or_insert(&mut self, cell: IVec3, index: usize) -> usize {
        let slot = match self.brick_at.get(&(cell >> 2)) {
            Some(&slot) => slot,
            None => self.add_brick(cell >> 2),
        };
        let brick = &mut self.bricks[slot as usize];
        let bit = (cell & 3).dot(IVec3::new(1, 4, 16)) as usize;
        if brick.occupied & (1 << bit) == 0 {
            brick.occupied |= 1 << bit;
            brick.indices[bit] = index as u32;
        }
        brick.indices[bit] as usize
    }

    #[cold]
    fn add_brick(&mut self, key: IVec3) -> u32 {
        let slot = self.bricks.len() as u32;
        self.bricks.push(Brick { occupied: 0, indices: [0; 64] });
        self.brick_at.insert(key, slot);
        slot
    }

    /// Visits the index of each occupied cell within `radius` cells of a point's own, on every axis.
    #[inline]
    pub(super) fn for_each_near(&self, point: Vec3, radius: i32, mut visit: impl FnMut(usize)) {
        let cell = self.cell_of(point);
        let start = cell - radius;
        let end = cell + radius + 1;
        let [xs, ys, zs] = from_fn(|axis| start[axis] >> 2..(end[axis] + 3) >> 2);
        let mask = |axis: usize, brick: i32| {
            let below = |limit: i32| BELOW[axis][(limit - 4 * brick).clamp(0, 4) as usize];
            below(end[axis]) & !below(start[axis])
        };
        for z in zs {
            for y in ys.clone() {
                let row_mask = mask(2, z) & mask(1, y);
                for x in xs.clone() {
                    let Some(&slot) = self.brick_at.get(&IVec3::new(x, y, z)) else { continue };
                    let brick = &self.bricks[slot as usize];
                    let mut remaining = brick.occupied & row_mask & mask(0, x);
                    while remaining != 0 {
                        visit(brick.indices[remaining.trailing_zeros() as usize] as usize);
                        remaining &= remaining - 1;
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_query_visits_exactly_the_cells_in_its_box() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut grid = Grid::new(1.0);
        let mut cells = Vec::new();
        for _ in 0..2000 {
            let cell = IVec3::from_array(from_fn(|_| random.i32(-9..9)));
            if grid.get_or_insert(cell, cells.len()) == cells.len() {
                cells.push(cell);
            }
        }
        for (centre, radius) in cells.iter().zip([0, 1, 4].into_iter().cycle()) {
            let mut visited = Vec::new();
            grid.for_each_near(centre.as_vec3() + 0.5, radius, |index| visited.push(index));
            visited.sort_unstable();
            let expected = (0..cells.len()).filter(|&index| (cells[index] - centre).abs().max_element() <= radius);
            assert_eq!(visited, Vec::from_iter(expected));
        }
    }
}
