//! The rotunda: a twelve-sided library under a midnight dome, with an orrery hung over the portal at its centre.

use std::f32::consts::{PI, TAU};

use enfilade_messages::maths::PortableMaths;
use enfilade_messages::splat::Splat;
use glam::{Affine3A, Quat, Vec2, Vec3, Vec3Swizzles, vec2, vec3};

use super::arch::{Arch, FOLLY_DOOR, REVEAL};
use super::books::bookcase;
use super::finish::{CANDLE, Finish, GILT, IRON, WALNUT, WHITE_MARBLE};
use super::light::Lighting;
use super::noise::{Random, fractal, noise, ramp};
use super::props;
use super::scene::{Scene, at, bearing, facing, scaled, series};
use super::shape::ease;
use super::sky::toward;

/// The distance from the centre to the middle of each side.
const APOTHEM: f32 = 7.5;
const HALF_SIDE: f32 = 2.02;
const CORNICE: f32 = 4.6;
/// The height that the dome springs from.
const SPRING: f32 = 5.3;
const DOME: f32 = 7.0;
const SUN: Vec3 = vec3(0.0, 5.0, 0.0);

const IVORY: Finish = Finish::paint(vec3(0.72, 0.64, 0.5));
const LAPIS: Finish = Finish::marble(vec3(0.025, 0.055, 0.24));
const PORPHYRY: Finish = Finish::marble(vec3(0.26, 0.05, 0.04));

pub(crate) fn splats() -> Vec<Splat> {
    let mut scene = Scene::default();
    let mut random = Random::new(6);
    floor(&mut scene);
    dome(&mut scene, &mut random);
    orrery(&mut scene);
    let column = props::column(CORNICE, 0.27, WHITE_MARBLE, GILT);
    for side in 0..12 {
        let yaw = 30.0 * side as f32;
        let wall = match side {
            0 => entrance(),
            3 | 6 | 9 => window(&mut random),
            _ => bookcase(&mut random, HALF_SIDE, CORNICE),
        };
        scene.add(&wall, facing(yaw) * at(0.0, 0.0, -APOTHEM));
        scene.add(&column, facing(yaw + 15.0) * at(0.0, 0.0, -7.2));
        scene.add(&props::globe(1.3, 4.2), facing(yaw + 15.0) * at(0.0, 2.75, -6.55));
        scene.rod(bearing(yaw + 15.0) * 6.55 + Vec3::Y * 2.56, bearing(yaw + 15.0) * 6.98 + Vec3::Y * 2.3, 0.015, GILT);
    }
    let entablature = [[6.95, SPRING + 0.05], [6.6, SPRING], [6.6, 5.2], [6.82, 5.05]];
    scene.turned(Vec3::ZERO, &entablature, 0.1, IVORY);
    scene.turned(Vec3::ZERO, &[[6.82, 5.05], [6.82, 4.72]], 0.09, LAPIS);
    scene.turned(Vec3::ZERO, &[[6.82, 4.72], [6.76, 4.7], [6.76, CORNICE], [7.85, CORNICE]], 0.1, IVORY);
    for yaw in series(0.0, 5.0, 72) {
        scene.star(bearing(yaw) * 6.72 + Vec3::Y * 4.89, -bearing(yaw), 0.1, Finish::glow(vec3(0.9, 0.55, 0.14)));
    }
    scene.add(&props::portal_ring(), Affine3A::IDENTITY);
    scene.add(&props::armillary(), at(0.0, 0.0, 5.6) * facing(180.0) * scaled(1.1));
    let bench = props::bench(WALNUT, Finish::paint(vec3(0.02, 0.14, 0.09)));
    for yaw in [90.0, 270.0] {
        scene.add(&bench, facing(yaw) * at(0.0, 0.0, 6.7));
    }

    Lighting {
        above: vec3(0.045, 0.06, 0.13),
        below: vec3(0.06, 0.05, 0.06),
        beam: None,
        bounds: [vec3(-8.2, -0.2, -9.0), vec3(8.2, 7.0, 8.2)],
        cell: 0.1,
    }
    .bake(&scene)
}

