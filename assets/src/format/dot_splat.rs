//! `.splat`: 32 bytes a splat, with no header.

use std::ops::Range;

use enfilade_messages::Result;
use enfilade_messages::splat::Splat;
use glam::Quat;

use super::{Batch, Capture, Header, Rows, quat_wxyz, ready, unit_byte};
use crate::bytes::{array, vec3, vec3_at};
use crate::limits;
use crate::source::Blob;

const ROW_BYTES: usize = 32;

/// Whether most of the first rows have positive scales and, unless the file's name vouches for it, unit rotations.
pub(super) fn resembles(head: &[u8], is_named_so: bool) -> bool {
    let rows = head.as_chunks::<ROW_BYTES>().0;
    let plausible = rows.iter().filter(|row| {
        let scale = vec3_at(*row, 12);
        let is_unit = (rotation(*row).length() - 1.0).abs() < 0.05;
        **row != [0; ROW_BYTES] && !scale.to_array().iter().any(|&s| s < 0.0) && (is_named_so || is_unit)
    });
    2 * plausible.count() > rows.len()
}

pub(super) fn open(file: Blob) -> Result<Capture> {
    let count = limits::splat_count(file.size().div_ceil(ROW_BYTES as u64))?;
    let rows = DotSplat(file.slice(0, (count * ROW_BYTES) as u64)?);
    Ok(Capture::new(Header::new("splat", count, 0), vec![ready(rows)]))
}

struct DotSplat(Blob);

impl Rows for DotSplat {
    fn len(&self) -> usize {
        self.0.size() as usize / ROW_BYTES
    }

    fn decode(&self, rows: Range<usize>, batch: &mut Batch) -> Result<()> {
        let bytes = self.0.read_range((rows.start * ROW_BYTES) as u64, (rows.len() * ROW_BYTES) as u64)?;
        for row in bytes.chunks_exact(ROW_BYTES) {
            batch.push(Splat {
                position: vec3_at(row, 0),
                scale: vec3_at(row, 12),
                rotation: rotation(row),
                opacity: unit_byte(row[27]),
                dc: Splat::dc_of(vec3(|channel| unit_byte(row[24 + channel]))),
            });
        }
        Ok(())
    }
}

fn rotation(row: &[u8]) -> Quat {
    quat_wxyz(array(row, 28).map(|byte| (f32::from(byte) - 128.0) / 128.0))
}
