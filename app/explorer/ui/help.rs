//! The list of controls.

use egui::{Align2, Context, RichText, Vec2};

use super::theme::{card, float, rubric, shortcut};

type Section = (&'static str, &'static [(&'static str, &'static str)]);

const SECTIONS: [Section; 2] = [
    (
        "Getting about",
        &[
            ("W A S D", "Move"),
            ("Arrows", "Move and turn"),
            ("Click", "Look with the mouse"),
            ("Shift", "Run"),
            ("Space", "Jump, or fly up"),
            ("C", "Fly down"),
            ("F", "Fly, or land"),
            ("O", "Orbit, or go back in"),
            ("R", "Back to the start"),
        ],
    ),
    (
        "Everything else",
        &[
            ("H", "This help"),
            ("U", "Correct up and scale"),
            ("P", "Pause"),
            ("F3", "Debug overlay"),
            ("F4", "Free camera"),
            ("F11", "Full screen"),
            ("Esc", "Free the mouse, or close"),
            ("Ctrl Q", "Quit"),
        ],
    ),
];

pub(super) fn show(context: &Context) {
    float(context, "help", Align2::CENTER_CENTER, Vec2::ZERO, |ui| {
        card().inner_margin(26).show(ui, |ui| {
            ui.horizontal_top(|ui| {
                for (title, rows) in SECTIONS {
                    ui.vertical(|ui| {
                        ui.label(rubric(title));
                        ui.add_space(4.0);
                        egui::Grid::new(title).spacing([16.0, 7.0]).show(ui, |ui| {
                            for (keys, does) in rows {
                                shortcut(ui, keys, does);
                                ui.end_row();
                            }
                        });
                    });
                    ui.add_space(22.0);
                }
            });
            ui.add_space(10.0);
            ui.label(
                RichText::new(
                    "Keys go by position: W A S D is Z Q S D on AZERTY. Drop a file on the window to open it.",
                )
                .small()
                .weak(),
            );
        });
    });
}
