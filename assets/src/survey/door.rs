//! Looks for a door: the one sign of up that a bare, closed room has.

use glam::Vec2;

/// A wall is judged in upright strips, this many to the room's height.
const STRIPS_PER_HEIGHT: f32 = 14.0;

/// With fewer in a strip, two empty ones side by side can be chance.
const LEAST_SPLATS: f32 = 12.0;

/// Whether a wall is open from the floor to a lintel, between two jambs. Its splats are given by their distance
/// along it and their height above the floor, both in heights of the room.
pub(super) fn is_in(wall: &[Vec2]) -> bool {
    let strip_of = |point: &Vec2| (point.x * STRIPS_PER_HEIGHT).floor() as i64;
    let Some(first) = wall.iter().map(strip_of).min() else { return false };
    // For each strip, how many splats it has at the height of an opening, and at that of a lintel.
    let mut strips: Vec<[f32; 2]> = Vec::new();
    for (point, strip) in
        wall.iter().map(|point| (point, (strip_of(point) - first) as usize)).filter(|(_, strip)| *strip < 10_000)
    {
        strips.resize(strips.len().max(strip + 1), [0.0; 2]);
        strips[strip][0] += f32::from((0.1..0.52).contains(&point.y));
        strips[strip][1] += f32::from((0.8..0.96).contains(&point.y));
    }
    // What the typical splat's strip has, so that floaters beyond the wall's ends have no say.
    let [usual_low, usual_high] = [0, 1].map(|band| {
        let counts = || strips.iter().map(|strip| strip[band]);
        counts().map(|count| count * count).sum::<f32>() / counts().sum::<f32>().max(1.0)
    });
    let is_open = |strip: &[f32; 2]| strip[0] < 0.2 * usual_low;
    let runs: Vec<&[[f32; 2]]> = strips.chunk_by(|a, b| is_open(a) == is_open(b)).collect();
    runs.windows(3).any(|runs| {
        let (opening, lintel) = (runs[1], runs[1].iter().map(|strip| strip[1]).sum::<f32>());
        // The mouth of a side passage, seen sideways, has only the edges of a floor and a ceiling for its jambs.
        let has_jambs = runs[0].len() + runs[2].len() > 4;
        usual_low >= LEAST_SPLATS
            && has_jambs
            && is_open(&opening[0])
            && (2..=8).contains(&opening.len())
            && lintel > 0.4 * usual_high * opening.len() as f32
    })
}
