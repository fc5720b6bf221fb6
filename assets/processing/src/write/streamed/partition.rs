//! Divides space into regions with a k-d tree, which is built from a sample of the splats' centres.
//!
//! Splits follow the surface area heuristic. That cuts stray splats off from dense ones, so most regions have tight
//! bounds, and a viewer can tell how near they are.

use glam::{DVec3, Vec3, Vec3Swizzles};

/// Planes are tried at this many quantiles along each axis.
const CANDIDATES: usize = 32;
/// A split leaves neither side with less than one part in this many of a full region.
const LEAST_SHARE: usize = 16;
/// The tree is no deeper than this, since JSON readers limit nesting.
const MAX_DEPTH: usize = 40;

pub(super) struct Partition {
    pub root: Node,
    /// The surface area of the box round each region's samples. Regions that are near in this list are near in space.
    pub areas: Vec<f64>,
}

pub(super) enum Node {
    Region(usize),
    /// The second child has what is at `threshold` or beyond, along `axis`.
    Split {
        axis: usize,
        threshold: f32,
        children: Box<[Self; 2]>,
    },
}

impl Partition {
    /// Makes regions of at most `capacity` samples, except where those cannot be told apart.
    pub(super) fn new(mut samples: Vec<Vec3>, capacity: usize) -> Self {
        let mut areas = Vec::new();
        let root = Node::new(&mut samples, capacity.max(1), 0, &mut areas);
        Self { root, areas }
    }

    pub(super) fn region_of(&self, position: Vec3) -> usize {
        let mut node = &self.root;
        loop {
            match node {
                Node::Region(region) => return *region,
                Node::Split { axis, threshold, children } => {
                    node = &children[usize::from(position[*axis] >= *threshold)]
                }
            }
        }
    }
}

impl Node {
    fn new(samples: &mut [Vec3], capacity: usize, depth: usize, areas: &mut Vec<f64>) -> Self {
        // In the lower half of the deepest tree, splits are nearly even, so that they end in time.
        let least = if depth < MAX_DEPTH / 2 { capacity.div_ceil(LEAST_SHARE) } else { samples.len() / 3 };
        let is_full = samples.len() > capacity && depth < MAX_DEPTH;
        let planes = (0..3).filter(|_| is_full).filter_map(|axis| best_plane(samples, axis, least.max(1)));
        let Some(Plane { axis, threshold, .. }) = planes.min_by(|a, b| a.cost.total_cmp(&b.cost)) else {
            areas.push(growing_areas(samples.iter()).last().unwrap_or(0.0));
            return Self::Region(areas.len() - 1);
        };
        let near_count = samples.iter().filter(|sample| sample[axis] < threshold).count();
        samples.select_nth_unstable_by(near_count, |a, b| a[axis].total_cmp(&b[axis]));
        let (near, far) = samples.split_at_mut(near_count);
        let children = [near, far].map(|side| Self::new(side, capacity, depth + 1, areas));
        Self::Split { axis, threshold, children: Box::new(children) }
    }
}

struct Plane {
    axis: usize,
    threshold: f32,
    cost: f64,
}

/// The cheapest plane across an axis that leaves at least `least` samples on each side.
fn best_plane(samples: &mut [Vec3], axis: usize, least: usize) -> Option<Plane> {
    samples.sort_unstable_by(|a, b| a[axis].total_cmp(&b[axis]));
    let near_areas = Vec::from_iter(growing_areas(samples.iter()));
    let far_areas = Vec::from_iter(growing_areas(samples.iter().rev()));
    let planes = (1..CANDIDATES).filter_map(|candidate| {
        let threshold = samples[candidate * samples.len() / CANDIDATES][axis];
        let near = samples.partition_point(|sample| sample[axis] < threshold);
        let far = samples.len() - near;
        let cost = || near as f64 * near_areas[near - 1] + far as f64 * far_areas[far - 1];
        (near.min(far) >= least).then(|| Plane { axis, threshold, cost: cost() })
    });
    planes.min_by(|a, b| a.cost.total_cmp(&b.cost))
}

/// A measure of the box round the first sample, the first two, and so on: its surface area, with a share of its squared
/// diagonal so that a row of samples has a size too.
fn growing_areas<'a>(samples: impl Iterator<Item = &'a Vec3>) -> impl Iterator<Item = f64> {
    samples.scan((DVec3::INFINITY, DVec3::NEG_INFINITY), |(min, max), sample| {
        *min = min.min(sample.as_dvec3());
        *max = max.max(sample.as_dvec3());
        let size = *max - *min;
        Some(size.dot(size.yzx()) + 0.25 * size.length_squared())
    })
}
