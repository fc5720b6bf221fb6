//! The world that scenarios run in, which is in memory and loads in no time.
//!
//! In `house.json`, the visitor spawns at the middle of the `hall`, facing +Z. Each passage lies 5 m from there:
//!
//! - Ahead is a door to the `garden`. Ten metres beyond it is a corridor to the `loft`, which leads both ways.
//! - Behind is a door to the `vault`, which needs the flag `key`.
//! - At +X is a portal to the `tower`.
//! - At −X is the global waypoint `well`.
//!
//! The `cellar` is listed but has no passage, and the file of the `ruin` is missing. `barn.json` is a lone space.

use enfilade_assets::source::{Blob, Files};
use enfilade_messages::{Code, Problem, Result};
use serde_json::{Value, json};

const ONE_POINT: &str = "ply\nformat ascii 1.0\nelement vertex 1\nproperty float x\nproperty float y\nproperty float z\nend_header\n0 1 2\n";

pub(super) struct House;

impl Files for House {
    fn open(&self, url: &str) -> Result<Blob> {
        let contents = match url {
            "house.json" => world(),
            "hall.json" => {
                let portal = connector("lift", [5.0, 0.0], 270.0, json!({ "type": "portal", "spaceId": "tower" }));
                room(url, &[door("north", 5.0, "garden", "south"), door("south", -5.0, "vault", "north"), portal])
            }
            "garden.json" => room(url, &[door("south", -5.0, "hall", "north")]),
            "vault.json" => room(url, &[door("north", 5.0, "hall", "south")]),
            "loft.json" | "tower.json" | "cellar.json" | "barn.json" => room(url, &[]),
            _ if url.ends_with(".ply") => return Ok(Blob::from_vec(url, ONE_POINT.into())),
            _ => return Err(Problem::new(Code::Unreadable, "there is no such file").in_file(url)),
        };
        Ok(Blob::from_vec(url, contents.to_string().into()))
    }
}

fn world() -> Value {
    json!({
        "layers": [
            { "key": "hall", "map": "hall.json",
              "waypoints": [{ "key": "well", "position": [-5, 0, 0], "global": true }] },
            { "key": "garden", "map": "garden.json" },
            { "key": "vault", "map": "vault.json", "requirements": ["flag:key"] },
            { "key": "loft", "map": "loft.json" },
            { "key": "tower", "map": "tower.json" },
            { "key": "cellar", "map": "cellar.json" },
            { "key": "ruin", "map": "ruin.json" },
        ],
        "corridors": [{
            "key": "stairs", "fromLayer": "garden", "toLayer": "loft", "bidirectional": true, "cooldownMillis": 5000,
            "entryBox": { "min": [-1, 0, 5], "max": [1, 3, 7] },
            "exitBox": { "min": [-1, 0, 20], "max": [1, 3, 22] },
        }],
    })
}

fn room(url: &str, connectors: &[Value]) -> Value {
    json!({ "baseLayer": {
        "splat": { "url": url.replace(".json", ".ply") },
        "spawnPoint": { "position": [0, 0, 0] },
        "colliders": [{ "type": "box", "transform": { "position": [0, -0.5, 0], "scale": [200, 1, 200] } }],
        "connectors": connectors,
    } })
}

/// A door on the Z axis, which faces the middle of its room.
fn door(id: &str, z: f64, space: &str, far_id: &str) -> Value {
    let yaw = if z > 0.0 { 180.0 } else { 0.0 };
    connector(id, [0.0, z], yaw, json!({ "type": "seamless", "spaceId": space, "connectorId": far_id }))
}

fn connector(id: &str, [x, z]: [f64; 2], yaw: f64, target: Value) -> Value {
    json!({
        "id": id,
        "transform": { "position": [x, 1.1, z], "rotation": [0, yaw, 0], "scale": [2, 2.2, 1] },
        "connectorInfo": { "to": [target] },
    })
}
