//! Turns a particle stream into mesh instances. Each particle's position is a function of time alone, so a replay shows
//! the very same particles.

use enfilade_messages::furnishing::Particles;
use glam::{DAffine3, DMat3, DVec3, FloatExt, Vec3};

use crate::MeshInstance;

/// The share of its life over which a particle fades in.
const FADE_IN: f32 = 0.1;
/// The share of its life over which a particle fades out.
const FADE_OUT: f32 = 0.4;

/// One copy of `source` for each particle, turned by `facing`. Gravity pulls against `up`, however the source is
/// turned.
pub(super) fn stream(
    particles: Particles,
    source: &MeshInstance,
    facing: DMat3,
    up: DVec3,
    seconds: f64,
    seed: u32,
) -> impl Iterator<Item = MeshInstance> {
    let Particles { count, life, area, velocity, spread, gravity, size, end_size, colour, end_colour, opacity, .. } =
        particles;
    let colours = [colour.linear(), end_colour.unwrap_or(colour).linear()];
    (0..count).map(move |index| {
        // The whole part of `lives` seeds each new life of a particle, and its fraction is the particle's age.
        let lives = seconds / f64::from(life) + f64::from(index) / f64::from(count);
        let mut random = fastrand::Rng::with_seed((lives as u64) << 32 ^ u64::from(seed) << 16 ^ u64::from(index));
        let mut scatter = || Vec3::new(random.f32(), random.f32(), random.f32()) - 0.5;
        let share = lives.fract() as f32;
        let age = lives.fract() as f32 * life;
        let flown = area * scatter() + (velocity + 2.0 * spread * scatter()) * age;
        let at = source.scene_from_model.transform_point3(flown.as_dvec3()) - up * f64::from(0.5 * gravity * age * age);
        let presence = (share / FADE_IN).min((1.0 - share) / FADE_OUT).min(1.0);
        MeshInstance {
            scene_from_model: DAffine3::from_mat3_translation(
                facing * f64::from(size.lerp(end_size.unwrap_or(size), share)),
                at,
            ),
            tint: source.tint * colours[0].lerp(colours[1], share).extend(opacity * presence),
            ..source.clone()
        }
    })
}
