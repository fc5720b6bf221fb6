//! The splat pass: instances and a view in, a premultiplied layer out. Nothing is read back.
//!
//! 1. The CPU [culls](cull) whole chunks, and gives each splat of the rest a slot.
//! 2. `project.wgsl` fills each slot with a footprint and a depth key, one workgroup to a chunk.
//! 3. One [sort](sort) orders the slots of all instances, and drops those that were culled.
//! 4. One indirect draw blends a quad for each, back to front. If the frame has doorways, a [map](views) says which
//!    space each pixel looks into, and a quad leaves alone the pixels that are not its to touch.
//!
//! Clouds are split into [pages](pool) that each fit a storage binding. Footprints are kept in textures, which are
//! not subject to that limit, so the one draw can reach them all.

mod cull;
mod pool;
mod sort;
mod views;

use bytemuck::{Pod, Zeroable};
use cull::Visible;
use enfilade_messages::splat::{Filter, sh_words};
use glam::{Mat4, UVec2, Vec2, Vec3, Vec4};
pub(crate) use pool::Pool;
use sort::Sorter;
use views::ViewMap;
use wgpu::util::DeviceExt;
use wgpu::{BindingResource, BufferUsages, TextureFormat, TextureUsages};

use crate::Frame;
use crate::gpu::{Gpu, clearing_pass};
use crate::sight::{Sight, Window, view_of};

const COMMON: &str = include_str!("common.wgsl");
const SIGHT: &str = include_str!("sight.wgsl");
/// As in `common.wgsl`.
const SLOTS_PER_ROW: u32 = 4096;
const QUADS_PER_INSTANCE: u16 = 128;

/// What one dispatch of `project.wgsl` needs to know.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Projection {
    camera_from_cloud: [f32; 16],
    eye: Vec3,
    near: f32,
    focal: Vec2,
    centre: Vec2,
    size: Vec2,
    slope_limit: Vec2,
    dilation: f32,
    antialiased: u32,
    sh_words: u32,
    first_entry: u32,
    window: Window,
    reveal: Vec4,
    view: u32,
    _padding: [u32; 3],
}

