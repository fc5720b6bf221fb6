//! The camera rig: where the camera is and which way it looks. Turning is applied here at once, and only the visitor's
//! body waits for a tick.

use enfilade_messages::TICKS_PER_SECOND;
use enfilade_messages::geometry::{Bounds, Pose, yaw_of};
use enfilade_messages::hyper::Slice4;
use enfilade_messages::place::Place;
use enfilade_messages::snapshot::VisitorView;
use enfilade_messages::visitor::Look;
use glam::{DQuat, DVec2, DVec3};

/// How far above the floor a ceiling is cut away at first.
const DEFAULT_CUT_METRES: f64 = 2.0;
/// How far the camera stays from a point that it brings into view.
const NEAR_METRES: f64 = 2.0;
const MAX_PITCH: f64 = 89.0;
/// How long the view of a visitor who is led takes to come most of the way round to where they are going.
const TURN_SECS: f64 = 0.4;
/// How far a notch of the wheel moves the slice, in metres.
const SLICE_NOTCH: f64 = 0.1;
/// How far from the visitor the slice may be moved, in metres.
const MAX_SLICE_OFFSET: f64 = 10.0;

/// What the camera is attached to.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Mount {
    /// The camera is at the visitor's eyes.
    #[default]
    Visitor,
    /// The camera circles a point.
    Orbit { focus: DVec3, distance: f64 },
    /// The camera flies by itself, and the visitor stays behind.
    Free { eye: DVec3 },
}

#[derive(Clone, Default)]
pub(crate) struct Rig {
    pub mount: Mount,
    pub look: Look,
    /// How the slice of a 4D space is turned.
    pub slice_turn: DQuat,
    /// How far ana of the visitor the slice is, in metres.
    pub slice_offset: f64,
    /// Whether the view is third-person.
    pub is_behind: bool,
    /// How far above the spawn's floor an orbit or the editor cuts captures off, in metres.
    pub cut: Option<f64>,
    /// The moment being drawn, in ticks. It runs at the rate of real time, between the two latest ticks.
    moment: f64,
}

impl Rig {
    /// Circles the whole of `bulk`.
    pub(crate) fn orbit(&mut self, bulk: Bounds) {
        self.mount = Mount::Orbit { focus: bulk.centre(), distance: 1.15 * bulk.size().length().max(0.25) };
        self.look.pitch = -20.0;
    }

    /// Looks down into the whole of `bulk`, with its ceiling cut away.
    pub(crate) fn look_down_into(&mut self, bulk: Bounds) {
        self.mount = Mount::Orbit { focus: bulk.centre(), distance: 0.8 * bulk.size().length().max(0.25) };
        self.look.pitch = -55.0;
        self.cut.get_or_insert(DEFAULT_CUT_METRES);
    }

    /// Cuts the ceiling away, or puts it back. An orbit tips down to look into the cut.
    pub(crate) fn toggle_cut(&mut self) {
        self.cut = self.cut.is_none().then_some(DEFAULT_CUT_METRES);
        if matches!(self.mount, Mount::Orbit { .. }) && self.cut.is_some() {
            self.look.pitch = self.look.pitch.min(-50.0);
        }
    }

    /// Frees the camera, and gives it the view of a visitor who stands in a pose.
    pub(crate) fn look_from(&mut self, Pose { position, yaw, pitch, .. }: Pose, eye_height: f64) {
        self.mount = Mount::Free { eye: position + DVec3::Y * eye_height };
        self.look = Look { yaw, pitch };
    }

    /// Frees the camera, and looks at a point from an `eye`.
    pub(crate) fn look_at(&mut self, point: DVec3, eye: DVec3) {
        self.mount = Mount::Free { eye };
        self.look_along(point - eye);
    }

    /// Turns a camera at `eye` to a point. If the point is too near or is hidden, the camera first moves to the best
    /// of eight spots round it.
    pub(crate) fn bring_into_view(&mut self, point: DVec3, place: &Place, eye: DVec3) {
        let above = point.with_y(eye.y.clamp(point.y + 0.3, point.y + 1.6));
        let stand_back = |eighth: u8| {
            let forward = Pose::new(DVec3::ZERO, self.look.yaw + 45.0 * f64::from(eighth), 0.0).forward();
            let to = above - forward * (NEAR_METRES + 0.5);
            above.lerp(to, 0.85 * place.obstruction(above, to).unwrap_or(1.0))
        };
        let is_in_sight = (point - eye).with_y(0.0).length() > NEAR_METRES
            && place.obstruction(eye, above).is_none_or(|share| share > 0.9);
        let roomiest = (0..8).rev().map(stand_back).max_by_key(|stand| (stand.distance(above) * 10.0) as u32);
        self.look_at(point, roomiest.filter(|_| !is_in_sight).unwrap_or(eye));
    }

    /// Turns to look in a direction.
    pub(crate) fn look_along(&mut self, gaze: DVec3) {
        self.look = Look { yaw: yaw_of(gaze), pitch: gaze.normalize_or(DVec3::Z).y.asin().to_degrees() };
    }

    /// Converts a heading to right, up and forward. A view that `may_turn` first turns towards it for `secs`.
    pub(crate) fn steer_towards(&mut self, heading: DVec3, may_turn: bool, secs: f64) -> DVec3 {
        if may_turn {
            let turn = (yaw_of(heading) - self.look.yaw + 180.0).rem_euclid(360.0) - 180.0;
            self.look.yaw += turn * (1.0 - (-secs / TURN_SECS).exp());
        }
        let facing = Pose { yaw: self.look.yaw, ..Pose::default() };
        self.slice_turn = DQuat::IDENTITY;
        DVec3::new(heading.dot(facing.right()), 0.0, heading.dot(facing.forward()))
    }

