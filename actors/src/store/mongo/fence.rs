//! Refuses a node's writes of progress to MongoDB once a layer has had a later owner. The database keeps the cluster's
//! id, and the latest term under which each layer has been written.

use enfilade_messages::Result;
use enfilade_messages::id::{SpaceId, VisitorId};
use enfilade_messages::passage::Saved;
use mongodb::bson::doc;
use mongodb::bson::oid::ObjectId;
use mongodb::options::ReturnDocument;

use super::{MongoStore, none_if_duplicate};
use crate::store::{Fence, Term};

impl Fence for MongoStore {
    fn identity(&self) -> Result<String> {
        let database = &self.collections.database;
        let fresh = doc! { "$setOnInsert": { "name": ObjectId::new().to_hex() } };
        let collection = self.collections.counts.clone_with_type::<mongodb::bson::Document>();
        let find = collection.find_one_and_update(doc! { "_id": "identity" }, fresh);
        let found = self.checked(find.upsert(true).return_document(ReturnDocument::After).run())?.unwrap_or_default();
        // A database that has been restored under another name is another store.
        Ok(format!("{} {}", database.name(), found.get_str("name").unwrap_or_default()))
    }

    fn keep_under(&self, room: &str, layer: &SpaceId, term: Term, records: &[(VisitorId, &Saved)]) -> Result<bool> {
        let terms = &self.collections.terms;
        let key = || doc! { "_id": { "room": room, "layer": &*layer.0 } };
        // This raises the stored term to `term` by compare-and-swap, and reads it again until it is at least that.
        let is_latest = || loop {
            let latest = terms.find_one(key()).run()?;
            if let Some(latest) = latest
                && latest >= term
            {
                break Ok(latest == term);
            }
            let era = latest.map(|latest| latest.era);
            let revision = latest.map(|latest| latest.revision as i64);
            let mut filter = key();
            filter.extend(doc! { "era": era, "revision": revision });
            none_if_duplicate(terms.replace_one(filter, term).upsert(true).run())?;
        };
        let records = Vec::from_iter(records.iter().map(|&(visitor, saved)| (room, visitor, saved)));
        self.checked(self.keep_while(&records, is_latest))
    }
}
