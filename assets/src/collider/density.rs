//! Finds where splats make a surface.
//!
//! Each splat spreads its opaque cross-section over the voxels that it covers, so a voxel's sum says how much it
//! would dim a ray, whether its surface is a few large splats or a great many small ones. Surfaces are made of
//! splats that overlap and floaters are not, so a voxel is solid only if something is left without its largest part.

use std::f32::consts::TAU;

use enfilade_messages::Result;
use enfilade_messages::maths::PortableMaths;
use enfilade_messages::splat::{Chunk, Splat, SplatCloud};
use glam::{Affine3A, IVec2, Mat3, Vec2, Vec3, Vec3Swizzles};
use rayon::prelude::*;

use super::columns::{Columns, Span};
use crate::survey::LEAST_OPACITY;

/// The side of a tile, in columns. A tile is one parallel task.
const TILE: i32 = 32;
/// This is added to every splat's variance, in square voxels, so that no splat slips between voxel centres.
const BLUR: f32 = 0.2;
const CUTOFF_SIGMAS: f32 = 2.6;
/// A voxel that is only in the fringes of splats, further out than this, is not solid: large ones would narrow doors.
const CORE_SIGMAS: f32 = 1.15;
/// Splats with a greater standard deviation, in metres, are sky or haze.
const LARGEST_SPLAT: f32 = 1.2;
/// A solid voxel's sum exceeds the first number, and exceeds the second without its largest contribution.
const SOLID: f32 = 0.2;
const SOLID_WITHOUT_LARGEST: f32 = 0.08;
/// How many voxels at each end of a span say where its surface is.
const SURFACE_VOXELS: usize = 4;

/// The side of a voxel, in metres: 5 cm, unless the splats are so large that filling those would take minutes.
/// `scales` are the standard deviations, in metres, of a fair sample of the `count` splats.
pub(super) fn affordable_cell(scales: &[Vec3], count: usize) -> f32 {
    let voxels_of = |scale: &Vec3, cell: f32| {
        ((scale / cell).powf(2.0) + BLUR).element_product().sqrt() * 4.0 * CUTOFF_SIGMAS.portable_powi(3)
    };
    let is_affordable = |&cell: &f32| {
        let voxels =
            scales.iter().filter(|scale| scale.max_element() <= LARGEST_SPLAT).map(|scale| voxels_of(scale, cell));
        voxels.sum::<f32>() / scales.len().max(1) as f32 <= 100.0 + 3e8 / count as f32
    };
    [0.05, 0.075, 0.1, 0.15, 0.2, 0.3].into_iter().find(is_affordable).unwrap_or(0.5)
}

/// Fills empty `columns` with the spans of `cloud`.
pub(super) fn fill(
    columns: &mut Columns,
    cloud: &SplatCloud,
    grid_from_cloud: Affine3A,
    progress: &dyn Fn(f32) -> Result<()>,
) -> Result<()> {
    let voxels_from_grid =
        Affine3A::from_scale(Vec3::splat(columns.cell.recip())) * Affine3A::from_translation(-columns.min);
    let field = Field::new(cloud, voxels_from_grid * grid_from_cloud, columns);
    let tiles = field.chunks_by_tile(columns.size);
    // The tiles are filled in groups, so that this thread can report progress between groups.
    let group = tiles.len().div_ceil(16).max(32);
    for (done, tiles_now) in tiles.chunks(group).enumerate() {
        let filled: Vec<Vec<(IVec2, Vec<Span>)>> = tiles_now
            .par_iter()
            .map_init(|| Tile::new(field.layers), |tile, (corner, chunks)| field.spans(tile, *corner, chunks))
            .collect();
        // The outermost columns stay empty, so that they become the fence.
        let is_inside = |column: IVec2| column.min_element() > 0 && column.cmplt(columns.size - 1).all();
        let inside: Vec<_> = filled.into_iter().flatten().filter(|(column, _)| is_inside(*column)).collect();
        for (column, spans) in inside {
            *columns.at_mut(column) = spans;
        }
        progress(((done + 1) * group) as f32 / tiles.len() as f32)?;
    }
    Ok(())
}

/// A cloud, measured in voxels.
struct Field<'a> {
    cloud: &'a SplatCloud,
    voxels_from_cloud: Affine3A,
    /// The most voxels that one unit of the cloud spans.
    stretch: f32,
    cell: f32,
    floor: f32,
    layers: usize,
}

