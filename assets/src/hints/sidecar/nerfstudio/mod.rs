//! nerfstudio's cameras, which pass through three frames.
//!
//! The *original* frame is COLMAP's or the phone's. `ns-process-data` turns it by `applied_transform` into the *saved*
//! frame of `transforms.json`. Training then levels, centres and scales the poses, and `ns-export` writes splats, point
//! clouds and cameras in that *model* frame. `dataparser_transforms.json` leads from the original frame to the model's.

mod run;

use enfilade_messages::Result;
use glam::DAffine3;
pub(super) use run::Run;
use serde::Deserialize;

use super::{Folder, invalid_pose};
use crate::hints::{CameraPose, affine_from_rows};
use crate::json;
use crate::source::Blob;

/// A `transforms.json`.
#[derive(Deserialize)]
struct Transforms {
    frames: Vec<Frame>,
    applied_transform: Option<Vec<[f64; 4]>>,
    applied_scale: Option<f64>,
}

/// A camera with OpenGL's axes.
#[derive(Deserialize)]
struct Frame {
    /// `ns-export cameras` uses the shorter name.
    #[serde(alias = "transform")]
    transform_matrix: Vec<[f64; 4]>,
}

/// The cameras that `ns-export cameras` left in `folder`, in the model frame.
pub(super) fn exported_cameras(folder: &Folder) -> Result<Vec<CameraPose>> {
    let Some(file) = folder.open_with_key("transforms_train.json", &["transform"])? else { return Ok(Vec::new()) };
    let frames: Vec<Frame> = json::read(&file)?;
    poses(&file, &frames, DAffine3::IDENTITY)
}

/// The cameras of the dataset in `folder`, in the saved frame, which other trainers keep.
pub(super) fn dataset_cameras(folder: &Folder) -> Result<Vec<CameraPose>> {
    let Some(file) = open_transforms(folder)? else { return Ok(Vec::new()) };
    let transforms: Transforms = json::read(&file)?;
    poses(&file, &transforms.frames, DAffine3::IDENTITY)
}

/// A dataset in the layout of NeRF's Blender scenes has a file for each split.
fn open_transforms(dataset: &Folder) -> Result<Option<Blob>> {
    let name = if dataset.has("transforms.json") { "transforms.json" } else { "transforms_train.json" };
    dataset.open_with_key(name, &["transform_matrix"])
}

fn poses(file: &Blob, frames: &[Frame], file_from_world: DAffine3) -> Result<Vec<CameraPose>> {
    let pose = |(index, frame): (usize, &Frame)| {
        affine_from_rows(&frame.transform_matrix)
            .and_then(|world_from_camera| CameraPose::from_opengl(file_from_world * world_from_camera))
            .ok_or_else(|| invalid_pose(format!("frames[{index}]")).in_file(file.name()))
    };
    frames.iter().enumerate().map(pose).collect()
}
