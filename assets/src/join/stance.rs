//! Which of several captures of one place is to be believed about its scale and its up.

use enfilade_messages::Code;
use enfilade_messages::definition::Connector;
use enfilade_messages::place::Place;
use glam::DVec3;

/// The heights, in metres, that most rooms have.
const USUAL_HEIGHTS: (f64, f64) = (2.3, 3.3);

/// From 0, if a place has a usual room's height without having been rescaled to have it.
pub(super) fn oddness(place: &Place) -> f64 {
    let height = place.bulk.size().y.max(1e-9);
    let was_estimated = place.notes.iter().any(|note| note.code == Code::Rescaled);
    (height / height.clamp(USUAL_HEIGHTS.0, USUAL_HEIGHTS.1)).ln().abs()
        + f64::from(was_estimated)
        + f64::from(!place.walkable)
}

/// Which of two spaces is to match the other: the second, unless it has a door or the first is much the odder.
pub(super) fn follower(places: &[Place; 2]) -> Option<usize> {
    let order = if oddness(&places[0]) > oddness(&places[1]) + 0.15 { [0, 1] } else { [1, 0] };
    order.into_iter().find(|&side| !places[side].connectors().iter().any(Connector::is_door))
}

/// What one capture says of a metre upwards, in a frame that all of them share.
pub(super) struct Opinion {
    pub metre_up: DVec3,
    pub oddness: f64,
}

/// The index of the one whose scale is likeliest to be metres. Two that agree are likelier than one.
pub(super) fn likeliest_scale(opinions: &[Opinion]) -> usize {
    let doubt = |own: &Opinion| {
        let agrees = |other: &&Opinion| (other.metre_up.length() / own.metre_up.length()).ln().abs() < 0.02;
        own.oddness - 0.2 * opinions.iter().filter(agrees).count() as f64
    };
    (0..opinions.len()).min_by(|&a, &b| doubt(&opinions[a]).total_cmp(&doubt(&opinions[b]))).unwrap_or(0)
}

/// The up that most agree on or, in a tie, the one at `favourite`.
pub(super) fn likeliest_up(opinions: &[Opinion], favourite: usize) -> DVec3 {
    let backers = |own: DVec3| opinions.iter().filter(|other| other.metre_up.angle_between(own) < 0.1).count();
    let ups = opinions.iter().chain(opinions.get(favourite)).map(|opinion| opinion.metre_up);
    ups.max_by_key(|&up| backers(up)).map_or(DVec3::Y, DVec3::normalize)
}
