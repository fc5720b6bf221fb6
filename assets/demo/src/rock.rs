//! Rough stone, and the tunnel between the garden and the cave.
//!
//! The corridor that joins those spaces moves the visitor without a cut, so both hold the same tunnel, baked by itself
//! so that no other light tells them apart. It is a horseshoe, with the corridor's box at the bend, where neither
//! mouth can be seen. Both mouths are open in both spaces, so turning back inside the box never leads to a dead end.

use std::f32::consts::PI;

use enfilade_messages::maths::PortableMaths;
use enfilade_messages::splat::Splat;
use glam::{Vec2, Vec3, vec2, vec3};

use super::arch::Arch;
use super::finish::Finish;
use super::light::Lighting;
use super::noise::{Random, fractal, noise, ramp};
use super::props;
use super::scene::{Scene, at, scaled, series};

pub(crate) const ROCK: Finish = Finish::patterned(Vec3::ONE, strata);
pub(crate) const SAND: Finish = Finish::stone(vec3(0.27, 0.2, 0.14));

pub(crate) const AQUAMARINE: Vec3 = vec3(0.04, 0.6, 0.85);
pub(crate) const AMETHYST: Vec3 = vec3(0.45, 0.1, 0.95);

/// The radius of the tunnel's bend. Its mouths are this far either way along Z from its origin, and it runs to +X.
const BEND: f32 = 2.4;
const LEG: f32 = 3.2;
const SECTION: Arch = Arch { radius: 0.85, spring: 1.55, band: 0.0 };

/// The lit tunnel, with its origin at `origin`.
pub(crate) fn tunnel(origin: Vec3) -> impl Iterator<Item = Splat> {
    let mut scene = Scene::default();
    let mut random = Random::new(8);
    let length = 2.0 * LEG + PI * BEND;
    scene.sweep(&[[0.0, length], [0.0, 0.0]], Vec2::splat(0.064), ROCK, |t, along| {
        let smooth = SECTION.edge(t, 0.0);
        let swell = 0.46 * crags(along_tunnel(along.y, smooth) * vec3(1.3, 2.2, 1.3)) - 0.19;
        along_tunnel(along.y, SECTION.edge(t, swell) - Vec2::Y * 0.05)
    });
    scene.sweep(&[[0.0, 0.0], [0.0, length]], Vec2::splat(0.095), SAND, |t, along| {
        along_tunnel(along.y, vec2(2.3 * t - 1.15, 0.0))
    });
    // Thicker than other walls, because whatever shone through would differ between the two spaces.
    for surfel in &mut scene.surfels {
        surfel.radius *= 1.15;
    }
    scene.grit(&mut random, 0.22);
    for distance in [1.9, length - 1.9] {
        let place = along_tunnel(distance, vec2(0.0, 2.1));
        scene.add(&props::lantern(1.1, 4.0), at(place.x, place.y, place.z) * scaled(0.7));
    }
    for (distance, colour) in [(-2.3, AQUAMARINE), (0.0, AMETHYST), (2.3, AQUAMARINE)] {
        scene.crystals(&mut random, along_tunnel(length / 2.0 + distance, vec2(-0.68, 0.0)), 0.45, colour);
        scene.fill(along_tunnel(length / 2.0 + distance, vec2(-0.1, 1.0)), colour * 0.35, 3.0);
    }
    for _ in 0..260 {
        let roof = along_tunnel(random.between(2.5, length - 2.5), SECTION.edge(random.between(0.33, 0.67), -0.2));
        scene.spark(roof, random.between(0.001, 0.004), AQUAMARINE);
    }
    let lighting = Lighting {
        above: vec3(0.025, 0.03, 0.06),
        below: vec3(0.02, 0.025, 0.04),
        beam: None,
        bounds: [vec3(-0.2, -0.2, -3.8), vec3(7.0, 3.0, 3.8)],
        cell: 0.1,
    };
    lighting.bake(&scene).into_iter().map(move |splat| Splat { position: splat.position + origin, ..splat })
}

/// A point of the tunnel's section, so far along it.
fn along_tunnel(distance: f32, section: Vec2) -> Vec3 {
    let past_leg = distance - LEG;
    let bend = PI * BEND;
    let (sin, cos) = (past_leg.clamp(0.0, bend) / BEND).portable_sin_cos();
    let radius = BEND - section.x;
    let straight = past_leg.min(0.0) - (past_leg - bend).max(0.0);
    vec3(LEG + radius * sin + straight, section.y, -radius * cos)
}

/// How far a point is outside the nearer mouth of a tunnel whose origin is at `origin`, seen along X.
pub(crate) fn distance_to_mouth(point: Vec3, origin: Vec3) -> f32 {
    SECTION.distance(vec3((point.z - origin.z).abs() - BEND, point.y, 0.0))
}

