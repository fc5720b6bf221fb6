//! The debug overlay's statistics and buttons, and the sensors that it outlines.

use enfilade_core::component::{Repertoire, Volume};
use enfilade_messages::definition::Target;
use enfilade_messages::place::Place;
use enfilade_render::{Frame, Memory};

use super::Toggle;
use crate::camera::CameraState;
use crate::input::Action;
use crate::panels::Panels;
use crate::ui_action::UiAction;
use crate::world::WorldView;

const PHYSICS_SCENE: &str = "demo:/physics.json";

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

pub(crate) struct DebugOverlay {
    pub title: String,
    pub statistics: Vec<Statistic>,
    /// How long each recent frame's work took, newest first.
    pub frame_millis: Vec<f32>,
    /// The switch for the outlines of colliders and sensors.
    pub colliders: Toggle,
    pub free_camera: Toggle,
    /// The button that opens the built-in scene for trying physics. A log or a shared world has none.
    pub physics_scene: Option<Toggle>,
    pub sensors: Vec<Volume>,
}

pub(crate) struct Statistic {
    pub name: String,
    pub value: String,
}

impl DebugOverlay {
    pub(crate) fn of(
        world: &WorldView,
        camera: &CameraState,
        panels: &Panels,
        repertoire: &Repertoire,
        stats: &RenderStats<'_>,
    ) -> Option<Self> {
        let place = world.place().filter(|_| panels.shows_debug)?;
        let locale = &world.locale;
        let is_free = camera.mode(world) == Action::FreeCamera;
        let may_open = !world.is_watching_log() && !world.is_shared();
        let scene = world.visitor().and_then(|me| world.snapshot.place_and_scene(&me.space.id));
        let sensors = scene.filter(|_| panels.shows_colliders).map(|(place, scene_state)| {
            repertoire.sensors(place.object_defs(), scene_state, scene_state.now(camera.rig.moment()))
        });
        Some(Self {
            title: locale.get("debug-title"),
            statistics: statistics(world, panels, place, stats),
            frame_millis: panels.frames.iter().map(|frame| frame.work_millis).collect(),
            colliders: Toggle::new(locale, "debug-colliders", panels.shows_colliders, UiAction::ToggleColliders),
            free_camera: Toggle::new(locale, "debug-free-camera", is_free, UiAction::Act(Action::FreeCamera)),
            physics_scene: may_open
                .then(|| Toggle::new(locale, "debug-physics-scene", false, UiAction::Open(Target::new(PHYSICS_SCENE)))),
            sensors: sensors.unwrap_or_default(),
        })
    }
}

fn statistics(world: &WorldView, panels: &Panels, place: &Place, stats: &RenderStats<'_>) -> Vec<Statistic> {
    let recent = || panels.frames.iter().take(10);
    let count = recent().count().max(1) as f32;
    let work_ms = recent().map(|frame| frame.work_millis).sum::<f32>() / count;
    let interval = recent().map(|frame| frame.interval_secs as f32).sum::<f32>() / count;
    let mebibytes = |bytes: u64| bytes as f64 / f64::from(1 << 20);
    let motion = world.visitor().map(|visitor| visitor.current).unwrap_or_default();
    let triangles: usize = place.colliders.meshes.iter().map(|mesh| mesh.triangles.len()).sum();
    let all_splats: u64 =
        world.snapshot.spaces.iter().flat_map(|space| &space.place.splats).map(|lod_tree| lod_tree.splats).sum();
    let layers = world.realm().map_or(0, |realm| realm.atlas.layers().len());
    let locale = &world.locale;
    let tenths = |number: f64| format!("{number:.1}").into();
    let Memory { resident, working } = stats.memory;
    let footing = if motion.grounded { "debug-grounded" } else { "debug-airborne" };
    let frame = [("millis", tenths(work_ms.into())), ("rate", interval.max(1e-4).recip().round().into())];
    let [width, height] = stats.resolution.to_array().map(|side| side.to_string().into());
    let splats = [("seen", stats.in_view.into()), ("all", all_splats.into()), ("width", width), ("height", height)];
    let memory = [("resident", tenths(mebibytes(resident))), ("working", tenths(mebibytes(working)))];
    let spaces = [("loaded", world.snapshot.spaces.len().into()), ("all", layers.into())];
    let colliders = [("boxes", place.colliders.boxes.len().into()), ("triangles", triangles.into())];
    let rows = [
        ("debug-frame", locale.fill("debug-frame-is", frame)),
        ("debug-splats", locale.fill("debug-splats-are", splats)),
        ("debug-memory", locale.fill("debug-memory-is", memory)),
        ("debug-spaces", locale.fill("debug-spaces-are", spaces)),
        ("debug-colliders", locale.fill("debug-colliders-are", colliders)),
        ("debug-feet", format!("{:.2}", motion.pose.position)),
        ("debug-facing", locale.fill(footing, [("yaw", motion.pose.yaw.rem_euclid(360.0).round().into())])),
        ("debug-tick", world.snapshot.tick.to_string()),
        ("debug-adapter", stats.adapter.to_owned()),
    ];
    rows.map(|(id, value)| Statistic { name: locale.get(id), value }).into()
}
