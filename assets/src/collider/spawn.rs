//! Chooses where a visitor arrives: on the main floor, with room to move, facing the most that there is to see.

use std::f32::consts::TAU;

use enfilade_messages::geometry::Pose;
use enfilade_messages::settings::Body;
use glam::{IVec2, Vec2, Vec2Swizzles, Vec3, Vec3Swizzles};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::columns::{Columns, SIDES};
use crate::stats::quantile;

/// Places to stand are tried in every so many columns.
const STRIDE: i32 = 2;
/// A floor needs this many square metres where the body fits.
const LEAST_AREA: f32 = 0.25;
const CANDIDATES: usize = 400;
/// How many directions are looked in, and how many to each side of the middle one make a view.
const RAYS: usize = 48;
const HALF_VIEW: usize = 8;

/// Somewhere that the body fits.
#[derive(Clone, Copy)]
struct Stand {
    column: IVec2,
    level: f32,
    /// Whether there is a space under it, as there is under a roof or a table.
    is_raised: bool,
}

/// The spawn in the grid's frame, if there is anywhere to stand. `samples` say where the detail is.
pub(super) fn choose(columns: &Columns, samples: &[Vec3], body: &Body) -> Option<Pose> {
    let floor = main_floor(columns, body)?;
    let mut detail = FxHashMap::<IVec2, f32>::default();
    samples.iter().for_each(|sample| *detail.entry(columns.under(sample.xz()) / 4).or_default() += 1.0);

    // The ground floor, if it is of any size, rather than a stair or a gallery.
    let usual_level = quantile(&mut floor.iter().map(|stand| stand.level).collect::<Vec<_>>(), 0.3);
    let candidates: Vec<&Stand> = floor.iter().step_by(floor.len() / CANDIDATES + 1).collect();
    let rate = |stand: &&Stand| {
        let roomy = [0.1, 0.25, 0.5]
            .into_iter()
            .take_while(|extra| fits(columns, stand, body, body.radius as f32 + extra, 0.1));
        let (view, yaw) = best_view(columns, stand, body, &detail);
        let comfort =
            [0.2, 0.93, 0.98, 1.0][roomy.count()] / (1.0 + 6.0 * ((stand.level - usual_level).abs() - 0.05).max(0.0));
        let centre = columns.centre(stand.column);
        ((view + 1.0) * comfort, Pose::new(Vec3::new(centre.x, stand.level, centre.y).as_dvec3(), yaw, 0.0))
    };
    let rated: Vec<(f32, Pose)> = candidates.par_iter().map(rate).collect();
    rated.into_iter().max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, pose)| pose)
}

/// The lowest of the large connected areas where the body fits.
fn main_floor(columns: &Columns, body: &Body) -> Option<Vec<Stand>> {
    let lattice: Vec<IVec2> = columns.all().filter(|column| column % STRIDE == IVec2::ZERO).collect();
    let stands_in = |&column: &IVec2| {
        let stand = move |(index, span): (usize, &super::columns::Span)| Stand {
            column,
            level: span.top,
            is_raised: index > 0,
        };
        let stands = columns.at(column).iter().enumerate().map(stand);
        // A little slimmer than the body, so that doors and stairs connect whatever the lattice's phase.
        stands.filter(|stand| fits(columns, stand, body, 0.8 * body.radius as f32, body.step_height as f32))
    };
    let stands: Vec<Stand> = lattice.par_iter().flat_map_iter(stands_in).collect();
    let mut unvisited = FxHashMap::<IVec2, Vec<Stand>>::default();
    stands.iter().for_each(|stand| unvisited.entry(stand.column).or_default().push(*stand));

    let mut floors = Vec::new();
    for seed in &stands {
        let mut take = |column: IVec2, level: f32, within: f32| {
            let here = unvisited.get_mut(&column)?;
            Some(here.swap_remove(here.iter().position(|stand| (stand.level - level).abs() <= within)?))
        };
        let (mut floor, mut next) = (Vec::from_iter(take(seed.column, seed.level, 0.0)), 0);
        while let Some(&Stand { column, level, .. }) = floor.get(next) {
            floor.extend(
                SIDES.into_iter().filter_map(|side| take(column + side * STRIDE, level, body.step_height as f32)),
            );
            next += 1;
        }
        if floor.len() as f32 * (STRIDE as f32 * columns.cell).powi(2) >= LEAST_AREA {
            floors.push(floor);
        }
    }
    // A roof is as large as the floor under it, and has no furniture.
    let worth = |floor: &[Stand]| floor.iter().map(|stand| if stand.is_raised { 0.1 } else { 1.0 }).sum::<f32>();
    let level = |floor: &[Stand]| floor.iter().map(|stand| stand.level).sum::<f32>() / floor.len() as f32;
    let best = floors.iter().map(|floor| worth(floor)).fold(0.0, f32::max);
    floors.into_iter().filter(|floor| worth(floor) >= 0.3 * best).min_by(|a, b| level(a).total_cmp(&level(b)))
}

/// Whether a circle of this `radius` has floor, within `unevenness` of the stand's, and headroom.
fn fits(columns: &Columns, stand: &Stand, body: &Body, radius: f32, unevenness: f32) -> bool {
    let centre = columns.centre(stand.column);
    let ring =
        |count: usize, radius: f32| (0..count).map(move |i| Vec2::from_angle(TAU * i as f32 / count as f32) * radius);
    [Vec2::ZERO].into_iter().chain(ring(16, radius)).chain(ring(8, radius / 2.0)).all(|offset| {
        let column = columns.under(centre + offset);
        columns.is_solid(column, stand.level - unevenness - 0.01, stand.level + unevenness)
            && !columns.is_solid(column, stand.level + unevenness, stand.level + body.height as f32)
    })
}

/// How much the best view from a stand shows, and its yaw.
fn best_view(columns: &Columns, stand: &Stand, body: &Body, detail: &FxHashMap<IVec2, f32>) -> (f32, f64) {
    const FAR: f32 = 15.0;
    let (start, eye) = (columns.centre(stand.column), stand.level + body.eye_height as f32);
    let yaw_of_ray = |ray: usize| TAU * ray as f32 / RAYS as f32;
    // Captures spend their splats on what is interesting, so a ray is worth the splats that it passes and meets,
    // if they are far enough away to be taken in.
    let worth: [f32; RAYS] = std::array::from_fn(|ray| {
        let direction = Vec2::from_angle(yaw_of_ray(ray)).yx();
        let mut seen = 0.0;
        for distance in (1..).map(|step| step as f32 * columns.cell).take_while(|&distance| distance < FAR) {
            let column = columns.under(start + direction * distance);
            seen += detail.get(&(column / 4)).map_or(0.0, |count| count * (distance / 2.5).min(1.0));
            if columns.is_solid(column, eye - 0.1, eye + 0.1) {
                break;
            }
        }
        // Flattened, so that a view filled from edge to edge beats one with a gem and a void in it.
        seen.sqrt().sqrt()
    });
    let view = |middle: usize| -> f32 {
        let weight = |offset: usize| 1.0 - offset.abs_diff(HALF_VIEW) as f32 / (4 * HALF_VIEW) as f32;
        (0..=2 * HALF_VIEW).map(|offset| worth[(middle + RAYS + offset - HALF_VIEW) % RAYS] * weight(offset)).sum()
    };
    let best = (0..RAYS).max_by(|&a, &b| view(a).total_cmp(&view(b))).unwrap_or(0);
    (view(best), yaw_of_ray(best).to_degrees().into())
}
