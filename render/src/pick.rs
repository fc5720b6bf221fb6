//! Picking: finds where a ray from the camera meets the splats that are drawn.

use enfilade_messages::geometry::Bounds;
use enfilade_messages::place::Place;
use enfilade_messages::splat::Splat;
use glam::{DVec3, Vec3};

use crate::portal_views::{PortalViews, view_of};
use crate::{Frame, Instance};

/// The least angular size that a splat is given, in radians, so that a ray can hit a cloud of points.
const LEAST_SPREAD: f32 = 0.002;
/// Splats whose total opacity along a ray is less than this are a haze, and not a surface.
const LEAST_COVER: f32 = 0.2;
const FURTHEST: f64 = 1e7;
const FURTHEST_SOLID: f64 = 500.0;

#[doc(hidden)]
impl Frame {
    /// The point along a ray from the camera at which the splats reach half of their total opacity. Only the coarsest
    /// level of a streamed capture is tested.
    pub fn pick(&self, direction: DVec3) -> Option<DVec3> {
        let portal_views = PortalViews::of(self);
        let direction = direction.try_normalize()?;
        let mut hits =
            Vec::from_iter(self.instances.iter().flat_map(|instance| self.hits(instance, &portal_views, direction)));
        hits.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut cover = 0.0;
        for (_, alpha) in &mut hits {
            cover += (1.0 - cover) * *alpha;
            *alpha = cover;
        }
        let (distance, _) = hits.iter().find(|(_, so_far)| cover >= LEAST_COVER && *so_far >= cover / 2.0)?;
        Some(self.camera.scene_from_camera.translation + direction * *distance)
    }

    /// Like [`Self::pick`], but falls back on the colliders of the `place` that the camera is in.
    pub fn touch(&self, place: &Place, direction: DVec3) -> Option<DVec3> {
        let eye = self.camera.scene_from_camera.translation;
        let far = eye + direction.normalize_or_zero() * FURTHEST_SOLID;
        self.pick(direction)
            .or_else(|| place.obstruction(eye, far).filter(|&share| share > 0.0).map(|share| eye.lerp(far, share)))
    }

    /// The distance to each of an instance's splats that the ray meets, with the splat's opacity there.
    fn hits(&self, instance: &Instance, portal_views: &PortalViews, direction: DVec3) -> Vec<(f64, f32)> {
        let Some(cloud) = instance.lod_tree.clouds().next() else { return Vec::new() };
        let camera_from_own = instance.camera_from(cloud.origin, &self.camera);
        let ahead = self.camera.scene_from_camera.inverse().transform_vector3(direction);
        let eye = camera_from_own.inverse().translation;
        let way = camera_from_own.inverse().transform_vector3(ahead);
        let clip_from_camera = instance.scene_from_clip.map(|clip| clip.inverse() * self.camera.scene_from_camera);
        let view = portal_views.view_along(ahead.as_vec3());
        let is_drawn = |splat: &Splat| {
            let centre = camera_from_own.transform_point3(splat.position.as_dvec3());
            centre.z > self.camera.near.into()
                && portal_views.reach(view_of(instance.seen_through), centre.as_vec3()) >> view & 1 == 1
                && clip_from_camera.is_none_or(|clip| clip.transform_point3(centre).abs().max_element() <= 1.0)
        };
        let chunks = cloud.chunks.iter().filter(|chunk| {
            let reach = 3.0 * (chunk.greatest_scale + LEAST_SPREAD * chunk.centre().distance(eye.as_vec3()));
            let min = (chunk.min - reach).as_dvec3();
            let max = (chunk.min + chunk.size + reach).as_dvec3();
            Bounds { min, max }.meets(eye, eye + way * FURTHEST)
        });
        let splats = chunks.flat_map(|chunk| cloud.unpack(chunk));
        splats.filter_map(|splat| peak(&splat, eye.as_vec3(), way.as_vec3()).filter(|_| is_drawn(&splat))).collect()
    }
}

/// The distance along a ray at which a splat is densest, and its opacity there, unless that is negligible.
fn peak(splat: &Splat, eye: Vec3, way: Vec3) -> Option<(f64, f32)> {
    let scale = splat.scale.max(Vec3::splat(LEAST_SPREAD * splat.position.distance(eye)));
    let [from, way] = [eye - splat.position, way].map(|vector| splat.rotation.inverse() * vector / scale);
    let along = -from.dot(way) / way.length_squared();
    let alpha = (splat.opacity * (-0.5 * (from + way * along).length_squared()).exp()).min(0.99);
    (along > 0.0 && alpha > 0.01).then_some((along.into(), alpha))
}
