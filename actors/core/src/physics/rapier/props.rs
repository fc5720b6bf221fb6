//! Steps props in 3D. The active props and the colliders near them are copied into a small rapier world, which is
//! stepped once and thrown away.

use std::collections::BTreeSet;

use enfilade_messages::TICK_SECS;
use enfilade_messages::furnishing::{Prop, Shape};
use enfilade_messages::settings::Body;
use glam::{DVec4, Vec3, Vec4};
use rapier3d::parry::bounding_volume::Aabb;
use rapier3d::parry::query::contact;
use rapier3d::prelude::{
    CoefficientCombineRule, ColliderBuilder, ColliderHandle, Cylinder, PhysicsWorld, Pose as Placement,
    RigidBodyBuilder, RigidBodyHandle, SharedShape,
};

use super::Terrain;
use crate::physics::backend::{Grip, Props, Pusher, SteppedProps};
use crate::physics::props::{Impact, grip_velocity, push_and_list_active};

/// The solver has no warm start from the last tick, so it needs more iterations. With too few, a stack creeps.
const SOLVER_ITERATIONS: usize = 6;

/// A prop in the temporary rapier world.
struct InsertedProp {
    body: RigidBodyHandle,
    collider: ColliderHandle,
    /// The velocity before the step.
    initial_velocity: Vec3,
}

pub(super) fn step_props(
    terrain: &Terrain,
    props: &mut Props,
    pushers: &[Pusher],
    grips: &[Grip],
    tick: u64,
) -> SteppedProps {
    // Rigid-body dynamics are a tenth of a browser's download, and most tours have no props.
    if !cfg!(any(feature = "props", not(target_family = "wasm"))) {
        return Default::default();
    }
    let active = push_and_list_active(props, pushers, penetration, &terrain.body);
    let mut stepped = SteppedProps::default();
    if active.is_empty() {
        return stepped;
    }
    let mut world = PhysicsWorld::new();
    let mut copied_colliders = BTreeSet::new();
    let mut inserted = Vec::new();
    world.integration_parameters.num_internal_pgs_iterations = SOLVER_ITERATIONS;
    for (id, prop) in &active {
        let held_velocity = grip_velocity(*id, prop, grips);
        let position = (prop.position - terrain.origin).as_vec3();
        let velocity = terrain.doors.deflect_velocity(prop, held_velocity.unwrap_or(prop.velocity4())).truncate();
        let sweep_radius = prop.reach() + velocity.length() * TICK_SECS as f32 + 0.05;
        let body = RigidBodyBuilder::dynamic()
            .pose(Placement::from_parts(position, prop.rotation))
            .linvel(velocity)
            .angvel(prop.spin)
            .gravity_scale(if held_velocity.is_some() { 0.0 } else { 1.0 })
            .linear_damping(0.1)
            // Angular damping stands in for rolling resistance.
            .angular_damping(if held_velocity.is_some() { 10.0 } else { 2.0 })
            .soft_ccd_prediction(sweep_radius);
        let collider =
            ColliderBuilder::new(shape(prop)).mass(prop.mass).restitution(prop.bounce).friction(prop.friction);
        let (body, collider) = world.insert(body, collider);
        inserted.push(InsertedProp { body, collider, initial_velocity: velocity });
        for (handle, solid) in terrain.near(Aabb::from_half_extents(position, Vec3::splat(sweep_radius))) {
            if copied_colliders.insert(handle.into_raw_parts()) {
                // Multiplying by 1 gives each contact its own prop's bounce and friction.
                let copy = ColliderBuilder::new(solid.shared_shape().clone())
                    .position(*solid.position())
                    .restitution(1.0)
                    .restitution_combine_rule(CoefficientCombineRule::Multiply)
                    .friction(1.0)
                    .friction_combine_rule(CoefficientCombineRule::Multiply);
                world.colliders.insert(copy);
            }
        }
    }
    world.step();
    let prop_of = |collider| inserted.iter().position(|prop| prop.collider == collider).map(|index| active[index].0);
    for (&(id, before), &InsertedProp { body, collider, initial_velocity }) in active.iter().zip(&inserted) {
        let body = &world.bodies[body];
        let position = terrain.origin + body.translation().as_dvec3();
        let rotation = body.rotation().normalize();
        let mut after = Prop { position, rotation, velocity: body.linvel(), spin: body.angvel(), tick, ..before };
        after.depth.speed = 0.0;
        let pairs = world.narrow_phase.contact_pairs_with(collider).map(|pair| (pair, pair.total_impulse_magnitude()));
        let impact = pairs.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(pair, _)| {
            let other = if pair.collider1 == collider { pair.collider2 } else { pair.collider1 };
            Impact { other: prop_of(other), speed: after.velocity.distance(initial_velocity) }
        });
        stepped.store_prop(props, id, after, impact, body.translation().y < terrain.kill_y);
    }
    stepped
}

/// The 3D `PenetrationFn`. The visitor is an upright cylinder centred on the feet, so that the shortest way out of it
/// is never underneath.
pub(super) fn penetration(prop: &Prop, feet: DVec4, radius: f32, body: &Body) -> Option<(Vec4, f32)> {
    let placement = Placement::from_parts((prop.position - feet.truncate()).as_vec3(), prop.rotation);
    let visitor = Cylinder::new(body.height as f32, radius);
    let found = contact(&Placement::IDENTITY, &visitor, &placement, &*shape(prop), 0.0).ok()??;
    Some((found.normal1.with_y(0.0).try_normalize()?.extend(0.0), -found.dist))
}

fn shape(&Prop { shape, half_size: half, .. }: &Prop) -> SharedShape {
    match shape {
        Shape::Ball => SharedShape::ball(half.max_element()),
        Shape::Cylinder => SharedShape::cylinder(half.y, half.x.max(half.z)),
        _ => SharedShape::cuboid(half.x, half.y, half.z),
    }
}
