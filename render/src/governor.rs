//! Trades detail and resolution for frame rate while the view moves, and gives them back when it rests.
//!
//! The governor controls one number, the splat budget. Resolution follows the budget down once there would be fewer
//! than [`SPLATS_PER_PIXEL`], since from there on the two lose about as much of the picture for the time that they
//! save.

use std::time::Duration;

use glam::UVec2;

use crate::{Camera, Frame};

const SPLATS_PER_PIXEL: f32 = 0.5;
const LEAST_SPLATS: f32 = 10_000.0;
/// Resolution changes in steps, so that it does not shimmer.
const SCALE_STEPS: f32 = 16.0;
const LEAST_SCALE: f32 = 0.25;
/// The budget is left alone while frames take between these shares of their time.
const DEAD_BAND: std::ops::RangeInclusive<f32> = 0.8..=0.97;
/// How long the view must rest before it is refined. A mouse pauses between moves, and a slow, fine frame that began in
/// such a pause would be felt.
const REST: Duration = Duration::from_millis(150);
/// How many frames late a GPU may report a frame's time.
const LAG: u32 = 3;
/// How many times more splats each frame of a resting view has than the last.
const REFINEMENT: f32 = 3.0;

/// Adjusts each frame's splat budget and resolution so as to hold a frame rate.
///
/// Pass each frame through [`Self::govern`], draw the result, and [`Self::note`] how long that took. The governor reads
/// no clock.
#[derive(Debug)]
#[doc(alias = "FrameRateControl")]
pub struct Governor {
    /// How long a frame may take, or `None` to draw everything at full quality.
    #[doc(hidden)]
    pub frame_time: Option<Duration>,
    /// The budget of full quality.
    #[doc(hidden)]
    pub most_splats: u64,
    /// The budget while the view moves.
    moving: f32,
    /// The budget of the last frame.
    last: f32,
    /// The last frame as it was given, and the time since which it has not changed.
    view: Option<(Frame, Duration)>,
    /// The latest frame times that have not been acted on, as shares of the allowed time.
    times: Vec<f32>,
    /// How many frames have gone by since the last that was refined.
    since_rest: u32,
}

impl Governor {
    /// Makes a governor that begins at full quality.
    pub fn new(frame_time: Option<Duration>, most_splats: u64) -> Self {
        Self {
            frame_time,
            most_splats,
            moving: f32::MAX,
            last: f32::MAX,
            view: None,
            times: Vec::new(),
            since_rest: LAG,
        }
    }

    /// Returns the frame with a budget, and perhaps with fewer pixels. `now` may come from any monotonic clock.
    pub fn govern(&mut self, frame: Frame, now: Duration) -> Frame {
        // Pieces that arrive do not disturb a rest.
        let view = Frame { streamed: Default::default(), ..frame.clone() };
        let since = self.view.take().filter(|(last, _)| *last == view).map_or(now, |(_, since)| since);
        self.view = Some((view, since));
        let full = self.full(frame.camera.size);
        self.moving = if self.frame_time.is_some() { self.moving.min(full) } else { full };
        self.last = if now.saturating_sub(since) < REST { self.moving } else { (self.last * REFINEMENT).min(full) };

        self.since_rest = if self.last == self.moving { self.since_rest.saturating_add(1) } else { 0 };

        let share = self.last / (SPLATS_PER_PIXEL * frame.camera.size.as_vec2().element_product());
        let scale = ((share.sqrt() * SCALE_STEPS).round() / SCALE_STEPS).clamp(LEAST_SCALE, 1.0);
        let budget = Some(if self.last < full { self.most_splats.min(self.last as u64) } else { self.most_splats });
        Frame { camera: scaled(frame.camera, scale), budget, ..frame }
    }

