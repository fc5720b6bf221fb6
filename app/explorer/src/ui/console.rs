//! Paints the [`ConsoleView`]: its history and its input line.

use egui::text::{CCursor, CCursorRange, LayoutJob};
use egui::{Align2, Context, FontId, Id, Key, ScrollArea, TextEdit, TextFormat, Ui, vec2};
use enfilade_messages::wire::MAX_CHAT_CHARS;

use super::people::tint;
use super::theme::{alarm, float, muted, paper, pill, raised};
use crate::social::console::{ConsoleEntry, ConsoleView};
use crate::ui_action::UiAction;

/// How far the console is above the foot of the window, to clear the hints.
const FOOT: f32 = 52.0;

pub(crate) fn show(context: &Context, console: ConsoleView<'_>) -> Option<UiAction> {
    let screen = context.content_rect();
    let mut ui_action = None;
    let is_open = console.line.is_some();
    // The area exists even when it is empty, because egui gives no keys to an area that has just appeared.
    float(context, "console", Align2::LEFT_BOTTOM, vec2(0.0, FOOT), |ui| {
        if !is_open && console.entries.is_empty() {
            return;
        }
        pill().show(ui, |ui| {
            let width = (if is_open { 660.0_f32 } else { 560.0 }).min(screen.width() - 70.0);
            ui.set_max_width(width);
            ui.spacing_mut().item_spacing.y = 4.0;
            if !console.entries.is_empty() {
                let height = screen.height() * 0.4;
                ScrollArea::vertical().stick_to_bottom(true).max_height(height).min_scrolled_height(height).show(
                    ui,
                    |ui| {
                        for entry in &console.entries {
                            ui.label(layout(entry));
                        }
                    },
                );
            }
            ui_action = field(ui, console, width);
        });
    });
    ui_action
}

fn layout(entry: &ConsoleEntry) -> LayoutJob {
    let mut job = LayoutJob::default();
    let plain = FontId::proportional(14.0);
    let fixed = FontId::monospace(11.5);
    let (text, font, colour) = match entry {
        ConsoleEntry::Said { name, colour, text } => {
            job.append(&format!("{name}  "), 0.0, TextFormat::simple(plain.clone(), tint(*colour)));
            (text, plain, paper())
        }
        ConsoleEntry::Notice(text) => (text, plain, muted()),
        ConsoleEntry::Answer(text) => (text, fixed, paper()),
        ConsoleEntry::Failure(text) => (text, fixed, alarm()),
    };
    job.append(text, 0.0, TextFormat::simple(font, colour));
    job
}

/// Shows the input line, if the console is open.
fn field(ui: &mut Ui, console: ConsoleView<'_>, width: f32) -> Option<UiAction> {
    let text = console.line?;
    let id = Id::unique("console line");
    let is_entered = ui.input(|input| input.key_pressed(Key::Enter));
    let is_given_up = ui.input(|input| input.key_pressed(Key::Escape));
    // The key is consumed, or the field would move its caret to the start.
    let is_recalled = ui.input_mut(|input| input.consume_key(egui::Modifiers::NONE, Key::ArrowUp));
    if is_recalled {
        console.last_line.clone_into(text);
    }
    if is_recalled || !ui.memory(|memory| memory.has_focus(id)) {
        let mut state = TextEdit::load_state(ui.ctx(), id).unwrap_or_default();
        state.cursor.set_char_range(Some(CCursorRange::one(CCursor::new(text.chars().count()))));
        state.store(ui.ctx(), id);
        ui.memory_mut(|memory| memory.request_focus(id));
    }
    let edit = TextEdit::singleline(text).id(id).hint_text(console.hint).char_limit(MAX_CHAT_CHARS);
    ui.add(edit.margin(vec2(10.0, 6.0)).background_color(raised()).desired_width(width));
    if is_entered || is_given_up {
        ui.memory_mut(|memory| memory.surrender_focus(id));
    }
    if is_entered { Some(UiAction::EnterLine) } else { is_given_up.then_some(UiAction::CloseConsole) }
}
