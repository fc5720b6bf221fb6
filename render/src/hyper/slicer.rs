//! Cuts all of a frame's sections on the GPU, in one dispatch. Each is then drawn indirectly, so nothing is read back.

use bytemuck::{Pod, Zeroable};
use enfilade_messages::hyper::Hypermesh;
use enfilade_messages::{Code, Problem, Result};
use glam::{Mat4, Vec3, Vec4};
use wgpu::{BindingResource, BufferBinding, BufferUsages, CommandEncoder, RenderPass};

use super::Section;
use super::section::EDGES;
use super::stores::{Entities, Meshes};
use crate::Gpu;

const THREADS: u32 = 64;
/// Six of these for each of [`Hypermesh::MOST`] cells fit in the 128 MiB that every device can bind.
pub(crate) const VERTEX_BYTES: usize = 20;

/// Cuts solids on the device.
///
/// Each section has its own range of the output, with room for two triangles from every one of its cells. So the output
/// cannot overflow, wherever the cut is.
pub struct Slicer {
    gpu: Gpu,
    pipeline: wgpu::ComputePipeline,
    meshes: Meshes,
    entities: Entities,
    views: wgpu::Buffer,
    jobs: wgpu::Buffer,
    vertices: wgpu::Buffer,
    sections: usize,
    uploaded: u64,
}

/// One slice's transform. `slice.wgsl` reads the same layout.
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
struct View {
    slice_from_space: Mat4,
    translation: Vec4,
}

/// One section to cut. `slice.wgsl` reads the same layout, which begins with the arguments of an indirect draw.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Job {
    vertex_count: u32,
    instance_count: u32,
    first_vertex: u32,
    first_instance: u32,
    first_cell: u32,
    cells: u32,
    light_cells: u32,
    entity: u32,
    view: u32,
    /// The index of the mesh copy that the section's triangles are drawn as.
    copy: u32,
    level: f32,
}

impl Slicer {
    /// Makes a slicer with nothing uploaded.
    pub fn new(gpu: &Gpu) -> Self {
        let edges = Vec::from_iter(EDGES.map(|edges| format!("{edges}u"))).join(", ");
        let constants = format!("const THREADS = {THREADS}; var<private> EDGES = array({edges});");
        let buffer = |usage| gpu.buffer("sections", 0, BufferUsages::STORAGE | usage);
        Self {
            gpu: gpu.clone(),
            pipeline: gpu.compute(&gpu.shader("slice", &[&constants, include_str!("slice.wgsl")]), "slice"),
            meshes: Meshes::new(gpu, 0),
            entities: Entities::new(gpu, 0),
            views: buffer(BufferUsages::COPY_DST),
            jobs: buffer(BufferUsages::COPY_DST | BufferUsages::COPY_SRC | BufferUsages::INDIRECT),
            vertices: buffer(BufferUsages::COPY_SRC | BufferUsages::VERTEX),
            sections: 0,
            uploaded: 0,
        }
    }

    /// Submits sections to be cut. Fails if they have more than [`Hypermesh::MOST`] cells between them.
    pub fn cut(&mut self, sections: &[Section]) -> Result<()> {
        if sections.iter().map(Section::size).sum::<usize>() > Hypermesh::MOST {
            return Err(Problem::new(Code::TooLarge, format!("{} cells can be cut at once", Hypermesh::MOST)));
        }
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        self.encode(&mut encoder, sections.iter().map(|section| (section, 0)));
        self.gpu.queue.submit([encoder.finish()]);
        Ok(())
    }

    /// Waits for and reads back the triangles of each of the last sections, in no particular order. Drawing does not
    /// need this.
    pub fn read(&self) -> Result<Vec<Vec<[Vec3; 3]>>> {
        let [jobs, vertices] = [&self.jobs, &self.vertices].map(|buffer| {
            let copy =
                self.gpu.buffer("readback", buffer.size() as usize, BufferUsages::COPY_DST | BufferUsages::MAP_READ);
            let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
            encoder.copy_buffer_to_buffer(buffer, 0, &copy, 0, None);
            self.gpu.queue.submit([encoder.finish()]);
            self.gpu.read(&copy)
        });
        let jobs = jobs?;
        let vertices = vertices?;
        let position =
            |index: u32| bytemuck::pod_read_unaligned(&vertices[VERTEX_BYTES * index as usize..][..size_of::<Vec3>()]);
        let triangles = |Job { first_vertex, vertex_count, .. }| {
            (first_vertex..first_vertex + vertex_count)
                .step_by(3)
                .map(|first| [first, first + 1, first + 2].map(position))
                .collect()
        };
        Ok(jobs.chunks(size_of::<Job>()).take(self.sections).map(bytemuck::pod_read_unaligned).map(triangles).collect())
    }

