//! Exports a whole MongoDB store from one snapshot, imports one in one transaction, and keeps the description of its
//! world.

use blake3::Hash;
use enfilade_messages::edit::AuditEntry;
use enfilade_messages::id::VisitorId;
use enfilade_messages::{Code, Problem, Result};
use mongodb::bson::{Document, doc};
use mongodb::sync::{ClientSession, Collection};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::MongoStore;
use super::documents::{AuditDocument, Collections, EditsDocument, ProgressDocument, ProgressKey, VisitorDocument};
use crate::store::{Contents, Portable, decode_edit, encode_edit};

impl Portable for MongoStore {
    fn export(&self) -> Result<Contents> {
        let Collections { visitors, progress, edits, audit, .. } = &self.collections;
        let mut session = self.checked(self.client.start_session().snapshot(true).run())?;
        let visitors = self.checked(all(visitors, &mut session))?;
        let progress = self.checked(all(progress, &mut session))?;
        let edits = self.checked(all(edits, &mut session))?;
        let audit = self.checked(all(audit, &mut session))?;
        let visitor = |VisitorDocument { id, secret, name }| match Hash::from_hex(secret) {
            Ok(hash) => Ok((VisitorId(id), (hash.into(), name))),
            Err(_) => Err(Problem::new(Code::Store, format!("visitor {id} in it cannot be read")).in_file(self)),
        };
        let room = |EditsDocument { room, texts }| {
            Ok((room, texts.iter().map(|text| decode_edit(text, self)).collect::<Result<_>>()?))
        };
        Ok(Contents {
            visitors: visitors.into_iter().map(visitor).collect::<Result<_>>()?,
            progress: progress
                .into_iter()
                .map(|document| ((document.key.room.clone(), VisitorId(document.key.visitor)), document.into()))
                .collect(),
            edits: edits.into_iter().map(room).collect::<Result<_>>()?,
            audit: audit.into_iter().map(|entry| (entry.room.clone(), entry.into())).collect(),
        })
    }

    fn import(&self, Contents { visitors, progress, edits, audit }: &Contents) -> Result<bool> {
        let collections = &self.collections;
        let visitor = |(&VisitorId(id), (hash, name)): (&VisitorId, &([u8; 32], String))| VisitorDocument {
            id,
            secret: Hash::from(*hash).to_string(),
            name: name.clone(),
        };
        let entry = |(room, AuditEntry { id, at, audit_action, .. }): (String, AuditEntry)| AuditDocument {
            id: id as i64,
            room,
            at: at as i64,
            audit_action,
        };
        let last_ids = [
            ("visitors", visitors.last_key_value().map_or(0, |(id, _)| id.0.into())),
            ("audit", audit.last().map_or(0, |(_, entry)| entry.id as i64)),
        ];
        self.transact(|session| {
            for name in ["visitors", "progress", "edits", "audit"] {
                let collection = collections.database.collection::<Document>(name);
                if collection.find_one(doc! {}).session(&mut *session).run()?.is_some() {
                    return Ok(false);
                }
            }
            insert(&collections.visitors, session, visitors.iter().map(visitor))?;
            let progress =
                progress.iter().map(|((room, id), saved)| ProgressDocument::new(ProgressKey::new(room, *id), saved));
            insert(&collections.progress, session, progress)?;
            let edits = edits.iter().map(|(room, edits)| EditsDocument {
                room: room.clone(),
                texts: edits.iter().map(encode_edit).collect(),
            });
            insert(&collections.edits, session, edits)?;
            insert(&collections.audit, session, audit.iter().cloned().map(entry))?;
            for (name, value) in last_ids {
                let update = collections.counts.update_one(doc! { "_id": name }, doc! { "$set": { "value": value } });
                update.upsert(true).session(&mut *session).run()?;
            }
            Ok(true)
        })
    }

    fn world(&self) -> Result<Option<String>> {
        let counts = self.collections.counts.clone_with_type::<Document>();
        let found = self.checked(counts.find_one(doc! { "_id": "world" }).run())?;
        Ok(found.and_then(|document| document.get_str("description").ok().map(str::to_owned)))
    }

    fn set_world(&self, description: &str) -> Result<()> {
        let change = doc! { "$set": { "description": description } };
        let update = self.collections.counts.update_one(doc! { "_id": "world" }, change);
        self.checked(update.upsert(true).run()).map(drop)
    }
}

fn all<T: DeserializeOwned + Send + Sync + Unpin>(
    collection: &Collection<T>,
    session: &mut ClientSession,
) -> mongodb::error::Result<Vec<T>> {
    collection.find(doc! {}).sort(doc! { "_id": 1 }).session(&mut *session).run()?.iter(session).collect()
}

fn insert<T: Serialize + Send + Sync>(
    collection: &Collection<T>,
    session: &mut ClientSession,
    documents: impl ExactSizeIterator<Item = T>,
) -> mongodb::error::Result<()> {
    if documents.len() > 0 {
        collection.insert_many(documents).session(session).run()?;
    }
    Ok(())
}
