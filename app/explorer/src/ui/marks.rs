//! Paints the [`SceneMarks`].

use egui::{Align2, Color32, Context, FontId, LayerId, Painter, Rect, Stroke, vec2};
use enfilade_messages::place::Wall;
use glam::{DVec2, DVec3, IVec2, Vec3Swizzles};

use super::theme::{ink, lamp, muted, paper};
use super::viewport::Viewport;
use crate::skin::{Label, Skin};
use crate::view_model::{PortalLabel, SceneMarks};

/// How far beyond the body a boundary begins to show, how far its lattice spreads, and the size of its squares.
const TOUCH_METRES: f64 = 0.25;
const LATTICE_METRES: f64 = 1.1;
const SQUARE_METRES: f64 = 0.1;

pub(crate) fn show(context: &Context, skin: &dyn Skin, marks: &SceneMarks<'_>, viewport: &Viewport) {
    let painter = context.layer_painter(LayerId::background());
    for portal in &marks.portals {
        label(&painter, skin, portal, viewport);
    }
    for wall in marks.walls {
        lattice(&painter, wall, marks.eye, marks.body_radius, viewport);
    }
    painter.rect_filled(viewport.screen, 0, Color32::BLACK.gamma_multiply(marks.darkness));
}

/// Draws a label for each of a portal's targets, greyed while the target cannot be entered.
fn label(painter: &Painter, skin: &dyn Skin, portal: &PortalLabel, viewport: &Viewport) {
    let Some(mut at) = viewport.project(portal.anchor) else { return };
    for target in portal.targets.iter().rev() {
        let text = target.name.clone();
        let label = Label { at, text, key: None, strength: portal.opacity, is_enabled: target.is_enabled };
        at.y -= skin.label(painter, &label).height() + 4.0;
    }
}

/// Draws a label as the default skin does: its key or a ring, and then its text. Returns the area covered.
pub(crate) fn plate(painter: &Painter, &Label { at, ref text, ref key, strength, is_enabled }: &Label) -> Rect {
    let colours = if is_enabled { [paper(), lamp()] } else { [muted().gamma_multiply(0.6); 2] };
    let [colour, mark] = colours.map(|colour| colour.gamma_multiply(strength));
    let line = painter.layout(text.clone(), FontId::proportional(14.0), colour, 260.0);
    let key = key.clone().map(|key| painter.layout_no_wrap(key, FontId::monospace(13.0), mark));
    let indent = key.as_ref().map_or(24.0, |key| key.size().x + 21.0);
    let plate = Align2::CENTER_BOTTOM.anchor_size(at, line.size() + vec2(indent + 12.0, 10.0));
    painter.rect_filled(plate, 12, ink().gamma_multiply(0.78 * strength));
    match key {
        Some(key) => painter.galley(plate.left_center() + vec2(12.0, -key.size().y / 2.0), key, mark),
        None => _ = painter.circle_stroke(plate.left_center() + vec2(13.0, 0.0), 3.5, Stroke::new(1.4_f32, mark)),
    }
    painter.galley(plate.min + vec2(indent, 5.0), line, colour);
    plate
}

/// Lights up a wall round the point that the body touches.
fn lattice(painter: &Painter, &Wall { ends: [from, to], top }: &Wall, eye: DVec3, radius: f64, viewport: &Viewport) {
    let along = (to - from).normalize();
    let length = from.distance(to);
    let touch = DVec2::new((eye.xz() - from).dot(along).clamp(0.0, length), eye.y.min(top));
    let pressure = (1.0 - ((from + along * touch.x).distance(eye.xz()) - radius) / TOUCH_METRES).min(1.0);
    if pressure <= 0.0 {
        return;
    }
    let on_screen = |point: DVec2| {
        let plan = from + along * point.x.clamp(0.0, length);
        viewport.project(DVec3::new(plan.x, point.y.min(top), plan.y))
    };
    let middle = (touch / SQUARE_METRES).round().as_ivec2();
    let squares = (LATTICE_METRES / SQUARE_METRES) as i32;
    for knot in (-squares..squares).flat_map(|x| (-squares..squares).map(move |y| middle + IVec2::new(x, y))) {
        let start = knot.as_dvec2() * SQUARE_METRES;
        let glow = pressure * (1.0 - start.distance(touch) / LATTICE_METRES).max(0.0).powf(1.3);
        for end in [DVec2::X, DVec2::Y].map(|side| start + side * SQUARE_METRES) {
            if let (Some(from), Some(to)) = (on_screen(start), on_screen(end))
                && (0.0..=length).contains(&start.x)
            {
                painter.line_segment([from, to], Stroke::new(2.4_f32, lamp().gamma_multiply(glow as f32)));
            }
        }
    }
}
