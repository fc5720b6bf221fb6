//! The splat pass on the GPU: a cut and a view in, a premultiplied layer out. No frame waits for anything to be read back.
//!
//! 1. The CPU gives each splat of the [cut](crate::cut) a [slot](dispatch).
//! 2. `project.wgsl` fills each slot with a footprint and a depth key, one workgroup to a chunk.
//! 3. One [sort](sort) orders the slots of all instances, and drops those that were culled.
//! 4. One indirect draw blends a quad for each, back to front. If the frame has doorways, a [map](views) says which
//!    space each pixel looks into, and a quad discards the pixels of views that its splat may not touch.
//!
//! Clouds are split into [pages](pool) that each fit a storage binding. Footprints are kept in textures, which are
//! not subject to that limit, so the one draw can reach them all.

mod dispatch;
mod pool;
mod sort;
mod stopwatch;
mod views;

use std::collections::BTreeMap;
use std::time::Duration;

use dispatch::Dispatches;
use glam::UVec2;
pub(crate) use pool::Pool;
use sort::Sorter;
use stopwatch::Stopwatch;
use views::ViewMap;
use wgpu::util::DeviceExt;
use wgpu::{BindingResource, BufferUsages, TextureFormat, TextureUsages};

use crate::Frame;
use crate::cut::Cut;
use crate::gpu::{CLEAR, Gpu, begin_pass};
use crate::mesh::gpu::Band;
use crate::portal_views::PortalViews;
use crate::projection::Projection;

const COMMON: &str = include_str!("common.wgsl");
const PORTAL_VIEWS_WGSL: &str = include_str!("../portal_views.wgsl");
/// These two constants must match `common.wgsl`.
const SLOTS_PER_ROW: u32 = 4096;
const QUADS_PER_INSTANCE: u16 = 128;

/// For each frame, call [`Self::begin`], then [`Self::blend`] once or for each band, and then [`Self::submit`].
pub(crate) struct SplatPass {
    project: wgpu::ComputePipeline,
    /// The blend pipelines, keyed by whether a frame has doorways and whether it has mesh layers.
    blends: BTreeMap<[bool; 2], wgpu::RenderPipeline>,
    views: ViewMap,
    sorter: Sorter,
    quads: wgpu::Buffer,
    /// One uniform buffer for each dispatch.
    uniforms: Vec<wgpu::Buffer>,
    entries: wgpu::Buffer,
    /// Each slot's shape, its colour, and the views that it may touch.
    footprints: [wgpu::TextureView; 3],
    layer: wgpu::TextureView,
    /// The placeholder texture to bind when a frame has no mesh layers.
    no_mesh_layers: wgpu::TextureView,
    /// The placeholder buffer to bind with `no_mesh_layers`.
    no_transparent_layers: wgpu::Buffer,
    dispatches: Dispatches,
    stopwatch: Option<Stopwatch>,
}

impl SplatPass {
    pub(crate) fn new(gpu: &Gpu) -> Self {
        let indices: Vec<u16> =
            (0..QUADS_PER_INSTANCE).flat_map(|quad| [0, 1, 2, 2, 1, 3].map(|corner| 4 * quad + corner)).collect();
        let quads = wgpu::util::BufferInitDescriptor {
            label: Some("quads"),
            contents: bytemuck::cast_slice(&indices),
            usage: BufferUsages::INDEX,
        };
        let texture =
            |label, format, usage| gpu.texture(label, UVec2::ONE, format, usage | TextureUsages::TEXTURE_BINDING);
        Self {
            project: gpu
                .compute(&gpu.shader("project", &[COMMON, PORTAL_VIEWS_WGSL, include_str!("project.wgsl")]), "project"),
            // Compiled now, so that the first door to come into view causes no hitch.
            blends: [[false; 2], [true, false]].map(|options| (options, blend_pipeline(gpu, options))).into(),
            views: ViewMap::new(gpu),
            sorter: Sorter::new(gpu, SLOTS_PER_ROW),
            quads: gpu.device.create_buffer_init(&quads),
            uniforms: Vec::new(),
            entries: entry_buffer(gpu, 0),
            footprints: footprint_textures(gpu, SLOTS_PER_ROW),
            layer: texture("splat layer", gpu.layer_format(), TextureUsages::RENDER_ATTACHMENT),
            no_mesh_layers: texture("mesh layers", TextureFormat::Rgba32Uint, TextureUsages::empty()),
            no_transparent_layers: gpu.buffer("mesh layers", 0, BufferUsages::STORAGE),
            dispatches: Dispatches::default(),
            stopwatch: Stopwatch::new(gpu),
        }
    }

