//! Paints the name tags and pins of other [`People`].

use std::f32::consts::TAU;

use egui::{Align2, Color32, Context, FontId, LayerId, Painter, Pos2, Rect, Shape, Stroke, Vec2, vec2};
use glam::Vec3;

use super::theme::{ink, paper};
use super::viewport::Viewport;
use crate::view_model::{NameTag, People, PinMark};

/// How far from the edge of the window the arrow to something that is out of view stays.
const ARROW_INSET: f32 = 70.0;

pub(crate) fn show(context: &Context, people: &People, viewport: &Viewport) {
    let painter = context.layer_painter(LayerId::background());
    let mut taken = Vec::new();
    for name_tag in &people.tags {
        if let Some(at) = viewport.project(name_tag.anchor) {
            tag(&painter, at, name_tag, &mut taken);
        }
    }
    for mark in &people.pins {
        let at = pin(&painter, mark, viewport);
        tag(&painter, at - vec2(0.0, 22.0), &mark.tag, &mut taken);
    }
    if people.has_crosshair {
        painter.circle(
            viewport.screen.center(),
            2.0,
            paper().gamma_multiply(0.7),
            Stroke::new(1.0_f32, ink().gamma_multiply(0.4)),
        );
    }
}

pub(super) fn tint(colour: Vec3) -> Color32 {
    let [red, green, blue] = (colour.lerp(Vec3::ONE, 0.2) * 255.0).as_u8vec3().to_array();
    Color32::from_rgb(red, green, blue)
}

/// Draws a name over a point, unless it would overlap an area that is `taken`. Its own area is then taken too.
fn tag(painter: &Painter, at: Pos2, NameTag { name, colour, opacity, .. }: &NameTag, taken: &mut Vec<Rect>) {
    let text = paper().gamma_multiply(*opacity);
    let line = painter.layout_no_wrap(name.clone(), FontId::proportional(13.0), text);
    let plate = Align2::CENTER_BOTTOM.anchor_size(at, line.size() + vec2(30.0, 7.0));
    if taken.iter().any(|other| other.intersects(plate)) {
        return;
    }
    painter.rect_filled(plate, 11, ink().gamma_multiply(0.78 * opacity));
    painter.circle_filled(plate.left_center() + vec2(11.0, 0.0), 3.5, tint(*colour).gamma_multiply(*opacity));
    painter.galley(plate.min + vec2(20.0, 3.5), line, text);
    taken.push(plate);
}

/// Draws a pin as ripples. If it is out of view, an arrow says which way to turn. Returns the position on the screen.
fn pin(painter: &Painter, PinMark { tag, age_secs }: &PinMark, viewport: &Viewport) -> Pos2 {
    let point = tag.anchor;
    let colour = tint(tag.colour);
    let strength = tag.opacity;
    let lit = colour.gamma_multiply(strength);
    let shade = ink().gamma_multiply(0.55 * strength);
    match viewport.project(point).filter(|&at| viewport.screen.shrink(12.0).contains(at)) {
        Some(at) => {
            let ripple = (age_secs * 0.9).fract();
            painter.circle_stroke(at, 11.0 + 22.0 * ripple, Stroke::new(2.0_f32, lit.gamma_multiply(1.0 - ripple)));
            painter.circle_stroke(at, 11.0, Stroke::new(5.0_f32, shade));
            painter.circle_stroke(at, 11.0, Stroke::new(2.5_f32, lit));
            painter.circle_filled(at, 3.0, lit);
            at
        }
        None => {
            let seen = viewport.camera.scene_from_camera.inverse().transform_point3(point).as_vec3();
            let way =
                vec2(if seen.z < 0.0 { seen.x + seen.z.abs().copysign(seen.x) } else { seen.x }, seen.y).normalized();
            let room = (viewport.screen.size() / 2.0 - Vec2::splat(ARROW_INSET)).max(Vec2::ZERO);
            let at = viewport.screen.center() + way * (room.x / way.x.abs()).min(room.y / way.y.abs());
            let corner =
                |turn: f32| at + Vec2::angled(way.angle() + turn * TAU) * if turn == 0.0 { 15.0 } else { 11.0 };
            painter.add(Shape::convex_polygon([0.0, 0.36, 0.64].map(corner).into(), lit, Stroke::new(1.5_f32, shade)));
            at
        }
    }
}
