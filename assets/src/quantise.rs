//! Quantises a capture for the GPU as it is decoded, and then sorts its splats into chunks of neighbours.

use enfilade_messages::Result;
use enfilade_messages::event::Stage;
use enfilade_messages::id::ContentHash;
use enfilade_messages::maths::sort_by_float;
use enfilade_messages::splat::{CHUNK_SPLATS, Chunk, PackedSplat, Splat, SplatCloud, sh_count, sh_words};
use glam::Vec3;
use rayon::prelude::*;

use crate::bytes::vec3;
use crate::format::{Batch, Capture, Header};
use crate::library::Packed;
use crate::stats::quantile;
use crate::{Progress, limits};

/// How often a chunk may be cut in two to separate its outliers from the rest. Each cut costs a chunk's header.
const MAX_CUTS: u32 = 4;

/// Decodes and packs a capture, and also returns how many splats were dropped.
pub fn pack(capture: &Capture, progress: Progress<'_>) -> Result<(SplatCloud, usize)> {
    let mut packer = Packer::new(&capture.header)?;
    let dropped = capture.decode(|batch| {
        packer.add(batch);
        progress(Stage::Decode, packer.points.len() as f32 / capture.header.rows as f32)
    })?;
    progress(Stage::Level, 0.0)?;
    Ok((packer.finish()?, dropped))
}

pub(crate) fn packed(capture: &Capture, progress: Progress<'_>) -> Result<Packed> {
    pack(capture, progress).map(|(cloud, dropped)| Packed { cloud, dropped, hints: capture.header.hints.clone() })
}

/// Takes batches, and makes a [`SplatCloud`] of them.
pub struct Packer {
    /// The splats so far, in file order and without positions.
    cloud: SplatCloud,
    points: Vec<Point>,
}

#[derive(Clone, Copy)]
struct Point {
    position: Vec3,
    /// The splat's index in file order.
    index: u32,
}

impl Packer {
    /// A packer with room for the capture that `header` describes.
    pub fn new(header: &Header) -> Result<Self> {
        let sh_degree = header.sh_degree.min(3);
        let cloud = SplatCloud {
            origin: header.origin,
            filter: header.filter,
            sh_degree,
            splats: limits::reserve(header.rows)?,
            sh: limits::reserve(header.rows * sh_words(sh_degree))?,
            ..SplatCloud::default()
        };
        Ok(Self { cloud, points: limits::reserve(header.rows)? })
    }

    /// Adds the next splats.
    pub fn add(&mut self, batch: &Batch) {
        let SplatCloud { splats, sh, sh_degree, .. } = &mut self.cloud;
        let first = splats.len();
        let words = sh_words(*sh_degree);
        let coefficients = sh_count(*sh_degree);
        self.points
            .extend(batch.splats().iter().zip(first as u32..).map(|(s, index)| Point { position: s.position, index }));
        if words == 0 {
            splats.par_extend(batch.splats().par_iter().map(|splat| PackedSplat::new(splat, &[], &mut [])));
        } else {
            sh.resize(self.points.len() * words, 0);
            let rows = batch.splats().par_iter().enumerate().zip(sh[first * words..].par_chunks_mut(words));
            splats.par_extend(
                rows.map(|((row, splat), out)| PackedSplat::new(splat, &batch.sh(row)[..coefficients], out)),
            );
        }
    }

    /// How many splats have been added.
    pub(crate) fn count(&self) -> usize {
        self.points.len()
    }

    /// Sorts the splats into chunks. The result does not depend on the number of threads.
    pub fn finish(self) -> Result<SplatCloud> {
        self.finish_with(|points, splats| split(points, 0, splats))
    }

    /// Sorts the splats into chunks as [`Self::finish`] does, but keeps the splats between each two `ends` in one part.
    pub(crate) fn finish_in(self, ends: &[usize]) -> Result<SplatCloud> {
        let runs = std::iter::once(&0).chain(ends).zip(ends);
        self.finish_with(|points, splats| {
            runs.map(|(&start, &end)| split(&mut points[start..end], start, splats).concat()).collect()
        })
    }

    fn finish_with(self, parts: impl FnOnce(&mut [Point], &[PackedSplat]) -> Vec<Vec<Chunk>>) -> Result<SplatCloud> {
        let Self { cloud: mut unsorted, mut points } = self;
        // Measured from a whole number near the middle, positions keep all their bits on the GPU.
        let sample = || points.iter().step_by(points.len() / 1024 + 1);
        let middle = vec3(|axis| quantile(&mut sample().map(|p| p.position[axis]).collect::<Vec<_>>(), 0.5)).round();
        points.par_iter_mut().for_each(|point| point.position -= middle);

        let (chunks, parts) = flatten(parts(&mut points, &unsorted.splats));
        let mut splats = limits::zeroed(points.len())?;
        let words = sh_words(unsorted.sh_degree);
        // The output is split into one slice for each chunk, so that the chunks can be filled in parallel.
        let mut rest = splats.as_mut_slice();
        let outputs = Vec::from_iter(chunks.iter().flat_map(|chunk| rest.split_off_mut(..chunk.count as usize)));
        outputs
            .into_par_iter()
            .zip(&chunks)
            .for_each(|(out, chunk)| write_quantised(chunk, &points[chunk.range()], &unsorted.splats, out));
        // The unsorted splats are freed before the harmonics are allocated, which lowers the peak of memory.
        unsorted.splats = Vec::new();
        let mut sh = limits::zeroed(unsorted.sh.len())?;
        sh.par_chunks_mut(words.max(1))
            .zip(&points)
            .for_each(|(out, point)| out.copy_from_slice(point.sh_in(&unsorted.sh, words)));

        let mut cloud =
            SplatCloud { origin: unsorted.origin + middle.as_dvec3(), chunks, parts, splats, sh, ..unsorted };
        cloud.hash = hash(&cloud);
        Ok(cloud)
    }
}

