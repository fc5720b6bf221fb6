//! The slicer's GPU caches, which last from one frame to the next: each solid's cells, and each solid's placement.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Weak};

use bytemuck::{Pod, Zeroable};
use enfilade_messages::hyper::{Corner, Hypermesh};
use glam::{Mat4, Vec4};
use wgpu::BufferUsages;

use super::Section;
use super::section::normals_of;
use crate::Gpu;

const WRITTEN_AND_READ: BufferUsages = BufferUsages::STORAGE.union(BufferUsages::COPY_DST);

/// An append-only buffer of meshes. When it is full, it is rebuilt with only the meshes that are wanted then.
pub(super) struct Meshes {
    pub corners: wgpu::Buffer,
    pub cells: wgpu::Buffer,
    /// Where each mesh begins in both buffers, by the mesh's address. The weak pointer keeps that address from being
    /// reused.
    starts: BTreeMap<usize, (Weak<Hypermesh>, u32)>,
    used: usize,
    room: usize,
}

impl Meshes {
    pub(super) fn new(gpu: &Gpu, room: usize) -> Self {
        let [corners, cells] =
            [size_of::<Corner>(), size_of::<[u32; 4]>()].map(|each| gpu.buffer("cells", each * room, WRITTEN_AND_READ));
        Self { corners, cells, starts: BTreeMap::new(), used: 0, room }
    }

    /// Uploads any missing meshes, adding their bytes to `uploaded`, and returns where each section's mesh begins.
    pub(super) fn place(&mut self, gpu: &Gpu, sections: &[&Section], uploaded: &mut u64) -> Vec<u32> {
        let address = |section: &Section| Arc::as_ptr(&section.mesh).addr();
        let sizes = BTreeMap::from_iter(sections.iter().map(|section| (address(section), section.size())));
        let missing: usize =
            sizes.iter().filter(|(mesh, _)| !self.starts.contains_key(mesh)).map(|(_, size)| size).sum();
        if self.used + missing > self.room {
            *self = Self::new(gpu, (2 * sizes.values().sum::<usize>()).clamp(self.room, Hypermesh::MOST));
        }
        let place = |section @ Section { mesh, .. }: &Section| {
            let (_, start) = self.starts.entry(address(section)).or_insert_with(|| {
                let start = self.used;
                *uploaded +=
                    write(gpu, &self.corners, start, mesh.corners()) + write(gpu, &self.cells, start, mesh.cells());
                self.used += section.size();
                (Arc::downgrade(mesh), start as u32)
            });
            *start
        };
        sections.iter().copied().map(place).collect()
    }
}

/// One solid's placement. `slice.wgsl` reads the same layout.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Entity {
    space_from_mesh: Mat4,
    translation: Vec4,
    normals: Mat4,
    warmth: Vec4,
}

/// A cache of placements, keyed by their bytes, so that an unchanged placement is not uploaded again.
pub(super) struct Entities {
    pub buffer: wgpu::Buffer,
    slots: BTreeMap<Vec<u8>, u32>,
    free: Vec<u32>,
}

impl Entities {
    pub(super) fn new(gpu: &Gpu, room: usize) -> Self {
        let buffer = gpu.buffer("entities", size_of::<Entity>() * room, WRITTEN_AND_READ);
        Self { buffer, slots: BTreeMap::new(), free: (0..room as u32).collect() }
    }

    /// Uploads any missing placements, adding their bytes to `uploaded`, and returns each section's slot.
    pub(super) fn place(&mut self, gpu: &Gpu, sections: &[&Section], uploaded: &mut u64) -> Vec<u32> {
        let entities = Vec::from_iter(sections.iter().map(|section| Entity {
            space_from_mesh: section.space_from_mesh.matrix.as_mat4(),
            translation: section.space_from_mesh.translation.as_vec4(),
            normals: normals_of(section.space_from_mesh.matrix).as_mat4(),
            warmth: section.warmth(),
        }));
        if self.slots.len() + self.free.len() < 2 * entities.len() {
            *self = Self::new(gpu, 4 * entities.len());
        } else if self.free.len() < entities.len() {
            let wanted = BTreeSet::from_iter(entities.iter().map(bytemuck::bytes_of));
            self.free.extend(self.slots.extract_if(.., |bytes, _| !wanted.contains(&**bytes)).map(|(_, slot)| slot));
        }
        let place = |entity: &Entity| {
            *self.slots.entry(bytemuck::bytes_of(entity).to_vec()).or_insert_with(|| {
                let slot = self.free.pop().expect("there are at least as many free as are wanted");
                *uploaded += write(gpu, &self.buffer, slot as usize, &[*entity]);
                slot
            })
        };
        entities.iter().map(place).collect()
    }
}

fn write<T: Pod>(gpu: &Gpu, buffer: &wgpu::Buffer, first: usize, items: &[T]) -> u64 {
    gpu.queue.write_buffer(buffer, (first * size_of::<T>()) as u64, bytemuck::cast_slice(items));
    size_of_val(items) as u64
}
