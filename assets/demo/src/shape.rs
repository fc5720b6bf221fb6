//! Covers shapes with splats. `spacing` is always the distance between neighbouring ones, in metres.

use std::f32::consts::{PI, TAU};

use enfilade_messages::maths::PortableMaths;
use glam::{Quat, Vec2, Vec3, vec2};

use super::finish::Finish;
use super::scene::{Scene, Surfel, bearing, series};

/// A splat's standard deviation, as a share of the distance to the next.
pub(crate) const OVERLAP: f32 = 0.7;

impl Scene {
    /// A rectangle that faces along `u × v`.
    pub(crate) fn panel(&mut self, corner: Vec3, u: Vec3, v: Vec3, spacing: f32, finish: Finish) {
        let along = u.normalize();
        let across = v.normalize();
        // A long thin rectangle gets long thin splats.
        let spacing_beside = |other: Vec3| if other.length() < 1.5 * spacing { 2.0 * spacing } else { spacing };
        let rows = strips(v.length(), spacing_beside(u));
        for (s, width) in strips(u.length(), spacing_beside(v)) {
            self.surfels.extend(rows.iter().map(|&(t, height)| {
                let position = corner + along * s + across * t;
                let radius = vec2(width, height) * OVERLAP;
                Surfel { position, pattern_position: position, normal: along.cross(across), along, radius, finish }
            }));
        }
    }

    /// A level rectangle that faces up, between two corners in X and Z.
    pub(crate) fn floor(&mut self, min: [f32; 2], max: [f32; 2], y: f32, spacing: f32, finish: Finish) {
        let size = Vec2::from(max) - Vec2::from(min);
        self.panel(Vec3::new(min[0], y, min[1]), Vec3::Z * size.y, Vec3::X * size.x, spacing, finish);
    }

    /// An upright rectangle that faces +Z, between two corners in X and Y.
    pub(crate) fn wall(&mut self, min: [f32; 2], max: [f32; 2], z: f32, spacing: f32, finish: Finish) {
        let size = Vec2::from(max) - Vec2::from(min);
        self.panel(Vec2::from(min).extend(z), Vec3::X * size.x, Vec3::Y * size.y, spacing, finish);
    }

    /// A box between two corners.
    pub(crate) fn block(&mut self, one: Vec3, other: Vec3, spacing: f32, finish: Finish) {
        let min = one.min(other);
        let size = (other - one).abs();
        for axis in 0..3 {
            let [depth, u, v] = [0, 1, 2].map(|turn| Vec3::AXES[(axis + turn) % 3] * size);
            self.panel(min + depth, u, v, spacing, finish);
            if axis != 1 || min.y != 0.0 {
                self.panel(min, v, u, spacing, finish);
            }
        }
    }

    /// The surface that an outline leaves as `place` carries its points from 0 to 1. It faces along the product of
    /// that motion and the outline's own direction. `spacing` is along the motion, then along the outline.
    pub(crate) fn sweep(
        &mut self,
        outline: &[[f32; 2]],
        spacing: Vec2,
        finish: Finish,
        place: impl Fn(f32, Vec2) -> Vec3,
    ) {
        for &[from, to] in outline.array_windows() {
            let from = Vec2::from(from);
            let run = Vec2::from(to) - from;
            for (middle, width) in strips(run.length(), spacing.y) {
                let point = from + run.normalize() * middle;
                let rise = run.normalize() * width;
                let count = (path_length(|t| place(t, point)) / spacing.x).ceil().max(6.0);
                let mut last = place(0.0, point);
                for t in series(1.0 / count, 1.0 / count, count as u32) {
                    let next = place(t, point);
                    let [below, above] = [-0.5, 0.5].map(|side| place(t - 0.5 / count, point + rise * side));
                    self.patch(below.midpoint(above), next - last, above - below, finish);
                    last = next;
                }
            }
        }
    }

    /// One splat that covers a parallelogram.
    pub(crate) fn patch(&mut self, position: Vec3, u: Vec3, v: Vec3, finish: Finish) {
        let Some(normal) = u.cross(v).try_normalize() else { return };
        let (long, short) = if u.length_squared() > v.length_squared() { (u, v) } else { (v, u) };
        let along = long.normalize();
        let radius = vec2(vec2(long.length(), short.dot(along)).length(), short.cross(along).length()) * OVERLAP;
        self.surfels.push(Surfel { position, pattern_position: position, normal, along, radius, finish });
    }

