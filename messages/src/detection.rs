//! The uncertainties that remain after detecting a bare capture's up direction and scale.

use glam::DVec3;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Code, Problem};

/// Something about a bare capture that detection could not decide. The likeliest answer has been used.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "transfer", derive(serde::Serialize, serde::Deserialize))]
pub enum Doubt {
    /// Up may be any of these two or three directions. The first is in use.
    Up(Vec<UpAlternative>),
    /// The scale may be anywhere in this interval.
    Scale(ScaleInterval),
}

impl Doubt {
    /// What the doubt is about: `up` or `scale`.
    pub fn about(&self) -> &'static str {
        match self {
            Self::Up(_) => "up",
            Self::Scale(_) => "scale",
        }
    }

    /// The warning that names the doubt, and the flag for each alternative.
    pub fn note(&self) -> Problem {
        match self {
            Self::Up(alternatives) => {
                let describe = |it: &UpAlternative| format!("{} ({:.0}%)", it.flag(), 100.0 * it.probability);
                let flags = Vec::from_iter(alternatives.iter().map(describe)).join(" or ");
                let message = format!(
                    "it is not clear which way is up: {flags}. The first was taken, and no scale was estimated"
                );
                Problem::new(Code::UpInDoubt, message)
            }
            Self::Scale(ScaleInterval { least, likeliest, greatest }) => {
                let range = format!("from --scale={least} to --scale={greatest}");
                Problem::new(
                    Code::ScaleInDoubt,
                    format!("its scale is uncertain: about --scale={likeliest}, but anything {range}"),
                )
            }
        }
    }
}

/// One direction that may be up.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "transfer", derive(serde::Serialize, serde::Deserialize))]
pub struct UpAlternative {
    /// A unit vector in the file frame.
    pub up: DVec3,
    /// The estimated probability that this direction is up.
    pub probability: f64,
}

impl UpAlternative {
    /// The command-line flag that chooses this direction.
    pub fn flag(&self) -> String {
        let axis = self.up.abs().max_position();
        if self.up[axis].abs() == 1.0 {
            let sign = if self.up[axis] < 0.0 { "-" } else { "" };
            return format!("--up={sign}{}", ["x", "y", "z"][axis]);
        }
        let DVec3 { x, y, z } = (self.up * 1e4).round() / 1e4 + 0.0;
        format!("--up={x},{y},{z}")
    }
}

/// A range of scales, in metres for each unit of the file.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "transfer", derive(serde::Serialize, serde::Deserialize))]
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
