//! The only writer of the snapshot. While it is down, the last one stays up.

use std::sync::Arc;

use arc_swap::ArcSwap;
use enfilade_messages::id::{ContentHash, SpaceKey};
use enfilade_messages::protocol::{Preparation, PublisherMsg, WorldState};
use enfilade_messages::snapshot::{Snapshot, SpaceView, VisitorView};
use serde::Serialize;

use crate::kernel::{Logic, Outbox};

#[derive(Serialize)]
pub(crate) struct Publisher {
    #[serde(skip)]
    snapshot: Arc<ArcSwap<Snapshot>>,
    world: WorldState,
    visitors: Vec<VisitorView>,
}

impl Publisher {
    pub(crate) fn new(snapshot: Arc<ArcSwap<Snapshot>>) -> Self {
        Self { snapshot, world: WorldState::default(), visitors: Vec::new() }
    }

    fn spaces(&self) -> Vec<SpaceView> {
        let WorldState { generation, live, next, .. } = &self.world;
        let mut spaces = Vec::from_iter(live.iter().map(|(key, place)| SpaceView {
            key: key.clone(),
            place: place.get().clone(),
            ready: true,
        }));
        if let Some(Preparation::Warming(place)) = next {
            let key = SpaceKey { generation: *generation, id: place.blueprint.id.clone() };
            spaces.push(SpaceView { key, place: place.get().clone(), ready: false });
        }
        spaces
    }
}

impl Logic for Publisher {
    type Message = PublisherMsg;

    fn handle(&mut self, message: PublisherMsg, out: &mut Outbox) {
        match message {
            PublisherMsg::World(world) => self.world = *world,
            PublisherMsg::Progress(opening) => self.world.opening = opening,
            PublisherMsg::Visitors(visitors) => self.visitors = visitors,
            PublisherMsg::Publish => self.snapshot.store(Arc::new(Snapshot {
                tick: out.tick(),
                spaces: self.spaces(),
                visitors: self.visitors.clone(),
                opening: self.world.opening.clone(),
            })),
        }
    }
}

/// A hash of a snapshot's simulated state. Timings, progress and restarts do not show in it.
pub fn state_hash(snapshot: &Snapshot) -> ContentHash {
    let state: Vec<_> =
        snapshot.visitors.iter().map(|visitor| (visitor.id, &visitor.space.id, visitor.current)).collect();
    ContentHash::of_digest(blake3::hash(&postcard::to_stdvec(&state).expect("motions are plain data")).as_bytes())
}
