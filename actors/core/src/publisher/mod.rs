//! The publisher actor, which keeps a copy of the other actors' state and builds each snapshot from it. It is the only
//! source of snapshots, so while it is down, the last one stays current. [`state_hash`], by which runs are compared, is
//! here too.

mod interpolation;

use std::collections::BTreeMap;
use std::sync::Arc;

use enfilade_messages::company::Roster;
use enfilade_messages::furnishing::SceneState;
use enfilade_messages::id::{ContentHash, SpaceKey, VisitorId};
use enfilade_messages::place::PlaceHandle;
use enfilade_messages::protocol::{PieceHandle, PublisherMsg, WorldState};
use enfilade_messages::realm::{Realm, Residency};
use enfilade_messages::snapshot::{Flags, Snapshot, SpaceView, VisitorView};
use enfilade_messages::splat::Streamed;
use interpolation::PeerInterpolators;
use serde::{Deserialize, Serialize};

use crate::kernel::{Logic, Outbox};

/// Playback runs this actor alone, so its serialised state is part of the log's format.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Publisher {
    world: WorldState,
    /// A cached copy of the live world, which successive snapshots share. It is cleared whenever that world changes.
    #[serde(skip)]
    shared_realm: Option<Arc<Realm>>,
    flags: Flags,
    #[serde(skip)]
    streamed: Streamed,
    #[serde(rename = "tableaux")]
    scene_states: BTreeMap<SpaceKey, Arc<SceneState>>,
    visitors: BTreeMap<VisitorId, VisitorView>,
    roster: Roster,
    #[serde(rename = "gliders")]
    peer_interpolators: PeerInterpolators,
}

impl Publisher {
    fn snapshot(&mut self, tick: u64) -> Snapshot {
        if self.shared_realm.is_none() {
            self.shared_realm = self.world.live.clone().map(Arc::new);
        }
        let spaces = self.world.realms().flat_map(|realm| {
            realm.spaces.iter().filter_map(|(id, residency)| {
                let ready = !matches!(residency, Residency::Warming(_));
                Some(SpaceView::new(realm.key(id), residency.handle()?.get().clone(), ready))
            })
        });
        let mut snapshot = Snapshot::default();
        snapshot.tick = tick;
        snapshot.realm = self.shared_realm.clone();
        snapshot.flags = self.flags.clone();
        snapshot.spaces = spaces.collect();
        snapshot.scene_states = self.scene_states.clone();
        snapshot.streamed = self.streamed.clone();
        snapshot.visitors = self.visitors.values().cloned().collect();
        snapshot.company.roster = self.roster.clone();
        snapshot.company.figures = self.peer_interpolators.at(tick);
        snapshot.requests = self.world.generation;
        snapshot.opening = self.world.opening.clone();
        snapshot
    }
}

impl Logic for Publisher {
    type Message = PublisherMsg;

    fn handle(&mut self, message: PublisherMsg, out: &mut Outbox) {
        match message {
            PublisherMsg::World(world) => {
                self.world = *world;
                self.shared_realm = None;
            }
            PublisherMsg::Residency(id, residency) => {
                if let Some(realm) = &mut self.world.live {
                    realm.set_residency(id, residency);
                }
                self.shared_realm = None;
            }
            PublisherMsg::Progress(key, progress) => {
                self.world.advance(&key, progress);
                self.shared_realm = None;
            }
            PublisherMsg::Flags(flags) => self.flags = flags,
            PublisherMsg::Streamed(pieces) => self.streamed = PieceHandle::gather(&pieces),
            PublisherMsg::SceneState(key, Some(scene_state)) => _ = self.scene_states.insert(key, scene_state.into()),
            PublisherMsg::SceneState(key, None) => _ = self.scene_states.remove(&key),
            PublisherMsg::Changed(key, changes) => {
                let scene_state = Arc::make_mut(self.scene_states.entry(key).or_default());
                for change in changes {
                    scene_state.apply(change);
                }
            }
            PublisherMsg::Visitor(id, Some(view)) => _ = self.visitors.insert(id, *view),
            PublisherMsg::Visitor(id, None) => _ = self.visitors.remove(&id),
            PublisherMsg::Stepped(steps) => {
                for (id, motion) in steps {
                    let Some(view) = self.visitors.get_mut(&id) else { continue };
                    // A guest who stops sends no further step, so `previous` would trail `current` for ever, and the
                    // guest would seem to be moving still.
                    let is_guest = self.roster.contains_key(&id);
                    view.previous = if is_guest { motion } else { view.current };
                    view.current = motion;
                    view.move_steps += 1;
                }
            }
            PublisherMsg::Roster(roster) => self.roster = roster,
            PublisherMsg::Crowd(crowd) => self.peer_interpolators.set_targets(crowd, self.world.live.as_ref()),
            PublisherMsg::Publish => out.publish(self.snapshot(out.tick())),
        }
    }

    fn handles(&mut self) -> Vec<&mut PlaceHandle> {
        self.world.handles()
    }
}

/// A hash of a snapshot's simulated state. Timings, progress, restarts and levels of detail do not show in it.
pub fn state_hash(snapshot: &Snapshot) -> ContentHash {
    let visitors = snapshot.visitors.iter();
    let visitors: Vec<_> =
        visitors.map(|view| (view.id, &view.space.id, view.current, &view.standing.unlocked)).collect();
    let props = snapshot.scene_states.iter().flat_map(|(key, scene_state)| {
        scene_state.props.iter().map(|(id, prop)| (&key.id, id, prop.point(), prop.rotation, prop.holder))
    });
    let state = postcard::to_stdvec(&(visitors, &snapshot.flags, Vec::from_iter(props))).expect("it is plain data");
    ContentHash::of_digest(blake3::hash(&state).as_bytes())
}
