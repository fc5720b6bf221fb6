//! Translation, rotation and scale, in the form that files use.

use std::str::FromStr;

use glam::{DAffine3, DQuat, DVec3, DVec4, EulerRot};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{written, yaw_of};
use crate::hyper::{Affine4, Angles, Point};
use crate::maths::PortableMaths;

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
    /// A transform from a 3D or 4D position, rotation and scale.
    pub fn new(position: impl Into<Point>, rotation: impl Into<Angles>, scale: Scale) -> Self {
        let position = position.into();
        let Angles { spatial, through_w } = rotation.into();
        Self { position: position.xyz(), rotation: spatial, scale, w: position.0.w, w_rotation: through_w }
    }

    /// The translation in four dimensions.
    pub fn point(&self) -> DVec4 {
        self.position.extend(self.w)
    }

    /// The whole transform in three dimensions, for column vectors.
    pub fn to_affine(&self) -> DAffine3 {
        DAffine3::from_scale_rotation_translation(self.scale.per_axis(), self.turn(), self.position)
    }
}

#[doc(hidden)]
impl Transform {
    /// All six rotation angles.
    pub fn angles(&self) -> Angles {
        Angles { spatial: self.rotation, through_w: self.w_rotation }
    }

    /// The whole transform in four dimensions.
    pub fn to_affine4(&self) -> Affine4 {
        let rigid = DAffine3::from_rotation_translation(self.turn(), self.position);
        Affine4::around(self.scale.with_w(), self.w_rotation, rigid, self.w)
    }

    /// The transform that rotates `up` to +Y by the shortest arc (about X, if `up` is −Y), and scales.
    pub fn upright(up: DVec3, scale: f64) -> Self {
        let up = up.normalize();
        let axis = Some(up.cross(DVec3::Y)).filter(|axis| axis.length() > 1e-7).map_or(DVec3::X, DVec3::normalize);
        let turn = DQuat::from_axis_angle(axis, up.cross(DVec3::Y).length().portable_atan2(up.y));
        Self { scale: Scale::Uniform(scale), ..Self::default() }.with_turn(turn)
    }

    /// This transform with another rotation. A rotation about Y alone is stored as a single angle, however large it is.
    #[must_use]
    pub fn with_turn(self, turn: DQuat) -> Self {
        let radians = if turn.x.portable_hypot(turn.z) < 1e-9 {
            DVec3::Y * yaw_of(turn * DVec3::Z).to_radians()
        } else {
            turn.to_euler(EulerRot::XYZ).into()
        };
        // Angles are rounded so that a file says 180, not -179.99999999999997. Adding 0.0 turns -0.0 into 0.0.
        let tidy = |radians: f64| match (radians.to_degrees() * 1e6).round() / 1e6 {
            -180.0 => 180.0,
            degrees => degrees + 0.0,
        };
        Self { rotation: radians.map(tidy), ..self }
    }

    /// This transform followed by `next`, which must be a similarity: a rotation, a uniform scale and a translation.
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
}

/// One factor, or one for each axis.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a number, or three numbers such as [1, 2, 1], or four with W")]
#[non_exhaustive]
pub enum Scale {
    /// The same on every axis.
    Uniform(f64),
    /// Along X, Y and Z. Along W it is 1.
    PerAxis(#[schemars(with = "[f64; 3]")] DVec3),
    /// Along X, Y, Z and W.
    WithW(#[schemars(with = "[f64; 4]")] DVec4),
}

#[doc(hidden)]
impl Scale {
    /// The simplest variant that has these factors.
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

    /// The factor along each of four axes.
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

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
