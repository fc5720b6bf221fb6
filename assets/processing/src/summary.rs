//! Counts, bounds and means of a capture, in its file frame.

use enfilade_assets::format::Capture;
use enfilade_messages::Result;
use enfilade_messages::geometry::Bounds;
use enfilade_messages::splat::Splat;
use glam::DVec3;

/// Figures over all of a capture's usable splats.
#[derive(Clone, Debug, PartialEq)]
pub struct Summary {
    /// How many usable splats there are.
    pub count: usize,
    /// How many splats were dropped for having non-finite values.
    pub dropped: usize,
    /// The box round the splats' centres.
    pub bounds: Bounds,
    /// The mean centre.
    pub position: DVec3,
    /// The mean standard deviation along each of a splat's own axes.
    pub scale: DVec3,
    /// The mean colour.
    pub colour: DVec3,
    /// The mean opacity.
    pub opacity: f64,
    /// The greatest opacity.
    pub greatest_opacity: f32,
}

impl Summary {
    /// Decodes `capture`, and shows each splat and its index to `inspect` on the way.
    pub fn of(capture: &Capture, mut inspect: impl FnMut(usize, &Splat)) -> Result<Self> {
        let mut position = DVec3::ZERO;
        let mut scale = DVec3::ZERO;
        let mut colour = DVec3::ZERO;
        let mut count = 0;
        let mut bounds = Bounds::EMPTY;
        let mut opacity = 0.0;
        let mut greatest_opacity = 0.0_f32;
        let origin = capture.header.origin;
        let dropped = capture.decode(|batch| {
            for splat in batch.splats() {
                inspect(count, splat);
                count += 1;
                bounds = bounds.including(origin + splat.position.as_dvec3());
                position += splat.position.as_dvec3();
                scale += splat.scale.as_dvec3();
                colour += splat.colour().as_dvec3();
                opacity += f64::from(splat.opacity);
                greatest_opacity = greatest_opacity.max(splat.opacity);
            }
            Ok(())
        })?;
        let total = count as f64;
        Ok(Self {
            count,
            dropped,
            bounds,
            position: origin + position / total,
            scale: scale / total,
            colour: colour / total,
            opacity: opacity / total,
            greatest_opacity,
        })
    }
}
