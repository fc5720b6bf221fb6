//! The prop physics that the 3D and 4D back ends share: how props are pushed, carried and stopped by doors, how they
//! block visitors, when they fall asleep, and which collisions and lost props are reported.

use std::sync::Arc;

use enfilade_messages::TICK_SECS;
use enfilade_messages::definition::Connector;
use enfilade_messages::furnishing::{ObjectId, Prop};
use enfilade_messages::passage::Aperture;
use enfilade_messages::place::Place;
use enfilade_messages::settings::Body;
use glam::{DVec3, DVec4, Vec3, Vec4};

use super::backend::{Collision, Grip, Props, Pusher, SteppedProps};

/// How far a visitor may press into a prop. The penetration itself pushes the prop, so this works for guests too, whose
/// moves are not simulated here.
const MAX_PENETRATION_METRES: f32 = 0.1;
/// The speed that a prop is pushed at, in metres a second for each metre of penetration.
const PUSH_STIFFNESS: f32 = 15.0;
/// A prop of up to this mass is pushed at full speed. A heavier one gains speed in inverse proportion to its mass.
const PUSHER_KG: f32 = 3.0;
/// The speed of a held prop, in metres a second for each metre that it is from the hand.
const GRIP_STIFFNESS: f32 = 14.0;
/// The highest speed of a held prop, in metres a second.
const MAX_GRIP_SPEED: f32 = 10.0;
/// A prop that stays slower than this, in metres a second, falls asleep.
const SLEEP_SPEED: f32 = 0.04;
/// The smallest change of velocity that is reported as a collision, in metres a second.
const MIN_IMPACT_SPEED: f32 = 0.8;

/// A prop's hardest contact in a tick.
pub(super) struct Impact {
    /// The other prop; `None` for a static collider.
    pub other: Option<ObjectId>,
    /// How much the prop's velocity changed in the tick, in metres a second.
    pub speed: f32,
}

/// A back end's overlap test, given a prop, a visitor's feet and their radius. It returns the horizontal direction in
/// which the visitor pushes the prop, and the depth of penetration. It is only called for a nearby prop that is neither
/// held nor hidden.
pub(super) type PenetrationFn = fn(&Prop, DVec4, f32, &Body) -> Option<(Vec4, f32)>;

