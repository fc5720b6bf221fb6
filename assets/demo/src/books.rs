//! The rotunda's bookcases.

use glam::{Vec2, Vec3, vec2, vec3};

use super::finish::{Finish, GILT, WALNUT};
use super::noise::Random;
use super::scene::{Scene, series};

/// Shelves in two bays over a cupboard, on a wall that faces +Z. The frame is widened to fill the size given.
pub(crate) fn bookcase(random: &mut Random, half_width: f32, top: f32) -> Scene {
    const LEATHERS: [Vec3; 7] = [
        vec3(0.32, 0.03, 0.025),
        vec3(0.2, 0.07, 0.025),
        vec3(0.4, 0.19, 0.06),
        vec3(0.025, 0.13, 0.07),
        vec3(0.03, 0.06, 0.2),
        vec3(0.58, 0.45, 0.26),
        vec3(0.15, 0.025, 0.03),
    ];
    let mut scene = Scene::default();
    scene.wall([-half_width, 0.6], [half_width, top], -0.2, 0.24, WALNUT.shaded(0.25));
    scene.moulding(
        half_width,
        &[[0.1, 0.0], [0.1, 0.14], [0.06, 0.16], [0.06, 0.6], [0.12, 0.66], [0.12, 0.7]],
        0.07,
        WALNUT,
    );
    scene.wall([-half_width, 4.3], [half_width, top], 0.06, 0.08, WALNUT);
    for x in [-1.85, 0.0, 1.85] {
        let half = 0.045 + 0.07 * f32::abs(x);
        scene.wall([x - half, 0.7], [x + half, 4.3], 0.09, 0.07, WALNUT);
    }
    for shelf in series(0.7, 0.45, 8) {
        scene.moulding(
            1.72,
            &[[-0.02, shelf - 0.045], [0.07, shelf - 0.045], [0.07, shelf], [-0.02, shelf]],
            0.13,
            WALNUT.shaded(1.5),
        );
        let mut x = -1.68;
        let mut leather = LEATHERS[0];
        let mut height = 0.3;
        while x < 1.68 {
            // Books come in sets.
            if random.between(0.0, 1.0) < 0.45 {
                leather = random.pick(&LEATHERS);
                height = random.between(0.24, 0.37);
            }
            let width = random.between(0.06, 0.105);
            book(
                &mut scene,
                vec3(x + width / 2.0, shelf, random.between(-0.01, 0.02)),
                vec2(width, height),
                leather * random.between(0.75, 1.3),
            );
            x += width;
        }
    }
    scene
}

/// A rounded spine with two gilt bands.
fn book(scene: &mut Scene, foot: Vec3, size: Vec2, leather: Vec3) {
    let across = Vec3::X * size.x;
    let up = Vec3::Y * size.y;
    for (middle, height) in [(0.14, 0.28), (0.48, 0.38), (0.78, 0.22), (0.94, 0.1)] {
        for side in [-0.2, 0.2] {
            let spine = Finish::plain(leather * (1.0 + side));
            scene.patch(foot + up * middle + across * side, across * 0.34, up * height, spine);
        }
    }
    for band in [0.2, 0.78] {
        scene.patch(foot + up * band + Vec3::Z * 0.025, across * 0.38, Vec3::Y * 0.011, Finish::plain(GILT.tint));
    }
}
