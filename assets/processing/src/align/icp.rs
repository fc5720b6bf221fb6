//! Coloured ICP with scale: symmetric point-to-plane and photometric residuals, under Cauchy weights.

use super::closest::{ClosestPair, Pose, exposure_difference};
use super::least_squares::NormalEquations;
use super::scan::LevelPair;
use super::similarity::Similarity;
use super::surface::{Surface, Surfel};

/// A pair has half its weight at this point-to-plane distance in cells, or at this difference of tone.
const DISTANCE_SCALE: f32 = 0.3;
const TONE_SCALE: f32 = 0.06;
/// The damping is as stiff as about half a pair.
const DAMPING: f32 = 5.0;
const MIN_PAIRS: usize = 12;
/// A step shorter than this many cells is the last.
const CONVERGED: f32 = 0.02;

/// How much work one run may do.
#[derive(Clone, Copy)]
pub(super) struct Budget {
    pub surfels: usize,
    pub iterations: usize,
}

/// Improves a fit that is right to within a cell or two.
pub(super) fn refine(levels: LevelPair<'_>, b_from_a: Similarity, budget: Budget) -> Similarity {
    // More of the smaller surface lies in the overlap, so less of a sample from it is wasted.
    if levels.a.area <= levels.b.area {
        register(levels.a, levels.b, b_from_a, budget)
    } else {
        register(levels.b, levels.a, b_from_a.inverse(), budget).inverse()
    }
}

fn register(source: &Surface, target: &Surface, mut fit: Similarity, budget: Budget) -> Similarity {
    let sample = sample_overlap(source, target, fit, budget.surfels);
    let mut pairs = Vec::with_capacity(sample.len());
    for _ in 0..budget.iterations {
        let pose = Pose::new(fit);
        let closest = sample.iter().filter_map(|surfel| ClosestPair::find(pose.transform(surfel), target));
        pairs.clear();
        pairs.extend(closest.filter(ClosestPair::is_parallel));
        if pairs.len() < MIN_PAIRS {
            break;
        }
        let Some(step) = linearise(&pairs, target.cell_size()).solve(DAMPING) else { break };
        fit = fit.then(&step.motion);
        if step.length < CONVERGED * target.cell_size() {
            break;
        }
    }
    fit
}

/// At most `count` surfels of the source that are near the target.
fn sample_overlap<'a>(source: &'a Surface, target: &Surface, fit: Similarity, count: usize) -> Vec<&'a Surfel> {
    let affine = fit.to_affine();
    let candidates = source.sample(3 * count).map(|index| &source.surfels[index]);
    let near = Vec::from_iter(candidates.filter(|it| target.is_near(affine.transform_point3(it.position))));
    let count = count.min(near.len());
    (0..count).map(|index| near[index * near.len() / count]).collect()
}

fn linearise(pairs: &[ClosestPair<'_>], cell_size: f32) -> NormalEquations {
    let cauchy = |residual: f32, scale: f32| (scale * scale + residual * residual).recip();
    let exposure = exposure_difference(pairs);
    let mut equations = NormalEquations::about(pairs.iter().map(|pair| pair.source.position));
    for pair in pairs {
        // A residual that is applied midway favours neither shrinking the source nor growing it.
        let midpoint = pair.source.position + pair.normal * (pair.distance() * cell_size / 2.0);
        let weight = cauchy(pair.distance(), DISTANCE_SCALE + 0.5 * pair.roughness());
        equations.add(midpoint, pair.normal, pair.distance() * cell_size, weight);

        let difference = pair.tone_difference() - exposure;
        let gradients = pair.gradients();
        let weight = cauchy(difference.length(), TONE_SCALE + 0.5 * gradients.x_axis.length());
        for channel in 0..3 {
            // A gradient that only one scan has is noise, or a shadow that has moved.
            if pair.source.gradients.col(channel).dot(pair.target.gradients.col(channel)) > 1e-4 {
                equations.add(midpoint, gradients.col(channel), difference[channel] * cell_size, weight);
            }
        }
    }
    equations
}
