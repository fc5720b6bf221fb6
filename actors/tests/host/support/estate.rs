//! Two worlds that load in no time.
//!
//! In `estate.json`, going along +Z leads from `hall` through a door into `garden`, and on by a corridor to `loft`. The
//! `crypt` is reached only by asking, the `vault` needs a flag, and the hall has the global waypoint `well`.
//! `barn.json` is a lone space. So is `pit.json`, whose spawn is above its floor.

use std::sync::Arc;

use enfilade_actors::{NoStore, Options};
use enfilade_assets::Library;
use enfilade_assets::source::{Blob, Files};
use enfilade_messages::{Code, Problem, Result};
use serde_json::{Value, json};

const DOT: &str = "ply\nformat ascii 1.0\nelement vertex 1\nproperty float x\nproperty float y\nproperty float z\nend_header\n0 1 2\n";

pub struct Estate;

impl Files for Estate {
    fn open(&self, url: &str) -> Result<Blob> {
        let contents = match url {
            "estate.json" => json!({
                "layers": [
                    { "key": "hall", "map": "hall.json",
                      "waypoints": [{ "key": "well", "position": [0, 0, 2], "global": true }] },
                    { "key": "vault", "map": "crypt.json", "requirements": ["flag:key"] },
                    { "key": "garden", "map": "garden.json" },
                    { "key": "loft", "map": "loft.json" },
                    { "key": "crypt", "map": "crypt.json" },
                ],
                "corridors": [{ "key": "stairs", "fromLayer": "garden", "toLayer": "loft",
                                "entryBox": { "min": [-1, 0, 0], "max": [1, 3, 40] },
                                "exitBox": { "min": [9, 0, -20], "max": [11, 3, 20] } }],
            }),
            "hall.json" => room(url, [door(5.0, 180.0, "garden")]),
            "garden.json" => room(url, [door(-5.0, 0.0, "hall")]),
            "loft.json" | "crypt.json" | "barn.json" | "pit.json" => room(url, []),
            _ if url.ends_with(".ply") => return Ok(Blob::from_vec(url, DOT.into())),
            _ => return Err(Problem::new(Code::Unreadable, "there is no such file").in_file(url)),
        };
        Ok(Blob::from_vec(url, contents.to_string().into()))
    }
}

fn room<const N: usize>(url: &str, connectors: [Value; N]) -> Value {
    json!({ "baseLayer": {
        "splat": { "url": url.replace(".json", ".ply") },
        "spawnPoint": { "position": [0, if url == "pit.json" { 1.6 } else { 0.0 }, if url == "garden.json" { -2 } else { 0 }] },
        "colliders": [{ "type": "box", "transform": { "position": [0, -0.5, 0], "scale": [900, 1, 900] } }],
        "connectors": connectors.as_slice(),
    } })
}

fn door(z: f64, yaw: f64, to: &str) -> Value {
    json!({ "id": "door", "transform": { "position": [0, 1.1, z], "rotation": [0, yaw, 0], "scale": [2, 2.2, 1] },
            "connectorInfo": { "to": [{ "type": "seamless", "spaceId": to, "connectorId": "door" }] } })
}

pub fn library() -> Library {
    Library::default().with_files(Arc::new(Estate))
}

pub fn options() -> Options {
    Options::default().with_library(library()).with_store(Some(Arc::new(NoStore)))
}
