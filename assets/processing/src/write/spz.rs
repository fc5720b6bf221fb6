//! The SPZ encoder, for version 3: the newest that readers without zstd accept.

use std::f32::consts::SQRT_2;
use std::io::{self, Write};

use enfilade_assets::format::spz::{
    ANTIALIASED, COLOUR_SCALE, FRAME_EXTENSION, HAS_EXTENSIONS, MAGIC, coordinate_system,
};
use enfilade_assets::format::{Batch, Header};
use enfilade_assets::hints::{Hints, UpSource};
use enfilade_messages::maths::PortableMaths;
use enfilade_messages::splat::{Filter, Splat, smallest_three};
use flate2::Compression;
use flate2::write::GzEncoder;
use glam::{DMat3, DVec3, Vec3};

use super::{Damage, Encoder, byte};
use crate::summary::Summary;

/// The usual number of fractional bits in a position.
const USUAL_BITS: u8 = 12;
/// A coarser grid shows if its step is over this share of a typical splat's length.
const VISIBLE_STEP: f64 = 1.0 / 8.0;
/// Clamping shows if it takes more than this from a harmonic, in over this share of the splats.
const VISIBLE_HARMONIC: f32 = 1.25;
const VISIBLE_SHARE: f64 = 0.01;
/// The lengths that a byte can give a splat: e^−10 to e^5.94.
const LENGTHS: std::ops::Range<f32> = 4.3e-5..391.0;

pub(super) struct Spz {
    head: Vec<u8>,
    origin: DVec3,
    steps_per_unit: f64,
    columns: [Vec<u8>; 6],
    /// The record of the capture's coordinate system, which is empty if none is needed.
    extension: Vec<u8>,
    tally: Tally,
}

/// Counts over the splats so far, from which the damage is judged.
#[derive(Default)]
struct Tally {
    splats: usize,
    sum_of_log_lengths: f64,
    out_of_range: usize,
    clamped: usize,
    visibly_clamped: usize,
}

impl Spz {
    /// An encoder with as many fractional bits as the capture's reach leaves, unless that is too few.
    pub(super) fn new(header: &Header, summary: &Summary) -> Option<Self> {
        let reach = summary.bounds.min.abs().max(summary.bounds.max.abs()).max_element();
        // Twelve is usual; a capture smaller than a unit needs more to keep its shape.
        let finest = if reach < 1.0 { 16 } else { USUAL_BITS };
        let bits = (6..=finest).rev().find(|&bits| reach * f64::from(1 << bits) < f64::from((1 << 23) - 1))?;
        let system = system_for(&header.hints);
        let mut flags = if header.filter == Filter::Antialiased { ANTIALIASED } else { 0 };
        flags |= if system.is_some() { HAS_EXTENSIONS } else { 0 };
        let head =
            [*MAGIC, 3_u32.to_le_bytes(), (summary.count as u32).to_le_bytes(), [header.sh_degree, bits, flags, 0]];
        let steps_per_unit = f64::from(1 << bits);
        Some(Self {
            head: head.concat(),
            origin: header.origin,
            steps_per_unit,
            columns: Default::default(),
            extension: system.map_or(Vec::new(), |system| [FRAME_EXTENSION, 4, system].map(u32::to_le_bytes).concat()),
            tally: Tally::default(),
        })
    }
}

/// The number of the coordinate system that has a capture's up and handedness, if that needs saying and can be said.
fn system_for(hints: &Hints) -> Option<u32> {
    if hints.up == DVec3::Y && hints.up_source == UpSource::Format {
        return None;
    }
    let declared = hints.space_from_file.unwrap_or_default().to_affine().matrix3;
    let systems = (1..).map_while(|number| Some((number, coordinate_system(number)?)));
    let fitting = systems
        .filter(|(_, axes)| axes.row(1).dot(hints.up) > 0.999 && axes.determinant() * declared.determinant() > 0.0);
    // Of the two that fit, the one whose X is nearer to the capture's own leaves it facing as it did.
    let nearness = |axes: &DMat3| axes.x_axis.dot(declared.x_axis);
    fitting.max_by(|a, b| nearness(&a.1).total_cmp(&nearness(&b.1))).map(|(number, _)| number)
}

