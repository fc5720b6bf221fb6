//! Tracked hands: from a tracker's landmarks to gloves, and from a pinch to an act.

mod reading;
mod source;

use enfilade_messages::furnishing::Act;
use enfilade_render::{Frame, LANDMARKS};
use glam::Vec3;
pub(crate) use reading::{Reading, read_file};
pub(crate) use source::Source;

const THUMB: usize = 4;
const FOREFINGER: usize = 8;
/// How near those two tips must come to pinch, and how far they must part to let go, in metres of the glove.
const PINCH: (f32, f32) = (0.03, 0.05);
/// A hand that has moved less than this is not worth a message.
const MIN_MOVE_METRES: f32 = 0.005;

/// In metres to the right of, above and ahead of the eye.
type Hand = [Vec3; LANDMARKS];

#[derive(Default)]
pub(crate) struct Hands {
    hands: Vec<Hand>,
    /// Where the hand that is in use was last said to be. It stays the one in use for as long as it pinches.
    reach: Option<Vec3>,
    pinching: Option<usize>,
}

impl Hands {
    /// Takes in what is seen now, and says what the visitor has done.
    pub(crate) fn see(&mut self, reading: &Reading) -> Vec<Act> {
        self.hands = reading.hands().collect();
        let gap = |index: usize| self.hands[index][THUMB].distance(self.hands[index][FOREFINGER]);
        let grip = |index: usize| self.hands[index][THUMB].midpoint(self.hands[index][FOREFINGER]);
        // A tracker lists hands in no fixed order.
        let nearest = (0..self.hands.len()).min_by(|&a, &b| {
            let distance = |index| grip(index).distance(self.reach.unwrap_or_default());
            distance(a).total_cmp(&distance(b))
        });
        let was_pinching = self.pinching.is_some();
        self.pinching = match was_pinching {
            true => nearest.filter(|&index| gap(index) < PINCH.1),
            false => (0..self.hands.len()).find(|&index| gap(index) < PINCH.0),
        };
        let reach = self.pinching.or(nearest).map(grip);
        let mut acts = Vec::new();
        if reach.zip(self.reach).map_or(reach != self.reach, |(now, before)| now.distance(before) > MIN_MOVE_METRES) {
            self.reach = reach;
            acts.push(Act::Reach(reach));
        }
        acts.extend((self.pinching.is_some() != was_pinching).then_some(if was_pinching {
            Act::Drop
        } else {
            Act::Interact
        }));
        acts
    }

    pub(crate) fn are_seen(&self) -> bool {
        !self.hands.is_empty()
    }

    /// Adds them to a frame whose camera is the visitor's eye.
    pub(crate) fn glove(&self, frame: Frame) -> Frame {
        let scene_from_camera = frame.camera.scene_from_camera;
        self.hands.iter().enumerate().fold(frame, |frame, (index, hand)| {
            let hand = hand.map(|point| scene_from_camera.transform_point3(point.with_y(-point.y).as_dvec3()));
            frame.with_hands(&hand, self.pinching == Some(index))
        })
    }
}
