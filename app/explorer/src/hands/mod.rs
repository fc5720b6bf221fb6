//! Hand tracking: turns a tracker's landmarks into gloves to draw, and pinches into the visitor's acts.

mod reading;

use enfilade_messages::furnishing::Act;
use enfilade_render::{Frame, LANDMARKS};
use glam::Vec3;
pub use reading::{Reading, read_file};

/// The landmark at the tip of the thumb.
const THUMB: usize = 4;
/// The landmark at the tip of the forefinger.
const FOREFINGER: usize = 8;
/// How near the fingertips must come to begin a pinch, in metres of the glove.
const PINCH_METRES: f32 = 0.03;
/// How far the fingertips must part to end a pinch. The margin keeps a jittering hand from letting go.
const RELEASE_METRES: f32 = 0.05;
/// A smaller move of the hand is not sent to the runtime.
const MIN_MOVE_METRES: f32 = 0.005;

/// A hand's landmarks, in metres to the right of, above and ahead of the eye.
type Hand = [Vec3; LANDMARKS];

/// The hands that the tracker sees now, and the state of the pinch.
#[derive(Default)]
pub struct Hands {
    hands: Vec<Hand>,
    /// The position of the active hand that was last sent to the runtime. A hand stays active for as long as it
    /// pinches.
    reach: Option<Vec3>,
    /// The index of the hand that is pinching.
    pinching: Option<usize>,
}

impl Hands {
    /// Updates the hands from a reading, and returns the acts that it causes.
    pub fn apply_reading(&mut self, reading: &Reading) -> Vec<Act> {
        self.hands = reading.hands().collect();
        let gap = |index: usize| self.hands[index][THUMB].distance(self.hands[index][FOREFINGER]);
        let grip = |index: usize| self.hands[index][THUMB].midpoint(self.hands[index][FOREFINGER]);
        // A tracker lists hands in no fixed order, so the active hand is taken to be the one nearest to its last
        // position.
        let nearest = (0..self.hands.len()).min_by(|&a, &b| {
            let distance = |index| grip(index).distance(self.reach.unwrap_or_default());
            distance(a).total_cmp(&distance(b))
        });
        let was_pinching = self.pinching.is_some();
        self.pinching = if was_pinching {
            nearest.filter(|&index| gap(index) < RELEASE_METRES)
        } else {
            (0..self.hands.len()).find(|&index| gap(index) < PINCH_METRES)
        };
        let reach = self.pinching.or(nearest).map(grip);
        let mut acts = Vec::new();
        let has_moved = match (reach, self.reach) {
            (Some(now), Some(before)) => now.distance(before) > MIN_MOVE_METRES,
            _ => reach != self.reach,
        };
        if has_moved {
            self.reach = reach;
            acts.push(Act::Reach(reach));
        }
        if self.pinching.is_some() != was_pinching {
            acts.push(if was_pinching { Act::Drop } else { Act::Interact });
        }
        acts
    }

    pub(crate) fn are_tracked(&self) -> bool {
        !self.hands.is_empty()
    }

    /// Adds the hands, as gloves, to a frame whose camera is the visitor's eye.
    pub fn add_to_frame(&self, mut frame: Frame) -> Frame {
        let scene_from_camera = frame.camera.scene_from_camera;
        for (index, hand) in self.hands.iter().enumerate() {
            // The camera's Y axis points down.
            let hand = hand.map(|point| scene_from_camera.transform_point3(point.with_y(-point.y).as_dvec3()));
            frame = frame.with_hands(&hand, self.pinching == Some(index));
        }
        frame
    }
}
