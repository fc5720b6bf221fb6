//! The client of a shared world.
//!
//! [`join`] returns a runtime, and a [`Remote`] to send its commands through. The `enfilade` crate's docs have an
//! example.
//!
//! A client is an ordinary runtime with one visitor, whom it moves without waiting for the server. A task beside the
//! runtime reports those moves to the server, and turns the server's messages into commands, so a client's log replays
//! like any other. The task only drives a WebSocket: the protocol is in [`enfilade_core::client`].

mod admin;
mod driver;
mod failover;
mod remote;
mod transport;
mod url;

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::Duration;

pub use admin::Admin;
use derive_setters::Setters;
use enfilade_core::client::{Client, Connection, ConnectionOptions};
#[doc(inline)]
pub use enfilade_core::client::{SELF, Status};
use enfilade_core::executor::BoxFuture;
use enfilade_messages::Result;
use enfilade_messages::command::Command;
use failover::{FailoverFiles, Servers};
pub use remote::Remote;
use transport::Transport;
pub use url::ServerUrl;

use crate::{Options, Runtime};

/// How to [`join`]. Start from the default, and set what you need.
#[derive(Clone, Default, Setters)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct ClientOptions {
    /// The options of the client's runtime, whose library must be able to open URLs. Their `role`, `store` and
    /// visitor's body are ignored.
    pub runtime: Options,
    /// The visitor's secret, of 16 to 128 bytes. Whoever knows it can join as this visitor, so use a different one for
    /// each server.
    pub secret: String,
    /// The visitor's display name.
    pub name: String,
    /// Which of the world's avatars others see the visitor as; by default, the plain figure.
    pub avatar: Option<String>,
    /// Fallback servers that share the first one's store. Whenever a server is lost or does not answer, the next is
    /// tried.
    pub spares: Vec<ServerUrl>,
    /// How long to keep trying to reconnect; by default, for ever.
    pub patience: Option<Duration>,
    /// Whether to go through the proxy that the environment names. Loopback addresses never do.
    pub uses_proxy: bool,
}

/// Joins a server, and starts a runtime for the session. The world is loaded once the [`Remote`] is sent the command to
/// open [`ServerUrl::world`]. The host's tokio runtime must have its timers and its I/O enabled.
pub async fn join(url: &ServerUrl, options: ClientOptions) -> Result<(Runtime, Remote)> {
    join_boxed(url, options).await
}

fn join_boxed(url: &ServerUrl, mut options: ClientOptions) -> BoxFuture<'_, Result<(Runtime, Remote)>> {
    Box::pin(async move {
        let servers = Servers::new(url, &options.spares, options.uses_proxy)?;
        let files = options.runtime.library.files.clone();
        options.runtime.library.files = Arc::new(FailoverFiles { files, servers: servers.clone() });
        let connection_options = ConnectionOptions {
            servers: servers.http_clients.iter().map(|client| client.url.to_string()).collect(),
            room: url.room.clone(),
            token: url.token.clone(),
            secret: options.secret,
            name: options.name,
            patience: options.patience,
            jitter_seed: RandomState::new().hash_one(()),
        };
        let mut transport = Transport::new(servers.clone());
        let mut connection = Connection::new(connection_options, transport.now())?;
        let greeting = driver::await_greeting(&mut connection, &mut transport).await?;
        let runtime = Runtime::start(greeting.runtime_options(options.runtime)).await?;
        runtime.link().send(Command::Join(SELF));
        let client = Client::new(connection, greeting, url.world(), options.avatar, transport.now())?;
        let remote = driver::spawn(client, transport, runtime.link().clone(), Admin(servers));
        Ok((runtime, remote))
    })
}
