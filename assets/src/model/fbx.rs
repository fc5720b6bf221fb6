//! Reads FBX models through ufbx, converted to metres with +Y up.

use std::collections::BTreeMap;
use std::sync::Arc;

use enfilade_messages::Result;
use enfilade_messages::definition::Colour;
use enfilade_messages::model::{
    Alpha, Channel, Clip, Interpolation, Material, Mesh, Model, Node, Part, Property, Rig, Skin, Texture, Vertex, Wrap,
};
use glam::{Affine2, Affine3A, DAffine3, DVec3, DVec4, Quat, Vec2, Vec3, Vec4};

use super::merge::{MaskChannel, PlacedMap};
use super::{MapSource, ModelLoader, TextureKey, UvLayout, alpha_of};
use crate::format::corrupt;
use crate::limits::MAX_DECODED_BYTES;
use crate::source::Blob;

/// The longest side of a map of roughness, metalness or occlusion. Each is a picture of its own, where glTF packs all three
/// in one, so at full size a few materials would take all of a model's memory.
const MAX_SURFACE_MAP_SIDE: u32 = 1024;

pub(super) fn read(file: &Blob, loader: &mut ModelLoader<'_>) -> Result<Model> {
    let options = ufbx::LoadOpts {
        temp_allocator: allocator(),
        result_allocator: allocator(),
        file_format: ufbx::FileFormat::Fbx,
        target_axes: ufbx::CoordinateAxes::right_handed_y_up(),
        target_unit_meters: 1.0,
        // With helper nodes, every node's transform is simply its parent's times its own.
        geometry_transform_handling: ufbx::GeometryTransformHandling::HelperNodes,
        inherit_mode_handling: ufbx::InheritModeHandling::HelperNodes,
        index_error_handling: ufbx::IndexErrorHandling::AbortLoading,
        generate_missing_normals: true,
        clean_skin_weights: true,
        use_blender_pbr_material: true,
        ..Default::default()
    };
    let scene = ufbx::load_memory(&file.read_all()?, options).map_err(damaged)?;
    let embedded_names = embedded_names(&scene);
    let materials =
        Vec::from_iter(scene.materials.iter().map(|definition| material(definition, &embedded_names, loader)));
    let untextured = (Arc::new(Material::default().with_is_two_sided(true)), UvLayout::new(source_of(None)));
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
            rotation: Quat::from_vec4(quaternion(rotation)),
            scale: vector(scale),
        });
        let Some(mesh) = node.mesh.as_ref().filter(|_| node.visible) else { continue };
        if mesh.blend_deformers.count > 0 {
            loader.note("its morph targets stay at their default weights");
        }
        let deformer = mesh.skin_deformers.first().filter(|deformer| deformer.clusters.count > 0);
        if let Some(deformer) = deformer {
            rig.skins.push(skin(deformer));
        }
        for part in &mesh.material_parts {
            let definition = node.materials.get(part.index as usize);
            let material_index = definition.map(|definition| definition.element.typed_id as usize);
            let (material, layout) = material_index.map_or(&untextured, |index| &materials[index]);
            // Copies of a mesh share their vertices, unless a material lays those out in its own way.
            let key = (mesh.element.typed_id, part.index, material_index.filter(|_| *layout != untextured.1));
            if let std::collections::btree_map::Entry::Vacant(entry) = meshes.entry(key) {
                loader.count_memory::<Vertex>(3 * part.num_triangles)?;
                entry.insert(Arc::new(geometry(mesh, part, deformer.map(|deformer| &**deformer), layout)?));
            }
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
    rig.clips = scene.anim_stacks.iter().map(|stack| clip(&scene, stack, loader)).collect::<Result<_>>()?;
    loader.assemble(parts, rig)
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
    layout: &UvLayout<String>,
) -> Result<Mesh> {
    // A texture that names no set, or one that the mesh lacks, has the first.
    let set_named =
        |name: &str| mesh.uv_sets.iter().find(|set| &*set.name == name).map_or(&mesh.vertex_uv, |set| &set.vertex_uv);
    let first_set = set_named(&layout.first.set);
    let second_set = layout.second_set.as_deref().map(set_named);
    let vertex = |corner: u32| {
        let corner = corner as usize;
        let uv_in = |set: &ufbx::VertexVec2| set.exists.then(|| Vec2::new(set[corner].x as f32, set[corner].y as f32));
        let uv = uv_in(first_set).map_or(Vec2::ZERO, |uv| layout.first.map_from_file.transform_point2(uv));
        let mut vertex = Vertex::new(vector(mesh.vertex_position[corner]), vector(mesh.vertex_normal[corner]), uv);
        for morphs in &mesh.blend_deformers {
            vertex.position += vector(ufbx::get_blend_vertex_offset(morphs, mesh.vertex_indices[corner] as usize));
        }
        vertex.second_uv = second_set.and_then(uv_in).unwrap_or_default();
        if mesh.vertex_color.exists {
            let colour = Colour(rgb(mesh.vertex_color[corner])).linear();
            vertex.colour = (colour.extend(1.0) * 255.0).round().as_u8vec4().to_array();
        }
        let skin_vertex = deformer
            .and_then(|deformer| Some((deformer, deformer.vertices.get(mesh.vertex_indices[corner] as usize)?)));
        if let Some((deformer, skin_vertex)) = skin_vertex {
            // ufbx sorts weights heaviest first, so these are the four that matter most.
            for (slot, weight) in deformer
                .weights
                .iter()
                .skip(skin_vertex.weight_begin as usize)
                .take(4.min(skin_vertex.num_weights as usize))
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
            let index = known.entry(bytemuck::cast::<_, [u32; size_of::<Vertex>() / 4]>(vertex)).or_insert_with(|| {
                vertices.push(vertex);
                vertices.len() as u32 - 1
            });
            indices.push(*index);
        }
    }
    Mesh::new(vertices, indices.as_chunks().0.to_vec())
}

