//! "Is this person life size?" The capture stays as it was loaded, and the person in it is resized.

use std::ops::RangeInclusive;

use enfilade_messages::company::Figure;
use enfilade_messages::detection::ScaleInterval;
use enfilade_messages::geometry::{Pose, yaw_of};
use enfilade_messages::place::Place;
use enfilade_messages::snapshot::VisitorView;
use enfilade_render::Avatar;
use glam::DVec3;

use super::floor::Floor;

/// The slider goes past each end of the plausible interval by this factor.
const SLIDER_MARGIN: f64 = 1.5;
/// The person stands at least this many of their own metres from the eye. Any nearer, and the eye would be inside them.
const LEAST_DISTANCE: f64 = 0.22;

#[derive(Clone, Copy)]
pub(crate) struct ScaleQuestion {
    /// The answer so far, in metres for each unit of the file.
    pub scale: f64,
    /// Where the person stands, in the space frame.
    pub feet: DVec3,
    interval: ScaleInterval,
    loaded_scale: f64,
}

impl ScaleQuestion {
    pub(super) fn new(place: &Place, interval: ScaleInterval, arrival: Pose) -> Self {
        let loaded_scale = place.transform.scale.per_axis().abs().max_element();
        let metre = loaded_scale / interval.likeliest;
        let feet = if place.walkable {
            Floor { place, level: arrival.position.y, metre }.spot_in_view(arrival)
        } else {
            place.bulk.centre().with_y(place.bulk.min.y)
        };
        Self { scale: interval.likeliest, feet, interval, loaded_scale }
    }

    /// The scales that can be answered.
    pub(crate) fn range(&self) -> RangeInclusive<f64> {
        self.interval.least / SLIDER_MARGIN..=self.interval.greatest * SLIDER_MARGIN
    }

    /// The length of a metre in the space frame, if the answer so far is right.
    pub(crate) fn metre(&self) -> f64 {
        self.loaded_scale / self.scale
    }

    /// The length of a metre in the space frame at the likeliest scale. The camera's height goes by this, so that the
    /// view stays still while the slider moves.
    pub(crate) fn likeliest_metre(&self) -> f64 {
        self.loaded_scale / self.interval.likeliest
    }

    /// The person, who faces an `eye`. They step back if they have grown too large to be seen from there.
    pub(crate) fn person(&self, visitor: &VisitorView, eye: DVec3, eye_height: f64) -> Avatar {
        let away = (self.feet - eye).with_y(0.0);
        let step_back = (LEAST_DISTANCE * self.metre() - away.length()).max(0.0);
        let pose = Pose::new(self.feet + away.normalize_or_zero() * step_back, yaw_of(-away), 0.0);
        let figure = Figure::new(visitor.id, visitor.space.id.clone(), pose);
        Avatar { figure, is_guide: true, eye_height: eye_height * self.metre(), model: None }
    }

    /// Moves the person to the floor nearest to a `point` that is seen from an `eye`, if they have room there.
    pub(crate) fn move_to(&mut self, place: &Place, point: DVec3, eye: DVec3) {
        let floor = Floor { place, level: self.feet.y, metre: self.likeliest_metre() };
        // They keep to their own floor if they can, so that a click on a table puts them beside it.
        let spot = floor.spot_before(point, eye).or_else(|| Floor { level: point.y, ..floor }.spot_before(point, eye));
        self.feet = spot.unwrap_or(self.feet);
    }
}
