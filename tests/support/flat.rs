//! A furnished flat of rooms in a row, which can be scanned again and again. No two scans have a splat in common.
//!
//! Its floor is at y = 0, and runs from x = 0 to its length and from z = 0 to its depth. Each partition has two faces and
//! a door, and the way along the doors is kept clear.

use enfilade_messages::splat::Splat;
use fastrand::Rng;
use glam::{Quat, Vec3, vec3};

use super::house::{between, normal};

const WALL: f32 = 0.12;
const DOOR: (f32, f32) = (0.95, 2.05);

/// How its surfaces are coloured.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Finish {
    /// Each thing has a colour, and blotches of its own.
    Mottled,
    /// Each thing has one colour, and all the walls have the same.
    Painted,
    /// All is one grey, so only its shape tells anything.
    Grey,
}

pub struct Flat {
    pub size: Vec3,
    /// The middle of each door's sill.
    pub doors: Vec<Vec3>,
    finish: Finish,
    faces: Vec<Face>,
}

/// A rectangle: a corner and two sides.
struct Face([Vec3; 3], Vec3);

/// How a scan is taken.
#[derive(Clone, Copy, Debug)]
pub struct Scanner {
    pub seed: u64,
    /// The usual distance between splats, and how far they stray from their surface.
    pub spacing: f32,
    pub noise: f32,
    /// How many floaters there are for each splat.
    pub floaters: f32,
    pub has_round_splats: bool,
    /// What colours are multiplied by.
    pub gain: Vec3,
}

impl Scanner {
    pub fn random(seed: u64) -> Self {
        let random = &mut Rng::with_seed(seed);
        let spacing = between(random, 0.03, 0.055);
        let noise = between(random, 0.003, 0.015);
        let floaters = between(random, 0.005, 0.04);
        let has_round_splats = random.u8(..4) == 0;
        Self { seed, spacing, noise, floaters, has_round_splats, gain: Vec3::ONE }
    }
}

impl Flat {
    /// With so many `things` in each room, and half as many pictures.
    pub fn new(seed: u64, rooms: usize, things: usize, finish: Finish) -> Self {
        let random = &mut Rng::with_seed(seed);
        let height = between(random, 2.5, 3.1);
        let depth = between(random, 3.8, 5.5);
        let has_ceiling = random.u8(..3) > 0;
        let lane = between(random, 1.3, depth - 1.3);
        let paint = tint(random) * 0.3 + 0.6;
        let mut flat = Self { size: vec3(-WALL, height, depth), doors: Vec::new(), finish, faces: Vec::new() };
        let ground = tint(random) * 0.6;
        for room in 0..rooms {
            let west = flat.size.x + WALL;
            let width = between(random, 3.6, 5.5);
            let corner = Vec3::X * west;
            let along = Vec3::X * width;
            let up = Vec3::Y * height;
            let across = Vec3::Z * depth;
            flat.size.x = west + width;
            flat.faces.push(Face([corner, along, across], ground));
            flat.faces.extend(has_ceiling.then_some(Face([corner + up, along, across], Vec3::splat(0.9))));
            flat.faces.extend([corner, corner + across].map(|corner| Face([corner, along, up], paint)));
            for (end, has_door) in [(corner, room > 0), (corner + along, room + 1 < rooms)] {
                let (before, after) = if has_door { (lane - DOOR.0 / 2.0, lane + DOOR.0 / 2.0) } else { (lane, lane) };
                let lintel = [end + vec3(0.0, DOOR.1, before), up - Vec3::Y * DOOR.1, Vec3::Z * (after - before)];
                let sides = [[end, up, Vec3::Z * before], [end + Vec3::Z * after, up, Vec3::Z * (depth - after)]];
                flat.faces.extend(sides.into_iter().chain([lintel]).map(|face| Face(face, paint)));
            }
            if room > 0 {
                let jamb = vec3(west - WALL, 0.0, lane - DOOR.0 / 2.0);
                flat.doors.push(vec3(west - WALL / 2.0, 0.0, lane));
                flat.faces.push(Face([jamb, Vec3::X * WALL, Vec3::Z * DOOR.0], ground));
                flat.faces.extend(
                    [jamb, jamb + Vec3::Z * DOOR.0].map(|it| Face([it, Vec3::X * WALL, Vec3::Y * DOOR.1], paint)),
                );
            }
            for thing in 0..things + things / 2 {
                let is_picture = thing >= things;
                let size = match is_picture {
                    true => vec3(between(random, 0.4, 1.2), between(random, 0.4, 0.9), 0.03),
                    false => vec3(between(random, 0.4, 1.4), between(random, 0.35, 1.6), between(random, 0.3, 0.6)),
                };
                let is_north = random.bool();
                let x = between(random, west + 0.1, west + width - size.x - 0.1);
                let room = if is_north { depth - lane } else { lane } - 0.7 - size.z;
                let out = if is_picture || random.bool() { 0.0 } else { between(random, 0.0, room) };
                let y = if is_picture { between(random, 1.0, 1.5) } else { 0.0 };
                flat.add_box(vec3(x, y, if is_north { depth - out - size.z } else { out }), size, tint(random));
            }
        }
        flat
    }

