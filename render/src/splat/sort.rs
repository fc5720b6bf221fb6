//! A stable radix sort of 24-bit keys in which no workgroup ever waits for another.
//!
//! Each of three passes counts its digit in every block, scans the counts, and scatters. Those are separate
//! dispatches, because nothing promises progress between workgroups: sorts that spin on a neighbour hang some GPUs
//! and silently misorder on others. The first pass also drops culled slots, so the order never depends on a race.

use wgpu::BufferUsages;
use wgpu::util::DeviceExt;

use super::COMMON;
use crate::Gpu;

/// These constants must match `sort.wgsl`.
const BLOCK: u32 = 2048;
const DIGITS: u32 = 256;
const PASSES: usize = 3;

pub(super) struct Sorter {
    count: wgpu::ComputePipeline,
    scan: wgpu::ComputePipeline,
    scatter: wgpu::ComputePipeline,
    /// Each pass's shift, and how many slots there are.
    settings: [wgpu::Buffer; PASSES],
    totals: wgpu::Buffer,
    draw_args: wgpu::Buffer,
    slot_buffers: SlotBuffers,
}

/// The buffers whose size follows the number of slots.
struct SlotBuffers {
    capacity: u32,
    keys: [wgpu::Buffer; 2],
    slots: [wgpu::Buffer; 2],
    counts: wgpu::Buffer,
}

impl SlotBuffers {
    fn new(gpu: &Gpu, capacity: u32) -> Self {
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        let words = |label, count: u32| gpu.buffer(label, 4 * count as usize, usage);
        Self {
            capacity,
            keys: ["keys"; 2].map(|label| words(label, capacity)),
            slots: ["order"; 2].map(|label| words(label, capacity)),
            counts: words("digit counts", DIGITS * capacity.div_ceil(BLOCK)),
        }
    }
}

impl Sorter {
    pub(super) fn new(gpu: &Gpu, capacity: u32) -> Self {
        let module = gpu.shader("sort", &[COMMON, include_str!("sort.wgsl")]);
        let usage = BufferUsages::STORAGE | BufferUsages::INDIRECT | BufferUsages::COPY_SRC;
        Self {
            count: gpu.compute(&module, "count"),
            scan: gpu.compute(&module, "scan"),
            scatter: gpu.compute(&module, "scatter"),
            settings: ["sort pass"; PASSES]
                .map(|label| gpu.buffer(label, 8, BufferUsages::UNIFORM | BufferUsages::COPY_DST)),
            totals: gpu.buffer("digit totals", 4 * DIGITS as usize, BufferUsages::STORAGE),
            draw_args: gpu.device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
                label: Some("draw_args"),
                contents: &[0; 24],
                usage,
            }),
            slot_buffers: SlotBuffers::new(gpu, capacity),
        }
    }

    pub(super) fn capacity(&self) -> u32 {
        self.slot_buffers.capacity
    }

    pub(super) fn resize(&mut self, gpu: &Gpu, capacity: u32) {
        self.slot_buffers = SlotBuffers::new(gpu, capacity);
    }

    pub(super) fn bytes(&self) -> u64 {
        self.slot_buffers
            .keys
            .iter()
            .chain(&self.slot_buffers.slots)
            .chain([&self.slot_buffers.counts])
            .map(wgpu::Buffer::size)
            .sum()
    }

    /// The buffer in which the caller puts each slot's key before sorting.
    pub(super) fn keys(&self) -> &wgpu::Buffer {
        &self.slot_buffers.keys[0]
    }

    /// After sorting, the slots that were not culled, by rising key.
    pub(super) fn order(&self) -> &wgpu::Buffer {
        &self.slot_buffers.slots[PASSES % 2]
    }

    /// After sorting, the keys of those slots.
    pub(super) fn sorted_keys(&self) -> &wgpu::Buffer {
        &self.slot_buffers.keys[PASSES % 2]
    }

    /// After sorting, the `DrawArgs` of `common.wgsl`.
    pub(super) fn draw_args(&self) -> &wgpu::Buffer {
        &self.draw_args
    }

    pub(super) fn sort(&self, gpu: &Gpu, pass: &mut wgpu::ComputePass<'_>, slots: u32) {
        let blocks = slots.div_ceil(BLOCK).max(1);
        for (index, settings) in self.settings.iter().enumerate() {
            gpu.queue.write_buffer(settings, 0, bytemuck::bytes_of(&[8 * index as u32, slots]));
            let SlotBuffers { keys, slots, counts, .. } = &self.slot_buffers;
            let from = index % 2;
            let to = 1 - index % 2;
            let buffers =
                [settings, &keys[from], counts, &self.totals, &self.draw_args, &slots[from], &keys[to], &slots[to]];
            let bound = |binding: u32| (binding, buffers[binding as usize].as_entire_binding());
            let layout = |pipeline: &wgpu::ComputePipeline| pipeline.get_bind_group_layout(0);
            for (pipeline, bindings, workgroups) in [
                (&self.count, gpu.bind(&layout(&self.count), [0, 1, 2, 4].map(bound)), blocks),
                (&self.scan, gpu.bind(&layout(&self.scan), [0, 2, 3].map(bound)), DIGITS),
                (&self.scatter, gpu.bind(&layout(&self.scatter), [0, 1, 2, 3, 4, 5, 6, 7].map(bound)), blocks),
            ] {
                pass.set_pipeline(pipeline);
                pass.set_bind_group(0, &bindings, &[]);
                pass.dispatch_workgroups(workgroups, 1, 1);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CULLED: u32 = u32::MAX;

    fn sorted_on_gpu(gpu: &Gpu, sorter: &Sorter, keys: &[u32]) -> Vec<u32> {
        gpu.queue.write_buffer(sorter.keys(), 0, bytemuck::cast_slice(keys));
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        sorter.sort(gpu, &mut encoder.begin_compute_pass(&Default::default()), keys.len() as u32);
        let readback = gpu.buffer("readback", 24 + 4 * keys.len(), BufferUsages::COPY_DST | BufferUsages::MAP_READ);
        encoder.copy_buffer_to_buffer(sorter.draw_args(), 0, &readback, 0, 24);
        encoder.copy_buffer_to_buffer(sorter.order(), 0, &readback, 24, 4 * keys.len() as u64);
        gpu.queue.submit([encoder.finish()]);
        let words: Vec<u32> = bytemuck::pod_collect_to_vec(&gpu.read(&readback).unwrap());
        words[6..][..words[5] as usize].to_vec()
    }

    #[test]
    fn it_agrees_with_a_stable_sort() {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
        let gpu = pollster::block_on(Gpu::open(&instance, None, None)).unwrap();
        let sorter = Sorter::new(&gpu, 1_200_000);
        let mut random = fastrand::Rng::with_seed(1);
        for count in [0, 1, 255, 257, 2047, 2048, 2049, 70_000, 1_200_000, 3] {
            for (distinct, culled_share) in [(1 << 24, 0.3), (1, 0.0), (300, 0.0), (5, 1.0)] {
                let mut key = || if random.f32() < culled_share { CULLED } else { random.u32(..distinct) };
                let keys: Vec<u32> = (0..count).map(|_| key()).collect();
                let mut expected: Vec<u32> = (0..count).filter(|&slot| keys[slot as usize] != CULLED).collect();
                expected.sort_by_key(|&slot| keys[slot as usize]);
                assert!(sorted_on_gpu(&gpu, &sorter, &keys) == expected, "{count} keys of {distinct} values");
            }
        }
    }
}
