//! Decodes a PLY file that is a plain point cloud, making a round splat of each point.

use std::ops::Range;

use enfilade_messages::Result;
use glam::DVec3;

use super::extras::ExtraColumns;
use super::header::Scalar;
use super::survey_origin;
use super::table::{Column, Table, triple};
use super::vertices::position;
use crate::format::points::{self, SAMPLE};
use crate::format::{BATCH_SPLATS, Batch, Capture, Header, Rows, ready};
use crate::hints::Hints;

const COLOUR_NAMES: [[&str; 3]; 3] =
    [["red", "green", "blue"], ["r", "g", "b"], ["diffuse_red", "diffuse_green", "diffuse_blue"]];

pub(super) fn open(table: Table) -> Result<Capture> {
    let xyz = table.require(["x", "y", "z"])?;
    let origin = survey_origin(&table, xyz)?;
    let colour = COLOUR_NAMES.into_iter().find_map(|names| table.require(names).ok());

    let mut sample = Vec::new();
    let mut brightest = 0.0_f32;
    let mut random = fastrand::Rng::with_seed(0);
    for start in (0..table.len()).step_by(BATCH_SPLATS) {
        let bytes = table.read(start..table.len().min(start + BATCH_SPLATS))?;
        for row in table.rows(&bytes).filter(|_| random.u64(..table.len() as u64) < SAMPLE) {
            sample.extend(Some(position(&xyz, row, origin)).filter(|point| point.is_finite()));
            brightest = brightest.max(colour.map_or(0.0, |columns| triple(&columns, row).max_element()));
        }
    }
    // Files hold 0..1, bytes or 16-bit values, in columns of almost any type.
    let white = match colour.map(|[red, ..]| red.declared) {
        Some(Scalar::F16 | Scalar::F32 | Scalar::F64) if brightest <= 2.0 => 1.0,
        _ if brightest <= 255.0 => 255.0,
        _ => 65535.0,
    };
    let colour_names = COLOUR_NAMES.iter().find(|&&names| table.require(names).is_ok());
    let extra = ExtraColumns::of(&table, colour_names.map_or(&[], |names| names));
    let header = Header {
        origin,
        hints: Hints::of_format(DVec3::Z),
        extras: extra.describe(&table),
        ..Header::new("ply", table.len(), 0)
    };
    let radius = points::radius(&sample, table.len());
    Ok(Capture::new(header, vec![ready(Points { table, origin, xyz, colour, white, radius, extra })]))
}

struct Points {
    table: Table,
    origin: DVec3,
    xyz: [Column; 3],
    colour: Option<[Column; 3]>,
    white: f32,
    radius: f32,
    extra: ExtraColumns,
}

impl Rows for Points {
    fn len(&self) -> usize {
        self.table.len()
    }

    fn decode(&self, rows: Range<usize>, batch: &mut Batch) -> Result<()> {
        let bytes = self.table.read(rows.clone())?;
        self.extra.copy(&self.table, rows, &bytes, batch)?;
        for row in self.table.rows(&bytes) {
            let colour = self.colour.map_or(points::GREY, |columns| triple(&columns, row) / self.white);
            batch.push(points::splat(position(&self.xyz, row, self.origin), self.radius, colour));
        }
        Ok(())
    }
}
