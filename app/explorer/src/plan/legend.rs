//! Draws the marks on a floor plan: doors, portals, corridors, waypoints, names and the scale bar.

use egui::{Align2, Color32, FontId, Painter, Pos2, Shape, Stroke, Vec2, vec2};
use enfilade_messages::passage::Aperture;
use glam::DVec3;

use super::{Page, Plot};
use crate::ui::theme::{ink, lamp, paper};

const PASSAGE_COLOUR: Color32 = Color32::from_rgb(120, 200, 255);

/// Draws a bar across each door, a ring for each portal, an outline for each corridor, and a diamond for each waypoint.
pub(crate) fn draw_passages(painter: &Painter, page: &Page, plot: &Plot) {
    for connector in plot.place.connectors() {
        let Aperture { space_from_own, half_size } = connector.aperture();
        let at = |side: f64| page.at(plot, space_from_own.transform_point3(DVec3::X * half_size.x * side));
        for stroke in [Stroke::new(6.0_f32, ink()), Stroke::new(3.0_f32, PASSAGE_COLOUR)] {
            if connector.is_doorway() {
                painter.line_segment([at(-1.0), at(1.0)], stroke);
            } else {
                painter.circle_stroke(at(0.0), 7.5 - stroke.width / 2.0, stroke);
            }
        }
    }
    for entry in &plot.corridors {
        let corners = [0, 1, 5, 4].map(|corner| page.at(plot, entry.corners()[corner]));
        painter.add(Shape::closed_line(corners.into(), Stroke::new(2.0_f32, PASSAGE_COLOUR)));
    }
    for waypoint in &plot.waypoints {
        let at = page.at(plot, waypoint.position.xyz());
        let corners = [(0.0, -7.0), (6.0, 0.0), (0.0, 7.0), (-6.0, 0.0)].map(|(x, y)| at + vec2(x, y));
        painter.add(Shape::convex_polygon(corners.into(), lamp(), Stroke::new(1.5_f32, ink())));
    }
}

/// Draws the names of a space and of its waypoints. The space's name goes over a waypoint of the same name if there is
/// one, and otherwise over the spawn.
pub(super) fn draw_names(painter: &Painter, page: &Page, plot: &Plot) {
    let named = plot.waypoints.iter().map(|it| (it.name.as_ref().unwrap_or(&it.key), it.position.xyz()));
    let (namesakes, others): (Vec<_>, Vec<_>) = named.partition(|(name, _)| **name == plot.name);
    let home = namesakes.first().map_or(plot.place.spawn.position, |(_, position)| *position);
    draw_label(painter, page.at(plot, home) - vec2(0.0, 12.0), Align2::CENTER_BOTTOM, &plot.name, 16.0);
    for (name, position) in others {
        draw_label(painter, page.at(plot, position) + vec2(0.0, 12.0), Align2::CENTER_TOP, name, 12.0);
    }
}

/// Draws a bar of a round length, up to a quarter of the page's width.
pub(crate) fn scale_bar(painter: &Painter, page: &Page) {
    let most = f64::from(page.rect.width()) / 4.0 / page.scale;
    let decade = 10_f64.powf(most.log10().floor());
    let metres = [5.0, 2.0].map(|step| step * decade).into_iter().find(|&length| length <= most).unwrap_or(decade);
    let from = page.rect.left_bottom() + vec2(14.0, -14.0);
    let to = from + vec2((metres * page.scale) as f32, 0.0);
    let tick = vec2(0.0, -5.0);
    for stroke in [Stroke::new(4.0_f32, ink()), Stroke::new(1.5_f32, paper())] {
        painter.line(vec![from + tick, from, to, to + tick], stroke);
    }
    draw_label(painter, to + vec2(10.0, -2.0), Align2::LEFT_CENTER, &format!("{} m", metres as f32), 12.0);
}

fn draw_label(painter: &Painter, at: Pos2, anchor: Align2, text: &str, size: f32) {
    let line = painter.layout(text.to_owned(), FontId::proportional(size), paper(), 220.0);
    let rect = anchor.anchor_size(at, line.size());
    let page = painter.clip_rect().shrink(8.0);
    // The label is pushed back onto the page if it would run over an edge.
    let rect = rect.translate((page.min - rect.min).max(Vec2::ZERO) + (page.max - rect.max).min(Vec2::ZERO));
    painter.rect_filled(rect.expand2(vec2(6.0, 2.0)), 6, ink().gamma_multiply(0.8));
    painter.galley(rect.min, line, paper());
}
