//! The actor of one space. It has the space's place loaded and its colliders built, supervises its `physics` and
//! `behaviours` actors, and tells the `world` actor when the space is ready to be entered.

use enfilade_messages::geometry::Pose;
use enfilade_messages::id::SpaceKey;
use enfilade_messages::place::PlaceHandle;
use enfilade_messages::protocol::{BehavioursMsg, LoadRequest, PhysicsMsg, SpaceMsg, WorldMsg};
use enfilade_messages::settings::Rules;
use enfilade_messages::supervision::Restart;
use serde::{Deserialize, Serialize};

use crate::Role;
use crate::behaviours::Behaviours;
use crate::kernel::address::{self, Load};
use crate::kernel::{ActorKind, Job, Logic, Outbox, Supervisor};
use crate::loading::Watchdog;
use crate::physics::CollisionWorld;
use crate::physics_actor::Physics;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Space {
    key: SpaceKey,
    rules: Rules,
    role: Role,
    /// Whether this is the first space of a world that is being opened, which somebody is about to be in.
    is_first: bool,
    supervisor: Supervisor,
    /// The layer's spawn, which overrides the place's own.
    spawn: Option<Pose>,
    #[serde(rename = "contents")]
    phase: LoadPhase,
    /// Whether physics has started. The space is ready when this and the next two are all true.
    has_physics: bool,
    /// Whether `behaviours` has reported its objects loaded, or the space has none.
    #[serde(rename = "is_furnished")]
    are_objects_loaded: bool,
    /// Whether the renderer has uploaded what it needs to draw the space, or there is no need to wait for that.
    is_warm: bool,
}

#[derive(Clone, Serialize, Deserialize)]
enum LoadPhase {
    Nothing,
    Loading(LoadRequest),
    /// A job is building the colliders for physics, which for a large mesh takes longer than a tick.
    #[serde(rename = "Laying")]
    BuildingColliders(CollisionWorld),
    Loaded(CollisionWorld),
}

impl Space {
    pub(crate) fn new(
        key: SpaceKey,
        rules: Rules,
        role: Role,
        spawn: Option<Pose>,
        is_first: bool,
        needs_warmup: bool,
    ) -> Self {
        Self {
            key,
            rules,
            role,
            is_first,
            supervisor: Supervisor::default(),
            spawn,
            phase: LoadPhase::Nothing,
            has_physics: false,
            are_objects_loaded: false,
            is_warm: !needs_warmup,
        }
    }

    /// Enters a phase, and starts the children or the job that it needs.
    fn enter_phase(&mut self, phase: LoadPhase, out: &mut Outbox) {
        match &phase {
            LoadPhase::Nothing => {}
            LoadPhase::Loading(request) => {
                Watchdog::start(&self.key, self.rules, request.clone(), &mut self.supervisor, out)
            }
            LoadPhase::BuildingColliders(collision_world) => {
                out.start_job(Job::BuildColliders {
                    space: self.key.clone(),
                    collision_world: collision_world.clone(),
                });
            }
            LoadPhase::Loaded(collision_world) => {
                self.start_physics(collision_world, out);
                match collision_world.place.space_def.object_defs.hash {
                    Some(_) => self.start_behaviours(collision_world, out),
                    None => self.are_objects_loaded = true,
                }
            }
        }
        self.phase = phase;
    }

    fn start_physics(&mut self, collision_world: &CollisionWorld, out: &mut Outbox) {
        let physics = Physics::new(self.key.clone(), collision_world.clone());
        self.supervisor.start(address::physics(&self.key), Restart::Always, physics, out);
        out.send(address::physics(&self.key), PhysicsMsg::Start);
    }

    fn start_behaviours(&mut self, collision_world: &CollisionWorld, out: &mut Outbox) {
        let behaviours =
            Behaviours::new(self.key.clone(), self.rules, self.role, collision_world.clone(), self.is_first);
        self.supervisor.start(address::behaviours(&self.key), Restart::Always, behaviours, out);
        // Visitors do not wait for props and scripts, so a tick that those missed could not be made up.
        self.supervisor.waive_backoff(address::behaviours(&self.key));
        out.send(address::behaviours(&self.key), BehavioursMsg::Start);
    }

    fn is_ready(&self) -> bool {
        self.has_physics && self.are_objects_loaded && self.is_warm
    }
}

impl Logic for Space {
    type Message = SpaceMsg;

    fn handle(&mut self, message: SpaceMsg, out: &mut Outbox) {
        let was_ready = self.is_ready();
        match (message, &self.phase) {
            (SpaceMsg::Load(request), _) => self.enter_phase(LoadPhase::Loading(request), out),
            (SpaceMsg::Loaded(result), _) => {
                self.supervisor.stop(address::watchdog(&Load::place(&self.key)), out);
                out.send(address::world(), WorldMsg::Loaded(self.key.clone(), result.clone()));
                self.is_warm |= result.as_ref().is_ok_and(|place| place.get().sights().next().is_none());
                let collision_world = result.map(|place| CollisionWorld::new(place, self.rules.visitor, self.spawn));
                self.enter_phase(collision_world.map_or(LoadPhase::Nothing, LoadPhase::BuildingColliders), out);
            }
            (SpaceMsg::CollisionWorldBuilt, LoadPhase::BuildingColliders(collision_world)) => {
                self.enter_phase(LoadPhase::Loaded(collision_world.clone()), out)
            }
            (SpaceMsg::PhysicsUp, _) => self.has_physics = true,
            (SpaceMsg::ObjectsLoaded, _) => self.are_objects_loaded = true,
            (
                SpaceMsg::Report(report),
                LoadPhase::BuildingColliders(collision_world) | LoadPhase::Loaded(collision_world),
            ) => {
                self.is_warm |= collision_world.place.get().sights().all(|hash| report.warm.contains(&hash));
            }
            (SpaceMsg::Child(event), _) => {
                for child in self.supervisor.on_child_event(event, out).or_escalate(out) {
                    match (self.phase.clone(), ActorKind::of(&child)) {
                        (LoadPhase::Loaded(collision_world), Some(ActorKind::Physics)) => {
                            self.start_physics(&collision_world, out)
                        }
                        (LoadPhase::Loaded(collision_world), _) => self.start_behaviours(&collision_world, out),
                        // Before the space has loaded, its only child is the watchdog.
                        (phase, _) => self.enter_phase(phase, out),
                    }
                }
            }
            (SpaceMsg::CollisionWorldBuilt | SpaceMsg::Report(_), _) => {}
        }
        if self.is_ready() && !was_ready {
            out.send(address::world(), WorldMsg::Ready(self.key.clone()));
        }
    }

    fn handles(&mut self) -> Vec<&mut PlaceHandle> {
        match &mut self.phase {
            LoadPhase::BuildingColliders(collision_world) | LoadPhase::Loaded(collision_world) => {
                vec![&mut collision_world.place]
            }
            LoadPhase::Nothing | LoadPhase::Loading(_) => Vec::new(),
        }
    }
}