pub(crate) struct SplatPass {
    project: wgpu::ComputePipeline,
    /// For a frame without doorways, and for one with.
    blends: [wgpu::RenderPipeline; 2],
    views: ViewMap,
    sorter: Sorter,
    quads: wgpu::Buffer,
    /// One for each dispatch.
    projections: Vec<wgpu::Buffer>,
    entries: wgpu::Buffer,
    /// Each slot's shape, its colour, and the views that it may touch.
    footprints: [wgpu::TextureView; 3],
    layer: wgpu::TextureView,
    visible: Visible,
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
        let blend = |has_doorways: bool| {
            let option = format!("const HAS_DOORWAYS = {has_doorways};");
            let module = gpu.shader("blend", &[&option, COMMON, include_str!("blend.wgsl")]);
            gpu.raster(&module, gpu.layer_format(), Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING))
        };
        Self {
            project: gpu.compute(&gpu.shader("project", &[COMMON, SIGHT, include_str!("project.wgsl")]), "project"),
            blends: [false, true].map(blend),
            views: ViewMap::new(gpu),
            sorter: Sorter::new(gpu, SLOTS_PER_ROW),
            quads: gpu.device.create_buffer_init(&quads),
            projections: Vec::new(),
            entries: entry_buffer(gpu, 0),
            footprints: footprint_textures(gpu, SLOTS_PER_ROW),
            layer: layer_texture(gpu, UVec2::ONE),
            visible: Visible::default(),
        }
    }

    pub(crate) fn layer(&self) -> &wgpu::TextureView {
        &self.layer
    }

    pub(crate) fn candidates(&self) -> usize {
        self.visible.slots as usize
    }

    pub(crate) fn working_bytes(&self) -> u64 {
        self.sorter.bytes() + self.entries.size() + u64::from(self.sorter.capacity()) * (16 + 8 + 4)
    }

    /// Draws the frame's instances, which must be resident, into the layer.
    pub(crate) fn draw(&mut self, gpu: &Gpu, encoder: &mut wgpu::CommandEncoder, pool: &Pool, frame: &Frame) {
        let (sight, has_doorways) = (Sight::of(frame), !frame.doorways.is_empty());
        self.visible.gather(pool, frame, &sight, max_slots(gpu));
        self.make_room(gpu, frame.camera.size);
        gpu.queue.write_buffer(&self.entries, 0, bytemuck::cast_slice(&self.visible.entries));

        gpu.queue.write_buffer(&self.views.sight, 0, bytemuck::bytes_of(&sight));
        if has_doorways {
            self.views.draw(gpu, encoder, &frame.camera);
        }

        let reveal = frame.reveal.map_or(Vec4::NEG_W, |reveal| {
            frame
                .camera
                .scene_from_camera
                .inverse()
                .transform_point3(reveal.centre)
                .as_vec3()
                .extend(reveal.radius.max(0.0))
        });
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&self.project);
        for (run, uniforms) in self.visible.runs.iter().zip(&self.projections) {
            let instance = &frame.instances[run.instance];
            let (camera, cloud, camera_from_cloud) =
                (&frame.camera, &instance.cloud, instance.camera_from_cloud(&frame.camera));
            let projection = Projection {
                camera_from_cloud: Mat4::from(camera_from_cloud.as_affine3a()).to_cols_array(),
                eye: camera_from_cloud.inverse().translation.as_vec3(),
                near: camera.near,
                focal: camera.focal,
                centre: camera.centre,
                size: camera.size.as_vec2(),
                slope_limit: camera.slope_limit(),
                dilation: cloud.filter.dilation(),
                antialiased: (cloud.filter == Filter::Antialiased).into(),
                sh_words: sh_words(cloud.sh_degree) as u32,
                first_entry: run.entries.start,
                window: run.window,
                reveal,
                view: view_of(instance.beyond),
                _padding: [0; 3],
            };
            gpu.queue.write_buffer(uniforms, 0, bytemuck::bytes_of(&projection));
            let page = &pool.pages(cloud).expect("a run is of a resident cloud")[run.page];
            let resources = [
                (0, uniforms.as_entire_binding()),
                (1, self.entries.as_entire_binding()),
                (2, page.chunk_buffer.as_entire_binding()),
                (3, page.splat_buffer.as_entire_binding()),
                (4, page.sh_buffer.as_entire_binding()),
                (5, self.sorter.keys().as_entire_binding()),
                (6, BindingResource::TextureView(&self.footprints[0])),
                (7, BindingResource::TextureView(&self.footprints[1])),
                (8, self.views.sight.as_entire_binding()),
                (9, BindingResource::TextureView(&self.footprints[2])),
            ];
            pass.set_bind_group(0, &gpu.bind(&self.project.get_bind_group_layout(0), resources), &[]);
            pass.dispatch_workgroups(run.entries.len() as u32, 1, 1);
        }
        self.sorter.sort(gpu, &mut pass, self.visible.slots);
        drop(pass);

        let resources = [
            (0, self.sorter.tally().as_entire_binding()),
            (1, self.sorter.order().as_entire_binding()),
            (2, BindingResource::TextureView(&self.footprints[0])),
            (3, BindingResource::TextureView(&self.footprints[1])),
            (4, BindingResource::TextureView(&self.footprints[2])),
            (5, BindingResource::TextureView(&self.views.texture)),
        ];
        let blend = &self.blends[usize::from(has_doorways)];
        let bindings = gpu.bind(&blend.get_bind_group_layout(0), resources);
        let mut pass = clearing_pass(encoder, "splats", &self.layer);
        pass.set_pipeline(blend);
        pass.set_bind_group(0, &bindings, &[]);
        pass.set_index_buffer(self.quads.slice(..), wgpu::IndexFormat::Uint16);
        pass.draw_indexed_indirect(self.sorter.tally(), 0);
    }

    fn make_room(&mut self, gpu: &Gpu, size: UVec2) {
        // Room for all that could come into view, within reason, so that turning round does not reallocate; and it
        // is given back when a large scene makes way for a small one.
        let Visible { slots, total, .. } = self.visible;
        let capacity = self.sorter.capacity();
        if slots > capacity || u64::from(capacity) > 2 * total + u64::from(SLOTS_PER_ROW) {
            let wanted = total.min(2 * u64::from(slots) + (1 << 20)).min(max_slots(gpu).into()) as u32;
            let capacity = wanted.max(1).next_multiple_of(SLOTS_PER_ROW);
            self.sorter.resize(gpu, capacity);
            self.footprints = footprint_textures(gpu, capacity);
        }
        let entry_bytes = size_of_val(self.visible.entries.as_slice());
        if entry_bytes as u64 > self.entries.size() {
            self.entries = entry_buffer(gpu, entry_bytes.next_power_of_two());
        }
        let uniforms =
            || gpu.buffer("projection", size_of::<Projection>(), BufferUsages::UNIFORM | BufferUsages::COPY_DST);
        self.projections.resize_with(self.projections.len().max(self.visible.runs.len()), uniforms);
        if [self.layer.texture().width(), self.layer.texture().height()] != size.to_array() {
            self.layer = layer_texture(gpu, size);
        }
    }
}

/// The most splats that can be in view at once: 33 million, at the least that wgpu promises.
fn max_slots(gpu: &Gpu) -> u32 {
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

fn layer_texture(gpu: &Gpu, size: UVec2) -> wgpu::TextureView {
    gpu.texture(
        "splat layer",
        size,
        gpu.layer_format(),
        TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING,
    )
}
