//! The ledger's note of who else is in a shared world. It decides nothing: it makes events of the changes, and keeps the
//! publisher told.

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
    crowd: Arc<[Figure]>,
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
            RemoteUpdate::SceneChanges { .. } => {}
        }
    }

    /// Lists somebody who was in the room already, in another runtime.
    pub(super) fn add_existing(&mut self, visitor: VisitorId, member: Member) {
        Arc::make_mut(&mut self.roster).insert(visitor, member);
        self.has_new_roster = true;
    }

    /// Says whether they were known.
    pub(super) fn remove(&mut self, visitor: VisitorId) -> bool {
        let is_known = self.roster.contains_key(&visitor);
        self.has_new_roster |= is_known && Arc::make_mut(&mut self.roster).remove(&visitor).is_some();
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
