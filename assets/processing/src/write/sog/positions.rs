//! Quantises centres to a SOG's logarithmic grid, and orders them along a Hilbert curve.

use enfilade_assets::quantile;
use enfilade_messages::maths::PortableMaths;
use enfilade_messages::splat::Splat;
use glam::{DVec3, Vec3};

use super::{sample, width_of};

const LAST_CODE: f64 = 65535.0;
/// This share of the splats may be narrower than the width that the grid is chosen for.
const NARROW_SHARE: f32 = 0.25;

/// The places that a centre can have.
pub(super) struct Grid {
    /// The bounds of the centres' signed logarithms.
    pub mins: DVec3,
    pub maxs: DVec3,
    /// Each axis uses only the codes that are multiples of a power of two, so that its lowest bits cost nothing. Wider
    /// bounds would do the same, but viewers take them for the scene's.
    strides: DVec3,
}

impl Grid {
    /// The coarsest grid whose step is at most `step_share` of a narrow splat's width, or else the finest.
    pub(super) fn fit(splats: &[Splat], step_share: f32) -> Self {
        let least = splats.iter().fold(Vec3::INFINITY, |least, splat| least.min(splat.position));
        let most = splats.iter().fold(Vec3::NEG_INFINITY, |most, splat| most.max(splat.position));
        let mins = signed_log(least);
        // Some readers divide by the range.
        let maxs = signed_log(most).max(mins + 1e-6);
        let mut grid = Self { mins, maxs, strides: DVec3::ONE };
        let strides = [0, 1, 2].map(|axis| {
            let widths = sample(splats).map(|splat| width_of(splat) / grid.step_at(splat.position)[axis]);
            let stride = step_share * quantile(&mut Vec::from_iter(widths), NARROW_SHARE);
            f64::from(1 << (stride as u32).clamp(1, 256).ilog2())
        });
        grid.strides = strides.into();
        grid
    }

    /// The distance to the next place along each axis.
    pub(super) fn step_at(&self, position: Vec3) -> Vec3 {
        ((self.maxs - self.mins) * self.strides / LAST_CODE).as_vec3() * (1.0 + position.abs())
    }

    pub(super) fn quantise(&self, position: Vec3) -> [u16; 3] {
        let exact = (signed_log(position) - self.mins) / (self.maxs - self.mins) * LAST_CODE;
        let rounded = (exact / self.strides + 0.5).as_uvec3().as_dvec3() * self.strides;
        rounded.min(DVec3::splat(LAST_CODE)).as_u16vec3().to_array()
    }
}

fn signed_log(position: Vec3) -> DVec3 {
    position.as_dvec3().map(|value| value.abs().portable_ln_1p().copysign(value))
}

/// A point's distance along the Hilbert curve, by Skilling's method (2004). Unlike the Morton curve, this one never
/// jumps, so each splat is predicted well by the one before.
pub(super) fn hilbert_index(mut axes: [u16; 3]) -> u64 {
    for bit in (1..16).rev() {
        let lower = (1 << bit) - 1;
        for axis in 0..3 {
            // A set bit reflects the first axis's lower bits, and a clear one exchanges them with this axis's.
            let reflected = 0_u16.wrapping_sub(axes[axis] >> bit & 1) & lower;
            let exchanged = (axes[0] ^ axes[axis]) & lower & !reflected;
            axes[0] ^= reflected | exchanged;
            axes[axis] ^= exchanged;
        }
    }
    let [x, y, z] = axes.map(spread);
    let gray = x << 2 | y << 1 | z;
    [1, 2, 4, 8, 16, 32].into_iter().fold(gray, |index, shift| index ^ index >> shift)
}

/// Puts two zeros between each two bits.
fn spread(value: u16) -> u64 {
    let stages = [(16, 0x0000_ff00_00ff), (8, 0x00f0_0f00_f00f), (4, 0x0c30_c30c_30c3), (2, 0x2492_4924_9249)];
    stages.into_iter().fold(value.into(), |bits: u64, (shift, mask)| (bits | bits << shift) & mask)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_curve_steps_from_each_cell_to_a_neighbour() {
        for side in [1, 4096] {
            let mut cells = Vec::from_iter((0..4096_u16).map(|index| [index & 15, index >> 4 & 15, index >> 8]));
            cells.sort_by_key(|cell| hilbert_index(cell.map(|axis| axis * side)));
            for pair in cells.windows(2) {
                assert_eq!((0..3).map(|axis| pair[0][axis].abs_diff(pair[1][axis])).sum::<u16>(), 1, "{pair:?}");
            }
        }
    }
}
