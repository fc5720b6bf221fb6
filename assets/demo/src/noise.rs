//! Repeatable irregularity.

use std::f32::consts::TAU;

use glam::{FloatExt, UVec3, Vec2, Vec3, Vec4};

/// From 0 at `from` to 1 at `to`, smoothly.
pub(crate) fn ramp(from: f32, to: f32, value: f32) -> f32 {
    let t = ((value - from) / (to - from)).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

/// Smooth noise from 0 to 1, with features about a unit apart.
pub(crate) fn noise(at: Vec3) -> f32 {
    let (cell, within) = lattice(at);
    let blend = within * within * (3.0 - 2.0 * within);
    let face = |z| Vec4::from([(0, 0), (1, 0), (0, 1), (1, 1)].map(|(x, y)| hash(cell + UVec3::new(x, y, z))));
    let square = face(0).lerp(face(1), blend.z);
    square.x.lerp(square.y, blend.x).lerp(square.z.lerp(square.w, blend.x), blend.y)
}

/// [`noise`] with finer detail on it.
pub(crate) fn fractal(at: Vec3) -> f32 {
    0.57 * noise(at) + 0.29 * noise(at * 2.1) + 0.14 * noise(at * 4.3)
}

/// A number from 0 to 1 that is the same throughout each unit cube.
pub(crate) fn patchwork(at: Vec3) -> f32 {
    hash(lattice(at).0)
}

/// The unit cube that holds a point, and where in it the point is.
fn lattice(at: Vec3) -> (UVec3, Vec3) {
    // Made positive so that a cast rounds down, which is several times quicker than `floor`.
    let at = at + 4096.0;
    let cell = at.as_ivec3();
    (cell.as_uvec3(), at - cell.as_vec3())
}

fn hash(cell: UVec3) -> f32 {
    let spread = cell.wrapping_mul(UVec3::new(0x8da6_b343, 0xd816_3841, 0xcb1a_b31f));
    let key = spread.x ^ spread.y ^ spread.z;
    ((key ^ key >> 15).wrapping_mul(0x2c1b_3c6d) >> 8) as f32 / (1 << 24) as f32
}

/// A seeded source of random choices.
pub(crate) struct Random(fastrand::Rng);

impl Random {
    pub(crate) fn new(seed: u64) -> Self {
        Self(fastrand::Rng::with_seed(seed))
    }

    pub(crate) fn between(&mut self, least: f32, most: f32) -> f32 {
        least.lerp(most, self.0.f32())
    }

    /// A point in the box between two corners.
    pub(crate) fn within(&mut self, one: Vec3, other: Vec3) -> Vec3 {
        one + (other - one) * Vec3::new(self.0.f32(), self.0.f32(), self.0.f32())
    }

    pub(crate) fn direction(&mut self) -> Vec3 {
        let y = self.between(-1.0, 1.0);
        let round = Vec2::from_angle(self.between(0.0, TAU));
        let level = round * (1.0 - y * y).sqrt();
        Vec3::new(level.x, y, level.y)
    }

    pub(crate) fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.0.u32(..choices.len() as u32) as usize]
    }
}
