//! The long gallery: a vaulted hall along Z, with windows on the sunset, pictures opposite them, and the door to the
//! garden at its far end.

use std::f32::consts::PI;

use enfilade_messages::maths::PortableMaths;
use enfilade_messages::splat::Splat;
use glam::{Affine3A, Vec2, Vec3, vec2, vec3};

use super::arch::{Arch, GARDEN_DOOR, REVEAL};
use super::finish::{CANDLE, Finish, GILT, GREEN_MARBLE, WALNUT, WHITE_MARBLE};
use super::light::Lighting;
use super::noise::{Random, fractal, noise, ramp};
use super::painting::painting;
use super::scene::{Scene, at, bearing, facing, scaled, series};
use super::shape::curve;
use super::{plants, props, sky};

const HALF_WIDTH: f32 = 3.0;
const BAY: f32 = 2.8;
const BAYS: u32 = 4;
const LENGTH: f32 = BAY * BAYS as f32;
/// The height of the cornice, which the vault springs from.
const SPRING: f32 = 4.0;
const RISE: f32 = 1.9;
const WINDOW: Arch = Arch { radius: 0.68, spring: 1.7, band: 0.18 };

const CREAM: Finish = Finish::paint(vec3(0.8, 0.7, 0.54));
const TEAL: Finish = Finish::patterned(vec3(0.025, 0.14, 0.14), damask);
const WINE: Finish = Finish::patterned(vec3(0.27, 0.028, 0.03), damask);

pub(crate) fn splats() -> Vec<Splat> {
    let mut scene = Scene::default();
    floor(&mut scene);
    vault(&mut scene);
    let window = window_bay();
    let pier = pier();
    for (number, z) in series(BAY / 2.0, BAY, BAYS).enumerate() {
        scene.add(&window, at(-HALF_WIDTH, 0.0, z) * facing(90.0));
        scene.add(&picture_bay(number), at(HALF_WIDTH, 0.0, z) * facing(-90.0));
    }
    for z in series(BAY, BAY, BAYS - 1) {
        scene.add(&pier, at(-HALF_WIDTH, 0.0, z) * facing(90.0));
        scene.add(&pier, at(HALF_WIDTH, 0.0, z) * facing(-90.0));
    }
    scene.add(&garden_end(), at(0.0, 0.0, LENGTH + REVEAL) * facing(180.0));
    scene.add(&closed_end(), at(0.0, 0.0, -REVEAL));

    let bench = props::bench(WALNUT, Finish::paint(WINE.tint));
    let tree = plants::orange_tree();
    for z in [1.5 * BAY, 2.5 * BAY] {
        scene.add(&bench, at(2.45, 0.0, z) * facing(90.0));
    }
    for (x, yaw) in [(-2.2, 0.0), (2.2, 140.0)] {
        scene.add(&tree, at(x, 0.0, LENGTH - 0.85) * facing(yaw));
    }
    scene.add(&props::armillary(), at(0.0, 0.0, 0.75) * scaled(0.9));
    scene.add(&sky::DUSK.over_valley(), Affine3A::IDENTITY);
    park(&mut scene);

    Lighting {
        above: vec3(0.06, 0.06, 0.085),
        below: vec3(0.085, 0.058, 0.04),
        beam: Some((sky::toward(vec2(-72.0, 27.0)), vec3(2.9, 1.25, 0.5))),
        bounds: [vec3(-3.6, -0.2, -0.4), vec3(3.3, 6.2, LENGTH + 1.4)],
        cell: 0.065,
    }
    .bake(&scene)
}

/// What the windows look out on, under the hills: a misty park, and a line of cypresses against the afterglow.
fn park(scene: &mut Scene) {
    scene.turned(Vec3::Y * -60.0, &[[300.0, 0.0], [0.0, 0.0]], 24.0, Finish::glow(vec3(0.03, 0.024, 0.04)));
    sky::DUSK.ridge(scene, 290.0, [-2.0, 0.7], 0.04);
    let mut tree = Scene::default();
    let outline = curve(16, |t| [plants::cypress_girth(t), 6.0 * t]);
    tree.turned(Vec3::ZERO, &outline, 0.16, Finish::glow(vec3(0.01, 0.016, 0.018)));
    let mut random = Random::new(11);
    for yaw in series(-165.0, 7.0, 21) {
        let foot = bearing(yaw + random.between(-3.0, 3.0)) * random.between(320.0, 390.0);
        scene.add(&tree, at(foot.x, -36.0, foot.z) * scaled(random.between(8.0, 15.0)));
    }
}

