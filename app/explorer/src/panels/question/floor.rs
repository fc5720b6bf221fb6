//! Finds a spot on a floor for the person who is shown for scale.

use enfilade_messages::geometry::Pose;
use enfilade_messages::place::Place;
use glam::DVec3;

/// All of a person is in view from this many metres away.
const BEST_DISTANCE: f64 = 3.2;
/// The distance between the spots that are tried, in metres.
const STEP: f64 = 0.2;
/// The angle between the directions that are tried.
const STEP_DEGREES: f64 = 15.0;
/// Turning the view by one degree is as bad as having the person this many metres too near.
const METRES_PER_DEGREE: f64 = 0.015;
/// The least distance from the person's middle to a wall, in metres.
const RADIUS: f64 = 0.3;
/// The ground may be this far above or below the floor's level, in metres.
const KNEE_HEIGHT: f64 = 0.4;

/// One floor of a place whose scale is in doubt.
#[derive(Clone, Copy)]
pub(super) struct Floor<'a> {
    pub place: &'a Place,
    /// The floor's height in the space frame.
    pub level: f64,
    /// The length of a metre in the space frame.
    pub metre: f64,
}

struct Spot {
    point: DVec3,
    cost: f64,
}

impl Floor<'_> {
    /// The best spot that a `visitor` on this floor can see, or else one just ahead of them.
    pub(super) fn spot_in_view(&self, visitor: Pose) -> DVec3 {
        let mut spots = Vec::new();
        for turns in -12..12 {
            let bearing = f64::from(turns) * STEP_DEGREES;
            let direction = Pose { yaw: visitor.yaw + bearing, ..visitor }.forward();
            for steps in 0..12 {
                let shortfall = f64::from(steps) * STEP;
                let point = visitor.position + direction * (BEST_DISTANCE - shortfall) * self.metre;
                spots.push(Spot { point, cost: shortfall + bearing.abs() * METRES_PER_DEGREE });
            }
        }
        spots.sort_by(|a, b| a.cost.total_cmp(&b.cost));
        let is_in_view = |spot: &&Spot| self.is_clear(self.knees_at(visitor.position), self.knees_at(spot.point));
        let best = spots.iter().filter(is_in_view).find_map(|spot| self.stand_at(spot.point));
        best.unwrap_or(visitor.position + visitor.forward() * self.metre)
    }

    /// The first spot with room on the way from a `point` back towards an `eye`, within two metres.
    pub(super) fn spot_before(&self, point: DVec3, eye: DVec3) -> Option<DVec3> {
        let step = (eye - point).with_y(0.0).normalize_or_zero() * STEP * self.metre;
        (0..10).find_map(|steps| self.stand_at(point + step * f64::from(steps)))
    }

    /// Where the feet would be, if a person has ground and room above or below this `point`.
    fn stand_at(&self, point: DVec3) -> Option<DVec3> {
        let knees = self.knees_at(point);
        let lowest = knees - DVec3::Y * 2.0 * KNEE_HEIGHT * self.metre;
        let share = self.place.obstruction(knees, lowest).filter(|&share| share > 0.0)?;
        let has_room = [DVec3::X, DVec3::NEG_X, DVec3::Z, DVec3::NEG_Z].into_iter().all(|side| {
            let shoulder = knees + (side * RADIUS + DVec3::Y) * self.metre;
            self.is_clear(knees + side * RADIUS * self.metre, shoulder) && self.is_clear(knees, shoulder)
        });
        has_room.then(|| knees.lerp(lowest, share))
    }

    fn knees_at(&self, point: DVec3) -> DVec3 {
        point.with_y(self.level + KNEE_HEIGHT * self.metre)
    }

    fn is_clear(&self, from: DVec3, to: DVec3) -> bool {
        self.place.obstruction(from, to).is_none()
    }
}
