//! Space files, their spawns, and the settings of the body that walks in them.

use glam::{DVec3, dvec3};
use serde_json::{Value, json};

use crate::support::{Product, events, vector};

/// Where a script leaves a visitor in a yard with these boxes.
fn end_of(boxes: &[([f64; 3], [f64; 3])], steps: Value, flags: &[&str]) -> DVec3 {
    let product = Product::new();
    product.write_yard("yard.json", boxes);
    vector(&product.walk("yard.json", steps, flags)["position"])
}

#[track_caller]
fn assert_at(found: DVec3, expected: DVec3) {
    assert!(found.abs_diff_eq(expected, 0.03), "{found}, not {expected}");
}

#[test]
fn a_low_beam_stops_a_person_but_not_a_robot() {
    let beam = [([0.0, 1.7, 2.5], [9.0, 0.4, 1.0])];
    assert_at(end_of(&beam, json!([{ "walk": 2 }]), &[]), dvec3(0.0, 0.0, 1.74));
    assert_at(end_of(&beam, json!([{ "walk": 2 }]), &["--set", "visitor.height=0.8"]), dvec3(0.0, 0.0, 5.0));
}

#[test]
fn a_fall_ends_at_the_spawn_and_a_spawn_in_a_wall_ends_beside_it() {
    let product = Product::new();
    product.write_yard("yard.json", &[]);
    let run = product.walk("yard.json", json!([{ "walk": 4.5 }, { "wait": 3 }]), &[]);
    assert_eq!((events(&run, "visitor:respawned").len(), vector(&run["position"])), (1, DVec3::ZERO));

    assert_eq!(product.json(&["check", "yard.json", "--spawn=50,0,0"])["problems"][0]["code"], "W302");

    let beside = end_of(&[([0.0, 2.0, 0.2], [9.0, 4.0, 1.0])], json!([{ "wait": 1 }]), &[]);
    assert!((-0.7..-0.55).contains(&beside.z) && beside.y.abs() < 0.01, "{beside}");
}

#[test]
fn a_space_file_reads_the_same_however_it_was_saved() {
    let product = Product::new();
    product.write(
        "mes scans/modèles/sol été.obj",
        "\u{feff}v -9 1 -9\r\nv 9 1 -9\r\nv 9 1 9\r\nv -9 1 9\r\nf 1 2 3 4\r\n",
    );
    let typed = r#"// My hall
    { "id": "hall", "baseLayer": { /* lifted */
        "spawnPoint": { "position": [1, 1, 2], "yaw": 90, },
        "colliders": [{ "type": "model", "url": "modèles\\sol été.obj" },], }, }"#;
    let utf16 = [0xfeff].into_iter().chain(typed.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    for bytes in [typed.into(), format!("\u{feff}{}", typed.replace('\n', "\r\n")).into_bytes(), utf16] {
        product.write("mes scans/hall 2.json", bytes);
        let run = product.walk("mes scans/hall 2.json", json!([{ "walk": 1 }]), &[]);
        assert_at(vector(&run["position"]), dvec3(3.5, 1.0, 2.0));
        assert_eq!(run["space"], "hall");
    }
}

#[test]
fn check_lists_every_problem_with_its_path() {
    let product = Product::new();
    let colliders = json!([{ "type": "model" }, { "type": "model", "url": "gone.obj" }, { "type": "box", "transform": { "scale": [1, 0, 1] } }]);
    product.write(
        "hall.json",
        json!({ "baseLayer": { "splat": { "url": "gone.spz" }, "spawnpoint": {}, "colliders": colliders } })
            .to_string(),
    );
    let report = product
        .run(&["check", "hall.json", "--json"])
        .failed(1, &["did you mean \"spawnPoint\"", "gone.obj", "gone.spz"])
        .json();
    let found: Vec<Value> = report["problems"]
        .as_array()
        .unwrap()
        .iter()
        .map(|p| json!([p["code"], p["severity"], p["file"], p["path"]]))
        .collect();
    let expected = [
        ("W200", "warning", "spawnpoint"),
        ("E201", "error", "colliders[0]"),
        ("E201", "error", "colliders[2].transform.scale"),
        ("E100", "error", "colliders[1].url"),
        ("E100", "error", "splat.url"),
    ];
    assert_eq!(
        found,
        expected.map(|(code, severity, path)| json!([code, severity, "hall.json", format!("baseLayer.{path}")]))
    );
}

#[test]
fn a_mistake_in_a_space_file_is_named_by_field_or_line() {
    let product = Product::new();
    for (text, words) in [
        ("{\"baseLayer\": {\n\"transform\": {\"scale\": \"big\"}}}", ["E200", "baseLayer.transform.scale", "line 2"]),
        ("{\"baseLayer\": {\"colliders\": [{\"type\": \"cone\"}]}}", ["E200", "colliders[0].type", "`box`"]),
        ("{\"baseLayer\": {}\n\n\"id\": 1}", ["E200", "expected `,`", "line 3"]),
        ("/* Two\nlines */ {\"note\": [1,], \"baseLayer\": 1/2}", ["E200", "expected", "line 2"]),
        ("{“baseLayer”: {}}", ["E200", "line 1", "straight double quotes"]),
        ("{\"baseLayer\":\u{a0}{}}", ["E200", "line 1", "no-break space"]),
        (r#"{"baseLayer": {"splat": {"url": "my\scan.spz"}}}"#, ["E200", "line 1", "double each backslash"]),
        (r#"{"baseLayer": {"splat": {"url": "HAL%4C.json"}}}"#, ["E100", "there is \"hall.json\"", "capitals"]),
        ("```json\n{\"baseLayer\": {}}\n```", ["E102", "Markdown", "delete"]),
        ("{\"version\": 2, \"baseLayer\": {}}", ["E107", "version", "newer"]),
        (&format!("{{\"baseLayer\": {{}}}}{}", " ".repeat(5 << 20)), ["E105", "limit", "4 MiB"]),
        ("{\"baselayer\": {}}", ["E102", "baseLayer", "space file"]),
    ] {
        product.write("hall.json", text);
        product.run(&["check", "hall.json"]).failed(1, &words).failed(1, &["hall.json"]);
    }
}
