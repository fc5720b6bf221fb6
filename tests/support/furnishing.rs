//! A hall with objects in it, and where a run leaves them. The core's tests of scripts include this file too.

use glam::DVec3;
use serde_json::{Value, json};

use super::plan::room;
use super::vector;

/// A floor with these objects on it, which it waits for. The visitor spawns at the origin, facing +Z.
pub fn hall(objects: Value) -> Value {
    let mut hall = room(json!([]));
    hall["customLayers"] = json!([{ "id": "things", "awaited": true, "objects": objects }]);
    hall
}

/// A box of 0.4 m, with one component.
pub fn thing(id: &str, position: [f64; 3], component: Value) -> Value {
    json!({ "id": id, "type": "shape", "transform": { "position": position, "scale": 0.4 }, "components": [component] })
}

/// An object as a run has left it.
#[track_caller]
pub fn object<'a>(run: &'a Value, id: &str) -> &'a Value {
    run["objects"].as_array().unwrap().iter().find(|object| object["id"] == id).unwrap()
}

pub fn position_of(run: &Value, id: &str) -> DVec3 {
    vector(&object(run, id)["position"])
}
