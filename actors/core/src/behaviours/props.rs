//! The methods of [`Scene`] for props, which are objects with a rigid body: creating, carrying, throwing and stepping
//! them. Ray casts are here too.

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

/// How far ahead of the eye the near side of a prop is carried.
const CARRY_AHEAD_METRES: f64 = 0.7;
/// How far below the line of sight a prop is carried.
const CARRY_BELOW_METRES: f64 = 0.25;
/// A held prop that is stuck further than this from where it should be is dropped.
const GRIP_METRES: f64 = 2.5;
/// The speed of a throw, in metres a second, for a prop of up to `THROW_KG`. A heavier prop gets the same energy.
const THROW_SPEED: f32 = 7.0;
const THROW_KG: f32 = 2.0;
/// The highest speed that an impulse can give a prop, in metres a second.
const MAX_PUSHED_SPEED: f32 = 50.0;

/// The parameters of a prop's rigid body.
#[derive(Clone, Copy, Debug, Deserialize, Setters)]
#[serde(default)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct RigidBodyDesc {
    /// The collider's shape, which is sized to the object's bounding box.
    pub shape: Shape,
    /// The mass, in kilograms.
    pub mass: f32,
    /// The coefficient of restitution: the share of its speed that the prop keeps in a bounce.
    pub bounce: f32,
    /// The coefficient of friction.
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

/// The result of a ray cast.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Hit {
    /// The point that was hit.
    pub position: DVec4,
    /// The distance along the ray, in metres.
    pub distance: f64,
    /// The object whose bounding box was hit; `None` for a static collider.
    pub object: Option<ObjectId>,
}

