//! What surfaces are made of. Colours are in linear light.

use enfilade_messages::maths::PortableMaths;
use glam::{Vec2, Vec3, vec3};

use super::noise::{fractal, noise, patchwork, ramp};

pub(crate) const GILT: Finish = Finish::metal(vec3(0.85, 0.5, 0.12));
pub(crate) const IRON: Finish = Finish::metal(vec3(0.035, 0.03, 0.03));
pub(crate) const WALNUT: Finish = Finish::paint(vec3(0.13, 0.05, 0.022));
pub(crate) const WHITE_MARBLE: Finish = Finish::marble(vec3(0.8, 0.75, 0.66));
pub(crate) const GREEN_MARBLE: Finish = Finish::marble(vec3(0.025, 0.055, 0.055));
pub(crate) const LIMESTONE: Finish = Finish::stone(vec3(0.62, 0.53, 0.42));

/// The colour of a flame's light.
pub(crate) const CANDLE: Vec3 = vec3(1.0, 0.55, 0.2);

/// A material.
#[derive(Clone, Copy)]
pub(crate) struct Finish {
    pub tint: Vec3,
    /// Multiplies the tint. It is given a point in the frame that the surface was made in, so it moves with its part.
    pub pattern: fn(Vec3) -> Vec3,
    pub response: Response,
}

/// How a material takes light.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Response {
    Matte,
    Metal,
    /// Shines by itself, and casts no shadow.
    Glow,
    /// A round puff of glowing air, of this opacity.
    Haze(f32),
}

impl Finish {
    pub(crate) const fn patterned(tint: Vec3, pattern: fn(Vec3) -> Vec3) -> Self {
        Self { tint, pattern, response: Response::Matte }
    }

    pub(crate) const fn plain(tint: Vec3) -> Self {
        Self::patterned(tint, |_| Vec3::ONE)
    }

    pub(crate) const fn paint(tint: Vec3) -> Self {
        Self::patterned(tint, |at| Vec3::splat(0.9 + 0.2 * noise(at * 2.5)))
    }

    pub(crate) const fn stone(tint: Vec3) -> Self {
        Self::patterned(tint, weathered)
    }

    /// Stone laid in courses, on a wall that runs along X.
    pub(crate) const fn ashlar(tint: Vec3) -> Self {
        Self::patterned(tint, |at| weathered(at) * bond(Vec2::new(at.x / 0.9, at.y / 0.42)))
    }

    pub(crate) const fn marble(tint: Vec3) -> Self {
        Self::patterned(tint, |at| {
            let vein = (1.0 - (fractal(at * 1.9) * 14.0 + at.x + at.z).portable_sin().abs()).portable_powi(3);
            Vec3::ONE - vein * vec3(0.24, 0.26, 0.26)
        })
    }

    pub(crate) const fn metal(tint: Vec3) -> Self {
        Self { tint, pattern: |at| Vec3::splat(0.75 + 0.5 * noise(at * 14.0)), response: Response::Metal }
    }

    pub(crate) const fn glow(tint: Vec3) -> Self {
        Self { response: Response::Glow, ..Self::plain(tint) }
    }

    pub(crate) const fn haze(tint: Vec3, opacity: f32) -> Self {
        Self { response: Response::Haze(opacity), ..Self::plain(tint) }
    }

    /// This finish, made lighter or darker.
    pub(crate) fn shaded(self, by: f32) -> Self {
        Self { tint: self.tint * by, ..self }
    }

    pub(crate) fn is_lit(self) -> bool {
        matches!(self.response, Response::Matte | Response::Metal)
    }
}

fn weathered(at: Vec3) -> Vec3 {
    vec3(0.68, 0.72, 0.7).lerp(vec3(1.22, 1.16, 1.1), noise(at * 1.6)) * (0.86 + 0.28 * noise(at * 11.0))
}

/// Staggered unit blocks, each of its own shade, with dark joints.
fn bond(at: Vec2) -> f32 {
    let at = at + Vec2::X * 0.5 * at.y.floor();
    let to_joint = (0.5 - (at - at.floor() - 0.5).abs()) * Vec2::new(2.0, 1.0);
    (0.78 + 0.4 * patchwork(at.extend(0.0))) * (0.6 + 0.4 * ramp(0.02, 0.17, to_joint.min_element()))
}
