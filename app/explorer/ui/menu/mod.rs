//! The Escape menu. A world that is not shared is paused while it is open, and loads go on.

mod lists;
mod settings;

use egui::{Align2, Button, Context, LayerId, RichText, ScrollArea, Ui, Vec2};
use enfilade_messages::snapshot::Opening;

use super::opening::bar;
use super::theme::{card, float, ink, rubric};
use crate::explorer::controls::Action;
use crate::explorer::tour::{Deed, Tour};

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

pub(super) fn show(context: &Context, tour: &mut Tour) {
    let Some(mut menu) = tour.panels.menu.take() else { return };
    let screen = context.content_rect();
    let mut deed = None;
    let mut is_closing = false;
    context.layer_painter(LayerId::background()).rect_filled(screen, 0, ink().gamma_multiply(0.5));
    float(context, "menu", Align2::CENTER_CENTER, Vec2::ZERO, |ui| {
        card().inner_margin(26).show(ui, |ui| {
            ui.set_width(680.0_f32.min(screen.width() - 90.0));
            is_closing = header(ui, tour, &mut menu.tab);
            ui.separator();
            let height = 350.0_f32.min(screen.height() - 220.0).max(40.0);
            ScrollArea::vertical().auto_shrink(false).max_height(height).min_scrolled_height(height).show(ui, |ui| {
                ui.add_space(6.0);
                match menu.tab {
                    Tab::Places => deed = lists::places(ui, tour),
                    Tab::Worlds => deed = lists::worlds(ui, tour, &mut menu.address),
                    Tab::Settings => settings::show(ui, tour),
                    Tab::Sound => settings::sound(ui, tour),
                }
            });
            deed = preparation(ui, tour).or(deed.take());
        });
    });
    tour.panels.menu = Some(menu);
    deed.into_iter().for_each(|deed| tour.perform(deed));
    if is_closing {
        tour.act(Action::Menu);
    }
}

/// The world's name and the tabs. Says whether the menu is to close.
fn header(ui: &mut Ui, tour: &Tour, tab: &mut Tab) -> bool {
    let words = &tour.words;
    let is_shared = tour.feed.remote().is_some();
    ui.label(rubric(&words.get(if is_shared { "help-together" } else { "menu-paused" })));
    let name = tour.realm().map_or_else(|| words.get("product"), |realm| tour.translated(&realm.atlas.name));
    ui.add(egui::Label::new(RichText::new(name).size(26.0)).truncate());
    let tabs = |ui: &mut Ui| {
        for (which, id) in [
            (Tab::Places, "menu-places"),
            (Tab::Worlds, "menu-worlds"),
            (Tab::Settings, "menu-settings"),
            (Tab::Sound, "menu-sound"),
        ] {
            if (which != Tab::Worlds || !is_shared)
                && ui.add(Button::selectable(*tab == which, words.get(id))).clicked()
            {
                *tab = which;
            }
        }
    };
    egui::Sides::new().show(ui, tabs, |ui| ui.button(words.get("menu-resume")).clicked()).1
}

/// The world that is being prepared, and its stage.
fn preparation(ui: &mut Ui, tour: &Tour) -> Option<Deed> {
    let Opening::Loading { name, progress } = &tour.snapshot.opening else { return None };
    ui.separator();
    let name = |ui: &mut Ui| _ = ui.add(egui::Label::new(tour.name_of_next(name)).truncate());
    let (_, cancel) = egui::Sides::new().shrink_left().show(ui, name, |ui| ui.button(tour.words.get("cancel")));
    bar(ui, &tour.words, *progress);
    cancel.clicked().then_some(Deed::CancelOpen)
}
