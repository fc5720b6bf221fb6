//! The panel that corrects up and scale. The picture follows at once; colliders follow when the change is applied.

use egui::{Align2, Button, Context, RichText, Slider, Stroke, Ui, Vec2};
use enfilade_messages::place::Place;
use enfilade_render::Camera;
use glam::DVec3;

use super::SceneInputs;
use super::theme::{card, float, lamp, rubric};
use crate::locale::Locale;
use crate::panels::{Adjustment, scale_of};
use crate::ui_action::UiAction;

const AXES: [(&str, DVec3); 6] = [
    ("+X", DVec3::X),
    ("-X", DVec3::NEG_X),
    ("+Y", DVec3::Y),
    ("-Y", DVec3::NEG_Y),
    ("+Z", DVec3::Z),
    ("-Z", DVec3::NEG_Z),
];

/// Shows the panel, and the horizon of a camera that has this `pitch`.
pub(crate) fn show(
    context: &Context,
    locale: &Locale,
    shown: Adjustment,
    pitch: f64,
    scene: &SceneInputs<'_>,
) -> Vec<UiAction> {
    horizon(context, &scene.frame.camera, pitch);
    let mut edited = shown;
    let mut ui_action = None;
    float(context, "adjust", Align2::RIGHT_TOP, Vec2::ZERO, |ui| {
        card().show(ui, |ui| {
            ui.set_width(318.0);
            controls(ui, locale, &mut edited, scene.place);
            ui.separator();
            ui_action = ui.horizontal(|ui| buttons(ui, locale, &edited, scene.place)).inner;
        });
    });
    (edited != shown).then_some(UiAction::TryCorrections(edited)).into_iter().chain(ui_action).collect()
}

fn controls(ui: &mut Ui, locale: &Locale, adjustment: &mut Adjustment, place: &Place) {
    ui.label(rubric(&locale.get("adjust-up")));
    ui.horizontal(|ui| {
        for (name, axis) in AXES {
            if ui
                .add(Button::new(name).selected(adjustment.up.dot(axis) > 0.999).min_size([46.0, 0.0].into()))
                .clicked()
            {
                adjustment.up = axis;
                adjustment.tilt = [0.0; 2];
            }
        }
    });
    for (tilt, id) in adjustment.tilt.iter_mut().zip(["adjust-tip", "adjust-roll"]) {
        ui.add(Slider::new(tilt, -45.0..=45.0).step_by(0.1).fixed_decimals(1).suffix("°").text(locale.get(id)));
    }
    ui.add_space(8.0);
    ui.label(rubric(&locale.get("adjust-scale")));
    let now = scale_of(place);
    let reach = (now / 20.0).max(1e-6)..=(now * 20.0).min(1e6);
    ui.add(
        Slider::new(&mut adjustment.scale, reach)
            .logarithmic(true)
            .clamping(egui::SliderClamping::Edits)
            .text(locale.get("adjust-unit")),
    );
    ui.label(RichText::new(size_caption(locale, place.bulk.size() * adjustment.scale / now)).small().weak());
}

/// A sentence that gives a capture's `size` in metres.
pub(super) fn size_caption(locale: &Locale, size: DVec3) -> String {
    let sides = [("width", size.x), ("depth", size.z), ("height", size.y)]
        .map(|(name, side)| (name, format!("{side:.1}").replace('.', &locale.get("decimal-mark")).into()));
    locale.fill("adjust-size", sides)
}

fn buttons(ui: &mut Ui, locale: &Locale, adjustment: &Adjustment, place: &Place) -> Option<UiAction> {
    let is_change = adjustment.is_change(place);
    let mut ui_action = None;
    if ui.add_enabled(is_change, Button::new(locale.get("adjust-apply")).selected(is_change)).clicked() {
        ui_action = Some(UiAction::ApplyCorrections(adjustment.overrides(place)));
    }
    if ui.button(locale.get("adjust-reset")).clicked() {
        ui_action = Some(UiAction::ResetCorrections);
    }
    if place.space_def.bare && ui.add_enabled(!is_change, Button::new(locale.get("adjust-save"))).clicked() {
        ui_action = Some(UiAction::SaveSpaceFile);
    }
    ui_action
}

/// Draws a line at eye level, which the user can level shelves and skirting against.
fn horizon(context: &Context, camera: &Camera, pitch_degrees: f64) {
    let screen = context.content_rect();
    let drop = pitch_degrees.to_radians().tan() as f32 * camera.focal.y / camera.size.y as f32;
    let painter = context.layer_painter(egui::LayerId::background());
    painter.hline(
        screen.x_range(),
        screen.center().y + drop * screen.height(),
        Stroke::new(1.0_f32, lamp().gamma_multiply(0.7)),
    );
}
