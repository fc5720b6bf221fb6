//! A capture seen with one direction as its up: its lowest and highest large planes, and what fills the space between.

use std::ops::Range;

use glam::{IVec2, Mat3, Vec2, Vec3, Vec3Swizzles};

use super::axes;
use super::ends::{self, End};
use super::openings::{self, Opening};
use super::surfels::Surfels;
use crate::stats::quantile;

/// The space from the bottom to the top is cut into this many layers, and each layer is one bit of a [`Column`].
pub(super) const LAYERS: u32 = 32;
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
        let [bottom, top] = ends::find(&points, least, extent, bulk);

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

    /// The capture's layout with the opposite up.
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
            self.columns[index].horizontal |= if point.is_horizontal() { bit } else { 0 };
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
    /// The axis that the surfel's surface faces along, if there is one.
    pub facing: Option<usize>,
}

impl Placed {
    pub(super) fn is_horizontal(&self) -> bool {
        self.facing == Some(1)
    }
}
