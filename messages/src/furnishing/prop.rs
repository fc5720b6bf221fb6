//! An object that physics moves.

use glam::{DAffine3, DVec3, DVec4, Quat, Vec3, Vec4};
use serde::{Deserialize, Serialize};

use crate::TICK_SECS;
use crate::geometry::FARTHEST;
use crate::hyper::Affine4;
use crate::id::VisitorId;

/// How many ticks a prop is carried on by its own speed, on a client that has yet to hear more.
const MAX_EXTRAPOLATION_TICKS: f64 = 4.0;

/// All of a prop's simulated state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Prop {
    /// Its middle.
    pub position: DVec3,
    /// How it is turned.
    pub rotation: Quat,
    /// Metres a second.
    pub velocity: Vec3,
    /// Radians a second, about each axis of the space.
    pub spin: Vec3,
    /// The tick that those are of.
    pub tick: u64,
    /// For how many ticks it has hardly moved.
    pub stillness: u8,
    /// Who is holding it.
    pub holder: Option<VisitorId>,
    /// Whether it is unseen, and so neither moves nor is met.
    pub is_hidden: bool,
    /// What it collides as.
    pub shape: Shape,
    /// Half of that along each of its own axes.
    pub half_size: Vec3,
    /// From the object's origin to its middle, along those.
    pub offset: Vec3,
    /// In kilograms.
    pub mass: f32,
    /// How much of its speed it keeps in a bounce.
    pub bounce: f32,
    /// Its coefficient of friction.
    pub friction: f32,
    /// What it has along W.
    #[serde(default, skip_serializing_if = "Depth::is_none")]
    pub depth: Depth,
}

/// What a [`Prop`] has in the fourth dimension.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Depth {
    /// That of its middle.
    pub w: f64,
    /// Metres a second ana.
    pub speed: f32,
    /// Half of its shape along its own W.
    pub half_size: f32,
    /// Degrees in the planes XW, YW and ZW, which it is turned by before its other rotation.
    pub rotation: DVec3,
}

impl Depth {
    fn is_none(&self) -> bool {
        *self == Self::default()
    }
}

impl Prop {
    /// The `stillness` at which it falls asleep.
    pub const ASLEEP: u8 = 20;

    /// Whether it has to be simulated.
    pub fn is_awake(&self) -> bool {
        self.stillness < Self::ASLEEP && !self.is_hidden
    }

    /// How far from its middle any of it is.
    pub fn reach(&self) -> f32 {
        let half_size = self.half_size.extend(self.depth.half_size);
        if self.shape == Shape::Ball { half_size.max_element() } else { half_size.length() }
    }

    /// Its middle, with its W.
    pub fn point(&self) -> DVec4 {
        self.position.extend(self.depth.w)
    }

    /// Its velocity, with that along W.
    pub fn course(&self) -> Vec4 {
        self.velocity.extend(self.depth.speed)
    }

    /// Changes that.
    pub fn set_course(&mut self, velocity: Vec4) {
        self.velocity = velocity.truncate();
        self.depth.speed = velocity.w;
    }

    /// Whether physics can do anything with it.
    pub fn is_plausible(&self) -> bool {
        let has_size = self.half_size.min_element() > 0.0 && self.depth.half_size >= 0.0 && self.reach() < 1e4;
        let is_turned = self.rotation.is_normalized() && self.depth.rotation.is_finite();
        self.point().length() < FARTHEST && is_turned && self.course().is_finite() && has_size
    }

    /// Takes its object, once that has been scaled, to the space at a tick or between two.
    pub fn placement(&self, tick: f64) -> DAffine3 {
        let ahead = self.seconds_to(tick);
        let rotation = Quat::from_scaled_axis(self.spin * ahead) * self.rotation;
        let origin = self.position + (self.velocity * ahead - rotation * self.offset).as_dvec3();
        DAffine3::from_rotation_translation(rotation.as_dquat(), origin)
    }

    /// The same in four dimensions, with that scale.
    pub fn hyperplacement(&self, scale: DVec4, tick: f64) -> Affine4 {
        let w = self.depth.w + f64::from(self.depth.speed * self.seconds_to(tick));
        Affine4::around(scale, self.depth.rotation, self.placement(tick), w)
    }

    fn seconds_to(&self, tick: f64) -> f32 {
        ((tick - self.tick as f64).clamp(-1.0, MAX_EXTRAPOLATION_TICKS) * TICK_SECS) as f32
    }
}

/// What a prop collides as.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Shape {
    /// A box.
    #[default]
    Box,
    /// A ball.
    #[serde(alias = "sphere")]
    Ball,
    /// A cylinder along Y.
    Cylinder,
}
