//! The visitor's progress. The page keeps it between visits, and across a restart of the engine.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use enfilade_assets::source::unsigned;
use enfilade_core::Store;
use enfilade_explorer::ME;
use enfilade_messages::Result;
use enfilade_messages::id::VisitorId;
use enfilade_messages::passage::Saved;
use enfilade_messages::snapshot::Snapshot;
use serde_json::{Value, json};

use super::options::EngineOptions;
use crate::parse;
use crate::to_json;

/// A store in memory, by each world's URL without its signature.
pub(super) struct PageStore(Mutex<BTreeMap<String, Saved>>);

impl PageStore {
    /// A store with what the page has kept. A link's viewpoint takes the place of the last position.
    pub(super) fn new(options: &EngineOptions) -> Self {
        let readable = options.progress.iter().filter_map(|(world, text)| Some((world.clone(), parse(text).ok()?)));
        let mut worlds: BTreeMap<String, Saved> = readable.collect();
        if let Some(start) = &options.start {
            worlds.entry(unsigned(&options.src)).or_default().bookmark = start.bookmark();
        }
        Self(Mutex::new(worlds))
    }

    fn worlds(&self) -> MutexGuard<'_, BTreeMap<String, Saved>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn merge(&self, world: &str, later: &Saved) -> Saved {
        let mut worlds = self.worlds();
        let saved = worlds.entry(unsigned(world)).or_default();
        *saved = saved.merged_with(later);
        saved.clone()
    }

    /// Where the visitor is, and all that is to be kept of their progress, as of a snapshot.
    pub(super) fn state(&self, snapshot: &Snapshot) -> Option<Value> {
        let visitor = snapshot.visitor(ME)?;
        let realm = snapshot.realm.as_ref()?;
        let world = &realm.atlas.target.url;
        let pose = visitor.current.pose;
        Some(json!({
            "space": visitor.space.id,
            "position": snapshot.coordinates(&visitor.space.id, pose.point()),
            "yaw": pose.yaw,
            "pitch": pose.pitch,
            "src": world,
            "world": unsigned(world),
            "progress": to_json(&self.merge(world, &Saved::of_visitor(visitor, realm))),
        }))
    }
}

impl Store for PageStore {
    fn recall(&self, world: &str, _: VisitorId) -> Result<Saved> {
        Ok(self.worlds().get(&unsigned(world)).cloned().unwrap_or_default())
    }

    fn keep(&self, world: &str, _: VisitorId, saved: &Saved) -> Result<()> {
        self.merge(world, saved);
        Ok(())
    }
}
