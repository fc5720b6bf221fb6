//! Reads the JSON report of a script's run. The core's tests of scripts include this file too.

use glam::DVec3;
use serde_json::Value;

#[track_caller]
pub fn vector(value: &Value) -> DVec3 {
    serde_json::from_value(value.clone()).unwrap()
}

/// Where each step of a run ended.
pub fn stops(run: &Value) -> Vec<DVec3> {
    run["steps"].as_array().unwrap().iter().map(|step| vector(&step["position"])).collect()
}

/// How each step of a run ended.
pub fn outcomes(run: &Value) -> Vec<&str> {
    run["steps"].as_array().unwrap().iter().map(|step| step["outcome"].as_str().unwrap()).collect()
}

/// A run's events of one type.
pub fn events<'a>(run: &'a Value, kind: &str) -> Vec<&'a Value> {
    run["events"].as_array().unwrap().iter().filter(|event| event["type"] == kind).collect()
}
