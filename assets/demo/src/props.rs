//! Parts that more than one space uses. Each stands on its origin, or is centred on it if it hangs.

use std::f32::consts::PI;

use enfilade_messages::maths::PortableMaths;
use glam::{Quat, Vec2, Vec3, vec2, vec3};

use super::finish::{CANDLE, Finish, GILT, GREEN_MARBLE, IRON};
use super::noise::Random;
use super::scene::{Scene, at, bearing, series};
use super::shape::curve;

pub(crate) fn column(height: f32, radius: f32, shaft: Finish, trim: Finish) -> Scene {
    let mut scene = Scene::default();
    let spacing = 0.022 + radius / 8.0;
    let foot = 1.7 * radius;
    let neck = height - 2.1 * radius;
    let half = vec3(1.4 * radius, 0.0, 1.4 * radius);
    scene.block(-half, half.with_y(radius), spacing, shaft);
    let base = [[1.25, 1.0], [1.36, 1.15], [1.25, 1.33], [1.1, 1.4], [1.18, 1.55], [1.0, 1.7]];
    scene.turned(Vec3::ZERO, &base.map(|point| point.map(|part| part * radius)), spacing, trim);
    scene.turned(Vec3::ZERO, &[[radius, foot], [0.84 * radius, neck]], spacing, shaft);
    let capital = [[0.84, 0.0], [1.0, 0.12], [0.86, 0.26], [0.92, 0.8], [1.1, 1.3], [1.38, 1.6]];
    scene.turned(Vec3::Y * neck, &capital.map(|point| point.map(|part| part * radius)), spacing, trim);
    scene.block((-half).with_y(height - 0.5 * radius), half.with_y(height), spacing, trim);
    scene
}

/// A globe of lit glass in a gilt cup.
pub(crate) fn globe(strength: f32, reach: f32) -> Scene {
    let mut scene = Scene::default();
    let glass = Finish { pattern: |at| Vec3::splat(1.0 + 4.0 * at.y), ..Finish::glow(vec3(3.0, 1.5, 0.5)) };
    scene.ball(Vec3::ZERO, 0.1, glass);
    scene.turned(Vec3::ZERO, &[[0.0, -0.2], [0.025, -0.15], [0.03, -0.125], [0.075, -0.085]], 0.018, GILT);
    scene.halo(Vec3::ZERO, 0.17, vec3(2.0, 0.9, 0.25), 0.36);
    scene.lamp(Vec3::ZERO, CANDLE * strength, reach);
    scene
}

/// An iron lantern with a flame in it.
pub(crate) fn lantern(strength: f32, reach: f32) -> Scene {
    let mut scene = Scene::default();
    for yaw in series(45.0, 90.0, 4) {
        scene.rod(bearing(yaw) * 0.085 - Vec3::Y * 0.15, bearing(yaw) * 0.14 + Vec3::Y * 0.14, 0.009, IRON);
    }
    scene.turned(Vec3::ZERO, &[[0.17, 0.14], [0.07, 0.21], [0.025, 0.24], [0.0, 0.33]], 0.025, IRON);
    scene.turned(Vec3::ZERO, &[[0.02, -0.21], [0.095, -0.15]], 0.025, IRON);
    scene.turned(Vec3::ZERO, &[[0.05, -0.14], [0.088, 0.13]], 0.022, Finish::glow(vec3(3.2, 1.25, 0.28)));
    scene.halo(Vec3::ZERO, 0.22, vec3(1.8, 0.7, 0.14), 0.36);
    scene.lamp(Vec3::ZERO, CANDLE * strength, reach);
    scene
}

/// A lantern on a post.
pub(crate) fn lamp_post(height: f32, strength: f32, reach: f32) -> Scene {
    let mut scene = Scene::default();
    let post =
        [[0.1, 0.0], [0.09, 0.1], [0.045, 0.18], [0.04, 0.5], [0.055, 0.54], [0.022, 0.6], [0.018, height - 0.2]];
    scene.turned(Vec3::ZERO, &post, 0.028, IRON);
    scene.add(&lantern(strength, reach), at(0.0, height, 0.0));
    scene
}

