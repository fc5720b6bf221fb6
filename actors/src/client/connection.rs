//! The task that runs a client's session. It relays messages between the WebSocket and the runtime, and reconnects with
//! backoff when the socket is lost.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use arc_swap::ArcSwap;
use enfilade_assets::{Library, suggest};
use enfilade_messages::atlas::Atlas;
use enfilade_messages::command::Command;
use enfilade_messages::event::Event;
use enfilade_messages::passage::Via;
use enfilade_messages::wire::{CloseReason, FromClient, FromServer};
use enfilade_messages::{Code, Problem, Result};
use futures_util::{SinkExt, StreamExt};
use tokio::sync::oneshot;
use tokio::time::{Instant, sleep, sleep_until, timeout};
use tokio_tungstenite::tungstenite::Message;

use super::dial::{Dialer, Greeting, Socket};
use super::inbound_queue::InboundQueue;
use super::reconciler::Reconciler;
use super::remote::ClientCommand;
use super::{Admin, Remote, SELF, ServerUrl, Status};
use crate::Link;
use crate::socket::{close_gracefully, close_reason_for, payload};

const MAX_COMMANDS: usize = 64;
/// The first wait before reconnecting. It doubles after each failure, up to `MAX_BACKOFF`.
const MIN_BACKOFF: Duration = Duration::from_millis(100);
const MAX_BACKOFF: Duration = Duration::from_secs(3);
/// An unanswered mark is sent again after this long, since a server that is behind may have skipped it.
const MARK_RESEND_INTERVAL: Duration = Duration::from_secs(1);

struct Connection {
    link: Link,
    commands: flume::Receiver<ClientCommand>,
    status: Arc<ArcSwap<Status>>,
    reconciler: Reconciler,
    inbound_queue: InboundQueue,
    /// The text of the world's file, as the server last sent it.
    world: String,
    avatar: Option<String>,
    /// The number of the latest mark. A mark is a barrier: the server echoes it once it has handled all that came
    /// before it.
    last_mark: u32,
    syncs: Vec<PendingSync>,
    /// The reply to `Remote::leave`, which returns when this is dropped with the task.
    leave_reply: Option<oneshot::Sender<()>>,
}

/// A call of `Remote::sync` that is waiting for the server to echo its mark.
struct PendingSync {
    mark: u32,
    reply: oneshot::Sender<()>,
}

/// Spawns the session's task on a socket that has been greeted, and returns the handle to it.
pub(super) fn start(
    link: Link,
    dialer: Dialer,
    socket: Socket,
    greeting: Greeting,
    patience: Option<Duration>,
    avatar: Option<String>,
) -> Result<Remote> {
    let welcome = greeting.welcome.clone();
    let atlas = read_world(dialer.url(), &greeting.world)?;
    if let Some(name) = avatar.as_ref().filter(|name| !atlas.avatars.contains_key(*name)) {
        let advice = suggest(name, atlas.avatars.keys().map(String::as_str));
        return Err(Problem::new(Code::Dangling, format!("this world has no avatar {name:?}; {advice}")));
    }
    let status = Status { welcome, atlas: atlas.into(), is_connected: true, bound_for: None, ended: None };
    let (sender, commands) = flume::bounded(MAX_COMMANDS);
    let status = Arc::new(ArcSwap::from_pointee(status));
    let remote =
        Remote { link: link.clone(), commands: sender, status: status.clone(), admin: Admin(dialer.servers.clone()) };
    let connection = Connection {
        link,
        commands,
        status,
        reconciler: Reconciler::default(),
        inbound_queue: InboundQueue::default(),
        world: greeting.world.clone(),
        avatar,
        last_mark: 0,
        syncs: Vec::new(),
        leave_reply: None,
    };
    tokio::spawn(connection.run(dialer, socket, greeting, patience));
    Ok(remote)
}

fn read_world(url: &ServerUrl, text: &str) -> Result<Atlas> {
    let target = url.world();
    Library::atlas_in(&target.url, text, &target)
}

