//! The folly: a temple the size of a sentry box, whose door opens on the rotunda.
//!
//! Its origin is the middle of that door's threshold, and it faces +Z.

use enfilade_messages::maths::PortableMaths;
use glam::{Affine3A, Vec2, Vec3, vec2, vec3};

use super::arch::{FOLLY_DOOR, REVEAL};
use super::finish::{CANDLE, Finish, GILT, LIMESTONE, WHITE_MARBLE};
use super::noise::Random;
use super::props;
use super::scene::{Scene, at, bearing, facing, series};
use super::sky::toward;

const HALF: f32 = 1.25;
const EAVES: f32 = 2.95;
const MIDDLE: f32 = REVEAL - HALF;
const VERDIGRIS: Finish = Finish::stone(vec3(0.12, 0.42, 0.36));

pub(crate) fn folly() -> Scene {
    let mut scene = Scene::default();
    scene.add(&side(), at(0.0, 0.0, REVEAL));
    FOLLY_DOOR.doorway(&mut scene);
    let mut blind = side();
    FOLLY_DOOR.trace(&mut blind, &[[-0.2, 0.0], [-0.2, 0.07], [-0.05, 0.07], [-0.05, 0.0]], 0.06, LIMESTONE);
    for yaw in [90.0, 180.0, 270.0] {
        scene.add(&blind, at(0.0, 0.0, MIDDLE) * facing(yaw) * at(0.0, 0.0, HALF));
    }
    let column = props::column(EAVES, 0.11, WHITE_MARBLE, WHITE_MARBLE);
    for x in [-1.12, 1.12] {
        scene.add(&column, at(x, 0.0, REVEAL + 0.2));
    }
    scene.block(vec3(-1.36, EAVES, REVEAL), vec3(1.36, EAVES + 0.26, REVEAL + 0.4), 0.05, LIMESTONE);
    climbing_roses(&mut scene);
    scene.add(&roof(), at(0.0, EAVES + 0.3, MIDDLE));
    scene.add(&lining(), Affine3A::IDENTITY);
    scene.lamp(vec3(0.0, 1.9, -0.7), CANDLE * 1.3, 6.0);
    scene
}

fn side() -> Scene {
    let mut scene = Scene::default();
    scene.wall([-HALF, 0.0], [HALF, EAVES], 0.0, 0.06, Finish::ashlar(vec3(0.68, 0.58, 0.46)));
    let cornice = [[0.0, EAVES], [0.06, EAVES], [0.06, EAVES + 0.12], [0.17, EAVES + 0.22], [0.17, EAVES + 0.3]];
    let mitred = |t: f32, point: Vec2| vec3((2.0 * t - 1.0) * (HALF + point.x), point.y, point.x);
    scene.sweep(&cornice, vec2(0.07, 0.05), LIMESTONE, mitred);
    scene
}

/// They wind up the columns and meet over the door.
fn climbing_roses(scene: &mut Scene) {
    let mut random = Random::new(12);
    for sprig in 0..3000 {
        let side = random.pick(&[-1.0, 1.0]);
        let along = random.between(0.0, 1.0);
        let outward = random.direction();
        let stem = if sprig % 5 < 3 {
            vec3(side * 1.12, along * EAVES, REVEAL + 0.2) + bearing(side * 900.0 * along) * 0.16
        } else {
            vec3(side * 1.4 * along.sqrt(), EAVES + 0.12 + 0.09 * (9.0 * along + side).portable_sin(), REVEAL + 0.47)
        };
        if sprig % 23 == 0 {
            scene.bloom(&mut random, stem + outward * 0.08 + Vec3::Z * 0.07, Vec3::Z, vec3(0.95, 0.16, 0.3));
        } else {
            let position = stem + outward * random.between(0.03, 0.12);
            let normal = (outward + Vec3::Z).normalize_or(Vec3::Z);
            scene.leaf(&mut random, position, normal, 0.02);
        }
    }
}

/// A ribbed copper dome under a gilt star.
fn roof() -> Scene {
    let mut scene = Scene::default();
    scene.floor([-1.4; 2], [1.4; 2], 0.0, 0.14, LIMESTONE);
    scene.turned(Vec3::ZERO, &[[1.12, 0.0], [1.12, 0.24], [1.18, 0.3], [1.05, 0.32]], 0.06, LIMESTONE);
    let foot = Vec3::Y * 0.3;
    scene.turned(foot, &props::cupola(1.06, 1.05), 0.06, VERDIGRIS);
    for yaw in series(15.0, 30.0, 12) {
        scene.wire(0.018, GILT, |t| foot + toward(vec2(yaw, 90.0 * t)) * 1.09);
    }
    scene.turned(foot, &[[0.16, 1.03], [0.05, 1.15], [0.1, 1.24], [0.02, 1.34], [0.01, 1.6]], 0.025, GILT);
    scene.spark(Vec3::Y * 1.95, 0.05, CANDLE);
    for yaw in [-30.0, 30.0] {
        scene.fill(bearing(yaw) * 2.3 + Vec3::Y * 0.5, vec3(0.7, 0.52, 0.35), 3.0);
        scene.fill(bearing(yaw) * 2.7 - Vec3::Y * 2.0, CANDLE * 0.25, 3.0);
    }
    scene
}

/// What the door shows until the rotunda has loaded: a cupboard full of night.
fn lining() -> Scene {
    let mut scene = Scene::default();
    let mut random = Random::new(2);
    let mut wall = Scene::default();
    wall.wall([-0.95, 0.0], [0.95, 2.75], -0.95, 0.12, Finish::glow(vec3(0.008, 0.014, 0.06)));
    for _ in 0..25 {
        wall.spark(random.within(vec3(-0.8, 0.3, -0.8), vec3(0.8, 2.6, -0.8)), 0.006, CANDLE);
    }
    for yaw in [-90.0, 0.0, 90.0] {
        scene.add(&wall, at(0.0, 0.0, MIDDLE) * facing(yaw));
    }
    scene.carve(|point| point.z > -0.2);
    scene.floor([-0.95, -1.9], [0.95, -1.0], 0.0, 0.1, LIMESTONE.shaded(0.7));
    scene
}
