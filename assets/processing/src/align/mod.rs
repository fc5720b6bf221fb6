//! Global registration: finds the rotation, translation and scale between two captures, with no first guess.
//!
//! 1. Each [`Scan`] is a pyramid of surfaces, so that whatever the two scales are, some pairs of levels match.
//! 2. Descriptors of shape and colour are matched across all levels, and RANSAC makes hypotheses of the correspondences.
//! 3. The hypotheses are refined by ICP and scored, in rounds that are each finer and keep fewer of them.
//! 4. The best is trusted if it scores well, if it cannot slide, and if no rival is nearly as good.
//!
//! Every length is measured in cells of some level, so nothing here depends on a capture's units.

mod candidate;
mod closest;
mod consensus;
mod descriptor;
mod distinctiveness;
mod evidence;
mod features;
mod free_space;
mod grid;
mod icp;
mod least_squares;
mod matching;
mod nearest;
mod scan;
mod similarity;
mod surface;
mod voxel;

pub use candidate::Doubt;
use candidate::{Candidate, Verdict};
use enfilade_messages::maths::sort_by_float;
use evidence::Comparison;
use glam::{DAffine3, DVec3, Vec3};
use icp::Budget;
use rayon::prelude::*;
pub use scan::Scan;
use similarity::Similarity;

/// One round of refining and scoring.
struct Round {
    /// The round works at the finest levels of which the smaller has at most this many square cells.
    max_area: f32,
    icp: Budget,
    /// This many surfels of each scan are checked against the other.
    checked_surfels: usize,
    /// At most this many fits go on from the round.
    survivors: usize,
}

/// The first search tries this many hypotheses. If it finds nothing to trust, a wider one follows.
const HYPOTHESES: usize = 80;
const WIDER_HYPOTHESES: usize = 400;
const ROUNDS: [Round; 3] = [
    Round { max_area: 1500.0, icp: Budget { surfels: 250, iterations: 5 }, checked_surfels: 400, survivors: 14 },
    Round { max_area: 3000.0, icp: Budget { surfels: 700, iterations: 10 }, checked_surfels: 1500, survivors: 5 },
    Round { max_area: 6000.0, icp: Budget { surfels: 2000, iterations: 10 }, checked_surfels: 4000, survivors: 2 },
];
/// The best fit is refined once more, at the finest level.
const FINAL_ICP: Budget = Budget { surfels: 8000, iterations: 10 };
/// Fits that are further apart than this [distance](Similarity::distance) are rivals.
const RIVAL_DISTANCE: f32 = 0.1;
/// A guess that moves further than this in being refined has slipped.
const MAX_REFINEMENT: f32 = 0.5;

/// How one capture lies on another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fit {
    /// The transform from the first capture's file frame to the second's.
    pub b_from_a: DAffine3,
    /// Confidence runs from 0 to 1. A fit is [trustworthy](Self::is_trustworthy) from 0.5.
    pub confidence: f64,
    /// What most limits the confidence.
    pub doubt: Doubt,
    /// The share of each capture's surface that the other has too.
    pub overlap: [f64; 2],
    /// What the first capture's red, green and blue must be multiplied by to match the second's.
    pub gain: DVec3,
}

impl Fit {
    /// Whether the fit can be used without a person looking at it.
    pub fn is_trustworthy(&self) -> bool {
        self.confidence >= 0.5
    }

    /// The fit of the second capture on the first.
    #[must_use]
    pub fn reversed(self) -> Self {
        let [a, b] = self.overlap;
        Self { b_from_a: self.b_from_a.inverse(), overlap: [b, a], gain: self.gain.recip(), ..self }
    }
}

impl Scan {
    /// The best fit of this scan on another, trustworthy or not. There is none if nothing in them is alike.
    pub fn align(&self, other: &Self) -> Option<Fit> {
        let correspondences = matching::correspondences(self, other);
        let search = |count| self.best_of(other, consensus::hypotheses(correspondences.clone(), count));
        search(HYPOTHESES).filter(Fit::is_trustworthy).or_else(|| search(WIDER_HYPOTHESES))
    }

    /// Improves a fit that is nearly right, as one made by hand is. No rival is looked for, and any motion that the
    /// overlap does not constrain is left as it is. There is no fit if the scans do not touch.
    pub fn refine(&self, other: &Self, b_from_a: DAffine3) -> Option<Fit> {
        let guess = Similarity::from(other.file_from_own.inverse() * b_from_a * self.file_from_own);
        // Coarse levels converge from further away, but can mislead where little is shared, so each start is tried.
        let starting_at = |first: usize| {
            let start = self.evaluate(other, guess, &ROUNDS[first])?;
            ROUNDS[first..].iter().try_fold(start, |candidate, round| self.evaluate(other, candidate.b_from_a, round))
        };
        let mut candidates: Vec<Candidate> = (0..ROUNDS.len()).into_par_iter().filter_map(starting_at).collect();
        candidates.retain(|candidate| candidate.b_from_a.distance(&guess, Vec3::ZERO) < MAX_REFINEMENT);
        Some(self.finish(other, ranked(candidates).first()?, 0.0)).filter(|fit| fit.overlap[0] > 0.0)
    }

