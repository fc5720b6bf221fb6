//! The MongoDB store's schema: its collections, documents and indexes. This also creates them, allocates ids and adds
//! entries to the audit trail.

use enfilade_messages::definition::WaypointId;
use enfilade_messages::edit::{AuditAction, AuditEntry};
use enfilade_messages::geometry::Pose;
use enfilade_messages::id::{SpaceId, VisitorId};
use enfilade_messages::passage::{Bookmark, BookmarkFrame, Saved};
use glam::DVec4;
use mongodb::IndexModel;
use mongodb::bson::{Document, doc};
use mongodb::error::Result;
use mongodb::options::{IndexOptions, ReturnDocument};
use mongodb::sync::{Collection, Database};
use serde::{Deserialize, Serialize};

use crate::store::{Term, now_millis};

/// The version of the schema. Without a migration, a released document may only gain keys that have defaults.
pub(super) const VERSION: i64 = 1;

pub(super) struct Collections {
    pub database: Database,
    pub visitors: Collection<VisitorDocument>,
    pub progress: Collection<ProgressDocument>,
    pub edits: Collection<EditsDocument>,
    pub audit: Collection<AuditDocument>,
    /// The latest fencing token, by room and layer.
    pub terms: Collection<Term>,
    /// The `version`, a cluster's `identity`, the description of the `world`, and the last id that was given in
    /// `visitors` and in `audit`.
    pub counts: Collection<Counter>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct VisitorDocument {
    #[serde(rename = "_id")]
    pub id: u32,
    /// The hash of their secret, in hexadecimal.
    pub secret: String,
    pub name: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct ProgressDocument {
    #[serde(rename = "_id")]
    pub key: ProgressKey,
    /// How often a server has written the document. This is the version that compare-and-swap checks.
    pub writes: Option<i64>,
    unlocked: Vec<WaypointId>,
    visited: Vec<SpaceId>,
    bookmark: Option<StoredBookmark>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct ProgressKey {
    pub room: String,
    pub visitor: u32,
}

#[derive(Clone, Serialize, Deserialize)]
struct StoredBookmark {
    space: SpaceId,
    map: Option<String>,
    position: DVec4,
    yaw: f64,
    pitch: f64,
    #[serde(default)]
    frame: BookmarkFrame,
}

/// All of a room's edits, each as JSON. They are one document so that an append can be one compare-and-swap.
#[derive(Serialize, Deserialize)]
pub(super) struct EditsDocument {
    #[serde(rename = "_id")]
    pub room: String,
    pub texts: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct AuditDocument {
    #[serde(rename = "_id")]
    pub id: i64,
    pub room: String,
    pub at: i64,
    #[serde(rename = "deed")]
    pub audit_action: AuditAction,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Counter {
    pub value: i64,
}

impl Collections {
    pub(super) fn of(database: Database) -> Self {
        Self {
            visitors: database.collection("visitors"),
            progress: database.collection("progress"),
            edits: database.collection("edits"),
            audit: database.collection("audit"),
            terms: database.collection("terms"),
            counts: database.collection("counts"),
            database,
        }
    }

    /// Creates any missing collections and indexes, since a transaction cannot. Returns the database's version.
    pub(super) fn prepare(&self) -> Result<i64> {
        let stamp =
            self.counts.find_one_and_update(doc! { "_id": "version" }, doc! { "$setOnInsert": { "value": VERSION } });
        let version = stamp.upsert(true).run()?.map_or(VERSION, |count| count.value);
        if version <= VERSION {
            let index = |keys: Document, is_unique| {
                IndexModel::builder().keys(keys).options(IndexOptions::builder().unique(is_unique).build()).build()
            };
            self.visitors
                .create_indexes([index(doc! { "secret": 1 }, Some(true)), index(doc! { "name": 1 }, None)])
                .run()?;
            self.audit.create_index(index(doc! { "room": 1, "_id": -1 }, None)).run()?;
            self.progress.create_index(index(doc! { "_id.visitor": 1 }, None)).run()?;
            self.edits.create_index(index(doc! { "_id": 1 }, None)).run()?;
            self.terms.create_index(index(doc! { "_id": 1 }, None)).run()?;
        }
        Ok(version)
    }

    /// Allocates the next id for a collection. Ids may have gaps.
    pub(super) fn next_id(&self, collection: &str) -> Result<i64> {
        let count = self.counts.find_one_and_update(doc! { "_id": collection }, doc! { "$inc": { "value": 1_i64 } });
        let count = count.upsert(true).return_document(ReturnDocument::After).run()?;
        Ok(count.map_or(1, |count| count.value))
    }

    pub(super) fn add_audit_entry(&self, room: &str, audit_action: &AuditAction) -> Result<()> {
        let entry = AuditDocument {
            id: self.next_id("audit")?,
            room: room.to_owned(),
            at: now_millis() as i64,
            audit_action: audit_action.clone(),
        };
        self.audit.insert_one(entry).run().map(drop)
    }
}

impl ProgressKey {
    pub(super) fn new(room: &str, VisitorId(visitor): VisitorId) -> Self {
        Self { room: room.to_owned(), visitor }
    }

    pub(super) fn filter(&self) -> Document {
        doc! { "_id": { "room": &self.room, "visitor": i64::from(self.visitor) } }
    }
}

impl ProgressDocument {
    pub(super) fn new(key: ProgressKey, saved: &Saved) -> Self {
        let Saved { unlocked, visited, bookmark, .. } = saved.clone();
        let to_stored = |Bookmark { space, map, pose, frame, .. }| StoredBookmark {
            space,
            map,
            position: pose.point(),
            yaw: pose.yaw,
            pitch: pose.pitch,
            frame,
        };
        Self {
            key,
            writes: None,
            unlocked: Vec::from_iter(unlocked),
            visited: Vec::from_iter(visited),
            bookmark: bookmark.map(to_stored),
        }
    }
}

impl From<ProgressDocument> for Saved {
    fn from(ProgressDocument { unlocked, visited, bookmark, .. }: ProgressDocument) -> Self {
        let bookmark = bookmark.map(|StoredBookmark { space, map, position, yaw, pitch, frame }| {
            Bookmark::new(space, map, Pose::new(position, yaw, pitch)).with_frame(frame)
        });
        Self::default()
            .with_unlocked(unlocked.into_iter().collect())
            .with_visited(visited.into_iter().collect())
            .with_bookmark(bookmark)
    }
}

impl From<AuditDocument> for AuditEntry {
    fn from(AuditDocument { id, at, audit_action, .. }: AuditDocument) -> Self {
        Self::new(id as u64, at as u64, audit_action)
    }
}
