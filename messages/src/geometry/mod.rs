//! Poses, transforms and boxes. Positions are `f64`, so that survey coordinates keep their precision.

mod written;

use std::str::FromStr;

use glam::{DAffine3, DQuat, DVec2, DVec3, DVec4, EulerRot};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::hyper::{Affine4, Angles, Fourth, Point};

/// How far from the origin anything may be put, in metres: past the Earth's diameter, for survey coordinates.
pub const FARTHEST: f64 = 1e8;

/// Where someone stands and looks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(from = "written::Pose", into = "written::Pose")]
pub struct Pose {
    /// The feet.
    pub position: DVec3,
    /// Degrees: 0 faces +Z and 90 faces +X.
    pub yaw: f64,
    /// Degrees above the horizon.
    pub pitch: f64,
    /// In a 4D space, the slice that they are in.
    pub fourth: Fourth,
}

impl Pose {
    /// With the feet at a point of three dimensions or of four, and not turned through W.
    pub fn new(feet: impl Into<Point>, yaw: f64, pitch: f64) -> Self {
        let feet = feet.into();
        Self { position: feet.xyz(), yaw, pitch, fourth: Fourth::at(feet.0.w) }
    }

    /// The feet, with their W.
    pub fn point(&self) -> DVec4 {
        self.position.extend(self.fourth.w)
    }

    /// The same with the feet somewhere else.
    #[must_use]
    pub fn moved_to(self, feet: DVec4) -> Self {
        Self { position: feet.truncate(), fourth: Fourth { w: feet.w, ..self.fourth }, ..self }
    }

    /// Whether its angles are finite and it is no further out than [`FARTHEST`].
    pub fn is_plausible(&self) -> bool {
        self.position.length() < FARTHEST && (self.yaw + self.pitch).is_finite() && self.fourth.is_plausible()
    }

    /// The level direction faced.
    pub fn forward(&self) -> DVec3 {
        let turn = DVec2::from_angle(self.yaw.to_radians());
        DVec3::new(turn.y, 0.0, turn.x)
    }

    /// The level direction of the right hand.
    pub fn right(&self) -> DVec3 {
        self.forward().cross(DVec3::Y)
    }

    /// The direction looked in.
    pub fn gaze(&self) -> DVec3 {
        let tilt = DVec2::from_angle(self.pitch.to_radians());
        self.forward() * tilt.x + DVec3::Y * tilt.y
    }
}

/// The yaw that faces along `direction`.
pub fn yaw_of(direction: DVec3) -> f64 {
    DVec2::new(direction.z, direction.x).to_angle().to_degrees()
}

/// `Translate · Rx · Ry · Rz · Scale`, as files write it. Any turns through W come between the last two.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(from = "written::Transform", into = "written::Transform")]
pub struct Transform {
    /// The translation.
    pub position: DVec3,
    /// Degrees about X, Y and Z.
    pub rotation: DVec3,
    /// The scale.
    pub scale: Scale,
    /// The translation along W.
    pub w: f64,
    /// Degrees in the planes XW, YW and ZW.
    pub w_rotation: DVec3,
}

impl Transform {
    /// One of three dimensions or of four.
    pub fn new(position: impl Into<Point>, rotation: impl Into<Angles>, scale: Scale) -> Self {
        let (position, Angles { spatial, through_w }) = (position.into(), rotation.into());
        Self { position: position.xyz(), rotation: spatial, scale, w: position.0.w, w_rotation: through_w }
    }

    /// The translation, with its W.
    pub fn point(&self) -> DVec4 {
        self.position.extend(self.w)
    }

    /// All six of its angles.
    pub fn angles(&self) -> Angles {
        Angles { spatial: self.rotation, through_w: self.w_rotation }
    }

    /// The whole transform in four dimensions.
    pub fn to_affine4(&self) -> Affine4 {
        let rigid = DAffine3::from_rotation_translation(self.turn(), self.position);
        Affine4::around(self.scale.with_w(), self.w_rotation, rigid, self.w)
    }

