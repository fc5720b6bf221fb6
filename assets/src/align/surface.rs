//! A capture at one fineness: a small, smoothed piece of surface for each cell of a grid that has splats in it.
//!
//! Each cell has the same say however many splats it has, so two scans agree even if they spent their splats differently.

use glam::{IVec3, Mat3, Vec3};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::similarity::{energy, outer};
use crate::stats::quantile;
use crate::survey::Plane;

/// The standard deviation of the smoothing, in cells.
const BLUR: f32 = 0.8;
/// A cell is a floater's if it and its neighbours have fewer splats than this, or a lesser share of the usual weight.
const LEAST_SPLATS: u32 = 5;
const LEAST_WEIGHT: f32 = 0.06;

#[derive(Clone, Copy)]
pub(super) struct Sample {
    pub position: Vec3,
    pub colour: Vec3,
    pub weight: f32,
}

#[derive(Clone, Copy)]
pub(super) struct Surfel {
    pub position: Vec3,
    /// Of either sign.
    pub normal: Vec3,
    /// 0 if it is flat, and 1 if it is a blob or a line.
    pub roughness: f32,
    pub colour: Vec3,
    /// Lightness and two hues. They are logarithms, so a change of exposure only adds to them.
    pub tone: Vec3,
    /// How far the tone may be off, for being the mean of few splats that differ.
    pub noise: f32,
    /// Column `i` is the gradient of `tone[i]`, for each cell.
    pub slopes: Mat3,
    /// From 0 on a plain wall to 1 at an edge, of shape or of colour.
    pub salience: f32,
}

pub(super) struct Surface {
    pub cell: f32,
    pub surfels: Vec<Surfel>,
    index: FxHashMap<IVec3, u32>,
}

/// The sums of one cell's samples, which are measured from its corner and in cells.
#[derive(Clone, Copy)]
struct Voxel {
    key: IVec3,
    count: u32,
    weight: f32,
    position: Vec3,
    squares: Mat3,
    colour: Vec3,
    colour_squares: f32,
}

impl Surface {
    pub(super) fn of(samples: &[Sample], cell: f32) -> Self {
        let (mut index, mut voxels) = (FxHashMap::<IVec3, u32>::default(), Vec::new());
        for &Sample { position, colour, weight } in samples {
            let key = (position / cell).floor().as_ivec3();
            let at = *index.entry(key).or_insert_with(|| {
                let (position, squares, colour) = (Vec3::ZERO, Mat3::ZERO, Vec3::ZERO);
                voxels.push(Voxel { key, count: 0, weight: 0.0, position, squares, colour, colour_squares: 0.0 });
                voxels.len() as u32 - 1
            });
            let (voxel, offset) = (&mut voxels[at as usize], position / cell - key.as_vec3());
            voxel.count += 1;
            voxel.weight += weight;
            voxel.position += offset * weight;
            voxel.squares += outer(offset, offset * weight);
            voxel.colour += colour * weight;
            voxel.colour_squares += colour.length_squared() * weight;
        }
        // Floaters fill many cells with a splat each, so what is usual is judged by splats and not by cells.
        let crowds =
            voxels.iter().flat_map(|voxel| std::iter::repeat_n(voxel.weight, voxel.count.div_ceil(4) as usize));
        let usual = quantile(&mut Vec::from_iter(crowds), 0.5);
        let surfel = |voxel: &Voxel| {
            let around = neighbours(voxel.key).filter_map(|key| index.get(&key).map(|&at| &voxels[at as usize]));
            let surfel = smooth(voxel, around, usual)?;
            Some((voxel.key, Surfel { position: (surfel.position + voxel.key.as_vec3()) * cell, ..surfel }))
        };
        let (keys, surfels): (Vec<IVec3>, _) = voxels.par_iter().filter_map(surfel).unzip();
        Self { cell, surfels, index: keys.into_iter().zip(0..).collect() }
    }

    /// The surfels within a cell or so of a point.
    pub(super) fn around(&self, point: Vec3) -> impl Iterator<Item = &Surfel> {
        // Clamped, so that the cells beside it have keys too.
        let keys = neighbours((point / self.cell).floor().as_ivec3().clamp(IVec3::MIN + 1, IVec3::MAX - 1));
        keys.filter_map(|key| self.index.get(&key)).map(|&at| &self.surfels[at as usize])
    }

    pub(super) fn nearest(&self, point: Vec3) -> Option<&Surfel> {
        // A positive float's bits sort as it does.
        self.around(point).min_by_key(|surfel| surfel.position.distance_squared(point).to_bits())
    }
}

fn neighbours(key: IVec3) -> impl Iterator<Item = IVec3> {
    (0..27).map(move |index| key + IVec3::new(index % 3, index / 3 % 3, index / 9) - 1)
}

/// A voxel's surfel, measured as the voxel is.
fn smooth<'a>(own: &Voxel, around: impl Iterator<Item = &'a Voxel>, usual_weight: f32) -> Option<Surfel> {
    let middle = own.position / own.weight;
    let (mut count, mut total, mut colour_squares, mut unevenness) = (0, 0.0, 0.0, 0.0);
    let (mut centre, mut colour, mut squares, mut products) = (Vec3::ZERO, Vec3::ZERO, Mat3::ZERO, Mat3::ZERO);
    for voxel in around {
        let [inner, hue] = [voxel.position, voxel.colour].map(|sum| sum / voxel.weight);
        let offset = (voxel.key - own.key).as_vec3() + inner - middle;
        let nearness = (-0.5 * offset.length_squared() / (BLUR * BLUR)).exp();
        let weight = nearness * voxel.weight;
        (count, total) = (count + voxel.count, total + weight);
        colour_squares += nearness * voxel.colour_squares;
        unevenness += weight * weight / voxel.count as f32;
        centre += offset * weight;
        colour += hue * weight;
        squares += (voxel.squares / voxel.weight - outer(inner, inner) + outer(offset, offset)) * weight;
        products += outer(offset, hue * weight);
    }
    if count < LEAST_SPLATS || total < 4.0 * LEAST_WEIGHT * usual_weight {
        return None;
    }
    let [centre, colour] = [centre, colour].map(|sum| sum / total);
    let covariance = squares / total - outer(centre, centre);
    let Plane { normal, roughness, .. } = Plane::fitting(centre.as_dvec3(), covariance.as_dmat3())?;
    // Across a surface there is nothing to tell a gradient by, so it is drawn towards none.
    let gradients = (covariance + Mat3::IDENTITY * 0.08).inverse() * (products / total - outer(centre, colour));
    let lifted = colour + SHADOW;
    let slopes = gradients * Mat3::from_diagonal(lifted.recip()) * TONES.transpose();
    let salience = (energy(slopes).sqrt() / 0.15).hypot(roughness / 0.25).min(1.0);
    let variance = ((colour_squares / total - colour.length_squared()) / 3.0).max(0.0);
    let (tone, noise) = (TONES * lifted.ln(), (variance * unevenness).sqrt() / total / (lifted.element_sum() / 3.0));
    Some(Surfel { position: middle + centre, normal, roughness, colour, tone, noise, slopes, salience })
}

/// Added to a colour before its logarithm is taken, so that the noise in shadows is not magnified.
const SHADOW: f32 = 0.1;
/// From the logarithms of red, green and blue to a tone.
const TONES: Mat3 =
    Mat3::from_cols(Vec3::new(0.333, 0.7, 0.35), Vec3::new(0.333, -0.7, 0.35), Vec3::new(0.333, 0.0, -0.7));
