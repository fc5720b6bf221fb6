//! Every splat format, behind one interface.
//!
//! [`Capture::open`] tells the format by content and reads the header. A format then only has to decode any run of
//! rows on request; [`Capture::decode`] spreads the runs over threads and hands them to a sink in file order, so no
//! more than a few batches ever exist as floats.

mod batch;
mod crop_and_gain;
mod dot_splat;
mod khr;
mod known;
mod ksplat;
#[cfg(feature = "lidar")]
mod lidar;
mod ply;
mod points;
pub(crate) mod sniff;
pub(crate) mod sog;
pub mod spz;
mod zipped;

use std::ops::Range;
use std::sync::Arc;

pub use batch::Batch;
use crop_and_gain::CropAndGain;
use enfilade_messages::definition::SplatReference;
use enfilade_messages::geometry::Transform;
use enfilade_messages::maths::PortableMaths;
use enfilade_messages::splat::Filter;
use enfilade_messages::{Code, Problem, Result};
use glam::{DVec3, Quat};
pub use known::extensions;
pub(crate) use known::is_sparse_cloud;
pub use ply::{Extras, OtherElements};
use rayon::prelude::*;
use sniff::Kind;
pub use sniff::is_world_file;
pub use sog::GENERATOR as SOG_GENERATOR;
pub use zipped::capture_in;

use crate::hints::Hints;
use crate::source::{Archive, Blob, Files};

/// How many splats are decoded as one piece of work.
const BATCH_SPLATS: usize = 8192;

/// A zip may hold a bundled SOG, which is a zip too.
const MAX_NESTING: u32 = 2;

/// A capture's metadata.
#[derive(Clone, Debug, PartialEq)]
pub struct Header {
    /// The format's short name, such as `spz` or `compressed-ply`.
    pub format: &'static str,
    /// The number of rows. At most that many splats will be decoded.
    pub rows: usize,
    /// The degree of the spherical harmonics, 0 to 4.
    pub sh_degree: u8,
    /// The filter that the capture was trained with, and so must be drawn with.
    pub filter: Filter,
    /// The point of the file frame that decoded positions are measured from. Zero, but for survey coordinates.
    pub origin: DVec3,
    /// What the file says about its orientation and scale.
    pub hints: Hints,
    /// What a PLY file holds besides its splats.
    pub extras: Extras,
}

impl Header {
    /// Makes a header with the conventions of a trainer's PLY file, from which most formats are converted.
    pub fn new(format: &'static str, rows: usize, sh_degree: u8) -> Self {
        Self {
            format,
            rows,
            sh_degree,
            filter: Filter::Classic,
            origin: DVec3::ZERO,
            hints: Hints::of_format(DVec3::NEG_Y),
            extras: Extras::default(),
        }
    }
}

/// Splats that can be decoded in any order, by several threads.
#[allow(clippy::len_without_is_empty, reason = "no decoder asks")]
pub trait Rows: Send + Sync {
    fn len(&self) -> usize;

    /// Appends these rows to `batch`. The range starts at a multiple of `BATCH_SPLATS`.
    fn decode(&self, rows: Range<usize>, batch: &mut Batch) -> Result<()>;
}

/// Opens one part of a capture, which may mean decompressing it. Only one part is held at a time.
type Part = Box<dyn Fn() -> Result<Arc<dyn Rows>> + Send + Sync>;

fn ready(rows: impl Rows + 'static) -> Part {
    let rows: Arc<dyn Rows> = Arc::new(rows);
    Box::new(move || Ok(rows.clone()))
}

/// An opened splat file.
pub struct Capture {
    /// The capture's metadata.
    pub header: Header,
    name: String,
    parts: Vec<Part>,
    crop_and_gain: Option<CropAndGain>,
}

impl Capture {
    /// Opens the capture at `url`, whatever its format.
    pub fn open(files: Arc<dyn Files>, url: &str) -> Result<Self> {
        Self::open_nested(files, url, 0).map_err(|problem| problem.in_file(url))
    }

    fn open_nested(files: Arc<dyn Files>, url: &str, nesting: u32) -> Result<Self> {
        let file = files.open(url)?;
        let name = file.name().to_owned();
        let capture = Self::read(files, file, nesting).map_err(|problem| problem.in_file(&name))?;
        Ok(Self { name, ..capture })
    }

    fn read(files: Arc<dyn Files>, file: Blob, nesting: u32) -> Result<Self> {
        match sniff::kind(&file)? {
            Kind::Capture(format) => (format.open)(files, file),
            Kind::StreamedSog => sog::open_streamed(&files, &file),
            Kind::Zip if nesting < MAX_NESTING => {
                let archive = Arc::new(Archive::new(file)?);
                Self::open_nested(archive.clone(), capture_in(&archive)?, nesting + 1)
            }
            Kind::Zip => Err(Problem::new(Code::Bomb, "it is a zip within zips; unpack it first")),
            Kind::World => Err(Problem::new(Code::NotACapture, "it is a world file; name a splat file instead")),
            Kind::Fabrik => Err(Problem::new(Code::NotACapture, "it is a La-Fabrik map, which has no splats")),
            Kind::Rust4d => Err(Problem::new(Code::NotACapture, "it is a Rust4D scene, which has no splats")),
            Kind::Space => Err(Problem::new(Code::NotACapture, "it is a space file; name its splat file instead")),
        }
    }

