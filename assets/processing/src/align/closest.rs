//! Closest-point pairs between two surfaces, which both ICP and verification work from.

use enfilade_assets::{quantile, vec3};
use glam::{Affine3, Mat3, Vec3};

use super::similarity::Similarity;
use super::surface::{Surface, Surfel};

/// A surfel that is more than this many cells to the side of its closest is beyond the edge of the other surface.
const MAX_LATERAL_OFFSET: f32 = 0.9;

/// A similarity in the form in which it is quickly applied to surfels.
pub(super) struct Pose {
    affine: Affine3,
    rotation: Mat3,
}

impl Pose {
    pub(super) fn new(similarity: Similarity) -> Self {
        Self { affine: similarity.to_affine(), rotation: Mat3::from_quat(similarity.rotation) }
    }

    pub(super) fn transform(&self, surfel: &Surfel) -> Surfel {
        Surfel {
            position: self.affine.transform_point3(surfel.position),
            normal: self.rotation * surfel.normal,
            gradients: self.rotation * surfel.gradients,
            ..*surfel
        }
    }
}

/// A transformed surfel of the source, and the closest surfel of the target.
pub(super) struct ClosestPair<'a> {
    pub source: Surfel,
    pub target: &'a Surfel,
    pub target_index: usize,
    /// The offset is from the source to the target, in cells.
    pub offset: Vec3,
    /// The mean of the two normals.
    pub normal: Vec3,
}

impl<'a> ClosestPair<'a> {
    /// Pairs a surfel with a surface, unless that is far away or ends short of it.
    pub(super) fn find(source: Surfel, surface: &'a Surface) -> Option<Self> {
        let target_index = surface.nearest(source.position)?;
        let target = &surface.surfels[target_index];
        let offset = (target.position - source.position) / surface.cell_size();
        if offset.reject_from_normalized(target.normal).length() > MAX_LATERAL_OFFSET {
            return None;
        }
        let normal = (target.normal + source.normal * source.normal.dot(target.normal).signum()).normalize();
        Some(Self { source, target, target_index, offset, normal })
    }

    /// The signed point-to-plane distance, in cells.
    pub(super) fn distance(&self) -> f32 {
        self.offset.dot(self.normal)
    }

    pub(super) fn roughness(&self) -> f32 {
        self.source.roughness.max(self.target.roughness)
    }

    /// Whether the normals agree, as far as they are well defined.
    pub(super) fn is_parallel(&self) -> bool {
        self.source.normal.dot(self.target.normal).abs() > 0.9 - 0.8 * self.roughness()
    }

    pub(super) fn gradients(&self) -> Mat3 {
        (self.source.gradients + self.target.gradients) * 0.5
    }

    /// By how much the source's tone exceeds the target's at the same point.
    pub(super) fn tone_difference(&self) -> Vec3 {
        self.source.tone - self.target.tone + self.gradients().mul_transpose_vec3(self.offset)
    }
}

/// The median difference of tone, which is put down to exposure and white balance.
pub(super) fn exposure_difference(pairs: &[ClosestPair<'_>]) -> Vec3 {
    let differences = Vec::from_iter(pairs.iter().step_by(pairs.len() / 100 + 1).map(ClosestPair::tone_difference));
    vec3(|channel| quantile(&mut Vec::from_iter(differences.iter().map(|it| it[channel])), 0.5))
}
