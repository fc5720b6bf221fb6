//! The `cameras.json` of Inria's original trainer, which its forks and OpenSplat write too.

use enfilade_messages::Result;
use glam::{DAffine3, DMat3, DVec3};
use serde::Deserialize;

use super::{Folder, Location, invalid_pose};
use crate::hints::CameraPose;
use crate::json;

const FILE: &str = "cameras.json";

/// A camera with OpenCV's axes, in the frame of the splats.
#[derive(Deserialize)]
struct Camera {
    position: DVec3,
    /// The rows of the rotation from the camera to the world.
    rotation: [[f64; 3]; 3],
}

/// The cameras beside the capture, or in the model folder above it.
pub(super) fn cameras(location: &Location) -> Result<Vec<CameraPose>> {
    if location.owns_folder && location.folder.has(FILE) {
        return read(&location.folder);
    }
    // The trainer saves to MODEL/point_cloud/iteration_N, so every capture there was made from that model.
    if is_checkpoint(&location.folder)
        && let Some(model) = location.folder.ancestors().take(3).find(|folder| !is_checkpoint(folder))
    {
        return read(&model);
    }
    Ok(Vec::new())
}

fn is_checkpoint(folder: &Folder) -> bool {
    folder.name() == "point_cloud" || folder.name().starts_with("iteration_")
}

fn read(folder: &Folder) -> Result<Vec<CameraPose>> {
    let Some(file) = folder.open_with_key(FILE, &["img_name"])? else { return Ok(Vec::new()) };
    let cameras: Vec<Camera> = json::read(&file)?;
    let pose = |(index, camera): (usize, &Camera)| {
        let rotation = DMat3::from_cols_array_2d(&camera.rotation).transpose();
        CameraPose::from_opencv(DAffine3::from_mat3_translation(rotation, camera.position))
            .ok_or_else(|| invalid_pose(format!("[{index}]")).in_file(file.name()))
    };
    cameras.iter().enumerate().map(pose).collect()
}
