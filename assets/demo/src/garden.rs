//! The garden at dusk. A walk runs from the gallery's door, at the origin, to the folly's; the pool lies on the sunset
//! side of it, and the grotto on the other.

use enfilade_messages::maths::PortableMaths;
use enfilade_messages::splat::Splat;
use glam::{Affine3A, Vec2, Vec3, Vec3Swizzles, vec2, vec3};

use super::arch::{Arch, GARDEN_DOOR, REVEAL};
use super::finish::{CANDLE, Finish, GILT, LIMESTONE, WALNUT};
use super::light::{Lighting, reflect};
use super::noise::{Random, fractal, noise, ramp};
use super::rock::{self, ROCK, crags};
use super::scene::{Scene, at, facing, scaled, series};
use super::{folly, plants, props, sky, tower};

const HALF_WIDTH: f32 = 8.5;
const LENGTH: f32 = 16.5;
/// The mid-plane of the folly's door.
const FOLLY: f32 = 10.0;
const GROTTO: Vec3 = vec3(HALF_WIDTH, 0.0, 7.0);
const POOL: Vec3 = vec3(-5.0, 0.0, 6.6);
const POOL_RADIUS: f32 = 2.1;
/// The height of the pool's surface.
const WATER: f32 = -0.04;

const BLOOMS: [Vec3; 5] =
    [vec3(0.3, 0.16, 0.9), vec3(0.95, 0.25, 0.45), vec3(0.95, 0.88, 0.8), vec3(0.2, 0.25, 0.95), vec3(0.6, 0.2, 0.8)];

pub(crate) fn splats() -> Vec<Splat> {
    let mut scene = Scene::default();
    let mut random = Random::new(4);
    grotto(&mut scene, &mut random);
    scene.add(&ground(&mut random), Affine3A::IDENTITY);
    scene.add(&facade(&mut random), Affine3A::IDENTITY);
    scene.add(&folly::folly(), at(0.0, 0.0, FOLLY) * facing(180.0));
    scene.add(&pool(&mut random), Affine3A::from_translation(POOL));
    scene.add(&enclosure(&mut random), Affine3A::IDENTITY);
    borders(&mut scene, &mut random);
    for _ in 0..90 {
        let firefly = random.within(vec3(-8.0, 0.4, 2.0), vec3(8.0, 2.0, 16.0));
        if firefly.x.abs() > 1.4 {
            scene.spark(firefly, 0.007, vec3(0.8, 0.7, 0.08));
        }
    }
    scene.add(&sky::DUSK.over_valley(), Affine3A::IDENTITY);
    scene.add(&tower::from_afar(), facing(-26.0) * at(0.0, -4.0, 335.0) * scaled(2.6));

    let lighting = Lighting {
        above: vec3(0.1, 0.135, 0.32),
        below: vec3(0.04, 0.045, 0.06),
        beam: Some((sky::toward(vec2(sky::SUNSET - 15.0, 24.0)), vec3(0.36, 0.15, 0.1))),
        bounds: [vec3(-10.5, -0.2, -2.5), vec3(10.0, 7.0, 18.5)],
        cell: 0.11,
    };
    let mut splats = lighting.bake(&scene);
    // Only what stands tall and near, or fills the sky, shows in so small a pool.
    let is_mirrored = |point: Vec3| {
        let distance = point.xz().distance(POOL.xz());
        let is_sky = distance > 100.0;
        let is_kerb = distance < POOL_RADIUS + 0.05;
        is_sky || is_kerb || (point.x < 1.4 && point.y > 0.36 * (distance - 2.0))
    };
    reflect(&mut splats, WATER, vec3(0.7, 0.76, 0.82), is_mirrored);
    splats.extend(rock::tunnel(GROTTO));
    splats
}

/// Whether a point of the plan is paved: the terrace, the walk, and the crosswalk from the pool to the grotto.
fn is_paved(point: Vec2) -> bool {
    let is_walk = point.x.abs() < 1.4 && point.y < FOLLY;
    let is_crosswalk = (point.y - 6.6).abs() < 0.7 && point.x > -2.8;
    point.y < 1.7 || is_walk || is_crosswalk || (point.x > 7.0 && (3.1..10.8).contains(&point.y))
}

