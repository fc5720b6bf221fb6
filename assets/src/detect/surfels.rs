//! A capture as coloured points with normals.
//!
//! Points are drawn from the splats' Gaussians, more from the large and opaque ones and fewer where they crowd.
//! Trained splats, merged levels of detail and plain point clouds of one place then all look alike. Each point takes
//! its normal from the flattest of the tree nodes that hold it, so the normals follow the local density and need no
//! length as a parameter.

use enfilade_messages::splat::Splat;
use glam::{DMat3, IVec3, Vec3, Vec3Swizzles};
use rustc_hash::FxHashMap;

use crate::stats::quantile;
use crate::survey::{Moments, Plane, Survey};

const POINTS: usize = 81_920;
/// A leaf of the tree has at most this many points.
const LEAF_POINTS: usize = 40;
/// A leaf may take its plane from an ancestor with at most this many points.
const PLANE_POINTS: usize = 330;
/// Crowding is measured in cells, of which this many span the survey's spread.
const CELLS_PER_SPREAD: f32 = 24.0;
/// Points further than this from the middle, in spreads, are left to the backdrop.
const CORE_RADIUS: f32 = 2.5;

/// A capture's surfaces. Lengths are in units of the survey's spread, and positions are measured from its middle.
pub(super) struct Surfels {
    /// The points, patch after patch.
    pub points: Vec<Point>,
    pub patches: Vec<Patch>,
    /// The splats that lie beyond the core: the sky, and the view through the windows.
    pub backdrop: Vec<Point>,
    /// The centres of a fair sample of the splats, which crowd where the cameras went.
    pub centres: Vec<Vec3>,
    /// The long axes of needle-shaped splats, which follow edges.
    pub edges: Vec<Vec3>,
}

#[derive(Clone, Copy)]
pub(super) struct Point {
    pub position: Vec3,
    pub colour: Vec3,
    /// The width of the splat that the point was drawn from.
    pub width: f32,
}

/// A few neighbouring points, and the plane through them.
pub(super) struct Patch {
    points: std::ops::Range<usize>,
    pub centre: Vec3,
    pub normal: Vec3,
    /// This is 1 for a plane, and 0 for a blob or a line.
    pub flatness: f32,
    /// About how much surface the patch covers.
    pub area: f32,
    /// The patch's area as a multiple of the median, limited so that a sparse backdrop cannot outweigh the rest.
    pub weight: f32,
    /// The direction in which the patch gets brighter. Its length is the strength of the correlation.
    pub shading: Vec3,
}

impl Surfels {
    pub(super) fn of(survey: &Survey) -> Self {
        let is_in_core = |splat: &&Splat| splat.position.distance(survey.middle) <= CORE_RADIUS * survey.spread;
        let (core, far): (Vec<&Splat>, Vec<&Splat>) = survey.samples.iter().chain(&survey.sky).partition(is_in_core);
        let mut points = draw_points(&core, survey);

        let mut patches = Vec::new();
        split(&mut points, 0, None, &mut patches);
        let median_area = quantile(&mut Vec::from_iter(patches.iter().map(|patch| patch.area)), 0.5);
        for patch in &mut patches {
            patch.weight = (patch.area / median_area.max(f32::MIN_POSITIVE)).clamp(0.2, 4.0);
        }

        let backdrop = far.iter().step_by(far.len() / 4096 + 1).map(|splat| Point::at(splat.position, splat, survey));
        let edges = core.iter().step_by(core.len() / 16_384 + 1).filter_map(|splat| long_axis(splat));
        let centres =
            core.iter().step_by(core.len() / 2048 + 1).map(|splat| (splat.position - survey.middle) / survey.spread);
        Self { points, patches, backdrop: backdrop.collect(), centres: centres.collect(), edges: edges.collect() }
    }

    pub(super) fn points_of(&self, patch: &Patch) -> &[Point] {
        &self.points[patch.points.clone()]
    }
}

impl Point {
    fn at(position: Vec3, splat: &Splat, survey: &Survey) -> Self {
        Self {
            position: (position - survey.middle) / survey.spread,
            colour: splat.colour().clamp(Vec3::ZERO, Vec3::ONE),
            width: width_of(splat) / survey.spread,
        }
    }

    pub(super) fn brightness(&self) -> f32 {
        self.colour.element_sum() / 3.0
    }

    pub(super) fn saturation(&self) -> f32 {
        (self.colour.max_element() - self.colour.min_element()) / (self.colour.max_element() + 0.1)
    }

    /// How much redder than blue the point is.
    pub(super) fn warmth(&self) -> f32 {
        (self.colour.x - self.colour.z) / (self.colour.max_element() + 0.1)
    }
}

impl Patch {
    /// Whether the patch is a flat surface that faces along `axis`, or against it.
    pub(super) fn faces(&self, axis: Vec3) -> bool {
        self.flatness > 0.2 && self.normal.dot(axis).abs() > 0.93
    }

