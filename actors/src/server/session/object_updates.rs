//! Sends a client the changes to the objects in the layers that it can see: the state that everybody shares, and its
//! own visitor's UI.

use std::collections::BTreeMap;
use std::sync::Arc;

use enfilade_messages::furnishing::{Change, SceneState};
use enfilade_messages::id::SpaceId;
use enfilade_messages::snapshot::VisitorView;
use enfilade_messages::wire::FromServer;

use crate::server::interest_index::InterestIndex;

/// The state of each layer in sight, as the client was last sent it.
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
            let sent = before.get(layer);
            if sent.is_some_and(|sent| Arc::ptr_eq(sent, now)) {
                continue;
            }
            // A layer that has just come into sight is sent whole, as its difference from a blank state.
            let is_whole = sent.is_none();
            let sent = sent.map_or(&blank, Arc::as_ref);
            let old_ui = sent.visitor_uis.get(&visitor.id);
            let new_ui = now.visitor_uis.get(&visitor.id);
            let own = (old_ui != new_ui).then(|| Change::VisitorUi(visitor.id, new_ui.cloned()));
            let changes = Vec::from_iter(now.scene_since(sent).chain(own));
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
