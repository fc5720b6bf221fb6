//! Stores solid space as a floor plan of columns, each with a list of solid spans.

use enfilade_messages::geometry::Bounds;
use glam::{Affine3A, IVec2, Vec2, Vec3, Vec3Swizzles};

const MAX_COLUMNS: f32 = 2_000_000.0;
/// How far the grid reaches beyond the splats' centres, in metres, to hold their extents.
const MARGIN: f32 = 0.5;

pub(super) const SIDES: [IVec2; 4] = [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y];

/// A solid stretch of a column, in metres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Span {
    pub bottom: f32,
    pub top: f32,
    pub role: SpanRole,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum SpanRole {
    Surface,
    /// The span's top can be walked to from the spawn, so its height is kept more precisely.
    Floor,
    /// The span blocks a column in which nothing was captured.
    Fence,
}

impl Span {
    pub(super) fn new(bottom: f32, top: f32) -> Self {
        Self { bottom, top, role: SpanRole::Surface }
    }

    pub(super) fn overlaps(&self, bottom: f32, top: f32) -> bool {
        self.bottom < top && self.top > bottom
    }
}

/// A grid over X and Z. Each column's spans are apart, and in order from the lowest.
pub(super) struct Columns {
    /// The width of a column, in metres.
    pub cell: f32,
    /// The grid's least corner.
    pub min: Vec3,
    pub height: f32,
    pub size: IVec2,
    spans: Vec<Vec<Span>>,
}

impl Columns {
    /// Makes empty columns over `region`, or `None` if the region is empty. The columns are `finest_cell` wide, unless
    /// that would make too many.
    pub(super) fn around(region: Bounds, finest_cell: f32) -> Option<Self> {
        let extent = Some(region.size().as_vec3() + 2.0 * MARGIN).filter(|extent| extent.is_finite())?;
        let cell = (extent.xz().element_product() / MAX_COLUMNS).sqrt().max(finest_cell);
        let size = (extent.xz() / cell).ceil().as_ivec2();
        let spans = vec![Vec::new(); size.element_product() as usize];
        Some(Self { cell, min: region.min.as_vec3() - MARGIN, height: extent.y, size, spans })
    }

    /// Every column, row by row.
    pub(super) fn all(&self) -> impl Iterator<Item = IVec2> + use<> {
        let size = self.size;
        (0..size.y).flat_map(move |z| (0..size.x).map(move |x| IVec2::new(x, z)))
    }

    /// A column's index in [`Self::all`], if the column is in the grid.
    pub(super) fn index(&self, column: IVec2) -> Option<usize> {
        (column.cmpge(IVec2::ZERO) & column.cmplt(self.size))
            .all()
            .then(|| (column.y * self.size.x + column.x) as usize)
    }

    /// A column's spans; none outside the grid.
    pub(super) fn at(&self, column: IVec2) -> &[Span] {
        self.index(column).map_or(&[], |index| &self.spans[index])
    }

    pub(super) fn at_mut(&mut self, column: IVec2) -> &mut Vec<Span> {
        let index = self.index(column).expect("the column is in the grid");
        &mut self.spans[index]
    }

    /// The column that holds a point of the plan.
    pub(super) fn under(&self, point: Vec2) -> IVec2 {
        ((point - self.min.xz()) / self.cell).floor().as_ivec2()
    }

    pub(super) fn centre(&self, column: IVec2) -> Vec2 {
        self.min.xz() + (column.as_vec2() + 0.5) * self.cell
    }

    /// Whether a column has anything solid between two heights.
    pub(super) fn is_solid(&self, column: IVec2, bottom: f32, top: f32) -> bool {
        self.at(column).iter().any(|span| span.overlaps(bottom, top))
    }

    /// Numbers all spans in one sequence. Element `i` is the number of the first span of column `i`, and the last
    /// element is the total.
    pub(super) fn span_offsets(&self) -> Vec<usize> {
        let ends = self.spans.iter().scan(0, |end, spans| {
            *end += spans.len();
            Some(*end)
        });
        std::iter::once(0).chain(ends).collect()
    }

    /// The columns that pass through a unit cube, each with the heights at which it enters and leaves.
    pub(super) fn through(&self, cube_from_grid: Affine3A) -> Vec<(IVec2, f32, f32)> {
        let grid_from_cube = cube_from_grid.inverse();
        let middle = grid_from_cube.translation.xz();
        let reach = (grid_from_cube.matrix3.abs() * Vec3::splat(0.5)).xz();
        let least = self.under(middle - reach).max(IVec2::ZERO);
        let most = self.under(middle + reach).min(self.size - 1);
        let rise = cube_from_grid.transform_vector3(Vec3::Y);
        let crossing = |column: IVec2| {
            let centre = self.centre(column);
            let foot = cube_from_grid.transform_point3(Vec3::new(centre.x, 0.0, centre.y));
            // The heights at which the column crosses each pair of faces; infinite for faces that it runs along.
            let one = (-0.5 - foot) / rise;
            let other = (0.5 - foot) / rise;
            let enter = one.min(other).max_element();
            let leave = one.max(other).min_element();
            (enter < leave).then_some((column, enter, leave))
        };
        (least.y..=most.y)
            .flat_map(|z| (least.x..=most.x).map(move |x| IVec2::new(x, z)))
            .filter_map(crossing)
            .collect()
    }

    /// Adds a span that overlaps none of a column's own.
    pub(super) fn insert(&mut self, column: IVec2, span: Span) {
        let spans = self.at_mut(column);
        spans.insert(spans.partition_point(|other| other.top < span.top), span);
    }

    /// Empties a column between two heights.
    pub(super) fn cut(&mut self, column: IVec2, bottom: f32, top: f32) {
        let ends =
            |span: &Span| [Span { top: span.top.min(bottom), ..*span }, Span { bottom: span.bottom.max(top), ..*span }];
        if bottom < top {
            let spans = self.at_mut(column);
            *spans = spans.iter().flat_map(ends).filter(|span| span.bottom < span.top).collect();
        }
    }
}
