//! The corrections of a capture's up and scale that the user is trying.

use enfilade_messages::definition::Overrides;
use enfilade_messages::place::Place;
use glam::{DAffine3, DQuat, DVec3};

/// Corrections that have not been applied yet.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Adjustment {
    /// The up direction in the file frame, before the tilt.
    pub up: DVec3,
    /// Degrees forward and to the right, as seen when facing `tilt_yaw`.
    pub tilt: [f64; 2],
    pub tilt_yaw: f64,
    pub scale: f64,
}

impl Adjustment {
    /// The values that a place has now.
    pub(crate) fn of(place: &Place) -> Self {
        Self { up: up_in_file(place, place.transform.turn()), tilt: [0.0; 2], tilt_yaw: 0.0, scale: scale_of(place) }
    }

    /// Makes a tilt that has not begun relative to a view with this `yaw`.
    pub(crate) fn face(&mut self, yaw: f64) {
        if self.tilt == [0.0; 2] {
            self.tilt_yaw = yaw;
        }
    }

    pub(crate) fn is_change(&self, place: &Place) -> bool {
        Self { tilt_yaw: 0.0, ..*self } != Self::of(place)
    }

    /// The turn, in the space frame, that the corrections add.
    fn turn(&self, place: &Place) -> DQuat {
        let facing = DQuat::from_rotation_y(self.tilt_yaw.to_radians());
        let tilt =
            DQuat::from_rotation_x(self.tilt[0].to_radians()) * DQuat::from_rotation_z(self.tilt[1].to_radians());
        facing
            * tilt
            * facing.inverse()
            * DQuat::from_rotation_arc(place.transform.turn() * (mirror_of(place) * self.up), DVec3::Y)
    }

    /// Where the capture would be, if it were turned about `pivot` and scaled about the point `pivot_height` under it.
    pub(crate) fn preview(&self, place: &Place, pivot: DVec3, pivot_height: f64) -> DAffine3 {
        let about = |pivot: DVec3, change: DAffine3| {
            DAffine3::from_translation(pivot) * change * DAffine3::from_translation(-pivot)
        };
        if !self.is_change(place) {
            return place.transform.to_affine();
        }
        let growth = DAffine3::from_scale(DVec3::splat(self.scale / scale_of(place)));
        about(pivot - DVec3::Y * pivot_height, growth)
            * about(pivot, DAffine3::from_quat(self.turn(place)))
            * place.transform.to_affine()
    }

    pub(crate) fn overrides(&self, place: &Place) -> Overrides {
        // A scale that nobody has set is estimated again for the new up, and so is not recorded as measured.
        let is_estimated = place.space_def.bare && place.space_def.target.overrides.scale.is_none();
        let is_set = !is_estimated || self.scale != scale_of(place);
        Overrides::default()
            .with_up(Some(up_in_file(place, self.turn(place) * place.transform.turn())))
            .with_scale(is_set.then_some(self.scale))
            .with_antialiased(place.space_def.target.overrides.antialiased)
    }
}

/// Which way is up in the file frame, if a place's capture is given this `turn` in place of its own.
fn up_in_file(place: &Place, turn: DQuat) -> DVec3 {
    mirror_of(place) * (turn.inverse() * DVec3::Y)
}

/// The sign of a place's scale along each axis. A left-handed capture has one that is negative.
fn mirror_of(place: &Place) -> DVec3 {
    place.transform.scale.per_axis().signum()
}

pub(crate) fn scale_of(place: &Place) -> f64 {
    place.transform.scale.per_axis().abs().max_element()
}
