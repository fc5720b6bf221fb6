//! Chooses where a visitor arrives: on the main floor, where the capture is best, facing its best view.
//!
//! A trainer puts most splats where the cameras went, so the main floor is the one with many splats close together
//! around it, and not the largest or the lowest. That leaves out the field below a terrace, and a sheet of fog.

use enfilade_messages::geometry::Pose;
use enfilade_messages::maths::PortableMaths;
use enfilade_messages::settings::Body;
use enfilade_messages::splat::Splat;
use glam::{IVec2, Vec2, Vec3, Vec3Swizzles};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::columns::Columns;
use super::floors::{Floor, StandingSpot, fits};
use super::view::VoxelScene;
use crate::stats::quantile;

/// The width of the cells that splats are counted in, in columns.
const COLUMNS_PER_CELL: f32 = 10.0;
/// How many standing spots have their views rated.
const CANDIDATES: usize = 128;
/// How far from the best-captured spot the spawn may be, in metres.
const SEARCH_RADIUS: f32 = 10.0;
/// A floor with little overhead is a roof if more than this share of the splats around it are under it.
const ROOF_SHARE: f32 = 0.55;
/// A floor of less than this many square metres is a ledge, such as a car's bonnet, if this share is under it.
const LEDGE_AREA: f32 = 3.0;
const LEDGE_SHARE: f32 = 0.35;
/// Area beyond this many square metres raises a floor's score only through the splats on it.
const AMPLE_AREA: f32 = 12.0;
/// How high above the floor a hand-held camera is, in metres.
const CAMERA_HEIGHTS: std::ops::Range<f32> = 0.5..2.5;

/// For each cell of the plan, the floor index and the height of every standing spot in the cell.
type SpotsByCell = FxHashMap<IVec2, Vec<(usize, f32)>>;

/// Chooses the spawn. Every position is in the grid's frame.
pub(super) struct SpawnFinder<'a> {
    pub columns: &'a Columns,
    pub body: &'a Body,
    /// A fair sample of the splats.
    pub samples: &'a [Splat],
    /// How many splats each sample stands for.
    pub splats_per_sample: f32,
    /// Where the cameras were, if that is known.
    pub cameras: &'a [Vec3],
}

