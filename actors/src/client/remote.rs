//! [`Remote`], a host's handle to a client's session, through which it sends commands and chat, reads the status, waits
//! for the server, and leaves.

use std::pin::Pin;
use std::sync::Arc;

use arc_swap::ArcSwap;
use enfilade_core::agent::Session;
use enfilade_core::client::Recipient;
use enfilade_core::stopped;
use enfilade_messages::Result;
use enfilade_messages::command::Command;
use enfilade_messages::id::{SpaceId, VisitorId};
use enfilade_messages::wire::FromClient;
use glam::DVec3;
use tokio::sync::oneshot;

use super::{Admin, Status};
use crate::Link;

/// A handle to a session with a server, usable from any thread. Only its `async` functions wait. Dropping every clone
/// ends the session.
#[derive(Clone)]
pub struct Remote {
    pub(super) link: Link,
    pub(super) commands: flume::Sender<ClientCommand>,
    pub(super) status: Arc<ArcSwap<Status>>,
    pub(super) admin: Admin,
}

/// A request from a [`Remote`] to the session's task.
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
        self.deliver(Recipient::of_command(command, &self.status(), &self.link.snapshot()))
    }

    /// Sends a chat line to the room, which comes back as an event. Returns whether the line was queued.
    pub fn say(&self, text: &str) -> bool {
        self.deliver(Recipient::of_chat(text))
    }

    /// Points at something, for the whole room to look at. Returns whether the message was queued.
    pub fn point(&self, space: &SpaceId, at: DVec3) -> bool {
        self.deliver(Recipient::of_pointer(space, at))
    }

    /// Asks the server for a teleport to a guide. Returns whether the request was queued.
    pub fn go_to(&self, guide: VisitorId) -> bool {
        self.deliver(Recipient::of_teleport_to(guide))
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

    fn deliver(&self, recipient: Recipient) -> bool {
        match recipient {
            Recipient::Runtime(command) => self.link.send(command),
            Recipient::Server(message) => {
                self.status().is_connected && self.commands.try_send(ClientCommand::Send(message)).is_ok()
            }
            Recipient::Nobody => false,
        }
    }
}

impl Session for Remote {
    fn status(&self) -> Arc<Status> {
        Remote::status(self)
    }

    fn deliver(&self, recipient: Recipient) -> bool {
        Remote::deliver(self, recipient)
    }

    fn sync(&self) -> Pin<Box<dyn Future<Output = Result<()>> + '_>> {
        Box::pin(Remote::sync(self))
    }
}