/// Whether an SPZ file can say which way is up in a capture.
pub(super) fn keeps_up(hints: &Hints) -> bool {
    hints.up == DVec3::Y || system_for(hints).is_some()
}

impl Tally {
    fn add(&mut self, splat: &Splat, sh: &[Vec3]) {
        let length = splat.scale.max_element();
        let greatest_harmonic = sh.iter().map(|rgb| rgb.abs().max_element()).fold(0.0, f32::max);
        self.splats += 1;
        self.sum_of_log_lengths += f64::from(length.max(LENGTHS.start).portable_ln());
        self.out_of_range += usize::from(!LENGTHS.contains(&length));
        self.clamped += usize::from(greatest_harmonic > 1.0);
        self.visibly_clamped += usize::from(greatest_harmonic > VISIBLE_HARMONIC);
    }

    fn is_many(&self, count: usize) -> bool {
        count as f64 > VISIBLE_SHARE * self.splats as f64
    }
}

impl Encoder for Spz {
    fn write(&mut self, batch: &Batch, _out: &mut dyn Write) -> io::Result<()> {
        let [positions, opacities, colours, scales, rotations, harmonics] = &mut self.columns;
        for (splat, sh) in batch.iter() {
            self.tally.add(splat, sh);
            for fixed in ((self.origin + splat.position.as_dvec3()) * self.steps_per_unit).round().to_array() {
                positions.extend(&(fixed as i32).to_le_bytes()[..3]);
            }
            opacities.push(byte(255.0 * splat.opacity));
            colours.extend(splat.dc.to_array().map(|dc| byte(255.0 * (COLOUR_SCALE * dc + 0.5))));
            scales.extend(splat.scale.to_array().map(|scale| byte(16.0 * (scale.portable_ln() + 10.0))));
            let (largest, rest) = smallest_three::split(splat.rotation.to_array());
            let signed =
                |value: f32| u32::from(value < 0.0) << 9 | ((511.0 * SQRT_2 * value.abs()).round() as u32).min(511);
            rotations
                .extend(rest.into_iter().fold(largest as u32, |word, value| word << 10 | signed(value)).to_le_bytes());
            harmonics.extend(sh.iter().flat_map(|rgb| rgb.to_array()).map(|value| byte(128.0 * value + 128.0)));
        }
        Ok(())
    }

    fn damage(&self) -> Vec<Damage> {
        let Tally { splats, sum_of_log_lengths, out_of_range, clamped, visibly_clamped } = self.tally;
        let step = self.steps_per_unit.recip();
        let mut damage = Vec::new();
        if self.steps_per_unit < f64::from(1 << USUAL_BITS) {
            damage.push(Damage {
                message: format!("its farthest splats put all positions on a grid of 1/{}", self.steps_per_unit),
                is_visible: step > VISIBLE_STEP * (sum_of_log_lengths / splats as f64).portable_exp(),
            });
        }
        if clamped > 0 {
            damage.push(Damage {
                message: format!("the harmonics of {clamped} splats are cut to ±1"),
                is_visible: self.tally.is_many(visibly_clamped),
            });
        }
        if out_of_range > 0 {
            damage.push(Damage {
                message: format!("{out_of_range} splats are too small or too large to keep their size"),
                is_visible: self.tally.is_many(out_of_range),
            });
        }
        damage
    }

    fn finish(&mut self, out: &mut dyn Write) -> io::Result<()> {
        let mut gzip = GzEncoder::new(out, Compression::default());
        for bytes in std::iter::once(&self.head).chain(&self.columns).chain([&self.extension]) {
            gzip.write_all(bytes)?;
        }
        gzip.finish().map(drop)
    }
}
