//! Draws the window that an object opens, as the default skin does.

use egui::{Align2, Button, Context, Image, RichText, ScrollArea, Vec2, vec2};

use super::prompts::choices;
use super::theme::{card, float, lamp, paper};
use crate::skin::{Reply, Window};

const WIDTH: f32 = 380.0;

pub(crate) fn show(context: &Context, window: &Window) -> Option<Reply> {
    let screen = context.content_rect();
    let mut reply = None;
    float(context, &format!("window {}", window.title), Align2::RIGHT_CENTER, vec2(screen.width() / 30.0, 0.0), |ui| {
        card().inner_margin(24).show(ui, |ui| {
            ui.set_width(WIDTH.min(screen.width() - 110.0));
            if !window.title.is_empty() {
                ui.label(RichText::new(&window.title).size(23.0).color(paper()));
            }
            let tallest = (screen.height() - 230.0 - 38.0 * window.choices.len() as f32).max(60.0);
            ScrollArea::vertical().max_height(tallest).min_scrolled_height(tallest).show(ui, |ui| {
                ui.scroll_with_delta(Vec2::UP * window.scroll);
                for &picture in &window.pictures {
                    ui.add(Image::new(picture).max_size(vec2(ui.available_width(), 0.6 * tallest)).corner_radius(8));
                }
                if !window.text.is_empty() {
                    ui.label(RichText::new(&window.text).line_height(Some(22.0)));
                }
            });
            if let Some(link) = &window.link {
                ui.label(RichText::new(link).monospace().color(lamp()));
            }
            reply = choices(ui, &window.choices).map(Reply::Choose);
            ui.add_space(4.0);
            if ui.add(Button::new(&window.close)).clicked() {
                reply = Some(Reply::Close);
            }
        });
    });
    reply
}
