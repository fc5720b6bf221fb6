//! Moves a visitor other than by a step: spawning, passages between spaces, teleports, and evacuation from a failed
//! space.
//!
//! All of these are one handoff in two phases. `hand_off` releases the visitor from their old physics world and
//! requests admission under a new epoch. When physics confirms it, `arrive` updates the view and emits the events.

use std::sync::Arc;

use enfilade_messages::definition::Layer;
use enfilade_messages::event::Event;
use enfilade_messages::id::{SpaceId, SpaceKey};
use enfilade_messages::passage::{Reason, Saved, Standing, Via, carry};
use enfilade_messages::protocol::{ArrivalPoint, Location, Passage, PhysicsMsg, PublisherMsg, WorldMsg};
use enfilade_messages::realm::Realm;
use enfilade_messages::snapshot::{Correction, Flags, VisitorView};
use enfilade_messages::visitor::{Gait, Intent, Look, Motion};
use glam::{DAffine3, DVec3};
use serde::{Deserialize, Serialize};

use super::{PendingPublish, PendingRequest, VisitorRecord};
use crate::kernel::{Outbox, address};

#[derive(Clone, Serialize, Deserialize)]
pub(in crate::ledger) enum HandoffCause {
    Spawn,
    /// The host has placed the visitor, or they have fallen out of the world and been put back.
    Placement,
    Passage(Box<Passage>),
}

impl VisitorRecord {
    /// Whether the visitor is in a space, or on their way into or out of it.
    pub(in crate::ledger) fn needs(&self, space: &SpaceKey) -> bool {
        self.space.as_ref() == Some(space) || self.view.as_ref().is_some_and(|view| view.space == *space)
    }

    /// Puts the visitor in a ready space of the live world, if they are not in one and there is one to go to. It is
    /// called whenever a space's state or the visitor's progress changes, and does nothing if all is well.
    pub(in crate::ledger) fn ensure_placed(&mut self, realm: &Realm, flags: &Flags, out: &mut Outbox) {
        let is_live = |space: &&SpaceKey| space.generation == realm.generation;
        let is_entering_guest = self.guest.is_some() && matches!(self.pending_request, Some(PendingRequest::Admission));
        match (self.space.as_ref().filter(is_live), &self.view) {
            (Some(space), _) if realm.place(&space.id).is_some() => {}
            // Another node has redirected the guest to a space that is still loading here.
            (Some(space), Some(view)) if is_entering_guest && realm.ready(&space.id).err() == Some(Reason::Loading) => {
                self.preload_at(space.clone(), view.current.pose.position, out);
            }
            // The visitor's space has been quarantined or removed.
            (Some(_), Some(_)) => self.evacuate(realm, flags, out),
            // The visitor is new, or is still in the previous world.
            _ => self.spawn(realm, flags, out),
        }
    }

    /// Places the visitor at their bookmark, or else at the spawn of a ready space, preferring the main one.
    ///
    /// A newcomer, who has no view, waits for the store and for the bookmark's space to load. A visitor whose world has
    /// just been replaced has nowhere to wait, and takes what is ready.
    fn spawn(&mut self, realm: &Realm, flags: &Flags, out: &mut Outbox) {
        let ready = [&realm.atlas.main].into_iter().chain(realm.spaces.keys()).find(|id| realm.place(id).is_some());
        let saved = self.progress.get(realm.generation).cloned().or(self.view.is_some().then(Saved::default));
        let Some((saved, ready)) = saved.zip(ready) else {
            self.space = None;
            self.handoff = None;
            return self.hide(out);
        };
        let Saved { unlocked, visited, bookmark, .. } = saved;
        let lacks_progress = self.progress.get(realm.generation).is_none() || self.progress.is_unread(realm.generation);
        let mut standing = Standing { unlocked, visited, lacks_progress, is_arriving: true, ..Standing::default() };
        if self.view.is_none() {
            // A newcomer keeps any waypoints granted while they waited, and the cooldowns of their last visit.
            standing.unlocked.extend(self.standing.unlocked.iter().cloned());
            standing.cooldowns.clone_from(&self.standing.cooldowns);
        }
        let is_open = |layer: &Layer| realm.atlas.unmet(&layer.requirements, &standing, flags).is_none();
        let bookmark = bookmark.as_ref().filter(|bookmark| realm.atlas.resumable(bookmark, flags).is_some_and(is_open));
        let loading_bookmark = bookmark.filter(|at| realm.ready(&at.space).err() == Some(Reason::Loading));
        if let Some(at) = loading_bookmark
            && self.view.is_none()
        {
            self.space = None;
            self.handoff = None;
            return self.preload_at(realm.key(&at.space), at.pose.position, out);
        }
        let bookmark = bookmark.filter(|bookmark| realm.place(&bookmark.space).is_some());
        let id = bookmark.map_or(ready, |bookmark| &bookmark.space);
        let resumed = bookmark.and_then(|bookmark| bookmark.pose_in(realm.place(id)?));
        let entry = resumed.map_or(ArrivalPoint::Spawn, |pose| ArrivalPoint::Near(pose, Gait::Walk));
        let space = realm.key(id);
        let pose = resumed.or(realm.spawn(id)).unwrap_or_default();
        self.standing = Arc::new(standing);
        self.hand_off(Some(space.clone()), entry, HandoffCause::Spawn, out);
        self.pending_work.travel = None;
        // The visitor's old world has gone, so they are shown in this one at once. Physics gives the exact position in
        // the same tick, unless it is restarting.
        if let Some(before) = self.view.take() {
            let view = view_after_handoff(before, space, Motion::at(pose, Gait::Walk), None);
            self.view = Some(VisitorView { standing: self.standing.clone(), ..view });
            self.pending_work.to_publish = PendingPublish::All;
        }
    }

