//! What the explorer is doing, apart from the window that shows it: input becomes commands, and a snapshot a frame.

use std::sync::Arc;

use enfilade_actors::Link;
use enfilade_messages::Result;
use enfilade_messages::command::{Command, FrameReport};
use enfilade_messages::definition::Target;
use enfilade_messages::event::Event;
use enfilade_messages::id::SpaceKey;
use enfilade_messages::place::Place;
use enfilade_messages::snapshot::{Opening, Snapshot};
use enfilade_messages::visitor::{Gait, Intent, Look};
use enfilade_render::{Camera, Frame, Instance};
use glam::{DVec2, DVec3, UVec2, Vec3};

use super::controls::{Action, HeldKeys};
use super::rig::{Mount, Rig};
use super::ui::{Draft, Panels};
use crate::output::warn;
use crate::session::ME;
use crate::settings::Settings;

const KEY_TURN_DEGREES_PER_SEC: f64 = 110.0;
/// How long it takes to reach most of a new speed.
const EASING_SECS: f64 = 0.06;
const BACKGROUND: Vec3 = Vec3::new(0.055, 0.052, 0.06);

pub(super) struct Tour {
    pub link: Link,
    pub settings: Settings,
    pub snapshot: Arc<Snapshot>,
    pub rig: Rig,
    pub keys: HeldKeys,
    pub panels: Panels,
    /// What was last asked for, so that it can be asked for again.
    pub target: Target,
    prefers_orbit: bool,
    /// The space, and the number of arrivals, that the rig has been set for.
    seen: Option<(SpaceKey, u32)>,
    /// Right, up and forward.
    velocity: DVec3,
    sent: Intent,
}

impl Tour {
    pub(super) fn new(link: Link, settings: Settings, prefers_orbit: bool, shows_debug: bool) -> Self {
        link.send(Command::Join(ME));
        Self {
            snapshot: link.snapshot(),
            link,
            settings,
            rig: Rig::default(),
            keys: HeldKeys::default(),
            panels: Panels::new(shows_debug),
            target: Target::default(),
            prefers_orbit,
            seen: None,
            velocity: DVec3::ZERO,
            sent: Intent::default(),
        }
    }

    pub(super) fn open(&mut self, target: Target) {
        (self.target, self.panels.is_failure_dismissed) = (target.clone(), false);
        self.link.send(Command::Open(target));
    }

    /// Fails if there is nothing left to show: the runtime has collapsed, or the very first file is beyond retrying.
    pub(super) fn health(&self) -> Result<()> {
        match (self.link.collapse(), &self.snapshot.opening) {
            (Some(problem), _) => Err(problem.clone()),
            (None, Opening::Failed(problem)) if self.snapshot.spaces.is_empty() && !problem.code.may_pass() => {
                Err(problem.clone())
            }
            _ => Ok(()),
        }
    }

    /// The place that the visitor is in.
    pub(super) fn place(&self) -> Option<&Arc<Place>> {
        self.snapshot.whereabouts(ME).map(|(_, place)| place)
    }

    /// Which of walking, flying and orbiting is going on.
    pub(super) fn mode(&self) -> Action {
        match (self.rig.mount, self.snapshot.visitor(ME).map(|visitor| visitor.current.gait)) {
            (Mount::Orbit { .. }, _) => Action::Orbit,
            (Mount::Free { .. }, _) => Action::FreeCamera,
            (Mount::Visitor, Some(Gait::Fly)) => Action::Fly,
            (Mount::Visitor, _) => Action::Walk,
        }
    }

    pub(super) fn look_by_mouse(&mut self, counts: DVec2) {
        let controls = self.settings.controls;
        self.rig
            .turn(counts * DVec2::new(1.0, if controls.invert_y { -1.0 } else { 1.0 }) * controls.mouse_sensitivity);
    }

    /// Does what a key or a button asks, unless it is the window's business.
    pub(super) fn act(&mut self, action: Action) {
        let (Some(place), mode) = (self.place().cloned(), self.mode()) else { return };
        let way_back = if place.walkable { Action::Walk } else { Action::Fly };
        match action {
            Action::Fly if mode == action && !place.walkable => self.act(Action::Orbit),
            Action::Fly | Action::Orbit | Action::FreeCamera if mode == action => self.act(way_back),
            Action::Walk if !place.walkable => self.panels.notify_of(&place.notes),
            Action::Walk | Action::Fly => {
                self.rig.mount = Mount::Visitor;
                self.link.send(Command::SetGait(ME, if action == Action::Walk { Gait::Walk } else { Gait::Fly }));
            }
            Action::Orbit => self.rig.orbit(place.bulk),
            Action::FreeCamera => self.rig.mount = self.eye().map_or(Mount::Visitor, |eye| Mount::Free { eye }),
            Action::Jump if mode == Action::Walk => _ = self.link.send(Command::Jump(ME)),
            Action::BackToSpawn if mode == Action::Orbit => self.rig.orbit(place.bulk),
            Action::BackToSpawn => _ = self.link.send(Command::Teleport(ME, place.spawn)),
            Action::Pause => self.link.set_paused(!self.link.is_paused()),
            Action::Help => self.panels.shows_help ^= true,
            Action::Debug => self.panels.shows_debug ^= true,
            Action::Adjust => self.panels.draft = self.panels.draft.is_none().then(|| Draft::of(&place)),
            Action::Dismiss => self.panels.dismiss(),
            Action::Jump | Action::LoseDevice | Action::Fullscreen => {}
        }
    }

