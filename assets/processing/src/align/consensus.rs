//! Pose hypotheses from correspondences, by one-point RANSAC with local optimisation.
//!
//! Each seed correspondence gives a rough similarity. Those that agree with its rotation vote for an exact scale, and
//! the similarity is then refitted to its inliers a few times.

use enfilade_messages::maths::sort_by_float;
use glam::{Mat3, Vec3};
use rayon::prelude::*;

use super::matching::Correspondence;
use super::similarity::{Similarity, nearest_rotation, outer};

/// This many seeds are tried for each hypothesis that is wanted.
const SEEDS_PER_HYPOTHESIS: usize = 10;
/// Seeds are grown this many at a time. It is fixed, so that the number of threads does not change the result.
const BATCH: usize = 16;
/// A correspondence is compatible with a seed within this many radians, and within this factor of scale. The true scale
/// lies between the ratios of two pairs of levels, so the factor takes in the next ratio on each side.
const MAX_ANGLE: f32 = 0.45;
const MAX_SCALE_FACTOR: f32 = 1.5;
/// The scale histogram has this many bins, each this wide in natural logarithms, about the seed's scale.
const SCALE_BINS: usize = 11;
const SCALE_BIN_WIDTH: f32 = 0.07;
/// An inlier lands within this many cells of its partner.
const INLIER_DISTANCE: f32 = 1.5;
const MIN_INLIERS: usize = 3;
/// Hypotheses that are closer than this [distance](Similarity::distance) would converge to the same fit.
const MIN_SEPARATION: f32 = 0.15;

/// A rough fit of A on B.
struct Hypothesis {
    b_from_a: Similarity,
    inliers: Vec<usize>,
    /// The centroid of the inliers, in A's frame.
    centre: Vec3,
    score: f32,
}

/// At most `count` different fits of A on B, the best supported first.
pub(super) fn hypotheses(mut correspondences: Vec<Correspondence>, count: usize) -> Vec<Similarity> {
    sort_by_float(&mut correspondences, |correspondence| correspondence.scale);
    let mut seeds = Vec::from_iter(0..correspondences.len());
    sort_by_float(&mut seeds, |&seed| correspondences[seed].ratio);

    let mut seeds = seeds.into_iter();
    let mut is_explained = vec![false; correspondences.len()];
    let mut all = Vec::new();
    for _ in 0..(count * SEEDS_PER_HYPOTHESIS).div_ceil(BATCH) {
        // An inlier of an earlier hypothesis would only lead to that one again.
        let batch = Vec::from_iter(seeds.by_ref().filter(|&seed| !is_explained[seed]).take(BATCH));
        let grown: Vec<_> =
            batch.par_iter().filter_map(|&seed| grow(&correspondences[seed], &correspondences)).collect();
        for &inlier in grown.iter().flat_map(|hypothesis| &hypothesis.inliers) {
            is_explained[inlier] = true;
        }
        all.extend(grown);
    }
    sort_by_float(&mut all, |hypothesis| -hypothesis.score);

    let mut kept: Vec<Similarity> = Vec::new();
    for next in all {
        if kept.len() < count && kept.iter().all(|old| old.distance(&next.b_from_a, next.centre) > MIN_SEPARATION) {
            kept.push(next.b_from_a);
        }
    }
    kept
}

