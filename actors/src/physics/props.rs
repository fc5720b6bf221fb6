//! What is so of props in any number of dimensions: how they are pushed and carried, and when they fall asleep.

use std::sync::Arc;

use enfilade_messages::TICK_SECS;
use enfilade_messages::definition::Connector;
use enfilade_messages::furnishing::{ObjectId, Prop};
use enfilade_messages::passage::Aperture;
use enfilade_messages::place::Place;
use enfilade_messages::settings::Body;
use glam::{DVec3, DVec4, Vec3, Vec4};

use super::collision_world::{Collision, Grip, Props, Pusher, SteppedProps};

/// How far a visitor may press into a prop, in metres. The depth is what pushes it, so a guest's moves can too.
const MAX_PENETRATION_METRES: f32 = 0.1;
/// Metres a second for each metre of that, and the kilograms that a visitor pushes with.
const PUSH_STIFFNESS: f32 = 15.0;
const PUSHER_KG: f32 = 3.0;
/// Metres a second for each metre that a held prop is from the hand, and the most.
const GRIP: (f32, f32) = (14.0, 10.0);
/// Slower than this, in metres a second, it hardly moves.
const SLEEP_SPEED: f32 = 0.04;
/// A lesser change of velocity than this, in metres a second, is no collision.
const MIN_IMPACT_SPEED: f32 = 0.8;

/// If a visitor of some radius, with their feet somewhere, overlaps a prop: the level way that they push it, and by how far
/// they overlap. It is only asked of one that is loose and near.
pub(super) type PenetrationFn = fn(&Prop, DVec4, f32, &Body) -> Option<(Vec4, f32)>;

/// Lets visitors push what they are touching, and lists those that are awake or near one that is.
pub(super) fn push_and_list_active(
    props: &mut Props,
    pushers: &[Pusher],
    penetration: PenetrationFn,
    body: &Body,
) -> Vec<(ObjectId, Prop)> {
    for prop in props.values_mut() {
        for Pusher { feet, velocity } in pushers {
            let Some((away, depth)) = overlap(prop, *feet, body.radius as f32, penetration, body) else { continue };
            let wanted = velocity.as_vec4().dot(away).max(PUSH_STIFFNESS * depth.min(MAX_PENETRATION_METRES));
            let gain = (wanted - prop.course().dot(away)) * (PUSHER_KG / prop.mass).min(1.0);
            if gain > SLEEP_SPEED / 2.0 {
                let prop = Arc::make_mut(prop);
                prop.set_course(prop.course() + away * gain);
                prop.stillness = prop.stillness.min(1);
            }
        }
    }
    let awake = Vec::from_iter(props.values().filter(|prop| prop.is_awake()));
    props
        .iter()
        .filter(|(_, prop)| awake.iter().any(|other| may_collide(prop, other)))
        .map(|(id, prop)| (*id, **prop))
        .collect()
}

/// What is left of a visitor's move when props are in the way.
pub(super) fn deflect(props: &[Prop], feet: DVec4, wish: DVec4, penetration: PenetrationFn, body: &Body) -> DVec4 {
    let radius = (body.radius as f32 - MAX_PENETRATION_METRES).max(body.radius as f32 / 2.0);
    props.iter().fold(wish, |wish, prop| match overlap(prop, feet + wish, radius, penetration, body) {
        Some((away, depth)) => wish - away.as_dvec4() * wish.dot(away.as_dvec4()).clamp(0.0, depth.into()),
        None => wish,
    })
}

fn overlap(prop: &Prop, feet: DVec4, radius: f32, penetration: PenetrationFn, body: &Body) -> Option<(Vec4, f32)> {
    let offset = (prop.position - feet.truncate()).as_vec3();
    let is_near = offset.with_y(0.0).length() < radius + prop.reach()
        && (-prop.reach()..body.height as f32 + prop.reach()).contains(&offset.y);
    let is_loose = prop.holder.is_none() && !prop.is_hidden;
    (is_near && is_loose).then(|| penetration(prop, feet, radius, body))?.filter(|&(_, depth)| depth > 0.0)
}

pub(super) fn may_collide(one: &Prop, other: &Prop) -> bool {
    let closing = (one.course() - other.course()).length() * TICK_SECS as f32;
    !one.is_hidden && one.position.distance(other.position) < f64::from(one.reach() + other.reach() + closing + 0.2)
}

/// The velocity that takes a prop to the hand, if it is held.
pub(super) fn grip_velocity(id: ObjectId, prop: &Prop, grips: &[Grip]) -> Option<Vec4> {
    let grip = grips.iter().find(|grip| grip.object == id)?;
    Some(((grip.target - prop.point()).as_vec4() * GRIP.0).clamp_length_max(GRIP.1))
}

/// A space's seamless doors. A prop belongs to its space, so they are walls to it.
pub(super) struct Doors(Vec<Aperture>, Body);

impl Doors {
    pub(super) fn of(place: &Place, body: Body) -> Self {
        let doors = place.connectors().iter().filter(|connector| connector.is_door());
        Self(doors.map(Connector::aperture).collect(), body)
    }

    pub(super) fn deflect_velocity(&self, prop: &Prop, velocity: Vec4) -> Vec4 {
        let radius = f64::from(prop.reach());
        let body = self.1.with_height(2.0 * radius).with_eye_height(radius).with_radius(radius);
        let feet = prop.position - DVec3::Y * radius;
        let wish = velocity.truncate().as_dvec3() * TICK_SECS;
        (self.0.iter().fold(wish, |wish, door| door.deflect(feet, wish, &body)) / TICK_SECS)
            .as_vec3()
            .extend(velocity.w)
    }
}

impl SteppedProps {
    /// Writes down a prop as a tick has left it, unless it is lost or has slept through that. Its hardest `impact` was
    /// with another prop or with none, and changed its velocity by so much.
    pub(super) fn store_prop(
        &mut self,
        props: &mut Props,
        id: ObjectId,
        mut after: Prop,
        impact: Option<(Option<ObjectId>, f32)>,
        has_fallen: bool,
    ) {
        let before = *props[&id];
        let is_still = after.course().length() + after.spin.length() * before.reach() < SLEEP_SPEED;
        let longest = Prop::ASLEEP - u8::from(before.holder.is_some());
        after.stillness = if is_still { longest.min(before.stillness + 1) } else { 0 };
        if !after.is_awake() {
            after.set_course(Vec4::ZERO);
            after.spin = Vec3::ZERO;
        }
        if !after.is_plausible() || !after.spin.is_finite() || has_fallen {
            return self.lost.push(id);
        } else if before.is_awake() || after.is_awake() {
            props.insert(id, Arc::new(after));
        }
        // One that is held or pushed against something is stopped afresh at every tick.
        let is_pinned = before.holder.is_some() || (is_still && before.stillness > 0);
        let impact = impact.filter(|&(_, speed)| speed >= MIN_IMPACT_SPEED && !is_pinned);
        self.collisions.extend(impact.map(|(other, speed)| Collision { object: id, other, speed }));
    }
}
