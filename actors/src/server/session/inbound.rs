//! What a session makes of its client's messages.

use std::time::Instant;

use enfilade_messages::command::Command;
use enfilade_messages::company::Member;
use enfilade_messages::event::Event;
use enfilade_messages::furnishing::Act;
use enfilade_messages::id::VisitorId;
use enfilade_messages::passage::{Reason, Request, Teleport};
use enfilade_messages::protocol::{ClientInput, RemoteUpdate};
use enfilade_messages::wire::{CloseReason, Destination, FromClient, FromServer, MAX_CHAT_CHARS, tidy};
use glam::DVec3;

use crate::server::guest_tracker;
use crate::server::room_feed::RoomFeed;
use crate::server::token_bucket::TokenBucket;

/// For how many seconds a client may save up its messages.
const BURST_SECS: f64 = 4.0;
/// Lines of chat, pointers and requests together.
const REQUESTS_PER_SECOND: f64 = 2.0;
const REQUEST_BURST: f64 = 12.0;
/// What is done with objects, but for the moves of a hand.
const ACTS_PER_SECOND: f64 = 10.0;
/// A guest who has gone no further than this has not walked.
const IDLE_METRES: f64 = 0.25;

pub(super) struct Inbound<'a> {
    room_feed: &'a RoomFeed,
    session: u32,
    visitor: VisitorId,
    member: &'a Member,
    messages: TokenBucket,
    requests: TokenBucket,
    acts: TokenBucket,
    entry: guest_tracker::Entry,
    /// Where the client first said that it was.
    start: Option<DVec3>,
    is_active: bool,
}

impl<'a> Inbound<'a> {
    pub(super) fn new(
        room_feed: &'a RoomFeed,
        session: u32,
        visitor: VisitorId,
        member: &'a Member,
        entry: guest_tracker::Entry,
    ) -> Self {
        let rate = room_feed.room_services.options.limits.messages_per_second;
        let messages = TokenBucket::new(rate, rate * BURST_SECS);
        let requests = TokenBucket::new(REQUESTS_PER_SECOND, REQUEST_BURST);
        Self {
            room_feed,
            session,
            visitor,
            member,
            messages,
            requests,
            acts: TokenBucket::new(ACTS_PER_SECOND, ACTS_PER_SECOND * BURST_SECS),
            entry,
            start: None,
            is_active: false,
        }
    }

    /// Counts a message of any kind, pings included.
    pub(super) fn count(&mut self, now: Instant) -> Result<(), CloseReason> {
        let rate = self.messages.per_second;
        let flooded =
            || CloseReason::new(CloseReason::FLOODED, format!("the client sent over {rate} messages a second"));
        self.messages.spend(now).then_some(()).ok_or_else(flooded)
    }

    /// Passes a message on to the runtime, or else adds to the `answers`.
    pub(super) async fn receive(
        &mut self,
        bytes: &[u8],
        now: Instant,
        answers: &mut Vec<FromServer>,
    ) -> Result<(), CloseReason> {
        let message = FromClient::decode(bytes)?;
        if !self.is_active && self.is_activity(&message) {
            self.is_active = true;
            self.entry.note_activity();
        }
        let command = match self.command(message, now).await? {
            Ok(command) => command,
            Err(answer) => {
                answers.extend(answer);
                return Ok(());
            }
        };
        // While the runtime's queue is full, the socket is not read.
        while !self.room_feed.send(command.clone()) {
            self.room_feed
                .link
                .published()
                .await
                .map_err(|_| CloseReason::new(CloseReason::BROKEN, "the room has failed"))?;
        }
        Ok(())
    }

    /// Whether a message is more than a client sends by itself on arriving.
    fn is_activity(&mut self, message: &FromClient) -> bool {
        match message {
            FromClient::Move { wire_pose, .. } => {
                let position = wire_pose.motion().pose.position;
                self.start.get_or_insert(position).distance(position) > IDLE_METRES
            }
            FromClient::Mark(_) | FromClient::Wear(_) => false,
            _ => true,
        }
    }

    async fn command(
        &mut self,
        message: FromClient,
        now: Instant,
    ) -> Result<Result<Command, Option<FromServer>>, CloseReason> {
        let visitor = self.visitor;
        let client_input = |client_input| Command::ClientInput(visitor, client_input);
        let event = |event| Command::Hear(RemoteUpdate::Event(Box::new(event)));
        Ok(match message {
            FromClient::Hello(_) => {
                return Err(CloseReason::new(CloseReason::MALFORMED, "the client said hello twice"));
            }
            FromClient::Move { epoch, wire_pose } => Ok(client_input(ClientInput::Move {
                correction: epoch,
                space: wire_pose.layer.as_str().into(),
                motion: wire_pose.motion(),
            })),
            FromClient::Mark(mark) => {
                Ok(client_input(ClientInput::Mark(u64::from(self.session) << 32 | u64::from(mark))))
            }
            FromClient::Act(act) if matches!(act, Act::Reach(_)) || self.acts.spend(now) => {
                Ok(client_input(ClientInput::Act(act)))
            }
            FromClient::Act(_) => Err(Some(FromServer::Throttled)),
            _ if !self.requests.spend(now) => Err(Some(FromServer::Throttled)),
            FromClient::Say(_) | FromClient::Point { .. } if !self.entry.may_broadcast(now) => {
                Err(Some(FromServer::Throttled))
            }
            FromClient::Travel(destination) => {
                self.request(destination).await.map(|request| client_input(ClientInput::Travel(request))).map_err(Some)
            }
            FromClient::Say(text) => {
                let name = self.member.name.to_string();
                let text = tidy(&text, MAX_CHAT_CHARS);
                if text.is_empty() { Err(None) } else { Ok(event(Event::VisitorSaid { visitor, name, text })) }
            }
            FromClient::Point { layer, at } => {
                let space = self
                    .room_feed
                    .interest_index
                    .load()
                    .world_revision
                    .world_source
                    .layer(&layer)
                    .map(|it| it.key.clone())
                    .ok_or(None);
                space.map(|space| event(Event::VisitorPointed { visitor, space, position: at }))
            }
            FromClient::Wear(name) => {
                let is_offered =
                    self.room_feed.interest_index.load().world_revision.world_source.atlas.avatars.contains_key(&name);
                Ok(Command::Hear(RemoteUpdate::Wears(visitor, is_offered.then(|| name.into()))))
            }
            _ => Err(None),
        })
    }

    async fn request(&self, destination: Destination) -> Result<Request, FromServer> {
        let unknown = FromServer::Refused { reason: Reason::Unknown, to: None, needs: None };
        match destination {
            Destination::Portal(layer) => Ok(Request::Portal(layer.as_str().into())),
            Destination::Waypoint(key) => Ok(Request::Waypoint(key)),
            Destination::Layer(layer) => Ok(Request::Layer(layer.as_str().into())),
            Destination::Guide(id) => {
                let guide = self.room_feed.presences(Some(VisitorId(id))).await.pop().filter(|it| it.member.is_guide);
                let interest_index = self.room_feed.interest_index.load();
                let (guide, follower) = guide.zip(interest_index.snapshot.visitor(self.visitor)).ok_or(unknown)?;
                if let Some(needs) = follower.standing.barred.get(&guide.layer) {
                    let to = Some(guide.layer.to_string());
                    let needs = Some(needs.to_string());
                    return Err(FromServer::Refused { reason: Reason::Requirement, to, needs });
                }
                Ok(Request::Teleport(Box::new(Teleport::to(guide.layer, guide.pose))))
            }
            _ => Err(unknown),
        }
    }
}
