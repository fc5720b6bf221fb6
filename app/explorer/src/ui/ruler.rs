//! What a visitor does by pointing at the scene: measuring between two points, and walking to one.

use egui::{Context, CursorIcon, LayerId, Painter, PointerButton, Stroke};
use enfilade_messages::place::Place;
use enfilade_render::Frame;
use glam::DVec3;

use super::gesture::{Gesture, hover};
use super::marks::plate;
use super::theme::{ink, lamp};
use super::viewport::Viewport;
use crate::skin::Label;
use crate::state::Explorer;

pub(super) fn show(
    context: &Context,
    explorer: &mut Explorer,
    place: &Place,
    scene: &Frame,
    viewport: &Viewport,
    gestures: &[Gesture],
) {
    let painter = context.layer_painter(LayerId::background());
    for gesture in gestures {
        match (*gesture, &mut explorer.panels.ruler) {
            (Gesture::Click(PointerButton::Primary, at), Some(ends)) => {
                // A third click starts a new measurement.
                ends.drain(..ends.len() / 2 * 2);
                ends.extend(scene.touch(place, viewport.ray(at)));
            }
            (Gesture::Click(PointerButton::Secondary, at), _) => explorer.walk_towards(viewport.ray(at)),
            _ => {}
        }
    }
    if let Some(ends) = &explorer.panels.ruler {
        let hover = hover(context).inspect(|_| context.set_cursor_icon(CursorIcon::Crosshair));
        let next = hover.filter(|_| ends.len() == 1).and_then(|at| scene.touch(place, viewport.ray(at)));
        measuring_line(&painter, viewport, explorer, &Vec::from_iter(ends.iter().copied().chain(next)));
    }
    let auto_walk =
        explorer.auto_walk.as_ref().filter(|walk| explorer.visitor().is_some_and(|me| me.space.id == walk.goal_space));
    if let Some(&end) = auto_walk.and_then(|auto_walk| auto_walk.route.back()) {
        viewport.ring(&painter, end, 0.25, Stroke::new(2.5_f32, lamp()));
    }
}

/// Draws the ends of a measurement and, if there are two, a line with their distance.
pub(super) fn measuring_line(painter: &Painter, viewport: &Viewport, explorer: &Explorer, ends: &[DVec3]) {
    if let &[from, to] = ends {
        viewport.line(painter, [from, to], Stroke::new(2.0_f32, lamp()));
        let metres = format!("{:.2}", from.distance(to)).replace('.', &explorer.locale.get("decimal-mark"));
        if let Some(middle) = viewport.project(from.midpoint(to)) {
            let at = middle - egui::Vec2::Y * 8.0;
            plate(painter, &Label { at, text: format!("{metres} m"), key: None, strength: 1.0, is_enabled: true });
        }
    }
    for at in ends.iter().filter_map(|&end| viewport.project(end)) {
        painter.circle(at, 4.5, lamp(), Stroke::new(1.5_f32, ink()));
    }
}
