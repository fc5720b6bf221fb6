//! The ledger's state for one visitor, and the state machine that moves them.
//!
//! A visitor has at most one request in flight, to physics or to `transitions`. An ordinary tick goes like this:
//!
//! 1. `begin_tick` notes that a step is wanted, and `advance` requests it from physics.
//! 2. `on_moved` takes the new motion from physics, and holds it in a request to `transitions`.
//! 3. `transitions` answers. `accept_answer` commits the motion, and `commit` adds any events, standing and passage.
//! 4. `advance` sends the result to the publisher.
//!
//! The request in flight is sent again each tick until it is answered, and a step is committed together with its
//! transition result or not at all. So while either actor is slow or is restarting the visitor stands still, and
//! afterwards goes on exactly as they would have.

mod actions;
mod guest_moves;
mod handoff;
mod unlocks;

use std::collections::BTreeMap;
use std::sync::Arc;

use actions::VisitorActions;
use enfilade_messages::command::Command;
use enfilade_messages::event::Event;
use enfilade_messages::id::{SpaceKey, VisitorId};
use enfilade_messages::passage::{Request, Standing};
use enfilade_messages::protocol::{
    ArrivalPoint, Location, LocationUpdates, MoveCheck, MoveStep, Moved, Movement, PhysicsMsg, PublisherMsg,
    TransitionQuery, TransitionResult, TransitionsMsg, WorldMsg,
};
use enfilade_messages::realm::Realm;
use enfilade_messages::snapshot::VisitorView;
use enfilade_messages::visitor::{Intent, Motion};
pub(super) use handoff::HandoffCause;
use serde::{Deserialize, Serialize};

use super::guest::Guest;
use super::progress::ProgressCache;
use super::scene_checkpoints::SceneCheckpoints;
use crate::kernel::{Outbox, address};

/// No step reaches a door that is further away than this.
const STEP_REACH_METRES: f64 = 4.0;
/// How far a visitor goes before the world and its preloader are sent a new location.
const LOCATION_UPDATE_METRES: f64 = 0.5;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct VisitorRecord {
    pub id: VisitorId,
    /// How many times the visitor has been admitted to a physics world.
    pub epoch: u32,
    /// The space whose physics has the visitor, or is about to. During a handoff, `view` still names the old space.
    pub space: Option<SpaceKey>,
    /// How and why the visitor is entering `space`, until physics has confirmed the admission.
    pub handoff: Option<(ArrivalPoint, HandoffCause)>,
    /// The committed position, which is what the publisher is sent. It is `None` until the visitor has spawned.
    pub view: Option<VisitorView>,
    /// The authoritative standing. `view` has a copy, which is not updated until a handoff has finished.
    pub standing: Arc<Standing>,
    pub intent: Intent,
    /// The state of a visitor who is moved by a remote client, and not by `intent`.
    pub guest: Option<Box<Guest>>,
    pub progress: ProgressCache,
    #[serde(rename = "deeds")]
    pub actions: VisitorActions,
    /// The location that the world was last sent.
    #[serde(rename = "whereabouts")]
    pub location: Option<Location>,
    #[serde(rename = "agenda")]
    pub pending_work: PendingWork,
    #[serde(rename = "question")]
    pub pending_request: Option<PendingRequest>,
    /// The number of the latest request. Raising it invalidates any answer that is on its way from `transitions`.
    pub serial: u32,
    /// Whether `pending_request` has been sent in this tick.
    #[serde(rename = "is_asked")]
    is_request_sent: bool,
}

/// The work that waits for a visitor's request in flight to be answered. `start_next_request` has the priorities.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct PendingWork {
    /// Whether `transitions` must check the visitor where they stand, as it must after they have been placed.
    #[serde(rename = "is_unseen")]
    pub needs_transition_check: bool,
    /// Whether a step has been committed, but is not yet counted in the view's `move_steps`.
    #[serde(rename = "has_strode")]
    has_uncounted_step: bool,
    /// A portal, waypoint, layer or teleport that the visitor has asked for.
    #[serde(rename = "request")]
    pub travel: Option<Request>,
    #[serde(rename = "wants_stride")]
    wants_step: bool,
    wants_jump: bool,
    #[serde(rename = "news")]
    pub to_publish: PendingPublish,
}

