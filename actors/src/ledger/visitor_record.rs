//! One visitor's page of the ledger.
//!
//! A visitor has one question out at a time: to physics, for an admission or a stride, or to `transitions`, for a
//! transition result. A stride is written down together with its transition result or not at all. So while either actor is slow or is being
//! replaced the visitor stands still, and afterwards goes on exactly as they would have.

use std::collections::BTreeMap;
use std::sync::Arc;

use enfilade_messages::command::Command;
use enfilade_messages::event::Event;
use enfilade_messages::id::{SpaceKey, VisitorId};
use enfilade_messages::passage::{Request, Standing};
use enfilade_messages::protocol::{
    Entry, Location, LocationUpdates, MoveCheck, MoveStep, Moved, Movement, PhysicsMsg, PublisherMsg, TransitionQuery,
    TransitionResult, TransitionsMsg, WorldMsg,
};
use enfilade_messages::realm::Realm;
use enfilade_messages::snapshot::VisitorView;
use enfilade_messages::visitor::{Intent, Motion};
use serde::{Deserialize, Serialize};

use super::guest::Guest;
use super::handoff::HandoffCause;
use super::progress::ProgressCache;
use super::scene_checkpoints::{SceneCheckpoints, VisitorActions};
use crate::kernel::{Outbox, address};

/// No stride reaches a door that is further away than this, in metres.
const STEP_REACH_METRES: f64 = 4.0;
/// How far a visitor goes before the preloader is told, in metres.
const LOCATION_UPDATE_METRES: f64 = 0.5;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct VisitorRecord {
    pub id: VisitorId,
    /// Counts their admissions to physics worlds.
    pub epoch: u32,
    /// Whose physics has them, or is about to.
    pub space: Option<SpaceKey>,
    /// How they are being let in, until physics has confirmed it.
    pub handoff: Option<(Entry, HandoffCause)>,
    /// None until they have spawned.
    pub view: Option<VisitorView>,
    pub standing: Arc<Standing>,
    pub intent: Intent,
    /// If it is a client that moves them.
    pub guest: Option<Box<Guest>>,
    pub progress: ProgressCache,
    #[serde(rename = "deeds")]
    pub actions: VisitorActions,
    /// What the world was last told.
    #[serde(rename = "whereabouts")]
    pub location: Option<Location>,
    #[serde(rename = "agenda")]
    pub pending_work: PendingWork,
    #[serde(rename = "question")]
    pub pending_request: Option<PendingRequest>,
    /// Counts questions, so that a repeat or a late answer can be told.
    pub serial: u32,
    /// Whether the question has been sent in this tick.
    #[serde(rename = "is_asked")]
    is_request_sent: bool,
}

/// What is still to be done for a visitor, in order.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct PendingWork {
    /// They have been set down, and `transitions` has not seen where.
    #[serde(rename = "is_unseen")]
    pub needs_transition_check: bool,
    /// A stride has been written down, and is yet to be counted.
    #[serde(rename = "has_strode")]
    has_uncounted_step: bool,
    #[serde(rename = "request")]
    pub travel: Option<Request>,
    #[serde(rename = "wants_stride")]
    wants_step: bool,
    wants_jump: bool,
    #[serde(rename = "news")]
    pub to_publish: PendingPublish,
}

/// What the publisher is yet to be told.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) enum PendingPublish {
    #[default]
    Nothing,
    #[serde(rename = "Stride")]
    MoveStep,
    All,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum PendingRequest {
    Admission,
    #[serde(rename = "Stride")]
    MoveStep,
    /// On this stride, or on where they have been set down.
    #[serde(rename = "Ruling")]
    Transition(Option<Motion>),
    #[serde(rename = "Request")]
    Travel(Request),
}

/// What is sent for all visitors at once, at the end of a turn.
#[derive(Default)]
pub(super) struct Batch {
    move_steps: BTreeMap<SpaceKey, Vec<MoveStep>>,
    move_checks: BTreeMap<SpaceKey, Vec<MoveCheck>>,
    transition_queries: Vec<TransitionQuery>,
    steps: Vec<(VisitorId, Motion)>,
    location_updates: LocationUpdates,
}

