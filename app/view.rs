//! The flags that say what `render` and `bench` look at and from where, and the static scene that is loaded for them.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use enfilade_assets::parse::own_id;
use enfilade_core::agent::MAX_SIDE;
use enfilade_messages::definition::Target;
use enfilade_messages::furnishing::SceneState;
use enfilade_messages::geometry::Pose;
use enfilade_messages::id::SpaceId;
use enfilade_messages::passage::Standing;
use enfilade_messages::realm::{Realm, Residency, SIGHT_DOORS};
use enfilade_messages::{Code, Problem, Result, TICK_SECS};
use enfilade_render::{Camera, Eyes, Frame, Instance, Moment};
use glam::{DAffine3, DVec2, DVec3, UVec2};

use crate::app_context::AppContext;
use crate::cli::{number_in, numbers, vector};
use crate::output::{ProgressBar, warn};

#[derive(clap::Args)]
#[command(next_help_heading = "View")]
pub(crate) struct ViewArgs {
    /// The layer of a world that the camera is in [default: the main one]
    #[arg(long, value_name = "KEY")]
    layer: Option<String>,
    /// Where the camera is [default: at the eyes of a visitor who has just arrived]
    #[arg(long, value_name = "X,Y,Z", value_parser = vector, allow_hyphen_values = true)]
    pub eye: Option<DVec3>,
    /// What it looks at
    #[arg(long = "target", value_name = "X,Y,Z", value_parser = vector, allow_hyphen_values = true)]
    look_at: Option<DVec3>,
    /// Which way is up in the picture [default: 0,1,0]
    #[arg(long, value_name = "X,Y,Z", value_parser = vector, allow_hyphen_values = true)]
    up_vector: Option<DVec3>,
    /// The vertical field of view, in degrees
    #[arg(long, default_value_t = Eyes::default().fov_degrees.into(), value_parser = |text: &str| number_in(text, 0.01, 179.0))]
    fov: f64,
    /// Focal lengths and principal point, in pixels
    #[arg(long, value_name = "FX,FY,CX,CY", conflicts_with = "fov", value_parser = intrinsics, allow_hyphen_values = true)]
    intrinsics: Option<[f64; 4]>,
    /// The picture's size [default: 1280x720]
    #[arg(long, value_name = "WxH", value_parser = size)]
    pub size: Option<UVec2>,
    /// How many seconds clips, videos and particles have been going
    #[arg(long, value_name = "SECONDS", default_value_t = 0.0, value_parser = |text: &str| number_in(text, 0.0, 1e6))]
    time: f64,
    /// What shows through, each from 0 to 1
    #[arg(long, value_name = "R,G,B", default_value = "0,0,0", value_parser = |text: &str| numbers::<3>(text, 0.0, 1.0))]
    background: [f64; 3],
    /// Leave out splats whose centres are no further ahead than this
    #[arg(long, default_value_t = 0.2, value_parser = |text: &str| number_in(text, 1e-6, 1e6))]
    near: f64,
    /// Draw the splats in the file's own frame, with no objects and nothing beyond its doors
    #[arg(long)]
    raw: bool,
    /// Show the 4D solids that lie just outside the slice, faintly, as the explorer does
    #[arg(long)]
    ghosts: bool,
    /// Draw at most about this many splats, by levels of detail [default: every splat]
    #[arg(long, value_name = "SPLATS", value_parser = clap::value_parser!(u64).range(1..))]
    budget: Option<u64>,
}

/// A target that has been loaded to be looked at. Its objects stand as their files have them: no component runs.
pub(crate) struct StaticScene {
    pub realm: Realm,
    pub layer: SpaceId,
    /// The state of each space's objects, or `None` with `--raw`.
    scene_states: Option<BTreeMap<SpaceId, SceneState>>,
    /// A frame with the camera that was asked for, the background and the budget. With `--raw`, it also has the
    /// capture.
    pub base: Frame,
    start_secs: f64,
}

