//! Measures things in an upright capture whose real heights are roughly known.
//!
//! What is taken for a ceiling may be a canopy, and what is taken for a table may be a roof. So each height comes with
//! cues, from which the [model](super::model) says how likely it is to be the height of the right thing.

use std::collections::BTreeMap;

use enfilade_messages::maths::PortableMaths;
use glam::{Vec3, Vec3Swizzles};
use serde::Serialize;

use super::cues::{Cues, cues_of, flat_share, mean};
use super::layout::{Column, Layout, layers};
use super::surfels::{Patch, Surfels};
use crate::stats::quantile;

/// A relief is taken to be at least this, so that it has a logarithm.
const LEAST_RELIEF: f32 = 0.004;

/// Heights above the floor, in the surfels' unit.
#[derive(Serialize)]
pub struct Measurements {
    /// The ceiling, or the top of the walls.
    pub(super) room: Measured,
    /// The taller things in the scene, which are trees and houses if it is a landscape.
    pub(super) landscape: Measured,
    pub(super) door: Option<Measured>,
    /// The most prominent horizontal surface between the floor and the ceiling.
    pub(super) table: Option<Measured>,
    /// The usual height of the cameras.
    pub(super) camera: Option<f32>,
}

#[derive(Serialize)]
pub(super) struct Measured {
    pub height: f32,
    pub cues: Cues,
}

impl Measurements {
    /// `cameras` are in the surfels' frame.
    pub(super) fn of(surfels: &Surfels, up: Vec3, cameras: &[Vec3]) -> Self {
        let layout = Layout::new(surfels, up);
        let mut reliefs = reliefs(surfels, &layout);
        let scene = scene_cues(surfels, &layout, &mut reliefs);
        let in_scene = |mut measured: Measured| {
            for name in ["constant", "square walls", "spread over height", "far wider than high", "ceiling over floor"]
            {
                measured.cues.insert(name, scene[name]);
            }
            measured
        };
        Self {
            door: door_height(&layout).map(in_scene),
            table: table_height(surfels, &layout).map(in_scene),
            camera: camera_height(&layout, cameras),
            landscape: Measured { height: quantile(&mut reliefs, 0.85).max(LEAST_RELIEF), cues: scene.clone() },
            room: Measured { height: layout.height(), cues: room_cues(&scene) },
        }
    }
}

/// Where a ceiling was seen over much of the floor, the rest of the scene no longer matters to whether it is a room.
fn room_cues(scene: &Cues) -> Cues {
    let closed = (2.0 * scene["ceiling over floor"] - 1.0).clamp(0.0, 1.0);
    let if_open = scene.iter().map(|(&name, value)| (name, value * (1.0 - closed)));
    if_open.chain([("closed", 3.0 * closed)]).collect()
}

fn scene_cues(surfels: &Surfels, layout: &Layout, reliefs: &mut [f32]) -> Cues {
    let up = layout.up();
    let faces_a_wall = |normal: Vec3| f32::from((layout.layout_from_surfels * normal).xz().abs().max_element() > 0.98);
    let is_green = |colour: Vec3| colour.y > 1.03 * colour.x && colour.y > 1.15 * colour.z;
    let green = mean(surfels.points.iter().step_by(8).map(|point| (is_green(point.colour).into(), 1.0)));
    let of_patches = |value: &dyn Fn(&Patch) -> f32| mean(surfels.patches.iter().map(|patch| (value(patch), 1.0)));
    let mut radii = Vec::from_iter(surfels.patches.iter().map(|patch| patch.centre.reject_from(up).length()));
    let flatness = -layout.height().portable_ln().clamp(-4.0, 1.5);
    let mut smoothness = |fraction| -quantile(reliefs, fraction).max(LEAST_RELIEF).portable_ln();
    cues_of(&[
        ("constant", 1.0),
        ("spread over height", flatness),
        ("far wider than high", (flatness - 1.2).max(0.0)),
        ("spread over usual things", smoothness(0.6)),
        ("spread over tall things", smoothness(0.9)),
        ("narrower than high", (-flatness).max(0.0)),
        ("ceiling over floor", 3.0 * layout.share(Column::has_floor_and_ceiling).sqrt()),
        ("floor", 2.0 * layout.bottom.cover),
        ("walls from end to end", 3.0 * layout.share(Column::is_wall).sqrt()),
        ("square walls", 3.0 * flat_share(surfels, faces_a_wall).sqrt()),
        ("flat surfaces", 2.0 * flat_share(surfels, |_| 1.0)),
        ("things above the top", 3.0 * of_patches(&|patch| (layout.relative_height(patch.centre) > 1.1).into()).sqrt()),
        ("greenery", 2.0 * green.sqrt()),
        ("uneven density", 2.0 * of_patches(&|patch| patch.weight.portable_ln().abs())),
        ("detail in the middle", -quantile(&mut radii, 0.25).max(0.05).portable_ln()),
        ("backdrop", (surfels.backdrop.len() as f32 / 4096.0).sqrt()),
    ])
}

