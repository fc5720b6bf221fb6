//! The boundary of a 4D solid is made of tetrahedra, as that of a 3D one is of triangles. Here they are called cells.

use std::fmt;
use std::ops::RangeInclusive;

use bytemuck::{Pod, Zeroable};
use glam::{DMat4, DVec4, Vec4};
use serde::{Deserialize, Serialize};

use super::polytopes;
use super::products::{Factor, product};
use crate::{Code, Problem, Result};

/// A corner of some cells. The renderer's buffers have this layout.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Corner {
    /// In the mesh's frame.
    pub position: Vec4,
    /// Of any length. Where it is zero, the cell is shaded flat.
    pub normal: Vec4,
}

/// Cells. Seen from inside, the four corners of each have a positive determinant.
pub struct Hypermesh {
    corners: Vec<Corner>,
    cells: Vec<[u32; 4]>,
    light_cells: u32,
    half_size: DVec4,
    radius: f64,
}

impl Hypermesh {
    /// The most cells in one, and the most corners.
    pub const MOST: usize = 1 << 20;

    /// Fails if a corner is missing or not finite, or if there are too many.
    pub fn new(corners: Vec<Corner>, cells: Vec<[u32; 4]>) -> Result<Self> {
        let is_finite = |corner: &Corner| (corner.position.length() + corner.normal.length()).is_finite();
        if corners.len().max(cells.len()) > Self::MOST {
            Err(Problem::new(Code::TooLarge, format!("a 4D solid may have {} cells, and as many corners", Self::MOST)))
        } else if cells.as_flattened().iter().all(|&index| (index as usize) < corners.len())
            && corners.iter().all(is_finite)
        {
            Ok(Self::new_unchecked(corners, cells))
        } else {
            Err(Problem::new(Code::Corrupt, "a cell has a corner that is missing or not finite"))
        }
    }

    /// The corners.
    pub fn corners(&self) -> &[Corner] {
        &self.corners
    }

    /// Indices into them.
    pub fn cells(&self) -> &[[u32; 4]] {
        &self.cells
    }

    /// How many of those come before the dark squares of a chequered one.
    pub fn light_cells(&self) -> u32 {
        self.light_cells
    }

    /// How far it reaches from its origin along each axis, either way.
    pub fn half_size(&self) -> DVec4 {
        self.half_size
    }

    /// How far it reaches in any direction.
    pub fn radius(&self) -> f64 {
        self.radius
    }

    fn new_unchecked(corners: Vec<Corner>, cells: Vec<[u32; 4]>) -> Self {
        let positions = corners.iter().map(|corner| corner.position.as_dvec4());
        let (half_size, radius) =
            positions.fold((DVec4::ZERO, 0.0), |(half, far), at| (at.abs().max(half), at.length().max(far)));
        Self { light_cells: cells.len() as u32, corners, cells, half_size, radius }
    }

    /// The boundary of something convex round the origin, from cells whose corners are in any order.
    pub(super) fn convex(corners: Vec<Corner>, mut cells: Vec<[u32; 4]>) -> Self {
        for cell in &mut cells {
            let [a, b, c, d] = cell.map(|index| corners[index as usize].position.as_dvec4());
            if DMat4::from_cols(a, b, c, d).determinant() < 0.0 {
                cell.swap(0, 1);
            }
        }
        Self::new_unchecked(corners, cells)
    }

    /// Makes every other square dark, of so many along X and along Z.
    fn chequered(mut self, squares: u32) -> Self {
        let is_dark = |cell: &[u32; 4]| {
            let middle = cell.iter().map(|&index| self.corners[index as usize].position).sum::<Vec4>() / 4.0;
            let square = ((middle + 0.5) * squares as f32).as_uvec4().min([squares - 1; 4].into());
            (square.x + square.z) % 2 == 1
        };
        self.cells.sort_by_key(is_dark);
        Self { light_cells: self.cells.partition_point(|cell| !is_dark(cell)) as u32, ..self }
    }
}

impl PartialEq for Hypermesh {
    /// A mesh is equal only to itself.
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl fmt::Debug for Hypermesh {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Hypermesh({} cells)", self.cells.len())
    }
}

/// The plain 4D solids. Each is 1 across, round the origin: the first two along their edges, and the rest at their widest
/// in each of their factors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Hypershape {
    /// The 4D cube, in 48 cells.
    #[default]
    #[serde(alias = "hypercube", alias = "8-cell")]
    Tesseract,
    /// The same, chequered in `n` squares along X and along Z, in 24 `n` (`n` + 1) cells. Flattened, it is a floor.
    Hyperplane,
    /// The 4D ball, in 16 · 8ⁿ cells.
    Hypersphere,
    /// The regular solid of 5 tetrahedra, with its apex on +W.
    #[serde(alias = "5-cell")]
    Pentachoron,
    /// That of 16, with its corners on the axes.
    #[serde(alias = "16-cell")]
    Hexadecachoron,
    /// That of 24 octahedra, in 96 cells.
    #[serde(alias = "24-cell")]
    Icositetrachoron,
    /// That of 600 tetrahedra.
    #[serde(alias = "600-cell")]
    Hexacosichoron,
    /// A ball in XYZ times a line along W, in 100 · 4ⁿ cells.
    Spherinder,
    /// A disc in XY times a square in ZW, in 18 `n` cells.
    Cubinder,
    /// A disc in XY times one in ZW, in 6 `n`² cells.
    Duocylinder,
}

impl Hypershape {
    /// All ten.
    pub const ALL: [Self; 10] = {
        use Hypershape::*;
        [
            Tesseract,
            Hyperplane,
            Hypersphere,
            Pentachoron,
            Hexadecachoron,
            Icositetrachoron,
            Hexacosichoron,
            Spherinder,
            Cubinder,
            Duocylinder,
        ]
    };

    /// The usual `n`, and those that it may have. A regular solid has no use for it.
    pub fn details(self) -> (u32, RangeInclusive<u32>) {
        match self {
            Self::Hyperplane => (8, 1..=128),
            Self::Hypersphere => (3, 0..=5),
            Self::Spherinder => (3, 0..=6),
            Self::Cubinder | Self::Duocylinder => (32, 3..=416),
            _ => (0, 0..=0),
        }
    }

    /// Whether a ball is a better likeness of it than a box.
    pub fn is_round(self) -> bool {
        matches!(self, Self::Hypersphere | Self::Hexacosichoron)
    }

    /// Its boundary, with the `n` that is nearest to `detail`.
    pub fn mesh(self, detail: u32) -> Hypermesh {
        let [x, y, z, w] = DVec4::AXES;
        let (_, allowed) = self.details();
        let n = detail.clamp(*allowed.start(), *allowed.end());
        match self {
            Self::Tesseract => product(&Factor::square(x, z, 1), &Factor::square(y, w, 1)),
            Self::Hyperplane => product(&Factor::square(x, z, n), &Factor::square(y, w, 1)).chequered(n),
            Self::Hypersphere => polytopes::hypersphere(n),
            Self::Pentachoron => polytopes::pentachoron(),
            Self::Hexadecachoron => polytopes::hexadecachoron(),
            Self::Icositetrachoron => polytopes::icositetrachoron(),
            Self::Hexacosichoron => polytopes::hexacosichoron(),
            Self::Spherinder => product(&Factor::ball(n), &Factor::line(w)),
            Self::Cubinder => product(&Factor::disc(x, y, n), &Factor::square(z, w, 1)),
            Self::Duocylinder => product(&Factor::disc(x, y, n), &Factor::disc(z, w, n)),
        }
    }
}
