//! One visitor's page of the ledger, and the hand-off that every way of moving them goes through.

use std::sync::Arc;

use enfilade_messages::command::Command;
use enfilade_messages::event::Event;
use enfilade_messages::id::{SpaceKey, VisitorId};
use enfilade_messages::passage::{Request, Standing, Via, carry};
use enfilade_messages::protocol::{
    Entry, Moved, Movement, Passage, PhysicsMsg, PublisherMsg, Ruling, Sighting, Stride, TransitionsMsg, Whereabouts,
};
use enfilade_messages::realm::Realm;
use enfilade_messages::snapshot::VisitorView;
use enfilade_messages::visitor::{Gait, Intent, Look, Motion};
use glam::DAffine3;
use serde::Serialize;

use super::progress::Progress;
use crate::kernel::{Outbox, address};

/// No stride reaches a door that is further away than this, in metres.
const STRIDE_REACH: f64 = 4.0;
/// How far a visitor goes before the preloader is told, in metres.
const NEWS_METRES: f64 = 0.5;

#[derive(Default, Serialize)]
pub(super) struct Account {
    id: VisitorId,
    epoch: u32,
    /// Whose physics has them, or is about to.
    space: Option<SpaceKey>,
    /// How they are being let in, until physics has confirmed it.
    handoff: Option<(Entry, Cause)>,
    /// None until they have spawned.
    view: Option<VisitorView>,
    standing: Arc<Standing>,
    /// Until `transitions` has answered it.
    request: Option<Request>,
    intent: Intent,
    wants_jump: bool,
    /// Whether physics has yet to answer for this tick.
    is_owed_a_step: bool,
    pub progress: Progress,
    /// What the world was last told.
    pub whereabouts: Option<Whereabouts>,
}

#[derive(Serialize)]
enum Cause {
    Spawn,
    /// The host has set them down, or they have fallen out of the world.
    Placement,
    Passage(Box<Passage>),
}

impl Account {
    pub(super) fn new(id: VisitorId) -> Self {
        Self { id, ..Self::default() }
    }

    pub(super) fn is_in(&self, space: &SpaceKey) -> bool {
        self.space.as_ref() == Some(space)
    }

    /// Their view, unless they are between two spaces.
    fn settled(&self) -> Option<&VisitorView> {
        self.view.as_ref().filter(|_| self.handoff.is_none())
    }

    pub(super) fn obey(&mut self, command: Command, out: &mut Outbox) {
        let is_placeable = matches!(self.handoff, None | Some((_, Cause::Placement)));
        let motion = self.view.as_ref().filter(|_| is_placeable).map(|view| view.current);
        match (command, motion) {
            (Command::Steer(_, intent), _) if intent.is_finite() => {
                let frames = self.view.as_ref().map(|view| view.frames);
                let is_stale = intent.as_of.is_some_and(|as_of| Some(as_of) != frames);
                self.intent = Intent { look: if is_stale { self.intent.look } else { intent.look }, ..intent };
            }
            (Command::Jump(_), _) => self.wants_jump = true,
            (Command::SetGait(_, gait), Some(motion)) if motion.gait != gait => {
                self.hand_off(None, Entry::Near(motion.pose, gait), Cause::Placement, out);
            }
            (Command::Teleport(_, pose), Some(motion)) if pose.is_plausible() => {
                self.hand_off(None, Entry::Near(pose, motion.gait), Cause::Placement, out);
            }
            (Command::Travel(_, request), _) if self.space.is_some() => {
                self.request = Some(request);
                self.ask(out);
            }
            (ignored, _) => tracing::debug!(?ignored, "a command had no effect"),
        }
    }

    /// Puts them in a ready space of the live world, if they are in none and their progress is known: where they left
    /// off, or else at a spawn.
    pub(super) fn lodge(&mut self, realm: &Realm, out: &mut Outbox) {
        let is_in_realm = self.space.as_ref().is_some_and(|space| space.generation == realm.generation);
        if is_in_realm && self.space.as_ref().is_some_and(|space| realm.place(&space.id).is_some()) {
            return;
        }
        let ready = [&realm.atlas.main].into_iter().chain(realm.spaces.keys()).find(|id| realm.place(id).is_some());
        let Some((saved, ready)) = self.progress.of(realm.generation).zip(ready) else {
            if self.view.take().is_some() {
                (self.space, self.handoff) = (None, None);
                self.show(out);
            }
            return;
        };
        let bookmark = saved
            .bookmark
            .as_ref()
            .filter(|bookmark| realm.place(&bookmark.space).is_some() && realm.atlas.resumable(bookmark).is_some());
        let (id, entry) = bookmark.map_or((ready, Entry::Spawn), |at| (&at.space, Entry::Near(at.pose, Gait::Walk)));
        let (unlocked, visited) = (saved.unlocked.clone(), saved.visited.clone());
        self.standing = Arc::new(Standing { unlocked, visited, is_arriving: true, ..Standing::default() });
        self.request = None;
        self.hand_off(Some(realm.key(id)), entry, Cause::Spawn, out);
    }

