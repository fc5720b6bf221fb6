//! Takes a random sample of a capture's splats, and estimates from it where the bulk is and which way the walls face.

mod patch;

use enfilade_messages::splat::{Splat, SplatCloud};
use glam::{Affine3A, Vec3};
pub(crate) use patch::Moments;
pub use patch::Plane;

use crate::bytes::vec3;
use crate::hints::CameraPose;
use crate::stats::quantile;

const MAX_SAMPLES: usize = 150_000;
/// Fainter splats are haze, not surface.
pub const LEAST_OPACITY: f32 = 0.02;

/// A sample of a capture. Positions are relative to the cloud's origin.
pub(crate) struct Survey {
    /// The samples in the bulk of the capture.
    pub samples: Vec<Splat>,
    /// The rest of the samples: the sky, and far strays.
    pub sky: Vec<Splat>,
    pub middle: Vec3,
    /// The radius that holds most of the samples.
    pub spread: f32,
}

impl Survey {
    pub(crate) fn of(cloud: &SplatCloud) -> Self {
        let mut random = fastrand::Rng::with_seed(0);
        let mut samples = Vec::new();
        for chunk in &cloud.chunks {
            let picked = cloud.splats[chunk.range()]
                .iter()
                .filter(|_| random.u64(..cloud.splats.len() as u64) < MAX_SAMPLES as u64);
            let splats = picked.map(|packed| packed.unpack(chunk.position_of(packed)));
            samples.extend(splats.filter(|splat| splat.opacity >= LEAST_OPACITY));
        }
        Self::of_samples(samples)
    }

    /// One survey of several, each moved by a transform that keeps shapes.
    pub(crate) fn merged(surveys: &[(&Self, Affine3A)]) -> Self {
        let mut samples = Vec::new();
        for (survey, merged_from_own) in surveys {
            let (scale, turn, _) = merged_from_own.to_scale_rotation_translation();
            let share = survey.samples.iter().chain(&survey.sky).step_by(surveys.len().div_ceil(2));
            samples.extend(share.map(|splat| Splat {
                position: merged_from_own.transform_point3(splat.position),
                scale: splat.scale * scale.y,
                rotation: turn * splat.rotation,
                ..*splat
            }));
        }
        Self::of_samples(samples)
    }

    fn of_samples(mut samples: Vec<Splat>) -> Self {
        let middle = vec3(|axis| quantile(&mut samples.iter().map(|s| s.position[axis]).collect::<Vec<_>>(), 0.5));
        let mut distances: Vec<f32> = samples.iter().map(|splat| splat.position.distance(middle)).collect();
        distances.sort_unstable_by(f32::total_cmp);
        let reach = 2.0 * core_radius(&distances);
        let sky = samples.extract_if(.., |splat| splat.position.distance(middle) > reach).collect();
        let spread = quantile(&mut distances[..samples.len()], 0.8).max(1e-6);
        Self { samples, sky, middle, spread }
    }

    /// Where the sampled splats are.
    pub(crate) fn positions(&self) -> impl Iterator<Item = Vec3> + '_ {
        self.samples.iter().map(|splat| splat.position)
    }

    /// How large the sampled splats are.
    pub(crate) fn scales(&self) -> impl Iterator<Item = Vec3> + '_ {
        self.samples.iter().map(|splat| splat.scale)
    }

    /// Whether the capture is a plain point cloud, whose splats are all of one size that says nothing of its surfaces.
    pub(crate) fn is_point_cloud(&self) -> bool {
        let size = self.samples.first().map(|splat| Vec3::splat(splat.scale.x));
        self.scales().all(|scale| Some(scale) == size)
    }

    /// The cameras, if most of them are near the capture and look at it. Otherwise they belong to another frame.
    pub(crate) fn cameras_in<'a>(&self, cameras: &'a [CameraPose], cloud: &SplatCloud) -> &'a [CameraPose] {
        /// Cameras are no further from the middle than this many spreads, even round a small object.
        const FARTHEST: f32 = 10.0;
        let sees_it = |camera: &&CameraPose| {
            let eye = (camera.position - cloud.origin).as_vec3();
            let is_in_view = |position: Vec3| (position - eye).normalize().dot(camera.forward.as_vec3()) > 0.8;
            eye.distance(self.middle) < FARTHEST * self.spread
                && self.positions().step_by(self.samples.len() / 1024 + 1).any(is_in_view)
        };
        let tried = || cameras.iter().step_by(cameras.len() / 64 + 1);
        if 2 * tried().filter(sees_it).count() > tried().count() { cameras } else { &[] }
    }

    /// The level direction that most walls face, or any if there are none.
    pub(crate) fn wall_normal(&self, up: Vec3) -> Vec3 {
        let planes = patch::fit_planes(&self.samples, self.spread / 8.0);
        let walls = planes.iter().filter(|plane| plane.roughness < 0.15 && plane.normal.dot(up).abs() < 0.17);
        let dominant_direction = patch::dominant_direction(&Vec::from_iter(walls.map(|plane| plane.normal)));
        dominant_direction.map_or_else(|| up.any_orthonormal_vector(), |normal| normal.reject_from(up).normalize())
    }
}

/// The least radius at which doubling the radius would take in almost no more samples. `distances` are sorted.
fn core_radius(distances: &[f32]) -> f32 {
    let within = |radius: f32| distances.partition_point(|&distance| distance <= radius);
    let mut radius = distances.get(distances.len() / 3).map_or(0.0, |distance| distance.max(1e-6));
    while 200 * (within(2.0 * radius) - within(radius)) > distances.len() {
        radius *= 1.1;
    }
    radius
}
