//! One visitor's page of the ledger.
//!
//! A visitor has one question out at a time: to physics, for an admission or a stride, or to `transitions`, for a
//! ruling. A stride is written down together with its ruling or not at all. So while either actor is slow or is being
//! replaced the visitor stands still, and afterwards goes on exactly as they would have.

use std::collections::BTreeMap;
use std::sync::Arc;

use enfilade_messages::command::Command;
use enfilade_messages::event::Event;
use enfilade_messages::id::{SpaceKey, VisitorId};
use enfilade_messages::passage::{Request, Standing};
use enfilade_messages::protocol::{
    Entry, Moved, Movement, PhysicsMsg, PublisherMsg, Ruling, Sighting, Stride, Tidings, TransitionsMsg, Trial,
    Whereabouts, WorldMsg,
};
use enfilade_messages::realm::Realm;
use enfilade_messages::snapshot::VisitorView;
use enfilade_messages::visitor::{Intent, Motion};
use serde::{Deserialize, Serialize};

use super::furniture::{Deeds, Furniture};
use super::guest::Guest;
use super::handoff::Cause;
use super::progress::Progress;
use crate::kernel::{Outbox, address};

/// No stride reaches a door that is further away than this, in metres.
const STRIDE_REACH: f64 = 4.0;
/// How far a visitor goes before the preloader is told, in metres.
const NEWS_METRES: f64 = 0.5;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Account {
    pub id: VisitorId,
    /// Counts their admissions to physics worlds.
    pub epoch: u32,
    /// Whose physics has them, or is about to.
    pub space: Option<SpaceKey>,
    /// How they are being let in, until physics has confirmed it.
    pub handoff: Option<(Entry, Cause)>,
    /// None until they have spawned.
    pub view: Option<VisitorView>,
    pub standing: Arc<Standing>,
    pub intent: Intent,
    /// If it is a client that moves them.
    pub guest: Option<Box<Guest>>,
    pub progress: Progress,
    pub deeds: Deeds,
    /// What the world was last told.
    pub whereabouts: Option<Whereabouts>,
    pub agenda: Agenda,
    pub question: Option<Question>,
    /// Counts questions, so that a repeat or a late answer can be told.
    pub serial: u32,
    /// Whether the question has been sent in this tick.
    is_asked: bool,
}

/// What is still to be done for a visitor, in order.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Agenda {
    /// They have been set down, and `transitions` has not seen where.
    pub is_unseen: bool,
    /// A stride has been written down, and is yet to be counted.
    has_strode: bool,
    pub request: Option<Request>,
    wants_stride: bool,
    wants_jump: bool,
    pub news: News,
}

/// What the publisher is yet to be told.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) enum News {
    #[default]
    Nothing,
    Stride,
    All,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Question {
    Admission,
    Stride,
    /// On this stride, or on where they have been set down.
    Ruling(Option<Motion>),
    Request(Request),
}

/// What is sent for all visitors at once, at the end of a turn.
#[derive(Default)]
pub(super) struct Batch {
    strides: BTreeMap<SpaceKey, Vec<Stride>>,
    trials: BTreeMap<SpaceKey, Vec<Trial>>,
    sightings: Vec<Sighting>,
    steps: Vec<(VisitorId, Motion)>,
    tidings: Tidings,
}

impl Batch {
    pub(super) fn send(self, out: &mut Outbox) {
        self.strides.into_iter().for_each(|(space, all)| out.send(address::physics(&space), PhysicsMsg::Step(all)));
        self.trials.into_iter().for_each(|(space, all)| out.send(address::physics(&space), PhysicsMsg::Try(all)));
        if !self.sightings.is_empty() {
            out.send(address::transitions(), TransitionsMsg::Sighted(self.sightings));
        }
        if !self.steps.is_empty() {
            out.send(address::publisher(), PublisherMsg::Stepped(self.steps));
        }
        if !self.tidings.is_empty() {
            out.send(address::world(), WorldMsg::Whereabouts(self.tidings));
        }
    }
}

impl Account {
    pub(super) fn new(id: VisitorId) -> Self {
        Self { id, ..Self::default() }
    }