fn ground(random: &mut Random) -> Scene {
    const FLAG: f32 = 0.7;
    let mut scene = Scene::default();
    let lawn = Finish::patterned(Vec3::ONE, |at| {
        vec3(0.03, 0.085, 0.025).lerp(vec3(0.11, 0.2, 0.04), fractal(at * 0.9)) * (0.7 + 0.6 * noise(at * 13.0))
    });
    for (x, z) in series(-13.0 * FLAG, FLAG, 26).flat_map(|x| series(REVEAL, FLAG, 24).map(move |z| (x, z))) {
        let min = vec2(x, z);
        let max = vec2(x, z) + FLAG;
        if is_paved(min.midpoint(max)) {
            flagstone(&mut scene, random, min, FLAG, if x.abs() < 2.0 { 0.052 } else { 0.095 });
            continue;
        }
        for (x, z) in series(x + 0.05, 0.1, 7).flat_map(|x| series(z + 0.05, 0.1, 7).map(move |z| (x, z))) {
            scene.dot(vec3(x, 0.0, z), Vec3::Y, 0.078, lawn);
        }
        for _ in 0..24 {
            let root = random.within(vec3(min.x, 0.03, min.y), vec3(max.x, 0.03, max.y));
            let normal = random.direction().with_y(0.7).normalize();
            let blade = lawn.shaded(random.between(1.2, 2.6));
            scene.stroke(root, normal, Vec3::Y, vec2(0.036, 0.009), blade);
        }
    }
    scene.carve(|point| point.xz().distance(POOL.xz()) < POOL_RADIUS + 0.22);
    scene.carve(|point| point.x.abs() < 1.15 && (FOLLY - REVEAL..FOLLY + 2.1).contains(&point.z));
    scene
}

/// A square of paving of its own shade, which darkens towards its joints.
fn flagstone(scene: &mut Scene, random: &mut Random, min: Vec2, side: f32, spacing: f32) {
    let stone = Finish::stone(random.within(vec3(0.34, 0.3, 0.26), vec3(0.37, 0.32, 0.28)) * random.between(0.72, 1.2));
    let first = scene.surfels.len();
    scene.floor(min.into(), (min + side).into(), 0.0, spacing, stone);
    for surfel in &mut scene.surfels[first..] {
        let to_joint = side / 2.0 - (surfel.position.xz() - min - side / 2.0).abs().max_element();
        surfel.finish.tint *= 0.3 + 0.7 * ramp(0.0, 0.045, to_joint);
    }
}

