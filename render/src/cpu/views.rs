//! The model of [`portal_views`](crate::portal_views), sixteen splats or rays at a time.

use fearless_simd::prelude::*;

use super::lanes::{Floats, Vec3x16, Words};
use crate::portal_views::{LEAST_EYE_DEPTH, PortalViews, SILL};

/// As [`PortalViews::reach`].
#[inline(always)]
pub(super) fn reach<S: Simd>(portal_views: &PortalViews, view: u32, centres: Vec3x16<S>) -> Words<S> {
    let simd = centres.x.simd;
    let none = Words::splat(simd, 0);
    let level = Floats::splat(simd, 0.0);
    let mut views = Words::splat(simd, 1 << view);
    let mut kept = !none;
    for (beyond, portal) in portal_views.portals().filter(|(beyond, portal)| *beyond == view || portal.parent == view) {
        let at = centres.transformed(&portal.rows);
        let is_leaf = at.x.abs().simd_lt(1.0) & at.y.simd_ge(SILL) & at.y.simd_lt(1.0);
        if beyond == view {
            kept = at.z.simd_lt(is_leaf.select(level - portal.far_plug_depth, level)).select(kept, none);
        } else {
            views |=
                at.z.simd_ge(is_leaf.select(level + portal.near_plug_depth, level)).select(none | portal.beyond, none);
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
        for (beyond, portal) in portal_views.portals().filter(|(_, portal)| portal.parent == view) {
            let heading = rays.turned(&portal.rows);
            let [x, y, z] = portal.rows;
            let distance = -z.w.max(LEAST_EYE_DEPTH as f32) / heading.z;
            let aside = heading.x.mul_add(distance, x.w).abs().max(heading.y.mul_add(distance, y.w).abs());
            let is_hit = is_here & distance.simd_gt(entered) & distance.simd_lt(nearest) & aside.simd_le(1.0);
            nearest = is_hit.select(distance, nearest);
            travelled = is_hit.select(distance, travelled);
            bits = is_hit.select(Words::splat(simd, 1 << beyond), bits);
        }
    }
    bits
}
