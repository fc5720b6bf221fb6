//! A world as files for a plain web host.
//!
//! All but `world.json` are in one folder and are named by their contents, so they can be cached for ever. Links name
//! layers and not files, since two spaces could not each hold a hash of the other.

mod names;
mod thinning;

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use enfilade_messages::atlas::Atlas;
use enfilade_messages::definition::{BaseLayer, Blueprint, Collider, ColliderKind, SplatLevel, SplatReference, Target};
use enfilade_messages::furnishing::Order;
use enfilade_messages::geometry::Pose;
use enfilade_messages::settings::Body;
use enfilade_messages::{Code, Problem, Result};
use glam::DVec3;
use names::Shelf;
pub use names::Sink;
use serde_json::json;

use crate::cache::hash_of;
use crate::edition::whole;
use crate::format::{Capture, Extras};
use crate::hints::Hints;
use crate::library::BUILT_IN;
use crate::place::{Scanned, uses_splat_colliders};
use crate::publish::{Asset, FileKind, PublishRules, Publishable, orders_of};
use crate::source::is_remote;
use crate::write::{Output, convert};
use crate::{Library, Progress, collider};

/// What is left to do once a world's files have been written.
#[derive(Debug)]
pub struct Parcel {
    /// The text of its `world.json`.
    pub world: String,
    /// Warnings about what is missing or was lost.
    pub notes: Vec<Problem>,
}

impl Parcel {
    /// The folder, beside `world.json`, that has everything else.
    pub const FOLDER: &str = "files";

    /// Whether something in that folder has a name such as a parcel gives.
    pub fn is_own(name: &str) -> bool {
        names::is_hashed(name)
    }
}

#[doc(hidden)]
impl Library {
    /// Packs a world, with colliders for this `body`.
    pub fn parcel(
        &self,
        target: &Target,
        rules: &PublishRules,
        body: &Body,
        sink: Sink<'_>,
        progress: Progress<'_>,
    ) -> Result<Parcel> {
        let edition = self.edition(target)?;
        let notes = edition.pinning_warnings();
        let publishable = Publishable::new(self, &edition.url, &rules.allowed_folders);
        let mut packer =
            Packer { library: self, publishable, rules, body, progress, shelf: Shelf::new(self, sink), notes };
        let mut world = whole::world_file(&edition.atlas);
        let mut names = BTreeMap::new();
        for layer in &mut world.layers {
            let pin = layer.capture_transform.take();
            let name = match names.entry(hash_of(&(&layer.map, pin))) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => {
                    let blueprint = edition.blueprint(layer).map_err(Problem::clone)?;
                    packer.publishable.files_of(Asset::Map(&layer.map))?;
                    entry.insert(packer.space(&blueprint.clone().pinned(pin), &edition.atlas)?)
                }
            };
            layer.map = format!("{}/{name}", Parcel::FOLDER);
        }
        for (order, url) in whole::orders_in(&mut world) {
            packer.stock(&order, FileKind::Sound)?;
            let name = packer.shelf.name_of(url);
            *url = if is_remote(url) { name } else { format!("{}/{name}", Parcel::FOLDER) };
        }
        Ok(Parcel { world: format!("{:#}\n", json!(world)), notes: packer.notes })
    }
}

struct Packer<'a, 's> {
    library: &'a Library,
    publishable: Publishable,
    rules: &'a PublishRules,
    body: &'a Body,
    progress: Progress<'a>,
    shelf: Shelf<'a, 's>,
    notes: Vec<Problem>,
}

impl Packer<'_, '_> {
    /// Gives the name of its file.
    fn space(&mut self, blueprint: &Blueprint, atlas: &Atlas) -> Result<String> {
        let mut space = whole::space_file(blueprint);
        orders_of(&blueprint.inventory, self.rules).try_for_each(|(order, kind)| self.stock(order, kind))?;
        let layer = &mut space.base_layer;
        for link in layer.connectors.iter_mut().flat_map(|connector| &mut connector.connector_info.to) {
            link.space_id = atlas.key_of(link).clone();
            link.url = None;
            link.scans = None;
        }
        for collider in layer.colliders.iter_mut().flatten() {
            match (self.publishable.files_of(Asset::Collider(collider)), collider.kind) {
                (Ok(files), ColliderKind::Model) => self.shelf.copy(collider.url.as_slice(), files)?,
                (Ok(_), _) => collider.url = None,
                (Err(problem), _) if collider.optional => self.notes.push(problem.excused()),
                (Err(problem), _) => return Err(problem),
            }
        }
        layer.splat = None;
        whole::urls_in(&mut space).into_iter().for_each(|url| *url = self.shelf.name_of(url));
        if let Some(splat) = &blueprint.layer.splat {
            self.capture(blueprint, splat, &mut space.base_layer)?;
        }
        self.shelf.put(&blueprint.id.0, "json", json!(space).to_string().as_bytes())
    }