    /// Takes in the latest snapshot, and sends what the held keys ask for.
    pub(super) fn advance(&mut self, secs: f64) {
        self.snapshot = self.link.snapshot();
        self.rig.advance(secs, self.snapshot.tick);
        for timed in self.link.take_events() {
            tracing::debug!(?timed.event, timed.tick);
            if matches!(timed.event, Event::VisitorRespawned { .. }) {
                self.panels.notify("You left the capture, and were brought back.".to_owned());
            }
        }
        self.follow_arrivals();

        let secs = secs.min(0.25);
        self.rig.turn(DVec2::new(-self.keys.turn() * KEY_TURN_DEGREES_PER_SEC * secs, 0.0));
        let pace =
            self.settings.visitor.speed * if self.keys.is_running() { self.settings.controls.run_factor } else { 1.0 };
        let wanted = self.keys.direction() * pace;
        self.velocity = Some(wanted.lerp(self.velocity, (-secs / EASING_SECS).exp()))
            .filter(|v| v.distance(wanted) > 0.02)
            .unwrap_or(wanted);
        self.rig.shift(self.velocity * secs);
        let DVec3 { x: right, y: up, z: forward } = self.velocity;
        let is_steering = self.rig.mount == Mount::Visitor && self.seen.is_some();
        let intent =
            if is_steering { Intent { forward, right, up, look: Some(self.rig.look) } } else { Intent::default() };
        if intent != self.sent && self.link.send(Command::Steer(ME, intent)) {
            self.sent = intent;
        }
    }

    /// Faces the way that the visitor was set down, and makes ready for a new space.
    fn follow_arrivals(&mut self) {
        let snapshot = self.snapshot.clone();
        let Some((visitor, place)) = snapshot.whereabouts(ME) else { return };
        let now = (visitor.space.clone(), visitor.arrivals);
        let before = self.seen.replace(now.clone());
        if before.as_ref() == Some(&now) {
            return;
        }
        // An arrival clears the intent in the ledger.
        self.sent = Intent::default();
        self.rig.look = Look { yaw: visitor.arrival.yaw, pitch: visitor.arrival.pitch };
        if before.is_none_or(|(space, _)| space != visitor.space) {
            warn(&place.notes);
            self.panels.enter(place);
            self.rig.mount = Mount::Visitor;
            if self.prefers_orbit || !place.walkable {
                self.rig.orbit(place.bulk);
            } else if visitor.arrival.pitch == 0.0 && place.bulk.max.y - visitor.arrival.position.y < 2.4 {
                // A capture that ends just over one's head is best seen looking a little down.
                self.rig.look.pitch = -12.0;
            }
        }
    }

    /// Whether anything is moving that needs frames as fast as they come.
    pub(super) fn is_lively(&self) -> bool {
        let is_moving = self.snapshot.visitor(ME).is_some_and(|visitor| visitor.previous != visitor.current);
        is_moving
            || self.velocity != DVec3::ZERO
            || self.keys.turn() != 0.0
            || self.snapshot.spaces.iter().any(|space| !space.ready)
    }

    fn eye(&self) -> Option<DVec3> {
        Some(self.rig.eye(self.snapshot.visitor(ME)?, self.snapshot.tick, self.settings.visitor.eye_height))
    }

    /// What to show in a window of this size.
    pub(super) fn frame(&self, window: UVec2) -> Frame {
        let eye = self.eye().unwrap_or_default();
        let instance = self.place().and_then(|place| {
            let instance = Instance::of(place)?;
            // Chosen so that the same things stay in view, and the floor stays under the feet.
            let (pivot, height) = match self.rig.mount {
                Mount::Orbit { focus, .. } => (focus, 0.0),
                _ => (eye, self.settings.visitor.eye_height),
            };
            let preview = self.panels.draft.map(|draft| draft.preview(place, pivot, height));
            Some(Instance { scene_from_file: preview.unwrap_or(instance.scene_from_file), ..instance })
        });
        self.frame_of(instance, eye, self.rig.gaze(), window)
    }

    /// The first view of a space that is waiting for its warm-up frame.
    pub(super) fn warmup_frame(&self, window: UVec2) -> Option<Frame> {
        let place = &self.snapshot.spaces.iter().find(|space| !space.ready)?.place;
        let eye = place.spawn.position + DVec3::Y * self.settings.visitor.eye_height;
        Some(self.frame_of(Instance::of(place), eye, place.spawn.gaze(), window))
    }

    pub(super) fn report_warm(&self, frame: &Frame) {
        self.link.send(Command::Report(FrameReport {
            warm: frame.instances.iter().map(|instance| instance.cloud.hash).collect(),
        }));
    }

    fn frame_of(&self, instance: Option<Instance>, eye: DVec3, gaze: DVec3, window: UVec2) -> Frame {
        let size = (window.as_vec2() * self.settings.graphics.render_scale)
            .as_uvec2()
            .clamp(UVec2::ONE, UVec2::splat(crate::painter::MAX_SIDE));
        let camera =
            Camera { near: self.rig.near(), ..Camera::looking(eye, gaze, DVec3::Y, self.settings.graphics.fov, size) };
        Frame { camera, instances: instance.into_iter().collect(), background: BACKGROUND }
    }
}
