//! `check` and `schema`.

use enfilade_messages::splat::Splat;
use serde_json::{Value, json};

use crate::support::plan::{connector, hall_and_garden, north, portal, room, route, seamless, south};
use crate::support::{Product, events, ply};

/// Each problem as its code, file and path.
fn found(product: &Product, target: &str, status: i32, words: &[&str]) -> Vec<String> {
    let report = product.run(&["check", target, "--json"]).failed(status, words).json();
    let line = |problem: &Value| ["code", "file", "path"].map(|key| problem[key].as_str().unwrap()).join(" ");
    report["problems"].as_array().unwrap().iter().map(line).collect()
}

fn shifted(mut link: Value, z: f64, scale: f64) -> Value {
    link["transform"] = json!([scale, 0, 0, 0, 0, scale, 0, 0, 0, 0, scale, 0, 0, 0, z, 1]);
    link
}

#[test]
fn one_pass_finds_every_problem_of_a_space_and_of_all_that_it_leads_to() {
    let mut hall = room([
        north([shifted(seamless("garden", "south"), -10.0, 1.0)]),
        connector("hatch", [4.0, 0.0], 0.0, [portal("gardn", None), portal("garden", Some("suoth"))]),
    ]);
    let colliders = hall["baseLayer"]["colliders"].as_array_mut().unwrap();
    colliders.push(json!({ "type": "box", "transform": { "position": [0, 1, 0], "scale": 2 } }));
    hall["baseLayer"]["boundries"] = json!([]);
    hall["baseLayer"]["splat"] = json!({ "url": "gone.spz" });
    let product =
        Product::with([("hall", hall), ("garden", room([south([shifted(seamless("hall", "north"), 10.5, 1.0)])]))]);
    let words = ["mean \"boundaries\"", "mean \"garden\"", "mean \"south\"", "off by 0.50 m", "0.0, 0.0, 10.0, 1.0]"];
    assert_eq!(
        found(&product, "hall.json", 1, &words),
        [
            "W200 hall.json baseLayer.boundries",
            "E100 hall.json baseLayer.splat.url",
            "W303 hall.json baseLayer.spawnPoint.position",
            "W201 hall.json baseLayer.connectors[0].connectorInfo.to[0].transform",
            "E100 hall.json baseLayer.connectors[1].connectorInfo.to[0].spaceId",
            "E202 hall.json baseLayer.connectors[1].connectorInfo.to[1].connectorId",
            "W201 garden.json baseLayer.connectors[0].connectorInfo.to[0].transform",
        ]
    );
}

#[test]
fn values_of_the_wrong_type_are_all_found_and_what_follows_them_keeps_its_path() {
    let colliders = json!([
        { "type": "cone" }, { "type": "box", "transform": { "position": [1, "two", 3] } }, 7, { "type": "model", "urll": "a.obj" },
    ]);
    let product =
        Product::with([("hall", json!({ "name": 5, "baseLayer": { "colliders": colliders, "spawnPoint": {} } }))]);
    assert_eq!(
        found(&product, "hall.json", 1, &["line 1", "`box`", "a collider such as"]),
        [
            "E200 hall.json name",
            "E200 hall.json baseLayer.colliders[0].type",
            "E200 hall.json baseLayer.colliders[1].transform.position[1]",
            "E200 hall.json baseLayer.colliders[2]",
            "W200 hall.json baseLayer.colliders[3].urll",
            "E201 hall.json baseLayer.colliders[3]",
        ]
    );
}

