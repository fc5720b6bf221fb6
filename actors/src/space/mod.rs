//! One space: it has its assets loaded, supervises its physics, and says when it may be entered.

mod loader;
mod watchdog;

use enfilade_messages::geometry::Pose;
use enfilade_messages::id::SpaceKey;
use enfilade_messages::place::PlaceHandle;
use enfilade_messages::protocol::{Errand, PhysicsMsg, SpaceMsg, WorldMsg};
use enfilade_messages::settings::Rules;
use serde::Serialize;
pub(crate) use watchdog::Watchdog;

use crate::kernel::address::{self, Load};
use crate::kernel::{Logic, Outbox, Supervisor};
use crate::physics::{Ground, Physics};

#[derive(Serialize)]
pub(crate) struct Space {
    key: SpaceKey,
    rules: Rules,
    supervisor: Supervisor,
    contents: Contents,
    ground: Ground,
    /// The two things that the gate waits for, besides the load.
    has_physics: bool,
    is_warm: bool,
}

#[derive(Serialize)]
enum Contents {
    Nothing,
    Loading(Errand),
    /// Its colliders are being made ready for physics, which for a large mesh takes longer than a tick.
    Laying(PlaceHandle),
    Loaded(PlaceHandle),
}

impl Space {
    /// A space whose layer may have a `spawn` of its own.
    pub(crate) fn new(key: SpaceKey, rules: Rules, spawn: Option<Pose>, needs_warmup: bool) -> Self {
        Self {
            key,
            rules,
            supervisor: Supervisor::default(),
            contents: Contents::Nothing,
            ground: Ground::new(rules.visitor, spawn),
            has_physics: false,
            is_warm: !needs_warmup,
        }
    }

    /// Starts the one child or job that this stage of its life calls for.
    fn move_on(&mut self, contents: Contents, out: &mut Outbox) {
        match &contents {
            Contents::Nothing => {}
            Contents::Loading(errand) => Watchdog::start(&self.key, self.rules, errand.clone(), out),
            Contents::Laying(place) => {
                let (key, ground, place) = (self.key.clone(), self.ground.clone(), place.get().clone());
                out.offload(move |job| {
                    ground.lay(&place);
                    _ = job.send(address::space(&key), SpaceMsg::GroundLaid);
                });
            }
            Contents::Loaded(place) => {
                out.start(address::physics(&self.key), Physics::new(self.key.clone(), self.ground.clone()));
                out.send(address::physics(&self.key), PhysicsMsg::Furnish(place.clone()));
            }
        }
        self.contents = contents;
    }
}

impl Logic for Space {
    type Message = SpaceMsg;

    fn handle(&mut self, message: SpaceMsg, out: &mut Outbox) {
        let was_ready = self.has_physics && self.is_warm;
        match (message, &self.contents) {
            (SpaceMsg::Load(errand), _) => self.move_on(Contents::Loading(errand), out),
            (SpaceMsg::Loaded(result), _) => {
                out.stop(address::watchdog(&Load::place(&self.key)));
                out.send(address::world(), WorldMsg::Loaded(self.key.clone(), result.clone()));
                self.is_warm |= result.as_ref().is_ok_and(|place| place.get().splats.is_none());
                self.move_on(result.map_or(Contents::Nothing, Contents::Laying), out);
            }
            (SpaceMsg::GroundLaid, Contents::Laying(place)) => self.move_on(Contents::Loaded(place.clone()), out),
            (SpaceMsg::Restore(place), _) => self.move_on(Contents::Loaded(place), out),
            (SpaceMsg::PhysicsUp, _) => self.has_physics = true,
            (SpaceMsg::Report(report), Contents::Laying(place) | Contents::Loaded(place)) => {
                self.is_warm |= place.get().splats.iter().all(|cloud| report.warm.contains(&cloud.hash));
            }
            (SpaceMsg::ChildFailed(failure), _) => {
                if self.supervisor.allows_restart(&failure, out) {
                    let contents = std::mem::replace(&mut self.contents, Contents::Nothing);
                    self.move_on(contents, out);
                }
            }
            (SpaceMsg::GroundLaid | SpaceMsg::Report(_), _) => {}
        }
        if self.has_physics && self.is_warm && !was_ready {
            out.send(address::world(), WorldMsg::Ready(self.key.clone()));
        }
    }
}
