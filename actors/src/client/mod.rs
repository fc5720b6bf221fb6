//! The client of a shared world.
//!
//! [`join`] returns a runtime, and a [`Remote`] to send its commands through. The `enfilade` crate's docs have an
//! example.
//!
//! A client is an ordinary runtime with one visitor, whom it moves without waiting for the server. A task beside the
//! runtime reports those moves to the server, and turns the server's messages into commands, so a client's log replays
//! like any other.

mod admin;
mod connection;
mod dial;
mod failover;
mod follow;
mod inbound_queue;
mod move_history;
mod reconciler;
mod remote;
mod url;

use std::sync::Arc;
use std::time::Duration;

pub use admin::Admin;
use derive_setters::Setters;
use dial::{Dialer, Greeting};
use enfilade_messages::Result;
use enfilade_messages::command::Command;
use enfilade_messages::id::VisitorId;
use enfilade_messages::passage::{Bookmark, Saved};
use failover::{FailoverFiles, Servers};
pub use remote::{Remote, Status};
pub use url::ServerUrl;

use crate::{Options, Role, Runtime, Store};
use enfilade_core::executor::BoxFuture;

#[doc(hidden)]
pub use self::follow::{FollowAction, Follower};

/// The id of a client's own visitor in its snapshots and events. Other visitors have the ids that the server gave them.
pub const SELF: VisitorId = VisitorId(0);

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
        let dialer = Dialer::new(servers, &options)?;
        let (socket, greeting) = dialer.dial().await.map_err(|close_reason| dialer.problem(&close_reason))?;
        let Greeting { welcome, wire_pose, progress, .. } = &greeting;
        let bookmark = Bookmark::new(wire_pose.layer.as_str().into(), None, wire_pose.motion().pose);
        let store = Arc::new(InitialStore(progress.clone().with_bookmark(Some(bookmark))));
        let rules = options.runtime.rules.with_visitor(welcome.body);
        let mut runtime_options = options.runtime.with_rules(rules).with_store(Some(store));
        runtime_options.role = Role::Client;
        let runtime = Runtime::start(runtime_options).await?;
        runtime.link().send(Command::Join(SELF));
        let remote =
            connection::start(runtime.link().clone(), dialer, socket, greeting, options.patience, options.avatar)?;
        Ok((runtime, remote))
    })
}

/// A store that only supplies the progress and position that the server sent on joining. It saves nothing, since the
/// server keeps the visitor's progress.
struct InitialStore(Saved);

impl Store for InitialStore {
    fn recall(&self, _: &str, _: VisitorId) -> Result<Saved> {
        Ok(self.0.clone())
    }

    fn keep(&self, _: &str, _: VisitorId, _: &Saved) -> Result<()> {
        Ok(())
    }
}
