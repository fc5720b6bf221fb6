//! The described keypoints of one level of a scan.

use std::ops::Range;

use enfilade_messages::maths::sort_by_float;
use rayon::prelude::*;

use super::descriptor::{DIMENSIONS, Descriptor, Keypoint, describe};
use super::nearest::DescriptorIndex;
use super::surface::Surface;

/// A level is described if its area, in square cells, is in this range.
const DESCRIBED_AREAS: Range<f32> = 120.0..8000.0;
/// A level has at most this many keypoints, and of those at most this many are queries.
const MAX_KEYPOINTS: usize = 3000;
const MAX_QUERIES: usize = 700;

/// The keypoints of one level of a scan.
pub(super) struct Features {
    pub cell_size: f32,
    pub keypoints: Vec<Keypoint>,
    pub descriptors: Vec<Descriptor>,
    /// The indices of the keypoints that are looked for in another scan.
    pub queries: Vec<usize>,
}

impl Features {
    /// Describes a level, unless it is too coarse to have detail or too fine to be worth the time.
    pub(super) fn of(surface: &Surface) -> Option<Self> {
        if !DESCRIBED_AREAS.contains(&surface.area) {
            return None;
        }
        let candidates = Vec::from_iter(surface.sample(MAX_KEYPOINTS));
        let described = candidates.par_iter().filter_map(|&index| describe(&surface.surfels[index], surface));
        let (keypoints, descriptors): (Vec<_>, Vec<_>) = described.unzip();
        let queries = rarest(&descriptors, MAX_QUERIES.min(descriptors.len() / 2));
        (!keypoints.is_empty()).then(|| Self { cell_size: surface.cell_size(), keypoints, descriptors, queries })
    }
}

/// Picks the descriptors that are farthest from a sample of the others, so that queries are not spent on long edges.
fn rarest(descriptors: &[Descriptor], count: usize) -> Vec<usize> {
    let probes = Vec::from_iter(descriptors.iter().copied().step_by(descriptors.len() / 100 + 4));
    let nearest = DescriptorIndex::new(&probes, DIMENSIONS).nearest(descriptors);
    let mut indices = Vec::from_iter(0..descriptors.len());
    sort_by_float(&mut indices, |&index| -nearest[index].distance);
    indices.truncate(count);
    indices
}
