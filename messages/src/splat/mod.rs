//! Gaussian splats: at full precision as decoders give them, and packed as spaces keep them.

mod cloud;
mod harmonics;
mod lod_tree;
mod packed;
pub mod smallest_three;

pub use cloud::{CHUNK_SPLATS, Chunk, SplatCloud};
use glam::{Mat3, Quat, Vec3};
pub use harmonics::{SH_C0, sh_basis, sh_count};
pub use lod_tree::{Extent, LodTree, Node, Piece, PieceRef, Streamed};
pub use packed::{PackedSplat, sh_words};
use serde::{Deserialize, Serialize};

/// One Gaussian, without its higher harmonics.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Splat {
    /// The centre.
    pub position: Vec3,
    /// The standard deviation along each of the splat's own axes.
    pub scale: Vec3,
    /// The rotation from the splat's own axes to the scene's.
    pub rotation: Quat,
    /// The opacity, on a linear scale. A merged splat's can exceed 1.
    pub opacity: f32,
    /// The degree-0 coefficient for red, green and blue.
    pub dc: Vec3,
}

impl Splat {
    /// The colour averaged over all directions: sRGB-encoded, and not clamped.
    pub fn colour(&self) -> Vec3 {
        0.5 + SH_C0 * self.dc
    }

    /// The degree-0 coefficient that gives `colour`.
    pub fn dc_of(colour: Vec3) -> Vec3 {
        (colour - 0.5) / SH_C0
    }

    /// The splat's axes, one standard deviation long, as columns. The covariance is this matrix times its transpose.
    pub fn axes(&self) -> Mat3 {
        Mat3::from_quat(self.rotation) * Mat3::from_diagonal(self.scale)
    }
}

/// How splats were filtered in training, and so must be when drawn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Filter {
    /// Splats are dilated on screen, and keep their opacity.
    #[default]
    Classic,
    /// Splats are dilated less, and their opacity is reduced to compensate.
    Antialiased,
}

impl Filter {
    /// The variance added on screen, in square pixels.
    pub fn dilation(self) -> f32 {
        match self {
            Self::Classic => 0.3,
            Self::Antialiased => 0.1,
        }
    }
}
