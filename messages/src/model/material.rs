//! How a surface looks: glTF's metallic-roughness model.

use std::fmt;
use std::sync::Arc;

use derive_setters::Setters;
use glam::{Affine2, UVec2, UVec4, Vec2, Vec3, Vec4};

use super::Vertex;

/// A surface. Factors are linear, and multiply their maps.
#[derive(Clone, Debug, Setters)]
#[cfg_attr(feature = "transfer", derive(serde::Serialize, serde::Deserialize))]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct Material {
    /// The base colour and the opacity.
    pub colour: Vec4,
    /// The metalness, from 0 to 1.
    pub metallic: f32,
    /// The roughness, from 0 (a mirror) to 1.
    pub roughness: f32,
    /// The light that the surface emits.
    pub emission: Vec3,
    /// The base colour map, sRGB-encoded, with opacity.
    #[cfg_attr(feature = "transfer", serde(skip))]
    pub colour_map: Option<Arc<Texture>>,
    /// A map with roughness in green, and metalness in blue.
    #[cfg_attr(feature = "transfer", serde(skip))]
    pub surface_map: Option<Arc<Texture>>,
    /// The normal map, in tangent space, with green towards the top of the picture.
    #[cfg_attr(feature = "transfer", serde(skip))]
    pub normal_map: Option<Arc<Texture>>,
    /// The emission map, sRGB-encoded.
    #[cfg_attr(feature = "transfer", serde(skip))]
    pub emission_map: Option<Arc<Texture>>,
    /// How much of the ambient light reaches the surface, in red.
    #[cfg_attr(feature = "transfer", serde(skip))]
    pub occlusion_map: Option<Arc<Texture>>,
    /// Where the surface map lies. The colour map always lies at a vertex's own `uv`.
    pub surface_map_coordinates: MapCoordinates,
    /// Where the normal map lies.
    pub normal_map_coordinates: MapCoordinates,
    /// Where the emission map lies.
    pub emission_map_coordinates: MapCoordinates,
    /// Where the occlusion map lies.
    pub occlusion_map_coordinates: MapCoordinates,
    /// How much the occlusion map counts, from 0 to 1.
    pub occlusion_strength: f32,
    /// How steep the normal map's slopes are made.
    pub normal_scale: f32,
    /// How the opacity is used.
    pub alpha: Alpha,
    /// Whether its back is drawn too.
    pub is_two_sided: bool,
    /// Whether it shows its colour as it is, whatever the light. It then casts no shadow.
    pub is_unlit: bool,
    /// What its maps show past their edges: across, and down.
    pub wrap: [Wrap; 2],
}

impl Default for Material {
    /// Matt white.
    fn default() -> Self {
        Self {
            colour: Vec4::ONE,
            metallic: 0.0,
            roughness: 0.8,
            emission: Vec3::ZERO,
            colour_map: None,
            surface_map: None,
            normal_map: None,
            emission_map: None,
            surface_map_coordinates: MapCoordinates::default(),
            normal_map_coordinates: MapCoordinates::default(),
            emission_map_coordinates: MapCoordinates::default(),
            occlusion_map: None,
            occlusion_map_coordinates: MapCoordinates::default(),
            occlusion_strength: 1.0,
            normal_scale: 1.0,
            alpha: Alpha::Opaque,
            is_two_sided: false,
            is_unlit: false,
            wrap: [Wrap::Repeat; 2],
        }
    }
}

impl Material {
    /// The surface, normal, emission and occlusion maps, each with where it lies.
    #[doc(hidden)]
    pub fn other_maps(&self) -> [(&Option<Arc<Texture>>, &MapCoordinates); 4] {
        [
            (&self.surface_map, &self.surface_map_coordinates),
            (&self.normal_map, &self.normal_map_coordinates),
            (&self.emission_map, &self.emission_map_coordinates),
            (&self.occlusion_map, &self.occlusion_map_coordinates),
        ]
    }

    /// Makes an unlit, two-sided material that shows a picture.
    pub fn showing(picture: Arc<Texture>) -> Self {
        let alpha = if picture.is_opaque() { Alpha::Opaque } else { Alpha::Blend };
        Self {
            colour_map: Some(picture),
            alpha,
            is_two_sided: true,
            is_unlit: true,
            wrap: [Wrap::Clamp; 2],
            ..Self::default()
        }
    }
}

/// How a map's coordinates are found from a vertex.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "transfer", derive(serde::Serialize, serde::Deserialize))]
pub struct MapCoordinates {
    /// Whether they start from the vertex's `second_uv`, rather than its `uv`.
    pub uses_second_uv: bool,
    /// The transform that is then applied.
    pub map_from_uv: Affine2,
    /// What the map shows past its edges, if that is not as its material's `wrap` says.
    pub wrap: Option<[Wrap; 2]>,
}

impl MapCoordinates {
    /// The map's coordinates at a vertex.
    pub fn at(&self, vertex: &Vertex) -> Vec2 {
        self.map_from_uv.transform_point2(if self.uses_second_uv { vertex.second_uv } else { vertex.uv })
    }
}