    fn new(header: Header, parts: Vec<Part>) -> Self {
        Self { header, name: String::new(), parts, crop_and_gain: None }
    }

    /// Applies a space's colour gain, crop, erased boxes and choice of antialiasing to the capture.
    #[must_use]
    pub fn cropped_and_adjusted(self, splat: &SplatReference, space_from_file: &Transform) -> Self {
        let crop_and_gain = splat.is_retouched().then(|| CropAndGain::new(splat, space_from_file, self.header.origin));
        Self { crop_and_gain, ..self.antialiased(splat.antialiased) }
    }

    /// Overrides whether the capture was trained with antialiasing. `None` keeps what its file says.
    #[must_use]
    pub fn antialiased(mut self, is_antialiased: Option<bool>) -> Self {
        if let Some(is_antialiased) = is_antialiased {
            self.header.filter = if is_antialiased { Filter::Antialiased } else { Filter::Classic };
        }
        self
    }

    /// A capture that is computed rather than read.
    pub fn generated(header: Header, rows: impl Rows + 'static) -> Self {
        Self::new(header, vec![ready(rows)])
    }

    /// Hands every usable splat to `sink`, in file order, and returns how many others were dropped.
    /// It is an error if there is no usable splat.
    pub fn decode(&self, sink: impl FnMut(&Batch) -> Result<()>) -> Result<usize> {
        self.decode_into(Batch::new(self.header.sh_degree), sink)
    }

    /// Decodes the capture, with the values of the extra properties that its header lists.
    pub fn decode_with_extras(&self, sink: impl FnMut(&Batch) -> Result<()>) -> Result<usize> {
        if self.header.extras.properties.is_empty() {
            return self.decode(sink);
        }
        self.decode_into(Batch::keeping_extra(self.header.sh_degree), sink)
    }

    /// Decodes the capture into copies of an `empty` batch, and returns how many rows were unusable.
    fn decode_into(&self, empty: Batch, mut sink: impl FnMut(&Batch) -> Result<()>) -> Result<usize> {
        let mut kept = 0;
        let counting = |batch: &Batch| {
            kept += batch.splats().len();
            sink(batch)
        };
        let erased = self.decode_parts(empty, counting).map_err(|problem| problem.in_file(&self.name))?;
        let message = match (kept, self.header.rows) {
            (0, 0) => "it holds no splats".to_owned(),
            (0, _) if erased > 0 => "all of it is cropped or erased; move those boxes".to_owned(),
            (0, rows) => format!("none of its {rows} splats has finite values"),
            (_, rows) => return Ok(rows.saturating_sub(kept + erased)),
        };
        Err(Problem::new(Code::Empty, message).in_file(&self.name))
    }

    /// Decodes each part's batches in parallel, and returns how many splats were cropped or erased.
    fn decode_parts(&self, empty: Batch, mut sink: impl FnMut(&Batch) -> Result<()>) -> Result<usize> {
        let mut erased = 0;
        let mut batches = vec![empty; 2 * rayon::current_num_threads()];
        for part in &self.parts {
            let rows = part()?;
            let starts: Vec<usize> = (0..rows.len()).step_by(BATCH_SPLATS).collect();
            for window in starts.chunks(batches.len()) {
                let decode = |(batch, &start): (&mut Batch, &usize)| {
                    batch.clear();
                    rows.decode(start..rows.len().min(start + BATCH_SPLATS), batch)?;
                    batch.clean();
                    Ok(self.crop_and_gain.as_ref().map_or(0, |crop_and_gain| crop_and_gain.apply(batch)))
                };
                // The results are collected so that the error reported is the first in the file, not the first to be
                // met.
                let results: Vec<Result<usize>> = batches.par_iter_mut().zip(window).map(decode).collect();
                for (result, batch) in results.into_iter().zip(&batches) {
                    erased += result?;
                    sink(batch)?;
                }
            }
        }
        Ok(erased)
    }
}

pub(crate) fn corrupt(message: impl Into<String>) -> Problem {
    Problem::new(Code::Corrupt, message)
}

fn unsupported(message: impl Into<String>) -> Problem {
    Problem::new(Code::Unsupported, message)
}

fn quat_wxyz([w, x, y, z]: [f32; 4]) -> Quat {
    Quat::from_xyzw(x, y, z, w)
}

fn sigmoid(logit: f32) -> f32 {
    1.0 / (1.0 + (-logit).portable_exp())
}

fn unit_byte(byte: u8) -> f32 {
    f32::from(byte) / 255.0
}
