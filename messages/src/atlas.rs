//! Which layers a world has. It starts as the world's file, and grows as loaded spaces name others.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};

use glam::DVec3;
use serde::{Deserialize, Serialize};

use crate::Problem;
use crate::definition::{Corridor, Layer, Link, Requirement, SpaceDef, Target, Visibility, Waypoint, WaypointId};
use crate::id::SpaceId;
use crate::passage::{Bookmark, Standing};

/// The most layers in one world. Links to further ones lead nowhere.
#[doc(hidden)]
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
    /// The URL of each model that visitors may be seen as, by name.
    #[doc(hidden)]
    pub avatars: BTreeMap<String, String>,
    /// Warnings about the file's text.
    pub notes: Vec<Problem>,
    /// Those of the file, then those that links have named.
    layers: Vec<Layer>,
    declared: usize,
    /// Each key, and each other name that a link has for a layer.
    names: BTreeMap<SpaceId, usize>,
    /// For a name that links give to several files: the layer of each further `url`.
    namesakes: BTreeMap<SpaceId, BTreeMap<String, usize>>,
    /// Where maps were found, if not where they were asked for.
    redirects: BTreeMap<String, String>,
    is_lone: bool,
}

impl Atlas {
    /// Every layer that is known so far.
    pub fn layers(&self) -> &[Layer] {
        &self.layers
    }

    /// The layer that a key or a link's `spaceId` means.
    pub fn layer(&self, name: &SpaceId) -> Option<&Layer> {
        self.names.get(name).map(|&index| &self.layers[index])
    }

    /// Whether everybody would have somewhere to be, were this world revised to `next`: their own layer with the map that
    /// it has now, or else one that anybody may be moved to.
    pub fn can_become(&self, next: &Self) -> bool {
        let stays = |old: &Layer| next.layer(&old.key).is_some_and(|new| next.is_map(new, &old.map));
        let is_haven = |new: &Layer| new.requirements.is_empty() && self.layer(&new.key).is_none_or(stays);
        self.layers.iter().all(stays) || next.layers.iter().any(is_haven)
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

    /// The layers that the menu lists for a visitor.
    pub fn listed<'a>(&'a self, standing: &'a Standing) -> impl Iterator<Item = &'a Layer> {
        self.layers.iter().filter(|layer| match layer.visibility_mode {
            Visibility::Listed => true,
            Visibility::Discovered => standing.visited.contains(&layer.key),
            Visibility::Hidden => false,
        })
    }
}

#[doc(hidden)]
impl Atlas {
    /// A world of these layers, one of which has the key `main`, and no corridors.
    pub fn new(target: Target, name: String, main: SpaceId, layers: Vec<Layer>) -> Self {
        let names = layers.iter().enumerate().rev().map(|(index, layer)| (layer.key.clone(), index)).collect();
        Self {
            target,
            name,
            main,
            corridors: Vec::new(),
            avatars: BTreeMap::new(),
            notes: Vec::new(),
            declared: layers.len(),
            layers,
            names,
            namesakes: BTreeMap::new(),
            redirects: BTreeMap::new(),
            is_lone: false,
        }
    }

    /// The world that a space file or a capture is by itself.
    pub fn lone(SpaceDef { target, id, name, .. }: SpaceDef) -> Self {
        let layers = vec![Layer::new(id.clone(), target.url.clone())];
        Self { is_lone: true, ..Self::new(target, name, id, layers) }
    }

    /// The same world as if its file had listed every layer that is known so far.
    #[must_use]
    pub fn declared(self) -> Self {
        Self { declared: self.layers.len(), ..self }
    }

    /// Whether the opened file has this layer, rather than a link.
    pub fn declares(&self, name: &SpaceId) -> bool {
        self.names.get(name).is_some_and(|&index| index < self.declared)
    }

    /// What to load for a layer.
    pub fn map_of(&self, layer: &Layer) -> Target {
        let overrides = if layer.key == self.main { self.target.overrides } else { Default::default() };
        Target::new(&layer.map).with_overrides(overrides).pinned(layer.capture_transform)
    }

    /// The positions that the world gives in a layer's frame: its spawn, its waypoints and the corners of corridors.
    pub fn positions_in(&self, key: &SpaceId) -> Vec<DVec3> {
        let Some(layer) = self.layer(key) else { return Vec::new() };
        let mut positions = Vec::from_iter(layer.spawn.map(|spawn| spawn.position));
        positions.extend(layer.waypoints.iter().map(|waypoint| waypoint.position.xyz()));
        for corridor in &self.corridors {
            if corridor.from_layer == layer.key {
                positions.extend([corridor.entry_box.min, corridor.entry_box.max]);
            }
            if corridor.to_layer == layer.key {
                positions.extend([corridor.exit_box.min, corridor.exit_box.max]);
            }
        }
        positions
    }

    /// The key of the layer that a link leads to, once its place has been [discovered](Self::discover).
    pub fn key_of<'a>(&'a self, link: &'a Link) -> &'a SpaceId {
        let namesake = link.url.as_ref().and_then(|url| self.namesakes.get(&link.space_id)?.get(url));
        namesake.or(self.names.get(&link.space_id)).map_or(&link.space_id, |&index| &self.layers[index].key)
    }

