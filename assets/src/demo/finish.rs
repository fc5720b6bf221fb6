//! What the room's surfaces are made of.

use glam::{IVec3, Vec2, Vec3, Vec3Swizzles};

/// A material. Colours are in linear light.
#[derive(Clone, Copy)]
pub(super) enum Finish {
    Paint(Vec3),
    Marble(Vec3),
    Gilt,
    /// A painted landscape: its variation, and the least corner and size of its canvas in Z and Y.
    Painting(u8, Vec2, Vec2),
    Carpet,
    /// Gives light, and takes none.
    Glow(Vec3),
    /// The view from the windows.
    Outdoors,
}

impl Finish {
    pub(super) fn is_outdoors(self) -> bool {
        matches!(self, Self::Outdoors)
    }

    /// The colour at a point, before it is lit.
    pub(super) fn colour(self, at: Vec3) -> Vec3 {
        match self {
            Self::Paint(colour) => colour * (0.93 + 0.14 * fractal(at * 2.5)),
            Self::Marble(colour) => {
                let vein = (1.0 - (fractal(at * 1.9) * 14.0 + at.x + at.z).sin().abs()).powi(4);
                colour.lerp(Vec3::splat(0.3), 0.3 * vein) * (0.9 + 0.2 * noise(at * 1.3))
            }
            Self::Gilt => Vec3::new(0.85, 0.52, 0.13) * (0.75 + 0.5 * noise(at * 22.0)),
            Self::Painting(variation, corner, size) => {
                let canvas = (at.zy() - corner) / size;
                landscape(variation, Vec2::new(canvas.x * size.x / size.y, canvas.y)) * (1.1 + 0.15 * noise(at * 30.0))
            }
            Self::Carpet => carpet(at),
            Self::Glow(colour) => colour,
            Self::Outdoors => {
                let bearing = (at.z - 7.0).atan2(-at.x);
                landscape(0, Vec2::new(bearing * 1.6 + 1.2, 0.42 + (at.y - 1.6) / 26.0)) * 1.35
            }
        }
    }
}

/// Hills under a sky, at a point measured in the picture's heights.
fn landscape(variation: u8, at: Vec2) -> Vec3 {
    let [zenith, horizon, land] = [
        [[0.16, 0.33, 0.72], [1.0, 0.78, 0.45], [0.05, 0.12, 0.04]],
        [[0.10, 0.07, 0.28], [1.0, 0.36, 0.10], [0.04, 0.02, 0.06]],
        [[0.07, 0.30, 0.50], [0.80, 0.88, 0.80], [0.01, 0.08, 0.12]],
        [[0.45, 0.22, 0.30], [1.0, 0.72, 0.28], [0.22, 0.06, 0.02]],
    ][usize::from(variation % 4)]
    .map(Vec3::from);
    let seed = 7.3 * f32::from(variation);
    let sun = (-at.distance(Vec2::new(0.35 + 0.17 * f32::from(variation % 4), 0.62)).powi(2) / 0.004).exp();
    let cloud = ramp(0.5, 0.75, fractal(Vec3::new(at.x * 3.0, at.y * 11.0, seed)));
    let sky = horizon.lerp(zenith, ramp(0.45, 0.95, at.y)).lerp(horizon, 0.6 * cloud) + sun * Vec3::new(0.9, 0.8, 0.5);
    (0..4).fold(sky, |behind, ridge| {
        let near = ridge as f32 / 3.0;
        let crest = 0.42 - 0.32 * near + 0.22 * fractal(Vec3::new(at.x * (3.0 - near), near * 9.0, seed));
        let hill = horizon.lerp(zenith, 0.5).lerp(land, 0.45 + 0.55 * near.sqrt());
        hill.lerp(behind, ramp(-0.006, 0.006, at.y - crest))
    })
}

/// A red runner with a border and a row of lozenges.
fn carpet(at: Vec3) -> Vec3 {
    let (red, gold, blue) = (Vec3::new(0.30, 0.018, 0.02), Vec3::new(0.62, 0.36, 0.09), Vec3::new(0.015, 0.03, 0.09));
    let lozenge = at.x.abs() * 1.4 + (at.z.rem_euclid(1.4) - 0.7).abs();
    let colour = match (at.x.abs(), lozenge) {
        (0.56..0.6 | 0.7..0.73, _) | (_, ..0.1 | 0.42..0.48) => gold,
        (0.6..0.7, _) | (_, 0.1..0.26) => blue,
        _ => red,
    };
    colour * (0.85 + 0.3 * noise(at * 9.0))
}

/// From 0 at `from` to 1 at `to`, smoothly.
pub(super) fn ramp(from: f32, to: f32, value: f32) -> f32 {
    let t = ((value - from) / (to - from)).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

/// Smooth noise from 0 to 1, with features about a unit apart.
fn noise(at: Vec3) -> f32 {
    let (cell, blend) = (at.floor().as_ivec3(), (at - at.floor()).map(|t| ramp(0.0, 1.0, t)));
    let corner = |index: i32| {
        let offset = IVec3::new(index & 1, index >> 1 & 1, index >> 2);
        let key = (cell + offset).as_i64vec3().dot([1, 1 << 20, 1 << 40].into());
        let weight = Vec3::select(offset.cmpeq(IVec3::ONE), blend, 1.0 - blend).element_product();
        fastrand::Rng::with_seed(key.cast_unsigned()).f32() * weight
    };
    (0..8).map(corner).sum()
}

fn fractal(at: Vec3) -> f32 {
    0.57 * noise(at) + 0.29 * noise(at * 2.1) + 0.14 * noise(at * 4.3)
}
