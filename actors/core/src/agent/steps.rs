//! [`Agent`], which runs a script's steps: it turns each into commands for the runtime, tick by tick.

use std::sync::Arc;

use enfilade_assets::Library;
use enfilade_messages::command::Command;
use enfilade_messages::definition::Target;
use enfilade_messages::passage::Request;
use enfilade_messages::place::Place;
use enfilade_messages::settings::{Body, Rules};
use enfilade_messages::snapshot::{Opening, VisitorView};
use enfilade_messages::visitor::{Intent, Motion};
use enfilade_messages::{Code, Problem, Result};

use super::script::{Move, Point, Verb};
use super::{Driver, Outcome, Step, StepReport, Stepper};
use crate::Navigator;
use crate::client::{Recipient, SELF};

/// Moves the visitor [`SELF`] by a script. Call [`Self::open`], and once that has succeeded, [`Self::run_step`] for
/// each step.
pub struct Agent<D> {
    /// The driver, with the events and the count of ticks so far.
    pub stepper: Stepper<D>,
    /// The number of the first step that timed out.
    pub first_timeout: Option<u64>,
    pub(super) body: Body,
    /// Whether the visitor has touched anything during this step.
    pub(super) has_collided: bool,
    library: Library,
    /// The number of the last step that was begun, counting from 1.
    step_number: u64,
}

impl<D: Driver> Agent<D> {
    /// Adds the visitor to the driver's runtime. `library` and `rules` must be those of the runtime's options.
    pub fn new(driver: D, library: Library, rules: &Rules) -> Self {
        let body = driver.session().map_or(rules.visitor, |session| session.status().welcome.body);
        let stepper = Stepper::new(driver, rules);
        Self { stepper, first_timeout: None, body, has_collided: false, library, step_number: 0 }
    }

    /// Opens a world. The outer error is the runtime's, and the inner one the world's.
    pub async fn open(&mut self, target: Target) -> Result<Result<()>> {
        if !self.stepper.send(Command::Open(target)) {
            return Ok(Err(Problem::new(Code::Denied, "a guest cannot open another world")));
        }
        loop {
            self.stepper.settle().await?;
            let snapshot = self.stepper.snapshot();
            match &snapshot.opening {
                // No local work is left, so the load is waiting for a server, a watchdog or a backoff.
                Opening::Loading { .. } => self.stepper.tick().await?,
                Opening::Failed(problem) => return Ok(Err(problem.clone())),
                // A fault may be delaying the visitor's arrival, or the snapshot that shows it.
                _ if snapshot.whereabouts(SELF).is_none() => self.stepper.tick_until_moved().await?,
                _ => return self.stepper.sync().await.map(Ok),
            }
        }
    }

    /// Does one step. A world must have been opened.
    pub async fn run_step(&mut self, step: &Step) -> Result<StepReport> {
        let mut outcome = Outcome::Done;
        let mut length = None;
        let (Motion { pose, .. }, place) = self.motion_and_place();
        let body = self.body;
        self.has_collided = false;
        self.step_number += 1;
        match step.0 {
            Verb::WalkTo { point, timeout_ticks } => {
                outcome = self.walk_to(point.completed_from(pose.point()), timeout_ticks).await?
            }
            Verb::GoTo { point, timeout_ticks } => {
                let goal = point.completed_from(pose.point());
                let sliced = self.library.sliced_at(&place, pose, &body)?;
                let has_height = !matches!(point, Point::OnPlan(_));
                (outcome, length) = self.go_to(&Navigator::new(&sliced, body), goal, has_height, timeout_ticks).await?;
            }
            Verb::Walk { ticks } => {
                self.move_for_ticks(Move { forward: body.speed, ticks: Some(ticks), ..Move::default() }).await?
            }
            Verb::Move(motion) => self.move_for_ticks(motion).await?,
            Verb::Face(look) => self.steer(Intent::default().with_look(Some(look))).await?,
            Verb::MoveW { .. } | Verb::TurnW(_) if place.hyperspace.is_none() => outcome = Outcome::Refused,
            Verb::MoveW { ticks, sign } => {
                self.move_for_ticks(Move { ana: sign * body.speed, ticks: Some(ticks), ..Move::default() }).await?
            }
            Verb::TurnW(degrees) => {
                self.steer(Intent::default().with_turn(Some(pose.slice4.turned(pose.yaw, degrees).turn))).await?
            }
            Verb::Jump => {
                self.stepper.send(Command::Jump(SELF));
                self.steer(Intent::default()).await?;
            }
            Verb::Reset(reset) => {
                let spawn =
                    self.stepper.snapshot().realm.as_ref().and_then(|realm| realm.spawn(&self.visitor().space.id));
                self.stepper.send(Command::Teleport(SELF, reset.pose(spawn.unwrap_or(place.spawn))));
                self.stepper.settle().await?;
            }
            Verb::Open(ref url) => {
                self.stepper.send(Command::Steer(SELF, Intent::default()));
                if let Err(problem) = self.open(Target::new(url)).await? {
                    self.stepper.driver.report_problem(&problem);
                    outcome = Outcome::Failed;
                }
            }
            Verb::Screenshot(ref screenshot) => outcome = self.stepper.driver.screenshot(screenshot, body).await?,
            Verb::Travel(ref request) => outcome = self.travel(request.clone()).await?,
            Verb::Interact => outcome = self.interact().await?,
            Verb::Act(ref act) => outcome = self.act(act.clone()).await?,
            Verb::Hands(ref url) => outcome = self.play_hands(url).await?,
            Verb::Reload => {
                self.stepper.send(Command::Reload(None));
                self.stepper.settle().await?;
            }
            Verb::SetFlag(ref name, is_set) => {
                outcome = Outcome::of(self.stepper.send(Command::SetFlag(name.clone(), is_set)));
                self.stepper.settle().await?;
            }
            Verb::Say(ref text) => outcome = self.send_to_room(Recipient::of_chat(text)).await?,
            Verb::Point(at) => {
                let here = self.visitor().space.id;
                outcome = self.send_to_room(Recipient::of_pointer(&here, at)).await?;
            }
            Verb::Follow { ticks } => outcome = self.follow_guide(ticks).await?,
        }
        self.stepper.sync().await?;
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
        let (visitor, place) = snapshot.whereabouts(SELF).expect("a visitor is in a space from the first opening on");
        (visitor.current, place.clone())
    }

    pub(super) fn visitor(&self) -> VisitorView {
        self.stepper.snapshot().visitor(SELF).cloned().expect("a visitor is in a space from the first opening on")
    }

    /// Asks for a passage, and waits if its destination is being loaded. The step is refused unless the visitor is
    /// moved.
    pub(super) async fn travel(&mut self, request: Request) -> Result<Outcome> {
        let frames = self.visitor().frames;
        self.stepper.send(Command::Steer(SELF, Intent::default()));
        self.stepper.send(Command::Travel(SELF, request.clone()));
        self.stepper.sync().await?;
        self.stepper.settle().await?;
        while self.visitor().standing.waiting.as_ref().is_some_and(|(awaited, _)| *awaited == request) {
            self.stepper.tick_until_moved().await?;
            self.stepper.settle().await?;
        }
        Ok(Outcome::of(self.visitor().frames != frames))
    }
}
