//! Framed landscapes.

use enfilade_messages::maths::PortableMaths;
use glam::{Vec2, Vec3, vec2, vec3};

use super::finish::{Finish, GILT};
use super::noise::{fractal, noise, ramp};
use super::scene::Scene;

const HALF_SIZE: Vec2 = vec2(0.8, 0.62);

/// One of four paintings, centred on the origin of a wall that faces +Z.
pub(crate) fn painting(number: usize) -> Scene {
    let mut scene = Scene::default();
    let subjects = [landscape::<0>, landscape::<1>, landscape::<2>, landscape::<3>];
    let canvas = Finish::patterned(Vec3::splat(1.15), subjects[number % subjects.len()]);
    scene.wall((-HALF_SIZE).into(), HALF_SIZE.into(), 0.05, 0.023, canvas);
    let corners = [vec2(-1.0, -1.0), vec2(-1.0, 1.0), vec2(1.0, 1.0), vec2(1.0, -1.0), vec2(-1.0, -1.0)];
    let frame = [[-0.01, 0.05], [0.01, 0.085], [0.04, 0.075], [0.09, 0.125], [0.12, 0.11], [0.125, 0.0]];
    for &[from, to] in corners.array_windows() {
        let place = |t: f32, point: Vec2| (from.lerp(to, t) * (HALF_SIZE + point.x)).extend(point.y);
        scene.sweep(&frame, vec2(0.04, 0.03), GILT, place);
    }
    scene
}

/// Hills under a sky.
fn landscape<const NUMBER: usize>(on_canvas: Vec3) -> Vec3 {
    let at = (on_canvas.truncate() + HALF_SIZE) / (2.0 * HALF_SIZE.y);
    let [zenith, horizon, land] = [
        [[0.16, 0.33, 0.72], [1.0, 0.78, 0.45], [0.05, 0.12, 0.04]],
        [[0.10, 0.07, 0.28], [1.0, 0.36, 0.10], [0.04, 0.02, 0.06]],
        [[0.07, 0.30, 0.50], [0.80, 0.88, 0.80], [0.01, 0.08, 0.12]],
        [[0.45, 0.22, 0.30], [1.0, 0.72, 0.28], [0.22, 0.06, 0.02]],
    ][NUMBER]
        .map(Vec3::from);
    let seed = 7.3 * NUMBER as f32;
    let sun = (-at.distance_squared(vec2(0.35 + 0.17 * NUMBER as f32, 0.62)) / 0.004).portable_exp();
    let cloud = ramp(0.5, 0.75, fractal(vec3(at.x * 3.0, at.y * 11.0, seed)));
    let sky = horizon.lerp(zenith, ramp(0.45, 0.95, at.y)).lerp(horizon, 0.6 * cloud) + sun * vec3(0.9, 0.8, 0.5);
    let picture = (0..4).fold(sky, |behind, ridge| {
        let near = ridge as f32 / 3.0;
        let crest = 0.42 - 0.32 * near + 0.22 * fractal(vec3(at.x * (3.0 - near), near * 9.0, seed));
        let hill = horizon.lerp(zenith, 0.5).lerp(land, 0.45 + 0.55 * near.sqrt());
        hill.lerp(behind, ramp(-0.014, 0.014, at.y - crest))
    });
    picture * (0.93 + 0.14 * noise(on_canvas * 30.0))
}
