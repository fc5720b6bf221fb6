//! What a session tells its client of the furnishings in sight: all that everybody sees alike, and its own attention.

use std::collections::BTreeMap;
use std::sync::Arc;

use enfilade_messages::furnishing::{Change, Tableau};
use enfilade_messages::id::SpaceId;
use enfilade_messages::snapshot::VisitorView;
use enfilade_messages::wire::FromServer;

use crate::server::scene::Scene;

/// How each layer in sight stood when the client was last told.
#[derive(Default)]
pub(super) struct Shown(BTreeMap<SpaceId, Arc<Tableau>>);

impl Shown {
    pub(super) fn update(&mut self, scene: &Scene, visitor: &VisitorView, news: &mut Vec<FromServer>) {
        let snapshot = &scene.snapshot;
        let blank = Tableau::default();
        let in_sight =
            snapshot.tableaux.iter().filter(|(key, _)| scene.layers_seen_by(visitor).any(|layer| *layer == key.id));
        let before = std::mem::replace(&mut self.0, in_sight.map(|(key, now)| (key.id.clone(), now.clone())).collect());
        for (layer, now) in &self.0 {
            let told = before.get(layer);
            if told.is_some_and(|told| Arc::ptr_eq(told, now)) {
                continue;
            }
            let is_whole = told.is_none();
            let told = told.map_or(&blank, Arc::as_ref);
            let [old, new] = [told, now].map(|tableau| tableau.attentions.get(&visitor.id));
            let own = (old != new).then(|| Change::Attention(visitor.id, new.cloned()));
            let changes = Vec::from_iter(now.scene_since(told).chain(own));
            if is_whole || !changes.is_empty() {
                let changes = serde_json::to_string(&changes).expect("they are plain data");
                news.push(FromServer::Furniture {
                    layer: layer.to_string(),
                    tick: now.clock(snapshot.tick),
                    is_whole,
                    changes,
                });
            }
        }
    }
}
