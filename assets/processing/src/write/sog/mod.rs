//! The SOG encoder: quantises splats to one pixel each in a few images, and describes those in a `meta.json`.
//!
//! Each attribute is only as precise as the picture needs, and is coded so that neighbouring pixels differ little.

mod bundle;
mod codebook;
mod damage;
mod palette;
mod positions;
mod rotations;

use std::ops::Range;

pub(super) use bundle::Bundle;
use codebook::Codebook;
pub(super) use damage::Tally;
use enfilade_assets::format::{Batch, SOG_GENERATOR};
use enfilade_assets::limits::MAX_EXPANSION;
use enfilade_messages::maths::PortableMaths;
use enfilade_messages::splat::{Filter, SH_C0, Splat, sh_count};
use glam::Vec3;
use palette::Palette;
use positions::Grid;
use rayon::prelude::*;
use serde_json::{Value, json};

use super::webp::{self, Image, Pixel};
use crate::decimation::with_opacity_at_most;

/// The names of a SOG's files. Only one with harmonics has the last two.
pub const FILE_NAMES: [&str; 8] = [
    "meta.json",
    "means_l.webp",
    "means_u.webp",
    "scales.webp",
    "quats.webp",
    "sh0.webp",
    "shN_centroids.webp",
    "shN_labels.webp",
];
/// The greatest opacity that version 3 holds.
pub(super) const MAX_OPACITY: f32 = 1.5625;
/// A shorter axis, such as a 2DGS splat's third, is written as this long.
const LEAST_SCALE: f32 = 1e-12;
/// How many palette entries a row of the centroids image has.
const PALETTE_WIDTH: usize = 64;

/// How finely each attribute is quantised.
pub(super) struct Precision {
    /// The greatest step between positions, as a share of a narrow splat's width.
    position_step: f32,
    /// The step between the logarithms of scales.
    log_scale_step: f32,
    /// A splat is thickened to this share of its width.
    least_thickness: f32,
    /// The step between colours, in 8-bit levels.
    colour_step: f32,
    /// Only every so many of the bytes of a rotation, and of an opacity, are used.
    rotation_stride: u8,
    opacity_stride: u8,
    /// The step between the harmonics' coefficients.
    harmonic_step: f32,
    /// The root mean square error that the palette of harmonics may add to a colour, in 8-bit levels. With none,
    /// the harmonics are blank. They are not left out, since splat-transform wants one degree throughout a set.
    palette_error: Option<f32>,
}

impl Precision {
    /// For a capture's own splats.
    pub(super) const FULL: Self = Self {
        position_step: 0.025,
        log_scale_step: 0.04,
        least_thickness: 0.002,
        colour_step: 1.5,
        rotation_stride: 1,
        opacity_stride: 1,
        harmonic_step: 0.015,
        palette_error: Some(3.0),
    };
    /// For merged splats, which are already further from the capture than this takes them.
    pub(super) const MERGED: Self = Self {
        position_step: 0.2,
        log_scale_step: 0.1,
        least_thickness: 0.03,
        colour_step: 3.0,
        rotation_stride: 2,
        opacity_stride: 4,
        harmonic_step: 0.03,
        palette_error: Some(7.0),
    };
    /// For the level that a visitor waits for, in which more splats are worth more than exact ones.
    pub(super) const PREVIEW: Self = Self {
        position_step: 0.35,
        log_scale_step: 0.25,
        least_thickness: 0.06,
        colour_step: 7.0,
        rotation_stride: 6,
        opacity_stride: 16,
        palette_error: None,
        ..Self::MERGED
    };

    fn dc_step(&self) -> f32 {
        self.colour_step / (255.0 * SH_C0)
    }
}

/// What a `meta.json` says besides how to decode the images.
pub(super) struct Description {
    pub filter: Filter,
    pub comments: Vec<String>,
    /// Whether the splats are those of a coarser level of detail.
    pub is_merged: bool,
}

impl Description {
    /// Adds the keys that a `meta.json` and a `lod-meta.json` have in common.
    pub(super) fn add_to(&self, meta: &mut Value) {
        meta["asset"] = json!({ "generator": SOG_GENERATOR });
        if self.filter == Filter::Antialiased {
            meta["model"] = json!("antialiased");
        }
        if !self.comments.is_empty() {
            meta["comments"] = json!(self.comments);
        }
        if self.is_merged {
            meta["extras"]["merged"] = true.into();
        }
    }
}

/// More readers know version 2, so version 3 is written only for an opacity over 1, or harmonics of degree 4.
#[derive(Clone, Copy, PartialEq)]
enum Version {
    Two = 2,
    Three = 3,
}

/// A splat that lacks only its codebooks.
struct Row {
    /// The splat's index in its batch.
    index: u32,
    position: [u16; 3],
    log_scale: Vec3,
    rotation: Pixel,
    opacity: u8,
}

impl Row {
    fn new(index: usize, splat: Splat, grid: &Grid, version: Version, precision: &Precision) -> Self {
        let splat = with_opacity_at_most(splat, MAX_OPACITY);
        let least_scale = (precision.least_thickness * width_of(&splat)).max(LEAST_SCALE);
        let (rotation, scale) = rotations::least_rotated(splat.rotation, splat.scale.max(Vec3::splat(least_scale)));
        let (exact, opaque) = match version {
            Version::Two => (255.0 * splat.opacity, 255.0),
            Version::Three => (204.0 * splat.opacity.sqrt(), 204.0),
        };
        let stride = f32::from(precision.opacity_stride);
        Self {
            index: index as u32,
            position: grid.quantise(splat.position),
            log_scale: scale.map(f32::portable_ln),
            rotation: rotations::quantise(rotation, version, precision.rotation_stride),
            opacity: (opaque + ((exact - opaque) / stride).round() * stride) as u8,
        }
    }
}

