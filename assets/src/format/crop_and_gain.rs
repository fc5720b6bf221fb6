//! Applies a space file's changes to its capture: a colour gain, a crop, and boxes to erase.

use enfilade_messages::definition::SplatReference;
use enfilade_messages::geometry::Transform;
use enfilade_messages::splat::Splat;
use glam::{Affine3A, DAffine3, DVec3, Vec3};

use super::Batch;

pub(super) struct CropAndGain {
    gain: Vec3,
    /// The crop and each erased box are transforms from decoded positions to a unit cube.
    crop: Option<Affine3A>,
    erase: Vec<Affine3A>,
}

impl CropAndGain {
    /// For a capture whose positions are measured from `origin`.
    pub(super) fn new(splat: &SplatReference, space_from_file: &Transform, origin: DVec3) -> Self {
        let space_from_decoded = space_from_file.to_affine() * DAffine3::from_translation(origin);
        let cube = |cube: &Transform| (cube.to_affine().inverse() * space_from_decoded).as_affine3a();
        let gain = splat.gain.unwrap_or(DVec3::ONE).as_vec3();
        Self { gain, crop: splat.crop.as_ref().map(cube), erase: splat.erase.iter().map(cube).collect() }
    }

    /// Applies the changes to a batch, and returns how many splats were removed.
    pub(super) fn apply(&self, batch: &mut Batch) -> usize {
        let before = batch.splats().len();
        batch.retain(|splat, sh| {
            if self.gain != Vec3::ONE {
                splat.dc = Splat::dc_of(splat.colour() * self.gain);
                for coefficient in sh {
                    *coefficient *= self.gain;
                }
            }
            let holds = |cube: &Affine3A| cube.transform_point3(splat.position).abs().max_element() <= 0.5;
            self.crop.as_ref().is_none_or(holds) && !self.erase.iter().any(holds)
        });
        before - batch.splats().len()
    }
}