    /// Turns by degrees to the right and down.
    pub(crate) fn turn(&mut self, degrees: DVec2) {
        self.look = Look {
            yaw: (self.look.yaw - degrees.x) % 360.0,
            pitch: (self.look.pitch - degrees.y).clamp(-MAX_PITCH, MAX_PITCH),
        };
    }

    /// Turns the slice: the forward direction towards ana by `degrees.x`, and the right hand towards ana by
    /// `degrees.y`.
    pub(crate) fn turn_slice(&mut self, degrees: DVec2) {
        self.slice_turn = Slice4 { w: 0.0, turn: self.slice_turn }.turned(self.look.yaw, degrees).turn;
    }

    /// Moves the slice ana, by notches of the wheel.
    pub(crate) fn shift_slice(&mut self, notches: f64) {
        self.slice_offset = (self.slice_offset + notches * SLICE_NOTCH).clamp(-MAX_SLICE_OFFSET, MAX_SLICE_OFFSET);
    }

    /// The slice that passes through the visitor.
    pub(crate) fn slice4(&self, visitor: &VisitorView, latest_tick: u64) -> Slice4 {
        Slice4 { w: visitor.w(self.moment + 1.0 - latest_tick as f64), turn: self.slice_turn }
    }

    /// Moves an orbit nearer, by notches of the wheel.
    pub(crate) fn zoom(&mut self, notches: f64) {
        if let Mount::Orbit { distance, .. } = &mut self.mount {
            *distance = (*distance * 0.88_f64.powf(notches)).clamp(0.01, 1e6);
        }
    }

    /// Moves a camera that is not the visitor's: right, up and forward, in metres or, in orbit, in fifths of its
    /// distance.
    pub(crate) fn shift(&mut self, by: DVec3) {
        let pose = self.pose();
        match &mut self.mount {
            Mount::Visitor => {}
            Mount::Orbit { focus, distance } => {
                let offset = pose.right() * by.x + pose.right().cross(pose.gaze()) * by.y + pose.gaze() * by.z;
                *focus += offset * *distance / 5.0;
            }
            Mount::Free { eye } => *eye += pose.right() * by.x + DVec3::Y * by.y + pose.gaze() * by.z,
        }
    }

    /// Lets time pass. Holding the moment between the two ticks that a snapshot has makes it settle into step with
    /// them, without the jitter of timing each snapshot's arrival.
    pub(crate) fn advance(&mut self, secs: f64, latest_tick: u64) {
        let latest = latest_tick as f64;
        self.moment = (self.moment + secs * f64::from(TICKS_PER_SECOND)).clamp(latest - 1.0, latest);
    }

    pub(crate) fn moment(&self) -> f64 {
        self.moment
    }

    pub(crate) fn eye(&self, visitor: &VisitorView, latest_tick: u64, eye_height: f64) -> DVec3 {
        match self.mount {
            Mount::Visitor => self.visitor_eye(visitor, latest_tick, eye_height),
            Mount::Orbit { focus, distance } => focus - self.gaze() * distance,
            Mount::Free { eye } => eye,
        }
    }

    pub(crate) fn visitor_eye(&self, visitor: &VisitorView, latest_tick: u64, eye_height: f64) -> DVec3 {
        if visitor.previous == visitor.current {
            visitor.current.eye(eye_height)
        } else {
            visitor.eye(eye_height, self.moment + 1.0 - latest_tick as f64)
        }
    }

    pub(crate) fn gaze(&self) -> DVec3 {
        self.pose().gaze()
    }

    /// The near plane's distance. It is close enough that a wall at the shoulder is drawn, and closer still in a small
    /// orbit.
    pub(crate) fn near(&self) -> f32 {
        match self.mount {
            Mount::Orbit { distance, .. } => (distance as f32 / 30.0).min(0.1),
            _ => 0.1,
        }
    }

    fn pose(&self) -> Pose {
        Pose::new(DVec3::ZERO, self.look.yaw, self.look.pitch)
    }
}

#[cfg(test)]
mod tests {
    use enfilade_messages::id::{SpaceKey, VisitorId};
    use enfilade_messages::visitor::{Gait, Motion};

    use super::*;

    #[test]
    fn a_steady_walk_is_drawn_evenly_at_any_frame_rate() {
        let at = |tick: u64| Motion::at(Pose { position: DVec3::Z * tick as f64, ..Pose::default() }, Gait::Walk);
        for frames_per_second in [50.0, 144.0] {
            let mut rig = Rig::default();
            let eyes = Vec::from_iter((1..600).map(|frame| {
                let tick = 1 + (f64::from(frame) * 60.0 / frames_per_second) as u64;
                let space = SpaceKey { generation: 1, id: "hall".into() };
                let visitor = VisitorView { previous: at(tick - 1), ..VisitorView::new(VisitorId(0), space, at(tick)) };
                rig.advance(1.0 / frames_per_second, tick);
                rig.eye(&visitor, tick, 1.6).z
            }));
            assert!(eyes[100..].windows(2).all(|pair| (pair[1] - pair[0] - 60.0 / frames_per_second).abs() < 1e-6));
        }
    }
}
