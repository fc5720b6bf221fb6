//! Finds which samples a triangle covers, and its barycentric weights there.
//!
//! A ray hits the triangle if it is on the inner side of the three planes through the eye and an edge. Its distances
//! from those planes give perspective-correct weights, so nothing need be clipped. Two triangles that share an edge
//! compute exactly the same plane for it, so no sample falls between them.

use glam::{DVec3, U16Vec2, UVec2, Vec2, Vec3};

use super::TILE;
use crate::Camera;
use crate::mesh::plan::Sides;

/// Where a pixel's samples are, as on every GPU.
pub(super) const SAMPLES: [Vec2; 4] =
    [Vec2::new(0.375, 0.125), Vec2::new(0.875, 0.375), Vec2::new(0.125, 0.625), Vec2::new(0.625, 0.875)];

/// A transformed vertex, in the camera's frame.
#[derive(Clone, Copy)]
pub(super) struct Corner {
    pub position: Vec3,
    pub normal: Vec3,
}

pub(super) struct Triangle {
    pub corners: [Corner; 3],
    /// The indices of the corners in the mesh.
    pub vertices: [u32; 3],
    /// The index of the triangle's copy in the plan.
    pub copy: u32,
    /// The top left and bottom right pixels that the triangle may touch.
    pub pixels: [U16Vec2; 2],
}

/// The first and the last pixel that a triangle may touch; none if it shows the wrong side, or covers no sample.
pub(super) fn pixels_of(corners @ [a, b, c]: [Vec3; 3], sides: Sides, camera: &Camera) -> Option<[U16Vec2; 2]> {
    let facing = (b - a).cross(c - a).dot(a);
    let is_shown = match sides {
        Sides::Front => facing < 0.0,
        Sides::Back => facing > 0.0,
        Sides::Both => facing != 0.0,
    };
    if !is_shown {
        return None;
    }
    let mut min = Vec2::INFINITY;
    let mut max = Vec2::NEG_INFINITY;
    // The bounds are those of the part of the triangle beyond the near plane.
    for (from, to) in corners.into_iter().zip([b, c, a]) {
        let is_cut = (from.z > camera.near) != (to.z > camera.near);
        let cut = is_cut.then(|| from.lerp(to, (camera.near - from.z) / (to.z - from.z)).with_z(camera.near));
        for pixel in cut.into_iter().chain((from.z > camera.near).then_some(from)).map(|point| camera.project(point)) {
            min = min.min(pixel);
            max = max.max(pixel);
        }
    }
    let min = (min - 0.01).max(Vec2::ZERO);
    let max = (max + 0.01).min(camera.size.as_vec2() - 0.01);
    // Whole parts are taken by casting, of numbers that have been made positive.
    let covers_sample = |sample: &Vec2| (min - sample + 1.0).as_uvec2().cmplt((max - sample + 1.0).as_uvec2()).all();
    (min.cmplt(max).all() && SAMPLES.iter().any(covers_sample)).then(|| [min.as_u16vec2(), max.as_u16vec2()])
}

/// A triangle as functions of a point of one tile, each given by its slopes and its value at the tile's corner.
pub(super) struct Planes {
    edges: [Vec3; 3],
    /// The triangle's inverse depth.
    nearness: Vec3,
}

impl Planes {
    pub(super) fn new(triangle: &Triangle, camera: &Camera, corner: UVec2) -> Self {
        let [a, b, c] = triangle.corners.map(|corner| corner.position.as_dvec3());
        let normals = [b.cross(c), c.cross(a), a.cross(b)];
        let focal = camera.focal.as_dvec2();
        let ray = ((corner.as_dvec2() - camera.centre.as_dvec2()) / focal).extend(1.0);
        let volume = a.dot(normals[0]);
        let in_tile = |normal: DVec3| (normal.truncate() / focal).extend(normal.dot(ray)).as_vec3();
        Self {
            edges: normals.map(|normal| in_tile(normal * volume.signum())),
            nearness: in_tile(normals.iter().sum::<DVec3>() / volume),
        }
    }

    pub(super) fn misses_tile(&self) -> bool {
        self.edges.iter().any(|edge| (edge.x.max(0.0) + edge.y.max(0.0)) * TILE as f32 + edge.z < 0.0)
    }

    /// Returns the inverse depth at each sample of a pixel, or 0 at a sample that the triangle misses.
    #[inline]
    pub(super) fn nearness(&self, pixel: Vec2) -> [f32; 4] {
        SAMPLES.map(|sample| {
            let at = (pixel + sample).extend(1.0);
            let [a, b, c] = self.edges.map(|edge| edge.dot(at));
            if (a >= 0.0) & (b >= 0.0) & (c >= 0.0) { self.nearness.dot(at) } else { 0.0 }
        })
    }

    /// Returns the inverse depth of the triangle's plane at a point.
    #[inline]
    pub(super) fn nearness_at(&self, at: Vec2) -> f32 {
        self.nearness.dot(at.extend(1.0))
    }

    /// Returns the barycentric weights of the corners at a point.
    #[inline]
    pub(super) fn weights(&self, at: Vec2) -> Vec3 {
        let weights = Vec3::from(self.edges.map(|edge| edge.dot(at.extend(1.0))));
        weights * weights.element_sum().recip()
    }
}
