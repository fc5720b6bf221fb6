//! Meshes of 4D solids, and the built-in shapes.
//!
//! The boundary of a 4D solid is made of tetrahedra, as the boundary of a 3D solid is made of triangles. The tetrahedra
//! are called cells.

use std::fmt;
use std::ops::RangeInclusive;

use bytemuck::{Pod, Zeroable};
use glam::{DMat4, DVec4, Vec4};
use serde::{Deserialize, Serialize};

use super::polytopes;
use super::products::{Factor, product};
use crate::{Code, Problem, Result};

/// A vertex of a [`Hypermesh`]. The renderer's buffers have this layout.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Corner {
    /// The position, in the mesh's frame.
    pub position: Vec4,
    /// The normal, of any length. Where it is zero, the cell is shaded flat.
    pub normal: Vec4,
}

/// A tetrahedral mesh that bounds a 4D solid. Seen from inside, the four corners of each cell have a positive
/// determinant.
pub struct Hypermesh {
    corners: Vec<Corner>,
    cells: Vec<[u32; 4]>,
    pub(crate) light_cells: u32,
    half_size: DVec4,
    radius: f64,
}

impl Hypermesh {
    /// The most cells that a mesh may have, and also the most corners.
    pub const MOST: usize = 1 << 20;

    /// Validates a mesh. Fails if a corner is missing or not finite, or if there are too many corners or cells.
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

    /// The cells, each as four indices into the corners.
    pub fn cells(&self) -> &[[u32; 4]] {
        &self.cells
    }

    /// How many of the first cells are light. In a chequered mesh, the rest make the dark squares.
    pub fn light_cells(&self) -> u32 {
        self.light_cells
    }

    /// How far the mesh extends from its origin along each axis, either way.
    pub fn half_size(&self) -> DVec4 {
        self.half_size
    }

    /// The radius of the mesh's bounding sphere round its origin.
    pub fn radius(&self) -> f64 {
        self.radius
    }

    fn new_unchecked(corners: Vec<Corner>, cells: Vec<[u32; 4]>) -> Self {
        let positions = corners.iter().map(|corner| corner.position.as_dvec4());
        let mut half_size = DVec4::ZERO;
        let mut radius = 0.0;
        for position in positions {
            half_size = position.abs().max(half_size);
            radius = position.length().max(radius);
        }
        Self { light_cells: cells.len() as u32, corners, cells, half_size, radius }
    }

    /// The boundary of a convex solid round the origin. The corners of each cell may be in any order.
    pub(super) fn convex(corners: Vec<Corner>, mut cells: Vec<[u32; 4]>) -> Self {
        for cell in &mut cells {
            let [a, b, c, d] = cell.map(|index| corners[index as usize].position.as_dvec4());
            if DMat4::from_cols(a, b, c, d).determinant() < 0.0 {
                cell.swap(0, 1);
            }
        }
        Self::new_unchecked(corners, cells)
    }

    /// Makes every other square dark, in a grid of `squares` by `squares` along X and Z.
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

/// The built-in 4D solids, centred on the origin. The tesseract and the hyperplane have edges of length 1. The others
/// are 1 across at their widest, in each of their factors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Hypershape {
    /// The 4D cube, in 48 cells.
    #[default]
    #[serde(alias = "hypercube", alias = "8-cell")]
    Tesseract,
    /// A tesseract that is chequered in `n` squares along X and along Z, in 24 `n` (`n` + 1) cells. Flattened, it makes
    /// a floor.
    Hyperplane,
    /// The 4D ball, in 16 · 8ⁿ cells.
    Hypersphere,
    /// The regular solid of 5 tetrahedra, with its apex on +W.
    #[serde(alias = "5-cell")]
    Pentachoron,
    /// The regular solid of 16 tetrahedra, with its corners on the axes.
    #[serde(alias = "16-cell")]
    Hexadecachoron,
    /// The regular solid of 24 octahedra, in 96 cells.
    #[serde(alias = "24-cell")]
    Icositetrachoron,
    /// The regular solid of 600 tetrahedra.
    #[serde(alias = "600-cell")]
    Hexacosichoron,
    /// A ball in XYZ times a line along W, in 100 · 4ⁿ cells.
    Spherinder,
    /// A disc in XY times a square in ZW, in 18 `n` cells.
    Cubinder,
    /// A disc in XY times a disc in ZW, in 6 `n`² cells.
    Duocylinder,
}

impl Hypershape {
    /// Every shape.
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

    /// The default level of detail `n`, and its allowed range. A regular solid ignores `n`.
    pub fn details(self) -> (u32, RangeInclusive<u32>) {
        match self {
            Self::Hyperplane => (8, 1..=128),
            Self::Hypersphere => (3, 0..=5),
            Self::Spherinder => (3, 0..=6),
            Self::Cubinder | Self::Duocylinder => (32, 3..=416),
            _ => (0, 0..=0),
        }
    }

    /// Whether a ball approximates the shape better than a box does.
    pub fn is_round(self) -> bool {
        matches!(self, Self::Hypersphere | Self::Hexacosichoron)
    }

    /// The shape's boundary, with the allowed `n` that is nearest to `detail`.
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
