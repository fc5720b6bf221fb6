//! Decodes the PLY that trainers write, which has one row of named properties for each splat.

use std::ops::Range;

use enfilade_messages::Result;
use enfilade_messages::maths::PortableMaths;
use enfilade_messages::splat::{Filter, Splat};
use glam::{DVec3, Vec3};

use super::extras::ExtraColumns;
use super::header::Scalar;
use super::table::{Column, Table, triple};
use super::{harmonics, survey_origin};
use crate::bytes::vec3;
use crate::format::{Batch, Capture, Header, Rows, quat_wxyz, ready, sigmoid};

/// Mip-Splatting and its forks keep the width of their smoothing filter here, and apply it only when they draw.
const SMOOTHING: &str = "filter_3D";

pub(super) fn open(mut table: Table) -> Result<Capture> {
    // A quaternion has negative parts, so unsigned ones can only be the bits of floats.
    if table.find("rot_0").is_some_and(|column| column.declared == Scalar::U16) {
        table.take_ushorts_as_halves();
    }
    let position = table.require(["x", "y", "z"])?;
    let origin = survey_origin(&table, position)?;
    let (sh, sh_degree) = harmonics(&table)?;
    let [scale_x, scale_y] = table.require(["scale_0", "scale_1"])?;
    let opacity = match table.find("opacity_linear") {
        Some(column) => Opacity::Linear(column),
        None => Opacity::Logit(table.require(["opacity"])?[0]),
    };
    let colour = match table.require(["f_dc_0", "f_dc_1", "f_dc_2"]) {
        Ok(columns) => Colour::Coefficients(columns),
        Err(missing) => {
            let columns = table.require(["red", "green", "blue"]).or(table.require(["r", "g", "b"]));
            let columns = columns.map_err(|_| missing.clone())?;
            let white = match columns[0].declared {
                Scalar::U8 => 255.0,
                Scalar::U16 => 65535.0,
                Scalar::F16 | Scalar::F32 | Scalar::F64 => 1.0,
                _ => return Err(missing),
            };
            Colour::Rgb { columns, white }
        }
    };
    let smoothing = table.find(SMOOTHING);
    let filter = if smoothing.is_some() { Filter::Antialiased } else { Filter::Classic };
    let extra = ExtraColumns::of(&table, &[SMOOTHING]);
    let header =
        Header { origin, filter, extras: extra.describe(&table), ..Header::new("ply", table.len(), sh_degree) };
    let rows = Vertices {
        origin,
        position,
        log_scale: [Some(scale_x), Some(scale_y), table.find("scale_2")],
        rotation: table.require(["rot_0", "rot_1", "rot_2", "rot_3"])?,
        opacity,
        colour,
        sh,
        smoothing,
        extra,
        table,
    };
    Ok(Capture::new(header, vec![ready(rows)]))
}

enum Opacity {
    Logit(Column),
    Linear(Column),
}

enum Colour {
    Coefficients([Column; 3]),
    Rgb { columns: [Column; 3], white: f32 },
}

struct Vertices {
    table: Table,
    origin: DVec3,
    position: [Column; 3],
    /// Flat (2DGS) splats have no third scale.
    log_scale: [Option<Column>; 3],
    rotation: [Column; 4],
    opacity: Opacity,
    colour: Colour,
    sh: Vec<[Column; 3]>,
    smoothing: Option<Column>,
    extra: ExtraColumns,
}

/// Reads a row's position, subtracting `origin` before narrowing to `f32`.
pub(super) fn position(columns: &[Column; 3], row: &[u8], origin: DVec3) -> Vec3 {
    vec3(|axis| (columns[axis].get_f64(row) - origin[axis]) as f32)
}

impl Rows for Vertices {
    fn len(&self) -> usize {
        self.table.len()
    }

    fn decode(&self, rows: Range<usize>, batch: &mut Batch) -> Result<()> {
        let bytes = self.table.read(rows.clone())?;
        self.extra.copy(&self.table, rows, &bytes, batch)?;
        for row in self.table.rows(&bytes) {
            let splat = Splat {
                position: position(&self.position, row, self.origin),
                scale: vec3(|axis| self.log_scale[axis].map_or(0.0, |column| column.get(row).portable_exp())),
                rotation: quat_wxyz(self.rotation.map(|column| column.get(row))),
                opacity: match self.opacity {
                    Opacity::Logit(column) => sigmoid(column.get(row)),
                    Opacity::Linear(column) => column.get(row),
                },
                dc: match &self.colour {
                    Colour::Coefficients(columns) => triple(columns, row),
                    Colour::Rgb { columns, white } => Splat::dc_of(triple(columns, row) / white),
                },
            };
            let sh = batch.push(self.smoothing.map_or(splat, |width| smoothed(splat, width.get(row))));
            for (coefficient, columns) in sh.iter_mut().zip(&self.sh) {
                *coefficient = triple(columns, row);
            }
        }
        Ok(())
    }
}

/// A splat convolved with a round Gaussian of this `width`, which makes it larger and as much fainter.
fn smoothed(splat: Splat, width: f32) -> Splat {
    if width == 0.0 {
        return splat;
    }
    let scale = (splat.scale * splat.scale + width * width).map(f32::sqrt);
    Splat { scale, opacity: splat.opacity * (splat.scale / scale).element_product(), ..splat }
}
