//! What is drawn on the scene itself: portals' labels, a boundary where it is touched, and a fade.

use egui::{Align2, Color32, Context, FontId, LayerId, Painter, Rect, Stroke, vec2};
use enfilade_messages::definition::{Connector, LinkKind};
use enfilade_messages::place::{Place, Wall};
use glam::{DVec2, DVec3, DVec4, IVec2, Vec3Swizzles};

use super::theme::{ink, lamp, muted, paper};
use super::viewport::Viewport;
use crate::skin::Label;
use crate::state::Explorer;

/// A label is opaque within the first of these distances, and gone at the second.
const LABEL_OPAQUE_METRES: f64 = 5.0;
const LABEL_GONE_METRES: f64 = 13.0;
/// How far beyond the body a boundary begins to show, how far its lattice spreads, and the size of its squares.
const TOUCH_METRES: f64 = 0.25;
const LATTICE_METRES: f64 = 1.1;
const SQUARE_METRES: f64 = 0.1;

pub(super) fn show(context: &Context, explorer: &Explorer, place: &Place, viewport: &Viewport) {
    let painter = context.layer_painter(LayerId::background());
    let Some(visitor) = explorer.visitor() else { return };
    for (index, connector) in place.connectors().iter().enumerate() {
        if !visitor.standing.connectors.contains_key(&index) && !explorer.is_in_cinematic() {
            label(&painter, explorer, place, connector, viewport);
        }
    }
    let body = explorer.settings.visitor;
    for wall in place.walls.iter().filter(|_| explorer.slice4().turn.is_near_identity()) {
        lattice(&painter, wall, visitor.current.eye(body.eye_height), body.radius, viewport);
    }
    painter.rect_filled(viewport.screen, 0, Color32::BLACK.gamma_multiply(explorer.effects.darkness()));
}

/// Draws a label for each of a portal's targets, greyed while the target cannot be entered.
fn label(painter: &Painter, explorer: &Explorer, place: &Place, connector: &Connector, viewport: &Viewport) {
    const MOST_LINES: usize = 4;
    let top = connector.transform.point() + DVec4::Y * connector.aperture().half_size.y.min(0.8);
    let Some((anchor, opacity)) = viewport.camera.glimpse(top) else { return };
    let nearness = ((LABEL_GONE_METRES - anchor.distance(viewport.eye())) / (LABEL_GONE_METRES - LABEL_OPAQUE_METRES))
        .min(1.0) as f32;
    let links: Vec<_> = connector.links(LinkKind::Portal).take(MOST_LINES).collect();
    let Some(mut at) = viewport.project(anchor).filter(|_| nearness > 0.0 && !links.is_empty()) else { return };
    // A portal may be set into a wall, so the line of sight is tested only as far as the portal's box.
    let reach = connector.aperture().half_size.xz().length();
    let eye = viewport.camera.slice_from_space.inverse() * viewport.eye().extend(0.0);
    if place.obstruction(eye, top.move_towards(eye, reach)).is_some() {
        return;
    }
    for link in links.into_iter().rev() {
        let is_enabled = explorer.refusal_at(explorer.key_of(link)).is_none();
        let label = Label { at, text: explorer.label_of(link), key: None, strength: nearness * opacity, is_enabled };
        at.y -= explorer.extensions.skin.label(painter, &label).height() + 4.0;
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
