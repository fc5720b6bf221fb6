//! What is always there: the place's name, the mode and some hints.

use egui::{Align2, Button, Context, Id, RichText, Slider, Ui, Vec2};

use super::theme::{float, pill, shortcut};
use crate::explorer::controls::Action;
use crate::explorer::minimap::Size;
use crate::explorer::tour::Tour;

/// How long after arriving the name and the hints stay while the mouse is looking about.
const WELCOME_SECS: f32 = 6.0;
/// From the row at the foot of the window to one above it.
const ROW: f32 = 48.0;

pub(super) fn show(context: &Context, tour: &mut Tour) {
    let is_absorbed = tour.panels.has_mouse || tour.panels.cursor.is_some();
    if tour.is_in_cinematic() || (is_absorbed && tour.panels.entered.elapsed().as_secs_f32() > WELCOME_SECS) {
        return;
    }
    let words = tour.words.clone();
    let mode = tour.mode();
    if let Some(name) = tour.visitor().filter(|_| !tour.panels.shows_debug).map(|me| tour.name_of(&me.space.id)) {
        float(context, "name", Align2::LEFT_TOP, Vec2::ZERO, |ui| {
            ui.set_max_width(context.content_rect().width() / 3.0);
            pill().show(ui, |ui| ui.add(egui::Label::new(RichText::new(name).size(17.0)).truncate()));
        });
    }
    if tour.is_watching() {
        return;
    }
    let is_shared = tour.feed.remote().is_some();
    if is_shared && !tour.panels.shows_debug {
        float(context, "company", Align2::RIGHT_TOP, Vec2::ZERO, |ui| company(ui, tour));
    }
    if mode == Action::Orbit && !tour.has_w() {
        float(context, "cutaway", Align2::RIGHT_BOTTOM, Vec2::Y * ROW, |ui| {
            if pill().inner_margin(6).show(ui, |ui| ui.horizontal(|ui| cutaway(ui, tour)).inner).inner {
                tour.act(Action::Cutaway);
            }
        });
    }
    let is_unsaved = tour.editor.as_ref().is_some_and(|editor| editor.papers.has_unsaved());
    float(context, "modes", Align2::RIGHT_BOTTOM, Vec2::ZERO, |ui| {
        pill().inner_margin(6).show(ui, |ui| {
            ui.horizontal(|ui| {
                ui.spacing_mut().item_spacing.x = 2.0;
                for (action, id) in
                    [(Action::Walk, "mode-walk"), (Action::Fly, "mode-fly"), (Action::Orbit, "mode-orbit")]
                {
                    if ui.add(Button::selectable(mode == action, words.get(id))).clicked() && mode != action {
                        tour.act(action);
                    }
                }
                ui.add_space(12.0);
                for (action, id, is_open) in [
                    (Action::Map, "panel-map", tour.minimap.size != Size::Hidden),
                    (Action::Ruler, "panel-ruler", tour.panels.ruler.is_some()),
                    (Action::Adjust, "panel-adjust", tour.panels.draft.is_some()),
                    (Action::Edit, if is_unsaved { "panel-edit-unsaved" } else { "panel-edit" }, false),
                    (Action::Menu, "panel-menu", false),
                    (Action::Help, "panel-help", tour.panels.shows_help),
                ] {
                    if tour.offers(action) && ui.add(Button::selectable(is_open, words.get(id))).clicked() {
                        tour.act(action);
                    }
                }
            });
        });
    });
    let hints: &[(&str, &str)] = match (mode, tour.panels.has_mouse) {
        _ if tour.panels.ruler.is_some() => {
            &[("key-click", "hint-measure"), ("key-drag", "hint-look"), ("key-escape", "hint-close")]
        }
        (Action::Orbit, _) => &[("key-drag", "hint-turn"), ("key-wheel", "hint-zoom"), ("key-right-drag", "hint-pan")],
        _ if tour.has_w() => &[("key-ana", "hint-ana"), ("key-right-drag", "hint-turn-w"), ("key-wheel", "hint-slice")],
        (_, true) if is_shared => {
            &[("T", "hint-talk"), ("G", "hint-point"), ("L", "hint-follow"), ("key-escape", "hint-menu")]
        }
        (_, true) => &[("key-move", "hint-move"), ("key-click", "hint-walk"), ("key-escape", "hint-menu")],
        (_, false) if tour.needs_pointer() => &[("key-drag", "hint-look"), ("key-move", "hint-move")],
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
                    hints
                        .iter()
                        .for_each(|(keys, does)| shortcut(ui, &words.get(keys), &format!("{}  ", words.get(does))));
                })
            });
        });
    }
}

/// Whether the ceiling is cut away, and at what height. Says whether the former is to change.
pub(super) fn cutaway(ui: &mut Ui, tour: &mut Tour) -> bool {
    let is_clicked = ui.add(Button::selectable(tour.rig.cut.is_some(), tour.words.get("cutaway"))).clicked();
    let tallest = tour.place().map_or(0.0, |place| place.bulk.max.y - place.spawn.position.y).max(3.0);
    if let Some(height) = &mut tour.rig.cut {
        ui.add(Slider::new(height, 0.2..=tallest).fixed_decimals(1).suffix(" m"));
    }
    is_clicked
}

/// How many are in the room, and a way to follow its guide.
fn company(ui: &mut Ui, tour: &mut Tour) {
    let words = tour.words.clone();
    let roster = tour.snapshot.company.roster.clone();
    pill().inner_margin(egui::Margin::symmetric(14, 6)).show(ui, |ui| {
        ui.horizontal(|ui| {
            let follow = Button::selectable(tour.company.follower.is_some(), words.get("follow-guide"));
            if roster.values().any(|member| member.is_guide) && ui.add(follow).clicked() {
                tour.act(Action::Follow);
            }
            ui.label(RichText::new(words.fill("others-here", [("count", roster.len().into())])).size(14.0));
        });
    });
}
