//! Meshes of the solids that are the Cartesian product of two shapes, as a cylinder is of a disc and a line.
//!
//! The boundary of `A × B` is the union of `∂A × B` and `A × ∂B`. The product of two simplices is cut into cells by the
//! staircase triangulation. Every simplex lists its corners in rising order, so that neighbours cut a shared face in
//! the same way.

use std::collections::BTreeMap;
use std::f64::consts::TAU;

use glam::{DVec2, DVec4, Vec4};

use super::{Corner, Hypermesh, polytopes};

/// A shape of fewer than four dimensions, which is 1 across.
pub(super) struct Factor {
    points: Vec<DVec4>,
    /// The simplices that fill the shape.
    inside: Vec<Vec<u32>>,
    /// The simplices of the shape's boundary.
    boundary: Vec<Vec<u32>>,
    is_round: bool,
}

impl Factor {
    pub(super) fn line(axis: DVec4) -> Self {
        Self::new(vec![axis / -2.0, axis / 2.0], vec![vec![0, 1]], false)
    }

    /// A square that is divided into `squares` small squares along each side.
    pub(super) fn square(across: DVec4, along: DVec4, squares: u32) -> Self {
        let row = squares + 1;
        let share = |index: u32| f64::from(index) / f64::from(squares) - 0.5;
        let points = (0..row * row).map(|index| across * share(index % row) + along * share(index / row));
        let firsts = (0..squares * squares).map(|index| index + index / squares);
        let inside = firsts.flat_map(|first| [1, row].map(|side| vec![first, first + side, first + row + 1]));
        Self::new(points.collect(), inside.collect(), false)
    }

    pub(super) fn disc(across: DVec4, along: DVec4, sides: u32) -> Self {
        let ways = (0..sides).map(|side| DVec2::from_angle(TAU * f64::from(side) / f64::from(sides)));
        Self::fan(
            ways.map(|way| across * way.x + along * way.y).collect(),
            (0..sides).map(|side| [side, (side + 1) % sides]),
        )
    }

    /// A ball in X, Y and Z.
    pub(super) fn ball(refinements: u32) -> Self {
        let (points, triangles) = polytopes::icosphere(refinements);
        Self::fan(points, triangles)
    }

    /// Fills a round boundary of radius 1, by joining each of its simplices to the centre.
    fn fan<const N: usize>(boundary: Vec<DVec4>, simplices: impl IntoIterator<Item = [u32; N]>) -> Self {
        let inside = simplices.into_iter().map(|simplex| [&simplex[..], &[boundary.len() as u32]].concat()).collect();
        Self::new(boundary.iter().map(|point| point / 2.0).chain([DVec4::ZERO]).collect(), inside, true)
    }

    /// Finds the boundary, which is made of the faces that belong to only one simplex.
    fn new(points: Vec<DVec4>, mut inside: Vec<Vec<u32>>, is_round: bool) -> Self {
        let mut owners = BTreeMap::<Vec<u32>, u32>::new();
        for simplex in &mut inside {
            simplex.sort_unstable();
            for omitted in 0..simplex.len() {
                let face = [&simplex[..omitted], &simplex[omitted + 1..]].concat();
                *owners.entry(face).or_default() += 1;
            }
        }
        let boundary = owners.into_iter().filter_map(|(face, count)| (count == 1).then_some(face)).collect();
        Self { points, inside, boundary, is_round }
    }
}

/// The boundary of the product of two factors, which must lie along different axes and span all four between them.
pub(super) fn product(one: &Factor, other: &Factor) -> Hypermesh {
    let mut corners = Vec::new();
    let mut cells = Vec::new();
    for (edged, filled) in [(one, other), (other, one)] {
        // Where the two parts meet there is a crease, so each has corners of its own.
        let mut numbers = BTreeMap::new();
        let mut corner = |outer: u32, inner: u32| {
            *numbers.entry((outer, inner)).or_insert_with(|| {
                let outward = edged.points[outer as usize];
                let normal = if edged.is_round { outward.as_vec4() } else { Vec4::ZERO };
                corners.push(Corner { position: (outward + filled.points[inner as usize]).as_vec4(), normal });
                corners.len() as u32 - 1
            })
        };
        for (face, simplex) in
            edged.boundary.iter().flat_map(|face| filled.inside.iter().map(move |simplex| (face, simplex)))
        {
            // A staircase has three steps, and a bit says of each whether it is along the face.
            for stairs in (0..8_u32).filter(|stairs| stairs.count_ones() as usize == face.len() - 1) {
                cells.push([0, 1, 2, 3].map(|steps| {
                    let along = (stairs & ((1 << steps) - 1)).count_ones() as usize;
                    corner(face[along], simplex[steps - along])
                }));
            }
        }
    }
    Hypermesh::convex(corners, cells)
}
