//! Packs a world into static files for a plain web host, as `enfilade pack` does.
//!
//! All files but `world.json` are in one folder and are named by their contents, so they can be cached for ever. Links
//! name layers and not files, since two spaces could not each hold a hash of the other.

mod capture;
mod glb;
mod names;

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use enfilade_assets::built_in::is_built_in;
use enfilade_assets::collider::DoorPlug;
use enfilade_assets::place::{LoadedCapture, uses_splat_colliders};
use enfilade_assets::source::is_remote;
use enfilade_assets::{Library, Progress, collider, hash_of};
use enfilade_messages::atlas::Atlas;
use enfilade_messages::definition::{BaseLayer, Collider, ColliderKind, SpaceDef, SplatReference, Target};
use enfilade_messages::furnishing::AssetRequest;
use enfilade_messages::geometry::Pose;
use enfilade_messages::settings::Body;
use enfilade_messages::{Problem, Result};
pub use names::Sink;
use names::{Compression, HashedOutput};
use serde_json::json;

use crate::publish::{Audience, Decision, FileKind, PublishRules, Publishable, Resource, text_without_secrets};
use crate::world_source::{WorldSource, whole};

/// The result of packing, once all files but `world.json` have been written.
#[derive(Debug)]
pub struct PackedSite {
    /// The text of `world.json`, which the caller writes.
    pub world: String,
    /// Warnings about what is missing or was lost.
    pub notes: Vec<Problem>,
}

impl PackedSite {
    /// The folder, beside `world.json`, that has everything else.
    pub const FOLDER: &str = "files";

    /// Packs a world, with colliders for this `body`.
    pub fn new(
        library: &Library,
        target: &Target,
        rules: &PublishRules,
        body: &Body,
        sink: Sink<'_>,
        progress: Progress<'_>,
    ) -> Result<Self> {
        let world_source = WorldSource::open_to_publish(library, target)?;
        let mut notes = world_source.pinning_warnings();
        notes.extend(world_source.atlas.notes.iter().cloned());
        let publishable = Publishable::new(library, &world_source.url, rules, Audience::Site);
        let mut packer =
            Packer { library, publishable, body, progress, output: HashedOutput::new(library, sink), notes };
        let mut world = whole::world_file(&world_source.atlas);
        world.id = world_source.id();
        let mut names = BTreeMap::new();
        for layer in &mut world.layers {
            let pin = layer.capture_transform.take();
            // Layers with the same map and the same capture transform share one packed space.
            let name = match names.entry(hash_of(&(&layer.map, pin))) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => {
                    let space_def = world_source.space_def(layer).map_err(Problem::clone)?;
                    entry.insert(packer.space(&space_def.clone().pinned(pin), &world_source.atlas)?)
                }
            };
            layer.map = format!("{}/{name}", Self::FOLDER);
        }
        packer.copy(packer.publishable.world(&world_source.atlas))?;
        for (_, url) in whole::requests_in(&mut world) {
            let name = packer.output.name_of(url);
            *url = if is_remote(url) { name } else { format!("{}/{name}", Self::FOLDER) };
        }
        let world = text_without_secrets(format!("{:#}\n", json!(world)), &world_source.url);
        // A lone space's warnings are also its world's, and layers may share a space.
        let mut seen = BTreeSet::new();
        packer.notes.retain(|note| seen.insert(note.to_string()));
        Ok(Self { world, notes: packer.notes })
    }

    /// Whether an entry of [`Self::FOLDER`] has a hashed name, such as packing a site gives.
    pub fn is_own(name: &str) -> bool {
        names::is_hashed(name)
    }
}

struct Packer<'a, 's> {
    library: &'a Library,
    publishable: Publishable,
    body: &'a Body,
    progress: Progress<'a>,
    output: HashedOutput<'a, 's>,
    notes: Vec<Problem>,
}

