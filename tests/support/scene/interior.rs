//! Furnished rooms in a row along X, from the origin. The way through their doors, along the middle, is kept clear.

use fastrand::Rng;
use glam::{Quat, Vec3, vec3};

use super::{Finish, Material, Scene, Viewpoint, any_yaw, between, chance, outdoors};

const WALL: f32 = 0.12;
const DOOR_HEIGHT: f32 = 2.05;

#[derive(Clone, Copy, Debug)]
pub struct Interior {
    pub seed: u64,
    pub rooms: u8,
    /// The inside of each room.
    pub room_size: Vec3,
    pub door_width: f32,
    pub things_per_room: u8,
    pub has_ceiling: bool,
    /// How far a border of the ceiling hangs below the rest; 0 if it is flat.
    pub ceiling_drop: f32,
    /// How far below the floor the ground is, which the windows show; none if there are no windows.
    pub backdrop_depth: Option<f32>,
    /// Whether a roof juts out over the windows.
    pub has_canopy: bool,
    pub has_mirror: bool,
    pub has_glossy_floor: bool,
    /// How many lamps, beams and ducts hang from each ceiling.
    pub fittings_per_room: u8,
    /// Whether counters and cupboards run along the walls of the first room.
    pub is_kitchen: bool,
    /// The height above which nothing was captured.
    pub captured_up_to: f32,
    /// Whether the cameras looked only at one corner of the first room.
    pub is_partial: bool,
}

impl Interior {
    /// Two plain, closed rooms.
    pub fn plain(seed: u64) -> Self {
        Self {
            seed,
            rooms: 2,
            room_size: vec3(4.6, 2.7, 4.2),
            door_width: 0.9,
            things_per_room: 6,
            has_ceiling: true,
            ceiling_drop: 0.0,
            backdrop_depth: None,
            has_canopy: false,
            has_mirror: false,
            has_glossy_floor: false,
            fittings_per_room: 0,
            is_kitchen: false,
            captured_up_to: f32::INFINITY,
            is_partial: false,
        }
    }

    pub fn random(random: &mut Rng) -> Self {
        let height = if chance(random, 0.85) { between(random, 2.35..3.3) } else { between(random, 3.3..7.0) };
        let size = if chance(random, 0.75) { 2.6..6.0 } else { 3.0..12.0 };
        Self {
            seed: random.u64(..),
            rooms: [1, 1, 2, 2, 3, 4][random.usize(..6)],
            room_size: vec3(between(random, size.clone()), height, between(random, size)),
            door_width: between(random, 0.75..1.1),
            things_per_room: random.u8(1..11),
            has_ceiling: chance(random, 0.8),
            ceiling_drop: if chance(random, 0.4) { between(random, 0.1..0.6).min(height - 2.15) } else { 0.0 },
            backdrop_depth: chance(random, 0.4).then(|| [0.2, 3.0, 6.0, 15.0][random.usize(..4)]),
            has_canopy: chance(random, 0.3),
            has_mirror: chance(random, 0.2),
            has_glossy_floor: chance(random, 0.12),
            fittings_per_room: if random.bool() { random.u8(1..6) } else { 0 },
            is_kitchen: chance(random, 0.25),
            captured_up_to: if chance(random, 0.2) { between(random, 1.3..2.3) } else { f32::INFINITY },
            is_partial: chance(random, 0.22),
        }
    }

    /// The middle of a room's floor.
    pub fn middle_of(&self, room: u8) -> Vec3 {
        self.corner_of(room) + self.room_size.with_y(0.0) / 2.0
    }

