//! [`Connection`], the state machine that keeps a client connected: the handshake, the encoding of messages, the
//! timeout on a silent server, and reconnection with backoff and failover.

use std::collections::VecDeque;
use std::time::Duration;

use enfilade_messages::wire::{CloseReason, FromClient, FromServer, Hello, MAX_NAME_CHARS, VERSION, tidy};
use enfilade_messages::{Code, Problem, Result};

use super::Greeting;

/// How long a server may be silent before it counts as lost. A server pings every second.
const SILENCE_TIMEOUT: Duration = Duration::from_secs(10);
/// The shorter limit that applies when there is another server to fail over to.
const FAILOVER_SILENCE_TIMEOUT: Duration = Duration::from_secs(4);
/// How long a server may take to send its greeting. It may have to load the room first.
const GREETING_TIMEOUT: Duration = Duration::from_secs(120);
/// The first wait before reconnecting. It doubles after each failure, up to `MAX_BACKOFF`.
const MIN_BACKOFF: Duration = Duration::from_millis(100);
const MAX_BACKOFF: Duration = Duration::from_secs(3);

/// A connection to one of a world's servers, over one socket after another.
///
/// At first each server is tried once. After a greeting, a lost socket is replaced until a server refuses for good or
/// the patience runs out. After each call of [`Self::handle`], carry out every [action](Self::poll_action).
pub struct Connection {
    state: State,
    actions: VecDeque<Action>,
    hello: Hello,
    servers: Vec<String>,
    /// The index of the server that is in use, or being tried.
    server: usize,
    /// How many servers have yet to be tried before the next backoff.
    untried_servers: usize,
    /// The backoff of the latest reconnection, or `None` until a socket has been lost.
    backoff: Option<Backoff>,
    patience: Option<Duration>,
    random: fastrand::Rng,
}

/// Whom a [`Connection`] connects to, and as whom.
#[derive(Clone, Default)]
pub struct ConnectionOptions {
    /// The servers' names, as errors are to show them, in the order in which they are tried.
    pub servers: Vec<String>,
    /// The room's name; empty for the main room.
    pub room: String,
    /// An invitation, or the admin token.
    pub token: Option<String>,
    /// The visitor's secret, of 16 to 128 bytes.
    pub secret: String,
    /// The visitor's display name.
    pub name: String,
    /// How long to keep trying to reconnect; by default, for ever.
    pub patience: Option<Duration>,
    /// The seed of the backoff's jitter, which should differ between clients.
    pub jitter_seed: u64,
}

/// What a driver is to do with its transport.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// Start to open a socket, and report [`Input::Opened`] or [`Input::Failed`] later.
    Connect {
        /// An index into [`ConnectionOptions::servers`].
        server: usize,
    },
    /// Send some messages in order.
    Transmit {
        /// The bytes of each message.
        messages: Vec<Vec<u8>>,
        /// How long sending may block before the driver reports [`Input::TransmitTimedOut`].
        timeout: Duration,
    },
    /// Close the socket, tell the server why, and report [`Input::Closed`].
    Close(CloseReason),
    /// Drop the socket, or the attempt to open one, and report nothing more of it.
    Abort,
}

/// What a driver reports of its transport and its timer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Input {
    /// The socket has opened.
    Opened,
    /// A message has come.
    Received(Vec<u8>),
    /// A ping, or another sign of life that is no message, has come.
    Heartbeat,
    /// The socket could not be opened, has broken, or was closed by the server.
    Failed(CloseReason),
    /// An [`Action::Transmit`] took too long.
    TransmitTimedOut,
    /// An [`Action::Close`] is complete.
    Closed,
    /// The time that `wake_at` gave has come. Report any waiting message first, or a live server may count as silent.
    Timer,
}

/// What a [`Connection`] tells its owner.
pub enum ConnectionEvent {
    /// A server has accepted the visitor.
    Greeted(Box<Greeting>),
    /// The server has sent a message after its greeting.
    Message(FromServer),
    /// The socket is lost, and another will be opened.
    Lost(CloseReason),
    /// The connection has ended for good.
    Ended(CloseReason),
}

enum State {
    Connecting { deadline: Duration },
    AwaitingGreeting { deadline: Duration, messages: Vec<FromServer> },
    Open { last_received: Duration },
    Closing(CloseReason),
    BackingOff { until: Duration },
    Ended,
}

