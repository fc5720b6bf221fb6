//! The mesh layers, on the GPU: a pass for each shadow map, one for the solid layer, one that collects transparent
//! fragments into [lists], one that sorts those into layers, and one that resolves all the layers.

mod lists;
mod pipelines;
mod store;
mod targets;

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use enfilade_messages::model::{Alpha, Material, Model, Part};
use glam::{UVec2, Vec2, Vec3, Vec4};
use lists::FragmentLists;
use pipelines::{DEPTH, MAPS, Pipelines, VertexSource};
use store::Store;
use targets::SolidTargets;
use wgpu::{BindGroup, BindingResource, BufferUsages, CommandEncoder, LoadOp, RenderPass, TextureUsages, TextureView};

use super::Plan;
use super::light_env::{SHADOW_MAPS, SHADOW_SIDE};
use super::plan::{Batch, MeshRole};
use crate::gpu::{CLEAR, attachment, flat_texture, size_of_view};
use crate::portal_views::PortalViews;
use crate::projection::rows_of;
use crate::{Camera, Gpu, Slicer};

const DRAWN_AND_READ: TextureUsages = TextureUsages::RENDER_ATTACHMENT.union(TextureUsages::TEXTURE_BINDING);

pub(crate) struct MeshPass {
    pipelines: Pipelines,
    store: Store,
    slicer: Slicer,
    /// The samplers, indexed by whether a map is pixelated, and then by its horizontal and its vertical
    /// [`Wrap`](enfilade_messages::model::Wrap).
    samplers: [[[wgpu::Sampler; 3]; 3]; 2],
    /// The frame's buffers, in the order of their bindings.
    buffers: [wgpu::Buffer; 6],
    shadow_maps: wgpu::Texture,
    solid: SolidTargets,
    transparent: FragmentLists,
    /// Empty lists, which are read in place of `transparent` when a frame has nothing transparent.
    no_transparent: wgpu::Buffer,
}

/// The mesh layers of some of a frame's rows, as splats read them.
pub(crate) struct Band<'a> {
    pub rows: Range<u32>,
    /// Each pixel's solid layer, and the range of its transparent ones.
    pub resolved: &'a TextureView,
    pub transparent_layers: &'a wgpu::Buffer,
}

/// A material's factors. `mesh.wgsl` reads the same layout.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Surface {
    colour: Vec4,
    emission: Vec3,
    alpha_cutoff: f32,
    metallic: f32,
    roughness: f32,
    is_blended: u32,
    is_unlit: u32,
    /// The transforms of the maps other than the colour map, by columns.
    maps_from_uv: [[f32; 6]; MAPS - 1],
    /// Has a bit for each of those maps, lowest first, that uses the second texture coordinates.
    second_uv_maps: u32,
    normal_scale: f32,
    occlusion_strength: f32,
    padding: u32,
}

/// A batch, ready to be drawn.
struct DrawCall<'a> {
    batch: &'a Batch,
    /// The vertex and index buffers, or `None` for a section.
    mesh: Option<[wgpu::Buffer; 2]>,
    maps: BindGroup,
}

impl MeshPass {
    pub(crate) fn new(gpu: &Gpu) -> Self {
        let sampler = |is_pixelated: bool, across, down| {
            gpu.device.create_sampler(&wgpu::SamplerDescriptor {
                address_mode_u: across,
                address_mode_v: down,
                mag_filter: if is_pixelated { wgpu::FilterMode::Nearest } else { wgpu::FilterMode::Linear },
                min_filter: wgpu::FilterMode::Linear,
                mipmap_filter: wgpu::MipmapFilterMode::Linear,
                // wgpu allows anisotropy only where every filter is linear.
                anisotropy_clamp: if is_pixelated || gpu.is_software() { 1 } else { 8 },
                ..Default::default()
            })
        };
        let modes = [wgpu::AddressMode::Repeat, wgpu::AddressMode::ClampToEdge, wgpu::AddressMode::MirrorRepeat];
        let samplers =
            [false, true].map(|is_pixelated| modes.map(|across| modes.map(|down| sampler(is_pixelated, across, down))));
        let mut shadow_maps = flat_texture("shadows", UVec2::splat(SHADOW_SIDE), DEPTH, DRAWN_AND_READ);
        shadow_maps.size.depth_or_array_layers = SHADOW_MAPS;
        Self {
            pipelines: Pipelines::new(gpu),
            store: Store::new(gpu),
            slicer: Slicer::new(gpu),
            samplers,
            buffers: std::array::from_fn(|_| buffer(gpu, 0)),
            shadow_maps: gpu.device.create_texture(&shadow_maps),
            solid: SolidTargets::new(gpu, UVec2::ONE),
            transparent: FragmentLists::new(gpu),
            no_transparent: buffer(gpu, 0),
        }
    }

