//! What detection leaves open about a bare capture, and where its scale came from.

use glam::DVec3;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Something about a bare capture that detection could not decide. The likeliest answer has been used.
#[derive(Clone, Debug, PartialEq)]
pub enum Doubt {
    /// Up may be any of these two or three directions. The first is in use.
    Up(Vec<UpAlternative>),
    /// The scale may be anywhere in this interval.
    Scale(ScaleInterval),
}

/// One direction that may be up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct UpAlternative {
    /// A unit vector in the file frame.
    pub up: DVec3,
    /// The estimated probability that this direction is up.
    pub probability: f64,
}

/// A range of scales, in metres for each unit of the file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ScaleInterval {
    /// The least plausible scale.
    pub least: f64,
    /// The best estimate, which may differ from the scale in use.
    pub likeliest: f64,
    /// The greatest plausible scale.
    pub greatest: f64,
}

/// Where a space's scale came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum ScaleSource {
    /// The capture's file states its unit.
    Declared,
    /// A person gave the scale, or it was matched to a scan for which they did.
    Measured,
    /// The scale was inferred from what the capture shows. This includes a scale of 1 that was found plausible.
    Estimated,
}
