//! Where one scan, once it has been moved, lies on another.

use glam::{Mat3, Vec3};

use super::similarity::Similarity;
use super::surface::{Surface, Surfel};
use crate::bytes::vec3;
use crate::stats::quantile;

/// A surfel that has been moved, and the nearest one of the scan that it has been moved onto.
pub(super) struct Contact<'a> {
    /// Its normal has the other's sign.
    pub moved: Surfel,
    pub fixed: &'a Surfel,
    /// From the moved one to the fixed one, in cells.
    pub gap: Vec3,
}

impl<'a> Contact<'a> {
    /// None unless the surface is near, and does not end short of the surfel.
    pub(super) fn of(moved: Surfel, surface: &'a Surface) -> Option<Self> {
        let fixed = surface.nearest(moved.position)?;
        let gap = (fixed.position - moved.position) / surface.cell;
        let normal = moved.normal * moved.normal.dot(fixed.normal).signum();
        (gap.reject_from_normalized(fixed.normal).length() < 0.9).then_some(Self {
            moved: Surfel { normal, ..moved },
            fixed,
            gap,
        })
    }

    pub(super) fn normal(&self) -> Vec3 {
        (self.moved.normal + self.fixed.normal).normalize()
    }

    pub(super) fn roughness(&self) -> f32 {
        self.moved.roughness.max(self.fixed.roughness)
    }

    /// Whether the two face alike, as far as either faces any way.
    pub(super) fn is_parallel(&self) -> bool {
        self.moved.normal.dot(self.fixed.normal) > 0.85 - 1.5 * self.roughness()
    }

    pub(super) fn slopes(&self) -> Mat3 {
        (self.moved.slopes + self.fixed.slopes) * 0.5
    }

    /// By how much the moved one's tone exceeds the fixed scan's at the same point.
    pub(super) fn tone_gap(&self) -> Vec3 {
        self.moved.tone - self.fixed.tone + self.slopes().mul_transpose_vec3(self.gap)
    }
}

/// The usual tone gap, which is put down to exposure.
pub(super) fn exposure(contacts: &[Contact<'_>]) -> Vec3 {
    let gaps = Vec::from_iter(contacts.iter().step_by(contacts.len() / 500 + 1).map(Contact::tone_gap));
    vec3(|channel| quantile(&mut Vec::from_iter(gaps.iter().map(|gap| gap[channel])), 0.5))
}

/// About so many of a surface's surfels, spread over all of it, where a fit puts them.
pub(super) fn moved(surface: &Surface, fit: Similarity, most: usize) -> impl Iterator<Item = Surfel> {
    let turn = Mat3::from_quat(fit.rotation);
    surface.surfels.iter().step_by(surface.surfels.len() / most + 1).map(move |surfel| Surfel {
        position: turn * surfel.position * fit.scale + fit.shift,
        normal: turn * surfel.normal,
        slopes: turn * surfel.slopes,
        ..*surfel
    })
}
