//! From a server's URL to a seat there.

use std::sync::Arc;
use std::time::Duration;

use enfilade_messages::passage::Saved;
use enfilade_messages::wire::{
    Farewell, FromClient, FromServer, Hello, MAX_NAME_CHARS, MAX_SERVER_BYTES, Stance, VERSION, Welcome, tidy,
};
use enfilade_messages::{Code, Problem, Result};
use futures_util::{SinkExt, StreamExt};
use reqwest::{StatusCode, Upgraded, header};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::handshake::client::generate_key;
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;
use tokio_tungstenite::tungstenite::protocol::Role;

use super::admin::{Caller, excuse_in};
use super::spares::Servers;
use super::tidings::progress;
use super::{ClientOptions, ServerUrl};
use crate::socket::{broken, config, payload};
use crate::web::cause_of;

/// How long a server may take to answer, and then to find a seat, for which it may have to load a room.
const ANSWER: Duration = Duration::from_secs(10);
const SEATING: Duration = Duration::from_secs(120);

pub(super) type Socket = WebSocketStream<Upgraded>;

pub(super) struct Dialler {
    servers: Arc<Servers>,
    /// One for each.
    callers: Vec<Caller>,
    hello: Hello,
}

/// All that a server says before a visitor can move.
pub(super) struct Greeting {
    pub welcome: Welcome,
    pub world: String,
    pub flags: Vec<String>,
    pub progress: Saved,
    pub epoch: u32,
    pub stance: Stance,
}

impl Dialler {
    pub(super) fn new(servers: Arc<Servers>, options: &ClientOptions) -> Result<Self> {
        if !(16..=128).contains(&options.secret.len()) {
            return Err(Problem::new(Code::Setting, "a visitor's secret must have from 16 to 128 bytes"));
        }
        let (secret, name) = (options.secret.clone(), tidy(&options.name, MAX_NAME_CHARS));
        let (room, token) = (servers.urls[0].room.clone(), servers.urls[0].token.clone().unwrap_or_default());
        let hello = Hello { version: VERSION, secret, name, room, token };
        let callers =
            servers.urls.iter().map(|url| Caller::new(url.clone(), options.uses_proxy)).collect::<Result<_>>()?;
        Ok(Self { servers, callers, hello })
    }

    /// The first server's, which the world goes by.
    pub(super) fn url(&self) -> &ServerUrl {
        &self.servers.urls[0]
    }

    /// Has the next call begin with another server, if there is one.
    pub(super) fn move_on(&self) {
        self.servers.move_on();
    }

    /// Tries each server once, until one gives a seat or a refusal that is final.
    pub(super) async fn dial(&self) -> Result<(Socket, Greeting), Farewell> {
        for _ in 1..self.callers.len() {
            match self.dial_current().await {
                Err(farewell) if farewell.may_pass() => self.move_on(),
                outcome => return outcome,
            }
        }
        self.dial_current().await
    }

    fn caller(&self) -> &Caller {
        &self.callers[self.servers.current()]
    }

    async fn dial_current(&self) -> Result<(Socket, Greeting), Farewell> {
        let late = |_| Farewell::new(Farewell::SILENT, "the server did not answer in time");
        let mut socket = tokio::time::timeout(ANSWER, self.connect()).await.map_err(late)??;
        socket.send(Message::binary(FromClient::Hello(self.hello.clone()).encode())).await.map_err(broken)?;
        let greeting = tokio::time::timeout(SEATING, greeting(&mut socket)).await.map_err(late)??;
        Ok((socket, greeting))
    }

    /// What a user is told when that is the end of it.
    pub(super) fn problem(&self, farewell: &Farewell) -> Problem {
        let is_lost = farewell.may_pass() && farewell.code != Farewell::FULL;
        Problem::new(if is_lost { Code::Unreachable } else { Code::Denied }, &farewell.reason)
            .in_file(&self.caller().url)
    }

    async fn connect(&self) -> Result<Socket, Farewell> {
        let unreachable =
            |error| Farewell::new(Farewell::BROKEN, format!("it cannot be reached: {}", cause_of(&error)));
        let key = generate_key();
        let request = (self.caller().request(reqwest::Method::GET, &["socket"]))
            .header(header::CONNECTION, "Upgrade")
            .header(header::UPGRADE, "websocket")
            .header(header::SEC_WEBSOCKET_VERSION, "13")
            .header(header::SEC_WEBSOCKET_KEY, &key);
        let response = request.send().await.map_err(unreachable)?;
        let (status, proof) = (response.status(), derive_accept_key(key.as_bytes()));
        if status != StatusCode::SWITCHING_PROTOCOLS
            || response.headers().get(header::SEC_WEBSOCKET_ACCEPT).is_none_or(|given| *given != *proof)
        {
            let code = match status {
                StatusCode::SERVICE_UNAVAILABLE => Farewell::FULL,
                // A proxy says this while the server behind it is down.
                status if status.is_server_error() => Farewell::BROKEN,
                _ => Farewell::DENIED,
            };
            return Err(Farewell::new(code, excuse_in(response).await.message));
        }
        let stream = response.upgrade().await.map_err(unreachable)?;
        Ok(WebSocketStream::from_raw_socket(stream, Role::Client, config(MAX_SERVER_BYTES)).await)
    }
}

async fn greeting(socket: &mut Socket) -> Result<Greeting, Farewell> {
    let mut next = async || loop {
        if let Some(bytes) = payload(socket.next().await)? {
            match FromServer::decode(&bytes) {
                Ok(FromServer::Unknown) => {}
                message => break message,
            }
        }
    };
    match [next().await?, next().await?, next().await?, next().await?, next().await?] {
        [
            FromServer::Welcome(welcome),
            FromServer::World(world),
            FromServer::Flags(flags),
            FromServer::Progress { unlocked, visited },
            FromServer::Place { epoch, stance, .. },
        ] => Ok(Greeting { welcome, world, flags, progress: progress(unlocked, &visited), epoch, stance }),
        _ => Err(Farewell::new(Farewell::MALFORMED, "the server's first messages were out of order")),
    }
}
