//! The evidence that a direction is up.
//!
//! Each cue is a number of about unit size. None is trusted alone, and none has a threshold that decides anything: the
//! [model](super::model) weighs them all. A cue for the axis is the same for both of its ends, and a cue for the sign
//! changes sign with it.

use std::collections::BTreeMap;

use enfilade_messages::maths::PortableMaths;
use glam::{IVec2, Vec3, Vec3Swizzles};

use super::axes::within;
use super::colour;
use super::layout::{Column, LAYERS, Layout, layers};
use super::surfels::{Patch, Point, Surfels};

/// Numbers by name. The names are those in `weights.json`.
pub type Cues = BTreeMap<&'static str, f32>;

/// Makes cues of named values. `Cues::from` would compile a sort for each length of array.
pub(super) fn cues_of(values: &[(&'static str, f32)]) -> Cues {
    values.iter().copied().collect()
}

/// The cues for the layout's up, and for the opposite direction. `spread` is the surfels' unit, in the file's units.
pub(super) fn for_both_ends(surfels: &Surfels, layout: &Layout, spread: f32) -> [Cues; 2] {
    let mut of_axis = orientation_cues(surfels, layout);
    of_axis.extend(shape_cues(surfels, layout, spread));
    of_axis.extend(colour::axis_cues(surfels, layout));

    let mut of_sign = gradient_cues(surfels, layout);
    of_sign.extend(colour::sign_cues(surfels, layout));
    let if_inverted = support_cues(&layout.inverted());
    for (name, value) in support_cues(layout) {
        of_sign.insert(name, value - if_inverted[name]);
    }
    [1.0, -1.0].map(|sign| {
        let signed = of_sign.iter().map(|(&name, value)| (name, sign * value));
        of_axis.clone().into_iter().chain(signed).collect()
    })
}

/// The weighted mean of some values, or 0 if there are none.
pub(super) fn mean(weighted: impl Iterator<Item = (f32, f32)>) -> f32 {
    let mut sum = 0.0;
    let mut total = 0.0;
    for (value, weight) in weighted {
        sum += value * weight;
        total += weight;
    }
    if total > 0.0 { sum / total } else { 0.0 }
}

/// The share of the surface that is flat and satisfies `kernel`, which is given a normal.
pub(super) fn flat_share(surfels: &Surfels, kernel: impl Fn(Vec3) -> f32) -> f32 {
    mean(surfels.patches.iter().map(|patch| (patch.flatness * kernel(patch.normal), patch.weight)))
}

/// Gravity makes surfaces horizontal or vertical, and leaves them free to turn about the vertical.
fn orientation_cues(surfels: &Surfels, layout: &Layout) -> Cues {
    let share = |kernel: &dyn Fn(Vec3) -> f32| {
        flat_share(surfels, |normal| kernel((layout.layout_from_surfels * normal).powf(2.0))).sqrt()
    };
    let turned = |squares: Vec3| within(6.0, squares.y) * (1.0 - within(15.0, squares.xz().min_element()));
    let exactly_square = |squares: Vec3| within(3.0, squares.y.min(1.0 - squares.y));
    let along_axis =
        surfels.edges.iter().map(|edge| within(10.0, 1.0 - edge.dot(layout.up()).portable_powi(2))).sum::<f32>();
    let level_edges = surfels.edges.iter().map(|edge| within(6.0, edge.dot(layout.up()).portable_powi(2))).sum::<f32>();
    let edges = surfels.edges.len() as f32 + 200.0;
    cues_of(&[
        ("horizontal surfaces", 3.0 * share(&|squares| within(5.0, 1.0 - squares.y))),
        ("large horizontal surfaces", 8.0 * share(&|squares| within(5.0, 1.0 - squares.y)).portable_powi(2)),
        ("nearly horizontal surfaces", 3.0 * share(&|squares| within(30.0, 1.0 - squares.y))),
        ("vertical surfaces", 3.0 * share(&|squares| within(4.0, squares.y))),
        ("exactly square surfaces", 3.0 * (share(&exactly_square) + 0.03).portable_ln()),
        ("turned vertical surfaces", 6.0 * share(&turned)),
        ("slanted surfaces", 3.0 * share(&|squares| f32::from((0.02..0.7).contains(&squares.y)))),
        ("vertical edges", 4.0 * (along_axis / edges).sqrt()),
        ("horizontal edges", 4.0 * (level_edges / edges).sqrt()),
    ])
}

/// Places are wider than they are tall, and end in a floor and often a ceiling.
fn shape_cues(surfels: &Surfels, layout: &Layout, spread: f32) -> Cues {
    let ratio = |width: f32| (width / layout.extent.y).portable_ln().clamp(-1.2, 1.2);
    let is_beyond = |patch: &Patch| !(-0.1..1.1).contains(&layout.relative_height(patch.centre));
    let beyond = mean(surfels.patches.iter().map(|patch| (is_beyond(patch).into(), patch.weight)));
    let metres_from_room_height = (layout.height() * spread / 2.75).portable_ln() / 0.2;
    let interior = layers(3..LAYERS - 3);
    cues_of(&[
        ("width over height", ratio(layout.extent.xz().min_element())),
        ("length over height", ratio(layout.extent.xz().max_element())),
        ("larger end plane", 2.0 * layout.bottom.cover.max(layout.top.cover)),
        ("smaller end plane", 2.0 * layout.bottom.cover.min(layout.top.cover)),
        ("beyond the ends", 3.0 * beyond.sqrt()),
        ("walls from end to end", 3.0 * layout.share(Column::is_wall).sqrt()),
        ("clear from end to end", 2.0 * layout.share(|column| column.occupied & interior == 0)),
        ("planes midway", 3.0 * layout.share(|column| column.horizontal & layers(13..19) != 0).sqrt()),
        ("a room's height in metres", (-0.5 * metres_from_room_height.portable_powi(2)).portable_exp()),
    ])
}

/// Things stand on the floor, tables are at one height, and doors reach down. The inverted layout's are subtracted.
fn support_cues(layout: &Layout) -> Cues {
    let away_from_walls = |predicate: &dyn Fn(Column) -> bool| {
        3.0 * (layout.share(|column| !column.is_wall() && predicate(column)) + 0.005).sqrt()
    };
    let surfaces = |band| away_from_walls(&|column| column.horizontal & band != 0);
    let clutter = |band| away_from_walls(&|column| column.occupied & !column.horizontal & band != 0);
    let is_standing = |column: Column| {
        let has = |band| column.occupied & layers(band) != 0;
        has(2..5) && has(5..8) && has(8..11) && !has(18..28)
    };
    let doorways = layout.openings().iter().filter(|opening| opening.is_doorway());
    cues_of(&[
        ("floor with no ceiling", (layout.bottom.cover + 0.04).portable_ln()),
        ("surfaces just above the floor", surfaces(layers(2..5))),
        ("surfaces at seat height", surfaces(layers(5..8))),
        ("surfaces at table height", surfaces(layers(8..13))),
        ("clutter just above the floor", clutter(layers(2..5))),
        ("clutter at seat height", clutter(layers(5..8))),
        ("clutter at table height", clutter(layers(8..13))),
        ("things standing", away_from_walls(&is_standing)),
        ("things in the open", 3.0 * (share_in_the_open(layout) + 0.002).sqrt()),
        ("clearest door", 4.0 * doorways.map(|doorway| doorway.clarity.portable_powi(2)).fold(0.0, f32::max)),
        ("things on the ground", 3.0 * share_on_ground(layout)),
        ("smooth underside", 4.0 * smoothness_of_underside(layout)),
    ])
}

/// The share of the plan that has low things with no wall near them. A dropped ceiling and a cupboard both hug the walls.
fn share_in_the_open(layout: &Layout) -> f32 {
    let is_low = |column: Column| column.occupied & layers(4..13) != 0 && column.occupied & layers(15..24) == 0;
    let has_clear_sides = |cell: &IVec2| {
        let is_clear = |offset: IVec2| layout.at(cell + offset).occupied & layers(15..22) == 0;
        [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y].iter().all(|side| (1..=3).all(|step| is_clear(side * step)))
    };
    let in_the_open = layout.cells().filter(|&cell| is_low(layout.at(cell))).filter(has_clear_sides).count();
    in_the_open as f32 / layout.columns.iter().filter(|column| column.occupied != 0).count().max(1) as f32
}

/// The share of the plan where things rise from the fullest layer of their neighbourhood. It holds on a slope too.
fn share_on_ground(layout: &Layout) -> f32 {
    const TILE: i32 = 6;
    let tile_at = |corner: IVec2| {
        let mut counts = [0_u32; LAYERS as usize];
        for offset in 0..TILE * TILE {
            let column = layout.at(corner + IVec2::new(offset % TILE, offset / TILE));
            for (layer, count) in counts.iter_mut().enumerate() {
                *count += (column.occupied >> layer & 1) + (column.horizontal >> layer & 1);
            }
        }
        let fullest = counts.iter().copied().max().unwrap_or(0);
        let highest_full_layer = counts.iter().rposition(|&count| 3 * count >= 2 * fullest).unwrap_or(0);
        let above = counts.iter().skip(highest_full_layer + 2).sum::<u32>() as f32;
        (above / (above + 0.5 * fullest as f32 + 1.0), fullest as f32)
    };
    mean(layout.cells().filter(|cell| cell % TILE == IVec2::ZERO).map(tile_at))
}

/// The share of neighbouring columns that start in the same layer or the next. The ground is smoother than the treetops.
fn smoothness_of_underside(layout: &Layout) -> f32 {
    let pairs = layout.cells().flat_map(|cell| [IVec2::X, IVec2::Y].map(|side| [cell, cell + side]));
    let masks = pairs.map(|pair| pair.map(|cell| layout.at(cell).occupied)).filter(|masks| !masks.contains(&0));
    mean(masks.map(|[a, b]| (f32::from(a.trailing_zeros().abs_diff(b.trailing_zeros()) <= 1), 1.0)))
}

/// Colour, detail and light change with height. Each cue is a property's value high up, less its value low down.
fn gradient_cues(surfels: &Surfels, layout: &Layout) -> Cues {
    let up = layout.up();
    let of_patches = |property: &dyn Fn(&Patch) -> f32| {
        let patches = surfels.patches.iter();
        rise(&Vec::from_iter(patches.map(|it| Reading::new(it.centre.dot(up), property(it), it.weight))))
    };
    let of_points = |property: fn(&Point) -> f32| {
        of_patches(&|patch| mean(surfels.points_of(patch).iter().step_by(3).map(|point| (property(point), 1.0))))
    };
    let contrast = |patch: &Patch| {
        let pairs = surfels.points_of(patch).as_chunks::<2>().0.iter().step_by(2);
        mean(pairs.map(|[a, b]| ((a.brightness() - b.brightness()).abs(), 1.0)))
    };
    // A few strays are no backdrop.
    let backdrop_trust = surfels.backdrop.len() as f32 / (surfels.backdrop.len() as f32 + 300.0);
    let elevation = |point: &Point| point.position.normalize().dot(up);
    let of_backdrop = |property: fn(&Point) -> f32| {
        let readings = surfels.backdrop.iter().map(|point| Reading::new(elevation(point), property(point), 1.0));
        backdrop_trust * rise(&Vec::from_iter(readings))
    };
    let heights = || surfels.patches.iter().map(|patch| (layout.relative_height(patch.centre), patch.weight));
    let side_beyond = |height: f32| f32::from(height > 1.1) - f32::from(height < -0.1);
    let is_oddly_turned = |patch: &Patch| (layout.layout_from_surfels * patch.normal).abs().max_element() < 0.96;
    let shading = mean(surfels.patches.iter().map(|patch| (patch.shading.dot(up), 1.0)));
    cues_of(&[
        // Colour varies so much from one place to the next that this is kept small, and so the fit trusts it less.
        ("saturation", 0.25 * (16.0 * of_points(Point::saturation)).portable_tanh()),
        ("brightness", (4.0 * of_points(Point::brightness)).portable_tanh()),
        ("warmth", (8.0 * of_points(Point::warmth)).portable_tanh()),
        ("contrast", (20.0 * of_patches(&contrast)).portable_tanh()),
        ("splat size", (1.5 * of_points(|point| (point.width + 1e-6).portable_ln())).portable_tanh()),
        ("flatness", (3.0 * of_patches(&|patch| patch.flatness)).portable_tanh()),
        ("sparseness", of_patches(&|patch| patch.weight.portable_ln()).portable_tanh()),
        ("oddly turned surfaces", (5.0 * of_patches(&|patch| is_oddly_turned(patch).into())).portable_tanh()),
        ("lit from above", (20.0 * shading).portable_tanh()),
        ("mean height", 6.0 * mean(heights().map(|(height, _)| (height.clamp(0.0, 1.0) - 0.5, 1.0)))),
        (
            "more above than below",
            (15.0 * mean(heights().map(|(height, weight)| (side_beyond(height), weight)))).portable_tanh(),
        ),
        (
            "backdrop elevation",
            backdrop_trust * (4.0 * mean(surfels.backdrop.iter().map(|it| (elevation(it), 1.0)))).portable_tanh(),
        ),
        ("backdrop brightness", (4.0 * of_backdrop(Point::brightness)).portable_tanh()),
        ("backdrop warmth", (6.0 * of_backdrop(Point::warmth)).portable_tanh()),
    ])
}

/// The value of some property at some height.
struct Reading {
    height: f32,
    value: f32,
    weight: f32,
}

impl Reading {
    fn new(height: f32, value: f32, weight: f32) -> Self {
        Self { height, value, weight }
    }
}

/// The mean value of the highest quarter of the readings, less that of the lowest.
fn rise(readings: &[Reading]) -> f32 {
    let mut heights = Vec::from_iter(readings.iter().map(|reading| reading.height));
    let low = crate::stats::quantile(&mut heights, 0.25);
    let high = crate::stats::quantile(&mut heights, 0.75);
    let mean_where = |is_taken: &dyn Fn(f32) -> bool| {
        mean(readings.iter().filter(|reading| is_taken(reading.height)).map(|reading| (reading.value, reading.weight)))
    };
    mean_where(&|height| height >= high) - mean_where(&|height| height <= low)
}
