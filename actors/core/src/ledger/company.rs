//! Tracks who else is in a shared world, and where they are, for the ledger. It decides nothing: it emits an event for
//! each change, and keeps the publisher up to date.

use std::collections::BTreeSet;
use std::sync::Arc;

use enfilade_messages::company::{Figure, Member, Roster};
use enfilade_messages::event::Event;
use enfilade_messages::id::{SpaceId, VisitorId};
use enfilade_messages::protocol::{PublisherMsg, RemoteUpdate};
use serde::{Deserialize, Serialize};

use crate::kernel::{Outbox, address};

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct CompanyTracker {
    roster: Roster,
    /// The poses of the other visitors who are in sight.
    crowd: Arc<[Figure]>,
    /// Whether the publisher is to be sent the roster at the end of the turn.
    has_new_roster: bool,
}

impl CompanyTracker {
    pub(super) fn apply_update(&mut self, update: RemoteUpdate, out: &mut Outbox) {
        match update {
            RemoteUpdate::Joined(visitor, member, space) => {
                let name = member.name.to_string();
                let avatar = self.roster.get(&visitor).and_then(|known| known.avatar.clone());
                if Arc::make_mut(&mut self.roster).insert(visitor, member.with_avatar(avatar)).is_none() {
                    out.emit(Event::VisitorJoined { visitor, space, name });
                }
                self.has_new_roster = true;
            }
            RemoteUpdate::Left(visitor, space) => {
                if self.remove(visitor) {
                    out.emit(Event::VisitorLeft { visitor, space });
                }
            }
            RemoteUpdate::Crowd(crowd) => {
                let before = mirrors(&self.crowd);
                let now = mirrors(&crowd);
                for (visitor, space) in before.difference(&now).cloned() {
                    out.emit(Event::MirrorHidden { visitor, space });
                }
                for (visitor, space) in now.difference(&before).cloned() {
                    out.emit(Event::MirrorShown { visitor, space });
                }
                self.crowd = crowd.as_slice().into();
                out.send(address::publisher(), PublisherMsg::Crowd(crowd));
            }
            RemoteUpdate::Wears(visitor, avatar) => {
                Arc::make_mut(&mut self.roster).entry(visitor).and_modify(|member| member.avatar = avatar);
                self.has_new_roster = true;
            }
            RemoteUpdate::Event(event) => out.emit(*event),
            // The ledger gives these to `SceneCheckpoints` instead.
            RemoteUpdate::SceneChanges { .. } => {}
        }
    }

    /// Adds a member who was already in the room, on another node. No event is emitted.
    pub(super) fn add_existing(&mut self, visitor: VisitorId, member: Member) {
        Arc::make_mut(&mut self.roster).insert(visitor, member);
        self.has_new_roster = true;
    }

    /// Removes a member, and returns whether they were on the roster.
    pub(super) fn remove(&mut self, visitor: VisitorId) -> bool {
        let is_known = self.roster.contains_key(&visitor);
        if is_known {
            Arc::make_mut(&mut self.roster).remove(&visitor);
            self.has_new_roster = true;
        }
        is_known
    }

    pub(super) fn sync_publisher(&mut self, out: &mut Outbox) {
        if !self.roster.is_empty() {
            self.has_new_roster = true;
            out.send(address::publisher(), PublisherMsg::Crowd(self.crowd.to_vec()));
        }
    }

    pub(super) fn end_turn(&mut self, out: &mut Outbox) {
        if std::mem::take(&mut self.has_new_roster) {
            out.send(address::publisher(), PublisherMsg::Roster(self.roster.clone()));
        }
    }
}

fn mirrors(crowd: &[Figure]) -> BTreeSet<(VisitorId, SpaceId)> {
    crowd.iter().filter(|figure| figure.is_mirror).map(|figure| (figure.visitor, figure.space.clone())).collect()
}
