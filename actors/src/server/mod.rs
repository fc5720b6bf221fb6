//! [`Server`] hosts a shared world: its sessions, its files, its API, its page and its dashboard, all as one axum router.
//!
//! ```
//! use enfilade_actors::server::{Server, ServerOptions};
//! use enfilade_messages::definition::Target;
//!
//! # #[tokio::main]
//! # async fn main() -> enfilade_messages::Result<()> {
//! let server = Server::start(Target::new("demo"), ServerOptions::default()).await?;
//! let service: axum::Router = axum::Router::new().nest_service("/tours/abbey", server.router());
//! server.shut_down().await
//! # }
//! ```
//!
//! Each room is a [`Runtime`](crate::Runtime) of its own, with its sessions at the edge:
//!
//! ```text
//! sessions                     supervises the room's sessions; restarted if it fails
//! └── session/<n>              one WebSocket; never restarted, since its client connects again
//! ```
//!
//! A session passes its client's input to the runtime, and sends the client the difference between the latest snapshot
//! and the last one that it sent. So no queue builds up for a slow client, which just gets fewer updates.

mod access;
mod api;
#[cfg_attr(not(feature = "cluster"), path = "no_cluster.rs")]
mod cluster;
mod dashboard;
mod files;
mod guest_tracker;
mod handshake;
mod interest_index;
mod listener;
mod metrics;
mod options;
mod page;
mod progress;
mod room;
mod room_feed;
mod rooms;
mod session;
mod sessions;
mod token_bucket;

use std::sync::Arc;

pub use access::Pass;
use axum::Router;
use axum::routing::get;
use cluster::Bridge;
use enfilade_authoring::{Copies, Manifest, PublishRules, WorldSource};
use enfilade_messages::definition::Target;
use enfilade_messages::fault::Fault;
use enfilade_messages::{Code, Problem, Result};
use guest_tracker::GuestTracker;
use metrics::Metrics;
pub use options::{Limits, ServerOptions};
pub use page::Page;
use rooms::Rooms;
use tokio::sync::Semaphore;

use crate::Link;
use enfilade_core::executor::BoxFuture;

/// The room that a guest is in unless they name another. It is always open.
pub const MAIN_ROOM: &str = "main";

/// A shared world. Clones are the same server.
#[derive(Clone)]
pub struct Server(Arc<ServerState>);

struct ServerState {
    room_services: Arc<RoomServices>,
    rooms: Rooms,
    /// One permit for each WebSocket that may be open. It is closed when the server shuts down.
    sockets: Arc<Semaphore>,
    file_cache: files::FileCache,
    poster: tokio::sync::Mutex<Option<page::Poster>>,
}

/// What all rooms have in common.
struct RoomServices {
    target: Target,
    options: ServerOptions,
    metrics: Metrics,
    /// `None` unless the server is in a cluster.
    bridge: Option<Arc<Bridge>>,
    /// The runtimes read files through these copies, so that their colliders match the captures that guests are served.
    copies: Arc<Copies>,
    guest_tracker: Arc<GuestTracker>,
}

impl RoomServices {
    /// Works out which files a room's world publishes, and under which URLs.
    fn manifest(&self, world_source: &WorldSource, room: &str, before: &Manifest) -> Manifest {
        let Self { options, copies, .. } = self;
        let components = options.runtime.repertoire.starters().map(|(name, _)| name.to_owned()).collect();
        let rules = PublishRules { allowed_folders: options.allowed_folders.clone(), components };
        Manifest::new(&options.runtime.library, world_source, copies, &rules, &options.files_key(room), before)
    }
}

impl Server {
    /// Opens the main room, with the edits that the store has for it, and waits until its first layer can be entered.
    pub async fn start(target: Target, options: ServerOptions) -> Result<Self> {
        Self::start_boxed(target, options).await
    }

    fn start_boxed(target: Target, mut options: ServerOptions) -> BoxFuture<'static, Result<Self>> {
        Box::pin(async move {
            options.validate()?;
            options.runtime.pool.get_or_insert_default();
            let sockets = Arc::new(Semaphore::new(options.limits.visitors));
            let bridge = Bridge::start(&options).await?;
            let copies = Arc::new(Copies::new(&options.runtime.library));
            options.runtime.library.files = copies.clone();
            let room_services = Arc::new(RoomServices {
                target,
                options,
                metrics: Metrics::default(),
                bridge,
                copies,
                guest_tracker: Arc::default(),
            });
            let rooms = Rooms::new(room_services.clone());
            rooms.open(MAIN_ROOM).await?;
            let server_state = Arc::new(ServerState {
                room_services,
                rooms,
                sockets,
                file_cache: files::FileCache::default(),
                poster: Default::default(),
            });
            server_state.join_cluster().await;
            tokio::spawn(ServerState::sync_rooms(Arc::downgrade(&server_state)));
            Ok(Self(server_state))
        })
    }

    /// Moves this node's layers to the rest of its cluster or, with `false`, lets it take some again. A draining node
    /// keeps its sessions but reports itself unhealthy, so that a load balancer sends it no more. Fails if the server
    /// is not in a cluster.
    pub fn set_draining(&self, is_draining: bool) -> Result<()> {
        let Some(bridge) = &self.0.room_services.bridge else {
            return Err(Problem::new(Code::Invalid, "this server is not in a cluster"));
        };
        bridge.set_draining(is_draining);
        Ok(())
    }

    /// Every route. It can be nested under any prefix, and served by anything that allows HTTP upgrades.
    pub fn router(&self) -> Router {
        Router::new()
            .route("/socket", get(handshake::upgrade))
            .route("/world.json", get(files::world))
            .route("/files/{*path}", get(files::file))
            .route("/healthz", get(metrics::health))
            .route("/metrics", get(metrics::exposition))
            .merge(page::routes())
            .merge(dashboard::routes())
            .nest("/api", api::routes(self))
            .layer(self.options().cors())
            .with_state(self.clone())
    }

    /// The runtime of a room that is open: for its events and snapshots, to set its flags, or to add visitors of the
    /// host's own, whose ids must be above any guest's.
    pub fn link(&self, room: &str) -> Option<Link> {
        self.0.rooms.get(room).map(|room| room.link.clone())
    }

    /// Injects a fault into a room that is open. Besides the runtime's actors, a `kill` or a `panic` can name
    /// `sessions` or `session/<n>`, and then takes effect at once.
    pub fn inject(&self, room: &str, fault: Fault) -> Result<bool> {
        self.0.rooms.get(room).map_or(Ok(false), |room| room.inject(fault))
    }

    /// Hands any layers to the rest of the cluster, closes every session, has everybody's progress stored, and
    /// completes the logs.
    pub async fn shut_down(&self) -> Result<()> {
        self.0.sockets.close();
        _ = self.set_draining(true);
        self.0.rooms.close().await
    }

    fn options(&self) -> &ServerOptions {
        &self.0.room_services.options
    }
}

/// Runs blocking work off the threads that sessions run on. The work finishes even if nobody waits for it.
async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    let done = tokio::task::spawn_blocking(work).await;
    done.unwrap_or_else(|error| Err(Problem::new(Code::Crashed, error.to_string())))
}