/// Rings of inlaid marble round a compass rose.
fn floor(scene: &mut Scene) {
    let mut band = |outer: f32, inner: f32, finish: Finish| {
        let spacing = vec2(0.085, ((outer - inner) / 4.0).min(0.11));
        scene.sweep(&[[outer, 0.0], [inner, 0.0]], spacing, finish, |t, point| bearing(360.0 * t) * point.x);
    };
    band(7.85, 6.3, PORPHYRY);
    band(1.2, 0.0, LAPIS.shaded(0.5));
    band(4.5, 4.25, PORPHYRY);
    for (outer, inner) in [(6.3, 6.22), (4.58, 4.5), (4.25, 4.18), (1.3, 1.2)] {
        band(outer, inner, Finish::paint(GILT.tint));
    }
    // Each piece is swept by itself, so that its edges are sharp. It lies between two yaws, which vary with the radius.
    let mut piece = |[outer, inner]: [f32; 2], finish: Finish, yaws: &dyn Fn(f32) -> [f32; 2]| {
        scene.sweep(&[[outer, 0.0], [inner, 0.0]], vec2(0.065, 0.085), finish, |t, point| {
            let [from, to] = yaws((point.x - inner) / (outer - inner));
            bearing(from + (to - from) * ease(t)) * point.x
        });
    };
    for yaw in series(0.0, 30.0, 12) {
        let spread = |out: f32| 15.0 * (1.0 - out) / (1.0 + 1.2 * out);
        piece([4.18, 1.3], WHITE_MARBLE, &|out| [yaw - spread(out), yaw]);
        piece([4.18, 1.3], Finish::marble(vec3(0.62, 0.38, 0.12)), &|out| [yaw, yaw + spread(out)]);
        piece([4.18, 1.3], LAPIS, &|out| [yaw + spread(out), yaw + 30.0 - spread(out)]);
    }
    for (index, yaw) in series(-3.75, 7.5, 48).enumerate() {
        for (ring, radii) in [[6.22, 5.4], [5.4, 4.58]].into_iter().enumerate() {
            let finish = if (index + ring) % 2 == 0 { WHITE_MARBLE } else { LAPIS.shaded(0.4) };
            piece(radii, finish, &|_| [yaw, yaw + 7.5]);
        }
    }
    scene.carve(|point| point.z < -APOTHEM);
}

/// Gilt ribs and constellations on deep blue, round a full moon.
fn dome(scene: &mut Scene, random: &mut Random) {
    const EYE: f32 = 80.0;
    let on_dome = |yaw: f32, pitch: f32, inset: f32| Vec3::Y * SPRING + toward(vec2(yaw, pitch)) * (DOME - inset);
    let night = Finish::patterned(Vec3::ONE, |at| {
        vec3(0.005, 0.014, 0.1).lerp(vec3(0.025, 0.1, 0.36), fractal(at * 0.5).portable_powi(2))
    });
    let mut outline = props::cupola(DOME, DOME);
    outline.reverse();
    scene.turned(Vec3::Y * SPRING, &outline, 0.22, night);
    let seas = |at: Vec3| Vec3::splat(0.3 + ramp(0.35, 0.6, fractal(at * 1.8)));
    let moon = Finish { pattern: seas, ..Finish::glow(vec3(0.6, 0.8, 1.2)) };
    scene.turned(Vec3::Y * (SPRING + DOME - 0.4), &[[0.0, 0.0], [1.1, 0.0]], 0.06, moon);
    scene.halo(on_dome(0.0, 90.0, 0.9), 1.1, vec3(0.4, 0.65, 1.4), 0.3);
    for yaw in series(15.0, 30.0, 12) {
        scene.wire(0.04, GILT.shaded(0.45), |t| on_dome(yaw, EYE * t, 0.2));
        scene.fill(on_dome(yaw + 15.0, 5.0, 0.9), vec3(1.2, 1.25, 1.5), 5.0);
    }
    scene.wire(0.08, GILT, |t| on_dome(360.0 * t, EYE, 0.2));
    let gold = |strength: f32| Finish::glow(vec3(1.6, 0.95, 0.28) * strength);
    for _ in 0..520 {
        let yaw = random.between(0.0, 360.0);
        let pitch = random.between(0.04, 0.97).portable_asin().to_degrees();
        let size = 0.04 + 0.13 * random.between(0.0, 1.0).portable_powi(5);
        let strength = random.between(0.3, 1.2);
        scene.star(on_dome(yaw, pitch, 0.25), -toward(vec2(yaw, pitch)), size, gold(strength));
    }
    for yaw in series(0.0, 30.0, 12) {
        let mut place = vec2(yaw - 8.0, random.between(10.0, 40.0));
        for _ in 0..4 {
            let next = place + vec2(random.between(1.0, 7.0), random.between(-6.0, 7.0));
            scene.rod(on_dome(place.x, place.y, 0.3), on_dome(next.x, next.y, 0.3), 0.006, gold(0.3));
            scene.star(on_dome(next.x, next.y, 0.32), -toward(next), 0.2, gold(1.5));
            place = next;
        }
    }
}

impl Scene {
    /// A flat star with eight points, four of which reach `size`.
    fn star(&mut self, centre: Vec3, normal: Vec3, size: f32, finish: Finish) {
        let level = normal.cross(Vec3::Y).normalize();
        for (angle, length) in series(0.0, PI / 4.0, 4).zip([0.5, 0.3, 0.5, 0.3]) {
            let along = Quat::from_axis_angle(normal, angle) * level;
            self.stroke(centre, normal, along, vec2(length, 0.065) * size, finish);
        }
    }
}

