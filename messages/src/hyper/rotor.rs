//! Rotations of four dimensions, as the even part of their geometric algebra.

use std::ops::Mul;

use glam::{DMat3, DMat4, DQuat, DVec2, DVec3, DVec4, EulerRot, Vec4Swizzles};
use serde::{Deserialize, Serialize};

use super::Angles;

/// One number for each blade. Bits 0 to 3 of an index say whether that blade has X, Y, Z and W.
type Multivector = [f64; 16];

/// The blade of each of a rotor's fields, in order.
const EVEN_BLADES: [usize; 8] = [0b0000, 0b0011, 0b0101, 0b1001, 0b0110, 0b1010, 0b1100, 0b1111];

/// The blades of X, Y, Z and W.
const AXIS_BLADES: [usize; 4] = [0b0001, 0b0010, 0b0100, 0b1000];

/// A plane of rotation. A positive angle turns its first axis towards its second.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Plane {
    Xy,
    Xz,
    Xw,
    Yz,
    Yw,
    Zw,
}

impl Plane {
    /// All six, in the order of a rotor's fields.
    pub const ALL: [Self; 6] = [Self::Xy, Self::Xz, Self::Xw, Self::Yz, Self::Yw, Self::Zw];
}

/// A rotation, which takes a vector `v` to `R v R̃`. The product `a * b` does `b` first.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename = "Rotor4")]
#[expect(missing_docs, reason = "they are the scalar, the six bivectors and the pseudoscalar")]
pub struct Rotor {
    pub s: f64,
    pub b_xy: f64,
    pub b_xz: f64,
    pub b_xw: f64,
    pub b_yz: f64,
    pub b_yw: f64,
    pub b_zw: f64,
    pub p: f64,
}

impl Rotor {
    /// The rotation that changes nothing.
    pub const IDENTITY: Self = Self::from_array([1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]);

    /// Makes a rotor from its fields, in order.
    pub const fn from_array([s, b_xy, b_xz, b_xw, b_yz, b_yw, b_zw, p]: [f64; 8]) -> Self {
        Self { s, b_xy, b_xz, b_xw, b_yz, b_yw, b_zw, p }
    }

    /// The rotor's fields, in order.
    pub const fn to_array(self) -> [f64; 8] {
        [self.s, self.b_xy, self.b_xz, self.b_xw, self.b_yz, self.b_yw, self.b_zw, self.p]
    }

    /// A rotation in one plane.
    pub fn in_plane(plane: Plane, degrees: f64) -> Self {
        let half = DVec2::from_angle(degrees.to_radians() / 2.0);
        let mut fields = [0.0; 8];
        fields[0] = half.x;
        fields[1 + plane as usize] = -half.y;
        Self::from_array(fields)
    }

    /// The rotation that a file writes as six angles.
    pub fn from_angles(Angles { spatial, through_w }: Angles) -> Self {
        // A turn about Y takes Z towards X.
        let planes = [Plane::Yz, Plane::Xz, Plane::Xy, Plane::Xw, Plane::Yw, Plane::Zw];
        let degrees = [spatial.x, -spatial.y, spatial.z, through_w.x, through_w.y, through_w.z];
        let turns = planes.into_iter().zip(degrees).filter(|&(_, degrees)| degrees != 0.0);
        turns.fold(Self::IDENTITY, |whole, (plane, degrees)| whole * Self::in_plane(plane, degrees))
    }

    /// Six angles that give this rotation.
    pub fn to_angles(self) -> Angles {
        // Only the turns through W have any part in a point's new W.
        let row = self.reverse() * DVec4::W;
        let angle = |sine: f64, cosine: f64| DVec2::new(cosine, sine).to_angle().to_degrees();
        let through_w =
            DVec3::new(angle(row.x, row.yzw().length()), angle(row.y, row.zw().length()), angle(row.z, row.w));
        let rest = self * Self::from_angles(Angles { spatial: DVec3::ZERO, through_w }).reverse();
        let spatial = DQuat::from_mat3(&DMat3::from_mat4(rest.to_matrix())).normalize().to_euler(EulerRot::XYZ);
        Angles { spatial: DVec3::from(spatial).map(f64::to_degrees), through_w }
    }

    /// The inverse rotation.
    #[must_use]
    pub fn reverse(self) -> Self {
        Self { s: self.s, p: self.p, ..Self::from_array(self.to_array().map(|field| -field)) }
    }

    /// The true rotation that is nearest to eight rounded numbers, if there is one.
    pub fn normalised(self) -> Option<Self> {
        // `R R̃` is `s + p I`. Since `I² = 1`, its square root is found separately for `I = 1` and for `I = −1`.
        let Self { s, p, .. } = self * self.reverse();
        let [one, other] = [s + p, s - p].map(|square| square.sqrt().recip());
        let factor = Self { s: (one + other) / 2.0, p: (one - other) / 2.0, ..Self::IDENTITY };
        (s.is_finite() && s - p.abs() > 1e-6 * s).then(|| self * factor)
    }

    /// The rotation as a matrix for column vectors.
    pub fn to_matrix(self) -> DMat4 {
        let [x, y, z, w] = DVec4::AXES.map(|axis| self * axis);
        DMat4::from_cols(x, y, z, w)
    }

    fn to_multivector(self) -> Multivector {
        let mut all = [0.0; 16];
        for (blade, field) in EVEN_BLADES.into_iter().zip(self.to_array()) {
            all[blade] = field;
        }
        all
    }
}

impl Mul for Rotor {
    type Output = Self;

    fn mul(self, first: Self) -> Self {
        let both = product(&self.to_multivector(), &first.to_multivector());
        Self::from_array(EVEN_BLADES.map(|blade| both[blade]))
    }
}

impl Mul<DVec4> for Rotor {
    type Output = DVec4;

    fn mul(self, vector: DVec4) -> DVec4 {
        let mut all = [0.0; 16];
        for (blade, component) in AXIS_BLADES.into_iter().zip(vector.to_array()) {
            all[blade] = component;
        }
        let turned = product(&product(&self.to_multivector(), &all), &self.reverse().to_multivector());
        DVec4::from(AXIS_BLADES.map(|blade| turned[blade]))
    }
}

/// The geometric product. It is computed blade by blade, because an expanded formula has 64 signs to get wrong.
fn product(left: &Multivector, right: &Multivector) -> Multivector {
    let present = |all: &Multivector| (0_usize..).zip(*all).filter(|&(_, factor)| factor != 0.0);
    let mut sum = [0.0; 16];
    for (one, a) in present(left) {
        for (other, b) in present(right) {
            // Each axis on the right must pass the later ones on the left, and two that change places change the sign.
            let swaps: u32 = (1..4).map(|shift| ((one >> shift) & other).count_ones()).sum();
            sum[one ^ other] += if swaps.is_multiple_of(2) { a * b } else { -a * b };
        }
    }
    sum
}
