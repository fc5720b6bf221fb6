//! Validates the fields that only a 4D space may have, and those that it may not have.

use enfilade_messages::definition::{BaseLayer, Collider, ColliderKind, SpaceFile};

use super::Checked;
use crate::limits::{MAX_GRAVITY, MAX_HYPERCOLLIDERS};

pub(super) fn check(found: &mut Checked<SpaceFile>, layer: &BaseLayer) {
    let is_hyper = layer.dimensions == Some(4);
    found.require(matches!(layer.dimensions, None | Some(3 | 4)), "baseLayer.dimensions", "it must be 3 or 4");
    let mut only_if_hyper = |is_used: bool, path: String| {
        found.require(
            is_hyper || !is_used,
            path,
            "that is only for a 4D space; add \"dimensions\": 4 to \"baseLayer\"",
        );
    };
    only_if_hyper(layer.gravity.is_some(), "baseLayer.gravity".to_owned());
    only_if_hyper(
        layer.spawn_point.is_some_and(|spawn| spawn.slice4.w != 0.0),
        "baseLayer.spawnPoint.position".to_owned(),
    );
    for (index, connector) in layer.connectors.iter().enumerate() {
        only_if_hyper(connector.transform.w != 0.0, format!("baseLayer.connectors[{index}].transform.position"));
    }
    let colliders =
        layer.colliders.iter().flatten().enumerate().map(|(index, it)| (format!("baseLayer.colliders[{index}]"), it));
    for (path, Collider { kind, transform, friction, bounce, .. }) in colliders.clone() {
        only_if_hyper(matches!(kind, ColliderKind::Ball | ColliderKind::Plane), format!("{path}.type"));
        only_if_hyper(transform.w != 0.0 || transform.w_rotation.length() != 0.0, format!("{path}.transform"));
        only_if_hyper(friction.is_some(), format!("{path}.friction"));
        only_if_hyper(bounce.is_some(), format!("{path}.bounce"));
    }
    if !is_hyper {
        return;
    }
    found.require(
        layer.splat.is_none(),
        "baseLayer.splat",
        "a 4D space has no capture; make it an object of the type \"splat\"",
    );
    let is_gentle = layer.gravity.is_none_or(|gravity| gravity.0.length() <= MAX_GRAVITY);
    found.require(is_gentle, "baseLayer.gravity", &format!("its length must be {MAX_GRAVITY} at most"));
    let message = format!("a 4D space may have {MAX_HYPERCOLLIDERS} at most");
    found.require(colliders.clone().count() <= MAX_HYPERCOLLIDERS, "baseLayer.colliders", &message);
    for (path, Collider { kind, friction, bounce, .. }) in colliders {
        let is_known = matches!(kind, ColliderKind::Box | ColliderKind::Ball | ColliderKind::Plane);
        found.require(is_known, format!("{path}.type"), "in a 4D space it must be \"box\", \"ball\" or \"plane\"");
        found.require(
            (0.0..=10.0).contains(&friction.unwrap_or(0.0)),
            format!("{path}.friction"),
            "it must be from 0 to 10",
        );
        found.require((0.0..=1.0).contains(&bounce.unwrap_or(0.0)), format!("{path}.bounce"), "it must be from 0 to 1");
    }
}
