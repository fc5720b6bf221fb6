//! Paints the [`Help`] panel.

use egui::{Align2, Context, RichText, Vec2};

use super::theme::{card, float, rubric, shortcut};
use crate::view_model::{Help, Shortcut};

pub(crate) fn show(context: &Context, help: &Help) {
    float(context, "help", Align2::CENTER_CENTER, Vec2::ZERO, |ui| {
        card().inner_margin(26).show(ui, |ui| {
            ui.horizontal_top(|ui| {
                for column in &help.columns {
                    ui.vertical(|ui| {
                        for section in column {
                            ui.label(rubric(&section.title));
                            ui.add_space(4.0);
                            egui::Grid::new(section.id).spacing([16.0, 7.0]).show(ui, |ui| {
                                for Shortcut { keys, effect } in &section.shortcuts {
                                    shortcut(ui, keys, effect);
                                    ui.end_row();
                                }
                            });
                            ui.add_space(4.0);
                        }
                    });
                    ui.add_space(22.0);
                }
            });
            if let Some(note) = &help.note {
                ui.add_space(10.0);
                ui.label(RichText::new(note).small().weak());
            }
        });
    });
}
