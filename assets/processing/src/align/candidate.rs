//! The score of a fit, and how far it can be trusted.
//!
//! The constants here separate right fits from wrong ones on real RGB-D, lidar and splat pairs, and on generated ones.
//! `tests/benches/alignment.rs` and `tests/benches/registration` measure any change to them.

use std::fmt;

use glam::Vec3;

use super::evidence::Evidence;
use super::similarity::Similarity;

/// A fit is at the edge of trust with this score, this stiffness, or this ratio of its score to its best rival's.
const MIN_SCORE: f32 = 20.0;
const MIN_STIFFNESS: f32 = 6.0;
const MIN_LEAD: f32 = 2.0;
/// A fit with this outlier ratio keeps about a third of its support as its score.
const TYPICAL_OUTLIER_RATIO: f32 = 0.2;
/// Even the cleanest scans are taken to be this noisy, in cells.
const MIN_NOISE: f32 = 0.05;

/// Why a fit may be wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Doubt {
    /// The two scans have little in common.
    Scant,
    /// The scans differ in too much of what both could see.
    Unlike,
    /// What the scans share is so plain that one could slide along the other.
    Loose,
    /// The scans fit about as well in another way.
    Ambiguous,
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Scant => "they have too little in common",
            Self::Unlike => "however they are laid together, too much differs",
            Self::Loose => "what they share is so plain that one could slide along the other",
            Self::Ambiguous => "they fit about as well in more than one way",
        })
    }
}

/// A fit, and the evidence of each scan about it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Candidate {
    pub b_from_a: Similarity,
    pub a_on_b: Evidence,
    pub b_on_a: Evidence,
    /// Areas are multiplied by this, so that candidates which were checked at different levels can be compared.
    pub area_scale: f32,
}

pub(super) struct Verdict {
    pub confidence: f64,
    pub doubt: Doubt,
}

impl Candidate {
    /// The support, discounted by the outliers, in square cells.
    pub(super) fn score(&self) -> f32 {
        self.support() / (1.0 + self.outlier_ratio() / TYPICAL_OUTLIER_RATIO).powf(1.5)
    }

    /// The centre of the overlap, in A's frame.
    pub(super) fn centre(&self) -> Vec3 {
        self.b_on_a.centroid
    }

    /// Judges this candidate, given the score of the best one that differs from it.
    pub(super) fn verdict(&self, rival_score: f32) -> Verdict {
        // Noise explains some outliers. A fit that has more than that must lead by more, since a room that is laid on
        // another of the same shape matches exactly on its walls and differs only in its furniture.
        let noise = self.a_on_b.rms_distance.midpoint(self.b_on_a.rms_distance).max(MIN_NOISE);
        let required_lead = (self.outlier_ratio() / noise).max(MIN_LEAD);
        let lead = self.score() / rival_score.max(1.0);
        let weakness = if self.outlier_ratio() > TYPICAL_OUTLIER_RATIO { Doubt::Unlike } else { Doubt::Scant };
        // Each margin is 1 at its bound. The first that fails is the most telling.
        let margins = [
            (self.score() / MIN_SCORE, weakness),
            (lead / required_lead, Doubt::Ambiguous),
            (self.mean_area(|it| it.stiffness) / MIN_STIFFNESS, Doubt::Loose),
        ];
        let least = margins.iter().map(|(margin, _)| *margin).fold(f32::INFINITY, f32::min);
        let doubt = margins.iter().find(|(margin, _)| *margin < 1.0 || *margin == least).map_or(weakness, |it| it.1);
        let odds = f64::from(least).powi(3);
        Verdict { confidence: odds / (1.0 + odds), doubt }
    }

    /// The area that agrees in shape or texture, beyond what any two rooms have in common.
    fn support(&self) -> f32 {
        let covariance = self.mean_area(|it| it.texture_covariance).max(0.0);
        let correlation = covariance / (self.mean_area(|it| it.texture_variance) + 5.0);
        // The edges of floors and walls correlate a little in any fit, so a weak correlation counts for next to nothing.
        self.mean_area(|it| it.distinctive_area) + 1.5 * covariance * correlation.powi(2)
    }

    fn outlier_ratio(&self) -> f32 {
        let outliers =
            self.mean_area(|it| 2.0 * it.free_space_violations + it.intersections + 0.5 * it.colour_mismatches);
        outliers / (self.support() + 0.1 * self.mean_area(|it| it.inlier_area) + 1.0)
    }

    fn mean_area(&self, area: impl Fn(&Evidence) -> f32) -> f32 {
        area(&self.a_on_b).midpoint(area(&self.b_on_a)) * self.area_scale
    }
}
