//! Finds doorways: openings in a wall that reach the floor and end at a lintel.

use glam::IVec2;

use super::layout::{Column, LAYERS, Layout, layers};

/// The lowest layers hold the floor itself.
const FLOOR_LAYERS: u32 = 3;
/// A door's width over its height lies in this range.
const PROPORTIONS: std::ops::Range<f32> = 0.2..0.7;

/// The height of each doorway's lintel above the bottom.
pub(super) fn lintel_heights(layout: &Layout) -> Vec<f32> {
    let mut heights = Vec::new();
    for jamb in layout.cells().filter(|&cell| layout.at(cell).occupied.count_ones() >= 5) {
        for along in [IVec2::X, IVec2::Y] {
            heights.extend(doorway_beside(layout, jamb, along));
        }
    }
    heights
}

/// The lowest layer above the floor that holds anything.
fn headroom(column: Column) -> u32 {
    (column.occupied & !layers(0..FLOOR_LAYERS)).trailing_zeros()
}

/// The height of the doorway that starts at `jamb` and runs `along` a wall, if there is one.
fn doorway_beside(layout: &Layout, jamb: IVec2, along: IVec2) -> Option<f32> {
    let is_under_lintel = |cell: &IVec2| (8..LAYERS - 3).contains(&headroom(layout.at(*cell)));
    let opening = Vec::from_iter((1..).map(|step| jamb + along * step).take_while(is_under_lintel));
    let mut lintels = Vec::from_iter(opening.iter().map(|&cell| headroom(layout.at(cell))));
    lintels.sort_unstable();
    let lintel = *lintels.get(lintels.len() / 2)?;
    let height = lintel as f32 * layout.layer_height();
    let width = (opening.len() as f32 + 0.7) * layout.cell;

    let beside_opening = layers(FLOOR_LAYERS..lintel);
    let is_jamb = |cell: IVec2, outwards: IVec2| {
        let occupied = layout.at(cell).occupied | layout.at(cell + outwards).occupied;
        5 * (occupied & beside_opening).count_ones() >= 3 * beside_opening.count_ones()
    };
    // One can walk through a door, which tells it from a corridor under a low ceiling and from a niche.
    let middle = opening[opening.len() / 2];
    let is_clear = |side: IVec2| (1..=3).any(|step| headroom(layout.at(middle + side * step)) > lintel + 1);
    let is_doorway = opening.len() >= 2
        && PROPORTIONS.contains(&(width / height))
        && lintel - lintels[lintels.len() / 4] <= 2
        && is_jamb(jamb, -along)
        && is_jamb(jamb + along * (opening.len() as i32 + 1), along)
        && is_clear(along.perp())
        && is_clear(-along.perp());
    is_doorway.then_some(height)
}
