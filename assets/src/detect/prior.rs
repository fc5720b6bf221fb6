//! What is expected of a capture's up and unit before its splats are looked at.

use enfilade_messages::maths::{PortableMaths, sort_by_float};
use enfilade_messages::splat::{Splat, SplatCloud};
use glam::{Affine3A, DMat3, DVec3, Vec3};

use crate::hints::{CameraPose, Hints, UpSource};
use crate::survey::{Plane, Survey};

/// Units that files are saved in, in metres, each with its share of all files. The rest have an arbitrary unit.
const USUAL_UNITS: [(f32, f32); 3] = [(1.0, 0.5), (0.01, 0.02), (0.001, 0.02)];
/// Points with no colour come from a sensor that measures distance.
const UNITS_OF_LIDAR: [(f32, f32); 4] = [(1.0, 0.88), (0.01, 0.03), (0.001, 0.03), (0.3048, 0.01)];

/// Maps in the United States are often in feet.
const UNITS_OF_MAPS: [(f32, f32); 2] = [(1.0, 0.8), (0.3048, 0.199)];

/// Expectations about one capture, or about several that share a frame.
#[derive(Clone, Default)]
pub(super) struct Prior {
    modes: Vec<Mode>,
    /// The up of a map or of the Earth, which no slope of the ground can overrule.
    pub known_up: Option<DVec3>,
    pub units: Vec<Unit>,
    /// Where the cameras were, relative to the cloud's origin.
    pub cameras: Vec<Vec3>,
    /// What the cameras add to the log odds that the capture is a place.
    pub place_log_odds: f32,
}

/// A direction near which up is likelier than elsewhere.
#[derive(Clone, Copy)]
struct Mode {
    direction: Vec3,
    /// The standard deviation of up about the direction.
    degrees: f32,
    /// How many times likelier the direction is than one that nothing speaks for.
    odds: f32,
}

/// One exact length that the file's unit may have.
#[derive(Clone, Copy)]
pub(super) struct Unit {
    pub metres: f32,
    pub probability: f32,
}

impl Prior {
    pub(super) fn new(hints: &Hints, cloud: &SplatCloud, survey: &Survey) -> Self {
        let mode = |direction, degrees, odds| Mode { direction, degrees, odds };
        let said = hints.up.as_vec3();
        let mut modes = match hints.up_source {
            UpSource::Format => vec![mode(said, 1.5, 40.0), mode(said, 25.0, 2.5)],
            UpSource::Exporter => vec![mode(said, 3.0, 100.0), mode(said, 25.0, 15.0)],
            UpSource::Declared => vec![mode(said, 2.0, 3000.0), mode(said, 25.0, 300.0)],
        };
        // Whoever levels a capture puts its up on some axis, most often Y or +Z.
        modes.extend([Vec3::Y, Vec3::NEG_Y, Vec3::Z].map(|axis| mode(axis, 1.5, 10.0)));
        modes.extend([Vec3::NEG_Z, Vec3::X, Vec3::NEG_X].map(|axis| mode(axis, 1.5, 3.0)));
        // A capture that nobody has levelled is usually in the frame of its first camera, whose Y is down.
        modes.push(mode(Vec3::NEG_Y, 25.0, 1.5));

        let is_grey = |splat: &Splat| splat.dc.max_element() - splat.dc.min_element() < 0.05;
        let is_lidar = survey.is_point_cloud() && survey.samples.iter().all(is_grey);
        let units: &[(f32, f32)] = match (hints.is_projected, is_lidar) {
            (true, _) => &UNITS_OF_MAPS,
            (false, true) => &UNITS_OF_LIDAR,
            (false, false) => &USUAL_UNITS,
        };
        let cameras = survey.cameras_in(&hints.cameras, cloud);
        modes.extend(mode_of_cameras(cameras));
        let positions = Vec::from_iter(cameras.iter().map(|camera| (camera.position - cloud.origin).as_vec3()));
        // Cameras go round an object, and into a place.
        let inside = positions.iter().filter(|position| position.distance(survey.middle) < survey.spread).count();
        Self {
            place_log_odds: 6.0 * inside as f32 / positions.len().max(1) as f32,
            // A single photo also declares its up, but its camera may have been tilted.
            known_up: (hints.up_source == UpSource::Declared && hints.first_view.is_none()).then_some(hints.up),
            modes,
            units: units.iter().map(|&(metres, probability)| Unit { metres, probability }).collect(),
            cameras: positions,
        }
    }

    /// Adds a `share` of another capture's expectations. Scans of one place tend to come from one exporter, so their
    /// conventions are averaged, and not multiplied as independent evidence would be.
    pub(super) fn add(&mut self, other: &Self, own_from_other: Affine3A, share: f32) {
        let growth = own_from_other.matrix3.x_axis.length();
        self.modes.extend(other.modes.iter().map(|mode| Mode {
            direction: own_from_other.transform_vector3(mode.direction).normalize(),
            odds: mode.odds * share,
            ..*mode
        }));
        self.known_up = self.known_up.or(other.known_up.map(|up| own_from_other.as_daffine3().transform_vector3(up)));
        let units = other.units.iter();
        self.units
            .extend(units.map(|unit| Unit { metres: unit.metres / growth, probability: unit.probability * share }));
        self.place_log_odds += other.place_log_odds * share;
        self.cameras.extend(other.cameras.iter().map(|&camera| own_from_other.transform_point3(camera)));
    }

    pub(super) fn log_odds(&self, up: Vec3) -> f32 {
        let odds = |mode: &Mode| {
            let deviations = up.angle_between(mode.direction).to_degrees() / mode.degrees;
            mode.odds * (-0.5 * deviations * deviations).portable_exp()
        };
        self.modes.iter().map(odds).sum::<f32>().portable_ln_1p()
    }

    /// The directions that are worth trying even if no surface suggests them, from the likeliest.
    pub(super) fn expected_axes(&self) -> Vec<Vec3> {
        let mut modes = self.modes.clone();
        sort_by_float(&mut modes, |mode| -mode.odds);
        let mut axes: Vec<Vec3> = Vec::new();
        for Mode { direction, .. } in modes {
            if axes.len() < 4 && axes.iter().all(|axis| axis.dot(direction).abs() < 0.999) {
                axes.push(direction);
            }
        }
        axes
    }
}

/// People pitch a camera up and down but seldom roll it, so up is across the cameras' horizontal axes.
fn mode_of_cameras(cameras: &[CameraPose]) -> Option<Mode> {
    let outer = |vector: DVec3| DMat3::from_cols(vector * vector.x, vector * vector.y, vector * vector.z);
    let count = cameras.len() as f64;
    let mean_up = cameras.iter().map(|camera| camera.up).sum::<DVec3>() / count;
    let roughly_up = mean_up.try_normalize()?;
    let rolls = cameras.iter().map(|camera| outer(camera.forward.cross(camera.up))).sum::<DMat3>() / count;
    // The second term decides when all the cameras face one way.
    let up = Plane::fitting(rolls + (DMat3::IDENTITY - outer(roughly_up)) * 0.01)?.normal;
    // The tops of a drone's downward pictures point every way, and so say nothing.
    let agreement = mean_up.length().portable_powi(4) as f32;
    Some(Mode { direction: up * up.dot(roughly_up.as_vec3()).signum(), degrees: 7.0, odds: 3000.0 * agreement })
}