/// A sun that lights the hall, and planets on tilted rings.
fn orrery(scene: &mut Scene) {
    const RINGED_ORBIT: f32 = 3.7;
    let fire = Finish { pattern: |at| Vec3::splat(0.45 + fractal(at * 5.0)), ..Finish::glow(vec3(3.2, 1.2, 0.22)) };
    scene.ball(SUN, 0.52, fire);
    scene.halo(SUN, 0.62, vec3(2.6, 1.0, 0.2), 0.5);
    scene.halo(SUN, 1.3, vec3(1.2, 0.5, 0.1), 0.14);
    scene.lamp(SUN, vec3(17.0, 11.5, 6.0), 14.0);
    scene.rod(SUN + Vec3::Y * 0.5, Vec3::Y * (SPRING + DOME - 0.4), 0.018, GILT);
    scene.fill(vec3(0.0, 2.2, -4.5), CANDLE * 3.0, 6.5);
    let banded = |at: Vec3| Vec3::splat(0.55 + 0.8 * noise(at * vec3(2.0, 16.0, 2.0)));
    for (orbit, [tilt, roll], yaw, radius, colour) in [
        (1.15, [0.5, 0.3], 70.0, 0.1, vec3(0.6, 0.5, 0.4)),
        (1.7, [-0.45, -0.25], 230.0, 0.17, vec3(0.08, 0.36, 0.7)),
        (2.3, [0.3, -0.3], 120.0, 0.14, vec3(0.75, 0.16, 0.06)),
        (3.0, [-0.36, 0.14], 300.0, 0.32, vec3(0.8, 0.52, 0.28)),
        (RINGED_ORBIT, [0.24, 0.16], 52.0, 0.26, vec3(0.8, 0.68, 0.36)),
        (4.3, [-0.16, -0.1], 345.0, 0.2, vec3(0.15, 0.6, 0.62)),
    ] {
        let plane = Quat::from_rotation_x(tilt) * Quat::from_rotation_z(roll);
        let planet = SUN + plane * bearing(yaw) * orbit;
        scene.hoop(SUN, plane, orbit, 0.022, GILT);
        scene.ball(planet, radius, Finish::patterned(colour, banded));
        if orbit == RINGED_ORBIT {
            for ring in [1.5, 1.68, 1.86] {
                scene.hoop(planet, Quat::from_rotation_z(TAU / 14.0), radius * ring, 0.016, IVORY);
            }
        }
    }
}

fn plain_wall(face: f32) -> Scene {
    let mut scene = Scene::default();
    scene.wall([-HALF_SIDE, 0.0], [HALF_SIDE, CORNICE], face, 0.095, Finish::paint(vec3(0.035, 0.075, 0.22)));
    let dado = [[0.06, 0.0], [0.06, 0.75], [0.11, 0.8], [0.11, 0.86], [0.0, 0.88]];
    scene.moulding(HALF_SIDE, &dado.map(|[depth, y]| [face + depth, y]), 0.06, WALNUT);
    scene
}

fn entrance() -> Scene {
    let mut door = plain_wall(REVEAL);
    FOLLY_DOOR.doorway(&mut door);
    FOLLY_DOOR.trace(&mut door, &[[0.3, REVEAL], [0.32, 0.44], [0.38, 0.44], [0.4, REVEAL]], 0.04, GILT);
    door.star(vec3(0.0, 3.65, 0.45), Vec3::Z, 0.5, Finish::glow(vec3(1.6, 0.95, 0.28)));
    // What the door shows until the garden has loaded.
    door.wall([-1.8, 0.0], [1.8, 3.2], -1.05, 0.2, Finish::glow(vec3(0.06, 0.06, 0.2)));
    door.lamp(vec3(0.0, 1.9, -0.9), vec3(1.7, 1.05, 0.7), 3.5);
    let mut scene = Scene::default();
    scene.add(&door, at(0.0, 0.0, -REVEAL));
    scene
}

/// A tall window on a night that is not the garden's.
fn window(random: &mut Random) -> Scene {
    const SILL: f32 = 0.88;
    let arch = Arch { radius: 1.1, spring: 2.15, band: 0.24 };
    let mut scene = plain_wall(0.0);
    let mut window = Scene::default();
    scene.carve(|point| point.y > SILL && arch.distance(point - Vec3::Y * SILL) < 0.65 * arch.band);
    arch.pierce(&mut window, [-0.3, 0.0], 0.055, IVORY);
    let aurora = |at: Vec3| {
        let curtain = fractal((at.xy() * vec2(1.6, 0.35) + Vec2::X * at.y * 0.3).extend(0.0));
        vec3(0.006, 0.016, 0.1) + vec3(0.03, 0.6, 0.5) * curtain.portable_powi(3) * (-0.9 * at.y).portable_exp() * 2.0
    };
    arch.infill(&mut window, -0.3, 0.08, Finish { pattern: aurora, ..Finish::glow(Vec3::ONE) });
    arch.glaze(&mut window, -0.15, IRON);
    window.floor([-1.3, -0.3], [1.3, 0.12], 0.0, 0.06, IVORY);
    for _ in 0..30 {
        window.spark(random.within(vec3(-0.9, 0.5, -0.2), vec3(0.9, 2.8, -0.2)), 0.005, vec3(0.6, 0.8, 1.0));
    }
    window.fill(vec3(0.0, 1.2, 0.3), vec3(0.2, 0.8, 1.2), 5.0);
    scene.add(&window, at(0.0, SILL, 0.0));
    scene
}
