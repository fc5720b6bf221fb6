//! Rates the views from a point by what they show.
//!
//! The splats near the spawn are gathered into coarse voxels, and a small panorama is ray-cast from each candidate. A view
//! is good if it is filled, far enough away to be taken in, and varied in colour and depth. A blank wall is none of these.

use std::f32::consts::TAU;

use enfilade_messages::geometry::{Bounds, Pose};
use enfilade_messages::maths::PortableMaths;
use enfilade_messages::place::Place;
use enfilade_messages::settings::Body;
use enfilade_messages::splat::Splat;
use glam::{DAffine3, DVec3, IVec3, Vec2, Vec3, Vec3Swizzles};

use crate::survey::Survey;

const VOXEL: f32 = 0.2;
/// How far the voxels reach from their middle, below and above, in metres.
const REACH: [Vec3; 2] = [Vec3::new(-16.0, -2.0, -16.0), Vec3::new(16.0, 6.0, 16.0)];
/// The panorama's number of columns, and the slopes of its rows.
const COLUMNS: usize = 48;
const SLOPES: [f32; 5] = [-0.5, -0.28, -0.1, 0.08, 0.3];
/// A view takes in this many columns on each side of its middle one.
const HALF_VIEW: usize = 6;

/// The best direction to look in from some point.
pub(super) struct View {
    pub yaw: f32,
    pub rating: f32,
}

/// Part of a capture as coarse, coloured voxels that rays can be cast through.
pub(super) struct VoxelScene {
    least: Vec3,
    size: IVec3,
    /// For each cell of the grid, its index in `voxels`. Voxel 0 is empty.
    grid: Vec<u32>,
    voxels: Vec<Voxel>,
}

/// Sums over the splats in a voxel, each weighted by the share of the voxel's face that it covers.
#[derive(Clone, Copy, Default)]
struct Voxel {
    cover: f32,
    colour: Vec3,
    squared_colour: f32,
}

/// What one ray meets.
#[derive(Clone, Copy, Default)]
struct Pixel {
    opacity: f32,
    distance: f32,
    colour: Vec3,
    /// The standard deviation of colour within what it meets.
    texture: f32,
}

/// Picks the one of `spots` that has the best view of a loaded capture, and faces that view.
pub fn best_viewpoint(place: &Place, spots: &[DVec3], body: &Body) -> Option<Pose> {
    let middle = *spots.first()?;
    let stretch = place.transform.scale.per_axis().abs().max_element() as f32;
    let lod_tree = place.splats.as_ref()?;
    let mut samples = Vec::new();
    let mut count = 0;
    // A streamed set is held in several clouds. In any other capture the first cloud covers everything already.
    for cloud in lod_tree.clouds().take(if lod_tree.piece_refs().next().is_some() { usize::MAX } else { 1 }) {
        let space_from_cloud = place.transform.to_affine() * DAffine3::from_translation(cloud.origin);
        samples.extend(Survey::of(cloud).samples.into_iter().map(|splat| Splat {
            position: (space_from_cloud.transform_point3(splat.position.as_dvec3()) - middle).as_vec3(),
            scale: splat.scale * stretch,
            ..splat
        }));
        count += cloud.splats.len();
    }
    let scene = VoxelScene::around(Vec3::ZERO, &samples, count as f32 / samples.len().max(1) as f32);
    let views =
        spots.iter().map(|&feet| (feet, scene.best_view((feet - middle + DVec3::Y * body.eye_height).as_vec3())));
    let (feet, view) = views.max_by(|a, b| a.1.rating.total_cmp(&b.1.rating))?;
    Some(Pose::new(feet, view.yaw.round().into(), 0.0))
}

impl VoxelScene {
    pub(super) fn around(middle: Vec3, samples: &[Splat], splats_per_sample: f32) -> Self {
        let is_near = |splat: &&Splat| {
            let offset = splat.position - middle;
            offset.cmpgt(REACH[0]).all() && offset.cmplt(REACH[1]).all()
        };
        let near = || samples.iter().filter(is_near);
        let bounds = Bounds::around(near().map(|splat| splat.position.as_dvec3())).including(middle.as_dvec3());
        let size = (bounds.size().as_vec3() / VOXEL).as_ivec3() + 1;
        let grid = vec![0; size.element_product() as usize];
        let mut scene = Self { least: bounds.min.as_vec3(), size, grid, voxels: vec![Voxel::default()] };
        for splat in near() {
            let area = TAU * (splat.scale * splat.scale.yzx()).max_element() * splats_per_sample;
            // However small a lidar's points are drawn, a few of them make a surface.
            let cover = splat.opacity.min(1.0) * (area / (VOXEL * VOXEL)).clamp(0.15, 2.0);
            scene.add(splat.position, splat.colour().clamp(Vec3::ZERO, Vec3::ONE), cover);
        }
        scene
    }

