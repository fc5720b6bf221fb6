//! The hand-off that every way of moving a visitor goes through: into a world, between its spaces, and out of harm.

use std::sync::Arc;

use enfilade_messages::definition::Layer;
use enfilade_messages::event::Event;
use enfilade_messages::id::{SpaceId, SpaceKey};
use enfilade_messages::passage::{Reason, Saved, Standing, Via, carry};
use enfilade_messages::protocol::{Entry, Location, Passage, PhysicsMsg, PublisherMsg, WorldMsg};
use enfilade_messages::realm::Realm;
use enfilade_messages::snapshot::{Correction, Flags, VisitorView};
use enfilade_messages::visitor::{Gait, Intent, Look, Motion};
use glam::{DAffine3, DVec3};
use serde::{Deserialize, Serialize};

use super::visitor_record::{PendingPublish, PendingRequest, VisitorRecord};
use crate::kernel::{Outbox, address};

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum HandoffCause {
    Spawn,
    /// The host has set them down, or they have fallen out of the world.
    Placement,
    Passage(Box<Passage>),
}

impl VisitorRecord {
    /// Whether they are in a space, or on their way into or out of it.
    pub(super) fn needs(&self, space: &SpaceKey) -> bool {
        self.space.as_ref() == Some(space) || self.view.as_ref().is_some_and(|view| view.space == *space)
    }

    /// Puts them in a ready space of the live world, if they are not in one and there is one to go to.
    pub(super) fn ensure_placed(&mut self, realm: &Realm, flags: &Flags, out: &mut Outbox) {
        let is_live = |space: &&SpaceKey| space.generation == realm.generation;
        let is_outside = self.guest.is_some() && matches!(self.pending_request, Some(PendingRequest::Admission));
        match (self.space.as_ref().filter(is_live), &self.view) {
            (Some(space), _) if realm.place(&space.id).is_some() => {}
            // Another runtime has referred them to it.
            (Some(space), Some(view)) if is_outside && realm.ready(&space.id).err() == Some(Reason::Loading) => {
                self.preload_at(space.clone(), view.current.pose.position, out);
            }
            (Some(_), Some(_)) => self.evacuate(realm, flags, out),
            _ => self.spawn(realm, flags, out),
        }
    }

    /// Where they left off, or else at a spawn. Only a newcomer can wait to hear which.
    fn spawn(&mut self, realm: &Realm, flags: &Flags, out: &mut Outbox) {
        let ready = [&realm.atlas.main].into_iter().chain(realm.spaces.keys()).find(|id| realm.place(id).is_some());
        let saved = self.progress.get(realm.generation).cloned().or(self.view.as_ref().map(|_| Saved::default()));
        let Some((saved, ready)) = saved.zip(ready) else {
            self.space = None;
            self.handoff = None;
            return self.hide(out);
        };
        let Saved { unlocked, visited, bookmark, .. } = saved;
        let lacks_progress = self.progress.get(realm.generation).is_none() || self.progress.is_unread(realm.generation);
        let mut standing = Standing { unlocked, visited, lacks_progress, is_arriving: true, ..Standing::default() };
        if self.view.is_none() {
            // What a newcomer has been given meanwhile, or has left unserved.
            standing.unlocked.extend(self.standing.unlocked.iter().cloned());
            standing.cooldowns.clone_from(&self.standing.cooldowns);
        }
        let is_open = |layer: &Layer| realm.atlas.unmet(&layer.requirements, &standing, flags).is_none();
        let bookmark = bookmark.as_ref().filter(|bookmark| realm.atlas.resumable(bookmark, flags).is_some_and(is_open));
        if let (Some(at), None) =
            (bookmark.filter(|at| realm.ready(&at.space).err() == Some(Reason::Loading)), &self.view)
        {
            self.space = None;
            self.handoff = None;
            return self.preload_at(realm.key(&at.space), at.pose.position, out);
        }
        let bookmark = bookmark.filter(|bookmark| realm.place(&bookmark.space).is_some());
        let id = bookmark.map_or(ready, |bookmark| &bookmark.space);
        let resumed = bookmark.and_then(|bookmark| bookmark.pose_in(realm.place(id)?));
        let entry = resumed.map_or(Entry::Spawn, |pose| Entry::Near(pose, Gait::Walk));
        let space = realm.key(id);
        let pose = resumed.or(realm.spawn(id)).unwrap_or_default();
        self.standing = Arc::new(standing);
        self.hand_off(Some(space.clone()), entry, HandoffCause::Spawn, out);
        self.pending_work.travel = None;
        // The world that they were in has gone, so they are shown in this one at once. Physics says just where in the
        // same tick, unless it is being replaced.
        if let Some(before) = self.view.take() {
            let view = view_after_handoff(before, space, Motion::at(pose, Gait::Walk), None);
            self.view = Some(VisitorView { standing: self.standing.clone(), ..view });
            self.pending_work.to_publish = PendingPublish::All;
        }
    }

    /// Has a space loaded, as if they were in it already.
    fn preload_at(&mut self, space: SpaceKey, position: DVec3, out: &mut Outbox) {
        let location = Some(Location { space, position, behind: None, awaited: None });
        if std::mem::replace(&mut self.location, location.clone()) != location {
            out.send(address::world(), WorldMsg::Location(vec![(self.id, location)]));
        }
    }

