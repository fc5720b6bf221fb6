//! Bisecting k-means: clusters points by halving the clusters that have the most error.

use rayon::prelude::*;

use super::{Points, dot, squared_distance};

/// A cluster's halves are found from about this many of its points.
const SAMPLE: usize = 256;
const POWER_ITERATIONS: usize = 3;
/// Each round halves at most one cluster in this many, so that the last round overshoots little.
const CLUSTERS_PER_SPLIT: usize = 6;

struct Cluster {
    members: Vec<u32>,
    mean: Vec<f32>,
    /// The weighted sum of squared distances from the mean. It is zero for a cluster that cannot be halved.
    error: f64,
}

/// The members of each of at most `max_count` clusters, whose errors add up to `max_error` if so many are enough.
/// Clusters that are near in the list are near in space.
pub(super) fn clusters(points: &Points<'_>, max_error: f64, max_count: usize) -> Vec<Vec<u32>> {
    let mut clusters = vec![Cluster::new(points, (0..points.weights.len() as u32).collect())];
    while clusters.len() < max_count && clusters.iter().map(|cluster| cluster.error).sum::<f64>() > max_error {
        let splits = clusters.len().div_ceil(CLUSTERS_PER_SPLIT).min(max_count - clusters.len());
        let mut worst = Vec::from_iter(0..clusters.len());
        worst.select_nth_unstable_by(splits - 1, |&a, &b| clusters[b].error.total_cmp(&clusters[a].error));
        let mut is_split = vec![false; clusters.len()];
        for &index in &worst[..splits] {
            is_split[index] = clusters[index].error > 0.0;
        }
        let next = |(cluster, is_split): (Cluster, bool)| {
            let (first, second) = if is_split { cluster.halved(points) } else { (cluster, None) };
            std::iter::once(first).chain(second)
        };
        clusters = clusters.into_par_iter().zip(is_split).flat_map_iter(next).collect();
    }
    clusters.into_iter().map(|cluster| cluster.members).collect()
}

impl Cluster {
    fn new(points: &Points<'_>, members: Vec<u32>) -> Self {
        let mean = points.mean(members.iter().copied());
        let error = members.iter().map(|&member| f64::from(error_of(points, member, &mean))).sum();
        Self { members, mean, error }
    }

    /// Splits the cluster across its principal axis, and moves the boundary by one step of 2-means.
    fn halved(self, points: &Points<'_>) -> (Self, Option<Self>) {
        let sample = self.members.iter().copied().step_by(self.members.len().div_ceil(SAMPLE));
        let axis = self.principal_axis(points, sample.clone());
        let middle = dot(&axis, &self.mean);
        let is_beyond = |member: &u32| dot(&axis, points.get(*member).0) > middle;
        let near = points.mean(sample.clone().filter(|member| !is_beyond(member)));
        let far = points.mean(sample.filter(is_beyond));
        if let Some(halves) = self.divided(points, &near, &far) {
            return halves;
        }
        // The sample has missed the few points that differ from the rest.
        let errors = self.members.iter().map(|&member| (error_of(points, member, &self.mean).to_bits(), member));
        let (_, outlier) = errors.max().expect("a cluster has members");
        self.divided(points, &self.mean, points.get(outlier).0).unwrap_or((Self { error: 0.0, ..self }, None))
    }

    /// Gives each member to the nearer of two centres, unless one would get them all.
    fn divided(&self, points: &Points<'_>, near: &[f32], far: &[f32]) -> Option<(Self, Option<Self>)> {
        let normal = Vec::from_iter(far.iter().zip(near).map(|(far, near)| far - near));
        let boundary = dot(&normal, near).midpoint(dot(&normal, far));
        let (far, near): (Vec<u32>, Vec<u32>) =
            self.members.iter().partition(|&&member| dot(&normal, points.get(member).0) > boundary);
        (!near.is_empty() && !far.is_empty()).then(|| (Self::new(points, near), Some(Self::new(points, far))))
    }

    /// The direction in which some members vary most, by power iteration from the one with the most error.
    fn principal_axis(&self, points: &Points<'_>, sample: impl Iterator<Item = u32> + Clone) -> Vec<f32> {
        let errors = sample.clone().map(|member| (error_of(points, member, &self.mean).to_bits(), member));
        let (_, start) = errors.max().expect("a cluster has members");
        let mut axis = Vec::from_iter(points.get(start).0.iter().zip(&self.mean).map(|(value, mean)| value - mean));
        for _ in 0..POWER_ITERATIONS {
            let middle = dot(&axis, &self.mean);
            let length = dot(&axis, &axis).sqrt().max(f32::MIN_POSITIVE);
            let mut next = vec![0.0; axis.len()];
            for (point, weight) in sample.clone().map(|member| points.get(member)) {
                let pull = weight * (dot(&axis, point) - middle) / length;
                for ((next, value), mean) in next.iter_mut().zip(point).zip(&self.mean) {
                    *next += pull * (value - mean);
                }
            }
            axis = next;
        }
        axis
    }
}

/// A point's weighted squared distance from a mean. It is never negative, so it sorts as its bits do.
fn error_of(points: &Points<'_>, member: u32, mean: &[f32]) -> f32 {
    let (point, weight) = points.get(member);
    weight * squared_distance(point, mean)
}
