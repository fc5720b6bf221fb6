//! The editor's panels on the right: the toolbar for undoing, saving and walking, and the inspector of the selected
//! item.

use egui::{Align2, Button, Context, DragValue, Grid, RichText, ScrollArea, Ui, Vec2};
use enfilade_messages::definition::Cinematic;
use enfilade_messages::passage::Door;
use serde::Deserialize;

use super::super::hud::cutaway;
use super::super::theme::{card, float, pill, rubric};
use super::EditorInputs;
use super::form::{self, Form};
use super::outlines::name_of;
use super::use_compact_style;
use crate::Extensions;
use crate::editor::{Editor, Item, Kind, Nudge, PathPreview, Sides};
use crate::input::Action;
use crate::locale::Locale;
use crate::ui_action::UiAction;

const WIDTH: f32 = 312.0;

pub(super) fn show(context: &Context, inputs: &EditorInputs<'_>, editor: &mut Editor, actions: &mut Vec<UiAction>) {
    let locale = &inputs.world.locale;
    float(context, "desk", Align2::RIGHT_TOP, Vec2::ZERO, |ui| {
        pill().inner_margin(6).show(ui, |ui| {
            use_compact_style(ui);
            ui.horizontal(|ui| toolbar(ui, locale, editor, actions));
        });
    });
    if let Some(control) = &inputs.cutaway {
        float(context, "editor's cutaway", Align2::RIGHT_BOTTOM, Vec2::ZERO, |ui| {
            pill().inner_margin(6).show(ui, |ui| {
                use_compact_style(ui);
                ui.spacing_mut().slider_width = 70.0;
                ui.horizontal(|ui| actions.extend(cutaway(ui, control)));
            });
        });
    }
    let Some(item) = editor.selected().cloned() else { return };
    let door = inputs.world.realm().and_then(|realm| editor.chosen_door(realm));
    let tallest = (context.content_rect().height() - 260.0).max(60.0);
    float(context, "inspector", Align2::RIGHT_TOP, Vec2::Y * 44.0, |ui| {
        card().inner_margin(12).show(ui, |ui| {
            use_compact_style(ui);
            ui.set_width(WIDTH);
            ui.add(egui::Label::new(RichText::new(name_of(&item, locale)).size(16.0)).truncate());
            ui.horizontal(|ui| item_buttons(ui, locale, editor, &item, actions));
            ui.separator();
            ScrollArea::vertical()
                .id_salt(&item.address.pointer)
                .max_height(tallest)
                .min_scrolled_height(tallest)
                .show(ui, |ui| {
                    if let Some(door) = &door {
                        seam(ui, locale, editor, &item, door);
                    }
                    properties(ui, locale, inputs.extensions, editor, &item);
                });
        });
    });
}

fn toolbar(ui: &mut Ui, locale: &Locale, editor: &Editor, actions: &mut Vec<UiAction>) {
    let is_unsaved = editor.documents.has_unsaved();
    let save = (Action::Save, if is_unsaved { "edit-save" } else { "edit-is-saved" }, is_unsaved && editor.is_local());
    for (action, id, is_enabled) in [
        (Action::Undo, "edit-undo", editor.documents.can_undo_or_redo(false)),
        (Action::Redo, "edit-redo", editor.documents.can_undo_or_redo(true)),
        save,
        (Action::Help, "panel-help", true),
        (Action::Edit, "edit-try", true),
    ] {
        let button =
            Button::new(locale.get(id)).selected(action == Action::Save && is_enabled).min_size([56.0, 24.0].into());
        if ui.add_enabled(is_enabled, button).clicked() {
            actions.push(UiAction::Act(action));
        }
    }
}

