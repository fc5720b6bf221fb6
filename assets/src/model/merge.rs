//! Combines two of a file's maps into one texture, where a material has one place for both.
//!
//! The maps may be tiled differently. If one repeats a whole number of times across the other, the result lies as the
//! other does, and is right everywhere. No single texture can hold any other pair, so that gets a warning.

use std::sync::Arc;

use enfilade_messages::model::{Texture, Wrap};
use glam::{Affine2, UVec2, Vec2};

use super::{MapSource, ModelLoader, TextureKey};

/// The longest side that a merged texture may grow to, in order to hold the repeats of a map.
const MAX_TILED_SIDE: u32 = 2048;

/// A texture, and where its file says that it lies.
#[derive(Clone)]
pub(crate) struct PlacedMap<S> {
    pub texture: Arc<Texture>,
    pub source: MapSource<S>,
}

/// Which part of a mask is its opacity.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum MaskChannel {
    #[cfg_attr(not(feature = "fbx"), expect(dead_code, reason = "only FBX masks use it"))]
    Alpha,
    Brightness,
}

impl ModelLoader<'_> {
    /// Gives a colour map the opacity of a `mask`. That is the mask's alpha if any of it is translucent, and otherwise
    /// its `channel_if_opaque`.
    pub(super) fn masked<S: Clone + PartialEq>(
        &mut self,
        colour_map: Option<PlacedMap<S>>,
        mask: Option<&PlacedMap<S>>,
        channel_if_opaque: MaskChannel,
    ) -> Option<PlacedMap<S>> {
        let Some(mask) = mask else { return colour_map };
        let is_opaque = mask.texture.is_opaque();
        // Exporters name the colour map again when the opacity is that map's own.
        let is_own = |map: &PlacedMap<S>| map.texture == mask.texture && (is_opaque || map.source == mask.source);
        if colour_map.as_ref().is_some_and(is_own) {
            return colour_map;
        }
        let channel = if is_opaque && channel_if_opaque == MaskChannel::Brightness { 1 } else { 3 };
        let masked = |[[red, green, blue, _], mask]: [[u8; 4]; 2]| [red, green, blue, mask[channel]];
        self.merge("colour and opacity", [colour_map.as_ref(), Some(mask)], masked)
    }

    /// Combines two maps texel by texel. An absent map counts as white. `subject` says what the maps are of, and
    /// materials that combine the same maps of the same subject share the result.
    pub(crate) fn merge<S: Clone + PartialEq>(
        &mut self,
        subject: &str,
        maps: [Option<&PlacedMap<S>>; 2],
        merge: impl Fn([[u8; 4]; 2]) -> [u8; 4],
    ) -> Option<PlacedMap<S>> {
        let present = || maps.into_iter().flatten();
        let holds_all = |outer: &&PlacedMap<S>| present().all(|map| tiling(&map.source, &outer.source).is_some());
        let outer = present().find(holds_all);
        let source = outer.or(present().next())?.source.clone();
        if outer.is_none() {
            self.note(format!(
                "a material's maps of {subject} lie differently, and both are drawn where the first lies; \
                 give them the same texture coordinates, tiling and wrap"
            ));
        }
        let inputs = maps.map(|map| {
            let map = map?;
            let map_from_merged = tiling(&map.source, &source).unwrap_or(Affine2::IDENTITY);
            Some(Input { texture: &map.texture, map_from_merged })
        });
        let full_size = inputs.iter().flatten().map(Input::full_size).fold(UVec2::ONE, UVec2::max);
        let max_side = present().map(|map| map.texture.size().max_element()).fold(MAX_TILED_SIDE, u32::max);
        let size = full_size.min(UVec2::splat(max_side));
        if size != full_size {
            self.note(format!(
                "one of a material's maps of {subject} repeats so often across the other that it is blurred; \
                 give them the same tiling"
            ));
        }
        // Every texture is kept, so its address tells it from the others.
        let identity = inputs.map(|input| input.map(|it| (std::ptr::from_ref(it.texture), it.map_from_merged)));
        let key = TextureKey::named(format!("the {subject} of {identity:?}"));
        if !self.textures.contains_key(&key) {
            self.count_memory::<[u8; 6]>(size.element_product() as usize).ok()?;
        }
        let make = || {
            let samplers = inputs.map(|input| input.map(|input| input.sampler(size)));
            let texel = |index: u32| {
                let uv = (UVec2::new(index % size.x, index / size.x).as_vec2() + 0.5) / size.as_vec2();
                merge(samplers.each_ref().map(|sampler| sampler.as_ref().map_or([u8::MAX; 4], |sample| sample(uv))))
            };
            let merged = Texture::new(size, (0..size.element_product()).map(texel).collect()).with_levels();
            Some(merged.with_is_pixelated(present().all(|map| map.texture.is_pixelated())).into())
        };
        Some(PlacedMap { texture: self.textures.entry(key).or_insert_with(make).clone()?, source })
    }
}

/// The transform from the coordinates of `outer` to those of `map`, if every repeat of `outer` covers the same part
/// of `map`.
fn tiling<S: PartialEq>(map: &MapSource<S>, outer: &MapSource<S>) -> Option<Affine2> {
    if map == outer {
        return Some(Affine2::IDENTITY);
    }
    let map_from_outer = map.map_from_file * outer.map_from_file.inverse();
    let is_whole = map_from_outer.matrix2.to_cols_array().iter().all(|entry| (entry - entry.round()).abs() < 1e-3);
    let both_repeat = [map.wrap, outer.wrap] == [[Wrap::Repeat; 2]; 2];
    (map.set == outer.set && both_repeat && is_whole).then_some(map_from_outer)
}

/// One of the two textures that are merged.
#[derive(Clone, Copy)]
struct Input<'a> {
    texture: &'a Texture,
    map_from_merged: Affine2,
}

impl<'a> Input<'a> {
    /// How large the merged texture must be to keep all of this one's detail.
    fn full_size(&self) -> UVec2 {
        (self.map_from_merged.matrix2.abs().transpose() * self.texture.size().as_vec2()).round().as_uvec2()
    }

    /// Reads the texture at a merged texture's coordinates, from the mipmap that suits that texture's size.
    fn sampler(self, merged_size: UVec2) -> impl Fn(Vec2) -> [u8; 4] + 'a {
        let levels = self.texture.levels();
        let level = (self.full_size() / merged_size).max_element().max(1).ilog2() as usize;
        let (size, texels) = &levels[level.min(levels.len() - 1)];
        move |uv| {
            let wrapped = self.map_from_merged.transform_point2(uv).fract_gl();
            let UVec2 { x, y } = (wrapped * size.as_vec2()).as_uvec2().min(*size - 1);
            texels[(y * size.x + x) as usize]
        }
    }
}
