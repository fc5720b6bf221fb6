//! The registered images of a COLMAP model. Their 2D points, which are nearly all of the file, are skipped.

use std::io::{self, BufRead, BufReader, Read};

use enfilade_messages::{Code, Problem, Result};
use glam::{DAffine3, DQuat, DVec3};

use super::{Folder, invalid_pose};
use crate::bytes::{array, u64_at};
use crate::format::corrupt;
use crate::hints::CameraPose;
use crate::limits;
use crate::source::Blob;

/// Where a dataset has its model: from the mapper, the undistorter, nerfstudio's `ns-process-data`, or loose.
const MODEL_FOLDERS: [&[&str]; 4] = [&["sparse", "0"], &["sparse"], &["colmap", "sparse", "0"], &[]];
/// The most bytes in an image's record, apart from its 2D points.
const MAX_RECORD_BYTES: u64 = 4096;

/// Appends a file's cameras to a list. After an error, the list has those that came before it.
type Reader = fn(&Blob, &mut Vec<CameraPose>) -> Result<()>;

/// The cameras of the model in `dataset`, in the model's frame.
pub(super) fn cameras(dataset: &Folder) -> Result<Vec<CameraPose>> {
    let formats: [(&str, Reader); 2] = [("bin", read_binary), ("txt", read_text)];
    for path in MODEL_FOLDERS {
        let Some(model) = path.iter().try_fold(dataset.clone(), |folder, name| folder.child(name)) else { continue };
        for (extension, read) in formats {
            let Some(file) = model.open(&format!("images.{extension}"))? else { continue };
            let mut cameras = Vec::new();
            let Err(problem) = read(&file, &mut cameras) else { return Ok(cameras) };
            // A loose file of this name that does not even begin with a camera is another program's.
            if !path.is_empty() || !cameras.is_empty() || model.has(&format!("cameras.{extension}")) {
                return Err(problem.in_file(file.name()));
            }
        }
    }
    Ok(Vec::new())
}

/// After a count, each image has its id, its pose, its camera's id, its name up to a zero byte, and its counted points.
fn read_binary(file: &Blob, cameras: &mut Vec<CameraPose>) -> Result<()> {
    const POSE_OFFSET: usize = 4;
    const NAME_OFFSET: usize = 64;
    const POINT_BYTES: u64 = 24;
    let count = u64_at(&file.read_range(0, 8)?, 0);
    limits::camera_count(count)?;
    let mut offset = 8;
    for number in 1..=count {
        let cut_short = || Problem::new(Code::Truncated, format!("it ends within image {number} of {count}"));
        let record = file.read_range(offset, MAX_RECORD_BYTES.min(file.size() - offset))?;
        let name = record.get(NAME_OFFSET..).ok_or_else(cut_short)?;
        let entries = std::array::from_fn(|index| f64::from_le_bytes(array(&record, POSE_OFFSET + 8 * index)));
        cameras.push(pose(entries).ok_or_else(|| invalid_pose(format!("image {number}")))?);

        let name_bytes = name.iter().position(|&byte| byte == 0).ok_or_else(cut_short)? + 1;
        let point_count = u64::from_le_bytes(*name[name_bytes..].first_chunk().ok_or_else(cut_short)?);
        let points_offset = offset + (NAME_OFFSET + name_bytes + 8) as u64;
        offset = points_offset.saturating_add(point_count.saturating_mul(POINT_BYTES));
        if offset > file.size() {
            return Err(cut_short());
        }
    }
    Ok(())
}

/// Each image has a line with its id, its pose, its camera's id and its name, then a line of points that may be empty.
fn read_text(file: &Blob, cameras: &mut Vec<CameraPose>) -> Result<()> {
    limits::file_size(file.size(), limits::MAX_COLMAP_TEXT_BYTES, "COLMAP's text")?;
    let unreadable = |error: io::Error| Problem::new(Code::Unreadable, error.to_string());
    let mut reader = BufReader::with_capacity(1 << 18, file.clone());
    let mut line_number = 0_u64;
    loop {
        let mut bytes = Vec::new();
        if reader.by_ref().take(MAX_RECORD_BYTES).read_until(b'\n', &mut bytes).map_err(unreadable)? == 0 {
            return Ok(());
        }
        line_number += 1;
        if bytes.len() as u64 == MAX_RECORD_BYTES {
            return Err(corrupt("it is too long to be an image's line").at(format!("line {line_number}")));
        }
        let line = enfilade_files::text::lossy(&bytes);
        let line = line.trim();
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        cameras.push(parse_pose(line).ok_or_else(|| invalid_pose(format!("line {line_number}")))?);
        limits::camera_count(cameras.len() as u64)?;
        reader.skip_until(b'\n').map_err(unreadable)?;
        line_number += 1;
    }
}

fn parse_pose(line: &str) -> Option<CameraPose> {
    let words: Vec<&str> = line.split_whitespace().collect();
    let [_id, entries @ .., _camera_id] = words.first_chunk::<9>()?;
    let entries: Vec<f64> = entries.iter().map(|word| word.parse().ok()).collect::<Option<_>>()?;
    pose(entries.try_into().ok()?)
}

/// COLMAP stores the transform from the world to the camera, as a unit quaternion and a translation.
fn pose([qw, qx, qy, qz, tx, ty, tz]: [f64; 7]) -> Option<CameraPose> {
    let rotation = DQuat::from_xyzw(qx, qy, qz, qw);
    if !(0.9..1.1).contains(&rotation.length()) {
        return None;
    }
    let camera_from_world = DAffine3::from_rotation_translation(rotation.normalize(), DVec3::new(tx, ty, tz));
    CameraPose::from_opencv(camera_from_world.inverse())
}
