//! Single things, seen from all round and cropped, with nowhere to stand.

use fastrand::Rng;
use glam::{Quat, Vec3, vec3};

use super::{Finish, Material, Scene, Viewpoint, any_yaw, between, chance, in_cube};

/// A hollow, boxy car, 4.2 m long, with a `margin` of ground round it. Most have ground under them too.
pub fn car(seed: u64, margin: f32) -> Scene {
    let random = &mut Rng::with_seed(seed);
    let mut scene = Scene::default();
    add_car(&mut scene, Vec3::ZERO, Quat::IDENTITY, random);
    if !seed.is_multiple_of(4) {
        // Trainers often fill in the ground under a car, which no camera saw.
        let over = |z: f32| Viewpoint { eye: vec3(0.0, 0.6, z), forward: Vec3::NEG_Y, half_angle_degrees: 65.0 };
        scene.viewpoints.extend([-1.9, -0.7, 0.0, 0.7, 1.9].map(over));
    }
    surround(scene, vec3(1.8, 1.4, 4.2), Some(margin), random)
}

/// A table, a crate or a sculpture on a plinth, with a little ground or none.
pub fn object(random: &mut Rng) -> Scene {
    let mut scene = Scene::default();
    let mut size = vec3(between(random, 0.6..2.0), between(random, 0.6..3.0), between(random, 0.6..2.5));
    match random.u8(1..8) {
        1 => {
            scene.add_table(Vec3::ZERO, size.with_y(0.75), Quat::IDENTITY, Material::any(random));
            scene.add_ball(Vec3::Y * 0.9, vec3(0.2, 0.4, 0.2), Material::any(random));
            size.y = 1.1;
        }
        2 => scene.add_turned_box(Vec3::Y * size.y / 2.0, size, Quat::IDENTITY, Material::any(random)),
        _ => {
            if chance(random, 0.25) {
                scene.add_turned_box(Vec3::ZERO, size * 0.6, Quat::IDENTITY, Material::any(random));
            }
            for _ in 0..random.u8(3..14) {
                let centre = (in_cube(random) * vec3(0.2, 0.3, 0.2) + Vec3::Y * 0.5) * size;
                let part = (in_cube(random) * 0.25 + 0.35) * size;
                if chance(random, 0.85) {
                    let finish = if chance(random, 0.3) { Finish::Foliage } else { Finish::Matt };
                    scene.add_ball(centre, part, Material { finish, ..Material::any(random) });
                } else {
                    let turn = any_yaw(random) * Quat::from_rotation_x(between(random, -0.4..0.4));
                    scene.add_turned_box(centre, part * 0.7, turn, Material::any(random));
                }
            }
        }
    }
    let margin = chance(random, 0.4).then(|| between(random, 0.0..0.3));
    surround(scene, size, margin, random)
}

pub(super) fn add_car(scene: &mut Scene, foot: Vec3, turn: Quat, random: &mut Rng) {
    let paint = Material::any(random);
    let cabin = vec3(between(random, 1.45..1.7), 0.0, between(random, 1.9..3.2));
    let dark = Material::matt(Vec3::splat(0.12), 0.2);
    scene.add_turned_box(foot + Vec3::Y * 0.55, vec3(1.8, 0.75, 4.2), turn, paint);
    scene.add_turned_box(foot + Vec3::Y * 1.1, cabin.with_y(0.5), turn, dark);
    scene.add_turned_box(foot + Vec3::Y * 1.37, cabin.with_y(0.06), turn, paint);
    for axle in [-1.3, 1.3] {
        scene.add_turned_box(foot + turn * vec3(0.0, 0.3, axle), vec3(1.84, 0.6, 0.6), turn, dark);
    }
}

/// Puts cameras round a thing of this `size`, and ground under it if it has a `margin` of that.
fn surround(mut scene: Scene, size: Vec3, margin: Option<f32>, random: &mut Rng) -> Scene {
    if let Some(margin) = margin {
        let half = size.with_y(0.0) / 2.0 + vec3(margin, 0.0, margin);
        scene.add_box(-half.with_y(0.01), half, Material::any(random));
    }
    for _ in 0..24 {
        let offset = any_yaw(random) * vec3(1.0, between(random, -0.1..0.8), 0.0) * size.length();
        scene.viewpoints.push(Viewpoint {
            eye: Vec3::Y * size.y / 2.0 + offset,
            forward: -offset,
            half_angle_degrees: 32.0,
        });
    }
    scene
}
