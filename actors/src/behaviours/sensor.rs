//! Where a component notices visitors.

use enfilade_assets::object::within;
use enfilade_messages::Result;
use enfilade_messages::furnishing::{AssetInfo, ObjectDef, ObjectId, SceneState};
use enfilade_messages::geometry::Scale;
use enfilade_messages::hyper::Region;
use glam::DVec4;
use serde::Deserialize;

/// How near to an object's box a visitor must come, in metres, if its component does not say.
const DEFAULT_MARGIN_METRES: f64 = 1.5;

/// The keys that shape a sensor.
#[derive(Clone, Copy, Deserialize)]
pub(super) struct Sensor {
    radius: Option<f64>,
    #[serde(rename = "box")]
    size: Option<Scale>,
}

/// All that is within `margin` of a box, in a space's frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Volume {
    /// The box, which may be only a point.
    pub core: Region,
    /// In metres.
    pub margin: f64,
}

impl Sensor {
    pub(super) fn checked(self) -> Result<Self> {
        within("radius", self.radius.unwrap_or(1.0), 0.01..=1e4)?;
        let sides = self.size.unwrap_or_default().with_w().to_array();
        sides.into_iter().try_for_each(|side| within("box", side, 0.01..=1e4)).map(|()| self)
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
    /// Whether any of an upright body is in it.
    pub(super) fn overlaps_body(&self, feet: DVec4, height: f64) -> bool {
        let nearest = feet + DVec4::Y * (self.core.centre.y - feet.y).clamp(0.0, height);
        self.core.distance_to(nearest) <= self.margin
    }
}

/// The box round an object in its own frame, if it has a surface. That of a marked cube is the unit cube.
pub(super) fn local_bounds(scene_state: &SceneState, object: &ObjectDef) -> Option<Region> {
    match scene_state.assets.get(&object.form?)?.as_ref().as_ref().map(|asset| &asset.info) {
        Ok(AssetInfo::Form { bounds, half_depth, .. }) => Some(Region::of((*bounds)?, *half_depth)),
        Ok(_) => None,
        Err(_) => Some(Region { centre: DVec4::ZERO, half_size: DVec4::splat(0.5) }),
    }
}

/// The box round an object in its space's frame, or else round its origin.
pub(super) fn bounds_in_space(scene_state: &SceneState, id: ObjectId, object: &ObjectDef, now: f64) -> Region {
    local_bounds(scene_state, object).unwrap_or_default().under(scene_state.hyperplacement(id, object, now))
}
