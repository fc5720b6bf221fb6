//! Decides the transform from a capture's file frame to its space frame.

use enfilade_messages::definition::SpaceDef;
use enfilade_messages::detection::{Doubt, ScaleSource};
use enfilade_messages::geometry::{Scale, Transform};
use enfilade_messages::splat::SplatCloud;
use enfilade_messages::{Code, Problem};
use glam::DVec3;

use crate::detect::Evidence;
use crate::hints::Hints;
use crate::survey::Survey;

/// A capture's transform, and how far it can be trusted.
#[derive(Default)]
pub struct CaptureFrame {
    pub transform: Transform,
    pub scale_source: Option<ScaleSource>,
    pub doubts: Vec<Doubt>,
}

impl CaptureFrame {
    /// The frame that a space file gives, with any overrides applied.
    pub(super) fn written(space_def: &SpaceDef) -> Self {
        let overrides = space_def.target.overrides;
        let mut transform = space_def.layer.transform;
        let mut scale_source = space_def.layer.scale_source;
        if let Some(scale) = overrides.scale {
            transform.scale = with_handedness_of(&transform, scale);
            scale_source = Some(ScaleSource::Measured);
        }
        if let Some(up) = overrides.up {
            transform.rotation = Transform::upright(up * transform.scale.per_axis().signum(), 1.0).rotation;
        }
        Self { transform, scale_source, doubts: Vec::new() }
    }

    /// The frame of a bare capture. Overrides come first, then what its file declares, and the rest is detected.
    pub(super) fn detected(space_def: &SpaceDef, cloud: &SplatCloud, survey: &Survey, hints: &Hints) -> Self {
        let overrides = space_def.target.overrides;
        let given_scale = overrides.scale.or(hints.metres_per_unit);
        let (up, scale, doubts) = match (overrides.up, given_scale) {
            (Some(up), Some(scale)) => (up, scale, Vec::new()),
            (up, scale) => {
                let detection = Evidence::of_survey(cloud, survey, hints).detect(up, scale);
                (detection.up, detection.scale, detection.doubts)
            }
        };

        let scale_source = if overrides.scale.is_some() {
            ScaleSource::Measured
        } else if hints.metres_per_unit.is_some() || (hints.is_projected && scale == 1.0 && doubts.is_empty()) {
            ScaleSource::Declared
        } else {
            ScaleSource::Estimated
        };

        let declared = hints.space_from_file.unwrap_or_default();
        let declared_up = declared.to_affine().inverse().transform_vector3(DVec3::Y);
        let is_as_declared = hints.space_from_file.is_some()
            && overrides.up.is_none()
            && scale == hints.metres_per_unit.unwrap_or(1.0)
            && up.angle_between(declared_up) < 1_f64.to_radians();
        let transform = if is_as_declared {
            declared
        } else {
            let scale = with_handedness_of(&declared, scale);
            Transform { scale, ..Transform::upright(up * scale.per_axis().signum(), 1.0) }
        };
        Self { transform, scale_source: Some(scale_source), doubts }
    }

    /// The warnings about a frame that was detected.
    pub(super) fn notes(&self) -> Vec<Problem> {
        let mut notes = Vec::from_iter(self.doubts.iter().map(Doubt::note));
        let scale = self.transform.scale.per_axis().abs().x;
        if self.scale_source == Some(ScaleSource::Estimated) && scale != 1.0 && notes.is_empty() {
            let message = format!("its size is implausible in metres, so its scale was estimated as {scale}");
            notes.push(Problem::new(Code::Rescaled, message));
        }
        notes
    }
}

/// An even scale that mirrors the same axes as `transform` does.
fn with_handedness_of(transform: &Transform, scale: f64) -> Scale {
    match transform.scale.per_axis().signum() {
        DVec3::ONE => Scale::Uniform(scale),
        signs => Scale::PerAxis(signs * scale),
    }
}
