//! Paints the Escape menu. While it is open, a world that is not shared is paused, and loading goes on.

mod lists;
mod settings;

use egui::{Align2, Button, Context, LayerId, RichText, ScrollArea, Ui, Vec2};

use super::opening::gauge;
use super::theme::{card, float, ink, rubric};
use crate::input::Action;
use crate::locale::Locale;
use crate::panels::Tab;
use crate::settings::Settings;
use crate::ui_action::UiAction;
use crate::view_model::{LoadProgress, MenuView};

/// Shows the menu. `address` is the path or URL being typed.
pub(crate) fn show(
    context: &Context,
    locale: &Locale,
    view: &MenuView,
    settings: &Settings,
    address: &mut String,
) -> Vec<UiAction> {
    let screen = context.content_rect();
    let mut ui_action = None;
    let mut is_closing = false;
    // The widgets edit copies, so that a change shows in the frame that makes it.
    let mut tab = view.open_tab;
    let mut edited = settings.clone();
    context.layer_painter(LayerId::background()).rect_filled(screen, 0, ink().gamma_multiply(0.5));
    float(context, "menu", Align2::CENTER_CENTER, Vec2::ZERO, |ui| {
        card().inner_margin(26).show(ui, |ui| {
            ui.set_width(680.0_f32.min(screen.width() - 90.0));
            is_closing = header(ui, locale, view, &mut tab);
            ui.separator();
            let height = 350.0_f32.min(screen.height() - 220.0).max(40.0);
            ScrollArea::vertical().auto_shrink(false).max_height(height).min_scrolled_height(height).show(ui, |ui| {
                ui.add_space(6.0);
                match tab {
                    Tab::Places => {
                        ui_action = view.places.as_ref().and_then(|places| lists::places(ui, locale, places))
                    }
                    Tab::Worlds => ui_action = lists::worlds(ui, locale, &view.worlds, address),
                    Tab::Settings => ui_action = settings::show(ui, locale, &mut edited),
                    Tab::Sound => settings::sound(ui, locale, &mut edited, &view.subtitle_languages),
                }
            });
            if let Some(progress) = &view.opening {
                ui_action = preparation(ui, locale, progress).or(ui_action.take());
            }
        });
    });
    let new_tab = (tab != view.open_tab).then_some(UiAction::ShowTab(tab));
    let new_settings = (edited != *settings).then(|| UiAction::SetSettings(Box::new(edited)));
    [new_tab, new_settings, ui_action, is_closing.then_some(UiAction::Act(Action::Menu))]
        .into_iter()
        .flatten()
        .collect()
}

/// Shows the world's name and the tabs. Returns whether the menu is to close.
fn header(ui: &mut Ui, locale: &Locale, view: &MenuView, open_tab: &mut Tab) -> bool {
    ui.label(rubric(&view.rubric));
    ui.add(egui::Label::new(RichText::new(&view.world_name).size(26.0)).truncate());
    let tabs = |ui: &mut Ui| {
        for (tab, label) in &view.tabs {
            if ui.add(Button::selectable(open_tab == tab, label)).clicked() {
                *open_tab = *tab;
            }
        }
    };
    egui::Sides::new().show(ui, tabs, |ui| ui.button(locale.get("menu-resume")).clicked()).1
}

/// Shows the progress of the world that is being opened, with a button to cancel it.
fn preparation(ui: &mut Ui, locale: &Locale, progress: &LoadProgress) -> Option<UiAction> {
    ui.separator();
    let name = |ui: &mut Ui| _ = ui.add(egui::Label::new(&progress.name).truncate());
    let (_, cancel) = egui::Sides::new().shrink_left().show(ui, name, |ui| ui.button(locale.get("cancel")));
    gauge(ui, progress.fraction, &progress.stage);
    cancel.clicked().then_some(UiAction::CancelOpen)
}