/// How much of a visitor's view the publisher has yet to be sent.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) enum PendingPublish {
    #[default]
    Nothing,
    /// Only the motion has changed, by one step.
    #[serde(rename = "Stride")]
    MoveStep,
    All,
}

/// A visitor's request in flight.
#[derive(Clone, Serialize, Deserialize)]
pub(super) enum PendingRequest {
    /// Physics is to add the visitor under the current epoch.
    Admission,
    /// Physics is to simulate one step or, for a guest, to validate one move.
    #[serde(rename = "Stride")]
    MoveStep,
    /// `transitions` is to check this uncommitted step or, without one, the place where the visitor stands.
    #[serde(rename = "Ruling")]
    Transition(Option<Motion>),
    /// `transitions` is to decide on a passage that the visitor has asked for.
    #[serde(rename = "Request")]
    Travel(Request),
}

/// The messages of all visitors in one turn, gathered so that each receiver gets one message of each kind.
#[derive(Default)]
pub(super) struct Batch {
    move_steps: BTreeMap<SpaceKey, Vec<MoveStep>>,
    move_checks: BTreeMap<SpaceKey, Vec<MoveCheck>>,
    transition_queries: Vec<TransitionQuery>,
    /// The committed steps, for the publisher.
    steps: Vec<(VisitorId, Motion)>,
    location_updates: LocationUpdates,
}

impl Batch {
    pub(super) fn send(self, out: &mut Outbox) {
        for (space, steps) in self.move_steps {
            out.send(address::physics(&space), PhysicsMsg::Step(steps));
        }
        for (space, checks) in self.move_checks {
            out.send(address::physics(&space), PhysicsMsg::Try(checks));
        }
        if !self.transition_queries.is_empty() {
            out.send(address::transitions(), TransitionsMsg::Query(self.transition_queries));
        }
        if !self.steps.is_empty() {
            out.send(address::publisher(), PublisherMsg::Stepped(self.steps));
        }
        if !self.location_updates.is_empty() {
            out.send(address::world(), WorldMsg::Location(self.location_updates));
        }
    }
}

impl VisitorRecord {
    pub(super) fn new(id: VisitorId) -> Self {
        Self { id, ..Self::default() }
    }

    pub(super) fn apply_command(&mut self, command: Command, out: &mut Outbox) {
        // A placement may replace another placement, but must not interrupt a spawn or a passage.
        let is_placeable = matches!(self.handoff, None | Some((_, HandoffCause::Placement)));
        let motion = self.view.as_ref().filter(|_| is_placeable).map(|view| view.current);
        match (command, motion) {
            (Command::Steer(_, intent), _) if intent.is_finite() => {
                // A look that was aimed before the last arrival or passage is in the wrong frame, so the old one stays.
                let frames = self.view.as_ref().map(|view| view.frames);
                let is_stale = intent.as_of.is_some_and(|as_of| Some(as_of) != frames || self.handoff.is_some());
                let Intent { look, turn, .. } = if is_stale { self.intent } else { intent };
                self.intent = intent.with_look(look).with_turn(turn);
            }
            (Command::ClientInput(_, input), _) => {
                if let Some(guest) = &mut self.guest {
                    guest.enqueue(input);
                }
            }
            (Command::Jump(_), _) => self.pending_work.wants_jump = true,
            (Command::SetGait(_, gait), Some(motion)) if motion.gait != gait => {
                self.hand_off(None, ArrivalPoint::Near(motion.pose, gait), HandoffCause::Placement, out);
            }
            (Command::Teleport(_, pose), Some(motion)) if pose.is_plausible() => {
                self.hand_off(None, ArrivalPoint::Near(pose, motion.gait), HandoffCause::Placement, out);
            }
            (Command::Travel(_, request), _) if self.space.is_some() => self.pending_work.travel = Some(request),
            (ignored, _) => tracing::debug!(?ignored, "a command had no effect"),
        }
    }

