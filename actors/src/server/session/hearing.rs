//! What a session makes of its client's messages.

use std::time::Instant;

use enfilade_messages::command::Command;
use enfilade_messages::company::Member;
use enfilade_messages::event::Event;
use enfilade_messages::furnishing::Act;
use enfilade_messages::id::VisitorId;
use enfilade_messages::passage::{Reason, Request, Summons};
use enfilade_messages::protocol::{Claim, Hearsay};
use enfilade_messages::wire::{Farewell, FromClient, FromServer, MAX_CHAT_CHARS, Way, tidy};
use glam::DVec3;

use crate::server::allowance::Allowance;
use crate::server::guest_tracker;
use crate::server::playhouse::Playhouse;

/// For how many seconds a client may save up its messages.
const BURST_SECS: f64 = 4.0;
/// Lines of chat, pointers and requests together.
const DEEDS_PER_SECOND: f64 = 2.0;
const DEED_BURST: f64 = 12.0;
/// What is done with objects, but for the moves of a hand.
const ACTS_PER_SECOND: f64 = 10.0;
/// A guest who has gone no further than this has not walked.
const IDLE_METRES: f64 = 0.25;

pub(super) struct Ear<'a> {
    playhouse: &'a Playhouse,
    session: u32,
    visitor: VisitorId,
    member: &'a Member,
    messages: Allowance,
    deeds: Allowance,
    acts: Allowance,
    entry: guest_tracker::Entry,
    /// Where the client first said that it was.
    start: Option<DVec3>,
    is_active: bool,
}

impl<'a> Ear<'a> {
    pub(super) fn new(
        playhouse: &'a Playhouse,
        session: u32,
        visitor: VisitorId,
        member: &'a Member,
        entry: guest_tracker::Entry,
    ) -> Self {
        let rate = playhouse.house.options.limits.messages_per_second;
        let messages = Allowance::new(rate, rate * BURST_SECS);
        let deeds = Allowance::new(DEEDS_PER_SECOND, DEED_BURST);
        Self {
            playhouse,
            session,
            visitor,
            member,
            messages,
            deeds,
            acts: Allowance::new(ACTS_PER_SECOND, ACTS_PER_SECOND * BURST_SECS),
            entry,
            start: None,
            is_active: false,
        }
    }

    /// Counts a message of any kind, pings included.
    pub(super) fn count(&mut self, now: Instant) -> Result<(), Farewell> {
        let rate = self.messages.per_second;
        let flooded = || Farewell::new(Farewell::FLOODED, format!("the client sent over {rate} messages a second"));
        self.messages.spend(now).then_some(()).ok_or_else(flooded)
    }

    /// Passes a message on to the runtime, or else adds to the `answers`.
    pub(super) async fn hear(
        &mut self,
        bytes: &[u8],
        now: Instant,
        answers: &mut Vec<FromServer>,
    ) -> Result<(), Farewell> {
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
        while !self.playhouse.send(command.clone()) {
            self.playhouse
                .link
                .published()
                .await
                .map_err(|_| Farewell::new(Farewell::BROKEN, "the room has failed"))?;
        }
        Ok(())
    }

    /// Whether a message is more than a client sends by itself on arriving.
    fn is_activity(&mut self, message: &FromClient) -> bool {
        match message {
            FromClient::Move { stance, .. } => {
                let position = stance.motion().pose.position;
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
    ) -> Result<Result<Command, Option<FromServer>>, Farewell> {
        let visitor = self.visitor;
        let claim = |claim| Command::Claim(visitor, claim);
        let event = |event| Command::Hear(Hearsay::Event(Box::new(event)));
        Ok(match message {
            FromClient::Hello(_) => return Err(Farewell::new(Farewell::MALFORMED, "the client said hello twice")),
            FromClient::Move { epoch, stance } => Ok(claim(Claim::Move {
                correction: epoch,
                space: stance.layer.as_str().into(),
                motion: stance.motion(),
            })),
            FromClient::Mark(mark) => Ok(claim(Claim::Mark(u64::from(self.session) << 32 | u64::from(mark)))),
            FromClient::Act(act) if matches!(act, Act::Reach(_)) || self.acts.spend(now) => Ok(claim(Claim::Act(act))),
            FromClient::Act(_) => Err(Some(FromServer::Throttled)),
            _ if !self.deeds.spend(now) => Err(Some(FromServer::Throttled)),
            FromClient::Say(_) | FromClient::Point { .. } if !self.entry.may_broadcast(now) => {
                Err(Some(FromServer::Throttled))
            }
            FromClient::Travel(way) => {
                self.request(way).await.map(|request| claim(Claim::Travel(request))).map_err(Some)
            }
            FromClient::Say(text) => {
                let name = self.member.name.to_string();
                let text = tidy(&text, MAX_CHAT_CHARS);
                if text.is_empty() { Err(None) } else { Ok(event(Event::VisitorSaid { visitor, name, text })) }
            }
            FromClient::Point { layer, at } => {
                let space =
                    self.playhouse.scene.load().printing.edition.layer(&layer).map(|it| it.key.clone()).ok_or(None);
                space.map(|space| event(Event::VisitorPointed { visitor, space, position: at }))
            }
            FromClient::Wear(name) => {
                let is_offered = self.playhouse.scene.load().printing.edition.atlas.avatars.contains_key(&name);
                Ok(Command::Hear(Hearsay::Wears(visitor, is_offered.then(|| name.into()))))
            }
            _ => Err(None),
        })
    }

    async fn request(&self, way: Way) -> Result<Request, FromServer> {
        let unknown = FromServer::Refused { reason: Reason::Unknown, to: None, needs: None };
        match way {
            Way::Portal(layer) => Ok(Request::Portal(layer.as_str().into())),
            Way::Waypoint(key) => Ok(Request::Waypoint(key)),
            Way::Layer(layer) => Ok(Request::Layer(layer.as_str().into())),
            Way::Guide(id) => {
                let guide = self.playhouse.census(Some(VisitorId(id))).await.pop().filter(|it| it.member.is_guide);
                let scene = self.playhouse.scene.load();
                let (guide, follower) = guide.zip(scene.snapshot.visitor(self.visitor)).ok_or(unknown)?;
                if let Some(needs) = follower.standing.barred.get(&guide.layer) {
                    let to = Some(guide.layer.to_string());
                    let needs = Some(needs.to_string());
                    return Err(FromServer::Refused { reason: Reason::Requirement, to, needs });
                }
                Ok(Request::Summons(Box::new(Summons::to(guide.layer, guide.pose))))
            }
            _ => Err(unknown),
        }
    }
}
