//! The card that offers a fit which alignment does not trust.

use egui::{Align, Align2, Button, Context, Layout, RichText, Vec2};

use super::super::theme::{card, float, muted};
use super::use_compact_style;
use crate::editor::{Editor, Sides};
use crate::world::WorldView;

const WIDTH: f32 = 480.0;

pub(super) fn show(context: &Context, world: &WorldView, editor: &mut Editor) {
    let locale = &world.locale;
    float(context, "candidate", Align2::CENTER_BOTTOM, Vec2::ZERO, |ui| {
        card().inner_margin(14).show(ui, |ui| {
            let Some(candidate) = &mut editor.candidate else { return };
            use_compact_style(ui);
            ui.set_width(WIDTH);
            let title = locale.fill("candidate-title", [("place", world.name_of(&candidate.other).into())]);
            ui.add(egui::Label::new(RichText::new(title).size(16.0)).truncate());
            ui.label(RichText::new(locale.get("candidate-hint")).color(muted()));
            ui.add_space(6.0);

            let mut is_accepted = false;
            let mut is_rejected = false;
            ui.horizontal(|ui| {
                for (sides, id) in [(Sides::Both, "seam-both"), (Sides::Near, "seam-near"), (Sides::Far, "seam-far")] {
                    ui.selectable_value(&mut candidate.sides, sides, locale.get(id));
                }
                ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                    is_accepted = ui.add(Button::new(locale.get("candidate-accept")).selected(true)).clicked();
                    is_rejected = ui.button(locale.get("candidate-reject")).clicked();
                });
            });
            if is_accepted {
                editor.accept_candidate();
            } else if is_rejected {
                editor.candidate = None;
            }
        });
    });
}
