//! Spaces of four dimensions.

mod files;
mod physics;
mod sections;
#[cfg(unix)]
mod shared;
#[cfg(target_os = "linux")]
mod window;
mod wing;

use serde_json::Value;

use crate::support::Product;
use crate::support::hyperspace::{assert_near, block, hall, point, point_of, solid};

fn walk(space: Value, steps: Value) -> Value {
    Product::with([("hall", space)]).walk("hall.json", steps, &["--strict"])
}