/// Rings of light that float just above the floor, with motes rising from them.
pub(crate) fn portal_ring() -> Scene {
    const RADIUS: f32 = 0.95;
    const LIGHT: Vec3 = vec3(0.09, 0.6, 1.0);
    let mut scene = Scene::default();
    let mut random = Random::new(5);
    let centre = Vec3::Y * 0.05;
    let bright = Finish::glow(LIGHT * 2.2);
    scene.hoop(centre, Quat::IDENTITY, RADIUS, 0.022, bright);
    scene.hoop(centre, Quat::IDENTITY, 0.76, 0.011, bright);
    for yaw in series(0.0, 45.0, 8) {
        scene.rod(centre + bearing(yaw) * 0.76, centre + bearing(yaw + 135.0) * 0.76, 0.008, bright);
    }
    // All that rises is too faint or too small to become a collider.
    for yaw in series(0.0, 7.5, 48) {
        let out = bearing(yaw);
        let height = random.between(0.12, 0.42);
        scene.halo(centre + out * RADIUS, 0.09, LIGHT * 1.5, 0.07);
        let veil = Finish::haze(LIGHT * 2.0, 0.08);
        scene.stroke(out * RADIUS + Vec3::Y * height * 1.2, out, Vec3::Y, vec2(height, 0.035), veil);
    }
    for _ in 0..70 {
        let place = bearing(random.between(0.0, 360.0)) * random.between(0.6, 1.05);
        scene.spark(
            place.with_y(0.1 + 2.4 * random.between(0.0, 1.0).portable_powi(2)),
            random.between(0.003, 0.007),
            LIGHT,
        );
    }
    scene.fill(Vec3::Y * 0.55, LIGHT * 1.1, 4.5);
    scene
}

/// Gilt rings round a small sun, on a pedestal.
pub(crate) fn armillary() -> Scene {
    let mut scene = Scene::default();
    scene.block(vec3(-0.42, 0.0, -0.42), vec3(0.42, 0.14, 0.42), 0.04, GREEN_MARBLE);
    let stem = |t: f32| {
        [0.07 + 0.26 * (1.0 - t).portable_powi(3) + 0.07 * (t * 9.0).portable_sin().portable_powi(2), 0.14 + 0.8 * t]
    };
    scene.turned(Vec3::ZERO, &curve(24, stem), 0.03, GREEN_MARBLE);
    let centre = Vec3::Y * 1.8;
    scene.hoop(Vec3::Y * 0.18, Quat::IDENTITY, 0.31, 0.025, GILT);
    scene.ball(centre, 0.19, Finish::glow(vec3(4.0, 2.3, 0.7)));
    scene.halo(centre, 0.36, CANDLE * 2.0, 0.3);
    scene.fill(centre, CANDLE * 2.0, 5.0);
    scene.fill(centre + Vec3::Z * 1.5, CANDLE, 3.0);
    for (radius, tilt, turn) in
        [(0.88, 0.0, 0.0), (0.8, 1.15, 0.4), (0.7, -0.9, 0.9), (0.58, 0.4, -1.0), (0.45, 1.5, 0.0)]
    {
        let frame = Quat::from_rotation_z(turn) * Quat::from_rotation_x(tilt + PI / 2.0);
        scene.hoop(centre, frame, radius, 0.018, GILT);
    }
    scene
}

/// A hemisphere's outline, from its rim up to its crown.
pub(crate) fn cupola(radius: f32, rise: f32) -> Vec<[f32; 2]> {
    curve(20, |t| (Vec2::from_angle(t * PI / 2.0) * vec2(radius, rise)).to_array())
}

/// A bench whose length is along X.
pub(crate) fn bench(frame: Finish, seat: Finish) -> Scene {
    let mut scene = Scene::default();
    scene.block(vec3(-0.75, 0.33, -0.24), vec3(0.75, 0.39, 0.24), 0.045, frame);
    let cushion = |out: Vec3| out / out.abs().powf(5.0).element_sum().portable_powf(0.2) * vec3(0.74, 0.06, 0.23);
    scene.lump(Vec3::Y * 0.44, 0.03, seat, cushion);
    for (x, z) in [(-0.66, -0.17), (-0.66, 0.17), (0.66, -0.17), (0.66, 0.17)] {
        scene.turned(vec3(x, 0.0, z), &[[0.022, 0.0], [0.045, 0.24], [0.03, 0.28], [0.045, 0.33]], 0.025, frame);
    }
    scene
}
