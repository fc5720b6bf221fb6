//! Passes each [`Prompt`] to the skin, and draws prompts as the default skin does.

use egui::{
    Align2, Area, Context, Frame, Id, Order, Pos2, Response, RichText, Shape, Stroke, StrokeKind, Ui, Vec2, vec2,
};

use super::theme::{GUTTER, alarm, card, ink, lamp, muted, pill, row, rubric};
use super::viewport::Viewport;
use crate::skin::{Choice, Notice, Skin};
use crate::ui_action::UiAction;
use crate::view_model::{self, Placement, Prompt, PromptStack};

/// How far the stack of prompts is above the foot of the screen, in points, to clear the hints.
const FOOT: f32 = 56.0 + GUTTER;
/// How much higher the stack is while there are subtitles.
const SUBTITLES: f32 = 90.0;
const TAIL: f32 = 9.0;

pub(crate) fn show(context: &Context, skin: &dyn Skin, stack: PromptStack, viewport: &Viewport) -> Option<UiAction> {
    let mut numbers = stack.first_number..;
    let mut notices = Vec::new();
    let mut chosen = None;
    for Prompt { place, rubric, title, detail, choices } in stack.prompts {
        let anchor = match place {
            Placement::At(point) => {
                viewport.project(point).filter(|&at| viewport.screen.shrink2(vec2(150.0, 110.0)).contains(at))
            }
            _ => None,
        };
        let choices =
            choices.into_iter().zip(&mut numbers).map(|(view_model::Choice { label, note, ui_action }, number)| {
                Choice {
                    number,
                    label,
                    note,
                    is_enabled: ui_action.is_some(),
                    is_highlighted: stack.highlighted == Some(number),
                }
            });
        let notice = Notice { anchor, rubric, title, detail, choices: choices.collect() };
        if place == Placement::Centre { chosen = skin.error(context, &notice) } else { notices.push(notice) }
    }
    context.data_mut(|data| data.insert_temp(Id::unique("has subtitles"), stack.has_subtitles));
    skin.prompts(context, &notices).or(chosen).map(UiAction::Choose)
}

pub(crate) fn failure(context: &Context, notice: &Notice) -> Option<usize> {
    let centre = context.content_rect().center();
    let (_, chosen) = bubble(context, notice, Align2::CENTER_CENTER, centre, card().inner_margin(26), 22.0);
    chosen
}

/// Draws notices, and returns the choice that is clicked. Each notice points at its anchor, or else goes above the last
/// at the foot of the screen.
pub(crate) fn stack(context: &Context, notices: &[Notice]) -> Option<usize> {
    let has_subtitles = context.data(|data| data.get_temp(Id::unique("has subtitles"))) == Some(true);
    let mut foot =
        context.content_rect().center_bottom() - vec2(0.0, if has_subtitles { FOOT + SUBTITLES } else { FOOT });
    let frame = pill().inner_margin(14).stroke((1.0, lamp().lerp_to_gamma(muted(), 0.3).gamma_multiply(0.6)));
    let mut clicked = None;
    for notice in notices {
        let at = notice.anchor.map_or(foot, |anchor| anchor - vec2(0.0, TAIL));
        let (shown, chosen) = bubble(context, notice, Align2::CENTER_BOTTOM, at, frame, 15.0);
        match notice.anchor {
            Some(anchor) => {
                let tail =
                    [vec2(-TAIL, -TAIL - 1.0), vec2(TAIL, -TAIL - 1.0), Vec2::ZERO].map(|corner| anchor + corner);
                context.layer_painter(shown.layer_id).add(Shape::convex_polygon(
                    tail.into(),
                    ink().gamma_multiply(0.82),
                    Stroke::NONE,
                ));
            }
            None => foot.y -= shown.rect.height() + 8.0,
        }
        clicked = clicked.or(chosen);
    }
    clicked
}

fn bubble(
    context: &Context,
    notice: &Notice,
    pivot: Align2,
    at: Pos2,
    frame: Frame,
    size: f32,
) -> (Response, Option<usize>) {
    let area = Area::new(Id::unique((&notice.title, notice.anchor.is_none().then_some(at.y as i32))));
    // A bubble with nothing to click lets a click through to the scene.
    let area = area.interactable(!notice.choices.is_empty());
    let shown = area.order(Order::Foreground).fade_in(false).pivot(pivot).fixed_pos(at).show(context, |ui| {
        let shown = frame.show(ui, |ui| {
            ui.set_max_width(460.0_f32.min(context.content_rect().width() - 90.0));
            ui.spacing_mut().item_spacing.y = if size > 15.0 { 8.0 } else { 3.0 };
            if let Some(text) = &notice.rubric {
                ui.label(rubric(text).color(alarm()));
            }
            ui.label(RichText::new(&notice.title).size(size));
            if let Some(text) = &notice.detail {
                ui.label(RichText::new(text).size(13.0).color(muted()));
            }
            choices(ui, &notice.choices)
        });
        shown.inner
    });
    (shown.response, shown.inner)
}

/// Shows choices, and returns the number of the one that is clicked. Only the first nine have keys.
pub(super) fn choices(ui: &mut Ui, choices: &[Choice]) -> Option<usize> {
    if choices.is_empty() {
        return None;
    }
    ui.add_space(5.0);
    ui.spacing_mut().item_spacing.y = 4.0;
    ui.set_width(ui.min_rect().width().max(320.0));
    let tallest = ui.ctx().content_rect().height() / 2.0;
    let list = egui::ScrollArea::vertical().id_salt("choices").max_height(tallest).min_scrolled_height(tallest).show(
        ui,
        |ui| {
            let is_clicked = |choice: &&Choice| {
                let key = (choice.number < 9).then(|| (choice.number + 1).to_string());
                let row = row(ui, key.as_deref(), &choice.label, choice.note.as_deref(), choice.is_enabled);
                if choice.is_highlighted {
                    ui.painter().rect_stroke(row.rect, 7, (1.5, lamp()), StrokeKind::Inside);
                    row.scroll_to_me(None);
                }
                row.clicked()
            };
            choices.iter().filter(is_clicked).last().map(|choice| choice.number)
        },
    );
    list.inner
}
