//! How a component makes a prop of its object, and how props are carried, thrown and looked for.

use std::sync::Arc;

use derive_setters::Setters;
use enfilade_assets::object::within;
use enfilade_messages::event::Event;
use enfilade_messages::furnishing::{Depth, ObjectId, Prop, Shape};
use enfilade_messages::geometry::Transform;
use enfilade_messages::hyper::{Point, Ray};
use enfilade_messages::id::VisitorId;
use enfilade_messages::protocol::Occupant;
use enfilade_messages::{Code, Problem, Result};
use glam::{DMat3, DVec3, DVec4, Vec3};
use serde::Deserialize;

use super::Scene;
use super::sensor::local_bounds;
use crate::component::Cue;
use crate::physics::{Collision, Grip, Pusher};

/// How far ahead of the eye the near side of a prop is carried, and how far below it, in metres.
const CARRY: (f64, f64) = (0.7, 0.25);
/// A prop that is held further than this from where it should be, in metres, has been pulled from the hand.
const GRIP_METRES: f64 = 2.5;
/// Metres a second, for a prop of up to so many kilograms. A heavier one gets the same energy.
const THROW: (f32, f32) = (7.0, 2.0);
const MAX_PUSHED_SPEED: f32 = 50.0;

/// What sort of prop an object is.
#[derive(Clone, Copy, Debug, Deserialize, Setters)]
#[serde(default)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct RigidBodyDesc {
    /// What it collides as, which fills the box round it.
    pub shape: Shape,
    /// In kilograms.
    pub mass: f32,
    /// How much of its speed it keeps in a bounce.
    pub bounce: f32,
    /// Its coefficient of friction.
    pub friction: f32,
}

impl Default for RigidBodyDesc {
    fn default() -> Self {
        Self { shape: Shape::Box, mass: 1.0, bounce: 0.0, friction: 0.6 }
    }
}

impl RigidBodyDesc {
    pub(super) fn check(&self) -> Result<()> {
        within("mass", self.mass, 0.001..=1e6)?;
        within("bounce", self.bounce, 0.0..=1.0)?;
        within("friction", self.friction, 0.0..=10.0)
    }
}

/// What a ray has met.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Hit {
    /// Where.
    pub position: DVec4,
    /// How far along it, in metres.
    pub distance: f64,
    /// The object whose box it is; none for a collider.
    pub object: Option<ObjectId>,
}