    /// Turns about the origin by the shortest arc that takes `up` to +Y (about X from −Y), then scales.
    pub fn upright(up: DVec3, scale: f64) -> Self {
        let up = up.normalize();
        let axis = Some(up.cross(DVec3::Y)).filter(|axis| axis.length() > 1e-7).map_or(DVec3::X, DVec3::normalize);
        let turn = DQuat::from_axis_angle(axis, up.cross(DVec3::Y).length().atan2(up.y));
        Self { scale: Scale::Uniform(scale), ..Self::default() }.with_turn(turn)
    }

    /// The same with another rotation. One about Y alone is written as that, however large it is.
    #[must_use]
    pub fn with_turn(self, turn: DQuat) -> Self {
        let radians = match turn.x.hypot(turn.z) < 1e-9 {
            true => DVec3::Y * yaw_of(turn * DVec3::Z).to_radians(),
            false => turn.to_euler(EulerRot::XYZ).into(),
        };
        // Rounded so that a file says 180, not -179.99999999999997.
        let tidy = |radians: f64| match (radians.to_degrees() * 1e6).round() / 1e6 {
            -180.0 => 180.0,
            degrees => degrees + 0.0,
        };
        Self { rotation: radians.map(tidy), ..self }
    }

    /// This, and then a turn, an even change of scale and a shift.
    #[must_use]
    pub fn then(self, next: DAffine3) -> Self {
        let (growth, turn, _) = next.to_scale_rotation_translation();
        let scale = match self.scale {
            Scale::Uniform(factor) => Scale::Uniform(factor * growth.x),
            Scale::PerAxis(factors) => Scale::PerAxis(factors * growth.x),
            Scale::WithW(factors) => Scale::WithW(factors * growth.x),
        };
        Self { position: next.transform_point3(self.position), scale, ..self }.with_turn(turn.normalize() * self.turn())
    }

    /// The rotation alone.
    pub fn turn(&self) -> DQuat {
        let [x, y, z] = self.rotation.to_array().map(f64::to_radians);
        DQuat::from_euler(EulerRot::XYZ, x, y, z)
    }

    /// The whole transform in three dimensions, for column vectors.
    pub fn to_affine(&self) -> DAffine3 {
        DAffine3::from_scale_rotation_translation(self.scale.per_axis(), self.turn(), self.position)
    }
}

/// One factor, or one for each axis.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a number, or three numbers such as [1, 2, 1], or four with W")]
pub enum Scale {
    /// The same on every axis.
    Uniform(f64),
    /// Along X, Y and Z. Along W it is 1.
    PerAxis(#[schemars(with = "[f64; 3]")] DVec3),
    /// Along X, Y, Z and W.
    WithW(#[schemars(with = "[f64; 4]")] DVec4),
}

impl Scale {
    /// The plainest with these factors.
    pub fn of(factors: DVec4) -> Self {
        match factors {
            _ if factors == DVec4::splat(factors.x) => Self::Uniform(factors.x),
            DVec4 { w: 1.0, .. } => Self::PerAxis(factors.truncate()),
            _ => Self::WithW(factors),
        }
    }

    /// The factor along each of three axes.
    pub fn per_axis(self) -> DVec3 {
        self.with_w().truncate()
    }

    /// The factor along each of four.
    pub fn with_w(self) -> DVec4 {
        match self {
            Self::Uniform(factor) => DVec4::splat(factor),
            Self::PerAxis(factors) => factors.extend(1.0),
            Self::WithW(factors) => factors,
        }
    }
}

impl Default for Scale {
    fn default() -> Self {
        Self::Uniform(1.0)
    }
}

/// A signed coordinate axis, parsed from `x`, `-y`, `+Z` and the like.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Axis(pub DVec3);

impl FromStr for Axis {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (sign, name) = text.strip_prefix('-').map_or((1.0, text.trim_start_matches('+')), |name| (-1.0, name));
        match name {
            "x" | "X" => Ok(Self(DVec3::X * sign)),
            "y" | "Y" => Ok(Self(DVec3::Y * sign)),
            "z" | "Z" => Ok(Self(DVec3::Z * sign)),
            _ => Err("expected one of x, y, z, -x, -y, -z"),
        }
    }
}

/// An axis-aligned box.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(expecting = "a box such as {\"min\": [0, 0, 0], \"max\": [1, 2, 1]}")]
pub struct Bounds {
    /// The least corner.
    #[schemars(with = "[f64; 3]")]
    pub min: DVec3,
    /// The greatest corner.
    #[schemars(with = "[f64; 3]")]
    pub max: DVec3,
}

impl Bounds {
    /// The box that a transform is said to take.
    pub const UNIT: Self = Self { min: DVec3::splat(-0.5), max: DVec3::splat(0.5) };

