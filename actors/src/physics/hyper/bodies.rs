//! How props move in one tick: by sequential impulses, on contacts that are found before they are made, so that nothing
//! passes through anything. They slide and do not tumble, so one contact is enough for any two.

use enfilade_messages::TICK_SECS;
use enfilade_messages::furnishing::{ObjectId, Prop, Shape};
use enfilade_messages::hyper::{Contour, Gap, Solid};
use enfilade_messages::settings::Body;
use glam::{DVec4, Vec3, Vec4};

use super::Hyperterrain;
use super::walk::column;
use crate::physics::collision_world::{Grip, Props, Pusher, SteppedProps};
use crate::physics::props::{pull, rouse};

const PASSES: usize = 16;
/// How far two things may overlap, in metres; what share of any more is undone in a tick; and how fast, at most.
const SLOP: f64 = 0.002;
const RECOVERY: (f64, f64) = (0.2, 2.0);
/// Nothing that meets another more slowly than this bounces, in metres a second.
const LEAST_BOUNCE: f64 = 1.0;
/// A ball has this share of its friction, which stands in for rolling.
const ROLLING: f64 = 0.1;
const TOP_SPEED: f64 = 100.0;

struct Mover {
    id: ObjectId,
    solid: Solid,
    /// One over its mass.
    lightness: f64,
    velocity: DVec4,
    /// What that was before it met anything.
    set_off: DVec4,
}

struct Contact {
    /// Indices of movers. The gap's normal points from the first, which is none for a collider, to the second.
    between: (Option<usize>, usize),
    gap: Gap,
    friction: f64,
    bounce: f64,
    /// How fast they were closing at first.
    approach: f64,
    /// The impulses so far: along the normal, and across it.
    push: f64,
    drag: DVec4,
}

pub(super) fn step_props(
    terrain: &Hyperterrain,
    props: &mut Props,
    pushers: &[Pusher],
    grips: &[Grip],
    tick: u64,
) -> SteppedProps {
    let roused = rouse(props, pushers, touch, &terrain.body);
    let mut movers = Vec::from_iter(roused.iter().map(|&(id, ref prop)| {
        let free = prop.course() + (terrain.gravity * TICK_SECS).as_vec4();
        let velocity =
            terrain.doors.confine(prop, pull(id, prop, grips).unwrap_or(free)).as_dvec4().clamp_length_max(TOP_SPEED);
        Mover {
            id,
            solid: solid_of(prop),
            lightness: f64::from(prop.mass).recip(),
            velocity,
            set_off: prop.course().as_dvec4(),
        }
    }));
    let mut contacts = contacts(terrain, &movers);
    for _ in 0..PASSES {
        contacts.iter_mut().for_each(|contact| contact.solve(&mut movers));
    }
    brace(&mut contacts, &mut movers);
    let ends = Vec::from_iter(movers.iter().map(|mover| mover.solid.centre() + mover.velocity * TICK_SECS));
    contacts.iter().for_each(|contact| contact.rebound(&mut movers));

    let mut hardest = vec![None::<(f64, Option<usize>)>; movers.len()];
    for &Contact { between: (one, other), approach, .. } in contacts.iter().filter(|contact| contact.push > 0.0) {
        for (own, rival) in one.map(|one| (one, Some(other))).into_iter().chain([(other, one)]) {
            hardest[own] = hardest[own].filter(|&(most, _)| most >= approach).or(Some((approach, rival)));
        }
    }
    let mut stirred = SteppedProps::default();
    for (index, (mover, (_, before))) in movers.iter().zip(roused).enumerate() {
        let mut after = Prop { position: ends[index].truncate(), spin: Vec3::ZERO, tick, ..before };
        after.depth.w = ends[index].w;
        after.set_course(mover.velocity.as_vec4());
        let speed = mover.velocity.distance(mover.set_off) as f32;
        let knock = hardest[index].map(|(_, rival)| (rival.map(|rival| movers[rival].id), speed));
        stirred.settle(
            props,
            mover.id,
            after,
            knock,
            terrain.abysses.iter().any(|&(way, far)| ends[index].dot(way) > far),
        );
    }
    stirred
}

pub(super) fn touch(prop: &Prop, feet: DVec4, radius: f32, body: &Body) -> Option<(Vec4, f32)> {
    let solid = solid_of(prop);
    // The column goes on below the feet, so that a ball of it is level with even a low prop.
    let level = (prop.position.y - feet.y).clamp(0.0, body.height);
    let gaps =
        column(body, 0.0).chain([level]).map(|height| solid.gap_to_ball(feet + DVec4::Y * height, radius.into()));
    let sideways = |Gap { width, normal }| Some((-normal.with_y(0.0).try_normalize()?.as_vec4(), -width as f32));
    gaps.filter_map(sideways).max_by(|a, b| a.1.total_cmp(&b.1))
}