    /// Starts a tick. Any request in flight will be sent again. A new step is wanted only once the last has been
    /// answered and published (`is_shown`), so a fault can delay a walk but not change it.
    pub(super) fn begin_tick(&mut self, is_shown: bool) {
        self.is_request_sent = false;
        let is_due = self.pending_request.is_none() && self.view.is_some() && is_shown;
        match &mut self.guest {
            Some(guest) => {
                guest.begin_tick();
                // A guest who stands still sends no moves, so a passage that waits for a load is polled from here.
                self.pending_work.needs_transition_check |= is_due && self.standing.waiting.is_some();
            }
            None => self.pending_work.wants_step |= is_due,
        }
    }

    /// Replaces the request in flight. The new one is sent at the end of the turn.
    pub(super) fn set_request(&mut self, request: PendingRequest) {
        // An interrupted travel request is queued again, unless a newer one is waiting.
        if let Some(PendingRequest::Travel(travel)) = self.pending_request.replace(request) {
            self.pending_work.travel.get_or_insert(travel);
        }
        self.serial = self.serial.wrapping_add(1);
        self.is_request_sent = false;
    }

    /// Overwrites the working copy of the standing in `transitions`, and has any request in flight sent again.
    pub(super) fn sync_standing(&mut self, out: &mut Outbox) {
        out.send(address::transitions(), TransitionsMsg::SetStanding(self.id, Box::new((*self.standing).clone())));
        self.is_request_sent = false;
    }

    /// Runs at the end of each of the ledger's turns, of which a tick has several. It starts the next request if none
    /// is in flight, reports what has changed, and sends the request in flight at most once a tick.
    pub(super) fn advance(
        &mut self,
        realm: &Realm,
        scene_checkpoints: &SceneCheckpoints,
        batch: &mut Batch,
        out: &mut Outbox,
    ) {
        if self.pending_request.is_none() {
            self.start_next_request(realm, out);
        }
        self.report_changes(batch, out);
        let was_sent = std::mem::replace(&mut self.is_request_sent, true);
        if !was_sent && self.pending_request.is_some() {
            self.send_pending_request(realm, scene_checkpoints, batch, out);
        }
    }

    fn start_next_request(&mut self, realm: &Realm, out: &mut Outbox) {
        let Some(view) = &mut self.view else { return };
        let work = &mut self.pending_work;
        // A step that led to a passage is counted only when the arrival has been checked too.
        if !work.needs_transition_check && std::mem::take(&mut work.has_uncounted_step) {
            view.move_steps += 1;
            // The publisher counts a plain step by itself. Otherwise it needs the whole view, with the new count.
            if work.to_publish != PendingPublish::MoveStep {
                work.to_publish = PendingPublish::All;
            }
        }
        // The check comes first, since the other requests depend on the standing that it brings up to date.
        let next = if work.needs_transition_check {
            Some(PendingRequest::Transition(None))
        } else if let Some(travel) = work.travel.take() {
            Some(PendingRequest::Travel(travel))
        } else if work.wants_step {
            Some(PendingRequest::MoveStep)
        } else {
            self.next_client_input(realm, out)
        };
        if let Some(request) = next {
            self.set_request(request);
        }
    }

    /// Tells the world and the publisher of any change to the view.
    fn report_changes(&mut self, batch: &mut Batch, out: &mut Outbox) {
        if self.pending_work.to_publish != PendingPublish::Nothing && self.update_location() {
            batch.location_updates.push((self.id, self.location.clone()));
        }
        match (std::mem::take(&mut self.pending_work.to_publish), &self.view) {
            // The short form makes the publisher count a step, so it suits only one that has been counted here.
            (PendingPublish::MoveStep, Some(view)) if !self.pending_work.has_uncounted_step => {
                batch.steps.push((self.id, view.current))
            }
            (PendingPublish::Nothing, _) | (_, None) => {}
            (_, Some(view)) => {
                out.send(address::publisher(), PublisherMsg::Visitor(self.id, Some(view.clone().into())))
            }
        }
    }

