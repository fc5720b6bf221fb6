//! Chat, pointing and following a guide in a shared world, and the console's commands, which also work alone.

use std::time::Duration;

use enfilade_messages::event::Event;
use enfilade_messages::geometry::{Pose, yaw_of};
use enfilade_messages::id::{SpaceId, VisitorId};
use enfilade_render::Avatar;
use glam::{DVec3, UVec2, Vec3};

use super::Explorer;
use crate::console::{Console, Entry};
use crate::prompt::Prompt;
use crate::rig::Mount;
use crate::{Heading, ME};

/// How long what has been pointed at stays marked.
pub(crate) const PIN_LIFETIME: Duration = Duration::from_secs(8);
/// Arrivals and departures are not announced in a room with more visitors than this.
const MAX_ANNOUNCED: usize = 30;
/// How long a follower's view takes to come most of the way round to where they are going.
const TURN_SECS: f64 = 0.4;

#[derive(Default)]
pub(crate) struct Social {
    pub console: Console,
    /// What visitors have pointed at. Each has at most one pin.
    pub pins: Vec<Pin>,
    /// Who was here at the last frame, so that those who leave can be named.
    roster: enfilade_messages::company::Roster,
}

/// Something that has been pointed at.
pub(crate) struct Pin {
    pub visitor: VisitorId,
    pub space: SpaceId,
    pub position: DVec3,
    pub since: Duration,
}

impl Explorer {
    /// What a visitor is called, and the colour of their coat.
    pub(crate) fn name_and_colour(&self, visitor: VisitorId) -> (String, Vec3) {
        match self.snapshot_source.remote().map(|remote| remote.status()).filter(|_| visitor == ME) {
            Some(own) => (own.name, Avatar::colour(own.visitor, own.is_guide)),
            None => {
                let member = self.snapshot.company.roster.get(&visitor).or(self.social.roster.get(&visitor));
                let name = member.map_or_else(|| format!("#{}", visitor.0), |member| member.name.to_string());
                (name, Avatar::colour(visitor, member.is_some_and(|member| member.is_guide)))
            }
        }
    }

    /// Sends a line as chat, or runs it as a command if it begins with a slash.
    pub(crate) fn enter_line(&mut self, line: &str) {
        match (line.trim().strip_prefix('/'), self.snapshot_source.remote()) {
            _ if line.trim().is_empty() => return,
            (Some(command), _) => {
                if let Some(job) = self.edit_backend.as_ref().and_then(|it| it.prepare_command(command, &self.snapshot))
                {
                    self.social.console.queue_command(job, self.now);
                }
            }
            (None, Some(remote)) if remote.say(line) => {}
            (None, Some(_)) => self.social.console.push(Entry::Failure(self.locale.get("chat-unsent")), self.now),
            (None, None) => self.social.console.push(Entry::Notice(self.locale.get("chat-alone")), self.now),
        }
        line.clone_into(&mut self.social.console.last_line);
    }

    /// Points at whatever is in the middle of the view.
    pub(super) fn point(&mut self) {
        let Some((remote, realm)) = self.snapshot_source.remote().zip(self.realm()) else { return };
        match self.frame(UVec2::splat(256)).probe(realm, self.rig.gaze()) {
            Some((space, at)) => remote.point(&space, at),
            None => self.panels.notify(Prompt::notice(self.locale.get("point-at-nothing"))),
        }
    }

    /// Follows the next guide, or nobody after the last.
    pub(super) fn follow(&mut self) {
        let Some(remote) = self.snapshot_source.remote_mut() else { return };
        let before = remote.followed_guide();
        remote.follow_next_guide(&self.snapshot);
        match (remote.followed_guide(), before) {
            (None, None) => self.panels.notify(Prompt::notice(self.locale.get("no-guide"))),
            (Some(_), _) => self.rig.mount = Mount::Visitor,
            _ => {}
        }
    }

    /// The way that a follower is to go: right, up and forward, as shares of walking speed. Any step of their own stops
    /// the following.
    pub(super) fn steer_follower(&mut self, secs: f64) -> Option<DVec3> {
        let is_stepping = self.direction().length() > 0.0;
        let remote = self.snapshot_source.remote_mut()?;
        if is_stepping {
            remote.stop_following();
        }
        let Heading { direction, is_urgent } = remote.heading_to_guide(&self.snapshot)?;
        let speed_factor = if is_urgent { remote.status().run_factor } else { 1.0 };
        Some(self.steer_towards(direction, secs) * speed_factor)
    }

    /// Converts a heading to right, up and forward. The view turns towards the heading, unless the mouse is captured.
    pub(super) fn steer_towards(&mut self, heading: DVec3, secs: f64) -> DVec3 {
        if !self.panels.has_mouse {
            let turn = (yaw_of(heading) - self.rig.look.yaw + 180.0).rem_euclid(360.0) - 180.0;
            self.rig.look.yaw += turn * (1.0 - (-secs / TURN_SECS).exp());
        }
        let facing = Pose { yaw: self.rig.look.yaw, ..Pose::default() };
        self.rig.slice_turn = Default::default();
        DVec3::new(heading.dot(facing.right()), 0.0, heading.dot(facing.forward()))
    }

    /// Puts chat, arrivals and pointing into the console and the pins, and advances the console's commands.
    pub(super) fn update_social(&mut self, events: &[Event]) {
        let is_connected = self.snapshot_source.remote().is_some_and(|remote| remote.status().is_connected);
        let is_announced = is_connected && self.snapshot.company.roster.len() <= MAX_ANNOUNCED;
        for event in events {
            let news =
                |id, visitor| Entry::Notice(self.locale.fill(id, [("name", self.name_and_colour(visitor).0.into())]));
            let entry = match *event {
                Event::VisitorSaid { visitor, ref name, ref text } => {
                    Entry::Said { name: name.clone(), colour: self.name_and_colour(visitor).1, text: text.clone() }
                }
                Event::VisitorJoined { visitor, .. } if is_announced => news("visitor-here", visitor),
                Event::VisitorLeft { visitor, .. } if is_announced => news("visitor-gone", visitor),
                Event::SessionThrottled => Entry::Failure(self.locale.get("chat-too-fast")),
                Event::VisitorPointed { visitor, ref space, position } => {
                    self.social.pins.retain(|pin| pin.visitor != visitor);
                    self.social.pins.push(Pin { visitor, space: space.clone(), position, since: self.now });
                    if self.visitor().is_some_and(|me| me.space.id == *space) || visitor == ME {
                        continue;
                    }
                    let name = self.name_and_colour(visitor).0;
                    let place = self.name_of(space);
                    Entry::Notice(
                        self.locale.fill("points-elsewhere", [("name", name.into()), ("place", place.into())]),
                    )
                }
                _ => continue,
            };
            self.social.console.push(entry, self.now);
        }
        self.social.roster = self.snapshot.company.roster.clone();
        self.social.pins.retain(|pin| self.now - pin.since < PIN_LIFETIME);
        self.social.console.advance(&*self.platform);
    }
}