/// Lets visitors push the props that they touch. Returns the props to simulate in this tick: those that are awake, or
/// near one that is.
pub(super) fn push_and_list_active(
    props: &mut Props,
    pushers: &[Pusher],
    penetration: PenetrationFn,
    body: &Body,
) -> Vec<(ObjectId, Prop)> {
    for prop in props.values_mut() {
        for Pusher { feet, velocity } in pushers {
            let Some((away, depth)) = overlap(prop, *feet, body.radius as f32, penetration, body) else { continue };
            let target_speed = velocity.as_vec4().dot(away).max(PUSH_STIFFNESS * depth.min(MAX_PENETRATION_METRES));
            let gain = (target_speed - prop.velocity4().dot(away)) * (PUSHER_KG / prop.mass).min(1.0);
            if gain > SLEEP_SPEED / 2.0 {
                let prop = Arc::make_mut(prop);
                prop.set_velocity4(prop.velocity4() + away * gain);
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

/// The part of a visitor's displacement `wish` that the props in their way allow.
pub(super) fn deflect(props: &[Prop], feet: DVec4, wish: DVec4, penetration: PenetrationFn, body: &Body) -> DVec4 {
    let radius = (body.radius as f32 - MAX_PENETRATION_METRES).max(body.radius as f32 / 2.0);
    props.iter().fold(wish, |wish, prop| match overlap(prop, feet + wish, radius, penetration, body) {
        Some((away, depth)) => wish - away.as_dvec4() * wish.dot(away.as_dvec4()).clamp(0.0, depth.into()),
        None => wish,
    })
}

/// Runs the back end's overlap test, if a cheap test of distance does not rule the prop out.
fn overlap(prop: &Prop, feet: DVec4, radius: f32, penetration: PenetrationFn, body: &Body) -> Option<(Vec4, f32)> {
    let offset = (prop.position - feet.truncate()).as_vec3();
    let is_near = offset.with_y(0.0).length() < radius + prop.reach()
        && (-prop.reach()..body.height as f32 + prop.reach()).contains(&offset.y);
    let is_loose = prop.holder.is_none() && !prop.is_hidden;
    if !is_near || !is_loose {
        return None;
    }
    penetration(prop, feet, radius, body).filter(|&(_, depth)| depth > 0.0)
}

/// Whether `one` is visible, and near enough to `other` to touch it within a tick.
pub(super) fn may_collide(one: &Prop, other: &Prop) -> bool {
    let closing = (one.velocity4() - other.velocity4()).length() * TICK_SECS as f32;
    !one.is_hidden && one.position.distance(other.position) < f64::from(one.reach() + other.reach() + closing + 0.2)
}

/// The velocity that takes a prop to the hand, if it is held.
pub(super) fn grip_velocity(id: ObjectId, prop: &Prop, grips: &[Grip]) -> Option<Vec4> {
    let grip = grips.iter().find(|grip| grip.object == id)?;
    Some(((grip.target - prop.point()).as_vec4() * GRIP_STIFFNESS).clamp_length_max(MAX_GRIP_SPEED))
}

/// A space's seamless doors. A prop cannot leave its space, so the doors are walls to it.
pub(super) struct Doors {
    apertures: Vec<Aperture>,
    body: Body,
}

impl Doors {
    pub(super) fn of(place: &Place, body: Body) -> Self {
        let doors = place.connectors().iter().filter(|connector| connector.is_door());
        Self { apertures: doors.map(Connector::aperture).collect(), body }
    }

    /// The part of a prop's velocity that does not take it through a door in this tick.
    pub(super) fn deflect_velocity(&self, prop: &Prop, velocity: Vec4) -> Vec4 {
        // Doors deflect visitors, so the prop is treated as a visitor the size of its bounding sphere.
        let radius = f64::from(prop.reach());
        let body = self.body.with_height(2.0 * radius).with_eye_height(radius).with_radius(radius);
        let feet = prop.position - DVec3::Y * radius;
        let wish = velocity.truncate().as_dvec3() * TICK_SECS;
        let allowed = self.apertures.iter().fold(wish, |wish, door| door.deflect(feet, wish, &body));
        (allowed / TICK_SECS).as_vec3().extend(velocity.w)
    }
}

impl SteppedProps {
    /// Stores a prop's state `after` a tick, updates its sleep counter, and records any collision. A prop that is lost,
    /// or that slept through the tick, is not stored.
    pub(super) fn store_prop(
        &mut self,
        props: &mut Props,
        id: ObjectId,
        mut after: Prop,
        impact: Option<Impact>,
        has_fallen: bool,
    ) {
        let before = *props[&id];
        let is_still = after.velocity4().length() + after.spin.length() * before.reach() < SLEEP_SPEED;
        // A held prop never quite falls asleep.
        let max_stillness = Prop::ASLEEP - u8::from(before.holder.is_some());
        after.stillness = if is_still { max_stillness.min(before.stillness + 1) } else { 0 };
        if !after.is_awake() {
            after.set_velocity4(Vec4::ZERO);
            after.spin = Vec3::ZERO;
        }
        if !after.is_plausible() || !after.spin.is_finite() || has_fallen {
            self.lost.push(id);
            return;
        }
        if before.is_awake() || after.is_awake() {
            props.insert(id, Arc::new(after));
        }
        // A prop that is held, or pushed against something, is stopped again in every tick. That is not a collision.
        let is_pinned = before.holder.is_some() || (is_still && before.stillness > 0);
        if let Some(Impact { other, speed }) = impact
            && speed >= MIN_IMPACT_SPEED
            && !is_pinned
        {
            self.collisions.push(Collision { object: id, other, speed });
        }
    }
}