/// Converts a material, and returns the texture coordinates that its meshes must have. FBX identifies UV sets by name.
fn material(
    definition: &ufbx::Material,
    embedded_names: &[String],
    loader: &mut ModelLoader<'_>,
) -> (Arc<Material>, UvLayout<String>) {
    let ufbx::Material { pbr, fbx, .. } = definition;
    let colour_texture = texture_of(&pbr.base_color);
    let mask_texture =
        [&pbr.opacity, &fbx.transparency_factor, &fbx.transparency_color].into_iter().find_map(texture_of);
    // ufbx offers a Phong material's map of shininess as one of roughness, but does not invert it.
    let is_phong = definition.shader_type == ufbx::ShaderType::FbxPhong;
    let gloss_texture = texture_of(if is_phong { &pbr.roughness } else { &pbr.glossiness });
    let mut load = |texture: Option<&ufbx::Texture>, max_side| {
        Some(PlacedMap {
            texture: load_texture(texture?, embedded_names, max_side, loader)?,
            source: source_of(texture),
        })
    };
    let colour_map = load(colour_texture, Texture::LARGEST);
    let mask = load(mask_texture, Texture::LARGEST);
    let bump_map = load(texture_of(&pbr.normal_map).or(texture_of(&fbx.bump)), Texture::LARGEST);
    let emission_map = load(texture_of(&pbr.emission_color), Texture::LARGEST);
    let roughness_map = load(gloss_texture.or(texture_of(&pbr.roughness)), MAX_SURFACE_MAP_SIDE);
    let metal_map = load(texture_of(&pbr.metalness), MAX_SURFACE_MAP_SIDE);
    let occlusion_map = load(texture_of(&pbr.ambient_occlusion), MAX_SURFACE_MAP_SIDE);
    let has_colour = pbr.base_color.has_value && colour_map.is_none();

    // Maya and Blender take a mask's alpha channel if it has one.
    let has_alpha = mask.as_ref().is_some_and(|mask| loader.with_alpha_channel.contains(&Arc::as_ptr(&mask.texture)));
    let mask_channel = if has_alpha { MaskChannel::Alpha } else { MaskChannel::Brightness };
    let colour_map = loader.masked(colour_map, mask.as_ref(), mask_channel);
    let is_gloss = gloss_texture.is_some() && roughness_map.is_some();
    let surface_texel =
        |[rough, metal]: [[u8; 4]; 2]| [0, if is_gloss { u8::MAX - rough[1] } else { rough[1] }, metal[1], u8::MAX];
    let subject = if is_gloss { "gloss and metalness" } else { "roughness and metalness" };
    let surface_map = loader.merge(subject, [roughness_map.as_ref(), metal_map.as_ref()], surface_texel);

    let mut layout = UvLayout::new(colour_map.as_ref().map_or(source_of(colour_texture), |map| map.source.clone()));
    let colour_map = colour_map.map(|map| map.texture);
    let mut place = |map: Option<PlacedMap<String>>| {
        map.and_then(|map| Some((map.texture, loader.place_map(&mut layout, &map.source)?))).unzip()
    };
    let (bump_map, bump_at) = place(bump_map);
    let (emission_map, emission_at) = place(emission_map);
    let (surface_map, surface_at) = place(surface_map);
    let (occlusion_map, occlusion_at) = place(occlusion_map);

    // A map takes the place of its property's value.
    let colour = if has_colour { rgb(pbr.base_color.value_vec4) } else { Vec3::ONE };
    let emission = if emission_map.is_some() { Vec3::ONE } else { rgb(pbr.emission_color.value_vec4) };
    let opacity = if mask.is_some() { 1.0 } else { opacity(definition) };
    let roughness = if roughness_map.is_some() && surface_map.is_some() { 1.0 } else { factor(&pbr.roughness, 0.8) };
    let metallic = if metal_map.is_some() && surface_map.is_some() { 1.0 } else { factor(&pbr.metalness, 0.0) };

    let is_blended = mask.is_some() && colour_map.as_deref().is_some_and(is_translucent);
    let material = Material::default()
        .with_colour(colour.extend(opacity))
        .with_metallic(metallic)
        .with_roughness(roughness)
        .with_surface_map(surface_map)
        .with_surface_map_coordinates(surface_at.unwrap_or_default())
        .with_emission(emission * factor(&pbr.emission_factor, 1.0))
        .with_emission_map(emission_map)
        .with_emission_map_coordinates(emission_at.unwrap_or_default())
        .with_normal_map(bump_map.and_then(|map| loader.normal_map(map)))
        .with_normal_map_coordinates(bump_at.unwrap_or_default())
        .with_normal_scale(factor(&fbx.bump_factor, 1.0))
        .with_occlusion_map(occlusion_map)
        .with_occlusion_map_coordinates(occlusion_at.unwrap_or_default())
        .with_alpha(if is_blended { Alpha::Blend } else { alpha_of(opacity, colour_map.as_deref()) })
        .with_colour_map(colour_map)
        .with_wrap(layout.first.wrap)
        .with_is_two_sided(true);
    (Arc::new(material), layout)
}