    pub(super) fn best_view(&self, eye: Vec3) -> View {
        let yaw_of = |column: usize| TAU * column as f32 / COLUMNS as f32;
        let panorama: [[Pixel; SLOPES.len()]; COLUMNS] = std::array::from_fn(|column| {
            let level = Vec2::from_angle(yaw_of(column));
            SLOPES.map(|slope| self.cast(eye, Vec3::new(level.y, slope, level.x).normalize()))
        });
        let interests: [f32; COLUMNS] = std::array::from_fn(|column| {
            let here = &panorama[column];
            let beside = &panorama[(column + 1) % COLUMNS];
            here.iter().zip(beside).map(|(pixel, beside)| pixel.interest(beside)).sum::<f32>() / SLOPES.len() as f32
        });
        // The square root makes a view that is filled from edge to edge beat one that is half blocked.
        let rating = |middle: usize| {
            let weight = |offset: usize| 1.0 - offset.abs_diff(HALF_VIEW) as f32 / (2 * HALF_VIEW) as f32;
            let interest = |offset: usize| interests[(middle + COLUMNS + offset - HALF_VIEW) % COLUMNS];
            (0..=2 * HALF_VIEW).map(|offset| interest(offset).sqrt() * weight(offset)).sum::<f32>().portable_powi(2)
        };
        let best = (0..COLUMNS).max_by(|&a, &b| rating(a).total_cmp(&rating(b))).unwrap_or(0);
        View { yaw: yaw_of(best).to_degrees(), rating: rating(best) }
    }

    fn add(&mut self, position: Vec3, colour: Vec3, cover: f32) {
        let Some(cell) = self.index(position) else { return };
        if self.grid[cell] == 0 {
            self.grid[cell] = self.voxels.len() as u32;
            self.voxels.push(Voxel::default());
        }
        let voxel = &mut self.voxels[self.grid[cell] as usize];
        voxel.cover += cover;
        voxel.colour += colour * cover;
        voxel.squared_colour += colour.length_squared() * cover;
    }

    fn index(&self, position: Vec3) -> Option<usize> {
        let cell = (position - self.least) / VOXEL;
        let is_inside = cell.min_element() >= 0.0 && cell.cmplt(self.size.as_vec3()).all();
        let cell = cell.as_ivec3();
        is_inside.then(|| ((cell.z * self.size.y + cell.y) * self.size.x + cell.x) as usize)
    }

    fn cast(&self, eye: Vec3, direction: Vec3) -> Pixel {
        const STEP: f32 = 0.75 * VOXEL;
        let mut sum = Pixel::default();
        for distance in (1..).map(|step| step as f32 * STEP).take_while(|&distance| distance < REACH[1].x) {
            let Some(cell) = self.index(eye + direction * distance).filter(|&cell| self.grid[cell] != 0) else {
                continue;
            };
            let voxel = self.voxels[self.grid[cell] as usize];
            let share = (1.0 - sum.opacity) * voxel.cover / (voxel.cover + 0.5);
            let colour = voxel.colour / voxel.cover;
            sum.opacity += share;
            sum.distance += share * distance;
            sum.colour += share * colour;
            sum.texture += share * (voxel.squared_colour / voxel.cover - colour.length_squared()).max(0.0).sqrt();
            if sum.opacity > 0.85 {
                break;
            }
        }
        let total = sum.opacity.max(1e-3);
        Pixel { distance: sum.distance / total, colour: sum.colour / total, texture: sum.texture / total, ..sum }
    }
}

impl Pixel {
    /// How much a pixel adds to a view, given the one beside it.
    fn interest(&self, beside: &Self) -> f32 {
        let both_filled = self.opacity.min(beside.opacity);
        let colour_edge = self.colour.distance(beside.colour).min(0.4);
        let depth_edge = ((self.distance + 0.5) / (beside.distance + 0.5)).portable_ln().abs().min(0.3);
        let variety = self.texture.min(0.35) + both_filled * (colour_edge + 0.5 * depth_edge);
        let standoff = ((self.distance - 0.4) / 2.6).clamp(0.0, 1.0);
        (self.opacity / 0.85).min(1.0) * standoff * (0.05 + variety)
    }
}
