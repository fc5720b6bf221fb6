//! Up, scale and spawn, on generated scenes that each have something which once misled detection in a real capture.

mod declared;
pub mod doubts;
mod scale;
mod spawn;
mod up;

use enfilade_messages::definition::{BaseLayer, SpaceFile};
use enfilade_messages::splat::Splat;
use glam::{DAffine3, DVec3, Quat, Vec3};
use serde_json::Value;

use crate::support::house::moved;
use crate::support::scene::{Scanner, Scene};
use crate::support::{Product, Ran, ply};

/// The frame that a capture is saved in.
#[derive(Clone, Copy, Debug)]
struct Saved {
    turn: Quat,
    /// How many units of the file make a metre.
    scale: f32,
}

impl Saved {
    /// In metres, with +Y down, as most trainers leave a PLY.
    fn as_usual() -> Self {
        Self::with_up(Vec3::NEG_Y)
    }

    fn with_up(up: Vec3) -> Self {
        Self { turn: Quat::from_rotation_arc(Vec3::Y, up.normalize()) * Quat::from_rotation_y(0.4), scale: 1.0 }
    }

    /// The usual frame, two on other axes, and one on none.
    fn every_way() -> [Self; 4] {
        [Vec3::NEG_Y, Vec3::Y, Vec3::X, Vec3::new(0.5, 0.3, -0.8)].map(Self::with_up)
    }

    fn apply(self, splats: &[Splat]) -> Vec<Splat> {
        moved(splats, self.turn, self.scale, Vec3::ZERO)
    }
}

/// What `init` has made of a capture.
struct Opened {
    product: Product,
    layer: BaseLayer,
    /// The capture's name, and the flags that it was opened with.
    args: Vec<String>,
    space_from_scene: DAffine3,
}

impl Opened {
    fn scene(scene: &Scene, saved: Saved) -> Self {
        Self::splats(&Scanner::clean(1).capture(scene), saved)
    }

    fn splats(splats: &[Splat], saved: Saved) -> Self {
        Self::file(Product::new(), "scan.ply", &ply::splats(&saved.apply(splats), DVec3::ZERO), saved, &[])
    }

    fn points(splats: &[Splat], saved: Saved) -> Self {
        Self::file(Product::new(), "scan.ply", &ply::points(&saved.apply(splats)), saved, &[])
    }

    fn file(product: Product, name: &str, contents: &[u8], saved: Saved, flags: &[&str]) -> Self {
        product.write(name, contents);
        let args = Vec::from_iter([name].iter().chain(flags).map(|arg| (*arg).to_owned()));
        Ran::of(product.command(&["init", "-o", "space.json"]).args(&args)).succeeded();
        let layer = serde_json::from_slice::<SpaceFile>(&product.read("space.json")).unwrap().base_layer;
        let file_from_scene =
            DAffine3::from_quat(saved.turn.as_dquat()) * DAffine3::from_scale(DVec3::splat(saved.scale.into()));
        let space_from_scene = layer.transform.to_affine() * file_from_scene;
        Self { product, layer, args, space_from_scene }
    }

    /// Opens the capture again, for the doubts that `init` reports.
    fn doubts(&self) -> Vec<Value> {
        let mut init = self.product.command(&["init", "-o", "again.json", "--json"]);
        Ran::of(init.args(&self.args)).succeeded().json()["doubts"].as_array().unwrap().clone()
    }

    fn tilt_degrees(&self) -> f64 {
        self.space_from_scene.transform_vector3(DVec3::Y).angle_between(DVec3::Y).to_degrees()
    }

    /// How many metres of the space a true metre has become.
    fn metre(&self) -> f64 {
        self.space_from_scene.transform_vector3(DVec3::Y).length()
    }

    /// The spawn's feet, in the scene's frame.
    #[track_caller]
    fn feet(&self) -> Vec3 {
        let spawn = self.layer.spawn_point.expect("there is nowhere to stand");
        self.space_from_scene.inverse().transform_point3(spawn.position).as_vec3()
    }

    /// The direction that the spawn faces, in the scene's frame.
    fn gaze(&self) -> Vec3 {
        self.space_from_scene.inverse().transform_vector3(self.layer.spawn_point.unwrap().gaze()).normalize().as_vec3()
    }

    fn in_space(&self, point: Vec3) -> DVec3 {
        self.space_from_scene.transform_point3(point.as_dvec3())
    }

    /// Checks that it is upright, at life size, with the spawn on the floor.
    #[track_caller]
    fn assert_right(&self, case: impl std::fmt::Debug) {
        assert!(self.tilt_degrees() < 1.5, "it leans by {}°: {case:?} {:?}", self.tilt_degrees(), self.doubts());
        assert!((self.metre() - 1.0).abs() < 1e-4, "a metre is {}: {case:?}", self.metre());
        assert!(self.feet().y.abs() < 0.1, "the spawn is at {}: {case:?}", self.feet());
    }
}
