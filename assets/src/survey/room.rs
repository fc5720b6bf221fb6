//! A capture looked at as a room, with one end of one axis for its floor.
//!
//! No single sign of up survives every capture: ceilings and walls go missing, and corridors are taller than they
//! are wide. So several are weighed together, and the file's own axes only settle close calls.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use glam::{Mat3, Vec2, Vec3};

use super::door;
use super::patch::Patch;
use crate::stats::quantile;

/// What a room's height is taken to be when nothing better is known.
const USUAL_HEIGHT_METRES: f64 = 2.7;

/// How many parallel walls are searched for doors.
const MAX_WALLS: usize = 16;

/// A patch, seen from a supposed floor.
struct Piece {
    /// Its cell on the floor plan.
    plan: [i32; 2],
    /// Its layer of cells, counted upward.
    layer: i32,
    /// Its distance along up.
    level: f32,
    is_level: bool,
    is_wall: bool,
}

/// The evidence that a capture is a room with a certain up.
#[derive(Debug, Default)]
pub(super) struct Room {
    pub up: Vec3,
    pub floor_level: f32,
    pub patch_size: f32,
    height: f32,
    /// The shorter side of the floor plan.
    width: f32,
    /// The share of the plan that has floor or low furniture.
    floored: f32,
    /// The share of the plan that has a ceiling.
    roofed: f32,
    /// The share of the plan that has level surfaces at the height of seats, tables, counters and stairs.
    worktops: f32,
    /// How many cells are filled, in the typical layer above the floor.
    clutter: f32,
    /// Whether a wall has an opening of a door's shape that reaches the floor.
    has_door: bool,
    /// Whether up is exactly an axis of the file while the walls follow none, which is no accident.
    is_levelled: bool,
    /// The share of the plan's outline that has walls, at full height.
    walled: f32,
    /// The share of all patches that follow the three axes.
    squareness: f32,
}

impl Room {
    /// Supposes that up is `sign` times row `axis` of `frame`, in which `patches` and `points` are given.
    pub(super) fn new(patches: &[Patch], points: &[Vec3], frame: Mat3, axis: usize, sign: f32) -> Self {
        let up = frame.row(axis) * sign;
        let Some(patch_size) = patches.first().map(|patch| patch.size) else { return Self { up, ..Self::default() } };
        let sides = [(axis + 1) % 3, (axis + 2) % 3];
        let faces = |patch: &Patch, axis: usize| patch.roughness < 0.35 && patch.normal[axis].abs() > 0.94;
        let piece = |patch: &Patch| Piece {
            plan: sides.map(|side| patch.cell[side]),
            layer: patch.cell[axis] * sign as i32,
            level: patch.centre[axis] * sign,
            is_level: faces(patch, axis),
            is_wall: sides.iter().any(|&side| faces(patch, side)),
        };
        let pieces: Vec<Piece> = patches.iter().map(piece).collect();

        let span = |value: &dyn Fn(&Patch) -> f32| {
            let mut values: Vec<f32> = patches.iter().map(value).collect();
            (quantile(&mut values, 0.01), quantile(&mut values, 0.99))
        };
        let (bottom, top) = span(&|patch| patch.centre[axis] * sign);
        let [length, breadth] = sides.map(|side| span(&|patch| patch.centre[side])).map(|(least, most)| most - least);
        let levels = pieces.iter().filter(|piece| piece.is_level).map(|piece| piece.level).collect();
        let floor_level = planes(levels, patch_size).first().copied().unwrap_or(bottom);
        let base = if floor_level - bottom < 0.3 * (top - bottom) { floor_level } else { bottom };
        let height = (top - base).max(patch_size);

        let plan_area = plan_cells(pieces.iter()).max(1.0);
        let between =
            |shares: Range<f32>| pieces.iter().filter(move |piece| shares.contains(&((piece.level - base) / height)));
        let level_share = |shares| plan_cells(between(shares).filter(|piece| piece.is_level)) / plan_area;
        // A layer that is nearly full is a storey or, seen the wrong way up, a partition; it is not furniture.
        let mut layers = BTreeMap::<i32, f32>::new();
        pieces.iter().for_each(|piece| *layers.entry(piece.layer).or_default() += 1.0);
        let furniture = || between(0.08..0.45).filter(|piece| layers[&piece.layer] < 0.7 * plan_area);
        let furnished_layers: BTreeSet<i32> = furniture().map(|piece| piece.layer).collect();
        let walls = pieces.iter().filter(|piece| piece.is_wall).count() as f32;
        let has_door = |[across, along]: [usize; 2]| {
            // Both faces of a partition may fall in one cell, which is then not flat, so any upright patch will do.
            let upright = patches.iter().filter(|patch| !faces(patch, axis) && !faces(patch, along));
            planes(upright.map(|patch| patch.centre[across]).collect(), patch_size).into_iter().take(MAX_WALLS).any(
                |wall| {
                    let near = points.iter().filter(|point| (point[across] - wall).abs() < 0.6 * patch_size);
                    let wall: Vec<Vec2> =
                        near.map(|point| Vec2::new(point[along], point[axis] * sign - base) / height).collect();
                    // In a hall, a door reaches only a part of the way up.
                    [1.0, 2.0, 4.0]
                        .into_iter()
                        .any(|storeys| door::is_in(&Vec::from_iter(wall.iter().map(|point| point * storeys))))
                },
            )
        };
        let squareness =
            pieces.iter().filter(|piece| piece.is_level || piece.is_wall).count() as f32 / pieces.len() as f32;
        Self {
            up,
            floor_level,
            patch_size,
            height,
            width: length.min(breadth).max(patch_size),
            floored: level_share(-0.2..0.45),
            roofed: level_share(0.8..1.2),
            worktops: plan_cells(furniture().filter(|piece| piece.is_level && piece.level - base > 0.13 * height))
                / plan_area,
            clutter: furnished_layers.iter().map(|layer| layers[layer]).sum::<f32>()
                / furnished_layers.len().max(1) as f32,
            // Among clutter, too many gaps have a door's shape.
            has_door: squareness > 0.7 && [sides, [sides[1], sides[0]]].into_iter().any(has_door),
            is_levelled: is_file_axis(up) && !is_file_axis(frame.row(sides[0])),
            walled: walls * patch_size.powi(2) / (2.0 * (length + breadth).max(patch_size) * height),
            squareness,
        }
    }

