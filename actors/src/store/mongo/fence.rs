//! What a cluster keeps: its name, and the latest term under which each layer has been written.

use enfilade_messages::Result;
use enfilade_messages::id::{SpaceId, VisitorId};
use enfilade_messages::passage::Saved;
use mongodb::bson::doc;
use mongodb::bson::oid::ObjectId;
use mongodb::options::ReturnDocument;

use super::{MOST_AT_ONCE, MongoStore};
use crate::store::{Fence, Term};

impl Fence for MongoStore {
    fn identity(&self) -> Result<String> {
        let (database, fresh) = (&self.shelves.database, doc! { "$setOnInsert": { "name": ObjectId::new().to_hex() } });
        let shelf = self.shelves.counts.clone_with_type::<mongodb::bson::Document>();
        let find = shelf.find_one_and_update(doc! { "_id": "identity" }, fresh);
        let found = self.checked(find.upsert(true).return_document(ReturnDocument::After).run())?.unwrap_or_default();
        // A database that has been restored under another name is another store.
        Ok(format!("{} {}", database.name(), found.get_str("name").unwrap_or_default()))
    }

    fn keep_under(&self, room: &str, layer: &SpaceId, term: Term, records: &[(VisitorId, &Saved)]) -> Result<bool> {
        let (terms, whose) = (&self.shelves.terms, || doc! { "_id": { "room": room, "layer": &*layer.0 } });
        for records in records.chunks(MOST_AT_ONCE) {
            // A successor who writes for one of these visitors meanwhile clashes with this, which then looks again.
            let is_kept = self.transact(|session| {
                let latest = terms.find_one(whose()).session(&mut *session).run()?;
                if latest > Some(term) {
                    return Ok(false);
                } else if latest < Some(term) {
                    terms.replace_one(whose(), term).upsert(true).session(&mut *session).run()?;
                }
                records
                    .iter()
                    .try_for_each(|&(visitor, saved)| self.keep_in(session, room, visitor, saved))
                    .map(|()| true)
            })?;
            if !is_kept {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
