//! Paints the debug overlay: statistics, a graph of frame times, and outlines of the colliders near the camera.

use egui::{Align2, Color32, Context, Rect, RichText, Sense, Stroke, Ui, Vec2, pos2, vec2};
use enfilade_messages::place::{Place, SolidBox};
use enfilade_render::Camera;
use glam::{DAffine3, Vec3};

use super::sensors;
use super::theme::{alarm, card, float, ink, lamp, muted, rubric};
use super::viewport::Viewport;
use crate::panels::FRAMES_KEPT;
use crate::ui_action::UiAction;
use crate::view_model::DebugOverlay;

/// How far from the camera colliders are outlined, in metres.
const OUTLINE_REACH: f32 = 4.0;
const MAX_OUTLINE_EDGES: usize = 20_000;
const SOLID: Color32 = Color32::from_rgb(90, 255, 200);

pub(crate) fn show(context: &Context, overlay: &DebugOverlay, place: &Place, viewport: &Viewport) -> Vec<UiAction> {
    if overlay.colliders.is_on {
        outline(context, place, &viewport.camera);
        sensors::outline(context, &overlay.sensors, viewport);
    }
    let mut actions = Vec::new();
    float(context, "debug", Align2::LEFT_TOP, Vec2::ZERO, |ui| {
        card().inner_margin(16).show(ui, |ui| {
            ui.set_width(290.0);
            ui.label(rubric(&overlay.title));
            egui::Grid::new("figures").spacing([12.0, 0.0]).show(ui, |ui| {
                for statistic in &overlay.statistics {
                    ui.label(RichText::new(&statistic.name).small().color(muted()));
                    ui.add(egui::Label::new(RichText::new(format!("{:.30}", statistic.value)).monospace()).extend());
                    ui.end_row();
                }
            });
            graph(ui, &overlay.frame_millis);
            ui.horizontal(|ui| {
                for toggle in [&overlay.colliders, &overlay.free_camera] {
                    if ui.add(egui::Button::new(&toggle.label).selected(toggle.is_on)).clicked() {
                        actions.push(toggle.ui_action.clone());
                    }
                }
            });
            if let Some(button) = &overlay.physics_scene
                && ui.button(&button.label).clicked()
            {
                actions.push(button.ui_action.clone());
            }
        });
    });
    actions
}

/// Draws a bar for each recent frame's time, with the newest on the right.
fn graph(ui: &mut Ui, frame_millis: &[f32]) {
    let (area, _) = ui.allocate_exact_size(vec2(ui.available_width(), 30.0), Sense::hover());
    let tallest = frame_millis.iter().copied().fold(20.0, f32::max);
    let width = area.width() / FRAMES_KEPT as f32;
    for (age, &millis) in frame_millis.iter().enumerate() {
        let right = area.right() - age as f32 * width;
        let bar = Rect::from_min_max(
            pos2(right - 0.7 * width, area.bottom() - area.height() * millis / tallest),
            pos2(right, area.bottom()),
        );
        ui.painter().rect_filled(bar, 0, if millis > 34.0 { alarm() } else { lamp() });
    }
}

fn outline(context: &Context, place: &Place, camera: &Camera) {
    let screen = context.content_rect();
    let colliders = &place.colliders;
    let camera_from_solids =
        (camera.scene_from_camera.inverse() * DAffine3::from_translation(colliders.origin)).as_affine3a();
    let eye = Vec3::from(camera_from_solids.inverse().translation);
    let boxes = colliders
        .boxes
        .iter()
        .flat_map(|solid| box_edges(solid).map(move |edge| (edge, if solid.is_fence { alarm() } else { SOLID })));
    let triangles = colliders.meshes.iter().flat_map(|mesh| {
        let sides = mesh.triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
        sides.map(|side| (side.map(|index| mesh.vertices[index as usize]), SOLID))
    });
    let on_screen = |([from, to], colour): ([Vec3; 2], Color32)| {
        let along = (to - from).clamp_length_min(1e-6);
        let distance =
            (from + along * ((eye - from).dot(along) / along.length_squared()).clamp(0.0, 1.0)).distance(eye);
        // Most of a fence is behind walls, where it is of no interest.
        let distance = if colour == alarm() { 2.5 * distance } else { distance };
        let [from, to] = [from, to].map(|point| camera_from_solids.transform_point3(point));
        // An end that is behind the camera is moved along the edge to the near plane.
        let ahead = |point: Vec3, other: Vec3| {
            if point.z >= camera.near {
                point
            } else {
                point.lerp(other, (camera.near - point.z) / (other.z - point.z))
            }
        };
        let ends = [ahead(from, to), ahead(to, from)].map(|point| camera.project(point) / camera.size.as_vec2());
        let stroke = Stroke::new(1.2_f32, colour.gamma_multiply((1.0 - distance / OUTLINE_REACH).max(0.0)));
        (distance < OUTLINE_REACH && from.z.max(to.z) > camera.near)
            .then(|| egui::Shape::line_segment(ends.map(|end| screen.lerp_inside(vec2(end.x, end.y))), stroke))
    };
    let painter = context.layer_painter(egui::LayerId::background());
    painter.rect_filled(screen, 0, ink().gamma_multiply(0.35));
    painter.extend(boxes.chain(triangles).filter_map(on_screen).take(MAX_OUTLINE_EDGES));
}

/// The rim of a box's top and, for a fence, its posts. The rest is mostly buried in its neighbours.
fn box_edges(solid: &SolidBox) -> impl Iterator<Item = [Vec3; 2]> + use<> {
    let corners = solid.corners();
    let edges = [[2, 3], [3, 7], [7, 6], [6, 2], [0, 2], [1, 3], [4, 6], [5, 7]];
    edges.into_iter().take(if solid.is_fence { 8 } else { 4 }).map(move |edge| edge.map(|corner| corners[corner]))
}