/// The texture of a map that is switched on. A layered or a procedural texture gives the first picture that it uses.
fn texture_of(map: &ufbx::MaterialMap) -> Option<&ufbx::Texture> {
    let texture = map.texture.as_deref().filter(|_| map.texture_enabled)?;
    Some(texture.file_textures.first().map_or(texture, |file| file))
}

/// Names the picture that each video embeds, such that two have one name only if they have the same content. The file's
/// own names do not tell them apart: Blender calls the colour map of every material `base_color_texture`.
fn embedded_names(scene: &ufbx::Scene) -> Vec<String> {
    let mut by_content = BTreeMap::new();
    let mut names = Vec::new();
    for video in &scene.videos {
        let own_name = || format!("embedded picture {} ({})", video.element.typed_id, &*video.element.name);
        names.push(by_content.entry(&*video.content).or_insert_with(own_name).clone());
    }
    names
}

fn load_texture(
    texture: &ufbx::Texture,
    embedded_names: &[String],
    max_side: u32,
    loader: &mut ModelLoader<'_>,
) -> Option<Arc<Texture>> {
    let Some(video) = texture.video.as_deref().filter(|_| !texture.content.is_empty()) else {
        let paths = [&*texture.relative_filename, &*texture.filename];
        return loader.texture_at(paths.into_iter().find(|path| !path.is_empty())?, max_side);
    };
    let name = embedded_names.get(video.element.typed_id as usize)?;
    loader.texture(TextureKey { max_side, ..TextureKey::named(name) }, |_| {
        Ok(Blob::from_vec("", texture.content.to_vec()))
    })
}

