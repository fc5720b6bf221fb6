//! Decides which way is up, and how sure that is.

use std::collections::BTreeMap;

use enfilade_messages::detection::UpAlternative;
use enfilade_messages::maths::sort_by_float;
use glam::{DVec3, FloatExt, Vec3};
use rayon::prelude::*;
use serde::Serialize;

use super::cues::{self, Cues};
use super::layout::Layout;
use super::model::{Model, logistic, softmax};
use super::prior::Prior;
use super::surfels::Surfels;
use super::{axes, kind};

/// Candidates closer together than this many degrees are one answer.
const SAME_ANSWER_DEGREES: f32 = 5.0;
/// Up is in doubt if its probability is under this.
const SURE: f64 = 0.8;
/// A third alternative is offered only if its probability is over this.
const WORTH_OFFERING: f64 = 0.03;
/// A place this close to one of its axes, in degrees, is level already.
const LEVEL_DEGREES: f64 = 0.7;
/// An object shows its up less exactly, so it is left as it is within this many degrees.
const OBJECT_LEVEL_DEGREES: f64 = 3.0;

/// One direction that may be up, and the evidence for it.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Candidate {
    pub(super) up: Vec3,
    cues: Cues,
    /// The evidence that the capture is a place, if this is its up.
    place_cues: Cues,
}

/// The answer, and its rivals if it is in doubt.
pub(super) struct UpEstimate {
    /// The directions from the likeliest. There is only one unless up is in doubt.
    pub alternatives: Vec<UpAlternative>,
    /// The probability that the capture is a place and not an object.
    pub place_probability: f32,
}

/// Both ends of every axis that may be vertical. `spread` is the surfels' unit, in the file's units.
pub(super) fn candidates(surfels: &Surfels, prior: &Prior, spread: f32) -> Vec<Candidate> {
    let axes = axes::propose(&surfels.patches, &prior.expected_axes());
    axes.into_par_iter().flat_map_iter(|axis| both_ends(surfels, prior, spread, axis)).collect()
}

pub(super) fn both_ends(surfels: &Surfels, prior: &Prior, spread: f32, axis: Vec3) -> [Candidate; 2] {
    let layout = Layout::new(surfels, axis);
    let [upright, inverted] = cues::for_both_ends(surfels, &layout, spread);
    let candidate = |layout: &Layout, mut cues: Cues| {
        cues.insert("prior", prior.log_odds(layout.up()));
        cues.insert("enclosure", layout.enclosure());
        let place_cues = kind::place_cues(surfels, layout, &cues, spread);
        Candidate { up: layout.up(), cues, place_cues }
    };
    [candidate(&layout, upright), candidate(&layout.inverted(), inverted)]
}

impl Candidate {
    fn log_odds_in_place(&self, model: &Model) -> f32 {
        let indoors = model.up_indoors.apply(&self.cues);
        let outdoors = model.up_outdoors.apply(&self.cues);
        outdoors.lerp(indoors, self.cues["enclosure"]) + model.up_interactions.apply(&self.cues)
    }

    /// The probability that the capture is a place, if this is known to be its up.
    pub(super) fn place_probability(&self, prior: &Prior, model: &Model) -> f32 {
        place_probability(std::slice::from_ref(self), &[1.0], &[1.0], prior, model)
    }
}

/// The probability that a capture is a place, from its cues as it would stand if it were one, and if it were an object.
/// `in_place` and `in_object` are the candidates' probabilities in each case.
fn place_probability(
    candidates: &[Candidate],
    in_place: &[f32],
    in_object: &[f32],
    prior: &Prior,
    model: &Model,
) -> f32 {
    let mut expected = BTreeMap::<String, f32>::new();
    for (case, shares) in [("as a place", in_place), ("as an object", in_object)] {
        for name in candidates[0].place_cues.keys() {
            let values = candidates.iter().map(|candidate| candidate.place_cues[name]);
            expected.insert(format!("{name}, {case}"), cues::mean(values.zip(shares.iter().copied())));
        }
    }
    logistic(prior.place_log_odds + model.is_place.apply(&expected))
}

/// Mixes two opinions: what up would be in a place, which its geometry decides, and in an object, which shows little.
pub(super) fn estimate(candidates: &[Candidate], prior: &Prior, model: &Model) -> UpEstimate {
    let in_place = softmax(candidates.iter().map(|candidate| candidate.log_odds_in_place(model)));
    let in_object = softmax(candidates.iter().map(|candidate| model.up_of_object.apply(&candidate.cues)));
    let place_probability = place_probability(candidates, &in_place, &in_object, prior, model);

    let level_degrees = if place_probability >= 0.5 { LEVEL_DEGREES } else { OBJECT_LEVEL_DEGREES };
    let mut ranked = Vec::new();
    for (index, candidate) in candidates.iter().enumerate() {
        let probability = place_probability * in_place[index] + (1.0 - place_probability) * in_object[index];
        ranked.push(UpAlternative { up: snap_to_axis(candidate.up, level_degrees), probability: probability.into() });
    }
    let mut alternatives = distinct(ranked);
    let is_sure = alternatives[0].probability >= SURE;
    let has_third = alternatives.get(2).is_some_and(|third| third.probability > WORTH_OFFERING);
    alternatives.truncate(if is_sure { 1 } else { 2 + usize::from(has_third) });
    UpEstimate { alternatives, place_probability }
}

/// Gives each direction's probability to a likelier one that is near it, and sorts what is left from the likeliest.
fn distinct(mut alternatives: Vec<UpAlternative>) -> Vec<UpAlternative> {
    sort_by_float(&mut alternatives, |alternative| -alternative.probability);
    let mut kept: Vec<UpAlternative> = Vec::new();
    for alternative in alternatives {
        let tolerance = f64::from(SAME_ANSWER_DEGREES).to_radians();
        match kept.iter_mut().find(|other| other.up.angle_between(alternative.up) < tolerance) {
            Some(other) => other.probability += alternative.probability,
            None => kept.push(alternative),
        }
    }
    sort_by_float(&mut kept, |alternative| -alternative.probability);
    kept
}

fn snap_to_axis(up: Vec3, degrees: f64) -> DVec3 {
    let up = up.as_dvec3().normalize();
    let axis = up.abs().max_position();
    let nearest = DVec3::AXES[axis] * up[axis].signum() + 0.0;
    if up.angle_between(nearest) < degrees.to_radians() { nearest } else { up }
}
