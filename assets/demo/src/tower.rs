//! The tower: an eight-sided belvedere under an open crown of ribs, with a bell over a brazier, and hills all round.

use std::f32::consts::PI;

use enfilade_messages::maths::PortableMaths;
use enfilade_messages::splat::Splat;
use glam::{Affine3A, Vec2, Vec3, vec2, vec3};

use super::arch::Arch;
use super::finish::{CANDLE, Finish, GILT, IRON, LIMESTONE};
use super::light::Lighting;
use super::noise::{Random, fractal, noise, ramp};
use super::props;
use super::rock::crags;
use super::scene::{Scene, at, bearing, facing, scaled, series};
use super::shape::{curve, ease};
use super::sky::{self, NIGHT};

/// The distance from the centre to the middle of each balustrade.
const APOTHEM: f32 = 4.6;
const HALF_SIDE: f32 = 1.905;
/// The distance from the centre to each column.
const CORNER: f32 = 4.98;
const CAPITALS: f32 = 2.9;
const CROWN: f32 = 6.3;

pub(crate) fn splats() -> Vec<Splat> {
    let mut scene = Scene::default();
    let mut random = Random::new(9);
    deck(&mut scene, &mut random);
    let side = side();
    let corner = corner(&mut random);
    for yaw in series(0.0, 45.0, 8) {
        scene.add(&side, facing(yaw) * at(0.0, 0.0, -APOTHEM));
        scene.add(&corner, facing(yaw + 22.5) * at(0.0, 0.0, -CORNER));
    }
    scene.carve(|point| point.x > 4.0 && point.z.abs() < 0.95 && point.y > 0.01 && point.y < 2.0);
    scene.add(&stair_head(), at(3.7, 0.0, 0.0) * facing(-90.0));
    scene.add(&bell(), at(0.0, CROWN, 0.0));
    scene.add(&brazier(&mut random), scaled(0.85));
    scene.add(&props::portal_ring(), at(-1.2, 0.0, -3.1));

    scene.add(&NIGHT.dome(), Affine3A::IDENTITY);
    for (distance, crest, mist) in [
        (680.0, [1.2, 2.2], 0.6),
        (580.0, [-1.2, 1.9], 0.42),
        (490.0, [-4.0, 1.8], 0.27),
        (410.0, [-7.2, 2.0], 0.16),
        (350.0, [-12.0, 2.2], 0.08),
        (300.0, [-18.0, 2.4], 0.03),
    ] {
        NIGHT.ridge(&mut scene, distance, crest, mist);
    }
    valley(&mut scene, &mut random);

    Lighting {
        above: vec3(0.03, 0.065, 0.17),
        below: vec3(0.03, 0.05, 0.12),
        beam: Some((sky::toward(vec2(6.0, 24.0)), vec3(0.16, 0.27, 0.55))),
        bounds: [vec3(-5.6, -0.3, -5.6), vec3(6.2, 7.4, 5.6)],
        cell: 0.07,
    }
    .bake(&scene)
}

/// What lies straight down: drifts of mist, and lamps along a winding road.
fn valley(scene: &mut Scene, random: &mut Random) {
    const DEPTH: f32 = -160.0;
    let drifts = |at: Vec3| Vec3::splat(0.25 + 2.0 * fractal(at / 70.0).portable_powi(2));
    let mist = Finish { pattern: drifts, ..Finish::glow(vec3(0.012, 0.02, 0.045)) };
    scene.turned(Vec3::Y * DEPTH, &[[330.0, 0.0], [0.0, 0.0]], 10.0, mist);
    for yaw in series(0.0, 1.5, 240) {
        let road = bearing(yaw) * (70.0 + 150.0 * noise(bearing(yaw) * 2.5));
        if noise(road / 45.0) > 0.5 {
            scene.spark(road.with_y(0.8 * DEPTH) + random.direction() * 3.0, random.between(0.1, 0.25), CANDLE * 0.8);
        }
    }
}