#[test]
fn a_world_is_checked_with_its_maps() {
    let bounds = json!({ "min": [0, 0, 0], "max": [1, 1, 1] });
    let world = json!({
        "main": "Ground",
        "layers": [
            { "key": "ground", "map": "yard.json", "requirements": ["shrine", "waypoint:ground/shrin"],
              "waypoints": [{ "key": "shrine", "position": [0, -0.9, 0] }] },
            { "key": "upper", "map": "gone.json", "visibilityMode": "secret" },
            { "key": "upper", "map": "world.json" },
        ],
        "corridors": [{ "key": "stairs", "fromLayer": "ground", "toLayer": "attic",
                        "entryBox": bounds, "exitBox": { "min": [2, 0, 0], "max": [1, 1, 1] } }],
    });
    let product = Product::with([("world", world), ("yard", room(json!([])))]);
    assert_eq!(
        found(&product, "world.json", 1, &["mean \"ground\"", "mean \"shrine\"", "flag:<name>", "`discovered`"]),
        [
            "E200 world.json layers[0].requirements[0]",
            "E200 world.json layers[1].visibilityMode",
            "E202 world.json main",
            "E202 world.json layers[0].requirements[1]",
            "E201 world.json layers[2].key",
            "E202 world.json corridors[0].toLayer",
            "E201 world.json corridors[0].exitBox",
            "W303 world.json layers[0].waypoints[0].position",
            "E100 world.json layers[1].map",
        ]
    );
}

#[test]
fn a_link_that_distorts_or_is_written_by_rows_is_named() {
    let by_rows = json!([1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, -10, 0, 0, 0, 1]);
    let tilted = json!([1, 0, 0, 0, 0, 0.9986, 0.0523, 0, 0, -0.0523, 0.9986, 0, 0, 0.26, -10, 1]);
    let scaled = |scale| shifted(json!({}), -10.0, scale)["transform"].clone();
    for (matrix, status, code, words) in [
        (scaled(1.03), 0, Some("W202"), "scale by 3.0%"),
        (scaled(1.015), 0, None, ""),
        (tilted, 0, Some("W202"), "tilts by 3.0°"),
        (by_rows, 1, Some("E201"), "column by column"),
        (scaled(0.0), 1, Some("E201"), "cannot be undone"),
    ] {
        let mut link = seamless("garden", "south");
        link["transform"] = matrix;
        let product = Product::with([("hall", room([north([link])])), ("garden", room([south(json!([]))]))]);
        let expected =
            code.map(|code| format!("{code} hall.json baseLayer.connectors[0].connectorInfo.to[0].transform"));
        assert_eq!(found(&product, "hall.json", status, &[words]), Vec::from_iter(expected));
    }
}

#[test]
fn a_world_reads_the_same_however_it_was_saved() {
    let product = Product::new();
    let typed = |text: String| {
        format!("\u{feff}// Saved in Notepad\r\n{}", text.replace("\n", "\r\n").replace("\r\n}", ",\r\n}"))
    };
    let [(_, hall), (_, garden)] = hall_and_garden();
    product.write("mes scans/l'entrée.json", typed(format!("{hall:#}").replace("garden", "jardin d'été")));
    product.write("mes scans/jardin d'été.json", typed(format!("{garden:#}")));
    let world = json!({ "version": 1.0, "layers": [{ "key": "hall", "map": "..\\mes scans\\l'entrée.json" }] });
    product.write("ma visite/world.json", typed(format!("{world:#}")));
    assert_eq!(found(&product, "ma visite", 0, &[]), [""; 0]);
    let run = product.walk("ma visite", json!([{ "walk": 3 }, { "face": 180 }, { "walk": 2 }]), &[]);
    assert_eq!([&run["steps"][0]["space"], &run["space"]], ["jardin d'été", "hall"]);
}

#[test]
fn spaces_are_linked_by_their_file_names_and_go_by_their_ids() {
    let [(_, mut hall), (_, mut garden)] = hall_and_garden();
    hall["id"] = json!("great-hall");
    garden["id"] = json!("yard");
    let run = Product::with([("hall", hall), ("garden", garden)]).walk(
        "hall.json",
        json!([{ "walk": 4 }, { "face": 180 }, { "walk": 4 }]),
        &[],
    );
    assert_eq!((route(&run), events(&run, "space:initialized").len()), (vec!["yard", "great-hall"], 2));
}

