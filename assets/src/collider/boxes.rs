//! Greedily merges the spans of neighbouring columns into boxes.

use enfilade_messages::place::SolidBox;
use glam::{IVec2, Quat, Vec3};

use super::columns::{Columns, Span, SpanRole};

/// How far a box's top may be from that of a span that is walked on, in metres.
const FLOOR_TOLERANCE: f32 = 0.02;
/// How far a box's top or bottom may be from any other end of a span, in metres.
const TOLERANCE: f32 = 0.07;

/// Boxes that cover every span, in the grid's frame.
pub(super) fn merge(columns: &Columns) -> Vec<SolidBox> {
    let span_offsets = columns.span_offsets();
    let mut merger = Merger { columns, covered: vec![false; span_offsets[span_offsets.len() - 1]], span_offsets };
    let mut boxes = Vec::new();
    for column in columns.all() {
        for (index, seed) in columns.at(column).iter().enumerate() {
            if !merger.covered[merger.span_id(column, index)] {
                boxes.push(merger.grow(column, seed));
            }
        }
    }
    boxes
}

struct Merger<'a> {
    columns: &'a Columns,
    span_offsets: Vec<usize>,
    /// Whether a box covers each span yet, indexed by [`Self::span_id`].
    covered: Vec<bool>,
}

impl Merger<'_> {
    fn span_id(&self, column: IVec2, span: usize) -> usize {
        self.columns.index(column).map_or(0, |index| self.span_offsets[index] + span)
    }

    /// Grows a box from one span, a row or a column at a time.
    fn grow(&mut self, start: IVec2, seed: &Span) -> SolidBox {
        let mut least = start;
        let mut most = start;
        let mut tops = self.cover_strip(seed, start, start).expect("a span matches itself");
        let mut directions = vec![IVec2::X, IVec2::Y, IVec2::NEG_X];
        while !directions.is_empty() {
            directions.retain(|&direction| {
                let grown_least = least.min(least + direction);
                let grown_most = most.max(most + direction);
                let (strip_least, strip_most) = match direction {
                    IVec2::X => (grown_least.with_x(grown_most.x), grown_most),
                    IVec2::Y => (grown_least.with_y(grown_most.y), grown_most),
                    _ => (grown_least, grown_most.with_x(grown_least.x)),
                };
                let Some(newly_covered) = self.cover_strip(seed, strip_least, strip_most) else { return false };
                tops.extend(newly_covered);
                least = grown_least;
                most = grown_most;
                true
            });
        }
        let top = tops.iter().map(|&top| f64::from(top)).sum::<f64>() / tops.len() as f64;
        let corner = |column, y, outward: f32| {
            let plan = self.columns.centre(column) + outward * self.columns.cell;
            Vec3::new(plan.x, y, plan.y)
        };
        let min = corner(least, seed.bottom, -0.5);
        let max = corner(most, (top as f32).max(seed.bottom + 0.01), 0.5);
        SolidBox {
            centre: min.midpoint(max),
            half_size: (max - min) / 2.0,
            rotation: Quat::IDENTITY,
            is_fence: seed.role == SpanRole::Fence,
        }
    }

    /// Extends a box like `seed` over a strip of columns, and returns the tops of the spans that this newly covers.
    /// Returns `None` if the box does not fit inside every column, or would cover nothing new.
    ///
    /// Boxes may overlap, which lets a floor run on under a wall's ragged foot.
    fn cover_strip(&mut self, seed: &Span, least: IVec2, most: IVec2) -> Option<Vec<f32>> {
        let mut newly_covered = Vec::new();
        for column in (least.y..=most.y).flat_map(|z| (least.x..=most.x).map(move |x| IVec2::new(x, z))) {
            let slack = |span: &Span| if span.role == SpanRole::Floor { FLOOR_TOLERANCE } else { TOLERANCE };
            let matches = |span: &Span| {
                (span.top - seed.top).abs() <= slack(span) && (span.bottom - seed.bottom).abs() <= TOLERANCE
            };
            let holds = |span: &Span| span.top >= seed.top - slack(span) && span.bottom <= seed.bottom + TOLERANCE;
            let spans = self.columns.at(column);
            let fresh =
                (0..spans.len()).find(|&index| matches(&spans[index]) && !self.covered[self.span_id(column, index)]);
            match fresh {
                Some(index) => newly_covered.push((self.span_id(column, index), spans[index].top)),
                None if spans.iter().any(holds) => {}
                None => return None,
            }
        }
        for &(id, _) in &newly_covered {
            self.covered[id] = true;
        }
        (!newly_covered.is_empty()).then(|| newly_covered.into_iter().map(|(_, top)| top).collect())
    }
}
