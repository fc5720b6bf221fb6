//! Which layers a world has. It starts as the world's file, and grows as loaded spaces name others.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path};

use serde::{Deserialize, Serialize};

use crate::Problem;
use crate::definition::{Corridor, Layer, Link, Requirement, Target, Visibility, Waypoint, WaypointId};
use crate::id::SpaceId;
use crate::passage::Standing;
use crate::place::Place;

/// The most layers in one world. Links to further ones lead nowhere.
pub const MAX_LAYERS: usize = 4096;

/// A world's layers and corridors, with their URLs resolved. A lone space or capture is a world of one layer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Atlas {
    /// What was opened.
    pub target: Target,
    /// The name shown to visitors.
    pub name: String,
    /// The layer that visitors start in.
    pub main: SpaceId,
    /// The corridors.
    pub corridors: Vec<Corridor>,
    /// Warnings about the file's text.
    pub notes: Vec<Problem>,
    /// Those of the file, then those that links have named.
    layers: Vec<Layer>,
    declared: usize,
    /// Each key, and each other name that a link has for a layer.
    names: BTreeMap<SpaceId, usize>,
}

impl Atlas {
    /// A world of these layers, one of which has the key `main`, and no corridors.
    pub fn new(target: Target, name: String, main: SpaceId, layers: Vec<Layer>) -> Self {
        let names = layers.iter().enumerate().rev().map(|(index, layer)| (layer.key.clone(), index)).collect();
        Self { target, name, main, corridors: Vec::new(), notes: Vec::new(), declared: layers.len(), layers, names }
    }

    /// Every layer that is known so far.
    pub fn layers(&self) -> &[Layer] {
        &self.layers
    }

    /// The layer that a key or a link's `spaceId` means.
    pub fn layer(&self, name: &SpaceId) -> Option<&Layer> {
        self.names.get(name).map(|&index| &self.layers[index])
    }

    /// Whether the opened file has this layer, rather than a link.
    pub fn declares(&self, name: &SpaceId) -> bool {
        self.names.get(name).is_some_and(|&index| index < self.declared)
    }

    /// What to load for a layer.
    pub fn map_of(&self, layer: &Layer) -> Target {
        let overrides = if layer.key == self.main { self.target.overrides } else { Default::default() };
        Target { url: layer.map.clone(), overrides }
    }

    /// Adds the spaces that a place links to.
    pub fn discover(&mut self, place: &Place) {
        for Link { space_id, url, .. } in place.connectors().iter().flat_map(|connector| &connector.connector_info.to) {
            url.iter().for_each(|url| self.add(space_id, url));
        }
    }

    /// Makes `name` mean a layer, unless it does already: a declared one that has this map, or else a new one.
    pub fn add(&mut self, name: &SpaceId, map: &str) {
        if self.names.contains_key(name) || self.names.len() >= MAX_LAYERS {
            return;
        }
        let twin = self.layers[..self.declared].iter().position(|layer| is_same_file(&layer.map, map));
        self.names.insert(name.clone(), twin.unwrap_or(self.layers.len()));
        self.layers.extend(twin.is_none().then(|| Layer::new(name.clone(), map.to_owned())));
    }

    /// A waypoint.
    pub fn waypoint(&self, WaypointId { space, key }: &WaypointId) -> Option<&Waypoint> {
        self.layer(space)?.waypoints.iter().find(|waypoint| waypoint.key == *key)
    }

    /// The waypoints that can be asked for from a layer, unlocked or not: its own, then the global ones.
    pub fn waypoints_from<'a>(&'a self, space: &'a SpaceId) -> impl Iterator<Item = (WaypointId, &'a Waypoint)> {
        let of = move |layer: &'a Layer| {
            let reached = layer.waypoints.iter().filter(move |waypoint| waypoint.global || layer.key == *space);
            reached.map(|waypoint| (WaypointId { space: layer.key.clone(), key: waypoint.key.clone() }, waypoint))
        };
        self.layer(space).into_iter().chain(self.layers.iter().filter(move |layer| layer.key != *space)).flat_map(of)
    }

    /// Whether a visitor has a waypoint.
    pub fn is_unlocked(&self, id: &WaypointId, standing: &Standing) -> bool {
        standing.unlocked.contains(id) || self.waypoint(id).is_some_and(|waypoint| waypoint.unlocked_by_default)
    }

    /// The first of some requirements that a visitor does not meet.
    pub fn unmet<'a>(
        &self,
        requirements: &'a [Requirement],
        standing: &Standing,
        flags: &BTreeSet<String>,
    ) -> Option<&'a Requirement> {
        requirements.iter().find(|requirement| match requirement {
            Requirement::Waypoint(id) => !self.is_unlocked(id, standing),
            Requirement::Flag(name) => !flags.contains(name),
        })
    }

    /// The layers that the menu lists for a visitor.
    pub fn listed<'a>(&'a self, standing: &'a Standing) -> impl Iterator<Item = &'a Layer> {
        self.layers.iter().filter(|layer| match layer.visibility_mode {
            Visibility::Listed => true,
            Visibility::Discovered => standing.visited.contains(&layer.key),
            Visibility::Hidden => false,
        })
    }
}

/// Whether two URLs are spelt alike, but for `.` and `..`.
pub fn is_same_file(one: &str, other: &str) -> bool {
    fn parts(url: &str) -> Vec<Component<'_>> {
        Path::new(url).components().fold(Vec::new(), |mut parts, part| {
            match (part, parts.last()) {
                (Component::CurDir, _) => {}
                (Component::ParentDir, Some(Component::Normal(_))) => _ = parts.pop(),
                _ => parts.push(part),
            }
            parts
        })
    }
    parts(one) == parts(other)
}
