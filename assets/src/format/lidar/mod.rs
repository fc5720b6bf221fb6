//! Reads the point clouds of laser scanners. All points are decoded when a file is opened, and kept compactly.

pub(super) mod e57;
pub(super) mod las;

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use enfilade_messages::Result;
use enfilade_messages::maths::sort_by_float;
use glam::{DVec3, U16Vec3, Vec3};

use super::points::{FAR, GREY, SAMPLE, radius, splat};
use super::{Batch, Capture, Header, Rows, corrupt, ready};
use crate::hints::{Hints, survey_hints};
use crate::limits;
use crate::stats::quantile;

/// A point cloud that is held in memory, for formats that can only be read from start to end.
struct Points {
    positions: Vec<DVec3>,
    colours: Vec<U16Vec3>,
    has_colour: bool,
    intensities: Vec<u16>,
}

impl Points {
    /// Runs a decoder that gives at most `count` points, from a file of `stored` bytes.
    fn read(count: u64, stored: u64, decode: impl FnOnce(&mut Self) -> Result<()>) -> Result<Self> {
        // A LAZ file can hold a point in less than a byte.
        const MIN_BYTES_PER_POINT: u64 = 4;
        let count = limits::splat_count(count)?;
        limits::expansion(stored, count as u64 * MIN_BYTES_PER_POINT)?;
        let mut points = Self {
            positions: limits::reserve(count)?,
            colours: limits::reserve(count)?,
            has_colour: false,
            intensities: limits::reserve(count)?,
        };
        decode(&mut points)?;
        Ok(points)
    }

    /// Adds a point. Its colour and its intensity are each in any range that the whole cloud shares.
    fn push(&mut self, position: DVec3, colour: U16Vec3, intensity: u16) {
        self.positions.push(position);
        self.colours.push(colour);
        self.intensities.push(intensity);
        self.has_colour |= colour != U16Vec3::ZERO;
    }

    /// Makes a capture of the points. Survey coordinates add to the `hints` that the format gives.
    fn into_capture(mut self, format: &'static str, hints: Hints) -> Capture {
        let count = self.positions.len();
        let mut random = fastrand::Rng::with_seed(0);
        let chosen = Vec::from_iter((0..count).filter(|_| random.u64(..count as u64) < SAMPLE));
        let mut sample = Vec::from_iter(chosen.iter().map(|&index| self.positions[index]).filter(|it| it.is_finite()));
        // The origin is at the median, so that one stray point cannot move it.
        sort_by_float(&mut sample, |position| position.length_squared());
        let typical = sample.get(sample.len() / 2).copied().unwrap_or_default();
        let origin = if typical.abs().max_element() > FAR { typical.round() } else { DVec3::ZERO };
        let hints = match survey_hints(&sample) {
            Some(survey) => Hints { metres_per_unit: hints.metres_per_unit.or(survey.metres_per_unit), ..survey },
            None => hints,
        };

        let white = if self.has_colour {
            // The specification asks for 16 bits, and many programs write 8.
            if self.colours.iter().any(|colour| colour.max_element() > 255) { 65535.0 } else { 255.0 }
        } else {
            self.colours = self.intensities.iter().copied().map(U16Vec3::splat).collect();
            let mut intensities = Vec::from_iter(chosen.iter().map(|&index| f32::from(self.intensities[index])));
            // A few reflectors are far brighter than all else.
            if intensities.is_empty() { 0.0 } else { quantile(&mut intensities, 0.98) }
        };
        let local = |position: DVec3| (position - origin).as_vec3();
        let rows = PointRows {
            radius: radius(&Vec::from_iter(sample.into_iter().map(local)), count),
            positions: self.positions.iter().copied().map(local).collect(),
            colours: self.colours,
            white,
        };
        Capture::new(Header { origin, hints, ..Header::new(format, count, 0) }, vec![ready(rows)])
    }
}

/// Runs another crate's decoder, which may panic on a damaged file.
fn catch_decoder_panic<T>(decode: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(decode)).unwrap_or_else(|_| Err(corrupt("it is damaged, or its decoder is at fault")))
}

struct PointRows {
    positions: Vec<Vec3>,
    colours: Vec<U16Vec3>,
    /// The value that stands for white; 0 if there are no colours.
    white: f32,
    radius: f32,
}

impl Rows for PointRows {
    fn len(&self) -> usize {
        self.positions.len()
    }

    fn decode(&self, rows: Range<usize>, batch: &mut Batch) -> Result<()> {
        for (&position, colour) in self.positions[rows.clone()].iter().zip(&self.colours[rows]) {
            let colour = if self.white > 0.0 { (colour.as_vec3() / self.white).min(Vec3::ONE) } else { GREY };
            batch.push(splat(position, self.radius, colour));
        }
        Ok(())
    }
}
