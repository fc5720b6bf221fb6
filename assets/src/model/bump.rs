//! Turns a bump map of heights into a normal map.

use enfilade_messages::model::Texture;
use glam::{IVec2, Vec2};

/// How far white stands above black, as a share of the map's side. Neither MTL nor FBX gives heights a unit.
const HEIGHT_SCALE: f32 = 0.01;

/// Whether a map holds normals, which are blue on average, rather than heights, which are grey. Exporters name either as a bump map.
pub(super) fn holds_normals(map: &Texture) -> bool {
    map.levels().last().is_some_and(|(_, mean)| mean[0][2].saturating_sub(mean[0][0]) > 32)
}

/// The normal map of a surface with these heights. The map is taken to repeat.
pub(super) fn normals_of(heights: &Texture) -> Texture {
    let (size, texels) = &heights.levels()[0];
    let side = size.as_ivec2();
    let height = |texel: IVec2| {
        let IVec2 { x, y } = texel.rem_euclid(side);
        f32::from(texels[(y * side.x + x) as usize][1]) / 255.0
    };
    let normal = |index: i32| {
        let texel = IVec2::new(index % side.x, index / side.x);
        // Rows run down the picture, and a normal's green points up it.
        let rise = Vec2::from([IVec2::X, IVec2::NEG_Y].map(|step| height(texel + step) - height(texel - step)));
        let slope = rise / 2.0 * size.as_vec2() * HEIGHT_SCALE;
        let encoded = (-slope).extend(1.0).normalize() * 127.5 + 127.5;
        encoded.round().as_u8vec3().extend(u8::MAX).to_array()
    };
    Texture::new(*size, (0..side.element_product()).map(normal).collect()).with_levels()
}
