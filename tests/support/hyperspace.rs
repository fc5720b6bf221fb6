//! A 4D hall with solids in it, and where a run leaves them. The core's tests of scripts include this file too.

use glam::DVec4;
use serde_json::{Value, json};

/// A 4D space whose floor is a plane, with these other colliders and objects. The visitor spawns at the origin,
/// facing +Z.
pub fn hall(colliders: Value, objects: Value) -> Value {
    let colliders = [&[json!({ "type": "plane" })], &colliders.as_array().unwrap()[..]].concat();
    json!({
        "baseLayer": { "dimensions": 4, "colliders": colliders, "spawnPoint": {} },
        "customLayers": [{ "awaited": true, "objects": objects }],
    })
}

pub fn block(position: [f64; 4], scale: [f64; 4]) -> Value {
    json!({ "type": "box", "transform": { "position": position, "scale": scale } })
}

/// A solid that is 1 across, with these components.
pub fn solid(id: &str, shape: &str, position: [f64; 4], components: Value) -> Value {
    json!({ "id": id, "type": "hypersolid", "shape": shape, "transform": { "position": position }, "components": components })
}

/// The `position` of a run, a step or an object, which must have four numbers.
#[track_caller]
pub fn point(of: &Value) -> DVec4 {
    serde_json::from_value(of["position"].clone()).unwrap()
}

#[track_caller]
pub fn point_of(run: &Value, id: &str) -> DVec4 {
    point(run["objects"].as_array().unwrap().iter().find(|object| object["id"] == id).unwrap())
}

#[track_caller]
pub fn assert_near(found: DVec4, expected: [f64; 4], slack: f64) {
    assert!(found.abs_diff_eq(expected.into(), slack), "{found}, not {expected:?}");
}
