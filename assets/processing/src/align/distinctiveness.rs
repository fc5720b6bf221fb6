//! How much a surfel's shape says about where it is: from 1 for a detail to nearly 0 on a large plane.
//!
//! Any wall can be laid on any other, so all the surfels of one plane together count as one small patch.

use super::surface::{Surface, Surfel};

/// A plane of any size counts as this many square cells of detail.
const PLANE_WORTH: f32 = 20.0;
/// The size of a surfel's plane is estimated from this many other surfels.
const PROBES: usize = 384;
/// Coplanar surfels have normals whose cosine exceeds this.
const MIN_COSINE: f32 = 0.9;

/// The planes of a sample of surfels, in columns so that testing them all is vectorised. Unused rows match nothing.
struct Probes {
    normals: [[f32; PROBES]; 3],
    offsets: [f32; PROBES],
}

/// The distinctiveness of each surfel of a surface.
pub(super) fn of_surfels(surface: &Surface) -> Vec<f32> {
    let sample = surface.sample(PROBES);
    let area_per_probe = surface.area / sample.len() as f32;
    let mut probes = Probes { normals: [[0.0; PROBES]; 3], offsets: [0.0; PROBES] };
    for (row, index) in sample.enumerate() {
        let Surfel { position, normal, .. } = surface.surfels[index];
        for (column, component) in probes.normals.iter_mut().zip(normal.to_array()) {
            column[row] = component;
        }
        probes.offsets[row] = normal.dot(position);
    }
    let of_surfel = |surfel| {
        let plane_area = probes.count_coplanar(surfel, surface.cell_size()) as f32 * area_per_probe;
        PLANE_WORTH / (PLANE_WORTH + plane_area)
    };
    surface.surfels.iter().map(of_surfel).collect()
}

impl Probes {
    fn count_coplanar(&self, &Surfel { position, normal, .. }: &Surfel, tolerance: f32) -> u32 {
        let [xs, ys, zs] = &self.normals;
        let mut count = 0_u32;
        for row in 0..PROBES {
            let cosine = xs[row] * normal.x + ys[row] * normal.y + zs[row] * normal.z;
            let height = xs[row] * position.x + ys[row] * position.y + zs[row] * position.z - self.offsets[row];
            count = count.wrapping_add(u32::from((cosine.abs() > MIN_COSINE) & (height.abs() < tolerance)));
        }
        count
    }
}