/// Flagstones in rings.
fn deck(scene: &mut Scene, random: &mut Random) {
    const COURSE: f32 = 0.66;
    for inner in series(0.0, COURSE, 8) {
        let count = (4.0 + 7.0 * inner).round();
        for yaw in series(inner * 40.0, 360.0 / count, count as u32) {
            let stone = Finish::stone(vec3(0.4, 0.35, 0.3) * random.between(0.7, 1.2));
            let first = scene.surfels.len();
            let span = 360.0 / count;
            let outline = [[inner + COURSE, 0.0], [inner, 0.0]];
            scene.sweep(&outline, vec2(0.05, 0.06), stone, |t, point| bearing(yaw + span * ease(t)) * point.x);
            for surfel in &mut scene.surfels[first..] {
                let to_ring = COURSE / 2.0 - (surfel.position.length() - inner - COURSE / 2.0).abs();
                let to_joint = to_ring.min(surfel.position.dot(bearing(yaw + 90.0)).abs());
                surfel.finish.tint *= 0.3 + 0.7 * ramp(0.0, 0.04, to_joint);
            }
        }
    }
    scene.carve(|point| series(0.0, 45.0, 8).any(|yaw| point.dot(bearing(yaw)) > APOTHEM + 0.25));
}

/// A balustrade, under an arch from column to column.
fn side() -> Scene {
    let mut scene = Scene::default();
    scene.moulding(HALF_SIDE, &[[0.14, 0.0], [0.14, 0.14], [-0.14, 0.14]], 0.065, LIMESTONE);
    let rail = [[-0.12, 0.9], [0.12, 0.9], [0.16, 0.96], [0.16, 1.03], [-0.16, 1.03], [-0.16, 0.9]];
    scene.moulding(HALF_SIDE, &rail, 0.055, LIMESTONE);
    let vase = curve(12, |t| {
        [
            0.036
                + 0.05 * (-((t - 0.3) / 0.2).portable_powi(2)).portable_exp()
                + 0.04 * (2.0 * t - 1.0).portable_powi(8),
            0.14 + 0.76 * t,
        ]
    });
    for x in series(-1.44, 0.32, 10) {
        scene.turned(Vec3::X * x, &vase, 0.045, LIMESTONE);
    }
    let section = [[0.0, -0.14], [0.0, 0.14], [0.1, 0.14], [0.12, 0.19], [0.24, 0.19], [0.24, -0.14]];
    scene.sweep(&section, vec2(0.1, 0.06), LIMESTONE, |t, point| {
        let round = Vec2::from_angle(PI * (1.0 - t)) * (vec2(HALF_SIDE - 0.2, 1.25) + point.x);
        vec3(round.x, CAPITALS + round.y, point.y)
    });
    scene.rod(Vec3::Y * (CAPITALS + 1.25), Vec3::Y * 3.6, 0.008, IRON);
    scene.add(&props::lantern(0.55, 2.6), at(0.0, 3.35, 0.0) * scaled(0.8));
    scene
}

/// A column with ivy on it, and the rib that flies from it to the crown.
fn corner(random: &mut Random) -> Scene {
    let mut scene = props::column(CAPITALS, 0.21, LIMESTONE, LIMESTONE);
    let section = [[0.0, 0.09], [0.0, -0.09], [0.22, -0.09], [0.22, 0.09], [0.0, 0.09]];
    scene.sweep(&section, vec2(0.14, 0.08), LIMESTONE, |t, point| {
        let round = Vec2::from_angle(PI / 2.0 * t) * (vec2(CORNER - 0.15, CROWN - CAPITALS) + point.x);
        vec3(point.y, CAPITALS + round.y, CORNER - round.x)
    });
    scene.turned(
        Vec3::Y * CAPITALS,
        &[[0.2, 0.0], [0.17, 1.3], [0.25, 1.36], [0.13, 1.5], [0.0, 2.5]],
        0.07,
        LIMESTONE,
    );
    for _ in 0..700 {
        let height = random.between(0.0, 1.0) * random.between(1.5, 3.3);
        let outward = bearing(height * 230.0 + random.between(-60.0, 60.0));
        let position = outward * random.between(0.23, 0.3) + Vec3::Y * (height + random.between(0.0, 0.12));
        scene.leaf(random, position, outward, 0.02);
    }
    scene
}

