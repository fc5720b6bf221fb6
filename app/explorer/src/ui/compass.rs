//! Paints the 4D [`Compass`].

use egui::{Align2, Color32, Context, FontId, Pos2, Sense, Stroke, Ui, Vec2, pos2, vec2};
use glam::DVec2;

use super::theme::{float, muted, paper, pill, raised};
use crate::view_model::Compass;

/// The hues that solids take on either side.
const ANA: Color32 = Color32::from_rgb(255, 176, 110);
const KATA: Color32 = Color32::from_rgb(120, 184, 255);
/// The compass's height, in points.
const HEIGHT: f32 = 64.0;
const POINTS_PER_METRE: f32 = 22.0;
const RULER: Vec2 = vec2(220.0, 46.0);
const DIAL_RADIUS: f32 = 21.0;

pub(crate) fn show(context: &Context, compass: &Compass) {
    let lean = compass.lean;
    // Adding zero turns −0 into 0.
    let [xw, zw] = lean.to_array().map(|share| share.clamp(-1.0, 1.0).asin().to_degrees().round() + 0.0);
    let (edge, inset) =
        if compass.is_at_foot { (Align2::CENTER_BOTTOM, Vec2::Y * HEIGHT) } else { (Align2::CENTER_TOP, Vec2::ZERO) };
    float(context, "compass", edge, inset, |ui| {
        pill().show(ui, |ui| {
            ui.horizontal(|ui| {
                ruler(ui, compass);
                dial(ui, lean);
                let (area, _) = ui.allocate_exact_size(vec2(58.0, RULER.y), Sense::hover());
                let text = format!("ZW {zw:>3}°\nXW {xw:>3}°");
                ui.painter().text(area.left_center(), Align2::LEFT_CENTER, text, FontId::monospace(12.0), muted());
            })
        });
    });
}

/// Draws a scale of W that slides under the visitor, with a second mark for the slice if it has been moved.
fn ruler(ui: &mut Ui, compass: &Compass) {
    let (area, _) = ui.allocate_exact_size(RULER, Sense::hover());
    let painter = ui.painter_at(area);
    let w = compass.w;
    let offset = compass.slice_offset;
    let line = area.bottom() - 9.0;
    let at = |metres: f64| pos2(area.center().x + (metres - w) as f32 * POINTS_PER_METRE, line);
    let half_metres = (RULER.x / POINTS_PER_METRE) as i64;
    for half in (-half_metres..=half_metres).map(|step| (2.0 * w).round() as i64 + step) {
        let point = at(half as f64 / 2.0);
        let height = if half == 0 {
            8.0
        } else if half % 2 == 0 {
            5.0
        } else {
            2.0
        };
        let strength = 1.0 - (2.0 * (point.x - area.center().x) / RULER.x).powi(4);
        let colour = side_of(half as f64).gamma_multiply(strength.max(0.0));
        painter.vline(point.x, point.y - height..=point.y + height, Stroke::new(1.5_f32, colour));
    }
    painter.circle_filled(at(w), 4.0, paper());
    let mut readout = format!("W {:+.2}", (w * 100.0).round() / 100.0 + 0.0);
    if offset.abs() > 1e-6 {
        painter.circle_stroke(at(w + offset), 5.0, Stroke::new(1.5_f32, side_of(offset)));
        readout += &format!(" {offset:+.1}");
    }
    painter.text(area.center_top(), Align2::CENTER_TOP, readout, FontId::monospace(15.0), paper());
    for (name, corner, colour) in [(&compass.kata, Align2::LEFT_TOP, KATA), (&compass.ana, Align2::RIGHT_TOP, ANA)] {
        painter.text(corner.pos_in_rect(&area), corner, name, FontId::proportional(13.0), colour);
    }
}

/// Draws the visitor from above, facing up, with a needle along the direction of their slice that goes furthest ana.
fn dial(ui: &mut Ui, lean: DVec2) {
    let (area, _) = ui.allocate_exact_size(Vec2::splat(RULER.y), Sense::hover());
    let painter = ui.painter();
    let middle = area.center();
    let tip = |sense: f32| -> Pos2 { middle + vec2(lean.x as f32, -lean.y as f32) * DIAL_RADIUS * sense };
    painter.circle(middle, DIAL_RADIUS, raised(), Stroke::new(1.0_f32, muted()));
    painter.vline(middle.x, middle.y - DIAL_RADIUS..=middle.y - DIAL_RADIUS + 5.0, Stroke::new(1.5_f32, paper()));
    for (sense, colour) in [(-1.0, KATA), (1.0, ANA)] {
        painter.line_segment([middle, tip(sense)], Stroke::new(3.0_f32, colour));
    }
    painter.circle_filled(middle, 2.5, paper());
}

fn side_of(w: f64) -> Color32 {
    match w {
        0.0 => paper(),
        ..0.0 => KATA,
        _ => ANA,
    }
}
