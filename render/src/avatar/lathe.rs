//! Builds the splats of a surface of revolution from its profile, as a lathe would.

use std::f32::consts::TAU;

use enfilade_messages::id::ContentHash;
use enfilade_messages::splat::{CHUNK_SPLATS, Chunk, PackedSplat, Splat, SplatCloud};
use glam::{Mat3, Quat, Vec3};

/// A horizontal ellipse: its height, the Z of its centre, its half width and its half depth.
pub(super) type Ring = [f32; 4];

/// Covers the smooth surface through some rings, from the top down, with splats about `spacing` apart. `paint` gives
/// the colour at a point, and the lighting is baked in.
pub(super) fn revolve(rings: &[Ring], spacing: f32, paint: impl Fn(Vec3) -> Vec3) -> Vec<Splat> {
    const NUDGE: f32 = 0.01;
    let end = (rings.len() - 1) as f32;
    let at = |along: f32, angle: f32| {
        let [y, z, half_width, half_depth] = ring_at(rings, along.clamp(0.0, end));
        Vec3::new(half_width * angle.sin(), y, z + half_depth * angle.cos())
    };
    let mut splats = Vec::new();
    let mut along = NUDGE;
    let mut row = 0.0;
    while along < end {
        let [.., half_width, half_depth] = ring_at(rings, along);
        let count = (TAU * (half_width + half_depth) / 2.0 / spacing).ceil().max(3.0);
        let mut steepest = spacing;
        for angle in (0..count as u32).map(|index| TAU * (index as f32 + row % 2.0 / 2.0) / count) {
            let round = (at(along, angle + NUDGE) - at(along, angle - NUDGE)) / (2.0 * NUDGE) * TAU / count;
            let down = (at(along + NUDGE, angle) - at(along - NUDGE, angle)) / (2.0 * NUDGE);
            let position = at(along, angle);
            let normal = down.cross(round).normalize_or(Vec3::Y);
            let across = round.normalize_or(Vec3::X);
            let light = 0.74 + 0.3 * normal.dot(Vec3::new(0.3, 0.75, 0.5)) + 0.1 * normal.z.abs();
            splats.push(Splat {
                position,
                scale: Vec3::new(0.75 * round.length().max(spacing / 4.0), 0.75 * spacing, 0.1 * spacing),
                rotation: Quat::from_mat3(&Mat3::from_cols(across, normal.cross(across), normal)).normalize(),
                opacity: 1.0,
                dc: Splat::dc_of(paint(position) * light),
            });
            steepest = steepest.max(down.length());
        }
        along += (spacing / steepest).min(0.5);
        row += 1.0;
    }
    splats
}

/// Interpolates a ring on the Catmull-Rom spline through `rings`.
fn ring_at(rings: &[Ring], along: f32) -> Ring {
    let index = along as usize;
    let t = along.fract();
    let [a, b, c, d] = [index.saturating_sub(1), index, index + 1, index + 2].map(|i| rings[i.min(rings.len() - 1)]);
    std::array::from_fn(|i| {
        let a = a[i];
        let b = b[i];
        let c = c[i];
        let d = d[i];
        b + 0.5 * t * (c - a + t * (2.0 * a - 5.0 * b + 4.0 * c - d + t * (3.0 * (b - c) + d - a)))
    })
}

/// Packs splats whose neighbours in the list are neighbours in space.
pub(super) fn pack(splats: &[Splat], hash: ContentHash) -> SplatCloud {
    let mut cloud = SplatCloud { hash, ..SplatCloud::default() };
    for run in splats.chunks(CHUNK_SPLATS) {
        let positions = run.iter().map(|splat| splat.position);
        let min = positions.clone().fold(Vec3::INFINITY, Vec3::min);
        let size = positions.fold(min, Vec3::max) - min;
        let first = cloud.splats.len();
        let mut chunk = Chunk { min, size, first: first as u32, count: run.len() as u32, greatest_scale: 0.0 };
        let packed = run.iter().map(|splat| PackedSplat::new(splat, &[], &mut []).at(chunk.quantise(splat.position)));
        cloud.splats.extend(packed);
        chunk.greatest_scale = cloud.splats[first..].iter().map(PackedSplat::greatest_scale).fold(0.0, f32::max);
        cloud.chunks.push(chunk);
    }
    SplatCloud { parts: vec![cloud.chunks.len() as u32], ..cloud }
}