    /// The edges of any, as indices of its [corners](Self::corners).
    pub const EDGES: [[usize; 2]; 12] =
        [[0, 1], [2, 3], [4, 5], [6, 7], [0, 2], [1, 3], [4, 6], [5, 7], [0, 4], [1, 5], [2, 6], [3, 7]];

    /// The box that holds nothing.
    pub const EMPTY: Self = Self { min: DVec3::INFINITY, max: DVec3::NEG_INFINITY };

    /// The least box that holds all of `points`.
    pub fn around(points: impl IntoIterator<Item = DVec3>) -> Self {
        points.into_iter().fold(Self::EMPTY, Self::including)
    }

    /// This box, grown to hold `point`.
    #[must_use]
    pub fn including(self, point: DVec3) -> Self {
        Self { min: self.min.min(point), max: self.max.max(point) }
    }

    /// Whether `point` is inside or on the surface.
    pub fn contains(&self, point: DVec3) -> bool {
        point.cmpge(self.min).all() && point.cmple(self.max).all()
    }

    /// How far a point is from the box.
    pub fn distance_to(&self, point: DVec3) -> f64 {
        point.distance(point.max(self.min).min(self.max))
    }

    /// Whether any of the line between two points is in the box.
    pub fn meets(&self, from: DVec3, to: DVec3) -> bool {
        self.clip(from, to).is_some()
    }

    /// How far along the line between two points it enters the box and leaves it, each from 0 to 1.
    pub fn clip(&self, from: DVec3, to: DVec3) -> Option<(f64, f64)> {
        (0..3).try_fold((0.0_f64, 1.0_f64), |(enter, leave), axis| {
            let (start, run) = (from[axis], to[axis] - from[axis]);
            if run == 0.0 {
                return (self.min[axis]..=self.max[axis]).contains(&start).then_some((enter, leave));
            }
            let [one, other] = [self.min[axis], self.max[axis]].map(|face| (face - start) / run);
            Some((enter.max(one.min(other)), leave.min(one.max(other)))).filter(|(enter, leave)| enter <= leave)
        })
    }

    /// The middle.
    pub fn centre(&self) -> DVec3 {
        self.min.midpoint(self.max)
    }

    /// The length of each side.
    pub fn size(&self) -> DVec3 {
        self.max - self.min
    }

    /// The corners. Bits 0, 1 and 2 of an index say whether its X, Y and Z are the greatest.
    pub fn corners(&self) -> [DVec3; 8] {
        std::array::from_fn(|i| DVec3::select([i & 1 != 0, i & 2 != 0, i & 4 != 0].into(), self.max, self.min))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn yaw_ninety_faces_x() {
        let pose = Pose { yaw: 90.0, ..Pose::default() };
        assert!(pose.forward().abs_diff_eq(DVec3::X, 1e-12));
        assert!(pose.right().abs_diff_eq(DVec3::Z, 1e-12));
        assert_eq!(yaw_of(DVec3::X), 90.0);
    }

    #[test]
    fn the_usual_ups_give_round_angles() {
        let rotation = |up| Transform::upright(up, 1.0).rotation.to_array();
        assert_eq!(rotation(DVec3::Y), [0.0, 0.0, 0.0]);
        assert_eq!(rotation(DVec3::NEG_Y), [180.0, 0.0, 0.0]);
        assert_eq!(rotation(DVec3::Z), [-90.0, 0.0, 0.0]);
        assert_eq!(rotation(DVec3::X), [0.0, 0.0, 90.0]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn upright_takes_up_to_y_by_the_shortest_arc(up in prop::array::uniform3(-1.0..1.0_f64)) {
            let up = DVec3::from(up).normalize();
            let turn = Transform::upright(up, 1.0).turn();
            let hinge = up.cross(DVec3::Y);
            prop_assert!((turn * up).abs_diff_eq(DVec3::Y, 1e-6));
            prop_assert!((turn * hinge).abs_diff_eq(hinge, 1e-6));
        }
    }
}