impl Scene<'_> {
    /// Hands the component's object over to physics, unless it is a prop already.
    pub fn embody(&mut self, rigid_body_desc: RigidBodyDesc) -> Result<()> {
        rigid_body_desc.check()?;
        let id = self.object();
        let RigidBodyDesc { shape, mass, bounce, friction } = rigid_body_desc;
        if !self.checkpoint.scene_state.props.contains_key(&id) {
            let transform = self.transform(id);
            let is_hidden = !self.object_state(id).is_visible;
            let prop = Prop { is_hidden, shape, mass, bounce, friction, ..Prop::default() };
            let prop = self.resting_prop(id, prop, &transform)?;
            self.checkpoint.scene_state.props.insert(id, Arc::new(prop));
        }
        Ok(())
    }

    /// Gives the component's prop to a visitor, if neither is taken up.
    pub fn hand_to(&mut self, visitor: VisitorId) {
        let id = self.object();
        let is_free = self.occupant(visitor).is_some() && self.held_by(visitor).is_none();
        if let Some(prop) = self.wake_prop(id).filter(|prop| is_free && prop.holder.is_none()) {
            prop.holder = Some(visitor);
            let (space, object) = self.event_names(id);
            self.out.emit(Event::PropTaken { visitor, space, object });
        }
    }

    /// Gives a prop an impulse, in newton-seconds.
    pub fn push(&mut self, id: ObjectId, impulse: impl Into<Point>) -> Result<()> {
        let impulse = impulse.into().0.as_vec4();
        within("the impulse", impulse.length(), 0.0..=1e9)?;
        let prop = self
            .wake_prop(id)
            .ok_or_else(|| Problem::new(Code::Invalid, "only an object with a body can be pushed"))?;
        prop.set_course((prop.course() + impulse / prop.mass).clamp_length_max(MAX_PUSHED_SPEED));
        Ok(())
    }

    /// The first collider along a ray, or the first box of a visible object that the ray does not start in.
    pub fn cast(&self, from: impl Into<Point>, direction: impl Into<Point>, reach: f64) -> Option<Hit> {
        let ray = Ray {
            from: Some(from.into().0).filter(|from| from.is_finite())?,
            way: direction.into().0.try_normalize()?,
        };
        let reach = reach.clamp(0.0, 1e4);
        let scene_state = &self.checkpoint.scene_state;
        let boxes = self.object_defs.iter().filter(|&(id, object)| scene_state.object_state(id, object).is_visible);
        let boxes = boxes.filter_map(|(id, object)| {
            let (entry, _) = local_bounds(scene_state, object)?
                .entry(&ray.under(scene_state.hyperplacement(id, object, self.now()).inverse()))?;
            (entry > 0.0 && entry <= reach).then_some((entry, Some(id)))
        });
        let solid = self.collision_world.physics_backend().cast_ray(ray, reach).map(|distance| (distance, None));
        let (distance, object) = boxes.chain(solid).min_by(|a, b| a.0.total_cmp(&b.0))?;
        Some(Hit { position: ray.at(distance), distance, object })
    }

    /// Sets an object down at rest, if it is a prop.
    pub(super) fn put_prop(&mut self, id: ObjectId, transform: &Transform) -> Result<()> {
        if let Some(prop) = self.checkpoint.scene_state.props.get(&id) {
            let prop = self.resting_prop(id, **prop, transform)?;
            self.checkpoint.scene_state.props.insert(id, Arc::new(prop));
            self.wake_props();
        }
        Ok(())
    }

    /// Takes an object out of physics or puts it back, if it is a prop.
    pub(super) fn hide_prop(&mut self, id: ObjectId, is_hidden: bool) {
        let Some(prop) = self.checkpoint.scene_state.props.get_mut(&id).filter(|prop| prop.is_hidden != is_hidden)
        else {
            return;
        };
        Arc::make_mut(prop).is_hidden = is_hidden;
        prop.holder.into_iter().for_each(|holder| self.release_prop(holder, false));
        self.wake_props();
    }

    /// Any of them may have been resting on one that has gone.
    fn wake_props(&mut self) {
        let asleep = self.checkpoint.scene_state.props.values_mut().filter(|prop| !prop.is_awake() && !prop.is_hidden);
        asleep.for_each(|prop| Arc::make_mut(prop).stillness = 0);
    }

    /// A prop at rest, filling the box that a transform gives its object.
    fn resting_prop(&self, id: ObjectId, prop: Prop, transform: &Transform) -> Result<Prop> {
        let local_bounds = local_bounds(&self.checkpoint.scene_state, self.object_lookup().get(id));
        let local_bounds =
            local_bounds.ok_or_else(|| Problem::new(Code::Invalid, "a body needs an object that has a surface"))?;
        let scale = transform.scale.with_w();
        let rotation = transform.turn().as_quat().normalize();
        let half_size = (local_bounds.half_size * scale).abs().as_vec4();
        let offset = (local_bounds.centre * scale).truncate().as_vec3();
        within("size", 2.0 * half_size.max_element(), 0.01..=100.0)?;
        let half_depth = half_size.w;
        let half_size = half_size.truncate().max(Vec3::splat(0.005));
        // Whatever has no depth of its own is taken to be as deep as it is thin.
        let half_depth = if half_depth > 0.0 { half_depth } else { half_size.min_element() };
        let is_deep = self.collision_world.place.get().hyperspace.is_some();
        Ok(Prop {
            position: transform.position + (rotation * offset).as_dvec3(),
            rotation,
            velocity: Vec3::ZERO,
            spin: Vec3::ZERO,
            tick: self.tick(),
            stillness: 0,
            half_size,
            offset,
            depth: Depth {
                w: transform.w,
                speed: 0.0,
                half_size: if is_deep { half_depth } else { 0.0 },
                rotation: transform.w_rotation,
            },
            ..prop
        })
    }

    pub(super) fn held_by(&self, visitor: VisitorId) -> Option<ObjectId> {
        self.checkpoint.scene_state.props.iter().find(|(_, prop)| prop.holder == Some(visitor)).map(|(id, _)| *id)
    }

    pub(super) fn release_prop(&mut self, visitor: VisitorId, is_thrown: bool) {
        let (Some(id), pose) = (self.held_by(visitor), self.pose(visitor).filter(|_| is_thrown)) else { return };
        let Some(prop) = self.wake_prop(id) else { return };
        prop.holder = None;
        if let Some(pose) = pose {
            let speed = THROW.0 * (THROW.1 / prop.mass).min(1.0).sqrt();
            prop.set_course(pose.slice4.lift((pose.gaze() + DVec3::Y * 0.2).normalize()).as_vec4() * speed);
            prop.spin = pose.right().as_vec3() * -3.0;
        }
        let (space, object) = self.event_names(id);
        self.out.emit(Event::PropReleased { visitor, space, object, thrown: is_thrown });
    }

    /// Where a visitor's hand is, if it is being tracked.
    pub(super) fn hand(&self, visitor: VisitorId) -> Option<DVec4> {
        let hand = self.checkpoint.visits.get(&visitor)?.hand?.as_dvec3();
        let pose = self.pose(visitor)?;
        let axes = DMat3::from_cols(pose.right(), pose.right().cross(pose.gaze()), pose.gaze());
        Some(self.eye(visitor)? + pose.slice4.lift(axes * hand))
    }

    /// Moves the props on by a tick. One that falls out of the world is put back where its file has it.
    pub(super) fn step_props(&mut self) {
        let held = self.checkpoint.scene_state.props.iter().filter_map(|(id, prop)| Some((*id, prop.holder?, **prop)));
        let mut grips = Vec::new();
        let physics_backend = self.collision_world.physics_backend();
        for (object, visitor, prop) in Vec::from_iter(held) {
            let ahead = self.gaze(visitor).map(|gaze| gaze.at(CARRY.0 + f64::from(prop.reach())) - DVec4::Y * CARRY.1);
            // It may be picked up from further away than it can be held.
            let is_lost = |&target: &DVec4| {
                let way = Ray::towards(prop.point(), target);
                let distance = target.distance(prop.point());
                let is_walled_off = || way.and_then(|way| physics_backend.cast_ray(way, distance)).is_some();
                distance > GRIP_METRES && (prop.stillness > Prop::ASLEEP / 2 || is_walled_off())
            };
            match self.hand(visitor).or(ahead).filter(|target| !is_lost(target)) {
                Some(target) => grips.push(Grip { object, target }),
                None => self.release_prop(visitor, false),
            }
        }
        let pushers = Vec::from_iter(self.occupants.iter().map(|Occupant { pose, steering, .. }| Pusher {
            feet: pose.point(),
            velocity: pose.slice4.lift(pose.forward() * steering.x + pose.right() * steering.y)
                + pose.slice4.ana() * steering.z,
        }));
        let tick = self.tick();
        let stepped = physics_backend.step_props(&mut self.checkpoint.scene_state.props, &pushers, &grips, tick);
        for Collision { object: id, other, speed } in stepped.collisions {
            let (space, object) = self.event_names(id);
            let component_set = self.component_set;
            self.out.emit(Event::PropCollided {
                space,
                object,
                other: other.map(|other| self.event_names(other).1),
                speed,
            });
            component_set.slots_of(id).for_each(|slot| self.cue(slot, Cue::Collide(other)));
        }
        for lost in stepped.lost {
            let first = self.object_lookup().get(lost).object.transform;
            let scale = self.object_state(lost).transform.scale;
            // It has had this size already.
            _ = self.put_prop(lost, &Transform { scale, ..first });
        }
    }

    /// Wakes it.
    fn wake_prop(&mut self, id: ObjectId) -> Option<&mut Prop> {
        let prop = Arc::make_mut(self.checkpoint.scene_state.props.get_mut(&id)?);
        prop.stillness = 0;
        Some(prop)
    }
}
