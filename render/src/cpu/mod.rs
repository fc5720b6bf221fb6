//! The splat pass on the CPU. After the first few frames it allocates nothing.
//!
//! 1. The chunks of the [cut](crate::cut) are split into batches. Each batch is [projected](project) into footprints,
//!    which are [binned](bins) under the strips that they may touch.
//! 2. Threads take strips in turn. A [strip](strip)'s lists are sorted as one, and each of its [tiles](tile) is
//!    composited front to back until it is opaque, together with any [mesh layers](crate::mesh).
//!
//! Batches are joined in order and the sort is stable, so the picture does not depend on the number of threads. The
//! vector instructions are chosen at run time: AVX-512, AVX2, SSE, NEON, or none.

mod bins;
mod footprint;
mod harmonics;
mod lanes;
mod project;
mod stretch;
mod strip;
mod threads;
mod tile;
mod upload;
mod views;

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, PoisonError};

use bins::{Bins, Lists, STRIP, TILE, strips_in};
use enfilade_messages::Result;
use enfilade_messages::splat::CHUNK_SPLATS;
use fearless_simd::{Level, Simd, dispatch};
use footprint::Footprint;
use glam::{UVec2, Vec4};
use project::Projector;
use rayon::prelude::*;
use strip::Strip;
use threads::DrawingThreads;
use tile::{Backdrop, Tile};
pub(crate) use upload::Uploader;

use crate::Frame;
use crate::cut::{Cut, VisibleChunk};
use crate::mesh::Plan;
use crate::mesh::cpu::{Raster, TileCovers};
use crate::portal_views::PortalViews;
use crate::projection::Projection;

/// Several batches for each thread balance the load, since some chunks are mostly culled and others not at all.
const BATCHES_PER_THREAD: usize = 6;

pub(crate) struct CpuPass {
    pub threads: DrawingThreads,
    pub level: Level,
    plan: Plan,
    raster: Raster,
    projections: Vec<Projection>,
    footprints: Vec<Footprint>,
    batches: Vec<Lists>,
    scratches: Vec<Scratch>,
    /// Four bytes a pixel, in rows from the top left.
    pub pixels: Vec<u32>,
}

/// One thread's scratch space.
#[derive(Default)]
struct Scratch {
    strip: Strip,
    tile_covers: TileCovers,
}

/// How pixels are written.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct OutputFormat {
    /// The premultiplied colour under the splats. If it is zero, the output is a premultiplied layer.
    pub under: Vec4,
    pub is_bgra: bool,
}

impl CpuPass {
    /// Makes a pass with as many threads as rayon's current pool has.
    pub(crate) fn new() -> Result<Self> {
        let count = rayon::current_num_threads();
        Ok(Self {
            threads: DrawingThreads::start(count)?,
            level: Level::new(),
            plan: Plan::default(),
            raster: Raster::default(),
            projections: Vec::new(),
            footprints: Vec::new(),
            batches: vec![Lists::new(); count * BATCHES_PER_THREAD],
            scratches: std::iter::repeat_with(Scratch::default).take(count).collect(),
            pixels: Vec::new(),
        })
    }