/// The outside of the gallery, with its windows lit and wisteria over its door.
fn facade(random: &mut Random) -> Scene {
    const EAVES: f32 = 5.2;
    let mut scene = Scene::default();
    scene.wall([-9.2, 0.0], [9.2, EAVES], REVEAL, 0.09, Finish::ashlar(vec3(0.6, 0.46, 0.32)));
    GARDEN_DOOR.doorway(&mut scene);
    let cornice = [[0.3, EAVES], [0.4, EAVES], [0.4, 5.4], [0.65, 5.6], [0.65, 5.72]];
    scene.moulding(9.3, &cornice, 0.09, LIMESTONE);
    scene.moulding(9.3, &[[0.65, 5.72], [-1.8, 7.1]], 0.2, Finish::stone(vec3(0.1, 0.09, 0.13)));

    let arch = Arch { radius: 0.6, spring: 1.9, band: 0.2 };
    let mut window = Scene::default();
    let lit = |at: Vec3| Vec3::splat(0.35 + ramp(0.0, 2.2, at.y) * ramp(0.75, 0.1, at.x.abs()));
    arch.pierce(&mut window, [0.1, REVEAL], 0.07, LIMESTONE);
    arch.infill(&mut window, 0.1, 0.08, Finish { pattern: lit, ..Finish::glow(vec3(1.5, 0.6, 0.14)) });
    arch.glaze(&mut window, 0.2, WALNUT);
    window.block(vec3(-0.85, -0.12, 0.1), vec3(0.85, 0.0, 0.5), 0.08, LIMESTONE);
    window.fill(vec3(0.0, 1.0, 0.9), CANDLE * 0.7, 3.5);
    for x in [-6.6, -3.9, 3.9, 6.6] {
        scene.carve(|point| point.y > 1.1 && arch.distance(point - vec3(x, 1.1, 0.0)) < 0.13);
        scene.add(&window, at(x, 1.1, 0.0));
    }
    for x in [-2.15, 2.15] {
        scene.add(&props::lantern(1.0, 4.5), at(x, 2.5, 0.75));
        scene.rod(vec3(x, 2.82, 0.75), vec3(x, 2.9, REVEAL), 0.014, WALNUT);
    }
    for _ in 0..150 {
        let x = random.between(-5.2, 5.2);
        let top = vec3(x, 5.15 - 0.55 * noise(Vec3::X * x) - random.between(0.0, 0.4), random.between(0.5, 0.75));
        for drop in series(0.0, 0.045, 11) {
            let petal = Finish::plain(BLOOMS[0].lerp(BLOOMS[2], random.between(0.1, 0.6)));
            let lean = random.direction();
            scene.dot(
                top - Vec3::Y * drop + lean * 0.03,
                (Vec3::Z + lean * 0.6).normalize(),
                0.04 - 0.05 * drop,
                petal,
            );
            scene.leaf(random, top + lean * 0.22 + Vec3::Y * 0.15, Vec3::Z, 0.055);
        }
    }
    // What the door shows until the gallery has loaded, and the light that comes out of it.
    scene.wall([-2.6, 0.0], [2.6, 4.8], -1.1, 0.2, Finish::glow(vec3(0.5, 0.2, 0.05)));
    scene.lamp(vec3(0.0, 3.0, -1.6), CANDLE * 7.0, 10.0);
    scene
}

/// A round pool with lilies on it. It has no surface but those: what shows in it is the mirrored garden.
fn pool(random: &mut Random) -> Scene {
    let mut scene = Scene::default();
    let kerb = [[0.38, 0.0], [0.38, 0.13], [0.33, 0.17], [0.04, 0.17], [0.0, 0.13], [0.0, WATER]];
    scene.turned(Vec3::ZERO, &kerb.map(|[out, y]| [POOL_RADIUS + out, y]), 0.055, LIMESTONE.shaded(0.8));
    for pad in 0..22 {
        let centre = (random.direction() * vec3(1.85, 0.0, 1.85)).with_y(WATER - 0.001);
        let green = Finish::plain(vec3(0.08, 0.24, 0.07) * random.between(0.6, 1.3));
        scene.turned(centre, &[[random.between(0.08, 0.15), 0.0], [0.0, 0.0]], 0.025, green);
        if pad % 3 == 0 {
            scene.bloom(random, centre + Vec3::Y * 0.06, Vec3::Y, BLOOMS[2]);
            scene.spark(centre + Vec3::Y * 0.1, 0.016, CANDLE);
        }
    }
    let post = props::lamp_post(1.3, 1.3, 4.0);
    for (x, z) in [(-1.9, 2.1), (-2.3, -1.7)] {
        scene.add(&post, at(x, 0.0, z));
    }
    scene
}

/// The bank of ivy-grown rock that the tunnel runs into.
fn grotto(scene: &mut Scene, random: &mut Random) {
    let face = |t: f32, y: f32| {
        let z = t * (LENGTH + 1.0);
        let crest = 2.7 + 1.5 * ramp(8.0, 2.0, (z - GROTTO.z).abs()) + 0.7 * noise(Vec3::Z * z * 0.8);
        let smooth = vec3(GROTTO.x + 0.1 + 0.9 * ramp(2.9, 4.4, y), y * crest / 4.0 - 0.05, z);
        let roughness = 0.2 + 0.6 * ramp(0.2, 1.2, rock::distance_to_mouth(smooth, GROTTO));
        smooth - Vec3::X * roughness * (crags(smooth * 0.9) - 0.3)
    };
    scene.sweep(&[[0.0, 0.0], [0.0, 4.0]], Vec2::splat(0.1), ROCK, |t, point| face(t, point.y));
    scene.tunnel_mouths(random, GROTTO);
    for _ in 0..14_000 {
        let t = random.between(0.0, 1.0);
        let y = random.between(0.0, 4.1);
        let point = face(t, y) - Vec3::X * random.between(0.08, 0.2);
        if noise(point * vec3(1.0, 0.35, 1.3)) + 0.15 * y > 0.9 && rock::distance_to_mouth(point, GROTTO) > 0.5 {
            scene.leaf(random, point, vec3(-0.9, 0.44, 0.0), 0.05);
        }
    }
    scene.add(&props::lamp_post(1.9, 2.2, 5.5), at(GROTTO.x - 0.75, 0.0, GROTTO.z));
}

