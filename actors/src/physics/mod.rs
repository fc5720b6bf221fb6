//! One space's rapier world, and the visitors who move in it.

mod props;
mod route;
mod terrain;
mod trial;
mod walk;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use enfilade_messages::geometry::Pose;
use enfilade_messages::id::{SpaceKey, VisitorId};
use enfilade_messages::place::PlaceHandle;
use enfilade_messages::protocol::{Entry, Moved, Movement, PhysicsMsg, RuntimeMsg, SpaceMsg, Stride, Trial};
use enfilade_messages::settings::Body;
use enfilade_messages::visitor::Motion;
use glam::DVec3;
pub(crate) use props::{Grip, Pusher};
pub use route::Navigator;
use serde::{Deserialize, Serialize};
use terrain::Terrain;
pub(crate) use trial::effort;

use crate::kernel::{Logic, Outbox, address};

/// A space's static colliders, built once by whoever asks first and never changed. Clones share them, so they are
/// built off the actors' threads, and outlive a crash of physics.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Ground {
    pub place: PlaceHandle,
    pub body: Body,
    /// In place of the place's own.
    spawn: Option<Pose>,
    #[serde(skip)]
    terrain: Arc<OnceLock<Terrain>>,
}

impl Ground {
    pub(crate) fn new(place: PlaceHandle, body: Body, spawn: Option<Pose>) -> Self {
        Self { place, body, spawn, terrain: Arc::default() }
    }

    pub(crate) fn lay(&self) {
        self.terrain();
    }

    /// How far along a ray of unit length the first collider is. Fences are not there to be met.
    pub(crate) fn cast(&self, from: DVec3, direction: DVec3, reach: f64) -> Option<f64> {
        let terrain = self.terrain();
        terrain.cast((from - terrain.origin).as_vec3(), direction.as_vec3(), reach as f32).map(f64::from)
    }

    fn terrain(&self) -> &Terrain {
        let place = self.place.get();
        self.terrain.get_or_init(|| Terrain::new(place, self.spawn.unwrap_or(place.spawn), self.body))
    }
}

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
        let terrain = is_new.then(|| self.ground.terrain())?;
        let motion = match entry {
            Entry::Spawn => walk::spawn(terrain),
            Entry::Near(pose, gait) => walk::set_down(terrain, pose, gait).unwrap_or_else(|| walk::spawn(terrain)),
            Entry::Onto(pose) => walk::land(terrain, pose).unwrap_or_else(|| walk::spawn(terrain)),
            Entry::Carried(motion) => walk::take_over(terrain, motion).unwrap_or_else(|| walk::spawn(terrain)),
            Entry::Resume(motion) => motion,
        };
        self.visitors.insert(visitor, Walker { epoch, serial: None, motion });
        Some(Moved { visitor, epoch, motion, how: Movement::Admitted })
    }

    fn step(&mut self, Stride { visitor, epoch, serial, intent, jump, shut, props }: Stride) -> Option<Moved> {
        self.answer(visitor, epoch, serial, |terrain, motion| {
            match walk::step(terrain, motion, &intent, jump, &shut, &props) {
                Some(motion) => (motion, Movement::Stepped),
                None => (walk::spawn(terrain), Movement::Rescued),
            }
        })
    }

    fn judge(&mut self, trial: &Trial) -> Option<Moved> {
        self.answer(trial.visitor, trial.epoch, trial.serial, |terrain, motion| trial::judge(terrain, motion, trial))
    }

    /// Moves a visitor, unless the question is out of date or has been answered.
    fn answer(
        &mut self,
        visitor: VisitorId,
        epoch: u32,
        serial: u32,
        advance: impl FnOnce(&Terrain, Motion) -> (Motion, Movement),
    ) -> Option<Moved> {
        let walker =
            self.visitors.get_mut(&visitor).filter(|known| known.epoch == epoch && known.serial != Some(serial))?;
        let (motion, how) = advance(self.ground.terrain(), walker.motion);
        (walker.serial, walker.motion) = (Some(serial), motion);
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
            PhysicsMsg::Step(strides) => strides.into_iter().filter_map(|stride| self.step(stride)).collect(),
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
