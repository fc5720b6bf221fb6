//! Caches meshes and textures on the GPU. Each is kept for as long as its original is alive.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use enfilade_messages::model::{Material, Mesh, Texture};
use glam::UVec2;
use wgpu::util::DeviceExt;
use wgpu::{BufferUsages, TextureView};

use super::pipelines::MAPS;
use crate::Gpu;

pub(super) struct Store {
    meshes: ResourceCache<Mesh, [wgpu::Buffer; 2]>,
    textures: ResourceCache<Texture, TextureView>,
    /// What stands in for each map that a material lacks.
    blanks: [TextureView; MAPS],
    /// The total of bytes ever uploaded.
    pub uploaded: u64,
}

/// Uploaded resources, keyed by the original's address. The weak pointer keeps that address from being reused.
struct ResourceCache<T, Uploaded>(BTreeMap<usize, GpuResource<T, Uploaded>>);

struct GpuResource<T, Uploaded> {
    original: Weak<T>,
    uploaded: Uploaded,
    bytes: u64,
}

impl<T, Uploaded: Clone> ResourceCache<T, Uploaded> {
    fn get(&mut self, original: &Arc<T>, upload: impl FnOnce() -> (Uploaded, u64), total: &mut u64) -> Uploaded {
        let entry = self.0.entry(Arc::as_ptr(original).addr()).or_insert_with(|| {
            let (uploaded, bytes) = upload();
            *total += bytes;
            GpuResource { original: Arc::downgrade(original), uploaded, bytes }
        });
        entry.uploaded.clone()
    }

    fn sweep(&mut self) {
        self.0.retain(|_, entry| entry.original.strong_count() > 0);
    }

    fn bytes(&self) -> u64 {
        self.0.values().map(|entry| entry.bytes).sum()
    }
}

impl Store {
    pub(super) fn new(gpu: &Gpu) -> Self {
        const WHITE: [u8; 4] = [255; 4];
        let blanks = [WHITE, WHITE, [128, 128, 255, 255], WHITE, WHITE]
            .map(|texel| upload(gpu, &Texture::new(UVec2::ONE, vec![texel])).0);
        Self { meshes: ResourceCache(BTreeMap::new()), textures: ResourceCache(BTreeMap::new()), blanks, uploaded: 0 }
    }

    /// Returns a mesh's vertex and index buffers, and uploads them if need be.
    pub(super) fn mesh(&mut self, gpu: &Gpu, mesh: &Arc<Mesh>) -> [wgpu::Buffer; 2] {
        let upload = || {
            let contents = [
                (bytemuck::cast_slice(mesh.vertices()), BufferUsages::VERTEX),
                (bytemuck::cast_slice(mesh.triangles()), BufferUsages::INDEX),
            ];
            // `create_buffer_init` would panic on a device that has been lost, or is out of memory.
            let buffers = contents.map(|(contents, usage): (&[u8], _)| {
                let buffer = gpu.buffer("mesh", contents.len(), usage | BufferUsages::COPY_DST);
                gpu.queue.write_buffer(&buffer, 0, contents);
                buffer
            });
            let bytes = buffers.iter().map(wgpu::Buffer::size).sum();
            (buffers, bytes)
        };
        self.meshes.get(mesh, upload, &mut self.uploaded)
    }

    /// A material's maps, in the order that `mesh.wgsl` binds them.
    pub(super) fn maps(
        &mut self,
        gpu: &Gpu,
        material: &Material,
        colour_map: &Option<Arc<Texture>>,
    ) -> [TextureView; MAPS] {
        let [surface, normal, emission, occlusion] = material.other_maps().map(|(map, _)| map);
        let maps = [colour_map, surface, normal, emission, occlusion];
        std::array::from_fn(|index| match maps[index] {
            Some(map) => self.textures.get(map, || upload(gpu, map), &mut self.uploaded),
            None => self.blanks[index].clone(),
        })
    }

    /// Frees the meshes and textures whose originals have been dropped.
    pub(super) fn sweep(&mut self) {
        self.meshes.sweep();
        self.textures.sweep();
    }

    pub(super) fn bytes(&self) -> u64 {
        self.meshes.bytes() + self.textures.bytes()
    }
}

fn upload(gpu: &Gpu, picture: &Texture) -> (TextureView, u64) {
    let descriptor = wgpu::TextureDescriptor {
        mip_level_count: picture.levels().len() as u32,
        ..crate::gpu::flat_texture(
            "map",
            picture.size(),
            wgpu::TextureFormat::Rgba8Unorm,
            wgpu::TextureUsages::TEXTURE_BINDING,
        )
    };
    let bytes = Vec::from_iter(picture.levels().iter().map(|(_, texels)| texels.as_flattened())).concat();
    let texture = gpu.device.create_texture_with_data(&gpu.queue, &descriptor, Default::default(), &bytes);
    (texture.create_view(&Default::default()), bytes.len() as u64)
}