    fn add_box(&mut self, least: Vec3, size: Vec3, colour: Vec3) {
        let [x, y, z] = Vec3::AXES.map(|axis| axis * size);
        let faces = [[least + y, x, z], [least, x, y], [least + z, x, y], [least, y, z], [least + x, y, z]];
        self.faces.extend(faces.map(|face| Face(face, colour)));
    }

    /// A scan of as much as `is_seen`. Its floaters come last.
    pub fn scan(&self, scanner: Scanner, is_seen: impl Fn(Vec3) -> bool) -> Vec<Splat> {
        let random = &mut Rng::with_seed(scanner.seed);
        let mut splats = Vec::new();
        for &Face([corner, u, v], colour) in &self.faces {
            let facing = u.cross(v).normalize_or_zero();
            for _ in 0..(u.cross(v).length() / scanner.spacing.powi(2)) as usize {
                let at = corner + u * random.f32() + v * random.f32();
                let width = scanner.spacing * between(random, 0.6, 0.9);
                if is_seen(at) {
                    let wobble = jitter(random) * 0.1;
                    let speckle = jitter(random) * 0.025;
                    splats.push(Splat {
                        position: at + facing * normal(random) * scanner.noise,
                        scale: vec3(width, width, if scanner.has_round_splats { width } else { 0.004 }),
                        rotation: Quat::from_rotation_arc(Vec3::Z, (facing + wobble).normalize()),
                        opacity: between(random, 0.6, 0.98),
                        dc: Splat::dc_of((self.colour_at(at, colour) + speckle) * scanner.gain),
                    });
                }
            }
        }
        for _ in 0..(splats.len() as f32 * scanner.floaters) as usize {
            let position = splats[random.usize(..splats.len())].position + jitter(random) * 0.8;
            let scale = Vec3::splat(between(random, 0.01, 0.06));
            let opacity = between(random, 0.05, 0.9);
            splats.push(Splat { position, scale, opacity, dc: Splat::dc_of(tint(random)), ..Splat::default() });
        }
        splats
    }

    fn colour_at(&self, at: Vec3, colour: Vec3) -> Vec3 {
        // The sizes of the flat itself make its blotches unlike any other flat's.
        let blotch = |k: f32| (at.dot((self.size * k * 7.0).sin() * (2.0 + k)) + k * self.size.x).sin();
        match self.finish {
            Finish::Mottled => colour * (1.0 + 0.04 * (1..=8).map(|k| blotch(k as f32)).sum::<f32>()),
            Finish::Painted => colour,
            Finish::Grey => Vec3::splat(0.6),
        }
    }
}

fn tint(random: &mut Rng) -> Vec3 {
    [(); 3].map(|()| between(random, 0.1, 0.9)).into()
}

fn jitter(random: &mut Rng) -> Vec3 {
    [(); 3].map(|()| normal(random)).into()
}
