//! Takes a web page's gestures, keys and clicks.

use enfilade_messages::geometry::Pose;
use enfilade_messages::visitor::Look;
use enfilade_render::Camera;
use glam::{DVec2, UVec2, Vec2};

use super::Explorer;
use crate::input::{Action, KeyCode, MouseButton};
use crate::movement::Movement;
use crate::page::PageInput;
use crate::ui_action::UiAction;

/// How far a pinch may widen and narrow the view, as powers of two.
const ZOOM: std::ops::RangeInclusive<f32> = -0.4..=2.0;
/// How many notches of the wheel double or halve an orbit's distance.
const NOTCHES_PER_DOUBLING: f64 = 5.4;

impl Explorer {
    /// Takes one input from a page whose scene has this `size`.
    pub fn on_page_input(&mut self, input: PageInput, size: UVec2) {
        let (eye, gaze) = self.viewpoint();
        let camera = self.camera_at(eye, gaze, size);
        let ray_at = |share: Vec2| camera.ray(share * size.as_vec2());
        let is_orbiting = self.mode() == Action::Orbit;
        match input {
            PageInput::Key { code, is_down } => {
                if let Some(key) = KeyCode::on_page(&code).filter(|&key| key != KeyCode::KeyT || self.world.is_shared())
                {
                    self.on_key(key, is_down, false);
                }
            }
            PageInput::Drag(across) if is_orbiting => self.camera.drag(&self.world, MouseButton::Left, across),
            PageInput::Drag(across) => self.turn_by_hand(-across * degrees_per_height(&camera)),
            PageInput::Pan(across) => self.camera.drag(&self.world, MouseButton::Right, across),
            PageInput::Pinch(ratio) if is_orbiting => self.camera.scroll(ratio.log2() * NOTCHES_PER_DOUBLING, false),
            PageInput::Pinch(ratio) => self.zoom_by(ratio.log2()),
            PageInput::Wheel(points) if is_orbiting || self.world.has_w() => self.on_wheel(points),
            PageInput::Wheel(points) => self.zoom_by(points / Self::POINTS_PER_NOTCH / NOTCHES_PER_DOUBLING / 2.0),
            PageInput::Tilt(degrees) => self.camera.turn(&self.world, degrees),
            PageInput::Tap(_) if self.panels.object_window(&self.world).is_some() => {
                self.perform(UiAction::CloseWindow)
            }
            PageInput::Tap(at) => self.walk_towards(ray_at(at)),
            PageInput::Point(at) => self.point_towards(ray_at(at)),
            PageInput::Perform(id) => self.perform_all(self.page_actions.get(id)),
            PageInput::Say(line) => {
                let open_line = self.social.console.line.replace(line);
                self.perform(UiAction::EnterLine);
                self.social.console.line = open_line;
            }
            PageInput::Mute(is_muted) => self.settings.sound.volume = if is_muted { 0.0 } else { 1.0 },
            PageInput::Blur => self.release_keys(),
        }
    }

    /// Turns the camera. A walk that is under way goes on, but no longer turns it.
    fn turn_by_hand(&mut self, degrees: DVec2) {
        self.camera.turn(&self.world, degrees);
        if let Some(auto_walk) = &mut self.movement.auto_walk {
            auto_walk.turns_camera = false;
        }
    }

    fn zoom_by(&mut self, doublings: f64) {
        if doublings.is_finite() {
            self.camera.zoom = (self.camera.zoom + doublings as f32).clamp(*ZOOM.start(), *ZOOM.end());
        }
    }

    /// Faces as a pose does, and walks to it in the visitor's space. A server lets a guest get there no other way.
    pub fn walk_to_viewpoint(&mut self, pose: Pose) {
        self.camera.rig.look = Look { yaw: pose.yaw, pitch: pose.pitch };
        self.perform(UiAction::WalkTo(pose.position));
        self.turn_by_hand(DVec2::ZERO);
    }

    /// Looks where the visitor does, after something other than this explorer has been steering them.
    pub fn adopt_visitor_look(&mut self) {
        let Some(link) = self.snapshot_source.link() else { return };
        self.world.snapshot = link.snapshot();
        self.follow_visitor();
        self.movement = Movement::default();
        if let Some(pose) = self.world.visitor().map(|visitor| visitor.current.pose) {
            self.camera.rig.look = Look { yaw: pose.yaw, pitch: pose.pitch };
            self.camera.rig.slice_turn = pose.slice4.turn;
        }
    }
}

/// How far to turn so that the middle of the scene follows a drag.
fn degrees_per_height(camera: &Camera) -> f64 {
    f64::from(camera.size.y as f32 / camera.focal.y).to_degrees()
}
