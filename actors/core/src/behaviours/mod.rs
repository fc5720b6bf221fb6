//! The `behaviours` actor of one space. It loads the assets of the space's objects, and runs their components, props,
//! cinematics and dialogue.
//!
//! The actor works on a copy of the ledger's [`SceneCheckpoint`], and ends each turn by sending what has changed. The
//! ledger does not wait for that answer, so a slow script never holds up a visitor's movement.

mod asset_loads;
mod components;
#[cfg(feature = "lua")]
mod lua;
mod object_lookup;
mod object_state;
mod occupants;
mod props;
mod repertoire;
mod scene;
mod sensor;
mod spares;
mod story;
mod tick;

use std::sync::Arc;

use asset_loads::AssetLoads;
use enfilade_messages::id::SpaceKey;
use enfilade_messages::place::PlaceHandle;
use enfilade_messages::protocol::{BehavioursMsg, RuntimeMsg, SceneCheckpoint, SceneDelta, SceneTick};
use enfilade_messages::settings::Rules;
pub use object_lookup::ObjectLookup;
pub use object_state::{Motion, Sound};
pub use props::{Hit, RigidBodyDesc};
use repertoire::ComponentSet;
pub use repertoire::Repertoire;
pub use scene::Scene;
pub use sensor::Volume;
use serde::{Deserialize, Serialize};

use crate::Role;
use crate::kernel::{Logic, Outbox, address};
use crate::physics::CollisionWorld;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Behaviours {
    key: SpaceKey,
    role: Role,
    #[serde(rename = "ground")]
    collision_world: CollisionWorld,
    #[serde(rename = "stock")]
    asset_loads: AssetLoads,
    /// The working copy of the ledger's checkpoint; none until the ledger has sent it.
    #[serde(rename = "record")]
    checkpoint: Option<SceneCheckpoint>,
    /// The last tick request received in this turn. `end_turn` runs it.
    #[serde(rename = "roll")]
    scene_tick: Option<SceneTick>,
    /// The components, built on the first tick. Their lasting state is in `checkpoint`.
    #[serde(skip)]
    component_set: Option<Arc<ComponentSet>>,
}

impl Behaviours {
    /// Creates the actor. If a visitor `is_expected` in the space, it starts loading all assets at once, and not only
    /// those that the space needs to be ready.
    pub(crate) fn new(
        key: SpaceKey,
        rules: Rules,
        role: Role,
        collision_world: CollisionWorld,
        is_expected: bool,
    ) -> Self {
        let asset_loads = AssetLoads::new(key.clone(), rules, role, is_expected);
        Self { key, role, collision_world, asset_loads, checkpoint: None, scene_tick: None, component_set: None }
    }
}

impl Logic for Behaviours {
    type Message = BehavioursMsg;

    fn handle(&mut self, message: BehavioursMsg, out: &mut Outbox) {
        let place = self.collision_world.place.get();
        match message {
            BehavioursMsg::Start => {
                let hash = place.space_def.object_defs.hash.unwrap_or_default();
                out.send(address::runtime(), RuntimeMsg::BehavioursUp(self.key.clone(), hash));
            }
            // A second `Restore` was meant for the actor's previous incarnation, and lacks whatever has been done since
            // the first.
            BehavioursMsg::Restore(..) if self.checkpoint.is_some() => {}
            BehavioursMsg::Restore(checkpoint, scene_tick) => {
                self.checkpoint = Some(*checkpoint);
                self.scene_tick = self.scene_tick.take().or(scene_tick);
            }
            BehavioursMsg::Inherit(other) => {
                if let Some(checkpoint) = &mut self.checkpoint {
                    checkpoint.inherit(*other);
                }
                // The components are rebuilt, or a script that ran here before would keep its own Lua state.
                self.component_set = None;
            }
            BehavioursMsg::SceneTick(scene_tick) => self.scene_tick = Some(scene_tick),
            BehavioursMsg::Fetched(id, asset) => self.asset_loads.receive(id, *asset, out),
            BehavioursMsg::Reload(url) => self.asset_loads.invalidate(place.object_defs(), url.as_deref()),
            BehavioursMsg::Child(event) => self.asset_loads.handle_child_event(event, place.object_defs(), out),
        }
    }

    fn end_turn(&mut self, out: &mut Outbox) {
        if let Some(scene_tick) = &self.scene_tick {
            self.asset_loads.is_active = !scene_tick.occupants.is_empty();
        }
        // A client only loads assets. Components run on the server.
        let scene_tick = self.scene_tick.take().filter(|_| self.role != Role::Client);
        let Some(checkpoint) = &mut self.checkpoint else { return };
        let before = checkpoint.clone();
        let object_defs = self.collision_world.place.get().object_defs();
        self.asset_loads.update(object_defs, checkpoint, out);
        let mut flags = Vec::new();
        if let Some(SceneTick { occupants, flags: world_flags }) = scene_tick {
            let components =
                self.component_set.get_or_insert_with(|| out.code::<Repertoire>().instantiate(object_defs).into());
            let scene =
                Scene::new(&self.key.id, &self.collision_world, components, checkpoint, &occupants, world_flags, out);
            flags = scene.run_tick();
        }
        let scene_delta = SceneDelta { flags, ..checkpoint.since(&before) };
        // After a restart the ledger repeats an unanswered tick. A tick that emitted events is therefore answered even
        // if nothing changed, or the events would be emitted twice.
        if !scene_delta.is_empty() || out.has_emitted() {
            out.send(address::runtime(), RuntimeMsg::SceneChanged(self.key.clone(), Box::new(scene_delta)));
        }
    }

    fn handles(&mut self) -> Vec<&mut PlaceHandle> {
        vec![&mut self.collision_world.place]
    }
}
