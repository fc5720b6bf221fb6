//! How props move in one tick, and how they stand in a visitor's way.
//!
//! A [`Prop`] is all of its own state, so that it can be checkpointed, replayed and sent to clients. Each tick, those
//! that are awake are put in a small rapier world with whatever is near them, which is stepped once and thrown away.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use enfilade_messages::TICK_SECS;
use enfilade_messages::definition::LinkKind;
use enfilade_messages::furnishing::{ObjectId, Prop, Shape};
use enfilade_messages::settings::Body;
use glam::{DVec3, Vec3};
use rapier3d::parry::bounding_volume::Aabb;
use rapier3d::parry::query::contact;
use rapier3d::prelude::{ColliderBuilder, Cylinder, PhysicsWorld, Pose as Placement, RigidBodyBuilder, SharedShape};

use super::Ground;

/// How far a visitor may press into a prop, in metres. The depth is what pushes it, so a guest's moves can too.
const GIVE: f32 = 0.1;
/// Metres a second for each metre of that, and the kilograms that a visitor pushes with.
const SPRING: f32 = 15.0;
const SHOVE_KG: f32 = 3.0;
/// Metres a second for each metre that a held prop is from the hand, and the most.
const GRIP: (f32, f32) = (14.0, 10.0);
/// Slower than this, in metres a second, it hardly moves.
const STILL: f32 = 0.04;

/// Nothing is carried over from the last tick's solution, so this one needs more passes. With too few, a stack
/// creeps.
const SOLVER_PASSES: usize = 6;

/// Where a held prop is being carried to.
pub(crate) struct Grip {
    pub object: ObjectId,
    pub target: DVec3,
}

/// A visitor, as props feel them.
pub(crate) struct Pusher {
    pub feet: DVec3,
    pub velocity: DVec3,
}

impl Ground {
    /// Moves props on to a tick, and lists those that have fallen out of the world.
    pub(crate) fn stir(
        &self,
        props: &mut BTreeMap<ObjectId, Arc<Prop>>,
        pushers: impl Iterator<Item = Pusher>,
        grips: &[Grip],
        tick: u64,
    ) -> Vec<ObjectId> {
        for pusher in pushers {
            props.values_mut().for_each(|prop| self.shove(prop, &pusher));
        }
        let awake = Vec::from_iter(props.values().filter(|prop| prop.is_awake()).map(|prop| **prop));
        if awake.is_empty() {
            return Vec::new();
        }
        let (terrain, mut world) = (self.terrain(), PhysicsWorld::new());
        world.integration_parameters.num_internal_pgs_iterations = SOLVER_PASSES;
        let (mut solids, mut bodies) = (BTreeSet::new(), Vec::new());
        for (&id, prop) in props.iter().filter(|(_, prop)| awake.iter().any(|other| may_meet(prop, other))) {
            let (grip, at) = (grips.iter().find(|grip| grip.object == id), (prop.position - terrain.origin).as_vec3());
            let pulled = grip.map(|grip| ((grip.target - prop.position).as_vec3() * GRIP.0).clamp_length_max(GRIP.1));
            let velocity = self.within_doors(prop, pulled.unwrap_or(prop.velocity));
            let sweep = prop.reach() + velocity.length() * TICK_SECS as f32 + 0.05;
            let body = RigidBodyBuilder::dynamic()
                .pose(Placement::from_parts(at, prop.rotation))
                .linvel(velocity)
                .angvel(prop.spin)
                .gravity_scale(if grip.is_some() { 0.0 } else { 1.0 })
                .linear_damping(0.1)
                // It stands in for the resistance that a ball meets as it rolls.
                .angular_damping(if grip.is_some() { 10.0 } else { 2.0 })
                .soft_ccd_prediction(sweep);
            let collider =
                ColliderBuilder::new(shape(prop)).mass(prop.mass).restitution(prop.bounce).friction(prop.friction);
            bodies.push((id, world.insert(body, collider).0));
            for (handle, solid) in terrain.near(Aabb::from_half_extents(at, Vec3::splat(sweep))) {
                if solids.insert(handle.into_raw_parts()) {
                    let copy = ColliderBuilder::new(solid.shared_shape().clone()).position(*solid.position());
                    world.colliders.insert(copy.restitution(prop.bounce).friction(prop.friction));
                }
            }
        }
        world.step();
        let mut lost = Vec::new();
        for (id, handle) in bodies {
            let (body, before) = (&world.bodies[handle], *props[&id]);
            let (position, rotation) = (terrain.origin + body.translation().as_dvec3(), body.rotation().normalize());
            let (velocity, spin) = (body.linvel(), body.angvel());
            let is_still = velocity.length() + spin.length() * before.reach() < STILL;
            let longest = Prop::ASLEEP - u8::from(before.holder.is_some());
            let stillness = if is_still { longest.min(before.stillness + 1) } else { 0 };
            let mut after = Prop { position, rotation, velocity, spin, tick, stillness, ..before };
            if !after.is_awake() {
                (after.velocity, after.spin) = (Vec3::ZERO, Vec3::ZERO);
            }
            if !after.is_plausible() || !spin.is_finite() || body.translation().y < terrain.abyss {
                lost.push(id);
            } else if before.is_awake() || after.is_awake() {
                props.insert(id, Arc::new(after));
            }
        }
        lost
    }

