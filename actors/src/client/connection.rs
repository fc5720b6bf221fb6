//! The task that keeps a client's session going, over as many connections as it takes.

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
use crate::socket::{broken, hang_up, payload};

const MAX_COMMANDS: usize = 64;
/// The first wait before dialling again, and the longest that it doubles to.
const BACKOFF: (Duration, Duration) = (Duration::from_millis(100), Duration::from_secs(3));
/// A mark is sent again after this long, since a server that is behind may have passed it over.
const MARK_RESEND_INTERVAL: Duration = Duration::from_secs(1);

struct Connection {
    link: Link,
    commands: flume::Receiver<ClientCommand>,
    status: Arc<ArcSwap<Status>>,
    reconciler: Reconciler,
    inbound_queue: InboundQueue,
    world: String,
    avatar: Option<String>,
    last_mark: u32,
    /// Each with the mark that it waits for.
    syncs: Vec<(u32, oneshot::Sender<()>)>,
    /// Whoever has asked to leave, and is told by its being dropped.
    leave_reply: Option<oneshot::Sender<()>>,
}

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
    let reconciler = Reconciler::default();
    let world = greeting.world.clone();
    let (inbound_queue, last_mark, syncs, leave_reply) = Default::default();
    let connection =
        Connection { link, commands, status, reconciler, inbound_queue, world, avatar, last_mark, syncs, leave_reply };
    tokio::spawn(connection.run(dialer, socket, greeting, patience));
    Ok(remote)
}

fn read_world(url: &ServerUrl, text: &str) -> Result<Atlas> {
    let target = url.world();
    Library::atlas_in(&target.url, text, &target)
}

