//! Joins a shared world.
//!
//! [`join`] gives a runtime, and a [`Remote`] to send its commands through. The `enfilade` crate's docs have an example.
//!
//! A client is an ordinary runtime with one visitor, whom it moves at once. A task beside it tells the server where
//! they have gone, and turns what the server says into commands, so a client's log replays like any other.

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

#[doc(hidden)]
pub use self::follow::{Follower, Lead};

/// What a client's own visitor is called in its snapshots and events. Everybody else has the server's id for them.
pub const SELF: VisitorId = VisitorId(0);

/// How to [`join`]. Start from the default, and set what you need.
#[derive(Clone, Default, Setters)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct ClientOptions {
    /// For its runtime, whose library must be able to open URLs. Its `role`, its `store` and its body are not used.
    pub runtime: Options,
    /// From 16 to 128 bytes that nobody else knows. Whoever has them is this visitor, so use one for each server.
    pub secret: String,
    /// What the visitor is to be called.
    pub name: String,
    /// Which of the world's avatars the others are to see them as; by default, the plain figure.
    pub avatar: Option<String>,
    /// Other servers that share the first one's store. Whenever one is lost or will not answer, the next is tried.
    pub spares: Vec<ServerUrl>,
    /// For how long to try to get a lost server back; by default, for ever.
    pub patience: Option<Duration>,
    /// Whether to go through the proxy that the environment names. Loopback addresses never do.
    pub uses_proxy: bool,
}

/// Takes a seat on a server, and starts a runtime for it. Its world is loaded once the [`Remote`] is sent the command to
/// open [`ServerUrl::world`]. The host's tokio runtime must have its timers and its I/O enabled.
pub async fn join(url: &ServerUrl, mut options: ClientOptions) -> Result<(Runtime, Remote)> {
    let servers = Servers::new(url, &options.spares, options.uses_proxy)?;
    let files = options.runtime.library.files.clone();
    options.runtime.library.files = Arc::new(FailoverFiles { files, servers: servers.clone() });
    let dialer = Dialer::new(servers, &options)?;
    let (socket, greeting) = dialer.dial().await.map_err(|close_reason| dialer.problem(&close_reason))?;
    let Greeting { welcome, wire_pose, progress, .. } = &greeting;
    let bookmark = Bookmark::new(wire_pose.layer.as_str().into(), None, wire_pose.motion().pose);
    let store = Arc::new(InitialStore(progress.clone().with_bookmark(Some(bookmark))));
    let rules = options.runtime.rules.with_visitor(welcome.body);
    let runtime = Runtime::start(Options { rules, role: Role::Client, store: Some(store), ..options.runtime }).await?;
    runtime.link().send(Command::Join(SELF));
    let remote = connection::start(runtime.link().clone(), dialer, socket, greeting, options.patience, options.avatar)?;
    Ok((runtime, remote))
}

/// Has the visitor begin as the server has them. It is the server that keeps their progress.
struct InitialStore(Saved);

impl Store for InitialStore {
    fn recall(&self, _: &str, _: VisitorId) -> Result<Saved> {
        Ok(self.0.clone())
    }

    fn keep(&self, _: &str, _: VisitorId, _: &Saved) -> Result<()> {
        Ok(())
    }
}
