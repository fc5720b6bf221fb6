//! Detects which way is up in a capture, and its scale, and says how sure it is of each.
//!
//! 1. `surfels` turns a sample of the splats into points with normals, and `axes` proposes verticals from those.
//! 2. Both ends of each axis are candidates. `layout` lays the capture out that way, and `cues` and `colour`
//!    describe it.
//! 3. `up` weighs the cues and the `prior` with a fitted `model`, which gives each candidate a probability. A
//!    second model weighs whether it is a place at all (`kind`), since an object's shape says little about its up.
//! 4. Once up is sure, `measure` finds heights that are roughly known, and `scale` combines them.

mod axes;
mod colour;
mod cues;
mod ends;
mod kind;
mod layout;
mod measure;
mod model;
mod openings;
mod prior;
mod scale;
mod surfels;
mod up;

use enfilade_messages::detection::Doubt;
use enfilade_messages::splat::SplatCloud;
use glam::{DAffine3, DVec3, Vec3};
pub use measure::Measurements;
use model::Model;
use prior::Prior;
use surfels::Surfels;
pub use up::Candidate;

use crate::hints::Hints;
use crate::survey::Survey;

/// All that detection goes by: a sample of a capture, and what is expected of it.
pub struct Evidence {
    surfels: Surfels,
    prior: Prior,
    /// The surfels' origin, relative to the cloud's.
    middle: Vec3,
    /// The surfels' unit, in the file's units.
    spread: f32,
}

/// A capture's up and scale, as detected.
#[derive(Clone, Debug, PartialEq)]
pub struct Detection {
    /// A unit vector in the file frame.
    pub up: DVec3,
    /// Metres for each unit of the file.
    pub scale: f64,
    /// What could not be decided.
    pub doubts: Vec<Doubt>,
}

impl Evidence {
    /// The evidence of one capture.
    pub fn of(cloud: &SplatCloud, hints: &Hints) -> Self {
        Self::of_survey(cloud, &Survey::of(cloud), hints)
    }

    pub(crate) fn of_survey(cloud: &SplatCloud, survey: &Survey, hints: &Hints) -> Self {
        Self::new(survey, Prior::new(hints, cloud, survey))
    }

    /// The evidence of several scans of one place, taken together. Each comes with the transform from its file frame
    /// to the frame that they share.
    pub fn pooled(scans: &[(&ScanEvidence, DAffine3)]) -> Self {
        let origin = scans
            .first()
            .map_or(DVec3::ZERO, |(scan, shared_from_file)| shared_from_file.transform_point3(scan.origin));
        let mut prior = Prior::default();
        let mut surveys = Vec::new();
        for (scan, shared_from_file) in scans {
            let pool_from_file = DAffine3::from_translation(-origin) * *shared_from_file;
            let pool_from_cloud = (pool_from_file * DAffine3::from_translation(scan.origin)).as_affine3a();
            prior.add(&scan.prior, pool_from_cloud, 1.0 / scans.len() as f32);
            surveys.push((&scan.survey, pool_from_cloud));
        }
        Self::new(&Survey::merged(&surveys), prior)
    }

    fn new(survey: &Survey, prior: Prior) -> Self {
        Self { surfels: Surfels::of(survey), prior, middle: survey.middle, spread: survey.spread }
    }

    /// Detects whichever of up and scale is not given.
    pub fn detect(&self, up: Option<DVec3>, scale: Option<f64>) -> Detection {
        let model = Model::fitted();
        let mut doubts = Vec::new();
        let (up, place_probability) = match up.or(self.prior.known_up) {
            Some(up) => (up.normalize(), self.place_probability(up, &model)),
            None => {
                let estimate = up::estimate(&self.candidates(), &self.prior, &model);
                let up = estimate.alternatives[0].up;
                if estimate.alternatives.len() > 1 {
                    doubts.push(Doubt::Up(estimate.alternatives));
                }
                (up, estimate.place_probability)
            }
        };

        // A scale that rested on the wrong up would be wrong too.
        let scale = match scale {
            Some(scale) => scale,
            None if !doubts.is_empty() => 1.0,
            None => {
                let estimate = scale::estimate(&self.measurements(up), self.spread, &self.prior.units, &model);
                let estimate = estimate.unless_object(place_probability);
                doubts.extend(estimate.doubt());
                estimate.scale
            }
        };
        Detection { up, scale, doubts }
    }

    /// Every direction that may be up, with its cues. The weights are fitted to these.
    pub fn candidates(&self) -> Vec<Candidate> {
        up::candidates(&self.surfels, &self.prior, self.spread)
    }

    /// The heights that the scale is estimated from, in units of [`Self::spread`].
    pub fn measurements(&self, up: DVec3) -> Measurements {
        let cameras = Vec::from_iter(self.prior.cameras.iter().map(|&camera| (camera - self.middle) / self.spread));
        Measurements::of(&self.surfels, up.as_vec3().normalize(), &cameras)
    }

    /// The radius that holds most of the capture, in the file's units.
    pub fn spread(&self) -> f32 {
        self.spread
    }

    fn place_probability(&self, up: DVec3, model: &Model) -> f32 {
        let [candidate, _] = up::both_ends(&self.surfels, &self.prior, self.spread, up.normalize().as_vec3());
        candidate.place_probability(&self.prior, model)
    }
}

/// One scan's share of the evidence, kept until it is known how the scans fit together.
pub struct ScanEvidence {
    survey: Survey,
    prior: Prior,
    origin: DVec3,
}

impl ScanEvidence {
    pub fn of(cloud: &SplatCloud, hints: &Hints) -> Self {
        let survey = Survey::of(cloud);
        Self { prior: Prior::new(hints, cloud, &survey), survey, origin: cloud.origin }
    }
}
