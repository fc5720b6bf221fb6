//! Putative correspondences between the keypoints of two scans, at every ratio of scale.

use glam::{Quat, Vec3};

use super::Scan;
use super::descriptor::{DIMENSIONS, SHAPE_DIMENSIONS};
use super::features::Features;
use super::nearest::DescriptorIndex;

const MATCHES_PER_QUERY: usize = 2;

/// Two keypoints with similar descriptors, and the rotation and scale from A to B that their frames imply.
#[derive(Clone, Copy)]
pub(super) struct Correspondence {
    pub a: Vec3,
    pub b: Vec3,
    pub rotation: Quat,
    pub scale: f32,
    /// The size of a cell at B's keypoint.
    pub cell_size: f32,
    /// The descriptors' distance, over the median of the query's distances to each level. Less is more distinctive.
    pub ratio: f32,
}

/// The nearest neighbours of each scan's queries among the other's keypoints.
pub(super) fn correspondences(a: &Scan, b: &Scan) -> Vec<Correspondence> {
    let dimensions = if a.has_colour && b.has_colour { DIMENSIONS } else { SHAPE_DIMENSIONS };
    let mut all = match_queries(&a.features, &b.features, dimensions);
    all.extend(match_queries(&b.features, &a.features, dimensions).into_iter().map(Correspondence::reversed));
    all
}

impl Correspondence {
    fn reversed(self) -> Self {
        Self {
            a: self.b,
            b: self.a,
            rotation: self.rotation.inverse(),
            scale: self.scale.recip(),
            cell_size: self.cell_size / self.scale,
            ratio: self.ratio,
        }
    }
}

/// Finds each query's nearest neighbour in each level of the other scan, and keeps the nearest few of those.
fn match_queries(sources: &[Features], targets: &[Features], dimensions: usize) -> Vec<Correspondence> {
    let indexes = Vec::from_iter(targets.iter().map(|target| DescriptorIndex::new(&target.descriptors, dimensions)));
    let mut all = Vec::new();
    for source in sources {
        let queries = Vec::from_iter(source.queries.iter().map(|&query| source.descriptors[query]));
        let nearest_by_level = Vec::from_iter(indexes.iter().map(|index| index.nearest(&queries)));
        for (row, &query) in source.queries.iter().enumerate() {
            let mut found = Vec::from_iter(targets.iter().zip(nearest_by_level.iter().map(|nearest| nearest[row])));
            found.sort_by(|one, other| one.1.distance.total_cmp(&other.1.distance));
            let median_distance = found.get(found.len() / 2).map_or(0.0, |(_, nearest)| nearest.distance);
            let from = source.keypoints[query];
            for (target, nearest) in found.into_iter().take(MATCHES_PER_QUERY) {
                let to = target.keypoints[nearest.index];
                all.push(Correspondence {
                    a: from.position,
                    b: to.position,
                    rotation: to.scan_from_local * from.scan_from_local.inverse(),
                    scale: target.cell_size / source.cell_size,
                    cell_size: target.cell_size,
                    ratio: (nearest.distance + 1.0) / (median_distance + 1.0),
                });
            }
        }
    }
    all
}
