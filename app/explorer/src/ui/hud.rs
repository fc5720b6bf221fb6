//! The heads-up display: the space's name, the buttons for modes and panels, and hints about the controls.

use egui::{Align2, Button, Context, Id, RichText, Slider, Ui, Vec2};

use super::theme::{float, pill, shortcut};
use crate::controls::Action;
use crate::minimap::MinimapSize;
use crate::state::Explorer;

/// How long after arriving the name and the hints stay while the mouse is looking about.
const WELCOME_SECS: f32 = 6.0;
/// The distance in points from the row at the foot of the window to the one above it.
const ROW: f32 = 48.0;

pub(super) fn show(context: &Context, explorer: &mut Explorer) {
    let is_immersed = explorer.panels.has_mouse || explorer.panels.cursor.is_some();
    if explorer.is_in_cinematic()
        || (is_immersed && (explorer.now - explorer.panels.entered).as_secs_f32() > WELCOME_SECS)
    {
        return;
    }
    let locale = explorer.locale.clone();
    let mode = explorer.mode();
    if let Some(name) =
        explorer.visitor().filter(|_| !explorer.panels.shows_debug).map(|me| explorer.name_of(&me.space.id))
    {
        float(context, "name", Align2::LEFT_TOP, Vec2::ZERO, |ui| {
            ui.set_max_width(context.content_rect().width() / 3.0);
            pill().show(ui, |ui| ui.add(egui::Label::new(RichText::new(name).size(17.0)).truncate()));
        });
    }
    if explorer.is_watching_log() {
        return;
    }
    let is_shared = explorer.snapshot_source.remote().is_some();
    if is_shared && !explorer.panels.shows_debug {
        float(context, "company", Align2::RIGHT_TOP, Vec2::ZERO, |ui| room_status(ui, explorer));
    }
    if mode == Action::Orbit && !explorer.has_w() {
        float(context, "cutaway", Align2::RIGHT_BOTTOM, Vec2::Y * ROW, |ui| {
            if pill().inner_margin(6).show(ui, |ui| ui.horizontal(|ui| cutaway(ui, explorer)).inner).inner {
                explorer.act(Action::Cutaway);
            }
        });
    }
    let is_unsaved = explorer.editor.as_ref().is_some_and(|editor| editor.documents.has_unsaved());
    float(context, "modes", Align2::RIGHT_BOTTOM, Vec2::ZERO, |ui| {
        pill().inner_margin(6).show(ui, |ui| {
            ui.horizontal(|ui| {
                ui.spacing_mut().item_spacing.x = 2.0;
                for (action, id) in
                    [(Action::Walk, "mode-walk"), (Action::Fly, "mode-fly"), (Action::Orbit, "mode-orbit")]
                {
                    if ui.add(Button::selectable(mode == action, locale.get(id))).clicked() && mode != action {
                        explorer.act(action);
                    }
                }
                ui.add_space(12.0);
                for (action, id, is_open) in [
                    (Action::Map, "panel-map", explorer.minimap.size != MinimapSize::Hidden),
                    (Action::Ruler, "panel-ruler", explorer.panels.ruler.is_some()),
                    (Action::Adjust, "panel-adjust", explorer.panels.adjustment.is_some()),
                    (Action::Edit, if is_unsaved { "panel-edit-unsaved" } else { "panel-edit" }, false),
                    (Action::Menu, "panel-menu", false),
                    (Action::Help, "panel-help", explorer.panels.shows_help),
                ] {
                    if explorer.offers(action) && ui.add(Button::selectable(is_open, locale.get(id))).clicked() {
                        explorer.act(action);
                    }
                }
            });
        });
    });
    let hints: &[(&str, &str)] = match (mode, explorer.panels.has_mouse) {
        _ if explorer.panels.ruler.is_some() => {
            &[("key-click", "hint-measure"), ("key-drag", "hint-look"), ("key-escape", "hint-close")]
        }
        (Action::Orbit, _) => &[("key-drag", "hint-turn"), ("key-wheel", "hint-zoom"), ("key-right-drag", "hint-pan")],
        _ if explorer.has_w() => {
            &[("key-ana", "hint-ana"), ("key-right-drag", "hint-turn-w"), ("key-wheel", "hint-slice")]
        }
        (_, true) if is_shared => {
            &[("T", "hint-talk"), ("G", "hint-point"), ("L", "hint-follow"), ("key-escape", "hint-menu")]
        }
        (_, true) => &[("key-move", "hint-move"), ("key-click", "hint-walk"), ("key-escape", "hint-menu")],
        (_, false) if explorer.needs_pointer() => &[("key-drag", "hint-look"), ("key-move", "hint-move")],
        (_, false) if is_shared => {
            &[("key-click", "hint-look"), ("key-move", "hint-move"), ("T", "hint-talk"), ("G", "hint-point")]
        }
        (_, false) => &[("key-click", "hint-look"), ("key-move", "hint-move"), ("key-right-click", "hint-walk")],
    };
    if context.content_rect().width() > 1150.0 {
        let [own, modes] = ["hints", "modes"].map(|name| context.memory(|memory| memory.area_rect(Id::unique(name))));
        let is_crowded = own.zip(modes).is_some_and(|(own, modes)| own.right() > modes.left());
        float(context, "hints", Align2::LEFT_BOTTOM, Vec2::Y * if is_crowded { ROW } else { 0.0 }, |ui| {
            pill().show(ui, |ui| {
                ui.horizontal(|ui| {
                    for (keys, does) in hints {
                        shortcut(ui, &locale.get(keys), &format!("{}  ", locale.get(does)));
                    }
                })
            });
        });
    }
}

/// Shows the cutaway's button and the slider for its height. Returns whether the button is clicked.
pub(super) fn cutaway(ui: &mut Ui, explorer: &mut Explorer) -> bool {
    let is_clicked = ui.add(Button::selectable(explorer.rig.cut.is_some(), explorer.locale.get("cutaway"))).clicked();
    let tallest = explorer.place().map_or(0.0, |place| place.bulk.max.y - place.spawn.position.y).max(3.0);
    if let Some(height) = &mut explorer.rig.cut {
        ui.add(Slider::new(height, 0.2..=tallest).fixed_decimals(1).suffix(" m"));
    }
    is_clicked
}

/// Shows how many others are in the room, and a button for following its guide.
fn room_status(ui: &mut Ui, explorer: &mut Explorer) {
    let locale = explorer.locale.clone();
    let roster = explorer.snapshot.company.roster.clone();
    pill().inner_margin(egui::Margin::symmetric(14, 6)).show(ui, |ui| {
        ui.horizontal(|ui| {
            let follow =
                Button::selectable(explorer.snapshot_source.followed_guide().is_some(), locale.get("follow-guide"));
            if roster.values().any(|member| member.is_guide) && ui.add(follow).clicked() {
                explorer.act(Action::Follow);
            }
            ui.label(RichText::new(locale.fill("others-here", [("count", roster.len().into())])).size(14.0));
        });
    });
}
