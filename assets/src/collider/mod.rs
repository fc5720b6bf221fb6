//! Generates colliders and a spawn from a capture's splats.
//!
//! 1. `density` finds where the splats make a surface, as solid spans in the columns of a grid that is turned to
//!    follow the walls.
//! 2. `cleanup` removes floaters and bridges holes, and `sparse` fills the gaps in a point cloud's floor.
//! 3. `floors` finds where the body fits, and `spawn` chooses the main floor and a place on it with a `view`.
//! 4. Everything under and outside the capture is made solid, so that its open edges hold. Then
//!    `narrow_doors` are widened, and clearings and doorways are cut.
//! 5. `boxes` merges the spans into boxes, which are cheap to walk on and have flat faces to stop against.

mod baked;
mod box_table;
mod boxes;
mod cleanup;
mod columns;
mod density;
mod doorway;
mod floors;
mod model;
mod narrow_doors;
mod sparse;
mod spawn;
mod view;

pub(crate) use baked::unbake;
pub use baked::{DoorPlug, Unbaked, bake};
use columns::Columns;
use enfilade_messages::Result;
use enfilade_messages::geometry::{Bounds, Pose, Transform, yaw_of};
use enfilade_messages::passage::Aperture;
use enfilade_messages::place::{Colliders, SolidBox};
use enfilade_messages::settings::Body;
use enfilade_messages::splat::{Splat, SplatCloud};
use glam::{DAffine3, DQuat, DVec3, Vec3};
pub(crate) use model::read_model;
use serde::{Deserialize, Serialize};
use spawn::SpawnFinder;
pub use view::best_viewpoint;

use crate::cache::{Cacheable, Reader, Writer};
use crate::stats::quantile;
use crate::survey::Survey;

/// Raise this with any change that alters what is generated, since that is cached.
pub(crate) const GENERATOR_VERSION: u32 = 7;

/// How far from the middle of a capture colliders reach, in metres.
const REACH: Vec3 = Vec3::new(200.0, 40.0, 200.0);

/// Everything that generated colliders depend on, besides the splats.
#[derive(Serialize)]
pub(crate) struct ColliderInputs {
    pub transform: Transform,
    pub body: Body,
    /// Unit cubes to cut out.
    pub clearings: Vec<Transform>,
    pub doorways: Vec<Aperture>,
    pub viewpoints: Viewpoints,
}

/// What is known of where a capture is meant to be seen from, in the space frame.
#[derive(Serialize)]
pub(crate) struct Viewpoints {
    /// The pose that sees through the camera of a capture that was made from a single photo.
    pub photo: Option<Pose>,
    /// The pose that sees the view which the capture's maker chose.
    pub first_view: Option<Pose>,
    /// Where the cameras were.
    pub cameras: Vec<DVec3>,
}

/// The colliders and the spawn that are generated from a capture.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Generated {
    pub colliders: Colliders,
    /// The spawn's position and yaw, or `None` if there is nowhere to stand.
    pub spawn: Option<(DVec3, f64)>,
}

impl Cacheable for Generated {
    fn write(&self, out: &mut Writer) -> std::io::Result<()> {
        out.value(self)
    }

    fn read(from: &mut Reader) -> Option<Self> {
        from.value()
    }
}

