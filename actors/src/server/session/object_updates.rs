//! What a session tells its client of the furnishings in sight: all that everybody sees alike, and its own visitor UI.

use std::collections::BTreeMap;
use std::sync::Arc;

use enfilade_messages::furnishing::{Change, SceneState};
use enfilade_messages::id::SpaceId;
use enfilade_messages::snapshot::VisitorView;
use enfilade_messages::wire::FromServer;

use crate::server::interest_index::InterestIndex;

/// How each layer in sight stood when the client was last told.
#[derive(Default)]
pub(super) struct ObjectUpdates(BTreeMap<SpaceId, Arc<SceneState>>);

impl ObjectUpdates {
    pub(super) fn update(
        &mut self,
        interest_index: &InterestIndex,
        visitor: &VisitorView,
        outgoing: &mut Vec<FromServer>,
    ) {
        let snapshot = &interest_index.snapshot;
        let blank = SceneState::default();
        let in_sight = snapshot
            .scene_states
            .iter()
            .filter(|(key, _)| interest_index.layers_seen_by(visitor).any(|layer| *layer == key.id));
        let before = std::mem::replace(&mut self.0, in_sight.map(|(key, now)| (key.id.clone(), now.clone())).collect());
        for (layer, now) in &self.0 {
            let last_sent = before.get(layer);
            if last_sent.is_some_and(|last_sent| Arc::ptr_eq(last_sent, now)) {
                continue;
            }
            let is_whole = last_sent.is_none();
            let last_sent = last_sent.map_or(&blank, Arc::as_ref);
            let [old, new] = [last_sent, now].map(|scene_state| scene_state.visitor_uis.get(&visitor.id));
            let own = (old != new).then(|| Change::VisitorUi(visitor.id, new.cloned()));
            let changes = Vec::from_iter(now.scene_since(last_sent).chain(own));
            if is_whole || !changes.is_empty() {
                let changes = serde_json::to_string(&changes).expect("they are plain data");
                outgoing.push(FromServer::SceneChanges {
                    layer: layer.to_string(),
                    tick: now.clock(snapshot.tick),
                    is_whole,
                    changes,
                });
            }
        }
    }
}
