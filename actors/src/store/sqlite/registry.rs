//! What a server keeps besides progress.

use enfilade_messages::edit::{AuditEntry, Deed, Edit};
use enfilade_messages::id::VisitorId;
use enfilade_messages::{Code, Problem, Result};
use rusqlite::TransactionBehavior::{Deferred, Immediate};
use rusqlite::{Row, Transaction, params};

use super::SqliteStore;
use crate::store::{Amendment, Registry, now_millis};

impl Registry for SqliteStore {
    fn identify(&self, secret_hash: &[u8; 32], name: &str) -> Result<VisitorId> {
        let upsert = "INSERT INTO visitors (secret_hash, name) VALUES (?1, ?2)
                      ON CONFLICT DO UPDATE SET name = ?2 RETURNING id";
        let id =
            |store: &Transaction<'_>| store.prepare_cached(upsert)?.query_row((secret_hash, name), |row| row.get(0));
        self.transact(Immediate, id).map(VisitorId)
    }

    fn find(&self, name_or_id: &str) -> Result<Vec<(VisitorId, String)>> {
        self.transact(Deferred, |store| {
            let mut select = store.prepare_cached("SELECT id, name FROM visitors WHERE name = ? OR id = ?")?;
            let visitor = |row: &Row<'_>| Ok((VisitorId(row.get(0)?), row.get(1)?));
            select.query_map((name_or_id, name_or_id.parse::<u32>().ok()), visitor)?.collect()
        })
    }

    fn edits(&self, room: &str) -> Result<Vec<Edit>> {
        let texts: Vec<String> = self.transact(Deferred, |store| {
            let mut select = store.prepare_cached("SELECT edit FROM edits WHERE room = ? ORDER BY id")?;
            select.query_map([room], |row| row.get(0))?.collect()
        })?;
        let damaged = |error| Problem::new(Code::Store, format!("an edit in it cannot be read: {error}"));
        texts
            .iter()
            .map(|text| serde_json::from_str(text).map_err(|e| damaged(e).in_file(self.path.display())))
            .collect()
    }

    fn record(&self, room: &str, deed: &Deed, amendment: Amendment<'_>) -> Result<()> {
        self.transact(Immediate, |store| {
            match amendment {
                Amendment::Clear => _ = store.execute("DELETE FROM edits WHERE room = ?", [room])?,
                Amendment::Add(edits) => {
                    for text in edits.iter().map(|edit| serde_json::json!(edit).to_string()) {
                        store.execute("INSERT INTO edits (room, edit) VALUES (?, ?)", [room, &text])?;
                    }
                }
            }
            note(store, room, deed)
        })
    }

    fn audit(&self, room: &str, before: u64, limit: usize) -> Result<Vec<AuditEntry>> {
        let entry = |row: &Row<'_>| {
            let deed = Deed { by: row.get(2)?, action: row.get(3)?, subject: row.get(4)?, detail: row.get(5)? };
            Ok(AuditEntry { id: row.get::<_, i64>(0)? as u64, at: row.get::<_, i64>(1)? as u64, deed })
        };
        let [before, limit] = [before, limit as u64].map(|number| i64::try_from(number).unwrap_or(i64::MAX));
        self.transact(Deferred, |store| {
            let select = "SELECT id, at, doer, action, subject, detail FROM audit
                          WHERE room = ? AND id < ? ORDER BY id DESC LIMIT ?";
            store.prepare_cached(select)?.query_map((room, before, limit), entry)?.collect()
        })
    }
}

pub(super) fn note(store: &Transaction<'_>, room: &str, deed: &Deed) -> rusqlite::Result<()> {
    let Deed { by, action, subject, detail } = deed;
    let mut insert = store.prepare_cached("INSERT INTO audit VALUES (NULL, ?, ?, ?, ?, ?, ?)")?;
    insert.execute(params![room, now_millis() as i64, by, action, subject, detail]).map(drop)
}