impl StaticScene {
    /// The frame that a camera sees, `secs` after the start.
    pub(crate) fn frame(&self, camera: Camera, secs: f64) -> Frame {
        let Some(scene_states) = &self.scene_states else { return Frame { camera, ..self.base.clone() } };
        let Frame { background, budget, .. } = &self.base;
        let moment = Moment { tick: (self.start_secs + secs) / TICK_SECS, may_wait: true };
        let frame = Frame::within(&self.realm, &self.layer, &Standing::default(), camera)
            .with_objects(|space| scene_states.get(space), moment);
        Frame { background: *background, budget: *budget, ..frame }
    }

    /// The transform from the capture's file frame to the scene's.
    pub(crate) fn scene_from_file(&self) -> DAffine3 {
        self.realm.place(&self.layer).map_or(DAffine3::IDENTITY, |place| place.transform.to_affine())
    }
}

impl ViewArgs {
    /// Loads as much of a target as this view needs, and places the camera.
    pub(crate) fn load(&self, app_context: &AppContext, target: &Target) -> Result<StaticScene> {
        if self.eye.is_some() && self.eye == self.look_at || self.up_vector == Some(DVec3::ZERO) {
            return Err(Problem::new(Code::Usage, "--eye and --target must differ, and --up-vector must not be zero"));
        }
        let mut realm = Realm::new(1, app_context.library.atlas(target)?);
        let atlas = realm.atlas.clone();
        warn(&atlas.notes);
        let layer = atlas.layer(&self.layer.as_deref().map_or(atlas.main.clone(), SpaceId::from)).ok_or_else(|| {
            let keys: Vec<&str> = atlas.layers().iter().map(|layer| &*layer.key.0).collect();
            Problem::new(Code::Usage, format!("--layer must be one of {keys:?}"))
        })?;
        let background = DVec3::from(self.background).as_vec3();
        let budget = self.budget;
        let make_scene = |realm, scene_states, frame| StaticScene {
            realm,
            layer: layer.key.clone(),
            scene_states,
            base: Frame { background, budget, ..frame },
            start_secs: self.time,
        };
        if !self.raw {
            load_in_sight(app_context, &mut realm, &layer.key, budget)?;
            let camera = self.camera(app_context, realm.spawn(&layer.key).unwrap_or_default(), DAffine3::IDENTITY);
            let scene_states = load_objects(app_context, &realm);
            return Ok(make_scene(realm, Some(scene_states), Frame::new(camera, None)));
        }
        let splat = app_context.library.space_def(&atlas.map_of(layer))?.layer.splat;
        let is_retouched = splat.as_ref().is_some_and(|splat| splat.is_retouched());
        let (cloud, camera) = if self.eye.is_some() && self.look_at.is_some() && !is_retouched {
            // The camera is given in the file's frame, so the capture's up, scale and spawn need not be detected.
            let bar = ProgressBar::new();
            let cloud = splat.map(|splat| {
                app_context
                    .library
                    .lod_tree(splat.url_to_show(budget), budget.is_some(), &|stage, done| bar.show_stage(stage, done))
            });
            (cloud.transpose()?.map(Arc::new), self.camera(app_context, Pose::default(), DAffine3::IDENTITY))
        } else {
            let place = app_context.load(&atlas.map_of(layer), budget)?;
            let file_from_space = place.transform.to_affine().inverse();
            let camera = self.camera(app_context, layer.spawn.unwrap_or(place.spawn), file_from_space);
            (place.splats, camera)
        };
        let instance = cloud.map(|cloud| Instance::new(cloud, DAffine3::IDENTITY));
        Ok(make_scene(realm, None, Frame::new(camera, instance)))
    }

