//! Finds how two overlapping captures fit together, with no first guess.
//!
//! 1. Each [`Scan`] is smoothed into surfaces of many finenesses, so that whatever the two scales are, some
//!    pairs of them match.
//! 2. Landmarks that look alike are found across all of those, and agree on some rough fits. The
//!    up and the walls that the survey detects sharpen them.
//! 3. The fits are settled and weighed in rounds, each finer and with fewer of them.
//! 4. The best is trusted only if little speaks against it, it cannot slide, and no rival is nearly as good.

mod contact;
mod evidence;
mod guess;
mod landmark;
mod motion;
mod scan;
mod settle;
mod similarity;
mod surface;
mod verdict;

use evidence::Evidence;
use glam::{DAffine3, DVec3, Vec3};
use rayon::prelude::*;
pub use scan::Scan;
use similarity::Similarity;
pub use verdict::Doubt;
use verdict::Trial;

/// One round of settling and weighing.
struct Round {
    /// How many fits take part.
    fits: usize,
    /// The most surfels that a level may have, how many of them are used, and the most steps that are taken.
    fineness: usize,
    surfels: usize,
    steps: usize,
}

const ROUNDS: [Round; 3] = [
    Round { fits: 200, fineness: 1500, surfels: 600, steps: 8 },
    Round { fits: 24, fineness: 4000, surfels: 2000, steps: 12 },
    Round { fits: 8, fineness: 12_000, surfels: 6000, steps: 10 },
];
/// The winner is settled once more, at the finest level, with so many.
const POLISHED_SURFELS: usize = 30_000;
/// Fits that are further apart than this are rivals.
const APART: f32 = 0.08;
/// A fit that has gone further than this in being refined has slipped.
const FURTHEST_REFINED: f32 = 0.5;

/// How one capture lies on another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fit {
    /// From the first one's file frame to the second's.
    pub b_from_a: DAffine3,
    /// From 0 to 1. A fit is [trustworthy](Self::is_trustworthy) from 0.5.
    pub confidence: f64,
    /// What most holds that down.
    pub doubt: Doubt,
    /// The share of each one's surface that the other has too.
    pub overlap: [f64; 2],
    /// What the first one's red, green and blue must be multiplied by to match the second's.
    pub gain: DVec3,
}

impl Fit {
    /// Whether it can be used unseen.
    pub fn is_trustworthy(&self) -> bool {
        self.confidence >= 0.5
    }

    /// That of the second capture on the first.
    #[must_use]
    pub(crate) fn reversed(self) -> Self {
        let [a, b] = self.overlap;
        Self { b_from_a: self.b_from_a.inverse(), overlap: [b, a], gain: self.gain.recip(), ..self }
    }
}

impl Scan {
    /// The best fit of this scan on another, trustworthy or not; none if nothing in them is alike.
    pub(crate) fn align(&self, other: &Self) -> Option<Fit> {
        let (mut fits, mut trials) = (guess::guesses(self, other, ROUNDS[0].fits), Vec::new());
        for round in &ROUNDS {
            trials = fits.par_iter().take(round.fits).filter_map(|&fit| self.try_on(other, fit, round)).collect();
            trials.sort_by(|a: &Trial, b| b.score().total_cmp(&a.score()));
            trials = guess::distinct(trials, |trial| &trial.fit, APART, usize::MAX);
            fits = trials.iter().map(|trial| trial.fit).collect();
        }
        Some(self.finish(other, trials.first()?, trials.get(1).map_or(0.0, Trial::score)))
    }

    /// Improves a fit that is nearly right, as one made by hand is. No rival is looked for, and it is left as it is in
    /// any way that the two do not hold it. None if they do not touch.
    pub fn refine(&self, other: &Self, b_from_a: DAffine3) -> Option<Fit> {
        let guess = Similarity::from(other.file_from_own.inverse() * b_from_a * self.file_from_own);
        // Coarse levels reach further, and can lead astray where little is shared, so each start is tried.
        let from = |first: usize| {
            let start = self.try_on(other, guess, &ROUNDS[first])?;
            ROUNDS[first..].iter().try_fold(start, |trial, round| self.try_on(other, trial.fit, round))
        };
        let trials: Vec<Trial> = (0..ROUNDS.len()).into_par_iter().filter_map(from).collect();
        let near = trials.iter().filter(|trial| trial.fit.distance(&guess, Vec3::ZERO, 1.0) < FURTHEST_REFINED);
        let best = near.max_by(|a, b| a.score().total_cmp(&b.score()))?;
        Some(self.finish(other, best, 0.0)).filter(|fit| fit.overlap[0] > 0.0)
    }

    fn finish(&self, other: &Self, best: &Trial, rival: f32) -> Fit {
        let ((confidence, doubt), [own, theirs]) = (best.judge(rival), best.evidence[0].colours);
        let levels = self.levels_with(other, best.fit.scale, usize::MAX);
        let polished = levels.map_or(best.fit, |levels| settle::settle(levels, best.fit, POLISHED_SURFELS, 10));
        Fit {
            b_from_a: other.file_from_own * DAffine3::from(polished) * self.file_from_own.inverse(),
            confidence,
            doubt,
            overlap: best.evidence.map(|evidence| evidence.overlap.into()),
            gain: ((theirs + 0.001) / (own + 0.001)).as_dvec3(),
        }
    }

    fn try_on(&self, other: &Self, fit: Similarity, round: &Round) -> Option<Trial> {
        let fit = settle::settle(self.levels_with(other, fit.scale, round.fineness)?, fit, round.surfels, round.steps);
        let [a, b] = self.levels_with(other, fit.scale, round.fineness)?;
        let evidence = [
            Evidence::of([a, b], other.wider_than(b), fit, round.surfels),
            Evidence::of([b, a], self.wider_than(a), fit.inverse(), round.surfels),
        ];
        Some(Trial { fit, evidence })
    }
}

/// The turn, scale and shift that best take the first point of each pair to the second. There is none unless three of
/// them, on each side, make a fair triangle.
pub fn through(pairs: &[[DVec3; 2]]) -> Option<DAffine3> {
    let &[from, to] = pairs.first()?;
    let offsets = Vec::from_iter(pairs.iter().map(|pair| [pair[0] - from, pair[1] - to].map(|it| it.as_vec3())));
    let is_spread = |side: usize| {
        let longest = offsets.iter().map(|pair| pair[side]).max_by_key(|offset| offset.length().to_bits());
        longest.is_some_and(|long| {
            offsets.iter().any(|pair| pair[side].cross(long).length() > 0.05 * long.length_squared())
        })
    };
    let fit = Similarity::fitting(&offsets).filter(|_| is_spread(0) && is_spread(1))?;
    Some(DAffine3::from_translation(to) * DAffine3::from(fit) * DAffine3::from_translation(-from))
}
