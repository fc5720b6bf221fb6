//! Trees, hedges and flowers: loose leaves over a dark core, which keeps them from being seen through.

use std::f32::consts::PI;

use enfilade_messages::maths::PortableMaths;
use glam::{Vec3, vec2, vec3};

use super::finish::{Finish, WALNUT};
use super::noise::{Random, noise};
use super::scene::{Scene, bearing, series};
use super::shape::curve;

const CORE: Finish = Finish::plain(vec3(0.012, 0.032, 0.012));

impl Scene {
    /// A leaf on a surface that faces `outward`.
    pub(crate) fn leaf(&mut self, random: &mut Random, position: Vec3, outward: Vec3, size: f32) {
        let youth = random.between(0.0, 1.0) * (0.3 + noise(position * 1.7));
        let green = vec3(0.025, 0.085, 0.025).lerp(vec3(0.16, 0.29, 0.05), youth);
        let normal = (outward + random.direction() * 0.7).normalize();
        self.stroke(position, normal, random.direction(), vec2(size, 0.55 * size), Finish::plain(green));
    }

    /// A round bush, with `count` leaves.
    pub(crate) fn bush(&mut self, random: &mut Random, centre: Vec3, radius: f32, count: u32) {
        self.lump(centre, radius / 4.0, CORE, |outward| outward * radius * 0.78);
        let size = 1.25 * radius / (count as f32).sqrt() + 0.008;
        for _ in 0..count {
            let outward = random.direction();
            let swell = random.between(0.84, 0.98) + 0.16 * noise(centre + outward * 2.5);
            self.leaf(random, centre + outward * radius * swell, outward, size);
        }
    }

    /// A clipped hedge between two corners, with leaves about `spacing` apart.
    pub(crate) fn hedge(&mut self, random: &mut Random, min: Vec3, max: Vec3, spacing: f32) {
        let mut core = Scene::default();
        core.block(min, max, 2.0 * spacing, CORE);
        for surfel in &core.surfels {
            let count = surfel.radius.element_product() * 2.0 / (spacing * spacing) + random.between(0.0, 1.0);
            for _ in 0..count as u32 {
                let place = surfel.position + random.direction().reject_from_normalized(surfel.normal) * 1.5 * spacing;
                let depth = spacing * (random.between(0.4, 1.0) + 1.6 * noise(place * 1.8));
                self.leaf(random, place + surfel.normal * depth, surfel.normal, 0.55 * spacing);
            }
        }
        self.surfels.append(&mut core.surfels);
    }

    /// A clump of leaves, with spires of flowers standing in it.
    pub(crate) fn spires(&mut self, random: &mut Random, foot: Vec3, height: f32, colour: Vec3) {
        for _ in 0..45 {
            let outward = random.direction();
            self.leaf(random, foot + outward.with_y(outward.y.abs()) * 0.24, Vec3::Y, 0.036);
        }
        for _ in 0..7 {
            let stem = (Vec3::Y + random.direction().with_y(0.0) * 0.36) * height * random.between(0.7, 1.1);
            let green = Finish::plain(vec3(0.06, 0.14, 0.04));
            self.stroke(
                foot + stem * 0.4,
                random.direction().cross(stem).normalize(),
                stem,
                vec2(0.18 * height, 0.005),
                green,
            );
            for share in series(0.6, 0.04, 11) {
                let outward = random.direction();
                let size = 0.034 * (1.25 - share);
                let petal = Finish::plain(colour * random.between(0.7, 1.3));
                self.dot(foot + stem * share + outward * size, (outward + Vec3::Y * 0.6).normalize(), size, petal);
            }
        }
    }

    /// A bush in flower.
    pub(crate) fn roses(&mut self, random: &mut Random, foot: Vec3, radius: f32, colour: Vec3) {
        let centre = foot + Vec3::Y * radius * 0.7;
        self.bush(random, centre, radius, (2400.0 * radius * radius) as u32);
        for _ in 0..(200.0 * radius * radius) as u32 {
            let outward = (random.direction() + Vec3::Y * 0.6).normalize();
            self.bloom(random, centre + outward * radius * 1.06, outward, colour);
        }
    }

    pub(crate) fn bloom(&mut self, random: &mut Random, centre: Vec3, outward: Vec3, colour: Vec3) {
        for _ in 0..5 {
            let lean = random.direction();
            let petal = Finish::plain(colour * random.between(0.7, 1.25));
            self.dot(centre + lean * 0.022, (outward + lean * 0.8).normalize(), 0.017, petal);
        }
    }
}

/// A cypress, 6 m tall.
pub(crate) fn cypress(seed: u64) -> Scene {
    const HEIGHT: f32 = 6.0;
    let mut scene = Scene::default();
    let mut random = Random::new(seed);

    scene.turned(Vec3::ZERO, &curve(24, |t| [0.74 * cypress_girth(t), 0.97 * HEIGHT * t]), 0.17, CORE);
    for _ in 0..2400 {
        let t = random.between(0.0, 1.0);
        let outward = bearing(random.between(0.0, 360.0));
        let tuft = noise(outward * 2.2 + Vec3::Y * (t * 11.0 + seed as f32));
        let position = outward * cypress_girth(t) * (0.7 + 0.45 * tuft) + Vec3::Y * HEIGHT * t;
        let green = vec3(0.012, 0.045, 0.022).lerp(vec3(0.085, 0.17, 0.05), tuft * random.between(0.2, 1.2));
        let normal = (outward + random.direction() * 0.6).normalize();
        let spray = Vec3::Y + random.direction() * 0.3;
        scene.stroke(position, normal, spray, vec2(0.09, 0.03), Finish::plain(green));
    }
    scene
}

/// The radius of a cypress, from 0 at its foot to 1 at its tip.
pub(crate) fn cypress_girth(t: f32) -> f32 {
    0.6 * (PI * (0.04 + 0.96 * t).portable_powf(0.62)).portable_sin().max(0.0).portable_powf(0.85)
}

/// An orange tree in a pot.
pub(crate) fn orange_tree() -> Scene {
    let mut scene = Scene::default();
    let mut random = Random::new(3);
    let pot = [[0.18, 0.0], [0.17, 0.05], [0.26, 0.24], [0.29, 0.44], [0.33, 0.46], [0.33, 0.52], [0.27, 0.52]];
    scene.turned(Vec3::ZERO, &pot, 0.036, Finish::stone(vec3(0.5, 0.17, 0.07)));
    scene.turned(Vec3::ZERO, &[[0.28, 0.48], [0.03, 0.5], [0.022, 1.4]], 0.03, WALNUT);
    let crown = Vec3::Y * 1.7;
    scene.bush(&mut random, crown, 0.5, 2000);
    for _ in 0..26 {
        scene.ball(crown + random.direction() * 0.55, 0.036, Finish::plain(vec3(1.0, 0.33, 0.02)));
    }
    scene
}
