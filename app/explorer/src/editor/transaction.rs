//! `Transaction`, in which one change is made to a copy of the documents, and the changes that apply to any item:
//! moving, replacing, copying and removing.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::Path;

use enfilade_assets::Library;
use enfilade_assets::source::relative;
use enfilade_authoring::draft::{Drafts, Texts, list_at, move_layer_to_space_file, rounded, unbake, unused, value_at};
use enfilade_authoring::join::Joiner;
use enfilade_core::Navigator;
use enfilade_messages::atlas::Atlas;
use enfilade_messages::detection::ScaleSource;
use enfilade_messages::geometry::Transform;
use enfilade_messages::id::SpaceId;
use enfilade_messages::settings::Body;
use enfilade_messages::{Code, Problem, Result};
use glam::{DAffine3, DVec2, DVec3};
use serde::Deserialize;
use serde_json::{Value, json};

use super::item::list as list_in;
use super::{Address, Candidate, Document, Documents, EditorNotice, Kind};

/// How far a copy is put from its original, in metres.
const COPY_OFFSET: DVec3 = DVec3::new(0.5, 0.0, 0.5);

/// A copy of the documents that is being changed. It can be sent to another thread.
pub(crate) struct Transaction {
    /// The joiner, whose drafts hold the copy.
    pub(super) joiner: Joiner,
    pub(super) body: Body,
    /// The texts before the change.
    pub(super) base: Texts,
    pub(super) world: String,
    pub(super) atlas: Atlas,
    pub(super) is_served: bool,
    /// The layer that is being edited.
    pub(super) layer: SpaceId,
    /// The item that has been added, which the editor selects after the commit.
    pub(super) added: Option<Address>,
    pub(super) notice: Option<EditorNotice>,
    /// A fit to offer in place of a join.
    pub(super) candidate: Option<Candidate>,
    /// The `new_from_old` transform of each layer that has been given another frame.
    pub(super) frame_changes: BTreeMap<SpaceId, DAffine3>,
}

impl Transaction {
    pub(super) fn new(documents: &Documents, layer: SpaceId, body: Body) -> Self {
        let joiner = joiner(&documents.library, body);
        let base = documents.texts();
        let parsed = &documents.parsed;
        joiner.drafts.replace(base.clone());
        let world = parsed.world.clone();
        let atlas = parsed.atlas.clone();
        let is_served = parsed.is_served;
        Self {
            joiner,
            body,
            base,
            world,
            atlas,
            is_served,
            layer,
            added: None,
            notice: None,
            candidate: None,
            frame_changes: BTreeMap::new(),
        }
    }

    /// Moves, turns or resizes an item.
    pub(crate) fn set_transform(&mut self, address: &Address, from: &Transform, to: &Transform) -> Result<()> {
        self.update_record(address, |record| address.kind.write(record, from, to))
    }

    /// Replaces an item's whole record.
    pub(super) fn replace_record(&mut self, address: &Address, record: Value) -> Result<()> {
        self.update_record(address, |old| *old = record)
    }

    pub(crate) fn remove(&mut self, address: &Address) -> Result<()> {
        let Address { document, pointer, kind } = address;
        let layer = self.layer.clone();
        let record = self.record(address)?;
        // A corner or a keyframe goes alone, unless too few would be left. Then its whole boundary or path goes.
        let part = |name: &str, index: usize, least: usize| {
            record[name].as_array().filter(|all| all.len() > least).map(|_| format!("{pointer}/{name}/{index}"))
        };
        let pointer = match *kind {
            Kind::Space => return Ok(()),
            Kind::Corner(index) => part("points", index, 3),
            Kind::Keyframe(index) => part("cameraKeyframes", index, 2),
            _ => None,
        }
        .unwrap_or(pointer.clone());
        match kind {
            Kind::Connector => self.remove_return_links(&record)?,
            Kind::Layer => self.remove_links_to_layer()?,
            _ => {}
        }
        self.change(*document, &layer, |tree| {
            remove_at(tree, &pointer);
            if *kind == Kind::Layer {
                if let Some(corridors) = tree.get_mut("corridors").and_then(Value::as_array_mut) {
                    corridors.retain(|it| it["fromLayer"] != *layer.0 && it["toLayer"] != *layer.0);
                }
                if tree["main"] == *layer.0 {
                    remove_at(tree, "/main");
                }
            } else if matches!(kind, Kind::Crop | Kind::Erase) {
                unbake(tree);
            }
        })
    }

    /// Copies an item. For a boundary's corner, it adds another corner half way to the next.
    pub(crate) fn duplicate(&mut self, address: &Address) -> Result<()> {
        let Address { document, pointer, kind } = address;
        let mut record = self.record(address)?;
        if let (&Kind::Corner(index), Ok(corners)) = (kind, Vec::<DVec2>::deserialize(&record["points"]))
            && index < corners.len()
        {
            let between = rounded(json!(corners[index].midpoint(corners[(index + 1) % corners.len()])), 3);
            self.added = Some(Address { kind: Kind::Corner(index + 1), ..address.clone() });
            return self.update_record(address, |boundary| list_at(boundary, "/points").insert(index + 1, between));
        }
        let from = kind.read(&record, 0.0).filter(|_| kind.can_be_copied());
        let Some((from, (list, _))) = from.zip(pointer.rsplit_once('/')) else { return Ok(()) };
        kind.write(&mut record, &from, &Transform { position: from.position + COPY_OFFSET, ..from });
        self.add(*document, &self.layer.clone(), list, *kind, record).map(drop)
    }

