//! The geometry of a seamless door between two loaded spaces.

use glam::{DAffine3, DQuat, DVec3};
use serde::{Deserialize, Serialize};

use super::Aperture;
use crate::definition::Link;
use crate::geometry::{Pose, yaw_of};
use crate::hyper::Slice4;
use crate::id::SpaceId;
use crate::maths::PortableMaths;
use crate::place::Place;
use crate::visitor::Motion;

/// How far apart the two sides of one opening may have been marked, in metres.
const SAME_OPENING: f64 = 1.0;

/// An opening that another space is seen and entered through.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Door {
    /// The index of the door's connector on this side. The way back through a one-way door may have none.
    pub connector: Option<usize>,
    /// The index of the connector that marks the same opening on the far side.
    pub far_connector: Option<usize>,
    /// The opening, in this space's frame.
    pub aperture: Aperture,
    /// The layer that the door leads to.
    pub to: SpaceId,
    /// The transform from this space's frame to the far side's.
    pub there_from_here: DAffine3,
    /// The depth of the plug on this side, and then on the far side. A plug is the part of a capture that fills the
    /// opening, as where a door was scanned shut. Its depth is measured from the mid-plane.
    #[serde(rename = "leaves")]
    pub door_plug_depths: [f64; 2],
}

impl Door {
    /// The door that `link` makes of connector number `connector`. There is no door if the link gives no matrix and
    /// names no connector that `there` has.
    pub fn between(here: &Place, connector: usize, link: &Link, to: SpaceId, there: &Place) -> Option<Self> {
        let aperture = here.connectors()[connector].aperture();
        let named = link.connector_id.as_deref().and_then(|id| there.connector_named(id));
        let there_from_here = match link.matrix() {
            Some(matrix) => there.transform.to_affine() * matrix * here.transform.to_affine().inverse(),
            None => there.connectors()[named?].aperture().space_from_reverse() * aperture.space_from_own.inverse(),
        };
        let arrival = aperture.seen_from(there_from_here);
        // A far connector marks the same opening if it is near the arrival and faces the same way. The named connector
        // is tried first.
        let offset = |index: usize| {
            let other = there.connectors()[index].aperture();
            let is_same = other.inward().dot(arrival.inward()) > 0.7;
            Some(arrival.local(other.centre())).filter(|offset| is_same && offset.length() < SAME_OPENING)
        };
        let far = named.into_iter().chain(0..there.connectors().len()).find_map(|index| Some((index, offset(index)?)));
        let plugged = far.filter(|&(index, _)| there.door_plug_depths[index] > 0.0);
        let far_plug_depth = plugged.map_or(0.0, |(index, offset)| (there.door_plug_depths[index] + offset.z).max(0.0));
        Some(Self {
            connector: Some(connector),
            far_connector: far.map(|(index, _)| index),
            aperture,
            to,
            there_from_here,
            door_plug_depths: [here.door_plug_depths[connector], far_plug_depth],
        })
    }

    /// The exact inverse of this door, which leads back to the space `from`.
    #[must_use]
    pub fn reversed(&self, from: SpaceId) -> Self {
        Self {
            connector: self.far_connector,
            far_connector: self.connector,
            aperture: self.aperture.seen_from(self.there_from_here),
            to: from,
            there_from_here: self.there_from_here.inverse(),
            door_plug_depths: [self.door_plug_depths[1], self.door_plug_depths[0]],
        }
    }

    /// The door's most extreme scale factor along any axis, and the tilt that it gives, in degrees.
    pub fn distortion(&self) -> (f64, f64) {
        let axes = self.there_from_here.matrix3;
        let stretch = (0..3)
            .map(|axis| axes.col(axis).length())
            .max_by(|a, b| a.portable_ln().abs().total_cmp(&b.portable_ln().abs()));
        (stretch.unwrap_or(1.0), axes.y_axis.angle_between(DVec3::Y).to_degrees())
    }
}

/// Converts a visitor's motion to another frame. The visitor keeps their size and speed and stays upright, so only
/// their position follows any scale or tilt.
pub fn carry(motion: Motion, there_from_here: DAffine3) -> Motion {
    let Pose { position, yaw, slice4, .. } = motion.pose;
    let new_yaw = yaw_of(there_from_here.transform_vector3(motion.pose.forward()));
    let swing = DQuat::from_rotation_y((new_yaw - yaw).to_radians());
    // If the slice is rotated through W, the axis of that rotation swings with the visitor.
    let slice4 = Slice4 { turn: DQuat::from_vec4((swing * slice4.turn.xyz()).extend(slice4.turn.w)), ..slice4 };
    Motion {
        pose: Pose { position: there_from_here.transform_point3(position), yaw: new_yaw, slice4, ..motion.pose },
        velocity: swing * motion.velocity,
        ..motion
    }
}
