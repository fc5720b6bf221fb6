//! The SPZ encoder, for version 3: the newest that readers without zstd accept.

use std::f32::consts::SQRT_2;
use std::io::{self, Write};

use enfilade_messages::splat::{Filter, smallest_three};
use flate2::Compression;
use flate2::write::GzEncoder;
use glam::DVec3;

use super::{Encoder, byte};
use crate::format::spz::{ANTIALIASED, COLOUR_SCALE, MAGIC};
use crate::format::{Batch, Header};
use crate::summary::Summary;

pub(super) struct Spz {
    head: Vec<u8>,
    origin: DVec3,
    steps_per_unit: f64,
    columns: [Vec<u8>; 6],
}

impl Spz {
    /// An encoder with as many fractional bits as the capture's reach leaves, unless that is too few.
    pub(super) fn new(header: &Header, summary: &Summary) -> Option<Self> {
        let reach = summary.bounds.min.abs().max(summary.bounds.max.abs()).max_element();
        // Twelve is usual; a capture smaller than a unit needs more to keep its shape.
        let finest = if reach < 1.0 { 16 } else { 12 };
        let bits = (6..=finest).rev().find(|&bits| reach * f64::from(1 << bits) < f64::from((1 << 23) - 1))?;
        let flags = if header.filter == Filter::Antialiased { ANTIALIASED } else { 0 };
        let head =
            [*MAGIC, 3_u32.to_le_bytes(), (summary.count as u32).to_le_bytes(), [header.sh_degree, bits, flags, 0]];
        let steps_per_unit = f64::from(1 << bits);
        Some(Self { head: head.concat(), origin: header.origin, steps_per_unit, columns: Default::default() })
    }
}

impl Encoder for Spz {
    fn write(&mut self, batch: &Batch, _out: &mut dyn Write) -> io::Result<()> {
        let [positions, opacities, colours, scales, rotations, harmonics] = &mut self.columns;
        for (splat, sh) in batch.iter() {
            for fixed in ((self.origin + splat.position.as_dvec3()) * self.steps_per_unit).round().to_array() {
                positions.extend(&(fixed as i32).to_le_bytes()[..3]);
            }
            opacities.push(byte(255.0 * splat.opacity));
            colours.extend(splat.dc.to_array().map(|dc| byte(255.0 * (COLOUR_SCALE * dc + 0.5))));
            scales.extend(splat.scale.to_array().map(|scale| byte(16.0 * (scale.ln() + 10.0))));
            let (largest, rest) = smallest_three::split(splat.rotation.to_array());
            let signed =
                |value: f32| u32::from(value < 0.0) << 9 | ((511.0 * SQRT_2 * value.abs()).round() as u32).min(511);
            rotations
                .extend(rest.into_iter().fold(largest as u32, |word, value| word << 10 | signed(value)).to_le_bytes());
            harmonics.extend(sh.iter().flat_map(|rgb| rgb.to_array()).map(|value| byte(128.0 * value + 128.0)));
        }
        Ok(())
    }

    fn finish(&mut self, out: &mut dyn Write) -> io::Result<()> {
        let mut gzip = GzEncoder::new(out, Compression::default());
        std::iter::once(&self.head).chain(&self.columns).try_for_each(|bytes| gzip.write_all(bytes))?;
        gzip.finish().map(drop)
    }
}
