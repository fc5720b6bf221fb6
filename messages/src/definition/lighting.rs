//! The lighting of a space's objects. A capture has its lighting baked in, and receives only the objects' shadows.

use std::borrow::Cow;

use crate::maths::PortableMaths;
use glam::{DVec3, Vec3};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

/// A space's light. An intensity of 1 shows a surface that faces the light in its own colour.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, expecting = "lighting such as {\"sun\": {\"intensity\": 1}}")]
pub struct Lighting {
    /// What comes from all round, and mostly from above.
    pub ambient: Ambient,
    /// What comes from one direction, and casts shadows.
    pub sun: Sun,
    /// What shows behind everything, in place of the background.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sky: Option<Sky>,
    /// One colour behind everything.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub background: Option<Colour>,
}

impl Lighting {
    /// The sky to draw behind everything, if `sky` or `background` is set.
    pub fn backdrop(&self) -> Option<Sky> {
        self.sky.or(self.background.map(|colour| Sky { zenith: colour, horizon: colour, ground: colour }))
    }
}

/// Light from all round.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, expecting = "a light such as {\"color\": \"#ffffff\", \"intensity\": 0.6}")]
pub struct Ambient {
    /// Its colour.
    #[serde(rename = "color", alias = "colour")]
    pub colour: Colour,
    /// Its strength.
    pub intensity: f32,
}

impl Default for Ambient {
    fn default() -> Self {
        Self { colour: Colour::WHITE, intensity: 0.6 }
    }
}

/// Light from one direction.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, expecting = "a light such as {\"direction\": [0, -1, 0], \"intensity\": 0.7}")]
pub struct Sun {
    /// The way that it shines.
    #[schemars(with = "[f64; 3]")]
    pub direction: DVec3,
    /// Its colour.
    #[serde(rename = "color", alias = "colour")]
    pub colour: Colour,
    /// Its strength.
    pub intensity: f32,
    /// Whether objects and avatars cast shadows.
    pub shadows: bool,
}

impl Default for Sun {
    fn default() -> Self {
        Self { direction: DVec3::new(0.3, -0.87, 0.4), colour: Colour::WHITE, intensity: 0.7, shadows: true }
    }
}

/// A gradient from straight up to straight down.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, expecting = "a sky such as {\"zenith\": \"#4d85d1\"}, or {} for a clear day")]
pub struct Sky {
    /// Overhead.
    pub zenith: Colour,
    /// Level with the eye.
    pub horizon: Colour,
    /// Below.
    pub ground: Colour,
}

impl Default for Sky {
    fn default() -> Self {
        Self { zenith: Colour::hex(0x4d85d1), horizon: Colour::hex(0xd3e3f0), ground: Colour::hex(0xa4aa98) }
    }
}

/// An sRGB-encoded colour, written `"#rrggbb"`, `"#rgb"` or `[r, g, b]` from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Spelling")]
pub struct Colour(pub Vec3);

/// The two ways in which a file can write a colour.
#[derive(Deserialize)]
#[serde(untagged, expecting = "a colour such as \"#ff8800\" or [1, 0.5, 0]")]
enum Spelling {
    Hex(String),
    Shares(Vec3),
}

impl Colour {
    /// Full white.
    pub const WHITE: Self = Self(Vec3::ONE);

    /// The colour `0xrrggbb`.
    pub const fn hex(rgb: u32) -> Self {
        let [_, r, g, b] = rgb.to_be_bytes();
        Self(Vec3::new(r as f32 / 255.0, g as f32 / 255.0, b as f32 / 255.0))
    }

    /// The colour in linear light.
    pub fn linear(self) -> Vec3 {
        self.0.map(|code| if code <= 0.04045 { code / 12.92 } else { ((code + 0.055) / 1.055).portable_powf(2.4) })
    }
}

impl TryFrom<Spelling> for Colour {
    type Error = String;

    fn try_from(spelling: Spelling) -> Result<Self, String> {
        let text = match spelling {
            Spelling::Shares(rgb) if rgb.saturate() == rgb => return Ok(Self(rgb)),
            Spelling::Shares(rgb) => return Err(format!("each part of a colour runs from 0 to 1, unlike {rgb}")),
            Spelling::Hex(text) => text,
        };
        let digits: Option<Vec<u32>> = text.trim().trim_start_matches('#').chars().map(|c| c.to_digit(16)).collect();
        match digits.as_deref() {
            Some(short @ [_, _, _]) => Ok(Self::hex(short.iter().fold(0, |rgb, digit| rgb << 8 | (17 * digit)))),
            Some(long) if long.len() == 6 => Ok(Self::hex(long.iter().fold(0, |rgb, digit| rgb << 4 | digit))),
            _ => Err(format!("expected a colour such as \"#ff8800\" or [1, 0.5, 0], not {text:?}")),
        }
    }
}

impl JsonSchema for Colour {
    fn schema_name() -> Cow<'static, str> {
        "Colour".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let share = json_schema!({ "type": "number", "minimum": 0, "maximum": 1 });
        json_schema!({ "anyOf": [
            { "type": "string", "pattern": "^#?([0-9a-fA-F]{3}){1,2}$" },
            { "type": "array", "items": share, "minItems": 3, "maxItems": 3 },
        ] })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn a_colour_is_the_same_however_it_is_written() {
        for spelling in [json!("#ff0000"), json!("F00"), json!(" #FF0000 "), json!([1, 0, 0])] {
            assert_eq!(from_value::<Colour>(spelling).unwrap(), Colour(Vec3::X));
        }
        for wrong in [json!("red"), json!("#ff00"), json!([255, 0, 0]), json!(7)] {
            assert!(from_value::<Colour>(wrong).unwrap_err().to_string().contains("colour"));
        }
    }
}
