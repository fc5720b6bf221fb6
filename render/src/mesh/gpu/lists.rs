//! The A-buffer: a linked list of transparent fragments for each pixel, and the layers that they are sorted into.
//!
//! How many fragments a frame has is known only once it has been drawn. So the buffers have room for twice as many as
//! recent frames had, and each frame's count is read back with nothing waiting for it. A frame that
//! [overflowed](FragmentLists::has_overflowed) lacks its furthest fragments, and is to be drawn again. If the buffers
//! cannot be made large enough, the frame is drawn in bands of rows, which use them in turn.

use std::num::NonZeroU64;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};

use glam::UVec2;
use wgpu::{BindingResource, BufferUsages, CommandEncoder};

use crate::Gpu;
use crate::mesh::{COPLANAR_KEYS, MIN_TRANSMITTANCE};

const FRAGMENT_BYTES: u64 = 20;
const LAYER_BYTES: u64 = 8;
const LIST_BYTES: u64 = 8;
/// The offset of `most_fragments` in `Counts` of `layers.wgsl`. The counts before it are a band's own.
const MOST_FRAGMENTS_OFFSET: u64 = 8;
const WORKGROUP_SIZE: u32 = 256;

/// The most fragments that the buffers hold on any device. With their layers, they take 470 MB.
const MAX_FRAGMENTS: u64 = 1 << 24;
/// There is always room for this many fragments to a pixel, which is enough for a pane that fills the picture.
const MIN_ROOM: f32 = 1.25;
/// A picture of up to `SMALL_PICTURE` pixels always has room for this many fragments to a pixel.
const SMALL_PICTURE_ROOM: u64 = 4;
const SMALL_PICTURE: u64 = 1 << 20;
/// The room is this many times what the densest band of a recent frame needed.
const HEADROOM: f32 = 2.0;
/// Each frame keeps this share of the room that is no longer needed, so that a glance away gives up little.
const ROOM_DECAY: f32 = 0.995;

/// The buffers of the A-buffer.
///
/// For each frame, call [`Self::begin_frame`]. Then, for each band, call [`Self::clear`], collect its fragments and call
/// [`Self::sort`]. Lastly call [`Self::end_frame`].
pub(super) struct FragmentLists {
    sort: wgpu::ComputePipeline,
    pub counts: wgpu::Buffer,
    lists: wgpu::Buffer,
    pub fragments: wgpu::Buffer,
    pub layers: wgpu::Buffer,
    /// How many fragments to a pixel there should be room for.
    room: f32,
    /// The size of a band, in pixels.
    band: UVec2,
    /// The bits of the most fragments to a pixel that have been read back since the last frame began. The bits of
    /// positive floats are ordered as the floats are.
    density: Arc<AtomicU32>,
    /// Each frame has a flag of its own, so that a late count is not taken for a later frame's.
    has_overflowed: Arc<AtomicBool>,
}

impl FragmentLists {
    pub(super) fn new(gpu: &Gpu) -> Self {
        let constants = format!(
            "const WORKGROUP_SIZE = {WORKGROUP_SIZE}u; const COPLANAR_KEYS = {COPLANAR_KEYS}u; \
             const MIN_TRANSMITTANCE = {MIN_TRANSMITTANCE};"
        );
        let parts = [&constants, include_str!("layers.wgsl"), include_str!("sort_fragments.wgsl")];
        Self {
            sort: gpu.compute(&gpu.shader("sort fragments", &parts), "sort_fragments"),
            counts: storage(gpu, 0),
            lists: storage(gpu, 0),
            fragments: storage(gpu, 0),
            layers: storage(gpu, 0),
            room: MIN_ROOM,
            band: UVec2::ONE,
            density: Arc::default(),
            has_overflowed: Arc::default(),
        }
    }

    pub(super) fn bytes(&self) -> u64 {
        self.lists.size() + self.fragments.size() + self.layers.size()
    }

    /// Whether the last frame is known to have had too little room, which the next will have more of.
    pub(super) fn has_overflowed(&self) -> bool {
        self.has_overflowed.load(Ordering::Acquire)
    }

    /// Stops [`Self::has_overflowed`] from speaking of the last frame.
    pub(super) fn forget_frame(&mut self) {
        self.has_overflowed = Arc::default();
    }

