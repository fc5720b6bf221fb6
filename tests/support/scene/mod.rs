//! Generated scenes with the faults of real captures, in metres, with +Y up and the floor at height 0.
//!
//! A scene is a list of solids and of places where a camera stood. A [`Scanner`] casts rays from those, so a capture has
//! only what could be seen: no floor under a bed, a backdrop through a window, and a second room behind a mirror.

mod interior;
mod objects;
mod outdoors;
mod scanner;

use std::ops::Range;

use fastrand::Rng;
use glam::{Affine3A, Quat, Vec3};
pub use interior::Interior;
pub use objects::{car, object};
pub use outdoors::Outdoors;
pub use scanner::Scanner;

#[derive(Default)]
pub struct Scene {
    solids: Vec<Solid>,
    pub viewpoints: Vec<Viewpoint>,
    /// Whether a ray that meets nothing makes a splat of sky.
    pub has_sky: bool,
    /// Only what is within these corners is kept, as when the capture has been cropped.
    pub crop: Option<[Vec3; 2]>,
}

/// Where a camera stood, and the cone of directions that it saw.
#[derive(Clone, Copy, Debug)]
pub struct Viewpoint {
    pub eye: Vec3,
    pub forward: Vec3,
    pub half_angle_degrees: f32,
}

impl Viewpoint {
    pub fn all_round(eye: Vec3) -> Self {
        Self { eye, forward: Vec3::Z, half_angle_degrees: 180.0 }
    }
}

#[derive(Clone, Copy)]
pub struct Material {
    pub colour: Vec3,
    /// How patterned it is, from 0 to 1. Trainers spend more splats on a pattern than on plain paint.
    pub pattern: f32,
    pub finish: Finish,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Finish {
    Matt,
    Mirror,
    /// Some of what it reflects is captured behind it, and some of the surface itself is not.
    Glossy,
    /// A ray stops at a random depth, as it does among leaves.
    Foliage,
}

impl Material {
    pub fn matt(colour: Vec3, pattern: f32) -> Self {
        Self { colour, pattern, finish: Finish::Matt }
    }

    pub fn any(random: &mut Rng) -> Self {
        let grey = between(random, 0.1..0.85);
        let tint = Vec3::new(between(random, -0.05..0.2), between(random, -0.05..0.1), between(random, -0.15..0.08));
        Self::matt(grey + tint * random.f32(), random.f32())
    }
}

/// A cube or a ball of radius 1, stretched and placed.
struct Solid {
    own_from_scene: Affine3A,
    is_ball: bool,
    material: Material,
}

#[derive(Clone, Copy)]
struct Hit {
    distance: f32,
    /// How far the ray would go on inside the solid.
    depth: f32,
    normal: Vec3,
    material: Material,
}

impl Scene {
    /// Adds a box between two corners.
    pub fn add_box(&mut self, least: Vec3, most: Vec3, material: Material) {
        self.add_turned_box(least.midpoint(most), most - least, Quat::IDENTITY, material);
    }

    pub fn add_turned_box(&mut self, centre: Vec3, size: Vec3, turn: Quat, material: Material) {
        self.add_solid(Affine3A::from_scale_rotation_translation(size / 2.0, turn, centre), false, material);
    }

    pub fn add_ball(&mut self, centre: Vec3, size: Vec3, material: Material) {
        self.add_solid(Affine3A::from_scale_rotation_translation(size / 2.0, Quat::IDENTITY, centre), true, material);
    }

    /// Adds a top of this `size` on four legs. `foot` is under its middle.
    pub fn add_table(&mut self, foot: Vec3, size: Vec3, turn: Quat, material: Material) {
        self.add_turned_box(foot + Vec3::Y * (size.y - 0.02), size.with_y(0.04), turn, material);
        for corner in [(-0.4, -0.4), (-0.4, 0.4), (0.4, -0.4), (0.4, 0.4)] {
            let leg = foot + turn * (size * Vec3::new(corner.0, 0.48, corner.1));
            self.add_turned_box(leg, Vec3::new(0.06, 0.96 * size.y, 0.06), turn, material);
        }
    }

    fn add_solid(&mut self, scene_from_own: Affine3A, is_ball: bool, material: Material) {
        if scene_from_own.matrix3.determinant() > 0.0 {
            self.solids.push(Solid { own_from_scene: scene_from_own.inverse(), is_ball, material });
        }
    }

    fn first_hit(&self, origin: Vec3, direction: Vec3) -> Option<Hit> {
        let hits = self.solids.iter().filter_map(|solid| solid.hit(origin, direction));
        hits.min_by(|a, b| a.distance.total_cmp(&b.distance))
    }
}

impl Solid {
    fn hit(&self, origin: Vec3, direction: Vec3) -> Option<Hit> {
        let origin = self.own_from_scene.transform_point3a(origin.into());
        let direction = self.own_from_scene.transform_vector3a(direction.into());
        let (enter, leave) = if self.is_ball {
            let nearest = -origin.dot(direction) / direction.length_squared();
            let half_chord =
                ((1.0 - (origin + direction * nearest).length_squared()) / direction.length_squared()).sqrt();
            (nearest - half_chord, nearest + half_chord)
        } else {
            let [one, other] = [-1.0, 1.0].map(|face| (face - origin) / direction);
            (one.min(other).max_element(), one.max(other).min_element())
        };
        (1e-3 < enter && enter < leave).then(|| {
            let point = origin + direction * enter;
            let face = point.abs().max_position();
            let own_normal = if self.is_ball { point } else { glam::Vec3A::AXES[face] * point[face] };
            let normal = (self.own_from_scene.matrix3.transpose() * own_normal).normalize().into();
            Hit { distance: enter, depth: leave - enter, normal, material: self.material }
        })
    }
}

pub fn between(random: &mut Rng, range: Range<f32>) -> f32 {
    range.start + (range.end - range.start) * random.f32()
}

pub fn chance(random: &mut Rng, probability: f32) -> bool {
    random.f32() < probability
}

/// A point of the cube from −1 to 1.
fn in_cube(random: &mut Rng) -> Vec3 {
    Vec3::new(random.f32(), random.f32(), random.f32()) * 2.0 - 1.0
}

fn any_yaw(random: &mut Rng) -> Quat {
    Quat::from_rotation_y(between(random, 0.0..std::f32::consts::TAU))
}
