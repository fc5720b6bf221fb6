//! Converts a glTF file into a model: its meshes, materials and rig.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

use enfilade_messages::Result;
use enfilade_messages::model::{Mesh, Model, Part, Vertex};
use glam::{DVec2, DVec3, DVec4, Vec3};

use super::material::MaterialWithUvs;
use super::{Gltf, Primitive};
use crate::model::{ModelLoader, UvLayout, in_memory};

impl Gltf {
    pub(crate) fn into_model(mut self, loader: &mut ModelLoader<'_>) -> Result<Model> {
        // A rig has thousands of short accessors, and reading each from a disk would take seconds.
        for buffer in &mut self.buffers {
            loader.count_memory::<u8>(buffer.size() as usize)?;
            *buffer = in_memory(buffer)?;
        }
        for mesh in &mut self.document.meshes {
            for primitive in &mut mesh.primitives {
                for (target, weight) in primitive.targets.iter_mut().zip(&mesh.weights) {
                    target.weight = *weight;
                }
            }
        }
        let nodes = self.nodes()?;
        if self.has_lights() {
            loader.note("its lights are left out; give the space a `lighting`, or an object of the type \"light\"");
        }
        let mut materials = BTreeMap::new();
        let mut meshes = BTreeMap::new();
        let mut parts = Vec::new();
        for (place, primitive) in self.scene_primitives(&nodes)? {
            if !primitive.is_surface() {
                loader.note("its points and lines are left out; if it is a capture, give it the type \"splat\"");
                continue;
            } else if !primitive.targets.is_empty() {
                loader.note("its morph targets stay at their default weights");
            }
            let material_with_uvs = match materials.entry(primitive.material) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(entry) => entry.insert(self.material_with_uvs(primitive.material, loader)?),
            };
            let mesh = match meshes.entry(std::ptr::from_ref(primitive)) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(entry) => entry.insert(Arc::new(self.mesh(primitive, material_with_uvs, loader)?)),
            };
            let skin = place.and_then(|place| self.document.nodes[nodes[place].0].skin);
            let skin = skin.filter(|_| primitive.attributes.contains_key("JOINTS_0"));
            parts.push(Part {
                mesh: mesh.clone(),
                material: material_with_uvs.material.clone(),
                node: place.unwrap_or(nodes.len()),
                skin,
            });
        }
        let rig = self.rig(&nodes, loader)?;
        loader.assemble(parts, rig)
    }

    fn mesh(
        &self,
        primitive: &Primitive,
        material_with_uvs: &MaterialWithUvs,
        loader: &mut ModelLoader<'_>,
    ) -> Result<Mesh> {
        let geometry = self.geometry(primitive)?;
        let positions = geometry.attribute("POSITION")?;
        loader.count_memory::<Vertex>(positions.len())?;
        let vertex_at = |position| Vertex::new(DVec3::from(position).as_vec3(), Default::default(), Default::default());
        let mut vertices = Vec::from_iter(positions.into_iter().map(vertex_at));
        let to_bytes = |fractions| (DVec4::from(fractions) * 255.0).round().as_u8vec4().to_array();
        for (vertex, normal) in vertices.iter_mut().zip(geometry.attribute("NORMAL")?) {
            vertex.normal = DVec3::from(normal).as_vec3().normalize_or_zero();
        }
        for target in primitive.targets.iter().filter(|target| target.weight != 0.0) {
            for (vertex, offset) in vertices.iter_mut().zip(self.morph_offsets(target.position, loader)?) {
                vertex.position += target.weight * offset;
            }
            for (vertex, offset) in vertices.iter_mut().zip(self.morph_offsets(target.normal, loader)?) {
                vertex.normal = (vertex.normal + target.weight * offset).normalize_or_zero();
            }
        }
        let UvLayout { first, second_set } = &material_with_uvs.layout;
        for (vertex, uv) in vertices.iter_mut().zip(geometry.attribute(&format!("TEXCOORD_{}", first.set))?) {
            vertex.uv = first.map_from_file.transform_point2(DVec2::from(uv).as_vec2());
        }
        if let Some(set) = second_set {
            for (vertex, uv) in vertices.iter_mut().zip(geometry.attribute(&format!("TEXCOORD_{set}"))?) {
                vertex.second_uv = DVec2::from(uv).as_vec2();
            }
        }
        for (vertex, colour) in vertices.iter_mut().zip(geometry.attribute("COLOR_0")?) {
            vertex.colour = to_bytes(colour);
        }
        let bones = geometry.attribute::<4>("JOINTS_0")?.into_iter().zip(geometry.attribute("WEIGHTS_0")?);
        for (vertex, (joints, weights)) in vertices.iter_mut().zip(bones) {
            vertex.weights = to_bytes(weights);
            // Exporters leave any index in a joint that has no weight, so that index is zeroed.
            vertex.joints =
                std::array::from_fn(|index| if vertex.weights[index] == 0 { 0 } else { joints[index] as u16 });
        }
        let triangles = geometry.triangles(vertices.len())?;
        loader.count_memory::<[u32; 3]>(triangles.len())?;
        Mesh::new(vertices, triangles)
    }

    /// Reads one attribute of a morph target. The result is empty if the target lacks it.
    fn morph_offsets(&self, accessor: Option<usize>, loader: &mut ModelLoader<'_>) -> Result<Vec<Vec3>> {
        let Some(accessor) = accessor else { return Ok(Vec::new()) };
        let accessor = self.accessor(accessor)?;
        loader.count_memory::<Vec3>(accessor.len())?;
        Ok(accessor.all()?.into_iter().map(|offset| DVec3::from(offset).as_vec3()).collect())
    }
}
