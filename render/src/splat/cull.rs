//! Chooses the chunks that may show, and gives their splats slots.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use enfilade_messages::splat::Chunk;
use glam::{Affine3A, Vec2, Vec3Swizzles, Vec4, Vec4Swizzles};

use super::Pool;
use crate::sight::{Sight, Window, view_of};
use crate::{Frame, Instance};

/// How many standard deviations out the most opaque splat still shows.
const REACH_SIGMAS: f32 = 3.75;
/// What the screen filter adds to that, in pixels.
const REACH_PIXELS: f32 = 2.5;

/// A chunk that may show. `project.wgsl` reads the same layout.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Entry {
    /// Its index in its page.
    chunk: u32,
    first_slot: u32,
}

/// The entries from one page of one instance, which are one dispatch.
pub(super) struct Run {
    pub instance: usize,
    pub page: usize,
    pub entries: Range<u32>,
    pub window: Window,
}

/// All that may show in a frame.
#[derive(Default)]
pub(super) struct Visible {
    pub entries: Vec<Entry>,
    pub runs: Vec<Run>,
    pub slots: u32,
    /// How many splats the frame has, in view or not.
    pub total: u64,
}

impl Visible {
    /// Starts afresh. If more than `max_slots` splats are in view, the furthest are left out.
    pub(super) fn gather(&mut self, pool: &Pool, frame: &Frame, sight: &Sight, max_slots: u32) {
        self.total = frame.instances.iter().map(|instance| instance.cloud.splats.len() as u64).sum();
        let far = if self.total > max_slots.into() { far_limit(frame, sight, max_slots) } else { f32::INFINITY };
        self.entries.clear();
        self.runs.clear();
        self.slots = 0;
        for (index, instance) in frame.instances.iter().enumerate() {
            let Some(frustum) = Frustum::new(frame, sight, instance) else { continue };
            for (page, contents) in pool.pages(&instance.cloud).unwrap_or_default().iter().enumerate() {
                let start = self.entries.len() as u32;
                for (chunk, contents) in (0..).zip(&instance.cloud.chunks[contents.chunks.clone()]) {
                    if frustum.depth_of(contents).is_some_and(|depth| depth < far) {
                        self.entries.push(Entry { chunk, first_slot: self.slots });
                        self.slots += contents.count;
                    }
                }
                let entries = start..self.entries.len() as u32;
                self.runs.extend((!entries.is_empty()).then_some(Run {
                    instance: index,
                    page,
                    entries,
                    window: frustum.window,
                }));
            }
        }
    }
}

/// The depth within which the chunks in view have no more than `max_slots` splats.
fn far_limit(frame: &Frame, sight: &Sight, max_slots: u32) -> f32 {
    let mut chunks = Vec::new();
    for instance in &frame.instances {
        let Some(frustum) = Frustum::new(frame, sight, instance) else { continue };
        chunks.extend(instance.cloud.chunks.iter().filter_map(|chunk| Some((frustum.depth_of(chunk)?, chunk.count))));
    }
    chunks.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let mut slots = 0;
    let first_left_out = chunks.into_iter().find(|(_, count)| {
        slots += count;
        slots > max_slots
    });
    first_left_out.map_or(f32::INFINITY, |(depth, _)| depth)
}

struct Frustum {
    camera_from_cloud: Affine3A,
    near: f32,
    window: Window,
    /// The plane of the doorway that the cloud is seen through.
    threshold: Option<Vec4>,
    /// The slopes of the window's edges.
    least: Vec2,
    most: Vec2,
    /// How far to the side a splat of unit size can be felt, given the stretch that projection adds.
    spread: Vec2,
}

impl Frustum {
    /// None if the instance is beyond a doorway that is out of the picture.
    fn new(frame: &Frame, sight: &Sight, instance: &Instance) -> Option<Self> {
        let (camera, window) = (&frame.camera, Window::of(frame, instance.beyond)?);
        let camera_from_cloud = instance.camera_from_cloud(camera).as_affine3a();
        let stretch = (0..3).map(|axis| camera_from_cloud.matrix3.col(axis).length()).fold(0.0, f32::max);
        Some(Self {
            camera_from_cloud,
            near: camera.near,
            window,
            threshold: sight.threshold(view_of(instance.beyond)),
            least: (window.least - camera.centre - REACH_PIXELS) / camera.focal,
            most: (window.most - camera.centre + REACH_PIXELS) / camera.focal,
            spread: camera.slope_limit().map(|slope| slope.hypot(1.0)) * stretch * REACH_SIGMAS,
        })
    }

    /// The depth of a chunk's middle, if any of its splats could touch the picture.
    fn depth_of(&self, chunk: &Chunk) -> Option<f32> {
        let centre = self.camera_from_cloud.transform_point3(chunk.centre());
        let half = self.camera_from_cloud.matrix3.abs() * (chunk.size * 0.5);
        let slack = |slope: Vec2| half.xy() + slope.abs() * half.z + self.spread * chunk.greatest_scale;
        let is_past = |plane: Vec4| plane.dot(centre.extend(1.0)) < plane.xyz().abs().dot(half);
        let is_in_view = centre.z + half.z > self.near
            && self.threshold.is_none_or(is_past)
            && (centre.xy() - self.most * centre.z).cmple(slack(self.most)).all()
            && (self.least * centre.z - centre.xy()).cmple(slack(self.least)).all();
        is_in_view.then_some(centre.z)
    }
}
