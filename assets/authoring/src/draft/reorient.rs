//! Changes a capture's scale or tilt, and moves along everything that has been placed in it.

use enfilade_assets::parse::CAPTURE_TRANSFORM;
use enfilade_messages::geometry::{Bounds, Transform};
use glam::{DAffine3, DVec2, DVec3, Vec3Swizzles};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{rounded, unbake, value_at};

/// Changes a space file's frame. An object keeps its size, since that is its own and not the capture's.
pub fn reorient_space(space: &mut Value, new_from_old: DAffine3) {
    unbake(space);
    let capture = value_at(space, "/baseLayer/transform");
    update(capture, 9, |transform: Option<Transform>| transform.unwrap_or_default().then(new_from_old));
    let cubes = ["splat/crop", "splat/erase/*", "colliders/*/transform", "connectors/*/transform"];
    for pattern in cubes.map(|pattern| format!("baseLayer/{pattern}")) {
        visit_matching(space, &pattern, &mut |cube| update(cube, 3, |cube: Transform| cube.then(new_from_old)));
    }
    for pattern in [
        "baseLayer/spawnPoint/position",
        "customLayers/*/objects/*/transform/position",
        "customLayers/*/objects/*/components/*/to/position",
        "cinematics/*/cameraKeyframes/*/position",
        "cinematics/*/cameraKeyframes/*/target",
    ] {
        visit_matching(space, pattern, &mut |point| update(point, 3, |point| new_from_old.transform_point3(point)));
    }
    let on_plan = |point: DVec2| new_from_old.transform_point3(DVec3::new(point.x, 0.0, point.y)).xz();
    visit_matching(space, "baseLayer/boundaries/*/points/*", &mut |point| update(point, 3, on_plan));
}

/// Moves what a world file has placed in the layer with this key, as [`reorient_space`] does for a space file.
pub fn reorient_layer(world: &mut Value, key: &str, new_from_old: DAffine3) {
    let moved = |point| new_from_old.transform_point3(point);
    visit_matching(world, "layers/*", &mut |layer| {
        if layer["key"] == key {
            for pattern in ["spawn/position", "waypoints/*/position"] {
                visit_matching(layer, pattern, &mut |point| update(point, 3, moved));
            }
        }
    });
    visit_matching(world, "corridors/*", &mut |corridor| {
        for (layer, end) in [("fromLayer", "entryBox"), ("toLayer", "exitBox")] {
            if corridor[layer] == key {
                visit_matching(corridor, end, &mut |end| {
                    update(end, 3, |end: Bounds| Bounds::around(end.corners().map(moved)))
                });
            }
        }
    });
}

/// Makes a space file of the same capture a layer's map. If the layer was pinned to another frame than the file's
/// `space_from_file`, what the world has placed in it is moved so that it stays where it was on the capture.
pub fn move_layer_to_space_file(world: &mut Value, key: &str, url: &str, space_from_file: Transform) {
    let mut pin = None;
    visit_matching(world, "layers/*", &mut |layer| {
        if let Some(fields) = layer.as_object_mut()
            && fields.get("key").is_some_and(|other| other == key)
        {
            fields.insert("map".to_owned(), url.into());
            pin = fields.shift_remove(CAPTURE_TRANSFORM).and_then(|pin| Transform::deserialize(pin).ok());
        }
    });
    if let Some(old_from_file) = pin.filter(|pin| *pin != space_from_file) {
        reorient_layer(world, key, space_from_file.to_affine() * old_from_file.to_affine().inverse());
    }
}

/// Visits whatever is at a path, in which `*` stands for every element of a list.
fn visit_matching(node: &mut Value, pattern: &str, visit: &mut dyn FnMut(&mut Value)) {
    let (step, rest) = pattern.split_once('/').unwrap_or((pattern, ""));
    match (step, node) {
        ("", node) => visit(node),
        ("*", Value::Array(items)) => {
            for item in items {
                visit_matching(item, rest, visit);
            }
        }
        (key, node) => {
            if let Some(field) = node.get_mut(key) {
                visit_matching(field, rest, visit);
            }
        }
    }
}

/// Applies `change` to a value if it parses as a `T`, and keeps any keys that `T` does not have.
fn update<T: DeserializeOwned, U: Serialize>(value: &mut Value, digits: u8, change: impl FnOnce(T) -> U) {
    let Ok(old) = T::deserialize(&*value) else { return };
    match (value, rounded(json!(change(old)), digits)) {
        (Value::Object(fields), Value::Object(new)) => fields.extend(new),
        (value, new) => *value = new,
    }
}
