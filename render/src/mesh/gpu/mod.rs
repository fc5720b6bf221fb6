//! The veils, on the GPU: a pass for each shadow map, one for each veil, and one that resolves both.

mod pipelines;
mod store;

use bytemuck::{Pod, Zeroable};
use enfilade_messages::model::{Alpha, Material, Model, Part};
use glam::{UVec2, Vec2, Vec3, Vec4};
use pipelines::{DEPTH, Feed, Pipelines, RESOLVED, SAMPLES, VEIL};
use store::Store;
use wgpu::{BindGroup, BindingResource, BufferUsages, CommandEncoder, LoadOp, RenderPass, TextureUsages, TextureView};

use super::Plan;
use super::air::{SHADOW_MAPS, SHADOW_SIDE};
use super::plan::{Batch, Role};
use crate::gpu::{CLEAR, attachment, flat_texture, size_of_view};
use crate::projection::rows_of;
use crate::sight::Sight;
use crate::{Camera, Gpu, Slicer};

const DRAWN_AND_READ: TextureUsages = TextureUsages::RENDER_ATTACHMENT.union(TextureUsages::TEXTURE_BINDING);

pub(crate) struct MeshPass {
    pipelines: Pipelines,
    store: Store,
    slicer: Slicer,
    /// One that repeats, and one that clamps.
    samplers: [wgpu::Sampler; 2],
    /// In the order of their bindings.
    buffers: [wgpu::Buffer; 6],
    shadow_maps: wgpu::Texture,
    targets: Targets,
}

struct Targets {
    /// The colour and the nearness of the solid veil, and of the sheer one.
    samples: [TextureView; 4],
    depth: TextureView,
    resolved: TextureView,
}

/// `mesh.wgsl` reads the same layout.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Surface {
    colour: Vec4,
    emission: Vec3,
    least_alpha: f32,
    metallic: f32,
    roughness: f32,
    is_blended: u32,
    is_unlit: u32,
}

/// A batch, ready to be drawn.
struct Call<'a> {
    batch: &'a Batch,
    /// None for a section.
    mesh: Option<[wgpu::Buffer; 2]>,
    maps: BindGroup,
}

impl MeshPass {
    pub(crate) fn new(gpu: &Gpu) -> Self {
        let samplers = [wgpu::AddressMode::Repeat, wgpu::AddressMode::ClampToEdge].map(|mode| {
            gpu.device.create_sampler(&wgpu::SamplerDescriptor {
                address_mode_u: mode,
                address_mode_v: mode,
                mag_filter: wgpu::FilterMode::Linear,
                min_filter: wgpu::FilterMode::Linear,
                mipmap_filter: wgpu::MipmapFilterMode::Linear,
                anisotropy_clamp: if gpu.is_software() { 1 } else { 8 },
                ..Default::default()
            })
        });
        let mut shadow_maps = flat_texture("shadows", UVec2::splat(SHADOW_SIDE), DEPTH, DRAWN_AND_READ);
        shadow_maps.size.depth_or_array_layers = SHADOW_MAPS;
        Self {
            pipelines: Pipelines::new(gpu),
            store: Store::new(gpu),
            slicer: Slicer::new(gpu),
            samplers,
            buffers: std::array::from_fn(|_| buffer(gpu, 0)),
            shadow_maps: gpu.device.create_texture(&shadow_maps),
            targets: Targets::new(gpu, UVec2::ONE),
        }
    }

