//! The [`Registry`] on MongoDB: visitors' identities, rooms' edits, and the audit trail.

use blake3::Hash;
use enfilade_messages::Result;
use enfilade_messages::edit::{AuditAction, AuditEntry, Edit};
use enfilade_messages::id::VisitorId;
use mongodb::bson::doc;
use tokio::sync::watch;

use super::documents::{Collections, ProgressKey};
use super::{MongoStore, change_stream, none_if_duplicate};
use crate::store::{EditLogOp, Fence, Registry, decode_edit, encode_edit};

impl Registry for MongoStore {
    fn identify(&self, secret_hash: &[u8; 32], name: &str) -> Result<VisitorId> {
        let visitors = &self.collections.visitors;
        let secret = Hash::from(*secret_hash).to_string();
        let rename = |update| visitors.find_one_and_update(doc! { "secret": &secret }, update);
        if let Some(known) = self.checked(rename(doc! { "$set": { "name": name } }).run())? {
            return Ok(VisitorId(known.id));
        }
        let id = self.checked(self.collections.next_id("visitors"))?;
        // The same visitor may have come by another server meanwhile.
        let enrol = rename(doc! { "$set": { "name": name }, "$setOnInsert": { "_id": id } }).upsert(true);
        Ok(VisitorId(self.checked(enrol.run())?.map_or(id as u32, |known| known.id)))
    }

    fn forget_idle(&self, room: &str, visitor: VisitorId) -> Result<()> {
        let Collections { visitors, progress, .. } = &self.collections;
        let id = i64::from(visitor.0);
        let more =
            doc! { "_id.visitor": id, "$or": [{ "_id.room": { "$ne": room } }, { "unlocked.0": { "$exists": true } }] };
        if self.checked(progress.find_one(more).run())?.is_none() {
            self.checked(progress.delete_one(ProgressKey::new(room, visitor).filter()).run())?;
            self.checked(visitors.delete_one(doc! { "_id": id }).run())?;
        }
        Ok(())
    }

    fn find(&self, name_or_id: &str) -> Result<Vec<(VisitorId, String)>> {
        let filter =
            doc! { "$or": [{ "name": name_or_id }, { "_id": name_or_id.parse::<u32>().map_or(0, i64::from) }] };
        let found = self.checked(self.collections.visitors.find(filter).sort(doc! { "_id": 1 }).run())?;
        found.map(|visitor| self.checked(visitor).map(|visitor| (VisitorId(visitor.id), visitor.name))).collect()
    }

    fn edits(&self, room: &str) -> Result<Vec<Edit>> {
        let found = self.checked(self.collections.edits.find_one(doc! { "_id": room }).run())?;
        found.iter().flat_map(|edits| &edits.texts).map(|text| decode_edit(text, self)).collect()
    }

    fn record(&self, room: &str, audit_action: &AuditAction, edit_log_op: EditLogOp<'_>) -> Result<bool> {
        let collection = &self.collections.edits;
        match edit_log_op {
            EditLogOp::Keep => {}
            EditLogOp::Clear => _ = self.checked(collection.delete_one(doc! { "_id": room }).run())?,
            EditLogOp::Add { after, edits } => {
                let texts = |edits: &[Edit]| Vec::from_iter(edits.iter().map(encode_edit));
                let filter = doc! { "_id": room, "texts": texts(after) };
                let append = doc! { "$push": { "texts": { "$each": texts(edits) } } };
                // The filter matches only if the edits are still `after`. A room with none has no document yet.
                let swap = collection.update_one(filter, append).upsert(after.is_empty());
                let result = self.checked(none_if_duplicate(swap.run()))?;
                if result.is_none_or(|result| result.matched_count == 0 && result.upserted_id.is_none()) {
                    return Ok(false);
                }
            }
        }
        self.checked(self.collections.add_audit_entry(room, audit_action)).map(|()| true)
    }

    fn bell(&self) -> Option<watch::Receiver<()>> {
        Some(self.bell.get_or_init(|| change_stream::watch_edits(self.collections.edits.clone_with_type())).clone())
    }

    fn fence(&self) -> Option<&dyn Fence> {
        Some(self)
    }

    fn audit(&self, room: &str, before: u64, limit: usize) -> Result<Vec<AuditEntry>> {
        let before = i64::try_from(before).unwrap_or(i64::MAX);
        let most = i64::try_from(limit).unwrap_or(i64::MAX);
        let find =
            self.collections.audit.find(doc! { "room": room, "_id": { "$lt": before } }).sort(doc! { "_id": -1 });
        // To MongoDB, a limit of 0 means no limit.
        self.checked(find.limit(most.max(1)).run())?
            .take(limit)
            .map(|entry| self.checked(entry).map(Into::into))
            .collect()
    }
}
