//! Formats what detection is unsure of, a capture's up or its scale, as the `doubts` of `init --json`.

use enfilade_messages::detection::{Doubt, ScaleInterval};
use serde_json::{Value, json};

/// Describes a doubt: its alternatives, the likeliest first, and the flag that chooses each.
pub(super) fn to_json(doubt: &Doubt) -> Value {
    let alternatives = match doubt {
        Doubt::Up(alternatives) => Vec::from_iter(alternatives.iter().map(|alternative| {
            let probability = (alternative.probability * 100.0).round() / 100.0;
            json!({ "up": alternative.up, "probability": probability, "flag": alternative.flag() })
        })),
        Doubt::Scale(ScaleInterval { least, likeliest, greatest }) => {
            let scales = [likeliest, least, greatest];
            scales.map(|scale| json!({ "scale": scale, "flag": format!("--scale={scale}") })).into()
        }
    };
    json!({ "about": doubt.about(), "alternatives": alternatives })
}