impl Connection {
    async fn run(mut self, dialer: Dialer, mut socket: Socket, mut greeting: Greeting, patience: Option<Duration>) {
        let last = loop {
            let Err(close_reason) = self.run_socket(&mut socket, greeting, &dialer).await;
            self.update_status(|status| status.is_connected = false);
            hang_up(&mut socket, close_reason.clone()).await;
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
        let problem = match last.code {
            CloseReason::DONE => Problem::new(Code::Cancelled, "the session is over"),
            _ => dialer.problem(&last),
        };
        self.update_status(|status| status.ended = Some(problem));
    }

    async fn run_socket(
        &mut self,
        socket: &mut Socket,
        greeting: Greeting,
        dialer: &Dialer,
    ) -> Result<Infallible, CloseReason> {
        let url = dialer.url();
        let patience = dialer.silence_timeout();
        let Greeting { welcome, world, flags, progress, epoch, wire_pose } = greeting;
        self.reconciler.begin(epoch, &wire_pose, welcome.body.speed * welcome.run_factor);
        self.update_status(|status| (status.welcome, status.is_connected) = (welcome, true));
        [FromServer::World(world), FromServer::Flags(flags)]
            .into_iter()
            .try_for_each(|it| self.handle_message(it, url))?;
        self.inbound_queue.push(Command::Credit(SELF, progress.into()));
        if let Some(name) = self.avatar.clone() {
            socket.send(Message::binary(FromClient::Wear(name).encode())).await.map_err(broken)?;
        }
        let link = self.link.clone();
        let mut last_received = Instant::now();
        let mut last_mark_sent = Instant::now() - MARK_RESEND_INTERVAL;
        let mut published = Box::pin(link.published());
        loop {
            let mut outgoing = None;
            let due = self.reconciler.move_history.due();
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
                    payload(message)?.map_or(Ok(()), |bytes| self.handle_message(FromServer::decode(&bytes)?, url))?;
                }
                () = sleep_until(last_mark_sent + MARK_RESEND_INTERVAL), if !self.syncs.is_empty() => outgoing = Some(FromClient::Mark(self.last_mark)),
                () = sleep_until(due.unwrap_or(last_received)), if due.is_some() => {}
                () = sleep_until(last_received + patience) => return Err(silence()),
            }
            self.flush_to_runtime();
            last_mark_sent =
                if matches!(outgoing, Some(FromClient::Mark(_))) { Instant::now() } else { last_mark_sent };
            let messages = self.reconciler.moves(&link.snapshot(), outgoing.is_some()).into_iter().chain(outgoing);
            let messages = self.reconciler.move_history.pace(messages).into_iter();
            let mut messages = futures_util::stream::iter(messages.map(|it| Ok(Message::binary(it.encode()))));
            timeout(patience, socket.send_all(&mut messages)).await.map_err(|_| silence())?.map_err(broken)?;
        }
    }

    /// Goes on with all that needs no server until something is done.
    async fn wait_for<T>(&mut self, work: impl Future<Output = Result<T, CloseReason>>) -> Result<T, CloseReason> {
        let link = self.link.clone();
        let mut work = std::pin::pin!(work);
        loop {
            self.flush_to_runtime();
            // They stay on the trail.
            self.reconciler.moves(&link.snapshot(), false);
            tokio::select! {
                biased;
                outcome = &mut work => return outcome,
                command = self.commands.recv_async() => drop(self.handle_command(command)?),
                outcome = link.published() => outcome.map(|()| self.inbound_queue.reset_send_budget()).map_err(|_| done())?,
            }
        }
    }

    /// What the server is to be told of an order.
    fn handle_command(
        &mut self,
        command: Result<ClientCommand, flume::RecvError>,
    ) -> Result<Option<FromClient>, CloseReason> {
        match command.map_err(|_| done())? {
            ClientCommand::Send(message) => Ok(Some(message)),
            ClientCommand::Sync(reply) => {
                self.last_mark += 1;
                self.syncs.push((self.last_mark, reply));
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
                let move_rejection = through
                    .take_if(|_| via == Via::Correction)
                    .and_then(|move_rejection| serde_json::from_value(move_rejection.into()).ok());
                if let Some(reason) = move_rejection {
                    let space = wire_pose.layer.as_str().into();
                    self.inbound_queue.announce(Event::VisitorCorrected { visitor: SELF, space, reason });
                }
                if let (Via::Portal, Some(connector), Some(me)) =
                    (via, through.clone(), self.link.snapshot().visitor(SELF))
                {
                    let space = me.space.id.clone();
                    let to = wire_pose.layer.as_str().into();
                    self.inbound_queue.announce(Event::PortalSelect { visitor: SELF, space, connector, to });
                }
                self.reconciler.place(epoch, &wire_pose, via, through);
            }
            FromServer::Marked(mark) => {
                self.inbound_queue.reset_send_budget();
                self.flush_to_runtime();
                self.syncs.extract_if(.., |(awaited, _)| *awaited <= mark).for_each(|(_, reply)| _ = reply.send(()));
            }
            message => self.inbound_queue.handle_message(message, &self.status.load().welcome)?,
        }
        Ok(())
    }

    /// Gives the runtime what is waiting for it, once it has a world and a visitor to apply that to.
    fn flush_to_runtime(&mut self) {
        let snapshot = self.link.snapshot();
        if snapshot.visitor(SELF).is_some() {
            self.reconciler
                .teleport_command(&snapshot)
                .into_iter()
                .for_each(|command| self.inbound_queue.push(command));
            self.inbound_queue.deliver(&self.link);
        }
        if self.status.load().bound_for.as_ref() != self.reconciler.bound_for() {
            self.update_status(|status| status.bound_for = self.reconciler.bound_for().cloned());
        }
    }

    /// Nobody else writes it.
    fn update_status(&self, change: impl FnOnce(&mut Status)) {
        let mut status = Status::clone(&self.status.load());
        change(&mut status);
        self.status.store(status.into());
    }
}

async fn redial(dialer: &Dialer, patience: Option<Duration>) -> Result<(Socket, Greeting), CloseReason> {
    let began = Instant::now();
    let mut wait = BACKOFF.0;
    // A whole room is lost at once, and should not come back at once.
    let mut random = fastrand::Rng::with_seed(std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), ()));
    loop {
        sleep(wait.mul_f64(0.5 + random.f64() / 2.0)).await;
        dialer.servers.fail_over();
        match dialer.dial().await {
            Err(close_reason)
                if close_reason.may_pass() && patience.is_none_or(|patience| began.elapsed() < patience) =>
            {
                wait = (2 * wait).min(BACKOFF.1);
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
