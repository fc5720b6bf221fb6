//! The lamp-lit cave: one chamber round a still lake, with the tunnel's two mouths in its +X wall.

use enfilade_messages::maths::PortableMaths;
use enfilade_messages::splat::Splat;
use glam::{Affine3A, Vec2, Vec3, Vec3Swizzles, vec2, vec3};

use super::finish::{CANDLE, Finish, IRON};
use super::light::{Lighting, reflect};
use super::noise::{Random, fractal, noise, ramp};
use super::props;
use super::rock::{self, AMETHYST, AQUAMARINE, ROCK, SAND, crags};
use super::scene::{Scene, at, bearing, series};
use super::sky::toward;

/// The chamber's half-width, height and half-length, before it is roughened.
const SIZE: Vec3 = vec3(8.6, 5.8, 7.4);
const TUNNEL: Vec3 = vec3(6.5, 0.0, 0.0);
const LAKE: Vec2 = vec2(-2.4, 0.0);
/// The height of the lake's surface.
const WATER: f32 = -0.1;
const ISLAND: Vec3 = vec3(-4.2, WATER, 0.3);

const CALCITE: Finish =
    Finish::patterned(vec3(0.6, 0.48, 0.34), |at| Vec3::splat(0.6 + 0.7 * noise(at * vec3(9.0, 1.5, 9.0))));

pub(crate) fn splats() -> Vec<Splat> {
    let mut scene = Scene::default();
    let mut random = Random::new(7);
    scene.sweep(&[[0.0, 12.0], [0.0, 0.0]], Vec2::splat(0.084), ROCK, |t, up| wall(360.0 * t, 7.7 * up.y - 2.4));
    scene.tunnel_mouths(&mut random, TUNNEL);
    scene.add(&shore(&mut random), Affine3A::IDENTITY);
    dripstones(&mut scene, &mut random);
    crystals(&mut scene, &mut random);
    lamps(&mut scene);
    glow_worms(&mut scene, &mut random);

    let lighting = Lighting {
        above: vec3(0.015, 0.03, 0.075),
        below: vec3(0.015, 0.04, 0.07),
        beam: None,
        bounds: [vec3(-10.0, -0.5, -9.0), vec3(7.5, 7.0, 9.0)],
        cell: 0.12,
    };
    let mut splats = lighting.bake(&scene);
    let is_mirrored = |point: Vec3| point.y > 0.08 + 0.2 * (point.x - 2.5).max(0.0) || inland(point.xz()) < 0.3;
    reflect(&mut splats, WATER, vec3(0.5, 0.7, 0.85), is_mirrored);
    splats.extend(rock::tunnel(TUNNEL));
    splats
}

/// The point of the wall or roof at this yaw and pitch from the middle of the floor.
fn wall(yaw: f32, pitch: f32) -> Vec3 {
    let direction = toward(vec2(yaw, pitch));
    // Fuller than an ellipsoid, so that there is headroom close to the walls.
    let smooth = direction * SIZE * (1.0 + 0.1 * (2.0 * pitch.to_radians()).portable_sin());
    let smooth = smooth.with_x(smooth.x.min(TUNNEL.x + 0.15));
    let near_mouth = ramp(1.6, 0.3, rock::distance_to_mouth(smooth, TUNNEL)) * ramp(4.0, 6.0, smooth.x);
    let relief = 1.7 * (crags(smooth * 0.36) - 0.45) + 0.42 * (crags(smooth * vec3(1.1, 1.9, 1.1)) - 0.45);
    smooth - direction * relief * (1.0 - 0.85 * near_mouth)
}

/// Roughly how far a point of the plan is from the water; negative in it.
fn inland(point: Vec2) -> f32 {
    (((point - LAKE) / vec2(4.7, 4.0)).length() - 1.0) * 4.0 + 1.6 * (noise((point * 0.55).extend(3.0)) - 0.5)
}

fn shore(random: &mut Random) -> Scene {
    const SPACING: f32 = 0.082;
    let mut scene = Scene::default();
    let ground = |x: f32, z: f32| {
        let ripples = 0.06 * (fractal(vec3(x, 0.0, z) * 2.2) - 0.5) * ramp(TUNNEL.x, TUNNEL.x - 1.0, x);
        vec3(x, ripples + WATER * ramp(0.7, -0.1, inland(vec2(x, z))), z)
    };
    for (x, z) in series(TUNNEL.x, -SPACING, 200).flat_map(|x| series(-8.6, SPACING, 210).map(move |z| (x, z))) {
        let from_water = inland(vec2(x, z));
        if from_water > 0.0 && (vec2(x, z) / SIZE.xz()).length() < 1.12 {
            let here = ground(x, z);
            let wet = SAND.shaded(0.35 + 0.65 * ramp(0.0, 0.6, from_water));
            scene.patch(here, (ground(x, z + SPACING) - here) * 1.1, (ground(x + SPACING, z) - here) * 1.1, wet);
        }
    }
    scene.grit(random, 0.3);
    for _ in 0..900 {
        let place = random.within(vec3(-8.0, WATER, -6.0), vec3(4.0, WATER, 6.0));
        let size = 0.07 + 0.26 * random.between(0.0, 1.0).portable_powi(3);
        if inland(place.xz()).abs() < 0.22 {
            scene.boulder(random, place, vec3(1.2, 0.8, 1.0) * size, 0.025 + size / 7.0);
        }
    }

    for yaw in series(0.0, 40.0, 9) {
        let centre = ISLAND + bearing(yaw) * random.between(0.5, 1.1);
        let size = random.between(0.4, 0.75);
        scene.boulder(random, centre, vec3(1.0, 0.7, 1.0) * size, 0.06);
    }
    scene.carve(|point| point.y < WATER - 0.03);
    scene
}

