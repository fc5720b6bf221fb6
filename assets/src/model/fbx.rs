//! FBX, through ufbx, in metres with +Y up.

use std::collections::BTreeMap;
use std::sync::Arc;

use enfilade_messages::Result;
use enfilade_messages::definition::Colour;
use enfilade_messages::model::{
    Channel, Clip, Interpolation, Material, Mesh, Model, Node, Part, Property, Rig, Skin, Vertex,
};
use glam::{Affine2, Affine3A, DAffine3, DVec3, DVec4, Quat, Vec2, Vec3, Vec4};

use super::{Workbench, alpha_of, relative_to_with_v_up};
use crate::format::corrupt;
use crate::limits::MAX_DECODED_BYTES;
use crate::source::Blob;

pub(super) fn read(file: &Blob, bench: &mut Workbench<'_>) -> Result<Model> {
    let options = ufbx::LoadOpts {
        temp_allocator: allocator(),
        result_allocator: allocator(),
        file_format: ufbx::FileFormat::Fbx,
        target_axes: ufbx::CoordinateAxes::right_handed_y_up(),
        target_unit_meters: 1.0,
        // So that every node is only its parent times its own transform.
        geometry_transform_handling: ufbx::GeometryTransformHandling::HelperNodes,
        inherit_mode_handling: ufbx::InheritModeHandling::HelperNodes,
        index_error_handling: ufbx::IndexErrorHandling::AbortLoading,
        generate_missing_normals: true,
        clean_skin_weights: true,
        use_blender_pbr_material: true,
        ..Default::default()
    };
    let scene = ufbx::load_memory(&file.read_all()?, options).map_err(damaged)?;
    let materials = Vec::from_iter(scene.materials.iter().map(|definition| Arc::new(material(definition, bench))));
    let bare = Arc::new(Material::default().with_is_two_sided(true));
    let mut rig = Rig::default();
    let mut parts = Vec::new();
    let mut meshes = BTreeMap::new();
    // ufbx lists parents first.
    for (index, node) in scene.nodes.iter().enumerate() {
        let ufbx::Transform { translation, rotation, scale } = node.local_transform;
        let parent = node.parent.as_ref().map(|parent| parent.element.typed_id as usize);
        rig.nodes.push(Node {
            parent,
            translation: vector(translation),
            rotation: Quat::from_vec4(turn(rotation)),
            scale: vector(scale),
        });
        let Some(mesh) = node.mesh.as_ref().filter(|_| node.visible) else { continue };
        let deformer = mesh.skin_deformers.first().filter(|deformer| deformer.clusters.count > 0);
        rig.skins.extend(deformer.map(|deformer| skin(deformer)));
        for part in &mesh.material_parts {
            let definition = node.materials.get(part.index as usize);
            let material_index = definition.map(|definition| definition.element.typed_id as usize);
            let texture = definition.and_then(|definition| definition.pbr.base_color.texture.as_deref());
            let transformed = texture.filter(|texture| texture.has_uv_transform);
            let key = (mesh.element.typed_id, part.index, transformed.map(|texture| texture.element.typed_id));
            if let std::collections::btree_map::Entry::Vacant(room) = meshes.entry(key) {
                bench.spend::<Vertex>(3 * part.num_triangles)?;
                let map_from_uv = transformed.map_or(Affine2::IDENTITY, map_from_uv);
                room.insert(Arc::new(geometry(mesh, part, deformer.map(|deformer| &**deformer), map_from_uv)?));
            }
            let material = material_index.map_or(&bare, |index| &materials[index]);
            // Blender writes its default grey for a material whose colour comes from the vertices.
            let is_default_grey = material.colour.truncate().abs_diff_eq(Vec3::splat(0.8), 1e-3);
            let material = if mesh.vertex_color.exists && is_default_grey {
                Arc::new(Material::clone(material).with_colour(Vec3::ONE.extend(material.colour.w)))
            } else {
                material.clone()
            };
            let skin = deformer.map(|_| rig.skins.len() - 1);
            parts.push(Part { mesh: meshes[&key].clone(), material, node: index, skin });
        }
    }
    rig.clips = scene.anim_stacks.iter().map(|stack| clip(&scene, stack, bench)).collect::<Result<_>>()?;
    bench.assemble(parts, rig)
}

