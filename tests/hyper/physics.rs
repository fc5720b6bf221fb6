//! Scripted bodies, scripts and sound, through `run`. Walking is tested in `actors/core/tests/scripts`.

use serde_json::{Value, json};

use super::{assert_near, block, hall, point_of, solid, walk};
use crate::support::{Product, events};

#[test]
fn restitution_friction_and_mass_do_what_the_textbook_says() {
    let kicked = |id: &str, x: f64, mass: f64, friction: f64| {
        let script = json!({ "name": "script", "source": format!("function init() objects.push(id, {{0, 0, 0, {}}}) end", 4.0 * mass) });
        solid(
            id,
            "tesseract",
            [x, 0.5, 0.0, 0.0],
            json!([{ "name": "body", "mass": mass, "friction": friction }, script]),
        )
    };
    let peak = "function collide() state.up = true end
        function tick() local it = objects.get(id) if state.up and it.velocity[2] < 0 then state.up = false report(it.position[2]) end end";
    let objects = json!([
        solid(
            "ball",
            "hypersphere",
            [-3.0, 4.5, 0.0, 0.0],
            json!([{ "name": "body", "bounce": 0.5 }, { "name": "script", "source": peak }])
        ),
        kicked("rough", 3.0, 50.0, 0.6),
        kicked("smooth", 5.0, 1.0, 0.15),
        kicked("light", 7.0, 1.0, 0.0),
        solid("heavy", "tesseract", [7.0, 0.5, 0.0, 2.0], json!([{ "name": "body", "mass": 3, "friction": 0 }])),
    ]);
    let run = walk(hall(json!([]), objects), json!([{ "wait": 3 }]));
    // It rises by the square of its restitution.
    assert!((events(&run, "object:reported")[0]["report"].as_f64().unwrap() - 1.5).abs() < 0.12);
    // They slide for v² / 2μg, where μ is the geometric mean of theirs and the floor's.
    assert_near(point_of(&run, "rough"), [3.0, 0.5, 0.0, 16.0 / (2.0 * 0.6 * 9.81)], 0.05);
    assert_near(point_of(&run, "smooth"), [5.0, 0.5, 0.0, 16.0 / (2.0 * 0.3 * 9.81)], 0.05);
    // They meet after a quarter of a second, and go on together at a quarter of the speed.
    assert_near(point_of(&run, "heavy"), [7.0, 0.5, 0.0, 2.0 + 2.75], 0.06);
}

#[test]
fn a_script_spawns_finds_moves_rotates_and_casts_in_four_dimensions() {
    let source = r#"function init()
        local one, other = objects.spawn("brick", { position = { 0, 1, 5, 2 } }), objects.spawn("brick")
        report({ one, other, objects.spawn("brick") == nil })
        objects.remove(other)
        report(objects.find("red"))
        report(world.cast({ 0, 1, 5, 0 }, { 0, 0, 0, 1 }))
        objects.rotate(one, "xw", 45)
        objects.rotate(one, "xw", 45)
        local turned, hit = objects.get(one).rotation, world.cast({ 0, 1, 5, 0 }, { 0, 0, 0, 1 })
        report(string.format("%.0f %.3f", turned[4], hit.distance))
        objects.move(one, { position = { 1, 2, 3, 4 }, seconds = 0.5 })
        report(world.cast({ 0, 2, 0, 9 }, { 0, -1, 0, 0 }).position)
    end"#;
    let brick = json!({ "id": "brick", "type": "hypersolid", "tags": ["red"], "spares": 2, "visible": false, "transform": { "scale": [3, 1, 1, 1] } });
    let run = walk(
        hall(json!([]), json!([brick, { "components": [{ "name": "script", "source": source }] }])),
        json!([{ "wait": 1 }]),
    );
    let reports = Value::from_iter(events(&run, "object:reported").into_iter().map(|event| event["report"].clone()));
    let hit = json!({ "distance": 1.5, "object": "brick#1", "position": [0.0, 1.0, 5.0, 1.5] });
    assert_eq!(
        reports,
        json!([["brick#1", "brick#2", true], ["brick#1"], hit, "90 0.500", [0.0, 0.0, 0.0, 9.0]]),
        "{}",
        run["events"]
    );
    assert_near(point_of(&run, "brick#1"), [1.0, 2.0, 3.0, 4.0], 1e-9);
}

#[test]
fn a_sound_fades_with_the_distance_along_w() {
    let product = Product::with([(
        "hall",
        hall(
            json!([]),
            json!([{ "transform": { "position": [0, 1.6, 0] }, "components": [{ "name": "sound", "url": "tone.wav", "range": 10 }] }]),
        ),
    )]);
    product.write_tone("tone.wav", 1.0);
    let loudest = |w: f64| {
        product.walk(
            "hall.json",
            json!([{ "reset": { "position": [0, 0, 0, w] } }, { "wait": 3 }]),
            &["--audio", "heard.wav"],
        );
        let samples =
            Vec::from_iter(hound::WavReader::open(product.path("heard.wav")).unwrap().into_samples::<i16>().flatten());
        f64::from(*samples[samples.len() - 9000..].iter().max().unwrap())
    };
    let [beside, halfway, beyond] = [0.0, 5.0, -11.0].map(loudest);
    assert!((halfway / beside - 0.25).abs() < 0.02 && beyond == 0.0, "{beside} {halfway} {beyond}");
}

#[test]
fn check_knows_a_spawn_that_is_beside_its_floor_along_w_and_solids_that_are_too_fine() {
    let fine = json!({ "type": "hypersolid", "shape": "hypersphere", "detail": 5 });
    let mut space = hall(json!([]), json!([fine, fine, fine]));
    space["baseLayer"]["colliders"][0] = block([0.0, -0.5, 0.0, 5.0], [20.0, 1.0, 20.0, 2.0]);
    let report = Product::with([("hall", space)]).json(&["check", "hall.json"]);
    assert_eq!(Vec::from_iter(report["problems"].as_array().unwrap().iter().map(|it| &it["code"])), ["W302", "W400"]);
}
