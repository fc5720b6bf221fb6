//! The parameters for projecting one cloud, which are computed once for either back end, and the depth keys that order
//! splats.

use bytemuck::{Pod, Zeroable};
use enfilade_messages::splat::{Filter, sh_words};
use glam::{DAffine3, DMat4, Vec2, Vec3, Vec4};

use crate::Frame;
use crate::cut::DrawGroup;
use crate::portal_views::{Scissor, view_of};

/// The uniforms of one draw group. `project.wgsl` reads the same layout.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Projection {
    /// The rows of the transform from the cloud to the camera.
    pub camera_from_cloud: [Vec4; 3],
    /// The rows of the transform to the clip box. With no clip box they are zero, so every point is at its centre.
    pub clip_from_camera: [Vec4; 3],
    /// The camera's position, in the cloud's frame.
    pub eye: Vec3,
    pub near: f32,
    pub focal: Vec2,
    pub centre: Vec2,
    pub size: Vec2,
    pub slope_limit: Vec2,
    pub dilation: f32,
    pub antialiased: u32,
    pub sh_words: u32,
    pub view: u32,
    pub scissor: Scissor,
    /// The centre of the reveal in the camera's frame, and its radius, which is negative if there is none.
    pub reveal: Vec4,
    pub slope_kept: Vec2,
    /// On the GPU, where the entries of one dispatch begin.
    pub first_entry: u32,
    _padding: u32,
}

impl Projection {
    pub(crate) fn of(frame: &Frame, DrawGroup { instance, cloud, scissor }: &DrawGroup) -> Self {
        let camera = &frame.camera;
        let instance = &frame.instances[*instance];
        let camera_from_cloud = instance.camera_from(cloud.origin, camera);
        let clip_from_camera = instance.scene_from_clip.map(|clip| clip.inverse() * camera.scene_from_camera);
        let reveal = frame.reveal.map(|reveal| {
            camera.scene_from_camera.inverse().transform_point3(reveal.centre).as_vec3().extend(reveal.radius.max(0.0))
        });
        Self {
            camera_from_cloud: rows_of(camera_from_cloud),
            clip_from_camera: clip_from_camera.map(rows_of).unwrap_or_default(),
            eye: camera_from_cloud.inverse().translation.as_vec3(),
            near: camera.near,
            focal: camera.focal,
            centre: camera.centre,
            size: camera.size.as_vec2(),
            slope_limit: camera.slope_limit(),
            slope_kept: camera.slope_kept(cloud),
            dilation: cloud.filter.dilation(),
            antialiased: (cloud.filter == Filter::Antialiased).into(),
            sh_words: sh_words(cloud.sh_degree) as u32,
            view: view_of(instance.seen_through),
            scissor: *scissor,
            reveal: reveal.unwrap_or(Vec4::NEG_W),
            first_entry: 0,
            _padding: 0,
        }
    }
}

pub(crate) fn rows_of(affine: DAffine3) -> [Vec4; 3] {
    [0, 1, 2].map(|row| DMat4::from(affine).row(row).as_vec4())
}

/// A positive float's bits rise with it and are nearly its logarithm, so a depth key spans 32 octaves to 19 bits each.
pub(crate) const KEY_SHIFT: u32 = 4;
pub(crate) const LAST_KEY: u32 = 0x00ff_ffff;

/// The depth key of a mesh layer. The layer is in front of the splats whose keys are no less.
pub(crate) fn depth_key(depth: f32, near: f32) -> u32 {
    (depth.max(near).to_bits() - near.to_bits()) >> KEY_SHIFT
}

/// The depth that a key stands for.
pub(crate) fn depth_of_key(key: u32, near: f32) -> f32 {
    f32::from_bits((key << KEY_SHIFT) + near.to_bits())
}