#[test]
fn spaces_of_one_name_in_different_folders_are_told_apart_by_their_urls() {
    let link = |folder: &str, connector: &str| json!({ "type": "seamless", "spaceId": "space", "url": format!("../{folder}/space.json"), "connectorId": connector });
    let product = Product::with([
        ("a/space", room([north([link("b", "south")])])),
        ("b/space", room([south([link("a", "north")]), north([link("c", "south")])])),
        ("c/space", room([south([link("b", "north")])])),
    ]);
    assert_eq!(found(&product, "a/space.json", 0, &[]), [""; 0]);
    let run = product.walk("a/space.json", json!([{ "walk": 8 }, { "face": 180 }, { "walk": 8 }]), &[]);
    assert_eq!(route(&run), ["space~2", "space~3", "space~2", "space"]);
}

#[test]
fn the_published_schemas_are_those_of_the_types() {
    for (format, published) in
        [("space", include_str!("../docs/schema/space.json")), ("world", include_str!("../docs/schema/world.json"))]
    {
        let made = Product::new().run(&["schema", format]).succeeded().json();
        assert!(
            made == serde_json::from_str::<Value>(published).unwrap(),
            "run `enfilade schema {format}` into docs/schema"
        );
    }
}

#[test]
fn too_many_triangles_among_the_colliders_are_not_blamed_on_the_capture() {
    let product = Product::new();
    product.write("step.obj", "v 0 0 0\nv 1 0 0\nv 0 0 1\n".to_owned() + &"f 1 2 3\n".repeat(100_000));
    product.write("dot.ply", ply::points(&[Splat::default()]));
    let colliders = vec![json!({ "type": "model", "url": "step.obj" }); 201];
    let space = json!({ "baseLayer": { "splat": { "url": "dot.ply" }, "colliders": colliders } });
    product.write("hall.json", space.to_string());
    assert_eq!(found(&product, "hall.json", 1, &["triangles in all"]), ["E105 hall.json "]);
}

#[test]
fn the_limit_on_colliders_triangles_is_for_all_of_them_together() {
    let product = Product::new();
    let faces = |count: usize| "v 0 0 0\nv 1 0 0\nv 0 0 1\n".to_owned() + &"f 1 2 3\n".repeat(count);
    product.write("large.obj", faces(100_000));
    let colliders = vec![json!({ "type": "model", "url": "large.obj" }); 67];
    product.write("hall.json", json!({ "baseLayer": { "colliders": colliders } }).to_string());
    assert_eq!(found(&product, "hall.json", 1, &["6666666 triangles in all"]), ["E105 hall.json "]);
}

#[test]
fn with_no_world_file_a_space_is_found_by_its_own_id_whichever_link_led_to_it() {
    let mut to_annex = seamless("annex", "south");
    to_annex["url"] = json!("b.json");
    let hall = room([north([to_annex]), south([seamless("porch", "north")])]);
    let mut annex = room([south([seamless("hall", "north")])]);
    annex["id"] = json!("cellar");
    let porch = room([north([seamless("hall", "south")]), south([seamless("cellar", "south")])]);
    let product = Product::with([("hall", hall), ("b", annex), ("porch", porch)]);
    for command in [&["check", "hall.json"][..], &["render", "hall.json", "--size", "64x64", "-o", "hall.png"]] {
        let ran = product.run(command).succeeded();
        assert!(!format!("{ran:?}").contains("cellar.json"), "{ran:?}");
    }
}

#[test]
fn a_setting_that_is_written_twice_is_named_and_its_space_still_opens() {
    let product = Product::new();
    let object = r#"{"id": "box", "type": "shape", "shape": "box", "shape": "ball"}"#;
    product.write(
        "hall.json",
        format!(r#"{{"baseLayer": {{}}, "customLayers": [{{"id": "a", "objects": [{object}]}}]}}"#),
    );
    let problems = product.json(&["check", "hall.json"])["problems"].clone();
    let twice = problems.as_array().unwrap().iter().find(|problem| problem["code"] == "W200").unwrap();
    assert_eq!(twice["path"], "customLayers[0].objects[0].shape");
    assert!(twice["message"].as_str().unwrap().contains("written twice"), "{twice}");
}
