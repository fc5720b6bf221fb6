//! The graph of a world's layers and corridors. An [`Atlas`] starts with what the world file declares, and grows as
//! loaded spaces link to others.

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
#[doc(alias = "WorldGraph")]
pub struct Atlas {
    /// The target that was opened.
    pub target: Target,
    /// The name shown to visitors.
    pub name: String,
    /// The layer that visitors start in.
    pub main: SpaceId,
    /// The corridors between the layers.
    pub corridors: Vec<Corridor>,
    /// The URL of each model that visitors may be seen as, by name.
    #[doc(hidden)]
    pub avatars: BTreeMap<String, String>,
    /// Warnings about the file's text.
    pub notes: Vec<Problem>,
    /// The layers that the file declares, followed by those discovered through links.
    layers: Vec<Layer>,
    /// How many of the first `layers` the file declares.
    declared: usize,
    /// The index in `layers` for each layer key, and for each other name that a link uses for a layer.
    names: BTreeMap<SpaceId, usize>,
    /// For a name that links use for several different files, the index in `layers` for each further `url`.
    namesakes: BTreeMap<SpaceId, BTreeMap<String, usize>>,
    /// The final URL of each map that was redirected, by the URL that was requested.
    redirects: BTreeMap<String, String>,
    /// Whether a single space or capture was opened, with no world file.
    is_lone: bool,
}

impl Atlas {
    /// Every layer that is known so far.
    pub fn layers(&self) -> &[Layer] {
        &self.layers
    }

    /// The layer that a key, or a link's `spaceId`, refers to.
    pub fn layer(&self, name: &SpaceId) -> Option<&Layer> {
        self.names.get(name).map(|&index| &self.layers[index])
    }

    /// Whether every visitor would have a layer to be in if this world were revised to `next`. That holds if every
    /// layer keeps its map, or if `next` has a layer with no requirements that is new or keeps its map.
    pub fn can_become(&self, next: &Self) -> bool {
        let keeps_map = |old: &Layer| next.layer(&old.key).is_some_and(|new| next.is_map(new, &old.map));
        let is_fallback = |new: &Layer| new.requirements.is_empty() && self.layer(&new.key).is_none_or(keeps_map);
        self.layers.iter().all(keeps_map) || next.layers.iter().any(is_fallback)
    }

    /// Looks up a waypoint.
    pub fn waypoint(&self, WaypointId { space, key }: &WaypointId) -> Option<&Waypoint> {
        self.layer(space)?.waypoints.iter().find(|waypoint| waypoint.key == *key)
    }

