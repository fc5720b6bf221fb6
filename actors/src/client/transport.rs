//! The WebSocket and the clock that a client's state machines run on. This carries out their actions, and yields their
//! inputs.

use std::sync::Arc;
use std::time::Duration;

use enfilade_core::client::{Action, Input};
use enfilade_core::executor::BoxFuture;
use enfilade_messages::wire::{CloseReason, MAX_SERVER_BYTES};
use futures_util::{SinkExt, StreamExt};
use reqwest::{StatusCode, Upgraded, header};
use tokio::time::{Instant, sleep_until};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::handshake::client::generate_key;
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;
use tokio_tungstenite::tungstenite::protocol::Role;

use super::admin::problem_from_response;
use super::failover::Servers;
use crate::socket::{close_gracefully, close_reason_for, config, payload};
use crate::web::cause_of;

type Socket = WebSocketStream<Upgraded>;

pub(super) struct Transport {
    servers: Arc<Servers>,
    state: SocketState,
    /// The moment from which the state machines' time is counted.
    started: Instant,
}

enum SocketState {
    Closed,
    Connecting(BoxFuture<'static, Result<Socket, CloseReason>>),
    Open(Box<Socket>),
}

impl Transport {
    pub(super) fn new(servers: Arc<Servers>) -> Self {
        Self { servers, state: SocketState::Closed, started: Instant::now() }
    }

    pub(super) fn now(&self) -> Duration {
        self.started.elapsed()
    }

    /// Carries out an action, and returns any input that results from it at once.
    pub(super) async fn perform(&mut self, action: Action) -> Option<Input> {
        match action {
            Action::Connect { server } => {
                self.servers.select(server);
                self.state = SocketState::Connecting(Box::pin(connect(self.servers.clone())));
                None
            }
            Action::Transmit { messages, timeout } => {
                let SocketState::Open(socket) = &mut self.state else { return None };
                let mut messages = futures_util::stream::iter(messages).map(Message::binary).map(Ok);
                match tokio::time::timeout(timeout, socket.send_all(&mut messages)).await {
                    Ok(Ok(())) => None,
                    Ok(Err(error)) => Some(Input::Failed(close_reason_for(error))),
                    Err(_) => Some(Input::TransmitTimedOut),
                }
            }
            Action::Close(reason) => {
                if let SocketState::Open(mut socket) = std::mem::replace(&mut self.state, SocketState::Closed) {
                    close_gracefully(&mut socket, reason).await;
                }
                Some(Input::Closed)
            }
            Action::Abort => {
                self.state = SocketState::Closed;
                None
            }
        }
    }

    /// Waits for the socket, or until `wake_at`. Nothing is lost if the wait is cancelled.
    pub(super) async fn next_input(&mut self, wake_at: Option<Duration>) -> Input {
        let deadline = self.started + wake_at.unwrap_or_default();
        tokio::select! {
            biased;
            input = self.state.next_input() => input,
            () = sleep_until(deadline), if wake_at.is_some() => Input::Timer,
        }
    }
}

impl SocketState {
    async fn next_input(&mut self) -> Input {
        match self {
            Self::Closed => std::future::pending().await,
            Self::Connecting(connecting) => match connecting.await {
                Ok(socket) => {
                    *self = Self::Open(Box::new(socket));
                    Input::Opened
                }
                Err(reason) => {
                    *self = Self::Closed;
                    Input::Failed(reason)
                }
            },
            Self::Open(socket) => match payload(socket.next().await) {
                Ok(Some(bytes)) => Input::Received(bytes.into()),
                Ok(None) => Input::Heartbeat,
                Err(reason) => Input::Failed(reason),
            },
        }
    }
}

/// Opens a WebSocket to the current server.
async fn connect(servers: Arc<Servers>) -> Result<Socket, CloseReason> {
    let unreachable =
        |error| CloseReason::new(CloseReason::BROKEN, format!("it cannot be reached: {}", cause_of(&error)));
    let key = generate_key();
    let request = (servers.current().request(reqwest::Method::GET, &["socket"]))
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
