//! One house, cut into two overlapping scans in unrelated frames, against the uncut house.
//!
//! Each comparison prints its figure; run with `--nocapture` to see them.

use enfilade_messages::splat::Splat;
use glam::{DAffine3, DMat4, DQuat, DVec3, EulerRot, Vec3, dvec3};
use serde_json::{Value, json};

use crate::support::house::{House, any_rotation, moved};
use crate::support::plan::{route, strides};
use crate::support::{Product, ply, read_picture};

/// How far each scan reaches into the other's room.
const OVERLAP: f32 = 1.0;

struct Cut {
    product: Product,
    /// Where the house lies in the frames of `west` and `east`.
    frames: [DAffine3; 2],
}

/// Writes `whole.json`, `west.json` and `east.json`. What only a scan has is told whether it is the west one.
fn cut(house: &House, door: [f64; 3], only_in_scan: impl Fn(bool) -> Vec<Splat>) -> Cut {
    let product = Product::new();
    let splats = house.splats();
    let mut random = fastrand::Rng::with_seed(house.seed);
    product.write("whole.ply", ply::splats(&splats, DVec3::ZERO));
    product.write("whole.json", json!({ "baseLayer": { "splat": { "url": "whole.ply" } } }).to_string());
    let files =
        [(); 2].map(|()| (any_rotation(&mut random), 0.2 + 5.0 * random.f32(), Vec3::splat(9.0 * random.f32())));
    let file_from_house = files.map(|(turn, scale, offset)| {
        DAffine3::from_scale_rotation_translation(
            DVec3::splat(scale.into()),
            turn.as_dquat().normalize(),
            offset.as_dvec3(),
        )
    });
    let yaws = [0.0, 360.0 * random.f64()];
    let frames = [(0, DVec3::ZERO), (1, dvec3(40.0, -3.0, 7.0))].map(|(side, offset)| {
        DAffine3::from_rotation_translation(DQuat::from_rotation_y(yaws[side].to_radians()), offset)
    });
    for (side, name, other, sign) in [(0, "west", "east", -1.0), (1, "east", "west", 1.0)] {
        let mut scan: Vec<Splat> = splats.iter().filter(|splat| sign * splat.position.x > -OVERLAP).copied().collect();
        // Both scans see all of the sky.
        scan.extend(splats.iter().filter(|splat| splat.scale.x > 1.0 && sign * splat.position.x <= -OVERLAP));
        scan.extend(only_in_scan(side == 0));
        let (turn, scale, offset) = files[side];
        let sign = f64::from(sign);
        product.write(&format!("{name}.ply"), ply::splats(&moved(&scan, turn, scale, offset), DVec3::ZERO));
        let (scale, turn, position) = (frames[side] * file_from_house[side].inverse()).to_scale_rotation_translation();
        let matrix = DMat4::from(file_from_house[1 - side] * file_from_house[side].inverse()).to_cols_array();
        let at = |x: f64, y: f64| frames[side].transform_point3(dvec3(x, y, 0.0));
        let space = json!({ "baseLayer": {
            "splat": { "url": format!("{name}.ply") },
            "transform": { "position": position, "rotation": DVec3::from(turn.to_euler(EulerRot::XYZ)).map(f64::to_degrees), "scale": scale.x },
            "spawnPoint": { "position": at(sign, 0.0), "yaw": yaws[side] - sign * 90.0 },
            "connectors": [{
                "id": "door",
                "transform": { "position": at(0.0, door[1] / 2.0), "rotation": [0, yaws[side] + sign * 90.0, 0], "scale": door },
                "connectorInfo": { "to": [{ "type": "seamless", "spaceId": other, "connectorId": "door", "transform": matrix }] },
            }],
        } });
        product.write(&format!("{name}.json"), space.to_string());
    }
    Cut { product, frames }
}

impl Cut {
    /// How like the whole house a view from inside one scan is, in decibels.
    fn likeness(&self, eye: DVec3, target: DVec3, backend: &str) -> f64 {
        let draw = |space: &str, frame: DAffine3| {
            let [eye, target] =
                [eye, target].map(|point| frame.transform_point3(point)).map(|p| format!("{},{},{}", p.x, p.y, p.z));
            let args = ["render", space, "-o", "view.png", "--size", "320x200", "--eye", &eye, "--target", &target];
            self.product.run(&[&args[..], &["--backend", backend]].concat()).succeeded();
            read_picture(self.product.path("view.png"))
        };
        let side = usize::from(eye.x > 0.0);
        draw(["west.json", "east.json"][side], self.frames[side]).psnr(&draw("whole.json", DAffine3::IDENTITY))
    }
}

fn house(seed: u64) -> House {
    House { floaters: 0, ..House::random(seed) }
}

