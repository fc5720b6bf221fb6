//! Interpolates a floor between the points of a sparse point cloud.
//!
//! A splat says how far its surface extends, and a point does not: a lidar leaves metres between its rings, and nothing
//! at all under its own tripod. So the lowest points are sieved for ground with a slope filter, and ground is
//! interpolated wherever it lies on both sides of a gap.

use enfilade_messages::splat::SplatCloud;
use glam::{Affine3A, IVec2, Vec3Swizzles};
use rayon::prelude::*;

use super::columns::{Columns, Span};

/// The width of a cell of the ground's grid, in columns.
const COLUMNS_PER_CELL: i32 = 4;
/// The slope filter looks this many cells each way.
const FILTER_RADIUS: i32 = 7;
/// Two points of one ground differ in height by at most this many metres, plus this slope.
const ROUGHNESS: f32 = 0.07;
const SLOPE: f32 = 0.12;
/// A gap this many cells wide is bridged if ground lies on both sides of it, and a wide one if it lies all round.
const NARROW_GAP: i32 = 8;
const WIDE_GAP: i32 = 36;
const DIRECTIONS: [IVec2; 4] = [IVec2::X, IVec2::Y, IVec2::ONE, IVec2::new(1, -1)];

/// A grid of heights, in which some cells have none.
struct HeightMap {
    size: IVec2,
    cell: f32,
    heights: Vec<Option<f32>>,
}

pub(super) fn interpolate_floor(columns: &mut Columns, cloud: &SplatCloud, grid_from_cloud: Affine3A) {
    let lowest = HeightMap::lowest_points(columns, cloud, grid_from_cloud);
    let ground = lowest.map(|cell| lowest.at(cell).filter(|&level| lowest.is_ground(cell, level)));
    let filled = ground.map(|cell| ground.interpolate(cell, lowest.at(cell)));
    for column in columns.all() {
        // The outermost columns stay empty, so that they become the fence.
        let is_inside = column.min_element() > 0 && column.cmplt(columns.size - 1).all();
        let Some(level) = filled.at(column / COLUMNS_PER_CELL).filter(|_| is_inside) else { continue };
        if !columns.is_solid(column, level - 0.3, level + 0.1) {
            columns.insert(column, Span::new(level - 0.02, level));
        }
    }
}

impl HeightMap {
    fn lowest_points(columns: &Columns, cloud: &SplatCloud, grid_from_cloud: Affine3A) -> Self {
        let size = columns.size / COLUMNS_PER_CELL + 1;
        let heights = vec![None; size.element_product() as usize];
        let mut lowest = Self { size, cell: columns.cell * COLUMNS_PER_CELL as f32, heights };
        for chunk in &cloud.chunks {
            for packed in &cloud.splats[chunk.range()] {
                let point = grid_from_cloud.transform_point3(chunk.position_of(packed));
                let cell = columns.under(point.xz()).div_euclid(IVec2::splat(COLUMNS_PER_CELL));
                let is_in_reach = (0.0..columns.height).contains(&(point.y - columns.min.y));
                if let Some(index) = lowest.index(cell).filter(|_| is_in_reach) {
                    lowest.heights[index] =
                        Some(lowest.heights[index].map_or(point.y, |level: f32| level.min(point.y)));
                }
            }
        }
        lowest
    }

    fn index(&self, cell: IVec2) -> Option<usize> {
        let is_inside = cell.min_element() >= 0 && cell.cmplt(self.size).all();
        is_inside.then(|| (cell.y * self.size.x + cell.x) as usize)
    }

    fn at(&self, cell: IVec2) -> Option<f32> {
        self.heights[self.index(cell)?]
    }

    fn map(&self, height_of: impl Fn(IVec2) -> Option<f32> + Sync) -> Self {
        let cells = (0..self.size.element_product()).into_par_iter();
        let heights = cells.map(|index| height_of(IVec2::new(index % self.size.x, index / self.size.x))).collect();
        Self { heights, ..*self }
    }

    fn tolerance(&self, offset: IVec2) -> f32 {
        ROUGHNESS + SLOPE * offset.as_vec2().length() * self.cell
    }

    /// Whether a cell's lowest point has many neighbours at its level, and few below. A stray point has none at its
    /// level, and a table has many below.
    fn is_ground(&self, cell: IVec2, level: f32) -> bool {
        let mut beside = 0;
        let mut below = 0;
        for z in -FILTER_RADIUS..=FILTER_RADIUS {
            for x in -FILTER_RADIUS..=FILTER_RADIUS {
                let offset = IVec2::new(x, z);
                let Some(other) = self.at(cell + offset) else { continue };
                beside += u32::from((other - level).abs() < ROUGHNESS + 0.3 * (self.tolerance(offset) - ROUGHNESS));
                below += u32::from(level - other > self.tolerance(offset));
            }
        }
        beside >= 5 && 5 * below < beside
    }

    /// The ground's height at a cell: interpolated between the ground on opposite sides, or else the cell's own.
    /// `lowest` is the cell's lowest point.
    fn interpolate(&self, cell: IVec2, lowest: Option<f32>) -> Option<f32> {
        // The ceiling over a hole in the floor passes for ground, so ground at the cell's own level is passed over.
        let own = self.at(cell);
        let is_under_own = |level: f32| own.is_none_or(|own| level < own - 1.5);
        let mut levels = Vec::new();
        let mut narrowest = WIDE_GAP;
        for direction in DIRECTIONS {
            let ground_towards = |side: IVec2| {
                let ground = |steps: i32| Some((steps, self.at(cell + side * steps)?));
                (1..WIDE_GAP).filter_map(ground).find(|&(_, level)| is_under_own(level))
            };
            let Some((back, from)) = ground_towards(-direction) else { continue };
            let Some((ahead, to)) = ground_towards(direction) else { continue };
            let width = back + ahead;
            let level = from + (to - from) * back as f32 / width as f32;
            let is_over_a_drop = lowest.is_some_and(|lowest| lowest < level - 0.3);
            if width <= WIDE_GAP && (to - from).abs() < self.tolerance(direction * width) && !is_over_a_drop {
                levels.push((width, level));
                narrowest = narrowest.min(width);
            }
        }
        let is_bridged = (narrowest <= NARROW_GAP && own.is_none()) || levels.len() >= 2;
        let total = levels.iter().map(|&(width, _)| 1.0 / width as f32).sum::<f32>();
        let mean = levels.iter().map(|&(width, level)| level / width as f32).sum::<f32>() / total;
        if is_bridged { Some(mean) } else { own }
    }
}
