//! Decodes PlayCanvas's compressed PLY. A splat is four 32-bit words, quantised between bounds that each chunk of 256
//! shares.

use std::f32::consts::SQRT_2;
use std::ops::Range;

use enfilade_messages::Result;
use enfilade_messages::splat::{Splat, smallest_three};
use glam::Vec3;

use super::harmonics;
use super::header::PlyHeader;
use super::table::{Column, Table, triple};
use crate::format::{Batch, Capture, Header, Rows, corrupt, quat_wxyz, ready};
use crate::source::Blob;

const CHUNK_SPLATS: usize = 256;

pub(super) fn open(file: &Blob, ply: &PlyHeader, vertex: Table) -> Result<Capture> {
    let chunk = Table::open(file, ply, "chunk")?;
    let sh_table = ply.element("sh").map(|_| Table::open(file, ply, "sh")).transpose()?;
    let (sh, sh_degree) = sh_table.as_ref().map(harmonics).transpose()?.unwrap_or_default();
    if vertex.is_text() {
        return Err(corrupt("a compressed PLY must be binary"));
    }
    if chunk.len() < vertex.len().div_ceil(CHUNK_SPLATS) || sh_table.as_ref().is_some_and(|sh| sh.len() < vertex.len())
    {
        return Err(corrupt("its count of vertices is more than its chunks or harmonics cover"));
    }
    let bounds = |min, max| chunk.require(min).and_then(|min| Ok(ChunkBounds { min, max: chunk.require(max)? }));
    let header = Header::new("compressed-ply", vertex.len(), sh_degree);
    let rows = Compressed {
        position: bounds(["min_x", "min_y", "min_z"], ["max_x", "max_y", "max_z"])?,
        log_scale: bounds(
            ["min_scale_x", "min_scale_y", "min_scale_z"],
            ["max_scale_x", "max_scale_y", "max_scale_z"],
        )?,
        colour: bounds(["min_r", "min_g", "min_b"], ["max_r", "max_g", "max_b"]).ok(),
        words: vertex.require(["packed_position", "packed_scale", "packed_rotation", "packed_color"])?,
        chunk,
        vertex,
        sh_table,
        sh,
    };
    Ok(Capture::new(header, vec![ready(rows)]))
}

/// The columns of a chunk that bound one vector.
struct ChunkBounds {
    min: [Column; 3],
    max: [Column; 3],
}

impl ChunkBounds {
    fn at(&self, chunk: &[u8], fraction: Vec3) -> Vec3 {
        let min = triple(&self.min, chunk);
        min + fraction * (triple(&self.max, chunk) - min)
    }
}

struct Compressed {
    chunk: Table,
    position: ChunkBounds,
    log_scale: ChunkBounds,
    /// The bounds of colours. Early files have none, and store colours from 0 to 1.
    colour: Option<ChunkBounds>,
    vertex: Table,
    words: [Column; 4],
    sh_table: Option<Table>,
    sh: Vec<[Column; 3]>,
}

impl Rows for Compressed {
    fn len(&self) -> usize {
        self.vertex.len()
    }

    fn decode(&self, rows: Range<usize>, batch: &mut Batch) -> Result<()> {
        let chunks = self.chunk.read(rows.start / CHUNK_SPLATS..rows.end.div_ceil(CHUNK_SPLATS))?;
        let chunks = self.chunk.rows(&chunks).flat_map(|chunk| std::iter::repeat_n(chunk, CHUNK_SPLATS));
        let sh_bytes = self.sh_table.as_ref().map(|table| table.read(rows.clone())).transpose()?.unwrap_or_default();
        let mut sh_rows = self.sh_table.iter().flat_map(|table| table.rows(&sh_bytes));

        for (row, chunk) in self.vertex.rows(&self.vertex.read(rows)?).zip(chunks) {
            let [position, scale, rotation, colour] = self.words.map(|column| column.get_f64(row) as u32);
            let rgb = Vec3::from([24, 16, 8].map(|shift| fraction(colour >> shift, 8)));
            let smallest = [20, 10, 0].map(|shift| (fraction(rotation >> shift, 10) - 0.5) * SQRT_2);
            let sh = batch.push(Splat {
                position: self.position.at(chunk, fractions(position)),
                scale: self.log_scale.at(chunk, fractions(scale)).exp(),
                rotation: quat_wxyz(smallest_three::join((rotation >> 30) as usize, smallest)),
                opacity: fraction(colour, 8),
                dc: Splat::dc_of(self.colour.as_ref().map_or(rgb, |bounds| bounds.at(chunk, rgb))),
            });
            if let Some(row) = sh_rows.next() {
                for (out, columns) in sh.iter_mut().zip(&self.sh) {
                    *out = triple(columns, row).map(harmonic);
                }
            }
        }
        Ok(())
    }
}

/// The low `bits` of a word, from 0 to 1.
fn fraction(word: u32, bits: u32) -> f32 {
    let full = (1 << bits) - 1;
    (word & full) as f32 / full as f32
}

fn fractions(word: u32) -> Vec3 {
    Vec3::new(fraction(word >> 21, 11), fraction(word >> 11, 10), fraction(word, 11))
}

fn harmonic(byte: f32) -> f32 {
    match byte {
        0.0 => -4.0,
        255.0 => 4.0,
        _ => ((byte + 0.5) / 256.0 - 0.5) * 8.0,
    }
}
