//! What is always there: the place's name, the mode, hints and notices.

use egui::{Align2, Button, Context, RichText, Vec2, vec2};
use enfilade_messages::place::Place;

use super::theme::{LAMP, MUTED, float, pill, shortcut};
use crate::explorer::controls::Action;
use crate::explorer::tour::Tour;

/// How long after arriving the name and the hints stay while the mouse is looking about.
const WELCOME_SECS: f32 = 6.0;

pub(super) fn show(context: &Context, tour: &mut Tour, place: &Place) {
    notices(context, tour);
    if tour.panels.has_mouse && tour.panels.entered.elapsed().as_secs_f32() > WELCOME_SECS {
        return;
    }
    let is_roomy = context.content_rect().width() > 1000.0;
    if !tour.panels.shows_debug {
        float(context, "name", Align2::LEFT_TOP, Vec2::ZERO, |ui| {
            ui.set_max_width(context.content_rect().width() / 3.0);
            pill().show(ui, |ui| ui.add(egui::Label::new(RichText::new(&place.blueprint.name).size(17.0)).truncate()));
        });
    }
    let mode = tour.mode();
    float(context, "modes", Align2::RIGHT_BOTTOM, Vec2::ZERO, |ui| {
        pill().inner_margin(6).show(ui, |ui| {
            ui.horizontal(|ui| {
                ui.spacing_mut().item_spacing.x = 2.0;
                for (action, name) in [(Action::Walk, "Walk"), (Action::Fly, "Fly"), (Action::Orbit, "Orbit")] {
                    if ui.add(Button::selectable(mode == action, name)).clicked() && mode != action {
                        tour.act(action);
                    }
                }
                ui.add_space(12.0);
                for (action, name, is_open) in [
                    (Action::Adjust, "Up and scale", tour.panels.draft.is_some()),
                    (Action::Help, "Help", tour.panels.shows_help),
                ] {
                    if ui.add(Button::selectable(is_open, name)).clicked() {
                        tour.act(action);
                    }
                }
            });
        });
    });
    let hints: &[(&str, &str)] = match (mode, tour.panels.has_mouse) {
        (Action::Orbit, _) => &[("Drag", "turn"), ("Wheel", "zoom"), ("Right-drag", "pan")],
        (_, true) => &[("W A S D", "move"), ("Shift", "run"), ("Esc", "free the mouse")],
        (_, false) if tour.panels.needs_pointer() => &[("Drag", "look"), ("W A S D", "move")],
        (_, false) => &[("Click", "look about"), ("W A S D", "move"), ("Shift", "run")],
    };
    if is_roomy {
        float(context, "hints", Align2::LEFT_BOTTOM, Vec2::ZERO, |ui| {
            pill().show(ui, |ui| {
                ui.horizontal(|ui| hints.iter().for_each(|(keys, does)| shortcut(ui, keys, &format!("{does}  "))))
            });
        });
    }
}

fn notices(context: &Context, tour: &Tour) {
    let paused = tour.link.is_paused().then_some("Paused. Press P to go on.");
    let texts: Vec<&str> =
        paused.into_iter().chain(tour.panels.notices.iter().map(|(_, text)| text.as_str())).collect();
    for (index, text) in texts.into_iter().enumerate() {
        float(context, text, Align2::CENTER_BOTTOM, vec2(0.0, 56.0 + 62.0 * index as f32), |ui| {
            ui.set_max_width(560.0_f32.min(context.content_rect().width() - 60.0));
            pill()
                .stroke((1.0, LAMP.lerp_to_gamma(MUTED, 0.3).gamma_multiply(0.6)))
                .show(ui, |ui| ui.label(RichText::new(text).size(14.0)));
        });
    }
}
