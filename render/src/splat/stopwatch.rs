//! Times the splat pass on the device. The answer comes a frame or two later, and nothing waits for it.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use wgpu::BufferUsages;

use crate::Gpu;

pub(super) struct Stopwatch {
    queries: wgpu::QuerySet,
    resolved: wgpu::Buffer,
    readback: wgpu::Buffer,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    /// Whether a time is being read back. Frames go untimed meanwhile.
    is_reading: bool,
    latest: Option<Duration>,
}

impl Stopwatch {
    /// Returns `None` if the device has no timestamps.
    pub(super) fn new(gpu: &Gpu) -> Option<Self> {
        let descriptor = wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count: 2 };
        gpu.device.features().contains(wgpu::Features::TIMESTAMP_QUERY).then(|| Self {
            queries: gpu.device.create_query_set(&descriptor),
            resolved: gpu.buffer("timestamps", 16, BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC),
            readback: gpu.buffer("timestamps", 16, BufferUsages::MAP_READ | BufferUsages::COPY_DST),
            state: Arc::default(),
        })
    }

    pub(super) fn start(&self) -> wgpu::ComputePassTimestampWrites<'_> {
        wgpu::ComputePassTimestampWrites {
            query_set: &self.queries,
            beginning_of_pass_write_index: Some(0),
            end_of_pass_write_index: None,
        }
    }

    pub(super) fn stop(&self) -> wgpu::RenderPassTimestampWrites<'_> {
        wgpu::RenderPassTimestampWrites {
            query_set: &self.queries,
            beginning_of_pass_write_index: None,
            end_of_pass_write_index: Some(1),
        }
    }

    /// Submits a frame that has been started and stopped.
    pub(super) fn submit(&mut self, gpu: &Gpu, mut encoder: wgpu::CommandEncoder) {
        if !std::mem::replace(&mut lock(&self.state).is_reading, true) {
            encoder.resolve_query_set(&self.queries, 0..2, &self.resolved, 0);
            encoder.copy_buffer_to_buffer(&self.resolved, 0, &self.readback, 0, 16);
            let readback = self.readback.clone();
            let state = self.state.clone();
            let nanos = gpu.queue.get_timestamp_period();
            encoder.map_buffer_on_submit(&self.readback, wgpu::MapMode::Read, .., move |mapped| {
                let Some(bytes) = mapped.ok().and_then(|()| readback.get_mapped_range(..16).ok()) else { return };
                let [start, stop]: [u64; 2] = bytemuck::pod_read_unaligned(&bytes);
                drop(bytes);
                readback.unmap();
                // Metal sometimes leaves a timestamp at zero.
                let ticks = stop.checked_sub(start).filter(|&ticks| start > 0 && ticks > 0);
                let latest = ticks.map(|ticks| Duration::from_nanos((ticks as f32 * nanos) as u64));
                *lock(&state) = State { is_reading: false, latest };
            });
        }
        gpu.queue.submit([encoder.finish()]);
    }

    pub(super) fn take(&mut self) -> Option<Duration> {
        lock(&self.state).latest.take()
    }
}

fn lock(state: &Mutex<State>) -> std::sync::MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}
