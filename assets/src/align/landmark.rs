//! Places that can be recognised in another scan, whatever its frame and its scale.
//!
//! The surfels round a place are summed in three shells, each for four channels: how much surface there is, and its
//! three tones. What does not change under rotation (each sum, and the sizes of its first and second moments) is the
//! place's signature. The first moments themselves turn with the scan, so two places that look alike also say how.

use std::array::from_fn;

use glam::{Mat3, Quat, Vec3, Vec4};
use rayon::prelude::*;

use super::similarity::{best_rotation, energy, outer};
use super::surface::{Surface, Surfel};

/// Places are described at each level that has so many surfels.
const LEVEL_SURFELS: std::ops::Range<usize> = 250..7000;
/// How far round a place is looked, in cells.
const RADIUS: f32 = 4.0;
const SHELLS: usize = 3;
const ARROWS: usize = 4 * SHELLS;
const SIGNATURE: usize = 56;
/// How many places of each level are looked for in the other scan, and how many likenesses are kept for each.
const SOUGHT: usize = 450;
const LIKENESSES: usize = 3;

#[derive(Default)]
pub(super) struct Landmarks {
    places: Vec<Landmark>,
    signatures: Vec<[f32; SIGNATURE]>,
    sought: Vec<usize>,
}

struct Landmark {
    position: Vec3,
    cell: f32,
    arrows: [Vec3; ARROWS],
}

/// A place in each of two scans that look alike, and what that says of the fit between the scans.
#[derive(Clone, Copy)]
pub(super) struct Likeness {
    pub ends: [Vec3; 2],
    pub rotation: Quat,
    pub scale: f32,
    /// The size of a cell, in the second scan.
    pub cell: f32,
}

impl Landmarks {
    pub(super) fn of(levels: &[Surface]) -> Self {
        let mut all = Self::default();
        for level in levels.iter().filter(|level| LEVEL_SURFELS.contains(&level.surfels.len())) {
            let positions = Vec::from_iter(level.surfels.iter().map(|surfel| surfel.position));
            let described: Vec<_> = level.surfels.par_iter().map(|at| describe(at, level, &positions)).collect();
            all.sought.extend(most_telling(&described).map(|index| index + all.places.len()));
            for (place, signature) in described {
                all.places.push(place);
                all.signatures.push(signature);
            }
        }
        all
    }

    /// The places of each that are most like the telling places of the other.
    pub(super) fn likenesses(&self, other: &Self) -> Vec<Likeness> {
        let back = other.look_for(self).into_iter().map(|(there, here)| (here, there));
        let mut pairs = Vec::from_iter(self.look_for(other).into_iter().chain(back));
        pairs.sort_unstable();
        pairs.dedup();
        let likeness = |&(here, there): &(usize, usize)| {
            let (here, there) = (&self.places[here], &other.places[there]);
            let rotation = best_rotation(here.arrows.into_iter().zip(there.arrows).map(Into::into));
            Likeness {
                ends: [here.position, there.position],
                rotation,
                scale: there.cell / here.cell,
                cell: there.cell,
            }
        };
        pairs.par_iter().map(likeness).collect()
    }

    fn look_for(&self, other: &Self) -> Vec<(usize, usize)> {
        let nearest = |&sought: &usize| {
            let mut best = [(f32::INFINITY, 0); LIKENESSES];
            for (index, signature) in other.signatures.iter().enumerate() {
                let distance = distance_squared(&self.signatures[sought], signature);
                if distance < best[LIKENESSES - 1].0 {
                    best[LIKENESSES - 1] = (distance, index);
                    best.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
                }
            }
            best.into_iter().filter(|(distance, _)| distance.is_finite()).map(move |(_, found)| (sought, found))
        };
        self.sought.par_iter().flat_map_iter(nearest).collect()
    }
}

/// Summed in lanes, so that it is vectorised.
fn distance_squared(one: &[f32; SIGNATURE], other: &[f32; SIGNATURE]) -> f32 {
    let chunks = one.as_chunks::<8>().0.iter().zip(other.as_chunks::<8>().0);
    chunks.fold([0.0; 8], |sums: [f32; 8], (a, b)| from_fn(|i| sums[i] + (a[i] - b[i]) * (a[i] - b[i]))).iter().sum()
}