    /// Copies the files of an order. One that cannot be published is only a warning.
    fn stock(&mut self, order: &Order, kind: FileKind) -> Result<()> {
        let mut named = whole::named_by(order);
        if named.iter().all(|url| is_remote(url)) {
            return Ok(());
        }
        match self.publishable.files_of(Asset::Ordered(order, kind)) {
            Ok(files) => {
                named.retain(|url| url.starts_with(BUILT_IN) || files.contains(url));
                self.shelf.copy(&named, files)
            }
            Err(problem) => {
                self.notes.push(problem.excused());
                Ok(())
            }
        }
    }

    /// Gives a layer its capture, with lighter levels and with colliders.
    fn capture(&mut self, blueprint: &Blueprint, splat: &SplatReference, layer: &mut BaseLayer) -> Result<()> {
        let library = self.library;
        let name = &*blueprint.id.0;
        let files = self.publishable.files_of(Asset::Capture(&splat.url)).map_err(|it| it.in_file(&splat.url))?;
        let Scanned { splats, frame, generated, notes, .. } = library.scan(blueprint, self.body, self.progress)?;
        let transform = frame.transform;
        self.notes.extend(notes.into_iter().map(|note| note.in_file(&blueprint.target.url)));
        let mut packed = SplatReference { reveal_on_enter: splat.reveal_on_enter, ..SplatReference::new("") };
        if !splat.is_retouched() && !is_remote(&splat.url) && library.stream_at(&splat.url)?.is_some() {
            // It is compressed already, and has its own levels.
            self.shelf.copy(std::slice::from_ref(&splat.url), files)?;
            packed.url = self.shelf.name_of(&splat.url);
        } else {
            let mut capture = library.capture(&splat.url)?.retouched(splat, &transform);
            // The space file gives the frame, and comments or extra columns may hold what is not meant for visitors.
            capture.header.hints = Hints::of_format(DVec3::Y);
            capture.header.extras = Extras::default();
            packed.url = self.compress(name, &capture)?;
            let cloud = splats.iter().flat_map(|scenery| scenery.clouds()).next();
            let scenery = cloud.map(|cloud| library.with_levels(cloud.clone(), &|_| Ok(()))).transpose()?;
            for level in scenery.iter().flat_map(thinning::levels) {
                let splats = level.header.rows as u64;
                packed.levels.push(SplatLevel { url: self.compress(&format!("{name}-{splats}"), &level)?, splats });
            }
        }
        layer.splat = Some(packed);
        layer.transform = transform;
        layer.spawn_point = layer.spawn_point.or(generated.spawn.map(|(feet, yaw)| Pose::new(feet, yaw, 0.0)));
        if uses_splat_colliders(blueprint) {
            let url = Some(self.shelf.put(name, "colliders", &collider::bake(&generated))?);
            let colliders = layer.colliders.get_or_insert_default();
            colliders.retain(|collider| collider.kind != ColliderKind::Splat);
            colliders.insert(0, Collider { url, ..Collider::new(ColliderKind::Splat, Default::default()) });
        }
        Ok(())
    }

    /// As SPZ, unless that cannot hold it or would visibly damage it.
    fn compress(&mut self, name: &str, capture: &Capture) -> Result<String> {
        let write = |output| {
            let mut bytes = Vec::new();
            convert(capture, output, (name, &mut bytes), |_, _| {}).map(|converted| (bytes, converted.warnings))
        };
        let (extension, (bytes, warnings)) = match write(Output::Spz) {
            Err(problem) if problem.code == Code::TooLarge => ("ply", write(Output::Ply)?),
            written => ("spz", written?),
        };
        self.notes.extend(warnings);
        self.shelf.put(name, extension, &bytes)
    }
}
