//! Decodes one SOG's images into splats.

use std::f32::consts::{FRAC_PI_2, SQRT_2};
use std::io::{BufReader, Cursor};
use std::ops::Range;
use std::sync::Arc;

use enfilade_messages::Result;
use enfilade_messages::maths::PortableMaths;
use enfilade_messages::splat::{Filter, Splat, sh_count, smallest_three};
use glam::{Quat, Vec3};
use image::codecs::png::PngDecoder;
use image::{DynamicImage, ImageDecoder};
use image_webp::WebPDecoder;
use rayon::prelude::*;

use super::meta::{Attribute, Lookup, Meta};
use crate::bytes::vec3;
use crate::format::{Batch, Rows, corrupt, quat_wxyz, sigmoid, unit_byte, unsupported};
use crate::hints::Hints;
use crate::model::picture;
use crate::source::{Blob, Files, resolve};
use crate::{json, limits};

/// The order of the images. The last two are optional.
const MEANS_LOW: usize = 0;
const MEANS_HIGH: usize = 1;
const SCALES: usize = 2;
const QUATS: usize = 3;
const SH0: usize = 4;
const CENTROIDS: usize = 5;
const LABELS: usize = 6;

/// Palette entries in a row of the centroids image.
const PALETTE_WIDTH: usize = 64;

/// A SOG whose images have been measured but not decoded.
pub(super) struct Sog {
    pub count: usize,
    pub sh_degree: u8,
    pub filter: Filter,
    pub hints: Hints,
    pub is_merged: bool,
    /// Each image's URL, and what it took on disk.
    pub stored: Vec<(String, u64)>,
    pub expanded: u64,
    files: Arc<dyn Files>,
    urls: Vec<String>,
    coding: Arc<Coding>,
}

/// What the pixels stand for.
struct Coding {
    version: u32,
    log_position: [(f64, f64); 3],
    scale: [Lookup; 3],
    dc: [Lookup; 3],
    opacity: Lookup,
    sh: Lookup,
    palette_size: usize,
}

impl Coding {
    fn new(meta: &Meta) -> Result<Self> {
        let version = meta.version.unwrap_or(1);
        let opacity = match version {
            1 => meta.sh0.lookup(3)?.map(sigmoid),
            2 => std::array::from_fn(|byte| byte as f32 / 255.0),
            3 => std::array::from_fn(|byte| (byte as f32 / 204.0).portable_powi(2)),
            _ => return Err(unsupported(format!("it is SOG version {version}, and versions 1 to 3 are read"))),
        };
        Ok(Self {
            version,
            log_position: [meta.means.range(0)?, meta.means.range(1)?, meta.means.range(2)?],
            scale: meta.scales.lookups()?.map(|lookup| lookup.map(f32::portable_exp)),
            dc: meta.sh0.lookups()?,
            opacity,
            sh: meta.sh_n.as_ref().map_or(Ok([0.0; 256]), |sh| sh.lookup(0))?,
            palette_size: meta.sh_n.as_ref().and_then(|sh| sh.count).unwrap_or(usize::MAX),
        })
    }

    fn rotation(&self, [r, g, b, a]: [u8; 4]) -> Quat {
        if self.version == 3 {
            let turn = Vec3::from([r, g, b].map(|byte| (f32::from(byte) - 128.0) / 127.0));
            let (sin, cos) = (turn.length() * FRAC_PI_2).portable_sin_cos();
            return Quat::from_vec4((turn.normalize_or_zero() * sin).extend(cos));
        }
        let smallest = [r, g, b].map(|byte| (unit_byte(byte) - 0.5) * SQRT_2);
        a.checked_sub(252).map_or(Quat::IDENTITY, |largest| quat_wxyz(smallest_three::join(largest.into(), smallest)))
    }
}

impl Sog {
    pub(super) fn open(files: Arc<dyn Files>, index: &Blob) -> Result<Self> {
        Self::measure(files, index).map_err(|problem| problem.in_file(index.name()))
    }

    fn measure(files: Arc<dyn Files>, index: &Blob) -> Result<Self> {
        let meta: Meta = json::read(index)?;
        let coding = Arc::new(Coding::new(&meta)?);
        let count = limits::splat_count(meta.count()?)?;
        let mut attributes: Vec<(&Attribute, usize)> =
            vec![(&meta.means, 2), (&meta.scales, 1), (&meta.quats, 1), (&meta.sh0, 1)];
        attributes.extend(meta.sh_n.iter().filter(|_| !meta.has_blank_harmonics()).map(|sh| (sh, 2)));
        let mut urls = Vec::new();
        for (attribute, images) in attributes {
            let names = attribute.files.get(..images).ok_or_else(|| corrupt("an attribute lists too few files"))?;
            for name in names {
                urls.push(resolve(index.name(), name).inspect(|url| files.expect(url))?);
            }
        }

        let mut stored = Vec::new();
        let mut expanded = 0;
        let mut sh_degree = 0;
        for (role, url) in urls.iter().enumerate() {
            let image = files.open(url)?;
            stored.push((url.clone(), image.stored()));
            let (width, height) = dimensions(image)?;
            let pixels = u64::from(width) * u64::from(height);
            expanded += 4 * pixels;
            if role == CENTROIDS {
                let degree = (1..=4).find(|&degree| PALETTE_WIDTH * sh_count(degree) == width as usize);
                sh_degree = degree.ok_or_else(|| corrupt("its width fits no degree of harmonics").in_file(url))?;
            } else if pixels < count as u64 {
                return Err(corrupt(format!("it has {pixels} pixels for a count of {count} splats")).in_file(url));
            }
        }
        Ok(Self {
            count,
            sh_degree,
            filter: meta.filter(),
            hints: meta.hints(),
            is_merged: meta.is_merged(),
            stored,
            expanded,
            files,
            urls,
            coding,
        })
    }

