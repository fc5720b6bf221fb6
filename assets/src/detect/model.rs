//! The fitted weights that turn cues into probabilities. `tests/benches/detection/run` writes them.

use std::collections::BTreeMap;

use enfilade_messages::maths::PortableMaths;
use serde::Deserialize;

/// The fitted networks.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Model {
    /// The log odds that a direction is up, in a place with a floor and a ceiling.
    pub up_indoors: Network,
    /// The log odds that a direction is up, in a place with no ceiling.
    pub up_outdoors: Network,
    /// What the cues add to those log odds in combination, in any place.
    pub up_interactions: Network,
    /// The log odds that a direction is up, in an object.
    pub up_of_object: Network,
    /// The log odds that a capture is a place and not an object.
    pub is_place: Network,
    /// The log odds that each measurement is of the thing that it was taken for.
    pub is_room: Network,
    pub is_landscape: Network,
    pub is_door: Network,
    pub is_table: Network,
}

/// A linear model of some cues, plus one hidden layer of tanh units, which may be empty.
#[derive(Deserialize)]
pub(super) struct Network {
    /// For each cue, its linear weight and then its weight in each hidden unit.
    weights: BTreeMap<String, Vec<f32>>,
    biases: Vec<f32>,
    /// The weight of each hidden unit in the result.
    outputs: Vec<f32>,
}

impl Model {
    pub(super) fn fitted() -> Self {
        serde_json::from_str(include_str!("weights.json")).expect("the fitting script writes this shape")
    }
}

impl Network {
    /// The log odds that some cues give. A cue with no weights is not used.
    pub(super) fn apply(&self, cues: &BTreeMap<impl AsRef<str>, f32>) -> f32 {
        let mut linear = 0.0;
        let mut hidden = self.biases.clone();
        for (name, value) in cues {
            let Some([weight, in_units @ ..]) = self.weights.get(name.as_ref()).map(Vec::as_slice) else { continue };
            linear += weight * value;
            for (sum, weight) in hidden.iter_mut().zip(in_units) {
                *sum += weight * value;
            }
        }
        linear + hidden.iter().zip(&self.outputs).map(|(sum, output)| output * sum.portable_tanh()).sum::<f32>()
    }
}

pub(super) fn logistic(log_odds: f32) -> f32 {
    1.0 / (1.0 + (-log_odds).portable_exp())
}

/// Probabilities in proportion to these odds.
pub(super) fn softmax(log_odds: impl Iterator<Item = f32> + Clone) -> Vec<f32> {
    let greatest = log_odds.clone().fold(f32::NEG_INFINITY, f32::max);
    let odds = Vec::from_iter(log_odds.map(|value| (value - greatest).portable_exp()));
    let total = odds.iter().sum::<f32>();
    odds.into_iter().map(|value| value / total).collect()
}
