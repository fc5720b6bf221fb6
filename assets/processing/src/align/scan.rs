//! A capture prepared for registration: a pyramid of surfaces, their features, and the space that it saw to be empty.

use enfilade_assets::{LEAST_OPACITY, quantile, vec3};
use enfilade_messages::splat::SplatCloud;
use glam::{DAffine3, DVec3, Vec3, Vec3Swizzles};

use super::features::Features;
use super::free_space::FreeSpace;
use super::grid::Grid;
use super::surface::Surface;
use super::voxel::{Voxel, VoxelCloud};

/// A larger capture is sampled down to about this many splats.
const MAX_POINTS: usize = 200_000;
/// The finest level has at most this many voxels, with at least this many points in each on average.
const MAX_VOXELS: usize = 36_000;
const MIN_POINTS_PER_VOXEL: usize = 2;
/// The coarsest level is the first with fewer voxels than this.
const MIN_VOXELS: usize = 250;
/// No cell is smaller than the scan's radius halved this many times.
const MAX_OCTAVES: i32 = 10;

/// A capture made ready to be aligned with any number of others.
pub struct Scan {
    /// There is at least one level. The finest is first, and each has cells √2 times as large as the one before.
    pub(super) levels: Vec<Surface>,
    pub(super) features: Vec<Features>,
    pub(super) free_space: FreeSpace,
    pub(super) has_colour: bool,
    /// The scan's own frame is centred on its bulk, which is about 1 in radius there.
    pub(super) file_from_own: DAffine3,
}

/// A surface of each of two scans, with cells of about one size once the scans are aligned.
#[derive(Clone, Copy)]
pub(super) struct LevelPair<'a> {
    pub a: &'a Surface,
    pub b: &'a Surface,
}

struct Point {
    position: Vec3,
    colour: Vec3,
    weight: f32,
}

impl Scan {
    /// Prepares a cloud.
    pub fn of(cloud: &SplatCloud) -> Self {
        let mut points = sample_points(cloud);
        let cloud_from_own = normalise(&mut points);
        let has_colour = points.iter().any(|point| !point.colour.abs_diff_eq(points[0].colour, 0.01));
        let levels = pyramid(&points);
        Self {
            features: levels.iter().filter_map(Features::of).collect(),
            free_space: FreeSpace::of(&levels),
            levels,
            has_colour,
            file_from_own: DAffine3::from_translation(cloud.origin) * cloud_from_own,
        }
    }

    /// The finest matching levels of this scan, enlarged by `scale`, and another, of which the smaller has at most
    /// `max_area` square cells. There are none if the scale is so extreme that no levels match.
    pub(super) fn levels_with<'a>(&'a self, other: &'a Self, scale: f32, max_area: f32) -> Option<LevelPair<'a>> {
        let ratio = scale * self.levels[0].cell_size() / other.levels[0].cell_size();
        let offset = (2.0 * ratio.log2()).round().clamp(-99.0, 99.0) as isize;
        let own = self.levels.get((-offset).max(0) as usize..)?;
        let others = other.levels.get(offset.max(0) as usize..)?;
        own.iter().zip(others).map(|(a, b)| LevelPair { a, b }).find(|pair| pair.a.area.min(pair.b.area) <= max_area)
    }
}

/// A random sample of the visible splats, each weighted by how much of a surface it covers.
fn sample_points(cloud: &SplatCloud) -> Vec<Point> {
    let cross_section = |scale: Vec3| (scale * scale.yzx()).max_element();
    let mut random = fastrand::Rng::with_seed(0);
    let mut points = Vec::with_capacity(cloud.splats.len().min(MAX_POINTS));
    let mut sections = Vec::with_capacity(points.capacity());
    for chunk in &cloud.chunks {
        for packed in &cloud.splats[chunk.range()] {
            if random.usize(..cloud.splats.len()) >= MAX_POINTS {
                continue;
            }
            let splat = packed.unpack(chunk.position_of(packed));
            if splat.opacity >= LEAST_OPACITY && splat.position.is_finite() {
                let colour = splat.colour().clamp(Vec3::ZERO, Vec3::splat(1.5));
                points.push(Point { position: splat.position, colour, weight: splat.opacity.min(1.0) });
                sections.push(cross_section(splat.scale));
            }
        }
    }
    let median_section = sampled_quantile(&sections, |&section| section, 0.5).max(f32::MIN_POSITIVE);
    for (point, section) in points.iter_mut().zip(sections) {
        point.weight *= (section / median_section).clamp(0.25, 9.0);
    }
    points
}

/// Drops the sky and far strays, moves the rest into the scan's own frame, and returns the way back from it.
fn normalise(points: &mut Vec<Point>) -> DAffine3 {
    let centre = vec3(|axis| sampled_quantile(points, |point| point.position[axis], 0.5));
    let radius_of = |share| sampled_quantile(points, |point| point.position.distance(centre), share);
    let max_distance = (2.0 * radius_of(0.95)).min(8.0 * radius_of(0.5));
    // The unit is a power of two, so two scans that are in the same units have exactly the same cell sizes.
    let unit = radius_of(0.8).clamp(1e-12, 1e12).log2().round().exp2();
    points.retain(|point| point.position.distance(centre) <= max_distance.min(100.0 * unit));
    for point in points {
        point.position = (point.position - centre) / unit;
    }
    DAffine3::from_translation(centre.as_dvec3()) * DAffine3::from_scale(DVec3::splat(unit.into()))
}

fn sampled_quantile<T>(items: &[T], value: impl Fn(&T) -> f32, share: f32) -> f32 {
    quantile(&mut Vec::from_iter(items.iter().step_by(items.len() / 4000 + 1).map(value)), share)
}

fn pyramid(points: &[Point]) -> Vec<Surface> {
    let finest = finest_cell_size(points);
    let from_points = |cell_size| {
        let voxels = points.iter().map(|point| Voxel::of_point(point.position, point.colour, point.weight));
        VoxelCloud::downsample(voxels, cell_size)
    };
    // Each cell is exactly eight cells of the level that is two before its own.
    let (mut current, mut next) = rayon::join(|| from_points(finest), || from_points(finest * 2.0_f32.sqrt()));
    let mut levels = vec![Surface::of(&current)];
    while current.voxels.len() >= MIN_VOXELS {
        let doubled = VoxelCloud::downsample(current.voxels.into_iter(), 2.0 * current.grid.cell_size);
        current = std::mem::replace(&mut next, doubled);
        levels.push(Surface::of(&current));
    }
    levels
}

/// The power of √2 at which the points occupy nearly as many voxels as they may.
fn finest_cell_size(points: &[Point]) -> f32 {
    let max_voxels = MAX_VOXELS.min(points.len() / MIN_POINTS_PER_VOXEL) as f32;
    let cell_size = |step: i32| (-0.5 * step as f32).exp2();
    let mut step = 6;
    loop {
        let mut grid = Grid::new(cell_size(step));
        let mut occupied = 0;
        for point in points {
            occupied += usize::from(grid.get_or_insert(grid.cell_of(point.position), occupied) == occupied);
        }
        // Each step doubles the voxels of a surface, and nearly trebles those of a volume such as foliage.
        let doublings = (max_voxels / occupied.max(1) as f32).log2();
        if doublings < 1.0 || step >= 2 * MAX_OCTAVES {
            return cell_size(step);
        }
        step = (step + (doublings / 1.4).max(1.0) as i32).min(2 * MAX_OCTAVES);
    }
}
