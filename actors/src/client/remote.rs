//! [`Remote`], a host's handle to a client's session, and the session's [`Status`].

use std::sync::Arc;

use arc_swap::ArcSwap;
use enfilade_messages::atlas::Atlas;
use enfilade_messages::command::Command;
use enfilade_messages::id::{SpaceId, VisitorId};
use enfilade_messages::passage::Request;
use enfilade_messages::visitor::Gait;
use enfilade_messages::wire::{Destination, FromClient, MAX_CHAT_CHARS, Welcome, tidy};
use enfilade_messages::{Problem, Result};
use glam::DVec3;
use tokio::sync::oneshot;

use super::{Admin, SELF};
use crate::Link;
use enfilade_core::stopped;

/// The longest key of a layer or a waypoint that is sent to a server.
const MAX_KEY_BYTES: usize = 1024;

/// A handle to a session with a server, usable from any thread. Only its `async` functions wait. Dropping every clone
/// ends the session.
#[derive(Clone)]
pub struct Remote {
    pub(super) link: Link,
    pub(super) commands: flume::Sender<ClientCommand>,
    pub(super) status: Arc<ArcSwap<Status>>,
    pub(super) admin: Admin,
}

/// The state of a session.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Status {
    /// The server's description of the visitor.
    #[doc(hidden)]
    pub welcome: Welcome,
    /// The server's world, as last edited.
    pub atlas: Arc<Atlas>,
    /// Whether the server is connected. If not, the client is reconnecting, unless the session has `ended`.
    pub is_connected: bool,
    /// The layer that the server has put the visitor in, until the client's runtime has got them there.
    pub bound_for: Option<SpaceId>,
    /// Why the session ended, if it has.
    pub ended: Option<Problem>,
}

impl Status {
    /// The id that the server, and everybody else, has for the visitor.
    pub fn visitor(&self) -> VisitorId {
        VisitorId(self.welcome.visitor)
    }

    /// Whether the visitor is a guide, who may edit, fly and be followed.
    pub fn is_guide(&self) -> bool {
        self.welcome.is_guide
    }
}

/// A request from a [`Remote`] to the connection task.
pub(super) enum ClientCommand {
    Send(FromClient),
    /// The reply is sent once the server has acknowledged all that was sent before.
    Sync(oneshot::Sender<()>),
    /// The sender is dropped once the session has ended.
    Leave(oneshot::Sender<()>),
}

impl Remote {
    /// The session's current state.
    pub fn status(&self) -> Arc<Status> {
        self.status.load_full()
    }

    /// The REST API of the server that the session is using at the time of each call. It needs a guide's token.
    pub fn admin(&self) -> Admin {
        self.admin.clone()
    }

    /// Sends a command, in place of [`Link::send`]. An act or a request to travel goes to the server, and takes effect
    /// when the server answers. Returns false, having done nothing, for what only the server may do: to open another
    /// world, to edit or unlock, to set a flag, or to let anybody but a guide fly.
    pub fn send(&self, command: Command) -> bool {
        let status = self.status();
        let snapshot = self.link.snapshot();
        let is_key = |key: &str| key.len() <= MAX_KEY_BYTES;
        match command {
            Command::Open(target) if target == status.atlas.target && snapshot.realm.is_none() => {
                self.link.send(Command::OpenAtlas(Box::new((*status.atlas).clone())))
            }
            Command::Travel(SELF, request) => match request {
                Request::Portal(layer) if is_key(&layer.0) => self.travel(Destination::Portal(layer.to_string())),
                Request::Layer(layer) if is_key(&layer.0) => self.travel(Destination::Layer(layer.to_string())),
                Request::Waypoint(key) if is_key(&key) => self.travel(Destination::Waypoint(key)),
                _ => false,
            },
            Command::SetGait(SELF, Gait::Fly) => {
                let has_no_floor = snapshot.whereabouts(SELF).is_some_and(|(_, place)| !place.walkable);
                (status.is_guide() || has_no_floor) && self.link.send(command)
            }
            Command::Steer(..) | Command::Jump(_) | Command::SetGait(..) | Command::Teleport(..) => {
                self.link.send(command)
            }
            Command::Act(SELF, act) => self.send_if_valid(FromClient::Act(act)),
            Command::Report(_) | Command::Reload(_) | Command::Retry | Command::CancelOpen => self.link.send(command),
            _ => false,
        }
    }

    /// Sends a chat line to the room, which comes back as an event. Returns whether the line was queued.
    pub fn say(&self, text: &str) -> bool {
        self.send_to_server(FromClient::Say(tidy(text, MAX_CHAT_CHARS)))
    }

    /// Points at something, for the whole room to look at. Returns whether the message was queued.
    pub fn point(&self, space: &SpaceId, at: DVec3) -> bool {
        self.send_if_valid(FromClient::Point { layer: space.to_string(), at })
    }

    /// Asks the server for a teleport to a guide. Returns whether the request was queued.
    pub fn go_to(&self, guide: VisitorId) -> bool {
        self.travel(Destination::Guide(guide.0))
    }

    /// Waits until the server has validated and stored all that the visitor has done, and its answers have been sent to
    /// the runtime. This waits through a reconnection, and fails if the session ends.
    pub async fn sync(&self) -> Result<()> {
        self.request(ClientCommand::Sync).await.ok_or_else(|| self.status().ended.clone().unwrap_or_else(stopped))
    }

    /// Waits up to a second for the server to store the visitor's last moves, and ends the session.
    pub async fn leave(&self) {
        if self.status().is_connected {
            _ = tokio::time::timeout(std::time::Duration::from_secs(1), self.sync()).await;
        }
        self.request(ClientCommand::Leave).await;
    }

    async fn request(&self, command: fn(oneshot::Sender<()>) -> ClientCommand) -> Option<()> {
        let (reply, answer) = oneshot::channel();
        self.commands.send_async(command(reply)).await.ok()?;
        answer.await.ok()
    }

    fn travel(&self, destination: Destination) -> bool {
        self.send_to_server(FromClient::Travel(destination))
    }

    /// Sends a message only if it decodes, since the server would close the connection on one that does not.
    fn send_if_valid(&self, message: FromClient) -> bool {
        FromClient::decode(&message.encode()).is_ok() && self.send_to_server(message)
    }

    fn send_to_server(&self, message: FromClient) -> bool {
        self.status().is_connected && self.commands.try_send(ClientCommand::Send(message)).is_ok()
    }
}
