//! La-Fabrik's real maps.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::plan::story;
use crate::support::{Product, events, sample, stops};

fn names(run: &Value) -> BTreeSet<&str> {
    let ids = run["objects"].as_array().unwrap().iter().map(|object| object["id"].as_str().unwrap());
    ids.filter_map(|id| Some(id.rsplit_once('#')?.0)).collect()
}

#[test]
fn both_open_with_all_their_placements_settled_and_a_floor_to_stand_on() {
    let Some(folder) = sample("la-fabrik") else { return };
    for (month, placements, kinds) in [("2026-06", 2483, 22), ("2026-05", 655, 237)] {
        let run = Product::new().walk(&format!("{folder}/{month}/map.json"), json!([{ "wait": 3 }]), &["--strict"]);
        let objects = run["objects"].as_array().unwrap();
        assert_eq!((objects.len(), names(&run).len(), &run["grounded"]), (placements, kinds, &json!(true)), "{month}");
        let order = story(&run, &["object:fallback", "space:initialized"], &[]);
        let cubes = objects.iter().filter(|object| object["state"] == "fallback").count();
        assert!(
            cubes > placements - 10 && order.iter().position(|line| line == "space:initialized") == Some(cubes),
            "{month}: {cubes}"
        );
    }
}

#[test]
fn the_may_map_plays_its_own_cinematic_and_dialogue() {
    let Some(map) = sample("la-fabrik/2026-05/map.json") else { return };
    let run = Product::new().walk(&map, json!([{ "wait": 5 }]), &["--strict"]);
    assert!(events(&run, "cinematic:started").len() == 1 && !events(&run, "dialogue:started").is_empty());
}

#[test]
fn with_stand_ins_each_distinct_mesh_is_one_draw_call_and_only_the_terrain_is_solid() {
    let Some(samples) = sample("") else { return };
    let product = Product::new();
    product.write("map.json", std::fs::read(format!("{samples}/la-fabrik/2026-06/map.json")).unwrap());
    let bare = product.walk("map.json", json!([{ "wait": 3 }]), &[]);
    let chest = std::fs::read(format!("{samples}/models/chest.glb")).unwrap();
    for (index, name) in names(&bare).into_iter().filter(|name| *name != "terrain").enumerate() {
        product.write(
            &format!("models/{name}/{}", ["model.glb", "model.gltf", &format!("{name}.gltf")][index % 3]),
            &chest,
        );
    }
    product.write("models/terrain/model.glb", "v -200 2 -200\nv -200 2 200\nv 200 2 200\nv 200 2 -200\nf 1 2 3 4\n");
    let run = product.walk("map.json", json!([{ "wait": 3 }]), &["--strict"]);
    assert!(
        events(&run, "object:fallback").is_empty() && stops(&run)[0].y > stops(&bare)[0].y + 1.0,
        "{:?}",
        stops(&run)
    );

    let from_above = ["--eye=0,200,1", "--target=0,0,0", "--fov=70", "--size=1200x1200", "--frames=1"];
    let bench = product.json(&[&["bench", "map.json"][..], &from_above].concat());
    let meshes =
        enfilade_assets::Library::default().model_at(&format!("{samples}/models/chest.glb")).unwrap().parts().len()
            as u64;
    assert!(bench["drawnModels"].as_u64() > Some(2400) && bench["drawCalls"].as_u64() <= Some(22 * meshes), "{bench}");
}