/// Encodes at least one splat as a SOG's files, each with its name. The `runs` cover the batch in order, and a splat is
/// moved only within its own.
pub(super) fn encode(
    batch: &Batch,
    runs: &[Range<usize>],
    precision: &Precision,
    description: &Description,
) -> Vec<(&'static str, Vec<u8>)> {
    let splats = batch.splats();
    let greatest_opacity = splats.iter().fold(0.0, |most, splat| splat.opacity.max(most)).min(MAX_OPACITY);
    let version = if greatest_opacity > 1.0 || batch.sh_degree() > 3 { Version::Three } else { Version::Two };
    let grid = Grid::fit(splats, precision.position_step);
    let row = |(index, splat): (usize, &Splat)| Row::new(index, *splat, &grid, version, precision);
    let rows: Vec<Row> = splats.par_iter().enumerate().map(row).collect();
    let mut order: Vec<_> = rows.par_iter().map(|row| (positions::hilbert_index(row.position), row.index)).collect();
    for run in runs {
        order[run.clone()].par_sort_unstable();
    }
    // An error in a scale shows in proportion to that scale.
    let log_scales = rows.iter().flat_map(|row| row.log_scale.to_array());
    let scales = Codebook::fit_weighted(log_scales, precision.log_scale_step, f64::portable_exp);
    let colours = Codebook::fit(splats.iter().flat_map(|splat| splat.dc.to_array()), precision.dc_step());

    let width = splats.len().isqrt().next_multiple_of(4);
    let area = width * splats.len().div_ceil(width).next_multiple_of(4);
    let image = |pixel_of: &(dyn Fn(usize) -> Pixel + Sync)| {
        let mut pixels: Vec<Pixel> = order.par_iter().map(|&(_, index)| pixel_of(index as usize)).collect();
        pixels.resize(area, pixels[pixels.len() - 1]);
        Image { pixels: &pixels, width }.encode_data()
    };
    let mut images = vec![
        image(&|index| pixel(rows[index].position.map(|code| code as u8), 255)),
        image(&|index| pixel(rows[index].position.map(|code| (code >> 8) as u8), 255)),
        image(&|index| indexed(&scales, rows[index].log_scale, 255)),
        image(&|index| rows[index].rotation),
        image(&|index| indexed(&colours, splats[index].dc, rows[index].opacity)),
    ];
    let mut meta = json!({
        "version": version as u8,
        "count": splats.len(),
        "means": { "mins": grid.mins, "maxs": grid.maxs, "files": FILE_NAMES[1..3] },
        "scales": { "codebook": scales.listed(), "files": FILE_NAMES[3..4] },
        "quats": { "files": FILE_NAMES[4..5] },
        "sh0": { "codebook": colours.listed(), "files": FILE_NAMES[5..6] },
    });
    let mut decoded_pixels = images.len() * area;
    if batch.sh_degree() > 0 {
        let Palette { entries, labels } =
            precision.palette_error.map_or_else(|| Palette::blank(batch), |levels| Palette::fit(batch, levels / 255.0));
        // A viewer may divide by the codebook's range, so a blank one gets a second value.
        let values = entries.iter().flat_map(Vec3::to_array).chain(precision.palette_error.is_none().then_some(1.0));
        let codebook = Codebook::fit(values, precision.harmonic_step);
        if precision.palette_error.is_none() {
            meta["extras"]["blankHarmonics"] = true.into();
        }
        let coefficients = sh_count(batch.sh_degree());
        let width = PALETTE_WIDTH * coefficients;
        let mut pixels = Vec::from_iter(entries.iter().map(|&rgb| indexed(&codebook, rgb, 255)));
        pixels.resize(pixels.len().next_multiple_of(width), pixels[pixels.len() - 1]);
        images.push(Image { pixels: &pixels, width }.encode_data());
        images.push(image(&|index| [labels[index] as u8, (labels[index] >> 8) as u8, 0, 255]));
        decoded_pixels += pixels.len() + area;
        meta["shN"] = json!({
            "count": entries.len() / coefficients,
            "bands": batch.sh_degree(),
            "codebook": codebook.listed(),
            "files": FILE_NAMES[6..8],
        });
    }
    if greatest_opacity > 1.0 {
        meta["opacity"] = json!({ "max": greatest_opacity });
    }
    description.add_to(&mut meta);
    // A very regular capture could shrink so far that our own reader would take it for a compression bomb.
    let least_bytes = (size_of::<Pixel>() * decoded_pixels).div_ceil(MAX_EXPANSION as usize);
    let shortfall = least_bytes.saturating_sub(images.iter().map(Vec::len).sum());
    webp::pad(&mut images[0], shortfall);
    FILE_NAMES.into_iter().zip(std::iter::once(meta.to_string().into_bytes()).chain(images)).collect()
}

fn pixel([red, green, blue]: [u8; 3], alpha: u8) -> Pixel {
    [red, green, blue, alpha]
}

fn indexed(codebook: &Codebook, values: Vec3, alpha: u8) -> Pixel {
    pixel(values.to_array().map(|value| codebook.index_of(value)), alpha)
}

/// The standard deviation along a splat's second longest axis.
fn width_of(splat: &Splat) -> f32 {
    let Vec3 { x, y, z } = splat.scale;
    x.min(y).max(x.max(y).min(z))
}

/// A few thousand of the splats, evenly spread.
fn sample(splats: &[Splat]) -> impl Iterator<Item = &Splat> {
    splats.iter().step_by((splats.len() / 4096) | 1)
}