fn solid_of(prop: &Prop) -> Solid {
    let (contour, grip) = match prop.shape {
        Shape::Ball => (Contour::Ball(prop.reach().into()), ROLLING * ROLLING),
        _ => (Contour::Box(prop.half_size.extend(prop.depth.half_size).as_dvec4()), 1.0),
    };
    let mut space_from_own = prop.hyperplacement(DVec4::ONE, prop.tick as f64);
    space_from_own.translation = prop.point();
    Solid { contour, space_from_own, friction: grip * f64::from(prop.friction), bounce: prop.bounce.into() }
}

/// Every two things that could meet within the tick. A mover may be sped up by another, so there is some to spare.
fn contacts(terrain: &Hyperterrain, movers: &[Mover]) -> Vec<Contact> {
    let fastest = movers.iter().map(|mover| mover.velocity.length()).fold(0.0, f64::max);
    let margin = 2.0 * fastest * TICK_SECS + 0.05;
    let mut contacts = Vec::new();
    for (index, Mover { solid, velocity, .. }) in movers.iter().enumerate() {
        let reach = DVec4::AXES.map(|axis| solid.reach(axis));
        let earlier = movers[..index].iter().enumerate().map(|(at, other)| (Some(at), &other.solid, other.velocity));
        let others = terrain.solids.iter().map(|other| (None, other, DVec4::ZERO)).chain(earlier);
        let distance = DVec4::from(reach).length() + margin;
        for (at, other, theirs) in others.filter(|(_, other, _)| other.may_be_within(distance, solid.centre())) {
            let gap = other.gap_to(solid);
            contacts.extend((gap.width < margin).then(|| Contact {
                between: (at, index),
                gap,
                friction: (solid.friction * other.friction).sqrt(),
                bounce: solid.bounce.max(other.bounce),
                approach: (theirs - velocity).dot(gap.normal),
                push: 0.0,
                drag: DVec4::ZERO,
            }));
        }
    }
    contacts
}

/// Passes do not settle something heavy on something light. So, from the colliders outwards, whatever is backed by one
/// is made as firm as that.
fn brace(contacts: &mut [Contact], movers: &mut [Mover]) {
    let mut backings = vec![DVec4::ZERO; movers.len()];
    contacts.sort_by_key(|contact| contact.between.0.is_some());
    for contact in (0..PASSES / 4).flat_map(|_| contacts.iter().filter(|contact| contact.push > 0.0)) {
        let (one, other) = contact.between;
        let normal = contact.gap.normal;
        let (yielding, way) = match one {
            Some(one) if backings[other].dot(normal) < -0.9 => (one, -normal),
            Some(one) if backings[one].dot(normal) < 0.9 => continue,
            _ => (other, normal),
        };
        let lack = contact.least_parting() - contact.parting(movers).0.dot(normal);
        movers[yielding].velocity += way * lack.max(0.0);
        backings[yielding] = way;
    }
}

impl Contact {
    /// Lets them close no further than the gap, and rubs them with what friction that allows.
    fn solve(&mut self, movers: &mut [Mover]) {
        let normal = self.gap.normal;
        let (parting, mass) = self.parting(movers);
        let push = (self.push + (self.least_parting() - parting.dot(normal)) * mass).max(0.0);
        let drag = (self.drag - parting.reject_from_normalized(normal) * mass).clamp_length_max(self.friction * push);
        self.apply(movers, normal * (push - self.push) + drag - self.drag);
        self.push = push;
        self.drag = drag;
    }

    fn least_parting(&self) -> f64 {
        match self.gap.width {
            width @ 0.0.. => -width / TICK_SECS,
            width => ((-width - SLOP) * RECOVERY.0 / TICK_SECS).clamp(0.0, RECOVERY.1),
        }
    }

    /// It is done once they have been moved together, or they would bounce off thin air.
    fn rebound(&self, movers: &mut [Mover]) {
        let (parting, mass) = self.parting(movers);
        if self.push > 0.0 && self.approach > LEAST_BOUNCE {
            self.apply(
                movers,
                self.gap.normal * (self.bounce * self.approach - parting.dot(self.gap.normal)).max(0.0) * mass,
            );
        }
    }

    /// The second's velocity as the first sees it, and the mass that an impulse between them moves.
    fn parting(&self, movers: &[Mover]) -> (DVec4, f64) {
        let one = self.between.0.map(|index| &movers[index]);
        let other = &movers[self.between.1];
        let (velocity, lightness) = one.map_or((DVec4::ZERO, 0.0), |one| (one.velocity, one.lightness));
        (other.velocity - velocity, (lightness + other.lightness).recip())
    }

    fn apply(&self, movers: &mut [Mover], impulse: DVec4) {
        for (index, sign) in self.between.0.map(|index| (index, -1.0)).into_iter().chain([(self.between.1, 1.0)]) {
            let mover = &mut movers[index];
            mover.velocity += impulse * sign * mover.lightness;
        }
    }
}
