//! Survey coordinates, which are recognised by where their numbers lie.

use enfilade_messages::maths::sort_by_float;
use glam::{DVec3, Vec3Swizzles};

use super::Hints;

/// The semi-axes of the WGS 84 ellipsoid, in metres.
const ELLIPSOID_RADII: DVec3 = DVec3::new(6_378_137.0, 6_378_137.0, 6_356_752.314_245);
/// The heights of the Earth's land, in metres.
const HEIGHTS: std::ops::RangeInclusive<f64> = -600.0..=9000.0;
/// A smaller easting or northing, in metres, could be a height or a coordinate of a local frame.
const MIN_GRID_COORDINATE: f64 = 10_000.0;
/// A site is at most this fraction of its distance from the origin in radius. A scan in millimetres is larger.
const MAX_RELATIVE_RADIUS: f64 = 0.01;

/// The hints of a site of which `positions` are a sample, if they are projected or Earth-centred coordinates.
pub(crate) fn survey_hints(positions: &[DVec3]) -> Option<Hints> {
    let site = site(positions)?;
    // A UTM northing at 57° is about the Earth's radius, so projected coordinates must be ruled out first.
    let is_projected = site.xy().abs().min_element() >= MIN_GRID_COORDINATE && HEIGHTS.contains(&site.z);
    if is_projected {
        return Some(Hints { is_projected, metres_per_unit: None, ..Hints::declared(DVec3::Z, 1.0) });
    }
    Some(Hints::declared(ellipsoid_normal(site)?, 1.0))
}

/// The up at an Earth-centred, Earth-fixed position, if that is near the ground.
pub(crate) fn ellipsoid_normal(position: DVec3) -> Option<DVec3> {
    let on_ellipsoid = position / (position / ELLIPSOID_RADII).length();
    let height = position.length() - on_ellipsoid.length();
    HEIGHTS.contains(&height).then(|| (on_ellipsoid / (ELLIPSOID_RADII * ELLIPSOID_RADII)).normalize())
}

/// The position of median distance from the origin, if most others are close to it.
fn site(positions: &[DVec3]) -> Option<DVec3> {
    let mut sorted = positions.to_vec();
    sort_by_float(&mut sorted, |position| position.length_squared());
    let median = *sorted.get(sorted.len() / 2)?;
    let radius = MAX_RELATIVE_RADIUS * median.length();
    let nearby = positions.iter().filter(|position| position.distance(median) <= radius).count();
    (2 * nearby > positions.len()).then_some(median)
}
