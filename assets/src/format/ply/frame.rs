//! Finds hints about a capture's frame in a PLY file's body: a single photo's camera, or survey coordinates.

use enfilade_messages::Result;
use glam::{DAffine3, DVec3};

use super::header::PlyHeader;
use super::table::Table;
use crate::format::{BATCH_SPLATS, Batch, Capture};
use crate::hints::{CameraPose, Hints, affine_from_rows, survey_hints};
use crate::source::Blob;

/// Returns the hints that the body declares. A damaged body gives none; decoding reports any damage to the splats.
pub(super) fn declared_hints(file: &Blob, ply: &PlyHeader, capture: &Capture) -> Option<Hints> {
    if let Some(camera) = photo_camera(file, ply) {
        // SHARP predicts metric depth.
        return Some(Hints { cameras: vec![camera], first_view: Some(camera), ..Hints::declared(camera.up, 1.0) });
    }
    let hints = survey_hints(&sample_positions(capture).ok()?)?;
    Some(Hints { exporter: capture.header.hints.exporter, ..hints })
}

/// The camera that Apple's SHARP stores after the vertices, with one row for each entry of its matrices.
fn photo_camera(file: &Blob, ply: &PlyHeader) -> Option<CameraPose> {
    let count = ply.element("extrinsic")?.count;
    if ply.element("intrinsic").is_none() || !matches!(count, 12 | 16) {
        return None;
    }
    let table = Table::open(file, ply, "extrinsic").ok()?;
    let column = table.find("extrinsic")?;
    let bytes = table.read(0..table.len()).ok()?;
    let entries: Vec<f64> = table.rows(&bytes).map(|row| column.get_f64(row)).collect();
    let stored = affine_from_rows(entries.as_chunks().0)?;
    // The older layout, of three rows, has its rotation transposed.
    let matrix3 = if count == 12 { stored.matrix3.transpose() } else { stored.matrix3 };
    let camera_from_file = DAffine3 { matrix3, ..stored };
    CameraPose::from_opencv(camera_from_file.inverse())
}

/// Some positions in the file frame, from several parts of the file because its rows may be sorted by place.
fn sample_positions(capture: &Capture) -> Result<Vec<DVec3>> {
    const RUNS: usize = 4;
    const RUN_ROWS: usize = 128;
    let mut positions = Vec::new();
    for part in &capture.parts {
        let rows = part()?;
        let stride = rows.len().div_ceil(RUNS * BATCH_SPLATS).max(1) * BATCH_SPLATS;
        for start in (0..rows.len()).step_by(stride) {
            let mut batch = Batch::new(capture.header.sh_degree);
            rows.decode(start..rows.len().min(start + RUN_ROWS), &mut batch)?;
            batch.clean();
            positions.extend(batch.splats().iter().map(|splat| capture.header.origin + splat.position.as_dvec3()));
        }
    }
    Ok(positions)
}
