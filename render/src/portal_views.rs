//! Decides which space each pixel looks into through the doorways, and so which splats may touch the pixel.
//!
//! The camera's own space is view 0, and what lies beyond doorway `i` is view `i + 1`. A pixel belongs to the last view
//! that its ray gets into. A splat has a bit for each view whose pixels it may touch: its own, and those beyond any
//! doorway that it stands in front of. So all spaces share one sort and one draw, and a place that has been cut in two
//! at a door is drawn just as if it were whole. `portal_views.wgsl` and `cpu/views.rs` have the same model.

use bytemuck::{Pod, Zeroable};
use glam::{DAffine3, DVec2, DVec3, Vec2, Vec3, Vec3Swizzles, Vec4, Vec4Swizzles};

use crate::projection::rows_of;
use crate::{Camera, Doorway, Frame};

/// The least distance of the eye in front of a doorway. Between two ticks, the eye may be a step past a door that the
/// visitor has yet to cross, and then counts as on its plane.
pub(crate) const LEAST_EYE_DEPTH: f64 = 1e-5;

/// The height in an opening, from −1 to 1, below which splats are the floor and not part of a door plug.
pub(crate) const SILL: f32 = -0.95;

/// A frame's doorways, in the camera's frame.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct PortalViews {
    portals: [Portal; Doorway::MOST],
    count: u32,
    _padding: [u32; 3],
}

/// One doorway, in the camera's frame. `portal_views.wgsl` reads the same layout.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Portal {
    /// The rows of the matrix from the camera's frame to the opening's.
    pub rows: [Vec4; 3],
    /// How far from the plane the near space's splats in the opening are hidden.
    pub near_plug_depth: f32,
    /// How far from the plane the far space's splats in the opening are hidden.
    pub far_plug_depth: f32,
    /// The view that the doorway is in.
    pub parent: u32,
    /// A bit for each view that is seen through the doorway, directly or not.
    pub far_views: u32,
}

/// The number of the view beyond a doorway, or 0 for the camera's own space.
pub(crate) fn view_of(seen_through: Option<usize>) -> u32 {
    seen_through.map_or(0, |index| index as u32 + 1)
}

impl PortalViews {
    pub(crate) fn of(frame: &Frame) -> Self {
        let mut portal_views = Self { count: frame.doorways.len().min(Doorway::MOST) as u32, ..Self::default() };
        // A doorway comes after its parent, so in reverse order each one's far views are complete before its parent's.
        for (index, doorway) in frame.doorways.iter().enumerate().take(Doorway::MOST).rev() {
            let opening_from_camera = doorway.scene_from_opening.inverse() * frame.camera.scene_from_camera;
            let parent = doorway.seen_through.filter(|&parent| parent < index);
            let far_views = portal_views.portals[index].far_views | 1 << (index + 1);
            portal_views.portals[index] = Portal {
                rows: rows_of(opening_from_camera),
                near_plug_depth: doorway.door_plug_depths[0] as f32,
                far_plug_depth: doorway.door_plug_depths[1] as f32,
                parent: view_of(parent),
                far_views,
            };
            if let Some(parent) = parent {
                portal_views.portals[parent].far_views |= far_views;
            }
        }
        portal_views
    }

    /// Each doorway, with the number of the view beyond it.
    pub(crate) fn portals(&self) -> impl Iterator<Item = (u32, &Portal)> {
        (1..).zip(&self.portals[..self.count as usize])
    }

    /// The view that the ray along `direction` ends in.
    pub(crate) fn view_along(&self, direction: Vec3) -> u32 {
        let next = |&(view, travelled): &(u32, f32)| {
            let hits = self.portals().filter(|(_, portal)| portal.parent == view).filter_map(|(far_view, portal)| {
                let heading = Vec3::from(portal.rows.map(|row| row.xyz().dot(direction)));
                let eye = Vec3::from(portal.rows.map(|row| row.w));
                let distance = eye.z.max(LEAST_EYE_DEPTH as f32) / -heading.z;
                let is_inside = (eye.xy() + heading.xy() * distance).abs().max_element() <= 1.0;
                (distance > travelled && is_inside).then_some((far_view, distance))
            });
            hits.min_by(|a, b| a.1.total_cmp(&b.1))
        };
        std::iter::successors(Some((0, 0.0)), next).last().map_or(0, |(view, _)| view)
    }

