//! A capture seen with one direction as its up: its lowest and highest large planes, and what fills the space between.

use std::ops::Range;

use glam::{IVec2, Mat3, Vec2, Vec3, Vec3Swizzles};

use super::axes;
use super::openings::{self, Opening};
use super::surfels::Surfels;
use crate::stats::quantile;

/// The space from the bottom to the top is cut into this many layers, and each layer is one bit of a [`Column`].
pub(super) const LAYERS: u32 = 32;
/// The planes are searched for in this many bins of height, over a plan with this many cells each way.
const HEIGHT_BINS: usize = 128;
const COARSE_CELLS: usize = 24;
/// A plane must cover this share of the plan to count as a floor or a ceiling.
const LEAST_COVER: f32 = 0.06;
/// It must cover this share if it is not near the end of the points.
const LARGE_COVER: f32 = 0.3;
const MAX_CELLS_EACH_WAY: f32 = 110.0;

/// A capture's floor plan, as a grid of columns that follows its walls.
pub(super) struct Layout {
    /// This takes a surfel to a frame whose Y is up, and whose X and Z follow the walls.
    pub layout_from_surfels: Mat3,
    /// The size of the box that holds most points.
    pub extent: Vec3,
    pub bottom: End,
    pub top: End,
    /// The width of a column.
    cell: f32,
    pub size: IVec2,
    /// The columns, row after row.
    pub columns: Vec<Column>,
    /// The openings in walls that start at the bottom, and those that start at the top.
    openings: [Vec<Opening>; 2],
    least_corner: Vec2,
}

/// The outermost large horizontal plane at one end of the vertical, or else where the points end.
#[derive(Clone, Copy)]
pub(super) struct End {
    pub level: f32,
    /// The share of the plan that the plane covers.
    pub cover: f32,
}

/// What one cell of the plan holds. Bit 0 is the layer of the bottom plane.
#[derive(Clone, Copy, Default)]
pub(super) struct Column {
    pub occupied: u32,
    /// The layers that have a horizontal surface.
    pub horizontal: u32,
}

/// The mask of some layers.
pub(super) const fn layers(range: Range<u32>) -> u32 {
    ((1_u64 << range.end) - (1 << range.start)) as u32
}

impl Layout {
    pub(super) fn new(surfels: &Surfels, up: Vec3) -> Self {
        let along_walls = axes::wall_direction(&surfels.patches, up);
        let layout_from_surfels = Mat3::from_cols(along_walls, up, along_walls.cross(up)).transpose();
        let mut points = Vec::with_capacity(surfels.points.len());
        for patch in &surfels.patches {
            let facing = (0..3).find(|&axis| patch.faces(layout_from_surfels.row(axis)));
            let positions = surfels.points_of(patch).iter().map(|point| layout_from_surfels * point.position);
            points.extend(positions.map(|position| Placed { position, facing }));
        }

        let corner = |fraction: f32| {
            let coordinates = |axis: usize| Vec::from_iter(points.iter().step_by(11).map(|point| point.position[axis]));
            crate::bytes::vec3(|axis| quantile(&mut coordinates(axis), fraction))
        };
        let least = corner(0.02);
        let extent = (corner(0.98) - least).max(Vec3::splat(1e-3));
        let mut heights = Vec::from_iter(surfels.centres.iter().map(|centre| centre.dot(up)));
        let bulk = quantile(&mut heights, 0.15)..quantile(&mut heights, 0.85);
        let [bottom, top] = find_ends(&points, least, extent, bulk);

        let plan_size = 1.2 * extent.xz();
        let cell = ((top.level - bottom.level) / 14.0).clamp(plan_size.max_element() / MAX_CELLS_EACH_WAY, 1e3);
        let cell = cell.min(plan_size.max_element() / 16.0);
        let size = (plan_size / cell).ceil().as_ivec2();
        let columns = vec![Column::default(); size.element_product() as usize];
        let least_corner = least.xz() - 0.1 * extent.xz();
        let mut layout = Self {
            layout_from_surfels,
            extent,
            bottom,
            top,
            cell,
            size,
            columns,
            openings: Default::default(),
            least_corner,
        };
        for point in &points {
            layout.add(point);
        }
        let origin = (least + extent / 2.0).with_y(bottom.level - layout.layer_height() / 2.0);
        for point in &mut points {
            point.position = (point.position - origin) / layout.layer_height();
        }
        layout.openings = openings::find(&points);
        layout
    }

