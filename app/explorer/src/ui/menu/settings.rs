//! The menu's settings. They take effect at once, and are saved when the menu closes.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use egui::emath::Numeric;
use egui::{Button, Slider, SliderClamping, Ui};

use crate::locale::{LANGUAGES, Locale};
use crate::settings::Settings;
use crate::ui::theme::rubric;
use crate::ui_action::UiAction;

pub(super) fn show(ui: &mut Ui, locale: &Locale, settings: &mut Settings) -> Option<UiAction> {
    let mut ui_action = None;
    ui.spacing_mut().item_spacing.x = 22.0;
    ui.columns_const(|[left, right]| {
        let graphics = &mut settings.graphics;
        left.label(rubric(&locale.get("settings-graphics")));
        slider(left, locale, "settings-fov", &mut graphics.fov, 40.0..=110.0, 1.0);
        slider(left, locale, "settings-render-scale", &mut graphics.render_scale, 0.25..=1.5, 0.05);
        slider(left, locale, "settings-pixel-ratio", &mut graphics.max_pixel_ratio, 0.5..=4.0, 0.25);
        switch(left, locale, "settings-governor", &mut graphics.governor);
        switch(left, locale, "settings-vsync", &mut graphics.vsync);
        switch(left, locale, "settings-reveal", &mut graphics.reveal);

        let controls = &mut settings.controls;
        right.label(rubric(&locale.get("settings-controls")));
        slider(right, locale, "settings-sensitivity", &mut controls.mouse_sensitivity, 0.02..=0.5, 0.01);
        slider(right, locale, "settings-run", &mut controls.run_factor, 1.0..=5.0, 0.25);
        switch(right, locale, "settings-invert", &mut controls.invert_y);
        right.add_space(12.0);
        right.label(rubric(&locale.get("settings-language")));
        right.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing.x = 6.0;
            for (tag, name, _) in LANGUAGES {
                if ui.add(Button::new(name).selected(locale.language() == tag)).clicked() {
                    ui_action = Some(UiAction::SetLanguage(tag));
                }
            }
        });
    });
    ui_action
}

pub(super) fn sound(ui: &mut Ui, locale: &Locale, settings: &mut Settings, languages: &BTreeSet<String>) {
    let subtitles = &mut settings.interface.subtitles;
    ui.spacing_mut().item_spacing.x = 22.0;
    ui.columns_const(|[left, right]| {
        left.label(rubric(&locale.get("menu-sound")));
        for (key, share) in settings.sound.each() {
            slider(left, locale, &format!("sound-{key}"), share, 0.0..=1.0, 0.05);
        }
        right.label(rubric(&locale.get("settings-subtitles")));
        right.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing.x = 6.0;
            for tag in ["auto", "off"].into_iter().chain(languages.iter().map(String::as_str)) {
                let name = match LANGUAGES.iter().find(|(known, ..)| *known == tag) {
                    Some((_, name, _)) => (*name).to_owned(),
                    None if matches!(tag, "auto" | "off") => locale.get(&format!("subtitles-{tag}")),
                    None => tag.to_owned(),
                };
                if ui.add(Button::new(name).selected(subtitles == tag)).clicked() {
                    tag.clone_into(subtitles);
                }
            }
        });
    });
}

fn slider<N: Numeric>(ui: &mut Ui, locale: &Locale, id: &str, value: &mut N, range: RangeInclusive<N>, step: f64) {
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing = egui::vec2(10.0, 2.0);
        ui.spacing_mut().slider_width = (ui.available_width() - 80.0).max(40.0);
        ui.label(egui::RichText::new(locale.get(id)).size(14.0));
        // A value from the settings file may lie outside what the slider offers, and is left so until it is moved.
        ui.add(
            Slider::new(value, range)
                .step_by(step)
                .fixed_decimals(if step < 1.0 { 2 } else { 0 })
                .clamping(SliderClamping::Edits),
        );
    });
}

fn switch(ui: &mut Ui, locale: &Locale, id: &str, value: &mut bool) {
    ui.checkbox(value, locale.get(id));
}