/// Grows a hypothesis from a seed, among correspondences that are sorted by scale.
fn grow(seed: &Correspondence, all: &[Correspondence]) -> Option<Hypothesis> {
    let start = all.partition_point(|it| it.scale < seed.scale / MAX_SCALE_FACTOR);
    let end = all.partition_point(|it| it.scale < seed.scale * MAX_SCALE_FACTOR);
    let min_cosine = (MAX_ANGLE / 2.0).cos();
    let compatible =
        Vec::from_iter((start..end).filter(|&index| all[index].rotation.dot(seed.rotation).abs() > min_cosine));
    let gather = |indices: &[usize]| Vec::from_iter(indices.iter().map(|&index| &all[index]));

    let mut b_from_a = Similarity::taking(seed.a, seed.b, seed.rotation, vote_for_scale(seed, &gather(&compatible)));
    let mut inliers = Vec::new();
    // An error in the seed's rotation or scale displaces a point in proportion to its distance from the seed.
    for slack in [0.15, 0.06, 0.0] {
        let affine = b_from_a.to_affine();
        let is_inlier = |it: &Correspondence| {
            let squared_limit = (INLIER_DISTANCE * it.cell_size).powi(2) + ((it.b - seed.b) * slack).length_squared();
            affine.transform_point3(it.a).distance_squared(it.b) < squared_limit
        };
        inliers = compatible.iter().copied().filter(|&index| is_inlier(&all[index])).collect();
        if inliers.len() < MIN_INLIERS {
            return None;
        }
        b_from_a = refit(&gather(&inliers), b_from_a.scale);
    }

    let members = gather(&inliers);
    let count = members.len() as f32;
    let centre = members.iter().map(|it| it.a).sum::<Vec3>() / count;
    let radius = (members.iter().map(|it| it.a.distance_squared(centre)).sum::<f32>() / count).sqrt();
    let votes: f32 = members.iter().map(|it| it.ratio.powi(-4)).sum();
    // Laying one room's box on another's collects votes along every edge, while a narrow overlap has few but dense ones.
    Some(Hypothesis { b_from_a, inliers, centre, score: votes / (radius + 0.1) })
}

/// The commonest ratio of distances from the seed, among correspondences that lie in the same direction from it.
fn vote_for_scale(seed: &Correspondence, compatible: &[&Correspondence]) -> f32 {
    let rotation = Mat3::from_quat(seed.rotation) * seed.scale;
    let middle = (SCALE_BINS / 2) as f32;
    let mut votes = [0.0_f32; SCALE_BINS];
    for it in compatible {
        let expected = rotation * (it.a - seed.a);
        let found = it.b - seed.b;
        let lengths = expected.length() * found.length();
        if expected.dot(found) > 0.98 * lengths && lengths > (3.0 * it.cell_size).powi(2) {
            let bin = middle + (lengths / expected.length_squared()).ln() / SCALE_BIN_WIDTH;
            for (index, vote) in votes.iter_mut().enumerate() {
                *vote += (1.5 - (index as f32 - bin).abs()).max(0.0);
            }
        }
    }
    // With no votes, the seed keeps its own scale.
    votes[SCALE_BINS / 2] += 0.1;
    let peak = (0..SCALE_BINS).max_by(|&one, &other| votes[one].total_cmp(&votes[other])).unwrap_or_default();
    seed.scale * ((peak as f32 - middle) * SCALE_BIN_WIDTH).exp()
}

/// The least-squares similarity of some inliers. Their frames and the `scale` so far count too, which matters when
/// their positions are clustered or collinear.
fn refit(inliers: &[&Correspondence], scale: f32) -> Similarity {
    // A frame counts as a point this many square cells from the centre would, and the scale so far as two do.
    const PRIOR: f32 = 10.0;
    let weight_of = |it: &Correspondence| it.cell_size.powi(-2);
    let total: f32 = inliers.iter().map(|it| weight_of(it)).sum();
    let centre_a = inliers.iter().map(|it| it.a * weight_of(it)).sum::<Vec3>() / total;
    let centre_b = inliers.iter().map(|it| it.b * weight_of(it)).sum::<Vec3>() / total;
    let mut covariance = Mat3::ZERO;
    let mut variance_a = 2.0 * PRIOR;
    let mut variance_b = 2.0 * PRIOR;
    for it in inliers {
        let from = (it.a - centre_a) * (scale / it.cell_size);
        let to = (it.b - centre_b) / it.cell_size;
        covariance += outer(to, from) + Mat3::from_quat(it.rotation) * PRIOR;
        variance_a += from.length_squared();
        variance_b += to.length_squared();
    }
    Similarity::taking(centre_a, centre_b, nearest_rotation(covariance), scale * (variance_b / variance_a).sqrt())
}
