//! Checks a glTF file's required extensions, and expands `EXT_mesh_gpu_instancing` into nodes.

use std::collections::BTreeMap;

use enfilade_messages::{Code, Problem, Result};
use glam::{DQuat, DVec3};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{Gltf, MAX_PRIMITIVES, Node};

/// The supported extensions. Lights are ignored, but Blender marks their extension as required whenever it exports one.
const SUPPORTED: [&str; 17] = [
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_draco_mesh_compression",
    "KHR_gaussian_splatting",
    "KHR_gaussian_splatting_compression_spz",
    "KHR_gaussian_splatting_compression_spz_2",
    "KHR_lights_punctual",
    "KHR_materials_emissive_strength",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_spz_gaussian_splats_compression",
    "KHR_texture_basisu",
    "KHR_texture_transform",
];

/// Fails if a file requires an extension that is not read.
pub(super) fn check_required(required: &[String]) -> Result<()> {
    match required.iter().find(|name| !SUPPORTED.contains(&name.as_str())) {
        Some(name) => {
            let message = format!("it requires the extension {name:.60}, which is not read; export it without that");
            Err(Problem::new(Code::Unsupported, message))
        }
        None => Ok(()),
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct NodeExtensions {
    #[serde(rename = "EXT_mesh_gpu_instancing")]
    instancing: Option<Instancing>,
    #[serde(rename = "KHR_lights_punctual")]
    light: Option<IgnoredAny>,
}

/// The accessors of the instances' transforms, by name.
#[derive(Deserialize)]
struct Instancing {
    attributes: BTreeMap<String, usize>,
}

impl Gltf {
    pub(super) fn has_lights(&self) -> bool {
        self.document.nodes.iter().any(|node| node.extensions.light.is_some())
    }

    /// Gives each instance of a mesh a node of its own, as a child of the node that had them all.
    pub(super) fn expand_instances(&mut self) -> Result<()> {
        let own_nodes = self.document.nodes.len();
        for parent in 0..own_nodes {
            let Some(instancing) = self.document.nodes[parent].extensions.instancing.take() else { continue };
            let max_count = own_nodes + MAX_PRIMITIVES - self.document.nodes.len();
            let instances = self.instances(&instancing, max_count)?;
            let first = self.document.nodes.len();
            let node = &mut self.document.nodes[parent];
            let mesh = node.mesh.take();
            node.children.extend(first..first + instances.len());
            self.document.nodes.extend(instances.into_iter().map(|instance| Node { mesh, ..instance }));
        }
        Ok(())
    }

    /// Makes a node with the transform of each instance. Fails if there are more than `max_count`.
    fn instances(&self, Instancing { attributes }: &Instancing, max_count: usize) -> Result<Vec<Node>> {
        let Some(&any) = attributes.values().next() else { return Ok(Vec::new()) };
        let count = self.accessor(any)?.len();
        if count > max_count {
            return Err(Problem::new(Code::TooLarge, format!("it has over {MAX_PRIMITIVES} instances")));
        }
        let read =
            |name: &str| attributes.get(name).map_or(Ok(Vec::new()), |&index| self.accessor(index)?.read(0..count));
        let mut nodes = Vec::from_iter((0..count).map(|_| Node::default()));
        for (node, [x, y, z, _]) in nodes.iter_mut().zip(read("TRANSLATION")?) {
            node.translation = DVec3::new(x, y, z);
        }
        for (node, rotation) in nodes.iter_mut().zip(read("ROTATION")?) {
            node.rotation = DQuat::from_array(rotation);
        }
        for (node, [x, y, z, _]) in nodes.iter_mut().zip(read("SCALE")?) {
            node.scale = Some(DVec3::new(x, y, z));
        }
        Ok(nodes)
    }
}
