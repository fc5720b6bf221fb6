//! Props: the objects that physics moves, as rigid bodies.

use glam::{DAffine3, DVec3, DVec4, Quat, Vec3, Vec4};
use serde::{Deserialize, Serialize};

use crate::TICK_SECS;
use crate::geometry::FARTHEST;
use crate::hyper::Affine4;
use crate::id::VisitorId;

/// The most ticks for which a prop's motion is extrapolated, on a client that awaits the next update.
const MAX_EXTRAPOLATION_TICKS: f64 = 4.0;

/// All of a prop's simulated state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Prop {
    /// The position of the prop's centre.
    pub position: DVec3,
    /// The prop's orientation.
    pub rotation: Quat,
    /// The linear velocity, in metres a second.
    pub velocity: Vec3,
    /// The angular velocity, in radians a second about each axis of the space.
    pub spin: Vec3,
    /// The tick at which the prop had this position and velocity.
    pub tick: u64,
    /// For how many ticks the prop has hardly moved.
    pub stillness: u8,
    /// The visitor who is holding the prop.
    pub holder: Option<VisitorId>,
    /// Whether the prop is hidden, and so neither moves nor collides.
    pub is_hidden: bool,
    /// The collider's shape.
    pub shape: Shape,
    /// The collider's half-extent along each of the prop's own axes.
    pub half_size: Vec3,
    /// The offset from the object's origin to the prop's centre, along the prop's own axes.
    pub offset: Vec3,
    /// The mass, in kilograms.
    pub mass: f32,
    /// The coefficient of restitution: the fraction of its speed that the prop keeps in a bounce.
    pub bounce: f32,
    /// The coefficient of friction.
    pub friction: f32,
    /// The prop's state along W.
    #[serde(default, skip_serializing_if = "Depth::is_none")]
    pub depth: Depth,
}

/// A [`Prop`]'s state in the fourth dimension.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Depth {
    /// The W of the prop's centre.
    pub w: f64,
    /// The velocity along +W, in metres a second.
    pub speed: f32,
    /// The collider's half-extent along the prop's own W.
    pub half_size: f32,
    /// The rotation in the planes XW, YW and ZW, in degrees. It is applied before the prop's 3D rotation.
    pub rotation: DVec3,
}

impl Depth {
    fn is_none(&self) -> bool {
        *self == Self::default()
    }
}

impl Prop {
    /// The `stillness` at which a prop falls asleep.
    pub const ASLEEP: u8 = 20;

    /// Whether the prop has to be simulated.
    pub fn is_awake(&self) -> bool {
        self.stillness < Self::ASLEEP && !self.is_hidden
    }

    /// The radius of the prop's bounding sphere.
    pub fn reach(&self) -> f32 {
        let half_size = self.half_size.extend(self.depth.half_size);
        if self.shape == Shape::Ball { half_size.max_element() } else { half_size.length() }
    }

    /// The prop's centre in four dimensions.
    pub fn point(&self) -> DVec4 {
        self.position.extend(self.depth.w)
    }

    /// The prop's velocity in four dimensions.
    pub fn velocity4(&self) -> Vec4 {
        self.velocity.extend(self.depth.speed)
    }

    /// Sets the prop's velocity in four dimensions.
    pub fn set_velocity4(&mut self, velocity: Vec4) {
        self.velocity = velocity.truncate();
        self.depth.speed = velocity.w;
    }

    /// Whether the prop's numbers are finite and in range, so that physics can simulate it.
    pub fn is_plausible(&self) -> bool {
        let has_size = self.half_size.min_element() > 0.0 && self.depth.half_size >= 0.0 && self.reach() < 1e4;
        let is_turned = self.rotation.is_normalized() && self.depth.rotation.is_finite();
        self.point().length() < FARTHEST && is_turned && self.velocity4().is_finite() && has_size
    }

    /// The transform from the object's scaled frame to the space frame, extrapolated to a tick that may be fractional.
    pub fn placement(&self, tick: f64) -> DAffine3 {
        let ahead = self.seconds_to(tick);
        let rotation = Quat::from_scaled_axis(self.spin * ahead) * self.rotation;
        let origin = self.position + (self.velocity * ahead - rotation * self.offset).as_dvec3();
        DAffine3::from_rotation_translation(rotation.as_dquat(), origin)
    }

    /// The 4D form of [`placement`](Self::placement), which also applies `scale`.
    pub fn hyperplacement(&self, scale: DVec4, tick: f64) -> Affine4 {
        let w = self.depth.w + f64::from(self.depth.speed * self.seconds_to(tick));
        Affine4::around(scale, self.depth.rotation, self.placement(tick), w)
    }

    /// The time to extrapolate by in order to reach `tick`.
    fn seconds_to(&self, tick: f64) -> f32 {
        ((tick - self.tick as f64).clamp(-1.0, MAX_EXTRAPOLATION_TICKS) * TICK_SECS) as f32
    }
}

/// The shape of a prop's collider.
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
