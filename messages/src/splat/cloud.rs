//! A cloud of packed splats, divided into chunks.

use std::fmt;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::{DVec3, U16Vec3, Vec3};
use serde::{Deserialize, Serialize};

use super::{Filter, PackedSplat, Splat, sh_words};
use crate::id::ContentHash;

/// The most splats in a [`Chunk`].
pub const CHUNK_SPLATS: usize = 256;

/// A capture in the layout that the GPU reads: runs of neighbouring splats, each with its own bounds.
#[derive(Default)]
pub struct SplatCloud {
    /// The point of the file frame that positions are measured from.
    #[doc(hidden)]
    pub origin: DVec3,
    /// How the splats must be filtered.
    #[doc(hidden)]
    pub filter: Filter,
    /// Whether each splat was merged from many others for a coarse level of detail, rather than trained or authored.
    #[doc(hidden)]
    pub is_merged: bool,
    /// The degree of the harmonics, at most 3.
    #[doc(hidden)]
    pub sh_degree: u8,
    /// The chunks, which cover `splats` in order.
    #[doc(hidden)]
    pub chunks: Vec<Chunk>,
    /// For each part, the index of the chunk after its last. A part is a run of chunks that a [`Node`](super::Node) can
    /// refer to.
    #[doc(hidden)]
    pub parts: Vec<u32>,
    /// The splats.
    #[doc(hidden)]
    pub splats: Vec<PackedSplat>,
    /// The higher harmonics: [`sh_words`] words for each splat.
    #[doc(hidden)]
    pub sh: Vec<u32>,
    /// A hash of the origin, filter, chunks, splats and harmonics.
    pub hash: ContentHash,
}

#[doc(hidden)]
impl SplatCloud {
    /// The splats of one chunk, relative to the origin.
    pub fn unpack<'a>(&'a self, chunk: &'a Chunk) -> impl Iterator<Item = Splat> + 'a {
        self.splats[chunk.range()].iter().map(|packed| packed.unpack(chunk.position_of(packed)))
    }

    /// The indices of the chunks of some parts.
    pub fn chunks_of(&self, parts: Range<u32>) -> Range<usize> {
        let start_of = |part: u32| part.checked_sub(1).map_or(0, |before| self.parts[before as usize] as usize);
        start_of(parts.start)..start_of(parts.end)
    }

    /// An estimate of the memory that the cloud takes.
    pub fn bytes(&self) -> u64 {
        (size_of_val(&*self.splats) + size_of_val(&*self.sh)) as u64
    }

    /// The higher harmonics of one splat.
    pub fn sh_of(&self, index: usize) -> impl Iterator<Item = Vec3> + '_ {
        let words = sh_words(self.sh_degree);
        self.splats[index].unpack_sh(&self.sh[index * words..][..words])
    }
}

impl PartialEq for SplatCloud {
    fn eq(&self, other: &Self) -> bool {
        self.hash == other.hash
    }
}

impl fmt::Debug for SplatCloud {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SplatCloud({} splats, {})", self.splats.len(), self.hash)
    }
}

/// A run of neighbouring splats. The renderer's `project.wgsl` reads the same layout.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
pub struct Chunk {
    /// The least corner of the box round the splats' centres.
    pub min: Vec3,
    /// The size of that box.
    pub size: Vec3,
    /// The greatest standard deviation of any of the chunk's splats.
    pub greatest_scale: f32,
    /// The index of the chunk's first splat.
    pub first: u32,
    /// How many splats the chunk has, from 1 to [`CHUNK_SPLATS`].
    pub count: u32,
}

impl Chunk {
    /// The indices of the chunk's splats.
    pub fn range(&self) -> Range<usize> {
        self.first as usize..(self.first + self.count) as usize
    }

    /// The centre of the chunk's box.
    pub fn centre(&self) -> Vec3 {
        self.min + self.size * 0.5
    }

    /// The position of one of the chunk's splats, relative to the cloud's origin.
    pub fn position_of(&self, splat: &PackedSplat) -> Vec3 {
        self.min + U16Vec3::from(splat.position).as_vec3() * (self.size / 65535.0)
    }

    /// Quantises a position inside the chunk's box to 16 bits for each axis.
    pub fn quantise(&self, position: Vec3) -> [u16; 3] {
        // A flat box gives NaN here, which converts to zero.
        ((position - self.min) / self.size * 65535.0 + 0.5).as_u16vec3().to_array()
    }
}
