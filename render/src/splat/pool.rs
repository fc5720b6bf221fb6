//! The splat clouds that are resident on the GPU, in pages that each fit a storage binding.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use enfilade_messages::id::ContentHash;
use enfilade_messages::splat::{CHUNK_SPLATS, Chunk, PackedSplat, SplatCloud, sh_words};
use wgpu::BufferUsages;

use crate::Gpu;

/// Resident clouds, by content, so that instances of one capture share it.
#[derive(Default)]
pub(crate) struct Pool {
    clouds: BTreeMap<ContentHash, Vec<Page>>,
}

/// Some consecutive chunks of a cloud.
pub(crate) struct Page {
    pub(super) chunks: Range<usize>,
    pub(super) chunk_buffer: wgpu::Buffer,
    pub(super) splat_buffer: wgpu::Buffer,
    pub(super) sh_buffer: wgpu::Buffer,
    /// How many of the page's chunks have been uploaded.
    uploaded: usize,
}

impl Pool {
    /// Frees every other cloud, uploads up to about `byte_budget` bytes of these, and returns whether any has become
    /// resident.
    pub(crate) fn hold(&mut self, gpu: &Gpu, clouds: &[&Arc<SplatCloud>], mut byte_budget: usize) -> bool {
        self.clouds.retain(|hash, _| clouds.iter().any(|cloud| cloud.hash == *hash));
        let awaited = Vec::from_iter(clouds.iter().filter(|cloud| self.pages(cloud).is_none()));
        for cloud in &awaited {
            for page in self.clouds.entry(cloud.hash).or_insert_with(|| allocate(gpu, cloud)) {
                byte_budget = byte_budget.saturating_sub(page.upload(gpu, cloud, byte_budget));
            }
        }
        awaited.iter().any(|cloud| self.pages(cloud).is_some())
    }

    /// A cloud's pages, if they are all complete.
    pub(crate) fn pages(&self, cloud: &SplatCloud) -> Option<&[Page]> {
        let pages = self.clouds.get(&cloud.hash)?;
        pages.iter().all(|page| page.uploaded == page.chunks.len()).then_some(pages)
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.clouds
            .values()
            .flatten()
            .map(|page| page.chunk_buffer.size() + page.splat_buffer.size() + page.sh_buffer.size())
            .sum()
    }
}

fn sh_bytes(cloud: &SplatCloud) -> usize {
    4 * sh_words(cloud.sh_degree)
}

fn allocate(gpu: &Gpu, cloud: &SplatCloud) -> Vec<Page> {
    let limits = gpu.device.limits();
    let binding = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size);
    let widest_chunk = CHUNK_SPLATS * size_of::<PackedSplat>().max(sh_bytes(cloud));
    let page_chunks = (binding / widest_chunk as u64).min(limits.max_compute_workgroups_per_dimension.into()) as usize;
    let page = |first: usize| {
        let chunks = first..cloud.chunks.len().min(first + page_chunks);
        let splats = splats_of(&cloud.chunks[chunks.clone()]).len();
        let buffer = |label, bytes| gpu.buffer(label, bytes, BufferUsages::STORAGE | BufferUsages::COPY_DST);
        Page {
            chunk_buffer: buffer("chunks", chunks.len() * size_of::<Chunk>()),
            splat_buffer: buffer("splats", splats * size_of::<PackedSplat>()),
            sh_buffer: buffer("harmonics", splats * sh_bytes(cloud)),
            chunks,
            uploaded: 0,
        }
    };
    (0..cloud.chunks.len()).step_by(page_chunks).map(page).collect()
}

/// The splats of some consecutive chunks, of which there is at least one.
fn splats_of(chunks: &[Chunk]) -> Range<usize> {
    chunks[0].range().start..chunks[chunks.len() - 1].range().end
}

impl Page {
    /// Uploads the next chunks, up to about `byte_budget`, and returns how much that was.
    fn upload(&mut self, gpu: &Gpu, cloud: &SplatCloud, byte_budget: usize) -> usize {
        let splat_bytes = size_of::<PackedSplat>() + sh_bytes(cloud);
        let left = &cloud.chunks[self.chunks.clone()][self.uploaded..];
        let chunks = &left[..left.len().min(byte_budget.div_ceil(CHUNK_SPLATS * splat_bytes))];
        if chunks.is_empty() {
            return 0;
        }
        let page_start = cloud.chunks[self.chunks.start].first;
        let rebased: Vec<Chunk> =
            chunks.iter().map(|chunk| Chunk { first: chunk.first - page_start, ..*chunk }).collect();
        let splats = splats_of(chunks);
        let first = rebased[0].first as usize;
        let words = sh_words(cloud.sh_degree);
        let write = |buffer, offset: usize, bytes: &[u8]| gpu.queue.write_buffer(buffer, offset as u64, bytes);
        write(&self.chunk_buffer, self.uploaded * size_of::<Chunk>(), bytemuck::cast_slice(&rebased));
        write(
            &self.splat_buffer,
            first * size_of::<PackedSplat>(),
            bytemuck::cast_slice(&cloud.splats[splats.clone()]),
        );
        write(
            &self.sh_buffer,
            first * sh_bytes(cloud),
            bytemuck::cast_slice(&cloud.sh[splats.start * words..splats.end * words]),
        );
        self.uploaded += chunks.len();
        splats.len() * splat_bytes
    }
}
