//! What one scan's surfels say for and against a fit.
//!
//! Two scans can only disagree where both could see the same space. A surfel is therefore an outlier only if it lies in
//! the other scan's [free space](super::free_space), or cuts through that scan's surface. One that the other scan simply
//! lacks counts for nothing.
//!
//! Any two floors can be laid on each other, so both inliers and outliers are weighted by their
//! [distinctiveness](super::distinctiveness).

use glam::{Mat3, Vec3};

use super::closest::{ClosestPair, Pose, exposure_difference};
use super::free_space::FreeSpace;
use super::least_squares::NormalEquations;
use super::similarity::{Similarity, inner};
use super::surface::Surface;

/// An inlier on a flat surface is within this many cells of it.
const INLIER_DISTANCE: f32 = 0.35;
/// Real scans are slightly warped, so a parallel surfel within this many cells is not held against a fit.
const WARP_DISTANCE: f32 = 0.9;
/// A surfel violates free space only if it is this many cells in front of the surface behind it.
const FREE_SPACE_MARGIN: f32 = 1.5;
/// Tones on a plain surface may differ by this much. Lighting changes luma more than chroma, so luma counts for half.
const TONE_TOLERANCE: f32 = 0.15;
const TONE_WEIGHTS: Vec3 = Vec3::new(0.5, 1.0, 1.0);
/// A gradient of tone of this size, per cell, is half as telling as a sharp edge.
const FAINT_GRADIENT: f32 = 0.1;

/// One scan, to be checked against another.
pub(super) struct Comparison<'a> {
    pub source: &'a Surface,
    pub target: &'a Surface,
    pub target_free_space: &'a FreeSpace,
    pub target_from_source: Similarity,
    pub use_colour: bool,
}

/// The outcome of a [`Comparison`]. Areas are in square cells.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Evidence {
    /// The area of the whole source.
    pub area: f32,
    /// The area of the inliers, and that area weighted by distinctiveness.
    pub inlier_area: f32,
    pub distinctive_area: f32,
    /// The distinctive area that lies in the target's free space, and that which cuts through its surface.
    pub free_space_violations: f32,
    pub intersections: f32,
    /// The area that lies on the target's surface, but has another colour.
    pub colour_mismatches: f32,
    /// The covariance of the two scans' gradients of tone where they touch, and the mean of their variances.
    pub texture_covariance: f32,
    pub texture_variance: f32,
    /// The area that resists the motion which the inliers resist least.
    pub stiffness: f32,
    /// The root mean square of the inliers' point-to-plane distances, in cells.
    pub rms_distance: f32,
    /// The inliers' centroid, in the target's frame.
    pub centroid: Vec3,
    /// The inliers' mean colour in each scan.
    pub source_colour: Vec3,
    pub target_colour: Vec3,
}

impl Comparison<'_> {
    /// Estimates the evidence from at most `sample_size` surfels of the source.
    pub(super) fn evidence(&self, sample_size: usize) -> Evidence {
        let pose = Pose::new(self.target_from_source);
        let sample = self.source.sample(sample_size);
        let stride = self.source.surfels.len() as f32 / sample.len().max(1) as f32;
        let margin = FREE_SPACE_MARGIN * self.target.cell_size();
        let source_distinctiveness = self.source.distinctiveness();
        let target_distinctiveness = self.target.distinctiveness();

        let mut evidence = Evidence { area: self.source.area, ..Evidence::default() };
        let mut touching = Vec::new();
        let mut distinctiveness = Vec::new();
        for index in sample {
            let mut surfel = pose.transform(&self.source.surfels[index]);
            surfel.area *= stride;
            let distinctive_area = surfel.area * source_distinctiveness[index];
            match ClosestPair::find(surfel, self.target) {
                Some(pair) if is_within(&pair, INLIER_DISTANCE + 0.4 * pair.roughness()) => {
                    distinctiveness.push(source_distinctiveness[index].min(target_distinctiveness[pair.target_index]));
                    touching.push(pair);
                }
                Some(pair) if is_within(&pair, WARP_DISTANCE) => {}
                Some(_) => evidence.intersections += distinctive_area,
                None if self.target_free_space.contains(surfel.position, margin) => {
                    evidence.free_space_violations += distinctive_area;
                }
                None => {}
            }
        }
        self.add_inliers(&mut evidence, &touching, &distinctiveness);
        evidence
    }

    /// Adds the pairs that touch. They are inliers unless their colours differ.
    fn add_inliers(&self, evidence: &mut Evidence, touching: &[ClosestPair<'_>], distinctiveness: &[f32]) {
        let exposure = exposure_difference(touching);
        let mut constraints = NormalEquations::about(touching.iter().map(|pair| pair.source.position));
        let mut squared_distances = 0.0;
        for (pair @ ClosestPair { source, target, .. }, distinctiveness) in touching.iter().zip(distinctiveness) {
            let area = source.area;
            if self.use_colour {
                let own = saturate(source.gradients);
                let other = saturate(target.gradients);
                evidence.texture_covariance += area * inner(own, other);
                evidence.texture_variance += area * inner(own, own).midpoint(inner(other, other));
                if is_colour_mismatch(pair, exposure) {
                    evidence.colour_mismatches += area;
                    continue;
                }
                for channel in 0..3 {
                    constraints.add_constraint(source.position, [own.col(channel), other.col(channel)], area);
                }
            }
            let normal = source.normal * source.normal.dot(target.normal).signum();
            constraints.add_constraint(source.position, [normal, target.normal], area * (1.0 - pair.roughness()));
            evidence.inlier_area += area;
            evidence.distinctive_area += area * distinctiveness;
            evidence.centroid += area * source.position;
            evidence.source_colour += area * source.colour;
            evidence.target_colour += area * target.colour;
            squared_distances += area * pair.distance().powi(2);
        }
        let total = evidence.inlier_area.max(f32::MIN_POSITIVE);
        evidence.centroid /= total;
        evidence.source_colour /= total;
        evidence.target_colour /= total;
        evidence.rms_distance = (squared_distances / total).sqrt();
        evidence.stiffness = constraints.least_stiffness();
    }
}

fn is_within(pair: &ClosestPair<'_>, cells: f32) -> bool {
    pair.is_parallel() && pair.distance().abs() < cells
}

/// Scales gradients so that a sharp edge has a length of about 1, however great its contrast.
fn saturate(gradients: Mat3) -> Mat3 {
    gradients * (FAINT_GRADIENT * FAINT_GRADIENT + inner(gradients, gradients)).sqrt().recip()
}

/// Whether the tones differ by more than lighting explains, or than a slight shift would where both have an edge.
fn is_colour_mismatch(pair: &ClosestPair<'_>, exposure: Vec3) -> bool {
    let own = inner(pair.source.gradients, pair.source.gradients);
    let other = inner(pair.target.gradients, pair.target.gradients);
    let difference = (pair.tone_difference() - exposure) * TONE_WEIGHTS;
    difference.length() > TONE_TOLERANCE + 0.7 * own.min(other).sqrt()
}