impl Packer<'_, '_> {
    /// Packs one space, and returns the name of its space file.
    fn space(&mut self, space_def: &SpaceDef, atlas: &Atlas) -> Result<String> {
        self.notes.extend(space_def.notes.iter().cloned());
        let mut space = whole::space_file(space_def);
        let baked_colliders = self.copy(self.publishable.space(space_def)?)?;
        let layer = &mut space.base_layer;
        for link in layer.connectors.iter_mut().flat_map(|connector| &mut connector.connector_info.to) {
            link.space_id = atlas.key_of(link).clone();
            link.url = None;
            link.scans = None;
        }
        for collider in layer.colliders.iter_mut().flatten() {
            collider.url.take_if(|url| collider.kind != ColliderKind::Model && baked_colliders.contains(url));
        }
        layer.splat = None;
        for url in whole::urls_in(&mut space) {
            *url = self.output.name_of(url);
        }
        if let Some(splat) = &space_def.layer.splat {
            self.capture(space_def, splat, &mut space.base_layer)?;
        }
        let text = text_without_secrets(json!(space).to_string(), &space_def.found_at);
        self.output.put(&space_def.id.0, "json", text.as_bytes())
    }

    /// Copies the files that are published as they are. A refusal is only a warning, unless a space cannot do without the resource.
    /// Returns the URLs of colliders that were baked before, which are made afresh as captures are.
    fn copy(&mut self, decisions: Vec<Decision>) -> Result<BTreeSet<String>> {
        let mut baked_colliders = BTreeSet::new();
        for Decision { resource, files } in decisions {
            match (resource, files) {
                (Resource::Requested(request, kind), Ok(files)) => {
                    let mut named = whole::named_by(&request);
                    named.retain(|url| is_built_in(url) || files.contains(url));
                    self.output.copy(&named, files, compression_for(&request, kind))?;
                }
                (Resource::Collider(Collider { kind: ColliderKind::Model, url, .. }), Ok(files)) => {
                    self.output.copy(url.as_slice(), files, Compression::Pictures)?;
                }
                (Resource::Collider(collider), Ok(_)) => baked_colliders.extend(collider.url),
                (Resource::Capture(_), Ok(_)) => {}
                (Resource::Requested(..) | Resource::Collider(Collider { optional: true, .. }), Err(problem)) => {
                    self.notes.push(problem.into_warning());
                }
                (Resource::Capture(url), Err(problem)) => return Err(problem.in_file(url)),
                (Resource::Collider(_), Err(problem)) => return Err(problem),
            }
        }
        Ok(baked_colliders)
    }

    /// Gives a layer its capture, with colliders.
    fn capture(&mut self, space_def: &SpaceDef, splat: &SplatReference, layer: &mut BaseLayer) -> Result<()> {
        let name = &*space_def.id.0;
        let LoadedCapture { splats, frame, generated, door_plug_depths, notes, .. } =
            self.library.survey_capture(space_def, self.body, self.progress)?;
        drop(splats);
        let transform = frame.transform;
        self.notes.extend(notes.into_iter().map(|note| note.in_file(&space_def.target.url)));
        let capture = self.library.capture(&splat.url)?.cropped_and_adjusted(splat, &transform);
        layer.splat = Some(SplatReference { reveal_on_enter: splat.reveal_on_enter, ..self.compress(name, capture)? });
        layer.transform = transform;
        layer.spawn_point = layer.spawn_point.or(generated.spawn.map(|(feet, yaw)| Pose::new(feet, yaw, 0.0)));
        if uses_splat_colliders(space_def) {
            let doorways = layer.connectors.iter().zip(door_plug_depths).filter(|(it, _)| it.is_doorway());
            let plugs = doorways.map(|(connector, depth)| DoorPlug { aperture: connector.aperture(), depth }).collect();
            let url = Some(self.output.put(name, "colliders", &collider::bake(&generated, plugs))?);
            let colliders = layer.colliders.get_or_insert_default();
            colliders.retain(|collider| collider.kind != ColliderKind::Splat);
            colliders.insert(0, Collider { url, ..Collider::new(ColliderKind::Splat, Default::default()) });
        }
        Ok(())
    }
}

/// A host's own component or type of object may want a file's very bytes, so only the files of ours are compressed.
fn compression_for(request: &AssetRequest, file_kind: FileKind) -> Compression {
    let is_drawn = match request {
        AssetRequest::Form { kind, .. } => matches!(kind.as_str(), "image" | "model" | "particles" | "sprite"),
        AssetRequest::File(_) => file_kind == FileKind::Picture,
    };
    if is_drawn { Compression::Pictures } else { Compression::None }
}