impl Scene<'_> {
    /// Makes the component's object a prop, which physics moves, unless it is one already.
    pub fn make_prop(&mut self, desc: RigidBodyDesc) -> Result<()> {
        desc.check()?;
        let id = self.object();
        let RigidBodyDesc { shape, mass, bounce, friction } = desc;
        if !self.checkpoint.scene_state.props.contains_key(&id) {
            let transform = self.transform(id);
            let is_hidden = !self.object_state(id).is_visible;
            let prop = Prop { is_hidden, shape, mass, bounce, friction, ..Prop::default() };
            let prop = self.resting_prop(id, prop, &transform)?;
            self.checkpoint.scene_state.props.insert(id, Arc::new(prop));
        }
        Ok(())
    }

    /// Puts the component's prop in a visitor's hand, unless the prop is held already or the visitor holds another.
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
        prop.set_velocity4((prop.velocity4() + impulse / prop.mass).clamp_length_max(MAX_PUSHED_SPEED));
        Ok(())
    }

    /// Casts a ray up to `reach` metres, and returns its first hit on a static collider or on a visible object's
    /// bounding box. A box that the ray starts in is ignored.
    pub fn cast(&self, from: impl Into<Point>, direction: impl Into<Point>, reach: f64) -> Option<Hit> {
        let ray = Ray {
            from: Some(from.into().0).filter(|from| from.is_finite())?,
            way: direction.into().0.try_normalize()?,
        };
        let reach = reach.clamp(0.0, 1e4);
        let scene_state = &self.checkpoint.scene_state;
        let boxes = self.object_defs.iter().filter(|&(id, object)| scene_state.object_state(id, object).is_visible);
        let boxes = boxes.filter_map(|(id, object)| {
            let bounds = local_bounds(scene_state, object)?;
            let object_from_space = scene_state.hyperplacement(id, object, self.now()).inverse();
            let (entry, _) = bounds.entry(&ray.under(object_from_space))?;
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
        if let Some(holder) = prop.holder {
            self.release_prop(holder, false);
        }
        self.wake_props();
    }

    /// Wakes every visible prop, since any may have been resting on one that has just moved or been hidden.
    fn wake_props(&mut self) {
        for prop in self.checkpoint.scene_state.props.values_mut() {
            if !prop.is_awake() && !prop.is_hidden {
                Arc::make_mut(prop).stillness = 0;
            }
        }
    }

    /// Returns `prop` at rest at `transform`, sized to its object's scaled bounding box.
    fn resting_prop(&self, id: ObjectId, prop: Prop, transform: &Transform) -> Result<Prop> {
        let bounds = local_bounds(&self.checkpoint.scene_state, self.object_lookup().get(id));
        let bounds = bounds.ok_or_else(|| Problem::new(Code::Invalid, "a body needs an object that has a surface"))?;
        let scale = transform.scale.with_w();
        let rotation = transform.turn().as_quat().normalize();
        let half_size = (bounds.half_size * scale).abs().as_vec4();
        let offset = (bounds.centre * scale).truncate().as_vec3();
        within("size", 2.0 * half_size.max_element(), 0.01..=100.0)?;
        let half_depth = half_size.w;
        let half_size = half_size.truncate().max(Vec3::splat(0.005));
        // An object with no extent along W is given the extent of its thinnest side.
        let half_depth = if half_depth > 0.0 { half_depth } else { half_size.min_element() };
        let is_4d = self.collision_world.place.get().hyperspace.is_some();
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
                half_size: if is_4d { half_depth } else { 0.0 },
                rotation: transform.w_rotation,
            },
            ..prop
        })
    }

    pub(super) fn held_by(&self, visitor: VisitorId) -> Option<ObjectId> {
        self.checkpoint.scene_state.props.iter().find(|(_, prop)| prop.holder == Some(visitor)).map(|(id, _)| *id)
    }

    /// Drops or throws the prop that a visitor is holding, if any.
    pub(super) fn release_prop(&mut self, visitor: VisitorId, is_thrown: bool) {
        let Some(id) = self.held_by(visitor) else { return };
        let thrower_pose = self.pose(visitor).filter(|_| is_thrown);
        let Some(prop) = self.wake_prop(id) else { return };
        prop.holder = None;
        if let Some(pose) = thrower_pose {
            let speed = THROW_SPEED * (THROW_KG / prop.mass).min(1.0).sqrt();
            prop.set_velocity4(pose.slice4.lift((pose.gaze() + DVec3::Y * 0.2).normalize()).as_vec4() * speed);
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

    /// Advances the props by one tick. A prop that falls out of the world is put back where the space's file has it.
    pub(super) fn step_props(&mut self) {
        let held = self.checkpoint.scene_state.props.iter().filter_map(|(id, prop)| Some((*id, prop.holder?, **prop)));
        let mut grips = Vec::new();
        let physics = self.collision_world.physics_backend();
        for (object, visitor, prop) in Vec::from_iter(held) {
            let ahead = self
                .gaze(visitor)
                .map(|gaze| gaze.at(CARRY_AHEAD_METRES + f64::from(prop.reach())) - DVec4::Y * CARRY_BELOW_METRES);
            // A prop can be picked up from beyond `GRIP_METRES`, so distance alone does not drop it. It must also have
            // stopped moving, or be behind a collider.
            let is_stuck = |&target: &DVec4| {
                let ray = Ray::towards(prop.point(), target);
                let distance = target.distance(prop.point());
                let is_walled_off = || ray.and_then(|ray| physics.cast_ray(ray, distance)).is_some();
                distance > GRIP_METRES && (prop.stillness > Prop::ASLEEP / 2 || is_walled_off())
            };
            match self.hand(visitor).or(ahead).filter(|target| !is_stuck(target)) {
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
        let stepped = physics.step_props(&mut self.checkpoint.scene_state.props, &pushers, &grips, tick);
        for Collision { object: id, other, speed } in stepped.collisions {
            let (space, object) = self.event_names(id);
            let component_set = self.component_set;
            self.out.emit(Event::PropCollided {
                space,
                object,
                other: other.map(|other| self.object_name(other)),
                speed,
            });
            for slot in component_set.slots_of(id) {
                self.cue(slot, Cue::Collide(other));
            }
        }
        for lost in stepped.lost {
            let initial = self.object_lookup().get(lost).object.transform;
            let scale = self.object_state(lost).transform.scale;
            // The only error is a size out of range, and the prop has had this size already.
            _ = self.put_prop(lost, &Transform { scale, ..initial });
        }
    }

    /// Wakes a prop and returns it for changing; `None` if the object is not a prop.
    fn wake_prop(&mut self, id: ObjectId) -> Option<&mut Prop> {
        let prop = Arc::make_mut(self.checkpoint.scene_state.props.get_mut(&id)?);
        prop.stillness = 0;
        Some(prop)
    }
}
