//! One space's physics, and the visitors who move in it. How they move is the business of its [`Ground`].

mod ground;
mod hyper;
mod props;
mod rapier;
mod stride;
mod trial;

use std::collections::BTreeMap;

use enfilade_messages::id::{SpaceKey, VisitorId};
use enfilade_messages::place::PlaceHandle;
use enfilade_messages::protocol::{Entry, Moved, Movement, PhysicsMsg, RuntimeMsg, SpaceMsg, Stride, Trial};
use enfilade_messages::visitor::Motion;
pub(crate) use ground::{Collision, Grip, Ground, Pusher};
pub use rapier::Navigator;
use serde::{Deserialize, Serialize};
pub(crate) use trial::effort;

use crate::kernel::{Logic, Outbox, address};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Physics {
    key: SpaceKey,
    ground: Ground,
    visitors: BTreeMap<VisitorId, Walker>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Walker {
    epoch: u32,
    /// Of the last stride.
    serial: Option<u32>,
    motion: Motion,
}

impl Physics {
    pub(crate) fn new(key: SpaceKey, ground: Ground) -> Self {
        Self { key, ground, visitors: BTreeMap::new() }
    }

    fn admit(&mut self, visitor: VisitorId, epoch: u32, entry: Entry) -> Option<Moved> {
        let is_new = self.visitors.get(&visitor).is_none_or(|known| known.epoch < epoch);
        let mechanics = is_new.then(|| self.ground.mechanics())?;
        let motion = mechanics.admit(entry).unwrap_or_else(|| mechanics.spawn());
        self.visitors.insert(visitor, Walker { epoch, serial: None, motion });
        Some(Moved { visitor, epoch, motion, how: Movement::Admitted })
    }

    fn step(&mut self, stride: &Stride) -> Option<Moved> {
        self.answer(stride.visitor, stride.epoch, stride.serial, |ground, motion| {
            match ground.mechanics().step(motion, stride) {
                Some(motion) => (motion, Movement::Stepped),
                None => (ground.mechanics().spawn(), Movement::Rescued),
            }
        })
    }

    fn judge(&mut self, trial: &Trial) -> Option<Moved> {
        self.answer(trial.visitor, trial.epoch, trial.serial, |ground, motion| trial::judge(ground, motion, trial))
    }

    /// Moves a visitor, unless the question is out of date or has been answered.
    fn answer(
        &mut self,
        visitor: VisitorId,
        epoch: u32,
        serial: u32,
        advance: impl FnOnce(&Ground, Motion) -> (Motion, Movement),
    ) -> Option<Moved> {
        let walker =
            self.visitors.get_mut(&visitor).filter(|known| known.epoch == epoch && known.serial != Some(serial))?;
        let (motion, how) = advance(&self.ground, walker.motion);
        walker.serial = Some(serial);
        walker.motion = motion;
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
            PhysicsMsg::Step(strides) => strides.iter().filter_map(|stride| self.step(stride)).collect(),
            PhysicsMsg::Try(trials) => trials.iter().filter_map(|trial| self.judge(trial)).collect(),
        };
        if !moves.is_empty() {
            out.send(address::runtime(), RuntimeMsg::Moved(moves));
        }
    }

    fn handles(&mut self) -> Vec<&mut PlaceHandle> {
        vec![&mut self.ground.place]
    }

    fn visitors(&self) -> Vec<VisitorId> {
        self.visitors.keys().copied().collect()
    }
}