#[derive(Clone, Copy)]
struct Backoff {
    lost_at: Duration,
    /// The longest that the latest wait could be, before jitter shortened it.
    wait: Duration,
}

impl Connection {
    /// Starts to connect to the first server.
    pub fn new(options: ConnectionOptions, now: Duration) -> Result<Self> {
        let ConnectionOptions { servers, room, token, secret, name, patience, jitter_seed } = options;
        if !(16..=128).contains(&secret.len()) {
            return Err(Problem::new(Code::Setting, "a visitor's secret must have from 16 to 128 bytes"));
        }
        if servers.is_empty() {
            return Err(Problem::new(Code::Setting, "a client needs at least one server"));
        }
        let name = tidy(&name, MAX_NAME_CHARS);
        let mut connection = Self {
            state: State::Ended,
            actions: VecDeque::new(),
            hello: Hello { version: VERSION, secret, name, room, token: token.unwrap_or_default() },
            server: 0,
            untried_servers: servers.len(),
            servers,
            backoff: None,
            patience,
            random: fastrand::Rng::with_seed(jitter_seed),
        };
        connection.connect(now);
        Ok(connection)
    }

    /// Takes the next thing for the driver to do.
    pub fn poll_action(&mut self) -> Option<Action> {
        self.actions.pop_front()
    }

    /// When the driver must report [`Input::Timer`].
    pub fn wake_at(&self) -> Option<Duration> {
        match self.state {
            State::Connecting { deadline } | State::AwaitingGreeting { deadline, .. } => Some(deadline),
            State::Open { last_received } => Some(last_received + self.silence_timeout()),
            State::BackingOff { until } => Some(until),
            State::Closing(_) | State::Ended => None,
        }
    }

    /// Handles one input. An input that makes no sense in the current state is ignored.
    pub fn handle(&mut self, input: Input, now: Duration) -> Option<ConnectionEvent> {
        match input {
            Input::Opened => {
                if matches!(self.state, State::Connecting { .. }) {
                    self.state = State::AwaitingGreeting { deadline: now + GREETING_TIMEOUT, messages: Vec::new() };
                    self.transmit(&[FromClient::Hello(self.hello.clone())]);
                }
                None
            }
            Input::Received(bytes) => match FromServer::decode(&bytes) {
                Ok(message) => self.on_message(message, now),
                Err(reason) => self.fail(reason, now),
            },
            Input::Heartbeat => {
                self.restart_silence_timer(now);
                None
            }
            Input::Failed(reason) => self.fail(reason, now),
            Input::TransmitTimedOut => self.fail(silence(), now),
            Input::Closed => self.on_closed(now),
            Input::Timer => self.on_timer(now),
        }
    }

    /// The error to show a user when a session ends, or cannot start, for this reason.
    pub fn problem(&self, reason: &CloseReason) -> Problem {
        let is_lost = reason.may_pass() && reason.code != CloseReason::FULL;
        Problem::new(if is_lost { Code::Unreachable } else { Code::Denied }, &reason.reason)
            .in_file(&self.servers[self.server])
    }

    pub(super) fn is_open(&self) -> bool {
        matches!(self.state, State::Open { .. })
    }

    pub(super) fn transmit(&mut self, messages: &[FromClient]) {
        if !messages.is_empty() {
            let messages = messages.iter().map(FromClient::encode).collect();
            self.actions.push_back(Action::Transmit { messages, timeout: self.silence_timeout() });
        }
    }

    pub(super) fn restart_silence_timer(&mut self, now: Duration) {
        if let State::Open { last_received } = &mut self.state {
            *last_received = now;
        }
    }

    /// Ends the connection because the client is leaving. An open socket is closed first.
    pub(super) fn leave(&mut self) -> Option<ConnectionEvent> {
        let done = CloseReason::new(CloseReason::DONE, "");
        match &mut self.state {
            State::Open { .. } => self.close(done),
            State::Closing(reason) if reason.may_pass() => *reason = done,
            State::Closing(_) | State::Ended => {}
            State::Connecting { .. } | State::AwaitingGreeting { .. } | State::BackingOff { .. } => {
                self.actions = VecDeque::from([Action::Abort]);
                return Some(self.end(done));
            }
        }
        None
    }

