//! The Escape menu. While it is open, a world that is not shared is paused, and loading goes on.

mod lists;
mod settings;

use egui::{Align2, Button, Context, LayerId, RichText, ScrollArea, Ui, Vec2};
use enfilade_messages::snapshot::Opening;

use super::opening::bar;
use super::theme::{card, float, ink, rubric};
use crate::controls::Action;
use crate::state::{Explorer, UiAction};

pub(crate) struct Menu {
    pub was_paused: bool,
    tab: Tab,
    /// The path or URL being typed.
    address: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tab {
    Places,
    Worlds,
    Settings,
    Sound,
}

impl Menu {
    pub(crate) fn new(tab: Tab, was_paused: bool) -> Self {
        Self { was_paused, tab, address: String::new() }
    }
}

pub(super) fn show(context: &Context, explorer: &mut Explorer) {
    let Some(mut menu) = explorer.panels.menu.take() else { return };
    let screen = context.content_rect();
    let mut ui_action = None;
    let mut is_closing = false;
    context.layer_painter(LayerId::background()).rect_filled(screen, 0, ink().gamma_multiply(0.5));
    float(context, "menu", Align2::CENTER_CENTER, Vec2::ZERO, |ui| {
        card().inner_margin(26).show(ui, |ui| {
            ui.set_width(680.0_f32.min(screen.width() - 90.0));
            is_closing = header(ui, explorer, &mut menu.tab);
            ui.separator();
            let height = 350.0_f32.min(screen.height() - 220.0).max(40.0);
            ScrollArea::vertical().auto_shrink(false).max_height(height).min_scrolled_height(height).show(ui, |ui| {
                ui.add_space(6.0);
                match menu.tab {
                    Tab::Places => ui_action = lists::places(ui, explorer),
                    Tab::Worlds => ui_action = lists::worlds(ui, explorer, &mut menu.address),
                    Tab::Settings => settings::show(ui, explorer),
                    Tab::Sound => settings::sound(ui, explorer),
                }
            });
            ui_action = preparation(ui, explorer).or(ui_action.take());
        });
    });
    explorer.panels.menu = Some(menu);
    if let Some(ui_action) = ui_action {
        explorer.perform(ui_action);
    }
    if is_closing {
        explorer.act(Action::Menu);
    }
}

/// Shows the world's name and the tabs. Returns whether the menu is to close.
fn header(ui: &mut Ui, explorer: &Explorer, tab: &mut Tab) -> bool {
    let locale = &explorer.locale;
    let is_shared = explorer.snapshot_source.remote().is_some();
    ui.label(rubric(&locale.get(if is_shared { "help-together" } else { "menu-paused" })));
    let name = explorer.realm().map_or_else(|| locale.get("product"), |realm| explorer.translated(&realm.atlas.name));
    ui.add(egui::Label::new(RichText::new(name).size(26.0)).truncate());
    let tabs = |ui: &mut Ui| {
        for (which, id) in [
            (Tab::Places, "menu-places"),
            (Tab::Worlds, "menu-worlds"),
            (Tab::Settings, "menu-settings"),
            (Tab::Sound, "menu-sound"),
        ] {
            if (which != Tab::Worlds || !is_shared)
                && ui.add(Button::selectable(*tab == which, locale.get(id))).clicked()
            {
                *tab = which;
            }
        }
    };
    egui::Sides::new().show(ui, tabs, |ui| ui.button(locale.get("menu-resume")).clicked()).1
}

/// Shows the progress of the world that is being opened, with a button to cancel it.
fn preparation(ui: &mut Ui, explorer: &Explorer) -> Option<UiAction> {
    let Opening::Loading { name, progress } = &explorer.snapshot.opening else { return None };
    ui.separator();
    let name = |ui: &mut Ui| _ = ui.add(egui::Label::new(explorer.name_of_next(name)).truncate());
    let (_, cancel) = egui::Sides::new().shrink_left().show(ui, name, |ui| ui.button(explorer.locale.get("cancel")));
    bar(ui, &explorer.locale, *progress);
    cancel.clicked().then_some(UiAction::CancelOpen)
}
