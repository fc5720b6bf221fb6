//! Runs a script's steps: turns each into commands for the runtime, tick by tick, and reports how it ended.

use std::fmt;
use std::sync::Arc;

use enfilade_actors::Navigator;
use enfilade_explorer::hands::Hands;
use enfilade_messages::command::Command;
use enfilade_messages::definition::Target;
use enfilade_messages::event::Event;
use enfilade_messages::geometry::yaw_of;
use enfilade_messages::id::SpaceId;
use enfilade_messages::passage::Request;
use enfilade_messages::place::Place;
use enfilade_messages::settings::Body;
use enfilade_messages::snapshot::{Opening, VisitorView};
use enfilade_messages::visitor::{Intent, Look, Motion};
use enfilade_messages::{Code, Problem, Result, TICK_SECS, ticks_in};
use enfilade_render::{Eyes, Frame};
use glam::{DVec3, DVec4, UVec2};
use serde::Serialize;

use super::script::{Move, Point, Step};
use super::shared_world::VisiblePeer;
use super::stepper::Stepper;
use crate::app_context::{AppContext, ME};
use crate::headless_renderer::{HeadlessRenderer, RendererArgs, Workload};

/// How near the visitor must come to a point to have arrived.
const ARRIVAL_METRES: f64 = 0.15;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Outcome {
    Done,
    Arrived,
    Crossed,
    Timeout,
    Unreachable,
    Refused,
    Failed,
}

impl Outcome {
    pub(super) fn of(is_done: bool) -> Self {
        if is_done { Self::Done } else { Self::Refused }
    }
}

/// How a step ended, and where it left the visitor.
#[derive(Serialize)]
pub(super) struct StepReport {
    outcome: Outcome,
    space: SpaceId,
    position: Vec<f64>,
    /// The position in the frame of the space where the visitor was last placed, through the passages since.
    world: DVec3,
    yaw: f64,
    grounded: bool,
    collided: bool,
    /// The length of the route that `goTo` found.
    #[serde(skip_serializing_if = "Option::is_none")]
    length: Option<f64>,
    /// The visitors in sight, in a shared world.
    #[serde(skip_serializing_if = "Option::is_none")]
    others: Option<Vec<VisiblePeer>>,
}

impl fmt::Display for StepReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let outcome = format!("{:?}", self.outcome).to_lowercase();
        let collision = if self.collided { ", having touched something" } else { "" };
        write!(
            f,
            "{outcome} in {} at {:.2?}, facing {:.0}{collision}",
            self.space.0.escape_debug(),
            self.position,
            self.yaw
        )
    }
}

pub(super) struct ScriptRunner<'a> {
    pub app_context: &'a AppContext,
    pub hands: Hands,
    pub stepper: Stepper,
    pub body: Body,
    /// The number of the first step that timed out.
    pub first_timeout: Option<u64>,
    /// The number of the last step that was begun, counting from 1.
    step_number: u64,
    renderer_args: &'a RendererArgs,
    /// The renderer, which the first screenshot starts.
    renderer: Option<HeadlessRenderer>,
    /// Whether the visitor has touched anything during this step.
    has_collided: bool,
}

impl<'a> ScriptRunner<'a> {
    pub(super) fn new(app_context: &'a AppContext, stepper: Stepper, renderer_args: &'a RendererArgs) -> Self {
        let body = stepper
            .connection
            .as_ref()
            .map_or(app_context.settings.visitor, |connection| connection.remote.status().welcome.body);
        Self {
            app_context,
            hands: Hands::default(),
            stepper,
            body,
            first_timeout: None,
            step_number: 0,
            renderer_args,
            renderer: None,
            has_collided: false,
        }
    }

    /// Opens a world. The outer error is the runtime's, and the inner one the world's.
    pub(super) fn open(&mut self, target: Target) -> Result<Result<()>> {
        if !self.stepper.send(Command::Open(target)) {
            return Ok(Err(Problem::new(Code::Denied, "a guest cannot open another world")));
        }
        loop {
            self.stepper.settle()?;
            let snapshot = self.stepper.snapshot();
            match &snapshot.opening {
                // No local work is left, so the load is waiting for a server, a watchdog or a backoff.
                Opening::Loading { .. } => self.stepper.tick()?,
                Opening::Failed(problem) => return Ok(Err(problem.clone())),
                // A fault may be delaying the visitor's arrival, or the snapshot that shows it.
                _ if snapshot.whereabouts(ME).is_none() => self.stepper.tick_until_moved()?,
                _ => return self.stepper.sync().map(Ok),
            }
        }
    }