    /// The same capture with the opposite up.
    pub(super) fn inverted(&self) -> Self {
        let invert_end = |end: End| End { level: -end.level, ..end };
        let invert_column = |column: &Column| Column {
            occupied: column.occupied.reverse_bits(),
            horizontal: column.horizontal.reverse_bits(),
        };
        Self {
            layout_from_surfels: Mat3::from_diagonal(Vec3::new(1.0, -1.0, 1.0)) * self.layout_from_surfels,
            bottom: invert_end(self.top),
            top: invert_end(self.bottom),
            columns: self.columns.iter().map(invert_column).collect(),
            openings: [self.openings[1].clone(), self.openings[0].clone()],
            ..*self
        }
    }

    pub(super) fn up(&self) -> Vec3 {
        self.layout_from_surfels.row(1)
    }

    /// The openings in walls that reach the bottom.
    pub(super) fn openings(&self) -> &[Opening] {
        &self.openings[0]
    }

    pub(super) fn height(&self) -> f32 {
        self.top.level - self.bottom.level
    }

    pub(super) fn layer_height(&self) -> f32 {
        self.height() / (LAYERS - 1) as f32
    }

    /// How far a surfel is from the bottom to the top, from 0 to 1.
    pub(super) fn relative_height(&self, position: Vec3) -> f32 {
        (position.dot(self.up()) - self.bottom.level) / self.height()
    }

    /// How far the capture is closed both below and above, from 0 to 1.
    pub(super) fn enclosure(&self) -> f32 {
        ((self.share(Column::has_floor_and_ceiling) - 0.02) / 0.15).clamp(0.0, 1.0)
    }

    /// The column at a cell. Outside the grid it is empty.
    pub(super) fn at(&self, cell: IVec2) -> Column {
        self.index(cell).map_or_else(Column::default, |index| self.columns[index])
    }

    pub(super) fn cells(&self) -> impl Iterator<Item = IVec2> + use<> {
        let size = self.size;
        (0..size.y).flat_map(move |z| (0..size.x).map(move |x| IVec2::new(x, z)))
    }

    /// The share of the columns that hold anything which satisfy `predicate`.
    pub(super) fn share(&self, predicate: impl Fn(Column) -> bool) -> f32 {
        let used = || self.columns.iter().copied().filter(|column| column.occupied != 0);
        used().filter(|&column| predicate(column)).count() as f32 / used().count().max(1) as f32
    }

    /// The cell that holds a surfel.
    pub(super) fn cell_of(&self, position: Vec3) -> IVec2 {
        self.cell_under(self.layout_from_surfels * position)
    }

    fn cell_under(&self, placed: Vec3) -> IVec2 {
        ((placed.xz() - self.least_corner) / self.cell).floor().as_ivec2()
    }

    fn index(&self, cell: IVec2) -> Option<usize> {
        let is_inside = cell.cmpge(IVec2::ZERO).all() && cell.cmplt(self.size).all();
        is_inside.then(|| (cell.y * self.size.x + cell.x) as usize)
    }

    fn add(&mut self, point: &Placed) {
        // The outermost layers also take what lies just beyond them, since no plane is perfectly thin.
        let layer = (point.position.y - self.bottom.level) / self.layer_height() + 0.5;
        let Some(index) = self.index(self.cell_under(point.position)) else { return };
        if (-1.0..LAYERS as f32 + 1.0).contains(&layer) {
            let bit = 1 << (layer as u32).min(LAYERS - 1);
            self.columns[index].occupied |= bit;
            self.columns[index].horizontal |= if point.facing == Some(1) { bit } else { 0 };
        }
    }
}

impl Column {
    /// Whether both a floor and a ceiling were seen in the column, as they can be only from between them.
    pub(super) fn has_floor_and_ceiling(self) -> bool {
        self.horizontal & layers(0..7) != 0 && self.horizontal & layers(LAYERS - 7..LAYERS) != 0
    }

    /// Whether the column is filled from near the bottom to near the top.
    pub(super) fn is_wall(self) -> bool {
        [3..10, 10..16, 16..22, 22..29].into_iter().all(|band| (self.occupied & layers(band)).count_ones() >= 2)
    }
}

/// A surfel in the layout's frame.
pub(super) struct Placed {
    pub position: Vec3,
    /// The axis that its surface faces along, if there is one.
    pub facing: Option<usize>,
}