    pub(super) fn load(&self) -> Result<Arc<dyn Rows>> {
        let images = self.urls.par_iter().map(|url| pixels(&self.files.open(url)?)).collect::<Result<_>>()?;
        Ok(Arc::new(Pixels {
            count: self.count,
            sh_count: sh_count(self.sh_degree),
            coding: self.coding.clone(),
            images,
        }))
    }
}

/// The specification allows any lossless format, though its own tool writes WebP.
fn is_png(file: &Blob) -> Result<bool> {
    Ok(file.head(4)? == b"\x89PNG")
}

fn dimensions(file: Blob) -> Result<(u32, u32)> {
    let url = file.name().to_owned();
    if is_png(&file)? {
        return Ok(PngDecoder::new(BufReader::new(file)).map_err(|error| damaged(&error, &url))?.dimensions());
    }
    Ok(WebPDecoder::new(BufReader::new(file)).map_err(|error| damaged(&error, &url))?.dimensions())
}

fn pixels(file: &Blob) -> Result<Vec<[u8; 4]>> {
    let encoded = file.read_all()?;
    let encoded = Cursor::new(encoded.as_slice());
    if is_png(file)? {
        let picture = PngDecoder::new(encoded).and_then(DynamicImage::from_decoder);
        return picture.map(picture::into_rgba).map_err(|error| damaged(&error, file.name()));
    }
    let mut decoder = WebPDecoder::new(encoded).map_err(|error| damaged(&error, file.name()))?;
    let (width, height) = decoder.dimensions();
    let count = width as usize * height as usize;
    let mut pixels = limits::reserve(count)?;
    pixels.resize(count, [0; 4]);
    let channels = if decoder.has_alpha() { 4 } else { 3 };
    let bytes = pixels.as_flattened_mut();
    decoder.read_image(&mut bytes[..channels * count]).map_err(|error| damaged(&error, file.name()))?;
    if channels == 3 {
        // RGB is widened to RGBA in place, from the end so that nothing unread is overwritten.
        for index in (0..count).rev() {
            bytes.copy_within(3 * index..3 * index + 3, 4 * index);
            bytes[4 * index + 3] = 255;
        }
    }
    Ok(pixels)
}

fn damaged(error: &impl std::fmt::Display, url: &str) -> enfilade_messages::Problem {
    corrupt(format!("it is not a whole WebP or PNG image: {error}")).in_file(url)
}

struct Pixels {
    count: usize,
    sh_count: usize,
    coding: Arc<Coding>,
    images: Vec<Vec<[u8; 4]>>,
}

impl Pixels {
    /// A splat's higher harmonics, as bytes; none if it has no entry in the palette.
    fn palette_entry(&self, row: usize) -> Option<&[[u8; 4]]> {
        let [low, middle, high, _] = self.images.get(LABELS)?[row];
        let label = u32::from_le_bytes([low, middle, if self.coding.version == 3 { high } else { 0 }, 0]) as usize;
        let entry = self.images[CENTROIDS].get(label * self.sh_count..(label + 1) * self.sh_count);
        entry.filter(|_| label < self.coding.palette_size)
    }
}

impl Rows for Pixels {
    fn len(&self) -> usize {
        self.count
    }

    fn decode(&self, rows: Range<usize>, batch: &mut Batch) -> Result<()> {
        let coding = &*self.coding;
        for row in rows {
            let [low, high, scale, rotation, colour] =
                [MEANS_LOW, MEANS_HIGH, SCALES, QUATS, SH0].map(|role| self.images[role][row]);
            let sh = batch.push(Splat {
                position: vec3(|axis| {
                    let (least, most) = coding.log_position[axis];
                    let log = least + (most - least) * f64::from(u16::from_le_bytes([low[axis], high[axis]])) / 65535.0;
                    (log.abs().portable_exp() - 1.0).copysign(log) as f32
                }),
                scale: vec3(|axis| coding.scale[axis][usize::from(scale[axis])]),
                rotation: coding.rotation(rotation),
                opacity: coding.opacity[usize::from(colour[3])],
                dc: vec3(|channel| coding.dc[channel][usize::from(colour[channel])]),
            });
            for (coefficient, pixel) in sh.iter_mut().zip(self.palette_entry(row).unwrap_or_default()) {
                *coefficient = vec3(|channel| coding.sh[usize::from(pixel[channel])]);
            }
        }
        Ok(())
    }
}