impl Point {
    fn sh_in<'a>(&self, sh: &'a [u32], words: usize) -> &'a [u32] {
        &sh[self.index as usize * words..][..words]
    }
}

/// Packs at most a chunk's worth of splats as one part, which begins at splat `first` of its cloud.
pub(crate) fn part(
    splats: &[(Splat, &[Vec3])],
    first: usize,
    out: &mut [PackedSplat],
    sh_out: &mut [u32],
) -> Vec<Chunk> {
    let words = sh_out.len() / out.len();
    let mut sh = vec![0; sh_out.len()];
    let pack = |(index, (splat, harmonics)): (usize, &(Splat, &[Vec3]))| {
        PackedSplat::new(splat, harmonics, &mut sh[index * words..][..words])
    };
    let packed = Vec::from_iter(splats.iter().enumerate().map(pack));
    let mut points =
        Vec::from_iter(splats.iter().zip(0..).map(|((splat, _), index)| Point { position: splat.position, index }));
    let chunks = split(&mut points, first, &packed).concat();
    for chunk in &chunks {
        let range = chunk.range().start - first..chunk.range().end - first;
        write_quantised(chunk, &points[range.clone()], &packed, &mut out[range]);
    }
    for (out, point) in sh_out.chunks_mut(words.max(1)).zip(&points) {
        out.copy_from_slice(point.sh_in(&sh, words));
    }
    chunks
}

/// The chunks of all these parts, and where each part ends.
pub(crate) fn flatten(parts: Vec<Vec<Chunk>>) -> (Vec<Chunk>, Vec<u32>) {
    let mut chunks = Vec::new();
    let mut ends = Vec::new();
    for part in parts {
        chunks.extend(part);
        ends.push(chunks.len() as u32);
    }
    (chunks, ends)
}

fn write_quantised(chunk: &Chunk, points: &[Point], unsorted: &[PackedSplat], out: &mut [PackedSplat]) {
    for (splat, point) in out.iter_mut().zip(points) {
        *splat = unsorted[point.index as usize].at(chunk.quantise(point.position));
    }
}

/// How many of `count` splats go into the first half of a split.
pub(crate) fn half_of(count: usize) -> usize {
    (count / 2).next_multiple_of(CHUNK_SPLATS)
}

/// Halves `points` along their longest side until each part would fill one chunk, and lists each part's chunks.
fn split(points: &mut [Point], first: usize, splats: &[PackedSplat]) -> Vec<Vec<Chunk>> {
    if points.len() <= CHUNK_SPLATS {
        let mut chunks = Vec::new();
        let mut cuts_left = MAX_CUTS;
        split_outliers(points, first, splats, &mut cuts_left, &mut chunks);
        return vec![chunks];
    }
    let axis = extent(points).1.max_position();
    let half = half_of(points.len());
    points.select_nth_unstable_by(half, |a, b| a.position[axis].total_cmp(&b.position[axis]));
    let (near, far) = points.split_at_mut(half);
    let (mut parts, more) = rayon::join(|| split(near, first, splats), || split(far, first + half, splats));
    parts.extend(more);
    parts
}

/// Makes one chunk, or a few if far outliers would leave its positions too coarse for its smaller splats.
fn split_outliers(
    points: &mut [Point],
    first: usize,
    splats: &[PackedSplat],
    cuts_left: &mut u32,
    chunks: &mut Vec<Chunk>,
) {
    if points.is_empty() {
        return;
    }
    let (min, size) = extent(points);
    let mut scales: Vec<f32> = points.iter().map(|point| splats[point.index as usize].greatest_scale()).collect();
    let is_coarse = size.max_element() / 65535.0 > 0.02 * quantile(&mut scales, 0.25);
    if is_coarse && *cuts_left > 0 {
        *cuts_left -= 1;
        let middle = vec3(|axis| quantile(&mut points.iter().map(|p| p.position[axis]).collect::<Vec<_>>(), 0.5));
        let distance = |point: &Point| point.position.distance(middle);
        sort_by_float(points, distance);
        let cut = points.partition_point(|point| distance(point) < size.max_element() / 16.0);
        if (1..points.len()).contains(&cut) {
            let (near, far) = points.split_at_mut(cut);
            split_outliers(near, first, splats, cuts_left, chunks);
            return split_outliers(far, first + cut, splats, cuts_left, chunks);
        }
    }
    // Splats at equal depth are drawn in this order, so it should be the file's.
    points.sort_unstable_by_key(|point| point.index);
    let greatest_scale = quantile(&mut scales, 1.0);
    chunks.push(Chunk { min, size, greatest_scale, first: first as u32, count: points.len() as u32 });
}

/// The least corner and the size of the box round some points.
fn extent(points: &[Point]) -> (Vec3, Vec3) {
    let grow = |(min, max): (Vec3, Vec3), point: &Point| (min.min(point.position), max.max(point.position));
    let (min, max) = points.iter().fold((Vec3::INFINITY, Vec3::NEG_INFINITY), grow);
    (min, max - min)
}

pub(crate) fn hash(cloud: &SplatCloud) -> ContentHash {
    let mut hasher = blake3::Hasher::new();
    hasher.update(bytemuck::bytes_of(&cloud.origin)).update(&[cloud.filter as u8, cloud.sh_degree]);
    hasher.update(bytemuck::cast_slice(&cloud.chunks)).update(bytemuck::cast_slice(&cloud.splats));
    ContentHash::of_digest(hasher.update(bytemuck::cast_slice(&cloud.sh)).finalize().as_bytes())
}
