//! Shadows, and the dark of corners.
//!
//! Every surface is smeared into grids that say how much of it there is near each point. A ray dims by what it passes
//! through, so leaves, rock and balusters all cast soft shadows without being described a second time.

use enfilade_messages::maths::PortableMaths;
use glam::{IVec3, UVec2, Vec3, Vec4};
use rayon::prelude::*;

use super::finish::Response;
use super::noise::ramp;
use super::scene::{Surfel, series};
use super::shape::OVERLAP;

/// How many cells from a surface a sample must be, not to feel the surface itself.
const CLEARANCE: f32 = 1.7;
/// How much of a surface a ray must cross to be put out. Less than a whole one, so that rounding lets none through.
const OPAQUE: f32 = 0.85;

/// Grids over one box, from fine to coarse.
pub(crate) struct Shade([Grid; 3]);

impl Shade {
    /// The shade of whatever is between two corners.
    pub(crate) fn of(surfels: &[Surfel], bounds: [Vec3; 2], cell: f32) -> Self {
        let mut grids = [1.0, 2.5, 6.0].map(|coarseness| Grid::empty(bounds, cell * coarseness));
        grids.par_iter_mut().for_each(|grid| {
            // Metalwork is slight, and would mostly shade the lamps that it holds.
            surfels
                .iter()
                .filter(|surfel| surfel.finish.response == Response::Matte)
                .for_each(|surfel| grid.smear(surfel));
        });
        Self(grids)
    }

    /// The share of light from all round that reaches a surface.
    pub(crate) fn openness(&self, surfel: &Surfel) -> f32 {
        let near = |grid: &Grid| grid.sample(surfel.position + surfel.normal * CLEARANCE * grid.cell).min(1.2);
        (-Vec3::from(self.0.each_ref().map(near)).dot(Vec3::new(0.5, 0.42, 0.36))).portable_exp()
    }

    /// The share of light that reaches a surface from a point.
    pub(crate) fn visibility(&self, surfel: &Surfel, source: Vec3) -> f32 {
        let [fine, _, coarse] = &self.0;
        let from = surfel.position + surfel.normal * CLEARANCE * fine.cell;
        let (direction, distance) = (source - from).normalize_and_length();
        // The ray stops short, so that a lamp is not put out by its own post.
        let end = distance - 4.0 * fine.cell;
        let step = direction * fine.cell;
        let mut point = from;
        let mut travelled = 0.0;
        let mut crossed = 0.0;
        while travelled < end && crossed < OPAQUE {
            let Some(nearby) = coarse.nearest(point) else { break };
            let stride = if nearby == 0.0 { 4.0 } else { 1.0 };
            if nearby > 0.0 {
                crossed += fine.sample(point);
            }
            point += step * stride;
            travelled += fine.cell * stride;
        }
        ramp(OPAQUE, 0.0, crossed)
    }
}

/// The area of surface round each point of a lattice, in cells' faces.
struct Grid {
    min: Vec3,
    cell: f32,
    size: IVec3,
    areas: Vec<f32>,
}

impl Grid {
    fn empty([min, max]: [Vec3; 2], cell: f32) -> Self {
        let size = ((max - min) / cell).as_ivec3() + 4;
        Self { min: min - cell, cell, size, areas: vec![0.0; size.element_product() as usize] }
    }

    fn smear(&mut self, surfel: &Surfel) {
        if self.locate(surfel.position).is_none() {
            return;
        }
        // A surfel wider than a cell goes in as pieces, or light would pass between it and its neighbours.
        let size = surfel.radius / OVERLAP;
        let pieces = (size / self.cell + 0.9).as_uvec2().max(UVec2::ONE);
        let piece = size / pieces.as_vec2();
        let first = (piece - size) / 2.0;
        let area = piece.element_product() / (self.cell * self.cell);
        for u in series(first.x, piece.x, pieces.x) {
            for v in series(first.y, piece.y, pieces.y) {
                self.deposit(surfel.position + surfel.along * u + surfel.normal.cross(surfel.along) * v, area);
            }
        }
    }

    fn deposit(&mut self, point: Vec3, area: f32) {
        let Some((index, within)) = self.locate(point) else { return };
        for (row, weight) in self.rows(index).into_iter().zip((row_weights(within) * area).to_array()) {
            self.areas[row] += weight * (1.0 - within.x);
            self.areas[row + 1] += weight * within.x;
        }
    }

    fn sample(&self, point: Vec3) -> f32 {
        let Some((index, within)) = self.locate(point) else { return 0.0 };
        let [a, b, c, d] = self.rows(index).map(|row| &self.areas[row..row + 2]);
        let [near, far] = [0, 1].map(|side| Vec4::new(a[side], b[side], c[side], d[side]));
        near.lerp(far, within.x).dot(row_weights(within))
    }

    /// The area at the nearest point of the lattice; none outside it.
    fn nearest(&self, point: Vec3) -> Option<f32> {
        self.locate(point + 0.5 * self.cell).map(|(index, _)| self.areas[index])
    }

    /// The index of the least corner of the cell that holds a point, and where in the cell the point is.
    #[inline]
    fn locate(&self, point: Vec3) -> Option<(usize, Vec3)> {
        let place = (point - self.min) * self.cell.recip();
        let corner = place.as_ivec3();
        let is_inside = place.cmpge(Vec3::ZERO).all() && corner.cmplt(self.size - 1).all();
        is_inside.then(|| {
            (((corner.z * self.size.y + corner.y) * self.size.x + corner.x) as usize, place - corner.as_vec3())
        })
    }

    /// Where the four edges of a cell that run along X start.
    fn rows(&self, index: usize) -> [usize; 4] {
        let row = self.size.x as usize;
        let layer = (self.size.x * self.size.y) as usize;
        [index, index + row, index + layer, index + layer + row]
    }
}

fn row_weights(Vec3 { y, z, .. }: Vec3) -> Vec4 {
    Vec4::new(1.0 - y, y, 1.0 - y, y) * Vec4::new(1.0 - z, 1.0 - z, z, z)
}
