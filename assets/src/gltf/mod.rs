//! Just enough glTF to find splats and collider triangles.
//!
//! The `gltf` crate refuses splat attributes and the extensions that carry them, and panics on some bad indices.

mod accessor;

use std::collections::BTreeMap;

pub(crate) use accessor::Accessor;
use base64::prelude::{BASE64_STANDARD, Engine};
use enfilade_messages::{Code, Problem, Result};
use glam::{DAffine3, DMat4, DQuat, DVec3};
use serde::Deserialize;

use crate::bytes::u32_at;
use crate::format::corrupt;
use crate::json;
use crate::source::{Blob, Files, is_remote, resolve};

const MAX_PRIMITIVES: usize = 20_000;
const MAX_BUFFERS: usize = 512;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Document {
    scene: usize,
    scenes: Vec<Scene>,
    nodes: Vec<Node>,
    meshes: Vec<Mesh>,
    accessors: Vec<accessor::Definition>,
    buffer_views: Vec<View>,
    buffers: Vec<Buffer>,
    extensions_required: Vec<String>,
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
    matrix: Option<DMat4>,
    translation: DVec3,
    rotation: DQuat,
    scale: Option<DVec3>,
}

#[derive(Deserialize)]
struct Mesh {
    primitives: Vec<Primitive>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Primitive {
    pub attributes: BTreeMap<String, usize>,
    pub indices: Option<usize>,
    pub mode: Option<u32>,
    pub extensions: serde_json::Value,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct View {
    buffer: usize,
    byte_offset: u64,
    byte_length: u64,
    byte_stride: Option<u8>,
}

#[derive(Deserialize)]
struct Buffer {
    uri: Option<String>,
}

/// A `.glb` or `.gltf` file with its buffers.
pub(crate) struct Gltf {
    document: Document,
    buffers: Vec<Blob>,
    stored: u64,
}

impl Gltf {
    pub(crate) fn open(files: &dyn Files, file: &Blob) -> Result<Self> {
        let (text, binary) = if file.head(4)? == b"glTF" { split_glb(file)? } else { (file.clone(), None) };
        let document: Document = json::read(&text)?;
        if document.buffers.len() > MAX_BUFFERS {
            return Err(Problem::new(Code::TooLarge, format!("it has over {MAX_BUFFERS} buffers")));
        }
        let is_compression = |name: &&String| name.contains("draco") || name.contains("meshopt");
        if let Some(name) = document.extensions_required.iter().find(is_compression) {
            return Err(Problem::new(Code::Unsupported, format!("it needs {name}; export it uncompressed")));
        }
        let open = |buffer: &Buffer| match buffer.uri.as_deref() {
            None => binary.clone().ok_or_else(|| corrupt("a buffer has no data")),
            Some(uri) if uri.starts_with("data:") => {
                let bytes = BASE64_STANDARD.decode(uri.split_once(',').unwrap_or_default().1);
                Ok(Blob::from_vec(
                    file.name(),
                    bytes.map_err(|error| corrupt(format!("a buffer is damaged: {error}")))?,
                ))
            }
            Some(uri) if is_remote(file.name()) => files.open(&resolve(file.name(), uri)?),
            Some(uri) => {
                files.open(&resolve(file.name(), &percent_encoding::percent_decode_str(uri).decode_utf8_lossy())?)
            }
        };
        Ok(Self { buffers: document.buffers.iter().map(open).collect::<Result<_>>()?, document, stored: file.stored() })
    }

    /// Each primitive of the scene, with the transform that places it there.
    pub(crate) fn primitives(&self) -> Result<Vec<(DAffine3, &Primitive)>> {
        let Document { scene, scenes, nodes, meshes, .. } = &self.document;
        let too_many = || Problem::new(Code::TooLarge, format!("it has over {MAX_PRIMITIVES} primitives"));
        let Some(scene) = scenes.get(*scene) else {
            let all: Vec<_> =
                meshes.iter().flat_map(|mesh| &mesh.primitives).map(|p| (DAffine3::IDENTITY, p)).collect();
            return if all.len() > MAX_PRIMITIVES { Err(too_many()) } else { Ok(all) };
        };
        let mut pending: Vec<_> = scene.nodes.iter().rev().map(|&index| (DAffine3::IDENTITY, index)).collect();
        let mut visited = vec![false; nodes.len()];
        let mut placed = Vec::new();
        while let Some((scene_from_parent, index)) = pending.pop() {
            let node = item(nodes, index, "node")?;
            if std::mem::replace(&mut visited[index], true) {
                return Err(corrupt("its nodes do not form a tree"));
            }
            let parent_from_node = node.matrix.map(DAffine3::from_mat4).unwrap_or_else(|| {
                DAffine3::from_scale_rotation_translation(
                    node.scale.unwrap_or(DVec3::ONE),
                    node.rotation.normalize(),
                    node.translation,
                )
            });
            let scene_from_node = scene_from_parent * parent_from_node;
            pending.extend(node.children.iter().rev().map(|&child| (scene_from_node, child)));
            if let Some(mesh) = node.mesh {
                placed.extend(
                    item(meshes, mesh, "mesh")?.primitives.iter().map(|primitive| (scene_from_node, primitive)),
                );
            }
            if placed.len() > MAX_PRIMITIVES {
                return Err(too_many());
            }
        }
        Ok(placed)
    }

    /// The bytes of a buffer view.
    pub(crate) fn view(&self, index: usize) -> Result<Blob> {
        let view = item(&self.document.buffer_views, index, "buffer view")?;
        item(&self.buffers, view.buffer, "buffer")?.slice(view.byte_offset, view.byte_length)
    }

    /// What it took on disk.
    pub(crate) fn stored(&self) -> u64 {
        // Many buffers may be the same file.
        let distinct: BTreeMap<_, _> = self.buffers.iter().map(|buffer| (buffer.name(), buffer.stored())).collect();
        distinct.values().sum::<u64>().max(self.stored)
    }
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
