//! The set of points that a visitor can reach on foot, and goals to walk to.

use std::collections::BTreeMap;

use glam::{DVec2, DVec3, IVec2, Vec3Swizzles};

use crate::geometry::Transform;
use crate::passage::Aperture;
use crate::settings::Body;

/// The lattice points that a visitor can walk to from the first of them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Walkable {
    points: Vec<DVec3>,
    /// The heights of the points in each column of the lattice.
    levels: BTreeMap<[i32; 2], Vec<f64>>,
}

impl Walkable {
    /// The distance between neighbouring points, in metres.
    pub const SPACING: f64 = 0.1;

    /// The points, nearest on foot first.
    pub fn points(&self) -> &[DVec3] {
        &self.points
    }

    /// Whether there is a walkable point within about `reach` of `point` horizontally, and on the same storey.
    pub fn is_near(&self, point: DVec3, reach: f64) -> bool {
        let IVec2 { x, y } = self.column_of(point);
        let cells = (reach / Self::SPACING).round() as i32;
        let row = |x| self.levels.range([x, y - cells]..=[x, y + cells]).flat_map(|(_, levels)| levels);
        (x - cells..=x + cells).flat_map(row).any(|level| (level - point.y).abs() < 0.5)
    }

    /// Whether `point`, and a ring of twelve samples at the distance `reach` from it, are all walkable.
    pub fn has_room(&self, point: DVec3, reach: f64) -> bool {
        let ring = (0..12).map(|hour| DVec2::from_angle(f64::from(hour * 30).to_radians()) * reach);
        ring.chain([DVec2::ZERO]).all(|offset| self.is_near(point + DVec3::new(offset.x, 0.0, offset.y), 0.0))
    }

    fn column_of(&self, point: DVec3) -> IVec2 {
        let offset = (point - self.points.first().unwrap_or(&point)).xz() / Self::SPACING;
        offset.round().clamp(DVec2::splat(-1e9), DVec2::splat(1e9)).as_ivec2()
    }
}

impl FromIterator<DVec3> for Walkable {
    fn from_iter<I: IntoIterator<Item = DVec3>>(points: I) -> Self {
        let mut walkable = Self::default();
        for point in points {
            walkable.points.push(point);
            walkable.levels.entry(walkable.column_of(point).into()).or_default().push(point.y);
        }
        walkable
    }
}

/// A place to walk up to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Goal {
    /// The box to reach.
    pub aperture: Aperture,
    /// How near to the box is near enough, in metres.
    pub margin: f64,
}

impl Goal {
    /// The goal of coming within `margin` of a point.
    pub fn around(position: DVec3, margin: f64) -> Self {
        let aperture = Aperture::of(&Transform { position, ..Transform::default() });
        Self { aperture: Aperture { half_size: DVec3::ZERO, ..aperture }, margin }
    }

    /// Whether a body with its feet here has reached the goal.
    pub fn is_met(&self, feet: DVec3, body: &Body) -> bool {
        self.gap(feet, body) <= self.margin
    }

    /// How far a body with its feet here is from the goal's box.
    pub fn gap(&self, feet: DVec3, body: &Body) -> f64 {
        let level = self.aperture.centre().y.clamp(feet.y, feet.y + body.height);
        self.aperture.distance_to(feet.with_y(level))
    }
}