    /// Uploads up to about `byte_budget` of some models, and says whether all of them are resident.
    pub(crate) fn upload_models<'a>(
        &mut self,
        gpu: &Gpu,
        models: impl Iterator<Item = &'a Model>,
        byte_budget: usize,
    ) -> bool {
        let upload_limit = self.store.uploaded.saturating_add(byte_budget as u64);
        models.flat_map(Model::parts).all(|Part { mesh, material, .. }| {
            self.store.mesh(gpu, mesh);
            self.store.maps(gpu, material, &material.colour_map);
            self.store.uploaded <= upload_limit
        })
    }

    pub(crate) fn sweep(&mut self) {
        self.store.sweep();
    }

    /// Returns the bytes that meshes and textures take, and the bytes that render targets and the slicer take.
    pub(crate) fn bytes(&self) -> (u64, u64) {
        let shadow_bytes = u64::from(4 * SHADOW_MAPS * SHADOW_SIDE * SHADOW_SIDE);
        (self.store.bytes(), self.slicer.bytes() + self.solid.bytes() + self.transparent.bytes() + shadow_bytes)
    }

    /// Whether the last frame is known to lack some transparent fragments, which it would have if it were drawn again.
    pub(crate) fn has_overflowed(&self) -> bool {
        self.transparent.has_overflowed()
    }

    /// Stops [`Self::has_overflowed`] from speaking of the last frame. It is called before each new one.
    pub(crate) fn forget_frame(&mut self) {
        self.transparent.forget_frame();
    }

    /// Fills `layer` with the mesh layers over the sky, a band at a time, and has `draw_splats` lay the splats on each
    /// band. Nearly every frame is one band.
    pub(crate) fn draw(
        &mut self,
        gpu: &Gpu,
        encoder: &mut CommandEncoder,
        (plan, camera, portal_views): (&Plan, &Camera, &PortalViews),
        layer: &TextureView,
        mut draw_splats: impl FnMut(&mut CommandEncoder, &Band<'_>),
    ) {
        if size_of_view(&self.solid.depth) != camera.size {
            self.solid = SolidTargets::new(gpu, camera.size);
        }
        let frame = self.bind_frame(gpu, plan, camera, portal_views);
        let calls = Vec::from_iter(plan.batches.iter().map(|batch| self.call(gpu, batch)));
        let mut copies = vec![0; plan.sections.len()];
        for batch in &plan.batches {
            if let Some(index) = batch.section {
                copies[index] = batch.copies.start;
            }
        }
        self.slicer.encode(encoder, plan.sections.iter().zip(copies));
        self.draw_shadows(encoder, &frame, plan, &calls);
        self.draw_solid(gpu, encoder, &frame, &calls);

        if !plan.has_transparent() {
            let band = self.band(0..camera.size.y);
            self.resolve(gpu, encoder, &frame, &band, self.no_transparent.as_entire_binding(), layer);
            return draw_splats(encoder, &band);
        }
        let band_rows = self.transparent.begin_frame(gpu, encoder, camera.size);
        for top in (0..camera.size.y).step_by(band_rows as usize) {
            let band = self.band(top..camera.size.y.min(top + band_rows));
            self.transparent.clear(encoder);
            self.collect_transparent(gpu, encoder, &frame, &band, &calls);
            self.transparent.sort(gpu, encoder);
            self.resolve(gpu, encoder, &frame, &band, self.transparent.lists(), layer);
            draw_splats(encoder, &band);
        }
        self.transparent.end_frame(gpu, encoder);
    }

    fn band(&self, rows: Range<u32>) -> Band<'_> {
        Band { rows, resolved: &self.solid.resolved, transparent_layers: &self.transparent.layers }
    }

    fn draw_shadows(&self, encoder: &mut CommandEncoder, frame: &BindGroup, plan: &Plan, calls: &[DrawCall<'_>]) {
        let Self { pipelines, slicer, shadow_maps, .. } = self;
        for (view, light_env) in (0..).zip(&plan.light_envs).filter(|(_, light_env)| light_env.shadow_map > 0) {
            let base_array_layer = light_env.shadow_map - 1;
            let dimension = Some(wgpu::TextureViewDimension::D2);
            let map = shadow_maps.create_view(&wgpu::TextureViewDescriptor {
                base_array_layer,
                dimension,
                array_layer_count: Some(1),
                ..Default::default()
            });
            let mut pass = begin(encoder, frame, &[], Some((&map, Some(1.0))));
            for call in calls.iter().filter(|call| call.batch.view == view && call.batch.casts_shadows()) {
                pass.set_pipeline(&pipelines.shadows[&call.source()]);
                call.draw(&mut pass, slicer);
            }
        }
    }

    fn draw_solid(&self, gpu: &Gpu, encoder: &mut CommandEncoder, frame: &BindGroup, calls: &[DrawCall<'_>]) {
        let shadow_maps = self.shadow_maps.create_view(&Default::default());
        let resources = [(0, BindingResource::TextureView(&shadow_maps))];
        let targets = [attachment(&self.solid.colours, CLEAR), attachment(&self.solid.nearness, CLEAR)];
        let mut pass = begin(encoder, frame, &targets, Some((&self.solid.depth, Some(0.0))));
        pass.set_bind_group(2, &gpu.bind(&self.pipelines.solid_layout, resources), &[]);
        self.draw_roles(&mut pass, calls, &[MeshRole::Solid, MeshRole::Floor]);
    }

    fn collect_transparent(
        &self,
        gpu: &Gpu,
        encoder: &mut CommandEncoder,
        frame: &BindGroup,
        band: &Band<'_>,
        calls: &[DrawCall<'_>],
    ) {
        let shadow_maps = self.shadow_maps.create_view(&Default::default());
        let rows = buffer(gpu, 0);
        gpu.queue.write_buffer(&rows, 0, bytemuck::bytes_of(&[band.rows.start, band.rows.end]));
        let resources = [
            (0, BindingResource::TextureView(&shadow_maps)),
            (1, BindingResource::TextureView(&self.solid.depth)),
            (2, self.transparent.counts.as_entire_binding()),
            (3, self.transparent.lists()),
            (4, self.transparent.fragments.as_entire_binding()),
            (5, rows.as_entire_binding()),
        ];
        // The depth is attached only because a pass takes its size and its number of samples from an attachment.
        let mut pass = begin(encoder, frame, &[], Some((&self.solid.depth, None)));
        band.set_scissor(&mut pass);
        pass.set_bind_group(2, &gpu.bind(&self.pipelines.transparent_layout, resources), &[]);
        self.draw_roles(&mut pass, calls, &[MeshRole::Transparent]);
    }

    fn draw_roles(&self, pass: &mut RenderPass<'_>, calls: &[DrawCall<'_>], roles: &[MeshRole]) {
        for call in calls.iter().filter(|call| roles.contains(&call.batch.role)) {
            pass.set_pipeline(&self.pipelines.mesh_layers[&(call.source(), call.batch.role, call.batch.sides)]);
            call.draw(pass, &self.slicer);
        }
    }

    fn resolve(
        &self,
        gpu: &Gpu,
        encoder: &mut CommandEncoder,
        frame: &BindGroup,
        band: &Band<'_>,
        lists: BindingResource<'_>,
        layer: &TextureView,
    ) {
        let resources = [
            (0, BindingResource::TextureView(&self.solid.colours)),
            (1, BindingResource::TextureView(&self.solid.nearness)),
            (2, lists),
            (3, band.transparent_layers.as_entire_binding()),
        ];
        let load = if band.rows.start == 0 { CLEAR } else { LoadOp::Load };
        let mut pass = begin(encoder, frame, &[attachment(layer, load), attachment(band.resolved, load)], None);
        band.set_scissor(&mut pass);
        pass.set_pipeline(&self.pipelines.resolve);
        pass.set_bind_group(1, &gpu.bind(&self.pipelines.samples_layout, resources), &[]);
        pass.draw(0..3, 0..1);
    }

    fn bind_frame(&mut self, gpu: &Gpu, plan: &Plan, camera: &Camera, portal_views: &PortalViews) -> BindGroup {
        let intrinsics = [camera.focal, camera.centre, camera.size.as_vec2(), Vec2::splat(camera.near)];
        let joints = Vec::from_iter(plan.joints.iter().map(|joint| rows_of(joint.as_daffine3())));
        let surfaces = Vec::from_iter(plan.batches.iter().map(|batch| Surface::of(&batch.material)));
        let contents: [&[u8]; 6] = [
            bytemuck::bytes_of(&intrinsics),
            bytemuck::cast_slice(&plan.light_envs),
            bytemuck::cast_slice(&plan.copies),
            bytemuck::cast_slice(&joints),
            bytemuck::cast_slice(&surfaces),
            bytemuck::bytes_of(portal_views),
        ];
        for (held, bytes) in self.buffers.iter_mut().zip(contents) {
            if bytes.len() as u64 > held.size() {
                *held = buffer(gpu, bytes.len());
            }
            gpu.queue.write_buffer(held, 0, bytes);
        }
        let resources: [_; 6] =
            std::array::from_fn(|index| ([0, 1, 2, 3, 4, 8][index], self.buffers[index].as_entire_binding()));
        gpu.bind(&self.pipelines.frame_layout, resources)
    }

    fn call<'a>(&mut self, gpu: &Gpu, batch: &'a Batch) -> DrawCall<'a> {
        let maps = self.store.maps(gpu, &batch.material, &batch.colour_map);
        let other_maps = batch.material.other_maps();
        let sampler_of = |map: usize| {
            let other = map.checked_sub(1).map(|other| other_maps[other]);
            let texture = other.map_or(&batch.colour_map, |(texture, _)| texture);
            let is_pixelated = texture.as_ref().is_some_and(|texture| texture.is_pixelated());
            let own_wrap = other.and_then(|(_, coordinates)| coordinates.wrap);
            let [across, down] = own_wrap.unwrap_or(batch.material.wrap);
            &self.samplers[usize::from(is_pixelated)][across as usize][down as usize]
        };
        let resources: [_; 2 * MAPS] = std::array::from_fn(|binding| match maps.get(binding) {
            Some(map) => (binding as u32, BindingResource::TextureView(map)),
            None => (binding as u32, BindingResource::Sampler(sampler_of(binding - MAPS))),
        });
        let maps = gpu.bind(&self.pipelines.maps_layout, resources);
        DrawCall { batch, mesh: batch.section.is_none().then(|| self.store.mesh(gpu, &batch.mesh)), maps }
    }
}

