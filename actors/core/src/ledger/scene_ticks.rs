//! Drives the `behaviours` actors, which change each space's objects.
//!
//! Each tick, the ledger sends a space's `behaviours` a [`SceneTick`] with the visitors who are in the space and what
//! they have done. The reply is a delta, which is applied to the checkpoint and passed on to the publisher. No visitor
//! waits for that reply, and a restarted `behaviours` resumes from the checkpoint.

use enfilade_messages::id::SpaceKey;
use enfilade_messages::protocol::{BehavioursMsg, SceneDelta, SceneTick};

use super::Ledger;
use super::scene_checkpoints::SceneEntry;
use crate::kernel::{Outbox, address};

impl Ledger {
    /// Sends a tick to each owned, ready space that has visitors in it or objects that are still busy.
    pub(super) fn send_scene_ticks(&mut self, out: &mut Outbox) {
        let Some(realm) = &self.checkpoint.live else { return };
        for (key, SceneEntry { checkpoint, unanswered, .. }) in &mut self.scene_checkpoints.0 {
            if !self.owned_layers.contains(&key.id) {
                continue;
            }
            let occupants =
                Vec::from_iter(self.visitors.values_mut().filter_map(|record| record.as_occupant(key, checkpoint)));
            if (!occupants.is_empty() || checkpoint.is_busy()) && realm.place(&key.id).is_some() {
                let scene_tick = SceneTick { occupants: occupants.into(), flags: self.flags.clone() };
                *unanswered = Some((out.tick(), scene_tick.clone()));
                out.send(address::behaviours(key), BehavioursMsg::SceneTick(scene_tick));
            }
        }
    }

    pub(super) fn on_scene_changed(&mut self, key: SpaceKey, mut delta: SceneDelta, out: &mut Outbox) {
        let is_live = self.checkpoint.live.as_ref().is_some_and(|realm| realm.generation == key.generation);
        // Flags belong to the live world, so a space of any other may not change them.
        self.change_flags(std::mem::take(&mut delta.flags).into_iter().filter(|_| is_live), out);
        self.scene_checkpoints.apply_delta(key, delta, out);
    }
}
