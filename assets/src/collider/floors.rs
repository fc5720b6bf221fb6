//! Finds the floors of a capture: the connected areas where the body fits.

use std::f32::consts::TAU;

use enfilade_messages::maths::PortableMaths;
use enfilade_messages::settings::Body;
use glam::{IVec2, Vec2, Vec3};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::columns::{Columns, SIDES};

/// Standing spots are tried in columns this far apart.
const STRIDE: i32 = 2;
/// A floor needs this many square metres where the body fits.
const LEAST_AREA: f32 = 0.25;

/// A position where the body fits.
#[derive(Clone, Copy)]
pub(super) struct StandingSpot {
    pub feet: Vec3,
    column: IVec2,
    /// Whether there is open space under the spot, as there is under a roof or a table.
    is_raised: bool,
}

/// Standing spots that can all be walked to from each other.
pub(super) struct Floor {
    pub spots: Vec<StandingSpot>,
    /// The area of the spots, in square metres.
    pub area: f32,
}

impl Floor {
    pub(super) fn mean_level(&self) -> f32 {
        self.spots.iter().map(|spot| spot.feet.y).sum::<f32>() / self.spots.len() as f32
    }

    /// The floor's area, in which a raised spot counts for a tenth.
    fn grounded_area(&self) -> f32 {
        let shares = self.spots.iter().map(|spot| if spot.is_raised { 0.1 } else { 1.0 });
        self.area * shares.sum::<f32>() / self.spots.len() as f32
    }
}

/// Finds the standing spots on a lattice, and groups them into floors by a flood fill that steps as the body can.
pub(super) fn find(columns: &Columns, body: &Body) -> Vec<Floor> {
    let lattice = Vec::from_iter(columns.all().filter(|column| column % STRIDE == IVec2::ZERO));
    let spots: Vec<StandingSpot> =
        lattice.par_iter().flat_map_iter(|&column| spots_in(columns, column, body)).collect();
    let mut unvisited = FxHashMap::<IVec2, Vec<StandingSpot>>::default();
    for spot in &spots {
        unvisited.entry(spot.column).or_default().push(*spot);
    }
    let mut take = |column: IVec2, level: f32, within: f32| {
        let here = unvisited.get_mut(&column)?;
        Some(here.swap_remove(here.iter().position(|spot| (spot.feet.y - level).abs() <= within)?))
    };

    let mut floors = Vec::new();
    for seed in &spots {
        let mut reached = Vec::from_iter(take(seed.column, seed.feet.y, 0.0));
        let mut next = 0;
        while let Some(&StandingSpot { column, feet, .. }) = reached.get(next) {
            for side in SIDES {
                reached.extend(take(column + side * STRIDE, feet.y, body.step_height as f32));
            }
            next += 1;
        }
        let area = reached.len() as f32 * (STRIDE as f32 * columns.cell).portable_powi(2);
        if area >= LEAST_AREA {
            floors.push(Floor { spots: reached, area });
        }
    }
    floors
}

/// The lowest of the large floors. Nothing well below it is meant to be stood on.
pub(super) fn lowest_large(floors: &[Floor]) -> Option<&Floor> {
    let largest = floors.iter().map(Floor::grounded_area).fold(0.0, f32::max);
    let large = floors.iter().filter(|floor| floor.grounded_area() >= 0.3 * largest);
    large.min_by(|a, b| a.mean_level().total_cmp(&b.mean_level()))
}

fn spots_in<'a>(columns: &'a Columns, column: IVec2, body: &'a Body) -> impl Iterator<Item = StandingSpot> + 'a {
    let centre = columns.centre(column);
    let tops = columns.at(column).iter().enumerate();
    let spots = tops.map(move |(index, span)| StandingSpot {
        feet: Vec3::new(centre.x, span.top, centre.y),
        column,
        is_raised: index > 0,
    });
    // The circle is a little slimmer than the body, so that doors and stairs connect whatever the lattice's phase.
    spots.filter(|spot| fits(columns, spot.feet, body, 0.8 * body.radius as f32, body.step_height as f32))
}

/// Whether a circle of this `radius` has floor, within `unevenness` of the feet, and headroom.
pub(super) fn fits(columns: &Columns, feet: Vec3, body: &Body, radius: f32, unevenness: f32) -> bool {
    let ring =
        |count: usize, radius: f32| (0..count).map(move |i| Vec2::from_angle(TAU * i as f32 / count as f32) * radius);
    [Vec2::ZERO].into_iter().chain(ring(16, radius)).chain(ring(8, radius / 2.0)).all(|offset| {
        let column = columns.under(Vec2::new(feet.x, feet.z) + offset);
        columns.is_solid(column, feet.y - unevenness - 0.01, feet.y + unevenness)
            && !columns.is_solid(column, feet.y + unevenness, feet.y + body.height as f32)
    })
}
