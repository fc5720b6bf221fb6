//! Progress in a SQLite file, which other processes may have open too.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use enfilade_messages::definition::WaypointId;
use enfilade_messages::geometry::Pose;
use enfilade_messages::id::{SpaceId, VisitorId};
use enfilade_messages::passage::{Bookmark, Saved};
use enfilade_messages::{Code, Problem, Result};
use glam::DVec3;
use rusqlite::{Connection, OptionalExtension, Row, Transaction, TransactionBehavior, params};

use super::Store;

/// The version of the tables, which the file has as its `user_version`.
const VERSION: u32 = 1;
const TABLES: &str = "
    CREATE TABLE IF NOT EXISTS bookmarks (
        world TEXT NOT NULL, visitor INTEGER NOT NULL, space TEXT NOT NULL, map TEXT,
        x REAL NOT NULL, y REAL NOT NULL, z REAL NOT NULL, yaw REAL NOT NULL, pitch REAL NOT NULL,
        PRIMARY KEY (world, visitor)
    ) STRICT;
    CREATE TABLE IF NOT EXISTS unlocks (
        world TEXT NOT NULL, visitor INTEGER NOT NULL, space TEXT NOT NULL, waypoint TEXT NOT NULL,
        PRIMARY KEY (world, visitor, space, waypoint)
    ) STRICT;
    CREATE TABLE IF NOT EXISTS visits (
        world TEXT NOT NULL, visitor INTEGER NOT NULL, space TEXT NOT NULL,
        PRIMARY KEY (world, visitor, space)
    ) STRICT;";

/// Keeps progress in a SQLite file.
#[derive(Debug)]
pub struct SqliteStore {
    path: PathBuf,
    connection: Mutex<Connection>,
}

impl SqliteStore {
    /// Opens the file, or makes it. One that is no store, or is from a later release, is left as it is.
    pub fn open(path: &Path) -> Result<Self> {
        let failed = |error| failure(path, error);
        let connection = Connection::open(path).map_err(failed)?;
        connection.busy_timeout(Duration::from_secs(2)).map_err(failed)?;
        let version: u32 = connection.pragma_query_value(None, "user_version", |row| row.get(0)).map_err(failed)?;
        if version > VERSION {
            let message = format!("it has version {version}, and this Enfilade reads {VERSION}; upgrade Enfilade");
            return Err(Problem::new(Code::Store, message).in_file(path.display()));
        }
        let set_up = format!("PRAGMA journal_mode = WAL; {TABLES} PRAGMA user_version = {VERSION};");
        connection.execute_batch(&set_up).map_err(failed)?;
        Ok(Self { path: path.to_owned(), connection: Mutex::new(connection) })
    }

    fn transact<T>(
        &self,
        behaviour: TransactionBehavior,
        work: impl FnOnce(&Transaction<'_>) -> rusqlite::Result<T>,
    ) -> Result<T> {
        let mut connection = self.connection.lock().unwrap_or_else(PoisonError::into_inner);
        let done = connection.transaction_with_behavior(behaviour).and_then(|transaction| {
            let value = work(&transaction)?;
            transaction.commit().map(|()| value)
        });
        done.map_err(|error| failure(&self.path, error))
    }
}

impl Store for SqliteStore {
    fn recall(&self, world: &str, visitor: VisitorId) -> Result<Saved> {
        let whose = params![world, visitor.0];
        let space = |row: &Row<'_>| row.get::<_, String>("space").map(|name| SpaceId::from(name.as_str()));
        let bookmark = |row: &Row<'_>| {
            let position = DVec3::new(row.get("x")?, row.get("y")?, row.get("z")?);
            let pose = Pose { position, yaw: row.get("yaw")?, pitch: row.get("pitch")? };
            Ok(Bookmark { space: space(row)?, map: row.get("map")?, pose })
        };
        let waypoint = |row: &Row<'_>| Ok(WaypointId { space: space(row)?, key: row.get("waypoint")? });
        self.transact(TransactionBehavior::Deferred, |store| {
            let from = |table| store.prepare_cached(&format!("SELECT * FROM {table} WHERE world = ? AND visitor = ?"));
            Ok(Saved {
                unlocked: from("unlocks")?.query_map(whose, waypoint)?.collect::<Result<_, _>>()?,
                visited: from("visits")?.query_map(whose, space)?.collect::<Result<_, _>>()?,
                bookmark: from("bookmarks")?.query_row(whose, bookmark).optional()?,
            })
        })
    }

    fn keep(&self, world: &str, VisitorId(visitor): VisitorId, saved: &Saved) -> Result<()> {
        self.transact(TransactionBehavior::Immediate, |store| {
            for WaypointId { space, key } in &saved.unlocked {
                let mut insert = store.prepare_cached("INSERT OR IGNORE INTO unlocks VALUES (?, ?, ?, ?)")?;
                insert.execute(params![world, visitor, space.0, key])?;
            }
            for space in &saved.visited {
                let mut insert = store.prepare_cached("INSERT OR IGNORE INTO visits VALUES (?, ?, ?)")?;
                insert.execute(params![world, visitor, space.0])?;
            }
            if let Some(Bookmark { space, map, pose: Pose { position: at, yaw, pitch } }) = &saved.bookmark {
                let mut insert = store.prepare_cached("REPLACE INTO bookmarks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)")?;
                insert.execute(params![world, visitor, space.0, map, at.x, at.y, at.z, yaw, pitch])?;
            }
            Ok(())
        })
    }
}

fn failure(path: &Path, error: rusqlite::Error) -> Problem {
    Problem::new(Code::Store, format!("progress cannot be kept in it: {error}")).in_file(path.display())
}
