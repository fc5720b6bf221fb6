//! Spaces of four dimensions.

mod files;
mod physics;
mod sections;
#[cfg(unix)]
mod shared;
#[cfg(target_os = "linux")]
mod window;
mod wing;

use glam::DVec4;
use serde_json::{Value, json};

use crate::support::Product;

/// A 4D space whose floor is a plane, with these other colliders and objects. The visitor spawns at the origin, facing +Z.
fn hall(colliders: Value, objects: Value) -> Value {
    let colliders = [&[json!({ "type": "plane" })], &colliders.as_array().unwrap()[..]].concat();
    json!({
        "baseLayer": { "dimensions": 4, "colliders": colliders, "spawnPoint": {} },
        "customLayers": [{ "awaited": true, "objects": objects }],
    })
}

fn block(position: [f64; 4], scale: [f64; 4]) -> Value {
    json!({ "type": "box", "transform": { "position": position, "scale": scale } })
}

/// One that is 1 across, with these components.
fn solid(id: &str, shape: &str, position: [f64; 4], components: Value) -> Value {
    json!({ "id": id, "type": "hypersolid", "shape": shape, "transform": { "position": position }, "components": components })
}

fn walk(space: Value, steps: Value) -> Value {
    Product::with([("hall", space)]).walk("hall.json", steps, &["--strict"])
}

/// The `position` of a run, a step or an object, which must have four numbers.
#[track_caller]
fn point(of: &Value) -> DVec4 {
    serde_json::from_value(of["position"].clone()).unwrap()
}

#[track_caller]
fn point_of(run: &Value, id: &str) -> DVec4 {
    point(run["objects"].as_array().unwrap().iter().find(|object| object["id"] == id).unwrap())
}

#[track_caller]
fn assert_near(found: DVec4, expected: [f64; 4], slack: f64) {
    assert!(found.abs_diff_eq(expected.into(), slack), "{found}, not {expected:?}");
}
