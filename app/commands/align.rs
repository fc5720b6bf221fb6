//! `enfilade align`: finds the transform between two overlapping captures, and prints it.

use enfilade_authoring::join::trusted;
use enfilade_explorer::joiner;
use enfilade_messages::Result;
use enfilade_processing::align::Fit;
use glam::DMat4;
use serde_json::{Value, json};

use crate::app_context::AppContext;
use crate::output::say;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A splat file, or a space file that has one
    a: String,
    /// Another, which overlaps it
    b: String,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(app_context: &AppContext, Args { a, b, json }: &Args) -> Result<()> {
    let best = joiner(&app_context.library, app_context.settings.visitor).align([a, b])?;
    if *json {
        say(to_json(best))?;
    }
    let fit = trusted(best, [a, b])?;
    if *json { Ok(()) } else { say(describe(&fit)) }
}

/// Describes the best fit as JSON. An untrusted fit is given as `candidate`, so that a program which reads `transform`
/// never uses it unawares.
fn to_json(best: Option<Fit>) -> Value {
    let Some(fit) = best else { return json!({ "transform": null, "candidate": null, "confidence": 0.0 }) };
    let matrix = DMat4::from(fit.b_from_a).to_cols_array();
    json!({
        "transform": fit.is_trustworthy().then_some(matrix),
        "candidate": (!fit.is_trustworthy()).then_some(matrix),
        "confidence": fit.confidence,
        "scale": fit.b_from_a.matrix3.x_axis.length(),
        "overlap": fit.overlap,
        "gain": fit.gain,
    })
}

fn describe(Fit { b_from_a, confidence, overlap: [a, b], gain, .. }: &Fit) -> String {
    let (scale, turn, shift) = b_from_a.to_scale_rotation_translation();
    let (axis, radians) = if turn.w < 0.0 { -turn } else { turn }.to_axis_angle();
    [
        format!("confidence  {confidence:.2}"),
        format!("overlap     {:.0}% of the first, {:.0}% of the second", 100.0 * a, 100.0 * b),
        format!("scale       {:.5}", scale.x),
        format!("turn        {:.2}° about {axis:.4}", radians.to_degrees()),
        format!("shift       {shift:.4}"),
        format!("gain        {gain:.2}"),
        format!("transform   {}", json!(DMat4::from(*b_from_a).to_cols_array())),
    ]
    .join("\n")
}
