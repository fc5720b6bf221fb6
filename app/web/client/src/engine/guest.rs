//! Drives the client's state machines over the worker's WebSocket.

use std::cell::RefCell;
use std::pin::Pin;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use enfilade_core::Link;
use enfilade_core::agent::Session;
use enfilade_core::client::{
    Action, Client, Connection, ConnectionEvent, ConnectionOptions, Greeting, Input, Recipient, Status,
};
use enfilade_messages::definition::Target;
use enfilade_messages::wire::CloseReason;
use enfilade_messages::{Result, TICK_SECS};
use serde::Deserialize;
use wasm_bindgen::prelude::*;
use web_time::Instant;

use super::host::EngineHost;
use super::thrown;
use crate::parse;

/// A browser hides the server's pings. So after this much silence a mark is sent, whose echo is the heartbeat.
const MARK_AFTER: Duration = Duration::from_secs(3);

#[derive(Deserialize)]
struct GuestOptions {
    server: String,
    room: String,
    token: Option<String>,
    secret: String,
    name: String,
    seed: u32,
}

/// A session with a server. Pass it the socket's events, and start an engine as soon as it [is greeted](Self::poll).
#[wasm_bindgen]
#[derive(Clone)]
pub struct Guest(Rc<GuestState>);

struct GuestState {
    host: EngineHost,
    started: Instant,
    phase: RefCell<Phase>,
}

enum Phase {
    Connecting(Box<Connection>),
    Greeted(Box<Connection>, Box<Greeting>),
    Joined { client: Box<Client>, link: Link, last_heard: Duration },
    Refused(enfilade_messages::Problem),
}

#[wasm_bindgen]
impl Guest {
    /// Starts to connect.
    #[wasm_bindgen(constructor)]
    pub fn new(options: &str, host: &EngineHost) -> Result<Self, JsValue> {
        let GuestOptions { server, room, token, secret, name, seed } = parse(options).map_err(thrown)?;
        let servers = vec![server];
        let options =
            ConnectionOptions { servers, room, token, secret, name, patience: None, jitter_seed: seed.into() };
        let connection = Connection::new(options, Duration::ZERO).map_err(thrown)?;
        let phase = RefCell::new(Phase::Connecting(Box::new(connection)));
        Ok(Self(Rc::new(GuestState { host: host.clone(), started: Instant::now(), phase })))
    }

    /// Notes that the socket has opened.
    pub fn opened(&self) {
        self.handle(Input::Opened);
    }

    /// Takes a message from the server.
    pub fn received(&self, message: Vec<u8>) {
        self.handle(Input::Received(message));
    }

    /// Notes that the socket has closed, or could not be opened.
    pub fn closed(&self, code: u16, reason: &str) {
        // A browser gives this code, and no reason, whenever the server has sent no close frame.
        const ABNORMAL: u16 = 1006;
        self.handle(Input::Failed(match code {
            ABNORMAL => CloseReason::new(CloseReason::BROKEN, "it cannot be reached, or it has turned this page away"),
            _ => CloseReason::new(code, reason),
        }));
    }

    /// Runs the timers and carries out all that is due. Returns whether the server has greeted the visitor, and fails if
    /// it will not.
    pub fn poll(&self) -> Result<bool, JsValue> {
        self.update();
        match &*self.0.phase.borrow() {
            Phase::Connecting(_) => Ok(false),
            Phase::Refused(problem) => Err(thrown(problem.clone())),
            Phase::Greeted(..) | Phase::Joined { .. } => Ok(true),
        }
    }
}

impl Guest {
    /// Makes a runtime's options those of this session's client.
    pub(super) fn runtime_options(&self, options: enfilade_core::Options) -> enfilade_core::Options {
        match &*self.0.phase.borrow() {
            Phase::Greeted(_, greeting) => greeting.runtime_options(options),
            _ => unreachable!("an engine is started only on a greeting"),
        }
    }