    /// Whether a layer's map is the file at `url`.
    pub fn is_map(&self, layer: &Layer, url: &str) -> bool {
        is_same_file(&layer.map, url) || self.redirects.get(&layer.map).is_some_and(|found| is_same_file(found, url))
    }

    /// Whether [discovering](Self::discover) a map would add nothing.
    pub fn has_discovered(&self, SpaceDef { target, found_at, layer, .. }: &SpaceDef) -> bool {
        let is_known = |link: &Link| {
            let layer = self.layer(self.key_of(link));
            layer.is_some_and(|layer| link.url.as_ref().is_none_or(|url| self.is_map(layer, url)))
        };
        self.redirects.get(&target.url).unwrap_or(&target.url) == found_at
            && layer.connectors.iter().flat_map(|connector| &connector.connector_info.to).all(is_known)
    }

    /// Adds the spaces that a map links to.
    pub fn discover(&mut self, SpaceDef { target, found_at, beside, layer, .. }: &SpaceDef) {
        self.redirects.extend((target.url != *found_at).then(|| (target.url.clone(), found_at.clone())));
        for Link { space_id, url, .. } in layer.connectors.iter().flat_map(|connector| &connector.connector_info.to) {
            url.iter().chain(beside.get(space_id)).take(1).for_each(|map| self.add(space_id, map));
            url.iter().for_each(|url| self.split_name_clash(space_id, url));
        }
    }

    /// Makes `name` mean a layer, unless it does already: one that has this map, or else a new one.
    pub fn add(&mut self, name: &SpaceId, map: &str) {
        if self.names.contains_key(name) || self.names.len() >= MAX_LAYERS {
            return;
        }
        let twin = self.layers.iter().position(|layer| self.is_map(layer, map));
        self.names.insert(name.clone(), twin.unwrap_or(self.layers.len()));
        self.layers.extend(twin.is_none().then(|| Layer::new(name.clone(), map.to_owned())));
    }

    /// With no world file, a space goes by its own `id`, which is not known until it has been read. Gives a layer that
    /// key, unless another has it, and says whether it did. Links still find it by the old one.
    pub fn adopt_id(&mut self, key: &SpaceId, id: &SpaceId) -> bool {
        let index = self.names.get(key).copied().filter(|_| self.is_lone && !self.names.contains_key(id));
        if let Some(index) = index {
            self.names.insert(id.clone(), index);
            self.layers[index].key = id.clone();
        }
        index.is_some()
    }

    /// Gives the file at `url` a layer of its own if `name` means another, as when each scan's folder has a
    /// `space.json`. Only a world file's word on a name is final.
    fn split_name_clash(&mut self, name: &SpaceId, url: &str) {
        let is_final = |layer: &Layer| layer.key == *name && self.declares(name) && !self.is_lone;
        if self.layer(name).is_none_or(|layer| is_final(layer) || self.is_map(layer, url)) {
            return;
        }
        if !self.layers.iter().any(|layer| self.is_map(layer, url)) {
            let mut keys = (2..).map(|number| SpaceId::from(format!("{name}~{number}").as_str()));
            keys.find(|key| !self.names.contains_key(key)).iter().for_each(|key| self.add(key, url));
        }
        let index = self.layers.iter().position(|layer| self.is_map(layer, url));
        self.namesakes.entry(name.clone()).or_default().extend(index.map(|index| (url.to_owned(), index)));
    }

    /// The layer that a visit can start in again. Flags are not saved, so one that a flag gates may be barred by now,
    /// and a pose means nothing in a frame that has been corrected.
    pub fn resumable(&self, bookmark: &Bookmark, flags: &BTreeSet<String>) -> Option<&Layer> {
        let is_unmet = |needs: &Requirement| matches!(needs, Requirement::Flag(name) if !flags.contains(name));
        let is_gated = |layer: &Layer| layer.requirements.iter().any(is_unmet);
        self.layer(&bookmark.space)
            .filter(|layer| !is_gated(layer) && !self.target.is_corrected() && bookmark.pose.is_plausible())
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
}

/// When a file on the network names one on another host, the URL ends with this and the first file's host. That decides
/// whether it may be fetched from a private address. A fragment is never sent to a server.
#[doc(hidden)]
pub const REFERRER_FRAGMENT: &str = "#named-by=";

/// Whether two URLs are spelt alike, but for `.`, `..` and who named them.
#[doc(hidden)]
pub fn is_same_file(one: &str, other: &str) -> bool {
    let plain = |url: &str| plain_path(url.split_once(REFERRER_FRAGMENT).map_or(url, |(url, _)| url));
    one == other || plain(one) == plain(other)
}

/// A path with as few `.` and `..` as its spelling allows.
#[doc(hidden)]
pub fn plain_path(url: &str) -> PathBuf {
    let parts = Path::new(url).components().fold(Vec::new(), |mut parts, part| {
        match (part, parts.last()) {
            (Component::CurDir, _) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => _ = parts.pop(),
            _ => parts.push(part),
        }
        parts
    });
    parts.into_iter().collect()
}
