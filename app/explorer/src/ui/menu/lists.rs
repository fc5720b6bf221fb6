//! The menu's lists: where to go in this world, and which world to open.

use egui::{Key, RichText, TextEdit, Ui};
use enfilade_messages::definition::Target;

use crate::locale::Locale;
use crate::ui::theme::{muted, raised, row, rubric};
use crate::ui_action::UiAction;
use crate::view_model::{Choice, PlaceList, WorldList};

pub(super) fn places(ui: &mut Ui, locale: &Locale, places: &PlaceList) -> Option<UiAction> {
    ui.spacing_mut().item_spacing = egui::vec2(22.0, 5.0);
    ui.columns_const(|[left, right]| {
        left.label(rubric(&locale.get("menu-layers")));
        let layer = rows(left, &places.layers);
        right.label(rubric(&locale.get("menu-waypoints")));
        let waypoint = rows(right, &places.waypoints);
        if let Some(text) = &places.waypoints_left {
            right.label(RichText::new(text).small().color(muted()));
        }
        waypoint.or(layer)
    })
}

/// Shows a field for typing a world's `address`, and the worlds that can be clicked.
pub(super) fn worlds(ui: &mut Ui, locale: &Locale, worlds: &WorldList, address: &mut String) -> Option<UiAction> {
    let mut chosen = None;
    let field = |ui: &mut Ui| {
        let field = TextEdit::singleline(address)
            .hint_text(locale.get("menu-address"))
            .margin(egui::vec2(10.0, 6.0))
            .background_color(raised());
        ui.add(field.desired_width(f32::INFINITY)).lost_focus() && ui.input(|input| input.key_pressed(Key::Enter))
    };
    let (is_entered, open) = egui::Sides::new().shrink_left().show(ui, field, |ui| ui.button(locale.get("open")));
    // A file manager's "copy as path" puts quotes round it.
    let typed = address.trim().trim_matches('"');
    if (is_entered || open.clicked()) && !typed.is_empty() {
        chosen = Some(Target::new(typed));
    }
    ui.add_space(6.0);
    ui.spacing_mut().item_spacing.y = 5.0;
    ui.label(rubric(&locale.get("menu-recent")));
    rows(ui, &worlds.0).or(chosen.map(UiAction::Open))
}

/// Shows a row for each choice, and returns the action of the one that is clicked.
fn rows(ui: &mut Ui, choices: &[Choice]) -> Option<UiAction> {
    let mut clicked = None;
    for choice in choices {
        if row(ui, None, &choice.label, choice.note.as_deref(), choice.ui_action.is_some()).clicked() {
            clicked.clone_from(&choice.ui_action);
        }
    }
    clicked
}
