//! The strip at the foot of the editor, which says what to do next with the tool and has its controls.

use egui::{Align2, Button, Context, Key, RichText, TextEdit, Ui, Vec2};

use super::super::theme::{float, lamp, muted, pill};
use super::use_compact_style;
use crate::editor::{Editor, Tool, ToolKind};
use crate::input::Action;
use crate::locale::Locale;
use crate::ui_action::UiAction;

pub(super) fn show(context: &Context, locale: &Locale, editor: &mut Editor, actions: &mut Vec<UiAction>) {
    let Tool { kind, marks, views, .. } = &editor.tool;
    let is_second_step = editor.tool.is_half_done() || (*kind == ToolKind::Scale && marks.len() == 2);
    let id = format!("{}-{}", kind.title(), if is_second_step { "then" } else { "first" });
    let text = if editor.is_busy() {
        RichText::new(locale.get("edit-working")).color(lamp())
    } else if *kind != ToolKind::Select {
        RichText::new(locale.fill(&id, [("count", (marks.len() + views.len()).into())]))
    } else if editor.selected().is_some_and(|item| item.transform.is_some()) {
        RichText::new(locale.get("tool-select-then")).color(muted())
    } else {
        RichText::new(locale.get(&id)).color(muted())
    };
    float(context, "steps", Align2::CENTER_BOTTOM, Vec2::ZERO, |ui| {
        pill().show(ui, |ui| {
            use_compact_style(ui);
            ui.horizontal(|ui| {
                ui.add(egui::Label::new(text).extend());
                controls(ui, locale, editor, actions);
            });
        });
    });
}

fn controls(ui: &mut Ui, locale: &Locale, editor: &mut Editor, actions: &mut Vec<UiAction>) {
    let mut is_done = false;
    match editor.tool.kind {
        ToolKind::Scale if editor.tool.marks.len() == 2 => is_done = line(ui, &mut editor.tool.typed, "0.9 m", 70.0),
        ToolKind::Path => {
            if ui.button(locale.get("edit-add-view")).clicked() {
                actions.push(UiAction::Act(Action::Confirm));
            }
        }
        ToolKind::Boundary => {}
        ToolKind::File => {
            let is_entered = line(ui, &mut editor.tool.typed, &locale.get("edit-path"), 240.0);
            // A file manager puts quotation marks round a path that it copies.
            let path = editor.tool.typed.trim().trim_matches(['"', '\'']);
            for (id, wants_object) in [("edit-add", false), ("edit-add-object", true)] {
                let is_clicked = ui.add_enabled(!path.is_empty(), Button::new(locale.get(id))).clicked();
                if (is_clicked || (is_entered && !wants_object)) && !path.is_empty() {
                    actions.push(UiAction::AddFile { url: path.to_owned(), wants_object });
                }
            }
            return;
        }
        _ => return,
    }
    if ui.add_enabled(editor.can_finish(), Button::new(locale.get("edit-finish"))).clicked() || is_done {
        editor.finish();
    }
}

/// Shows a text field that takes the focus when it appears. Returns whether Enter is pressed.
fn line(ui: &mut Ui, text: &mut String, hint: &str, width: f32) -> bool {
    let response = ui.add(TextEdit::singleline(text).hint_text(hint).desired_width(width));
    let is_entered = response.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
    // A field that was not drawn in the last few passes has just appeared.
    let pass = ui.ctx().cumulative_pass_nr();
    let last_shown = ui.ctx().data_mut(|data| data.get_temp::<u64>(response.id));
    if last_shown.is_none_or(|shown| shown + 2 < pass) {
        response.request_focus();
    }
    ui.ctx().data_mut(|data| data.insert_temp(response.id, pass));
    is_entered
}