    /// Builds the message for the request in flight from the current state, and sends it or adds it to the batch.
    /// Returns `None`, having sent nothing, if the visitor lacks the space or the motion that the message needs.
    fn send_pending_request(
        &self,
        realm: &Realm,
        scene_checkpoints: &SceneCheckpoints,
        batch: &mut Batch,
        out: &mut Outbox,
    ) -> Option<()> {
        let &Self { id: visitor, epoch, serial, intent, .. } = self;
        let space = self.space.as_ref()?;
        let motion = self.view.as_ref().map(|view| view.current);
        let query = |from, motion| TransitionQuery { visitor, serial, space: space.id.clone(), from, motion };
        match self.pending_request.as_ref()? {
            PendingRequest::Admission => {
                // Without a handoff, the visitor goes on exactly as they were, as after a restart of physics.
                let entry = self.handoff.as_ref().map(|(entry, _)| *entry).or(motion.map(ArrivalPoint::Resume))?;
                out.send(address::physics(space), PhysicsMsg::Admit { visitor, epoch, entry });
            }
            PendingRequest::MoveStep => {
                let feet = motion?.pose.position;
                // A door that is shut to this visitor is solid, so physics is sent its opening as an obstacle.
                let doors = realm.doors_near(&space.id, &self.standing, feet, STEP_REACH_METRES);
                let shut = doors
                    .filter_map(|door| Some(door.err()?.aperture))
                    .filter(|aperture| aperture.distance_to(feet) < STEP_REACH_METRES)
                    .collect();
                let space = space.clone();
                let jump = self.pending_work.wants_jump;
                match &self.guest {
                    Some(guest) => {
                        batch.move_checks.entry(space).or_default().push(self.move_check(guest, serial, shut))
                    }
                    None => {
                        let props = scene_checkpoints.props_near(&space, feet);
                        let move_step = MoveStep { visitor, epoch, serial, intent, jump, shut, props };
                        batch.move_steps.entry(space).or_default().push(move_step);
                    }
                }
            }
            PendingRequest::Transition(Some(stepped)) => {
                let from = motion?.pose.position;
                batch.transition_queries.push(query(Some(from), *stepped));
            }
            PendingRequest::Transition(None) => batch.transition_queries.push(query(None, motion?)),
            PendingRequest::Travel(request) => {
                let query = Box::new(query(None, motion?));
                out.send(address::transitions(), TransitionsMsg::Asked(query, request.clone()));
            }
        }
        Some(())
    }

    /// Handles a reply from physics. One from an earlier epoch, or that does not fit the request in flight, is ignored.
    pub(super) fn on_moved(&mut self, Moved { visitor, epoch, motion, how }: Moved, out: &mut Outbox) {
        let Some(space) = self.space.clone().filter(|_| epoch == self.epoch) else { return };
        let cause = match (how, &self.pending_request) {
            (Movement::Stepped, Some(PendingRequest::MoveStep)) => {
                if let (Some(guest), Some(view)) = (&mut self.guest, &self.view) {
                    guest.spend_credit(&view.current, &motion);
                }
                // The step stays out of the view until `transitions` has checked it.
                return self.set_request(PendingRequest::Transition(Some(motion)));
            }
            (Movement::Refused(move_rejection), Some(PendingRequest::MoveStep)) => {
                self.pending_request = None;
                return self.correct(move_rejection, out);
            }
            // The visitor fell out of the world, and physics has put them back.
            (Movement::Rescued, Some(PendingRequest::MoveStep)) => {
                out.emit(Event::VisitorRespawned { visitor, space: space.id.clone() });
                self.finish_step();
                Some(HandoffCause::Placement)
            }
            // There is no cause if the visitor was only readmitted, and then nothing arrives.
            (Movement::Admitted, Some(PendingRequest::Admission)) => self.handoff.take().map(|(_, cause)| cause),
            _ => return,
        };
        self.pending_request = None;
        if let Some(cause) = cause {
            self.arrive(space, motion, &cause, out);
        }
        self.sync_standing(out);
    }

