//! The demo world: five spaces made of splats by this code and a 4D wing, what they are furnished with, and the files that join them.
//!
//! Each space lays out a [scene] of [shapes](shape) and says what they are [made of](finish). Their surfaces are
//! covered with flat splats, whose colours have [the light](light) baked in, as a capture's do.
//!
//! The gallery, the garden and the rotunda share an axis, +Z, so that their doors line up. Doors, portals and corridors
//! are placed twice, here and in `files/`, and must be moved in both.

mod arch;
mod books;
mod cave;
mod exhibits;
mod finish;
mod folly;
mod gallery;
mod garden;
mod light;
mod noise;
mod painting;
mod plants;
mod props;
mod rock;
mod rotunda;
mod scene;
mod shade;
mod shape;
mod sky;
mod sounds;
mod tower;

use std::ops::Range;

use enfilade_messages::Result;
use enfilade_messages::splat::Splat;
use glam::DVec3;

use crate::format::{Batch, Capture, Header, Rows};
use crate::hints::Hints;

/// Generates the splats of the space with this layer key.
pub(crate) fn capture(name: &str) -> Option<Capture> {
    let splats = match name {
        "gallery" => gallery::splats(),
        "garden" => garden::splats(),
        "rotunda" => rotunda::splats(),
        "cave" => cave::splats(),
        "tower" => tower::splats(),
        _ => return None,
    };
    let header = Header { hints: Hints::of_format(DVec3::Y), ..Header::new("demo", splats.len(), 0) };
    Some(Capture::generated(header, Baked(splats)))
}

/// The text of one of those in `files/`.
pub(crate) fn file(name: &str) -> Option<&'static str> {
    match name {
        "world.json" => Some(include_str!("files/world.json")),
        "gallery.json" => Some(include_str!("files/gallery.json")),
        "garden.json" => Some(include_str!("files/garden.json")),
        "rotunda.json" => Some(include_str!("files/rotunda.json")),
        "cave.json" => Some(include_str!("files/cave.json")),
        "tower.json" => Some(include_str!("files/tower.json")),
        "wing.json" => Some(include_str!("files/wing.json")),
        "fountain.lua" => Some(include_str!("files/fountain.lua")),
        "physics.json" => Some(include_str!("files/physics.json")),
        "bell.lua" => Some(include_str!("files/bell.lua")),
        "en.srt" => Some(include_str!("files/en.srt")),
        "fr.srt" => Some(include_str!("files/fr.srt")),
        _ => None,
    }
}

/// Generates a model or a sound.
pub(crate) fn made(name: &str) -> Option<Vec<u8>> {
    match name.rsplit_once('.')? {
        (name, "obj") => exhibits::model(name).map(String::into_bytes),
        (name, "wav") => sounds::sound(name),
        _ => None,
    }
}

struct Baked(Vec<Splat>);

impl Rows for Baked {
    fn len(&self) -> usize {
        self.0.len()
    }

    fn decode(&self, rows: Range<usize>, batch: &mut Batch) -> Result<()> {
        for &splat in &self.0[rows] {
            batch.push(splat);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_layer_has_a_file_and_splats_within_the_budget() {
        let world: serde_json::Value = serde_json::from_str(file("world.json").unwrap()).unwrap();
        let mut total = 0;
        for layer in world["layers"].as_array().unwrap() {
            let key = layer["key"].as_str().unwrap();
            let map = layer["map"].as_str().unwrap();
            if !file(map).unwrap().contains("\"splat\"") {
                continue;
            }
            let capture = capture(key).unwrap();
            assert_eq!(capture.decode(|_| Ok(())).unwrap(), 0, "{key} has splats that are not finite");
            assert!(capture.header.rows <= 330_000, "{key} has {} splats", capture.header.rows);
            total += capture.header.rows;
        }
        assert!(total <= 1_250_000, "the world has {total} splats");
    }

    #[test]
    fn splats_do_not_depend_on_the_number_of_threads() {
        let on = |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(cave::splats);
        assert!(on(1) == on(3));
    }
}
