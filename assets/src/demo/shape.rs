//! Shapes that can both be covered with splats and cast shadows.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::finish::Finish;

/// A splat's standard deviation, as a share of the distance to the next.
const OVERLAP: f32 = 0.68;

/// A piece of surface that becomes one splat.
#[derive(Clone, Copy)]
pub(super) struct Dab {
    pub position: Vec3,
    pub normal: Vec3,
    /// The direction of its first radius.
    pub along: Vec3,
    pub radius: Vec2,
    pub finish: Finish,
}

/// Everything in the room.
#[derive(Default)]
pub(super) struct Scene {
    /// The least and greatest corners of the boxes that stop light, and hide what is inside them.
    blocks: Vec<(Vec3, Vec3)>,
    /// The centres and radii of the balls that stop light.
    balls: Vec<(Vec3, f32)>,
    dabs: Vec<Dab>,
    /// Points that give warm light.
    pub lamps: Vec<Vec3>,
    /// Points that stand for the daylight from each window.
    pub windows: Vec<Vec3>,
}

impl Scene {
    /// A box between two corners, covered with splats about `spacing` apart.
    pub(super) fn block(&mut self, one: Vec3, other: Vec3, spacing: f32, finish: Finish) {
        self.blocks.push((one.min(other), one.max(other)));
        self.trim(one, other, spacing, finish);
    }

    /// A box that is too slight to cast a shadow.
    pub(super) fn trim(&mut self, one: Vec3, other: Vec3, spacing: f32, finish: Finish) {
        let (min, size) = (one.min(other), (other - one).abs());
        for axis in 0..3 {
            let [depth, u, v] = [0, 1, 2].map(|turn| Vec3::AXES[(axis + turn) % 3] * size);
            self.panel(min + depth, u, v, spacing, finish);
            self.panel(min, v, u, spacing, finish);
        }
    }

    /// A rectangle that faces along `u × v`. Its splats shrink towards its edges, which keeps them crisp.
    pub(super) fn panel(&mut self, corner: Vec3, u: Vec3, v: Vec3, spacing: f32, finish: Finish) {
        let (along, across) = (u.normalize(), v.normalize());
        let rows = strips(v.length(), spacing, u.length());
        for (s, width) in strips(u.length(), spacing, v.length()) {
            self.dabs.extend(rows.iter().map(|&(t, height)| Dab {
                position: corner + along * s + across * t,
                normal: along.cross(across),
                along,
                radius: Vec2::new(width, height) * OVERLAP,
                finish,
            }));
        }
    }

    /// A surface turned about an upright axis through `foot`. `outline` gives its radius and height, from 0 to 1.
    pub(super) fn turned(&mut self, foot: Vec3, spacing: f32, finish: Finish, outline: impl Fn(f32) -> Vec2) {
        let mut last = outline(0.0);
        for point in (1..=600).map(|step| outline(step as f32 / 600.0)) {
            let (slope, middle) = (point - last, point.midpoint(last));
            if slope.length() < spacing {
                continue;
            }
            let count = (TAU * middle.x / spacing).ceil().max(8.0);
            self.dabs.extend((0..count as u32).map(|index| {
                let out = Vec2::from_angle(TAU * index as f32 / count).extend(0.0).xzy();
                Dab {
                    position: foot + out * middle.x + Vec3::Y * middle.y,
                    normal: (out * slope.y - Vec3::Y * slope.x).normalize(),
                    along: out.cross(Vec3::Y),
                    radius: Vec2::new(TAU * middle.x / count, slope.length()) * OVERLAP,
                    finish,
                }
            }));
            last = point;
        }
    }

    /// A ball.
    pub(super) fn ball(&mut self, centre: Vec3, radius: f32, spacing: f32, finish: Finish) {
        self.turned(centre, spacing, finish, |t| Vec2::from_angle((t - 0.5) * TAU / 2.0) * radius);
    }

    /// A round splat, facing `normal`.
    pub(super) fn dab(&mut self, position: Vec3, normal: Vec3, radius: Vec2, finish: Finish) {
        self.dabs.push(Dab { position, normal, along: normal.any_orthonormal_vector(), radius, finish });
    }

    /// An unseen box that casts the shadow of something more intricate.
    pub(super) fn shade_block(&mut self, min: Vec3, max: Vec3) {
        self.blocks.push((min, max));
    }

    /// An unseen ball that casts the shadow of something more intricate.
    pub(super) fn shade_ball(&mut self, centre: Vec3, radius: f32) {
        self.balls.push((centre, radius));
    }

    /// The splats that can be seen from inside the room.
    pub(super) fn dabs(&self) -> Vec<Dab> {
        let is_seen = |dab: &&Dab| {
            let front = dab.position + dab.normal * 0.004;
            let is_buried = self.blocks.iter().any(|&(min, max)| front.cmpgt(min).all() && front.cmplt(max).all());
            dab.finish.is_outdoors() || (super::gallery::is_indoors(front) && !is_buried)
        };
        self.dabs.iter().filter(is_seen).copied().collect()
    }

    /// Whether nothing stands between `from` and `from + reach`.
    pub(super) fn is_clear(&self, from: Vec3, reach: Vec3) -> bool {
        let inverse = reach.recip();
        let hits_block = |&(min, max): &(Vec3, Vec3)| {
            let (one, other) = ((min - from) * inverse, (max - from) * inverse);
            one.min(other).max_element().max(0.0) < one.max(other).min_element().min(1.0)
        };
        let hits_ball = |&(centre, radius): &(Vec3, f32)| {
            let nearest = from + reach * ((centre - from).dot(reach) / reach.length_squared()).clamp(0.0, 1.0);
            nearest.distance_squared(centre) < radius * radius
        };
        !self.blocks.iter().any(hits_block) && !self.balls.iter().any(hits_ball)
    }

    /// The distance from a point to the nearest thing that stops light.
    pub(super) fn clearance(&self, point: Vec3) -> f32 {
        let blocks = self.blocks.iter().map(|&(min, max)| point.distance_squared(point.clamp(min, max)));
        let balls = self.balls.iter().map(|&(centre, radius)| (point.distance(centre) - radius).max(0.0));
        balls.fold(blocks.fold(f32::INFINITY, f32::min).sqrt(), f32::min)
    }
}

/// The middles and widths of strips that cover a length, narrowest at its ends. The other side of the rectangle is
/// `breadth`; a long thin one gets long thin splats.
fn strips(length: f32, spacing: f32, breadth: f32) -> Vec<(f32, f32)> {
    let spacing = if breadth < spacing { 2.0 * spacing } else { spacing };
    let edge: &[f32] = if length > 2.0 * spacing { &[0.2, 0.45] } else { &[] };
    let edge = edge.iter().map(|share| share * spacing);
    let inner = length - 2.0 * edge.clone().sum::<f32>();
    let count = (inner / spacing).ceil().max(2.0);
    let widths = edge.clone().chain(std::iter::repeat_n(inner / count, count as usize)).chain(edge.rev());
    let place = |start: &mut f32, width: f32| Some((std::mem::replace(start, *start + width) + width / 2.0, width));
    widths.scan(0.0, place).collect()
}
