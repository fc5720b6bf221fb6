//! Voxel downsampling that keeps second moments, so that coarse levels can be made from fine ones.

use glam::{Mat3, Vec3};

use super::grid::Grid;
use super::similarity::outer;

/// The weighted statistics of some splats.
#[derive(Clone, Copy)]
pub(super) struct Voxel {
    pub position: Vec3,
    pub colour: Vec3,
    pub covariance: Mat3,
    /// Column `i` is the covariance of position with colour channel `i`.
    pub colour_covariance: Mat3,
    pub weight: f32,
    pub count: u32,
}

impl Voxel {
    pub(super) fn of_point(position: Vec3, colour: Vec3, weight: f32) -> Self {
        Self { position, colour, covariance: Mat3::ZERO, colour_covariance: Mat3::ZERO, weight, count: 1 }
    }
}

/// Running sums from which a [`Voxel`] is made. They are taken about a nearby origin, to keep their precision.
pub(super) struct Moments {
    origin: Vec3,
    offset: Vec3,
    colour: Vec3,
    offset_by_offset: Mat3,
    offset_by_colour: Mat3,
    weight: f32,
    count: u32,
}

impl Moments {
    pub(super) fn about(origin: Vec3) -> Self {
        Self {
            origin,
            offset: Vec3::ZERO,
            colour: Vec3::ZERO,
            offset_by_offset: Mat3::ZERO,
            offset_by_colour: Mat3::ZERO,
            weight: 0.0,
            count: 0,
        }
    }

    /// Adds a voxel, with `weight` in place of its own.
    #[inline]
    pub(super) fn add(&mut self, voxel: &Voxel, weight: f32) {
        let offset = voxel.position - self.origin;
        self.offset += offset * weight;
        self.colour += voxel.colour * weight;
        self.offset_by_offset += (voxel.covariance + outer(offset, offset)) * weight;
        self.offset_by_colour += (voxel.colour_covariance + outer(offset, voxel.colour)) * weight;
        self.weight += weight;
        self.count += voxel.count;
    }

    pub(super) fn finish(&self) -> Voxel {
        let inverse_weight = self.weight.recip();
        let offset = self.offset * inverse_weight;
        let colour = self.colour * inverse_weight;
        Voxel {
            position: self.origin + offset,
            colour,
            covariance: self.offset_by_offset * inverse_weight - outer(offset, offset),
            colour_covariance: self.offset_by_colour * inverse_weight - outer(offset, colour),
            weight: self.weight,
            count: self.count,
        }
    }
}

/// Voxels, and the grid that indexes them.
pub(super) struct VoxelCloud {
    pub grid: Grid,
    pub voxels: Vec<Voxel>,
}

impl VoxelCloud {
    /// Merges the `finer` voxels that share a cell.
    pub(super) fn downsample(finer: impl Iterator<Item = Voxel>, cell_size: f32) -> Self {
        let mut grid = Grid::new(cell_size);
        let mut sums = Vec::new();
        for voxel in finer {
            let index = grid.get_or_insert(grid.cell_of(voxel.position), sums.len());
            if index == sums.len() {
                sums.push(Moments::about(voxel.position));
            }
            sums[index].add(&voxel, voxel.weight);
        }
        Self { grid, voxels: sums.iter().map(Moments::finish).collect() }
    }
}