    pub(crate) fn layer(&self) -> &wgpu::TextureView {
        &self.layer
    }

    pub(crate) fn working_bytes(&self) -> u64 {
        self.sorter.bytes() + self.entries.size() + u64::from(self.sorter.capacity()) * (16 + 8 + 4)
    }

    /// Compiles what frames with [mesh layers](crate::mesh) need.
    pub(crate) fn expect_mesh_layers(&mut self, gpu: &Gpu) {
        self.blends.extend([[false, true], [true; 2]].map(|options| (options, blend_pipeline(gpu, options))));
    }

    /// Begins a frame by projecting and sorting a cut, whose clouds must be resident.
    pub(crate) fn begin(
        &mut self,
        gpu: &Gpu,
        pool: &Pool,
        frame: &Frame,
        portal_views: &PortalViews,
        cut: &Cut,
    ) -> wgpu::CommandEncoder {
        self.dispatches.plan(pool, cut);
        self.make_room(gpu, frame);
        gpu.queue.write_buffer(&self.entries, 0, bytemuck::cast_slice(&self.dispatches.entries));
        gpu.queue.write_buffer(&self.views.portal_views, 0, bytemuck::bytes_of(portal_views));
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        if !frame.doorways.is_empty() {
            self.views.draw(gpu, &mut encoder, &frame.camera);
        }
        self.project_and_sort(gpu, &mut encoder, pool, frame, cut);
        encoder
    }

    pub(crate) fn submit(&mut self, gpu: &Gpu, encoder: wgpu::CommandEncoder) {
        match &mut self.stopwatch {
            Some(stopwatch) => stopwatch.submit(gpu, encoder),
            None => _ = gpu.queue.submit([encoder.finish()]),
        }
    }

    /// How long the device took over a recent frame, if it can measure that and the time has not been taken already.
    pub(crate) fn take_time(&mut self) -> Option<Duration> {
        self.stopwatch.as_mut()?.take()
    }

