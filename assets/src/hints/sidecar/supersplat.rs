//! The `settings.json` that SuperSplat and splat-transform export with the SuperSplat viewer.

use enfilade_messages::Result;
use glam::DVec3;
use serde::Deserialize;
use serde_json::Value;

use super::Folder;
use crate::format::corrupt;
use crate::hints::CameraPose;
use crate::json;

const FILE: &str = "settings.json";

/// The viewer turns the splats by 180° about Z, and its cameras are in that turned frame.
const FILE_FROM_VIEWER: DVec3 = DVec3::new(-1.0, -1.0, 1.0);
/// The direction in the file that the viewer shows as up.
pub(super) const UP: DVec3 = DVec3::NEG_Y;
/// What splat-transform writes for every capture when it is given no settings.
const PLACEHOLDER: View = View { position: DVec3::new(2.0, 2.0, -2.0), target: DVec3::ZERO };

#[derive(Deserialize, PartialEq)]
struct View {
    position: DVec3,
    target: DVec3,
}

/// The viewer's initial camera, if its author chose one.
pub(super) fn first_view(folder: &Folder) -> Result<Option<CameraPose>> {
    let Some(file) = folder.open_with_key(FILE, &["camera", "cameras"])? else { return Ok(None) };
    let settings: Value = match json::read(&file) {
        Ok(settings) => settings,
        // Many programs have a settings.json, and damage to theirs is no concern here.
        Err(_) if folder.open_with_key(FILE, &["animTracks", "startAnim", "initial"])?.is_none() => return Ok(None),
        Err(problem) => return Err(problem),
    };
    let (field, camera) = if settings["version"] == 2 && settings["cameras"].is_array() {
        ("cameras[0].initial", &settings["cameras"][0]["initial"])
    } else if settings["background"].is_object() {
        // Version 1 has no version number, but always has a background.
        ("camera", &settings["camera"])
    } else {
        return Ok(None);
    };
    if camera["position"].is_null() || camera["target"].is_null() {
        return Ok(None);
    }
    let view = View::deserialize(camera).map_err(|error| corrupt(error.to_string()).at(field).in_file(file.name()))?;
    if view == PLACEHOLDER {
        return Ok(None);
    }
    let position = FILE_FROM_VIEWER * view.position;
    let target = FILE_FROM_VIEWER * view.target;
    Ok(CameraPose::looking(position, target - position, UP))
}
