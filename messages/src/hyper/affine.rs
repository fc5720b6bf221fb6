//! Affine transforms in four dimensions.

use std::ops::Mul;

use glam::{DAffine3, DMat4, DVec3, DVec4};
use serde::{Deserialize, Serialize};

use super::{Angles, Rotor};

/// A matrix for column vectors, and then a translation.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Affine4 {
    /// The linear part.
    pub matrix: DMat4,
    /// Where the origin goes.
    pub translation: DVec4,
}

impl Affine4 {
    /// The transform that changes nothing.
    pub const IDENTITY: Self = Self { matrix: DMat4::IDENTITY, translation: DVec4::ZERO };

    /// A transform that scales, then rotates, and then translates.
    pub fn new(scale: DVec4, turn: Rotor, translation: DVec4) -> Self {
        Self { matrix: turn.to_matrix() * DMat4::from_diagonal(scale), translation }
    }

    /// A pure translation.
    pub fn from_translation(translation: DVec4) -> Self {
        Self { translation, ..Self::IDENTITY }
    }

    /// A transform that scales, rotates by `through_w` (degrees in XW, YW and ZW), applies `rigid`, and translates to
    /// `w`.
    pub(crate) fn around(scale: DVec4, through_w: DVec3, rigid: DAffine3, w: f64) -> Self {
        let mut matrix = DMat4::from_mat3(rigid.matrix3);
        // Few objects are rotated through W, and this runs for each object at every tick.
        if through_w != DVec3::ZERO {
            matrix *= Rotor::from_angles(Angles { spatial: DVec3::ZERO, through_w }).to_matrix();
        }
        Self { matrix: matrix * DMat4::from_diagonal(scale), translation: rigid.translation.extend(w) }
    }

    /// The inverse transform.
    #[must_use]
    pub fn inverse(&self) -> Self {
        let matrix = self.matrix.inverse();
        Self { matrix, translation: -(matrix * self.translation) }
    }
}

impl Mul for Affine4 {
    type Output = Self;

    fn mul(self, first: Self) -> Self {
        Self { matrix: self.matrix * first.matrix, translation: self * first.translation }
    }
}

impl Mul<DVec4> for Affine4 {
    type Output = DVec4;

    /// Transforms a point.
    fn mul(self, point: DVec4) -> DVec4 {
        self.matrix * point + self.translation
    }
}
