//! Tracked hands, drawn as gloves.

use glam::{DAffine3, DQuat, DVec3, Vec4};

use super::shapes::{BALL, ROD};
use crate::{Frame, MeshInstance};

/// How many points a hand has: the wrist, then four from the base to the tip of the thumb and of each finger.
pub const LANDMARKS: usize = 21;

/// The pairs of landmarks that are joined to fill the palm in. The bones of the fingers join consecutive landmarks.
const PALM: [(usize, usize); 11] =
    [(0, 1), (0, 5), (0, 9), (0, 13), (0, 17), (1, 5), (2, 5), (1, 9), (5, 9), (9, 13), (13, 17)];
/// A finger's width, as a share of the way from the wrist to the middle finger.
const GIRTH: f64 = 0.23;
const GLOVE_COLOUR: Vec4 = Vec4::new(0.86, 0.82, 0.74, 1.0);
const PINCH_COLOUR: Vec4 = Vec4::new(0.9, 0.48, 0.1, 1.0);

#[doc(hidden)]
impl Frame {
    /// Adds a hand, given in the scene. While it pinches, the tips of its thumb and forefinger are lit.
    #[must_use]
    pub fn with_hands(mut self, hand: &[DVec3; LANDMARKS], is_pinching: bool) -> Self {
        let girth = GIRTH * hand[0].distance(hand[9]);
        let fingers = (1..LANDMARKS).filter(|joint| joint % 4 != 1).map(|joint| (joint - 1, joint));
        for (from, to) in fingers.chain(PALM) {
            let way = hand[to] - hand[from];
            let middle = hand[from].midpoint(hand[to]);
            let size = DVec3::new(girth, way.length(), girth);
            let turn = DQuat::from_rotation_arc(DVec3::Y, way.normalize_or(DVec3::Y));
            let scene_from_rod = DAffine3::from_scale_rotation_translation(size, turn, middle);
            self.mesh_instances
                .push(MeshInstance { tint: GLOVE_COLOUR, ..MeshInstance::new(ROD.clone(), scene_from_rod) });
        }
        for (joint, &at) in hand.iter().enumerate() {
            let size = DVec3::splat(if joint == 0 { 2.2 * girth } else { 1.04 * girth });
            let tint = if is_pinching && matches!(joint, 4 | 8) { PINCH_COLOUR } else { GLOVE_COLOUR };
            let scene_from_ball = DAffine3::from_scale_rotation_translation(size, DQuat::IDENTITY, at);
            self.mesh_instances.push(MeshInstance { tint, ..MeshInstance::new(BALL.clone(), scene_from_ball) });
        }
        self
    }
}