/// Whether over a tenth of what shows of a map is translucent. A cut-out is translucent only along its edges.
fn is_translucent(map: &Texture) -> bool {
    let (_, texels) = &map.levels()[0];
    let shown = texels.iter().filter(|texel| texel[3] >= 8);
    10 * shown.clone().filter(|texel| texel[3] < 240).count() > shown.count()
}

/// Finds a material's opacity. FBX's own materials have a transparency instead, which is a factor times a colour.
/// Exporters leave one of the two at 1.
fn opacity(definition: &ufbx::Material) -> f32 {
    let ufbx::MaterialFbxMaps { transparency_factor, transparency_color, .. } = &definition.fbx;
    let transparency = factor(transparency_factor, 0.0) * rgb(transparency_color.value_vec4).element_sum() / 3.0;
    factor(&definition.pbr.opacity, 1.0 - transparency).clamp(0.0, 1.0)
}

/// A map's value, or the `default` one if the file gives none.
fn factor(map: &ufbx::MaterialMap, default: f32) -> f32 {
    if map.has_value { map.value_vec4.x as f32 } else { default }
}

fn rgb(ufbx::Vec4 { x, y, z, .. }: ufbx::Vec4) -> Vec3 {
    DVec3::new(x, y, z).as_vec3()
}

/// The set of coordinates that a texture uses, with its tiling, turn and offset.
fn source_of(texture: Option<&ufbx::Texture>) -> MapSource<String> {
    let Some(texture) = texture else { return MapSource::with_v_up(String::new(), Affine2::IDENTITY) };
    let ufbx::Matrix { m00, m10, m01, m11, m03, m13, .. } = texture.texture_to_uv;
    let transform = Affine2::from_cols_array(&[m00, m10, m01, m11, m03, m13].map(|entry| entry as f32));
    let wrap = [texture.wrap_u, texture.wrap_v]
        .map(|mode| if mode == ufbx::WrapMode::Clamp { Wrap::Clamp } else { Wrap::Repeat });
    MapSource { wrap, ..MapSource::with_v_up(texture.uv_set.to_string(), transform) }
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

fn clip(scene: &ufbx::Scene, stack: &ufbx::AnimStack, loader: &mut ModelLoader<'_>) -> Result<Clip> {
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
        let rotations = node.rotation_keys.iter().map(|key| (key.time as f32, quaternion(key.value))).unzip();
        let all: [(_, (Vec<f32>, Vec<Vec4>)); 3] = [
            (Property::Translation, vectors(&node.translation_keys)),
            (Property::Rotation, rotations),
            (Property::Scale, vectors(&node.scale_keys)),
        ];
        for (property, (times, values)) in all.into_iter().filter(|(_, (times, _))| !times.is_empty()) {
            loader.count_memory::<DVec4>(times.len())?;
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

fn quaternion(ufbx::Quat { x, y, z, w }: ufbx::Quat) -> Vec4 {
    DVec4::new(x, y, z, w).as_vec4()
}