    /// Gives up the current socket, with whatever has yet to be sent on it.
    pub(super) fn fail(&mut self, reason: CloseReason, now: Duration) -> Option<ConnectionEvent> {
        match self.state {
            State::Open { .. } => {
                self.actions.clear();
                self.close(reason);
                None
            }
            State::Connecting { .. } | State::AwaitingGreeting { .. } => {
                self.actions = VecDeque::from([Action::Abort]);
                self.retry(reason, now)
            }
            State::Closing(_) | State::BackingOff { .. } | State::Ended => None,
        }
    }

    fn on_message(&mut self, message: FromServer, now: Duration) -> Option<ConnectionEvent> {
        match &mut self.state {
            State::Open { last_received } => {
                *last_received = now;
                Some(ConnectionEvent::Message(message))
            }
            // A newer server's greeting may include kinds of message that this client does not know.
            State::AwaitingGreeting { messages, .. } if message != FromServer::Unknown => {
                messages.push(message);
                if messages.len() < Greeting::MESSAGES {
                    return None;
                }
                match Greeting::from_messages(std::mem::take(messages)) {
                    Ok(greeting) => {
                        self.state = State::Open { last_received: now };
                        Some(ConnectionEvent::Greeted(Box::new(greeting)))
                    }
                    Err(reason) => self.fail(reason, now),
                }
            }
            _ => None,
        }
    }

    fn on_closed(&mut self, now: Duration) -> Option<ConnectionEvent> {
        let State::Closing(reason) = &self.state else { return None };
        let reason = reason.clone();
        if !reason.may_pass() {
            return Some(self.end(reason));
        }
        self.back_off(Backoff { lost_at: now, wait: MIN_BACKOFF }, now);
        Some(ConnectionEvent::Lost(reason))
    }

    fn on_timer(&mut self, now: Duration) -> Option<ConnectionEvent> {
        if self.wake_at().is_none_or(|wake_at| now < wake_at) {
            return None;
        }
        match self.state {
            State::BackingOff { .. } => {
                self.untried_servers = self.servers.len();
                self.fail_over(now);
                None
            }
            State::Open { .. } => self.fail(silence(), now),
            _ => self.fail(CloseReason::new(CloseReason::SILENT, "the server did not answer in time"), now),
        }
    }

    /// Decides what follows a failed attempt to connect: the next server, a backoff, or the end.
    fn retry(&mut self, reason: CloseReason, now: Duration) -> Option<ConnectionEvent> {
        if !reason.may_pass() {
            return Some(self.end(reason));
        }
        if self.untried_servers > 0 {
            self.fail_over(now);
            return None;
        }
        match self.backoff {
            Some(Backoff { lost_at, wait }) if self.patience.is_none_or(|most| now.saturating_sub(lost_at) < most) => {
                self.back_off(Backoff { lost_at, wait: (2 * wait).min(MAX_BACKOFF) }, now);
                None
            }
            _ => Some(self.end(reason)),
        }
    }

    fn back_off(&mut self, backoff: Backoff, now: Duration) {
        // All of a room's clients are disconnected together, so jitter keeps them from reconnecting together.
        let wait = backoff.wait.mul_f64(0.5 + self.random.f64() / 2.0);
        self.backoff = Some(backoff);
        self.state = State::BackingOff { until: now + wait };
    }

    fn fail_over(&mut self, now: Duration) {
        self.server = (self.server + 1) % self.servers.len();
        self.connect(now);
    }

    fn connect(&mut self, now: Duration) {
        self.untried_servers -= 1;
        self.state = State::Connecting { deadline: now + self.silence_timeout() };
        self.actions.push_back(Action::Connect { server: self.server });
    }

    fn close(&mut self, reason: CloseReason) {
        self.actions.push_back(Action::Close(reason.clone()));
        self.state = State::Closing(reason);
    }

    fn end(&mut self, reason: CloseReason) -> ConnectionEvent {
        self.state = State::Ended;
        ConnectionEvent::Ended(reason)
    }

    fn silence_timeout(&self) -> Duration {
        if self.servers.len() > 1 { FAILOVER_SILENCE_TIMEOUT } else { SILENCE_TIMEOUT }
    }
}

fn silence() -> CloseReason {
    CloseReason::new(CloseReason::SILENT, "the server has said nothing for too long")
}
