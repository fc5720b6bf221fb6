//! From a bare capture to a walk, on generated houses whose true shape is known.

use enfilade_messages::definition::SpaceFile;
use glam::{DAffine3, DVec3, Quat, Vec3, Vec3Swizzles, dvec3};
use serde_json::json;

use crate::support::house::{EAST, HOLE, House, LANDING_HEIGHT, WEST, any_rotation, moved};
use crate::support::{Product, events, outcomes, ply, stops, vector};

/// How a house was saved.
#[derive(Clone, Copy, Debug)]
struct Saved {
    rotation: Quat,
    scale: f32,
    offset: DVec3,
    as_points: bool,
}

const AS_BUILT: Saved = Saved { rotation: Quat::IDENTITY, scale: 1.0, offset: DVec3::ZERO, as_points: false };

/// Saves a house, and returns the transform from its true frame to the space that Enfilade makes of it.
fn open(product: &Product, house: &House, saved: Saved) -> (DAffine3, SpaceFile) {
    let splats = moved(&house.splats(), saved.rotation, saved.scale, Vec3::ZERO);
    product.write("house.ply", if saved.as_points { ply::points(&splats) } else { ply::splats(&splats, saved.offset) });
    product.run(&["init", "house.ply", "-o", "house.json"]).succeeded();
    let space: SpaceFile = serde_json::from_slice(&product.read("house.json")).unwrap();
    let file_from_true = DAffine3::from_scale_rotation_translation(
        DVec3::splat(saved.scale.into()),
        saved.rotation.as_dquat(),
        saved.offset,
    );
    (space.base_layer.transform.to_affine() * file_from_true, space)
}

fn check(house: &House, saved: Saved) {
    let product = Product::new();
    let case = format!("{house:?} {saved:?}");
    let (space_from_true, space) = open(&product, house, saved);
    let up = space_from_true.transform_vector3(DVec3::Y);
    assert!(up.angle_between(DVec3::Y).to_degrees() < 1.0, "up is {up}: {case}");
    // A usual unit is taken exactly. Any other is estimated from the door and the ceiling.
    let tolerance = if [1.0, 1000.0].contains(&saved.scale) { 0.01 } else { 0.1 };
    assert!((up.length() - 1.0).abs() < tolerance, "a metre is {}: {case}", up.length());

    let true_from_space = space_from_true.inverse();
    let spawn = true_from_space.transform_point3(space.base_layer.spawn_point.expect(&case).position);
    assert!(spawn.y.abs() < 0.08 && spawn.z.abs() < house.half_depth.into(), "the spawn is at {spawn}: {case}");

    let point = |x: f32, z: f32| space_from_true.transform_point3(dvec3(x.into(), 0.0, z.into()));
    let walk_to = |x, z| json!({ "walkTo": point(x, z).xz(), "timeout": 5 });
    let towards_west_wall = enfilade_messages::geometry::yaw_of(space_from_true.transform_vector3(DVec3::NEG_X));
    let stair_z = 0.6 - house.half_depth;
    let run = product.walk(
        "house.ply",
        json!([
            { "goTo": point(-3.0, 0.0) },
            walk_to(HOLE.x, HOLE.z),
            { "wait": 1 },
            walk_to(0.9, 0.0),
            walk_to(0.9, stair_z),
            walk_to(EAST - 0.8, stair_z),
            walk_to(0.9, stair_z),
            { "goTo": point(-2.5, -1.0) },
            { "face": towards_west_wall },
            { "walk": 10 },
        ]),
        &[],
    );
    let at: Vec<DVec3> = stops(&run).into_iter().map(|stop| true_from_space.transform_point3(stop)).collect();
    let case = format!("{at:.2?} {:?}: {case}", outcomes(&run));
    assert!(outcomes(&run).iter().all(|outcome| ["arrived", "done"].contains(outcome)), "{case}");
    assert!([0, 2, 3, 4, 6, 7, 9].iter().all(|&step| at[step].y.abs() < 0.08), "the floor is off: {case}");
    assert!((at[5].y - f64::from(LANDING_HEIGHT)).abs() < 0.08, "the landing is off: {case}");
    assert!((0.2..0.5).contains(&(at[9].x + f64::from(WEST))), "the wall is off: {case}");
    assert!((at[9].z + 1.0).abs() < 0.1, "the visitor slid: {case}");
    assert!(events(&run, "visitor:respawned").is_empty(), "{case}");
}

/// The seeds to try: these, or as many as `ENFILADE_HOUSES` asks for.
fn seeds(first: u64, count: u64) -> std::ops::Range<u64> {
    first..first + std::env::var("ENFILADE_HOUSES").map_or(count, |count| count.parse().unwrap())
}

#[test]
fn a_house_in_any_orientation_is_levelled_and_walked() {
    for seed in seeds(0, 12) {
        let mut random = fastrand::Rng::with_seed(seed);
        check(&House::random(seed), Saved { rotation: any_rotation(&mut random), ..AS_BUILT });
    }
}

#[test]
fn each_axis_may_be_up_whatever_is_usual_for_the_format() {
    for (seed, up) in seeds(1000, 6).zip(Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]).cycle()) {
        check(&House::random(seed), Saved { rotation: Quat::from_rotation_arc(Vec3::Y, up), ..AS_BUILT });
    }
}

