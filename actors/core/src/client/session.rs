//! [`Client`], the state machine of a client's session with a server. It relays between a [`Connection`] and the
//! client's runtime, and keeps track of what the server has acknowledged.

use std::sync::Arc;
use std::time::Duration;

use enfilade_assets::{Library, suggest};
use enfilade_messages::atlas::Atlas;
use enfilade_messages::command::Command;
use enfilade_messages::definition::Target;
use enfilade_messages::event::Event;
use enfilade_messages::passage::Via;
use enfilade_messages::snapshot::Snapshot;
use enfilade_messages::wire::{CloseReason, FromClient, FromServer};
use enfilade_messages::{Code, Problem, Result};

use super::inbound_queue::InboundQueue;
use super::reconciler::Reconciler;
use super::{Action, Connection, ConnectionEvent, Greeting, Input, SELF, Status};

/// An unanswered mark is sent again after this long, since a server that is behind may have skipped it.
const MARK_RESEND_INTERVAL: Duration = Duration::from_secs(1);

/// A client's session with a server, through any number of reconnections.
///
/// A driver repeats these steps until the status has `ended`.
///
/// 1. It calls [`Self::update`], and only then reads [`Self::status`] and [`Self::acknowledged_mark`].
/// 2. It carries out the next [action](Self::poll_action), if there is one. Otherwise it waits for the transport, the
///    runtime's next snapshot, the host, or the time that [`Self::wake_at`] gives.
/// 3. It reports what happened, with [`Self::handle`], [`Self::on_published`], [`Self::send`], [`Self::mark`] or
///    [`Self::leave`].
pub struct Client {
    connection: Connection,
    status: Arc<Status>,
    reconciler: Reconciler,
    inbound_queue: InboundQueue,
    /// The host's messages since the last update.
    outgoing: Vec<FromClient>,
    /// Where the world's file counts as being, whichever server is in use.
    target: Target,
    /// The text of the world's file, as the server last sent it.
    world: String,
    avatar: Option<String>,
    last_mark: u32,
    acknowledged_mark: u32,
    /// When the last mark is to be sent again, if it has not been acknowledged by then.
    mark_resend_at: Duration,
}

impl Client {
    /// Starts a session on a connection that has just yielded `greeting`. The world's relative URLs are resolved
    /// against `target`. Fails if the world cannot be read, or has no such avatar.
    pub fn new(
        connection: Connection,
        greeting: Greeting,
        target: Target,
        avatar: Option<String>,
        now: Duration,
    ) -> Result<Self> {
        let atlas = read_world(&target, &greeting.world)?;
        if let Some(name) = avatar.as_ref().filter(|name| !atlas.avatars.contains_key(*name)) {
            let advice = suggest(name, atlas.avatars.keys().map(String::as_str));
            return Err(Problem::new(Code::Dangling, format!("this world has no avatar {name:?}; {advice}")));
        }
        let welcome = greeting.welcome.clone();
        let status = Status { welcome, atlas: atlas.into(), is_connected: true, bound_for: None, ended: None };
        let mut client = Self {
            connection,
            status: status.into(),
            reconciler: Reconciler::default(),
            inbound_queue: InboundQueue::default(),
            outgoing: Vec::new(),
            target,
            world: greeting.world.clone(),
            avatar,
            last_mark: 0,
            acknowledged_mark: 0,
            mark_resend_at: now,
        };
        // The driver has been starting the runtime since the greeting, and not listening.
        client.connection.restart_silence_timer(now);
        if let Err(reason) = client.on_greeted(greeting, now) {
            client.connection.fail(reason, now);
        }
        Ok(client)
    }

    /// The session's state. A change makes a new `Arc` if the old one has been cloned.
    pub fn status(&self) -> &Arc<Status> {
        &self.status
    }

    /// The number of the latest [mark](Self::mark) that the server has echoed, or 0.
    pub fn acknowledged_mark(&self) -> u32 {
        self.acknowledged_mark
    }

