//! The fitted weights that turn cues into probabilities. `benches/detection/run` writes them.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::cues::Cues;

/// Linear models.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Model {
    /// The log odds that a direction is up, in a place with a floor and a ceiling.
    pub up_indoors: Weights,
    /// The log odds that a direction is up, in a place with no ceiling.
    pub up_outdoors: Weights,
    /// The log odds that a direction is up, in an object.
    pub up_of_object: Weights,
    /// The log odds that a capture is a place and not an object are the sum of two parts. The first is from the cues of
    /// the up that it would have as a place, and the second from those of the up that it would have as an object.
    pub place_as_place: Weights,
    pub place_as_object: Weights,
    /// The log odds that each measurement is of the thing that it was taken for.
    pub is_room: Weights,
    pub is_landscape: Weights,
    pub is_door: Weights,
    pub is_table: Weights,
}

#[derive(Deserialize)]
pub(super) struct Weights(BTreeMap<String, f32>);

impl Model {
    pub(super) fn fitted() -> Self {
        serde_json::from_str(include_str!("weights.json")).expect("the fitting script writes this shape")
    }
}

impl Weights {
    /// The weighted sum of some cues. One with no weight is not used.
    pub(super) fn apply(&self, cues: &Cues) -> f32 {
        cues.iter().filter_map(|(&name, value)| Some(self.0.get(name)? * value)).sum()
    }
}

pub(super) fn logistic(log_odds: f32) -> f32 {
    1.0 / (1.0 + (-log_odds).exp())
}

/// Probabilities in proportion to these odds.
pub(super) fn softmax(log_odds: impl Iterator<Item = f32> + Clone) -> Vec<f32> {
    let greatest = log_odds.clone().fold(f32::NEG_INFINITY, f32::max);
    let odds = Vec::from_iter(log_odds.map(|value| (value - greatest).exp()));
    let total = odds.iter().sum::<f32>();
    odds.into_iter().map(|value| value / total).collect()
}
