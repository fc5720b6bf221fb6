//! Pixels in memory.

use glam::UVec2;

/// An opaque sRGB picture, in rows from the top left.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Picture {
    /// The width and height.
    pub size: UVec2,
    /// The pixels, as red, green and blue.
    pub pixels: Vec<[u8; 3]>,
}

#[doc(hidden)]
impl Picture {
    /// The peak signal-to-noise ratio against another picture, in decibels; infinite if they are the same.
    /// Pixels that are black in both do not count, since an empty background would flatter the figure.
    ///
    /// # Panics
    /// If their sizes differ.
    pub fn psnr(&self, other: &Self) -> f64 {
        assert_eq!(self.size, other.size, "only pictures of one size can be compared");
        let covered = || self.pixels.iter().zip(&other.pixels).filter(|(a, b)| **a != [0; 3] || **b != [0; 3]);
        let errors = covered().flat_map(|(a, b)| (0..3).map(|channel| f64::from(a[channel].abs_diff(b[channel]))));
        let mean_square = errors.map(|error| error * error).sum::<f64>() / (3 * covered().count().max(1)) as f64;
        10.0 * (255.0 * 255.0 / mean_square).log10()
    }
}
