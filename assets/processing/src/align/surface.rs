//! A capture at one resolution: a smoothed surfel for each occupied voxel.
//!
//! A surfel counts by its area and not by its splats, so two scans agree even where their densities differ.

use std::sync::OnceLock;

use enfilade_assets::{Plane, quantile};
use glam::{Mat3, Vec3};
use rayon::prelude::*;

use super::distinctiveness;
use super::grid::Grid;
use super::voxel::{Moments, Voxel, VoxelCloud};

/// The squared radius of the smoothing kernel, in cells.
const KERNEL_RADIUS_SQUARED: f32 = 3.2;
/// The integral of that kernel over a plane, in square cells.
const KERNEL_AREA: f32 = std::f32::consts::PI * KERNEL_RADIUS_SQUARED / 3.0;
/// This variance, in square cells, is added on every axis, so that a line such as a lidar ring is rough and not flat.
const VARIANCE_FLOOR: f32 = 0.008;
/// A surfel needs this many splats under its kernel, and this area in square cells.
const MIN_SPLATS: u32 = 5;
const MIN_AREA: f32 = 0.12;
/// A surfel with less than this share of the median density is a floater, unless it is flat.
const MIN_DENSITY: f32 = 0.12;
/// This is added to a colour before its logarithm is taken, so that noise in shadows is not magnified.
const BLACK_LEVEL: f32 = 0.1;
/// This takes the logarithms of red, green and blue to one luma and two chroma channels.
const OPPONENT_FROM_RGB: Mat3 =
    Mat3::from_cols(Vec3::new(0.333, 0.7, 0.35), Vec3::new(0.333, -0.7, 0.35), Vec3::new(0.333, 0.0, -0.7));

#[derive(Clone, Copy)]
pub(super) struct Surfel {
    pub position: Vec3,
    /// The normal's sign is arbitrary.
    pub normal: Vec3,
    pub colour: Vec3,
    /// Luma and two chroma channels. They are logarithms, so a change of exposure only adds to them.
    pub tone: Vec3,
    /// Column `i` is the gradient of `tone[i]`, per cell.
    pub gradients: Mat3,
    /// Roughness is 0 on a plane, and 1 on a blob or a line.
    pub roughness: f32,
    /// The area is in square cells.
    pub area: f32,
}

pub(super) struct Surface {
    pub surfels: Vec<Surfel>,
    /// The sum of the surfels' areas.
    pub area: f32,
    grid: Grid,
    /// The surfels' positions are repeated here, where a search reads them from fewer cache lines.
    positions: Vec<Vec3>,
    distinctiveness: OnceLock<Vec<f32>>,
}

impl Surface {
    pub(super) fn of(cloud: &VoxelCloud) -> Self {
        let cell_size = cloud.grid.cell_size;
        let smoothed: Vec<Voxel> = cloud.voxels.par_iter().map(|voxel| smooth(voxel, cloud)).collect();
        let min_weight = MIN_DENSITY * median_weight(&smoothed);
        let surfel_of = |(own, smoothed): (&Voxel, &Voxel)| {
            let area = KERNEL_AREA * own.weight / smoothed.weight;
            if smoothed.count < MIN_SPLATS || area < MIN_AREA {
                return None;
            }
            let surfel = fit_surfel(smoothed, area.min(1.5), cell_size)?;
            let is_flat = surfel.roughness < 0.1 && smoothed.count >= 2 * MIN_SPLATS;
            (smoothed.weight >= min_weight || is_flat).then_some(surfel)
        };
        let fitted: Vec<Option<Surfel>> = cloud.voxels.par_iter().zip(&smoothed).map(surfel_of).collect();

        let mut grid = Grid::new(cell_size);
        let mut surfels = Vec::with_capacity(fitted.len());
        for (voxel, surfel) in cloud.voxels.iter().zip(fitted) {
            if let Some(surfel) = surfel {
                grid.get_or_insert(grid.cell_of(voxel.position), surfels.len());
                surfels.push(surfel);
            }
        }
        Self {
            area: surfels.iter().map(|surfel| surfel.area).sum(),
            positions: surfels.iter().map(|surfel| surfel.position).collect(),
            surfels,
            grid,
            distinctiveness: OnceLock::new(),
        }
    }