    /// Makes room for a frame of this size, and returns how many rows each of its bands has.
    pub(super) fn begin_frame(&mut self, gpu: &Gpu, encoder: &mut CommandEncoder, size: UVec2) -> u32 {
        let density = f32::from_bits(self.density.swap(0, Ordering::Relaxed));
        self.room = (self.room * ROOM_DECAY).max(HEADROOM * density).max(MIN_ROOM);
        let limit = max_fragments(gpu);
        let most_rows = (limit as f32 / (self.room * size.x as f32)) as u32;
        let bands = size.y.div_ceil(most_rows.max(1));
        self.band = UVec2::new(size.x, size.y.div_ceil(bands));

        let pixels = u64::from(self.band.element_product());
        let least = SMALL_PICTURE_ROOM * pixels.min(SMALL_PICTURE);
        let wanted = ((self.room * pixels as f32) as u64).max(least).min(limit);
        if !(wanted..=4 * wanted).contains(&self.capacity()) {
            // The spare eighth saves reallocating in every frame while the count climbs.
            let capacity = (wanted + wanted / 8).min(limit);
            self.fragments = storage(gpu, capacity * FRAGMENT_BYTES);
            self.layers = storage(gpu, capacity * LAYER_BYTES);
        }
        if !(self.list_bytes()..=4 * self.list_bytes()).contains(&self.lists.size()) {
            self.lists = storage(gpu, self.list_bytes());
        }
        encoder.clear_buffer(&self.counts, MOST_FRAGMENTS_OFFSET, None);
        self.band.y
    }

    /// Binds just one band's worth of lists, since the shaders find a pixel's list by how many there are.
    pub(super) fn lists(&self) -> BindingResource<'_> {
        let size = NonZeroU64::new(self.list_bytes());
        BindingResource::Buffer(wgpu::BufferBinding { buffer: &self.lists, offset: 0, size })
    }

    /// Empties the lists for the next band.
    pub(super) fn clear(&self, encoder: &mut CommandEncoder) {
        encoder.clear_buffer(&self.counts, 0, Some(MOST_FRAGMENTS_OFFSET));
        encoder.clear_buffer(&self.lists, 0, Some(self.list_bytes()));
    }

    /// Turns a band's fragments into layers.
    pub(super) fn sort(&self, gpu: &Gpu, encoder: &mut CommandEncoder) {
        let resources = [
            (0, self.counts.as_entire_binding()),
            (1, self.lists()),
            (2, self.fragments.as_entire_binding()),
            (3, self.layers.as_entire_binding()),
        ];
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&self.sort);
        pass.set_bind_group(0, &gpu.bind(&self.sort.get_bind_group_layout(0), resources), &[]);
        pass.dispatch_workgroups(self.band.element_product().div_ceil(WORKGROUP_SIZE), 1, 1);
    }

    /// Has the frame's count read back once `encoder` has been submitted and its work is done.
    pub(super) fn end_frame(&self, gpu: &Gpu, encoder: &mut CommandEncoder) {
        let readback = gpu.buffer("fragment count", 4, BufferUsages::MAP_READ | BufferUsages::COPY_DST);
        encoder.copy_buffer_to_buffer(&self.counts, MOST_FRAGMENTS_OFFSET, &readback, 0, 4);
        let pixels = self.band.element_product();
        let capacity = self.capacity();
        let can_grow = capacity < max_fragments(gpu) || self.band.y > 1;
        let density = self.density.clone();
        let has_overflowed = self.has_overflowed.clone();
        encoder.map_buffer_on_submit(&readback.clone(), wgpu::MapMode::Read, .., move |mapped| {
            let Some(bytes) = mapped.ok().and_then(|()| readback.get_mapped_range(..4).ok()) else { return };
            let count: u32 = bytemuck::pod_read_unaligned(&bytes);
            density.fetch_max((count as f32 / pixels as f32).to_bits(), Ordering::Relaxed);
            has_overflowed.store(can_grow && u64::from(count) > capacity, Ordering::Release);
        });
    }

    fn capacity(&self) -> u64 {
        self.fragments.size() / FRAGMENT_BYTES
    }

    fn list_bytes(&self) -> u64 {
        u64::from(self.band.element_product()) * LIST_BYTES
    }
}

/// The most fragments that one band can have: 6.7 million, at the least that wgpu promises.
fn max_fragments(gpu: &Gpu) -> u64 {
    let limits = gpu.device.limits();
    (limits.max_storage_buffer_binding_size.min(limits.max_buffer_size) / FRAGMENT_BYTES).min(MAX_FRAGMENTS)
}

fn storage(gpu: &Gpu, bytes: u64) -> wgpu::Buffer {
    let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
    gpu.buffer("fragment lists", bytes as usize, usage)
}
