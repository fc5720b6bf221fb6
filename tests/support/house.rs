//! A two-room house of known dimensions, captured badly.
//!
//! The floor is at y = 0 and runs from x = −`WEST` to `EAST`, and from z = −`half_depth` to `half_depth`. A partition
//! at x = 0 has a 0.9 m door at z = 0. The west room has a table and a 0.3 m hole in its floor; in the east room, four
//! 0.17 m steps rise along the south wall to a landing.

use enfilade_messages::splat::Splat;
use fastrand::Rng;
use glam::{Quat, Vec3, vec3};

pub const WEST: f32 = 4.5;
pub const EAST: f32 = 4.0;
pub const HOLE: Vec3 = vec3(-1.5, 0.0, 0.0);
pub const LANDING_HEIGHT: f32 = 4.0 * 0.17;

#[derive(Clone, Copy, Debug)]
pub struct House {
    pub seed: u64,
    pub half_depth: f32,
    pub height: f32,
    pub has_ceiling: bool,
    pub has_sky: bool,
    /// The distance between splats, and how far they stray from their surface.
    pub spacing: f32,
    pub noise: f32,
    pub has_round_splats: bool,
    pub floaters: usize,
}

impl House {
    pub fn random(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        Self {
            seed,
            half_depth: between(&mut random, 2.0, 3.2),
            height: between(&mut random, 2.6, 3.3),
            has_ceiling: random.bool(),
            has_sky: random.bool(),
            spacing: between(&mut random, 0.045, 0.08),
            noise: between(&mut random, 0.003, 0.02),
            has_round_splats: random.u8(..4) == 0,
            floaters: random.usize(100..900),
        }
    }

    pub fn splats(&self) -> Vec<Splat> {
        let mut scan = Scan { house: self, random: Rng::with_seed(self.seed), splats: Vec::new() };
        let depth = self.half_depth;
        let height = self.height;
        scan.cuboid(vec3(-WEST, 0.0, -depth), vec3(EAST, height, depth), |at| {
            (at - HOLE).abs().cmplt(Vec3::splat(0.15)).all() || (!self.has_ceiling && at.y == height)
        });
        scan.face(vec3(0.0, 0.0, -depth), Vec3::Y * height, Vec3::Z * 2.0 * depth, &|at| {
            at.z.abs() < 0.45 && at.y < 2.05
        });
        scan.cuboid(vec3(-4.0, 0.7, 0.9), vec3(-2.6, 0.75, 1.7), |_| false);
        for (x, z) in [(-3.95, 0.95), (-3.95, 1.6), (-2.7, 0.95), (-2.7, 1.6)] {
            scan.cuboid(vec3(x, 0.0, z), vec3(x + 0.06, 0.7, z + 0.06), |_| false);
        }
        for step in [0.0, 1.0, 2.0, 3.0] {
            let near = vec3(1.6 + 0.28 * step, 0.17 * step, -depth);
            let is_covered = |at: Vec3| at.y == near.y || (step < 3.0 && at.y == near.y + 0.17 && at.x > near.x + 0.28);
            scan.cuboid(near, vec3(EAST, near.y + 0.17, 1.2 - depth), is_covered);
        }
        for _ in 0..self.floaters {
            let position = vec3(
                scan.between(-WEST - 2.0, EAST + 2.0),
                scan.between(-1.0, height + 1.0),
                scan.between(-depth - 2.0, depth + 2.0),
            );
            let size = scan.between(0.01, 0.12);
            let opacity = scan.between(0.05, 0.95);
            scan.splats.push(Splat { position, scale: Vec3::splat(size), opacity, ..Splat::default() });
        }
        for _ in 0..if self.has_sky { 5000 } else { 0 } {
            let position = vec3(scan.normal(), scan.normal(), scan.normal()).normalize() * 240.0;
            scan.splats.push(Splat {
                position,
                scale: Vec3::splat(8.0),
                opacity: 0.99,
                dc: Splat::dc_of(vec3(0.5, 0.7, 1.0)),
                ..Splat::default()
            });
        }
        scan.splats
    }
}

/// Any rotation, with none likelier than another.
pub fn any_rotation(random: &mut Rng) -> Quat {
    Quat::from_array([(); 4].map(|()| normal(random))).normalize()
}

/// Splats turned, scaled and then moved.
pub fn moved(splats: &[Splat], rotation: Quat, scale: f32, offset: Vec3) -> Vec<Splat> {
    let one = |splat: &Splat| Splat {
        position: rotation * splat.position * scale + offset,
        scale: splat.scale * scale,
        rotation: rotation * splat.rotation,
        ..*splat
    };
    splats.iter().map(one).collect()
}

pub fn between(random: &mut Rng, least: f32, most: f32) -> f32 {
    least + (most - least) * random.f32()
}

pub fn normal(random: &mut Rng) -> f32 {
    (0..12).map(|_| random.f32()).sum::<f32>() - 6.0
}

struct Scan<'a> {
    house: &'a House,
    random: Rng,
    splats: Vec<Splat>,
}

impl Scan<'_> {
    fn between(&mut self, least: f32, most: f32) -> f32 {
        between(&mut self.random, least, most)
    }

    fn normal(&mut self) -> f32 {
        normal(&mut self.random)
    }

    fn cuboid(&mut self, min: Vec3, max: Vec3, is_missing: impl Fn(Vec3) -> bool) {
        for axis in 0..3 {
            let [u, v] = [1, 2].map(|turn| Vec3::AXES[(axis + turn) % 3] * (max - min));
            let mut far = min;
            far[axis] = max[axis];
            for corner in [min, far] {
                self.face(corner, u, v, &is_missing);
            }
        }
    }

    fn face(&mut self, corner: Vec3, u: Vec3, v: Vec3, is_missing: &dyn Fn(Vec3) -> bool) {
        let House { spacing, noise, has_round_splats, .. } = *self.house;
        let normal = u.cross(v).normalize();
        let [columns, rows] = [u, v].map(|side| (side.length() / spacing).ceil());
        let tint = vec3(self.between(0.2, 0.9), self.between(0.2, 0.9), self.between(0.2, 0.9));
        for (column, row) in
            (0..columns as u32).flat_map(|column| (0..rows as u32).map(move |row| (column as f32, row as f32)))
        {
            let at =
                corner + u * (column + self.between(0.1, 0.9)) / columns + v * (row + self.between(0.1, 0.9)) / rows;
            let wobble = vec3(self.normal(), self.normal(), self.normal()) * 0.1;
            let width = spacing * self.between(0.5, 0.8);
            let splat = Splat {
                position: at + normal * self.normal() * noise,
                scale: vec3(width, width, if has_round_splats { width } else { 0.004 }),
                rotation: Quat::from_rotation_arc(Vec3::Z, (normal + wobble).normalize()),
                opacity: self.between(0.6, 0.98),
                dc: Splat::dc_of(tint * (0.85 + 0.15 * (at * 5.0).element_sum().sin())),
            };
            self.splats.extend((!is_missing(at)).then_some(splat));
        }
    }
}
