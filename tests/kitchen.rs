//! Real captures, opened with nothing but their names.

use enfilade_assets::Library;
use enfilade_messages::definition::{SpaceFile, Target};
use glam::{DVec3, Vec3};
use serde_json::{Value, json};

use crate::support::house::{any_rotation, moved};
use crate::support::{Product, decode, events, outcomes, ply, sample, stops, vector};

#[test]
fn the_visitor_spawns_on_the_floor_facing_the_kitchen() {
    let Some(kitchen) = sample("places/kitchen.spz") else { return };
    let run = Product::new().walk(&kitchen, json!([{ "wait": 1 }]), &["--strict"]);
    let position = vector(&run["position"]);
    let yaw = run["yaw"].as_f64().unwrap();
    assert!(position.y.abs() < 0.1 && position.x.abs() < 1.0, "{position}");
    assert!(yaw.to_radians().cos() > 0.5, "{yaw}");
    assert_eq!((&run["space"], &run["grounded"]), (&json!("kitchen"), &json!(true)));

    let progress: Vec<f64> =
        events(&run, "space:progress").iter().map(|event| event["progress"].as_f64().unwrap()).collect();
    assert!(progress.is_sorted() && progress.len() > 5 && progress.last() == Some(&1.0), "{progress:?}");
    let last: Vec<&Value> =
        run["events"].as_array().unwrap().iter().rev().take(2).map(|event| &event["type"]).collect();
    assert_eq!(last, ["visitor:spawned", "space:initialized"]);
}

#[test]
fn the_counters_stop_the_visitor() {
    let Some(kitchen) = sample("places/kitchen.spz") else { return };
    let from_the_middle =
        [[0, 3], [3, 0], [-3, 0]].map(|far| [json!({ "walkTo": [0, -0.3] }), json!({ "walkTo": far, "timeout": 3 })]);
    let run = Product::new().walk(&kitchen, json!(from_the_middle.as_flattened()), &[]);
    assert_eq!(outcomes(&run), ["arrived", "timeout"].repeat(3));
    // Their fronts are at z = 0.3 and x = ±1, and the body's radius is 0.25.
    let at = stops(&run);
    assert!([0.3 - at[1].z, 1.0 - at[3].x, 1.0 + at[5].x].iter().all(|gap| (0.2..0.45).contains(gap)), "{at:?}");
    assert_eq!(run["steps"][1]["collided"], true);
}

#[test]
fn no_running_or_jumping_leaves_the_floor() {
    let Some(kitchen) = sample("places/kitchen.spz") else { return };
    let product = Product::new();
    let mut random = fastrand::Rng::with_seed(1);
    let mut dash = |_| {
        let stride = json!({ "move": { "forward": random.u8(1..9), "turn": random.i8(-60..60), "ticks": 50 } });
        [json!({ "face": random.u16(..360) }), json!({ "jump": random.bool() }), stride]
    };
    let steps: Vec<Value> = (0..150).flat_map(&mut dash).chain([json!({ "walkTo": [0, -9], "timeout": 5 })]).collect();
    let run = product.walk(&kitchen, json!(steps), &["--trace", "trace.jsonl"]);
    assert!(events(&run, "visitor:respawned").is_empty());

    let trace = String::from_utf8(product.read("trace.jsonl")).unwrap();
    assert_eq!(trace.lines().count() as u64, run["ticks"].as_u64().unwrap() + 1);
    for line in trace.lines() {
        let position = vector(&serde_json::from_str::<Value>(line).unwrap()["position"]);
        assert!(
            position.x.abs() < 1.0 && (-1.2..0.3).contains(&position.z) && (-0.1..0.6).contains(&position.y),
            "{line}"
        );
    }
}

#[test]
fn the_kitchen_is_stood_up_however_it_was_saved() {
    let Some(kitchen) = sample("places/kitchen.spz") else { return };
    let product = Product::new();
    let mut random = fastrand::Rng::with_seed(2);
    let (_, kitchen) = decode(&kitchen);
    let about_axes = [Vec3::NEG_Y, Vec3::Z, Vec3::X].map(|up| glam::Quat::from_rotation_arc(Vec3::Y, up));
    let anyhow = [(); 5].map(|()| any_rotation(&mut random));
    for (rotation, scale) in about_axes.into_iter().chain(anyhow).zip([1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 0.1, 10.0]) {
        product.write("turned.ply", ply::splats(&moved(kitchen.splats(), rotation, scale, Vec3::ZERO), DVec3::ZERO));
        product.run(&["init", "turned.ply"]).succeeded();
        let layer = serde_json::from_slice::<SpaceFile>(&product.read("turned.json")).unwrap().base_layer;
        let up = layer.transform.to_affine().transform_vector3((rotation * Vec3::Y * scale).as_dvec3());
        assert!(up.angle_between(DVec3::Y) < 1_f64.to_radians(), "{up} from {rotation} at {scale}");
        // The kitchen has no ceiling and no door, so a scale that is not 1 rests on its counters.
        assert!((up.length() - 1.0).abs() < if scale == 1.0 { 1e-4 } else { 0.2 }, "{up} from {rotation} at {scale}");
        assert!(layer.spawn_point.unwrap().position.y.abs() < 0.1);
    }
}

#[test]
fn an_object_has_nowhere_to_stand_and_says_so() {
    for (name, up) in [
        ("biker.spz", DVec3::Y),
        ("biker.compressed.ply", DVec3::NEG_Y),
        ("plant.splat", DVec3::NEG_Y),
        ("pizza.sog", DVec3::NEG_Y),
    ] {
        let Some(object) = sample(&format!("objects/{name}")) else { return };
        let library = Library::default();
        let place = library
            .load(&library.space_def(&Target::new(&object)).unwrap(), &Default::default(), &|_, _| Ok(()))
            .unwrap();
        assert!(
            !place.walkable && (place.transform.to_affine().transform_vector3(up)).distance(DVec3::Y) < 0.02,
            "{name}"
        );
        assert!(place.notes.iter().any(|note| note.to_string().contains("nowhere to stand")));
    }
}

#[test]
fn an_authored_collider_takes_the_place_of_generated_ones() {
    for model in ["places/kitchen.collider.obj", "places/kitchen.collision.glb"] {
        let Some(kitchen) = sample("places/kitchen.spz") else { return };
        let Some(model) = sample(model) else { return };
        let product = Product::new();
        let layer = json!({ "splat": { "url": kitchen }, "colliders": [{ "type": "model", "url": model }] });
        product.write("kitchen.json", json!({ "baseLayer": layer }).to_string());
        let run =
            product.walk("kitchen.json", json!([{ "walkTo": [0, -0.5] }, { "walkTo": [0, 3], "timeout": 3 }]), &[]);
        assert_eq!(outcomes(&run), ["arrived", "timeout"], "{model}");
        assert!((-0.5..0.06).contains(&stops(&run)[1].z) && run["grounded"] == true, "{model}: {}", run["position"]);
    }
}
