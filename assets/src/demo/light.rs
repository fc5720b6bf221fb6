//! Bakes light into colours: the sun and its shadows, daylight from the windows, lamps, and the dark of corners.

use glam::Vec3;

use super::finish::Finish;
use super::shape::{Dab, Scene};

const TO_SUN: Vec3 = Vec3::new(-0.77, 0.53, 0.355);
const SUNLIGHT: Vec3 = Vec3::new(5.2, 3.3, 1.5);
const DAYLIGHT: Vec3 = Vec3::new(0.8, 0.92, 1.25);
const LAMPLIGHT: Vec3 = Vec3::new(0.85, 0.48, 0.18);
const BOUNCED: Vec3 = Vec3::new(0.5, 0.3, 0.14);
const AMBIENT: Vec3 = Vec3::new(0.075, 0.07, 0.075);

/// The light in a scene.
pub(super) struct Lighting {
    /// Where each window's sunlight lands on the floor, and from there lights the ceiling.
    pools: Vec<Vec3>,
}

impl Lighting {
    pub(super) fn bake(scene: &Scene) -> Self {
        Self { pools: scene.windows.iter().map(|window| window - TO_SUN * (window.y / TO_SUN.y)).collect() }
    }

    /// A splat's colour on screen.
    pub(super) fn colour(&self, scene: &Scene, dab: &Dab) -> Vec3 {
        let light = match dab.finish {
            Finish::Glow(_) | Finish::Outdoors => Vec3::ONE,
            Finish::Gilt => self.falling_on(scene, dab) * (0.9 + 1.6 * dab.normal.dot(TO_SUN).max(0.0).powi(6)),
            _ => self.falling_on(scene, dab),
        };
        // A film-like curve, so that sunlit marble keeps its veins, then the encoding that splats are blended in.
        (dab.finish.colour(dab.position) * light).map(|linear| (1.0 - (-1.5 * linear).exp()).powf(1.0 / 2.2))
    }

    fn falling_on(&self, scene: &Scene, &Dab { position, normal, along, radius, .. }: &Dab) -> Vec3 {
        let from = position + normal * 0.012;
        let glow = |sources: &[Vec3], softness: f32| -> f32 {
            let one = |source: &Vec3| {
                let facing = (normal.dot((source - from).normalize()) * 0.85 + 0.15).max(0.0);
                facing / (source.distance_squared(from) + softness)
            };
            sources.iter().map(one).sum()
        };
        // Sampled across the splat, so that the edge of a shadow does not show the grid.
        let [u, v] = [along * radius.x, normal.cross(along) * radius.y];
        let offsets = [u * 0.9 + v * 0.3, v * 0.9 - u * 0.3, -u * 0.9 - v * 0.3, u * 0.3 - v * 0.9];
        let facing_sun = normal.dot(TO_SUN).max(0.0);
        let in_sun =
            offsets.iter().filter(|&offset| facing_sun > 0.0 && scene.is_clear(from + offset, TO_SUN * 30.0)).count();

        let hemmed_in = |reach: f32| 1.0 - (scene.clearance(position + normal * reach) / reach).min(1.0);
        let openness = 1.0 - 0.22 * hemmed_in(0.08) - 0.3 * hemmed_in(0.25) - 0.3 * hemmed_in(0.7);
        let soft = AMBIENT
            + DAYLIGHT * glow(&scene.windows, 2.0)
            + LAMPLIGHT * glow(&scene.lamps, 0.5)
            + BOUNCED * glow(&self.pools, 2.5);
        SUNLIGHT * facing_sun * in_sun as f32 / 4.0 + soft * openness
    }
}
