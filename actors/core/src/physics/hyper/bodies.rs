//! Steps props in 4D with a sequential-impulse solver. Contacts are speculative: they are found before the bodies
//! touch, so nothing tunnels. Props slide and do not tumble, so one contact is enough for each pair.

use enfilade_messages::TICK_SECS;
use enfilade_messages::furnishing::{ObjectId, Prop, Shape};
use enfilade_messages::hyper::{Gap, Solid, SolidShape};
use enfilade_messages::settings::Body;
use glam::{DVec4, Vec3, Vec4};

use super::Hyperterrain;
use crate::physics::backend::{Grip, Props, Pusher, SteppedProps};
use crate::physics::props::{Impact, grip_velocity, push_and_list_active};

const SOLVER_ITERATIONS: usize = 16;
/// How far two bodies may overlap without being pushed apart, in metres.
const SLOP: f64 = 0.002;
/// The share of any further overlap that is undone in one tick (Baumgarte stabilisation).
const RECOVERY_RATE: f64 = 0.2;
/// The highest speed at which overlapping bodies are pushed apart, in metres a second.
const MAX_RECOVERY_SPEED: f64 = 2.0;
/// Bodies that meet more slowly than this, in metres a second, do not bounce.
const MIN_BOUNCE_SPEED: f64 = 1.0;
/// A ball's contacts have this share of their friction, which stands in for rolling.
const ROLLING_FRICTION: f64 = 0.1;
const MAX_PROP_SPEED: f64 = 100.0;

struct PropBody {
    id: ObjectId,
    solid: Solid,
    inverse_mass: f64,
    velocity: DVec4,
    /// The velocity at the start of the tick.
    initial_velocity: DVec4,
}

struct Contact {
    /// The index of the first body; `None` for a static collider.
    first: Option<usize>,
    /// The index of the second body.
    second: usize,
    /// The gap's normal points from the first body to the second.
    gap: Gap,
    friction: f64,
    bounce: f64,
    /// How fast the bodies were approaching each other before the solver ran.
    closing_speed: f64,
    /// The impulses accumulated so far, along the normal and across it.
    normal_impulse: f64,
    friction_impulse: DVec4,
}

#[derive(Clone, Copy)]
struct HardestContact {
    closing_speed: f64,
    /// The index of the other body; `None` for a static collider.
    other: Option<usize>,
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
        let free_velocity = prop.velocity4() + (terrain.gravity * TICK_SECS).as_vec4();
        let velocity = grip_velocity(id, prop, grips).unwrap_or(free_velocity);
        let velocity = terrain.doors.deflect_velocity(prop, velocity).as_dvec4().clamp_length_max(MAX_PROP_SPEED);
        PropBody {
            id,
            solid: solid_of(prop),
            inverse_mass: f64::from(prop.mass).recip(),
            velocity,
            initial_velocity: prop.velocity4().as_dvec4(),
        }
    }));
    let mut contacts = find_contacts(terrain, &bodies);
    for _ in 0..SOLVER_ITERATIONS {
        for contact in &mut contacts {
            contact.solve(&mut bodies);
        }
    }
    propagate_shock(&mut contacts, &mut bodies);
    // Positions are integrated before restitution is applied. Otherwise a body would bounce before it had closed the
    // gap.
    let positions = Vec::from_iter(bodies.iter().map(|body| body.solid.centre() + body.velocity * TICK_SECS));
    for contact in &contacts {
        contact.apply_restitution(&mut bodies);
    }

    // Each body's hardest contact is the one that closed fastest. On a tie the earlier contact is kept.
    let mut hardest = vec![None::<HardestContact>; bodies.len()];
    let mut record = |index: usize, contact: HardestContact| {
        hardest[index] = hardest[index].filter(|best| best.closing_speed >= contact.closing_speed).or(Some(contact));
    };
    for &Contact { first, second, closing_speed, .. } in contacts.iter().filter(|contact| contact.normal_impulse > 0.0)
    {
        if let Some(first) = first {
            record(first, HardestContact { closing_speed, other: Some(second) });
        }
        record(second, HardestContact { closing_speed, other: first });
    }

    let mut stepped = SteppedProps::default();
    for (index, (body, (_, before))) in bodies.iter().zip(active).enumerate() {
        let position = positions[index];
        let mut after = Prop { position: position.truncate(), spin: Vec3::ZERO, tick, ..before };
        after.depth.w = position.w;
        after.set_velocity4(body.velocity.as_vec4());
        let speed = body.velocity.distance(body.initial_velocity) as f32;
        let impact = hardest[index].map(|contact| Impact { other: contact.other.map(|other| bodies[other].id), speed });
        let has_fallen = terrain.kill_planes.iter().any(|plane| position.dot(plane.direction) > plane.distance);
        stepped.store_prop(props, body.id, after, impact, has_fallen);
    }
    stepped
}

