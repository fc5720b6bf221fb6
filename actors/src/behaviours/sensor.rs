//! Where a component notices visitors.

use enfilade_assets::object::within;
use enfilade_messages::Result;
use enfilade_messages::furnishing::{Furnishing, Gist, ObjectId, Tableau};
use enfilade_messages::geometry::Bounds;
use glam::DVec3;
use serde::Deserialize;

/// How near to an object's box a visitor must come, in metres, if its component does not say.
const USUAL_REACH: f64 = 1.5;

/// The keys that shape a sensor.
#[derive(Clone, Copy, Deserialize)]
pub(super) struct Sensor {
    radius: Option<f64>,
    #[serde(rename = "box")]
    size: Option<DVec3>,
}

/// All that is within `margin` of a box, in a space's frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Volume {
    /// The box, which may be only a point.
    pub core: Bounds,
    /// In metres.
    pub margin: f64,
}

impl Sensor {
    pub(super) fn checked(self) -> Result<Self> {
        within("radius", self.radius.unwrap_or(1.0), 0.01..=1e4)?;
        self.size.iter().flat_map(DVec3::to_array).try_for_each(|side| within("box", side, 0.01..=1e4)).map(|()| self)
    }

    pub(super) fn volume(&self, tableau: &Tableau, id: ObjectId, object: &Furnishing, now: f64) -> Volume {
        if self.radius.is_none() && self.size.is_none() {
            return Volume { core: extent(tableau, id, object, now), margin: USUAL_REACH };
        }
        let (origin, half) = (tableau.placement(id, object, now).translation, self.size.unwrap_or_default() / 2.0);
        Volume { core: Bounds { min: origin - half, max: origin + half }, margin: self.radius.unwrap_or(0.0) }
    }
}

impl Volume {
    /// Whether any of an upright body is in it.
    pub(super) fn holds(&self, feet: DVec3, height: f64) -> bool {
        let nearest = feet + DVec3::Y * (self.core.centre().y - feet.y).clamp(0.0, height);
        self.core.distance_to(nearest) <= self.margin
    }
}

/// The box round an object in its own frame, if it has a surface. That of a marked cube is the unit cube.
pub(super) fn bulk(tableau: &Tableau, object: &Furnishing) -> Option<Bounds> {
    match tableau.wares.get(&object.form?)?.as_ref().as_ref().map(|ware| &ware.gist) {
        Ok(Gist::Form { bounds, .. }) => *bounds,
        Ok(_) => None,
        Err(_) => Some(Bounds { min: DVec3::splat(-0.5), max: DVec3::splat(0.5) }),
    }
}

/// The box round an object in its space's frame, or else round its origin.
pub(super) fn extent(tableau: &Tableau, id: ObjectId, object: &Furnishing, now: f64) -> Bounds {
    let (placement, corners) = (tableau.placement(id, object, now), bulk(tableau, object).map(|bulk| bulk.corners()));
    Bounds::around(corners.unwrap_or_default().map(|corner| placement.transform_point3(corner)))
}
