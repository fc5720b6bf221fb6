//! The hand-off that every way of moving a visitor goes through: into a world, between its spaces, and out of harm.

use std::sync::Arc;

use enfilade_messages::event::Event;
use enfilade_messages::id::{SpaceId, SpaceKey};
use enfilade_messages::passage::{Saved, Standing, Via, carry};
use enfilade_messages::protocol::{Entry, Passage, PhysicsMsg, PublisherMsg};
use enfilade_messages::realm::Realm;
use enfilade_messages::snapshot::{Flags, VisitorView};
use enfilade_messages::visitor::{Gait, Intent, Look, Motion};
use glam::DAffine3;
use serde::{Deserialize, Serialize};

use super::account::{Account, News, Question};
use crate::kernel::{Outbox, address};

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Cause {
    Spawn,
    /// The host has set them down, or they have fallen out of the world.
    Placement,
    Passage(Box<Passage>),
}

impl Account {
    /// Whether they are in a space, or on their way into or out of it.
    pub(super) fn needs(&self, space: &SpaceKey) -> bool {
        self.space.as_ref() == Some(space) || self.view.as_ref().is_some_and(|view| view.space == *space)
    }

    /// Puts them in a ready space of the live world, if they are not in one and there is one to go to.
    pub(super) fn lodge(&mut self, realm: &Realm, flags: &Flags, out: &mut Outbox) {
        let is_live = |space: &&SpaceKey| space.generation == realm.generation;
        match (self.space.as_ref().filter(is_live), &self.view) {
            (Some(space), _) if realm.place(&space.id).is_some() => {}
            (Some(_), Some(_)) => self.evacuate(realm, flags, out),
            _ => self.spawn(realm, out),
        }
    }

    /// Where they left off, or else at a spawn. Only a newcomer can wait to hear which.
    fn spawn(&mut self, realm: &Realm, out: &mut Outbox) {
        let ready = [&realm.atlas.main].into_iter().chain(realm.spaces.keys()).find(|id| realm.place(id).is_some());
        let saved = self.progress.of(realm.generation).cloned().or(self.view.as_ref().map(|_| Saved::default()));
        let Some((saved, ready)) = saved.zip(ready) else {
            (self.space, self.handoff) = (None, None);
            return self.hide(out);
        };
        let bookmark = saved
            .bookmark
            .as_ref()
            .filter(|bookmark| realm.place(&bookmark.space).is_some() && realm.atlas.resumable(bookmark).is_some());
        let (id, entry) = bookmark.map_or((ready, Entry::Spawn), |at| (&at.space, Entry::Near(at.pose, Gait::Walk)));
        let (space, pose) = (realm.key(id), bookmark.map(|at| at.pose).or(realm.spawn(id)).unwrap_or_default());
        let Saved { unlocked, visited, .. } = saved;
        self.standing = Arc::new(Standing { unlocked, visited, is_arriving: true, ..Standing::default() });
        self.hand_off(Some(space.clone()), entry, Cause::Spawn, out);
        self.agenda.request = None;
        // The world that they were in has gone, so they are shown in this one at once. Physics says just where in the
        // same tick, unless it is being replaced.
        if let Some(before) = self.view.take() {
            let view = moved(before, space, Motion::at(pose, Gait::Walk), None);
            (self.view, self.agenda.news) = (Some(VisitorView { standing: self.standing.clone(), ..view }), News::All);
        }
    }

    /// Takes them out of a space that has been quarantined: back the way they came, or else to the main one or any
    /// other that they may enter. Until one is ready, they stay where they are.
    fn evacuate(&mut self, realm: &Realm, flags: &Flags, out: &mut Outbox) {
        let (Some(view), standing) = (&self.view, &self.standing) else { return };
        let is_haven = |id: &&SpaceId| {
            let layer = realm.atlas.layer(id).filter(|_| realm.place(id).is_some());
            layer.is_some_and(|layer| realm.atlas.unmet(&layer.requirements, standing, flags).is_none())
        };
        let came_from = [&view.space.id].into_iter().chain(standing.way_back.as_ref().map(|way| &way.door.to));
        let Some(to) = came_from.chain([&realm.atlas.main]).chain(realm.spaces.keys()).find(is_haven).cloned() else {
            return;
        };
        let Standing { unlocked, visited, cooldowns, .. } = (**standing).clone();
        self.standing = Arc::new(Standing { unlocked, visited, cooldowns, is_arriving: true, ..Standing::default() });
        let (space, entry) = (realm.key(&to), Entry::Spawn);
        let (via, through, there_from_here) = (Via::Quarantine, None, None);
        let passage = Passage { to, via, through, entry, there_from_here, sets_look: true, fades: true };
        self.hand_off(Some(space), entry, Cause::Passage(Box::new(passage)), out);
    }

    /// The one write that moves a visitor: within their space, or `to` another.
    pub(super) fn hand_off(&mut self, to: Option<SpaceKey>, entry: Entry, cause: Cause, out: &mut Outbox) {
        if let Some(old) = to.and_then(|to| self.space.replace(to)) {
            out.send(address::physics(&old), PhysicsMsg::Release(self.id));
        }
        // Whoever is carried keeps walking. Where they look is in their motion, and in the new frame.
        self.intent = if let Entry::Carried(Motion { pose, .. }) = entry {
            Intent { look: self.intent.look.map(|_| Look { yaw: pose.yaw, pitch: pose.pitch }), ..self.intent }
        } else if self.view.is_none() {
            // A newcomer has held no keys anywhere else.
            self.intent
        } else {
            Intent::default()
        };
        self.handoff = Some((entry, cause));
        self.admit();
    }

    /// Lets them into their physics world under a new epoch: by the hand-off under way, or else just as they were.
    pub(super) fn admit(&mut self) {
        self.epoch += 1;
        self.ask(Question::Admission);
    }

    pub(super) fn hide(&mut self, out: &mut Outbox) {
        if self.view.take().is_some() {
            out.send(address::publisher(), PublisherMsg::Visitor(self.id, None));
        }
    }

    /// Physics has set them down in `space`.
    pub(super) fn arrive(&mut self, space: SpaceKey, motion: Motion, cause: &Cause, out: &mut Outbox) {
        let before = self.view.take().unwrap_or_else(|| VisitorView::new(self.id, space.clone(), motion));
        let (visitor, from) = (self.id, before.space.id.clone());
        let passage = match cause {
            Cause::Passage(passage) => Some(&**passage),
            Cause::Spawn | Cause::Placement => None,
        };
        if matches!(cause, Cause::Spawn) {
            out.emit(Event::VisitorSpawned { visitor, space: space.id.clone() });
        }
        if let Some(Passage { to, via, through, .. }) = passage.cloned() {
            if let (Via::Waypoint, Some(waypoint)) = (via, through.clone()) {
                out.emit(Event::WaypointWarped { visitor, space: to.clone(), waypoint });
            }
            if to != from || !matches!(via, Via::Waypoint | Via::Layer | Via::Quarantine) {
                out.emit(Event::SpaceChanged { visitor, from, to, via, through });
            }
        }
        self.view = Some(VisitorView { standing: self.standing.clone(), ..moved(before, space, motion, passage) });
        (self.agenda.is_unseen, self.agenda.news) = (true, News::All);
    }
}

/// A visitor's view once they are in `space`.
fn moved(before: VisitorView, space: SpaceKey, motion: Motion, passage: Option<&Passage>) -> VisitorView {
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