    pub(super) fn obey(&mut self, command: Command, out: &mut Outbox) {
        let is_placeable = matches!(self.handoff, None | Some((_, Cause::Placement)));
        let motion = self.view.as_ref().filter(|_| is_placeable).map(|view| view.current);
        match (command, motion) {
            (Command::Steer(_, intent), _) if intent.is_finite() => {
                let frames = self.view.as_ref().map(|view| view.frames);
                let is_stale = intent.as_of.is_some_and(|as_of| Some(as_of) != frames || self.handoff.is_some());
                let Intent { look, turn, .. } = if is_stale { self.intent } else { intent };
                self.intent = intent.with_look(look).with_turn(turn);
            }
            (Command::Claim(_, claim), _) => self.guest.iter_mut().for_each(|guest| guest.hear(claim.clone())),
            (Command::Jump(_), _) => self.agenda.wants_jump = true,
            (Command::SetGait(_, gait), Some(motion)) if motion.gait != gait => {
                self.hand_off(None, Entry::Near(motion.pose, gait), Cause::Placement, out);
            }
            (Command::Teleport(_, pose), Some(motion)) if pose.is_plausible() => {
                self.hand_off(None, Entry::Near(pose, motion.gait), Cause::Placement, out);
            }
            (Command::Travel(_, request), _) if self.space.is_some() => self.agenda.request = Some(request),
            (ignored, _) => tracing::debug!(?ignored, "a command had no effect"),
        }
    }

    /// A new stride is taken only when the last is over and has been shown. Until then, the question is repeated.
    pub(super) fn begin_tick(&mut self, is_shown: bool) {
        self.is_asked = false;
        let is_due = self.question.is_none() && self.view.is_some() && is_shown;
        match &mut self.guest {
            Some(guest) => {
                guest.begin_tick();
                self.agenda.is_unseen |= is_due && self.standing.waiting.is_some();
            }
            None => self.agenda.wants_stride |= is_due,
        }
    }

    /// Puts a new question, in place of any that is out.
    pub(super) fn ask(&mut self, question: Question) {
        if let Some(Question::Request(request)) = self.question.replace(question) {
            self.agenda.request.get_or_insert(request);
        }
        self.serial = self.serial.wrapping_add(1);
        self.is_asked = false;
    }

    /// Gives `transitions` their record, and has any question for it put again.
    pub(super) fn seat(&mut self, out: &mut Outbox) {
        out.send(address::transitions(), TransitionsMsg::Seat(self.id, Box::new((*self.standing).clone())));
        self.is_asked = false;
    }

    /// Takes up the next thing on the agenda, and sends whatever is unsent.
    pub(super) fn pursue(&mut self, realm: &Realm, furniture: &Furniture, batch: &mut Batch, out: &mut Outbox) {
        if let (None, Some(view)) = (&self.question, &mut self.view) {
            let agenda = &mut self.agenda;
            if !agenda.is_unseen && std::mem::take(&mut agenda.has_strode) {
                view.strides += 1;
                agenda.news = if agenda.news == News::Stride { News::Stride } else { News::All };
            }
            let next = match agenda.is_unseen {
                true => Some(Question::Ruling(None)),
                false => {
                    agenda.request.take().map(Question::Request).or(agenda.wants_stride.then_some(Question::Stride))
                }
            };
            next.or_else(|| self.next_claim(realm, out)).into_iter().for_each(|question| self.ask(question));
        }
        if self.agenda.news != News::Nothing && self.update_whereabouts() {
            batch.tidings.push((self.id, self.whereabouts.clone()));
        }
        match (std::mem::take(&mut self.agenda.news), &self.view) {
            (News::Stride, Some(view)) if !self.agenda.has_strode => batch.steps.push((self.id, view.current)),
            (News::Nothing, _) | (_, None) => {}
            (_, Some(view)) => {
                out.send(address::publisher(), PublisherMsg::Visitor(self.id, Some(view.clone().into())))
            }
        }
        if !std::mem::replace(&mut self.is_asked, true) && self.question.is_some() {
            self.put_question(realm, furniture, batch, out);
        }
    }

    fn put_question(&self, realm: &Realm, furniture: &Furniture, batch: &mut Batch, out: &mut Outbox) -> Option<()> {
        let &Self { id: visitor, epoch, serial, intent, .. } = self;
        let space = self.space.as_ref()?;
        let motion = self.view.as_ref().map(|view| view.current);
        let sighting = |from, motion| Sighting { visitor, serial, space: space.id.clone(), from, motion };
        match self.question.as_ref()? {
            Question::Admission => {
                let entry = self.handoff.as_ref().map(|(entry, _)| *entry).or(motion.map(Entry::Resume))?;
                out.send(address::physics(space), PhysicsMsg::Admit { visitor, epoch, entry });
            }
            Question::Stride => {
                let feet = motion?.pose.position;
                let doors = realm.doors_near(&space.id, &self.standing, feet, STRIDE_REACH);
                let shut = doors.filter_map(|door| Some(door.err()?.aperture));
                let shut = shut.filter(|aperture| aperture.distance_to(feet) < STRIDE_REACH).collect();
                let space = space.clone();
                let jump = self.agenda.wants_jump;
                match &self.guest {
                    Some(guest) => batch.trials.entry(space).or_default().push(self.trial(guest, serial, shut)),
                    None => {
                        let props = furniture.props_near(&space, feet);
                        let stride = Stride { visitor, epoch, serial, intent, jump, shut, props };
                        batch.strides.entry(space).or_default().push(stride);
                    }
                }
            }
            Question::Ruling(Some(stride)) => batch.sightings.push(sighting(Some(motion?.pose.position), *stride)),
            Question::Ruling(None) => batch.sightings.push(sighting(None, motion?)),
            Question::Request(request) => {
                out.send(
                    address::transitions(),
                    TransitionsMsg::Asked(Box::new(sighting(None, motion?)), request.clone()),
                );
            }
        }
        Some(())
    }