#[test]
fn a_cut_house_looks_whole_from_both_sides_of_the_door() {
    for (seed, door, backend) in [
        (1, [1.2, 2.2, 1.0], "gpu"),
        (2, [0.9, 2.05, 0.2], "gpu"),
        (3, [1.2, 2.2, 1.0], "cpu"),
        (5, [4.0, 2.6, 2.0], "gpu"),
    ] {
        let cut = cut(&house(seed), door, |_| Vec::new());
        for (eye, target) in [
            (dvec3(-2.5, 1.6, 0.0), dvec3(0.0, 1.2, 0.0)),
            (dvec3(-0.8, 1.6, -0.9), dvec3(0.0, 1.0, 0.0)),
            (dvec3(2.5, 1.6, 0.5), dvec3(0.0, 1.2, 0.0)),
            (dvec3(0.02, 1.6, 0.1), dvec3(-0.5, 1.0, 2.0)),
        ] {
            let psnr = cut.likeness(eye, target, backend);
            println!("house {seed} on the {backend} from {eye}: {psnr:.1} dB");
            assert!(psnr >= 30.0, "house {seed} from {eye}: {psnr:.1} dB");
        }
    }
}

#[test]
fn what_a_scan_has_beyond_the_door_is_clipped_and_a_door_scanned_shut_is_opened() {
    let junk = |is_west: bool| {
        let red = Splat { scale: Vec3::splat(0.03), opacity: 0.99, dc: Splat::dc_of(Vec3::X), ..Splat::default() };
        let sheet = |x: f32| {
            (0..18 * 41).map(move |i| Vec3::new(x, (i / 18) as f32 * 0.05 + 0.1, (i % 18) as f32 * 0.04 - 0.34))
        };
        let depths = if is_west { [0.015, 0.8] } else { [-0.9, -0.6] };
        let sheets = sheet(depths[0]).chain(sheet(depths[1])).chain(sheet(-0.015).filter(|_| is_west));
        sheets.filter(|at| at.y < 1.95).map(|position| Splat { position, ..red }).collect()
    };
    let cut = cut(&house(1), [1.2, 2.2, 1.0], junk);
    for eye in [dvec3(-2.0, 1.6, 0.0), dvec3(2.0, 1.6, 0.0)] {
        let psnr = cut.likeness(eye, dvec3(0.0, 1.2, 0.0), "gpu");
        println!("with a leaf and junk, from {eye}: {psnr:.1} dB");
        assert!(psnr >= 30.0, "from {eye}: {psnr:.1} dB");
    }
    assert_eq!(route(&cut.product.walk("west.json", json!([{ "walk": 0.7 }]), &[])), ["east"]);
}

#[test]
fn the_frames_either_side_of_a_crossing_differ_no_more_than_their_neighbours() {
    let Cut { product, .. } = cut(&house(4), [1.2, 2.2, 1.0], |_| Vec::new());
    for (target, turn) in [("west.json", 0.0_f64), ("east.json", 60.0), ("west.json", 180.0)] {
        // Straight at the door, with the head turned.
        let (right, forward) = turn.to_radians().sin_cos();
        let stride = |ticks: u32| json!({ "move": { "forward": 2.5 * forward, "right": 2.5 * right, "ticks": ticks } });
        let shoot = |frame: usize| [stride(1), json!({ "screenshot": format!("{frame}.png"), "size": [240, 150] })];
        let steps =
            [json!({ "move": { "turn": turn, "ticks": 60 } }), stride(18)].into_iter().chain((0..12).flat_map(shoot));
        let run = product.walk(target, Value::from_iter(steps), &[]);
        let spaces: Vec<&Value> =
            run["steps"].as_array().unwrap()[3..].iter().step_by(2).map(|step| &step["space"]).collect();
        let seam = spaces.windows(2).position(|pair| pair[0] != pair[1]).expect("the door is crossed");
        let frames = Vec::from_iter((0..12).map(|frame| read_picture(product.path(&format!("{frame}.png")))));
        let mut likenesses = Vec::from_iter(frames.windows(2).map(|pair| pair[0].psnr(&pair[1])));
        let at_seam = likenesses.remove(seam);
        println!("{target}, head turned {turn}°: {at_seam:.1} dB at the seam, and {likenesses:.1?} round it");
        assert!(likenesses.iter().any(|&other| at_seam >= other), "{at_seam:.1} dB against {likenesses:.1?}");
    }
}

#[test]
fn strides_are_even_over_generated_floors_and_the_way_back_is_exact() {
    for seed in 1..=6 {
        let Cut { product, .. } = cut(&House::random(seed), [1.2, 2.2, 0.1 * seed as f64], |_| Vec::new());
        let (run, trace) =
            product.trace("west.json", json!([{ "walk": 0.8 }, { "move": { "forward": -2.5, "ticks": 48 } }]));
        let (least, most) = strides(&trace);
        println!("house {seed}: strides of {least:.3} to {most:.3} times the usual");
        assert_eq!(route(&run), ["east", "west"]);
        assert!(least > 0.99 && most <= 1.2 && trace[0].distance(trace[96]) < 0.03, "house {seed}: {least} to {most}");
    }
}
