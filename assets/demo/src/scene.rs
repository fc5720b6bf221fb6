//! Surfaces and lamps, before they are lit. A scene can be added to another as a part, any number of times.

use enfilade_messages::maths::PortableMaths;
use glam::{Affine3A, Quat, Vec2, Vec3};

use super::finish::Finish;

/// A piece of surface that becomes one splat.
#[derive(Clone, Copy)]
pub(crate) struct Surfel {
    pub position: Vec3,
    /// Where it was made, which is where its pattern is read.
    pub pattern_position: Vec3,
    pub normal: Vec3,
    /// The direction of its first radius.
    pub along: Vec3,
    /// Its standard deviations.
    pub radius: Vec2,
    pub finish: Finish,
}

/// A point of light.
#[derive(Clone, Copy)]
pub(crate) struct Light {
    pub position: Vec3,
    /// What it gives at about a metre.
    pub colour: Vec3,
    /// The distance at which its light has died away.
    pub reach: f32,
    pub casts_shadows: bool,
}

#[derive(Default)]
pub(crate) struct Scene {
    pub surfels: Vec<Surfel>,
    pub lamps: Vec<Light>,
}

impl Scene {
    /// Adds a copy of a part. The transform must scale evenly and not mirror.
    pub(crate) fn add(&mut self, part: &Self, scene_from_part: Affine3A) {
        let scale = scene_from_part.matrix3.x_axis.length();
        let turn = |direction| scene_from_part.transform_vector3(direction) / scale;
        self.surfels.extend(part.surfels.iter().map(|surfel| Surfel {
            position: scene_from_part.transform_point3(surfel.position),
            normal: turn(surfel.normal),
            along: turn(surfel.along),
            radius: surfel.radius * scale,
            ..*surfel
        }));
        let moved = |lamp: &Light| Light { position: scene_from_part.transform_point3(lamp.position), ..*lamp };
        self.lamps.extend(part.lamps.iter().map(moved));
    }

    /// Removes the surfaces made so far, wherever `is_cut`.
    pub(crate) fn carve(&mut self, is_cut: impl Fn(Vec3) -> bool) {
        self.surfels.retain(|surfel| !is_cut(surfel.position));
    }

    /// One splat, with its first radius as nearly along `along` as it can be.
    pub(crate) fn stroke(&mut self, position: Vec3, normal: Vec3, along: Vec3, radius: Vec2, finish: Finish) {
        let along = along.reject_from_normalized(normal).try_normalize();
        let along = along.unwrap_or_else(|| normal.any_orthonormal_vector());
        self.surfels.push(Surfel { position, pattern_position: position, normal, along, radius, finish });
    }

    /// One round splat.
    pub(crate) fn dot(&mut self, position: Vec3, normal: Vec3, radius: f32, finish: Finish) {
        self.stroke(position, normal, Vec3::ZERO, Vec2::splat(radius), finish);
    }

    /// A puff of glowing air.
    pub(crate) fn halo(&mut self, centre: Vec3, radius: f32, colour: Vec3, opacity: f32) {
        self.dot(centre, Vec3::Y, radius, Finish::haze(colour, opacity));
    }

    /// A point of light in a halo.
    pub(crate) fn spark(&mut self, centre: Vec3, radius: f32, colour: Vec3) {
        self.halo(centre, radius, colour * 2.6, 1.0);
        self.halo(centre, radius * 3.5, colour * 1.5, 0.16);
    }

    /// A light that casts shadows.
    pub(crate) fn lamp(&mut self, position: Vec3, colour: Vec3, reach: f32) {
        self.lamps.push(Light { position, colour, reach, casts_shadows: true });
    }

    /// A light that casts none, and so costs little: it stands for a broad or a bounced one.
    pub(crate) fn fill(&mut self, position: Vec3, colour: Vec3, reach: f32) {
        self.lamps.push(Light { position, colour, reach, casts_shadows: false });
    }
}

/// Puts a part's origin at a point.
pub(crate) fn at(x: f32, y: f32, z: f32) -> Affine3A {
    Affine3A::from_translation(Vec3::new(x, y, z))
}

/// Turns a part so that its +Z has this yaw, in degrees.
pub(crate) fn facing(yaw: f32) -> Affine3A {
    Affine3A::from_quat(Quat::from_rotation_y(yaw.to_radians()))
}

pub(crate) fn scaled(by: f32) -> Affine3A {
    Affine3A::from_scale(Vec3::splat(by))
}

/// The level unit vector that has this yaw, in degrees.
pub(crate) fn bearing(yaw: f32) -> Vec3 {
    let (sin, cos) = yaw.to_radians().portable_sin_cos();
    Vec3::new(sin, 0.0, cos)
}

/// `count` numbers, `step` apart, from `first`.
pub(crate) fn series(first: f32, step: f32, count: u32) -> impl Iterator<Item = f32> + Clone {
    (0..count).map(move |index| first + step * index as f32)
}