    /// Uploads up to about `byte_budget` of some models, and says whether all of them are resident.
    pub(crate) fn stock<'a>(&mut self, gpu: &Gpu, models: impl Iterator<Item = &'a Model>, byte_budget: usize) -> bool {
        let most = self.store.uploaded.saturating_add(byte_budget as u64);
        models.flat_map(Model::parts).all(|Part { mesh, material, .. }| {
            self.store.mesh(gpu, mesh);
            self.store.maps(gpu, material, &material.colour_map);
            self.store.uploaded <= most
        })
    }

    pub(crate) fn sweep(&mut self) {
        self.store.sweep();
    }

    /// Those of its meshes and textures, and those that it draws into.
    pub(crate) fn bytes(&self) -> (u64, u64) {
        const EACH_PIXEL: u32 = SAMPLES * (2 * (4 + 2) + 4) + 16;
        let pixels = u64::from(size_of_view(&self.targets.depth).element_product());
        (
            self.store.bytes(),
            self.slicer.bytes()
                + pixels * u64::from(EACH_PIXEL)
                + u64::from(4 * SHADOW_MAPS * SHADOW_SIDE * SHADOW_SIDE),
        )
    }

    /// Fills `layer` with the veils over the sky, and gives the veils.
    pub(crate) fn draw(
        &mut self,
        gpu: &Gpu,
        encoder: &mut CommandEncoder,
        (plan, camera, sight): (&Plan, &Camera, &Sight),
        layer: &TextureView,
    ) -> TextureView {
        if size_of_view(&self.targets.depth) != camera.size {
            self.targets = Targets::new(gpu, camera.size);
        }
        let frame = self.bind_frame(gpu, plan, camera, sight);
        let calls = Vec::from_iter(plan.batches.iter().map(|batch| self.call(gpu, batch)));
        let mut copies = vec![0; plan.sections.len()];
        plan.batches
            .iter()
            .for_each(|batch| batch.section.into_iter().for_each(|index| copies[index] = batch.copies.start));
        self.slicer.encode(encoder, plan.sections.iter().zip(copies));
        let Self { pipelines, slicer, shadow_maps, targets, .. } = &*self;
        for (view, air) in (0..).zip(&plan.airs).filter(|(_, air)| air.shadow_map > 0) {
            let (base_array_layer, dimension) = (air.shadow_map - 1, Some(wgpu::TextureViewDimension::D2));
            let map = shadow_maps.create_view(&wgpu::TextureViewDescriptor {
                base_array_layer,
                dimension,
                array_layer_count: Some(1),
                ..Default::default()
            });
            let mut pass = begin(encoder, &frame, &[], Some((&map, LoadOp::Clear(1.0))));
            for call in calls.iter().filter(|call| call.batch.view == view && call.batch.casts_shadows()) {
                pass.set_pipeline(&pipelines.shadows[&call.feed()]);
                call.draw(&mut pass, slicer);
            }
        }

        let shadows = gpu.bind(
            &pipelines.shadows_layout,
            [(0, BindingResource::TextureView(&shadow_maps.create_view(&Default::default())))],
        );
        let veils = [(Role::Solid..=Role::Floor, LoadOp::Clear(0.0)), (Role::Sheer..=Role::Sheer, LoadOp::Load)];
        for ((roles, depth), [colour, nearness]) in veils.into_iter().zip(targets.samples.as_chunks().0) {
            let mut pass = begin(encoder, &frame, &[colour, nearness], Some((&targets.depth, depth)));
            pass.set_bind_group(2, &shadows, &[]);
            for call in calls.iter().filter(|call| roles.contains(&call.batch.role)) {
                pass.set_pipeline(&pipelines.veils[&(call.feed(), call.batch.role, call.batch.sides)]);
                call.draw(&mut pass, slicer);
            }
        }

        let samples =
            [0, 1, 2, 3].map(|binding| (binding, BindingResource::TextureView(&targets.samples[binding as usize])));
        let mut pass = begin(encoder, &frame, &[layer, &targets.resolved], None);
        pass.set_pipeline(&pipelines.resolve);
        pass.set_bind_group(1, &gpu.bind(&pipelines.samples_layout, samples), &[]);
        pass.draw(0..3, 0..1);
        targets.resolved.clone()
    }

    fn bind_frame(&mut self, gpu: &Gpu, plan: &Plan, camera: &Camera, sight: &Sight) -> BindGroup {
        let lens = [camera.focal, camera.centre, camera.size.as_vec2(), Vec2::splat(camera.near)];
        let joints = Vec::from_iter(plan.joints.iter().map(|joint| rows_of(joint.as_daffine3())));
        let surfaces = Vec::from_iter(plan.batches.iter().map(|batch| Surface::of(&batch.material)));
        let contents: [&[u8]; 6] = [
            bytemuck::bytes_of(&lens),
            bytemuck::cast_slice(&plan.airs),
            bytemuck::cast_slice(&plan.copies),
            bytemuck::cast_slice(&joints),
            bytemuck::cast_slice(&surfaces),
            bytemuck::bytes_of(sight),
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

    fn call<'a>(&mut self, gpu: &Gpu, batch: &'a Batch) -> Call<'a> {
        let maps = self.store.maps(gpu, &batch.material, &batch.colour_map);
        let resource = |binding: u32| match maps.get(binding as usize) {
            Some(map) => (binding, BindingResource::TextureView(map)),
            None => (binding, BindingResource::Sampler(&self.samplers[usize::from(batch.material.is_clamped)])),
        };
        let maps = gpu.bind(&self.pipelines.maps_layout, [0, 1, 2, 3, 4].map(resource));
        Call { batch, mesh: batch.section.is_none().then(|| self.store.mesh(gpu, &batch.mesh)), maps }
    }
}

