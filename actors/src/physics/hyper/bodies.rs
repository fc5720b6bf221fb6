//! How props move in one tick: by sequential impulses, on contacts that are found before they are made, so that nothing
//! passes through anything. They slide and do not tumble, so one contact is enough for any two.

use enfilade_messages::TICK_SECS;
use enfilade_messages::furnishing::{ObjectId, Prop, Shape};
use enfilade_messages::hyper::{Contour, Gap, Solid};
use enfilade_messages::settings::Body;
use glam::{DVec4, Vec3, Vec4};

use super::Hyperterrain;
use super::walk::sphere_heights;
use crate::physics::collision_world::{Grip, Props, Pusher, SteppedProps};
use crate::physics::props::{grip_velocity, push_and_list_active};

const SOLVER_ITERATIONS: usize = 16;
/// How far two things may overlap, in metres; what share of any more is undone in a tick; and how fast, at most.
const SLOP: f64 = 0.002;
const RECOVERY: (f64, f64) = (0.2, 2.0);
/// Nothing that meets another more slowly than this bounces, in metres a second.
const MIN_BOUNCE_SPEED: f64 = 1.0;
/// A ball has this share of its friction, which stands in for rolling.
const ROLLING_FRICTION: f64 = 0.1;
const MAX_PROP_SPEED: f64 = 100.0;

struct PropBody {
    id: ObjectId,
    solid: Solid,
    /// One over its mass.
    inverse_mass: f64,
    velocity: DVec4,
    /// What that was before it met anything.
    initial_velocity: DVec4,
}

struct Contact {
    /// Indices of movers. The gap's normal points from the first, which is none for a collider, to the second.
    between: (Option<usize>, usize),
    gap: Gap,
    friction: f64,
    bounce: f64,
    /// How fast they were closing at first.
    closing_speed: f64,
    /// The impulses so far: along the normal, and across it.
    normal_impulse: f64,
    friction_impulse: DVec4,
}

pub(super) fn step_props(
    terrain: &Hyperterrain,
    props: &mut Props,
    pushers: &[Pusher],
    grips: &[Grip],
    tick: u64,
) -> SteppedProps {
    let active = push_and_list_active(props, pushers, penetration, &terrain.body);
    let mut bodies = Vec::from_iter(active.iter().map(|&(id, ref prop)| {
        let free = prop.course() + (terrain.gravity * TICK_SECS).as_vec4();
        let velocity = terrain
            .doors
            .deflect_velocity(prop, grip_velocity(id, prop, grips).unwrap_or(free))
            .as_dvec4()
            .clamp_length_max(MAX_PROP_SPEED);
        PropBody {
            id,
            solid: solid_of(prop),
            inverse_mass: f64::from(prop.mass).recip(),
            velocity,
            initial_velocity: prop.course().as_dvec4(),
        }
    }));
    let mut contacts = contacts(terrain, &bodies);
    for _ in 0..SOLVER_ITERATIONS {
        contacts.iter_mut().for_each(|contact| contact.solve(&mut bodies));
    }
    propagate_shock(&mut contacts, &mut bodies);
    let ends = Vec::from_iter(bodies.iter().map(|body| body.solid.centre() + body.velocity * TICK_SECS));
    contacts.iter().for_each(|contact| contact.apply_restitution(&mut bodies));

    let mut hardest = vec![None::<(f64, Option<usize>)>; bodies.len()];
    for &Contact { between: (one, other), closing_speed, .. } in
        contacts.iter().filter(|contact| contact.normal_impulse > 0.0)
    {
        for (own, rival) in one.map(|one| (one, Some(other))).into_iter().chain([(other, one)]) {
            hardest[own] = hardest[own].filter(|&(most, _)| most >= closing_speed).or(Some((closing_speed, rival)));
        }
    }
    let mut stepped = SteppedProps::default();
    for (index, (body, (_, before))) in bodies.iter().zip(active).enumerate() {
        let mut after = Prop { position: ends[index].truncate(), spin: Vec3::ZERO, tick, ..before };
        after.depth.w = ends[index].w;
        after.set_course(body.velocity.as_vec4());
        let speed = body.velocity.distance(body.initial_velocity) as f32;
        let impact = hardest[index].map(|(_, rival)| (rival.map(|rival| bodies[rival].id), speed));
        stepped.store_prop(
            props,
            body.id,
            after,
            impact,
            terrain.kill_planes.iter().any(|&(way, far)| ends[index].dot(way) > far),
        );
    }
    stepped
}

pub(super) fn penetration(prop: &Prop, feet: DVec4, radius: f32, body: &Body) -> Option<(Vec4, f32)> {
    let solid = solid_of(prop);
    // The column goes on below the feet, so that a ball of it is level with even a low prop.
    let level = (prop.position.y - feet.y).clamp(0.0, body.height);
    let gaps = sphere_heights(body, 0.0)
        .chain([level])
        .map(|height| solid.gap_to_ball(feet + DVec4::Y * height, radius.into()));
    let sideways = |Gap { width, normal }| Some((-normal.with_y(0.0).try_normalize()?.as_vec4(), -width as f32));
    gaps.filter_map(sideways).max_by(|a, b| a.1.total_cmp(&b.1))
}

