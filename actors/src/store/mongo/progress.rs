//! Reads and writes visitors' progress in MongoDB, by compare-and-swap. Each record is read and merged, and is replaced
//! only if nobody has written it since; otherwise it is read again.

use std::collections::BTreeSet;
use std::time::Instant;

use enfilade_messages::Result;
use enfilade_messages::id::VisitorId;
use enfilade_messages::passage::Saved;
use mongodb::bson::{Document, doc, serialize_to_bson};
use mongodb::error::Error;
use serde::Deserialize;

use super::documents::{ProgressDocument, ProgressKey};
use super::{DUPLICATE_KEY, MongoStore, TIMEOUT, durable};
use crate::store::{Store, unlocking};

/// This limit keeps a command far under MongoDB's limit on its size.
const MAX_BATCH_RECORDS: usize = 128;

type Record<'a> = (&'a str, VisitorId, &'a Saved);

/// The conditional update for a record that adds something to what was stored `before`.
struct Swap<'a> {
    record: Record<'a>,
    before: Saved,
    statement: Document,
}

/// MongoDB's reply to an `update` command.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct UpdateReply {
    #[serde(default)]
    write_errors: Vec<UpdateError>,
    write_concern_error: Option<UpdateError>,
}

#[derive(Deserialize)]
struct UpdateError {
    #[serde(default)]
    index: usize,
    code: i32,
    errmsg: String,
}

impl Store for MongoStore {
    fn recall(&self, world: &str, visitor: VisitorId) -> Result<Saved> {
        let found =
            self.checked(self.collections.progress.find_one(ProgressKey::new(world, visitor).filter()).run())?;
        Ok(found.map(Saved::from).unwrap_or_default())
    }

    fn keep(&self, world: &str, visitor: VisitorId, saved: &Saved) -> Result<()> {
        self.keep_all(&[(world, visitor, saved)])
    }

    fn keep_all(&self, records: &[Record<'_>]) -> Result<()> {
        self.checked(self.keep_while(records, || Ok(true))).map(drop)
    }
}

impl MongoStore {
    /// Writes records for as long as `may_write` allows, and returns whether all were written. The check comes between
    /// each read and its swap, so a new owner who revokes the permission and then writes is never overwritten.
    pub(super) fn keep_while(
        &self,
        records: &[Record<'_>],
        may_write: impl Fn() -> mongodb::error::Result<bool>,
    ) -> mongodb::error::Result<bool> {
        for records in records.chunks(MAX_BATCH_RECORDS) {
            let mut records = records.to_vec();
            let began = Instant::now();
            while !records.is_empty() {
                if began.elapsed() > TIMEOUT {
                    return Err(Error::custom("other servers kept writing the same visitor's progress".to_owned()));
                }
                let swaps = self.swaps_for(&records)?;
                if !may_write()? {
                    return Ok(false);
                }
                records = self.swap(swaps)?;
            }
        }
        Ok(true)
    }

    fn swaps_for<'a>(&self, records: &[Record<'a>]) -> mongodb::error::Result<Vec<Swap<'a>>> {
        let filters =
            Vec::from_iter(records.iter().map(|&(world, visitor, _)| ProgressKey::new(world, visitor).filter()));
        let found: Vec<ProgressDocument> =
            self.collections.progress.find(doc! { "$or": &filters }).run()?.collect::<Result<_, _>>()?;
        let mut swaps = Vec::new();
        for (&record @ (world, visitor, saved), mut filter) in records.iter().zip(filters) {
            let key = ProgressKey::new(world, visitor);
            let stored = found.iter().find(|document| document.key == key);
            let writes = stored.and_then(|document| document.writes);
            let before = stored.cloned().map(Saved::from).unwrap_or_default();
            let after = before.merged_with(saved);
            if after != before {
                let mut progress = ProgressDocument::new(key, &after);
                progress.writes = Some(writes.unwrap_or(0) + 1);
                // A document that has been written since is not matched, so the upsert inserts, and that fails.
                filter.insert("writes", writes);
                let statement = doc! { "q": filter, "u": serialize_to_bson(&progress)?, "upsert": true };
                swaps.push(Swap { record, before, statement });
            }
        }
        Ok(swaps)
    }

    /// Runs the swaps, audits their new unlocks, and returns the records that lost a race and must be tried again. It
    /// sends a raw command, since the driver's own bulk writes would need MongoDB 8.
    fn swap<'a>(&self, swaps: Vec<Swap<'a>>) -> mongodb::error::Result<Vec<Record<'a>>> {
        if swaps.is_empty() {
            return Ok(Vec::new());
        }
        let command = doc! {
            "update": self.collections.progress.name(),
            "updates": Vec::from_iter(swaps.iter().map(|swap| &swap.statement)),
            "ordered": false,
            "writeConcern": serialize_to_bson(&durable())?,
        };
        let UpdateReply { write_errors, write_concern_error } =
            mongodb::bson::deserialize_from_document(self.collections.database.run_command(command).run()?)?;
        if let Some(failure) = write_errors.iter().chain(&write_concern_error).find(|error| error.code != DUPLICATE_KEY)
        {
            return Err(Error::custom(failure.errmsg.clone()));
        }
        let conflicts = BTreeSet::from_iter(write_errors.iter().map(|error| error.index));
        for (index, Swap { record: (world, visitor, saved), before, .. }) in swaps.iter().enumerate() {
            if conflicts.contains(&index) {
                continue;
            }
            for waypoint in saved.unlocked.difference(&before.unlocked) {
                if let Some(known) = self.collections.visitors.find_one(doc! { "_id": i64::from(visitor.0) }).run()? {
                    self.collections.add_audit_entry(world, &unlocking(*visitor, &known.name, waypoint))?;
                }
            }
        }
        Ok(conflicts.into_iter().map(|index| swaps[index].record).collect())
    }
}
