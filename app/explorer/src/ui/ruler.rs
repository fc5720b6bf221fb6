//! What a visitor does by pointing at the scene: measuring between two points, and walking to one.

use egui::{Context, CursorIcon, LayerId, Painter, PointerButton, Stroke};
use glam::DVec3;

use super::SceneInputs;
use super::gesture::{Gesture, hover};
use super::marks::plate;
use super::theme::{ink, lamp};
use super::viewport::Viewport;
use crate::locale::Locale;
use crate::skin::Label;
use crate::ui_action::UiAction;

/// The actions that this frame's clicks on the scene ask for.
pub(crate) fn clicks(scene: &SceneInputs<'_>, is_measuring: bool) -> Vec<UiAction> {
    let &SceneInputs { place, frame, viewport, gestures } = scene;
    let action = |gesture: &Gesture| match *gesture {
        Gesture::Click(PointerButton::Primary, at) if is_measuring => {
            Some(UiAction::Measure(frame.touch(place, viewport.ray(at))))
        }
        Gesture::Click(PointerButton::Secondary, at) => Some(UiAction::WalkTowards(viewport.ray(at))),
        _ => None,
    };
    gestures.iter().filter_map(action).collect()
}

/// Shows the `ruler`'s ends while it is out, and a ring at the goal of a walk.
pub(crate) fn show(
    context: &Context,
    locale: &Locale,
    ruler: Option<&[DVec3]>,
    goal: Option<DVec3>,
    scene: &SceneInputs<'_>,
) {
    let &SceneInputs { place, frame, viewport, .. } = scene;
    let painter = context.layer_painter(LayerId::background());
    if let Some(ends) = ruler {
        let hover = hover(context).inspect(|_| context.set_cursor_icon(CursorIcon::Crosshair));
        let next = hover.filter(|_| ends.len() == 1).and_then(|at| frame.touch(place, viewport.ray(at)));
        measuring_line(&painter, viewport, locale, &Vec::from_iter(ends.iter().copied().chain(next)));
    }
    if let Some(end) = goal {
        viewport.ring(&painter, end, 0.25, Stroke::new(2.5_f32, lamp()));
    }
}

/// Draws the ends of a measurement and, if there are two, a line with their distance.
pub(super) fn measuring_line(painter: &Painter, viewport: &Viewport, locale: &Locale, ends: &[DVec3]) {
    if let &[from, to] = ends {
        viewport.line(painter, [from, to], Stroke::new(2.0_f32, lamp()));
        let metres = format!("{:.2}", from.distance(to)).replace('.', &locale.get("decimal-mark"));
        if let Some(middle) = viewport.project(from.midpoint(to)) {
            let at = middle - egui::Vec2::Y * 8.0;
            plate(painter, &Label { at, text: format!("{metres} m"), key: None, strength: 1.0, is_enabled: true });
        }
    }
    for at in ends.iter().filter_map(|&end| viewport.project(end)) {
        painter.circle(at, 4.5, lamp(), Stroke::new(1.5_f32, ink()));
    }
}
