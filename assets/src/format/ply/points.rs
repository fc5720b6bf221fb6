//! A plain point cloud, as round splats just large enough to close its surfaces.

use std::ops::Range;

use enfilade_messages::Result;
use enfilade_messages::splat::Splat;
use glam::{DVec3, Quat, Vec3};
use rayon::prelude::*;

use super::extras::ExtraColumns;
use super::header::Scalar;
use super::survey_origin;
use super::table::{Column, Table, triple};
use super::vertices::position;
use crate::format::{BATCH_SPLATS, Batch, Capture, Header, Rows, ready};
use crate::hints::Hints;
use crate::stats::quantile;

const COLOUR_NAMES: [[&str; 3]; 3] =
    [["red", "green", "blue"], ["r", "g", "b"], ["diffuse_red", "diffuse_green", "diffuse_blue"]];

/// About how many points are looked at to judge the spacing and the range of the colours.
const SAMPLE: usize = 4000;

pub(super) fn open(table: Table) -> Result<Capture> {
    let xyz = table.require(["x", "y", "z"])?;
    let origin = survey_origin(&table, xyz)?;
    let colour = COLOUR_NAMES.into_iter().find_map(|names| table.require(names).ok());

    let (mut sample, mut brightest) = (Vec::new(), 0.0_f32);
    let mut random = fastrand::Rng::with_seed(0);
    for start in (0..table.len()).step_by(BATCH_SPLATS) {
        let bytes = table.read(start..table.len().min(start + BATCH_SPLATS))?;
        for row in table.rows(&bytes).filter(|_| random.usize(..table.len()) < SAMPLE) {
            sample.extend(Some(position(&xyz, row, origin)).filter(|point| point.is_finite()));
            brightest = brightest.max(colour.map_or(0.0, |columns| triple(&columns, row).max_element()));
        }
    }
    // Files hold 0..1, bytes or 16-bit values, in columns of almost any type.
    let white = match colour.map(|[red, ..]| red.declared) {
        Some(Scalar::F16 | Scalar::F32 | Scalar::F64) if brightest <= 2.0 => 1.0,
        _ if brightest <= 255.0 => 255.0,
        _ => 65535.0,
    };
    let colour_names = COLOUR_NAMES.iter().find(|&&names| table.require(names).is_ok());
    let extra = ExtraColumns::of(&table, colour_names.map_or(&[], |names| names));
    let header = Header {
        origin,
        hints: Hints::of_format(DVec3::Z),
        extras: extra.describe(),
        ..Header::new("ply", table.len(), 0)
    };
    let radius = 0.6 * spacing(&sample, table.len());
    Ok(Capture::new(header, vec![ready(Points { table, origin, xyz, colour, white, radius, extra })]))
}

/// The usual distance between neighbours among `count` points on surfaces, from a random `sample` of them.
fn spacing(sample: &[Vec3], count: usize) -> f32 {
    const NEIGHBOUR: usize = 4;
    const LONELY_POINT_SPACING: f32 = 0.02;
    if sample.len() <= NEIGHBOUR {
        return LONELY_POINT_SPACING;
    }
    let to_neighbour = |point: &Vec3| {
        let mut distances: Vec<f32> = sample.iter().map(|other| other.distance_squared(*point)).collect();
        *distances.select_nth_unstable_by(NEIGHBOUR, f32::total_cmp).1
    };
    let mut squared: Vec<f32> = sample.par_iter().step_by(8).map(to_neighbour).collect();
    let area_per_sampled_point = std::f32::consts::PI * quantile(&mut squared, 0.5) / NEIGHBOUR as f32;
    let spacing = (area_per_sampled_point * sample.len() as f32 / count as f32).sqrt();
    if spacing.is_normal() { spacing } else { LONELY_POINT_SPACING }
}

struct Points {
    table: Table,
    origin: DVec3,
    xyz: [Column; 3],
    colour: Option<[Column; 3]>,
    white: f32,
    radius: f32,
    extra: ExtraColumns,
}

impl Rows for Points {
    fn len(&self) -> usize {
        self.table.len()
    }

    fn decode(&self, rows: Range<usize>, batch: &mut Batch) -> Result<()> {
        for row in self.table.rows(&self.table.read(rows)?) {
            if let Some(bytes) = batch.extra_mut() {
                self.extra.copy(row, bytes);
            }
            batch.push(Splat {
                position: position(&self.xyz, row, self.origin),
                scale: Vec3::splat(self.radius),
                rotation: Quat::IDENTITY,
                opacity: 1.0,
                dc: Splat::dc_of(self.colour.map_or(Vec3::splat(0.7), |columns| triple(&columns, row) / self.white)),
            });
        }
        Ok(())
    }
}
