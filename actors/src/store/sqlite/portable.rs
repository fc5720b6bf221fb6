//! Exports and imports a whole SQLite store, each in one transaction, and keeps the description of its world.

use enfilade_messages::Result;
use enfilade_messages::edit::{AuditAction, AuditEntry};
use enfilade_messages::id::VisitorId;
use rusqlite::TransactionBehavior::{Deferred, Immediate};
use rusqlite::{OptionalExtension, Row, Transaction, params};

use super::registry::{add_edits, entry};
use super::{SqliteStore, keep, recall};
use crate::store::{Contents, Portable, decode_edit};

const TABLES: [&str; 6] = ["bookmarks", "unlocks", "visits", "visitors", "edits", "audit"];

impl Portable for SqliteStore {
    fn export(&self) -> Result<Contents> {
        let (mut contents, edits) = self.transact(Deferred, |store| {
            let selects = ["bookmarks", "unlocks", "visits"].map(|table| format!("SELECT world, visitor FROM {table}"));
            let progress = |row: &Row<'_>| {
                let world: String = row.get(0)?;
                let visitor = VisitorId(row.get(1)?);
                recall(store, &world, visitor).map(|saved| ((world, visitor), saved))
            };
            let visitor = |row: &Row<'_>| Ok((VisitorId(row.get("id")?), (row.get("secret_hash")?, row.get("name")?)));
            let contents = Contents {
                visitors: rows(store, "SELECT * FROM visitors", visitor)?,
                progress: rows(store, &selects.join(" UNION "), progress)?,
                audit: rows(store, "SELECT * FROM audit ORDER BY id", |row| Ok((row.get("room")?, entry(row)?)))?,
                ..Contents::default()
            };
            let edits: Vec<(String, String)> =
                rows(store, "SELECT room, edit FROM edits ORDER BY id", |row| row.try_into())?;
            Ok((contents, edits))
        })?;
        for (room, text) in edits {
            contents.edits.entry(room).or_default().push(decode_edit(&text, self.path.display())?);
        }
        Ok(contents)
    }

    fn import(&self, Contents { visitors, progress, edits, audit }: &Contents) -> Result<bool> {
        self.transact(Immediate, |store| {
            let any_row = TABLES.map(|table| format!("SELECT 1 FROM {table}")).join(" UNION ALL ");
            if store.prepare(&any_row)?.exists([])? {
                return Ok(false);
            }
            // Progress goes in before the visitors do, so that their unlocks are not audited a second time.
            for ((world, visitor), saved) in progress {
                keep(store, world, *visitor, saved)?;
            }
            for (VisitorId(id), (hash, name)) in visitors {
                store.execute("INSERT INTO visitors VALUES (?, ?, ?)", params![id, hash, name])?;
            }
            for (room, edits) in edits {
                add_edits(store, room, edits)?;
            }
            for (room, AuditEntry { id, at, audit_action, .. }) in audit {
                let AuditAction { by, action, subject, detail, .. } = audit_action;
                let mut insert = store.prepare_cached("INSERT INTO audit VALUES (?, ?, ?, ?, ?, ?, ?)")?;
                insert.execute(params![*id as i64, room, *at as i64, by, action, subject, detail])?;
            }
            Ok(true)
        })
    }

    fn world(&self) -> Result<Option<String>> {
        self.transact(Deferred, |store| {
            store.query_row("SELECT description FROM world", [], |row| row.get(0)).optional()
        })
    }

    fn set_world(&self, description: &str) -> Result<()> {
        self.transact(Immediate, |store| store.execute("REPLACE INTO world VALUES (1, ?)", [description]).map(drop))
    }
}

fn rows<T, C: FromIterator<T>>(
    store: &Transaction<'_>,
    select: &str,
    read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
) -> rusqlite::Result<C> {
    store.prepare(select)?.query_map([], read)?.collect()
}