impl Call<'_> {
    fn feed(&self) -> Feed {
        if self.mesh.is_some() { Feed::Mesh } else { Feed::Section }
    }

    fn draw(&self, pass: &mut RenderPass<'_>, slicer: &Slicer) {
        pass.set_bind_group(1, &self.maps, &[]);
        self.batch.section.into_iter().for_each(|section| slicer.draw(pass, section));
        if let Some([vertices, indices]) = &self.mesh {
            pass.set_vertex_buffer(0, vertices.slice(..));
            pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);
            pass.draw_indexed(0..3 * self.batch.mesh.triangles().len() as u32, 0, self.batch.copies.clone());
        }
    }
}

impl Targets {
    fn new(gpu: &Gpu, size: UVec2) -> Self {
        let sampled = |format, usage| {
            let descriptor =
                wgpu::TextureDescriptor { sample_count: SAMPLES, ..flat_texture("veil", size, format, usage) };
            gpu.device.create_texture(&descriptor).create_view(&Default::default())
        };
        Self {
            samples: std::array::from_fn(|index| sampled(VEIL[index % 2], DRAWN_AND_READ)),
            depth: sampled(DEPTH, TextureUsages::RENDER_ATTACHMENT),
            resolved: gpu.texture("veils", size, RESOLVED, DRAWN_AND_READ),
        }
    }
}

impl Surface {
    fn of(&Material { colour, metallic, roughness, emission, alpha, is_unlit, .. }: &Material) -> Self {
        let least_alpha = if let Alpha::Mask(least) = alpha { least } else { -1.0 };
        Self {
            colour,
            emission,
            least_alpha,
            metallic,
            roughness,
            is_blended: (alpha == Alpha::Blend).into(),
            is_unlit: is_unlit.into(),
        }
    }
}

/// It has room for at least one of anything that is bound.
fn buffer(gpu: &Gpu, bytes: usize) -> wgpu::Buffer {
    gpu.buffer(
        "meshes",
        bytes.max(1024).next_power_of_two(),
        BufferUsages::UNIFORM | BufferUsages::STORAGE | BufferUsages::COPY_DST,
    )
}

/// Begins a pass that clears its colours.
fn begin<'a>(
    encoder: &'a mut CommandEncoder,
    frame: &BindGroup,
    colours: &[&TextureView],
    depth: Option<(&TextureView, LoadOp<f32>)>,
) -> RenderPass<'a> {
    let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        label: Some("meshes"),
        color_attachments: &Vec::from_iter(colours.iter().map(|view| attachment(view, CLEAR))),
        depth_stencil_attachment: depth.map(|(view, load)| wgpu::RenderPassDepthStencilAttachment {
            view,
            depth_ops: Some(wgpu::Operations { load, store: wgpu::StoreOp::Store }),
            stencil_ops: None,
        }),
        ..Default::default()
    });
    pass.set_bind_group(0, frame, &[]);
    pass
}