impl Connection {
    /// Runs one socket after another, until one closes for a final reason or reconnecting fails.
    async fn run(mut self, dialer: Dialer, mut socket: Socket, mut greeting: Greeting, patience: Option<Duration>) {
        let final_reason = loop {
            let Err(close_reason) = self.run_socket(&mut socket, greeting, &dialer).await;
            self.update_status(|status| status.is_connected = false);
            close_gracefully(&mut socket, close_reason.clone()).await;
            if !close_reason.may_pass() {
                break close_reason;
            }
            self.inbound_queue.announce(Event::SessionLost { reason: close_reason.reason });
            self.inbound_queue.forget_peers();
            (socket, greeting) = match self.wait_for(redial(&dialer, patience)).await {
                Ok(connected) => connected,
                Err(close_reason) => break close_reason,
            };
            self.inbound_queue.announce(Event::SessionResumed);
        };
        let problem = match final_reason.code {
            CloseReason::DONE => Problem::new(Code::Cancelled, "the session is over"),
            _ => dialer.problem(&final_reason),
        };
        self.update_status(|status| status.ended = Some(problem));
    }

    /// Relays messages over one socket until it fails or the session ends, and returns the reason as an error.
    async fn run_socket(
        &mut self,
        socket: &mut Socket,
        greeting: Greeting,
        dialer: &Dialer,
    ) -> Result<Infallible, CloseReason> {
        let url = dialer.url();
        let silence_timeout = dialer.silence_timeout();
        let Greeting { welcome, world, flags, progress, epoch, wire_pose } = greeting;
        self.reconciler.begin(epoch, &wire_pose, welcome.body.speed * welcome.run_factor);
        self.update_status(|status| {
            status.welcome = welcome;
            status.is_connected = true;
        });
        // The world, the flags and the visitor's progress may all have changed while the client was disconnected.
        self.handle_message(FromServer::World(world), url)?;
        self.handle_message(FromServer::Flags(flags), url)?;
        self.inbound_queue.push(Command::MergeProgress(SELF, progress.into()));
        if let Some(name) = self.avatar.clone() {
            socket.send(Message::binary(FromClient::Wear(name).encode())).await.map_err(close_reason_for)?;
        }
        let link = self.link.clone();
        let mut last_received = Instant::now();
        // This starts in the past, so that a sync left over from the last socket is sent again at once.
        let mut last_mark_sent = Instant::now() - MARK_RESEND_INTERVAL;
        let mut published = Box::pin(link.published());
        loop {
            let mut outgoing = None;
            let resend_due = self.reconciler.move_history.due();
            tokio::select! {
                biased;
                outcome = &mut published => {
                    outcome.map_err(|_| done())?;
                    published.set(link.published());
                    self.inbound_queue.reset_send_budget();
                }
                command = self.commands.recv_async() => outgoing = self.handle_command(command)?,
                message = socket.next() => {
                    last_received = Instant::now();
                    if let Some(bytes) = payload(message)? {
                        self.handle_message(FromServer::decode(&bytes)?, url)?;
                    }
                }
                () = sleep_until(last_mark_sent + MARK_RESEND_INTERVAL), if !self.syncs.is_empty() => {
                    outgoing = Some(FromClient::Mark(self.last_mark));
                }
                () = sleep_until(resend_due.unwrap_or(last_received)), if resend_due.is_some() => {}
                () = sleep_until(last_received + silence_timeout) => return Err(silence()),
            }
            self.flush_to_runtime();
            if matches!(outgoing, Some(FromClient::Mark(_))) {
                last_mark_sent = Instant::now();
            }
            // Any other message goes after the latest move, so that the server handles it where the visitor now is.
            let moves = self.reconciler.moves(&link.snapshot(), outgoing.is_some());
            let ready = self.reconciler.move_history.pace(moves.into_iter().chain(outgoing));
            let mut messages =
                futures_util::stream::iter(ready.into_iter().map(|message| Ok(Message::binary(message.encode()))));
            timeout(silence_timeout, socket.send_all(&mut messages))
                .await
                .map_err(|_| silence())?
                .map_err(close_reason_for)?;
        }
    }

    /// Waits for `work` while disconnected, and meanwhile keeps serving the runtime and the `Remote`. Messages for the
    /// server are dropped.
    async fn wait_for<T>(&mut self, work: impl Future<Output = Result<T, CloseReason>>) -> Result<T, CloseReason> {
        let link = self.link.clone();
        let mut work = std::pin::pin!(work);
        loop {
            self.flush_to_runtime();
            // The moves cannot be sent now, but this adds them to the history, from which they are resent.
            self.reconciler.moves(&link.snapshot(), false);
            tokio::select! {
                biased;
                outcome = &mut work => return outcome,
                command = self.commands.recv_async() => drop(self.handle_command(command)?),
                outcome = link.published() => outcome.map(|()| self.inbound_queue.reset_send_budget()).map_err(|_| done())?,
            }
        }
    }