    /// An outline of radii and heights, turned about the upright through `foot`. Where it climbs, it faces out.
    pub(crate) fn turned(&mut self, foot: Vec3, outline: &[[f32; 2]], spacing: f32, finish: Finish) {
        let place = |t: f32, point: Vec2| foot + bearing(360.0 * t) * point.x + Vec3::Y * point.y;
        self.sweep(outline, vec2(spacing, 1.6 * spacing), finish, place);
    }

    /// An outline of depths and heights, run along X to `half_length` either way. Where it climbs, it faces +Z.
    pub(crate) fn moulding(&mut self, half_length: f32, outline: &[[f32; 2]], spacing: f32, finish: Finish) {
        let place = |t: f32, point: Vec2| Vec3::new((2.0 * t - 1.0) * half_length, point.y, point.x);
        self.sweep(outline, vec2(1.6 * spacing, spacing), finish, place);
    }

    /// A ball whose surface is `swell`'s offset from its centre, in each direction.
    pub(crate) fn lump(&mut self, centre: Vec3, spacing: f32, finish: Finish, swell: impl Fn(Vec3) -> Vec3) {
        let point = |t: f32, climb: f32| {
            let (sin, cos) = (climb * PI).portable_sin_cos();
            centre + swell(bearing(360.0 * t) * sin - Vec3::Y * cos)
        };
        let meridian = path_length(|climb| point(0.0, climb));
        self.sweep(&[[0.0, 0.0], [0.0, meridian]], Vec2::splat(spacing), finish, |t, on| point(t, on.y / meridian));
    }

    pub(crate) fn ball(&mut self, centre: Vec3, radius: f32, finish: Finish) {
        self.lump(centre, (radius / 2.0).min(0.02 + radius / 12.0), finish, |direction| direction * radius);
    }

    /// A thin round bar along a path from 0 to 1.
    pub(crate) fn wire(&mut self, radius: f32, finish: Finish, path: impl Fn(f32) -> Vec3) {
        let sides = if radius < 0.03 { 4 } else { 6 };
        let count = (path_length(&path) / (4.5 * radius).clamp(0.045, 0.11)).ceil();
        for t in series(0.0, 1.0 / count, count as u32) {
            let from = path(t);
            let to = path(t + 1.0 / count);
            let (u, v) = (to - from).normalize().any_orthonormal_pair();
            for side in series(0.0, TAU / sides as f32, sides).map(Vec2::from_angle) {
                let out = u * side.x + v * side.y;
                let round = v * side.x - u * side.y;
                self.patch(from.midpoint(to) + out * radius * 0.6, round * radius * 0.75, to - from, finish);
            }
        }
    }

    pub(crate) fn rod(&mut self, from: Vec3, to: Vec3, radius: f32, finish: Finish) {
        self.wire(radius, finish, |t| from.lerp(to, t));
    }

    /// A ring of wire, which is level until it is turned by `tilt`.
    pub(crate) fn hoop(&mut self, centre: Vec3, tilt: Quat, radius: f32, wire: f32, finish: Finish) {
        self.wire(wire, finish, |t| centre + tilt * bearing(360.0 * t) * radius);
    }
}

/// A curve from 0 to 1, as an outline of so many pieces.
pub(crate) fn curve(pieces: u32, point: impl Fn(f32) -> [f32; 2]) -> Vec<[f32; 2]> {
    series(0.0, 1.0 / pieces as f32, pieces + 1).map(point).collect()
}

/// From 0 to 1, slowest at the ends. A sweep that moves so has its smallest splats there, and crisp edges.
pub(crate) fn ease(t: f32) -> f32 {
    0.3 * t + 0.35 * (1.0 - (PI * t).portable_cos())
}

fn path_length(path: impl Fn(f32) -> Vec3) -> f32 {
    let points: [Vec3; 17] = std::array::from_fn(|index| path(index as f32 / 16.0));
    points.array_windows().map(|[from, to]| from.distance(*to)).sum()
}

/// The middles and widths of strips that cover a length. They are narrowest at its ends, which keeps edges crisp.
fn strips(length: f32, spacing: f32) -> Vec<(f32, f32)> {
    let edge: &[f32] = if length > 2.0 * spacing { &[0.2, 0.45] } else { &[] };
    let edge = edge.iter().map(|share| share * spacing);
    let inner = length - 2.0 * edge.clone().sum::<f32>();
    let count = (inner / spacing).ceil().max(if length > 0.75 * spacing { 2.0 } else { 1.0 });
    let widths = edge.clone().chain(std::iter::repeat_n(inner / count, count as usize)).chain(edge.rev());
    let place = |start: &mut f32, width: f32| Some((std::mem::replace(start, *start + width) + width / 2.0, width));
    widths.scan(0.0, place).collect()
}
