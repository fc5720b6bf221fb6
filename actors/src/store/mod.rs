//! The traits for persistent storage. A [`Store`] keeps visitors' unlocks and last positions. A [`Registry`] adds what
//! a server needs: who the visitors are, the edits, and the audit trail. A [`Fence`] refuses a node's writes under an
//! old term. They are implemented in memory, on SQLite and on MongoDB.

mod memory;
#[cfg(feature = "cluster")]
mod mongo;
mod portable;
#[cfg(feature = "sqlite")]
mod sqlite;

use std::time::SystemTime;

pub(crate) use enfilade_core::Store;
use enfilade_messages::Result;
use enfilade_messages::definition::WaypointId;
use enfilade_messages::edit::{AuditAction, AuditEntry, Edit};
use enfilade_messages::id::{SpaceId, VisitorId};
use enfilade_messages::passage::Saved;
pub use memory::MemoryStore;
#[cfg(feature = "cluster")]
pub use mongo::MongoStore;
pub use portable::{Contents, Portable};
use serde::{Deserialize, Serialize};
#[cfg(feature = "sqlite")]
pub use sqlite::SqliteStore;
use tokio::sync::watch;

/// All that a server keeps. A write must survive a crash once its call has returned.
///
/// Whenever [`Store::keep`] gives a [known](Self::identify) visitor a waypoint that they lacked, it adds the
/// [action](unlocking) to that room's audit trail.
#[doc(alias = "ServerStore")]
pub trait Registry: Store {
    /// The visitor whose secret has this hash, who goes by `name` from now on. A stranger is given a new id, from 1.
    fn identify(&self, secret_hash: &[u8; 32], name: &str) -> Result<VisitorId>;

    /// Forgets a visitor who came to one room and did nothing there, unless they have an unlock, or progress in another
    /// room. Their id is not given again. By default they are kept.
    fn forget_idle(&self, _room: &str, _visitor: VisitorId) -> Result<()> {
        Ok(())
    }

    /// The visitors who last went by this name, or whose id it is, each with their name.
    fn find(&self, name_or_id: &str) -> Result<Vec<(VisitorId, String)>>;

    /// The edits of a room's world, oldest first.
    fn edits(&self, room: &str) -> Result<Vec<Edit>>;

    /// Changes a room's edits, and adds the action to its audit trail. Returns false, having done neither, if the
    /// operation is an [`EditLogOp::Add`] and the room's edits are not its `after`.
    fn record(&self, room: &str, audit_action: &AuditAction, edit_log_op: EditLogOp<'_>) -> Result<bool>;

    /// For a store that servers can share, a channel that is notified whenever any room's edits may have changed. That
    /// includes each reconnection after an outage.
    fn bell(&self) -> Option<watch::Receiver<()>> {
        None
    }

    /// The store's fencing, if it can serve a cluster.
    #[doc(hidden)]
    fn fence(&self) -> Option<&dyn Fence> {
        None
    }

    /// At most `limit` entries of a room's audit trail whose ids are under `before`, newest first.
    fn audit(&self, room: &str, before: u64, limit: usize) -> Result<Vec<AuditEntry>>;
}

/// Fenced writes, which keep a node that has lost a layer from overwriting what the next owner has written.
pub trait Fence {
    /// An id that is unique to this store. Nodes belong to the same cluster if their stores' ids are equal.
    fn identity(&self) -> Result<String>;

    /// Does [`Store::keep_all`] for visitors in one layer. Returns false, and writes no more, once it finds that the
    /// layer has been written under a later term.
    fn keep_under(&self, room: &str, layer: &SpaceId, term: Term, records: &[(VisitorId, &Saved)]) -> Result<bool>;
}

/// The fencing token of one node's lease on a layer. A later lease has a greater term.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Term {
    /// When the lease was taken by the broker's clock, in milliseconds since 1970. A revision alone would not do, since
    /// revisions go back when the broker loses its last writes.
    pub era: i64,
    /// The revision at which the lease was taken, which orders those of one millisecond.
    pub revision: u64,
}

/// What an audited action does to a room's edits. Every [`Registry`] must handle each variant, so none will be added.
#[derive(Clone, Copy, Debug)]
pub enum EditLogOp<'a> {
    /// Leaves the edits as they are.
    Keep,
    /// Appends edits, if nobody else has changed the room's meanwhile.
    Add {
        /// All the edits that the room was known to have.
        after: &'a [Edit],
        /// The new edits, which have been validated on top of `after`.
        edits: &'a [Edit],
    },
    /// Deletes all the edits.
    Clear,
}

/// The audit trail's entry for a visitor who has unlocked a waypoint.
pub fn unlocking(VisitorId(id): VisitorId, name: &str, waypoint: &WaypointId) -> AuditAction {
    AuditAction::new(format!("{name} (#{id})"), "waypoint:unlock".to_owned(), waypoint.to_string(), String::new())
}

/// Encodes an edit as the JSON text that the databases store.
#[cfg(any(feature = "cluster", feature = "sqlite"))]
fn encode_edit(edit: &Edit) -> String {
    serde_json::json!(edit).to_string()
}

#[cfg(any(feature = "cluster", feature = "sqlite"))]
fn decode_edit(text: &str, store: impl std::fmt::Display) -> Result<Edit> {
    use enfilade_messages::{Code, Problem};
    let damaged = |error| {
        Problem::new(
            Code::Store,
            format!("an edit in it cannot be read: {error}; forget them by `serve --forget-edits`, or in another room by `layer revert`"),
        )
        .in_file(store)
    };
    enfilade_assets::json::edit(text).map_err(damaged)
}

pub(crate) fn now_millis() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64
}
