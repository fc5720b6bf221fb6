//! Worlds of bare floors and connectors, which load in no time. The core's tests of scripts include this file too.

use glam::{DAffine3, DMat4, DVec3};
use serde_json::{Value, json};

use super::{events, vector};

/// A floor of 20 by 20 m at height 0, with the spawn in its middle facing +Z.
pub fn room(connectors: impl Into<Value>) -> Value {
    let floor = json!({ "type": "box", "transform": { "position": [0, -0.5, 0], "scale": [20, 1, 20] } });
    json!({ "baseLayer": { "colliders": [floor], "spawnPoint": {}, "connectors": connectors.into() } })
}

/// A space of boxes, each a centre and a size, on a floor of 20 by 20 m at height 0.
pub fn yard(boxes: &[([f64; 3], [f64; 3])]) -> Value {
    let solid = |(position, scale): &([f64; 3], [f64; 3])| json!({ "type": "box", "transform": { "position": position, "scale": scale } });
    let colliders: Vec<Value> = [([0.0, -0.5, 0.0], [20.0, 1.0, 20.0])].iter().chain(boxes).map(solid).collect();
    json!({ "baseLayer": { "colliders": colliders } })
}

/// A connector that stands at a point of the plan, with its +Z at this yaw.
pub fn connector(id: &str, [x, z]: [f64; 2], yaw: f64, to: impl Into<Value>) -> Value {
    let transform = json!({ "position": [x, 1.1, z], "rotation": [0, yaw, 0], "scale": [1.2, 2.2, 1] });
    json!({ "id": id, "transform": transform, "connectorInfo": { "to": to.into() } })
}

/// A connector `north` at z = 5.
pub fn north(to: impl Into<Value>) -> Value {
    connector("north", [0.0, 5.0], 180.0, to)
}

/// A connector `south` at z = −5.
pub fn south(to: impl Into<Value>) -> Value {
    connector("south", [0.0, -5.0], 0.0, to)
}

pub fn seamless(space: &str, connector: &str) -> Value {
    json!({ "type": "seamless", "spaceId": space, "connectorId": connector })
}

/// A seamless link with a transform of its own.
pub fn linked_by(space: &str, connector: &str, matrix: DAffine3) -> Value {
    let mut link = seamless(space, connector);
    link["transform"] = json!(DMat4::from(matrix).to_cols_array());
    link
}

pub fn portal(space: &str, connector: Option<&str>) -> Value {
    json!({ "type": "portal", "spaceId": space, "connectorId": connector })
}

/// Two rooms, `hall` and `garden`, with a door between them.
pub fn hall_and_garden() -> [(&'static str, Value); 2] {
    [("hall", room([north([seamless("garden", "south")])])), ("garden", room([south([seamless("hall", "north")])]))]
}

/// The shortest and the longest stride of a trace, each as a multiple of one at 2.5 m/s.
pub fn strides(trace: &[DVec3]) -> (f64, f64) {
    let strides = trace.windows(2).map(|pair| pair[0].distance(pair[1]) * 60.0 / 2.5);
    strides.fold((f64::INFINITY, 0.0), |(least, most), stride| (least.min(stride), stride.max(most)))
}

/// Each of a run's events whose type begins so, as its type and then the values of some fields.
pub fn story(run: &Value, kinds: &[&str], fields: &[&str]) -> Vec<String> {
    let tell = |event: &Value| {
        let values = ["type"].iter().chain(fields).map(|field| &event[field]).filter(|value| !value.is_null());
        Vec::from_iter(values.map(|value| value.as_str().map_or(value.to_string(), str::to_owned))).join(" ")
    };
    let lines = run["events"].as_array().unwrap().iter().map(tell);
    lines.filter(|line| kinds.iter().any(|kind| line.starts_with(kind))).collect()
}

/// The spaces that a run has gone into, in order.
pub fn route(run: &Value) -> Vec<&str> {
    events(run, "space:changed").into_iter().map(|event| event["to"].as_str().unwrap()).collect()
}

#[track_caller]
pub fn assert_at(found: &Value, expected: [f64; 3]) {
    assert!(vector(&found["position"]).abs_diff_eq(expected.into(), 0.05), "{}, not {expected:?}", found["position"]);
}