    /// Adds a record to a list. Its key or id is made unique, and returned.
    pub(super) fn add(
        &mut self,
        document: Document,
        layer: &SpaceId,
        list: &str,
        kind: Kind,
        mut record: Value,
    ) -> Result<String> {
        let (pointer, name) = self.change(document, layer, |tree| {
            if kind == Kind::Erase {
                unbake(tree);
            }
            let field = if record.get("key").is_some() { "key" } else { "id" };
            let siblings = match kind {
                Kind::Object => list_in(tree, "/customLayers").flat_map(|(_, it)| list_in(it, "/objects")).collect(),
                _ => Vec::from_iter(list_in(tree, list)),
            };
            let name = record[field]
                .as_str()
                .map(|name| unused(name, |name| siblings.iter().any(|(_, it)| it[field] == name)));
            if let Some(name) = &name {
                record[field] = name.as_str().into();
            }
            let all = list_at(tree, list);
            all.push(rounded(record, 3));
            (format!("{list}/{}", all.len() - 1), name.unwrap_or_default())
        })?;
        if *layer == self.layer || document == Document::World {
            self.added = Some(Address { document, pointer, kind });
        }
        Ok(name)
    }

    pub(super) fn record(&mut self, Address { document, pointer, .. }: &Address) -> Result<Value> {
        self.change(*document, &self.layer.clone(), |tree| tree.pointer(pointer).cloned().unwrap_or_default())
    }

    fn update_record(&mut self, address: &Address, change: impl FnOnce(&mut Value)) -> Result<()> {
        let before = self.record(address)?;
        let layer = self.layer.clone();
        let mut after = before.clone();
        change(&mut after);
        if address.kind == Kind::Connector {
            self.update_return_links(&before, &after)?;
        }
        let is_cut = matches!(address.kind, Kind::Crop | Kind::Erase);
        let moves_capture = before["baseLayer"]["transform"] != after["baseLayer"]["transform"];
        if before["baseLayer"]["transform"]["scale"] != after["baseLayer"]["transform"]["scale"] {
            mark_scale_as_measured(&mut after);
        }
        self.change(address.document, &layer, |tree| {
            *value_at(tree, &address.pointer) = after;
            if is_cut || moves_capture {
                unbake(tree);
            }
        })
    }

    /// Changes one of a layer's files, as a tree.
    pub(super) fn change<T>(
        &mut self,
        document: Document,
        layer: &SpaceId,
        change: impl FnOnce(&mut Value) -> T,
    ) -> Result<T> {
        let url = if document == Document::World { self.world.clone() } else { self.space_file(layer)? };
        self.joiner.drafts.change(&url, change)
    }

    /// The URL of a layer's space file. If the layer's map is a capture or anything else, a space file is made for it.
    pub(super) fn space_file(&mut self, key: &SpaceId) -> Result<String> {
        if self.is_served {
            let message =
                "a server takes changes to its layers, waypoints and corridors; edit its spaces where their files are";
            return Err(Problem::new(Code::Denied, message));
        }
        let map = self.map_of(key)?;
        let pin = self.atlas.layer(key).and_then(|layer| layer.capture_transform);
        let url = self.joiner.space_for_pinned(&map, pin)?;
        if let Entry::Vacant(entry) = self.base.entry(Drafts::name_of(&url)) {
            entry.insert(self.joiner.drafts.text(&url)?.into());
        }
        if self.atlas.layer(key).is_some_and(|layer| !self.atlas.is_map(layer, &url)) {
            self.declare(key)?;
            let named = relative(&url, Path::new(&self.world))?;
            let transform = self.base_layer(&url)?.transform;
            self.change(Document::World, key, |world| move_layer_to_space_file(world, &key.0, &named, transform))?;
        }
        Ok(url)
    }

    /// The JSON pointer of a layer in the world's file. A layer that only a link has named is added there first.
    pub(super) fn declare(&mut self, key: &SpaceId) -> Result<String> {
        let world = self.joiner.drafts.tree(&self.world)?;
        if let Some((pointer, _)) = list_in(&world, "/layers").find(|(_, layer)| layer["key"] == *key.0) {
            return Ok(pointer);
        }
        let layer = json!({ "key": key, "map": relative(&self.map_of(key)?, Path::new(&self.world))? });
        self.change(Document::World, key, |world| {
            let layers = list_at(world, "/layers");
            layers.push(layer);
            format!("/layers/{}", layers.len() - 1)
        })
    }

    pub(super) fn map_of(&self, key: &SpaceId) -> Result<String> {
        let gone = || Problem::new(Code::Dangling, format!("there is no layer {:?} any more", key.0));
        self.atlas.layer(key).map(|layer| layer.map.clone()).ok_or_else(gone)
    }
}

impl Kind {
    pub(crate) fn can_be_copied(self) -> bool {
        matches!(self, Self::Waypoint | Self::Corner(_) | Self::Collider | Self::Erase | Self::Object)
    }
}

/// Makes a [`Joiner`], which drafts doors and worlds for visitors with this `body`.
pub fn joiner(library: &Library, body: Body) -> Joiner {
    Joiner::new(library, body, |place, body| Navigator::new(place, body).walkable(place.spawn.position))
}

/// Records in a space file that a person has set its scale.
pub(super) fn mark_scale_as_measured(space: &mut Value) {
    *value_at(space, "/baseLayer/scaleSource") = json!(ScaleSource::Measured);
}

/// Removes whatever is at a JSON pointer.
pub(super) fn remove_at(tree: &mut Value, pointer: &str) {
    let Some((parent, last)) = pointer.rsplit_once('/') else { return };
    match (tree.pointer_mut(parent), last.parse()) {
        (Some(Value::Array(items)), Ok(index)) if index < items.len() => _ = items.remove(index),
        (Some(Value::Object(fields)), _) => _ = fields.shift_remove(last),
        _ => {}
    }
}
