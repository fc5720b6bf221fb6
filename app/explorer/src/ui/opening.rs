//! Paints the [`LoadingView`], and the hint over a file that is about to be dropped.

use egui::{Align2, Color32, Context, CornerRadius, Rect, RichText, Sense, Stroke, StrokeKind, Ui, Vec2, pos2, vec2};

use super::theme::{card, float, ink, lamp, muted, paper, pill, raised, rubric};
use crate::skin::{Loading, Skin};
use crate::view_model::LoadingView;

const BAR_WIDTH: f32 = 280.0;

pub(crate) fn show(context: &Context, skin: &dyn Skin, view: &LoadingView) {
    match view {
        LoadingView::Screen(loading) => skin.loading(context, loading),
        LoadingView::Banner(progress) => float(context, "loading", Align2::CENTER_TOP, Vec2::ZERO, |ui| {
            pill().show(ui, |ui| {
                ui.set_width(BAR_WIDTH);
                ui.add(egui::Label::new(&progress.name).truncate());
                gauge(ui, progress.fraction, &progress.stage);
            });
        }),
    }
}

pub(crate) fn show_drop_hint(context: &Context, hint: &str) {
    float(context, "drop", Align2::CENTER_CENTER, Vec2::ZERO, |ui| _ = card().show(ui, |ui| ui.heading(hint)));
}

pub(crate) fn splash(context: &Context, Loading { product, name, fraction, stage }: &Loading) {
    float(context, "splash", Align2::CENTER_CENTER, Vec2::ZERO, |ui| {
        ui.set_width(BAR_WIDTH);
        ui.vertical_centered(|ui| {
            doorways(ui, *fraction);
            ui.add_space(18.0);
            ui.label(rubric(product).size(13.0).extra_letter_spacing(6.0));
            ui.add(egui::Label::new(RichText::new(name).size(26.0).color(paper())).truncate());
            ui.add_space(10.0);
        });
        if let Some(stage) = stage {
            gauge(ui, *fraction, stage);
        }
    });
}

/// Draws a row of doorways seen end on, which light up from the far one as the load goes.
fn doorways(ui: &mut Ui, progress: f32) {
    const DOORS: u8 = 6;
    let (frame, _) = ui.allocate_exact_size(vec2(120.0, 190.0), Sense::hover());
    let vanishing = pos2(frame.center().x, frame.top() + 0.62 * frame.height());
    for door in 0..DOORS {
        let size = 1.0 / (1.0 + 0.3 * f32::from(door) * (1.0 + 0.22 * f32::from(door)));
        let opening =
            Rect::from_min_max(vanishing + (frame.min - vanishing) * size, vanishing + (frame.max - vanishing) * size);
        let arch = (opening.width() / 2.0) as u8;
        let lit = (progress * f32::from(DOORS) + 1.0 - f32::from(DOORS - 1 - door)).clamp(0.0, 1.0);
        let glow = lit * (f32::from(door + 1) / f32::from(DOORS)).powf(2.4);
        let edge = Stroke::new(1.0_f32, raised().lerp_to_gamma(lamp(), 0.75 * lit));
        ui.painter().rect(
            opening,
            CornerRadius { nw: arch, ne: arch, sw: 0, se: 0 },
            ink().lerp_to_gamma(lamp(), glow),
            edge,
            StrokeKind::Inside,
        );
    }
}

pub(super) fn gauge(ui: &mut Ui, fraction: f32, [doing, percent]: &[String; 2]) {
    let (track, _) = ui.allocate_exact_size(vec2(ui.available_width(), 2.0), Sense::hover());
    let fill = |share: f32, colour: Color32| {
        ui.painter().rect_filled(track.with_max_x(track.left() + share * track.width()), 1, colour)
    };
    fill(1.0, raised());
    fill(fraction, lamp());
    let small = |text: &str| RichText::new(text).small().color(muted());
    egui::Sides::new().show(ui, |ui| ui.label(small(doing)), |ui| ui.label(small(percent)));
}
