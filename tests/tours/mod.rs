//! From scans to a finished tour.

mod aligning;
mod compressing;
#[cfg(target_os = "linux")]
mod editor;
mod joining;
mod packing;
mod routes;

use fastrand::Rng;
use glam::{DAffine3, DVec3, Vec3};
use serde_json::{Value, json};

use crate::support::flat::{Finish, Flat, Scanner};
use crate::support::house::{any_rotation, moved};
use crate::support::{Product, ply, vector};

const ROOMS: [&str; 3] = ["hall", "lounge", "study"];

/// A flat of three rooms, with a scan of each that reaches well into the next. Only the first is in metres.
struct Scans {
    product: Product,
    flat: Flat,
    /// From the flat to each file's frame.
    frames: Vec<DAffine3>,
}

impl Scans {
    fn new(seed: u64) -> Self {
        let product = Product::new();
        let flat = Flat::new(seed, 3, 6, Finish::Mottled);
        let random = &mut Rng::with_seed(seed);
        let walls = [-9.0, flat.doors[0].x, flat.doors[1].x, 99.0];
        let scan = |(room, (scale, gain)): (usize, (f32, f32))| {
            let scanner = Scanner { spacing: 0.05, gain: Vec3::splat(gain), ..Scanner::random(random.u64(..)) };
            let splats = flat.scan(scanner, |at| (walls[room] - 1.5..walls[room + 1] + 1.5).contains(&at.x));
            let turn = any_rotation(random);
            let shift = Vec3::splat(room as f32);
            product.write(
                &format!("scans/{}.ply", ROOMS[room]),
                ply::splats(&moved(&splats, turn, scale, shift), DVec3::ZERO),
            );
            DAffine3::from_scale_rotation_translation(DVec3::splat(scale.into()), turn.as_dquat(), shift.as_dvec3())
        };
        let frames = [(1.0, 1.0), (0.6, 0.75), (1.7, 1.1)].into_iter().enumerate().map(scan).collect();
        Self { product, flat, frames }
    }

    /// From the flat to a room's space frame, as its file now has that.
    fn space_from_flat(&self, room: usize) -> DAffine3 {
        let transform = self.product.tree(&format!("scans/{}.json", ROOMS[room]))["baseLayer"]["transform"].take();
        serde_json::from_value::<enfilade_messages::geometry::Transform>(transform).unwrap().to_affine()
            * self.frames[room]
    }

    /// A script that goes from the first room to the far end of the last of so many, knowing only where the flat's doors are.
    fn end_to_end(&self, rooms: usize) -> Value {
        let go = |room: usize, x: f32| json!({ "goTo": self.space_from_flat(room).transform_point3(self.flat.doors[0].with_x(x).as_dvec3()) });
        let doors = (0..rooms - 1)
            .flat_map(|room| [go(room, self.flat.doors[room].x - 1.0), go(room, self.flat.doors[room].x + 1.0)]);
        let end = self.flat.doors.get(rooms - 1).map_or(self.flat.size.x, |door| door.x) - 0.7;
        [go(0, 0.7)].into_iter().chain(doors).chain([go(rooms - 1, end)]).collect()
    }

    /// Where in the flat a run has ended, if that is in this room.
    fn end_of(&self, run: &Value, room: usize) -> DVec3 {
        assert_eq!(run["space"], ROOMS[room]);
        self.space_from_flat(room).inverse().transform_point3(vector(&run["position"]))
    }
}

impl Product {
    pub fn tree(&self, name: &str) -> Value {
        enfilade_assets::json::parse(&String::from_utf8(self.read(name)).unwrap()).unwrap()
    }

    /// The code of each problem that `check` finds.
    pub fn codes(&self, target: &str) -> Vec<String> {
        let problems = self.run(&["check", target, "--json"]).json()["problems"].take();
        problems.as_array().unwrap().iter().map(|problem| problem["code"].as_str().unwrap().to_owned()).collect()
    }
}