    /// Whether this is likelier than the same room `upside_down`.
    pub(super) fn stands_better_than(&self, upside_down: &Self, usual_up: Vec3) -> bool {
        // One table in an empty hall is as telling as twenty.
        let telling = |difference: f32| difference / (difference.abs() + 0.02);
        let clutter = (self.clutter - upside_down.clutter) / (self.clutter + upside_down.clutter).max(1.0);
        // Where the grid happens to cut a surface changes its share by a little.
        let floored = self.floored - upside_down.floored;
        let evidence = 3.0 * (floored - floored.clamp(-0.25, 0.25))
            + 0.5 * telling(self.worktops - upside_down.worktops)
            + 0.3 * telling(clutter)
            + 0.6 * (f32::from(self.has_door) - f32::from(upside_down.has_door));
        // With nothing to go by, what is level already is left alone.
        let habit = if is_file_axis(self.up) { Vec3::Y } else { usual_up };
        // Z-up files are common, and Z-down ones rare.
        evidence + 0.06 * self.up.dot(habit) + 0.04 * self.up.z > 0.0
    }

    /// A score to compare with those of the other axes.
    pub(super) fn likelihood(&self) -> f32 {
        let near_file_axis = |component: f32| ((component.abs() - 0.85) / 0.1).clamp(0.0, 1.0);
        (self.floored / 0.7).min(1.0) * (1.6 + 0.8 * (1.0 - self.roofed))
            + 0.65 * (self.width / self.height).ln().clamp(-0.6, 0.35)
            + self.worktops.min(0.25)
            + f32::from(self.has_door)
            + 0.5 * f32::from((2.2..3.7).contains(&self.height))
            + 0.8 * f32::from(self.is_levelled)
            + 0.4 * near_file_axis(self.up.y)
            + 0.22 * near_file_axis(self.up.z)
    }

    /// Whether there is enough of a floor to level the capture by.
    pub(super) fn has_floor(&self) -> bool {
        self.floored > 0.35 && self.squareness > 0.15
    }

    /// The factor that gives it a room's height, if it has walls and its height in metres is implausible.
    pub(super) fn metres_per_unit(&self, splat_size: f32) -> Option<f64> {
        let is_room = self.has_floor() && self.walled > 0.2 && self.squareness > 0.3;
        // Low walls round a wide floor are a yard, and a tall room in fine detail is a nave.
        let is_too_small = self.height < 1.9 && (self.roofed > 0.5 || self.width < 2.5);
        let is_too_large = self.height > 45.0 || (self.height > 14.0 && splat_size > 0.04);
        let height = f64::from(self.height);
        let by_unit =
            [0.001, 0.01, 0.1, 10.0, 100.0, 1000.0].into_iter().find(|unit| (2.0..6.5).contains(&(height * unit)));
        let by_height = || format!("{:.2e}", USUAL_HEIGHT_METRES / height).parse().ok();
        by_unit.or_else(by_height).filter(|_| is_room && (is_too_small || is_too_large))
    }
}

fn is_file_axis(direction: Vec3) -> bool {
    direction.abs().max_element() > 1.5_f32.to_radians().cos()
}

/// How many cells of the floor plan these pieces cover.
fn plan_cells<'a>(pieces: impl Iterator<Item = &'a Piece>) -> f32 {
    pieces.map(|piece| piece.plan).collect::<BTreeSet<_>>().len() as f32
}

/// The positions of the planes that have a fair share of these `levels`, from the least.
fn planes(mut levels: Vec<f32>, thickness: f32) -> Vec<f32> {
    levels.sort_unstable_by(f32::total_cmp);
    let band = |first: usize| &levels[first..levels.partition_point(|&level| level <= levels[first] + thickness)];
    let most = (0..levels.len()).map(|first| band(first).len()).max().unwrap_or(0);
    let mut planes: Vec<f32> =
        (0..levels.len()).map(band).filter(|band| 4 * band.len() >= most).map(|band| band[band.len() / 2]).collect();
    planes.dedup_by(|next, kept| *next - *kept < thickness);
    planes
}