    fn new(points: &[Point], first: usize, plane: Option<Plane>) -> Self {
        let count = points.len() as f32;
        let centre = points.iter().map(|point| point.position).sum::<Vec3>() / count;
        let brightness = points.iter().map(Point::brightness).sum::<f32>() / count;
        let mut squared_radius = 0.0;
        let mut variance = 0.0;
        let mut covariance = Vec3::ZERO;
        for point in points {
            let offset = point.position - centre;
            let excess = point.brightness() - brightness;
            squared_radius += offset.length_squared() / count;
            variance += excess * excess / count;
            covariance += offset * excess / count;
        }
        Self {
            points: first..first + points.len(),
            centre,
            normal: plane.map_or(Vec3::Y, |plane| plane.normal),
            flatness: plane.map_or(0.0, |plane| 1.0 - (plane.roughness / 0.35).clamp(0.0, 1.0)),
            area: 6.0 * squared_radius,
            weight: 1.0,
            shading: covariance / ((variance + 1e-3) * squared_radius).sqrt().max(f32::MIN_POSITIVE),
        }
    }
}

/// The geometric mean of a splat's two longest standard deviations.
fn width_of(splat: &Splat) -> f32 {
    (splat.scale * splat.scale.yzx()).max_element().sqrt()
}

fn long_axis(splat: &Splat) -> Option<Vec3> {
    let is_needle = splat.scale.max_element() > 2.0 * width_of(splat);
    is_needle.then(|| splat.rotation * Vec3::AXES[splat.scale.max_position()])
}

/// Draws points by systematic resampling.
fn draw_points(splats: &[&Splat], survey: &Survey) -> Vec<Point> {
    let some_widths = splats.iter().step_by(splats.len() / 4096 + 1).map(|splat| width_of(splat));
    let median_width = quantile(&mut Vec::from_iter(some_widths), 0.5).max(f32::MIN_POSITIVE);
    let cell_of = |splat: &Splat| (splat.position * (CELLS_PER_SPREAD / survey.spread)).floor().as_ivec3();
    let mut crowds = FxHashMap::<IVec3, f32>::default();
    for splat in splats {
        *crowds.entry(cell_of(splat)).or_default() += 1.0;
    }
    let weight_of = |splat: &&Splat| {
        let size = (width_of(splat) / median_width).clamp(0.5, 3.0);
        splat.opacity.min(1.0) * size / (crowds[&cell_of(splat)] + 2.0).sqrt()
    };
    let weights = Vec::from_iter(splats.iter().map(weight_of));
    let points_per_weight = POINTS.min(3 * splats.len()) as f32 / weights.iter().sum::<f32>();

    let mut random = fastrand::Rng::with_seed(0);
    let mut points = Vec::with_capacity(POINTS);
    let mut owed = 0.0;
    for (splat, weight) in splats.iter().zip(weights) {
        owed += weight * points_per_weight;
        while owed >= 1.0 {
            owed -= 1.0;
            // What is round in a splat says nothing of its surface, and would only blur it.
            let extent = (splat.scale - splat.scale.min_element()).min(Vec3::splat(0.1 * survey.spread));
            let deviations = Vec3::new(random.f32(), random.f32(), random.f32()) * 3.0 - 1.5;
            points.push(Point::at(splat.position + splat.rotation * (extent * deviations), splat, survey));
        }
    }
    points
}

/// Halves `points` down to leaves, and makes a patch of each. `inherited` is the flattest plane of any ancestor.
fn split(points: &mut [Point], first: usize, inherited: Option<Plane>, patches: &mut Vec<Patch>) {
    if points.is_empty() {
        return;
    }
    let own = if points.len() <= PLANE_POINTS { plane_through(points) } else { None };
    let flattest = own.into_iter().chain(inherited).min_by(|a, b| a.roughness.total_cmp(&b.roughness));
    if points.len() <= LEAF_POINTS {
        patches.push(Patch::new(points, first, flattest));
        return;
    }
    let direction = widest_direction(points);
    let half = points.len() / 2;
    points.select_nth_unstable_by(half, |a, b| a.position.dot(direction).total_cmp(&b.position.dot(direction)));
    let (near, far) = points.split_at_mut(half);
    split(near, first, flattest, patches);
    split(far, first + half, flattest, patches);
}

/// The principal axis of some points. Cutting across the file's axes instead would turn a thick surface's normals
/// towards them.
fn widest_direction(points: &[Point]) -> Vec3 {
    let some = points.iter().step_by(points.len() / 48 + 1).map(|point| point.position);
    let covariance = Moments::from_iter(some).covariance();
    let start = covariance.col(covariance.diagonal().max_position());
    (0..4).fold(start, |direction, _| covariance * direction.normalize_or_zero()).normalize_or_zero().as_vec3()
}

fn plane_through(points: &[Point]) -> Option<Plane> {
    let moments = Moments::from_iter(points.iter().map(|point| point.position));
    // A little isotropic variance makes a line, such as one ring of a lidar sweep, count as rough.
    let covariance = moments.covariance();
    let isotropic = DMat3::IDENTITY * 0.004 * covariance.diagonal().element_sum();
    Plane::fitting(covariance + isotropic).filter(|plane| plane.roughness.is_finite())
}
