//! Converts glTF materials and loads their textures.

use std::sync::Arc;

use enfilade_messages::Result;
use enfilade_messages::model::{self, Alpha, Material, Wrap};
use glam::{Affine2, Vec2, Vec3, Vec4};
use serde::Deserialize;
use serde_json::Value;

use super::{Gltf, item, open_uri};
use crate::format::corrupt;
use crate::model::{MapSource, ModelLoader, PlacedMap, TextureKey, UvLayout};

const NEAREST: u32 = 9728;
const CLAMP_TO_EDGE: u32 = 33_071;
const MIRRORED_REPEAT: u32 = 33_648;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Definition {
    pbr_metallic_roughness: PbrFactors,
    normal_texture: Option<TextureInfo>,
    emissive_texture: Option<TextureInfo>,
    occlusion_texture: Option<TextureInfo>,
    emissive_factor: Vec3,
    alpha_mode: String,
    alpha_cutoff: Option<f32>,
    double_sided: bool,
    extensions: Extensions,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PbrFactors {
    #[serde(alias = "diffuseFactor")]
    base_color_factor: Option<Vec4>,
    #[serde(alias = "diffuseTexture")]
    base_color_texture: Option<TextureInfo>,
    metallic_factor: Option<f32>,
    roughness_factor: Option<f32>,
    metallic_roughness_texture: Option<TextureInfo>,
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
    /// The older specular-glossiness model, of which only the diffuse colour is kept.
    #[serde(rename = "KHR_materials_pbrSpecularGlossiness")]
    diffuse: Option<PbrFactors>,
    #[serde(rename = "KHR_texture_transform")]
    transform: TextureTransform,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct TextureInfo {
    index: usize,
    tex_coord: u8,
    /// The strength of a normal map.
    scale: Option<f32>,
    /// The strength of an occlusion map.
    strength: Option<f32>,
    extensions: Box<Extensions>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Transmission {
    transmission_factor: f32,
    transmission_texture: Option<TextureInfo>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct TextureTransform {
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
    mag_filter: u32,
    wrap_s: u32,
    wrap_t: u32,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Image {
    uri: Option<String>,
    buffer_view: Option<usize>,
}

/// A material, and the texture coordinates that its meshes must have.
#[derive(Clone)]
pub(super) struct MaterialWithUvs {
    pub material: Arc<Material>,
    pub layout: UvLayout<u8>,
}

impl Gltf {
    /// A primitive with no material is matt, where the standard's would be bare metal and nearly black.
    pub(super) fn material_with_uvs(
        &self,
        index: Option<usize>,
        loader: &mut ModelLoader<'_>,
    ) -> Result<MaterialWithUvs> {
        let Some(index) = index else {
            return Ok(MaterialWithUvs { material: Arc::default(), layout: UvLayout::new(self.source_of(None)) });
        };
        let definition @ Definition { extensions, .. } = item(&self.document.materials, index, "material")?;
        let surface = extensions.diffuse.as_ref().unwrap_or(&definition.pbr_metallic_roughness);
        let maps = [
            &surface.base_color_texture,
            &surface.metallic_roughness_texture,
            &definition.normal_texture,
            &definition.emissive_texture,
            &definition.occlusion_texture,
        ];
        let first = maps.into_iter().flatten().next();
        let mut layout = UvLayout::new(self.source_of(first));
        let coordinates = maps.map(|map| loader.place_map(&mut layout, &self.source_of(Some(map.as_ref()?))));
        let [colour_map, surface_map, normal_map, emission_map, occlusion_map] =
            std::array::from_fn(|map| self.texture(coordinates[map].and(maps[map].as_ref())?.index, loader));
        let [_, surface_coordinates, normal_coordinates, emission_coordinates, occlusion_coordinates] =
            coordinates.map(Option::unwrap_or_default);
        // If a map fails to load, its factor (usually 1) would make the whole surface metal or glowing, so it is
        // zeroed.
        let has_failed = |map: usize, texture: &Option<_>| maps[map].is_some() && texture.is_none();
        let is_matt = extensions.diffuse.is_some() || has_failed(1, &surface_map);
        let strength = extensions.emission["emissiveStrength"].as_f64().unwrap_or(1.0) as f32;
        let material = Material::default()
            .with_colour(surface.base_color_factor.unwrap_or(Vec4::ONE))
            .with_metallic(if is_matt { 0.0 } else { surface.metallic_factor.unwrap_or(1.0) })
            .with_roughness(surface.roughness_factor.unwrap_or(1.0))
            .with_emission(if has_failed(3, &emission_map) {
                Vec3::ZERO
            } else {
                definition.emissive_factor * strength
            })
            .with_colour_map(colour_map)
            .with_surface_map(surface_map)
            .with_normal_map(normal_map)
            .with_emission_map(emission_map)
            .with_surface_map_coordinates(surface_coordinates)
            .with_normal_map_coordinates(normal_coordinates)
            .with_emission_map_coordinates(emission_coordinates)
            .with_occlusion_map(occlusion_map)
            .with_occlusion_map_coordinates(occlusion_coordinates)
            .with_occlusion_strength(definition.occlusion_texture.as_ref().and_then(|map| map.strength).unwrap_or(1.0))
            .with_normal_scale(definition.normal_texture.as_ref().and_then(|map| map.scale).unwrap_or(1.0))
            .with_alpha(match definition.alpha_mode.as_str() {
                "MASK" => Alpha::Mask(definition.alpha_cutoff.unwrap_or(0.5)),
                "BLEND" => Alpha::Blend,
                _ => Alpha::Opaque,
            })
            .with_is_two_sided(definition.double_sided)
            .with_is_unlit(extensions.unlit.is_some())
            .with_wrap(layout.first.wrap);
        let Transmission { transmission_factor, transmission_texture } = &extensions.transmission;
        let mask = transmission_texture.as_ref().and_then(|map| {
            Some(PlacedMap { texture: self.texture(map.index, loader)?, source: self.source_of(Some(map)) })
        });
        let mut colour_source = layout.first.clone();
        let mut material = as_glass(material, *transmission_factor, mask, &mut colour_source, loader);
        // A vertex's `uv` is where the colour map lies, so the other maps are placed again if that has moved.
        if colour_source != layout.first {
            material.wrap = colour_source.wrap;
            layout = UvLayout::new(colour_source);
            let others = [
                (&mut material.surface_map, &mut material.surface_map_coordinates),
                (&mut material.normal_map, &mut material.normal_map_coordinates),
                (&mut material.emission_map, &mut material.emission_map_coordinates),
                (&mut material.occlusion_map, &mut material.occlusion_map_coordinates),
            ];
            for ((texture, coordinates), map) in others.into_iter().zip(&maps[1..]) {
                match map.as_ref().and_then(|map| loader.place_map(&mut layout, &self.source_of(Some(map)))) {
                    Some(placed) => *coordinates = placed,
                    None => *texture = None,
                }
            }
        }
        Ok(MaterialWithUvs { material: material.into(), layout })
    }

    /// Returns a map's UV set, transform and wrapping. With no map, it returns the first set untransformed.
    fn source_of(&self, map: Option<&TextureInfo>) -> MapSource<u8> {
        let Some(map) = map else {
            return MapSource { set: 0, map_from_file: Affine2::IDENTITY, wrap: Default::default() };
        };
        let TextureTransform { tex_coord, offset, rotation, scale } = map.extensions.transform;
        let sampler = self.sampler_of(map.index);
        MapSource {
            set: tex_coord.unwrap_or(map.tex_coord),
            map_from_file: Affine2::from_scale_angle_translation(scale.unwrap_or(Vec2::ONE), -rotation, offset),
            wrap: sampler.map(|sampler| [sampler.wrap_s, sampler.wrap_t].map(wrap_of)).unwrap_or_default(),
        }
    }

    fn sampler_of(&self, texture: usize) -> Option<&Sampler> {
        self.document.samplers.get(self.document.textures.get(texture)?.sampler?)
    }

    fn texture(&self, index: usize, loader: &mut ModelLoader<'_>) -> Option<Arc<model::Texture>> {
        let source = self.document.textures.get(index).and_then(|Texture { source, extensions, .. }| {
            let other =
                ["EXT_texture_webp", "KHR_texture_basisu"].iter().find_map(|name| extensions[name]["source"].as_u64());
            source.or(other.map(|source| source as usize))
        });
        let is_pixelated = self.sampler_of(index).is_some_and(|sampler| sampler.mag_filter == NEAREST);
        loader.texture(
            TextureKey { is_pixelated, ..TextureKey::named(format!("image {}", source.unwrap_or(index))) },
            |files| match source.and_then(|source| self.document.images.get(source)) {
                Some(Image { buffer_view: Some(view), .. }) => self.view(*view),
                Some(Image { uri: Some(uri), .. }) => open_uri(files, &self.name, uri),
                _ => Err(corrupt("a texture has no image")),
            },
        )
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
/// The red of a `mask` says where there is glass. It is merged into the colour map, which may change `colour_source`.
fn as_glass(
    material: Material,
    transmission: f32,
    mask: Option<PlacedMap<u8>>,
    colour_source: &mut MapSource<u8>,
    loader: &mut ModelLoader<'_>,
) -> Material {
    /// The share of the light that a pane does not reflect.
    const MAX_TRANSMISSION: f32 = 0.92;
    // A map of metalness multiplies the factor, and is dark where there is glass.
    let metallic = if material.surface_map.is_some() { 0.0 } else { material.metallic };
    let tint = material.colour.truncate().element_sum() / 3.0;
    let transmitted = transmission * (1.0 - metallic) * MAX_TRANSMISSION * tint * (1.0 - 0.5 * material.roughness);
    if transmitted <= 0.0 {
        return material;
    }
    if let Some(mask) = mask {
        let clear = |[[red, green, blue, alpha], [glass, ..]]: [[u8; 4]; 2]| {
            [
                red,
                green,
                blue,
                (f32::from(alpha) * (1.0 - transmitted.min(MAX_TRANSMISSION) * f32::from(glass) / 255.0)).round() as u8,
            ]
        };
        let colour_map =
            material.colour_map.clone().map(|texture| PlacedMap { texture, source: colour_source.clone() });
        let subject = format!("colour and transmission (of {transmitted})");
        let merged = loader.merge(&subject, [colour_map.as_ref(), Some(&mask)], clear);
        if let Some(merged) = &merged {
            colour_source.clone_from(&merged.source);
        }
        return material.with_colour_map(merged.map(|map| map.texture)).with_alpha(Alpha::Blend);
    }
    let colour = material.colour.with_w(material.colour.w * (1.0 - transmitted.min(MAX_TRANSMISSION)));
    material.with_colour(colour).with_alpha(Alpha::Blend)
}