impl<'a> Field<'a> {
    fn new(cloud: &'a SplatCloud, voxels_from_cloud: Affine3A, columns: &Columns) -> Self {
        let rows = voxels_from_cloud.matrix3.transpose();
        let stretch = (0..3).map(|axis| rows.col(axis).length()).fold(0.0, f32::max);
        let layers = (columns.height / columns.cell).ceil() as usize;
        Self { cloud, voxels_from_cloud, stretch, cell: columns.cell, floor: columns.min.y, layers }
    }

    /// How many voxels from its centre a splat of this standard deviation can be felt.
    fn reach(&self, scale: f32) -> f32 {
        CUTOFF_SIGMAS * (scale * self.stretch).min(LARGEST_SPLAT / self.cell) + 2.0
    }

    /// The least column of each tile that any chunk touches, and those chunks.
    fn chunks_by_tile(&self, size: IVec2) -> Vec<(IVec2, Vec<&'a Chunk>)> {
        let tiles = (size + TILE - 1) / TILE;
        let corner = |index| IVec2::new(index % tiles.x, index / tiles.x) * TILE;
        let mut lists: Vec<_> = (0..tiles.element_product()).map(|index| (corner(index), Vec::new())).collect();
        for chunk in &self.cloud.chunks {
            let centre = self.voxels_from_cloud.transform_point3(chunk.centre()).xz();
            let half =
                (self.voxels_from_cloud.matrix3.abs() * (chunk.size * 0.5)).xz() + self.reach(chunk.greatest_scale);
            let tile_of = |point: Vec2| (point / TILE as f32).floor().as_ivec2();
            let least = tile_of(centre - half).max(IVec2::ZERO);
            let most = tile_of(centre + half).min(tiles - 1);
            for z in least.y..=most.y {
                for x in least.x..=most.x {
                    lists[(z * tiles.x + x) as usize].1.push(chunk);
                }
            }
        }
        lists.retain(|(_, chunks)| !chunks.is_empty());
        lists
    }

    /// Voxelises `chunks` into the tile whose least column is `corner`, and returns the spans of each column that has
    /// any.
    fn spans(&self, tile: &mut Tile, corner: IVec2, chunks: &[&Chunk]) -> Vec<(IVec2, Vec<Span>)> {
        let tile_from_cloud =
            Affine3A::from_translation(-Vec3::new(corner.x as f32, 0.0, corner.y as f32)) * self.voxels_from_cloud;
        for chunk in chunks {
            let chunk_reach = self.reach(chunk.greatest_scale);
            for packed in &self.cloud.splats[chunk.range()] {
                let centre = tile_from_cloud.transform_point3(chunk.position_of(packed));
                let outside = (centre.xz() - TILE as f32 / 2.0).abs().max_element() - TILE as f32 / 2.0;
                if outside < chunk_reach && (outside < 0.0 || outside < self.reach(packed.greatest_scale())) {
                    self.deposit(tile, &packed.unpack(centre));
                }
            }
        }
        let mut found = Vec::new();
        for index in 0..TILE * TILE {
            let spans = tile.take_spans(index as usize, |layer| self.floor + layer * self.cell);
            if !spans.is_empty() {
                found.push((corner + IVec2::new(index % TILE, index / TILE), spans));
            }
        }
        found
    }