/// Makes colliders and a spawn. `progress` is told the fraction done, and may cancel.
pub(crate) fn generate(
    cloud: &SplatCloud,
    survey: &Survey,
    inputs: &ColliderInputs,
    progress: &dyn Fn(f32) -> Result<()>,
) -> Result<Generated> {
    let space_from_cloud = inputs.transform.to_affine() * DAffine3::from_translation(cloud.origin);
    let origin = space_from_cloud.translation.round();
    // The grid is turned by up to 45° to follow the walls, so that they become few, flat boxes.
    let turn = inputs.transform.turn();
    let wall_yaw = yaw_of(turn * survey.wall_normal((turn.inverse() * DVec3::Y).as_vec3()).as_dvec3());
    let heading = Some((wall_yaw + 45.0).rem_euclid(90.0) - 45.0).filter(|yaw| yaw.abs() > 0.3).unwrap_or(0.0);
    let space_from_grid = DAffine3::from_rotation_translation(DQuat::from_rotation_y(heading.to_radians()), origin);
    let grid_from_cloud = (space_from_grid.inverse() * space_from_cloud).as_affine3a();

    let stretch = inputs.transform.scale.per_axis().abs().max_element() as f32;
    let in_grid = |splat: &Splat| Splat {
        position: grid_from_cloud.transform_point3(splat.position),
        scale: splat.scale * stretch,
        ..*splat
    };
    let samples = Vec::from_iter(survey.samples.iter().map(in_grid));
    let cell =
        density::affordable_cell(&Vec::from_iter(samples.iter().step_by(8).map(|it| it.scale)), cloud.splats.len());
    let grid_from_space = space_from_grid.inverse();
    let pose_in_grid =
        |pose: Pose| Pose::new(grid_from_space.transform_point3(pose.position), pose.yaw - heading, pose.pitch);
    let photo = inputs.viewpoints.photo.map(pose_in_grid);
    let mut region = region(&samples);
    // A photo's camera lies outside its splats, and the visitor must be able to stand there.
    if let Some(photo) = photo {
        region = region.including(photo.position - 1.0).including(photo.position + 1.0);
    }
    let Some(mut columns) = Columns::around(region, cell) else { return Ok(Generated::default()) };
    density::fill(&mut columns, cloud, grid_from_cloud, &|fraction| progress(0.8 * fraction))?;
    cleanup::remove_floaters(&mut columns);
    if survey.is_point_cloud() {
        sparse::interpolate_floor(&mut columns, cloud, grid_from_cloud);
    }
    cleanup::bridge_holes(&mut columns, &inputs.body);
    cleanup::close_gaps(&mut columns, &inputs.body);
    progress(0.9)?;

    let floors = floors::find(&columns, &inputs.body);
    let cameras = inputs.viewpoints.cameras.iter().map(|&camera| grid_from_space.transform_point3(camera).as_vec3());
    let spawn_finder = SpawnFinder {
        columns: &columns,
        body: &inputs.body,
        samples: &samples,
        splats_per_sample: cloud.splats.len() as f32 / samples.len().max(1) as f32,
        cameras: &Vec::from_iter(cameras),
    };
    let stand_at = |view: Pose| {
        let eye = view.position + DVec3::Y * inputs.body.eye_height;
        Some(Pose { position: spawn_finder.feet_under(eye.as_vec3())?.as_dvec3(), ..view })
    };
    let first_view = inputs.viewpoints.first_view.map(pose_in_grid).and_then(stand_at);
    let spawn_pose = photo.or(first_view).or_else(|| spawn_finder.choose_spawn(&floors));
    if let Some(photo) = photo {
        let feet = photo.position.as_vec3();
        let spots = floors.iter().flat_map(|floor| &floor.spots).map(|spot| spot.feet);
        let nearest = spots.min_by(|a, b| a.distance(feet).total_cmp(&b.distance(feet)));
        cleanup::add_path(&mut columns, feet, nearest.unwrap_or(feet), &inputs.body);
    }
    let lowest_floor = floors::lowest_large(&floors).map(|floor| floor.spots[0].feet);
    let starts = spawn_pose.map(|pose| pose.position.as_vec3()).into_iter().chain(lowest_floor);
    cleanup::mark_floor(&mut columns, &Vec::from_iter(starts), &inputs.body);
    // Enclosing fills columns, so it must come before the clearings and doorways are cut.
    cleanup::enclose(&mut columns);
    narrow_doors::widen(&mut columns, &inputs.body);
    for cube in &inputs.clearings {
        for (column, bottom, top) in columns.through((cube.to_affine().inverse() * space_from_grid).as_affine3a()) {
            columns.cut(column, bottom, top);
        }
    }
    for aperture in &inputs.doorways {
        doorway::open(&mut columns, aperture, space_from_grid, &inputs.body);
    }

    let rotation = DQuat::from_rotation_y(heading.to_radians()).as_quat();
    let turned = |solid: SolidBox| SolidBox { centre: rotation * solid.centre, rotation, ..solid };
    let colliders =
        Colliders { origin, boxes: boxes::merge(&columns).into_iter().map(turned).collect(), meshes: Vec::new() };
    // The spawn is rounded so that a space file written from it is easy to read, and opens to the same pose.
    let spawn = spawn_pose.map(|pose| {
        let feet = (space_from_grid.transform_point3(pose.position) * 1000.0).round() / 1000.0 + 0.0;
        (feet, (pose.yaw + heading).round().rem_euclid(360.0))
    });
    Ok(Generated { colliders, spawn })
}

/// The box round the samples, as far as colliders reach.
fn region(samples: &[Splat]) -> Bounds {
    let positions = || samples.iter().map(|splat| splat.position);
    let middle = crate::bytes::vec3(|axis| quantile(&mut Vec::from_iter(positions().map(|it| it[axis])), 0.5));
    // Samples over 100 km from the origin are left out, since an `f32` is too coarse there.
    let is_near = |sample: &Vec3| (*sample - middle).abs().cmplt(REACH).all() && sample.abs().max_element() < 1e5;
    Bounds::around(positions().filter(is_near).map(|sample| sample.as_dvec3()))
}