    /// Does one step. A world must have been opened.
    pub(super) fn run_step(&mut self, step: &Step) -> Result<StepReport> {
        let mut outcome = Outcome::Done;
        let mut length = None;
        let (Motion { pose, .. }, place) = self.motion_and_place();
        let body = self.body;
        self.has_collided = false;
        self.step_number += 1;
        match *step {
            Step::WalkTo { point, mut timeout_ticks } => {
                outcome = self.walk_to(point.completed_from(pose.point()), &mut timeout_ticks)?
            }
            Step::GoTo { point, timeout_ticks } => {
                let goal = point.completed_from(pose.point());
                let sliced = self.app_context.library.sliced_at(&place, pose, &body)?;
                let has_height = !matches!(point, Point::OnPlan(_));
                let route = Navigator::new(&sliced, body).route(pose.position, goal.truncate(), has_height);
                match route {
                    Some(route) => (outcome, length) = self.follow(&route, goal.w, timeout_ticks)?,
                    None => outcome = Outcome::Unreachable,
                }
            }
            Step::Walk { ticks } => {
                self.move_for_ticks(Move { forward: body.speed, ticks: Some(ticks), ..Move::default() })?
            }
            Step::Move(motion) => self.move_for_ticks(motion)?,
            Step::Face(look) => self.steer(Intent::default().with_look(Some(look)))?,
            Step::MoveW { .. } | Step::TurnW(_) if place.hyperspace.is_none() => outcome = Outcome::Refused,
            Step::MoveW { ticks, sign } => {
                self.move_for_ticks(Move { ana: sign * body.speed, ticks: Some(ticks), ..Move::default() })?
            }
            Step::TurnW(degrees) => {
                self.steer(Intent::default().with_turn(Some(pose.slice4.turned(pose.yaw, degrees).turn)))?
            }
            Step::Jump => {
                self.stepper.send(Command::Jump(ME));
                self.steer(Intent::default())?;
            }
            Step::Reset(reset) => {
                let spawn =
                    self.stepper.snapshot().realm.as_ref().and_then(|realm| realm.spawn(&self.visitor().space.id));
                self.stepper.send(Command::Teleport(ME, reset.pose(spawn.unwrap_or(place.spawn))));
                self.stepper.settle()?;
            }
            Step::Open(ref url) => {
                self.stepper.send(Command::Steer(ME, Intent::default()));
                if let Err(problem) = self.open(Target::new(url))? {
                    crate::output::print_problem(&problem);
                    outcome = Outcome::Failed;
                }
            }
            Step::Screenshot { ref picture, ref depth, size } => {
                let frame = self.frame(size);
                let renderer = match self.renderer.take() {
                    Some(renderer) => renderer,
                    None => HeadlessRenderer::new(self.renderer_args, Workload::Many, &self.app_context.library)?,
                };
                self.renderer.insert(renderer).save(&frame, picture, depth.as_deref())?;
            }
            Step::Travel(ref request) => outcome = self.travel(request.clone())?,
            Step::Interact => outcome = self.interact()?,
            Step::Act(ref act) => outcome = self.act(act.clone())?,
            Step::Hands(ref url) => self.play_hands(url)?,
            Step::Reload => {
                self.stepper.send(Command::Reload(None));
                self.stepper.settle()?;
            }
            Step::SetFlag(ref name, is_set) => {
                outcome = Outcome::of(self.stepper.send(Command::SetFlag(name.clone(), is_set)));
                self.stepper.settle()?;
            }
            Step::Say(ref text) => outcome = self.send_to_room(|remote| remote.say(text))?,
            Step::Point(at) => {
                let here = self.visitor().space.id;
                outcome = self.send_to_room(|remote| remote.point(&here, at))?;
            }
            Step::Follow { ticks } => outcome = self.follow_guide(ticks)?,
        }
        self.stepper.sync()?;
        if outcome == Outcome::Timeout {
            self.first_timeout.get_or_insert(self.step_number);
        }
        let VisitorView { space, current: Motion { pose, grounded, .. }, placement, .. } = self.visitor();
        Ok(StepReport {
            outcome,
            position: self.stepper.snapshot().coordinates(&space.id, pose.point()),
            space: space.id,
            world: placement.transform_point3(pose.position),
            yaw: pose.yaw,
            grounded,
            collided: self.has_collided,
            length,
            others: self.others(),
        })
    }

    pub(super) fn motion_and_place(&self) -> (Motion, Arc<Place>) {
        let snapshot = self.stepper.snapshot();
        let (visitor, place) = snapshot.whereabouts(ME).expect("a visitor is in a space from the first opening on");
        (visitor.current, place.clone())
    }

    pub(super) fn visitor(&self) -> VisitorView {
        self.stepper.snapshot().visitor(ME).cloned().expect("a visitor is in a space from the first opening on")
    }