fn allocator() -> ufbx::AllocatorOpts {
    ufbx::AllocatorOpts { memory_limit: MAX_DECODED_BYTES as usize, ..Default::default() }
}

fn damaged(error: ufbx::Error) -> enfilade_messages::Problem {
    corrupt(format!("it is not a valid FBX file, or it was cut short: {}", &*error.description))
}

fn geometry(
    mesh: &ufbx::Mesh,
    part: &ufbx::MeshPart,
    deformer: Option<&ufbx::SkinDeformer>,
    map_from_uv: Affine2,
) -> Result<Mesh> {
    let vertex = |corner: u32| {
        let corner = corner as usize;
        let uv = mesh.vertex_uv.exists.then(|| mesh.vertex_uv[corner]);
        let uv = uv.map(|uv| map_from_uv.transform_point2(Vec2::new(uv.x as f32, uv.y as f32)));
        let uv = uv.map(|uv| Vec2::new(uv.x, 1.0 - uv.y));
        let mut vertex = Vertex::new(
            vector(mesh.vertex_position[corner]),
            vector(mesh.vertex_normal[corner]),
            uv.unwrap_or_default(),
        );
        if mesh.vertex_color.exists {
            let colour = Colour(rgb(mesh.vertex_color[corner])).linear();
            vertex.colour = (colour.extend(1.0) * 255.0).round().as_u8vec4().to_array();
        }
        let bound = deformer
            .and_then(|deformer| Some((deformer, deformer.vertices.get(mesh.vertex_indices[corner] as usize)?)));
        if let Some((deformer, bound)) = bound {
            // The heaviest come first.
            for (slot, weight) in deformer
                .weights
                .iter()
                .skip(bound.weight_begin as usize)
                .take(4.min(bound.num_weights as usize))
                .enumerate()
            {
                vertex.joints[slot] = weight.cluster_index as u16;
                vertex.weights[slot] = (weight.weight * 255.0).round() as u8;
            }
        }
        vertex
    };
    let mut corners = Vec::new();
    let mut vertices = Vec::new();
    let mut indices = Vec::new();
    let mut known = rustc_hash::FxHashMap::default();
    for &face in &part.face_indices {
        let count = ufbx::triangulate_face_vec(&mut corners, mesh, mesh.faces[face as usize]) as usize;
        for vertex in corners[..3 * count].iter().map(|&corner| vertex(corner)) {
            let index = known.entry(bytemuck::cast::<_, [u32; 12]>(vertex)).or_insert_with(|| {
                vertices.push(vertex);
                vertices.len() as u32 - 1
            });
            indices.push(*index);
        }
    }
    Mesh::new(vertices, indices.as_chunks().0.to_vec())
}

fn material(definition: &ufbx::Material, bench: &mut Workbench<'_>) -> Material {
    let ufbx::MaterialPbrMaps { base_color, metalness, roughness, normal_map, emission_color, emission_factor, .. } =
        &definition.pbr;
    let mut texture = |map: &ufbx::MaterialMap| match map.texture.as_ref()? {
        packed if packed.content.is_empty() => {
            let paths = [&*packed.relative_filename, &*packed.filename];
            bench.texture_at(paths.into_iter().find(|path| !path.is_empty())?)
        }
        packed => bench.texture(&packed.element.name, |_| Ok(Blob::from_vec("", packed.content.to_vec()))),
    };
    let colour_map = texture(base_color);
    let emission_map = texture(emission_color);
    let colour = if base_color.has_value && colour_map.is_none() { rgb(base_color.value_vec4) } else { Vec3::ONE };
    let emission = if emission_map.is_some() { Vec3::ONE } else { rgb(emission_color.value_vec4) };
    let opacity = opacity(definition);
    let transform_of = |map: &ufbx::MaterialMap| map.texture.as_deref().map(map_from_uv);
    let from_colour_map = |map| relative_to_with_v_up(transform_of(base_color).unwrap_or_default(), transform_of(map));
    Material::default()
        .with_colour(colour.extend(opacity))
        .with_metallic(factor(metalness, 0.0))
        .with_roughness(factor(roughness, 0.8))
        .with_emission(emission * factor(emission_factor, 1.0))
        .with_emission_map(emission_map)
        .with_emission_map_from_uv(from_colour_map(emission_color))
        .with_normal_map(texture(normal_map))
        .with_normal_map_from_uv(from_colour_map(normal_map))
        .with_alpha(alpha_of(opacity, colour_map.as_deref()))
        .with_colour_map(colour_map)
        .with_is_two_sided(true)
}