    /// Writes a ruling of `transitions`, unless it is about an epoch that has passed.
    pub(super) fn commit(&mut self, ruling: Ruling, realm: &Realm, out: &mut Outbox) {
        let Ruling { visitor, epoch, standing, events, passage, answers_request } = ruling;
        let Some(from) = self.settled().filter(|_| epoch == self.epoch).map(|view| view.space.id.clone()) else {
            return;
        };
        if passage.as_ref().is_some_and(|passage| realm.place(&passage.to).is_none()) {
            // The far side was retired in the meantime. Judged again, the move is refused or waits.
            return self.seat(false, out);
        }
        let has_found_more = standing.unlocked != self.standing.unlocked || standing.visited != self.standing.visited;
        self.standing = Arc::new(standing);
        self.request.take_if(|_| answers_request);
        events.into_iter().for_each(|event| out.emit(event));
        let Some(passage) = passage else {
            self.view.iter_mut().for_each(|view| view.standing = self.standing.clone());
            if has_found_more {
                self.save(realm, out);
            }
            return self.show(out);
        };
        let Passage { to, via, through, entry, .. } = passage.clone();
        if let (Via::Waypoint, Some(waypoint)) = (via, through.clone()) {
            out.emit(Event::WaypointWarped { visitor, space: to.clone(), waypoint });
        }
        if to != from || !matches!(via, Via::Waypoint | Via::Layer) {
            out.emit(Event::SpaceChanged { visitor, from, to: to.clone(), via, through });
        }
        self.hand_off(Some(realm.key(&to)), entry, Cause::Passage(Box::new(passage)), out);
    }

    /// The one write that moves a visitor: within their space, or `to` another.
    fn hand_off(&mut self, to: Option<SpaceKey>, entry: Entry, cause: Cause, out: &mut Outbox) {
        if let Some(old) = to.and_then(|to| self.space.replace(to)) {
            out.send(address::physics(&old), PhysicsMsg::Release(self.id));
        }
        // Whoever is carried keeps walking. Where they look is in their motion, and in the new frame.
        self.intent = if let Entry::Carried(Motion { pose, .. }) = entry {
            Intent { look: self.intent.look.map(|_| Look { yaw: pose.yaw, pitch: pose.pitch }), ..self.intent }
        } else {
            Intent::default()
        };
        self.handoff = Some((entry, cause));
        self.admit(out);
    }

    /// Lets them into their physics world under a new epoch: by the hand-off under way, or else just as they were.
    pub(super) fn admit(&mut self, out: &mut Outbox) {
        let resumed = self.view.as_ref().map(|view| Entry::Resume(view.current));
        if let (Some(space), Some(entry)) = (&self.space, self.handoff.as_ref().map(|(entry, _)| *entry).or(resumed)) {
            self.epoch += 1;
            out.send(address::physics(space), PhysicsMsg::Admit { visitor: self.id, epoch: self.epoch, entry });
        }
    }

    pub(super) fn begin_tick(&mut self) {
        self.is_owed_a_step = self.view.is_some();
    }

    pub(super) fn stride(&self, realm: &Realm) -> Option<(&SpaceKey, Stride)> {
        let (space, view) = self.space.as_ref().zip(self.view.as_ref()).filter(|_| self.is_owed_a_step)?;
        let shut = realm.doors_around(&space.id, &self.standing).filter_map(|door| Some(door.err()?.aperture));
        let shut = shut.filter(|aperture| aperture.distance_to(view.current.pose.position) < STRIDE_REACH).collect();
        Some((space, Stride { visitor: self.id, epoch: self.epoch, intent: self.intent, jump: self.wants_jump, shut }))
    }