    pub fn scene(&self) -> Scene {
        let random = &mut Rng::with_seed(self.seed);
        let mut scene = Scene { has_sky: self.backdrop_depth.is_some() && random.bool(), ..Scene::default() };
        let finish = if self.has_glossy_floor { Finish::Glossy } else { Finish::Matt };
        let floor = Material { finish, ..Material::any(random) };
        let paint = Material::matt(Material::any(random).colour * 0.4 + 0.5, between(random, 0.0..0.3));
        let white = Material::matt(paint.colour.lerp(Vec3::splat(0.9), 0.7), 0.05);
        let ceiling = if chance(random, 0.7) { white } else { Material::any(random) };
        let end = self.corner_of(self.rooms) + self.room_size.with_x(0.0);
        scene.add_box(Vec3::splat(-WALL), end.with_y(0.0) + Vec3::Z * WALL, floor);
        for room in 0..self.rooms {
            self.add_walls(&mut scene, room, paint);
            if self.has_ceiling {
                self.add_ceiling(&mut scene, room, ceiling);
                for _ in 0..self.fittings_per_room {
                    self.add_fitting(&mut scene, room, random);
                }
            }
            for _ in 0..self.things_per_room {
                self.add_thing(&mut scene, room, random);
            }
            self.add_viewpoints(&mut scene, room, random);
        }
        if self.is_kitchen {
            self.add_kitchen(&mut scene, random);
        }
        scene.crop = Some([Vec3::NEG_INFINITY, Vec3::INFINITY.with_y(self.captured_up_to)]);
        if self.has_mirror {
            let mirror = Material { finish: Finish::Mirror, ..paint };
            scene.add_box(vec3(0.4, 0.3, 0.0), vec3(1.8, 2.0, 0.02), mirror);
        }
        if let Some(depth) = self.backdrop_depth {
            scene.add_box(vec3(-60.0, -depth - 1.0, -60.0), vec3(60.0, -depth, 60.0), outdoors::grass(random));
            for _ in 0..8 {
                let foot = vec3(between(random, -15.0..25.0), -depth, end.z + between(random, 8.0..30.0));
                outdoors::add_tree(&mut scene, foot, random);
            }
            if self.has_canopy {
                scene.add_box(end.with_x(-1.0), end + vec3(1.0, 0.2, 3.5), paint);
            }
        }
        scene
    }

    fn corner_of(&self, room: u8) -> Vec3 {
        Vec3::X * f32::from(room) * (self.room_size.x + WALL)
    }

    fn add_walls(&self, scene: &mut Scene, room: u8, paint: Material) {
        let corner = self.corner_of(room);
        let Vec3 { x: width, y: height, z: depth } = self.room_size;
        let mut add = |least: Vec3, most: Vec3| scene.add_box(corner + least, corner + most, paint);
        add(vec3(-WALL, 0.0, -WALL), vec3(width + WALL, height, 0.0));
        if room == 0 {
            add(vec3(-WALL, 0.0, 0.0), vec3(0.0, height, depth));
        }

        let half_door = if room + 1 < self.rooms { self.door_width / 2.0 } else { 0.0 };
        add(vec3(width, 0.0, 0.0), vec3(width + WALL, height, depth / 2.0 - half_door));
        add(vec3(width, 0.0, depth / 2.0 + half_door), vec3(width + WALL, height, depth));
        add(vec3(width, DOOR_HEIGHT, 0.0), vec3(width + WALL, height, depth));

        let half_window = if self.backdrop_depth.is_some() { 0.3 * width } else { 0.0 };
        add(vec3(-WALL, 0.0, depth), vec3(width / 2.0 - half_window, height, depth + WALL));
        add(vec3(width / 2.0 + half_window, 0.0, depth), vec3(width + WALL, height, depth + WALL));
        add(vec3(0.0, 0.0, depth), vec3(width, 0.9, depth + WALL));
        add(vec3(0.0, 2.2, depth), vec3(width, height, depth + WALL));
    }

    fn add_ceiling(&self, scene: &mut Scene, room: u8, paint: Material) {
        let least = self.corner_of(room) + Vec3::Y * self.room_size.y;
        let most = self.corner_of(room) + self.room_size;
        scene.add_box(least - vec3(WALL, 0.0, WALL), most + WALL, paint);
        let dropped = least - Vec3::Y * self.ceiling_drop;
        scene.add_box(dropped, most.with_z(0.3 * most.z), paint);
        scene.add_box(dropped, most.with_x(least.x + 0.6), paint);
        scene.add_box(dropped.with_z(most.z - 0.5), most, paint);
    }