/// Chequered marble, with a runner down the middle.
fn floor(scene: &mut Scene) {
    const TILE: f32 = 0.75;
    let row_length = LENGTH / 15.0;
    for (column, row) in [0, 1, 2, 5, 6, 7].into_iter().flat_map(|column| (0..15).map(move |row| (column, row))) {
        let corner = vec2(column as f32 * TILE - HALF_WIDTH, row as f32 * row_length);
        let finish = if (column + row) % 2 == 0 { WHITE_MARBLE } else { GREEN_MARBLE };
        scene.floor(corner.into(), (corner + vec2(TILE, row_length)).into(), 0.0, 0.06, finish);
    }
    scene.floor([-TILE, 0.0], [TILE, LENGTH], 0.0, 0.026, Finish::patterned(Vec3::ONE, carpet));
}

/// A painted sky between ribs.
fn vault(scene: &mut Scene) {
    // The outline's points are distances in from the vault, and along the hall.
    let place = |t: f32, point: Vec2| {
        let round = Vec2::from_angle(PI * (1.0 - t)) * (vec2(HALF_WIDTH, RISE) - point.x);
        vec3(round.x, SPRING + round.y, point.y)
    };
    scene.sweep(&[[0.0, -0.1], [0.0, LENGTH + 0.1]], Vec2::splat(0.11), Finish::patterned(Vec3::ONE, fresco), place);
    for z in series(0.0, BAY, BAYS + 1) {
        let rib = [[0.0, z - 0.24], [0.2, z - 0.24], [0.2, z + 0.24], [0.0, z + 0.24]];
        scene.sweep(&rib, vec2(0.12, 0.08), CREAM, place);
        for edge in [z - 0.25, z + 0.25] {
            scene.wire(0.025, GILT, |t| place(t, vec2(0.22, edge)));
        }
        for t in series(0.5 / 13.0, 1.0 / 13.0, 13) {
            scene.ball(place(t, vec2(0.24, z)), 0.05, GILT);
        }
    }
    for z in series(BAY / 2.0, BAY, BAYS) {
        scene.fill(vec3(0.0, 3.5, z), vec3(1.35, 1.0, 0.68), 5.8);
    }
}

/// A length of wall, with its dado, whose face is at `face`.
fn lining(half_length: f32, height: f32, face: f32, hanging: Finish) -> Scene {
    let mut scene = Scene::default();

    scene.wall([-half_length, 0.9], [half_length, height], face, 0.064, hanging);
    scene.carve(|point| (vec2(point.x, (point.y - SPRING).max(0.0)) / vec2(HALF_WIDTH, RISE)).length() > 1.03);
    let dado = [[0.08, 0.0], [0.08, 0.17], [0.04, 0.2], [0.04, 0.8], [0.1, 0.86], [0.1, 0.91], [0.0, 0.93]];
    scene.moulding(half_length, &dado.map(|[depth, y]| [face + depth, y]), 0.065, CREAM);
    scene
}

/// One bay of a long wall, up to the vault.
fn bay() -> Scene {
    let mut scene = lining(BAY / 2.0, 3.65, 0.0, TEAL);
    let cornice = [[0.0, 3.6], [0.07, 3.62], [0.07, 3.78], [0.2, 3.9], [0.24, 3.9], [0.24, SPRING]];
    scene.moulding(BAY / 2.0, &cornice, 0.07, CREAM);
    scene.rod(vec3(-BAY / 2.0, 3.6, 0.08), vec3(BAY / 2.0, 3.6, 0.08), 0.022, GILT);
    scene
}

fn window_bay() -> Scene {
    const SILL: f32 = 0.93;
    let mut scene = bay();
    scene.carve(|point| point.y > SILL && WINDOW.distance(point - Vec3::Y * SILL) < 0.65 * WINDOW.band);
    let mut window = Scene::default();
    WINDOW.pierce(&mut window, [-0.25, 0.0], 0.055, CREAM);
    WINDOW.glaze(&mut window, -0.2, WALNUT);
    window.floor([-0.86, -0.27], [0.86, 0.13], 0.0, 0.045, WHITE_MARBLE);
    window.fill(vec3(0.0, 1.3, -0.1), vec3(0.5, 0.4, 0.72), 5.0);
    scene.add(&window, at(0.0, SILL, 0.0));
    scene
}

