//! Parses glTF files, for splats, colliders and models.
//!
//! The `gltf` crate refuses splat attributes and the extensions that carry them, and panics on some bad indices.

mod accessor;
#[cfg_attr(not(feature = "compressed-models"), path = "no_draco.rs")]
mod draco;
mod extensions;
mod geometry;
mod material;
mod meshopt;
mod model;
mod rig;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

pub(crate) use accessor::Accessor;
use base64::prelude::{BASE64_STANDARD, Engine};
use enfilade_messages::{Code, Problem, Result};
use glam::{DAffine3, DMat4, DQuat, DVec3};
use serde::Deserialize;

use crate::bytes::u32_at;
use crate::format::corrupt;
use crate::source::{Blob, Files, is_remote, resolve};
use crate::{json, limits};

const MAX_PRIMITIVES: usize = 20_000;
const MAX_BUFFERS: usize = 512;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Document {
    extensions_required: Vec<String>,
    scene: usize,
    scenes: Vec<Scene>,
    nodes: Vec<Node>,
    meshes: Vec<Mesh>,
    accessors: Vec<accessor::Definition>,
    buffer_views: Vec<View>,
    buffers: Vec<Buffer>,
    materials: Vec<material::Definition>,
    textures: Vec<material::Texture>,
    samplers: Vec<material::Sampler>,
    images: Vec<material::Image>,
    skins: Vec<rig::Skin>,
    animations: Vec<rig::Animation>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Scene {
    nodes: Vec<usize>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Node {
    children: Vec<usize>,
    mesh: Option<usize>,
    skin: Option<usize>,
    matrix: Option<DMat4>,
    translation: DVec3,
    rotation: DQuat,
    scale: Option<DVec3>,
    extensions: extensions::NodeExtensions,
}

impl Node {
    fn parent_from_node(&self) -> DAffine3 {
        let scale = self.scale.unwrap_or(DVec3::ONE);
        let rotation = self.rotation.normalize();
        self.matrix.map_or_else(
            || DAffine3::from_scale_rotation_translation(scale, rotation, self.translation),
            DAffine3::from_mat4,
        )
    }
}

#[derive(Deserialize)]
struct Mesh {
    primitives: Vec<Primitive>,
    /// The default weight of each morph target.
    #[serde(default)]
    weights: Vec<f32>,
}

/// The accessors of what a morph target adds to each vertex.
#[derive(Deserialize)]
#[serde(rename_all = "UPPERCASE")]
struct MorphTarget {
    position: Option<usize>,
    normal: Option<usize>,
    /// The target's default weight, which is copied from its mesh.
    #[serde(skip)]
    weight: f32,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Primitive {
    pub attributes: BTreeMap<String, usize>,
    pub indices: Option<usize>,
    pub mode: Option<u32>,
    material: Option<usize>,
    targets: Vec<MorphTarget>,
    pub extensions: serde_json::Value,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct View {
    buffer: usize,
    byte_offset: u64,
    byte_length: u64,
    byte_stride: Option<u8>,
    extensions: meshopt::Extensions<meshopt::CompressedView>,
}

impl View {
    /// The buffer that its bytes are read from.
    fn source(&self) -> usize {
        self.extensions.meshopt.as_ref().map_or(self.buffer, |compressed| compressed.buffer)
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Buffer {
    uri: Option<String>,
    extensions: meshopt::Extensions<meshopt::BufferRole>,
}

/// A `.glb` or `.gltf` file with its buffers.
pub(crate) struct Gltf {
    document: Document,
    buffers: Vec<Blob>,
    /// Each compressed view, once it has been asked for.
    decompressed: Vec<OnceLock<Result<Blob>>>,
    name: String,
    stored: u64,
}

impl Gltf {
    pub(crate) fn open(files: &dyn Files, file: &Blob) -> Result<Self> {
        let is_binary = file.head(4)? == b"glTF";
        let (text, binary) = if is_binary { split_glb(file)? } else { (file.clone(), None) };
        // The usual advice on saving text as UTF-8 is no help for a binary file.
        let not_text = |problem: Problem| {
            if is_binary { corrupt("it is damaged: its JSON is not text") } else { problem.in_file(text.name()) }
        };
        let json = json::text(&json::bytes_of(&text)?).map_err(not_text)?;
        let document: Document = json::parse(&json).map_err(|problem| problem.in_file(text.name()))?;
        extensions::check_required(&document.extensions_required)?;
        if document.buffers.len() > MAX_BUFFERS {
            return Err(Problem::new(Code::TooLarge, format!("it has over {MAX_BUFFERS} buffers")));
        }
        // A buffer that nothing uses is not opened, so that it is not published with the model.
        let used = BTreeSet::from_iter(document.buffer_views.iter().map(View::source));
        let open = |(index, buffer): (usize, &Buffer)| match buffer.uri.as_deref() {
            _ if !used.contains(&index) || buffer.extensions.meshopt.as_ref().is_some_and(|role| role.fallback) => {
                Ok(Blob::from_vec(file.name(), Vec::new()))
            }
            None => binary.clone().ok_or_else(|| corrupt("a buffer has no data")),
            Some(uri) => open_uri(files, file.name(), uri),
        };
        let buffers = document.buffers.iter().enumerate().map(open).collect::<Result<_>>()?;
        let decompressed = document.buffer_views.iter().map(|_| OnceLock::new()).collect();
        let mut gltf = Self { buffers, decompressed, document, name: file.name().to_owned(), stored: file.stored() };
        let compressed_views = gltf.document.buffer_views.iter().filter_map(|view| view.extensions.meshopt.as_ref());
        // No encoding takes less than a 64th of its data, but real files stay far above a 16th.
        limits::expansion(
            gltf.stored(),
            compressed_views.map(meshopt::CompressedView::bytes).fold(0, u64::saturating_add),
        )?;
        gltf.expand_instances()?;
        Ok(gltf)
    }

    /// The nodes of the scene, each after its parent, and with that parent's place in the list.
    fn nodes(&self) -> Result<Vec<(usize, Option<usize>)>> {
        let Document { scene, scenes, nodes, .. } = &self.document;
        let mut pending =
            Vec::from_iter(scenes.get(*scene).iter().flat_map(|scene| &scene.nodes).rev().map(|&root| (root, None)));
        let mut visited = vec![false; nodes.len()];
        let mut order = Vec::new();
        while let Some((index, parent)) = pending.pop() {
            let node = item(nodes, index, "node")?;
            if std::mem::replace(&mut visited[index], true) {
                return Err(corrupt("its nodes do not form a tree"));
            }
            pending.extend(node.children.iter().rev().map(|&child| (child, Some(order.len()))));
            order.push((index, parent));
        }
        Ok(order)
    }

    /// Lists each primitive of the scene, with its node's position in `nodes`. A file with no scene gives all its
    /// primitives.
    fn scene_primitives(&self, nodes: &[(usize, Option<usize>)]) -> Result<Vec<(Option<usize>, &Primitive)>> {
        let Document { scene, scenes, meshes, .. } = &self.document;
        let mut shown = Vec::from_iter(meshes.iter().filter(|_| scenes.get(*scene).is_none()).map(|mesh| (None, mesh)));
        for (place, &(node, _)) in nodes.iter().enumerate() {
            if let Some(mesh) = self.document.nodes[node].mesh {
                shown.push((Some(place), item(meshes, mesh, "mesh")?));
            }
        }
        if shown.iter().map(|(_, mesh)| mesh.primitives.len()).sum::<usize>() > MAX_PRIMITIVES {
            return Err(Problem::new(Code::TooLarge, format!("it has over {MAX_PRIMITIVES} primitives")));
        }
        Ok(shown
            .into_iter()
            .flat_map(|(place, mesh)| mesh.primitives.iter().map(move |primitive| (place, primitive)))
            .collect())
    }

    /// Each primitive of the scene, with the transform that places it there.
    pub(crate) fn primitives(&self) -> Result<Vec<(DAffine3, &Primitive)>> {
        let nodes = self.nodes()?;
        let mut scene_from_nodes = Vec::<DAffine3>::new();
        for &(node, parent) in &nodes {
            let scene_from_parent = parent.map_or(DAffine3::IDENTITY, |parent| scene_from_nodes[parent]);
            scene_from_nodes.push(scene_from_parent * self.document.nodes[node].parent_from_node());
        }
        let transform = |place: Option<usize>| place.map_or(DAffine3::IDENTITY, |place| scene_from_nodes[place]);
        Ok(self.scene_primitives(&nodes)?.into_iter().map(|(place, primitive)| (transform(place), primitive)).collect())
    }

    /// The bytes of a buffer view.
    pub(crate) fn view(&self, index: usize) -> Result<Blob> {
        let view = item(&self.document.buffer_views, index, "buffer view")?;
        match &view.extensions.meshopt {
            Some(compressed) => self.decompressed[index].get_or_init(|| compressed.decompress(&self.buffers)).clone(),
            None => item(&self.buffers, view.buffer, "buffer")?.slice(view.byte_offset, view.byte_length),
        }
    }

    /// Returns how many bytes the file and its buffers take on disk.
    pub(crate) fn stored(&self) -> u64 {
        // Many buffers may be the same file.
        let distinct: BTreeMap<_, _> = self.buffers.iter().map(|buffer| (buffer.name(), buffer.stored())).collect();
        distinct.values().sum::<u64>().max(self.stored)
    }
}

/// Opens a buffer or an image, which the file at `base` names or holds in Base64.
fn open_uri(files: &dyn Files, base: &str, uri: &str) -> Result<Blob> {
    if uri.starts_with("data:") {
        let bytes = BASE64_STANDARD.decode(uri.split_once(',').unwrap_or_default().1);
        return Ok(Blob::from_vec(base, bytes.map_err(|error| corrupt(format!("a buffer is damaged: {error}")))?));
    }
    let path = if is_remote(base) { uri.into() } else { percent_encoding::percent_decode_str(uri).decode_utf8_lossy() };
    files.open(&resolve(base, &path)?)
}

/// The JSON chunk, and the binary one if there is one.
fn split_glb(file: &Blob) -> Result<(Blob, Option<Blob>)> {
    let head = file.read_range(0, 12)?;
    if u32_at(&head, 4) != 2 {
        return Err(Problem::new(Code::Unsupported, "it is not glTF version 2"));
    }
    let whole = file.slice(0, u32_at(&head, 8).into())?;
    let chunk = |at: u64| whole.slice(at + 8, u32_at(&whole.read_range(at, 8)?, 0).into());
    let text = chunk(12)?;
    let binary_at = 20 + text.size();
    Ok((text, (binary_at < whole.size()).then(|| chunk(binary_at)).transpose()?))
}

fn item<'a, T>(items: &'a [T], index: usize, kind: &str) -> Result<&'a T> {
    items.get(index).ok_or_else(|| corrupt(format!("it refers to {kind} {index}, which it does not have")))
}