impl Batch {
    pub(super) fn send(self, out: &mut Outbox) {
        self.move_steps.into_iter().for_each(|(space, all)| out.send(address::physics(&space), PhysicsMsg::Step(all)));
        self.move_checks.into_iter().for_each(|(space, all)| out.send(address::physics(&space), PhysicsMsg::Try(all)));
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
        let is_placeable = matches!(self.handoff, None | Some((_, HandoffCause::Placement)));
        let motion = self.view.as_ref().filter(|_| is_placeable).map(|view| view.current);
        match (command, motion) {
            (Command::Steer(_, intent), _) if intent.is_finite() => {
                let frames = self.view.as_ref().map(|view| view.frames);
                let is_stale = intent.as_of.is_some_and(|as_of| Some(as_of) != frames || self.handoff.is_some());
                let Intent { look, turn, .. } = if is_stale { self.intent } else { intent };
                self.intent = intent.with_look(look).with_turn(turn);
            }
            (Command::ClientInput(_, client_input), _) => {
                self.guest.iter_mut().for_each(|guest| guest.enqueue(client_input.clone()))
            }
            (Command::Jump(_), _) => self.pending_work.wants_jump = true,
            (Command::SetGait(_, gait), Some(motion)) if motion.gait != gait => {
                self.hand_off(None, Entry::Near(motion.pose, gait), HandoffCause::Placement, out);
            }
            (Command::Teleport(_, pose), Some(motion)) if pose.is_plausible() => {
                self.hand_off(None, Entry::Near(pose, motion.gait), HandoffCause::Placement, out);
            }
            (Command::Travel(_, request), _) if self.space.is_some() => self.pending_work.travel = Some(request),
            (ignored, _) => tracing::debug!(?ignored, "a command had no effect"),
        }
    }

    /// A new stride is taken only when the last is over and has been shown. Until then, the question is repeated.
    pub(super) fn begin_tick(&mut self, is_shown: bool) {
        self.is_request_sent = false;
        let is_due = self.pending_request.is_none() && self.view.is_some() && is_shown;
        match &mut self.guest {
            Some(guest) => {
                guest.begin_tick();
                self.pending_work.needs_transition_check |= is_due && self.standing.waiting.is_some();
            }
            None => self.pending_work.wants_step |= is_due,
        }
    }

    /// Puts a new question, in place of any that is out.
    pub(super) fn set_request(&mut self, pending_request: PendingRequest) {
        if let Some(PendingRequest::Travel(request)) = self.pending_request.replace(pending_request) {
            self.pending_work.travel.get_or_insert(request);
        }
        self.serial = self.serial.wrapping_add(1);
        self.is_request_sent = false;
    }

    /// Gives `transitions` their record, and has any question for it put again.
    pub(super) fn sync_standing(&mut self, out: &mut Outbox) {
        out.send(address::transitions(), TransitionsMsg::Seat(self.id, Box::new((*self.standing).clone())));
        self.is_request_sent = false;
    }