    /// Makes the camera from the flags. Whatever they leave out is as for a visitor at `spawn`.
    fn camera(&self, app_context: &AppContext, spawn: Pose, scene_from_space: DAffine3) -> Camera {
        let spawn_eye = spawn.position + DVec3::Y * app_context.settings.visitor.eye_height;
        let eye = self.eye.unwrap_or(scene_from_space.transform_point3(spawn_eye));
        let gaze = self.look_at.map_or(scene_from_space.transform_vector3(spawn.gaze()), |target| target - eye);
        let default_up = if self.eye.is_some() { DVec3::Y } else { scene_from_space.transform_vector3(DVec3::Y) };
        let up = self.up_vector.unwrap_or(default_up);
        let mut camera = Camera {
            near: self.near as f32,
            sees_ghosts: self.ghosts,
            ..Camera::looking(eye, gaze, up, self.fov as f32, self.size.unwrap_or(Eyes::default().size))
                .in_slice(spawn.slice4)
        };
        if let Some([fx, fy, cx, cy]) = self.intrinsics {
            camera.focal = DVec2::new(fx, fy).as_vec2();
            camera.centre = DVec2::new(cx, cy).as_vec2();
        }
        camera
    }
}

/// Loads the layer `first` and the layers that can be seen through its doors, which would otherwise be drawn shut. The
/// nearest are loaded first. Only a failure of `first` is an error.
fn load_in_sight(app_context: &AppContext, realm: &mut Realm, first: &SpaceId, budget: Option<u64>) -> Result<()> {
    let mut queue = VecDeque::from([(first.clone(), 0)]);
    while let Some((name, doors_deep)) = queue.pop_front() {
        let Some(layer) = realm.atlas.layer(&name).filter(|layer| !realm.spaces.contains_key(&layer.key)) else {
            continue;
        };
        let mut key = layer.key.clone();
        let place = match app_context.load_shared(realm, &realm.atlas.map_of(layer), budget) {
            Ok(place) => place,
            Err(problem) if doors_deep == 0 => return Err(problem),
            Err(problem) => {
                warn([&problem.clone().into_warning()]);
                realm.set_residency(key, Residency::Failed(problem.into()));
                continue;
            }
        };
        // Later links may name a linked space by its own id.
        if doors_deep > 0
            && let Some(id) = own_id(&place.space_def)
            && realm.adopt_id(&key, id)
        {
            key = id.clone();
        }
        realm.set_residency(key.clone(), Residency::Ready(place));
        if doors_deep < SIGHT_DOORS {
            queue.extend(realm.seen_from(&key).map(|beyond| (beyond.clone(), doors_deep + 1)));
        }
    }
    Ok(())
}

/// Loads the objects of every loaded space, and prints their problems as warnings.
fn load_objects(app_context: &AppContext, realm: &Realm) -> BTreeMap<SpaceId, SceneState> {
    let places = realm.spaces.keys().filter_map(|space| Some((space, realm.place(space)?)));
    let scene_states = BTreeMap::from_iter(
        places.map(|(space, place)| (space.clone(), app_context.library.furnish(place.object_defs()))),
    );
    for asset in scene_states.values().flat_map(|scene_state| scene_state.assets.values()) {
        match &**asset {
            Ok(asset) => warn(&asset.notes),
            Err(problem) => warn([&problem.clone().into_warning()]),
        }
    }
    scene_states
}

fn size(text: &str) -> Result<UVec2, String> {
    let side = |text: &str| text.trim().parse().ok().filter(|side| (1..=MAX_SIDE).contains(side));
    let size =
        text.split_once(['x', 'X', '×']).and_then(|(width, height)| Some(UVec2::new(side(width)?, side(height)?)));
    size.ok_or_else(|| format!("expected a size such as 1280x720, with sides of 1 to {MAX_SIDE}"))
}

fn intrinsics(text: &str) -> Result<[f64; 4], String> {
    let intrinsics @ [fx, fy, _, _] = numbers(text, -1e7, 1e7)?;
    if fx.min(fy) >= 0.01 { Ok(intrinsics) } else { Err("the focal lengths must be positive".to_owned()) }
}