/// The turret that the stair goes down from, with lamplight coming up it.
fn stair_head() -> Scene {
    const HALF: f32 = 0.95;
    let arch = Arch { radius: 0.55, spring: 1.6, band: 0.2 };
    let stone = Finish::ashlar(LIMESTONE.tint);
    let mut scene = Scene::default();
    let mut wall = Scene::default();
    wall.wall([-HALF, 0.0], [HALF, 2.6], HALF, 0.06, stone);
    for yaw in [0.0, 90.0, 270.0] {
        scene.add(&wall, at(0.0, 0.0, -HALF) * facing(yaw));
    }
    arch.pierce(&mut scene, [-1.3, 0.0], 0.06, LIMESTONE);
    let from_below = |at: Vec3| Vec3::splat(0.15 + 2.0 * ramp(2.3, -0.6, at.y));
    arch.infill(&mut scene, -1.3, 0.06, Finish { pattern: from_below, ..Finish::glow(vec3(1.0, 0.38, 0.08)) });
    scene.floor([-0.6, -1.35], [0.6, -1.1], 0.0, 0.05, LIMESTONE);
    scene.lamp(vec3(0.0, 0.9, -0.9), CANDLE, 4.0);
    let roof = [[0.9, 2.6], [1.4, 2.6], [1.4, 2.66], [0.6, 3.1], [0.0, 3.9]];
    scene.turned(vec3(0.0, 0.0, -HALF), &roof, 0.055, Finish::stone(vec3(0.1, 0.3, 0.27)));
    scene
}

/// It hangs from its origin.
fn bell() -> Scene {
    const DROP: f32 = 0.8;
    let mut scene = Scene::default();
    let bronze = Finish::metal(vec3(0.2, 0.14, 0.06));
    let inside = [[0.0, -1.3], [0.3, -1.45], [0.42, -2.0], [0.58, -2.25]];
    let outside = [
        [0.58, -2.25],
        [0.68, -2.25],
        [0.64, -2.14],
        [0.5, -1.95],
        [0.41, -1.65],
        [0.37, -1.35],
        [0.28, -1.2],
        [0.0, -1.14],
    ];
    scene.turned(Vec3::Y * -DROP, &inside, 0.04, bronze.shaded(0.25));
    scene.turned(Vec3::Y * -DROP, &outside, 0.035, bronze);
    scene.rod(Vec3::ZERO, Vec3::Y * -(2.2 + DROP), 0.03, IRON);
    scene.ball(Vec3::Y * -(2.25 + DROP), 0.09, IRON);
    scene.turned(Vec3::ZERO, &[[0.0, -0.25], [0.36, -0.05], [0.4, 0.25], [0.12, 0.45], [0.0, 1.3]], 0.05, GILT);
    for yaw in series(30.0, 120.0, 3) {
        scene.fill(bearing(yaw) * 1.6 - Vec3::Y * (1.9 + DROP), CANDLE * 1.2, 3.2);
    }
    scene
}

fn brazier(random: &mut Random) -> Scene {
    const RIM: f32 = 0.85;
    let mut scene = Scene::default();
    let bowl = [[0.05, 0.55], [0.3, 0.62], [0.46, 0.76], [0.5, RIM], [0.54, RIM + 0.02], [0.46, RIM + 0.02]];
    scene.turned(Vec3::ZERO, &bowl, 0.025, Finish::metal(vec3(0.07, 0.04, 0.025)));
    for yaw in series(0.0, 120.0, 3) {
        scene.wire(0.022, IRON, |t| {
            bearing(yaw) * (0.48 - 0.26 * (PI * t).portable_sin() - 0.1 * t) + Vec3::Y * 0.7 * t
        });
    }
    let heat = Finish {
        pattern: |at| Vec3::splat(0.01 + noise(at * 26.0).portable_powi(5)),
        ..Finish::glow(vec3(3.0, 0.4, 0.03))
    };
    for _ in 0..55 {
        let coal = bearing(random.between(0.0, 360.0)) * 0.42 * random.between(0.0, 1.0).sqrt();

        let centre = coal.with_y(RIM + 0.06 - 0.15 * coal.length());
        scene.lump(centre, 0.025, heat, |outward| outward * (0.03 + 0.05 * noise(coal * 40.0 + outward * 1.5)));
    }
    for _ in 0..16 {
        let root = bearing(random.between(0.0, 360.0)) * random.between(0.0, 0.32);
        let height = (1.05 - 2.2 * root.length()) * random.between(0.6, 1.0);
        let sway = random.direction().with_y(0.0);
        for t in series(0.0, 0.04, 25) {
            let place = root * (1.0 - 0.5 * t)
                + sway * 0.11 * (7.0 * t).portable_sin() * t
                + Vec3::Y * (RIM + 0.1 + height * t);
            let flame = Finish::haze(vec3(4.5, 1.7, 0.3).lerp(vec3(1.6, 0.12, 0.01), t.sqrt()), 0.42);
            scene.stroke(place, Vec3::Z, Vec3::Y, vec2(0.03, 0.036 * (1.06 - t)), flame);
        }
    }
    for _ in 0..40 {
        let height = random.between(0.5, 2.4);
        scene.spark(random.direction() * 0.25 * height + Vec3::Y * (RIM + height), 0.004, vec3(1.0, 0.35, 0.06));
    }
    scene.halo(Vec3::Y * 1.2, 0.5, vec3(1.6, 0.55, 0.1), 0.16);
    scene.lamp(Vec3::Y * 1.35, vec3(9.0, 4.0, 0.8), 8.5);
    scene
}

