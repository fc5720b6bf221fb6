//! The default avatar's shape and colours. Each body part is measured in metres from its joint, and faces +Z.

use std::sync::{Arc, OnceLock};

use enfilade_messages::id::ContentHash;
use enfilade_messages::splat::{Extent, LodTree, Node, Piece, Splat};
use glam::{DVec3, Vec2, Vec3};

use super::lathe::{Ring, pack, revolve};

pub(super) const HEIGHT: f64 = 1.73;
pub(super) const EYE_HEIGHT: f64 = 1.6;
/// The hip joint, measured from between the feet. The neck and the shoulder are measured from the middle of the hips,
/// and the knee from its hip.
pub(super) const HIP: DVec3 = DVec3::new(0.085, 0.88, 0.0);
pub(super) const KNEE: DVec3 = DVec3::new(0.0, -0.42, 0.0);
pub(super) const NECK: DVec3 = DVec3::new(0.0, 0.6, 0.0);
pub(super) const SHOULDER: DVec3 = DVec3::new(0.185, 0.48, 0.0);

/// How far apart the splats of each level are.
const SPACINGS: [f32; 4] = [0.07, 0.04, 0.022, 0.011];
/// The coat colours. The first is a guide's.
pub(super) const COATS: [Vec3; 8] = [
    Vec3::new(0.96, 0.68, 0.26),
    Vec3::new(0.62, 0.68, 0.74),
    Vec3::new(0.22, 0.56, 0.6),
    Vec3::new(0.8, 0.32, 0.28),
    Vec3::new(0.34, 0.46, 0.8),
    Vec3::new(0.44, 0.64, 0.34),
    Vec3::new(0.62, 0.4, 0.7),
    Vec3::new(0.9, 0.56, 0.6),
];
const WOOD: Vec3 = Vec3::new(0.93, 0.84, 0.7);
const CLOTH: Vec3 = Vec3::new(0.23, 0.23, 0.28);
const LEATHER: Vec3 = Vec3::new(0.14, 0.11, 0.1);
const SCARF: Vec3 = Vec3::new(0.96, 0.93, 0.88);

#[derive(Clone, Copy)]
pub(super) enum Part {
    Head,
    Trunk,
    Arm,
    Thigh,
    Shin,
}

#[rustfmt::skip]
const PROFILES: [&[Ring]; 5] = [
    &[
        [0.25, 0.0, 0.0, 0.0], [0.235, 0.0, 0.052, 0.056], [0.19, 0.004, 0.088, 0.096], [0.125, 0.008, 0.097, 0.106],
        [0.06, 0.014, 0.082, 0.09], [0.018, 0.018, 0.048, 0.054], [0.004, 0.018, 0.0, 0.0],
    ],
    &[
        [0.63, 0.0, 0.04, 0.04], [0.605, 0.0, 0.07, 0.072], [0.565, 0.0, 0.088, 0.088], [0.53, 0.0, 0.15, 0.095],
        [0.47, 0.0, 0.182, 0.11], [0.35, 0.008, 0.168, 0.122], [0.17, 0.004, 0.146, 0.11], [0.02, 0.0, 0.172, 0.128],
        [-0.14, 0.0, 0.196, 0.155],
    ],
    &[
        [0.045, 0.0, 0.0, 0.0], [0.025, 0.0, 0.04, 0.044], [-0.04, 0.0, 0.053, 0.057], [-0.26, -0.008, 0.045, 0.048],
        [-0.48, 0.045, 0.04, 0.042], [-0.505, 0.052, 0.026, 0.03], [-0.56, 0.066, 0.029, 0.04], [-0.615, 0.076, 0.0, 0.0],
    ],
    &[[0.0, 0.0, 0.07, 0.075], [-0.15, 0.0, 0.074, 0.078], [-0.4, 0.0, 0.056, 0.058], [-0.465, 0.0, 0.0, 0.0]],
    &[
        [0.03, 0.0, 0.045, 0.045], [-0.12, -0.004, 0.054, 0.058], [-0.33, 0.0, 0.043, 0.045], [-0.375, 0.008, 0.042, 0.055],
        [-0.415, 0.045, 0.048, 0.105], [-0.45, 0.05, 0.05, 0.115], [-0.458, 0.05, 0.0, 0.0],
    ],
];

impl Part {
    /// The part's LOD tree in one coat colour, which is built on first use and cached.
    pub(super) fn lod_tree(self, coat: usize) -> Arc<LodTree> {
        static CACHE: [[OnceLock<Arc<LodTree>>; COATS.len()]; PROFILES.len()] =
            [const { [const { OnceLock::new() }; _] }; _];
        let coat = if matches!(self, Self::Trunk | Self::Arm) { coat } else { 0 };
        CACHE[self as usize][coat].get_or_init(|| Arc::new(self.levels(coat))).clone()
    }

    /// Builds the LOD tree, as a chain of nodes in which each is the only child of a coarser one.
    fn levels(self, coat: usize) -> LodTree {
        let mut lod_tree = LodTree { roots: 1, ..LodTree::default() };
        for (level, spacing) in (0..).zip(SPACINGS) {
            let mut name = *b"default avatar  ";
            name[13..].copy_from_slice(&[self as u8, coat as u8, level as u8]);
            let cloud = pack(&self.splats(COATS[coat], spacing), ContentHash(name));
            let extent = Extent::of(&cloud.chunks);
            let splats = cloud.splats.len() as u32;
            for coarser in &mut lod_tree.nodes {
                coarser.extent = coarser.extent.union(extent);
            }
            let children = level + 1..(level + 2).min(SPACINGS.len() as u32);
            lod_tree.nodes.push(Node {
                extent,
                piece: level,
                parts: 0..1,
                splats,
                coarseness: spacing * spacing,
                children,
            });
            lod_tree.hash = cloud.hash;
            lod_tree.splats = splats.into();
            lod_tree.pieces.push(Piece::Held(Arc::new(cloud)));
        }
        lod_tree
    }

    fn splats(self, coat: Vec3, spacing: f32) -> Vec<Splat> {
        // A face needs finer splats than a coat does.
        let spacing = if matches!(self, Self::Head) { 0.5 * spacing } else { spacing };
        revolve(PROFILES[self as usize], spacing, |Vec3 { x, y, z }| match self {
            Self::Head
                if z > 0.0 && (Vec2::new(x.abs() - 0.036, y - 0.122) / Vec2::new(0.012, 0.019)).length() < 1.0 =>
            {
                LEATHER
            }
            Self::Head if y > 0.135 + 0.62 * z => CLOTH.lerp(LEATHER, 0.5),
            Self::Head => WOOD,
            Self::Trunk if y > 0.555 || (z > 0.0 && y > 0.33 && (x - 0.045).abs() < 0.032) => SCARF,
            Self::Trunk if (y - 0.15).abs() < 0.02 || (z > 0.0 && x.abs() < 0.006) => coat * 0.62,
            Self::Arm if y < -0.495 => WOOD,
            Self::Trunk | Self::Arm => coat,
            Self::Shin if y < -0.36 => LEATHER,
            Self::Thigh | Self::Shin => CLOTH,
        })
    }
}
