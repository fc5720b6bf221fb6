//! Draws the minimap of the space that the visitor is in. A click on it walks there.

use egui::load::SizedTexture;
use egui::{Align2, Context, Image, Painter, Sense, Shape, Stroke, Vec2};
use enfilade_messages::geometry::Pose;
use glam::DVec3;

use super::texture::texture;
use super::theme::{float, ink, lamp, paper, pill};
use crate::locale::Locale;
use crate::panels::minimap::{Minimap, MinimapSize, RenderedPlan};
use crate::plan::{Page, Plot, legend};
use crate::ui_action::UiAction;
use crate::view_model::MinimapMarks;

const SMALL: f32 = 250.0;
/// How far the map moves down in a shared world, in points, to clear the count of other visitors.
const BELOW_COMPANY: f32 = 48.0;

pub(crate) fn show(context: &Context, locale: &Locale, minimap: &Minimap, marks: &MinimapMarks) -> Option<UiAction> {
    let (anchor, room) = match minimap.size {
        MinimapSize::Hidden => return None,
        MinimapSize::Small => (Align2::RIGHT_TOP, Vec2::splat(SMALL)),
        MinimapSize::Large => (Align2::CENTER_CENTER, context.content_rect().size() * 0.76),
    };
    let is_under_company = anchor == Align2::RIGHT_TOP && marks.is_shared;
    let mut goal = None;
    float(context, "minimap", anchor, Vec2::Y * if is_under_company { BELOW_COMPANY } else { 0.0 }, |ui| {
        pill().fill(ink()).inner_margin(6).show(ui, |ui| {
            let Some(RenderedPlan { plot, page, ground }) = &minimap.rendered else {
                ui.add(egui::Label::new(locale.get("map-drawing")).extend());
                return;
            };
            let size = page.rect.size() * (room / page.rect.size()).min_elem();
            let shown = ui.add(
                Image::new(SizedTexture::new(texture(context, "minimap's ground", ground).id(), size))
                    .sense(Sense::click()),
            );
            let page = page.shown_in(shown.rect);
            let painter = ui.painter_at(shown.rect);
            legend::draw_passages(&painter, &page, plot);
            legend::scale_bar(&painter, &page);
            people(&painter, &page, plot, marks);
            let points = plot.floor.points().iter().copied();
            let click = shown.interact_pointer_pos().filter(|_| shown.clicked());
            goal = click.and_then(|at| points.min_by_key(|&point| (page.at(plot, point).distance(at) / 2.0) as u32));
        });
    });
    goal.map(UiAction::WalkTo)
}

/// Draws the other visitors, the route being walked, and an arrow for the visitor.
fn people(painter: &Painter, page: &Page, plot: &Plot, marks: &MinimapMarks) {
    for &other in &marks.others {
        painter.circle(page.at(plot, other), 3.5, paper(), Stroke::new(1.0_f32, ink()));
    }
    let feet = marks.feet;
    let route = std::iter::once(&feet).chain(&marks.route);
    painter.line(route.map(|&corner| page.at(plot, corner)).collect(), Stroke::new(2.0_f32, lamp()));
    let at = page.at(plot, feet);
    let ahead = (page.at(plot, feet + Pose::new(DVec3::ZERO, marks.yaw, 0.0).forward()) - at).normalized();
    let corners = [ahead * 10.0, ahead.rot90() * 6.0 - ahead * 6.0, ahead.rot90() * -6.0 - ahead * 6.0];
    painter.add(Shape::convex_polygon(corners.map(|corner| at + corner).into(), paper(), Stroke::new(1.5_f32, ink())));
}
