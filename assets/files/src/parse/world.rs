//! Parses and validates a world file.

use std::collections::BTreeSet;

use enfilade_messages::atlas::{Atlas, MAX_LAYERS};
use enfilade_messages::definition::{Corridor, Layer, Requirement, Target, Waypoint, WorldFile};
use enfilade_messages::geometry::FARTHEST;
use enfilade_messages::id::SpaceId;
use enfilade_messages::{Code, Problem, Result};

use super::space::check_transform_at;
use super::{Checked, TOO_FAR, suggest};
use crate::limits::{MAX_CORRIDORS, MAX_WAYPOINTS};
use crate::source::{Blob, stem};

/// The key of a world's layer that pins the frame of a bare capture.
pub const CAPTURE_TRANSFORM: &str = "captureTransform";

type Findings = Checked<WorldFile>;

pub fn read(file: &Blob, target: &Target) -> Result<Checked<Atlas>> {
    let mut found = Findings::read(file)?;
    let WorldFile { id, name, main, mut layers, mut corridors, mut avatars, .. } = std::mem::take(&mut found.value);
    let waypoints: usize = layers.iter().map(|layer| layer.waypoints.len()).sum();
    for (count, limit, path, things) in [
        (layers.len(), MAX_LAYERS, "layers", "layers"),
        (waypoints, MAX_WAYPOINTS, "layers", "waypoints"),
        (corridors.len(), MAX_CORRIDORS, "corridors", "corridors"),
    ] {
        if count > limit {
            let message = format!("it has {count} {things}, and the limit is {limit}");
            return Err(Problem::new(Code::TooLarge, message).in_file(file.name()).at(path));
        }
    }
    found.require(id.is_none_or(|id| !id.trim().is_empty()), "worldId", "it must not be empty");
    found.require(!layers.is_empty() || !found.is_valid("layers"), "layers", "a world needs at least one layer");
    let main = main.or(layers.first().map(|layer| layer.key.clone())).unwrap_or(SpaceId::from(""));
    for (index, layer) in layers.iter_mut().enumerate() {
        found.resolve(&mut layer.map, format!("layers[{index}].map"));
        let pin_path = format!("layers[{index}].{CAPTURE_TRANSFORM}");
        layer.capture_transform.take_if(|transform| !check_transform_at(&mut found, transform, &pin_path));
        // A spawn that was written for the map as it was means nothing once that has been corrected.
        layer.spawn = layer.spawn.filter(|_| layer.key != main || !target.is_corrected());
    }
    let mut atlas = Atlas::new(target.clone(), name.unwrap_or_else(|| stem(file.name())), main, layers);
    for (index, corridor) in corridors.iter_mut().enumerate() {
        if let Some(url) = &mut corridor.sound {
            found.resolve(url, format!("corridors[{index}].sound"));
        }
    }
    for (name, url) in &mut avatars {
        found.resolve(url, format!("avatars.{name}"));
    }
    atlas.corridors = corridors;
    atlas.avatars = avatars;

    if !atlas.layers().is_empty() {
        check_key(&mut found, &atlas, &atlas.main, "main");
    }
    let mut keys = BTreeSet::new();
    for (index, layer) in atlas.layers().iter().enumerate() {
        check_unique_key(&mut found, &mut keys, &layer.key.0, &format!("layers[{index}]"));
        check_layer(&mut found, &atlas, layer, &format!("layers[{index}]"));
    }
    keys.clear();
    for (index, corridor) in atlas.corridors.iter().enumerate() {
        check_unique_key(&mut found, &mut keys, &corridor.key, &format!("corridors[{index}]"));
        check_corridor(&mut found, &atlas, corridor, &format!("corridors[{index}]"));
    }
    Ok(found.map(|_| atlas))
}

/// Checks the `key` of the object at `path`.
fn check_unique_key<'a>(found: &mut Findings, earlier: &mut BTreeSet<&'a str>, key: &'a str, path: &str) {
    found.require(!key.trim().is_empty(), format!("{path}.key"), "it must not be empty");
    found.require(earlier.insert(key), format!("{path}.key"), "an earlier one has this key; rename one");
}

fn check_layer(found: &mut Findings, atlas: &Atlas, layer: &Layer, path: &str) {
    found.require(layer.spawn.is_none_or(|spawn| spawn.is_plausible()), format!("{path}.spawn.position"), TOO_FAR);
    check_requirements(found, atlas, &layer.requirements, path);
    let mut keys = BTreeSet::new();
    for (index, Waypoint { key, position, radius, requirements, .. }) in layer.waypoints.iter().enumerate() {
        let path = format!("{path}.waypoints[{index}]");
        check_unique_key(found, &mut keys, key, &path);
        found.require(!key.contains('/'), format!("{path}.key"), "it must not have a slash");
        found.require(position.0.length() < FARTHEST, format!("{path}.position"), TOO_FAR);
        found.require(*radius >= 0.0, format!("{path}.radius"), "it must not be negative");
        check_requirements(found, atlas, requirements, &path);
    }
}

fn check_corridor(found: &mut Findings, atlas: &Atlas, corridor: &Corridor, path: &str) {
    check_key(found, atlas, &corridor.from_layer, &format!("{path}.fromLayer"));
    check_key(found, atlas, &corridor.to_layer, &format!("{path}.toLayer"));
    for (bounds, name) in [(corridor.entry_box, "entryBox"), (corridor.exit_box, "exitBox")] {
        let message = "its min must be no greater than its max on any axis; swap those numbers";
        found.require(bounds.min.cmple(bounds.max).all(), format!("{path}.{name}"), message);
        found.require(bounds.min.length().max(bounds.max.length()) < FARTHEST, format!("{path}.{name}"), TOO_FAR);
    }
    check_requirements(found, atlas, &corridor.requirements, path);
}

fn check_key(found: &mut Findings, atlas: &Atlas, key: &SpaceId, path: &str) {
    if atlas.layer(key).is_none() {
        let advice = suggest(&key.0, atlas.layers().iter().map(|layer| &*layer.key.0));
        found.note(Problem::new(Code::Dangling, format!("no layer has the key \"{key}\"; {advice}")).at(path));
    }
}

/// Checks the `requirements` of the object at `path`.
fn check_requirements(found: &mut Findings, atlas: &Atlas, requirements: &[Requirement], path: &str) {
    for (index, requirement) in requirements.iter().enumerate() {
        let Requirement::Waypoint(id) = requirement else { continue };
        let path = format!("{path}.requirements[{index}]");
        check_key(found, atlas, &id.space, &path);
        if let (Some(layer), None) = (atlas.layer(&id.space), atlas.waypoint(id)) {
            let advice = suggest(&id.key, layer.waypoints.iter().map(|waypoint| waypoint.key.as_str()));
            let message = format!("layer \"{}\" has no waypoint {:?}; {advice}", id.space, id.key);
            found.note(Problem::new(Code::Dangling, message).at(path));
        }
    }
}
