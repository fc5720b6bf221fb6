//! A server's options and limits, with their defaults and validation.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use derive_setters::Setters;
use enfilade_messages::settings::in_range;
use enfilade_messages::{Code, Problem, Result};
use serde::{Deserialize, Serialize};

use super::Page;
use crate::{MemoryStore, Options, Registry};

/// How to start a [`Server`](super::Server). Start from the default, and set what you need.
#[derive(Clone, Setters)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct ServerOptions {
    /// The options of each room's runtime, except for `pace`, `role` and `store`, which are ignored. The main room is
    /// recorded to `record`, and any other room to a file beside that.
    pub runtime: Options,
    /// Where visitors, their progress, edits and the audit trail are kept; by default, in memory.
    pub store: Arc<dyn Registry>,
    /// Whether the main room starts from its file alone, and its stored edits are forgotten.
    pub forgets_edits: bool,
    /// The token that opens the API, and makes a visitor a guide. With none, only a host's [`Pass`](super::Pass) does.
    pub admin_token: Option<String>,
    /// The token that a guest needs, unless they have the admin token or a pass. With none, anybody may join. The URLs
    /// of the world's files are derived from it, so they cannot be guessed either.
    pub invitation: Option<String>,
    /// The origins, such as `https://tours.example`, whose pages may use the server, besides its own.
    pub origins: Vec<String>,
    /// The folders, besides the world's own, whose files are served if the world names them.
    pub allowed_folders: Vec<PathBuf>,
    /// How many times faster than their body's speed guests may go.
    pub run_factor: f64,
    /// The URL of a NATS server, through which to share the world with all other servers that have the same store. It
    /// needs the feature `cluster`, and a `MongoStore`.
    pub cluster: Option<String>,
    /// The name that admins see for this server in a cluster. If it is empty, one is generated.
    pub node_name: String,
    /// The limits on connections, rooms and clients.
    pub limits: Limits,
    /// The page that browsers join through.
    #[doc(hidden)]
    pub page: Option<Arc<dyn Page>>,
}

impl Default for ServerOptions {
    fn default() -> Self {
        Self {
            runtime: Options::default(),
            store: Arc::new(MemoryStore::default()),
            forgets_edits: false,
            admin_token: None,
            invitation: None,
            origins: Vec::new(),
            allowed_folders: Vec::new(),
            run_factor: 2.0,
            cluster: None,
            node_name: String::new(),
            limits: Limits::default(),
            page: None,
        }
    }
}

impl ServerOptions {
    pub(super) fn validate(&self) -> Result<()> {
        for token in self.admin_token.iter().chain(&self.invitation) {
            if !(1..=256).contains(&token.len()) || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
                let message = "a token must be 1 to 256 ASCII letters, digits or punctuation marks, with no space";
                return Err(Problem::new(Code::Setting, message));
            }
        }
        if self.admin_token.is_some() && self.admin_token == self.invitation {
            return Err(Problem::new(Code::Setting, "the invitation is the admin token, so every guest could edit"));
        }
        in_range("controls.run_factor", self.run_factor, 1.0..=20.0)?;
        self.limits.validate()
    }

    /// The key from which the URLs of a room's files are derived. Each room has its own, because rooms are opened at
    /// different times and may have read different versions of a file.
    pub(super) fn files_key(&self, room: &str) -> [u8; 32] {
        let material = format!("{room} {}", self.invitation.as_deref().unwrap_or(""));
        blake3::derive_key("Enfilade: the URLs of served files", material.as_bytes())
    }
}

/// A server's limits on connections, rooms and clients.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Setters)]
#[serde(default)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct Limits {
    /// How many WebSockets may be open, in all rooms together. Twice as many connections of any kind may be.
    pub visitors: usize,
    /// How many connections may come from one address. There is no such limit on loopback, where a proxy would be.
    pub per_address: usize,
    /// How many rooms may be open. An empty one is closed to make way for another.
    pub rooms: usize,
    /// How many other visitors' positions a client is sent.
    pub nearest: usize,
    /// How many messages a client may send in a second. It may send four seconds' worth in a burst.
    pub messages_per_second: f64,
    /// How long a request's head may take to arrive, and then how long a WebSocket's hello may take.
    pub handshake_seconds: f64,
    /// How long a client may go without sending anything, even an answer to a ping, or without reading anything.
    pub silence_seconds: f64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            visitors: 2000,
            per_address: 128,
            rooms: 16,
            nearest: 50,
            messages_per_second: 120.0,
            handshake_seconds: 5.0,
            silence_seconds: 10.0,
        }
    }
}

impl Limits {
    /// Fails on the first limit that is out of range.
    pub fn validate(&self) -> Result<()> {
        in_range("server.visitors", self.visitors as f64, 1.0..=100_000.0)?;
        in_range("server.per_address", self.per_address as f64, 1.0..=200_000.0)?;
        in_range("server.rooms", self.rooms as f64, 1.0..=1000.0)?;
        in_range("server.nearest", self.nearest as f64, 0.0..=1000.0)?;
        in_range("server.messages_per_second", self.messages_per_second, 30.0..=10_000.0)?;
        in_range("server.handshake_seconds", self.handshake_seconds, 0.1..=600.0)?;
        in_range("server.silence_seconds", self.silence_seconds, 0.5..=600.0)
    }

    pub(super) fn handshake(&self) -> Duration {
        Duration::from_secs_f64(self.handshake_seconds)
    }

    pub(super) fn silence(&self) -> Duration {
        Duration::from_secs_f64(self.silence_seconds)
    }
}
