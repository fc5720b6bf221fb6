//! A software rasteriser for egui's shapes, so that a saved plan has the minimap's marks and needs no graphics driver.

use egui::epaint::Primitive;
use egui::{Color32, Context, LayerId, Painter, Pos2, RawInput, Rect, vec2};
use enfilade_render::Picture;
use glam::{UVec2, Vec3, Vec4};

use crate::skin::Palette;
use crate::ui::dress;

/// Paints what `draw` draws over a picture. `zoom` is how many pixels make one of the painter's points.
pub(super) fn paint(picture: &mut Picture, zoom: f32, draw: impl Fn(&Painter)) {
    let context = Context::default();
    let size = picture.size.as_vec2() / zoom;
    dress(&context, Palette::LAMPLIGHT);
    let mut input =
        RawInput { screen_rect: Some(Rect::from_min_size(Pos2::ZERO, vec2(size.x, size.y))), ..RawInput::default() };
    if let Some(viewport) = input.viewports.get_mut(&input.viewport_id) {
        viewport.native_pixels_per_point = Some(zoom);
    }
    let mut output = context.run_ui(input, |root| draw(&root.ctx().layer_painter(LayerId::background())));

    // The font's atlas is the only texture.
    let atlas = context.fonts(|fonts| fonts.image());
    output.textures_delta.clear();
    let texel = |uv: Pos2| {
        let [x, y] = [0, 1]
            .map(|axis| ((uv[axis] * atlas.resolution()[axis] as f32) as usize).min(atlas.resolution()[axis] - 1));
        atlas[(x, y)]
    };
    for shape in context.tessellate(output.shapes, zoom) {
        let Primitive::Mesh(mesh) = shape.primitive else { continue };
        for corners in mesh.triangles().map(|triangle| triangle.map(|index| mesh.vertices[index as usize])) {
            fill_triangle(picture.size, corners.map(|corner| corner.pos * zoom), |pixel, weights| {
                let weighed = corners.iter().zip(weights.to_array());
                let uv = weighed.clone().fold(Pos2::ZERO, |sum, (corner, weight)| sum + corner.uv.to_vec2() * weight);
                let tint: Vec4 =
                    weighed.map(|(corner, weight)| Vec4::from(corner.color.to_array().map(f32::from)) * weight).sum();
                let [r, g, b, a] = tint.round().as_u8vec4().to_array();
                blend(&mut picture.pixels[pixel], Color32::from_rgba_premultiplied(r, g, b, a) * texel(uv));
            });
        }
    }
}

pub(super) fn blend(pixel: &mut [u8; 3], colour: Color32) {
    let [r, g, b, _] = Color32::from_rgb(pixel[0], pixel[1], pixel[2]).blend(colour).to_array();
    *pixel = [r, g, b];
}

/// Visits each pixel whose centre a triangle covers, with its index and its barycentric weights.
pub(super) fn fill_triangle(size: UVec2, corners: [Pos2; 3], mut visit: impl FnMut(usize, Vec3)) {
    let [a, b, c] = corners.map(|corner| glam::Vec2::new(corner.x, corner.y));
    let least = a.min(b).min(c).as_uvec2();
    let most = a.max(b).max(c).ceil().as_uvec2().min(size);
    for (x, y) in (least.y..most.y).flat_map(|y| (least.x..most.x).map(move |x| (x, y))) {
        // The sample is a little off centre, so that a pixel on the edge between two triangles is in only one.
        let at = UVec2::new(x, y).as_vec2() + glam::Vec2::new(0.503, 0.507);
        let areas = Vec3::new((b - at).perp_dot(c - at), (c - at).perp_dot(a - at), (a - at).perp_dot(b - at));
        let weights = areas / areas.element_sum();
        if weights.cmpge(Vec3::ZERO).all() {
            visit((y * size.x + x) as usize, weights);
        }
    }
}
