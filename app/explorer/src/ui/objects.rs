//! Paints the [`ObjectOverlay`].

use std::sync::{Arc, Weak};

use egui::load::SizedTexture;
use egui::{Align2, Color32, ColorImage, Context, Id, LayerId, RichText, TextureHandle, TextureOptions, Vec2, vec2};
use enfilade_messages::model::Texture;

use super::theme::{float, paper, pill, rubric, shortcut};
use super::viewport::Viewport;
use crate::skin::{Label, Reply, Skin, Window};
use crate::ui_action::UiAction;
use crate::view_model::{ObjectOverlay, ObjectWindow, Shortcut};

/// The share of the screen's height that each of a cinematic's bars hides.
const BAR: f32 = 0.09;
/// A window's picture is shrunk to no more than this many texels a side.
const LARGEST_PICTURE: u32 = 1024;

/// Draws the overlay. An open window's text is moved down by `scroll` points.
pub(crate) fn show(
    context: &Context,
    skin: &dyn Skin,
    overlay: ObjectOverlay,
    scroll: f32,
    viewport: &Viewport,
) -> Option<UiAction> {
    if let Some(skip) = &overlay.cinematic_skip {
        bars(context, skip, viewport);
    }
    if let Some(caption) = &overlay.caption {
        line(context, "caption", Align2::CENTER_TOP, viewport, "", caption);
    }
    if let Some(subtitle) = &overlay.subtitle {
        line(context, "subtitle", Align2::CENTER_BOTTOM, viewport, &subtitle.speaker, &subtitle.text);
    }
    if let Some(focus) = overlay.focus {
        // The label goes just over the object, unless that is at the edge of the screen.
        let over = focus.anchor.and_then(|top| viewport.project(top)).map(|at| at - vec2(0.0, 12.0));
        let over = over.filter(|&at| viewport.screen.shrink2(vec2(140.0, 70.0)).contains(at));
        let at = over.unwrap_or(viewport.screen.lerp_inside(vec2(0.5, 0.62)));
        let label = Label { at, text: focus.text, key: Some(focus.key), strength: 1.0, is_enabled: true };
        skin.label(&context.layer_painter(LayerId::background()), &label);
    }
    let ObjectWindow { title, text, pictures, link, choices, close } = overlay.window?;
    let pictures = pictures.iter().map(|picture| upload(context, picture)).collect();
    let window = Window { title, text, pictures, link, choices, close, scroll };
    Some(match skin.window(context, &window)? {
        Reply::Choose(number) if number < window.choices.len() => UiAction::AnswerWindow(number),
        _ => UiAction::CloseWindow,
    })
}

fn bars(context: &Context, skip: &Shortcut, &Viewport { screen, .. }: &Viewport) {
    let painter = context.layer_painter(LayerId::background());
    let height = BAR * screen.height();
    for bar in [screen.with_max_y(screen.top() + height), screen.with_min_y(screen.bottom() - height)] {
        painter.rect_filled(bar, 0, Color32::BLACK);
    }
    float(context, "skip", Align2::RIGHT_BOTTOM, Vec2::ZERO, |ui| {
        _ = ui.horizontal(|ui| shortcut(ui, &skip.keys, &skip.effect))
    });
}

fn line(context: &Context, name: &str, edge: Align2, viewport: &Viewport, speaker: &str, text: &str) {
    // Each text is laid out afresh, since an area keeps to the width that it last had.
    float(context, &format!("{name} {text}"), edge, vec2(0.0, BAR * viewport.screen.height()), |ui| {
        pill().show(ui, |ui| {
            ui.set_max_width(720.0_f32.min(viewport.screen.width() - 90.0));
            ui.spacing_mut().item_spacing.y = 2.0;
            if !speaker.is_empty() {
                ui.label(rubric(speaker));
            }
            ui.label(RichText::new(text).size(18.0).color(paper()));
        });
    });
}

/// The texture of a window's picture. The egui context keeps the texture until the picture's space is unloaded.
fn upload(context: &Context, picture: &Arc<Texture>) -> SizedTexture {
    let id = Id::unique("pictures");
    let mut known: Vec<(Weak<Texture>, TextureHandle)> = context.data(|data| data.get_temp(id)).unwrap_or_default();
    known.retain(|(original, _)| original.strong_count() > 0);
    let index = known.iter().position(|(original, _)| original.as_ptr() == Arc::as_ptr(picture)).unwrap_or_else(|| {
        let (size, texels) = picture.levels()[0].clone();
        let smaller = Texture::new(size, texels).with_levels();
        let (size, texels) =
            &smaller.levels()[smaller.levels().partition_point(|(size, _)| size.max_element() > LARGEST_PICTURE)];
        let image = ColorImage::from_rgba_unmultiplied([size.x as usize, size.y as usize], texels.as_flattened());
        known.push((Arc::downgrade(picture), context.load_texture("picture", image, TextureOptions::LINEAR)));
        known.len() - 1
    });
    let texture = SizedTexture::from_handle(&known[index].1);
    context.data_mut(|data| data.insert_temp(id, known));
    texture
}
