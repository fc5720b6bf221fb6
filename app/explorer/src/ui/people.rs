//! What marks other visitors in the scene: their name tags, and what they point at.

use std::f32::consts::TAU;

use egui::{Align2, Color32, Context, FontId, LayerId, Painter, Pos2, Rect, Shape, Stroke, Vec2, vec2};
use enfilade_messages::realm::Realm;
use enfilade_render::{Avatar, Frame};
use glam::{DVec3, Vec3};

use super::theme::{ink, paper};
use super::viewport::Viewport;
use crate::state::{Explorer, PIN_LIFETIME, Pin};

/// A tag is opaque within the first of these distances, and gone at the second. A guide's tag does not fade.
const TAG_OPAQUE_METRES: f64 = 12.0;
const TAG_GONE_METRES: f64 = 20.0;
/// How far from the edge of the window the arrow to something that is out of view stays.
const ARROW_INSET: f32 = 70.0;

pub(super) fn show(context: &Context, explorer: &Explorer, frame: &Frame, viewport: &Viewport) {
    let painter = context.layer_painter(LayerId::background());
    let Some(realm) = explorer.realm() else { return };
    let seen =
        Avatar::all_but(&explorer.snapshot, explorer.me, explorer.settings.visitor.eye_height).filter_map(|avatar| {
            let crown =
                frame.locate(realm, &avatar.figure.space, avatar.crown().extend(avatar.figure.pose.slice4.w))?;
            Some((crown.distance(viewport.eye()), viewport.project(crown + DVec3::Y * 0.08)?, avatar))
        });
    let mut seen = Vec::from_iter(seen);
    let mut taken = Vec::<Rect>::new();
    seen.sort_by(|(a, _, one), (b, _, other)| other.is_guide.cmp(&one.is_guide).then(a.total_cmp(b)));
    for (distance, at, Avatar { figure, is_guide, .. }) in seen {
        let nearness =
            if is_guide { 1.0 } else { (TAG_GONE_METRES - distance) / (TAG_GONE_METRES - TAG_OPAQUE_METRES) };
        let (name, colour) = explorer.name_and_colour(figure.visitor);
        let name = if is_guide { explorer.locale.fill("guide-tag", [("name", name.into())]) } else { name };
        // Where tags would overlap, a guide's is drawn, or else the nearer.
        let is_free =
            |plate: Rect| nearness > 0.0 && distance > 0.5 && taken.iter().all(|other| !other.intersects(plate));
        taken.extend(tag(&painter, at, name, tint(colour), nearness.min(1.0) as f32, is_free));
    }
    for it in &explorer.social.pins {
        let Some((at, strength)) = pin(&painter, explorer, realm, it, frame, viewport) else { continue };
        let (name, colour) = explorer.name_and_colour(it.visitor);
        let is_free = |plate| taken.iter().all(|other| !other.intersects(plate));
        taken.extend(tag(&painter, at - vec2(0.0, 22.0), name, tint(colour), strength, is_free));
    }
    if explorer.panels.has_mouse && explorer.snapshot_source.remote().is_some() {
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

/// Draws a name over a point if there `is_room`, and returns the area covered.
fn tag(
    painter: &Painter,
    at: Pos2,
    name: String,
    colour: Color32,
    strength: f32,
    is_room: impl Fn(Rect) -> bool,
) -> Option<Rect> {
    let text = paper().gamma_multiply(strength.max(0.0));
    let line = painter.layout_no_wrap(name, FontId::proportional(13.0), text);
    let plate =
        Some(Align2::CENTER_BOTTOM.anchor_size(at, line.size() + vec2(30.0, 7.0))).filter(|&plate| is_room(plate))?;
    painter.rect_filled(plate, 11, ink().gamma_multiply(0.78 * strength));
    painter.circle_filled(plate.left_center() + vec2(11.0, 0.0), 3.5, colour.gamma_multiply(strength));
    painter.galley(plate.min + vec2(20.0, 3.5), line, text);
    Some(plate)
}

/// Draws a pin as ripples. If it is out of view in the visitor's own space, an arrow says which way to turn. Returns
/// the position on the screen and the opacity.
fn pin(
    painter: &Painter,
    explorer: &Explorer,
    realm: &Realm,
    Pin { visitor, space, position, since }: &Pin,
    frame: &Frame,
    viewport: &Viewport,
) -> Option<(Pos2, f32)> {
    let is_here = explorer.visitor().is_some_and(|me| me.space.id == *space);
    let point = frame.locate(realm, space, *position).or(is_here.then_some(*position))?;
    let secs = (explorer.now - *since).as_secs_f32();
    let (_, colour) = explorer.name_and_colour(*visitor);
    let strength = (PIN_LIFETIME.as_secs_f32() - secs).clamp(0.0, 1.0);
    let colour = tint(colour);
    let lit = colour.gamma_multiply(strength);
    let shade = ink().gamma_multiply(0.55 * strength);
    let at = match viewport.project(point).filter(|&at| viewport.screen.shrink(12.0).contains(at)) {
        Some(at) => {
            let ripple = (secs * 0.9).fract();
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
    };
    Some((at, strength))
}