/// Stalactites in clusters, and a few that have met their stalagmites.
fn dripstones(scene: &mut Scene, random: &mut Random) {
    for _ in 0..330 {
        let root = wall(random.between(0.0, 360.0), random.between(0.5, 1.0).portable_asin().to_degrees());
        let length = (0.35 + 2.0 * random.between(0.0, 1.0).portable_powi(3)).min(root.y - 2.3);
        if noise(root * 0.6) > 0.48 && length > 0.2 {
            dripstone(scene, root + Vec3::Y * 0.3, -length - 0.3, 0.07 + 0.11 * length);
        }
    }
    for (yaw, pitch) in [(-52.0, 36.0), (-140.0, 38.0), (8.0, 35.0), (-100.0, 31.0)] {
        let root = wall(yaw, pitch);
        dripstone(scene, root + Vec3::Y * 0.5, -root.y * 0.95, 0.6);
        dripstone(scene, root.with_y(WATER), root.y * 0.8, 0.55);
    }
    for _ in 0..34 {
        let foot = wall(random.between(140.0, 400.0), 3.0) * random.between(0.84, 0.95);
        let height = random.between(0.4, 1.6);
        dripstone(scene, foot.with_y(WATER), height, 0.1 + 0.13 * height);
    }
}

/// A lumpy spike that rises from `root`, or hangs from it if `length` is negative.
fn dripstone(scene: &mut Scene, root: Vec3, length: f32, girth: f32) {
    let outline = [[0.0, length.min(0.0)], [0.0, length.max(0.0)]];
    scene.sweep(&outline, vec2(0.04 + girth / 13.0, 0.1), CALCITE, |t, point| {
        let axis = root + Vec3::Y * point.y;
        let left = (1.0 - point.y / length).max(0.0);
        let out = bearing(360.0 * t);
        axis + out
            * girth
            * (0.5 * left.portable_powf(0.7) + 0.5 * left.portable_powi(4))
            * (0.7 + 0.6 * noise(axis * 3.5 + out * 1.2))
    });
}

fn crystals(scene: &mut Scene, random: &mut Random) {
    scene.crystals(random, ISLAND + Vec3::Y * 0.1, 2.3, AQUAMARINE);
    scene.lamp(ISLAND + Vec3::Y * 1.6, AQUAMARINE * 4.5, 10.0);
    for (yaw, height, colour) in [
        (-28.0, 1.2, AMETHYST),
        (-68.0, 0.8, AMETHYST),
        (-122.0, 1.3, AMETHYST),
        (-165.0, 0.7, AQUAMARINE),
        (30.0, 0.55, AQUAMARINE),
        (148.0, 0.55, AMETHYST),
    ] {
        scene.crystals(random, (wall(yaw, 3.0) * 0.86).with_y(WATER), height, colour);
    }
}

fn lamps(scene: &mut Scene) {
    let post = props::lamp_post(1.2, 2.4, 6.0);
    for (x, z) in [(1.9, 2.5), (1.9, -2.9), (-2.6, 4.8), (-2.2, -4.7)] {
        scene.add(&post, at(x, 0.0, z));
    }
    let lantern = props::lantern(2.0, 6.0);
    for (yaw, pitch) in [(90.0, 45.0), (145.0, 48.0)] {
        let hook = wall(yaw, pitch);
        scene.rod(hook + Vec3::Y * 0.2, hook.with_y(3.0), 0.009, IRON);
        scene.add(&lantern, at(hook.x, 2.7, hook.z));
    }
    scene.add(&props::portal_ring(), at(2.6, 0.0, 4.5));
    scene.fill(TUNNEL + vec3(-1.6, 1.3, 0.0), CANDLE * 1.2, 5.0);
}

/// Drifts of blue points on the roof, some let down on threads.
fn glow_worms(scene: &mut Scene, random: &mut Random) {
    for _ in 0..2000 {
        let roof = wall(random.between(0.0, 360.0), random.between(0.55, 1.0).portable_asin().to_degrees());
        if noise(roof * 0.5 + 9.0) > 0.5 + 0.04 * roof.x {
            let drop = 0.15 + 0.6 * random.between(0.0, 1.0).portable_powi(3);
            scene.spark(roof - Vec3::Y * drop, random.between(0.003, 0.009), vec3(0.1, 0.75, 0.8));
        }
    }
}
