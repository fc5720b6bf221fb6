//! Rough fits, each of which many likenesses agree on.
//!
//! Any one likeness is a whole fit, though a crude one and most likely wrong. It is improved with the others that it
//! roughly explains, and is worth as many places as it then explains well.

use std::f32::consts::FRAC_PI_2;

use glam::{IVec3, Mat3, Quat, Vec3};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::Scan;
use super::landmark::Likeness;
use super::similarity::Similarity;

/// How far a likeness's own rotation, in radians, and the logarithm of its scale may be from a fit's that it supports.
const TURN_SLACK: f32 = 0.5;
const SCALE_SLACK: f32 = 0.3;
/// A fit that many agree on is found from any of them, so not all need be tried.
const LIKENESSES_PER_SEED: usize = 4;
/// Fits that are nearer than this are the same.
const SAME: f32 = 0.2;

pub(super) fn guesses(a: &Scan, b: &Scan, most: usize) -> Vec<Similarity> {
    let likenesses = a.landmarks.likenesses(&b.landmarks);
    let uprights = upright_rotations(a, b);
    let grown = |seed: &Likeness| {
        let upright = uprights.into_iter().find(|upright| upright.angle_between(seed.rotation) < TURN_SLACK);
        grow(&Likeness { rotation: upright.unwrap_or(seed.rotation), ..*seed }, &likenesses)
    };
    let mut all: Vec<(usize, Similarity)> =
        likenesses.par_iter().step_by(LIKENESSES_PER_SEED).filter_map(grown).collect();
    all.sort_by_key(|&(support, _)| std::cmp::Reverse(support));
    distinct(all.into_iter().map(|(_, fit)| fit), |fit| fit, SAME, most)
}

/// The first so many of some things whose fits are not within `apart` of an earlier one's.
pub(super) fn distinct<T>(
    all: impl IntoIterator<Item = T>,
    fit_of: impl Fn(&T) -> &Similarity,
    apart: f32,
    most: usize,
) -> Vec<T> {
    all.into_iter().fold(Vec::new(), |mut kept, next| {
        if kept.len() < most && kept.iter().all(|old| fit_of(old).distance(fit_of(&next), Vec3::ZERO, 1.0) > apart) {
            kept.push(next);
        }
        kept
    })
}

/// The four that keep both floors level and their walls parallel. In a room, one of them is truer than any likeness's.
fn upright_rotations(a: &Scan, b: &Scan) -> [Quat; 4] {
    let [from, to] = [a, b].map(|scan| Mat3::from_cols(scan.wall_normal, scan.up, scan.wall_normal.cross(scan.up)));
    [0.0, 1.0, 2.0, 3.0]
        .map(|turns| Quat::from_mat3(&(to * Mat3::from_rotation_y(turns * FRAC_PI_2) * from.transpose())))
}

fn grow(seed: &Likeness, all: &[Likeness]) -> Option<(usize, Similarity)> {
    let (least_cosine, scales) =
        ((TURN_SLACK / 2.0).cos(), seed.scale / SCALE_SLACK.exp()..seed.scale * SCALE_SLACK.exp());
    let is_kin =
        |other: &&Likeness| other.rotation.dot(seed.rotation).abs() > least_cosine && scales.contains(&other.scale);
    let kin = Vec::from_iter(all.iter().filter(is_kin));
    let (mut fit, mut agreeing) =
        (Similarity::taking(seed.ends[0], seed.ends[1], seed.rotation, seed.scale), Vec::new());
    // An error in the seed's rotation or scale tells more, the further a place is from it.
    for spread in [0.25, 0.12, 0.05, 0.0] {
        let matrix = Mat3::from_quat(fit.rotation) * fit.scale;
        let agrees = |&&Likeness { ends: [from, to], cell, .. }: &&Likeness| {
            (matrix * from + fit.shift).distance(to) < 1.5 * cell + spread * to.distance(seed.ends[1])
        };
        agreeing = Vec::from_iter(kin.iter().copied().filter(agrees).map(|likeness| likeness.ends));
        if agreeing.len() < 3 {
            return None;
        }
        // Places that are in a row or a huddle say less of rotation and scale than their own looks do.
        let is_like_seed =
            |fit: &Similarity| fit.rotation.dot(seed.rotation).abs() > least_cosine && scales.contains(&fit.scale);
        fit = Similarity::fitting(&agreeing).filter(is_like_seed).unwrap_or(fit);
    }
    // One place that is found at several levels is still one place.
    let places = |side: usize| {
        FxHashSet::<IVec3>::from_iter(agreeing.iter().map(|ends| (ends[side] / 0.1).floor().as_ivec3())).len()
    };
    Some((places(0).min(places(1)), fit))
}