    /// Adds a splat whose position is already in the tile's voxels.
    fn deposit(&self, tile: &mut Tile, splat: &Splat) {
        let axes = Mat3::from(self.voxels_from_cloud.matrix3) * splat.axes();
        let sigmas = crate::bytes::vec3(|axis| axes.col(axis).length());
        if splat.opacity < LEAST_OPACITY || sigmas.max_element() * self.cell > LARGEST_SPLAT {
            return;
        }
        let cross_section = splat.opacity.min(1.0) * TAU * (sigmas * sigmas.yzx()).max_element();
        let covariance = axes * axes.transpose() + Mat3::from_diagonal(Vec3::splat(BLUR));

        // The splat is factored into a Gaussian over the plan, and one along each column whose mean follows the tilt.
        let plan = glam::Mat2::from_cols(covariance.x_axis.xz(), covariance.z_axis.xz());
        let plan_inverse = plan.inverse();
        let coupling = covariance.y_axis.xz();
        let tilt = plan_inverse * coupling;
        let variance = (covariance.y_axis.y - tilt.dot(coupling)).max(BLUR);
        let peak = cross_section / (TAU.portable_powi(3) * plan.determinant() * variance).sqrt();

        let core_of = |variance: f32| (CORE_SIGMAS + 0.5 / variance.sqrt()).portable_powi(2);
        let plan_core = core_of(plan.diagonal().max_element());
        let column_core = core_of(variance);
        let centre = splat.position - 0.5;
        let half = Vec2::new(plan.x_axis.x.sqrt(), plan.y_axis.y.sqrt()) * CUTOFF_SIGMAS;
        let least = (centre.xz() - half).ceil().as_ivec2().max(IVec2::ZERO);
        let most = (centre.xz() + half).floor().as_ivec2().min(IVec2::splat(TILE - 1));
        for z in least.y..=most.y {
            for x in least.x..=most.x {
                let offset = IVec2::new(x, z).as_vec2() - centre.xz();
                // This is the squared Mahalanobis distance in the plan. The rest of the cutoff sets the vertical reach.
                let plan_distance_squared = offset.dot(plan_inverse * offset);
                if plan_distance_squared < CUTOFF_SIGMAS.portable_powi(2) {
                    let mean = centre.y + tilt.dot(offset);
                    let half = ((CUTOFF_SIGMAS.portable_powi(2) - plan_distance_squared) * variance).sqrt();
                    let share = |layer: f32| {
                        let along = (layer - mean).portable_powi(2) / variance;
                        (
                            peak * (-0.5 * (plan_distance_squared + along)).portable_exp(),
                            plan_distance_squared / plan_core + along / column_core < 1.0,
                        )
                    };
                    tile.add((z * TILE + x) as usize, mean - half, mean + half, share);
                }
            }
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Voxel {
    total: f32,
    largest: f32,
    has_core: bool,
}

impl Voxel {
    fn is_solid(&self) -> bool {
        self.has_core && self.total > SOLID && self.total - self.largest > SOLID_WITHOUT_LARGEST
    }
}

/// The voxels of a square of columns. It is empty again once every column's spans have been taken.
struct Tile {
    layers: usize,
    voxels: Vec<Voxel>,
    /// For each column, the first layer that has been touched and the one after the last.
    touched: Vec<(usize, usize)>,
}

impl Tile {
    const COLUMNS: usize = (TILE * TILE) as usize;

    fn new(layers: usize) -> Self {
        Self {
            layers,
            voxels: vec![Voxel::default(); Self::COLUMNS * layers],
            touched: vec![(layers, 0); Self::COLUMNS],
        }
    }

    /// Adds to the layers of a column between `from` and `to`. `share` gives a layer's amount, and whether the layer is
    /// in the splat's core.
    fn add(&mut self, column: usize, from: f32, to: f32, share: impl Fn(f32) -> (f32, bool)) {
        let first = ((from + 1.0) as usize).min(self.layers);
        let end = ((to + 1.0) as usize).min(self.layers);
        let touched = &mut self.touched[column];
        *touched = (touched.0.min(first), touched.1.max(end));
        for layer in first..end {
            let voxel = &mut self.voxels[column * self.layers + layer];
            let (amount, is_core) = share(layer as f32);
            *voxel = Voxel {
                total: voxel.total + amount,
                largest: voxel.largest.max(amount),
                has_core: voxel.has_core || is_core,
            };
        }
    }

    /// Empties a column and returns its spans. Each end of a span is the centroid of the density in its outermost
    /// voxels, which is more precise than a voxel and is not moved by the blur.
    fn take_spans(&mut self, column: usize, height_of: impl Fn(f32) -> f32) -> Vec<Span> {
        let (first, end) = std::mem::replace(&mut self.touched[column], (self.layers, 0));
        let voxels = &mut self.voxels[column * self.layers..][first.min(end)..end];
        let surface = |skin: &[Voxel], layer: usize| {
            let moment: f32 = skin.iter().zip(layer..).map(|(voxel, layer)| voxel.total * layer as f32).sum();
            height_of(moment / skin.iter().map(|voxel| voxel.total).sum::<f32>() + 0.5)
        };
        let mut spans = Vec::new();
        let mut layer = first;
        for run in voxels.chunk_by(|a, b| a.is_solid() == b.is_solid()) {
            if run[0].is_solid() {
                let inner = run.len().saturating_sub(SURFACE_VOXELS);
                let bottom = surface(&run[..run.len() - inner], layer);
                let top = surface(&run[inner..], layer + inner);
                // A long run is a wall seen edge on, whose density has no peak at its top: it just ends there.
                let top =
                    if inner > SURFACE_VOXELS { top.max(height_of((layer + run.len()) as f32 - 1.2)) } else { top };
                spans.push(Span::new(bottom - 0.02, top));
            }
            layer += run.len();
        }
        voxels.fill(Voxel::default());
        spans
    }
}
