//! Materials and their textures.

use std::sync::Arc;

use enfilade_messages::Result;
use enfilade_messages::model::{self, Alpha, Material, Wrap};
use glam::{Affine2, Vec2, Vec3, Vec4};
use serde::Deserialize;
use serde_json::Value;

use super::{Gltf, item, open_uri};
use crate::format::corrupt;
use crate::model::{Workbench, relative_to};

const CLAMP_TO_EDGE: u32 = 33_071;
const MIRRORED_REPEAT: u32 = 33_648;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Definition {
    pbr_metallic_roughness: Surface,
    normal_texture: Option<Map>,
    emissive_texture: Option<Map>,
    emissive_factor: Vec3,
    alpha_mode: String,
    alpha_cutoff: Option<f32>,
    double_sided: bool,
    extensions: Extensions,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Surface {
    #[serde(alias = "diffuseFactor")]
    base_color_factor: Option<Vec4>,
    #[serde(alias = "diffuseTexture")]
    base_color_texture: Option<Map>,
    metallic_factor: Option<f32>,
    roughness_factor: Option<f32>,
    metallic_roughness_texture: Option<Map>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Extensions {
    #[serde(rename = "KHR_materials_unlit")]
    unlit: Option<Value>,
    #[serde(rename = "KHR_materials_emissive_strength")]
    emission: Value,
    #[serde(rename = "KHR_materials_transmission")]
    transmission: Transmission,
    /// An older model, of which the colour is kept.
    #[serde(rename = "KHR_materials_pbrSpecularGlossiness")]
    diffuse: Option<Surface>,
    #[serde(rename = "KHR_texture_transform")]
    transform: Placement,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Map {
    index: usize,
    tex_coord: u8,
    extensions: Box<Extensions>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Transmission {
    transmission_factor: f32,
    transmission_texture: Option<Map>,
}

impl Map {
    fn uv_set(&self) -> u8 {
        self.extensions.transform.tex_coord.unwrap_or(self.tex_coord)
    }

    fn transform(&self) -> Affine2 {
        let Placement { offset, rotation, scale, .. } = self.extensions.transform;
        Affine2::from_scale_angle_translation(scale.unwrap_or(Vec2::ONE), -rotation, offset)
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Placement {
    tex_coord: Option<u8>,
    offset: Vec2,
    rotation: f32,
    scale: Option<Vec2>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Texture {
    source: Option<usize>,
    sampler: Option<usize>,
    extensions: Value,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Sampler {
    wrap_s: u32,
    wrap_t: u32,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Image {
    uri: Option<String>,
    buffer_view: Option<usize>,
}

/// A material, and how a mesh in it must be laid out: with the texture coordinates of its first map.
#[derive(Clone)]
pub(super) struct Finish {
    pub material: Arc<Material>,
    pub uv_set: u8,
    pub map_from_uv: Affine2,
}

impl Gltf {
    /// A primitive with no material is matt, where the standard's would be bare metal and nearly black.
    pub(super) fn finish(&self, index: Option<usize>, bench: &mut Workbench<'_>) -> Result<Finish> {
        let Some(index) = index else {
            return Ok(Finish { material: Arc::default(), uv_set: 0, map_from_uv: Affine2::IDENTITY });
        };
        let definition @ Definition { extensions, .. } = item(&self.document.materials, index, "material")?;
        let surface = extensions.diffuse.as_ref().unwrap_or(&definition.pbr_metallic_roughness);
        let maps = [
            &surface.base_color_texture,
            &surface.metallic_roughness_texture,
            &definition.normal_texture,
            &definition.emissive_texture,
        ];
        let first = maps.into_iter().flatten().next();
        let uv_set = first.map_or(0, Map::uv_set);
        let map_from_uv = first.map_or(Affine2::IDENTITY, Map::transform);
        let from_first = |map: usize| relative_to(map_from_uv, maps[map].as_ref().map(Map::transform));
        let [colour_map, surface_map, normal_map, emission_map] = maps.map(|map| {
            let map = map.as_ref()?;
            if map.uv_set() != uv_set {
                bench.note("a map that uses a second set of texture coordinates is left out");
                return None;
            }
            self.texture(map.index, bench)
        });
        let sampler = first.and_then(|map| self.document.samplers.get(self.document.textures.get(map.index)?.sampler?));
        // Where a map has failed, its factor of 1 would stand for all of it.
        let is_lost = |map: usize, texture: &Option<_>| maps[map].is_some() && texture.is_none();
        let is_matt = extensions.diffuse.is_some() || is_lost(1, &surface_map);
        let strength = extensions.emission["emissiveStrength"].as_f64().unwrap_or(1.0) as f32;
        let material = Material::default()
            .with_colour(surface.base_color_factor.unwrap_or(Vec4::ONE))
            .with_metallic(if is_matt { 0.0 } else { surface.metallic_factor.unwrap_or(1.0) })
            .with_roughness(surface.roughness_factor.unwrap_or(1.0))
            .with_emission(if is_lost(3, &emission_map) { Vec3::ZERO } else { definition.emissive_factor * strength })
            .with_colour_map(colour_map)
            .with_surface_map(surface_map)
            .with_normal_map(normal_map)
            .with_emission_map(emission_map)
            .with_surface_map_from_uv(from_first(1))
            .with_normal_map_from_uv(from_first(2))
            .with_emission_map_from_uv(from_first(3))
            .with_alpha(match definition.alpha_mode.as_str() {
                "MASK" => Alpha::Mask(definition.alpha_cutoff.unwrap_or(0.5)),
                "BLEND" => Alpha::Blend,
                _ => Alpha::Opaque,
            })
            .with_is_two_sided(definition.double_sided)
            .with_is_unlit(extensions.unlit.is_some())
            .with_wrap(sampler.map(|sampler| [sampler.wrap_s, sampler.wrap_t].map(wrap_of)).unwrap_or_default());
        let Transmission { transmission_factor, transmission_texture } = &extensions.transmission;
        let mask = transmission_texture.as_ref().and_then(|map| self.texture(map.index, bench));
        Ok(Finish { material: as_glass(material, *transmission_factor, mask, bench).into(), uv_set, map_from_uv })
    }

    fn texture(&self, index: usize, bench: &mut Workbench<'_>) -> Option<Arc<model::Texture>> {
        let source = self.document.textures.get(index).and_then(|Texture { source, extensions, .. }| {
            let other =
                ["EXT_texture_webp", "KHR_texture_basisu"].iter().find_map(|name| extensions[name]["source"].as_u64());
            source.or(other.map(|source| source as usize))
        });
        bench.texture(&format!("image {}", source.unwrap_or(index)), |files| {
            match source.and_then(|source| self.document.images.get(source)) {
                Some(Image { buffer_view: Some(view), .. }) => self.view(*view),
                Some(Image { uri: Some(uri), .. }) => open_uri(files, &self.name, uri),
                _ => Err(corrupt("a texture has no image")),
            }
        })
    }
}

fn wrap_of(mode: u32) -> Wrap {
    match mode {
        CLAMP_TO_EDGE => Wrap::Clamp,
        MIRRORED_REPEAT => Wrap::Mirror,
        _ => Wrap::Repeat,
    }
}

/// Lets light through a material by blending, with no refraction. Tinted or frosted glass hides more of what is behind it.
/// The red of a `mask` says where there is glass.
fn as_glass(
    material: Material,
    transmission: f32,
    mask: Option<Arc<model::Texture>>,
    bench: &mut Workbench<'_>,
) -> Material {
    /// The share of the light that a pane does not reflect.
    const CLEAR: f32 = 0.92;
    // A map of metalness multiplies the factor, and is dark where there is glass.
    let metallic = if material.surface_map.is_some() { 0.0 } else { material.metallic };
    let tint = material.colour.truncate().element_sum() / 3.0;
    let passed = transmission * (1.0 - metallic) * CLEAR * tint * (1.0 - 0.5 * material.roughness);
    if passed <= 0.0 {
        return material;
    }
    if let Some(mask) = mask {
        let clear = |[[red, green, blue, alpha], [glass, ..]]: [[u8; 4]; 2]| {
            [red, green, blue, (f32::from(alpha) * (1.0 - passed.min(CLEAR) * f32::from(glass) / 255.0)).round() as u8]
        };
        let colour_map = bench.merge([material.colour_map.as_deref(), Some(&mask)], clear);
        return material.with_colour_map(colour_map).with_alpha(Alpha::Blend);
    }
    let colour = material.colour.with_w(material.colour.w * (1.0 - passed.min(CLEAR)));
    material.with_colour(colour).with_alpha(Alpha::Blend)
}
