//! Decides which of two linked spaces keeps its scale and its up, and which is changed to match.

use enfilade_messages::definition::Connector;
use enfilade_messages::detection::ScaleSource;
use enfilade_messages::geometry::Scale;
use enfilade_messages::maths::PortableMaths;
use enfilade_messages::place::Place;

/// The heights, in metres, that most rooms have.
const USUAL_HEIGHTS: (f64, f64) = (2.3, 3.3);

/// Scores how far a place's frame is to be doubted. The score is 0 if the place is walkable, and has a usual room's
/// height without having been rescaled.
fn implausibility(place: &Place) -> f64 {
    let height = place.bulk.size().y.max(1e-9);
    let was_estimated = place.scale_source == Some(ScaleSource::Estimated) && place.transform.scale != Scale::default();
    (height / height.clamp(USUAL_HEIGHTS.0, USUAL_HEIGHTS.1)).portable_ln().abs()
        + f64::from(was_estimated)
        + f64::from(!place.walkable)
}

/// Which of two spaces is to match the other: the second, unless it has a door or the first is much less plausible.
pub(super) fn follower(places: &[Place; 2]) -> Option<usize> {
    let order = if implausibility(&places[0]) > implausibility(&places[1]) + 0.15 { [0, 1] } else { [1, 0] };
    order.into_iter().find(|&side| !places[side].connectors().iter().any(Connector::is_door))
}
