//! The evidence that a capture is a place, seen from within, and not an object, seen from around it.

use enfilade_messages::maths::PortableMaths;
use glam::{IVec2, Vec3, Vec3Swizzles};

use super::cues::{Cues, cues_of, flat_share, mean};
use super::layout::{Column, LAYERS, Layout, layers};
use super::surfels::Surfels;
use crate::stats::quantile;

/// The cues for a capture that stands as `layout` has it. `up_cues` are those for that up.
pub(super) fn place_cues(surfels: &Surfels, layout: &Layout, up_cues: &Cues, spread: f32) -> Cues {
    let mut distances = Vec::from_iter(surfels.patches.iter().map(|patch| patch.centre.length()));
    let tail = quantile(&mut distances, 0.97) / quantile(&mut distances, 0.5).max(1e-6);
    let backdrop = surfels.backdrop.len() as f32 / 4096.0;
    let follows_walls = |normal: Vec3| f32::from((layout.layout_from_surfels * normal).abs().max_element() > 0.99);
    let uneven_density = mean(surfels.patches.iter().map(|patch| (patch.weight.portable_ln().abs(), 1.0)));
    let length_in_file = layout.extent.xz().max_element() * spread;
    let has_clutter = |column: Column| !column.is_wall() && column.occupied & layers(4..LAYERS / 2) != 0;
    let shell = 5.0 * share_of_bare_edge(layout).portable_powi(2) * layout.top.cover.sqrt();
    let tapering_shell = shell * 6.0 * narrowing(layout) * layout.top.cover.sqrt();

    let mut cues = cues_of(&[
        ("constant", 1.0),
        ("flat surfaces", 3.0 * flat_share(surfels, |_| 1.0)),
        ("square surfaces", 3.0 * flat_share(surfels, follows_walls).sqrt()),
        ("far outskirts", 2.0 * tail.max(1.0).portable_ln()),
        ("backdrop", 2.0 * backdrop.sqrt()),
        ("uneven density", 3.0 * uneven_density),
        ("length in the file", (length_in_file / 3.0).portable_ln().clamp(0.0, 1.2)),
        ("floor", 2.0 * layout.bottom.cover.sqrt()),
        ("ceiling", 2.0 * layout.top.cover.sqrt()),
        ("clutter", 3.0 * layout.share(has_clutter).sqrt()),
        ("floor under the ceiling", 2.0 * layout.share(Column::has_floor_and_ceiling).sqrt()),
        ("enclosed floor", 3.0 * share_of_enclosed_floor(layout, layers(4..20)).sqrt()),
        ("enclosed floor with no roof", 5.0 * share_of_enclosed_floor(layout, layers(4..LAYERS)).sqrt()),
        ("a shell on the ground", shell),
        (
            "a tapering shell on the ground",
            6.0 * tapering_shell.portable_powi(2) / (tapering_shell.portable_powi(2) + 1.0),
        ),
        ("solid in the middle", 3.0 * central_share(surfels, layout)),
        ("doors", up_cues["clearest door"].abs() / 2.0),
    ]);
    for name in ["width over height", "length over height", "walls from end to end", "vertical surfaces", "prior"] {
        cues.insert(name, up_cues[name]);
    }
    cues
}

/// The share of the plan that is floor, with some layers `clear` over it and things on opposite sides. The
/// ground round an object has none.
fn share_of_enclosed_floor(layout: &Layout, clear: u32) -> f32 {
    let is_raised = |cell: IVec2| layout.at(cell).occupied & layers(4..20) != 0;
    let is_floor =
        |cell: &IVec2| layout.at(*cell).occupied & layers(0..2) != 0 && layout.at(*cell).occupied & clear == 0;
    let is_enclosed = |cell: &IVec2| {
        let is_blocked = |side: IVec2| (1..layout.size.max_element()).any(|step| is_raised(cell + side * step));
        [IVec2::X, IVec2::Y].into_iter().any(|side| is_blocked(side) && is_blocked(-side))
    };
    let enclosed = layout.cells().step_by(7).filter(is_floor).filter(is_enclosed).count();
    7.0 * enclosed as f32 / layout.columns.iter().filter(|column| column.occupied != 0).count().max(1) as f32
}

/// How much less of the plan the upper part spans than the lower, from 0 to 0.5. A room's walls go straight up.
fn narrowing(layout: &Layout) -> f32 {
    let area_of = |band: u32| {
        let cells = Vec::from_iter(layout.cells().filter(|&cell| layout.at(cell).occupied & band != 0));
        let span = |axis: usize| {
            let mut coordinates = Vec::from_iter(cells.iter().map(|cell| cell[axis] as f32));
            quantile(&mut coordinates, 0.95) - quantile(&mut coordinates, 0.05) + 1.0
        };
        span(0) * span(1)
    };
    let lower = area_of(layers(5..14));
    let upper = area_of(layers(23..29));
    (1.0 - upper / lower).clamp(0.0, 0.5)
}

/// The share of the plan's outline that is bare ground. A room's floor ends at its walls, and the ground under a car
/// goes on past its sides.
fn share_of_bare_edge(layout: &Layout) -> f32 {
    let outermost = |start: IVec2, inwards: IVec2| {
        let mut columns = (0..layout.size.max_element()).map(|step| layout.at(start + inwards * step));
        columns.find(|column| column.occupied != 0)
    };
    let last = layout.size - 1;
    let across = (0..layout.size.y).flat_map(|z| [(IVec2::new(0, z), IVec2::X), (last.with_y(z), IVec2::NEG_X)]);
    let along = (0..layout.size.x).flat_map(|x| [(IVec2::new(x, 0), IVec2::Y), (last.with_x(x), IVec2::NEG_Y)]);
    let edge = across.chain(along).filter_map(|(start, inwards)| outermost(start, inwards));
    mean(edge.map(|column| (f32::from(column.occupied & !layers(0..3) == 0), 1.0)))
}

/// The share of what rises above the bottom that is in the middle of the plan, where an object stands and a room is empty.
fn central_share(surfels: &Surfels, layout: &Layout) -> f32 {
    let raised = surfels.patches.iter().filter(|patch| (0.15..0.85).contains(&layout.relative_height(patch.centre)));
    let is_central = |position| {
        let offset = layout.cell_of(position).as_vec2() / layout.size.as_vec2() - 0.5;
        offset.abs().max_element() < 0.27
    };
    mean(raised.map(|patch| (is_central(patch.centre).into(), patch.weight)))
}
