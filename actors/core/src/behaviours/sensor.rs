//! Sensors, which are the volumes in which components detect visitors, and the bounding boxes of objects.

use enfilade_assets::object::within;
use enfilade_messages::Result;
use enfilade_messages::furnishing::{AssetInfo, ObjectDef, ObjectId, SceneState};
use enfilade_messages::geometry::Scale;
use enfilade_messages::hyper::Region;
use glam::DVec4;
use serde::Deserialize;

/// How far a sensor extends beyond its object's bounding box, if the component gives neither `radius` nor `box`.
const DEFAULT_MARGIN_METRES: f64 = 1.5;

/// The keys that shape a sensor.
#[derive(Clone, Copy, Deserialize)]
pub(super) struct Sensor {
    radius: Option<f64>,
    #[serde(rename = "box")]
    size: Option<Scale>,
}

/// A sensor's volume: every point within `margin` of a box, in a space's frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Volume {
    /// The box, which may be only a point.
    pub core: Region,
    /// How far the volume extends beyond the box, in metres.
    pub margin: f64,
}

impl Sensor {
    pub(super) fn checked(self) -> Result<Self> {
        within("radius", self.radius.unwrap_or(1.0), 0.01..=1e4)?;
        for side in self.size.unwrap_or_default().with_w().to_array() {
            within("box", side, 0.01..=1e4)?;
        }
        Ok(self)
    }

    pub(super) fn volume(&self, scene_state: &SceneState, id: ObjectId, object: &ObjectDef, now: f64) -> Volume {
        if self.radius.is_none() && self.size.is_none() {
            return Volume { core: bounds_in_space(scene_state, id, object, now), margin: DEFAULT_MARGIN_METRES };
        }
        let half_size = self.size.map_or(DVec4::ZERO, Scale::with_w) / 2.0;
        let core = Region { centre: scene_state.hyperplacement(id, object, now).translation, half_size };
        Volume { core, margin: self.radius.unwrap_or(0.0) }
    }
}

impl Volume {
    /// Whether the vertical line from a visitor's feet to their head touches the volume.
    pub(super) fn overlaps_body(&self, feet: DVec4, height: f64) -> bool {
        let nearest = feet + DVec4::Y * (self.core.centre.y - feet.y).clamp(0.0, height);
        self.core.distance_to(nearest) <= self.margin
    }
}

/// An object's bounding box in its own frame, if it has a surface. An object that failed to load is drawn as a unit
/// cube, and has that cube's box.
pub(super) fn local_bounds(scene_state: &SceneState, object: &ObjectDef) -> Option<Region> {
    match scene_state.assets.get(&object.form?)?.as_ref().as_ref().map(|asset| &asset.info) {
        Ok(AssetInfo::Form { bounds, half_depth, .. }) => Some(Region::of((*bounds)?, *half_depth)),
        Ok(_) => None,
        Err(_) => Some(Region { centre: DVec4::ZERO, half_size: DVec4::splat(0.5) }),
    }
}

/// An object's bounding box in its space's frame. For an object with no surface, the box is the point at its origin.
pub(super) fn bounds_in_space(scene_state: &SceneState, id: ObjectId, object: &ObjectDef, now: f64) -> Region {
    local_bounds(scene_state, object).unwrap_or_default().under(scene_state.hyperplacement(id, object, now))
}