/// The places that are least like the rest of their level, picked so that they are unlike each other too.
fn most_telling(described: &[(Landmark, [f32; SIGNATURE])]) -> impl Iterator<Item = usize> {
    let mut novelty = vec![f32::INFINITY; described.len()];
    let next = move |&last: &usize| {
        for (novelty, (_, signature)) in novelty.iter_mut().zip(described) {
            *novelty = novelty.min(distance_squared(signature, &described[last].1));
        }
        (0..novelty.len()).max_by_key(|&index| novelty[index].to_bits())
    };
    std::iter::successors(Some(0), next).take(SOUGHT.min(described.len() / 2))
}

fn describe(centre: &Surfel, level: &Surface, positions: &[Vec3]) -> (Landmark, [f32; SIGNATURE]) {
    let radius = RADIUS * level.cell;
    let near =
        positions.iter().zip(&level.surfels).filter(|(at, _)| at.distance_squared(centre.position) < radius * radius);
    let near = Vec::from_iter(near.map(|(at, surfel)| ((*at - centre.position) / radius, surfel)));
    let fade = |offset: Vec3| (2.0 * (1.0 - offset.length_squared())).min(1.0);
    let total: f32 = near.iter().map(|(offset, _)| fade(*offset)).sum();
    let mean = near.iter().map(|(offset, surfel)| surfel.tone * fade(*offset)).sum::<Vec3>() / total;

    let (mut sums, mut arrows, mut tensors) = ([Vec4::ZERO; SHELLS], [Vec3::ZERO; ARROWS], [Mat3::ZERO; ARROWS]);
    let (mut bends, mut variance) = ([0.0; SHELLS], Vec3::ZERO);
    for &(offset, surfel) in &near {
        let (way, contrast) = (offset / (offset.length() + 0.05), surfel.tone - mean);
        let spread = outer(way, way) - Mat3::IDENTITY * (way.length_squared() / 3.0);
        variance += contrast * contrast * fade(offset) / total;
        for shell in 0..SHELLS {
            let depth = ((offset.length() - 0.2) / 0.3).clamp(0.0, SHELLS as f32 - 1.0);
            let weight = (1.0 - (depth - shell as f32).abs()) * fade(offset);
            if weight > 0.0 {
                let channels = (contrast * 2.0).extend(1.0) * weight;
                sums[shell] += channels;
                bends[shell] += weight * (1.0 - surfel.normal.dot(centre.normal).powi(2));
                for channel in 0..4 {
                    arrows[4 * shell + channel] += way * channels[channel];
                    tensors[4 * shell + channel] += spread * channels[channel];
                }
            }
        }
    }
    let share = |index: usize| sums[index / 4].w.max(1.0).recip();
    let arrows: [Vec3; ARROWS] = from_fn(|index| arrows[index] * share(index));
    let whole: [Vec3; 4] = from_fn(|channel| arrows[4 + channel] + arrows[8 + channel]);
    let lean = |(one, other): (usize, usize)| {
        whole[one].dot(whole[other]) / (whole[one].length() + whole[other].length() + 0.05)
    };

    let mut parts = (sums.iter().flat_map(|sum| (sum.truncate() / sum.w.max(1.0)).extend(sum.w / total).to_array()))
        .chain(arrows.iter().map(|arrow| 1.5 * arrow.length()))
        .chain(tensors.iter().enumerate().map(|(index, &tensor)| 1.5 * energy(tensor).sqrt() * share(index)))
        .chain([(0, 1), (0, 2), (0, 3), (1, 2), (1, 3), (2, 3)].map(lean))
        .chain((0..SHELLS).map(|shell| 0.5 * bends[shell] * share(4 * shell)))
        .chain((variance.sqrt() * 1.5).to_array())
        // Exposure changes the mean lightness, and hardly the mean hues.
        .chain((mean * Vec3::new(0.3, 1.0, 1.0)).to_array());
    let signature = from_fn(|_| parts.next().unwrap_or_default());
    (Landmark { position: centre.position, cell: level.cell, arrows }, signature)
}
