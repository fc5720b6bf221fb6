//! The doorway tests of [`portal_views`](crate::portal_views), for sixteen splats or rays at a time.

use fearless_simd::prelude::*;

use super::lanes::{Floats, Vec3x16, Words};
use crate::portal_views::{LEAST_EYE_DEPTH, PortalViews, SILL};

/// The SIMD form of [`PortalViews::reach`].
#[inline(always)]
pub(super) fn reach<S: Simd>(portal_views: &PortalViews, view: u32, centres: Vec3x16<S>) -> Words<S> {
    let simd = centres.x.simd;
    let none = Words::splat(simd, 0);
    let level = Floats::splat(simd, 0.0);
    let mut views = Words::splat(simd, 1 << view);
    let mut kept = !none;
    for (far_view, portal) in
        portal_views.portals().filter(|(far_view, portal)| *far_view == view || portal.parent == view)
    {
        let at = centres.transformed(&portal.rows);
        let is_in_opening = at.x.abs().simd_lt(1.0) & at.y.simd_ge(SILL) & at.y.simd_lt(1.0);
        if far_view == view {
            kept = at.z.simd_lt(is_in_opening.select(level - portal.far_plug_depth, level)).select(kept, none);
        } else {
            let is_in_front = at.z.simd_ge(is_in_opening.select(level + portal.near_plug_depth, level));
            views |= is_in_front.select(none | portal.far_views, none);
        }
    }
    views & kept
}

/// The bit of the view that each ray ends in, as [`PortalViews::view_along`] numbers it.
#[inline(always)]
pub(super) fn bits_along<S: Simd>(portal_views: &PortalViews, rays: Vec3x16<S>) -> Words<S> {
    let simd = rays.x.simd;
    let mut bits = Words::splat(simd, 1);
    let mut travelled = Floats::splat(simd, 0.0);
    // A doorway comes after the one that it is seen through, so one pass over the views follows every ray to its end.
    for view in 0..portal_views.portals().count() as u32 {
        let is_here = bits.simd_eq(1 << view);
        let entered = travelled;
        let mut nearest = Floats::splat(simd, f32::INFINITY);
        for (far_view, portal) in portal_views.portals().filter(|(_, portal)| portal.parent == view) {
            let heading = rays.turned(&portal.rows);
            let [x, y, z] = portal.rows;
            let distance = -z.w.max(LEAST_EYE_DEPTH as f32) / heading.z;
            let aside = heading.x.mul_add(distance, x.w).abs().max(heading.y.mul_add(distance, y.w).abs());
            let is_hit = is_here & distance.simd_gt(entered) & distance.simd_lt(nearest) & aside.simd_le(1.0);
            nearest = is_hit.select(distance, nearest);
            travelled = is_hit.select(distance, travelled);
            bits = is_hit.select(Words::splat(simd, 1 << far_view), bits);
        }
    }
    bits
}