    fn add_fitting(&self, scene: &mut Scene, room: u8, random: &mut Rng) {
        let anchor = self.corner_of(room) + self.room_size * vec3(random.f32(), 1.0, random.f32());
        let drop = between(random, 0.05..0.2) * self.room_size.y;
        let material = Material::any(random);
        if random.bool() {
            scene.add_ball(anchor - Vec3::Y * drop, Vec3::splat(between(random, 0.15..0.5)), material);
        } else {
            let least = (anchor - Vec3::Y * drop.min(self.room_size.y - DOOR_HEIGHT)).with_z(0.0);
            scene.add_box(least, vec3(anchor.x + 0.25, anchor.y, self.room_size.z), material);
        }
    }

    fn add_kitchen(&self, scene: &mut Scene, random: &mut Rng) {
        let Vec3 { x: width, z: depth, .. } = self.room_size;
        let [doors, worktop] = [(); 2].map(|()| Material::any(random));
        let runs = [
            [Vec3::ZERO, vec3(width, 0.0, 0.6)],
            [Vec3::ZERO, vec3(0.6, 0.0, depth)],
            [Vec3::Z * (depth - 0.6), vec3(width, 0.0, depth)],
        ];
        for [from, to] in &runs[..random.usize(1..=3)] {
            scene.add_box(*from, to.with_y(0.86), doors);
            scene.add_box(from.with_y(0.86), to.with_y(0.9), worktop);
            for _ in 0..6 {
                let foot = from + (to - from) * vec3(random.f32(), 0.0, random.f32());
                scene.add_ball(foot.with_y(1.0), vec3(0.2, between(random, 0.2..0.5), 0.2), Material::any(random));
            }
        }
        if random.bool() {
            scene.add_box(Vec3::Y * 1.45, vec3(width, 2.2, 0.35), doors);
        }
    }

    /// Adds a piece of furniture on one side or the other of the clear way.
    fn add_thing(&self, scene: &mut Scene, room: u8, random: &mut Rng) {
        let material = Material::any(random);
        let kind = random.u8(..8);
        let height = match kind {
            0 | 1 => between(random, 0.72..0.78),
            2 => between(random, 0.86..0.94),
            3 | 4 => between(random, 0.38..0.62),
            5 => between(random, 1.1..2.1),
            _ => between(random, 0.3..1.2),
        };
        let free_depth = self.room_size.z / 2.0 - 0.6;
        let size = vec3(between(random, 0.5..2.0), height, between(random, 0.4..1.3).min(free_depth));
        let gap = if random.bool() { 0.0 } else { between(random, 0.0..free_depth - size.z) };
        let z = if random.bool() { gap + size.z / 2.0 } else { self.room_size.z - gap - size.z / 2.0 };
        let foot = self.corner_of(room) + vec3(between(random, size.x / 2.0..self.room_size.x - size.x / 2.0), 0.0, z);
        let centre = foot + Vec3::Y * height / 2.0;
        match kind {
            0 | 1 => {
                scene.add_table(foot, size, Quat::IDENTITY, material);
                scene.add_ball(foot.with_y(height + 0.1), Vec3::splat(0.25), Material::any(random));
                let chair = foot + vec3(0.0, 0.45, between(random, -0.3..0.3));
                scene.add_turned_box(chair, vec3(0.42, 0.9, 0.06), any_yaw(random), Material::any(random));
            }
            6 => scene.add_ball(centre, size.with_x(size.z), Material { finish: Finish::Foliage, ..material }),
            7 => scene.add_turned_box(centre, vec3(0.4, height, 0.3), any_yaw(random), material),
            _ => scene.add_turned_box(centre, size, Quat::IDENTITY, material),
        }
        if kind == 2 && gap == 0.0 && random.bool() {
            scene.add_turned_box(foot.with_y(1.85), size.with_y(0.7), Quat::IDENTITY, material);
        }
    }

    fn add_viewpoints(&self, scene: &mut Scene, room: u8, random: &mut Rng) {
        let towards_corner = vec3(1.0, between(random, -0.7..-0.1), between(random, -1.5..1.5));
        for along in [-0.35, -0.1, 0.1, 0.35] {
            let offset = vec3(along * self.room_size.x, between(random, 1.3..1.7), between(random, -0.5..0.5));
            let eye = self.middle_of(room) + offset;
            if !self.is_partial {
                scene.viewpoints.push(Viewpoint::all_round(eye));
            } else if room == 0 {
                scene.viewpoints.push(Viewpoint { eye, forward: towards_corner, half_angle_degrees: 55.0 });
            }
        }
    }
}