fn solid_of(prop: &Prop) -> Solid {
    let (contour, grip) = match prop.shape {
        Shape::Ball => (Contour::Ball(prop.reach().into()), ROLLING_FRICTION * ROLLING_FRICTION),
        _ => (Contour::Box(prop.half_size.extend(prop.depth.half_size).as_dvec4()), 1.0),
    };
    let mut space_from_own = prop.hyperplacement(DVec4::ONE, prop.tick as f64);
    space_from_own.translation = prop.point();
    Solid { contour, space_from_own, friction: grip * f64::from(prop.friction), bounce: prop.bounce.into() }
}

/// Every two things that could meet within the tick. A mover may be sped up by another, so there is some to spare.
fn contacts(terrain: &Hyperterrain, bodies: &[PropBody]) -> Vec<Contact> {
    let fastest = bodies.iter().map(|body| body.velocity.length()).fold(0.0, f64::max);
    let margin = 2.0 * fastest * TICK_SECS + 0.05;
    let mut contacts = Vec::new();
    for (index, PropBody { solid, velocity, .. }) in bodies.iter().enumerate() {
        let reach = DVec4::AXES.map(|axis| solid.reach(axis));
        let earlier = bodies[..index].iter().enumerate().map(|(at, other)| (Some(at), &other.solid, other.velocity));
        let others = terrain.solids.iter().map(|other| (None, other, DVec4::ZERO)).chain(earlier);
        let distance = DVec4::from(reach).length() + margin;
        for (at, other, theirs) in others.filter(|(_, other, _)| other.may_be_within(distance, solid.centre())) {
            let gap = other.gap_to(solid);
            contacts.extend((gap.width < margin).then(|| Contact {
                between: (at, index),
                gap,
                friction: (solid.friction * other.friction).sqrt(),
                bounce: solid.bounce.max(other.bounce),
                closing_speed: (theirs - velocity).dot(gap.normal),
                normal_impulse: 0.0,
                friction_impulse: DVec4::ZERO,
            }));
        }
    }
    contacts
}

/// Passes do not settle something heavy on something light. So, from the colliders outwards, whatever is backed by one
/// is made as firm as that.
fn propagate_shock(contacts: &mut [Contact], bodies: &mut [PropBody]) {
    let mut backings = vec![DVec4::ZERO; bodies.len()];
    contacts.sort_by_key(|contact| contact.between.0.is_some());
    for contact in
        (0..SOLVER_ITERATIONS / 4).flat_map(|_| contacts.iter().filter(|contact| contact.normal_impulse > 0.0))
    {
        let (one, other) = contact.between;
        let normal = contact.gap.normal;
        let (yielding, way) = match one {
            Some(one) if backings[other].dot(normal) < -0.9 => (one, -normal),
            Some(one) if backings[one].dot(normal) < 0.9 => continue,
            _ => (other, normal),
        };
        let lack = contact.min_separation_speed() - contact.relative_velocity(bodies).0.dot(normal);
        bodies[yielding].velocity += way * lack.max(0.0);
        backings[yielding] = way;
    }
}

impl Contact {
    /// Lets them close no further than the gap, and rubs them with what friction that allows.
    fn solve(&mut self, bodies: &mut [PropBody]) {
        let normal = self.gap.normal;
        let (relative_velocity, mass) = self.relative_velocity(bodies);
        let normal_impulse =
            (self.normal_impulse + (self.min_separation_speed() - relative_velocity.dot(normal)) * mass).max(0.0);
        let friction_impulse = (self.friction_impulse - relative_velocity.reject_from_normalized(normal) * mass)
            .clamp_length_max(self.friction * normal_impulse);
        self.apply_impulse(
            bodies,
            normal * (normal_impulse - self.normal_impulse) + friction_impulse - self.friction_impulse,
        );
        self.normal_impulse = normal_impulse;
        self.friction_impulse = friction_impulse;
    }

    fn min_separation_speed(&self) -> f64 {
        match self.gap.width {
            width @ 0.0.. => -width / TICK_SECS,
            width => ((-width - SLOP) * RECOVERY.0 / TICK_SECS).clamp(0.0, RECOVERY.1),
        }
    }

    /// It is done once they have been moved together, or they would bounce off thin air.
    fn apply_restitution(&self, bodies: &mut [PropBody]) {
        let (relative_velocity, mass) = self.relative_velocity(bodies);
        if self.normal_impulse > 0.0 && self.closing_speed > MIN_BOUNCE_SPEED {
            self.apply_impulse(
                bodies,
                self.gap.normal
                    * (self.bounce * self.closing_speed - relative_velocity.dot(self.gap.normal)).max(0.0)
                    * mass,
            );
        }
    }

    /// The second's velocity as the first sees it, and the mass that an impulse between them moves.
    fn relative_velocity(&self, bodies: &[PropBody]) -> (DVec4, f64) {
        let one = self.between.0.map(|index| &bodies[index]);
        let other = &bodies[self.between.1];
        let (velocity, inverse_mass) = one.map_or((DVec4::ZERO, 0.0), |one| (one.velocity, one.inverse_mass));
        (other.velocity - velocity, (inverse_mass + other.inverse_mass).recip())
    }

    fn apply_impulse(&self, bodies: &mut [PropBody], impulse: DVec4) {
        for (index, sign) in self.between.0.map(|index| (index, -1.0)).into_iter().chain([(self.between.1, 1.0)]) {
            let body = &mut bodies[index];
            body.velocity += impulse * sign * body.inverse_mass;
        }
    }
}