impl Band<'_> {
    /// Confines a pass to the band.
    pub(crate) fn set_scissor(&self, pass: &mut RenderPass<'_>) {
        pass.set_scissor_rect(0, self.rows.start, size_of_view(self.resolved).x, self.rows.len() as u32);
    }
}

impl DrawCall<'_> {
    fn source(&self) -> VertexSource {
        if self.mesh.is_some() { VertexSource::Mesh } else { VertexSource::Section }
    }

    fn draw(&self, pass: &mut RenderPass<'_>, slicer: &Slicer) {
        pass.set_bind_group(1, &self.maps, &[]);
        if let Some(section) = self.batch.section {
            slicer.draw(pass, section);
        }
        if let Some([vertices, indices]) = &self.mesh {
            pass.set_vertex_buffer(0, vertices.slice(..));
            pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);
            pass.draw_indexed(0..3 * self.batch.mesh.triangles().len() as u32, 0, self.batch.copies.clone());
        }
    }
}

impl Surface {
    fn of(material @ &Material { colour, metallic, roughness, emission, alpha, is_unlit, .. }: &Material) -> Self {
        let maps = material.other_maps().map(|(_, coordinates)| coordinates);
        let alpha_cutoff = if let Alpha::Mask(cutoff) = alpha { cutoff } else { -1.0 };
        Self {
            colour,
            emission,
            alpha_cutoff,
            metallic,
            roughness,
            is_blended: (alpha == Alpha::Blend).into(),
            is_unlit: is_unlit.into(),
            maps_from_uv: maps.map(|map| map.map_from_uv.to_cols_array()),
            second_uv_maps: maps.iter().enumerate().map(|(bit, map)| u32::from(map.uses_second_uv) << bit).sum(),
            normal_scale: material.normal_scale,
            occlusion_strength: material.occlusion_strength,
            padding: 0,
        }
    }
}

/// Creates a buffer with room for `bytes`, and for at least one element of any type that is bound.
fn buffer(gpu: &Gpu, bytes: usize) -> wgpu::Buffer {
    gpu.buffer(
        "meshes",
        bytes.max(1024).next_power_of_two(),
        BufferUsages::UNIFORM | BufferUsages::STORAGE | BufferUsages::COPY_DST,
    )
}

/// Begins a pass. The depth texture comes with the value to clear it to, or with `None` if it is only read.
fn begin<'a>(
    encoder: &'a mut CommandEncoder,
    frame: &BindGroup,
    colours: &[Option<wgpu::RenderPassColorAttachment<'_>>],
    depth: Option<(&TextureView, Option<f32>)>,
) -> RenderPass<'a> {
    let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        label: Some("meshes"),
        color_attachments: colours,
        depth_stencil_attachment: depth.map(|(view, clear)| wgpu::RenderPassDepthStencilAttachment {
            view,
            depth_ops: clear.map(|value| wgpu::Operations { load: LoadOp::Clear(value), store: wgpu::StoreOp::Store }),
            stencil_ops: None,
        }),
        ..Default::default()
    });
    pass.set_bind_group(0, frame, &[]);
    pass
}
