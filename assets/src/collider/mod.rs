//! Colliders and a spawn, made from splats.
//!
//! 1. [`density`] finds where the splats make a surface, as solid spans in the columns of a grid that is turned to
//!    follow the walls.
//! 2. [`mend`] removes floaters and bridges holes.
//! 3. [`spawn`] finds the main floor, and a place on it with a view.
//! 4. Everything under and outside the capture is made solid, so that its open edges hold. Then clearings and
//!    [doorways](doorway) are cut.
//! 5. [`boxes`] merges the spans into boxes, which are cheap to walk on and have flat faces to stop against.

mod baked;
mod boxes;
mod columns;
mod density;
mod doorway;
mod mend;
mod model;
mod spawn;

pub(crate) use baked::{bake, unbake};
use columns::Columns;
use enfilade_messages::Result;
use enfilade_messages::geometry::{Bounds, Transform, yaw_of};
use enfilade_messages::passage::Aperture;
use enfilade_messages::place::{SolidBox, Solids};
use enfilade_messages::settings::Body;
use enfilade_messages::splat::SplatCloud;
use glam::{DAffine3, DQuat, DVec3, Vec3};
pub(crate) use model::read_model;
use serde::{Deserialize, Serialize};

use crate::cache::{Entry, Reader, Writer};
use crate::stats::quantile;
use crate::survey::Survey;

/// Raise this with any change that alters what is generated, since that is cached.
pub(crate) const GENERATOR: u32 = 3;

/// How far from the middle of a capture colliders reach, in metres.
const REACH: Vec3 = Vec3::new(200.0, 40.0, 200.0);

/// Everything that generated colliders depend on, besides the splats.
#[derive(Serialize)]
pub(crate) struct Recipe {
    pub transform: Transform,
    pub body: Body,
    /// Unit cubes to cut out.
    pub clearings: Vec<Transform>,
    pub doorways: Vec<Aperture>,
}

/// What is made from a capture.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Generated {
    pub solids: Solids,
    /// None if there is nowhere to stand.
    /// The feet and the yaw.
    pub spawn: Option<(DVec3, f64)>,
}

impl Entry for Generated {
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
    recipe: &Recipe,
    progress: &dyn Fn(f32) -> Result<()>,
) -> Result<Generated> {
    let space_from_cloud = recipe.transform.to_affine() * DAffine3::from_translation(cloud.origin);
    let origin = space_from_cloud.translation.round();
    let turn = recipe.transform.turn();
    let wall_yaw = yaw_of(turn * survey.wall_normal((turn.inverse() * DVec3::Y).as_vec3()).as_dvec3());
    let heading = Some((wall_yaw + 45.0).rem_euclid(90.0) - 45.0).filter(|yaw| yaw.abs() > 0.3).unwrap_or(0.0);
    let space_from_grid = DAffine3::from_rotation_translation(DQuat::from_rotation_y(heading.to_radians()), origin);
    let grid_from_cloud = (space_from_grid.inverse() * space_from_cloud).as_affine3a();

    let samples: Vec<Vec3> = survey.positions().map(|position| grid_from_cloud.transform_point3(position)).collect();
    let stretch = recipe.transform.scale.per_axis().abs().max_element() as f32;
    let cell = density::affordable_cell(
        &Vec::from_iter(survey.scales().step_by(8).map(|scale| scale * stretch)),
        cloud.splats.len(),
    );
    let Some(mut columns) = Columns::around(region(&samples), cell) else { return Ok(Generated::default()) };
    density::fill(&mut columns, cloud, grid_from_cloud, &|fraction| progress(0.8 * fraction))?;
    mend::remove_floaters(&mut columns);
    mend::bridge_holes(&mut columns);
    mend::close_gaps(&mut columns, &recipe.body);
    progress(0.9)?;

    let stand = spawn::choose(&columns, &samples, &recipe.body);
    if let Some(stand) = stand {
        mend::mark_floor(&mut columns, stand.position.as_vec3(), &recipe.body);
    }
    mend::enclose(&mut columns);
    for cube in &recipe.clearings {
        let stretches = columns.through((cube.to_affine().inverse() * space_from_grid).as_affine3a());
        stretches.into_iter().for_each(|(column, bottom, top)| columns.cut(column, bottom, top));
    }
    recipe.doorways.iter().for_each(|aperture| doorway::open(&mut columns, aperture, space_from_grid, &recipe.body));

    let rotation = DQuat::from_rotation_y(heading.to_radians()).as_quat();
    let turned = |solid: SolidBox| SolidBox { centre: rotation * solid.centre, rotation, ..solid };
    let solids = Solids { origin, boxes: boxes::merge(&columns).into_iter().map(turned).collect(), meshes: Vec::new() };
    // Rounded so that a space file written from it is pleasant to read, and opens to the same pose.
    let spawn = stand.map(|stand| {
        let feet = (space_from_grid.transform_point3(stand.position) * 1000.0).round() / 1000.0 + 0.0;
        (feet, (stand.yaw + heading).round().rem_euclid(360.0))
    });
    Ok(Generated { solids, spawn })
}

/// The box round the samples, as far as colliders reach.
fn region(samples: &[Vec3]) -> Bounds {
    let middle = crate::bytes::vec3(|axis| quantile(&mut samples.iter().map(|p| p[axis]).collect::<Vec<_>>(), 0.5));
    // Past this, a metre is lost to rounding.
    let is_near = |sample: &&Vec3| (**sample - middle).abs().cmplt(REACH).all() && sample.abs().max_element() < 1e5;
    Bounds::around(samples.iter().filter(is_near).map(|sample| sample.as_dvec3()))
}
