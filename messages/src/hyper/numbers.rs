//! Positions and rotations as files write them: with three numbers, or with more for the fourth dimension.

use std::borrow::Cow;

use glam::{DVec3, DVec4};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize, Serializer};

/// A point or a vector, written `[x, y, z]` or `[x, y, z, w]`. A W that is left out is 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(try_from = "Vec<f64>")]
pub struct Point(pub DVec4);

impl Point {
    /// The point without its W.
    pub fn xyz(self) -> DVec3 {
        self.0.truncate()
    }
}

impl From<DVec3> for Point {
    fn from(point: DVec3) -> Self {
        Self(point.extend(0.0))
    }
}

impl From<DVec4> for Point {
    fn from(point: DVec4) -> Self {
        Self(point)
    }
}

impl TryFrom<Vec<f64>> for Point {
    type Error = String;

    fn try_from(numbers: Vec<f64>) -> Result<Self, String> {
        match numbers[..] {
            [x, y, z] => Ok(DVec3::new(x, y, z).into()),
            [x, y, z, w] => Ok(DVec4::new(x, y, z, w).into()),
            _ => Err(format!("expected 3 numbers, or 4 with W, and there are {}", numbers.len())),
        }
    }
}

impl Serialize for Point {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(&self.0.to_array()[..if self.0.w == 0.0 { 3 } else { 4 }])
    }
}

impl JsonSchema for Point {
    fn schema_name() -> Cow<'static, str> {
        "Point".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "array", "items": { "type": "number" }, "minItems": 3, "maxItems": 4 })
    }
}

/// A rotation in degrees, written as three angles or six. The last angle is applied first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(try_from = "Vec<f64>")]
pub struct Angles {
    /// The angles about X, Y and Z.
    pub spatial: DVec3,
    /// The angles in the planes XW, YW and ZW.
    pub through_w: DVec3,
}

#[doc(hidden)]
impl Angles {
    /// All six angles, in the order that files write them.
    pub fn to_array(self) -> [f64; 6] {
        let Self { spatial, through_w } = self;
        [spatial.x, spatial.y, spatial.z, through_w.x, through_w.y, through_w.z]
    }

    /// Combines each angle with the corresponding angle of `other`.
    #[must_use]
    pub(crate) fn zip(self, other: Self, combine: impl Fn(DVec3, DVec3) -> DVec3) -> Self {
        Self { spatial: combine(self.spatial, other.spatial), through_w: combine(self.through_w, other.through_w) }
    }
}

impl From<DVec3> for Angles {
    fn from(spatial: DVec3) -> Self {
        Self { spatial, through_w: DVec3::ZERO }
    }
}

impl TryFrom<Vec<f64>> for Angles {
    type Error = String;

    fn try_from(degrees: Vec<f64>) -> Result<Self, String> {
        match degrees[..] {
            [x, y, z] => Ok(DVec3::new(x, y, z).into()),
            [x, y, z, xw, yw, zw] => Ok(Self { spatial: DVec3::new(x, y, z), through_w: DVec3::new(xw, yw, zw) }),
            _ => Err(format!("expected 3 angles, or 6 with XW, YW and ZW, and there are {}", degrees.len())),
        }
    }
}

impl Serialize for Angles {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(&self.to_array()[..if self.through_w == DVec3::ZERO { 3 } else { 6 }])
    }
}

impl JsonSchema for Angles {
    fn schema_name() -> Cow<'static, str> {
        "Angles".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let counts = [3, 6].map(|count| json_schema!({ "minItems": count, "maxItems": count }));
        json_schema!({ "type": "array", "items": { "type": "number" }, "oneOf": counts })
    }
}