/// FBX's own materials have a transparency instead, which is a factor times a colour. Exporters leave one of the two at 1.
fn opacity(definition: &ufbx::Material) -> f32 {
    let ufbx::MaterialFbxMaps { transparency_factor, transparency_color, .. } = &definition.fbx;
    let transparency = factor(transparency_factor, 0.0) * rgb(transparency_color.value_vec4).element_sum() / 3.0;
    factor(&definition.pbr.opacity, 1.0 - transparency).clamp(0.0, 1.0)
}

/// A map's value, or the `usual` one if the file gives none.
fn factor(map: &ufbx::MaterialMap, usual: f32) -> f32 {
    if map.has_value { map.value_vec4.x as f32 } else { usual }
}

fn rgb(ufbx::Vec4 { x, y, z, .. }: ufbx::Vec4) -> Vec3 {
    DVec3::new(x, y, z).as_vec3()
}

/// The tiling, turn and offset of a texture.
fn map_from_uv(texture: &ufbx::Texture) -> Affine2 {
    let ufbx::Matrix { m00, m10, m01, m11, m03, m13, .. } = texture.texture_to_uv;
    Affine2::from_cols_array(&[m00, m10, m01, m11, m03, m13].map(|entry| entry as f32))
}

fn skin(deformer: &ufbx::SkinDeformer) -> Skin {
    let joint = |cluster: &ufbx::SkinCluster| {
        let ufbx::Matrix { m00, m10, m20, m01, m11, m21, m02, m12, m22, m03, m13, m23 } = cluster.geometry_to_bone;
        let joint_from_mesh: Affine3A =
            DAffine3::from_cols_array(&[m00, m10, m20, m01, m11, m21, m02, m12, m22, m03, m13, m23]).as_affine3a();
        (cluster.bone_node.as_ref().map_or(0, |node| node.element.typed_id as usize), joint_from_mesh)
    };
    Skin { joints: deformer.clusters.iter().map(|cluster| joint(cluster)).collect() }
}

fn clip(scene: &ufbx::Scene, stack: &ufbx::AnimStack, bench: &mut Workbench<'_>) -> Result<Clip> {
    let options = ufbx::BakeOpts {
        temp_allocator: allocator(),
        result_allocator: allocator(),
        trim_start_time: true,
        ..Default::default()
    };
    let mut channels = Vec::new();
    for node in &ufbx::bake_anim(scene, &stack.anim, options).map_err(damaged)?.nodes {
        let vectors =
            |keys: &[ufbx::BakedVec3]| keys.iter().map(|key| (key.time as f32, vector(key.value).extend(0.0))).unzip();
        let turns = node.rotation_keys.iter().map(|key| (key.time as f32, turn(key.value))).unzip();
        let all: [(_, (Vec<f32>, Vec<Vec4>)); 3] = [
            (Property::Translation, vectors(&node.translation_keys)),
            (Property::Rotation, turns),
            (Property::Scale, vectors(&node.scale_keys)),
        ];
        for (property, (times, values)) in all.into_iter().filter(|(_, (times, _))| !times.is_empty()) {
            bench.spend::<DVec4>(times.len())?;
            channels.push(Channel {
                node: node.typed_id as usize,
                property,
                interpolation: Interpolation::Linear,
                times,
                values,
            });
        }
    }
    channels.sort_by_key(|channel| channel.node);
    Ok(Clip { name: stack.element.name.to_string(), channels })
}

fn vector(ufbx::Vec3 { x, y, z }: ufbx::Vec3) -> Vec3 {
    DVec3::new(x, y, z).as_vec3()
}

fn turn(ufbx::Quat { x, y, z, w }: ufbx::Quat) -> Vec4 {
    DVec4::new(x, y, z, w).as_vec4()
}