/// The 4D `PenetrationFn`. The visitor is a column of spheres.
pub(super) fn penetration(prop: &Prop, feet: DVec4, radius: f32, body: &Body) -> Option<(Vec4, f32)> {
    let solid = solid_of(prop);
    // One more sphere is put level with the prop, so that even a low prop is pushed sideways.
    let level = (prop.position.y - feet.y).clamp(0.0, body.height);
    let gaps = sphere_heights(body, 0.0)
        .chain([level])
        .map(|height| solid.gap_to_ball(feet + DVec4::Y * height, radius.into()));
    let sideways = |Gap { width, normal }| Some((-normal.with_y(0.0).try_normalize()?.as_vec4(), -width as f32));
    gaps.filter_map(sideways).max_by(|a, b| a.1.total_cmp(&b.1))
}

fn solid_of(prop: &Prop) -> Solid {
    // A contact takes the geometric mean of two frictions, so a ball's share is squared here.
    let (contour, friction_scale) = match prop.shape {
        Shape::Ball => (SolidShape::Ball(prop.reach().into()), ROLLING_FRICTION * ROLLING_FRICTION),
        _ => (SolidShape::Box(prop.half_size.extend(prop.depth.half_size).as_dvec4()), 1.0),
    };
    let mut space_from_own = prop.hyperplacement(DVec4::ONE, prop.tick as f64);
    space_from_own.translation = prop.point();
    Solid { contour, space_from_own, friction: friction_scale * f64::from(prop.friction), bounce: prop.bounce.into() }
}

/// Finds every pair that could touch within the tick. The margin is generous, since one body may speed up another.
fn find_contacts(terrain: &Hyperterrain, bodies: &[PropBody]) -> Vec<Contact> {
    let fastest = bodies.iter().map(|body| body.velocity.length()).fold(0.0, f64::max);
    let margin = 2.0 * fastest * TICK_SECS + 0.05;
    let mut contacts = Vec::new();
    for (index, PropBody { solid, velocity, .. }) in bodies.iter().enumerate() {
        let reach = DVec4::AXES.map(|axis| solid.reach(axis));
        let earlier =
            bodies[..index].iter().enumerate().map(|(first, other)| (Some(first), &other.solid, other.velocity));
        let others = terrain.solids.iter().map(|other| (None, other, DVec4::ZERO)).chain(earlier);
        let distance = DVec4::from(reach).length() + margin;
        for (first, other, other_velocity) in
            others.filter(|(_, other, _)| other.may_be_within(distance, solid.centre()))
        {
            let gap = other.gap_to(solid);
            if gap.width < margin {
                contacts.push(Contact {
                    first,
                    second: index,
                    gap,
                    friction: (solid.friction * other.friction).sqrt(),
                    bounce: solid.bounce.max(other.bounce),
                    closing_speed: (other_velocity - velocity).dot(gap.normal),
                    normal_impulse: 0.0,
                    friction_impulse: DVec4::ZERO,
                });
            }
        }
    }
    contacts
}

