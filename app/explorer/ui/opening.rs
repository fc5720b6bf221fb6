//! The loading screen, and what is shown when a file does not open.

use egui::{Align2, Color32, Context, CornerRadius, Rect, RichText, Sense, Stroke, StrokeKind, Ui, Vec2, pos2, vec2};
use enfilade_messages::Problem;
use enfilade_messages::event::Stage;
use enfilade_messages::snapshot::Opening;

use super::sentence;
use super::theme::{ALARM, INK, LAMP, MUTED, PAPER, RAISED, card, float, pill, rubric};
use crate::explorer::tour::Tour;
use crate::output::doing;

const BAR_WIDTH: f32 = 280.0;

pub(super) fn show(context: &Context, tour: &mut Tour) {
    let (snapshot, is_inside) = (tour.snapshot.clone(), tour.place().is_some());
    tour.panels.shows_failure = matches!(snapshot.opening, Opening::Failed(_)) && !tour.panels.is_failure_dismissed;
    match &snapshot.opening {
        Opening::Loading { name, stage, progress } if is_inside => {
            float(context, "loading", Align2::CENTER_TOP, Vec2::ZERO, |ui| {
                pill().show(ui, |ui| {
                    ui.set_width(BAR_WIDTH);
                    ui.add(egui::Label::new(name).truncate());
                    bar(ui, *stage, *progress);
                });
            })
        }
        Opening::Loading { name, stage, progress } => splash(context, name, *stage, *progress),
        Opening::Idle if !is_inside => splash(context, "", Stage::Fetch, 0.0),
        Opening::Failed(problem) if tour.panels.shows_failure => failed(context, tour, problem, is_inside),
        _ => {}
    }
    if context.input(|input| !input.raw.hovered_files.is_empty()) {
        float(context, "drop", Align2::CENTER_CENTER, Vec2::ZERO, |ui| {
            _ = card().show(ui, |ui| ui.heading("Drop it here to walk in it"))
        });
    }
}

fn splash(context: &Context, name: &str, stage: Stage, progress: f32) {
    float(context, "splash", Align2::CENTER_CENTER, Vec2::ZERO, |ui| {
        ui.set_width(BAR_WIDTH);
        ui.vertical_centered(|ui| {
            doorways(ui, progress);
            ui.add_space(18.0);
            ui.label(rubric("Enfilade").size(13.0).extra_letter_spacing(6.0));
            ui.add(egui::Label::new(RichText::new(name).size(26.0).color(PAPER)).truncate());
            ui.add_space(10.0);
        });
        bar(ui, stage, progress);
    });
}

/// A row of doorways seen end on, which light up from the far one as the load goes.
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
        let edge = Stroke::new(1.0_f32, RAISED.lerp_to_gamma(LAMP, 0.75 * lit));
        ui.painter().rect(
            opening,
            CornerRadius { nw: arch, ne: arch, sw: 0, se: 0 },
            INK.lerp_to_gamma(LAMP, glow),
            edge,
            StrokeKind::Inside,
        );
    }
}

fn bar(ui: &mut Ui, stage: Stage, progress: f32) {
    let (track, _) = ui.allocate_exact_size(vec2(BAR_WIDTH, 2.0), Sense::hover());
    let fill = |share: f32, colour: Color32| {
        ui.painter().rect_filled(track.with_max_x(track.left() + share * BAR_WIDTH), 1, colour)
    };
    fill(1.0, RAISED);
    fill(progress, LAMP);
    let small = |text: String| RichText::new(text).small().color(MUTED);
    egui::Sides::new().show(
        ui,
        |ui| ui.label(small(doing(stage).to_owned())),
        |ui| ui.label(small(format!("{:.0}%", 100.0 * progress))),
    );
}

fn failed(context: &Context, tour: &mut Tour, problem: &Problem, is_inside: bool) {
    float(context, "failure", Align2::CENTER_CENTER, Vec2::ZERO, |ui| {
        card().inner_margin(26).show(ui, |ui| {
            ui.set_width(440.0_f32.min(context.content_rect().width() - 90.0));
            ui.label(rubric(&format!("Could not be opened · {}", problem.code)).color(ALARM));
            let file = std::path::Path::new(&problem.file);
            ui.heading(file.file_name().unwrap_or(file.as_os_str()).to_string_lossy());
            if !problem.path.is_empty() {
                ui.monospace(&problem.path);
            }
            ui.label(sentence(&problem.message));
            ui.add_space(8.0);
            ui.horizontal_wrapped(|ui| {
                if ui.button("Try again").clicked() {
                    tour.open(tour.target.clone());
                }
                if is_inside && ui.button("Stay here").clicked() {
                    tour.panels.dismiss();
                }
                ui.weak("or drop another file on this window");
            });
        });
    });
}
