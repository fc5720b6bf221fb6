//! The receiving half of a session: it decodes the client's messages, applies the rate limits, and turns them into
//! commands.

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

/// How many seconds' worth of messages a client may send in a burst.
const BURST_SECS: f64 = 4.0;
/// The rate limit on chat, pointers, travel and changes of avatar together.
const REQUESTS_PER_SECOND: f64 = 2.0;
const REQUEST_BURST: f64 = 12.0;
/// The rate limit on actions on objects, except for the movements of a hand.
const ACTS_PER_SECOND: f64 = 10.0;
/// A guest who has moved no further than this still counts as idle.
const IDLE_METRES: f64 = 0.25;

pub(super) struct Inbound<'a> {
    room_feed: &'a RoomFeed,
    session: u32,
    visitor: VisitorId,
    member: &'a Member,
    messages: TokenBucket,
    requests: TokenBucket,
    acts: TokenBucket,
    entry: guest_tracker::Registration,
    /// Where the client first said that it was.
    start: Option<DVec3>,
    /// Whether the guest tracker has been told that the guest has done something.
    is_active: bool,
}

/// What becomes of a well-formed message.
enum Disposition {
    Forward(Command),
    Reply(FromServer),
    Ignore,
}

impl<'a> Inbound<'a> {
    pub(super) fn new(
        room_feed: &'a RoomFeed,
        session: u32,
        visitor: VisitorId,
        member: &'a Member,
        entry: guest_tracker::Registration,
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

    /// Counts a message of any kind, including pings, and fails if the client is over its limit.
    pub(super) fn count(&mut self, now: Instant) -> Result<(), CloseReason> {
        if self.messages.spend(now) {
            return Ok(());
        }
        let rate = self.messages.per_second;
        Err(CloseReason::new(CloseReason::FLOODED, format!("the client sent over {rate} messages a second")))
    }

    /// Passes a message on to the runtime, or else adds any reply to `answers`.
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
        let command = match self.interpret(message, now).await? {
            Disposition::Forward(command) => command,
            Disposition::Reply(answer) => {
                answers.push(answer);
                return Ok(());
            }
            Disposition::Ignore => return Ok(()),
        };
        // While the runtime's queue is full, the socket is not read.
        while !self.room_feed.send(command.clone()) {
            if self.room_feed.link.published().await.is_err() {
                return Err(CloseReason::new(CloseReason::BROKEN, "the room has failed"));
            }
        }
        Ok(())
    }

    /// Whether a message shows activity, rather than being one that a client sends by itself on arriving.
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

    async fn interpret(&mut self, message: FromClient, now: Instant) -> Result<Disposition, CloseReason> {
        let visitor = self.visitor;
        let input = |input| Disposition::Forward(Command::ClientInput(visitor, input));
        let event = |event| Disposition::Forward(Command::RemoteUpdate(RemoteUpdate::Event(Box::new(event))));
        Ok(match message {
            FromClient::Hello(_) => {
                return Err(CloseReason::new(CloseReason::MALFORMED, "the client said hello twice"));
            }
            FromClient::Move { epoch, wire_pose } => input(ClientInput::Move {
                correction: epoch,
                space: wire_pose.layer.as_str().into(),
                motion: wire_pose.motion(),
            }),
            // The session's number keeps a later session of this visitor from taking the mark for its own.
            FromClient::Mark(mark) => input(ClientInput::Mark(u64::from(self.session) << 32 | u64::from(mark))),
            FromClient::Act(act) if matches!(act, Act::Reach(_)) || self.acts.spend(now) => {
                input(ClientInput::Act(act))
            }
            FromClient::Act(_) => Disposition::Reply(FromServer::Throttled),
            // The order of the arms matters: every kind of message below spends a token here.
            _ if !self.requests.spend(now) => Disposition::Reply(FromServer::Throttled),
            FromClient::Say(_) | FromClient::Point { .. } if !self.entry.may_broadcast(now) => {
                Disposition::Reply(FromServer::Throttled)
            }
            FromClient::Travel(destination) => match self.travel_request(destination).await {
                Ok(request) => input(ClientInput::Travel(request)),
                Err(refusal) => Disposition::Reply(refusal),
            },
            FromClient::Say(text) => {
                let name = self.member.name.to_string();
                let text = tidy(&text, MAX_CHAT_CHARS);
                if text.is_empty() { Disposition::Ignore } else { event(Event::VisitorSaid { visitor, name, text }) }
            }
            FromClient::Point { layer, at } => {
                let interest_index = self.room_feed.interest_index.load();
                match interest_index.world_revision.world_source.layer(&layer) {
                    Some(layer) => event(Event::VisitorPointed { visitor, space: layer.key.clone(), position: at }),
                    None => Disposition::Ignore,
                }
            }
            FromClient::Wear(name) => {
                let is_offered =
                    self.room_feed.interest_index.load().world_revision.world_source.atlas.avatars.contains_key(&name);
                Disposition::Forward(Command::RemoteUpdate(RemoteUpdate::Wears(
                    visitor,
                    is_offered.then(|| name.into()),
                )))
            }
            _ => Disposition::Ignore,
        })
    }

    /// Turns a destination into a request for the runtime, or into the refusal that the client is sent.
    async fn travel_request(&self, destination: Destination) -> Result<Request, FromServer> {
        let unknown = FromServer::Refused { reason: Reason::Unknown, to: None, needs: None };
        match destination {
            Destination::Portal(layer) => Ok(Request::Portal(layer.as_str().into())),
            Destination::Waypoint(key) => Ok(Request::Waypoint(key)),
            Destination::Layer(layer) => Ok(Request::Layer(layer.as_str().into())),
            Destination::Guide(id) => {
                // Joining a guide is a teleport, so the layer's requirement is checked here.
                let presence = self.room_feed.presences(Some(VisitorId(id))).await.pop();
                let guide = presence.filter(|presence| presence.member.is_guide);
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