    /// Handles a command from the `Remote`, and returns the message to send to the server. An error ends the session.
    fn handle_command(
        &mut self,
        command: Result<ClientCommand, flume::RecvError>,
    ) -> Result<Option<FromClient>, CloseReason> {
        match command.map_err(|_| done())? {
            ClientCommand::Send(message) => Ok(Some(message)),
            ClientCommand::Sync(reply) => {
                self.last_mark += 1;
                self.syncs.push(PendingSync { mark: self.last_mark, reply });
                Ok(Some(FromClient::Mark(self.last_mark)))
            }
            ClientCommand::Leave(reply) => {
                self.leave_reply = Some(reply);
                Err(done())
            }
        }
    }

    fn handle_message(&mut self, message: FromServer, url: &ServerUrl) -> Result<(), CloseReason> {
        match message {
            FromServer::World(text) if text != self.world => {
                let atlas = read_world(url, &text)
                    .map_err(|problem| CloseReason::new(CloseReason::MALFORMED, problem.message))?;
                self.inbound_queue.push(Command::Revise(Box::new(atlas.clone())));
                self.update_status(|status| status.atlas = atlas.into());
                self.world = text;
            }
            FromServer::Place { epoch, wire_pose, via, mut through } => {
                // In a correction, `through` holds the reason why a move was rejected, and not a connector's id.
                let rejection_name = through.take_if(|_| via == Via::Correction);
                if let Some(reason) = rejection_name.and_then(|name| serde_json::from_value(name.into()).ok()) {
                    let space = wire_pose.layer.as_str().into();
                    self.inbound_queue.announce(Event::VisitorCorrected { visitor: SELF, space, reason });
                }
                if via == Via::Portal
                    && let Some(connector) = through.clone()
                    && let Some(me) = self.link.snapshot().visitor(SELF)
                {
                    let space = me.space.id.clone();
                    let to = wire_pose.layer.as_str().into();
                    self.inbound_queue.announce(Event::PortalSelect { visitor: SELF, space, connector, to });
                }
                self.reconciler.place(epoch, &wire_pose, via, through);
            }
            FromServer::Marked(mark) => {
                // The server's earlier answers go to the runtime before `sync` returns.
                self.inbound_queue.reset_send_budget();
                self.flush_to_runtime();
                for sync in self.syncs.extract_if(.., |sync| sync.mark <= mark) {
                    _ = sync.reply.send(());
                }
            }
            message => self.inbound_queue.handle_message(message, &self.status.load().welcome)?,
        }
        Ok(())
    }

    /// Sends queued commands and any pending teleport to the runtime, once it has a world and a visitor to apply them
    /// to.
    fn flush_to_runtime(&mut self) {
        let snapshot = self.link.snapshot();
        if snapshot.visitor(SELF).is_some() {
            if let Some(command) = self.reconciler.teleport_command(&snapshot) {
                self.inbound_queue.push(command);
            }
            self.inbound_queue.deliver(&self.link);
        }
        if self.status.load().bound_for.as_ref() != self.reconciler.bound_for() {
            self.update_status(|status| status.bound_for = self.reconciler.bound_for().cloned());
        }
    }

    /// Changes the shared status. Only this task writes it, so the load and the store cannot race.
    fn update_status(&self, change: impl FnOnce(&mut Status)) {
        let mut status = Status::clone(&self.status.load());
        change(&mut status);
        self.status.store(status.into());
    }
}

/// Reconnects with exponential backoff, until a server accepts, one refuses for good, or `patience` runs out.
async fn redial(dialer: &Dialer, patience: Option<Duration>) -> Result<(Socket, Greeting), CloseReason> {
    let began = Instant::now();
    let mut wait = MIN_BACKOFF;
    // All of a room's clients are disconnected together, so jitter keeps them from reconnecting together.
    let mut random = fastrand::Rng::with_seed(std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), ()));
    loop {
        sleep(wait.mul_f64(0.5 + random.f64() / 2.0)).await;
        dialer.servers.fail_over();
        match dialer.dial().await {
            Err(close_reason)
                if close_reason.may_pass() && patience.is_none_or(|patience| began.elapsed() < patience) =>
            {
                wait = (2 * wait).min(MAX_BACKOFF);
            }
            outcome => return outcome,
        }
    }
}

fn done() -> CloseReason {
    CloseReason::new(CloseReason::DONE, "")
}

fn silence() -> CloseReason {
    CloseReason::new(CloseReason::SILENT, "the server has said nothing for too long")
}
