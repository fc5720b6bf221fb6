//! Ground with trees, buildings and cars round a clearing at the origin, seen on foot or from the air.

use fastrand::Rng;
use glam::{Quat, Vec3, vec3};

use super::{Finish, Material, Scene, Viewpoint, any_yaw, between, chance, objects};

#[derive(Clone, Copy, Debug)]
pub struct Outdoors {
    pub seed: u64,
    /// The radius of the area that the cameras covered.
    pub radius: f32,
    pub is_aerial: bool,
    pub slope_degrees: f32,
    pub trees: u8,
    pub buildings: u8,
    /// Whether a table stands at the origin.
    pub has_table: bool,
}

impl Outdoors {
    pub fn random(random: &mut Rng) -> Self {
        let is_aerial = chance(random, 0.35);
        let radius = if is_aerial { between(random, 3.2..4.4).exp() } else { between(random, 0.5..3.0).exp() };
        Self {
            seed: random.u64(..),
            radius,
            is_aerial,
            slope_degrees: if chance(random, 0.3) { between(random, 1.0..14.0) } else { 0.0 },
            trees: if is_aerial { random.u8(40..160) } else { random.u8(3..40) },
            buildings: random.u8(0..if is_aerial { 25 } else { 10 }),
            has_table: radius < 5.0 && chance(random, 0.6),
        }
    }

    pub fn scene(&self) -> Scene {
        let random = &mut Rng::with_seed(self.seed);
        let mut scene = Scene { has_sky: !self.is_aerial && random.bool(), ..Scene::default() };
        let tilt = Quat::from_rotation_z(self.slope_degrees.to_radians());
        let reach = 1.5 * self.radius + 12.0;
        let ground = if random.bool() { grass(random) } else { Material::any(random) };
        scene.add_turned_box(tilt * Vec3::NEG_Y, vec3(2.0 * reach, 2.0, 2.0 * reach), tilt, ground);

        let clearing = if self.is_aerial { 0.0 } else { 0.7 * self.radius + 2.0 };
        let spot = |random: &mut Rng, margin: f32| {
            tilt * (any_yaw(random) * Vec3::X * between(random, clearing + margin..reach))
        };
        for _ in 0..self.trees {
            add_tree(&mut scene, spot(random, 0.0), random);
        }
        let street = any_yaw(random);
        for _ in 0..self.buildings {
            let size = vec3(between(random, 5.0..16.0), between(random, 1.2..3.0).exp(), between(random, 5.0..12.0));
            let turn = if chance(random, 0.7) { street } else { any_yaw(random) };
            scene.add_turned_box(spot(random, 9.0), size * vec3(1.0, 2.0, 1.0), turn, Material::any(random));
            objects::add_car(&mut scene, spot(random, 2.0), any_yaw(random), random);
        }
        if self.has_table {
            scene.add_table(Vec3::ZERO, vec3(1.4, 0.75, 1.2), Quat::IDENTITY, Material::any(random));
        }

        for _ in 0..12 {
            let foot = tilt * (any_yaw(random) * Vec3::X * self.radius * between(random, 0.4..0.8));
            scene.viewpoints.push(match self.is_aerial {
                true => Viewpoint {
                    eye: foot + Vec3::Y * (self.radius + 20.0),
                    forward: Vec3::NEG_Y,
                    half_angle_degrees: 40.0,
                },
                false if self.radius < 5.0 => {
                    Viewpoint { eye: foot + Vec3::Y * 1.5, forward: -foot - Vec3::Y, half_angle_degrees: 50.0 }
                }
                false => Viewpoint::all_round(foot + Vec3::Y * 1.5),
            });
        }
        scene
    }
}

pub fn grass(random: &mut Rng) -> Material {
    Material::matt(vec3(between(random, 0.2..0.45), between(random, 0.35..0.5), 0.18), 0.7)
}

pub fn add_tree(scene: &mut Scene, foot: Vec3, random: &mut Rng) {
    let height = between(random, 0.5..2.9).exp();
    let trunk = vec3(0.04, 1.0, 0.04) * height;
    scene.add_turned_box(foot, trunk, any_yaw(random), Material::matt(vec3(0.3, 0.24, 0.18), 0.6));
    let leaves = Material { finish: Finish::Foliage, ..Material::matt(grass(random).colour * 0.8, 1.0) };
    scene.add_ball(foot + Vec3::Y * 0.62 * height, vec3(0.55, 0.76, 0.55) * height, leaves);
}