    /// Begins the session, with the runtime that was started from [`Self::runtime_options`].
    pub(super) fn join(&self, link: &Link, target: Target) -> Result<()> {
        let now = self.0.started.elapsed();
        let Phase::Greeted(connection, greeting) = self.0.phase.replace(Phase::Refused(enfilade_core::stopped()))
        else {
            unreachable!("an engine is started only on a greeting");
        };
        let client = Box::new(Client::new(*connection, *greeting, target, None, now)?);
        self.0.phase.replace(Phase::Joined { client, link: link.clone(), last_heard: now });
        Ok(())
    }

    /// Reports the visitor's moves, after the runtime has published.
    pub(super) fn on_published(&self) {
        self.with_client(Client::on_published);
        self.update();
    }

    fn with_client<T>(&self, use_client: impl FnOnce(&mut Client) -> T) -> T {
        match &mut *self.0.phase.borrow_mut() {
            Phase::Joined { client, .. } => use_client(client),
            _ => unreachable!("an engine has only a guest who has joined"),
        }
    }

    fn handle(&self, input: Input) {
        let now = self.0.started.elapsed();
        let phase = match self.0.phase.replace(Phase::Refused(enfilade_core::stopped())) {
            Phase::Connecting(mut connection) => match connection.handle(input, now) {
                Some(ConnectionEvent::Greeted(greeting)) => Phase::Greeted(connection, greeting),
                Some(ConnectionEvent::Ended(reason)) => Phase::Refused(connection.problem(&reason)),
                _ => Phase::Connecting(connection),
            },
            Phase::Joined { mut client, link, last_heard } => {
                let last_heard = if matches!(input, Input::Received(_)) { now } else { last_heard };
                client.handle(input, &link.snapshot(), now);
                Phase::Joined { client, link, last_heard }
            }
            phase => phase,
        };
        self.0.phase.replace(phase);
    }

    fn update(&self) {
        let now = self.0.started.elapsed();
        let wake_at = match &*self.0.phase.borrow() {
            Phase::Connecting(connection) => connection.wake_at(),
            Phase::Joined { client, .. } => client.wake_at(),
            Phase::Greeted(..) | Phase::Refused(_) => None,
        };
        if wake_at.is_some_and(|wake_at| wake_at <= now) {
            self.handle(Input::Timer);
        }
        while let Some(action) = self.next_action(now) {
            self.perform(action);
        }
    }

    fn next_action(&self, now: Duration) -> Option<Action> {
        match &mut *self.0.phase.borrow_mut() {
            Phase::Connecting(connection) => connection.poll_action(),
            Phase::Joined { client, link, last_heard } => {
                if now > *last_heard + MARK_AFTER {
                    *last_heard = now;
                    client.mark();
                }
                client.update(&link.snapshot(), &mut |command| link.send(command), now);
                client.poll_action()
            }
            Phase::Greeted(..) | Phase::Refused(_) => None,
        }
    }

    fn perform(&self, action: Action) {
        let host = &self.0.host;
        match action {
            Action::Connect { .. } => host.connect(),
            Action::Transmit { messages, .. } => {
                for message in messages {
                    host.transmit(&message);
                }
            }
            Action::Close(_) => {
                host.disconnect();
                self.handle(Input::Closed);
            }
            Action::Abort => host.disconnect(),
        }
    }
}

impl Session for Guest {
    fn status(&self) -> Arc<Status> {
        self.with_client(|client| client.status().clone())
    }

    fn deliver(&self, recipient: Recipient) -> bool {
        let Phase::Joined { client, link, .. } = &mut *self.0.phase.borrow_mut() else { return false };
        match recipient {
            Recipient::Runtime(command) => link.send(command),
            Recipient::Server(message) if client.status().is_connected => {
                client.send(message);
                true
            }
            Recipient::Server(_) | Recipient::Nobody => false,
        }
    }

    fn sync(&self) -> Pin<Box<dyn Future<Output = Result<()>> + '_>> {
        Box::pin(async {
            let mark = self.with_client(Client::mark);
            loop {
                self.update();
                if let Some(problem) = &self.status().ended {
                    return Err(problem.clone());
                }
                if self.with_client(|client| client.acknowledged_mark()) >= mark {
                    return Ok(());
                }
                self.0.host.sleep(TICK_SECS).await;
            }
        })
    }
}
