//! The [`Registry`] on SQLite: visitors' identities, rooms' edits, and the audit trail.

use enfilade_messages::Result;
use enfilade_messages::edit::{AuditAction, AuditEntry, Edit};
use enfilade_messages::id::VisitorId;
use rusqlite::TransactionBehavior::{Deferred, Immediate};
use rusqlite::{Row, Transaction, params};

use super::SqliteStore;
use crate::store::{EditLogOp, Registry, decode_edit, encode_edit, now_millis};

impl Registry for SqliteStore {
    fn identify(&self, secret_hash: &[u8; 32], name: &str) -> Result<VisitorId> {
        let upsert = "INSERT INTO visitors (secret_hash, name) VALUES (?1, ?2)
                      ON CONFLICT DO UPDATE SET name = ?2 RETURNING id";
        let id =
            |store: &Transaction<'_>| store.prepare_cached(upsert)?.query_row((secret_hash, name), |row| row.get(0));
        self.transact(Immediate, id).map(VisitorId)
    }

    fn forget_idle(&self, room: &str, VisitorId(id): VisitorId) -> Result<()> {
        // The visitor with the highest id is kept, since SQLite would give that id out again.
        const IS_KEPT: &str = "SELECT 1 FROM unlocks WHERE visitor = ?2
                               UNION ALL SELECT 1 FROM visits WHERE visitor = ?2 AND world != ?1
                               UNION ALL SELECT 1 WHERE ?2 = (SELECT max(id) FROM visitors)";
        self.transact(Immediate, |store| {
            if !store.prepare_cached(IS_KEPT)?.exists((room, id))? {
                store.execute("DELETE FROM visitors WHERE id = ?", [id])?;
                store.execute("DELETE FROM visits WHERE world = ? AND visitor = ?", (room, id))?;
                store.execute("DELETE FROM bookmarks WHERE world = ? AND visitor = ?", (room, id))?;
            }
            Ok(())
        })
    }

    fn find(&self, name_or_id: &str) -> Result<Vec<(VisitorId, String)>> {
        self.transact(Deferred, |store| {
            let mut select = store.prepare_cached("SELECT id, name FROM visitors WHERE name = ? OR id = ?")?;
            let visitor = |row: &Row<'_>| Ok((VisitorId(row.get(0)?), row.get(1)?));
            select.query_map((name_or_id, name_or_id.parse::<u32>().ok()), visitor)?.collect()
        })
    }

    fn edits(&self, room: &str) -> Result<Vec<Edit>> {
        let texts = self.transact(Deferred, |store| texts_of_edits(store, room))?;
        texts.iter().map(|text| decode_edit(text, self.path.display())).collect()
    }

    fn record(&self, room: &str, audit_action: &AuditAction, edit_log_op: EditLogOp<'_>) -> Result<bool> {
        self.transact(Immediate, |store| {
            match edit_log_op {
                EditLogOp::Keep => {}
                EditLogOp::Clear => _ = store.execute("DELETE FROM edits WHERE room = ?", [room])?,
                EditLogOp::Add { after, .. }
                    if texts_of_edits(store, room)? != Vec::from_iter(after.iter().map(encode_edit)) =>
                {
                    return Ok(false);
                }
                EditLogOp::Add { edits, .. } => add_edits(store, room, edits)?,
            }
            add_audit_entry(store, room, audit_action).map(|()| true)
        })
    }

    fn audit(&self, room: &str, before: u64, limit: usize) -> Result<Vec<AuditEntry>> {
        let before = i64::try_from(before).unwrap_or(i64::MAX);
        let limit = i64::try_from(limit).unwrap_or(i64::MAX);
        self.transact(Deferred, |store| {
            let select = "SELECT * FROM audit WHERE room = ? AND id < ? ORDER BY id DESC LIMIT ?";
            store.prepare_cached(select)?.query_map((room, before, limit), entry)?.collect()
        })
    }
}

fn texts_of_edits(store: &Transaction<'_>, room: &str) -> rusqlite::Result<Vec<String>> {
    store
        .prepare_cached("SELECT edit FROM edits WHERE room = ? ORDER BY id")?
        .query_map([room], |row| row.get(0))?
        .collect()
}

pub(super) fn add_edits(store: &Transaction<'_>, room: &str, edits: &[Edit]) -> rusqlite::Result<()> {
    let mut insert = store.prepare_cached("INSERT INTO edits (room, edit) VALUES (?, ?)")?;
    for edit in edits {
        insert.execute([room, &encode_edit(edit)])?;
    }
    Ok(())
}

pub(super) fn entry(row: &Row<'_>) -> rusqlite::Result<AuditEntry> {
    let audit_action = AuditAction::new(row.get("doer")?, row.get("action")?, row.get("subject")?, row.get("detail")?);
    Ok(AuditEntry::new(row.get::<_, i64>("id")? as u64, row.get::<_, i64>("at")? as u64, audit_action))
}

pub(super) fn add_audit_entry(store: &Transaction<'_>, room: &str, audit_action: &AuditAction) -> rusqlite::Result<()> {
    let AuditAction { by, action, subject, detail, .. } = audit_action;
    let mut insert = store.prepare_cached("INSERT INTO audit VALUES (NULL, ?, ?, ?, ?, ?, ?)")?;
    insert.execute(params![room, now_millis() as i64, by, action, subject, detail]).map(drop)
}
