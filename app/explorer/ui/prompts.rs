//! How a [`Prompt`] looks.

use egui::{Align2, Area, Context, Id, Order, RichText, Shape, Stroke, Ui, Vec2, vec2};

use super::marks::Lens;
use super::theme::{ALARM, GUTTER, INK, LAMP, MUTED, card, pill, row, rubric};
use crate::explorer::prompt::{Choice, Placement, Prompt};
use crate::explorer::tour::Tour;

/// How far the foot of the screen's prompts is above its edge, to clear the hints.
const FOOT: f32 = 56.0 + GUTTER;
const TAIL: f32 = 9.0;

pub(super) fn show(context: &Context, tour: &mut Tour, lens: &Lens) {
    let (screen, mut numbers, mut chosen) = (lens.screen, 0.., None);
    let mut foot = screen.center_bottom() - vec2(0.0, FOOT);
    for prompt in tour.prompts() {
        let anchor = match prompt.place {
            Placement::At(point) => lens.project(point).filter(|&at| screen.shrink2(vec2(150.0, 110.0)).contains(at)),
            _ => None,
        };
        let (pivot, position, frame) = match (prompt.place, anchor) {
            (Placement::Alarm, _) => (Align2::CENTER_CENTER, screen.center(), card().inner_margin(26)),
            (_, Some(anchor)) => (Align2::CENTER_BOTTOM, anchor - vec2(0.0, TAIL), pill().inner_margin(14)),
            (_, None) => (Align2::CENTER_BOTTOM, foot, pill().inner_margin(14)),
        };
        let is_alarm = prompt.place == Placement::Alarm;
        let frame =
            if is_alarm { frame } else { frame.stroke((1.0, LAMP.lerp_to_gamma(MUTED, 0.3).gamma_multiply(0.6))) };
        let area = Area::new(Id::unique(&prompt.title)).order(Order::Foreground).fade_in(false);
        let shown = area.pivot(pivot).fixed_pos(position).show(context, |ui| {
            frame.show(ui, |ui| {
                ui.set_max_width(460.0_f32.min(screen.width() - 90.0));
                heading(ui, &prompt, is_alarm);
                chosen = choices(ui, &prompt.choices, &mut numbers).or(chosen);
            });
        });
        if let Some(anchor) = anchor {
            let tail = [vec2(-TAIL, -TAIL - 1.0), vec2(TAIL, -TAIL - 1.0), Vec2::ZERO].map(|corner| anchor + corner);
            let painter = context.layer_painter(shown.response.layer_id);
            painter.add(Shape::convex_polygon(tail.into(), INK.gamma_multiply(0.82), Stroke::NONE));
        } else if !is_alarm {
            foot.y -= shown.response.rect.height() + 8.0;
        }
    }
    chosen.into_iter().for_each(|number| tour.choose(number));
}

fn heading(ui: &mut Ui, prompt: &Prompt, is_alarm: bool) {
    ui.spacing_mut().item_spacing.y = if is_alarm { 8.0 } else { 3.0 };
    prompt.rubric.iter().for_each(|text| _ = ui.label(rubric(text).color(ALARM)));
    ui.label(RichText::new(&prompt.title).size(if is_alarm { 22.0 } else { 15.0 }));
    prompt.detail.iter().for_each(|text| _ = ui.label(RichText::new(text).size(13.0).color(MUTED)));
}

/// The number of the choice that is clicked, if one is. Only the first nine have keys.
fn choices(ui: &mut Ui, choices: &[Choice], numbers: &mut impl Iterator<Item = usize>) -> Option<usize> {
    if choices.is_empty() {
        return None;
    }
    ui.add_space(5.0);
    ui.spacing_mut().item_spacing.y = 4.0;
    ui.set_width(ui.min_rect().width().max(320.0));
    let tallest = ui.ctx().content_rect().height() / 2.0;
    let list = egui::ScrollArea::vertical().max_height(tallest).min_scrolled_height(tallest).show(ui, |ui| {
        let is_clicked = |(choice, number): &(&Choice, usize)| {
            let key = (*number < 9).then(|| (number + 1).to_string());
            row(ui, key.as_deref(), &choice.label, choice.note.as_deref(), choice.deed.is_some()).clicked()
        };
        choices.iter().zip(numbers).filter(is_clicked).last().map(|(_, number)| number)
    });
    list.inner
}
