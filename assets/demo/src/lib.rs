//! Enfilade's demo world, which `enfilade-assets` opens as `demo`. Nothing here is promised to stay the same.
//!
//! It has five spaces made of splats by this code and a 4D wing, what they are furnished with, and the files that join them.
//!
//! Each space lays out a `scene` of shapes, and gives each shape a `finish`. Their surfaces are
//! covered with flat splats, whose colours have the light baked in, as a capture's do.
//!
//! The gallery, the garden and the rotunda share an axis, +Z, so that their doors line up. Doors, portals and corridors
//! are placed twice, here and in `files/`, and must be moved in both.

#![cfg_attr(not(test), warn(clippy::disallowed_methods))]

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

use enfilade_messages::splat::Splat;

/// Raise this with any change to how the world looks, since its splats are cached.
pub const VERSION: u32 = 4;

/// Generates the splats of the space with this layer key.
pub fn splats(key: &str) -> Option<Vec<Splat>> {
    Some(match key {
        "gallery" => gallery::splats(),
        "garden" => garden::splats(),
        "rotunda" => rotunda::splats(),
        "cave" => cave::splats(),
        "tower" => tower::splats(),
        _ => return None,
    })
}

/// The bytes of any other file of the world's.
pub fn file(name: &str) -> Option<Vec<u8>> {
    text_file(name).map(Vec::from).or_else(|| generated_file(name))
}

/// The text of a file in `files/`.
fn text_file(name: &str) -> Option<&'static str> {
    match name {
        "world.json" => Some(include_str!("../files/world.json")),
        "gallery.json" => Some(include_str!("../files/gallery.json")),
        "garden.json" => Some(include_str!("../files/garden.json")),
        "rotunda.json" => Some(include_str!("../files/rotunda.json")),
        "cave.json" => Some(include_str!("../files/cave.json")),
        "tower.json" => Some(include_str!("../files/tower.json")),
        "wing.json" => Some(include_str!("../files/wing.json")),
        "fountain.lua" => Some(include_str!("../files/fountain.lua")),
        "physics.json" => Some(include_str!("../files/physics.json")),
        "bell.lua" => Some(include_str!("../files/bell.lua")),
        "en.srt" => Some(include_str!("../files/en.srt")),
        "fr.srt" => Some(include_str!("../files/fr.srt")),
        _ => None,
    }
}

/// Generates a model or a sound.
fn generated_file(name: &str) -> Option<Vec<u8>> {
    match name.rsplit_once('.')? {
        (name, "obj") => exhibits::model(name).map(String::into_bytes),
        (name, "wav") => sounds::sound(name),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_layer_has_a_file_and_splats_within_the_budget() {
        let world: serde_json::Value = serde_json::from_str(text_file("world.json").unwrap()).unwrap();
        let mut total = 0;
        for layer in world["layers"].as_array().unwrap() {
            let key = layer["key"].as_str().unwrap();
            let map = layer["map"].as_str().unwrap();
            if !text_file(map).unwrap().contains("\"splat\"") {
                continue;
            }
            let splats = splats(key).unwrap();
            let is_usable = |splat: &Splat| {
                (splat.position + splat.scale + splat.dc + splat.opacity).is_finite()
                    && splat.rotation.length_squared().is_normal()
            };
            assert!(splats.iter().all(is_usable), "{key} has splats that are not finite");
            assert!(splats.len() <= 330_000, "{key} has {} splats", splats.len());
            total += splats.len();
        }
        assert!(total <= 1_250_000, "the world has {total} splats");
    }

    #[test]
    fn splats_do_not_depend_on_the_number_of_threads() {
        let on = |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(cave::splats);
        assert!(on(1) == on(3));
    }
}
