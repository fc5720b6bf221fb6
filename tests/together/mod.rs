//! Shared worlds.

mod authority;
mod avatars;
mod dashboard;
mod editing;
#[cfg(target_os = "linux")]
mod explorer;
mod growth;
mod hosting;
mod meeting;
mod publishing;
mod resuming;
mod safety;

use serde_json::{Value, json};

use crate::support::plan::{connector, hall_and_garden, portal, room};
use crate::support::{Product, vector};

/// `hall` has a door to `garden` at z = 5, a portal to `vault` at x = −5, a wall at z = −3, a waypoint at x = 3 that `vault`
/// needs, and a mirroring corridor from x = 6 to `loft`.
pub fn abbey() -> Product {
    let [(_, mut hall), garden] = hall_and_garden();
    let wall = json!({ "type": "box", "transform": { "position": [0, 1.5, -3], "scale": [8, 3, 0.1] } });
    hall["baseLayer"]["colliders"].as_array_mut().unwrap().push(wall);
    hall["baseLayer"]["connectors"].as_array_mut().unwrap().push(connector(
        "hatch",
        [-5.0, 0.0],
        90.0,
        [portal("vault", None)],
    ));
    let world = json!({
        "name": "Abbey",
        "layers": [
            { "key": "hall", "map": "hall.json", "waypoints": [{ "key": "font", "position": [3, 0, 0], "radius": 0.5, "global": true }] },
            { "key": "garden", "map": "garden.json" },
            { "key": "loft", "map": "yard.json" },
            { "key": "vault", "map": "yard.json", "requirements": ["waypoint:hall/font"] },
        ],
        "corridors": [{
            "key": "stairs", "fromLayer": "hall", "toLayer": "loft", "bidirectional": true, "mirrorPlayers": true,
            "entryBox": { "min": [6, 0, -1], "max": [8, 3, 1] }, "exitBox": { "min": [-1, 0, 2], "max": [1, 3, 4] },
        }],
    });
    Product::with([("hall", hall), garden, ("yard", room(json!([]))), ("world", world)])
}

/// Whether a step's result shows somebody of this name at rest at a point of a layer's floor.
pub fn sees(result: &Value, name: &str, space: &str, [x, z]: [f64; 2]) -> bool {
    let is_there = |other: &Value| vector(&other["position"]).abs_diff_eq([x, 0.0, z].into(), 0.05);
    result["others"].as_array().unwrap().iter().any(|it| it["name"] == name && it["space"] == space && is_there(it))
}

pub fn is_alone(result: &Value) -> bool {
    result["others"] == json!([])
}
