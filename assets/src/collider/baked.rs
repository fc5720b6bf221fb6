//! Reads and writes generated colliders as a file of their own, which is JSON compressed by zstd.

use std::io::Read;

use enfilade_messages::geometry::{FARTHEST, Pose};
use enfilade_messages::passage::Aperture;
use enfilade_messages::place::{Colliders, SolidBox};
use enfilade_messages::{Code, Problem, Result};
use glam::{DVec3, Quat, Vec3};
use serde::{Deserialize, Serialize};

use super::Generated;
use super::box_table::BoxTable;
use crate::format::corrupt;
use crate::limits;
use crate::source::Blob;

/// Version 2 adds the table of boxes. A file with none is written as version 1.
const VERSION: u32 = 2;
/// More boxes are written as a table, since a visitor waits for them. So many take about 80 kB as they are.
const MAX_EXACT_BOXES: usize = 4096;
/// This many bytes of JSON hold two million boxes.
const MAX_BYTES: u64 = 256 << 20;

/// The part of the file that every version has.
#[derive(Deserialize)]
struct Versioned {
    version: u32,
}

#[derive(Serialize, Deserialize)]
struct Baked {
    version: u32,
    origin: DVec3,
    spawn: Option<Pose>,
    /// Each box's centre, half size and rotation, and whether the box is a fence.
    boxes: Vec<(Vec3, Vec3, Quat, bool)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    plugs: Vec<DoorPlug>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    table: Option<BoxTable>,
}

/// How deeply a doorway is plugged. It is baked because a streamed set's coarsest level is too blurred to show it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DoorPlug {
    pub aperture: Aperture,
    pub depth: f64,
}

/// What a file of baked colliders holds.
#[derive(Default)]
pub struct Unbaked {
    pub generated: Generated,
    plugs: Vec<DoorPlug>,
}

impl Unbaked {
    /// The depth of a doorway's plug, unless the doorway has been added or moved since it was baked.
    pub(crate) fn plug_depth(&self, aperture: &Aperture) -> Option<f64> {
        const ROUNDING: f64 = 1e-6;
        let is_same = |plug: &&DoorPlug| {
            plug.aperture.space_from_own.abs_diff_eq(aperture.space_from_own, ROUNDING)
                && plug.aperture.half_size.abs_diff_eq(aperture.half_size, ROUNDING)
        };
        self.plugs.iter().find(is_same).map(|plug| plug.depth)
    }
}

pub fn bake(Generated { colliders, spawn }: &Generated, plugs: Vec<DoorPlug>) -> Vec<u8> {
    let table = (colliders.boxes.len() > MAX_EXACT_BOXES).then(|| BoxTable::of(&colliders.boxes)).flatten();
    let (version, exact) = if table.is_some() { (VERSION, [].as_slice()) } else { (1, colliders.boxes.as_slice()) };
    let boxes = exact.iter().map(|it| (it.centre, it.half_size, it.rotation, it.is_fence)).collect();
    let spawn = spawn.map(|(feet, yaw)| Pose::new(feet, yaw, 0.0));
    let text = serde_json::to_vec(&Baked { version, origin: colliders.origin, spawn, boxes, plugs, table });
    zstd::bulk::compress(&text.expect("it is plain data"), 15).expect("memory can be written")
}

pub(crate) fn unbake(file: &Blob) -> Result<Unbaked> {
    let damaged =
        |error: &dyn std::fmt::Display| corrupt(format!("it is not what `enfilade pack` makes of colliders: {error}"));
    limits::file_size(file.size(), MAX_BYTES, "colliders")?;
    let bytes = file.read_all()?;
    let mut text = Vec::new();
    let unzipped = zstd::Decoder::new(&*bytes).and_then(|zstd| zstd.take(MAX_BYTES).read_to_end(&mut text));
    unzipped.map_err(|error| damaged(&error))?;
    let Versioned { version } = serde_json::from_slice(&text).map_err(|error| damaged(&error))?;
    if version > VERSION {
        return Err(Problem::new(Code::Unsupported, "it is newer than this Enfilade reads; upgrade Enfilade"));
    }
    let Baked { origin, spawn, boxes, plugs, table, .. } =
        serde_json::from_slice(&text).map_err(|error| damaged(&error))?;
    let solid = |(centre, half_size, rotation, is_fence)| SolidBox { centre, half_size, rotation, is_fence };
    let mut boxes = Vec::from_iter(boxes.into_iter().map(solid));
    if let Some(table) = table {
        boxes.extend(table.boxes().ok_or_else(|| damaged(&"its table of boxes is not whole"))?);
    }
    let is_valid = |&SolidBox { centre, half_size, rotation, .. }: &SolidBox| {
        centre.length() + half_size.length() < 1e6 && half_size.min_element() >= 0.0 && rotation.is_normalized()
    };
    let are_plugs_valid = plugs.iter().all(|plug| (0.0..=1.0).contains(&plug.depth));
    if !(boxes.iter().all(is_valid)
        && are_plugs_valid
        && origin.length() < FARTHEST
        && spawn.is_none_or(|spawn| spawn.is_plausible()))
    {
        return Err(damaged(&"it has an impossible number"));
    }
    let colliders = Colliders { origin, boxes, meshes: Vec::new() };
    Ok(Unbaked { generated: Generated { colliders, spawn: spawn.map(|spawn| (spawn.position, spawn.yaw)) }, plugs })
}
