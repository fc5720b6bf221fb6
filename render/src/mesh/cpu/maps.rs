//! Samples textures, and converts between sRGB and linear light.

use std::sync::LazyLock;

use enfilade_messages::definition::Colour;
use enfilade_messages::model::{Texture, Wrap};
use glam::{BVec2, IVec2, U8Vec4, Vec2, Vec3, Vec4};

const STEPS: usize = 1020;

/// Two look-up tables. The first maps sRGB to linear light, and the second maps the square root of linear light to
/// sRGB.
static CURVES: LazyLock<[[f32; STEPS + 1]; 2]> = LazyLock::new(|| {
    let encode = |light: f32| if light <= 0.003_130_8 { 12.92 * light } else { 1.055 * light.powf(1.0 / 2.4) - 0.055 };
    let share = |step: usize| step as f32 / STEPS as f32;
    [
        std::array::from_fn(|step| Colour(Vec3::splat(share(step))).linear().x),
        std::array::from_fn(|step| encode(share(step).powi(2))),
    ]
});

pub(super) fn decode(encoded: Vec3) -> Vec3 {
    look_up(&CURVES[0], encoded)
}

pub(super) fn encode(light: Vec3) -> Vec3 {
    look_up(&CURVES[1], light.map(f32::sqrt))
}

fn look_up(curve: &[f32; STEPS + 1], shares: Vec3) -> Vec3 {
    shares.map(|share| curve[((share * STEPS as f32 + 0.5) as usize).min(STEPS)])
}

/// A point of a material's maps, and how far that moves from one pixel to the next, across and down.
#[derive(Clone, Copy, Default)]
pub(super) struct MapPoint {
    pub uv: Vec2,
    pub steps: [Vec2; 2],
    pub wrap: [Wrap; 2],
}

impl MapPoint {
    /// Samples a texture trilinearly. At a glancing angle the mip level favours slight shimmer over blur.
    pub(super) fn read(&self, texture: &Texture) -> Vec4 {
        let [across, down] = self.steps.map(|step| (step * texture.size().as_vec2()).length_squared());
        let area = across.min(down).max(across.max(down) / 4.0);
        let level = if area > 1.0 { (0.5 * area.log2()).min((texture.levels().len() - 1) as f32) } else { 0.0 };
        let finer = self.read_level(texture, level as usize, area <= 1.0 && texture.is_pixelated());
        let share = level - (level as usize) as f32;
        if share > 0.0 { finer.lerp(self.read_level(texture, level as usize + 1, false), share) } else { finer }
    }

    /// Blends the four texels round the point, or takes the nearest one.
    fn read_level(&self, texture: &Texture, level: usize, takes_nearest: bool) -> Vec4 {
        let (size, texels) = &texture.levels()[level];
        let uv = Vec2::from([0, 1].map(|axis| wrapped(self.uv[axis], self.wrap[axis])));
        let at = uv * size.as_vec2() + 0.5;
        let size = size.as_ivec2();
        let after = at.as_ivec2();
        let share = at - at.as_ivec2().as_vec2();
        let share = if takes_nearest { share.round() } else { share };
        let repeats = BVec2::from(self.wrap.map(|wrap| wrap == Wrap::Repeat));
        let [first, second] = [after - 1, after]
            .map(|texel| IVec2::select(repeats, texel.rem_euclid(size), texel.clamp(IVec2::ZERO, size - 1)));
        let row = |y: i32| {
            let [left, right] = [first.x, second.x].map(|x| U8Vec4::from(texels[(y * size.x + x) as usize]).as_vec4());
            left.lerp(right, share.x)
        };
        row(first.y).lerp(row(second.y), share.y) / 255.0
    }
}

/// Wraps a texture coordinate into the range 0 to 1.
fn wrapped(coordinate: f32, wrap: Wrap) -> f32 {
    match wrap {
        Wrap::Repeat => coordinate - coordinate.floor(),
        Wrap::Clamp => coordinate.clamp(0.0, 1.0),
        Wrap::Mirror => 1.0 - (coordinate.rem_euclid(2.0) - 1.0).abs(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_comes_back_from_light() {
        for byte in 0..=u8::MAX {
            assert_eq!((encode(decode(Vec3::splat(f32::from(byte) / 255.0))).x * 255.0).round() as u8, byte);
        }
    }
}