/// For each of the plan's tiles, how much the heights in it vary: as much as a tree or a house is tall, out of doors.
fn reliefs(surfels: &Surfels, layout: &Layout) -> Vec<f32> {
    const TILES_PER_SPREAD: f32 = 8.0;
    let mut tiles = BTreeMap::<[i32; 2], Vec<f32>>::new();
    for point in surfels.points.iter().step_by(2) {
        let placed = layout.layout_from_surfels * point.position;
        tiles.entry((placed.xz() * TILES_PER_SPREAD).floor().as_ivec2().into()).or_default().push(placed.y);
    }
    let well_seen = tiles.into_values().filter(|heights| heights.len() >= 24);
    well_seen.map(|mut heights| quantile(&mut heights, 0.9) - quantile(&mut heights, 0.1)).collect()
}

fn door_height(layout: &Layout) -> Option<Measured> {
    let doorways = layout.openings().iter().filter(|opening| opening.is_doorway());
    let mut heights = Vec::from_iter(doorways.map(|doorway| doorway.height * layout.layer_height()));
    // What is mistaken for a door is lower than one, as the gap under a desk is.
    let height = quantile(&mut heights, 0.75);
    let agreeing = heights.iter().filter(|&&other| (other / height - 1.0).abs() < 0.1).count();
    let cues = cues_of(&[
        ("doors that agree", (agreeing as f32).sqrt().min(2.0)),
        ("clarity", 2.0 * layout.openings().iter().map(|opening| opening.clarity).fold(0.0, f32::max)),
        ("share of the room's height", 4.0 * (height / layout.height()).min(0.7)),
    ]);
    (agreeing > 0).then_some(Measured { height, cues })
}

fn table_height(surfels: &Surfels, layout: &Layout) -> Option<Measured> {
    let horizontal = Vec::from_iter(surfels.patches.iter().filter(|patch| patch.faces(layout.up())));
    let heights = Vec::from_iter(horizontal.iter().map(|patch| layout.relative_height(patch.centre)));
    let near = |height: f32, share: f32| {
        let is_near = move |(_, other): &(&&Patch, &f32)| (**other - height).abs() < share * height;
        horizontal.iter().zip(&heights).filter(is_near).map(|(patch, _)| *patch)
    };
    let amount_near =
        |height: f32, share: f32| near(height, share).map(|patch| patch.flatness.portable_powi(2)).sum::<f32>();
    // A table stands out from what is just above and below it, as a slope or a staircase does not.
    let prominence = |height: f32| amount_near(height, 0.07) - 0.35 * amount_near(height, 0.3);
    let raised = Vec::from_iter(heights.iter().copied().filter(|height| (0.06..0.6).contains(height)));
    let rated = raised.iter().step_by(raised.len() / 160 + 1).map(|&height| (height, prominence(height)));
    let (relative, prominence) =
        rated.max_by(|a, b| a.1.total_cmp(&b.1)).filter(|(_, prominence)| *prominence > 0.0)?;

    let top = Vec::from_iter(near(relative, 0.07));
    let height = mean(top.iter().map(|patch| (layout.relative_height(patch.centre), patch.weight))) * layout.height();
    let area = top.iter().map(|patch| patch.area).sum::<f32>();
    let has_floor = |patch: &Patch| layout.at(layout.cell_of(patch.centre)).occupied & layers(0..2) != 0;
    // A table stands on legs, and a house on walls.
    let under_top = 0.25 * relative..0.75 * relative;
    let is_under_top = |patch: &&Patch| {
        under_top.contains(&layout.relative_height(patch.centre))
            && top.iter().any(|above| (above.centre - patch.centre).reject_from(layout.up()).length() < 0.6 * height)
    };
    let sides = surfels.patches.iter().filter(is_under_top).count() as f32 / top.len() as f32;
    let over_floor = mean(top.iter().map(|patch| (has_floor(patch).into(), 1.0)));
    let off_centre = mean(top.iter().map(|patch| (patch.centre.reject_from(layout.up()).length(), 1.0)));
    let cues = cues_of(&[
        ("prominence", (prominence / surfels.patches.len() as f32 + 0.001).portable_ln() + 4.0),
        ("odd proportions", (area / (4.0 * height * height)).portable_ln().abs().min(4.0)),
        ("floor under it", 2.0 * over_floor),
        (
            "alone in the middle",
            6.0 * over_floor * (-sides).portable_exp() * (-(off_centre / 0.25).portable_powi(2)).portable_exp(),
        ),
        ("closed sides", (sides + 0.2).portable_ln()),
        ("off centre", 2.0 * off_centre),
        ("odd height for the scene", (height / 0.2).portable_ln().abs().min(3.0)),
        ("floor", 2.0 * layout.bottom.cover),
    ]);
    Some(Measured { height, cues })
}

/// The height at which the cameras were held. Those that are far above all that they saw were flown, and say nothing.
fn camera_height(layout: &Layout, cameras: &[Vec3]) -> Option<f32> {
    let mut heights = Vec::from_iter(cameras.iter().map(|&camera| layout.relative_height(camera)));
    let relative = quantile(&mut heights, 0.6);
    (relative > 0.0 && relative < 2.0).then(|| relative * layout.height())
}