fn picture_bay(number: usize) -> Scene {
    let mut scene = bay();
    scene.carve(|point| point.x.abs() < 0.8 && (point.y - 2.15).abs() < 0.62);
    scene.add(&painting(number), at(0.0, 2.15, 0.0));
    scene.fill(vec3(0.0, 2.7, 1.0), vec3(0.6, 0.45, 0.28), 2.8);
    scene
}

/// A column against the wall, with a lamp on a bracket.
fn pier() -> Scene {
    let mut scene = Scene::default();
    scene.add(&props::column(SPRING, 0.19, WHITE_MARBLE, GILT), at(0.0, 0.0, 0.36));
    scene.wire(0.013, GILT, |t| {
        vec3(0.0, 2.42 - 0.16 * (PI * t).portable_sin() + 0.1 * t, 0.44 + 0.44 * ramp(-0.4, 1.0, t))
    });
    scene.add(&props::globe(0.85, 4.6), at(0.0, 2.7, 0.88));
    scene
}

fn garden_end() -> Scene {
    let mut scene = lining(HALF_WIDTH, SPRING + RISE, REVEAL, WINE);
    GARDEN_DOOR.doorway(&mut scene);
    let keystone = GARDEN_DOOR.spring + GARDEN_DOOR.radius;
    scene.block(vec3(-0.13, keystone, REVEAL), vec3(0.13, keystone + 0.46, REVEAL + 0.22), 0.035, GILT);
    scene.lamp(vec3(0.0, 3.0, -1.6), vec3(0.9, 1.1, 2.6), 7.0);
    scene.fill(vec3(0.0, 2.6, 1.9), CANDLE * 1.5, 5.0);
    scene
}

/// The wall behind the spawn, with a niche to set off the armillary.
fn closed_end() -> Scene {
    let mut scene = lining(HALF_WIDTH, SPRING + RISE, REVEAL, WINE);
    let niche = Arch { radius: 1.1, spring: 2.1, band: 0.26 };
    niche.pierce(&mut scene, [-0.05, REVEAL], 0.05, CREAM);
    niche.infill(&mut scene, 0.0, 0.06, Finish::paint(vec3(0.02, 0.04, 0.14)));
    scene.floor([-1.2, -0.05], [1.2, REVEAL], 0.0, 0.05, GREEN_MARBLE);
    scene
}

/// A woven trellis, on a wall that runs along X.
fn damask(at: Vec3) -> Vec3 {
    let figure = (at.x * 15.0).portable_cos() + (at.y * 10.0).portable_cos();
    Vec3::splat((0.85 + 0.3 * ramp(0.9, 0.2, figure.abs())) * (0.9 + 0.2 * noise(at * 2.0)))
}

/// Rosy clouds on blue.
fn fresco(at: Vec3) -> Vec3 {
    let cloud = fractal(at * vec3(1.0, 1.6, 1.3)) + 0.1 * ramp(1.5, 3.0, at.x.abs());
    let blue = vec3(0.06, 0.22, 0.62).lerp(vec3(0.26, 0.42, 0.8), ramp(0.3, 0.6, cloud));
    blue.lerp(vec3(1.0, 0.8, 0.72), ramp(0.56, 0.68, cloud))
}

/// A red runner with a border and a row of lozenges.
fn carpet(at: Vec3) -> Vec3 {
    let red = vec3(0.3, 0.018, 0.02);
    let gold = vec3(0.62, 0.36, 0.09);
    let blue = vec3(0.015, 0.03, 0.09);
    let lozenge = at.x.abs() * 1.4 + (at.z.rem_euclid(1.4) - 0.7).abs();
    let band = |from: f32, to: f32, value: f32| ramp(-0.018, 0.018, (value - from).min(to - value));
    let blues = band(0.58, 0.71, at.x.abs()) + band(0.1, 0.28, lozenge);
    let golds = band(0.55, 0.59, at.x.abs()) + band(0.69, 0.73, at.x.abs());
    let golds = golds + band(-1.0, 0.11, lozenge) + band(0.42, 0.48, lozenge);
    red.lerp(blue, blues).lerp(gold, golds) * (0.85 + 0.3 * noise(at * 9.0))
}