    /// Takes up the next thing on the pending work, and sends whatever is unsent.
    pub(super) fn advance(
        &mut self,
        realm: &Realm,
        scene_checkpoints: &SceneCheckpoints,
        batch: &mut Batch,
        out: &mut Outbox,
    ) {
        if let (None, Some(view)) = (&self.pending_request, &mut self.view) {
            let pending_work = &mut self.pending_work;
            if !pending_work.needs_transition_check && std::mem::take(&mut pending_work.has_uncounted_step) {
                view.move_steps += 1;
                pending_work.to_publish = if pending_work.to_publish == PendingPublish::MoveStep {
                    PendingPublish::MoveStep
                } else {
                    PendingPublish::All
                };
            }
            let next = match pending_work.needs_transition_check {
                true => Some(PendingRequest::Transition(None)),
                false => pending_work
                    .travel
                    .take()
                    .map(PendingRequest::Travel)
                    .or(pending_work.wants_step.then_some(PendingRequest::MoveStep)),
            };
            next.or_else(|| self.next_client_input(realm, out))
                .into_iter()
                .for_each(|pending_request| self.set_request(pending_request));
        }
        if self.pending_work.to_publish != PendingPublish::Nothing && self.update_location() {
            batch.location_updates.push((self.id, self.location.clone()));
        }
        match (std::mem::take(&mut self.pending_work.to_publish), &self.view) {
            (PendingPublish::MoveStep, Some(view)) if !self.pending_work.has_uncounted_step => {
                batch.steps.push((self.id, view.current))
            }
            (PendingPublish::Nothing, _) | (_, None) => {}
            (_, Some(view)) => {
                out.send(address::publisher(), PublisherMsg::Visitor(self.id, Some(view.clone().into())))
            }
        }
        if !std::mem::replace(&mut self.is_request_sent, true) && self.pending_request.is_some() {
            self.send_pending_request(realm, scene_checkpoints, batch, out);
        }
    }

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
                let entry = self.handoff.as_ref().map(|(entry, _)| *entry).or(motion.map(Entry::Resume))?;
                out.send(address::physics(space), PhysicsMsg::Admit { visitor, epoch, entry });
            }
            PendingRequest::MoveStep => {
                let feet = motion?.pose.position;
                let doors = realm.doors_near(&space.id, &self.standing, feet, STEP_REACH_METRES);
                let shut = doors.filter_map(|door| Some(door.err()?.aperture));
                let shut = shut.filter(|aperture| aperture.distance_to(feet) < STEP_REACH_METRES).collect();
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
            PendingRequest::Transition(Some(move_step)) => {
                batch.transition_queries.push(query(Some(motion?.pose.position), *move_step))
            }
            PendingRequest::Transition(None) => batch.transition_queries.push(query(None, motion?)),
            PendingRequest::Travel(request) => {
                out.send(
                    address::transitions(),
                    TransitionsMsg::Asked(Box::new(query(None, motion?)), request.clone()),
                );
            }
        }
        Some(())
    }

    /// Takes in what physics has made of them, unless it is about an epoch that has passed.
    pub(super) fn on_moved(&mut self, Moved { visitor, epoch, motion, how }: Moved, out: &mut Outbox) {
        let Some(space) = self.space.clone().filter(|_| epoch == self.epoch) else { return };
        let cause = match (how, &self.pending_request) {
            (Movement::Stepped, Some(PendingRequest::MoveStep)) => {
                self.guest
                    .iter_mut()
                    .zip(&self.view)
                    .for_each(|(guest, view)| guest.spend_credit(&view.current, &motion));
                return self.set_request(PendingRequest::Transition(Some(motion)));
            }
            (Movement::Refused(move_rejection), Some(PendingRequest::MoveStep)) => {
                self.pending_request = None;
                return self.correct(move_rejection, out);
            }
            (Movement::Rescued, Some(PendingRequest::MoveStep)) => {
                out.emit(Event::VisitorRespawned { visitor, space: space.id.clone() });
                self.finish_step();
                Some(HandoffCause::Placement)
            }
            (Movement::Admitted, Some(PendingRequest::Admission)) => self.handoff.take().map(|(_, cause)| cause),
            _ => return,
        };
        self.pending_request = None;
        cause.into_iter().for_each(|cause| self.arrive(space.clone(), motion, &cause, out));
        self.sync_standing(out);
    }

    fn finish_step(&mut self) {
        self.pending_work.has_uncounted_step = true;
        self.pending_work.wants_step = false;
        self.pending_work.wants_jump = false;
    }

    /// Writes down what `transitions` has seen nothing wrong with, and says whether that is what was asked.
    pub(super) fn accept_answer(&mut self, serial: u32) -> bool {
        let is_answer = |pending_request: &mut PendingRequest| {
            matches!(pending_request, PendingRequest::Transition(_) | PendingRequest::Travel(_))
        };
        match (
            self.pending_request.take_if(|pending_request| serial == self.serial && is_answer(pending_request)),
            &mut self.view,
        ) {
            (Some(PendingRequest::Transition(Some(move_step))), Some(view)) => {
                view.previous = view.current;
                view.current = move_step;
                self.pending_work.to_publish = if self.pending_work.to_publish == PendingPublish::All {
                    PendingPublish::All
                } else {
                    PendingPublish::MoveStep
                };
                self.finish_step();
            }
            (Some(_), _) => self.pending_work.needs_transition_check = false,
            (None, _) => return false,
        }
        true
    }

    /// Writes down a transition result of `transitions`, with the stride that it is on.
    pub(super) fn commit(&mut self, result: TransitionResult, realm: &Realm, out: &mut Outbox) {
        let TransitionResult { serial, standing, events, passage, .. } = result;
        if passage.as_ref().is_some_and(|passage| realm.place(&passage.to).is_none()) && serial == self.serial {
            // The far side was retired in the meantime. Judged again, the move is refused or waits.
            self.serial = self.serial.wrapping_add(1);
            return self.sync_standing(out);
        }
        if !self.accept_answer(serial) {
            return;
        }
        let has_found_more = standing.unlocked != self.standing.unlocked || standing.visited != self.standing.visited;
        self.standing = Arc::new(standing);
        events.into_iter().for_each(|event| out.emit(event));
        if let Some(passage) = passage {
            self.queue_passage_actions(&passage, realm, out.tick());
            return self.hand_off(
                Some(realm.key(&passage.to)),
                passage.entry,
                HandoffCause::Passage(Box::new(passage)),
                out,
            );
        }
        self.view.iter_mut().for_each(|view| view.standing = self.standing.clone());
        self.pending_work.to_publish = PendingPublish::All;
        if has_found_more {
            self.save(realm, out);
        }
    }

    pub(super) fn save(&mut self, realm: &Realm, out: &mut Outbox) {
        if let Some(view) = self.view.as_ref().filter(|view| view.space.generation == realm.generation) {
            self.progress.save(view, realm, out);
        }
    }

    /// Whether they have changed enough to be worth telling.
    fn update_location(&mut self) -> bool {
        let Some(view) = self.view.as_ref().filter(|_| self.handoff.is_none()) else { return false };
        let position = view.current.pose.position;
        let Standing { way_back, waiting, .. } = &*self.standing;
        let doorway =
            way_back.as_ref().filter(|way| way.door.aperture.distance_to(position) < 4.0 * LOCATION_UPDATE_METRES);
        let behind = doorway.map(|way| way.door.to.clone());
        let awaited = waiting.as_ref().map(|(_, to)| to.clone());
        let now = Location { space: view.space.clone(), position, behind, awaited };
        let is_same = |told: &Location| {
            told.position.distance(position) < LOCATION_UPDATE_METRES && now == Location { position, ..told.clone() }
        };
        let is_news = !self.location.as_ref().is_some_and(is_same);
        if is_news {
            self.location = Some(now);
        }
        is_news
    }
}
