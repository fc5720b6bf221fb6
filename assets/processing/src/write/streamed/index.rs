//! Writes the tree of a `lod-meta.json`.

use enfilade_messages::geometry::Bounds;
use enfilade_messages::maths::PortableMaths;
use enfilade_messages::splat::Splat;
use glam::Vec3;
use serde_json::{Map, Value, json};

use super::partition::Node;

/// A region's bounds hold each of its finest splats as far out as that has this opacity.
const FAINT: f32 = 1.0 / 64.0;

/// What the index says of one region.
pub(super) struct Region {
    pub bounds: Bounds,
    /// The region's run at each level that has any of its splats, by the level's number.
    pub lods: Map<String, Value>,
}

/// The box round some splats, with their extents.
pub(super) fn bounds_of(splats: &[Splat]) -> Bounds {
    let mut min = Vec3::INFINITY;
    let mut max = Vec3::NEG_INFINITY;
    for splat in splats {
        let axes = splat.axes();
        let sigmas = (2.0 * (splat.opacity / FAINT).clamp(1.0, 1.0 / FAINT).portable_ln()).sqrt();
        let reach = sigmas * Vec3::from([0, 1, 2].map(|axis| axes.row(axis).length()));
        min = min.min(splat.position - reach);
        max = max.max(splat.position + reach);
    }
    Bounds { min: min.as_dvec3(), max: max.as_dvec3() }
}

/// The JSON of a subtree, and its bounds, unless it has no splats.
pub(super) fn tree(node: &Node, regions: &[Region]) -> Option<(Value, Bounds)> {
    match node {
        Node::Region(region) => {
            let Region { bounds, lods } = &regions[*region];
            (!lods.is_empty()).then(|| (json!({ "bound": rounded_outwards(bounds), "lods": lods }), *bounds))
        }
        Node::Split { children, .. } => match children.each_ref().map(|child| tree(child, regions)) {
            [Some((near, near_bounds)), Some((far, far_bounds))] => {
                let bounds = near_bounds.including(far_bounds.min).including(far_bounds.max);
                let mut split = json!({ "bound": rounded_outwards(&bounds) });
                split["children"] = Value::Array(vec![near, far]);
                Some((split, bounds))
            }
            [near, far] => near.or(far),
        },
    }
}

/// A box to about a hundredth of its size, which keeps the index short.
fn rounded_outwards(&Bounds { min, max }: &Bounds) -> Value {
    let decimals = (2.0 - min.distance(max).portable_log10().floor()).clamp(0.0, 12.0);
    let scale = 10.0_f64.portable_powi(decimals as u8);
    json!({ "min": (min * scale).floor() / scale, "max": (max * scale).ceil() / scale })
}