    fn shove(&self, prop: &mut Arc<Prop>, &Pusher { feet, velocity }: &Pusher) {
        let Some((away, depth)) = touch(prop, feet, self.body.radius as f32, &self.body) else { return };
        let wanted = velocity.as_vec3().dot(away).max(SPRING * depth.min(GIVE));
        let gain = (wanted - prop.velocity.dot(away)) * (SHOVE_KG / prop.mass).min(1.0);
        if gain > STILL / 2.0 {
            let prop = Arc::make_mut(prop);
            (prop.velocity, prop.stillness) = (prop.velocity + away * gain, 0);
        }
    }

    /// A prop belongs to its space, so a seamless door is a wall to it.
    fn within_doors(&self, prop: &Prop, velocity: Vec3) -> Vec3 {
        let radius = f64::from(prop.reach());
        let body = Body { height: 2.0 * radius, eye_height: radius, radius, ..self.body };
        let doors = self
            .place
            .get()
            .connectors()
            .iter()
            .filter(|connector| connector.links(LinkKind::Seamless).next().is_some());
        let (feet, wish) = (prop.position - DVec3::Y * radius, velocity.as_dvec3() * TICK_SECS);
        (doors.fold(wish, |wish, door| door.aperture().deflect(feet, wish, &body)) / TICK_SECS).as_vec3()
    }
}

/// What is left of a visitor's move when a prop is in the way.
pub(super) fn deflect(prop: &Prop, feet: DVec3, wish: DVec3, body: &Body) -> DVec3 {
    let radius = (body.radius as f32 - GIVE).max(body.radius as f32 / 2.0);
    let Some((away, depth)) = touch(prop, feet + wish, radius, body) else { return wish };
    wish - away.as_dvec3() * wish.dot(away.as_dvec3()).clamp(0.0, depth.into())
}

/// If an upright cylinder overlaps a loose prop: the level way that it pushes it, and by how far they overlap.
fn touch(prop: &Prop, feet: DVec3, radius: f32, body: &Body) -> Option<(Vec3, f32)> {
    let (offset, height) = ((prop.position - feet).as_vec3(), body.height as f32);
    let is_near = offset.with_y(0.0).length() < radius + prop.reach()
        && (-prop.reach()..height + prop.reach()).contains(&offset.y);
    if !is_near || prop.holder.is_some() || prop.is_hidden {
        return None;
    }
    // It goes on below the feet, so that the shortest way out is never under them.
    let (visitor, middle) = (Cylinder::new(height, radius), Placement::IDENTITY);
    let found =
        contact(&middle, &visitor, &Placement::from_parts(offset, prop.rotation), &*shape(prop), 0.0).ok()??;
    (found.dist < 0.0).then_some((found.normal1.with_y(0.0).try_normalize()?, -found.dist))
}

fn shape(&Prop { shape, half_size: half, .. }: &Prop) -> SharedShape {
    match shape {
        Shape::Ball => SharedShape::ball(half.max_element()),
        Shape::Cylinder => SharedShape::cylinder(half.y, half.x.max(half.z)),
        _ => SharedShape::cuboid(half.x, half.y, half.z),
    }
}

fn may_meet(one: &Prop, other: &Prop) -> bool {
    let closing = (one.velocity - other.velocity).length() * TICK_SECS as f32;
    !one.is_hidden && one.position.distance(other.position) < f64::from(one.reach() + other.reach() + closing + 0.2)
}