/// The whole tower on its crag, as a silhouette with the brazier's light in its crown.
pub(crate) fn from_afar() -> Scene {
    const DECK: f32 = 30.0;
    let mut scene = Scene::default();
    let stone = Finish::glow(vec3(0.024, 0.02, 0.05));
    // It is only ever seen from one side, so it is a flat cut-out: each part gives its half-width at each height.
    let mut cut_out = |x: f32, spacing: f32, outline: &[[f32; 2]]| {
        scene.sweep(outline, Vec2::splat(spacing), stone, |t, point| {
            vec3(x + point.x * (2.0 * ease(t) - 1.0), point.y, 0.0)
        });
    };
    cut_out(0.0, 0.25, &[[3.7, 11.0], [3.1, DECK - 2.4], [4.3, DECK - 1.2], [4.3, DECK + 0.5]]);
    cut_out(4.6, 0.22, &[[1.4, 11.0], [1.4, 21.0], [1.9, 21.2], [0.02, 26.0]]);
    cut_out(-5.6, 0.3, &[[3.0, 10.0], [3.0, 15.0], [3.4, 15.1], [2.0, 17.4]]);
    cut_out(-9.4, 0.22, &[[1.1, 9.0], [1.1, 17.0], [1.5, 17.2], [0.02, 21.0]]);
    for x in [-3.9, -1.6, 1.6, 3.9] {
        cut_out(x, 0.3, &[[0.22, DECK], [0.22, DECK + 2.8], [0.5, DECK + 3.4], [0.02, DECK + 5.8]]);
    }
    cut_out(0.0, 0.25, &[[4.1, DECK + 3.2], [4.1, DECK + 3.6]]);
    cut_out(0.0, 0.3, &[[0.3, DECK + 3.6], [0.5, DECK + 6.6], [0.02, DECK + 10.5]]);
    for side in [-1.0, 1.0] {
        scene.wire(0.2, stone, |t| sky::toward(vec2(90.0 * side, 90.0 * t)) * 3.6 + Vec3::Y * (DECK + 3.3));
    }
    scene.sweep(&[[0.0, 0.0], [0.0, 12.0]], Vec2::splat(0.5), stone, |t, point| {
        let x = 90.0 * t - 45.0;
        let crest = 12.0 * (-((x + 2.0) / 24.0).portable_powi(2)).portable_exp() + 2.4 * crags(Vec3::X * x * 0.2);
        vec3(x, crest * point.y / 12.0, -1.0)
    });
    scene.spark(vec3(0.0, DECK + 1.6, -6.0), 0.55, vec3(1.0, 0.36, 0.06));
    for (x, y) in [(0.0, 19.0), (0.0, 24.0), (4.8, 18.5), (-5.0, 13.8), (-6.6, 13.8)] {
        scene.stroke(vec3(x, y, -2.0), Vec3::Z, Vec3::Y, vec2(0.36, 0.16), Finish::glow(vec3(2.0, 0.8, 0.15)));
    }
    scene
}
