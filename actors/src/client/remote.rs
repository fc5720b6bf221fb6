//! What a host holds of a client's session.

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
use crate::runtime::stopped;

/// The longest key that is worth asking a server about.
const MAX_KEY_BYTES: usize = 1024;

/// The way to a server, from any thread. Only its `async` functions wait. Dropping every clone ends the session.
#[derive(Clone)]
pub struct Remote {
    pub(super) link: Link,
    pub(super) commands: flume::Sender<ClientCommand>,
    pub(super) status: Arc<ArcSwap<Status>>,
    pub(super) admin: Admin,
}

/// How a session stands.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Status {
    /// Who the server says that the visitor is.
    #[doc(hidden)]
    pub welcome: Welcome,
    /// Its world, as last edited.
    pub atlas: Arc<Atlas>,
    /// Whether it is being heard from. If not, it is being tried again, unless the session has `ended`.
    pub is_connected: bool,
    /// The layer that it has put the visitor in, until they have got there.
    pub bound_for: Option<SpaceId>,
    /// Why it is over.
    pub ended: Option<Problem>,
}

impl Status {
    /// The id that the server, and everybody else, has for the visitor.
    pub fn visitor(&self) -> VisitorId {
        VisitorId(self.welcome.visitor)
    }

    /// Whether they may edit, fly and be followed.
    pub fn is_guide(&self) -> bool {
        self.welcome.is_guide
    }
}

pub(super) enum ClientCommand {
    Send(FromClient),
    Sync(oneshot::Sender<()>),
    Leave(oneshot::Sender<()>),
}

impl Remote {
    /// How the session stands.
    pub fn status(&self) -> Arc<Status> {
        self.status.load_full()
    }

    /// The API of whichever server the session is with when each call is made. Only a guide's token opens it.
    pub fn admin(&self) -> Admin {
        self.admin.clone()
    }

    /// Takes the place of [`Link::send`]. An act or a request for a passage goes to the server, and takes effect when
    /// that has answered. Returns false, having done nothing, for what only the server may do: to open another world, to
    /// edit or unlock, to set a flag, or to let anybody but a guide fly.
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
            Command::Act(SELF, act) => {
                let message = FromClient::Act(act);
                FromClient::decode(&message.encode()).is_ok() && self.send_to_server(message)
            }
            Command::Report(_) | Command::Reload(_) | Command::Retry | Command::CancelOpen => self.link.send(command),
            _ => false,
        }
    }

    /// Says a line to the room. It comes back as an event. Like the next two, returns whether it is on its way.
    pub fn say(&self, text: &str) -> bool {
        self.send_to_server(FromClient::Say(tidy(text, MAX_CHAT_CHARS)))
    }

    /// Points at something, for the whole room to look at.
    pub fn point(&self, space: &SpaceId, at: DVec3) -> bool {
        let message = FromClient::Point { layer: space.to_string(), at };
        FromClient::decode(&message.encode()).is_ok() && self.send_to_server(message)
    }

    /// Asks to be taken to a guide.
    pub fn go_to(&self, guide: VisitorId) -> bool {
        self.travel(Destination::Guide(guide.0))
    }

    /// Waits until the server has judged and stored all that the visitor has done, and its answers have been sent to the
    /// runtime. A lost server is waited for. Fails if the session ends.
    pub async fn sync(&self) -> Result<()> {
        self.request(ClientCommand::Sync).await.ok_or_else(|| self.status().ended.clone().unwrap_or_else(stopped))
    }

    /// Has the visitor's last steps stored, if that takes no more than a moment, and ends the session.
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

    fn travel(&self, way: Destination) -> bool {
        self.send_to_server(FromClient::Travel(way))
    }

    fn send_to_server(&self, message: FromClient) -> bool {
        self.status().is_connected && self.commands.try_send(ClientCommand::Send(message)).is_ok()
    }
}