    /// Takes in what physics has made of them, unless it is about an epoch that has passed.
    pub(super) fn enter(&mut self, Moved { visitor, epoch, motion, how }: Moved, out: &mut Outbox) {
        let Some(space) = self.space.clone().filter(|_| epoch == self.epoch) else { return };
        let cause = match (how, &self.question) {
            (Movement::Stepped, Some(Question::Stride)) => {
                self.guest.iter_mut().zip(&self.view).for_each(|(guest, view)| guest.spend(&view.current, &motion));
                return self.ask(Question::Ruling(Some(motion)));
            }
            (Movement::Refused(foul), Some(Question::Stride)) => {
                self.question = None;
                return self.correct(foul, out);
            }
            (Movement::Rescued, Some(Question::Stride)) => {
                out.emit(Event::VisitorRespawned { visitor, space: space.id.clone() });
                self.note_stride();
                Some(Cause::Placement)
            }
            (Movement::Admitted, Some(Question::Admission)) => self.handoff.take().map(|(_, cause)| cause),
            _ => return,
        };
        self.question = None;
        cause.into_iter().for_each(|cause| self.arrive(space.clone(), motion, &cause, out));
        self.seat(out);
    }

    fn note_stride(&mut self) {
        self.agenda.has_strode = true;
        self.agenda.wants_stride = false;
        self.agenda.wants_jump = false;
    }

    /// Writes down what `transitions` has seen nothing wrong with, and says whether that is what was asked.
    pub(super) fn clear(&mut self, serial: u32) -> bool {
        let is_answer = |question: &mut Question| matches!(question, Question::Ruling(_) | Question::Request(_));
        match (self.question.take_if(|question| serial == self.serial && is_answer(question)), &mut self.view) {
            (Some(Question::Ruling(Some(stride))), Some(view)) => {
                view.previous = view.current;
                view.current = stride;
                self.agenda.news = if self.agenda.news == News::All { News::All } else { News::Stride };
                self.note_stride();
            }
            (Some(_), _) => self.agenda.is_unseen = false,
            (None, _) => return false,
        }
        true
    }

    /// Writes down a ruling of `transitions`, with the stride that it is on.
    pub(super) fn commit(&mut self, ruling: Ruling, realm: &Realm, out: &mut Outbox) {
        let Ruling { serial, standing, events, passage, .. } = ruling;
        if passage.as_ref().is_some_and(|passage| realm.place(&passage.to).is_none()) && serial == self.serial {
            // The far side was retired in the meantime. Judged again, the move is refused or waits.
            self.serial = self.serial.wrapping_add(1);
            return self.seat(out);
        }
        if !self.clear(serial) {
            return;
        }
        let has_found_more = standing.unlocked != self.standing.unlocked || standing.visited != self.standing.visited;
        self.standing = Arc::new(standing);
        events.into_iter().for_each(|event| out.emit(event));
        if let Some(passage) = passage {
            self.note_passage(&passage, realm, out.tick());
            return self.hand_off(Some(realm.key(&passage.to)), passage.entry, Cause::Passage(Box::new(passage)), out);
        }
        self.view.iter_mut().for_each(|view| view.standing = self.standing.clone());
        self.agenda.news = News::All;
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
    fn update_whereabouts(&mut self) -> bool {
        let Some(view) = self.view.as_ref().filter(|_| self.handoff.is_none()) else { return false };
        let position = view.current.pose.position;
        let Standing { way_back, waiting, .. } = &*self.standing;
        let doorway = way_back.as_ref().filter(|way| way.door.aperture.distance_to(position) < 4.0 * NEWS_METRES);
        let behind = doorway.map(|way| way.door.to.clone());
        let awaited = waiting.as_ref().map(|(_, to)| to.clone());
        let now = Whereabouts { space: view.space.clone(), position, behind, awaited };
        let is_same = |told: &Whereabouts| {
            told.position.distance(position) < NEWS_METRES && now == Whereabouts { position, ..told.clone() }
        };
        let is_news = !self.whereabouts.as_ref().is_some_and(is_same);
        if is_news {
            self.whereabouts = Some(now);
        }
        is_news
    }
}