    /// Takes them out of a space that has been quarantined or removed: back the way they came, or else to the main one or any
    /// other that they may enter. Until one is ready, they stay where they are.
    fn evacuate(&mut self, realm: &Realm, flags: &Flags, out: &mut Outbox) {
        let (Some(view), standing) = (&self.view, &self.standing) else { return };
        let can_enter = |id: &&SpaceId| {
            let layer = realm.atlas.layer(id).filter(|_| realm.place(id).is_some());
            layer.is_some_and(|layer| realm.atlas.unmet(&layer.requirements, standing, flags).is_none())
        };
        let came_from = [&view.space.id].into_iter().chain(standing.way_back.as_ref().map(|way| &way.door.to));
        let Some(to) = came_from.chain([&realm.atlas.main]).chain(realm.spaces.keys()).find(can_enter).cloned() else {
            return;
        };
        let is_removed = realm.spaces.get(&view.space.id).is_some_and(|residency| residency.is_removed());
        self.standing = Arc::new(standing.after_teleport());
        let space = realm.key(&to);
        let entry = Entry::Spawn;
        let via = if is_removed { Via::Removal } else { Via::Quarantine };
        let through = None;
        let there_from_here = None;
        let passage = Passage { to, via, through, entry, there_from_here, sets_look: true, fades: true };
        self.hand_off(Some(space), entry, HandoffCause::Passage(Box::new(passage)), out);
    }

    /// The one write that moves a visitor: within their space, or `to` another.
    pub(super) fn hand_off(&mut self, to: Option<SpaceKey>, entry: Entry, cause: HandoffCause, out: &mut Outbox) {
        if let Some(old) = to.and_then(|to| self.space.replace(to)) {
            out.send(address::physics(&old), PhysicsMsg::Release(self.id));
        }
        // Whoever is carried keeps walking. Where they look is in their motion, and in the new frame.
        self.intent = if let Entry::Carried(Motion { pose, .. }) = entry {
            self.intent.with_look(self.intent.look.map(|_| Look { yaw: pose.yaw, pitch: pose.pitch })).with_turn(None)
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
        self.set_request(PendingRequest::Admission);
    }

    pub(super) fn hide(&mut self, out: &mut Outbox) {
        if self.view.take().is_some() {
            out.send(address::publisher(), PublisherMsg::Visitor(self.id, None));
        }
    }

    /// Physics has set them down in `space`.
    pub(super) fn arrive(&mut self, space: SpaceKey, motion: Motion, cause: &HandoffCause, out: &mut Outbox) {
        let before = self.view.take().unwrap_or_else(|| VisitorView::new(self.id, space.clone(), motion));
        let visitor = self.id;
        let from = before.space.id.clone();
        let passage = match cause {
            HandoffCause::Passage(passage) => Some(&**passage),
            HandoffCause::Spawn | HandoffCause::Placement => None,
        };
        if matches!(cause, HandoffCause::Spawn) {
            out.emit(Event::VisitorSpawned { visitor, space: space.id.clone() });
        }
        if let Some(Passage { to, via, through, .. }) = passage.cloned() {
            if let (Via::Waypoint, Some(waypoint)) = (via, through.clone()) {
                out.emit(Event::WaypointWarped { visitor, space: to.clone(), waypoint });
            }
            if to != from || matches!(via, Via::Seamless | Via::Portal | Via::Corridor) {
                out.emit(Event::SpaceChanged { visitor, from, to, via, through });
            }
        }
        self.view =
            Some(VisitorView { standing: self.standing.clone(), ..view_after_handoff(before, space, motion, passage) });
        self.pending_work.needs_transition_check = true;
        self.pending_work.to_publish = PendingPublish::All;
    }
}

/// A visitor's view once they are in `space`.
fn view_after_handoff(before: VisitorView, space: SpaceKey, motion: Motion, passage: Option<&Passage>) -> VisitorView {
    let mut view =
        VisitorView { previous: motion, current: motion, frames: before.frames + 1, space, ..before.clone() };
    view.fades += u32::from(passage.is_some_and(|passage| passage.fades));
    match passage.and_then(|passage| passage.there_from_here) {
        Some(there_from_here) => {
            view.previous = carry(before.previous, there_from_here);
            view.arrival = carry(Motion::at(before.arrival, motion.gait), there_from_here).pose;
            view.turned += motion.pose.yaw - before.current.pose.yaw;
            view.placement *= there_from_here.inverse();
            view.departure = Some(Arc::new((before.space.id.clone(), [before.previous, before.current])));
        }
        None => {
            view.placement = if view.space == before.space { view.placement } else { DAffine3::IDENTITY };
            let (via, through) = passage.map(|passage| (passage.via, passage.through.as_deref())).unwrap_or_default();
            view.correction = Correction { count: before.correction.count + 1, via, through: through.map(Arc::from) };
            view.departure = None;
        }
    }
    if passage.is_none_or(|passage| passage.sets_look) {
        view.arrivals += 1;
        view.arrival = motion.pose;
    }
    view
}
