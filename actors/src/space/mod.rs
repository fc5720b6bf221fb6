//! One space: it has its assets loaded, supervises its physics, and says when it may be entered.

mod loader;
mod pool;
mod watchdog;

use enfilade_messages::geometry::Pose;
use enfilade_messages::id::SpaceKey;
use enfilade_messages::place::PlaceHandle;
use enfilade_messages::protocol::{Errand, PhysicsMsg, SpaceMsg, WorldMsg};
use enfilade_messages::settings::Rules;
use enfilade_messages::supervision::Restart;
pub(crate) use loader::Loader;
pub use pool::PlacePool;
use serde::{Deserialize, Serialize};
pub(crate) use watchdog::Watchdog;

use crate::kernel::address::{self, Load};
use crate::kernel::{Logic, Outbox, Supervisor};
use crate::physics::{Ground, Physics};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Space {
    key: SpaceKey,
    rules: Rules,
    supervisor: Supervisor,
    /// In place of the place's own.
    spawn: Option<Pose>,
    contents: Contents,
    /// The two things that the gate waits for, besides the load.
    has_physics: bool,
    is_warm: bool,
}

#[derive(Clone, Serialize, Deserialize)]
enum Contents {
    Nothing,
    Loading(Errand),
    /// Its colliders are being made ready for physics, which for a large mesh takes longer than a tick.
    Laying(Ground),
    Loaded(Ground),
}

impl Space {
    /// A space whose layer may have a `spawn` of its own.
    pub(crate) fn new(key: SpaceKey, rules: Rules, spawn: Option<Pose>, needs_warmup: bool) -> Self {
        Self {
            key,
            rules,
            supervisor: Supervisor::default(),
            spawn,
            contents: Contents::Nothing,
            has_physics: false,
            is_warm: !needs_warmup,
        }
    }

    /// Starts the one child or job that this stage of its life calls for.
    fn move_on(&mut self, contents: Contents, out: &mut Outbox) {
        match &contents {
            Contents::Nothing => {}
            Contents::Loading(errand) => {
                Watchdog::start(&self.key, self.rules, errand.clone(), &mut self.supervisor, out)
            }
            Contents::Laying(ground) => {
                let (key, ground) = (self.key.clone(), ground.clone());
                out.offload(move |job| {
                    ground.lay();
                    _ = job.send(address::space(&key), SpaceMsg::GroundLaid);
                });
            }
            Contents::Loaded(ground) => {
                let physics = Physics::new(self.key.clone(), ground.clone());
                self.supervisor.start(address::physics(&self.key), Restart::Always, physics, out);
                out.send(address::physics(&self.key), PhysicsMsg::Start);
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
                self.supervisor.stop(address::watchdog(&Load::place(&self.key)), out);
                out.send(address::world(), WorldMsg::Loaded(self.key.clone(), result.clone()));
                self.is_warm |= result.as_ref().is_ok_and(|place| place.get().splats.is_none());
                let ground = result.map(|place| Ground::new(place, self.rules.visitor, self.spawn));
                self.move_on(ground.map_or(Contents::Nothing, Contents::Laying), out);
            }
            (SpaceMsg::GroundLaid, Contents::Laying(ground)) => self.move_on(Contents::Loaded(ground.clone()), out),
            (SpaceMsg::PhysicsUp, _) => self.has_physics = true,
            (SpaceMsg::Report(report), Contents::Laying(ground) | Contents::Loaded(ground)) => {
                self.is_warm |= ground.place.get().splats.iter().all(|cloud| report.warm.contains(&cloud.hash));
            }
            (SpaceMsg::Child(news), _) => {
                if !self.supervisor.hear(news, out).or_escalate(out).is_empty() {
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

    fn handles(&mut self) -> Vec<&mut PlaceHandle> {
        match &mut self.contents {
            Contents::Laying(ground) | Contents::Loaded(ground) => vec![&mut ground.place],
            Contents::Nothing | Contents::Loading(_) => Vec::new(),
        }
    }
}
