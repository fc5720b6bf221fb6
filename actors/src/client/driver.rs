//! The loops that run a client's state machines over its WebSocket: first until a server has greeted it, and then in a
//! tokio task for the whole session. That task also takes the host's requests and shares the session's status.

use std::sync::Arc;

use arc_swap::ArcSwap;
use enfilade_core::client::{Client, Connection, ConnectionEvent, Greeting};
use enfilade_messages::Result;
use tokio::sync::oneshot;

use super::remote::ClientCommand;
use super::transport::Transport;
use super::{Admin, Remote, Status};
use crate::Link;

const MAX_COMMANDS: usize = 64;

struct Driver {
    client: Client,
    transport: Transport,
    link: Link,
    commands: flume::Receiver<ClientCommand>,
    status: Arc<ArcSwap<Status>>,
    syncs: Vec<PendingSync>,
    /// The reply to `Remote::leave`, which returns when this is dropped with the task.
    leave_reply: Option<oneshot::Sender<()>>,
}

/// A call of `Remote::sync` that is waiting for the server to echo its mark.
struct PendingSync {
    mark: u32,
    reply: oneshot::Sender<()>,
}

/// Drives a new connection until a server accepts the visitor, or none will.
pub(super) async fn await_greeting(connection: &mut Connection, transport: &mut Transport) -> Result<Greeting> {
    loop {
        let input = match connection.poll_action() {
            Some(action) => transport.perform(action).await,
            None => Some(transport.next_input(connection.wake_at()).await),
        };
        match input.and_then(|input| connection.handle(input, transport.now())) {
            Some(ConnectionEvent::Greeted(greeting)) => return Ok(*greeting),
            Some(ConnectionEvent::Ended(reason)) => return Err(connection.problem(&reason)),
            _ => {}
        }
    }
}

/// Spawns the session's task, and returns the handle to it.
pub(super) fn spawn(client: Client, transport: Transport, link: Link, admin: Admin) -> Remote {
    let (sender, commands) = flume::bounded(MAX_COMMANDS);
    let status = Arc::new(ArcSwap::new(client.status().clone()));
    let remote = Remote { link: link.clone(), commands: sender, status: status.clone(), admin };
    tokio::spawn(Driver { client, transport, link, commands, status, syncs: Vec::new(), leave_reply: None }.run());
    remote
}

impl Driver {
    async fn run(mut self) {
        let link = self.link.clone();
        // One wait lasts across the loop's turns, so that a snapshot is not missed while something else is handled.
        let mut published = Box::pin(link.published());
        loop {
            self.update();
            if self.client.status().ended.is_some() {
                return;
            }
            let input = match self.client.poll_action() {
                Some(action) => self.transport.perform(action).await,
                None => tokio::select! {
                    biased;
                    outcome = &mut published => {
                        published.set(link.published());
                        match outcome {
                            Ok(()) => self.client.on_published(),
                            Err(_) => self.client.leave(),
                        }
                        None
                    }
                    command = self.commands.recv_async() => {
                        self.handle_command(command.ok());
                        None
                    }
                    input = self.transport.next_input(self.client.wake_at()) => Some(input),
                },
            };
            if let Some(input) = input {
                self.client.handle(input, &link.snapshot(), self.transport.now());
            }
        }
    }

    /// Updates the client, shares its status, and then answers the syncs that the server has acknowledged.
    fn update(&mut self) {
        self.client.update(&self.link.snapshot(), &mut |command| self.link.send(command), self.transport.now());
        if !Arc::ptr_eq(&self.status.load(), self.client.status()) {
            self.status.store(self.client.status().clone());
        }
        for sync in self.syncs.extract_if(.., |sync| sync.mark <= self.client.acknowledged_mark()) {
            _ = sync.reply.send(());
        }
    }

    /// Handles a command from a `Remote`, or `None` if every `Remote` has been dropped.
    fn handle_command(&mut self, command: Option<ClientCommand>) {
        match command {
            Some(ClientCommand::Send(message)) => self.client.send(message),
            Some(ClientCommand::Sync(reply)) => self.syncs.push(PendingSync { mark: self.client.mark(), reply }),
            Some(ClientCommand::Leave(reply)) => {
                self.leave_reply = Some(reply);
                self.client.leave();
            }
            None => self.client.leave(),
        }
    }
}
