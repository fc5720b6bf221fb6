//! A capture made ready to be aligned: its bulk, at every fineness, in a frame that makes it about 1 in radius.

use enfilade_messages::splat::{Splat, SplatCloud};
use glam::{DAffine3, DVec3, Vec3, Vec3Swizzles};

use super::landmark::Landmarks;
use super::surface::{Sample, Surface};
use crate::stats::quantile;
use crate::survey::{LEAST_OPACITY, Survey};

const MAX_SAMPLES: usize = 300_000;
/// Each level's cells are this many times the next one's.
pub(super) const LEVEL_RATIO: f32 = 1.26;
const COARSEST_CELL: f32 = 0.4;
const MAX_LEVELS: i32 = 24;
/// No finer level is made once one has so many surfels, or so few samples for each.
const MAX_SURFELS: usize = 40_000;
const LEAST_SAMPLES_EACH: usize = 4;

/// A capture made ready to be aligned with any number of others.
pub struct Scan {
    /// Coarsest first.
    pub(super) levels: Vec<Surface>,
    pub(super) landmarks: Landmarks,
    pub(super) file_from_own: DAffine3,
    pub(super) up: Vec3,
    pub(super) wall_normal: Vec3,
}

impl Scan {
    /// Prepares a cloud. `usual_up` is as its [header](crate::format::Header) says.
    pub(crate) fn of(cloud: &SplatCloud, usual_up: DVec3) -> Self {
        let survey = Survey::of(cloud);
        let samples = sample(cloud, &survey);
        let mut levels: Vec<Surface> = Vec::new();
        for level in 0..MAX_LEVELS {
            let most = MAX_SURFELS.min(samples.len() / LEAST_SAMPLES_EACH);
            let is_past_its_finest = levels.iter().rev().take(2).is_sorted_by_key(|level| level.surfels.len());
            if levels.last().is_some_and(|last| last.surfels.len() > most || (level > 8 && is_past_its_finest)) {
                break;
            }
            levels.push(Surface::of(&samples, COARSEST_CELL / LEVEL_RATIO.powi(level)));
        }
        let file_from_own = DAffine3::from_translation(cloud.origin + survey.middle.as_dvec3())
            * DAffine3::from_scale(DVec3::splat(survey.spread.into()));
        let up = usual_up.as_vec3();
        Self { landmarks: Landmarks::of(&levels), levels, file_from_own, up, wall_normal: survey.wall_normal(up) }
    }

    /// A level of each scan with cells of one size, if this one is made `scale` times larger: the finest two of which
    /// the smaller has no more than so many surfels.
    pub(super) fn levels_with<'a>(&'a self, other: &'a Self, scale: f32, surfels: usize) -> Option<[&'a Surface; 2]> {
        let offset = (scale.ln() / LEVEL_RATIO.ln()).round() as isize;
        let own = self.levels.get(offset.max(0) as usize..)?;
        let pairs = own.iter().zip(other.levels.get((-offset).max(0) as usize..)?);
        let fitting = pairs.take_while(|(own, other)| own.surfels.len().min(other.surfels.len()) <= surfels);
        fitting.last().map(Into::into)
    }

    /// The level that is about three times coarser than one of its own.
    pub(super) fn wider_than(&self, level: &Surface) -> &Surface {
        self.levels.iter().rfind(|wider| wider.cell > 2.8 * level.cell).unwrap_or(&self.levels[0])
    }
}

fn sample(cloud: &SplatCloud, survey: &Survey) -> Vec<Sample> {
    let width = |scale: Vec3| (scale * scale.yzx()).max_element().sqrt();
    let usual_width = quantile(&mut Vec::from_iter(survey.scales().map(width)), 0.5).max(f32::MIN_POSITIVE);
    let mut random = fastrand::Rng::with_seed(0);
    let splats = cloud.chunks.iter().flat_map(|chunk| cloud.splats[chunk.range()].iter().map(move |it| (chunk, it)));
    splats
        .filter(|_| random.usize(..cloud.splats.len()) < MAX_SAMPLES)
        .map(|(chunk, packed)| packed.unpack(chunk.position_of(packed)))
        .filter(|splat| splat.opacity >= LEAST_OPACITY && splat.position.distance(survey.middle) <= survey.reach)
        .map(|splat: Splat| Sample {
            position: (splat.position - survey.middle) / survey.spread,
            colour: splat.colour().clamp(Vec3::ZERO, Vec3::splat(1.5)),
            weight: splat.opacity.min(1.0) * (width(splat.scale) / usual_width).clamp(0.5, 3.0),
        })
        .collect()
}