    /// Records how long the last frame took, and how many splats it had in view.
    pub fn note(&mut self, took: Duration, splats: u64) {
        let (Some(allowed), Some((view, _))) = (self.frame_time, &self.view) else { return };
        // The time may be that of a refined frame, which says nothing about the budget for moving.
        if self.since_rest < LAG {
            return;
        }
        self.times.push(took.as_secs_f32() / allowed.as_secs_f32());
        // The median of three is used, since one slow frame is more often the system's doing than the scene's.
        let Ok(mut times) = <[f32; 3]>::try_from(self.times.as_slice()) else { return };
        self.times.clear();
        times.sort_by(f32::total_cmp);
        if !DEAD_BAND.contains(&times[1]) {
            let change = (DEAD_BAND.start().midpoint(*DEAD_BAND.end()) / times[1]).clamp(0.25, 1.25);
            // A budget that is not being spent would have to come down a long way before it made any difference.
            let binding = (splats as f32).max(SPLATS_PER_PIXEL * view.camera.size.as_vec2().element_product());
            let base = if change < 1.0 { self.moving.min(binding) } else { self.moving };
            self.moving = (base * change).max(LEAST_SPLATS);
        }
    }

    /// Whether the last frame was at full quality, so that no more need be drawn until the view changes.
    pub fn is_settled(&self) -> bool {
        self.view.as_ref().is_none_or(|(view, _)| self.last >= self.full(view.camera.size))
    }

    /// The value of the controlled number that gives the whole budget and every pixel.
    fn full(&self, size: UVec2) -> f32 {
        (self.most_splats as f32).max(SPLATS_PER_PIXEL * size.as_vec2().element_product())
    }
}

fn scaled(camera: Camera, scale: f32) -> Camera {
    let size = (camera.size.as_vec2() * scale).round().as_uvec2().max(UVec2::ONE);
    let ratio = size.as_vec2() / camera.size.as_vec2();
    Camera { size, focal: camera.focal * ratio, centre: camera.centre * ratio, ..camera }
}

#[cfg(test)]
mod tests {
    use glam::DVec3;

    use super::*;

    const TARGET: Duration = Duration::from_millis(20);
    const SIZE: UVec2 = UVec2::new(1920, 1080);

    /// A machine that looks at `scene` splats, and takes `nanos` nanoseconds for each splat and each pixel.
    struct SimulatedMachine {
        nanos: [f64; 2],
        scene: u64,
        governor: Governor,
        now: Duration,
    }

    impl SimulatedMachine {
        fn draw(&mut self, is_moving: bool, stall: Duration) -> (Frame, Duration) {
            let eye = DVec3::X * if is_moving { self.now.as_secs_f64() } else { -1.0 };
            let frame =
                self.governor.govern(Frame::new(Camera::looking(eye, DVec3::Z, DVec3::Y, 60.0, SIZE), None), self.now);
            let splats = self.scene.min(frame.budget.unwrap());
            let nanos = self.nanos[0] * splats as f64 + self.nanos[1] * f64::from(frame.camera.size.element_product());
            let took = Duration::from_nanos(nanos as u64);
            self.governor.note(took + stall, splats);
            self.now += took.max(TARGET);
            (frame, took)
        }
    }

    #[test]
    fn any_machine_comes_to_hold_the_rate_wastes_little_and_refines_at_rest() {
        let mut random = fastrand::Rng::with_seed(0);
        for case in 0..200 {
            let nanos = [0.5 * 400_f64.powf(random.f64()), 0.5 * 100_f64.powf(random.f64())];
            let scene = (1e5 * 300_f64.powf(random.f64())) as u64;
            let mut machine = SimulatedMachine {
                nanos,
                scene,
                governor: Governor::new(Some(TARGET), 8_000_000),
                now: Duration::ZERO,
            };
            let stall = |index: usize| if index.is_multiple_of(17) { 10 * TARGET } else { Duration::ZERO };
            let frames = Vec::from_iter((0..150).map(|index| machine.draw(true, stall(index))));
            let is_full = |frame: &Frame| (frame.budget, frame.camera.size) == (Some(8_000_000), SIZE);
            for (frame, took) in &frames[60..] {
                let share = took.as_secs_f32() / TARGET.as_secs_f32();
                assert!(share < 1.15 && (share > 0.6 || is_full(frame)), "case {case}: {share} at {:?}", frame.budget);
            }

            let resting = (0..20).map(|_| machine.draw(false, Duration::ZERO).0).last().unwrap();
            assert!(is_full(&resting) && machine.governor.is_settled(), "case {case}");
            assert!(
                machine.draw(true, Duration::ZERO).1 < TARGET.mul_f32(1.15),
                "case {case}: setting off again is slow"
            );
        }
    }
}
