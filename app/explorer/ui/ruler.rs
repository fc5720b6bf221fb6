//! What a visitor does by pointing at the scene: measuring between two points, and walking to one.

use egui::{Context, CursorIcon, LayerId, Painter, PointerButton, Stroke};
use enfilade_messages::place::Place;
use enfilade_render::Frame;
use glam::DVec3;

use super::gesture::{Gesture, hover};
use super::lens::Lens;
use super::marks::plate;
use super::theme::{ink, lamp};
use crate::explorer::tour::Tour;
use crate::skin::Label;

pub(super) fn show(
    context: &Context,
    tour: &mut Tour,
    place: &Place,
    (scene, lens): (&Frame, &Lens),
    gestures: &[Gesture],
) {
    let painter = context.layer_painter(LayerId::background());
    for gesture in gestures {
        match (*gesture, &mut tour.panels.ruler) {
            (Gesture::Click(PointerButton::Primary, at), Some(ends)) => {
                ends.drain(..ends.len() / 2 * 2);
                ends.extend(scene.touch(place, lens.ray(at)));
            }
            (Gesture::Click(PointerButton::Secondary, at), _) => tour.walk_towards(lens.ray(at)),
            _ => {}
        }
    }
    if let Some(ends) = &tour.panels.ruler {
        let hover = hover(context).inspect(|_| context.set_cursor_icon(CursorIcon::Crosshair));
        let next = hover.filter(|_| ends.len() == 1).and_then(|at| scene.touch(place, lens.ray(at)));
        tape(&painter, lens, tour, &Vec::from_iter(ends.iter().copied().chain(next)));
    }
    let errand = tour.errand.as_ref().filter(|errand| tour.visitor().is_some_and(|me| me.space.id == errand.goal.0));
    if let Some(&end) = errand.and_then(|errand| errand.route.back()) {
        lens.ring(&painter, end, 0.25, Stroke::new(2.5_f32, lamp()));
    }
}

/// Some points and, between two, their distance.
pub(super) fn tape(painter: &Painter, lens: &Lens, tour: &Tour, ends: &[DVec3]) {
    if let &[from, to] = ends {
        lens.line(painter, [from, to], Stroke::new(2.0_f32, lamp()));
        let metres = format!("{:.2}", from.distance(to)).replace('.', &tour.words.get("decimal-mark"));
        let label = |at| Label { at, text: format!("{metres} m"), key: None, strength: 1.0, is_enabled: true };
        lens.project(from.midpoint(to)).into_iter().for_each(|at| _ = plate(painter, &label(at - egui::Vec2::Y * 8.0)));
    }
    for at in ends.iter().filter_map(|&end| lens.project(end)) {
        painter.circle(at, 4.5, lamp(), Stroke::new(1.5_f32, ink()));
    }
}
