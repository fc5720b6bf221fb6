//! The card that asks which way is up, or how large a capture is.

use egui::{
    Align, Align2, Button, Context, CursorIcon, FontId, Image, Layout, PointerButton, Rect, RichText, Sense, Slider,
    StrokeKind, Ui, Vec2, vec2,
};
use enfilade_assets::Answer;
use enfilade_messages::place::Place;

use super::SceneInputs;
use super::adjust::size_caption;
use super::gesture::Gesture;
use super::texture::texture;
use super::theme::{GUTTER, card, float, ink, lamp, muted, paper, raised};
use crate::locale::Locale;
use crate::panels::question::{Question, ScaleQuestion, THUMBNAIL_SIZE, UpOption, UpQuestion};
use crate::ui_action::UiAction;

const MAX_THUMBNAIL_WIDTH: f32 = 280.0;
const THUMBNAIL_GAP: f32 = 12.0;
const THUMBNAIL_RADIUS: f32 = 9.0;
const SCALE_CARD_WIDTH: f32 = 330.0;

/// Shows the question. Unless the user `is_measuring`, a click on the scene moves the person who is shown for scale.
pub(crate) fn show(
    context: &Context,
    locale: &Locale,
    question: &Question,
    is_measuring: bool,
    scene: &SceneInputs<'_>,
) -> Vec<UiAction> {
    let &SceneInputs { place, frame, viewport, gestures } = scene;
    let mut actions = Vec::new();
    match question {
        Question::Up(question) => float(context, "up question", Align2::CENTER_CENTER, Vec2::ZERO, |ui| {
            actions.extend(card().show(ui, |ui| ask_up(ui, locale, question)).inner);
        }),
        Question::Scale(question) => {
            for gesture in gestures {
                if let Gesture::Click(PointerButton::Primary, at) = *gesture
                    && !is_measuring
                    && let Some(point) = frame.touch(place, viewport.ray(at))
                {
                    actions.push(UiAction::MovePerson { point, eye: viewport.eye() });
                }
            }
            float(context, "scale question", Align2::RIGHT_TOP, Vec2::ZERO, |ui| {
                // The slider edits a copy, so that the caption follows it in the same frame.
                let mut edited = *question;
                let reply = card().show(ui, |ui| ask_scale(ui, locale, &mut edited, place)).inner;
                actions.extend((edited.scale != question.scale).then_some(UiAction::TryScale(edited.scale)));
                actions.extend(reply);
            });
        }
    }
    actions
}

fn ask_up(ui: &mut Ui, locale: &Locale, question: &UpQuestion) -> Option<UiAction> {
    let count = question.options.len() as f32;
    let gaps = (count - 1.0) * THUMBNAIL_GAP;
    let room = ui.ctx().content_rect().width() - 2.0 * GUTTER - card().total_margin().sum().x;
    let width = ((room - gaps) / count).min(MAX_THUMBNAIL_WIDTH);
    let size = vec2(width, width * THUMBNAIL_SIZE.y as f32 / THUMBNAIL_SIZE.x as f32);
    ui.set_width(count * width + gaps);
    heading(ui, locale, "ask-up");

    let mut reply = None;
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = THUMBNAIL_GAP;
        for (number, option) in (1..).zip(question.options.iter()) {
            if thumbnail(ui, locale, option, number, size) {
                reply = Some(UiAction::AnswerQuestion(Answer { up: Some(option.up), scale: None }));
            }
        }
    });
    ui.add_space(4.0);
    row_from_right(ui, |ui| {
        if ui.button(locale.get("ask-dismiss")).clicked() {
            reply = Some(UiAction::DismissQuestion);
        }
        ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
            ui.add(egui::Label::new(RichText::new(locale.get("ask-up-other")).small().weak()).truncate());
        });
    });
    reply
}

/// Shows an option with the number of its key, and says whether it is clicked.
fn thumbnail(ui: &mut Ui, locale: &Locale, option: &UpOption, number: u8, size: Vec2) -> bool {
    let (rect, response) = ui.allocate_exact_size(size, Sense::click());
    let painter = ui.painter();
    match option.thumbnail.get() {
        Some(Ok(image)) => {
            let texture = texture(ui.ctx(), &format!("thumbnail {number}"), image);
            Image::new(&texture).corner_radius(THUMBNAIL_RADIUS).paint_at(ui, rect);
        }
        missing => {
            let text = locale.get(if missing.is_none() { "ask-up-drawing" } else { "ask-up-no-picture" });
            painter.rect_filled(rect, THUMBNAIL_RADIUS, raised());
            painter.text(rect.center(), Align2::CENTER_CENTER, text, FontId::proportional(13.0), muted());
        }
    }
    let outline = if response.hovered() { (3.0, lamp()) } else { (1.0, paper().gamma_multiply(0.2)) };
    painter.rect_stroke(rect, THUMBNAIL_RADIUS, outline, StrokeKind::Inside);
    let key = Rect::from_min_size(rect.min + Vec2::splat(9.0), Vec2::splat(24.0));
    painter.rect_filled(key, 6, ink().gamma_multiply(0.85));
    painter.text(key.center(), Align2::CENTER_CENTER, number, FontId::monospace(13.0), lamp());
    response.on_hover_cursor(CursorIcon::PointingHand).clicked()
}

fn ask_scale(ui: &mut Ui, locale: &Locale, question: &mut ScaleQuestion, place: &Place) -> Option<UiAction> {
    ui.set_width(SCALE_CARD_WIDTH.min(ui.ctx().content_rect().width() - 2.0 * GUTTER - card().total_margin().sum().x));
    heading(ui, locale, "ask-scale");

    // The slider runs from the greatest scale to the least, so that the person grows towards the right.
    let range = question.range();
    let slider = Slider::new(&mut question.scale, *range.end()..=*range.start());
    ui.scope(|ui| {
        ui.spacing_mut().slider_width = ui.available_width();
        ui.visuals_mut().widgets.inactive.bg_fill = muted();
        ui.add(slider.logarithmic(true).smart_aim(false).show_value(false).trailing_fill(true));
    });
    row_from_right(ui, |ui| {
        ui.label(RichText::new(locale.get("ask-scale-larger")).small().weak());
        ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
            ui.label(RichText::new(locale.get("ask-scale-smaller")).small().weak());
        });
    });
    ui.label(RichText::new(size_caption(locale, place.bulk.size() / question.metre())).size(14.0));
    ui.add_space(4.0);

    let mut reply = None;
    row_from_right(ui, |ui| {
        if ui.add(Button::new(locale.get("ask-scale-accept")).selected(true)).clicked() {
            reply = Some(UiAction::AnswerQuestion(Answer { up: None, scale: Some(question.scale) }));
        }
        if ui.button(locale.get("ask-dismiss")).clicked() {
            reply = Some(UiAction::DismissQuestion);
        }
    });
    reply
}

/// Shows the message with this `id`, over its hint.
fn heading(ui: &mut Ui, locale: &Locale, id: &str) {
    ui.heading(locale.get(id));
    ui.label(RichText::new(locale.get(&format!("{id}-hint"))).size(14.0).color(muted()));
    ui.add_space(4.0);
}

/// Lays out one row from its right-hand end.
fn row_from_right(ui: &mut Ui, contents: impl FnOnce(&mut Ui)) {
    ui.horizontal(|ui| ui.with_layout(Layout::right_to_left(Align::Center), contents));
}
