//! One space: it has its assets loaded, supervises its physics, and says when it may be entered.

mod loader;
mod watchdog;

use enfilade_messages::definition::Blueprint;
use enfilade_messages::id::SpaceKey;
use enfilade_messages::place::PlaceHandle;
use enfilade_messages::protocol::{PhysicsMsg, SpaceMsg, WatchdogMsg, WorldMsg};
use enfilade_messages::settings::Rules;
use serde::Serialize;
use watchdog::Watchdog;

use crate::kernel::{Logic, Outbox, Supervisor, address};
use crate::physics::Physics;

#[derive(Serialize)]
pub(crate) struct Space {
    key: SpaceKey,
    rules: Rules,
    supervisor: Supervisor,
    contents: Contents,
    /// The two things that the gate waits for, besides the load.
    has_physics: bool,
    is_warm: bool,
}

#[derive(Serialize)]
enum Contents {
    Nothing,
    Loading(Box<Blueprint>),
    Loaded(PlaceHandle),
}

impl Space {
    pub(crate) fn new(key: SpaceKey, rules: Rules, needs_warmup: bool) -> Self {
        Self {
            key,
            rules,
            supervisor: Supervisor::default(),
            contents: Contents::Nothing,
            has_physics: false,
            is_warm: !needs_warmup,
        }
    }

    /// Starts the one child that this stage of its life calls for.
    fn start_child(&self, out: &mut Outbox) {
        match &self.contents {
            Contents::Nothing => {}
            Contents::Loading(blueprint) => {
                out.start(address::watchdog(&self.key), Watchdog::new(self.key.clone(), self.rules, blueprint.clone()));
                out.send(address::watchdog(&self.key), WatchdogMsg::Attempt);
            }
            Contents::Loaded(place) => {
                out.start(address::physics(&self.key), Physics::new(self.key.clone(), self.rules.visitor));
                out.send(address::physics(&self.key), PhysicsMsg::Furnish(place.clone()));
            }
        }
    }
}

impl Logic for Space {
    type Message = SpaceMsg;

    fn handle(&mut self, message: SpaceMsg, out: &mut Outbox) {
        let (generation, was_ready) = (self.key.generation, self.has_physics && self.is_warm);
        match message {
            SpaceMsg::Load(blueprint) => {
                self.contents = Contents::Loading(blueprint);
                self.start_child(out);
            }
            SpaceMsg::Loaded(result) => {
                out.stop(address::watchdog(&self.key));
                out.send(address::world(), WorldMsg::Loaded { generation, result: result.clone() });
                self.is_warm |= result.as_ref().is_ok_and(|place| place.get().splats.is_none());
                self.contents = result.map_or(Contents::Nothing, Contents::Loaded);
                self.start_child(out);
            }
            SpaceMsg::PhysicsUp => self.has_physics = true,
            SpaceMsg::Report(report) => {
                if let Contents::Loaded(place) = &self.contents {
                    self.is_warm |= place.get().splats.iter().all(|cloud| report.warm.contains(&cloud.hash));
                }
            }
            SpaceMsg::ChildFailed(failure) => {
                if self.supervisor.allows_restart(&failure, out) {
                    self.start_child(out);
                }
            }
        }
        if self.has_physics && self.is_warm && !was_ready {
            out.send(address::world(), WorldMsg::Ready { generation });
        }
    }
}