    pub(super) fn cell_size(&self) -> f32 {
        self.grid.cell_size
    }

    /// The index of the nearest surfel, if there is one in a point's cell or next to it.
    pub(super) fn nearest(&self, point: Vec3) -> Option<usize> {
        // The bits of a positive float sort as it does, so one integer minimum finds the distance and its index.
        let mut best = u64::MAX;
        self.grid.for_each_near(point, 1, |index| {
            let distance = self.positions[index].distance_squared(point);
            best = best.min(u64::from(distance.to_bits()) << 32 | index as u64);
        });
        (best != u64::MAX).then_some(best as u32 as usize)
    }

    /// Whether there is a surfel in a point's cell or next to it.
    pub(super) fn is_near(&self, point: Vec3) -> bool {
        let mut found = false;
        self.grid.for_each_near(point, 1, |_| found = true);
        found
    }

    /// Visits each surfel within `radius` cells of a point.
    pub(super) fn for_each_within(&self, point: Vec3, radius: f32, mut visit: impl FnMut(&Surfel)) {
        let limit = (radius * self.cell_size()).powi(2);
        self.grid.for_each_near(point, radius.round() as i32, |index| {
            if self.positions[index].distance_squared(point) < limit {
                visit(&self.surfels[index]);
            }
        });
    }

    /// The indices of at most `count` surfels, spread over the whole surface.
    pub(super) fn sample(&self, count: usize) -> impl ExactSizeIterator<Item = usize> + use<> {
        let total = self.surfels.len();
        let count = count.min(total);
        (0..count).map(move |index| index * total / count)
    }

    /// The [distinctiveness] of each surfel. Only a few levels need it, so it is computed on first use.
    pub(super) fn distinctiveness(&self) -> &[f32] {
        self.distinctiveness.get_or_init(|| distinctiveness::of_surfels(self))
    }
}

/// The kernel-weighted statistics of a voxel and its neighbours.
fn smooth(centre: &Voxel, cloud: &VoxelCloud) -> Voxel {
    let falloff = (KERNEL_RADIUS_SQUARED * cloud.grid.cell_size.powi(2)).recip();
    let mut moments = Moments::about(centre.position);
    cloud.grid.for_each_near(centre.position, 1, |index| {
        let voxel = &cloud.voxels[index];
        let kernel = (1.0 - voxel.position.distance_squared(centre.position) * falloff).max(0.0).powi(2);
        moments.add(voxel, kernel * voxel.weight);
    });
    moments.finish()
}

/// The median weight of the voxels. Floaters fill many voxels with a few splats each, so full voxels count for more.
fn median_weight(voxels: &[Voxel]) -> f32 {
    let mut weights = Vec::new();
    for voxel in voxels.iter().step_by(voxels.len() / 1000 + 1) {
        weights.extend(std::iter::repeat_n(voxel.weight, voxel.count.isqrt() as usize));
    }
    quantile(&mut weights, 0.5)
}

fn fit_surfel(voxel: &Voxel, area: f32, cell_size: f32) -> Option<Surfel> {
    let covariance = voxel.covariance * cell_size.powi(-2);
    let plane = Plane::fitting((covariance + Mat3::IDENTITY * VARIANCE_FLOOR).as_dmat3())?;
    // This is a ridge regression, since nothing determines a gradient along the normal.
    let colour_gradients = (covariance + Mat3::IDENTITY * 0.06).inverse() * voxel.colour_covariance * cell_size.recip();
    let lifted = voxel.colour + BLACK_LEVEL;
    Some(Surfel {
        position: voxel.position,
        normal: plane.normal,
        colour: voxel.colour,
        tone: OPPONENT_FROM_RGB * lifted.ln(),
        gradients: colour_gradients * Mat3::from_diagonal(lifted.recip()) * OPPONENT_FROM_RGB.transpose(),
        roughness: plane.roughness.clamp(0.0, 1.0),
        area,
    })
}
