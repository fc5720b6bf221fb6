//! The debug overlay: statistics, a graph of frame times, and outlines of the colliders near the camera.

use egui::{Align2, Color32, Context, Rect, RichText, Sense, Stroke, Ui, Vec2, pos2, vec2};
use enfilade_messages::definition::Target;
use enfilade_messages::place::{Place, SolidBox};
use enfilade_render::{Camera, Frame, Memory};
use glam::{DAffine3, Vec3};

use super::theme::{alarm, card, float, ink, lamp, muted, rubric};
use super::viewport::Viewport;
use super::{FRAMES_KEPT, sensors};
use crate::controls::Action;
use crate::state::{Explorer, UiAction};

/// How far from the camera colliders are outlined, in metres.
const OUTLINE_REACH: f32 = 4.0;
const PHYSICS_SCENE: &str = "demo:/physics.json";
const MAX_OUTLINE_EDGES: usize = 20_000;
const SOLID: Color32 = Color32::from_rgb(90, 255, 200);

/// The renderer's statistics, and the frame that the interface is drawn over.
pub struct RenderStats<'a> {
    /// The graphics adapter's name.
    pub adapter: &'a str,
    /// The memory that the renderer is using.
    pub memory: Memory,
    /// How many splats were last drawn.
    pub in_view: u64,
    /// The resolution that the splats were last drawn at.
    pub resolution: glam::UVec2,
    /// The frame under the interface.
    pub scene: &'a Frame,
}

pub(super) fn show(context: &Context, explorer: &mut Explorer, place: &Place, stats: &RenderStats<'_>) {
    if explorer.panels.shows_colliders {
        outline(context, place, &stats.scene.camera);
        sensors::outline(context, explorer, &Viewport { camera: stats.scene.camera, screen: context.content_rect() });
    }
    float(context, "debug", Align2::LEFT_TOP, Vec2::ZERO, |ui| {
        card().inner_margin(16).show(ui, |ui| {
            ui.set_width(290.0);
            ui.label(rubric(&explorer.locale.get("debug-title")));
            figures(ui, explorer, place, stats);
            graph(ui, explorer);
            ui.horizontal(|ui| {
                let colliders = egui::Button::new(explorer.locale.get("debug-colliders"));
                if ui.add(colliders.selected(explorer.panels.shows_colliders)).clicked() {
                    explorer.panels.shows_colliders ^= true;
                }
                let free_camera = egui::Button::new(explorer.locale.get("debug-free-camera"));
                if ui.add(free_camera.selected(explorer.mode() == Action::FreeCamera)).clicked() {
                    explorer.act(Action::FreeCamera);
                }
            });
            let may_open = explorer.snapshot_source.link().is_some() && explorer.snapshot_source.remote().is_none();
            if may_open && ui.button(explorer.locale.get("debug-physics-scene")).clicked() {
                explorer.perform(UiAction::Open(Target::new(PHYSICS_SCENE)));
            }
        });
    });
}

fn figures(ui: &mut Ui, explorer: &Explorer, place: &Place, stats: &RenderStats<'_>) {
    let recent = || explorer.panels.frames.iter().take(10);
    let count = recent().count().max(1) as f32;
    let work_ms = recent().map(|frame| frame.work_millis).sum::<f32>() / count;
    let interval = recent().map(|frame| frame.interval_secs as f32).sum::<f32>() / count;
    let mebibytes = |bytes: u64| bytes as f64 / f64::from(1 << 20);
    let motion = explorer.visitor().map(|visitor| visitor.current).unwrap_or_default();
    let triangles: usize = place.solids.meshes.iter().map(|mesh| mesh.triangles.len()).sum();
    let all_splats: u64 =
        explorer.snapshot.spaces.iter().flat_map(|space| &space.place.splats).map(|lod_tree| lod_tree.splats).sum();
    let layers = explorer.realm().map_or(0, |realm| realm.atlas.layers().len());
    let locale = &explorer.locale;
    let tenths = |number: f64| format!("{number:.1}").into();
    let Memory { resident, working } = stats.memory;
    let footing = if motion.grounded { "debug-grounded" } else { "debug-airborne" };
    let rows = [
        (
            "debug-frame",
            locale.fill(
                "debug-frame-is",
                [("millis", tenths(work_ms.into())), ("rate", interval.max(1e-4).recip().round().into())],
            ),
        ),
        (
            "debug-splats",
            locale.fill(
                "debug-splats-are",
                [
                    ("seen", stats.in_view.into()),
                    ("all", all_splats.into()),
                    ("width", stats.resolution.x.to_string().into()),
                    ("height", stats.resolution.y.to_string().into()),
                ],
            ),
        ),
        (
            "debug-memory",
            locale.fill(
                "debug-memory-is",
                [("resident", tenths(mebibytes(resident))), ("working", tenths(mebibytes(working)))],
            ),
        ),
        (
            "debug-spaces",
            locale
                .fill("debug-spaces-are", [("loaded", explorer.snapshot.spaces.len().into()), ("all", layers.into())]),
        ),
        (
            "debug-colliders",
            locale.fill(
                "debug-colliders-are",
                [("boxes", place.solids.boxes.len().into()), ("triangles", triangles.into())],
            ),
        ),
        ("debug-feet", format!("{:.2}", motion.pose.position)),
        ("debug-facing", locale.fill(footing, [("yaw", motion.pose.yaw.rem_euclid(360.0).round().into())])),
        ("debug-tick", explorer.snapshot.tick.to_string()),
        ("debug-adapter", stats.adapter.to_owned()),
    ];
    egui::Grid::new("figures").spacing([12.0, 0.0]).show(ui, |ui| {
        for (id, value) in rows {
            ui.label(RichText::new(locale.get(id)).small().color(muted()));
            ui.add(egui::Label::new(RichText::new(format!("{value:.30}")).monospace()).extend());
            ui.end_row();
        }
    });
}

/// Draws a bar for each recent frame's time, with the newest on the right.
fn graph(ui: &mut Ui, explorer: &Explorer) {
    let (area, _) = ui.allocate_exact_size(vec2(ui.available_width(), 30.0), Sense::hover());
    let tallest = explorer.panels.frames.iter().map(|frame| frame.work_millis).fold(20.0, f32::max);
    let width = area.width() / FRAMES_KEPT as f32;
    for (age, frame) in explorer.panels.frames.iter().enumerate() {
        let millis = frame.work_millis;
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
    let solids = &place.solids;
    let camera_from_solids =
        (camera.scene_from_camera.inverse() * DAffine3::from_translation(solids.origin)).as_affine3a();
    let eye = Vec3::from(camera_from_solids.inverse().translation);
    let boxes = solids
        .boxes
        .iter()
        .flat_map(|solid| box_edges(solid).map(move |edge| (edge, if solid.is_fence { alarm() } else { SOLID })));
    let triangles = solids.meshes.iter().flat_map(|mesh| {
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