    fn project_and_sort(&self, gpu: &Gpu, encoder: &mut wgpu::CommandEncoder, pool: &Pool, frame: &Frame, cut: &Cut) {
        let timestamp_writes = self.stopwatch.as_ref().map(Stopwatch::start);
        let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes });
        pass.set_pipeline(&self.project);
        for (dispatch, uniforms) in self.dispatches.list.iter().zip(&self.uniforms) {
            let group = &cut.groups[dispatch.group];
            let mut values = Projection::of(frame, group);
            values.first_entry = dispatch.entries.start;
            gpu.queue.write_buffer(uniforms, 0, bytemuck::bytes_of(&values));
            let page = &pool.pages(&group.cloud).expect("a dispatch is of a resident cloud")[dispatch.page];
            let resources = [
                (0, uniforms.as_entire_binding()),
                (1, self.entries.as_entire_binding()),
                (2, page.chunk_buffer.as_entire_binding()),
                (3, page.splat_buffer.as_entire_binding()),
                (4, page.sh_buffer.as_entire_binding()),
                (5, self.sorter.keys().as_entire_binding()),
                (6, BindingResource::TextureView(&self.footprints[0])),
                (7, BindingResource::TextureView(&self.footprints[1])),
                (8, self.views.portal_views.as_entire_binding()),
                (9, BindingResource::TextureView(&self.footprints[2])),
            ];
            pass.set_bind_group(0, &gpu.bind(&self.project.get_bind_group_layout(0), resources), &[]);
            pass.dispatch_workgroups(dispatch.entries.len() as u32, 1, 1);
        }
        self.sorter.sort(gpu, &mut pass, self.dispatches.slots);
    }

    /// Blends the splats over one band of mesh layers that are already in the layer or, with no band, fills the layer.
    pub(crate) fn blend(&self, gpu: &Gpu, encoder: &mut wgpu::CommandEncoder, frame: &Frame, band: Option<&Band<'_>>) {
        let blend = &self.blends[&[!frame.doorways.is_empty(), band.is_some()]];
        let resources = [
            (0, self.sorter.draw_args().as_entire_binding()),
            (1, self.sorter.order().as_entire_binding()),
            (2, BindingResource::TextureView(&self.footprints[0])),
            (3, BindingResource::TextureView(&self.footprints[1])),
            (4, BindingResource::TextureView(&self.footprints[2])),
            (5, BindingResource::TextureView(&self.views.texture)),
            (6, self.sorter.sorted_keys().as_entire_binding()),
            (7, BindingResource::TextureView(band.map_or(&self.no_mesh_layers, |band| band.resolved))),
            (8, band.map_or(&self.no_transparent_layers, |band| band.transparent_layers).as_entire_binding()),
        ];
        let bindings = gpu.bind(&blend.get_bind_group_layout(0), resources);
        let load = if band.is_some() { wgpu::LoadOp::Load } else { CLEAR };
        let is_last = band.is_none_or(|band| band.rows.end == frame.camera.size.y);
        let timestamp_writes = self.stopwatch.as_ref().filter(|_| is_last).map(Stopwatch::stop);
        let mut pass = begin_pass(encoder, "splats", &self.layer, load, timestamp_writes);
        if let Some(band) = band {
            band.set_scissor(&mut pass);
        }
        pass.set_pipeline(blend);
        pass.set_bind_group(0, &bindings, &[]);
        pass.set_index_buffer(self.quads.slice(..), wgpu::IndexFormat::Uint16);
        pass.draw_indexed_indirect(self.sorter.draw_args(), 0);
    }

    fn make_room(&mut self, gpu: &Gpu, frame: &Frame) {
        // The buffers have room for all that could come into view, within reason, so that turning round does not
        // reallocate. They shrink when a large scene makes way for a small one.
        let slots = u64::from(self.dispatches.slots);
        let capacity = u64::from(self.sorter.capacity());
        let total = frame.instances.iter().map(|instance| instance.lod_tree.splats).sum::<u64>().max(slots);
        if slots > capacity || capacity > 2 * total + u64::from(SLOTS_PER_ROW) {
            let wanted = total.min(2 * slots + (1 << 20)).min(max_slots(gpu).into()) as u32;
            let capacity = wanted.max(1).next_multiple_of(SLOTS_PER_ROW);
            self.sorter.resize(gpu, capacity);
            self.footprints = footprint_textures(gpu, capacity);
        }
        let entry_bytes = size_of_val(self.dispatches.entries.as_slice());
        if entry_bytes as u64 > self.entries.size() {
            self.entries = entry_buffer(gpu, entry_bytes.next_power_of_two());
        }
        let uniforms =
            || gpu.buffer("projection", size_of::<Projection>(), BufferUsages::UNIFORM | BufferUsages::COPY_DST);
        self.uniforms.resize_with(self.uniforms.len().max(self.dispatches.list.len()), uniforms);
        gpu.resize("splat layer", &mut self.layer, frame.camera.size);
    }
}

fn blend_pipeline(gpu: &Gpu, [has_doorways, has_mesh_layers]: [bool; 2]) -> wgpu::RenderPipeline {
    let options = format!("const HAS_DOORWAYS = {has_doorways}; const HAS_MESH_LAYERS = {has_mesh_layers};");
    let module = gpu.shader("blend", &[&options, COMMON, include_str!("blend.wgsl")]);
    gpu.raster(&module, gpu.layer_format(), Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING))
}

/// The most splats that can be in view at once: 33 million, at the least that wgpu promises.
pub(crate) fn max_slots(gpu: &Gpu) -> u32 {
    let limits = gpu.device.limits();
    let keys = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size) / 4;
    let rows = (keys / u64::from(SLOTS_PER_ROW)).min(limits.max_texture_dimension_2d.min(16_384).into());
    rows as u32 * SLOTS_PER_ROW
}

fn entry_buffer(gpu: &Gpu, bytes: usize) -> wgpu::Buffer {
    gpu.buffer("visible chunks", bytes, BufferUsages::STORAGE | BufferUsages::COPY_DST)
}

fn footprint_textures(gpu: &Gpu, slots: u32) -> [wgpu::TextureView; 3] {
    let size = UVec2::new(SLOTS_PER_ROW, slots / SLOTS_PER_ROW);
    let usage = TextureUsages::STORAGE_BINDING | TextureUsages::TEXTURE_BINDING;
    [TextureFormat::Rgba32Uint, TextureFormat::Rgba16Float, TextureFormat::R32Uint]
        .map(|format| gpu.texture("footprints", size, format, usage))
}
