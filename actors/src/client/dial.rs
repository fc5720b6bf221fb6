//! Connects to a server: opens the WebSocket, sends `Hello`, and reads the server's greeting.

use std::sync::Arc;
use std::time::Duration;

use enfilade_messages::passage::Saved;
use enfilade_messages::wire::{
    CloseReason, FromClient, FromServer, Hello, MAX_NAME_CHARS, MAX_SERVER_BYTES, VERSION, Welcome, WirePose, tidy,
};
use enfilade_messages::{Code, Problem, Result};
use futures_util::{SinkExt, StreamExt};
use reqwest::{StatusCode, Upgraded, header};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::handshake::client::generate_key;
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;
use tokio_tungstenite::tungstenite::protocol::Role;

use super::admin::problem_from_response;
use super::failover::Servers;
use super::inbound_queue::progress;
use super::{ClientOptions, ServerUrl};
use crate::socket::{close_reason_for, config, payload};
use crate::web::cause_of;

/// How long a server may be silent before it counts as lost. A server pings every second.
const SILENCE_TIMEOUT: Duration = Duration::from_secs(10);
/// The shorter limit that applies when there is another server to fail over to.
const FAILOVER_SILENCE_TIMEOUT: Duration = Duration::from_secs(4);
/// How long a server may take to send its greeting. It may have to load the room first.
const GREETING_TIMEOUT: Duration = Duration::from_secs(120);

pub(super) type Socket = WebSocketStream<Upgraded>;

pub(super) struct Dialer {
    pub servers: Arc<Servers>,
    hello: Hello,
}

/// The contents of a server's first five messages, which a client needs before its visitor can move.
pub(super) struct Greeting {
    pub welcome: Welcome,
    pub world: String,
    pub flags: Vec<String>,
    pub progress: Saved,
    pub epoch: u32,
    pub wire_pose: WirePose,
}

impl Dialer {
    pub(super) fn new(servers: Arc<Servers>, options: &ClientOptions) -> Result<Self> {
        if !(16..=128).contains(&options.secret.len()) {
            return Err(Problem::new(Code::Setting, "a visitor's secret must have from 16 to 128 bytes"));
        }
        let secret = options.secret.clone();
        let name = tidy(&options.name, MAX_NAME_CHARS);
        let ServerUrl { room, token, .. } = servers.http_clients[0].url.clone();
        let hello = Hello { version: VERSION, secret, name, room, token: token.unwrap_or_default() };
        Ok(Self { servers, hello })
    }

    /// The first server's URL. The world's URLs are based on it, whichever server is in use.
    pub(super) fn url(&self) -> &ServerUrl {
        &self.servers.http_clients[0].url
    }

    pub(super) fn silence_timeout(&self) -> Duration {
        if self.servers.http_clients.len() > 1 { FAILOVER_SILENCE_TIMEOUT } else { SILENCE_TIMEOUT }
    }

    /// Tries each server once, until one accepts the visitor or refuses them for good.
    pub(super) async fn dial(&self) -> Result<(Socket, Greeting), CloseReason> {
        for _ in 1..self.servers.http_clients.len() {
            match self.dial_current().await {
                Err(close_reason) if close_reason.may_pass() => self.servers.fail_over(),
                outcome => return outcome,
            }
        }
        self.dial_current().await
    }

    async fn dial_current(&self) -> Result<(Socket, Greeting), CloseReason> {
        let timed_out = |_| CloseReason::new(CloseReason::SILENT, "the server did not answer in time");
        let mut socket = tokio::time::timeout(self.silence_timeout(), self.connect()).await.map_err(timed_out)??;
        socket.send(Message::binary(FromClient::Hello(self.hello.clone()).encode())).await.map_err(close_reason_for)?;
        let greeting =
            tokio::time::timeout(GREETING_TIMEOUT, read_greeting(&mut socket)).await.map_err(timed_out)??;
        Ok((socket, greeting))
    }

    /// The error to show a user when a session ends, or cannot start, for this reason.
    pub(super) fn problem(&self, close_reason: &CloseReason) -> Problem {
        let is_lost = close_reason.may_pass() && close_reason.code != CloseReason::FULL;
        Problem::new(if is_lost { Code::Unreachable } else { Code::Denied }, &close_reason.reason)
            .in_file(&self.servers.current().url)
    }

    async fn connect(&self) -> Result<Socket, CloseReason> {
        let unreachable =
            |error| CloseReason::new(CloseReason::BROKEN, format!("it cannot be reached: {}", cause_of(&error)));
        let key = generate_key();
        let request = (self.servers.current().request(reqwest::Method::GET, &["socket"]))
            .header(header::CONNECTION, "Upgrade")
            .header(header::UPGRADE, "websocket")
            .header(header::SEC_WEBSOCKET_VERSION, "13")
            .header(header::SEC_WEBSOCKET_KEY, &key);
        let response = request.send().await.map_err(unreachable)?;
        let status = response.status();
        let accept_key = derive_accept_key(key.as_bytes());
        if status != StatusCode::SWITCHING_PROTOCOLS
            || response.headers().get(header::SEC_WEBSOCKET_ACCEPT).is_none_or(|given| *given != *accept_key)
        {
            let code = match status {
                StatusCode::SERVICE_UNAVAILABLE => CloseReason::FULL,
                // A proxy answers with a server error while the server behind it is down, so it is worth retrying.
                status if status.is_server_error() => CloseReason::BROKEN,
                _ => CloseReason::DENIED,
            };
            return Err(CloseReason::new(code, problem_from_response(response).await.message));
        }
        let stream = response.upgrade().await.map_err(unreachable)?;
        Ok(WebSocketStream::from_raw_socket(stream, Role::Client, config(MAX_SERVER_BYTES)).await)
    }
}

/// Reads the five messages that start a session, skipping any of a kind that this client does not know.
async fn read_greeting(socket: &mut Socket) -> Result<Greeting, CloseReason> {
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
            FromServer::Place { epoch, wire_pose, .. },
        ] => Ok(Greeting { welcome, world, flags, progress: progress(unlocked, &visited), epoch, wire_pose }),
        _ => Err(CloseReason::new(CloseReason::MALFORMED, "the server's first messages were out of order")),
    }
}
