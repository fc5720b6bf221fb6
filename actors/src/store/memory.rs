//! [`MemoryStore`] keeps progress, visitors, edits and the audit trail in memory, until it is dropped.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use enfilade_messages::Result;
use enfilade_messages::edit::{AuditAction, AuditEntry, Edit};
use enfilade_messages::id::VisitorId;
use enfilade_messages::passage::Saved;

use super::{EditLogOp, Registry, Store, now_millis, unlocking};

/// Keeps everything for as long as it lives.
#[derive(Debug, Default)]
pub struct MemoryStore(Mutex<Tables>);

#[derive(Debug, Default)]
struct Tables {
    ids: BTreeMap<[u8; 32], VisitorId>,
    names: BTreeMap<VisitorId, String>,
    worlds: BTreeMap<String, World>,
}

#[derive(Debug, Default)]
struct World {
    progress: BTreeMap<VisitorId, Saved>,
    edits: Vec<Edit>,
    audit: Vec<AuditEntry>,
}

impl World {
    fn add_audit_entry(&mut self, audit_action: AuditAction) {
        self.audit.push(AuditEntry::new(self.audit.len() as u64 + 1, now_millis(), audit_action));
    }
}

impl MemoryStore {
    fn tables(&self) -> MutexGuard<'_, Tables> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn read<T: Default>(&self, world: &str, read: impl FnOnce(&World) -> T) -> Result<T> {
        Ok(self.tables().worlds.get(world).map(read).unwrap_or_default())
    }
}

impl Store for MemoryStore {
    fn recall(&self, world: &str, visitor: VisitorId) -> Result<Saved> {
        self.read(world, |world| world.progress.get(&visitor).cloned().unwrap_or_default())
    }

    fn keep(&self, world: &str, visitor: VisitorId, saved: &Saved) -> Result<()> {
        let Tables { names, worlds, .. } = &mut *self.tables();
        let world = worlds.entry(world.to_owned()).or_default();
        let record = world.progress.entry(visitor).or_default();
        record.visited.extend(saved.visited.iter().cloned());
        record.bookmark = saved.bookmark.clone().or(record.bookmark.take());
        let newly_unlocked = Vec::from_iter(saved.unlocked.iter().filter(|&id| record.unlocked.insert(id.clone())));
        if let Some(name) = names.get(&visitor) {
            for waypoint in newly_unlocked {
                world.add_audit_entry(unlocking(visitor, name, waypoint));
            }
        }
        Ok(())
    }
}

impl Registry for MemoryStore {
    fn identify(&self, secret_hash: &[u8; 32], name: &str) -> Result<VisitorId> {
        let Tables { ids, names, .. } = &mut *self.tables();
        let next = names.last_key_value().map_or(1, |(last, _)| last.0 + 1);
        let visitor = *ids.entry(*secret_hash).or_insert(VisitorId(next));
        names.insert(visitor, name.to_owned());
        Ok(visitor)
    }

    fn forget_idle(&self, room: &str, visitor: VisitorId) -> Result<()> {
        let Tables { ids, names, worlds } = &mut *self.tables();
        let has_more = worlds.iter().any(|(name, world)| {
            world.progress.get(&visitor).is_some_and(|saved| name != room || !saved.unlocked.is_empty())
        });
        // The visitor with the highest id is kept, since the next id is counted from theirs.
        if !has_more && names.last_key_value().is_some_and(|(last, _)| *last != visitor) {
            ids.retain(|_, id| *id != visitor);
            names.remove(&visitor);
            if let Some(world) = worlds.get_mut(room) {
                world.progress.remove(&visitor);
            }
        }
        Ok(())
    }

    fn find(&self, name_or_id: &str) -> Result<Vec<(VisitorId, String)>> {
        let is_meant = |(id, name): &(&VisitorId, &String)| *name == name_or_id || name_or_id.parse() == Ok(id.0);
        Ok(self.tables().names.iter().filter(is_meant).map(|(&id, name)| (id, name.clone())).collect())
    }

    fn edits(&self, room: &str) -> Result<Vec<Edit>> {
        self.read(room, |world| world.edits.clone())
    }

    fn record(&self, room: &str, audit_action: &AuditAction, edit_log_op: EditLogOp<'_>) -> Result<bool> {
        let mut tables = self.tables();
        let world = tables.worlds.entry(room.to_owned()).or_default();
        match edit_log_op {
            EditLogOp::Keep => {}
            EditLogOp::Add { after, .. } if world.edits != after => return Ok(false),
            EditLogOp::Add { edits, .. } => world.edits.extend_from_slice(edits),
            EditLogOp::Clear => world.edits.clear(),
        }
        world.add_audit_entry(audit_action.clone());
        Ok(true)
    }

    fn audit(&self, room: &str, before: u64, limit: usize) -> Result<Vec<AuditEntry>> {
        self.read(room, |world| {
            world.audit.iter().rev().filter(|entry| entry.id < before).take(limit).cloned().collect()
        })
    }
}
