//! Parses and validates a space file.

use std::collections::BTreeSet;

use enfilade_messages::definition::{
    BaseLayer, Boundary, Collider, ColliderKind, Connector, Import, Link, LinkKind, SpaceDef, SpaceFile,
    SplatReference, Target,
};
use enfilade_messages::geometry::{FARTHEST, Transform};
use enfilade_messages::id::SpaceId;
use enfilade_messages::{Problem, Result};
use glam::{DMat4, DVec4};

use super::{Checked, SCALES, TOO_FAR, hyper, object_defs};
use crate::limits::{MAX_BOUNDARY_POINTS, MAX_CONNECTORS, MAX_ERASED, MAX_LINKS};
use crate::source::{Blob, sibling, stem};

pub(super) type Findings = Checked<SpaceFile>;

/// A function that adds the scene that an [`Import`] names to a space, and returns its warnings.
pub type Importer<'a> = &'a dyn Fn(&Import, &mut SpaceFile) -> Result<Vec<Problem>>;

/// Reads a space file.
pub fn read(file: &Blob, target: &Target, importer: Importer<'_>) -> Result<Checked<SpaceDef>> {
    let mut found = Findings::read(file)?;
    let mut space = std::mem::take(&mut found.value);
    found.require(space.id.as_ref().is_none_or(|id| !id.trim().is_empty()), "id", "it must not be empty");
    check_layer(&mut found, &mut space.base_layer);
    object_defs::check(&mut found, &mut space);
    if let Some(mut import) = space.import.take() {
        found.resolve(&mut import.url, "import.url");
        found.problems.extend(importer(&import, &mut space)?);
    }
    Ok(finish(found, space, file, bare(file, target)))
}

/// Makes a space of another program's scene alone.
pub fn of_import(scene: &Blob, target: &Target, importer: Importer<'_>) -> Result<Checked<SpaceDef>> {
    let mut found = Findings::new(SpaceFile::default(), scene.name());
    let mut space = SpaceFile::default();
    found.problems.extend(importer(&Import::new(scene.name()), &mut space)?);
    Ok(finish(found, space, scene, bare(scene, target)))
}

/// Makes a space of a capture alone.
pub fn of_capture(capture: &Blob, target: &Target) -> Checked<SpaceDef> {
    Checked::new(bare(capture, target).pinned(target.capture_transform.as_deref().copied()), capture.name())
}

/// Checks a target's overrides, and applies the one that changes the space's definition.
pub fn apply_overrides(checked: &mut Checked<SpaceDef>, target: &Target) {
    let overrides = target.overrides;
    if let Some(splat) = checked.value.layer.splat.as_mut().filter(|_| overrides.antialiased) {
        splat.antialiased = Some(true);
    }
    checked.require(overrides.up.is_none_or(|up| up.try_normalize().is_some()), "up", "it must be a direction");
    let has_scale = overrides.scale.is_none_or(|scale| SCALES.contains(&scale));
    checked.require(has_scale, "scale", "it must be from 0.000001 to 1000000");
    checked.require(overrides.spawn.is_none_or(|spawn| spawn.length() < FARTHEST), "spawn", TOO_FAR);
}

/// The definition of a space that has only this file as its capture. It has the defaults for any other space.
fn bare(file: &Blob, target: &Target) -> SpaceDef {
    SpaceDef {
        target: target.clone(),
        id: stem(file.name()).as_str().into(),
        name: stem(file.name()),
        layer: BaseLayer { splat: Some(SplatReference::new(&target.url)), ..BaseLayer::default() },
        object_defs: Default::default(),
        found_at: file.name().to_owned(),
        beside: Default::default(),
        bare: true,
        splat_budget: None,
        notes: Vec::new(),
    }
}

fn finish(mut found: Findings, mut space: SpaceFile, file: &Blob, bare: SpaceDef) -> Checked<SpaceDef> {
    let id = space.id.take();
    let name = space.name.take();
    let layer = std::mem::take(&mut space.base_layer);
    hyper::check(&mut found, &layer);
    let object_defs = object_defs::list(&mut found, space);
    let links = layer.connectors.iter().flat_map(|connector| &connector.connector_info.to);
    let file_of = |id: &SpaceId| Some((id.clone(), sibling(file.name(), &format!("{id}.json")).ok()?));
    let beside = links.filter(|link| link.url.is_none()).filter_map(|link| file_of(&link.space_id)).collect();
    let id = id.unwrap_or(bare.name);
    found.map(|_| SpaceDef {
        id: id.as_str().into(),
        name: name.unwrap_or(id),
        layer,
        object_defs,
        beside,
        bare: false,
        ..bare
    })
}