    pub(crate) fn draw(
        &mut self,
        frame: &Frame,
        portal_views: &PortalViews,
        cut: &Cut,
        OutputFormat { under, is_bgra }: OutputFormat,
    ) {
        let Self { threads, level, plan, raster, projections, footprints, batches, scratches, pixels } = self;
        let level = *level;
        let size = frame.camera.size;
        plan.arrange(frame);
        projections.clear();
        projections.extend(cut.groups.iter().map(|group| Projection::of(frame, group)));
        pixels.resize(size.x as usize * size.y as usize, 0);
        let strips = strips_in(size);
        let batch_len = cut.visible_chunks.len().div_ceil(batches.len()).max(1);
        let slots = cut.visible_chunks.len() * CHUNK_SPLATS;
        if !(slots..=4 * slots + (1 << 20)).contains(&footprints.len()) {
            // Zeroed pages take no memory until they are written.
            *footprints = bytemuck::zeroed_vec(with_spare(slots));
        }
        let batches = &mut batches[..cut.visible_chunks.len().div_ceil(batch_len)];

        threads.install(|| {
            // Each batch writes to its own range of slots and its own lists, so projection needs no lock.
            let work =
                cut.visible_chunks.par_chunks(batch_len).zip(footprints.par_chunks_mut(batch_len * CHUNK_SPLATS));
            work.zip(&mut *batches).enumerate().with_max_len(1).for_each(
                |(index, ((visible_chunks, slots), lists))| {
                    lists.resize_with(lists.len().max(strips.element_product() as usize), Vec::new);
                    for list in lists.iter_mut() {
                        list.clear();
                    }
                    let next_slot = (index * batch_len * CHUNK_SPLATS) as u32;
                    let mut bins = Bins { slots: slots.iter_mut(), next_slot, lists, strips_across: strips.x };
                    dispatch!(level, simd => project(simd, visible_chunks, cut, projections, portal_views, &mut bins));
                },
            );

            let length = |strip: u32| batches.iter().map(|lists| lists[strip as usize].len()).sum();
            let longest = (0..strips.element_product()).map(length).max().unwrap_or(0);
            let meshes = raster.prepare(plan, &frame.camera, portal_views);
            let backdrop = Backdrop { camera: &frame.camera, portal_views, meshes, under, is_bgra };
            let canvas =
                Canvas { backdrop, footprints, batches, next_strip: AtomicU32::new(0), pixels: Mutex::new(pixels) };
            scratches.par_iter_mut().with_max_len(1).for_each(|scratch| {
                scratch.strip.reserve(longest);
                dispatch!(level, simd => canvas.paint(simd, scratch));
            });
        });
    }
}

/// A capacity with headroom, so that turning the camera does not reallocate.
fn with_spare(count: usize) -> usize {
    count + (count / 2).min(1 << 23)
}

#[inline(always)]
fn project<S: Simd>(
    simd: S,
    visible_chunks: &[VisibleChunk],
    cut: &Cut,
    views: &[Projection],
    portal_views: &PortalViews,
    bins: &mut Bins<'_>,
) {
    for visible in visible_chunks {
        let view = &views[visible.group as usize];
        let cloud = &*cut.groups[visible.group as usize].cloud;
        Projector { view, portal_views, cloud }.project(simd, &cloud.chunks[visible.chunk as usize], bins);
    }
}

/// The state that the threads share while they paint the picture.
struct Canvas<'a> {
    backdrop: Backdrop<'a>,
    footprints: &'a [Footprint],
    batches: &'a [Lists],
    next_strip: AtomicU32,
    pixels: Mutex<&'a mut Vec<u32>>,
}

impl Canvas<'_> {
    /// Paints strips until none is left.
    #[inline(always)]
    fn paint<S: Simd>(&self, simd: S, scratch: &mut Scratch) {
        let size = self.backdrop.camera.size;
        let strips = strips_in(size);
        let mut tile = Tile::new(simd, &self.backdrop, &mut scratch.tile_covers);
        let mut painted = [0; (STRIP.x * STRIP.y) as usize];
        loop {
            let strip = self.next_strip.fetch_add(1, Ordering::Relaxed);
            if strip >= strips.element_product() {
                return;
            }
            let corner = UVec2::new(strip % strips.x, strip / strips.x) * STRIP;
            let inside = (size - corner).min(STRIP);
            scratch.strip.gather(self.batches.iter().map(|lists| lists[strip as usize].as_slice()), self.footprints);
            for index in 0..inside.x.div_ceil(TILE) {
                tile.draw(corner + UVec2::X * TILE * index, scratch.strip.tile_list(simd, index));
                tile.write(&mut painted[(TILE * index) as usize..], STRIP.x as usize);
            }
            let mut pixels = self.pixels.lock().unwrap_or_else(PoisonError::into_inner);
            let rows = pixels.chunks_mut(size.x as usize).skip(corner.y as usize);
            for (row, painted) in rows.zip(painted.chunks(STRIP.x as usize)) {
                row[corner.x as usize..][..inside.x as usize].copy_from_slice(&painted[..inside.x as usize]);
            }
        }
    }
}
