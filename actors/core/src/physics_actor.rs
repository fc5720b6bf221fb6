//! The `physics` actor of one space. It holds the motion of each visitor there, steps local visitors, and validates the
//! moves of guests. The movement itself is computed by the back end of its [`CollisionWorld`].

use std::collections::BTreeMap;

use enfilade_messages::id::{SpaceKey, VisitorId};
use enfilade_messages::place::PlaceHandle;
use enfilade_messages::protocol::{
    ArrivalPoint, MoveCheck, MoveStep, Moved, Movement, PhysicsMsg, RuntimeMsg, SpaceMsg,
};
use enfilade_messages::visitor::Motion;
use serde::{Deserialize, Serialize};

use crate::kernel::{Logic, Outbox, address};
use crate::physics::{self, CollisionWorld};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Physics {
    key: SpaceKey,
    #[serde(rename = "ground")]
    collision_world: CollisionWorld,
    visitors: BTreeMap<VisitorId, VisitorBody>,
}

#[derive(Clone, Serialize, Deserialize)]
struct VisitorBody {
    /// The epoch in which the visitor was admitted. Requests from any other epoch are ignored.
    epoch: u32,
    /// The serial number of the last request that was answered.
    serial: Option<u32>,
    motion: Motion,
}

impl Physics {
    pub(crate) fn new(key: SpaceKey, collision_world: CollisionWorld) -> Self {
        Self { key, collision_world, visitors: BTreeMap::new() }
    }

    /// Places a visitor in this space, unless they were already admitted in this epoch or a later one.
    fn admit(&mut self, visitor: VisitorId, epoch: u32, entry: ArrivalPoint) -> Option<Moved> {
        let is_new = self.visitors.get(&visitor).is_none_or(|known| known.epoch < epoch);
        if !is_new {
            return None;
        }
        let backend = self.collision_world.physics_backend();
        let motion = backend.admit(entry).unwrap_or_else(|| backend.spawn());
        self.visitors.insert(visitor, VisitorBody { epoch, serial: None, motion });
        Some(Moved { visitor, epoch, motion, how: Movement::Admitted })
    }

    fn step(&mut self, move_step: &MoveStep) -> Option<Moved> {
        self.move_once(move_step.visitor, move_step.epoch, move_step.serial, |collision_world, motion| {
            match collision_world.physics_backend().step(motion, move_step) {
                Some(motion) => (motion, Movement::Stepped),
                None => (collision_world.physics_backend().spawn(), Movement::Rescued),
            }
        })
    }

    fn check_move(&mut self, move_check: &MoveCheck) -> Option<Moved> {
        self.move_once(move_check.visitor, move_check.epoch, move_check.serial, |collision_world, motion| {
            physics::check_move(collision_world, motion, move_check)
        })
    }

    /// Moves a visitor with `advance`, unless the request is from another epoch or has been answered already. The
    /// ledger repeats a request until it has the answer.
    fn move_once(
        &mut self,
        visitor: VisitorId,
        epoch: u32,
        serial: u32,
        advance: impl FnOnce(&CollisionWorld, Motion) -> (Motion, Movement),
    ) -> Option<Moved> {
        let body =
            self.visitors.get_mut(&visitor).filter(|known| known.epoch == epoch && known.serial != Some(serial))?;
        let (motion, how) = advance(&self.collision_world, body.motion);
        body.serial = Some(serial);
        body.motion = motion;
        Some(Moved { visitor, epoch, motion, how })
    }
}

impl Logic for Physics {
    type Message = PhysicsMsg;

    fn handle(&mut self, message: PhysicsMsg, out: &mut Outbox) {
        let moves: Vec<Moved> = match message {
            PhysicsMsg::Start => {
                out.send(address::space(&self.key), SpaceMsg::PhysicsUp);
                return out.send(address::runtime(), RuntimeMsg::PhysicsUp(self.key.clone()));
            }
            PhysicsMsg::Admit { visitor, epoch, entry } => self.admit(visitor, epoch, entry).into_iter().collect(),
            PhysicsMsg::Release(visitor) => {
                self.visitors.remove(&visitor);
                return;
            }
            PhysicsMsg::Step(move_steps) => move_steps.iter().filter_map(|move_step| self.step(move_step)).collect(),
            PhysicsMsg::Try(move_checks) => {
                move_checks.iter().filter_map(|move_check| self.check_move(move_check)).collect()
            }
        };
        if !moves.is_empty() {
            out.send(address::runtime(), RuntimeMsg::Moved(moves));
        }
    }

    fn handles(&mut self) -> Vec<&mut PlaceHandle> {
        vec![&mut self.collision_world.place]
    }

    fn visitors(&self) -> Vec<VisitorId> {
        self.visitors.keys().copied().collect()
    }
}