    /// Writes down what physics has made of them. A plain step is returned, to be passed on with the others.
    pub(super) fn enter(&mut self, Moved { visitor, epoch, motion, how }: Moved, out: &mut Outbox) -> Option<Sighting> {
        let space = self.space.clone().filter(|_| epoch == self.epoch)?;
        if how != Movement::Admitted {
            (self.is_owed_a_step, self.wants_jump) = (false, false);
        }
        let cause = match (how, self.handoff.take(), &mut self.view) {
            (Movement::Stepped, _, Some(view)) => {
                (view.previous, view.current) = (view.current, motion);
                return self.sighting(false);
            }
            (Movement::Rescued, ..) => {
                out.emit(Event::VisitorRespawned { visitor, space: space.id.clone() });
                Some(Cause::Placement)
            }
            (_, handoff, _) => handoff.map(|(_, cause)| cause),
        };
        if let Some(cause) = &cause {
            if matches!(cause, Cause::Spawn) {
                out.emit(Event::VisitorSpawned { visitor, space: space.id.clone() });
            }
            let before = self.view.take().unwrap_or_else(|| VisitorView::new(visitor, space.clone(), motion));
            self.view = Some(VisitorView { standing: self.standing.clone(), ..arrive(before, space, motion, cause) });
            self.show(out);
        }
        self.seat(cause.is_some(), out);
        None
    }

    /// Gives `transitions` their record, and shows it their last move again in case the ruling on that was lost.
    pub(super) fn seat(&self, has_arrived: bool, out: &mut Outbox) {
        if let Some(sighting) = self.sighting(has_arrived || self.standing.is_arriving) {
            out.send(address::transitions(), TransitionsMsg::Seat(self.id, Box::new((*self.standing).clone())));
            out.send(address::transitions(), TransitionsMsg::Sighted(vec![sighting]));
            self.ask(out);
        }
    }

    fn ask(&self, out: &mut Outbox) {
        if let Some((sighting, request)) = self.sighting(true).zip(self.request.clone()) {
            out.send(address::transitions(), TransitionsMsg::Asked(Box::new(sighting), request));
        }
    }

    fn sighting(&self, is_set_down: bool) -> Option<Sighting> {
        let view = self.settled()?;
        let from = (!is_set_down).then_some(view.previous.pose.position);
        Some(Sighting { visitor: self.id, epoch: self.epoch, space: view.space.id.clone(), from, motion: view.current })
    }

    pub(super) fn show(&self, out: &mut Outbox) {
        out.send(address::publisher(), PublisherMsg::Visitor(self.id, self.view.clone().map(Box::new)));
    }

    pub(super) fn save(&mut self, realm: &Realm, out: &mut Outbox) {
        if let Some(view) = self.view.as_ref().filter(|view| view.space.generation == realm.generation) {
            self.progress.save(view, realm, out);
        }
    }

    /// Whether they have changed enough to be worth telling.
    pub(super) fn update_whereabouts(&mut self) -> bool {
        let Some(view) = self.settled() else { return false };
        let (position, Standing { way_back, waiting, .. }) = (view.current.pose.position, &*self.standing);
        let doorway = way_back.as_ref().filter(|way| way.door.aperture.distance_to(position) < 4.0 * NEWS_METRES);
        let (behind, awaited) = (doorway.map(|way| way.door.to.clone()), waiting.as_ref().map(|(_, to)| to.clone()));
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

/// A visitor's view once physics has set them down in `space`.
fn arrive(before: VisitorView, space: SpaceKey, motion: Motion, cause: &Cause) -> VisitorView {
    let passage = match cause {
        Cause::Passage(passage) => Some(&**passage),
        Cause::Spawn | Cause::Placement => None,
    };
    let mut view =
        VisitorView { previous: motion, current: motion, frames: before.frames + 1, space, ..before.clone() };
    view.fades += u32::from(passage.is_some_and(|passage| passage.fades));
    match passage.and_then(|passage| passage.there_from_here) {
        Some(there_from_here) => {
            view.previous = carry(before.previous, there_from_here);
            view.arrival = carry(Motion::at(before.arrival, motion.gait), there_from_here).pose;
            view.turned += motion.pose.yaw - before.current.pose.yaw;
            view.placement *= there_from_here.inverse();
        }
        None if view.space != before.space => view.placement = DAffine3::IDENTITY,
        None => {}
    }
    if passage.is_none_or(|passage| passage.sets_look) {
        (view.arrivals, view.arrival) = (view.arrivals + 1, motion.pose);
    }
    view
}
