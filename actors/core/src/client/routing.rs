//! Decides whether a request from the program that embeds a client goes to the client's runtime or to the server, or is
//! refused.

use enfilade_messages::command::Command;
use enfilade_messages::id::{SpaceId, VisitorId};
use enfilade_messages::passage::Request;
use enfilade_messages::snapshot::Snapshot;
use enfilade_messages::visitor::Gait;
use enfilade_messages::wire::{Destination, FromClient, MAX_CHAT_CHARS, tidy};
use glam::DVec3;

use super::{SELF, Status};

/// The longest key of a layer or a waypoint that is sent to a server.
const MAX_KEY_BYTES: usize = 1024;

/// Who is to get a request, and in what form.
#[derive(Clone, Debug, PartialEq)]
pub enum Recipient {
    /// The client's own runtime gets this command.
    Runtime(Command),
    /// The server gets this message, through [`Client::send`](super::Client::send).
    Server(FromClient),
    /// The request is refused.
    Nobody,
}

impl Recipient {
    /// The recipient of a command. An act or a request to travel goes to the server, and what only the server may do is
    /// refused.
    pub fn of_command(command: Command, status: &Status, snapshot: &Snapshot) -> Self {
        let is_key = |key: &str| key.len() <= MAX_KEY_BYTES;
        match command {
            Command::Open(target) if target == status.atlas.target && snapshot.realm.is_none() => {
                Self::Runtime(Command::OpenAtlas(Box::new((*status.atlas).clone())))
            }
            Command::Travel(SELF, request) => match request {
                Request::Portal(layer) if is_key(&layer.0) => Self::travel(Destination::Portal(layer.to_string())),
                Request::Layer(layer) if is_key(&layer.0) => Self::travel(Destination::Layer(layer.to_string())),
                Request::Waypoint(key) if is_key(&key) => Self::travel(Destination::Waypoint(key)),
                _ => Self::Nobody,
            },
            Command::SetGait(SELF, Gait::Fly) => {
                let has_no_floor = snapshot.whereabouts(SELF).is_some_and(|(_, place)| !place.walkable);
                if status.is_guide() || has_no_floor { Self::Runtime(command) } else { Self::Nobody }
            }
            Command::Steer(..) | Command::Jump(_) | Command::SetGait(..) | Command::Teleport(..) => {
                Self::Runtime(command)
            }
            Command::Act(SELF, act) => Self::server_if_valid(FromClient::Act(act)),
            Command::Report(_) | Command::Reload(_) | Command::Retry | Command::CancelOpen => Self::Runtime(command),
            _ => Self::Nobody,
        }
    }

    /// The recipient of a line of chat.
    pub fn of_chat(text: &str) -> Self {
        Self::Server(FromClient::Say(tidy(text, MAX_CHAT_CHARS)))
    }

    /// The recipient of a point for the whole room to look at.
    pub fn of_pointer(space: &SpaceId, at: DVec3) -> Self {
        Self::server_if_valid(FromClient::Point { layer: space.to_string(), at })
    }

    /// The recipient of a request for a teleport to a guide.
    pub fn of_teleport_to(guide: VisitorId) -> Self {
        Self::travel(Destination::Guide(guide.0))
    }

    fn travel(destination: Destination) -> Self {
        Self::Server(FromClient::Travel(destination))
    }

    /// Refuses a message that does not decode, since the server would close the connection on it.
    fn server_if_valid(message: FromClient) -> Self {
        if FromClient::decode(&message.encode()).is_ok() { Self::Server(message) } else { Self::Nobody }
    }
}