    /// Takes the next thing for the driver to do.
    pub fn poll_action(&mut self) -> Option<Action> {
        self.connection.poll_action()
    }

    /// When the driver must report [`Input::Timer`].
    pub fn wake_at(&self) -> Option<Duration> {
        let move_resend_at = self.reconciler.move_history.due().filter(|_| self.connection.is_open());
        [self.connection.wake_at(), self.mark_due(), move_resend_at].into_iter().flatten().min()
    }

    /// Handles one input from the transport or the timer. `snapshot` is the runtime's latest.
    pub fn handle(&mut self, input: Input, snapshot: &Snapshot, now: Duration) {
        if input == Input::Timer && self.mark_due().is_some_and(|due| due <= now) {
            self.send(FromClient::Mark(self.last_mark));
        }
        let handled = match self.connection.handle(input, now) {
            Some(ConnectionEvent::Greeted(greeting)) => {
                self.inbound_queue.announce(Event::SessionResumed);
                self.on_greeted(*greeting, now)
            }
            Some(ConnectionEvent::Message(message)) => self.on_message(message, snapshot),
            Some(ConnectionEvent::Lost(reason)) => {
                self.inbound_queue.announce(Event::SessionLost { reason: reason.reason });
                self.inbound_queue.forget_peers();
                Ok(())
            }
            Some(ConnectionEvent::Ended(reason)) => return self.on_ended(&reason),
            None => Ok(()),
        };
        if let Err(reason) = handled {
            self.connection.fail(reason, now);
        }
    }

    /// Notes that the runtime has published a snapshot, and so has room for more commands.
    pub fn on_published(&mut self) {
        self.inbound_queue.reset_send_budget();
    }

    /// Sends a message at the next update, or drops it then if no server is connected.
    pub fn send(&mut self, message: FromClient) {
        self.outgoing.push(message);
    }

    /// Sends a mark, and returns its number. A mark is a barrier: the server echoes it once it has handled all that
    /// came before it. The latest is repeated until then, even through a reconnection.
    pub fn mark(&mut self) -> u32 {
        self.last_mark += 1;
        self.send(FromClient::Mark(self.last_mark));
        self.last_mark
    }

    /// Ends the session, once any open socket has been closed.
    pub fn leave(&mut self) {
        if let Some(ConnectionEvent::Ended(reason)) = self.connection.leave() {
            self.on_ended(&reason);
        }
    }

    /// Gives the runtime the commands that are due, and queues the visitor's moves and the host's messages for the
    /// server. `send_to_runtime` returns false if it refuses a command, which is then offered again later.
    pub fn update(&mut self, snapshot: &Snapshot, send_to_runtime: &mut dyn FnMut(Command) -> bool, now: Duration) {
        if self.status.ended.is_some() {
            return;
        }
        // Commands wait until the runtime has a world and a visitor to apply them to.
        if snapshot.visitor(SELF).is_some() {
            if let Some(command) = self.reconciler.teleport_command(snapshot) {
                self.inbound_queue.push(command);
            }
            self.inbound_queue.deliver(send_to_runtime);
        }
        let is_connected = self.connection.is_open();
        let bound_for = self.reconciler.bound_for();
        if self.status.is_connected != is_connected || self.status.bound_for.as_ref() != bound_for {
            let status = Arc::make_mut(&mut self.status);
            status.is_connected = is_connected;
            status.bound_for = bound_for.cloned();
        }
        let outgoing = std::mem::take(&mut self.outgoing);
        if !is_connected {
            // The moves cannot be sent now, but this adds them to the history, from which they are resent.
            self.reconciler.moves(snapshot, false);
            return;
        }
        if outgoing.iter().any(|message| matches!(message, FromClient::Mark(_))) {
            self.mark_resend_at = now + MARK_RESEND_INTERVAL;
        }
        // Any other message goes after the latest move, so that the server handles it where the visitor now is.
        let moves = self.reconciler.moves(snapshot, !outgoing.is_empty());
        let ready = self.reconciler.move_history.pace(moves.into_iter().chain(outgoing), now);
        self.connection.transmit(&ready);
    }

