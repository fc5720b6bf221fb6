//! Opens the three kinds of PLY file: trained splats, PlayCanvas's compressed splats, and plain point clouds.

mod compressed;
mod extras;
mod frame;
mod header;
mod lists;
mod other_elements;
mod points;
mod row_reader;
mod table;
mod vertices;

use enfilade_messages::Result;
use enfilade_messages::maths::sort_by_float;
use enfilade_messages::splat::{Filter, sh_count};
pub use extras::Extras;
use glam::DVec3;
use header::PlyHeader;
pub use other_elements::OtherElements;
use table::{Column, Table};

use super::points::FAR;
use super::{Capture, corrupt, unsupported};
use crate::source::Blob;

pub(super) fn open(file: &Blob) -> Result<Capture> {
    let ply = PlyHeader::read(file)?;
    if ply.element("codebook_centers").is_some() {
        return Err(unsupported("it is a palette-coded (\"reduced 3DGS\") PLY; export it without quantisation"));
    }
    let vertex = Table::open(file, &ply, "vertex")?;
    let mut capture = if vertex.find("packed_position").is_some() {
        compressed::open(file, &ply, vertex)?
    } else if vertex.find("scale_0").is_some() || vertex.find("rot_0").is_some() {
        vertices::open(vertex)?
    } else if ply.element("face").is_some_and(|faces| faces.count > 0) {
        return Err(unsupported("it is a triangle mesh, not splats or a point cloud"));
    } else {
        points::open(vertex)?
    };
    if ply.comments.iter().any(|comment| says_antialiased(comment)) {
        capture.header.filter = Filter::Antialiased;
    }
    capture.header.extras.lines = ply.free_lines.clone();

    capture.header.hints.read_comments(ply.comments.iter().map(String::as_str));
    if let Some(hints) = frame::declared_hints(file, &ply, &capture) {
        capture.header.hints = hints;
    }
    capture.header.extras.elements = OtherElements::of(file, ply, &["vertex", "chunk", "sh"]);
    Ok(capture)
}

/// Whether a comment is Brush's or Postshot's mark of an antialiased capture.
fn says_antialiased(comment: &str) -> bool {
    matches!(comment.to_lowercase().replace(' ', "").as_str(), "splatrendermode:mip" | "postshot.anti_aliasing=1")
}

/// The `f_rest_*` columns, as the red, green and blue of each coefficient, and the degree that they make.
fn harmonics(table: &Table) -> Result<(Vec<[Column; 3]>, u8)> {
    let columns: Vec<Column> = (0..).map_while(|index| table.find(&format!("f_rest_{index}"))).collect();
    let degree = (0..=4).find(|&degree| 3 * sh_count(degree) == columns.len()).ok_or_else(|| {
        corrupt(format!("it has {} f_rest properties, where harmonics need 9, 24, 45 or 72", columns.len()))
    })?;
    let count = sh_count(degree);
    Ok(((0..count).map(|k| [0, 1, 2].map(|channel| columns[channel * count + k])).collect(), degree))
}

/// Returns an origin among the first positions if they cluster too far from zero for `f32`, and otherwise zero.
fn survey_origin(table: &Table, xyz: [Column; 3]) -> Result<DVec3> {
    if !xyz.iter().any(Column::is_wider_than_f32) {
        return Ok(DVec3::ZERO);
    }
    let bytes = table.read(0..table.len().min(super::BATCH_SPLATS))?;
    let mut positions: Vec<DVec3> =
        table.rows(&bytes).map(|row| DVec3::from(xyz.map(|c| c.get_f64(row)))).filter(|p| p.is_finite()).collect();
    // The origin is at the median, so that one stray point cannot move it.
    sort_by_float(&mut positions, |position| position.length_squared());
    let typical = positions.get(positions.len() / 2).copied().unwrap_or_default();
    let near_it = positions.iter().filter(|position| position.distance(typical) < typical.length() / 4.0).count();
    Ok(if typical.abs().max_element() > FAR && 2 * near_it > positions.len() { typical.round() } else { DVec3::ZERO })
}
