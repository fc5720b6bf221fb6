//! A store in a SQLite file, which other processes may have open too. This file opens the database, and reads and
//! writes visitors' progress.

mod portable;
mod registry;
mod tables;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use enfilade_messages::definition::WaypointId;
use enfilade_messages::geometry::Pose;
use enfilade_messages::id::{SpaceId, VisitorId};
use enfilade_messages::passage::{Bookmark, Saved};
use enfilade_messages::{Code, Problem, Result};
use glam::DVec4;
use rusqlite::{Connection, OpenFlags, OptionalExtension, Row, Transaction, TransactionBehavior, params};
use tables::{MIGRATIONS, migrate};

use super::{Store, unlocking};

/// Keeps everything in a SQLite file, which is synced before a call returns.
#[derive(Debug)]
pub struct SqliteStore {
    path: PathBuf,
    connection: Mutex<Connection>,
}

impl SqliteStore {
    /// Opens the file, or makes it, and brings it up to date. One that is no store, or is from a later release, is left
    /// as it is.
    pub fn open(path: &Path) -> Result<Self> {
        Self::migrated(path, Connection::open(path).map_err(|error| failure(path, error))?)
    }

    /// Opens a copy of the file, in memory. The file itself is only read, even if it is from an earlier release.
    #[doc(hidden)]
    pub fn open_copy(path: &Path) -> Result<Self> {
        let copy = || {
            // An in-memory file whose name begins with a slash is shared by every connection that names it.
            let name = format!("file:/{}?vfs=memdb", blake3::hash(path.as_os_str().as_encoded_bytes()));
            let copy = Connection::open(&name)?;
            let source =
                Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI)?;
            source.execute("VACUUM INTO ?", [name]).map(|_| copy)
        };
        Self::migrated(path, copy().map_err(|error| failure(path, error))?)
    }

    fn migrated(path: &Path, connection: Connection) -> Result<Self> {
        let failed = |error| failure(path, error);
        connection.busy_timeout(Duration::from_secs(2)).map_err(failed)?;
        let store = Self { path: path.to_owned(), connection: Mutex::new(connection) };
        let Some(version) = store.transact(TransactionBehavior::Immediate, migrate)? else {
            let message = "it is another program's database, and not an Enfilade store; name another file";
            return Err(Problem::new(Code::Store, message).in_file(path.display()));
        };
        let latest = MIGRATIONS.len();
        if version > latest {
            let message = format!("it has version {version}, and this Enfilade reads {latest}; upgrade Enfilade");
            return Err(Problem::new(Code::Store, message).in_file(path.display()));
        }
        // Without `fullfsync`, macOS leaves a commit in the drive's own cache.
        let durable = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;";
        store.connection().execute_batch(durable).map_err(failed)?;
        Ok(store)
    }

    fn connection(&self) -> MutexGuard<'_, Connection> {
        self.connection.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn transact<T>(
        &self,
        behaviour: TransactionBehavior,
        work: impl FnOnce(&Transaction<'_>) -> rusqlite::Result<T>,
    ) -> Result<T> {
        let mut connection = self.connection();
        let done = connection.transaction_with_behavior(behaviour).and_then(|transaction| {
            let value = work(&transaction)?;
            transaction.commit().map(|()| value)
        });
        done.map_err(|error| failure(&self.path, error))
    }
}

impl Store for SqliteStore {
    fn recall(&self, world: &str, visitor: VisitorId) -> Result<Saved> {
        self.transact(TransactionBehavior::Deferred, |store| recall(store, world, visitor))
    }

    fn keep(&self, world: &str, visitor: VisitorId, saved: &Saved) -> Result<()> {
        self.keep_all(&[(world, visitor, saved)])
    }

    fn keep_all(&self, records: &[(&str, VisitorId, &Saved)]) -> Result<()> {
        self.transact(TransactionBehavior::Immediate, |store| {
            records.iter().try_for_each(|&(world, visitor, saved)| keep(store, world, visitor, saved))
        })
    }
}

fn recall(store: &Transaction<'_>, world: &str, visitor: VisitorId) -> rusqlite::Result<Saved> {
    let owner = params![world, visitor.0];
    let space = |row: &Row<'_>| row.get::<_, String>("space").map(|name| SpaceId::from(name.as_str()));
    let bookmark = |row: &Row<'_>| {
        let position = DVec4::new(row.get("x")?, row.get("y")?, row.get("z")?, row.get("w")?);
        let pose = Pose::new(position, row.get("yaw")?, row.get("pitch")?);
        let frame = row.get::<_, Option<String>>("frame")?.and_then(|text| serde_json::from_str(&text).ok());
        Ok(Bookmark::new(space(row)?, row.get("map")?, pose).with_frame(frame.unwrap_or_default()))
    };
    let waypoint = |row: &Row<'_>| Ok(WaypointId { space: space(row)?, key: row.get("waypoint")? });
    let from = |table| store.prepare_cached(&format!("SELECT * FROM {table} WHERE world = ? AND visitor = ?"));
    Ok(Saved::default()
        .with_unlocked(from("unlocks")?.query_map(owner, waypoint)?.collect::<Result<_, _>>()?)
        .with_visited(from("visits")?.query_map(owner, space)?.collect::<Result<_, _>>()?)
        .with_bookmark(from("bookmarks")?.query_row(owner, bookmark).optional()?))
}

fn keep(
    store: &Transaction<'_>,
    world: &str,
    visitor @ VisitorId(id): VisitorId,
    saved: &Saved,
) -> rusqlite::Result<()> {
    for waypoint @ WaypointId { space, key } in &saved.unlocked {
        let mut insert = store.prepare_cached("INSERT OR IGNORE INTO unlocks VALUES (?, ?, ?, ?)")?;
        // Only a new unlock is audited, and only for a visitor whom a server has identified.
        if insert.execute(params![world, id, space.0, key])? > 0 {
            let name = store.query_row("SELECT name FROM visitors WHERE id = ?", [id], |row| row.get::<_, String>(0));
            if let Some(name) = name.optional()? {
                registry::add_audit_entry(store, world, &unlocking(visitor, &name, waypoint))?;
            }
        }
    }
    for space in &saved.visited {
        store.prepare_cached("INSERT OR IGNORE INTO visits VALUES (?, ?, ?)")?.execute(params![world, id, space.0])?;
    }
    if let Some(Bookmark { space, map, pose: Pose { position: at, yaw, pitch, slice4 }, frame, .. }) = &saved.bookmark {
        let frame = serde_json::json!(frame).to_string();
        let mut insert = store.prepare_cached("REPLACE INTO bookmarks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?;
        insert.execute(params![world, id, space.0, map, at.x, at.y, at.z, yaw, pitch, slice4.w, frame])?;
    }
    Ok(())
}

fn failure(path: &Path, error: rusqlite::Error) -> Problem {
    Problem::new(Code::Store, format!("progress cannot be kept in it: {error}")).in_file(path.display())
}