    fn mark_due(&self) -> Option<Duration> {
        (self.connection.is_open() && self.acknowledged_mark < self.last_mark).then_some(self.mark_resend_at)
    }

    /// Starts to use a new socket. An error means that it must be closed.
    fn on_greeted(&mut self, greeting: Greeting, now: Duration) -> Result<(), CloseReason> {
        let Greeting { welcome, world, flags, progress, epoch, wire_pose } = greeting;
        self.reconciler.begin(epoch, &wire_pose, welcome.body.speed * welcome.run_factor, now);
        Arc::make_mut(&mut self.status).welcome = welcome;
        // The world, the flags and the visitor's progress may all have changed while the client was disconnected.
        self.on_world(world)?;
        self.inbound_queue.handle_message(FromServer::Flags(flags), &self.status.welcome)?;
        self.inbound_queue.push(Command::MergeProgress(SELF, progress.into()));
        if let Some(name) = self.avatar.clone() {
            self.connection.transmit(&[FromClient::Wear(name)]);
        }
        // A mark that is left over from the last socket is sent again at once.
        self.mark_resend_at = now;
        Ok(())
    }

    /// Handles a message that follows the greeting. An error means that the socket must be closed.
    fn on_message(&mut self, message: FromServer, snapshot: &Snapshot) -> Result<(), CloseReason> {
        match message {
            FromServer::World(text) => self.on_world(text)?,
            FromServer::Place { epoch, wire_pose, via, mut through } => {
                // In a correction, `through` holds the reason why a move was rejected, and not a connector's id.
                let rejection_name = through.take_if(|_| via == Via::Correction);
                if let Some(reason) = rejection_name.and_then(|name| serde_json::from_value(name.into()).ok()) {
                    let space = wire_pose.layer.as_str().into();
                    self.inbound_queue.announce(Event::VisitorCorrected { visitor: SELF, space, reason });
                }
                if via == Via::Portal
                    && let Some(connector) = through.clone()
                    && let Some(me) = snapshot.visitor(SELF)
                {
                    let space = me.space.id.clone();
                    let to = wire_pose.layer.as_str().into();
                    self.inbound_queue.announce(Event::PortalSelect { visitor: SELF, space, connector, to });
                }
                self.reconciler.place(epoch, &wire_pose, via, through);
            }
            FromServer::Marked(mark) => {
                // With a new budget, the next update gives the runtime the answers that came before the echo.
                self.inbound_queue.reset_send_budget();
                self.acknowledged_mark = mark.clamp(self.acknowledged_mark, self.last_mark);
            }
            message => self.inbound_queue.handle_message(message, &self.status.welcome)?,
        }
        Ok(())
    }

    fn on_world(&mut self, text: String) -> Result<(), CloseReason> {
        if text != self.world {
            let atlas = read_world(&self.target, &text)
                .map_err(|problem| CloseReason::new(CloseReason::MALFORMED, problem.message))?;
            self.inbound_queue.push(Command::Revise(Box::new(atlas.clone())));
            Arc::make_mut(&mut self.status).atlas = atlas.into();
            self.world = text;
        }
        Ok(())
    }

    fn on_ended(&mut self, reason: &CloseReason) {
        let problem = match reason.code {
            CloseReason::DONE => Problem::new(Code::Cancelled, "the session is over"),
            _ => self.connection.problem(reason),
        };
        let status = Arc::make_mut(&mut self.status);
        status.is_connected = false;
        status.ended = Some(problem);
    }
}

fn read_world(target: &Target, text: &str) -> Result<Atlas> {
    Library::atlas_in(&target.url, text, target)
}
