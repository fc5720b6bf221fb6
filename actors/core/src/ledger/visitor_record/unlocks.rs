//! Adds to a visitor's unlocked waypoints and visited layers, when the host or a server grants them, or when they are
//! read late from the store.

use std::sync::Arc;

use enfilade_messages::definition::WaypointId;
use enfilade_messages::event::Event;
use enfilade_messages::passage::Saved;
use enfilade_messages::realm::Realm;

use super::{PendingPublish, VisitorRecord};
use crate::kernel::Outbox;

/// A visitor who is this near to where they spawned has not gone anywhere.
const SPAWN_RADIUS_METRES: f64 = 1.0;

impl VisitorRecord {
    /// Adds to the visitor's unlocked waypoints and visited layers.
    pub(in crate::ledger) fn grant_progress(&mut self, saved: Saved, realm: &Realm, out: &mut Outbox) {
        if !saved.unlocked.is_subset(&self.standing.unlocked) || !saved.visited.is_subset(&self.standing.visited) {
            self.add_progress(saved, realm, out);
        }
    }

    /// Gives a visitor who spawned while the store could not be read their progress, once a retry has read it.
    /// Their stored position is not replaced until they have left the spawn, where only the failure has put them.
    pub(in crate::ledger) fn restore_progress(&mut self, realm: &Realm, out: &mut Outbox) {
        let is_read = self.standing.lacks_progress && !self.progress.is_unread(realm.generation);
        let Some(saved) = self.progress.get(realm.generation).filter(|_| is_read).cloned() else { return };
        if saved.bookmark.is_some() && self.is_at_spawn() {
            self.grant_progress(saved, realm, out);
        } else {
            Arc::make_mut(&mut self.standing).lacks_progress = false;
            self.add_progress(saved, realm, out);
        }
    }

    /// Whether the visitor is still about where they were first placed, or has yet to be placed. Height is ignored, since
    /// they fall from a spawn that is above the floor.
    fn is_at_spawn(&self) -> bool {
        self.view.as_ref().is_none_or(|view| {
            view.arrivals <= 1
                && (view.current.pose.position - view.arrival.position).with_y(0.0).length() < SPAWN_RADIUS_METRES
        })
    }

    fn add_progress(&mut self, Saved { unlocked, visited, .. }: Saved, realm: &Realm, out: &mut Outbox) {
        for WaypointId { space, key } in unlocked.difference(&self.standing.unlocked).cloned() {
            out.emit(Event::WaypointUnlocked { visitor: self.id, space, waypoint: key });
        }
        let standing = Arc::make_mut(&mut self.standing);
        standing.unlocked.extend(unlocked);
        standing.visited.extend(visited);
        if let Some(view) = &mut self.view {
            view.standing = self.standing.clone();
            self.pending_work.to_publish = PendingPublish::All;
            // A transition result that is on its way would write the old standing back.
            if self.is_awaiting_transitions() {
                self.serial = self.serial.wrapping_add(1);
            }
            self.sync_standing(out);
            self.recheck_guest();
            self.save(realm, out);
        }
    }
}