    /// Has a space loaded, by telling the world that the visitor is in it already.
    fn preload_at(&mut self, space: SpaceKey, position: DVec3, out: &mut Outbox) {
        let location = Some(Location { space, position, behind: None, awaited: None });
        if std::mem::replace(&mut self.location, location.clone()) != location {
            out.send(address::world(), WorldMsg::Location(vec![(self.id, location)]));
        }
    }

    /// Takes the visitor out of a space that has been quarantined or removed: back the way they came, or else to the
    /// main space or any other that they may enter. Until one is ready, they stay where they are.
    fn evacuate(&mut self, realm: &Realm, flags: &Flags, out: &mut Outbox) {
        let (Some(view), standing) = (&self.view, &self.standing) else { return };
        let can_enter = |id: &&SpaceId| {
            let layer = realm.atlas.layer(id).filter(|_| realm.place(id).is_some());
            layer.is_some_and(|layer| realm.atlas.unmet(&layer.requirements, standing, flags).is_none())
        };
        // During a handoff, the view still names the space that the visitor was leaving.
        let came_from = [&view.space.id].into_iter().chain(standing.way_back.as_ref().map(|way| &way.door.to));
        let Some(to) = came_from.chain([&realm.atlas.main]).chain(realm.spaces.keys()).find(can_enter).cloned() else {
            return;
        };
        let is_removed = realm.spaces.get(&view.space.id).is_some_and(|residency| residency.is_removed());
        self.standing = Arc::new(standing.after_teleport());
        let space = realm.key(&to);
        let entry = ArrivalPoint::Spawn;
        let via = if is_removed { Via::Removal } else { Via::Quarantine };
        let passage = Passage { to, via, through: None, entry, there_from_here: None, sets_look: true, fades: true };
        self.hand_off(Some(space), entry, HandoffCause::Passage(Box::new(passage)), out);
    }

    /// Begins a handoff: within the visitor's space, or `to` another. It replaces any request in flight.
    pub(in crate::ledger) fn hand_off(
        &mut self,
        to: Option<SpaceKey>,
        entry: ArrivalPoint,
        cause: HandoffCause,
        out: &mut Outbox,
    ) {
        if let Some(old) = to.and_then(|to| self.space.replace(to)) {
            out.send(address::physics(&old), PhysicsMsg::Release(self.id));
        }
        // A visitor who is carried through a door or corridor keeps walking, and takes their look from the motion,
        // which is in the new frame. Any other handoff stops them.
        self.intent = if let ArrivalPoint::Carried(Motion { pose, .. }) = entry {
            self.intent.with_look(self.intent.look.map(|_| Look { yaw: pose.yaw, pitch: pose.pitch })).with_turn(None)
        } else if self.view.is_none() {
            // A newcomer's input was meant for no other place, so it is kept.
            self.intent
        } else {
            Intent::default()
        };
        self.handoff = Some((entry, cause));
        self.admit();
    }

    /// Requests admission to physics under a new epoch: by the handoff under way, or else just as the visitor was.
    pub(in crate::ledger) fn admit(&mut self) {
        self.epoch += 1;
        self.set_request(PendingRequest::Admission);
    }

    /// Removes the visitor from the snapshot.
    pub(in crate::ledger) fn hide(&mut self, out: &mut Outbox) {
        if self.view.take().is_some() {
            out.send(address::publisher(), PublisherMsg::Visitor(self.id, None));
        }
    }

    /// Finishes a handoff, now that physics has placed the visitor in `space`.
    pub(in crate::ledger) fn arrive(
        &mut self,
        space: SpaceKey,
        motion: Motion,
        cause: &HandoffCause,
        out: &mut Outbox,
    ) {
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

/// A visitor's view once a handoff has put them in `space`.
fn view_after_handoff(before: VisitorView, space: SpaceKey, motion: Motion, passage: Option<&Passage>) -> VisitorView {
    let mut view =
        VisitorView { previous: motion, current: motion, frames: before.frames + 1, space, ..before.clone() };
    view.fades += u32::from(passage.is_some_and(|passage| passage.fades));
    match passage.and_then(|passage| passage.there_from_here) {
        Some(there_from_here) => {
            // The walk goes on unbroken. What a renderer interpolates from is carried into the new frame.
            view.previous = carry(before.previous, there_from_here);
            view.arrival = carry(Motion::at(before.arrival, motion.gait), there_from_here).pose;
            view.turned += motion.pose.yaw - before.current.pose.yaw;
            view.placement *= there_from_here.inverse();
            view.departure = Some(Arc::new((before.space.id.clone(), [before.previous, before.current])));
        }
        None => {
            // The walk is broken. A client cannot predict that, so it counts as a correction.
            if view.space != before.space {
                view.placement = DAffine3::IDENTITY;
            }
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
