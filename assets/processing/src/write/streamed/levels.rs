//! Decides how many levels a streamed set has, and how many splats each region has at each.

use enfilade_messages::maths::PortableMaths;

/// The coarsest level has this many splats for the square root of the capture's, within these bounds.
const PREVIEW_SPLATS_PER_ROOT: usize = 40;
const MIN_PREVIEW_SPLATS: usize = 36_000;
const MAX_PREVIEW_SPLATS: usize = 140_000;
/// It also has at most one splat for this many of the capture's.
const LEAST_REDUCTION: usize = 3;
/// Each level has at most this many times the splats of the next.
const MAX_RATIO: f64 = 4.0;
/// A region's share of the coarsest level grows with this power of its area, and the remaining power of its splats.
/// By splats alone, a sparse background would become a few huge blobs. By area alone, it would take nearly all.
const AREA_POWER: f64 = 0.2;

/// The counts of splats at each merged level, finest first, for regions with these counts and areas.
pub(super) fn plan(counts: &[usize], areas: &[f64]) -> Vec<Vec<usize>> {
    let total: usize = counts.iter().sum();
    let preview = (PREVIEW_SPLATS_PER_ROOT * total.isqrt()).clamp(MIN_PREVIEW_SPLATS, MAX_PREVIEW_SPLATS);
    let preview = preview.min(total.div_ceil(LEAST_REDUCTION)) as f64;
    let levels = ((total as f64 / preview).portable_ln() / MAX_RATIO.portable_ln()).ceil() as u32;

    // A stray splat can make an area as large as it likes, so the area for each splat is kept near the usual.
    let sparseness = Vec::from_iter(counts.iter().zip(areas).map(|(&count, area)| area / count.max(1) as f64));
    let mut sorted = sparseness.clone();
    let usual = sorted.select_nth_unstable_by(counts.len() / 2, f64::total_cmp).1.max(f64::MIN_POSITIVE);
    let share = |(&count, sparseness): (&usize, f64)| {
        count as f64 * (sparseness / usual).clamp(1e-3, 1e4).portable_powf(AREA_POWER)
    };
    let shares = Vec::from_iter(counts.iter().zip(sparseness).map(share));
    let splats_per_share = preview / shares.iter().sum::<f64>();
    let region = |(&count, share): (&usize, f64)| {
        let kept = (share * splats_per_share / count.max(1) as f64).min(1.0);
        let at = |level: u32| (count as f64 * kept.portable_powf(f64::from(level) / f64::from(levels))).ceil() as usize;
        Vec::from_iter((1..=levels).map(at))
    };
    counts.iter().zip(shares).map(region).collect()
}
