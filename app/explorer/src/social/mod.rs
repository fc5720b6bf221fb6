//! The state that a shared world adds: the session, chat and pointing. The console's commands also work alone.

pub(crate) mod console;

use std::time::Duration;

use console::{Console, ConsoleEntry};
use enfilade_messages::company::Roster;
use enfilade_messages::event::Event;
use enfilade_messages::id::{SpaceId, VisitorId};
use enfilade_render::Avatar;
use glam::{DVec3, Vec3};

use crate::world::WorldView;
use crate::{ME, SessionStatus};

/// How long what has been pointed at stays marked.
pub(crate) const PIN_LIFETIME: Duration = Duration::from_secs(8);
/// Arrivals and departures are not announced in a room with more visitors than this.
const MAX_ANNOUNCED: usize = 30;

#[derive(Default)]
pub(crate) struct Social {
    /// The session with the server as of this frame, if the world is shared.
    pub session: Option<SessionStatus>,
    pub console: Console,
    /// What visitors have pointed at. Each has at most one pin.
    pub pins: Vec<Pin>,
    /// Who was here at the last frame, so that those who leave can be named.
    roster: Roster,
}

/// Something that has been pointed at.
pub(crate) struct Pin {
    pub visitor: VisitorId,
    pub space: SpaceId,
    pub position: DVec3,
    pub since: Duration,
}

impl Social {
    /// What a visitor is called, and the colour of their coat.
    pub(crate) fn name_and_colour(&self, world: &WorldView, visitor: VisitorId) -> (String, Vec3) {
        match self.session.as_ref().filter(|_| visitor == ME) {
            Some(own) => (own.name.clone(), Avatar::colour(own.visitor, own.is_guide)),
            None => {
                let member = world.snapshot.company.roster.get(&visitor).or(self.roster.get(&visitor));
                let name = member.map_or_else(|| format!("#{}", visitor.0), |member| member.name.to_string());
                (name, Avatar::colour(visitor, member.is_some_and(|member| member.is_guide)))
            }
        }
    }

    /// Puts chat, arrivals and pointing into the console and the pins.
    pub(crate) fn advance(&mut self, world: &WorldView, events: &[Event], now: Duration) {
        let is_connected = self.session.as_ref().is_some_and(|session| session.is_connected);
        let is_announced = is_connected && world.snapshot.company.roster.len() <= MAX_ANNOUNCED;
        for event in events {
            let news = |id, visitor| {
                ConsoleEntry::Notice(world.locale.fill(id, [("name", self.name_and_colour(world, visitor).0.into())]))
            };
            let entry = match *event {
                Event::VisitorSaid { visitor, ref name, ref text } => ConsoleEntry::Said {
                    name: name.clone(),
                    colour: self.name_and_colour(world, visitor).1,
                    text: text.clone(),
                },
                Event::VisitorJoined { visitor, .. } if is_announced => news("visitor-here", visitor),
                Event::VisitorLeft { visitor, .. } if is_announced => news("visitor-gone", visitor),
                Event::SessionThrottled => ConsoleEntry::Failure(world.locale.get("chat-too-fast")),
                Event::VisitorPointed { visitor, ref space, position } => {
                    self.pins.retain(|pin| pin.visitor != visitor);
                    self.pins.push(Pin { visitor, space: space.clone(), position, since: now });
                    if world.visitor().is_some_and(|me| me.space.id == *space) || visitor == ME {
                        continue;
                    }
                    let name = self.name_and_colour(world, visitor).0;
                    let place = world.name_of(space);
                    ConsoleEntry::Notice(
                        world.locale.fill("points-elsewhere", [("name", name.into()), ("place", place.into())]),
                    )
                }
                _ => continue,
            };
            self.console.push(entry, now);
        }
        self.roster = world.snapshot.company.roster.clone();
        self.pins.retain(|pin| now - pin.since < PIN_LIFETIME);
    }
}
