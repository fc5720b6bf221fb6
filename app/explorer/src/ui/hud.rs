//! Paints the [`Hud`].

use egui::{Align2, Button, Context, Id, RichText, Slider, Ui, Vec2};

use super::theme::{float, pill, shortcut};
use crate::input::Action;
use crate::ui_action::UiAction;
use crate::view_model::{Cutaway, Hud, RoomStatus, Shortcut, Toggle};

/// The distance in points from the row at the foot of the window to the one above it.
const ROW: f32 = 48.0;

pub(crate) fn show(context: &Context, hud: &Hud) -> Vec<UiAction> {
    let mut actions = Vec::new();
    if let Some(name) = &hud.space_name {
        float(context, "name", Align2::LEFT_TOP, Vec2::ZERO, |ui| {
            ui.set_max_width(context.content_rect().width() / 3.0);
            pill().show(ui, |ui| ui.add(egui::Label::new(RichText::new(name).size(17.0)).truncate()));
        });
    }
    if let Some(room) = &hud.room {
        float(context, "company", Align2::RIGHT_TOP, Vec2::ZERO, |ui| room_status(ui, room, &mut actions));
    }
    if let Some(control) = &hud.cutaway {
        float(context, "cutaway", Align2::RIGHT_BOTTOM, Vec2::Y * ROW, |ui| {
            pill().inner_margin(6).show(ui, |ui| ui.horizontal(|ui| actions.extend(cutaway(ui, control))));
        });
    }
    if !hud.modes.is_empty() {
        float(context, "modes", Align2::RIGHT_BOTTOM, Vec2::ZERO, |ui| {
            pill().inner_margin(6).show(ui, |ui| {
                ui.horizontal(|ui| {
                    ui.spacing_mut().item_spacing.x = 2.0;
                    for mode in &hud.modes {
                        actions.extend(toggle(ui, mode).filter(|_| !mode.is_on));
                    }
                    ui.add_space(12.0);
                    for panel in &hud.panels {
                        actions.extend(toggle(ui, panel));
                    }
                });
            });
        });
    }
    if !hud.hints.is_empty() && context.content_rect().width() > 1150.0 {
        hints(context, &hud.hints);
    }
    actions
}

fn toggle(ui: &mut Ui, toggle: &Toggle) -> Option<UiAction> {
    ui.add(Button::selectable(toggle.is_on, &toggle.label)).clicked().then(|| toggle.ui_action.clone())
}

fn hints(context: &Context, hints: &[Shortcut]) {
    let [own, modes] = ["hints", "modes"].map(|name| context.memory(|memory| memory.area_rect(Id::unique(name))));
    let is_crowded = own.zip(modes).is_some_and(|(own, modes)| own.right() > modes.left());
    float(context, "hints", Align2::LEFT_BOTTOM, Vec2::Y * if is_crowded { ROW } else { 0.0 }, |ui| {
        pill().show(ui, |ui| {
            ui.horizontal(|ui| {
                for Shortcut { keys, effect } in hints {
                    shortcut(ui, keys, &format!("{effect}  "));
                }
            })
        });
    });
}

/// Shows the cutaway's button and the slider for its height.
pub(super) fn cutaway(ui: &mut Ui, cutaway: &Cutaway) -> Option<UiAction> {
    let is_clicked = ui.add(Button::selectable(cutaway.height.is_some(), &cutaway.label)).clicked();
    let mut height = cutaway.height;
    if let Some(height) = &mut height {
        ui.add(Slider::new(height, 0.2..=cutaway.max_height).fixed_decimals(1).suffix(" m"));
    }
    if is_clicked {
        return Some(UiAction::Act(Action::Cutaway));
    }
    height.filter(|_| height != cutaway.height).map(UiAction::SetCutHeight)
}

fn room_status(ui: &mut Ui, room: &RoomStatus, actions: &mut Vec<UiAction>) {
    pill().inner_margin(egui::Margin::symmetric(14, 6)).show(ui, |ui| {
        ui.horizontal(|ui| {
            if let Some(follow) = &room.follow {
                actions.extend(toggle(ui, follow));
            }
            ui.label(RichText::new(&room.head_count).size(14.0));
        });
    });
}