/// Finds the bottom and the top of the points. Nearly all lie in the box of this `least` corner and `extent`, and most at
/// the heights of the `bulk`.
fn find_ends(points: &[Placed], least: Vec3, extent: Vec3, bulk: Range<f32>) -> [End; 2] {
    let lowest = least.y - 0.15 * extent.y;
    let bin_height = 1.3 * extent.y / HEIGHT_BINS as f32;
    let mut counts = [0.0_f32; COARSE_CELLS * COARSE_CELLS];
    let mut surfaces = [0_u128; COARSE_CELLS * COARSE_CELLS];
    for point in points {
        let cell = (point.position - least).xz() / extent.xz() * COARSE_CELLS as f32;
        let bin = (point.position.y - lowest) / bin_height;
        if cell.min_element() >= 0.0 && cell.max_element() < COARSE_CELLS as f32 {
            let index = cell.y as usize * COARSE_CELLS + cell.x as usize;
            counts[index] += 1.0;
            if point.facing == Some(1) && (0.0..HEIGHT_BINS as f32).contains(&bin) {
                surfaces[index] |= 1 << bin as u32;
            }
        }
    }

    // A cell counts for more if it has more points, so that a room outweighs the view from its window.
    let total = counts.iter().map(|count| count.sqrt()).sum::<f32>().max(1.0);
    let mut cover = [0.0; HEIGHT_BINS];
    // The share of the plan whose tallest clear space starts at each bin, and the share where it ends there.
    let mut under_clear_space = [0.0; HEIGHT_BINS];
    let mut over_clear_space = [0.0; HEIGHT_BINS];
    for (count, surfaces) in counts.iter().zip(surfaces) {
        let share = count.sqrt() / total;
        add_blurred(&mut cover, surfaces, share);
        let bins = Vec::from_iter(bins_of(surfaces));
        let tallest = bins.windows(2).max_by_key(|pair| pair[1] - pair[0]);
        if let Some(&[under, over]) = tallest.filter(|pair| pair[1] - pair[0] > HEIGHT_BINS / 8) {
            add_blurred(&mut under_clear_space, 1 << under >> 1, share);
            add_blurred(&mut over_clear_space, 1 << over << 1, share);
        }
    }

    let level_of = |bin: usize| lowest + (bin as f32 + 0.5) * bin_height;
    let refined = |level: f32| {
        let heights = points.iter().filter(|point| point.facing == Some(1)).map(|point| point.position.y);
        let mut near = Vec::from_iter(heights.filter(|height| (height - level).abs() < 3.5 * bin_height));
        if near.is_empty() { level } else { quantile(&mut near, 0.5) }
    };
    let end = |outwards: f32, end_of_bulk: f32, end_of_points: f32, bounds_clear_space: &[f32]| {
        // A plane with much beyond it is a table or a landing, unless it is very large.
        let outside = |bin: usize| (level_of(bin) - end_of_bulk) * outwards / extent.y;
        let is_eligible = |&bin: &usize| {
            let is_near_the_end = (end_of_points - level_of(bin)) * outwards < 0.45 * extent.y && outside(bin) > -0.03;
            let is_on_this_side = (level_of(bin) - bulk.start.midpoint(bulk.end)) * outwards > 0.0;
            cover[bin]
                >= if is_near_the_end {
                    LEAST_COVER
                } else if is_on_this_side {
                    LARGE_COVER
                } else {
                    f32::INFINITY
                }
        };
        // Of two planes of about one size, the outer is the floor or the ceiling, unless it is far out, as a canopy is.
        let preference = |bin: usize| (1.0 + 2.5 * outside(bin).min(0.2 - outside(bin))).max(0.3);
        let rating = |bin: usize| (cover[bin] + 2.0 * bounds_clear_space[bin]) * preference(bin);
        let best = (0..HEIGHT_BINS).filter(is_eligible).max_by(|&a, &b| rating(a).total_cmp(&rating(b)));
        best.map_or(End { level: end_of_points, cover: 0.0 }, |bin| End {
            level: refined(level_of(bin)),
            cover: cover[bin],
        })
    };
    let bottom = end(-1.0, bulk.start, least.y, &under_clear_space);
    let top = end(1.0, bulk.end, least.y + extent.y, &over_clear_space);
    // Nearly bare ground is found from both ends, and is only one of them.
    if top.level - bottom.level < 0.25 * extent.y {
        let reach = |from: End, way: f32| End { level: from.level + way * extent.y, cover: 0.0 };
        let is_at_bottom = bottom.level + top.level < 2.0 * least.y + extent.y;
        return if is_at_bottom { [bottom, reach(bottom, 1.0)] } else { [reach(top, -1.0), top] };
    }
    [bottom, top]
}

fn bins_of(mask: u128) -> impl Iterator<Item = usize> {
    let masks = std::iter::successors(Some(mask), |mask| Some(mask & mask.wrapping_sub(1)));
    masks.take_while(|&mask| mask != 0).map(|mask| mask.trailing_zeros() as usize)
}

/// Adds `share` to each bin that is in the mask or next to it, and half of that to the bins next to those.
fn add_blurred(histogram: &mut [f32], mut mask: u128, share: f32) {
    for _ in 0..2 {
        mask |= mask << 1 | mask >> 1;
        for bin in bins_of(mask) {
            histogram[bin] += 0.5 * share;
        }
    }
}
