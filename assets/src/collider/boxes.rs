//! Merges spans into boxes, greedily.

use enfilade_messages::place::SolidBox;
use glam::{IVec2, Quat, Vec3};

use super::columns::{Columns, Role, Span};

/// How far a box's top may be from that of a span that is walked on, in metres.
const FLOOR_TOLERANCE: f32 = 0.02;
/// The same for any other end of a span.
const TOLERANCE: f32 = 0.07;

/// Boxes that cover every span, in the grid's frame.
pub(super) fn merge(columns: &Columns) -> Vec<SolidBox> {
    let numbering = columns.numbering();
    let mut merger = Merger { columns, covered: vec![false; numbering[numbering.len() - 1]], numbering };
    let mut boxes = Vec::new();
    for column in columns.all() {
        for (index, seed) in columns.at(column).iter().enumerate() {
            if !merger.covered[merger.number(column, index)] {
                boxes.push(merger.grow(column, seed));
            }
        }
    }
    boxes
}

struct Merger<'a> {
    columns: &'a Columns,
    numbering: Vec<usize>,
    covered: Vec<bool>,
}

impl Merger<'_> {
    fn number(&self, column: IVec2, span: usize) -> usize {
        self.columns.index(column).map_or(0, |index| self.numbering[index] + span)
    }

    /// Grows a box from one span, a row or a column at a time.
    fn grow(&mut self, start: IVec2, seed: &Span) -> SolidBox {
        let mut least = start;
        let mut most = start;
        let mut tops = self.claim(seed, start, start).expect("a span matches itself");
        let mut directions = vec![IVec2::X, IVec2::Y, IVec2::NEG_X];
        while !directions.is_empty() {
            directions.retain(|&direction| {
                let grown_least = least.min(least + direction);
                let grown_most = most.max(most + direction);
                let strip = match direction {
                    IVec2::X => (grown_least.with_x(grown_most.x), grown_most),
                    IVec2::Y => (grown_least.with_y(grown_most.y), grown_most),
                    _ => (grown_least, grown_most.with_x(grown_least.x)),
                };
                let Some(claimed) = self.claim(seed, strip.0, strip.1) else { return false };
                tops.extend(claimed);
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
            is_fence: seed.role == Role::Fence,
        }
    }

    /// If a box like `seed` fits inside every column of a strip, and would cover something new there, covers that
    /// and returns its tops. Boxes may overlap, which lets a floor run on under a wall's ragged foot.
    fn claim(&mut self, seed: &Span, least: IVec2, most: IVec2) -> Option<Vec<f32>> {
        let mut claimed = Vec::new();
        for column in (least.y..=most.y).flat_map(|z| (least.x..=most.x).map(move |x| IVec2::new(x, z))) {
            let slack = |span: &Span| if span.role == Role::Floor { FLOOR_TOLERANCE } else { TOLERANCE };
            let matches = |span: &Span| {
                (span.top - seed.top).abs() <= slack(span) && (span.bottom - seed.bottom).abs() <= TOLERANCE
            };
            let holds = |span: &Span| span.top >= seed.top - slack(span) && span.bottom <= seed.bottom + TOLERANCE;
            let spans = self.columns.at(column);
            let fresh =
                (0..spans.len()).find(|&index| matches(&spans[index]) && !self.covered[self.number(column, index)]);
            match fresh {
                Some(index) => claimed.push((self.number(column, index), spans[index].top)),
                None if spans.iter().any(holds) => {}
                None => return None,
            }
        }
        claimed.iter().for_each(|&(number, _)| self.covered[number] = true);
        (!claimed.is_empty()).then(|| claimed.into_iter().map(|(_, top)| top).collect())
    }
}
