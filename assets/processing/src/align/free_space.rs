//! The space that a scan has seen to be empty.
//!
//! A capture does not record where its sensor was, so viewpoints are estimated: a few points between its surfaces from
//! which most of them are visible. Space is free along the rays from those to the first surface. Whatever is behind a
//! surface, or in a direction that has none, is unknown.

use glam::{Vec2, Vec3};
use rayon::prelude::*;

use super::surface::Surface;

/// Viewpoints are chosen from this many candidates, for as long as each reveals this share of the surface.
const CANDIDATES: usize = 96;
const MIN_GAIN: f32 = 0.04;
const MAX_VIEWPOINTS: usize = 8;
/// A candidate is at least this many cells from any surface.
const MIN_CLEARANCE: f32 = 1.5;

pub(super) struct FreeSpace {
    views: Vec<DepthMap>,
}

/// A cube map of the distance from a viewpoint to the nearest surfel. It is infinite where there is none.
struct DepthMap {
    viewpoint: Vec3,
    /// Each face is a square of this many texels on a side.
    side: usize,
    depths: Vec<f32>,
}

impl FreeSpace {
    /// Estimates the free space from a scan's levels, of which the finest is first.
    pub(super) fn of(levels: &[Surface]) -> Self {
        let level_within = |area: f32| levels.iter().find(|level| level.area <= area);
        let (Some(coarse), Some(fine)) = (level_within(1200.0), level_within(8000.0)) else {
            return Self { views: Vec::new() };
        };
        Self { views: viewpoints(coarse).into_par_iter().map(|point| DepthMap::render(fine, point, 32)).collect() }
    }

    /// Whether a point is in free space, and at least `margin` short of the surface behind it.
    pub(super) fn contains(&self, point: Vec3, margin: f32) -> bool {
        self.views.iter().any(|view| {
            let depth = view.depth_towards(point);
            depth.is_finite() && point.distance(view.viewpoint) + margin < depth
        })
    }
}

/// Chooses viewpoints greedily, each for how much it sees that the earlier ones do not.
fn viewpoints(surface: &Surface) -> Vec<Vec3> {
    let surfels = &surface.surfels;
    if surfels.is_empty() {
        return Vec::new();
    }
    let mut random = fastrand::Rng::with_seed(0);
    let mut any_position = || surfels[random.usize(..surfels.len())].position;
    let midpoints = (0..10 * CANDIDATES).map(|_| any_position().midpoint(any_position()));
    let is_clear = |point: &Vec3| {
        let nearest = surface.nearest(*point).map(|index| surfels[index].position);
        nearest.is_none_or(|nearest| nearest.distance(*point) > MIN_CLEARANCE * surface.cell_size())
    };
    let candidates = Vec::from_iter(midpoints.filter(is_clear).take(CANDIDATES));
    let visibility: Vec<Vec<f32>> = candidates.par_iter().map(|&point| visibility(surface, point)).collect();

    let mut covered = vec![0.0; surfels.len()];
    let mut chosen = Vec::new();
    while chosen.len() < MAX_VIEWPOINTS {
        let total_gain = |seen: &Vec<f32>| seen.iter().zip(&covered).map(|(&new, &old)| gain(new, old)).sum::<f32>();
        let best = visibility.iter().map(total_gain).enumerate().max_by(|one, other| one.1.total_cmp(&other.1));
        let Some((index, _)) = best.filter(|&(_, gain)| gain > MIN_GAIN * surface.area) else { break };
        chosen.push(candidates[index]);
        for (old, &new) in covered.iter_mut().zip(&visibility[index]) {
            if gain(new, *old) > 0.0 {
                *old = new;
            }
        }
    }
    chosen
}

/// What a viewpoint adds by seeing a surfel. A surface has one visible side, so seeing its other side counts against.
fn gain(new: f32, old: f32) -> f32 {
    if new * old < 0.0 { -new.abs() } else { (new.abs() - old.abs()).max(0.0) }
}

/// How well each surfel is seen from a point: its area, less if it is seen at a grazing angle, and 0 if it is hidden.
/// The sign says which of its sides is seen.
fn visibility(surface: &Surface, viewpoint: Vec3) -> Vec<f32> {
    let view = DepthMap::render(surface, viewpoint, 12);
    let seen = surface.surfels.iter().map(|surfel| {
        let (direction, distance) = (surfel.position - viewpoint).normalize_and_length();
        let cosine = direction.dot(surfel.normal);
        let tolerance = (surface.cell_size() + 0.05 * distance) / cosine.abs().max(0.3);
        let is_visible = distance < view.depth_towards(surfel.position) + tolerance;
        if is_visible { surfel.area * (3.0 * cosine).clamp(-1.0, 1.0) } else { 0.0 }
    });
    seen.collect()
}

impl DepthMap {
    /// Draws each surfel as a square that faces the viewpoint, on faces of `side` × `side` texels.
    fn render(surface: &Surface, viewpoint: Vec3, side: usize) -> Self {
        let mut map = Self { viewpoint, side, depths: vec![f32::INFINITY; 6 * side * side] };
        for surfel in &surface.surfels {
            let ray = surfel.position - viewpoint;
            let distance = ray.length();
            // A surfel near the edge of a face spills onto the next one.
            for axis in (0..3).filter(|&axis| ray[axis].abs() > 0.5 * distance) {
                let (face, centre) = map.project(ray, axis);
                let radius = 0.3 * side as f32 * surface.cell_size() / ray[axis].abs();
                let start = (centre - radius).as_uvec2();
                let end = (centre + radius + 1.0).min(Vec2::splat(side as f32)).as_uvec2();
                for y in start.y..end.y {
                    for x in start.x..end.x {
                        let depth = &mut map.depths[face + y as usize * side + x as usize];
                        *depth = depth.min(distance);
                    }
                }
            }
        }
        map
    }

    /// The index of the first texel of a ray's face on this axis, and where the ray meets that face, in texels.
    fn project(&self, ray: Vec3, axis: usize) -> (usize, Vec2) {
        let face = 2 * axis + usize::from(ray[axis] < 0.0);
        let across = Vec2::new(ray[(axis + 1) % 3], ray[(axis + 2) % 3]) / ray[axis].abs();
        (face * self.side * self.side, (across + 1.0) * (0.5 * self.side as f32))
    }

    fn depth_towards(&self, point: Vec3) -> f32 {
        let ray = point - self.viewpoint;
        let (face, texel) = self.project(ray, ray.abs().max_position());
        let [x, y] = texel.to_array().map(|coordinate| (coordinate as usize).min(self.side - 1));
        self.depths[face + y * self.side + x]
    }
}
