//! The debug overlay's tree of actors, any of which can be made to crash or hang.

use std::time::Duration;

use egui::{Align2, Color32, Context, FontId, Rect, RichText, Sense, Ui, Vec2, pos2, vec2};
use enfilade_messages::fault::Fault;
use enfilade_messages::vitals::Vitals;

use super::theme::{GUTTER, alarm, card, float, lamp, muted, paper, raised, rubric};
use crate::locale::Locale;
use crate::ui_action::UiAction;

const ROW: Vec2 = vec2(440.0, 19.0);
const INDENT: f32 = 12.0;
/// Each column's right edge in points, and the id of its heading.
const COLUMNS: [(f32, &str); 4] =
    [(235.0, "actors-queue"), (300.0, "actors-mean"), (368.0, "actors-slowest"), (434.0, "actors-restarts")];

pub(crate) fn show(context: &Context, locale: &Locale, actors: &[Vitals]) -> Vec<UiAction> {
    let mut actions = Vec::new();
    float(context, "actors", Align2::RIGHT_TOP, Vec2::ZERO, |ui| {
        card().inner_margin(vec2(12.0, 16.0)).show(ui, |ui| {
            ui.set_width(ROW.x);
            ui.spacing_mut().item_spacing.y = 0.0;
            let title = ui.horizontal(|ui| {
                ui.add_space(6.0);
                ui.label(rubric(&locale.get("actors-title")))
            });
            for (right, id) in COLUMNS {
                let at = pos2(ui.max_rect().left() + right, title.inner.rect.center().y);
                ui.painter().text(at, Align2::RIGHT_CENTER, locale.get(id), FontId::proportional(11.5), muted());
            }
            ui.add_space(4.0);
            let tallest = context.content_rect().height() - 2.0 * GUTTER - 150.0;
            egui::ScrollArea::vertical().max_height(tallest).min_scrolled_height(tallest).show(ui, |ui| {
                for vitals in actors {
                    actions.extend(row(ui, vitals).map(UiAction::Inject));
                }
            });
            ui.add_space(8.0);
            ui.vertical_centered(|ui| ui.label(RichText::new(locale.get("actors-hint")).small().color(muted())));
        });
    });
    actions
}

/// Shows one actor. Returns a panic to inject on a left click, and a hang on a right click.
fn row(ui: &mut Ui, vitals: &Vitals) -> Option<Fault> {
    let (area, response) = ui.allocate_exact_size(ROW, Sense::click());
    let painter = ui.painter_at(area);
    if response.hovered() {
        painter.rect_filled(area, 5, raised().lerp_to_gamma(alarm(), 0.3));
    }
    let left = |level: usize| area.left() + 6.0 + INDENT * level as f32;
    for level in 0..vitals.level {
        painter.vline(left(level) + 3.0, area.y_range(), (1.0, raised().lerp_to_gamma(muted(), 0.2)));
    }

    let font = FontId::monospace(12.0);
    let is_behind = vitals.behind.is_some();
    let name_area = Rect::from_x_y_ranges(area.left()..=area.left() + COLUMNS[0].0 - 42.0, area.y_range());
    let name = vitals.actor.name.replace(char::is_control, " ");
    let colour = if is_behind { alarm() } else { paper() };
    let at = pos2(left(vitals.level), area.center().y);
    painter.with_clip_rect(name_area).text(at, Align2::LEFT_CENTER, name, font.clone(), colour);
    let lit = |is_lit: bool, colour: Color32| if is_lit { colour } else { muted() };
    let figures = [
        (format!("{}/{}", vitals.queued, vitals.deepest.max(vitals.queued)), lit(is_behind, alarm())),
        (brief(vitals.mean_turn), muted()),
        (brief(vitals.slowest_turn), lit(vitals.slowest_turn > Duration::from_millis(4), lamp())),
        (vitals.restarts.to_string(), lit(vitals.restarts > 0, lamp())),
    ];
    for ((right, _), (text, colour)) in COLUMNS.into_iter().zip(figures) {
        painter.text(pos2(area.left() + right, area.center().y), Align2::RIGHT_CENTER, text, font.clone(), colour);
    }
    let panic = response.clicked().then(|| Fault::panic(&*vitals.actor.name));
    panic.or(response.secondary_clicked().then(|| Fault::hang(&*vitals.actor.name)))
}

fn brief(time: Duration) -> String {
    match time.as_micros() {
        0..1000 => format!("{} µs", time.as_micros()),
        _ => format!("{:.1} ms", time.as_secs_f64() * 1000.0),
    }
}