    /// The total bytes of meshes and placements ever uploaded. The list of jobs, which is sent each time, is not
    /// counted.
    pub fn uploaded(&self) -> u64 {
        self.uploaded
    }

    /// The bytes that the slicer holds on the device.
    pub(crate) fn bytes(&self) -> u64 {
        [&self.meshes.corners, &self.meshes.cells, &self.entities.buffer, &self.vertices]
            .map(wgpu::Buffer::size)
            .iter()
            .sum()
    }

    /// Encodes the cutting of some sections, each given with the index of its mesh copy. The sections must be within
    /// [`Hypermesh::MOST`].
    pub(crate) fn encode<'a>(
        &mut self,
        encoder: &mut CommandEncoder,
        sections: impl Iterator<Item = (&'a Section, u32)>,
    ) {
        let gpu = &self.gpu;
        let (sections, copies) = sections.collect::<(Vec<_>, Vec<_>)>();
        self.sections = sections.len();
        if sections.is_empty() {
            return;
        }
        let starts = self.meshes.place(gpu, &sections, &mut self.uploaded);
        let slots = self.entities.place(gpu, &sections, &mut self.uploaded);
        let mut views = Vec::new();
        let mut total = 0;
        let mut jobs = Vec::with_capacity(sections.len());
        for (index, Section { mesh, slice_from_space, level, .. }) in sections.iter().enumerate() {
            let view = View {
                slice_from_space: slice_from_space.matrix.as_mat4(),
                translation: slice_from_space.translation.as_vec4(),
            };
            if views.last() != Some(&view) {
                views.push(view);
            }
            let cells = mesh.cells().len() as u32;
            jobs.push(Job {
                vertex_count: 0,
                instance_count: 1,
                first_vertex: 6 * total,
                first_instance: 0,
                first_cell: starts[index],
                cells,
                light_cells: mesh.light_cells(),
                entity: slots[index],
                view: views.len() as u32 - 1,
                copy: copies[index],
                level: *level as f32,
            });
            total += cells;
        }
        grow(gpu, &mut self.vertices, 6 * VERTEX_BYTES * (total as usize).next_power_of_two());
        for (buffer, bytes) in
            [(&mut self.views, bytemuck::cast_slice(&views)), (&mut self.jobs, bytemuck::cast_slice(&jobs))]
        {
            grow(gpu, buffer, bytes.len().next_power_of_two());
            gpu.queue.write_buffer(buffer, 0, bytes);
        }
        let jobs = BufferBinding { buffer: &self.jobs, offset: 0, size: (size_of_val(&*jobs) as u64).try_into().ok() };
        let resources = [
            (0, self.meshes.corners.as_entire_binding()),
            (1, self.meshes.cells.as_entire_binding()),
            (2, self.entities.buffer.as_entire_binding()),
            (3, self.views.as_entire_binding()),
            (4, BindingResource::Buffer(jobs)),
            (5, self.vertices.as_entire_binding()),
        ];
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &gpu.bind(&self.pipeline.get_bind_group_layout(0), resources), &[]);
        pass.dispatch_workgroups(total.div_ceil(THREADS), 1, 1);
    }

    /// Draws one of the last sections, by its index.
    pub(crate) fn draw(&self, pass: &mut RenderPass<'_>, section: usize) {
        pass.set_vertex_buffer(0, self.vertices.slice(..));
        pass.draw_indirect(&self.jobs, (section * size_of::<Job>()) as u64);
    }
}

fn grow(gpu: &Gpu, buffer: &mut wgpu::Buffer, bytes: usize) {
    if buffer.size() < bytes as u64 {
        *buffer = gpu.buffer("sections", bytes, buffer.usage());
    }
}