impl Scene {
    /// Opens the wall that the tunnel starts behind, and rings its mouths with boulders to hide the join.
    pub(crate) fn tunnel_mouths(&mut self, random: &mut Random, origin: Vec3) {
        self.carve(|point| point.x > origin.x - 1.2 && distance_to_mouth(point, origin) < 0.25);
        for z in [-BEND, BEND] {
            for t in series(0.03, 0.094, 11) {
                let edge = SECTION.edge(t, 0.42);
                let size = random.within(vec3(0.45, 0.4, 0.38), vec3(0.68, 0.55, 0.48));
                self.boulder(random, origin + vec3(0.0, edge.y, z + edge.x), size, 0.092);
            }
        }
    }

    /// Scatters sharp flecks over this share of the splats so far, which gives the eye something to focus on when it
    /// is too close for them to look like stone.
    pub(crate) fn grit(&mut self, random: &mut Random, share: f32) {
        for index in 0..self.surfels.len() {
            let surfel = self.surfels[index];
            if random.between(0.0, 1.0) < share {
                let lean = random.direction();
                let size = random.between(0.004, 0.013);
                let position = surfel.position + surfel.normal * 0.03 + lean * 0.015;
                let normal = surfel.normal + lean * 0.6;
                let fleck = surfel.finish.shaded(random.between(0.7, 2.0));
                self.stroke(position, normal.normalize(), surfel.normal.cross(Vec3::Y), vec2(1.8 * size, size), fleck);
            }
        }
    }

    /// A rock with flat broken faces, which reaches about `size` from its centre.
    pub(crate) fn boulder(&mut self, random: &mut Random, centre: Vec3, size: Vec3, spacing: f32) {
        let breaks: [Vec3; 14] = std::array::from_fn(|_| random.direction() * random.between(1.1, 1.45));
        self.lump(centre, spacing, ROCK.shaded(random.between(0.7, 1.15)), |outward| {
            outward * size / breaks.iter().map(|face| face.dot(outward)).fold(0.85, f32::max)
        });
    }

    /// A cluster of glowing six-sided crystals, the tallest of which is about `height`.
    pub(crate) fn crystals(&mut self, random: &mut Random, foot: Vec3, height: f32, colour: Vec3) {
        for index in 0..9 {
            let splay = random.direction().with_y(0.0) * if index == 0 { 0.15 } else { 0.85 };
            let axis = (Vec3::Y + splay).normalize();
            let length = height * (1.0 - 0.075 * index as f32);
            let (u, v) = axis.any_orthonormal_pair();
            let root = foot + splay * height * 0.2;
            let girth = 0.11 * length;
            for side in series(0.0, PI / 3.0, 6) {
                let [from, to] =
                    [side, side + PI / 3.0].map(|angle| u * angle.portable_cos() + v * angle.portable_sin());
                let facet = random.between(0.35, 1.3);
                let point = |s: f32, t: f32| {
                    let taper = (0.75 + 0.32 * t).min((1.0 - t) * 4.6);
                    root + axis * length * t + from.lerp(to, s) * girth * taper
                };
                let across = 1 + (2.6 * length) as u32;
                let up = 7 + (9.0 * length) as u32;
                let ds = 1.0 / across as f32;
                let dt = 1.0 / up as f32;
                for (s, t) in series(ds / 2.0, ds, across).flat_map(|s| series(0.0, dt, up).map(move |t| (s, t))) {
                    let shine = Finish::glow((colour * (0.12 + 1.5 * t * t) + 0.4 * t.portable_powi(6)) * facet);
                    let here = point(s, t);
                    let rise = point(s, t + dt / 2.0) - point(s, t - dt / 2.0);
                    self.patch(here, (point(s + ds, t) - here) * 0.85, rise, shine);
                }
            }
        }
        self.halo(foot + Vec3::Y * height * 0.5, height * 0.5, colour, 0.14);
        self.fill(foot + Vec3::Y * height * 0.7, colour * height * 2.2, 2.5 + 3.5 * height);
    }
}

/// Noise from 0 to 1 that has creases, as broken stone does.
pub(crate) fn crags(at: Vec3) -> f32 {
    let creased = |at: Vec3| (2.0 * noise(at) - 1.0).abs();
    0.45 * noise(at) + 0.45 * creased(at * 1.7) + 0.2 * creased(at * 4.1)
}

/// Beds of ochre and grey.
fn strata(at: Vec3) -> Vec3 {
    let bed = fractal(vec3(at.x * 0.35, at.y * 2.6 + 0.4 * at.x, at.z * 0.35));
    vec3(0.17, 0.16, 0.17).lerp(vec3(0.46, 0.33, 0.22), ramp(0.3, 0.7, bed)) * (0.75 + 0.5 * noise(at * 9.0))
}
