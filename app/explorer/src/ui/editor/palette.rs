//! The editor's panel on the left: the tools, the layers, and the items of the layer being edited.

use egui::{Align2, Atom, AtomExt, Button, Context, RichText, ScrollArea, Ui, Vec2, vec2};
use enfilade_messages::place::Place;

use super::super::theme::{GUTTER, card, float, rubric};
use super::outlines::{colour_of, name_of};
use super::use_compact_style;
use crate::editor::{Editor, ToolKind};
use crate::ui_action::UiAction;
use crate::world::WorldView;

const WIDTH: f32 = 216.0;
const ROW: f32 = 22.0;
const MARGIN: i8 = 12;

pub(super) fn show(
    context: &Context,
    world: &WorldView,
    editor: &mut Editor,
    place: &Place,
    actions: &mut Vec<UiAction>,
) {
    float(context, "palette", Align2::LEFT_TOP, Vec2::ZERO, |ui| {
        card().inner_margin(MARGIN).show(ui, |ui| {
            use_compact_style(ui);
            ui.set_width(WIDTH);
            ui.label(rubric(&world.locale.get("edit-tools")));
            tools(ui, world, editor, place);
            ui.add_space(8.0);
            ui.label(rubric(&world.locale.get("edit-layers")));
            layers(ui, world, editor, actions);
            ui.add_space(8.0);
            ui.label(rubric(&world.locale.get("edit-items")));
            let height = context.content_rect().bottom() - GUTTER - f32::from(MARGIN) - ui.cursor().top();
            items(ui, world, editor, actions, height);
        });
    });
}

fn tools(ui: &mut Ui, world: &WorldView, editor: &mut Editor, place: &Place) {
    let all =
        Vec::from_iter((1..).zip(ToolKind::ALL).filter(|(_, kind)| editor.is_local() || kind.works_on_a_server()));
    for pair in all.chunks(2) {
        ui.horizontal(|ui| {
            for &(number, kind) in pair {
                let key =
                    RichText::new(if number <= 10 { (number % 10).to_string() } else { String::new() }).size(10.5);
                let button = Button::new((world.locale.get(&kind.title()), Atom::grow(), key))
                    .selected(editor.tool.kind == kind);
                if ui.add(button.min_size(vec2(WIDTH / 2.0 - 2.0, ROW))).clicked() {
                    editor.select_tool(if editor.tool.kind == kind { ToolKind::Select } else { kind }, place);
                }
            }
        });
    }
}

fn layers(ui: &mut Ui, world: &WorldView, editor: &mut Editor, actions: &mut Vec<UiAction>) {
    let keys = Vec::from_iter(editor.documents.parsed.atlas.layers().iter().map(|layer| layer.key.clone()));
    let joined = Vec::from_iter(world.realm().into_iter().flat_map(|realm| realm.seen_from(&editor.layer)));
    ScrollArea::vertical().id_salt("layers").max_height(5.5 * ROW).min_scrolled_height(5.5 * ROW).show_rows(
        ui,
        ROW,
        keys.len(),
        |ui, rows| {
            for key in &keys[rows] {
                ui.with_layout(egui::Layout::right_to_left(egui::Align::Min), |ui| {
                    if *key != editor.layer && editor.is_local() && !joined.contains(&key) {
                        let join = ui.add_enabled(
                            !editor.is_busy(),
                            Button::new(world.locale.get("edit-join")).min_size(Vec2::Y * ROW),
                        );
                        if join.on_hover_text(world.locale.get("edit-join-hint")).clicked() {
                            let other = key.clone();
                            editor.transact_in_background(move |transaction| transaction.join_unaided(&other));
                        }
                    }
                    if row(ui, world.name_of(key).into(), *key == editor.layer) && *key != editor.layer {
                        actions.push(UiAction::EditLayer(key.clone()));
                    }
                });
            }
        },
    );
}

fn items(ui: &mut Ui, world: &WorldView, editor: &mut Editor, actions: &mut Vec<UiAction>, height: f32) {
    let items = editor.items.clone();
    let height = height.max(2.0 * ROW);
    ScrollArea::vertical().id_salt("items").max_height(height).min_scrolled_height(height).show_rows(
        ui,
        ROW,
        items.len(),
        |ui, rows| {
            for item in &items[rows] {
                let name = RichText::new(name_of(item, &world.locale));
                let is_chosen = editor.selection.as_ref() == Some(&item.address);
                if row(ui, if is_chosen { name } else { name.color(colour_of(item.address.kind)) }, is_chosen) {
                    editor.select(Some(item.address.clone()));
                    editor.tool = Default::default();
                    actions.extend(item.transform.map(|transform| UiAction::BringIntoView(transform.position)));
                }
            }
        },
    );
}

/// Shows one row of a list, and returns whether it is clicked.
fn row(ui: &mut Ui, name: RichText, is_chosen: bool) -> bool {
    let button = Button::selectable(is_chosen, (name.atom_shrink(true), Atom::grow())).truncate();
    ui.add(button.min_size(vec2(ui.available_width(), ROW))).clicked()
}