#[test]
fn a_tenth_or_ten_times_the_size_is_rescaled() {
    for (seed, scale) in seeds(2000, 6).zip([0.1, 10.0, 1000.0].into_iter().cycle()) {
        let mut random = fastrand::Rng::with_seed(seed);
        check(&House::random(seed), Saved { rotation: any_rotation(&mut random), scale, ..AS_BUILT });
    }
}

#[test]
fn a_plain_point_cloud_is_walkable() {
    for seed in seeds(3000, 2) {
        let house = House { spacing: 0.03, has_sky: false, ..House::random(seed) };
        check(&house, Saved { rotation: Quat::from_rotation_arc(Vec3::Y, Vec3::Z), as_points: true, ..AS_BUILT });
    }
}

#[test]
fn survey_coordinates_are_walkable() {
    let offset = dvec3(512_345.678, 5_412_345.678, 312.5);
    check(&House::random(4000), Saved { rotation: Quat::from_rotation_arc(Vec3::Y, Vec3::Z), offset, ..AS_BUILT });
}

#[test]
fn a_level_capture_in_metres_is_left_as_it_is_and_a_rescaled_one_says_so() {
    let product = Product::new();
    let (_, space) = open(&product, &House::random(1), Saved { rotation: Quat::from_rotation_y(0.5), ..AS_BUILT });
    assert_eq!(space.base_layer.transform, Default::default());
    assert_eq!(product.json(&["check", "house.ply"])["problems"], json!([]));

    let (space_from_true, _) = open(&product, &House::random(1), Saved { scale: 0.27, ..AS_BUILT });
    let metre = space_from_true.transform_vector3(DVec3::Y).y;
    assert!((0.93..1.07).contains(&metre), "{metre}");
    assert_eq!(product.json(&["check", "house.ply"])["problems"][0]["code"], "W300");
}

#[test]
fn flags_override_what_is_detected() {
    let product = Product::new();
    product.write(
        "house.ply",
        ply::splats(
            &moved(&House::random(2).splats(), Quat::from_rotation_x(std::f32::consts::PI), 0.5, Vec3::ZERO),
            DVec3::ZERO,
        ),
    );
    let run = product.walk("house.ply", json!([{ "wait": 0.5 }]), &["--up", "-y", "--scale", "2", "--spawn=-3,0,-1"]);
    assert!(vector(&run["position"]).abs_diff_eq(dvec3(-3.0, 0.0, -1.0), 0.08), "{}", run["position"]);
}

#[test]
fn a_clear_collider_opens_a_wall() {
    let product = Product::new();
    product.write("house.ply", ply::splats(&House::random(3).splats(), DVec3::ZERO));
    for (colliders, outcome) in [
        (json!([{ "type": "splat" }]), "timeout"),
        (
            json!([{ "type": "splat" }, { "type": "clear", "transform": { "position": [0, 1.05, 1.3], "scale": [1, 2.1, 0.9] } }]),
            "arrived",
        ),
    ] {
        let layer = json!({ "splat": { "url": "house.ply" }, "spawnPoint": { "position": [-1, 0, 1.3] }, "colliders": colliders });
        product.write("house.json", json!({ "baseLayer": layer }).to_string());
        assert_eq!(
            outcomes(&product.walk("house.json", json!([{ "walkTo": [1, 1.3], "timeout": 2 }]), &[])),
            [outcome]
        );
    }
}

#[test]
fn colliders_are_cached_by_content_and_a_damaged_entry_is_made_again() {
    let product = Product::new();
    let file = ply::splats(&House::random(4).splats(), DVec3::ZERO);
    let entries = || {
        Vec::from_iter(
            std::fs::read_dir(product.path("home/cache/colliders")).unwrap().map(|entry| entry.unwrap().path()),
        )
    };
    let hash = |name| product.walk(name, json!([{ "walk": 2 }]), &[])["hash"].clone();
    for name in ["a/house.ply", "b/house.ply"] {
        product.write(name, &file);
    }

    let first = hash("a/house.ply");
    let entry = entries()[0].clone();
    let twin = product.path("twin");
    std::fs::hard_link(&entry, &twin).unwrap();
    assert_eq!((hash("b/house.ply"), entries().len()), (first.clone(), 1));

    // Had the entry been made again, its twin would be another file by now.
    let whole = std::fs::read(&entry).unwrap();
    std::fs::write(&twin, &whole[..whole.len() / 2]).unwrap();
    assert!(std::fs::read(&entry).unwrap() != whole);
    assert_eq!(hash("a/house.ply"), first);
    assert!(std::fs::read(&entry).unwrap() == whole);
}

#[test]
fn a_hall_taller_than_it_is_wide_is_told_by_its_door() {
    for (seed, up) in [(5000, Vec3::Y), (5001, Vec3::NEG_Y), (5002, Vec3::Z)] {
        let hall = House { half_depth: 2.0, height: 6.0, has_ceiling: true, ..House::random(seed) };
        check(&hall, Saved { rotation: Quat::from_rotation_arc(Vec3::Y, up), ..AS_BUILT });
    }
}