    /// The waypoints that can be requested from a layer, unlocked or not: the layer's own, then the global ones.
    pub fn waypoints_from<'a>(&'a self, space: &'a SpaceId) -> impl Iterator<Item = (WaypointId, &'a Waypoint)> {
        let waypoints_of = move |layer: &'a Layer| {
            let reached = layer.waypoints.iter().filter(move |waypoint| waypoint.global || layer.key == *space);
            reached.map(|waypoint| (WaypointId { space: layer.key.clone(), key: waypoint.key.clone() }, waypoint))
        };
        let other_layers = self.layers.iter().filter(move |layer| layer.key != *space);
        self.layer(space).into_iter().chain(other_layers).flat_map(waypoints_of)
    }

    /// Whether a visitor has unlocked a waypoint, or it is unlocked by default.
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
        // The order is reversed so that the first of several layers with one key wins.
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

    /// The one-layer world of a space file or a capture that was opened by itself.
    pub fn lone(SpaceDef { target, id, name, .. }: SpaceDef) -> Self {
        let layers = vec![Layer::new(id.clone(), target.url.clone())];
        Self { is_lone: true, ..Self::new(target, name, id, layers) }
    }

    /// Marks every layer that is known so far as declared by the world file.
    #[must_use]
    pub fn declared(self) -> Self {
        Self { declared: self.layers.len(), ..self }
    }

    /// Whether the opened file declares this layer, as opposed to a link having named it.
    pub fn declares(&self, name: &SpaceId) -> bool {
        self.names.get(name).is_some_and(|&index| index < self.declared)
    }

    /// The target to load for a layer. Only the main layer gets the overrides that the world was opened with.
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

    /// Whether [discovering](Self::discover) this space would add nothing.
    pub fn has_discovered(&self, SpaceDef { target, found_at, layer, .. }: &SpaceDef) -> bool {
        let is_known = |link: &Link| {
            let layer = self.layer(self.key_of(link));
            layer.is_some_and(|layer| link.url.as_ref().is_none_or(|url| self.is_map(layer, url)))
        };
        self.redirects.get(&target.url).unwrap_or(&target.url) == found_at
            && layer.connectors.iter().flat_map(|connector| &connector.connector_info.to).all(is_known)
    }

    /// Adds a layer for each space that a loaded space links to, and records whether its own URL was redirected.
    pub fn discover(&mut self, SpaceDef { target, found_at, beside, layer, .. }: &SpaceDef) {
        if target.url != *found_at {
            self.redirects.insert(target.url.clone(), found_at.clone());
        }
        for Link { space_id, url, .. } in layer.connectors.iter().flat_map(|connector| &connector.connector_info.to) {
            if let Some(map) = url.as_ref().or(beside.get(space_id)) {
                self.add(space_id, map);
            }
            if let Some(url) = url {
                self.split_name_clash(space_id, url);
            }
        }
    }

    /// Binds `name` to the layer that has this map, adding a layer if there is none. A name that is already bound is
    /// left alone.
    pub fn add(&mut self, name: &SpaceId, map: &str) {
        if self.names.contains_key(name) || self.names.len() >= MAX_LAYERS {
            return;
        }
        let existing = self.layers.iter().position(|layer| self.is_map(layer, map));
        self.names.insert(name.clone(), existing.unwrap_or(self.layers.len()));
        if existing.is_none() {
            self.layers.push(Layer::new(name.clone(), map.to_owned()));
        }
    }

    /// Changes a layer's key to its space's own `id`, and returns whether it did.
    ///
    /// With no world file, a space is known by its `id`, which is unknown until its file has been read. Nothing changes
    /// if the name `id` is taken. Links still find the layer by its old key.
    pub fn adopt_id(&mut self, key: &SpaceId, id: &SpaceId) -> bool {
        let index = self.names.get(key).copied().filter(|_| self.is_lone && !self.names.contains_key(id));
        if let Some(index) = index {
            self.names.insert(id.clone(), index);
            self.layers[index].key = id.clone();
        }
        index.is_some()
    }

    /// Gives the file at `url` a layer of its own if `name` is bound to another file, as happens when each scan's
    /// folder has a `space.json`. A key that a world file declares is never split.
    fn split_name_clash(&mut self, name: &SpaceId, url: &str) {
        let is_final = |layer: &Layer| layer.key == *name && self.declares(name) && !self.is_lone;
        if self.layer(name).is_none_or(|layer| is_final(layer) || self.is_map(layer, url)) {
            return;
        }
        if !self.layers.iter().any(|layer| self.is_map(layer, url)) {
            let mut keys = (2..).map(|number| SpaceId::from(format!("{name}~{number}").as_str()));
            if let Some(key) = keys.find(|key| !self.names.contains_key(key)) {
                self.add(&key, url);
            }
        }
        let index = self.layers.iter().position(|layer| self.is_map(layer, url));
        self.namesakes.entry(name.clone()).or_default().extend(index.map(|index| (url.to_owned(), index)));
    }

    /// The layer in which a visit can resume from a bookmark.
    ///
    /// There is none if the layer requires a flag that is not set (flags are not saved), if overrides have changed the
    /// frame that the pose was in, or if the pose is implausible.
    pub fn resumable(&self, bookmark: &Bookmark, flags: &BTreeSet<String>) -> Option<&Layer> {
        let is_unmet = |needs: &Requirement| matches!(needs, Requirement::Flag(name) if !flags.contains(name));
        let is_gated = |layer: &Layer| layer.requirements.iter().any(is_unmet);
        self.layer(&bookmark.space)
            .filter(|layer| !is_gated(layer) && !self.target.is_corrected() && bookmark.pose.is_plausible())
    }

    /// The first of `requirements` that a visitor does not meet.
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

/// When a remote file names a file on another host, this fragment and the first file's host are appended to the URL.
/// The referring host decides whether the URL may be fetched from a private address. A fragment is never sent to a
/// server.
#[doc(hidden)]
pub const REFERRER_FRAGMENT: &str = "#named-by=";

/// Whether two URLs are equal, ignoring `.`, `..` and the [`REFERRER_FRAGMENT`].
#[doc(hidden)]
pub fn is_same_file(one: &str, other: &str) -> bool {
    let plain = |url: &str| plain_path(url.split_once(REFERRER_FRAGMENT).map_or(url, |(url, _)| url));
    one == other || plain(one) == plain(other)
}

/// Normalises a path by removing as many `.` and `..` as is possible without reading the file system.
#[doc(hidden)]
pub fn plain_path(url: &str) -> PathBuf {
    let mut parts = Vec::new();
    for part in Path::new(url).components() {
        match (part, parts.last()) {
            (Component::CurDir, _) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    parts.into_iter().collect()
}
