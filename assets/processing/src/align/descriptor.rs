//! Local descriptors of shape and colour, each in a local reference frame (LRF).
//!
//! The frame's Z is the dominant normal about the keypoint, and its X is the dominant direction in which other
//! surfaces face. The neighbourhood is binned into 3 × 3 × 3 cells of that frame. Since a frame and a radius come with
//! each descriptor, one correspondence is enough to propose a whole similarity transform.

use glam::{Mat3, Quat, Vec2, Vec3};

use super::surface::{Surface, Surfel};

/// A descriptor begins with this many bytes of shape, and the rest are of colour.
pub(super) const SHAPE_DIMENSIONS: usize = 81;
pub(super) const DIMENSIONS: usize = SHAPE_DIMENSIONS + 29;
/// The support radius is in cells. A small one fits inside a narrow overlap, and coarser levels give the wider view.
const SUPPORT_RADIUS: f32 = 3.45;
const MIN_NEIGHBOURS: usize = 20;
/// A rougher surfel has no repeatable normal, and so is no keypoint.
const MAX_ROUGHNESS: f32 = 0.6;
const AZIMUTH_BINS: usize = 16;
/// An azimuth needs at least this much weight, in square cells of upright surface.
const MIN_AZIMUTH_WEIGHT: f32 = 0.15;
/// This many histogram cells span the support radius. Height is binned more finely, since most surfels lie low.
const CELLS_PER_RADIUS: Vec3 = Vec3::new(1.6, 1.6, 2.2);
/// These bring the values of shape and colour into the range of a byte, and so weigh one against the other.
const SHAPE_GAIN: f32 = 400.0;
const COLOUR_GAIN: f32 = 200.0;

#[derive(Clone, Copy)]
pub(super) struct Keypoint {
    pub position: Vec3,
    pub scan_from_local: Quat,
}

pub(super) type Descriptor = [u8; DIMENSIONS];

/// A surfel near a keypoint. Its offset is in units of the support radius.
struct Neighbour {
    offset: Vec3,
    normal: Vec3,
    tone: Vec3,
    luma_gradient: Vec3,
    weight: f32,
    flatness: f32,
}

/// Describes the neighbourhood of a surfel, if it has a repeatable frame.
pub(super) fn describe(centre: &Surfel, surface: &Surface) -> Option<(Keypoint, Descriptor)> {
    if centre.roughness > MAX_ROUGHNESS {
        return None;
    }
    let inverse_radius = (SUPPORT_RADIUS * surface.cell_size()).recip();
    let mut neighbours = Vec::with_capacity(128);
    surface.for_each_within(centre.position, SUPPORT_RADIUS, |surfel| {
        let offset = (surfel.position - centre.position) * inverse_radius;
        neighbours.push(Neighbour {
            offset,
            normal: surfel.normal,
            tone: surfel.tone,
            luma_gradient: surfel.gradients.x_axis,
            weight: surfel.area * (3.0 * (1.0 - offset.length_squared())).min(1.0),
            flatness: 1.0 - surfel.roughness,
        });
    });
    if neighbours.len() < MIN_NEIGHBOURS {
        return None;
    }
    let z = z_axis(centre, &neighbours)?;
    let x = x_axis(z, &neighbours)?;
    let scan_from_local = Mat3::from_cols(x, z.cross(x), z);
    let keypoint = Keypoint { position: centre.position, scan_from_local: Quat::from_mat3(&scan_from_local) };
    Some((keypoint, Histogram::of(&neighbours, scan_from_local.transpose()).to_descriptor()))
}

/// The mode of the normals nearest to the keypoint's own, found by mean shift, and turned to the concave side.
fn z_axis(centre: &Surfel, neighbours: &[Neighbour]) -> Option<Vec3> {
    let mut axis = centre.normal;
    for _ in 0..2 {
        let pull = |it: &Neighbour| {
            // An odd power also turns each normal to the axis's side.
            let kernel = it.normal.dot(axis).powi(7) * (1.0 - it.offset.length_squared());
            it.normal * (kernel * it.flatness * it.weight)
        };
        axis = neighbours.iter().map(pull).sum::<Vec3>().try_normalize()?;
    }
    let total: f32 = neighbours.iter().map(|it| it.weight).sum();
    let centroid = neighbours.iter().map(|it| it.offset * it.weight).sum::<Vec3>() / total;
    // A flat neighbourhood has no concave side, so it faces the middle of the scan.
    let bias = -0.015 * centre.position.dot(axis).signum();
    Some(axis * (centroid.dot(axis) + bias).signum())
}

