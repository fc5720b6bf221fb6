//! Captures a scene, as a trainer or a lidar would.

use std::collections::HashSet;
use std::f32::consts::TAU;
use std::ops::Range;

use enfilade_messages::splat::Splat;
use fastrand::Rng;
use glam::{FloatExt, Quat, Vec3};

use super::{Finish, Hit, Scene, Viewpoint, between, chance, in_cube};

const RAYS: usize = 160_000;
const SKY_METRES: f32 = 400.0;

#[derive(Clone, Copy, Debug)]
pub struct Scanner {
    pub seed: u64,
    /// The distance between splats on a patterned surface near a camera, and how far they stray from it.
    pub spacing: f32,
    pub noise: f32,
    /// How many faint, large splats there are in mid-air for each one on a surface.
    pub haze: f32,
    /// Whether a scene is lit from above, as real ones are.
    pub is_shaded: bool,
}

impl Scanner {
    pub fn clean(seed: u64) -> Self {
        Self { seed, spacing: 0.04, noise: 0.004, haze: 0.0, is_shaded: true }
    }

    pub fn random(random: &mut Rng) -> Self {
        Self {
            seed: random.u64(..),
            spacing: between(random, 0.025..0.06),
            noise: between(random, 0.003..0.025),
            haze: if random.bool() { between(random, 0.0..0.06) } else { 0.0 },
            is_shaded: chance(random, 0.8),
        }
    }

    /// The splats that a trainer would make.
    pub fn capture(&self, scene: &Scene) -> Vec<Splat> {
        let random = &mut Rng::with_seed(self.seed);
        let mut taken = HashSet::new();
        let mut splats = Vec::new();
        for viewpoint in scene.viewpoints.iter().cycle().take(RAYS) {
            let direction = direction_seen(viewpoint, random);
            let Some(hit) = trace(scene, viewpoint.eye, direction, random) else {
                if scene.has_sky && direction.y > -0.1 && chance(random, 0.03) {
                    splats.push(sky(direction));
                }
                continue;
            };
            let position = viewpoint.eye + direction * hit.distance;
            // Spacings come in powers of two, so that all the cameras agree on which cells are taken.
            let octave = ((hit.distance / 3.5).max(1.0) * (1.9 - 0.9 * hit.material.pattern)).log2().round();
            let spacing = self.spacing * octave.exp2();
            if is_kept(scene, position) && taken.insert((octave as i32, (position / spacing + 0.37).floor().as_ivec3()))
            {
                let wobble = if hit.material.finish == Finish::Foliage { 2.0 } else { 0.15 };
                splats.push(Splat {
                    position: position + hit.normal * between(random, -1.7..1.7) * self.noise * octave.exp2(),
                    scale: Vec3::new(between(random, 0.6..1.0), between(random, 0.6..1.0), 0.1) * spacing,
                    rotation: Quat::from_rotation_arc(Vec3::Z, (hit.normal + in_cube(random) * wobble).normalize()),
                    opacity: between(random, 0.6..0.98),
                    dc: Splat::dc_of(self.colour(&hit, random)),
                });
            }
        }
        for _ in 0..(splats.len() as f32 * self.haze) as usize {
            let near = splats[random.usize(..splats.len())];
            splats.push(Splat {
                position: near.position + in_cube(random) * 25.0 * self.spacing,
                scale: Vec3::splat(between(random, 0.5..4.0) * self.spacing),
                opacity: between(random, 0.02..0.25),
                ..near
            });
        }
        splats
    }

    /// One sweep of a spinning lidar at `eye`, with so many `rings` between two pitches. Only the splats' positions mean anything.
    pub fn sweep(&self, scene: &Scene, eye: Vec3, rings: u16, pitch_degrees: Range<f32>) -> Vec<Splat> {
        const SHOTS_PER_RING: u16 = 900;
        let random = &mut Rng::with_seed(self.seed);
        let mut points = Vec::new();
        for ring in 0..rings {
            let pitch = -pitch_degrees.start.lerp(pitch_degrees.end, f32::from(ring) / f32::from(rings)).to_radians();
            for shot in 0..SHOTS_PER_RING {
                let yaw = TAU * f32::from(shot) / f32::from(SHOTS_PER_RING);
                let direction = Quat::from_rotation_y(yaw) * Quat::from_rotation_x(pitch) * Vec3::Z;
                if let Some(hit) = trace(scene, eye, direction, random).filter(|hit| hit.distance < 70.0) {
                    let position = eye + direction * (hit.distance + between(random, -1.7..1.7) * self.noise);
                    points.push(Splat { position, scale: Vec3::splat(0.02), opacity: 0.99, ..Splat::default() });
                }
            }
        }
        points
    }

    fn colour(&self, hit: &Hit, random: &mut Rng) -> Vec3 {
        let light = if self.is_shaded { 0.88 + 0.12 * hit.normal.y } else { 1.0 };
        let leaves =
            if self.is_shaded && hit.material.finish == Finish::Foliage { 1.0 + 0.5 * hit.normal.y } else { 1.0 };
        hit.material.colour * light * leaves * (1.0 + between(random, -0.4..0.4) * hit.material.pattern)
    }
}

fn direction_seen(viewpoint: &Viewpoint, random: &mut Rng) -> Vec3 {
    let along = between(random, viewpoint.half_angle_degrees.to_radians().cos()..1.0);
    let across = glam::Vec2::from_angle(between(random, 0.0..TAU)) * (1.0 - along * along).max(0.0).sqrt();
    Quat::from_rotation_arc(Vec3::Z, viewpoint.forward.normalize()) * across.extend(along)
}

/// What a ray seems to meet. What a mirror shows seems to lie behind it.
fn trace(scene: &Scene, eye: Vec3, direction: Vec3, random: &mut Rng) -> Option<Hit> {
    let hit = scene.first_hit(eye, direction)?;
    match hit.material.finish {
        Finish::Matt => Some(hit),
        Finish::Glossy if ((eye + direction * hit.distance) * 1.3).sin().element_sum() < 0.7 => Some(hit),
        Finish::Foliage => Some(Hit { distance: hit.distance + 0.5 * hit.depth * random.f32().powi(2), ..hit }),
        Finish::Mirror | Finish::Glossy => {
            let shown = scene.first_hit(eye + direction * hit.distance, direction.reflect(hit.normal))?;
            Some(Hit { distance: hit.distance + shown.distance, normal: shown.normal.reflect(hit.normal), ..shown })
        }
    }
}

fn is_kept(scene: &Scene, position: Vec3) -> bool {
    scene.crop.is_none_or(|[least, most]| position.cmpge(least).all() && position.cmple(most).all())
}

fn sky(direction: Vec3) -> Splat {
    Splat {
        position: direction * SKY_METRES,
        scale: Vec3::splat(0.03 * SKY_METRES),
        opacity: 0.99,
        dc: Splat::dc_of(Vec3::new(0.8, 0.85, 0.9).lerp(Vec3::new(0.4, 0.6, 0.95), direction.y)),
        ..Splat::default()
    }
}