/// Shock propagation. The solver converges too slowly when something heavy rests on something light. So, working
/// outwards from the static colliders, a body that is supported along a contact's normal is treated as immovable, and
/// the other body takes the whole correction.
fn propagate_shock(contacts: &mut [Contact], bodies: &mut [PropBody]) {
    // This holds the direction in which each body is supported, or zero.
    let mut supports = vec![DVec4::ZERO; bodies.len()];
    contacts.sort_by_cached_key(|contact| contact.first.is_some());
    for _ in 0..SOLVER_ITERATIONS / 4 {
        for contact in contacts.iter().filter(|contact| contact.normal_impulse > 0.0) {
            let normal = contact.gap.normal;
            let (yielding, direction) = match contact.first {
                Some(first) if supports[contact.second].dot(normal) < -0.9 => (first, -normal),
                Some(first) if supports[first].dot(normal) < 0.9 => continue,
                _ => (contact.second, normal),
            };
            let shortfall = contact.min_separation_speed() - contact.relative_velocity(bodies).dot(normal);
            bodies[yielding].velocity += direction * shortfall.max(0.0);
            supports[yielding] = direction;
        }
    }
}

impl Contact {
    /// Runs one solver iteration. The normal impulse stops the bodies from closing by more than the gap, and limits the
    /// friction impulse.
    fn solve(&mut self, bodies: &mut [PropBody]) {
        let normal = self.gap.normal;
        let relative_velocity = self.relative_velocity(bodies);
        let mass = self.effective_mass(bodies);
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

    /// The lowest allowed relative speed along the normal. It is negative while there is a gap left to close.
    fn min_separation_speed(&self) -> f64 {
        match self.gap.width {
            width @ 0.0.. => -width / TICK_SECS,
            width => ((-width - SLOP) * RECOVERY_RATE / TICK_SECS).clamp(0.0, MAX_RECOVERY_SPEED),
        }
    }

    /// Makes the bodies bounce apart, if they collided fast enough.
    fn apply_restitution(&self, bodies: &mut [PropBody]) {
        if self.normal_impulse > 0.0 && self.closing_speed > MIN_BOUNCE_SPEED {
            let normal = self.gap.normal;
            let shortfall = self.bounce * self.closing_speed - self.relative_velocity(bodies).dot(normal);
            let impulse = normal * shortfall.max(0.0) * self.effective_mass(bodies);
            self.apply_impulse(bodies, impulse);
        }
    }

    /// The second body's velocity relative to the first.
    fn relative_velocity(&self, bodies: &[PropBody]) -> DVec4 {
        bodies[self.second].velocity - self.first.map_or(DVec4::ZERO, |first| bodies[first].velocity)
    }

    /// The impulse that changes the relative velocity by one metre a second.
    fn effective_mass(&self, bodies: &[PropBody]) -> f64 {
        (self.first.map_or(0.0, |first| bodies[first].inverse_mass) + bodies[self.second].inverse_mass).recip()
    }

    /// Applies an impulse to the second body, and its opposite to the first.
    fn apply_impulse(&self, bodies: &mut [PropBody], impulse: DVec4) {
        if let Some(first) = self.first {
            let body = &mut bodies[first];
            body.velocity += -impulse * body.inverse_mass;
        }
        let body = &mut bodies[self.second];
        body.velocity += impulse * body.inverse_mass;
    }
}

/// The height above the feet of each sphere's centre, for a column whose lowest point is at `bottom`.
pub(super) fn sphere_heights(body: &Body, bottom: f64) -> impl Iterator<Item = f64> + Clone + use<> {
    let lowest = bottom + body.radius;
    let span = (body.height - body.radius - lowest).max(0.0);
    let gaps = (span / body.radius).ceil().clamp(1.0, 16.0);
    (0..=gaps as u32).map(move |index| lowest + span * f64::from(index) / gaps)
}
