//! The panel that corrects up and scale. The picture follows at once; colliders follow when the change is applied.

use egui::{Align2, Button, Context, RichText, Slider, Stroke, Ui, Vec2};
use enfilade_messages::definition::{Overrides, Target};
use enfilade_messages::geometry::yaw_of;
use enfilade_messages::place::Place;
use enfilade_render::Camera;
use glam::{DAffine3, DQuat, DVec3};

use super::theme::{card, float, lamp, rubric};
use crate::locale::Locale;
use crate::state::{Explorer, UiAction};

const AXES: [(&str, DVec3); 6] = [
    ("+X", DVec3::X),
    ("-X", DVec3::NEG_X),
    ("+Y", DVec3::Y),
    ("-Y", DVec3::NEG_Y),
    ("+Z", DVec3::Z),
    ("-Z", DVec3::NEG_Z),
];

/// Corrections that have not been applied yet.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Adjustment {
    /// The up direction in the file frame, before the tilt.
    up: DVec3,
    /// Degrees forward and to the right, as seen when facing `tilt_yaw`.
    tilt: [f64; 2],
    tilt_yaw: f64,
    scale: f64,
}

impl Adjustment {
    /// The values that a place has now.
    pub(crate) fn of(place: &Place) -> Self {
        Self { up: up_in_file(place, place.transform.turn()), tilt: [0.0; 2], tilt_yaw: 0.0, scale: scale_of(place) }
    }

    fn is_change(&self, place: &Place) -> bool {
        Self { tilt_yaw: 0.0, ..*self } != Self::of(place)
    }

    /// The turn, in the space frame, that the corrections add.
    fn turn(&self, place: &Place) -> DQuat {
        let facing = DQuat::from_rotation_y(self.tilt_yaw.to_radians());
        let tilt =
            DQuat::from_rotation_x(self.tilt[0].to_radians()) * DQuat::from_rotation_z(self.tilt[1].to_radians());
        facing
            * tilt
            * facing.inverse()
            * DQuat::from_rotation_arc(place.transform.turn() * (mirror_of(place) * self.up), DVec3::Y)
    }

    /// Where the capture would be, if it were turned about `pivot` and scaled about the point `pivot_height` under it.
    pub(crate) fn preview(&self, place: &Place, pivot: DVec3, pivot_height: f64) -> DAffine3 {
        let about = |pivot: DVec3, change: DAffine3| {
            DAffine3::from_translation(pivot) * change * DAffine3::from_translation(-pivot)
        };
        if !self.is_change(place) {
            return place.transform.to_affine();
        }
        let growth = DAffine3::from_scale(DVec3::splat(self.scale / scale_of(place)));
        about(pivot - DVec3::Y * pivot_height, growth)
            * about(pivot, DAffine3::from_quat(self.turn(place)))
            * place.transform.to_affine()
    }

    fn overrides(&self, place: &Place) -> Overrides {
        // A scale that nobody has set is estimated again for the new up, and so is not recorded as measured.
        let is_estimated = place.space_def.bare && place.space_def.target.overrides.scale.is_none();
        let is_set = !is_estimated || self.scale != scale_of(place);
        Overrides::default()
            .with_up(Some(up_in_file(place, self.turn(place) * place.transform.turn())))
            .with_scale(is_set.then_some(self.scale))
            .with_antialiased(place.space_def.target.overrides.antialiased)
    }
}

/// Which way is up in the file frame, if a place's capture is given this `turn` in place of its own.
fn up_in_file(place: &Place, turn: DQuat) -> DVec3 {
    mirror_of(place) * (turn.inverse() * DVec3::Y)
}

/// The sign of a place's scale along each axis. A left-handed capture has one that is negative.
fn mirror_of(place: &Place) -> DVec3 {
    place.transform.scale.per_axis().signum()
}

fn scale_of(place: &Place) -> f64 {
    place.transform.scale.per_axis().abs().max_element()
}

pub(super) fn show(context: &Context, explorer: &mut Explorer, place: &Place, camera: &Camera) {
    let Some(mut adjustment) = explorer.panels.adjustment else { return };
    if adjustment.tilt == [0.0; 2] {
        adjustment.tilt_yaw = yaw_of(explorer.rig.gaze());
    }
    horizon(context, camera, explorer.rig.look.pitch);
    float(context, "adjust", Align2::RIGHT_TOP, Vec2::ZERO, |ui| {
        card().show(ui, |ui| {
            ui.set_width(318.0);
            controls(ui, &explorer.locale, &mut adjustment, place);
            ui.separator();
            buttons(ui, explorer, &adjustment, place);
        });
    });
    explorer.panels.adjustment = Some(adjustment);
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

fn buttons(ui: &mut Ui, explorer: &mut Explorer, adjustment: &Adjustment, place: &Place) {
    let locale = explorer.locale.clone();
    let is_change = adjustment.is_change(place);
    // Corrections are made to a world's main layer, so any other is opened by itself.
    let atlas = explorer
        .realm()
        .map(|realm| &realm.atlas)
        .filter(|atlas| explorer.visitor().is_some_and(|me| me.space.id == atlas.main));
    let url = atlas.map_or(&place.space_def.target.url, |atlas| &atlas.target.url).clone();
    ui.horizontal(|ui| {
        if ui.add_enabled(is_change, Button::new(locale.get("adjust-apply")).selected(is_change)).clicked() {
            explorer.perform(UiAction::Open(
                Target::default().with_url(url.clone()).with_overrides(adjustment.overrides(place)),
            ));
        }
        if ui.button(locale.get("adjust-reset")).clicked() {
            explorer.forget_answer();
            explorer.perform(UiAction::Open(Target::new(url)));
        }
        if place.space_def.bare && ui.add_enabled(!is_change, Button::new(locale.get("adjust-save"))).clicked() {
            explorer.save_space_file(place);
        }
    });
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