    /// Asks for a passage, and waits if its destination is being loaded. The step is refused unless the visitor is
    /// moved.
    pub(super) fn travel(&mut self, request: Request) -> Result<Outcome> {
        let frames = self.visitor().frames;
        self.stepper.send(Command::Steer(ME, Intent::default()));
        self.stepper.send(Command::Travel(ME, request.clone()));
        self.stepper.sync()?;
        self.stepper.settle()?;
        while self.visitor().standing.waiting.as_ref().is_some_and(|(awaited, _)| *awaited == request) {
            self.stepper.tick_until_moved()?;
            self.stepper.settle()?;
        }
        Ok(Outcome::of(self.visitor().frames != frames))
    }

    /// Makes one move step with this intent.
    pub(super) fn steer(&mut self, intent: Intent) -> Result<()> {
        self.stepper.send(Command::Steer(ME, intent));
        self.stepper.tick_until_moved()?;
        self.has_collided |= self.motion_and_place().0.collided;
        Ok(())
    }

    fn move_for_ticks(&mut self, Move { forward, right, ana, turn, ticks }: Move) -> Result<()> {
        for _ in 0..ticks.unwrap_or(1) {
            let pose = self.motion_and_place().0.pose;
            let look = (turn != 0.0).then_some(Look { yaw: pose.yaw + turn * TICK_SECS, pitch: pose.pitch });
            self.steer(Intent::default().with_forward(forward).with_right(right).with_ana(ana).with_look(look))?;
        }
        Ok(())
    }

    /// Walks straight at a point, until the visitor reaches it, changes space or runs out of ticks. Once they are
    /// within [`ARRIVAL_METRES`], they go on only for as long as they get nearer.
    fn walk_to(&mut self, point: DVec4, ticks_left: &mut u64) -> Result<Outcome> {
        let mut last_distance = f64::INFINITY;
        let mut events_read = self.stepper.events.len();
        loop {
            let pose = self.motion_and_place().0.pose;
            let offset = pose.slice4.slice_from_space(DVec3::ZERO).matrix * (point - pose.point()).with_y(0.0);
            let distance = offset.length();
            let is_over = *ticks_left == 0 || distance < 0.001 || last_distance - distance < 0.001;
            let is_near = distance <= ARRIVAL_METRES;
            if is_near && is_over {
                return Ok(Outcome::Arrived);
            }
            if *ticks_left == 0 {
                return Ok(Outcome::Timeout);
            }
            last_distance = distance;
            *ticks_left -= 1;
            // The last step is shortened, so that it does not overshoot.
            let speed = self.body.speed.min(distance / TICK_SECS);
            let offset_in_slice = offset.truncate();
            let forward = speed * (offset_in_slice.length() / distance);
            let ana = speed * (offset.w / distance);
            let look = (forward > 1e-6).then_some(Look { yaw: yaw_of(offset_in_slice), pitch: 0.0 });
            self.steer(Intent::default().with_forward(forward).with_ana(ana).with_look(look))?;
            let new_events = &self.stepper.events[events_read..];
            events_read = self.stepper.events.len();
            if new_events.iter().any(|timed| matches!(timed.event, Event::SpaceChanged { .. })) {
                return Ok(Outcome::Crossed);
            }
        }
    }

    /// Follows a route at the visitor's own W, and then goes straight to `last_w`. Returns the outcome and the route's
    /// length.
    fn follow(&mut self, route: &[DVec3], last_w: f64, timeout_ticks: Option<u64>) -> Result<(Outcome, Option<f64>)> {
        let start = self.motion_and_place().0.pose.point();
        let last = route.last().filter(|_| last_w != start.w).map(|end| end.extend(last_w));
        let route = Vec::from_iter(route.iter().map(|corner| corner.extend(start.w)).chain(last));
        let length: f64 = std::iter::once(&start).chain(&route).zip(&route).map(|(from, to)| from.distance(*to)).sum();
        let mut ticks_left = timeout_ticks.unwrap_or(ticks_in(20.0 + 2.0 * length / self.body.speed));
        for &corner in &route {
            let outcome = self.walk_to(corner, &mut ticks_left)?;
            if outcome != Outcome::Arrived {
                return Ok((outcome, Some(length)));
            }
        }
        Ok((Outcome::Arrived, Some(length)))
    }

    fn frame(&self, size: UVec2) -> Frame {
        let eyes = Eyes::default().with_size(size).with_height(self.body.eye_height);
        let snapshot = self.stepper.snapshot();
        let frame =
            Frame::seen_among(&snapshot, ME, eyes, self.stepper.avatar_loader.people(&snapshot, ME, eyes.height));
        self.hands.add_to_frame(frame.expect("a visitor is in a space from the first opening on"))
    }
}
