//! The evidence of colour that a direction is up. A floor differs from a ceiling more than one wall does from another.

use enfilade_messages::maths::PortableMaths;
use glam::Vec3;

use super::cues::{Cues, cues_of, mean};
use super::layout::Layout;
use super::surfels::{Patch, Point, Surfels};

/// A patch belongs to an end if it is within this share of the height from it.
const END_DEPTH: f32 = 0.1;
/// The walls are cut into this many bands of height.
const BANDS: usize = 10;

/// The cues that are the same for both ends of the axis.
pub(super) fn axis_cues(surfels: &Surfels, layout: &Layout) -> Cues {
    let ends = Ends::of(surfels, layout);
    let channels = [0, 1, 2].map(|channel| ends.difference(|point| point.colour[channel]));
    cues_of(&[
        ("ends differ in colour", (4.0 * Vec3::from(channels).length()).portable_tanh()),
        ("walls are banded", 3.0 * banding(surfels, layout).sqrt()),
    ])
}

/// The cues that change sign with the direction. Each is a property of the top, less that of the bottom.
pub(super) fn sign_cues(surfels: &Surfels, layout: &Layout) -> Cues {
    let ends = Ends::of(surfels, layout);
    cues_of(&[
        ("end brightness", (4.0 * ends.difference(Point::brightness)).portable_tanh()),
        ("end saturation", (8.0 * ends.difference(Point::saturation)).portable_tanh()),
        ("end warmth", (8.0 * ends.difference(Point::warmth)).portable_tanh()),
        ("end splat size", (1.5 * ends.difference(|point| (point.width + 1e-6).portable_ln())).portable_tanh()),
    ])
}

/// The points of the surfaces at the bottom, and of those at the top.
struct Ends<'a>([Vec<&'a Point>; 2]);

impl<'a> Ends<'a> {
    fn of(surfels: &'a Surfels, layout: &Layout) -> Self {
        Self([0.0, 1.0].map(|end: f32| {
            let is_at_end = |patch: &&Patch| {
                (layout.relative_height(patch.centre) - end).abs() < END_DEPTH && patch.faces(layout.up())
            };
            let patches = surfels.patches.iter().filter(is_at_end);
            patches.flat_map(|patch| surfels.points_of(patch).iter().step_by(4)).collect()
        }))
    }

    /// The top's mean less the bottom's. It shrinks towards 0 if either has few points.
    fn difference(&self, property: impl Fn(&Point) -> f32) -> f32 {
        let [bottom, top] = self.0.each_ref().map(|points| mean(points.iter().map(|point| (property(point), 1.0))));
        let fewest = self.0[0].len().min(self.0[1].len()) as f32;
        (top - bottom) * fewest / (fewest + 100.0)
    }
}

/// The share of the variance in the walls' brightness that height explains. Skirting, tiles and cupboards run level.
fn banding(surfels: &Surfels, layout: &Layout) -> f32 {
    let mut bands: [Vec<f32>; BANDS] = Default::default();
    for patch in surfels.patches.iter().filter(|patch| patch.normal.dot(layout.up()).abs() < 0.3) {
        let height = layout.relative_height(patch.centre);
        if (0.0..1.0).contains(&height) {
            let brightness = mean(surfels.points_of(patch).iter().step_by(4).map(|point| (point.brightness(), 1.0)));
            bands[(height * BANDS as f32) as usize].push(brightness);
        }
    }
    let average = |values: &[f32]| mean(values.iter().map(|&value| (value, 1.0)));
    let all = bands.concat();
    let overall = average(&all);
    let between = mean(bands.iter().map(|band| ((average(band) - overall).portable_powi(2), band.len() as f32)));
    between / (mean(all.iter().map(|value| ((value - overall).portable_powi(2), 1.0))) + 1e-3)
}