    fn finish_step(&mut self) {
        self.pending_work.has_uncounted_step = true;
        self.pending_work.wants_step = false;
        self.pending_work.wants_jump = false;
    }

    /// Whether the request in flight is one that `transitions` answers.
    pub(super) fn is_awaiting_transitions(&self) -> bool {
        matches!(self.pending_request, Some(PendingRequest::Transition(_) | PendingRequest::Travel(_)))
    }

    /// Ends the request that `transitions` has answered, and commits the step that it held, if any. Returns false,
    /// having done nothing, if the answer is late or repeated.
    pub(super) fn accept_answer(&mut self, serial: u32) -> bool {
        if serial != self.serial || !self.is_awaiting_transitions() {
            return false;
        }
        match (self.pending_request.take(), &mut self.view) {
            (Some(PendingRequest::Transition(Some(stepped))), Some(view)) => {
                view.previous = view.current;
                view.current = stepped;
                if self.pending_work.to_publish != PendingPublish::All {
                    self.pending_work.to_publish = PendingPublish::MoveStep;
                }
                self.finish_step();
            }
            // Any other request has had the visitor checked where they stand.
            _ => self.pending_work.needs_transition_check = false,
        }
        true
    }

    /// Commits a transition result together with the step that caused it, and begins the passage if there is one.
    pub(super) fn commit(&mut self, result: TransitionResult, realm: &Realm, out: &mut Outbox) {
        let TransitionResult { serial, standing, events, passage, .. } = result;
        if passage.as_ref().is_some_and(|passage| realm.place(&passage.to).is_none()) && serial == self.serial {
            // The far side was retired while the answer was on its way. `transitions` gets the old standing back and is
            // asked again under a new serial, and this time the passage is refused or waits.
            self.serial = self.serial.wrapping_add(1);
            return self.sync_standing(out);
        }
        if !self.accept_answer(serial) {
            return;
        }
        let has_new_progress = standing.unlocked != self.standing.unlocked || standing.visited != self.standing.visited;
        self.standing = Arc::new(standing);
        for event in events {
            out.emit(event);
        }
        if let Some(passage) = passage {
            self.queue_passage_actions(&passage, realm, out.tick());
            // The view keeps its old space and standing until physics confirms the arrival.
            let to = realm.key(&passage.to);
            return self.hand_off(Some(to), passage.entry, HandoffCause::Passage(Box::new(passage)), out);
        }
        if let Some(view) = &mut self.view {
            view.standing = self.standing.clone();
        }
        self.pending_work.to_publish = PendingPublish::All;
        if has_new_progress {
            self.save(realm, out);
        }
    }

    /// Saves the visitor's progress, if they are in this world.
    pub(super) fn save(&mut self, realm: &Realm, out: &mut Outbox) {
        if let Some(view) = self.view.as_ref().filter(|view| view.space.generation == realm.generation) {
            self.progress.save(view, realm, out);
        }
    }

    /// Updates `location` if it has changed enough for the world to need it, and returns whether it had.
    fn update_location(&mut self) -> bool {
        let Some(view) = self.view.as_ref().filter(|_| self.handoff.is_none()) else { return false };
        let position = view.current.pose.position;
        let Standing { way_back, waiting, .. } = &*self.standing;
        // While the visitor is near the door that they came in by, the space behind it must stay loaded.
        let doorway =
            way_back.as_ref().filter(|way| way.door.aperture.distance_to(position) < 4.0 * LOCATION_UPDATE_METRES);
        let behind = doorway.map(|way| way.door.to.clone());
        let awaited = waiting.as_ref().map(|(_, to)| to.clone());
        let now = Location { space: view.space.clone(), position, behind, awaited };
        let is_same = |sent: &Location| {
            sent.position.distance(position) < LOCATION_UPDATE_METRES && now == Location { position, ..sent.clone() }
        };
        let has_changed = !self.location.as_ref().is_some_and(is_same);
        if has_changed {
            self.location = Some(now);
        }
        has_changed
    }
}
