//! Which space each pixel looks into, and so which splats may touch it.
//!
//! The camera's own space is view 0, and what lies beyond doorway `i` is view `i + 1`. A pixel belongs to the last view
//! that its ray gets into. A splat has a bit for each view whose pixels it may touch: its own, and those beyond any
//! doorway that it stands in front of. So all spaces share one sort and one draw, and a place that has been cut in two
//! at a door is drawn just as if it were whole. `portal_views.wgsl` and `cpu/views.rs` have the same model.

use bytemuck::{Pod, Zeroable};
use glam::{DAffine3, DVec2, DVec3, Vec2, Vec3, Vec3Swizzles, Vec4, Vec4Swizzles};

use crate::projection::rows_of;
use crate::{Camera, Doorway, Frame};

/// Drawn between two ticks, the eye may be a stride past a door that it has yet to cross. It counts as on the plane.
pub(crate) const LEAST_EYE_DEPTH: f64 = 1e-5;

/// What is lower than this in an opening, from −1 to 1, is its floor and no part of a leaf.
pub(crate) const SILL: f32 = -0.95;

/// A frame's doorways, in the camera's frame.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct PortalViews {
    portals: [Portal; Doorway::MOST],
    count: u32,
    _padding: [u32; 3],
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Portal {
    /// Those of the matrix from the camera's frame to the opening's.
    pub rows: [Vec4; 3],
    pub near_plug_depth: f32,
    pub far_plug_depth: f32,
    /// The view that it is in, and the bits of the views beyond it.
    pub parent: u32,
    pub beyond: u32,
}

/// The number of the view that lies beyond a doorway, or before any.
pub(crate) fn view_of(beyond: Option<usize>) -> u32 {
    beyond.map_or(0, |index| index as u32 + 1)
}

impl PortalViews {
    pub(crate) fn of(frame: &Frame) -> Self {
        let mut portal_views = Self { count: frame.doorways.len().min(Doorway::MOST) as u32, ..Self::default() };
        for (index, doorway) in frame.doorways.iter().enumerate().take(Doorway::MOST).rev() {
            let opening_from_camera = doorway.scene_from_opening.inverse() * frame.camera.scene_from_camera;
            let beyond = portal_views.portals[index].beyond | 1 << (index + 1);
            portal_views.portals[index] = Portal {
                rows: rows_of(opening_from_camera),
                near_plug_depth: doorway.door_plug_depths[0] as f32,
                far_plug_depth: doorway.door_plug_depths[1] as f32,
                parent: view_of(doorway.beyond.filter(|&parent| parent < index)),
                beyond,
            };
            doorway
                .beyond
                .into_iter()
                .filter(|&parent| parent < index)
                .for_each(|parent| portal_views.portals[parent].beyond |= beyond);
        }
        portal_views
    }

    /// Each with the view that lies beyond it.
    pub(crate) fn portals(&self) -> impl Iterator<Item = (u32, &Portal)> {
        (1..).zip(&self.portals[..self.count as usize])
    }

    /// The view that the ray along `direction` ends in.
    pub(crate) fn view_along(&self, direction: Vec3) -> u32 {
        let next = |&(view, travelled): &(u32, f32)| {
            let hits = self.portals().filter(|(_, portal)| portal.parent == view).filter_map(|(beyond, portal)| {
                let heading = Vec3::from(portal.rows.map(|row| row.xyz().dot(direction)));
                let eye = Vec3::from(portal.rows.map(|row| row.w));
                let distance = eye.z.max(LEAST_EYE_DEPTH as f32) / -heading.z;
                let is_inside = (eye.xy() + heading.xy() * distance).abs().max_element() <= 1.0;
                (distance > travelled && is_inside).then_some((beyond, distance))
            });
            hits.min_by(|a, b| a.1.total_cmp(&b.1))
        };
        std::iter::successors(Some((0, 0.0)), next).last().map_or(0, |(view, _)| view)
    }

    /// The views whose pixels a splat of `view` may touch, with its centre here.
    pub(crate) fn reach(&self, view: u32, centre: Vec3) -> u32 {
        // How far it is in front of the pane's plane, and whether it is where a leaf would be.
        let place = |portal: &Portal| {
            let at = Vec3::from(portal.rows.map(|row| row.dot(centre.extend(1.0))));
            (at.z, f32::from(at.x.abs() < 1.0 && (SILL..1.0).contains(&at.y)))
        };
        let is_past = |portal: &Portal| matches!(place(portal), (depth, leaf) if depth < -leaf * portal.far_plug_depth);
        let is_before =
            |portal: &Portal| matches!(place(portal), (depth, leaf) if depth >= leaf * portal.near_plug_depth);
        if self.portals().any(|(beyond, portal)| beyond == view && !is_past(portal)) {
            return 0;
        }
        let in_front = self.portals().filter(|(_, portal)| portal.parent == view && is_before(portal));
        in_front.fold(1_u32.checked_shl(view).unwrap_or(0), |views, (_, portal)| views | portal.beyond)
    }

    /// The plane that a view begins at, with its normal towards the camera.
    pub(crate) fn threshold(&self, view: u32) -> Option<Vec4> {
        self.portals().find(|(beyond, _)| *beyond == view).map(|(_, portal)| portal.rows[2])
    }
}

/// A box of pixels.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Scissor {
    pub least: Vec2,
    pub most: Vec2,
}

impl Scissor {
    /// The box round all that is seen through a doorway, or with none, the whole picture.
    pub(crate) fn of(frame: &Frame, beyond: Option<usize>) -> Option<Self> {
        let Some(index) = beyond else { return Some(Self { least: Vec2::ZERO, most: frame.camera.size.as_vec2() }) };
        let doorway = frame.doorways.get(index).filter(|_| index < Doorway::MOST)?;
        Self::of(frame, doorway.beyond.filter(|&parent| parent < index))?
            .narrowed(&frame.camera, doorway.scene_from_opening)
    }

    /// The part of it that an opening covers, if any.
    pub(crate) fn narrowed(self, camera: &Camera, scene_from_opening: DAffine3) -> Option<Self> {
        const NEAREST: f64 = LEAST_EYE_DEPTH / 100.0;
        let camera_from_opening = camera.scene_from_camera.inverse() * scene_from_opening;
        let eye = camera_from_opening.inverse().translation;
        let eye = eye.with_z(eye.z.max(LEAST_EYE_DEPTH));
        let corners = [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)]
            .map(|(x, y)| camera_from_opening.matrix3 * (DVec3::new(x, y, 0.0) - eye));
        let mut least = DVec2::INFINITY;
        let mut most = DVec2::NEG_INFINITY;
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