impl SpawnFinder<'_> {
    /// The spawn, if there is anywhere to stand.
    pub(super) fn choose_spawn(&self, floors: &[Floor]) -> Option<Pose> {
        let splat_heights = SplatHeights::of(self.samples, COLUMNS_PER_CELL * self.columns.cell);
        let mut spots_by_cell = SpotsByCell::default();
        for (index, floor) in floors.iter().enumerate() {
            for spot in &floor.spots {
                spots_by_cell.entry(splat_heights.cell_of(spot.feet.xz())).or_default().push((index, spot.feet.y));
            }
        }
        let score = |(index, floor)| self.score(floor, index, &spots_by_cell, &splat_heights);
        let scores: Vec<f32> = floors.par_iter().enumerate().map(score).collect();
        let standable = floors.iter().zip(scores).filter(|(_, score)| *score > 0.0);
        let (main, _) = standable.max_by(|a, b| a.1.total_cmp(&b.1))?;

        // On the main floor, only the spots near the one with the most splats around it are considered.
        let spots = self.spots_near_cameras(main);
        let spread_out = |spots: &[StandingSpot], count: usize| {
            Vec::from_iter(spots.iter().copied().step_by(spots.len() / count + 1))
        };
        let best_captured =
            spread_out(&spots, 1000).into_iter().max_by_key(|spot| splat_heights.count_near(spot.feet, 6))?.feet;
        let nearby = Vec::from_iter(spots.into_iter().filter(|spot| spot.feet.distance(best_captured) < SEARCH_RADIUS));
        // The spawn is on the floor itself, and not on a stair, a rug or a low bed that can be stepped on to.
        let usual_level = quantile(&mut Vec::from_iter(nearby.iter().map(|spot| spot.feet.y)), 0.3);
        let mut candidates: Vec<(f32, Vec3)> = spread_out(&nearby, 8 * CANDIDATES)
            .into_par_iter()
            .map(|spot| (self.comfort(spot.feet, usual_level), spot.feet))
            .collect();
        let best_comfort = candidates.iter().map(|(comfort, _)| *comfort).fold(0.0, f32::max);
        candidates.retain(|(comfort, _)| *comfort >= 0.5 * best_comfort);

        // The comfortable spots that remain are rated by their best view.
        let scene = VoxelScene::around(best_captured, self.samples, self.splats_per_sample);
        let rate = |&(comfort, feet): &(f32, Vec3)| {
            let view = scene.best_view(feet + Vec3::Y * self.body.eye_height as f32);
            let quality = (splat_heights.count_near(feet, 6) as f32).portable_powf(0.25);
            ((view.rating + 0.01) * comfort * quality, Pose::new(feet.as_dvec3(), view.yaw.into(), 0.0))
        };
        let rated: Vec<(f32, Pose)> =
            candidates.par_iter().step_by(candidates.len() / CANDIDATES + 1).map(rate).collect();
        rated.into_iter().max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, pose)| pose)
    }

    /// The feet of a visitor who stands under `eye`, if one can.
    pub(super) fn feet_under(&self, eye: Vec3) -> Option<Vec3> {
        let spans = self.columns.at(self.columns.under(eye.xz()));
        let mut floors =
            spans.iter().map(|span| eye.with_y(span.top)).filter(|feet| CAMERA_HEIGHTS.contains(&(eye.y - feet.y)));
        floors.find(|&feet| fits(self.columns, feet, self.body, self.body.radius as f32, self.body.step_height as f32))
    }

    /// How well a floor would do as the main one. A roof or a ledge scores 0.
    fn score(&self, floor: &Floor, index: usize, spots_by_cell: &SpotsByCell, splat_heights: &SplatHeights) -> f32 {
        // Each cell near the floor takes the level of one of the spots that it is near.
        let mut levels = FxHashMap::<IVec2, f32>::default();
        let mut cells = Vec::new();
        let mut seen = FxHashSet::default();
        for spot in floor.spots.iter().filter(|spot| seen.insert(splat_heights.cell_of(spot.feet.xz()))) {
            for cell in square(splat_heights.cell_of(spot.feet.xz()), 2) {
                levels.entry(cell).or_insert_with(|| {
                    cells.push(cell);
                    spot.feet.y
                });
            }
        }
        let count = |heights: std::ops::Range<f32>| {
            cells
                .iter()
                .map(|cell| splat_heights.in_cell(*cell, levels[cell] + heights.start, levels[cell] + heights.end))
                .sum::<usize>() as f32
        };
        let about = count(-0.25..6.0 * splat_heights.cell);
        let under = count(-6.0 * splat_heights.cell..-0.25);
        let overhead = count(0.4..6.0 * splat_heights.cell);
        let share_under = under / (about + under).max(1.0);
        let is_roof = share_under > ROOF_SHARE && overhead < 0.15 * under;
        let is_ledge = share_under > LEDGE_SHARE && floor.area < LEDGE_AREA;
        if is_roof || is_ledge {
            return 0.0;
        }

        // A table or a bed has another floor close by and a little lower.
        let just_under = cells.iter().flat_map(|cell| {
            let level = levels[cell];
            let spots = spots_by_cell.get(cell).into_iter().flatten();
            spots.filter(move |&&(other, other_level)| other != index && (0.3..1.4).contains(&(level - other_level)))
        });
        let is_furniture = floor.area < 20.0 && just_under.count() > 8;
        let cameras = self.cameras.iter().filter(|camera| {
            levels
                .get(&splat_heights.cell_of(camera.xz()))
                .is_some_and(|level| CAMERA_HEIGHTS.contains(&(camera.y - level)))
        });
        let walked = 1.0 + 10.0 * cameras.count() as f32 / self.cameras.len().max(1) as f32;
        let grounded = (1.0 - share_under).portable_powi(2);
        let splats = 0.3 * about + overhead;
        let density = splats / cells.len() as f32;
        let size = floor.area.min(AMPLE_AREA).sqrt();
        splats * density * size * grounded * walked * if is_furniture { 0.01 } else { 1.0 }
    }

    /// The spots of a floor that a camera was carried near, or all of its spots if there are none.
    fn spots_near_cameras(&self, floor: &Floor) -> Vec<StandingSpot> {
        let is_walked = |spot: &&StandingSpot| {
            let is_over_it = |camera: &Vec3| {
                camera.xz().distance(spot.feet.xz()) < 0.75 && CAMERA_HEIGHTS.contains(&(camera.y - spot.feet.y))
            };
            self.cameras.iter().any(is_over_it)
        };
        let walked = Vec::from_iter(floor.spots.iter().filter(is_walked).copied());
        if walked.is_empty() { floor.spots.clone() } else { walked }
    }

    /// How good a spot is to stand on, from 0 to 1: roomy, even, and at the floor's usual level.
    fn comfort(&self, feet: Vec3, usual_level: f32) -> f32 {
        let has_room = |extra: &f32| fits(self.columns, feet, self.body, self.body.radius as f32 + extra, 0.1);
        let roominess = [0.2, 0.85, 0.95, 1.0][[0.1, 0.25, 0.5].into_iter().take_while(has_room).count()];
        roominess / (1.0 + 6.0 * ((feet.y - usual_level).abs() - 0.05).max(0.0))
    }
}

/// The heights of the sampled splats in each cell of the plan, sorted.
struct SplatHeights {
    cell: f32,
    heights: FxHashMap<IVec2, Vec<f32>>,
}

impl SplatHeights {
    fn of(samples: &[Splat], cell: f32) -> Self {
        let mut positions = Vec::from_iter(samples.iter().step_by(3).map(|splat| splat.position));
        positions.sort_unstable_by(|a, b| a.y.total_cmp(&b.y));
        let mut splat_heights = Self { cell, heights: FxHashMap::default() };
        for position in positions {
            splat_heights.heights.entry(splat_heights.cell_of(position.xz())).or_default().push(position.y);
        }
        splat_heights
    }

    fn cell_of(&self, point: Vec2) -> IVec2 {
        (point / self.cell).floor().as_ivec2()
    }

    fn in_cell(&self, cell: IVec2, bottom: f32, top: f32) -> usize {
        let below = |heights: &Vec<f32>, level: f32| heights.partition_point(|&height| height < level);
        self.heights.get(&cell).map_or(0, |heights| below(heights, top) - below(heights, bottom))
    }

    /// How many samples are on the storey of `feet`, within `cells` cells.
    fn count_near(&self, feet: Vec3, cells: i32) -> usize {
        square(self.cell_of(feet.xz()), cells).map(|cell| self.in_cell(cell, feet.y - 0.25, feet.y + 3.0)).sum()
    }
}

fn square(middle: IVec2, radius: i32) -> impl Iterator<Item = IVec2> {
    (-radius..=radius).flat_map(move |z| (-radius..=radius).map(move |x| middle + IVec2::new(x, z)))
}