fn item_buttons(
    ui: &mut Ui,
    locale: &Locale,
    editor: &mut Editor,
    Item { address, .. }: &Item,
    actions: &mut Vec<UiAction>,
) {
    let kind = address.kind;
    let record = editor.record(address);
    let copy = if matches!(kind, Kind::Corner(_)) { "edit-add-corner" } else { "edit-duplicate" };
    for (action, id, is_offered) in [
        (Action::Duplicate, copy, kind.can_be_copied()),
        (Action::Delete, "edit-delete", kind != Kind::Space && record.is_some()),
    ] {
        if is_offered && ui.button(locale.get(id)).clicked() {
            actions.push(UiAction::Act(action));
        }
    }
    if matches!(kind, Kind::Keyframe(_)) && ui.button(locale.get("edit-play")).clicked() {
        let path = record.and_then(|record| Cinematic::deserialize(record).ok());
        editor.preview = path.map(|path| PathPreview { path, elapsed_secs: 0.0 });
    }
}

/// Shows the item's form. Changes are committed only when the typing or dragging ends, so that they are one undo step.
fn properties(ui: &mut Ui, locale: &Locale, extensions: &Extensions, editor: &mut Editor, Item { address, .. }: &Item) {
    if editor.form.as_ref().is_some_and(|(whose, _)| whose != address) {
        editor.submit_form();
    }
    let Some(mut record) = editor.form.take().map(|(_, record)| record).or(editor.record(address).cloned()) else {
        ui.weak(locale.get("edit-chosen-for-you"));
        return;
    };
    let layers = editor.documents.parsed.atlas.layers();
    let form = Form {
        locale,
        extensions,
        layers: &Vec::from_iter(layers.iter().map(|layer| layer.key.to_string())),
        kind: address.kind,
        left: ui.cursor().left(),
    };
    form.fields(ui, &mut record, form::schema_of(address));
    editor.form = (Some(&record) != editor.record(address)).then(|| (address.clone(), record));
    if ui.memory(|memory| memory.focused().is_none()) && !ui.input(|input| input.pointer.any_down()) {
        editor.submit_form();
    }
}

/// Shows the controls for viewing, nudging and refining the seam at a door.
fn seam(ui: &mut Ui, locale: &Locale, editor: &mut Editor, item: &Item, door: &Door) {
    ui.label(rubric(&locale.get("seam")));
    ui.horizontal(|ui| {
        let views = [
            (None, "seam-door"),
            (Some(Sides::Both), "seam-both"),
            (Some(Sides::Near), "seam-near"),
            (Some(Sides::Far), "seam-far"),
        ];
        for (sides, id) in views {
            if ui.add(Button::new(locale.get(id)).selected(editor.nudge.map(|nudge| nudge.sides) == sides)).clicked() {
                editor.nudge = sides.map(|sides| Nudge { sides, ..editor.nudge.unwrap_or_default() });
            }
        }
    });
    if let Some(Nudge { shift, turn, growth, .. }) = &mut editor.nudge {
        let rows = [
            ("seam-shift", &mut shift.as_mut()[..], " cm", 200.0),
            ("seam-turn", &mut turn.as_mut()[..], "°", 45.0),
            ("seam-grow", std::slice::from_mut(growth), " %", 50.0),
        ];
        Grid::new("nudge").show(ui, |ui| {
            for (id, numbers, unit, most) in rows {
                ui.label(locale.get(id));
                for number in numbers {
                    let drag = DragValue::new(number).speed(most / 1000.0).range(-most..=most);
                    ui.add(drag.fixed_decimals(1).suffix(unit));
                }
                ui.end_row();
            }
        });
    }
    let nudge = editor.nudge.unwrap_or_default();
    let is_moved = nudge != Nudge { sides: nudge.sides, ..Nudge::default() };
    ui.horizontal(|ui| {
        for (id, refines) in [("seam-refine", true), ("seam-apply", false)] {
            let button = ui.add_enabled(!editor.is_busy() && (refines || is_moved), Button::new(locale.get(id)));
            if button.clicked()
                && let Some(transform) = item.transform
            {
                let door = door.clone();
                editor.transact_in_background(move |transaction| {
                    transaction.adjust_seam(&door, transform, nudge, refines)
                });
                editor.nudge = editor.nudge.map(|Nudge { sides, .. }| Nudge { sides, ..Nudge::default() });
            }
        }
    });
    ui.separator();
}
