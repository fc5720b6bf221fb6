//! One space's rapier world, and the visitors who move in it.

mod route;
mod terrain;
mod walk;

use std::collections::BTreeMap;

use enfilade_messages::id::{SpaceKey, VisitorId};
use enfilade_messages::protocol::{Entry, Moved, Movement, PhysicsMsg, RuntimeMsg, SpaceMsg, Stride};
use enfilade_messages::settings::Body;
use enfilade_messages::visitor::Motion;
pub use route::Navigator;
use serde::Serialize;
use terrain::Terrain;

use crate::kernel::{Logic, Outbox, address};

#[derive(Serialize)]
pub(crate) struct Physics {
    key: SpaceKey,
    body: Body,
    /// Built from a place, and never changed.
    #[serde(skip)]
    terrain: Option<Terrain>,
    /// Each visitor's epoch and motion.
    visitors: BTreeMap<VisitorId, (u32, Motion)>,
}

impl Physics {
    pub(crate) fn new(key: SpaceKey, body: Body) -> Self {
        Self { key, body, terrain: None, visitors: BTreeMap::new() }
    }

    fn admit(&mut self, visitor: VisitorId, epoch: u32, entry: Entry) -> Option<Moved> {
        let terrain =
            self.terrain.as_ref().filter(|_| self.visitors.get(&visitor).is_none_or(|(known, _)| *known < epoch))?;
        let motion = match entry {
            Entry::Spawn => walk::spawn(terrain),
            Entry::Near(pose, gait) => walk::set_down(terrain, pose, gait).unwrap_or_else(|| walk::spawn(terrain)),
            Entry::Resume(motion) => motion,
        };
        self.visitors.insert(visitor, (epoch, motion));
        Some(Moved { visitor, epoch, motion, how: Movement::Admitted })
    }

    fn step(&mut self, Stride { visitor, epoch, intent, jump }: Stride) -> Option<Moved> {
        let terrain = self.terrain.as_ref()?;
        let (_, motion) = self.visitors.get_mut(&visitor).filter(|(known, _)| *known == epoch)?;
        let stepped = walk::step(terrain, *motion, &intent, jump);
        *motion = stepped.unwrap_or_else(|| walk::spawn(terrain));
        Some(Moved {
            visitor,
            epoch,
            motion: *motion,
            how: if stepped.is_some() { Movement::Stepped } else { Movement::Rescued },
        })
    }
}

impl Logic for Physics {
    type Message = PhysicsMsg;

    fn handle(&mut self, message: PhysicsMsg, out: &mut Outbox) {
        let moves: Vec<Moved> = match message {
            PhysicsMsg::Furnish(place) => {
                self.terrain = Some(Terrain::new(place.get(), self.body));
                out.send(address::space(&self.key), SpaceMsg::PhysicsUp);
                return out.send(address::runtime(), RuntimeMsg::PhysicsUp(self.key.clone()));
            }
            PhysicsMsg::Admit { visitor, epoch, entry } => self.admit(visitor, epoch, entry).into_iter().collect(),
            PhysicsMsg::Step(strides) => strides.into_iter().filter_map(|stride| self.step(stride)).collect(),
        };
        out.send(address::runtime(), RuntimeMsg::Moved(moves));
    }
}
