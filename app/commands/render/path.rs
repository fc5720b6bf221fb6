//! Turns `--path` into a camera for each frame, from a cinematic or from a file of camera poses.

use enfilade_assets::{Library, json, suggest};
use enfilade_core::agent::MAX_SIDE;
use enfilade_messages::definition::{Cinematic, Keyframe};
use enfilade_messages::{Code, Problem, Result};
use enfilade_render::Camera;
use glam::{DAffine3, DVec3, Vec2};
use serde::Deserialize;

use super::Args;
use super::shots::{Lens, Shot};
use crate::output::warn;
use crate::view::StaticScene;

const MAX_FRAMES: f64 = 1e6;

/// A file that `--path` names: one cinematic, several, a `transforms.json`, or a path from nerfstudio's viewer.
#[derive(Default, Deserialize)]
#[serde(default, expecting = "a cinematic, a file of them, or a transforms.json")]
struct PathFile {
    #[serde(rename = "cameraKeyframes")]
    keyframes: Vec<Keyframe>,
    cinematics: Vec<Cinematic>,
    #[serde(alias = "camera_path")]
    frames: Vec<Shot>,
    #[serde(flatten)]
    lens: Lens,
}

/// Returns a camera for each frame. `path` is the id of one of the space's own cinematics, or else a file.
pub(super) fn cameras(library: &Library, scene: &StaticScene, path: &str, args: &Args) -> Result<Vec<Camera>> {
    let own_cinematics = scene.realm.place(&scene.layer).map_or(&[][..], |place| &place.object_defs().cinematics);
    let named = |all: &[Cinematic], id: &str| {
        let advice = || format!("there is no cinematic {id:?}; {}", suggest(id, all.iter().map(|it| &*it.id)));
        all.iter().find(|it| it.id == id).cloned().ok_or_else(|| Problem::new(Code::Dangling, advice()))
    };
    let file = match (named(own_cinematics, path), library.files.open(path)) {
        (Ok(cinematic), _) => return cameras_along(&cinematic, scene.base.camera, args.fps),
        // A name that does not look like a path was probably meant as an id.
        (Err(unknown), Err(_)) if !path.contains(['.', '/', '\\']) => return Err(unknown),
        (_, file) => file?,
    };
    let PathFile { keyframes, cinematics, frames, lens } = match json::read::<serde_json::Value>(&file)? {
        serde_json::Value::Array(_) => PathFile { frames: json::read(&file)?, ..PathFile::default() },
        _ => json::read(&file)?,
    };
    let read = || {
        let capture =
            scene.realm.atlas.layer(&scene.layer).map(|layer| library.space_def(&scene.realm.atlas.map_of(layer)));
        let capture = capture.transpose()?.and_then(|space_def| space_def.layer.splat);
        let mut scene_from_poses = scene.scene_from_file();
        // A trainer may have moved and scaled a dataset's frame, so its poses need one more transform.
        if let Some(capture) = capture.filter(|_| frames.first().is_some_and(Shot::is_of_dataset)) {
            let mut notes = Vec::new();
            scene_from_poses *= library.file_from_dataset(&capture.url, &file, &mut notes)?;
            warn(&notes);
        }
        let camera_of = |(index, shot): (usize, &Shot)| {
            shot.camera(lens, scene_from_poses, scene, args).map_err(|problem| problem.at(format!("frames[{index}]")))
        };
        let cinematic = match (&args.cinematic, cinematics.first()) {
            _ if !frames.is_empty() => return frames.iter().enumerate().map(camera_of).collect(),
            (Some(id), _) => named(&cinematics, id)?,
            (None, Some(first)) => first.clone(),
            (None, None) => {
                Cinematic { id: String::new(), timecode: None, camera_keyframes: keyframes, dialogue_cues: Vec::new() }
            }
        };
        cameras_along(&cinematic, scene.base.camera, args.fps)
    };
    read().map_err(|problem| problem.in_file(path))
}

/// Samples a cinematic at `fps`, from its start to its end inclusive. Each camera has the lens of `template`.
fn cameras_along(cinematic: &Cinematic, template: Camera, fps: f64) -> Result<Vec<Camera>> {
    let keyframes = &cinematic.camera_keyframes;
    let last = (cinematic.seconds() * fps).round();
    if keyframes.len() < 2 || !keyframes.is_sorted_by(|a, b| a.time < b.time) || keyframes[0].time < 0.0 {
        return Err(Problem::new(
            Code::Invalid,
            "it needs \"frames\", or two \"cameraKeyframes\" or more, each later than the last",
        ));
    } else if last >= MAX_FRAMES {
        return Err(Problem::new(
            Code::TooLarge,
            format!("that would be {last} frames, and the limit is {MAX_FRAMES}"),
        ));
    }
    let shots = (0..=last as u32).filter_map(|index| cinematic.at(f64::from(index) / fps));
    Ok(shots.map(|Keyframe { position, target, .. }| aimed(template, position, target - position, DVec3::Y)).collect())
}

fn aimed(template: Camera, eye: DVec3, gaze: DVec3, up: DVec3) -> Camera {
    Camera { scene_from_camera: Camera::looking(eye, gaze, up, 60.0, template.size).scene_from_camera, ..template }
}

impl Shot {
    /// Makes this shot's camera. What its own lens leaves out comes from the `shared` one, and distortion is ignored.
    fn camera(&self, shared: Lens, scene_from_poses: DAffine3, scene: &StaticScene, args: &Args) -> Result<Camera> {
        let invalid = |message: &str| Problem::new(Code::Invalid, message);
        let file_from_camera = self.file_from_camera().ok_or_else(|| {
            invalid("it needs a transform_matrix of three rows or four, or a position and a rotation")
        })?;
        let pose = scene_from_poses * file_from_camera;
        let template = aimed(scene.base.camera, pose.translation, -pose.z_axis, pose.y_axis);
        let lens = |field: fn(Lens) -> Option<f32>| field(self.lens).or(field(shared));
        let size = lens(|it| it.w).zip(lens(|it| it.h)).map_or(template.size.as_vec2(), Vec2::from);
        let from_width = lens(|it| it.camera_angle_x).map(|radians| size.x / 2.0 / (radians / 2.0).tan());
        let from_height = lens(|it| it.fov).map(|degrees| size.y / 2.0 / (degrees.to_radians() / 2.0).tan());
        let Some(focal) = lens(|it| it.fl_x).or(from_width).or(from_height) else { return Ok(template) };
        let focal = Vec2::new(focal, lens(|it| it.fl_y).unwrap_or(focal));
        let centre = lens(|it| it.cx).zip(lens(|it| it.cy)).map_or(size / 2.0, Vec2::from);
        let drawn = args.view.size.unwrap_or(size.as_uvec2());
        if size.min_element() < 1.0 || drawn.max_element() > MAX_SIDE || !(0.01..1e7).contains(&focal.min_element()) {
            return Err(invalid(&format!(
                "its focal lengths must be positive, and its sides from 1 to {MAX_SIDE}; --size shrinks them"
            )));
        }
        Ok(Camera {
            size: drawn,
            focal: focal * drawn.as_vec2() / size,
            centre: centre * drawn.as_vec2() / size,
            ..template
        })
    }
}