fn check_layer(found: &mut Findings, layer: &mut BaseLayer) {
    if let Some(splat) = &mut layer.splat {
        found.resolve(&mut splat.url, "baseLayer.splat.url");
        for (index, level) in splat.levels.iter_mut().enumerate() {
            found.resolve(&mut level.url, format!("baseLayer.splat.levels[{index}].url"));
        }
        let is_gain_valid = splat.gain.is_none_or(|gain| gain.min_element() >= 0.0 && gain.max_element() <= 16.0);
        found.require(is_gain_valid, "baseLayer.splat.gain", "each factor must be from 0 to 16");
        let message = format!("a capture may have {MAX_ERASED} at most");
        found.require(splat.erase.len() <= MAX_ERASED, "baseLayer.splat.erase", &message);
        splat.erase.truncate(MAX_ERASED);
        splat.crop.take_if(|cube| !check_transform_at(found, cube, "baseLayer.splat.crop"));
        let mut indices = 0..;
        splat.erase.retain(|cube| {
            check_transform_at(found, cube, &format!("baseLayer.splat.erase[{}]", indices.next().unwrap_or(0)))
        });
    }
    check_transform(found, &layer.transform, "baseLayer");
    let is_spawn_near = layer.spawn_point.is_none_or(|spawn| spawn.is_plausible());
    found.require(is_spawn_near, "baseLayer.spawnPoint.position", TOO_FAR);
    for (index, Collider { kind, url, transform, .. }) in layer.colliders.iter_mut().flatten().enumerate() {
        let path = format!("baseLayer.colliders[{index}]");
        found.require(*kind != ColliderKind::Model || url.is_some(), &path, "a model collider needs a \"url\"");
        let has_splat = *kind != ColliderKind::Splat || layer.splat.is_some();
        found.require(has_splat, &path, "a splat collider needs \"baseLayer.splat\"");
        if let Some(url) = url {
            found.resolve(url, format!("{path}.url"));
        }
        check_transform(found, transform, &path);
    }
    check_boundaries(found, &layer.boundaries);
    let message = format!("a space may have {MAX_CONNECTORS} connectors at most");
    found.require(layer.connectors.len() <= MAX_CONNECTORS, "baseLayer.connectors", &message);
    layer.connectors.truncate(MAX_CONNECTORS);
    let mut ids = BTreeSet::new();
    for (index, connector) in layer.connectors.iter_mut().enumerate() {
        let path = format!("baseLayer.connectors[{index}]");
        if connector.id.is_empty() {
            connector.id = index.to_string();
        }
        found.require(
            ids.insert(connector.id.clone()),
            format!("{path}.id"),
            "an earlier connector has it; rename one",
        );
        check_connector(found, connector, &path);
    }
}

fn check_boundaries(found: &mut Findings, boundaries: &[Boundary]) {
    let mut total = 0;
    for (index, Boundary { points, height }) in boundaries.iter().enumerate() {
        let path = format!("baseLayer.boundaries[{index}]");
        total += points.len();
        found.require(points.len() >= 2, format!("{path}.points"), "it needs two points or more, each [x, z]");
        let message = format!("a space's boundaries may have {MAX_BOUNDARY_POINTS} points in all");
        found.require(total <= MAX_BOUNDARY_POINTS, format!("{path}.points"), &message);
        found.require(points.iter().all(|point| point.length() < FARTHEST), format!("{path}.points"), TOO_FAR);
        found.require((0.01..=1e4).contains(height), format!("{path}.height"), "it must be from 0.01 to 10000");
    }
}

fn check_connector(found: &mut Findings, connector: &mut Connector, path: &str) {
    check_transform(found, &connector.transform, path);
    let links = &mut connector.connector_info.to;
    let message = format!("a connector may have {MAX_LINKS} targets at most");
    found.require(links.len() <= MAX_LINKS, format!("{path}.connectorInfo.to"), &message);
    links.truncate(MAX_LINKS);
    for (index, link) in links.iter_mut().enumerate() {
        check_link(found, link, &format!("{path}.connectorInfo.to[{index}]"));
    }
}

fn check_link(found: &mut Findings, link: &mut Link, path: &str) {
    found.require(!link.space_id.0.trim().is_empty(), format!("{path}.spaceId"), "it must not be empty");
    if let Some(url) = &mut link.url {
        found.resolve(url, format!("{path}.url"));
    }
    let is_placed = link.kind != LinkKind::Seamless || link.transform.is_some() || link.connector_id.is_some();
    found.require(is_placed, path, "a seamless target needs a \"connectorId\" or a \"transform\"");
    let Some(matrix) = link.transform.map(|columns| DMat4::from_cols_array(&columns)) else { return };
    let fault = if !matrix.row(3).abs_diff_eq(DVec4::W, 1e-6) {
        "its numbers must go column by column, so that the translation is the 13th to 15th and the last is 1"
    } else if !(1e-18..=1e18).contains(&matrix.determinant().abs()) {
        "it flattens space, so it cannot be undone"
    } else if !(0..3).all(|axis| SCALES.contains(&matrix.col(axis).length())) {
        "its scale must be from 0.000001 to 1000000"
    } else if matrix.w_axis.length() >= FARTHEST {
        TOO_FAR
    } else {
        return;
    };
    found.require(false, format!("{path}.transform"), fault);
}

/// Checks the `transform` of the object at `path`, and returns whether it is valid.
pub(super) fn check_transform(found: &mut Findings, transform: &Transform, path: &str) -> bool {
    check_transform_at(found, transform, &format!("{path}.transform"))
}

pub(super) fn check_transform_at<T>(found: &mut Checked<T>, transform: &Transform, path: &str) -> bool {
    let has_size = transform.scale.with_w().abs().to_array().iter().all(|factor| SCALES.contains(factor));
    found.require(transform.point().length() < FARTHEST, format!("{path}.position"), TOO_FAR);
    found.require(has_size, format!("{path}.scale"), "each factor's size must be from 0.000001 to 1000000");
    has_size && transform.point().length() < FARTHEST
}