/// The commonest azimuth of the surfaces that are tilted from Z. On a plane it is that of the luma gradients, and on a
/// plain plane there is none.
fn x_axis(z: Vec3, neighbours: &[Neighbour]) -> Option<Vec3> {
    let (u, v) = z.any_orthonormal_pair();
    let mut bins = [Vec2::ZERO; AZIMUTH_BINS];
    let mut vote = |direction: Vec3, weight: f32| {
        let flat = Vec2::new(direction.dot(u), direction.dot(v));
        bins[azimuth_bin(flat)] += flat * (flat.length() * weight);
    };
    for it in neighbours {
        let outward = it.normal * it.normal.dot(it.offset).signum();
        vote(outward, it.weight * it.flatness);
        vote(it.luma_gradient.clamp_length_max(0.2), 2.0 * it.weight);
    }
    let window = |bin: usize| (0..3).map(|step| bins[(bin + step) % AZIMUTH_BINS]).sum::<Vec2>();
    let peak = (0..AZIMUTH_BINS).map(window).max_by(|a, b| a.length_squared().total_cmp(&b.length_squared()))?;
    (peak.length() > MIN_AZIMUTH_WEIGHT).then(|| (u * peak.x + v * peak.y).normalize())
}

/// Bins a direction by its diamond angle, which grows with the true angle and needs no trigonometry.
fn azimuth_bin(direction: Vec2) -> usize {
    let cosine = direction.x / (direction.abs().element_sum() + f32::MIN_POSITIVE);
    let quarter_turns = 2.0 + (1.0 - cosine).copysign(direction.y);
    (quarter_turns * (AZIMUTH_BINS / 4) as f32) as usize % AZIMUTH_BINS
}

/// A neighbourhood, binned with trilinear interpolation.
#[derive(Default)]
struct Histogram {
    /// Each cell sums the squared components of its normals.
    normals: [[Vec3; 9]; 3],
    /// Each column of three cells sums its tones, and its weights.
    tones: [Vec3; 9],
    weights: [f32; 9],
}

impl Histogram {
    fn of(neighbours: &[Neighbour], local_from_scan: Mat3) -> Self {
        let mut histogram = Self::default();
        for it in neighbours {
            let position = (local_from_scan * it.offset * CELLS_PER_RADIUS + 1.0).clamp(Vec3::ZERO, Vec3::splat(1.999));
            let corner = position.as_usizevec3();
            let upper = position - corner.as_vec3();
            let lower = 1.0 - upper;
            let normal = local_from_scan * it.normal;
            let squares = Vec3::splat(1.0 / 3.0).lerp(normal * normal, it.flatness);
            for (y, weight_y) in [(corner.y, lower.y), (corner.y + 1, upper.y)] {
                for (x, weight_x) in [(corner.x, lower.x), (corner.x + 1, upper.x)] {
                    let column = x + 3 * y;
                    let weight = weight_x * weight_y * it.weight;
                    histogram.normals[corner.z][column] += squares * (weight * lower.z);
                    histogram.normals[corner.z + 1][column] += squares * (weight * upper.z);
                    histogram.tones[column] += it.tone * weight;
                    histogram.weights[column] += weight;
                }
            }
        }
        histogram
    }

    fn to_descriptor(&self) -> Descriptor {
        let total: f32 = self.weights.iter().sum();
        let mut descriptor = [0; DIMENSIONS];
        let (shape, colour) = descriptor.split_at_mut(SHAPE_DIMENSIONS);

        // Square roots keep a dominant plane from drowning the details, as in the Hellinger distance.
        for (bytes, squares) in shape.as_chunks_mut().0.iter_mut().zip(self.normals.as_flattened()) {
            *bytes = ((squares / total).sqrt() * SHAPE_GAIN).as_u8vec3().to_array();
        }

        // Exposure changes the mean luma, so that is left out. It hardly changes the mean chroma.
        let mean = self.tones.iter().sum::<Vec3>() / total;
        let contrast = |(tone, weight): (&Vec3, f32)| (tone - mean * weight) / (weight + 0.02 * total);
        let contrasts = self.tones.iter().zip(self.weights).map(contrast).flat_map(|it| it.to_array());
        for (byte, value) in colour.iter_mut().zip(contrasts.chain([mean.y, mean.z])) {
            *byte = (128.0 + COLOUR_GAIN * value / (0.15 + value.abs()).sqrt()) as u8;
        }
        descriptor
    }
}