/// What a map shows past an edge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "transfer", derive(serde::Serialize, serde::Deserialize))]
pub enum Wrap {
    /// The map repeats.
    #[default]
    Repeat,
    /// The edge texels extend outwards.
    Clamp,
    /// The map repeats, mirrored each time.
    Mirror,
}

/// What a material's opacity means.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "transfer", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Alpha {
    /// Opacity is ignored.
    Opaque,
    /// The surface has a hole wherever its opacity is below this cutoff.
    Mask(f32),
    /// What is behind shows through.
    Blend,
}

/// An RGBA picture and its mipmaps.
pub struct Texture {
    pub(crate) levels: Vec<(UVec2, Vec<[u8; 4]>)>,
    pub(crate) is_pixelated: bool,
}

impl Texture {
    /// The most texels along a side, which every device can hold.
    pub const LARGEST: u32 = 4096;

    /// Makes a texture with no mipmaps from rows of texels, which are not premultiplied.
    ///
    /// # Panics
    /// If there are no texels, or not as many as `size` says.
    pub fn new(size: UVec2, texels: Vec<[u8; 4]>) -> Self {
        assert!(
            !texels.is_empty() && size.as_u64vec2().element_product() == texels.len() as u64,
            "a picture fills its size"
        );
        Self { levels: vec![(size, texels)], is_pixelated: false }.halved_to(Self::LARGEST)
    }

    /// Halves the texture until no side is longer than `max_side`. If it is halved, it loses any mipmaps.
    #[must_use]
    #[doc(hidden)]
    pub fn halved_to(mut self, max_side: u32) -> Self {
        while self.size().max_element() > max_side.max(1) {
            self.levels = vec![halve(&self.levels[0])];
        }
        self
    }

    /// Adds mipmaps down to one texel, so that the texture does not shimmer from afar.
    #[must_use]
    pub fn with_levels(mut self) -> Self {
        while let Some(last) = self.levels.last().filter(|(size, _)| *size != UVec2::ONE) {
            self.levels.push(halve(last));
        }
        self
    }

    /// Chooses whether its texels keep sharp edges when it is magnified. By default they are blended.
    #[must_use]
    pub fn with_is_pixelated(self, is_pixelated: bool) -> Self {
        Self { is_pixelated, ..self }
    }

    /// Whether its texels keep sharp edges when it is magnified.
    pub fn is_pixelated(&self) -> bool {
        self.is_pixelated
    }

    /// Returns the width and height of the largest mip level.
    pub fn size(&self) -> UVec2 {
        self.levels[0].0
    }

    /// Returns the size and the texels of each mip level, largest first.
    #[doc(hidden)]
    pub fn levels(&self) -> &[(UVec2, Vec<[u8; 4]>)] {
        &self.levels
    }

    /// Whether nothing shows through it.
    #[doc(hidden)]
    pub fn is_opaque(&self) -> bool {
        self.levels[0].1.iter().all(|texel| texel[3] == u8::MAX)
    }
}

/// Halves a mip level. Texels are weighted by opacity, so that the colour of transparent ones makes no fringe.
fn halve((size, texels): &(UVec2, Vec<[u8; 4]>)) -> (UVec2, Vec<[u8; 4]>) {
    let half = (size / 2).max(UVec2::ONE);
    let mean = |index: u32| {
        let corner = 2 * UVec2::new(index % half.x, index / half.x);
        let four = [UVec2::ZERO, UVec2::X, UVec2::Y, UVec2::ONE].map(|offset| {
            let UVec2 { x, y } = (corner + offset).min(size - 1);
            UVec4::from(texels[(y * size.x + x) as usize].map(u32::from))
        });
        let opacity: u32 = four.iter().map(|texel| texel.w).sum();
        let colour = (four.iter().map(|texel| texel * (texel.w + 1)).sum::<UVec4>() + opacity / 2) / (opacity + 4);
        colour.with_w((opacity + 2) / 4).as_u8vec4().to_array()
    };
    (half, (0..half.element_product()).map(mean).collect())
}

impl PartialEq for Texture {
    /// A texture is equal only to itself.
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl fmt::Debug for Texture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Texture({})", self.size())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn smaller_copies_take_no_colour_from_what_is_clear() {
        let texture = Texture::new(UVec2::new(2, 1), vec![[255, 0, 0, 255], [0, 255, 0, 0]]).with_levels();
        assert_eq!(texture.levels()[1], (UVec2::ONE, vec![[254, 1, 0, 128]]));
    }

    #[test]
    fn a_picture_that_no_device_could_hold_is_halved() {
        let texture = Texture::new(UVec2::new(10_000, 1), vec![[9, 9, 9, 255]; 10_000]);
        assert_eq!((texture.size(), texture.levels()[0].1[0]), (UVec2::new(2500, 1), [9, 9, 9, 255]));
    }
}