/// Hedges and cypresses, and the gate that the tower's stair comes out at.
fn enclosure(random: &mut Random) -> Scene {
    let mut scene = Scene::default();
    scene.hedge(random, vec3(-9.2, 0.0, REVEAL), vec3(-HALF_WIDTH, 1.5, LENGTH), 0.085);
    scene.hedge(random, vec3(-9.2, 0.0, LENGTH), vec3(9.2, 1.7, LENGTH + 0.7), 0.085);
    scene.carve(|point| point.x < -9.1 || point.z > LENGTH + 0.6 || (point.x - 5.5).abs() < 0.75);

    let hole_fills = |at: Vec3| Vec3::splat(0.45 + 0.7 * (at.x * 15.7).portable_sin().abs().sqrt());
    let arch = Arch { radius: 0.6, spring: 1.7, band: 0.3 };
    let mut gate = Scene::default();
    arch.pierce(&mut gate, [-0.2, 0.1], 0.06, LIMESTONE);
    arch.infill(&mut gate, 0.0, 0.04, Finish::patterned(vec3(0.03, 0.14, 0.22), hole_fills));
    gate.ball(vec3(0.42, 1.05, 0.06), 0.035, GILT);
    gate.add(&props::lantern(0.5, 2.5), at(0.0, 2.8, 0.05));
    gate.fill(vec3(0.0, 2.3, 0.9), CANDLE * 1.2, 4.5);
    scene.add(&gate, at(5.5, 0.0, LENGTH) * facing(180.0));

    let trees = [plants::cypress(1), plants::cypress(2)];
    let places = [
        (-2.9, 13.2, 1.0),
        (2.9, 13.2, 1.05),
        (-7.9, 12.4, 1.1),
        (7.8, 15.4, 1.1),
        (-7.9, 9.9, 0.9),
        (-7.8, 2.8, 0.95),
    ];
    for (&(x, z, size), tree) in places.iter().zip(trees.iter().cycle()) {
        scene.add(tree, at(x, 0.0, z) * facing(x * 50.0) * scaled(size));
    }
    scene
}

/// Flowers and lanterns along the walk, and roses round the lawns.
fn borders(scene: &mut Scene, random: &mut Random) {
    let post = props::lamp_post(1.75, 2.3, 5.0);
    for side in [-1.0, 1.0] {
        for z in [4.0, 8.3] {
            scene.add(&post, at(side * 1.55, 0.0, z));
        }
        for z in series(2.1, 0.36, 21).filter(|z| (z - 6.6).abs() > 0.9) {
            for (x, height) in [(1.68, 0.45), (1.95, 0.7), (2.2, 0.95)] {
                let foot = vec3(side * x, 0.0, z) + random.direction().with_y(0.0) * 0.1;
                let colour = random.pick(&BLOOMS);
                scene.spires(random, foot, height, colour);
            }
        }
    }
    let pink = BLOOMS[1];
    let white = BLOOMS[2];
    let red = vec3(0.8, 0.04, 0.08);
    for (x, z, radius, colour) in [
        (-4.4, 2.5, 0.5, white),
        (-5.8, 2.6, 0.42, pink),
        (4.2, 2.6, 0.55, pink),
        (5.5, 2.5, 0.42, red),
        (4.6, 9.6, 0.6, white),
        (-4.3, 11.4, 0.6, pink),
        (-5.6, 11.9, 0.48, red),
    ] {
        scene.roses(random, vec3(x, 0.0, z), radius, colour);
    }
    scene.add(&props::bench(LIMESTONE, LIMESTONE), at(0.0, 0.0, 15.7));
    scene.add(&post, at(-1.3, 0.0, 15.7));
}