    /// The bits of the views whose pixels a splat of `view` may touch, with its centre here.
    pub(crate) fn reach(&self, view: u32, centre: Vec3) -> u32 {
        // This gives the splat's distance in front of a doorway's plane, and 1 if it is within the opening, or else 0.
        let place = |portal: &Portal| {
            let at = Vec3::from(portal.rows.map(|row| row.dot(centre.extend(1.0))));
            (at.z, f32::from(at.x.abs() < 1.0 && (SILL..1.0).contains(&at.y)))
        };
        let is_past = |portal: &Portal| {
            let (depth, in_opening) = place(portal);
            depth < -in_opening * portal.far_plug_depth
        };
        let is_before = |portal: &Portal| {
            let (depth, in_opening) = place(portal);
            depth >= in_opening * portal.near_plug_depth
        };
        if self.portals().any(|(far_view, portal)| far_view == view && !is_past(portal)) {
            return 0;
        }
        let in_front = self.portals().filter(|(_, portal)| portal.parent == view && is_before(portal));
        in_front.fold(1_u32.checked_shl(view).unwrap_or(0), |views, (_, portal)| views | portal.far_views)
    }

    /// The plane that a view begins at, with its normal towards the camera.
    pub(crate) fn threshold(&self, view: u32) -> Option<Vec4> {
        self.portals().find(|(far_view, _)| *far_view == view).map(|(_, portal)| portal.rows[2])
    }
}

/// A rectangle of pixels.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Scissor {
    pub least: Vec2,
    pub most: Vec2,
}

impl Scissor {
    /// The rectangle round all that is seen through a doorway or, with `None`, the whole picture.
    pub(crate) fn of(frame: &Frame, seen_through: Option<usize>) -> Option<Self> {
        let Some(index) = seen_through else {
            return Some(Self { least: Vec2::ZERO, most: frame.camera.size.as_vec2() });
        };
        let doorway = frame.doorways.get(index).filter(|_| index < Doorway::MOST)?;
        Self::of(frame, doorway.seen_through.filter(|&parent| parent < index))?
            .narrowed(&frame.camera, doorway.scene_from_opening)
    }

    /// The part of this rectangle that an opening covers, if any.
    pub(crate) fn narrowed(self, camera: &Camera, scene_from_opening: DAffine3) -> Option<Self> {
        const NEAREST: f64 = LEAST_EYE_DEPTH / 100.0;
        let camera_from_opening = camera.scene_from_camera.inverse() * scene_from_opening;
        let eye = camera_from_opening.inverse().translation;
        let eye = eye.with_z(eye.z.max(LEAST_EYE_DEPTH));
        let corners = [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)]
            .map(|(x, y)| camera_from_opening.matrix3 * (DVec3::new(x, y, 0.0) - eye));
        let mut least = DVec2::INFINITY;
        let mut most = DVec2::NEG_INFINITY;
        // Each edge of the opening is clipped to just in front of the eye before it is projected.
        for (from, to) in (0..4).map(|index| (corners[index], corners[(index + 1) % 4])) {
            let is_cut = (from.z > NEAREST) != (to.z > NEAREST);
            let cut = is_cut.then(|| from.lerp(to, (NEAREST - from.z) / (to.z - from.z)).with_z(NEAREST));
            for point in cut.into_iter().chain((from.z > NEAREST).then_some(from)) {
                let pixel = camera.focal.as_dvec2() * point.xy() / point.z + camera.centre.as_dvec2();
                least = least.min(pixel);
                most = most.max(pixel);
            }
        }
        let scissor = Self { least: self.least.max(least.as_vec2()), most: self.most.min(most.as_vec2()) };
        scissor.least.cmplt(scissor.most).all().then_some(scissor)
    }
}
