//! The sending half of a session: it makes the greeting, and then messages for what has changed since the client was
//! last sent an interest index. It adds notices of events such as chat.

use std::sync::Arc;

use enfilade_messages::company::{Member, Roster};
use enfilade_messages::id::VisitorId;
use enfilade_messages::snapshot::Correction;
use enfilade_messages::wire::{CloseReason, FromServer, View, Welcome, WirePose};
use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::TryRecvError;

use super::durable_ack::{Acks, DurableAck};
use super::object_updates::ObjectUpdates;
use crate::server::interest_index::{InterestIndex, InterestSet};
use crate::server::room_feed::{Notice, RoomFeed};

pub(super) struct Replicator<'a> {
    room_feed: &'a RoomFeed,
    session: u32,
    visitor: VisitorId,
    member: &'a Member,
    notices: Receiver<Arc<Notice>>,
    /// The baseline for deltas. It is `None` until the client has been welcomed.
    last_sent: Option<Arc<InterestIndex>>,
    /// The other visitors' poses, as the client has them.
    view: View,
    durable_ack: DurableAck,
    interest_set: InterestSet,
    object_updates: ObjectUpdates,
}

impl<'a> Replicator<'a> {
    pub(super) fn new(room_feed: &'a RoomFeed, session: u32, visitor: VisitorId, member: &'a Member) -> Self {
        let notices = room_feed.notices.subscribe();
        let view = View::default();
        Self {
            room_feed,
            session,
            visitor,
            member,
            notices,
            last_sent: None,
            view,
            durable_ack: DurableAck::new(),
            interest_set: InterestSet::default(),
            object_updates: ObjectUpdates::default(),
        }
    }

    /// Adds the client's updates to `outgoing`. There are none until the visitor has spawned.
    pub(super) async fn collect_updates(&mut self, outgoing: &mut Vec<FromServer>) -> Result<(), CloseReason> {
        // An index is published before its notices, so reading it after them gives one that is at least as new.
        let notices = self.take_notices()?;
        let interest_index = self.room_feed.interest_index.load_full();
        // The welcome must be the first message, so any earlier replies are dropped.
        if self.last_sent.is_none() {
            outgoing.clear();
        }
        let Some(now) = interest_index.snapshot.visitor(self.visitor) else { return Ok(()) };
        let Acks { progress, mark } = self.durable_ack.poll(self.room_feed, &interest_index, now).await?;
        // The welcome waits until the visitor's progress can go with it.
        if self.last_sent.is_none() && progress.is_none() {
            return Ok(());
        }
        let last_sent = self.last_sent.replace(interest_index.clone());
        let last_sent = last_sent.as_deref();
        let before = last_sent.and_then(|last_sent| last_sent.snapshot.visitor(self.visitor));
        let options = &self.room_feed.room_services.options;

        if last_sent.is_none() {
            let VisitorId(visitor) = self.visitor;
            let body = options.runtime.rules.visitor;
            let name = self.member.name.to_string();
            let is_guide = self.member.is_guide;
            let welcome = Welcome { visitor, name, is_guide, body, run_factor: options.run_factor };
            outgoing.push(FromServer::Welcome(welcome));
        }
        if last_sent.is_none_or(|last_sent| last_sent.world_revision.revision != interest_index.world_revision.revision)
        {
            outgoing.push(FromServer::World(interest_index.world_revision.manifest.world.clone()));
        }
        if last_sent.is_none_or(|last_sent| last_sent.snapshot.flags != interest_index.snapshot.flags) {
            outgoing.push(FromServer::Flags(interest_index.snapshot.flags.iter().cloned().collect()));
        }
        outgoing.extend(progress);
        // The client moves its own visitor. The server sends a position only at first, and when it has overruled that.
        if before.is_none_or(|before| before.correction != now.correction) {
            let Correction { count: epoch, via, ref through } = now.correction;
            let via = before.map(|_| via).unwrap_or_default();
            let through = before.and(through.as_deref()).map(str::to_owned);
            outgoing.push(FromServer::Place {
                epoch,
                wire_pose: WirePose::of(&now.space.id.0, &now.current),
                via,
                through,
            });
        }
        self.diff_roster(last_sent, &interest_index, outgoing);
        self.object_updates.update(&interest_index, now, outgoing);
        let nearest = interest_index.nearest(now, options.limits.nearest, &mut self.interest_set);
        outgoing.extend(self.view.update(nearest).map(FromServer::Crowd));
        outgoing.extend(notices.into_iter().chain(mark.map(FromServer::Marked)));
        Ok(())
    }

    /// Takes the notices that are for this client. A mark is held back until progress has been stored.
    fn take_notices(&mut self) -> Result<Vec<FromServer>, CloseReason> {
        let mut messages = Vec::new();
        loop {
            match self.notices.try_recv().as_deref() {
                Ok(Notice::ToAll(message)) => messages.push(message.clone()),
                Ok(notice) if notice.addressee() != Some(self.visitor) => {}
                Ok(Notice::To(_, message)) => messages.push(message.clone()),
                Ok(Notice::Marked(_, mark)) if mark >> 32 == u64::from(self.session) => {
                    self.durable_ack.mark = Some(*mark as u32)
                }
                Ok(Notice::End(_, close_reason)) => return Err(close_reason.clone()),
                Ok(_) | Err(TryRecvError::Lagged(_)) => {}
                Err(TryRecvError::Empty | TryRecvError::Closed) => return Ok(messages),
            }
        }
    }

    /// Adds who has joined, left or changed avatar since `last_sent`.
    fn diff_roster(
        &self,
        last_sent: Option<&InterestIndex>,
        interest_index: &InterestIndex,
        outgoing: &mut Vec<FromServer>,
    ) {
        let now = &interest_index.snapshot.company.roster;
        if last_sent.is_some_and(|last_sent| Arc::ptr_eq(&last_sent.snapshot.company.roster, now)) {
            return;
        }
        let layer = |interest_index: &InterestIndex, id| {
            interest_index.layer_of(id).map(ToString::to_string).unwrap_or_default()
        };
        let before = last_sent.map_or_else(Roster::default, |last_sent| last_sent.snapshot.company.roster.clone());
        let mut before = before.iter().filter(|(id, _)| **id != self.visitor).peekable();
        let left = |(&id, _): (&VisitorId, _)| Some(FromServer::Left { visitor: id.0, layer: layer(last_sent?, id) });
        // Both rosters are sorted by id, so one merging pass finds every difference.
        for (&id, member) in now.iter().filter(|(id, _)| **id != self.visitor) {
            while let Some(gone) = before.next_if(|(old, _)| **old < id) {
                outgoing.extend(left(gone));
            }
            let old = before.next_if(|(old, _)| **old == id).map(|(_, old)| old);
            if old.is_none_or(|old| !old.is_same_as(member)) {
                let name = member.name.to_string();
                let is_guide = member.is_guide;
                outgoing.push(FromServer::Joined { visitor: id.0, name, is_guide, layer: layer(interest_index, id) });
            }
            if old.and_then(|old| old.avatar.as_ref()) != member.avatar.as_ref() {
                outgoing.push(FromServer::Wears {
                    visitor: id.0,
                    avatar: member.avatar.as_deref().unwrap_or_default().to_owned(),
                });
            }
        }
        outgoing.extend(before.filter_map(left));
    }
}