    fn best_of(&self, other: &Self, mut fits: Vec<Similarity>) -> Option<Fit> {
        let mut candidates = Vec::new();
        for round in &ROUNDS {
            candidates = ranked(fits.par_iter().filter_map(|&fit| self.evaluate(other, fit, round)).collect());
            candidates.truncate(round.survivors);
            fits = candidates.iter().map(|candidate| candidate.b_from_a).collect();
        }
        let rival_score = candidates.get(1).map_or(0.0, Candidate::score);
        Some(self.finish(other, candidates.first()?, rival_score))
    }

    /// Refines a fit by ICP, and gathers the evidence about it.
    fn evaluate(&self, other: &Self, guess: Similarity, round: &Round) -> Option<Candidate> {
        let b_from_a = icp::refine(self.levels_with(other, guess.scale, round.max_area)?, guess, round.icp);
        let levels = self.levels_with(other, b_from_a.scale, round.max_area)?;
        let use_colour = self.has_colour && other.has_colour;
        let forwards = Comparison {
            source: levels.a,
            target: levels.b,
            target_free_space: &other.free_space,
            target_from_source: b_from_a,
            use_colour,
        };
        let backwards = Comparison {
            source: levels.b,
            target: levels.a,
            target_free_space: &self.free_space,
            target_from_source: b_from_a.inverse(),
            use_colour,
        };
        Some(Candidate {
            b_from_a,
            a_on_b: forwards.evidence(round.checked_surfels),
            b_on_a: backwards.evidence(round.checked_surfels),
            // Each level has half the cells of the one before, so any candidate's has at least half the round's limit,
            // unless a scan has no level that fine.
            area_scale: (0.5 * round.max_area / levels.a.area.min(levels.b.area)).min(1.0),
        })
    }

    fn finish(&self, other: &Self, best: &Candidate, rival_score: f32) -> Fit {
        let Verdict { confidence, doubt } = best.verdict(rival_score);
        let finest = self.levels_with(other, best.b_from_a.scale, f32::INFINITY);
        let b_from_a = finest.map_or(best.b_from_a, |levels| icp::refine(levels, best.b_from_a, FINAL_ICP));
        let gain = (best.a_on_b.target_colour + 0.001) / (best.a_on_b.source_colour + 0.001);
        Fit {
            b_from_a: other.file_from_own * DAffine3::from(b_from_a) * self.file_from_own.inverse(),
            confidence,
            doubt,
            overlap: [best.a_on_b, best.b_on_a].map(|it| (it.inlier_area / it.area.max(1.0)).min(1.0).into()),
            gain: if self.has_colour && other.has_colour { gain.as_dvec3() } else { DVec3::ONE },
        }
    }
}

/// Sorts candidates by score, the best first, and drops each that is the same fit as a better one.
fn ranked(mut candidates: Vec<Candidate>) -> Vec<Candidate> {
    sort_by_float(&mut candidates, |candidate| -candidate.score());
    let mut kept: Vec<Candidate> = Vec::new();
    for next in candidates {
        if kept.iter().all(|better| better.b_from_a.distance(&next.b_from_a, better.centre()) > RIVAL_DISTANCE) {
            kept.push(next);
        }
    }
    kept
}

/// The similarity that best takes the first point of each pair to the second. There is none if the points on either
/// side are nearly collinear.
pub fn through(pairs: &[[DVec3; 2]]) -> Option<DAffine3> {
    let &[from, to] = pairs.first()?;
    let offsets = Vec::from_iter(pairs.iter().map(|[a, b]| [(a - from).as_vec3(), (b - to).as_vec3()]));
    let spans_a_plane = |side: usize| {
        let points = offsets.iter().map(|pair| pair[side]);
        let longest = points.clone().max_by(|one, other| one.length().total_cmp(&other.length())).unwrap_or_default();
        points.into_iter().any(|point| point.cross(longest).length() > 0.05 * longest.length_squared())
    };
    let fit = Similarity::fitting(&offsets).filter(|_| spans_a_plane(0) && spans_a_plane(1))?;
    Some(DAffine3::from_translation(to) * DAffine3::from(fit) * DAffine3::from_translation(-from))
}
