//! Merges a region's splats down to given counts, for the levels of a streamed set.

use enfilade_messages::splat::Splat;
use glam::Vec3;
use rayon::prelude::*;

use super::gaussian::Gaussian;
use super::merge;
use crate::format::Batch;

/// Splats are merged within groups of at most this many neighbours. A larger group has more choice of what to keep, but
/// takes longer for each splat, so only the last level has those.
const GROUP_SPLATS: usize = 256;
const LAST_GROUP_SPLATS: usize = 1024;

/// Returns a level for each of some descending counts, with at most that many splats, and harmonics up to degree 3.
/// The result does not depend on the number of threads.
pub fn merged_levels(finest: &Batch, counts: &[usize]) -> Vec<Batch> {
    let sh_degree = finest.sh_degree().min(3);
    let gaussian = |(index, splat)| Gaussian::new(in_range(splat), finest.sh(index).iter().copied());
    let mut gaussians: Vec<Gaussian> = finest.splats().par_iter().enumerate().map(gaussian).collect();
    let mut levels = Vec::new();
    for &count in counts {
        let group_splats = if levels.len() + 1 < counts.len() { GROUP_SPLATS } else { LAST_GROUP_SPLATS };
        let mut members = Vec::from_iter(gaussians.iter().map(|gaussian| (gaussian.position, gaussian)));
        gaussians = reduce(&mut members, count, group_splats).into_iter().flatten().collect();
        let mut level = Batch::new(sh_degree);
        for gaussian in &gaussians {
            level.push(gaussian.splat).copy_from_slice(gaussian.sh(sh_degree));
        }
        level.clean();
        levels.push(level);
    }
    levels
}

/// Limits a splat to about what a packed one holds, so that merging it cannot overflow.
fn in_range(splat: &Splat) -> Splat {
    Splat { scale: splat.scale.clamp(Vec3::splat(1e-6), Vec3::splat(1e8)), opacity: splat.opacity.min(4.0), ..*splat }
}

/// Halves some Gaussians along their longest side until they make groups, and merges each to its share of `count`.
fn reduce(members: &mut [(Vec3, &Gaussian)], count: usize, group_splats: usize) -> Vec<Vec<Gaussian>> {
    if members.len() <= group_splats {
        let mut group = Vec::from_iter(members.iter().map(|&(_, gaussian)| gaussian.clone()));
        if count.max(1) < group.len() {
            merge::reduce(&mut group, count.max(1));
        }
        return vec![group];
    }
    let least = members.iter().fold(Vec3::INFINITY, |least, (position, _)| least.min(*position));
    let most = members.iter().fold(Vec3::NEG_INFINITY, |most, (position, _)| most.max(*position));
    let axis = (most - least).max_position();
    let half = members.len() / 2;
    members.select_nth_unstable_by(half, |a, b| a.0[axis].total_cmp(&b.0[axis]));
    let (near, far) = members.split_at_mut(half);
    let (mut groups, more) =
        rayon::join(|| reduce(near, count / 2, group_splats), || reduce(far, count.div_ceil(2), group_splats));
    groups.extend(more);
    groups
}
