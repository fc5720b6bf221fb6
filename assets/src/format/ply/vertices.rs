//! The PLY that trainers write: one row of named properties for each splat.

use std::ops::Range;

use enfilade_messages::Result;
use enfilade_messages::splat::Splat;
use glam::{DVec3, Vec3};

use super::table::{Column, Table, triple};
use super::{harmonics, survey_origin};
use crate::bytes::vec3;
use crate::format::{Batch, Capture, Header, Rows, quat_wxyz, ready, sigmoid};

pub(super) fn open(table: Table) -> Result<Capture> {
    let position = table.require(["x", "y", "z"])?;
    let origin = survey_origin(&table, position)?;
    let (sh, sh_degree) = harmonics(&table)?;
    let [scale_x, scale_y] = table.require(["scale_0", "scale_1"])?;
    let opacity = match table.find("opacity_linear") {
        Some(column) => Opacity::Linear(column),
        None => Opacity::Logit(table.require(["opacity"])?[0]),
    };
    let header = Header { origin, ..Header::new("ply", table.len(), sh_degree) };
    let rows = Vertices {
        origin,
        position,
        log_scale: [Some(scale_x), Some(scale_y), table.find("scale_2")],
        rotation: table.require(["rot_0", "rot_1", "rot_2", "rot_3"])?,
        opacity,
        dc: table.require(["f_dc_0", "f_dc_1", "f_dc_2"])?,
        sh,
        table,
    };
    Ok(Capture::new(header, vec![ready(rows)]))
}

enum Opacity {
    Logit(Column),
    Linear(Column),
}

struct Vertices {
    table: Table,
    origin: DVec3,
    position: [Column; 3],
    /// Flat (2DGS) splats have no third scale.
    log_scale: [Option<Column>; 3],
    rotation: [Column; 4],
    opacity: Opacity,
    dc: [Column; 3],
    sh: Vec<[Column; 3]>,
}

/// A row's position, measured from `origin` before it is narrowed.
pub(super) fn position(columns: &[Column; 3], row: &[u8], origin: DVec3) -> Vec3 {
    vec3(|axis| (columns[axis].wide(row) - origin[axis]) as f32)
}

impl Rows for Vertices {
    fn len(&self) -> usize {
        self.table.len()
    }

    fn decode(&self, rows: Range<usize>, batch: &mut Batch) -> Result<()> {
        for row in self.table.rows(&self.table.read(rows)?) {
            let sh = batch.push(Splat {
                position: position(&self.position, row, self.origin),
                scale: vec3(|axis| self.log_scale[axis].map_or(0.0, |column| column.get(row).exp())),
                rotation: quat_wxyz(self.rotation.map(|column| column.get(row))),
                opacity: match self.opacity {
                    Opacity::Logit(column) => sigmoid(column.get(row)),
                    Opacity::Linear(column) => column.get(row),
                },
                dc: triple(&self.dc, row),
            });
            sh.iter_mut().zip(&self.sh).for_each(|(coefficient, columns)| *coefficient = triple(columns, row));
        }
        Ok(())
    }
}
