//! Frustum culling of splat extents, and their magnification on screen for choosing a level of detail.

use enfilade_messages::splat::Extent;
use glam::{Affine3A, DVec3, Mat3A, Vec2, Vec3, Vec3Swizzles, Vec4, Vec4Swizzles};

use crate::portal_views::{PortalViews, Scissor, view_of};
use crate::{Frame, Instance};

/// How many standard deviations out the most opaque splat still shows.
const REACH_SIGMAS: f32 = 3.75;
/// The distance that the screen filter adds to a splat's reach, in pixels.
const REACH_PIXELS: f32 = 2.5;

/// A splat beside the eye is stretched right across the picture if it is nearer than about this many of its standard
/// deviations.
const CLEARANCE_SIGMAS: f32 = 7.0;
/// The factor by which a node that may have such a splat is more urgent, so that it is refined before all others.
const INTRUSION: f32 = 1e6;

/// The view of one instance, for extents that are measured from one origin.
pub(super) struct Frustum {
    camera_from_cloud: Affine3A,
    /// The absolute values of that matrix, which map a box's half-size to the half-size of its bounding box.
    magnitudes: Mat3A,
    eye: Vec3,
    near: f32,
    focal: f32,
    pub scissor: Scissor,
    /// The plane of the doorway that the cloud is seen through.
    threshold: Option<Vec4>,
    /// The slopes of the scissor's edges.
    least: Vec2,
    most: Vec2,
    /// How far to the side a splat of unit size can reach, given the stretch that projection adds.
    spread: Vec2,
}

impl Frustum {
    /// Returns `None` if the instance is beyond a doorway that is out of the picture.
    pub(super) fn new(frame: &Frame, portal_views: &PortalViews, instance: &Instance, origin: DVec3) -> Option<Self> {
        let camera = &frame.camera;
        let scissor = Scissor::of(frame, instance.seen_through)?;
        let exact = instance.camera_from(origin, camera);
        let camera_from_cloud = exact.as_affine3a();
        let stretch = (0..3).map(|axis| camera_from_cloud.matrix3.col(axis).length()).fold(0.0, f32::max);
        Some(Self {
            camera_from_cloud,
            magnitudes: camera_from_cloud.matrix3.abs(),
            eye: exact.inverse().translation.as_vec3(),
            near: camera.near,
            focal: camera.focal.max_element(),
            scissor,
            threshold: portal_views.threshold(view_of(instance.seen_through)),
            least: (scissor.least - camera.centre - REACH_PIXELS) / camera.focal,
            most: (scissor.most - camera.centre + REACH_PIXELS) / camera.focal,
            spread: camera.slope_limit().map(|slope| slope.hypot(1.0)) * stretch * REACH_SIGMAS,
        })
    }

    /// The depth of an extent's middle, if any of its splats could touch the picture.
    pub(super) fn depth_of(&self, &Extent { min, max, greatest_scale }: &Extent) -> Option<f32> {
        let centre = self.camera_from_cloud.transform_point3(min.midpoint(max));
        let half = self.magnitudes * ((max - min) * 0.5);
        let slack = |slope: Vec2| half.xy() + slope.abs() * half.z + self.spread * greatest_scale;
        let is_past = |plane: Vec4| plane.dot(centre.extend(1.0)) < plane.xyz().abs().dot(half);
        let is_in_view = centre.z + half.z > self.near
            && self.threshold.is_none_or(is_past)
            && (centre.xy() - self.most * centre.z).cmple(slack(self.most)).all()
            && (self.least * centre.z - centre.xy()).cmple(slack(self.least)).all();
        is_in_view.then_some(centre.z)
    }

    /// How many pixels a unit of area covers on the near side of an extent. The measure uses distance rather than
    /// depth, so that turning on the spot changes no level.
    pub(super) fn magnification(&self, extent: &Extent) -> f32 {
        let nearest = self.eye.distance_squared(self.eye.max(extent.min).min(extent.max));
        let middle = self.eye.distance_squared(extent.min.midpoint(extent.max));
        let may_intrude = nearest < (CLEARANCE_SIGMAS * extent.greatest_scale).powi(2);
        let distance_squared =
            if may_intrude { (nearest + middle * 1e-9) / INTRUSION } else { nearest + middle / 64.0 };
        self.focal * self.focal / distance_squared
    }
}
