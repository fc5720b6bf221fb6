//! Meshes of the regular 4D polytopes, and of the spheres that are subdivided from them. Points have a radius of 1
//! until `mesh` halves them.

use std::collections::BTreeMap;

use glam::{DVec3, DVec4, Vec4};

use super::{Corner, Hypermesh};

/// The golden ratio.
const PHI: f64 = 1.618_033_988_749_895;
/// The tolerance for two edges to count as equally long.
const ROUNDING: f64 = 1e-9;

pub(super) fn pentachoron() -> Hypermesh {
    let base = [[1.0, 1.0, 1.0], [1.0, -1.0, -1.0], [-1.0, 1.0, -1.0], [-1.0, -1.0, 1.0]];
    let base = base.map(|signs| (DVec3::from(signs) * 5_f64.sqrt() / 4.0).extend(-0.25));
    of_tetrahedra(&[&base[..], &[DVec4::W]].concat())
}

pub(super) fn hexadecachoron() -> Hypermesh {
    of_tetrahedra(&orbit(DVec4::X))
}

pub(super) fn hexacosichoron() -> Hypermesh {
    let icosians = [DVec4::X, DVec4::splat(0.5), DVec4::new(PHI, 1.0, 1.0 / PHI, 0.0) / 2.0].map(orbit);
    of_tetrahedra(&icosians.concat())
}

/// Each octahedron is cut into four tetrahedra round one of its axes, which leaves its faces whole.
pub(super) fn icositetrachoron() -> Hypermesh {
    let points = orbit(DVec4::new(1.0, 1.0, 0.0, 0.0).normalize());
    let triangles = cliques::<3>(&points);
    let mut cells = Vec::new();
    for outward in [orbit(DVec4::X), orbit(DVec4::splat(0.5))].concat() {
        let is_own = |&index: &u32| points[index as usize].dot(outward) > 0.7;
        let faces = triangles.iter().filter(|face| face.iter().all(is_own));
        let pole = (0..).find(is_own).expect("an octahedron has corners");
        cells.extend(faces.filter(|face| !face.contains(&pole)).map(|&[a, b, c]| [pole, a, b, c]));
    }
    mesh(&points, cells, false)
}

pub(super) fn hypersphere(refinements: u32) -> Hypermesh {
    let mut sphere = Sphere::new(orbit(DVec4::X));
    let mut cells = cliques(&sphere.points);
    for _ in 0..refinements {
        cells = cells.into_iter().flat_map(|cell| sphere.eighths(cell)).collect();
    }
    mesh(&sphere.points, cells, true)
}

/// The points and the triangles of a sphere in X, Y and Z.
pub(super) fn icosphere(refinements: u32) -> (Vec<DVec4>, Vec<[u32; 3]>) {
    let corners = orbit(DVec4::new(0.0, 1.0, PHI, 0.0).normalize());
    // The orbit holds two icosahedra in W = 0, and this filter picks one of them.
    let is_own = |at: &DVec4| at.w == 0.0 && (0..3).any(|axis| at[axis] == 0.0 && at[(axis + 1) % 3].abs() < 0.6);
    let mut sphere = Sphere::new(corners.into_iter().filter(is_own).collect());
    let mut triangles = cliques(&sphere.points);
    for _ in 0..refinements {
        triangles = triangles.into_iter().flat_map(|triangle| sphere.quarters(triangle)).collect();
    }
    (sphere.points, triangles)
}

/// Points on a sphere that is being subdivided, with the index of the midpoint of each edge that has been split.
struct Sphere {
    points: Vec<DVec4>,
    midpoints: BTreeMap<(u32, u32), u32>,
}

impl Sphere {
    fn new(points: Vec<DVec4>) -> Self {
        Self { points, midpoints: BTreeMap::new() }
    }

    fn middle(&mut self, (one, other): (u32, u32)) -> u32 {
        *self.midpoints.entry((one.min(other), one.max(other))).or_insert_with(|| {
            self.points.push((self.points[one as usize] + self.points[other as usize]).normalize());
            self.points.len() as u32 - 1
        })
    }

    /// Subdivides a triangle into four.
    fn quarters(&mut self, [a, b, c]: [u32; 3]) -> [[u32; 3]; 4] {
        let [ab, bc, ca] = [(a, b), (b, c), (c, a)].map(|edge| self.middle(edge));
        [[a, ab, ca], [b, bc, ab], [c, ca, bc], [ab, bc, ca]]
    }

    /// Subdivides a tetrahedron into eight: its four tips, and the octahedron between them, cut along its shortest
    /// axis.
    fn eighths(&mut self, [a, b, c, d]: [u32; 4]) -> [[u32; 4]; 8] {
        let [ab, ac, ad, bc, bd, cd] = [(a, b), (a, c), (a, d), (b, c), (b, d), (c, d)].map(|edge| self.middle(edge));
        let length = |(one, other): &(u32, u32)| self.points[*one as usize].distance(self.points[*other as usize]);
        let mut axes = [(ab, cd), (ac, bd), (ad, bc)];
        axes.sort_by(|one, other| length(one).total_cmp(&length(other)));
        let [(p, q), (r, s), (t, u)] = axes;
        let tips = [[a, ab, ac, ad], [b, ab, bc, bd], [c, ac, bc, cd], [d, ad, bd, cd]];
        [tips[0], tips[1], tips[2], tips[3], [p, q, r, t], [p, q, t, s], [p, q, s, u], [p, q, u, r]]
    }
}

/// All the points that sign changes and even permutations of the coordinates make from `seed`.
fn orbit(seed: DVec4) -> Vec<DVec4> {
    let orders = (0..256_usize).map(|digits| [0, 2, 4, 6].map(|shift| digits >> shift & 3));
    let is_even = |order: &[usize; 4]| {
        let pairs = (0..4).flat_map(|later| (0..later).map(move |earlier| order[later] as i32 - order[earlier] as i32));
        pairs.product::<i32>() > 0
    };
    let mut points = Vec::new();
    for (order, signs) in orders.filter(is_even).flat_map(|order| (0..16).map(move |signs| (order, signs))) {
        let point =
            DVec4::from([0, 1, 2, 3].map(|axis| seed[order[axis]] * f64::from(1 - 2 * (signs >> axis & 1)) + 0.0));
        if !points.contains(&point) {
            points.push(point);
        }
    }
    points
}

/// Every set of `N` points that are all nearest neighbours.
fn cliques<const N: usize>(points: &[DVec4]) -> Vec<[u32; N]> {
    let edge = points[1..].iter().map(|point| point.distance(points[0])).fold(f64::INFINITY, f64::min);
    let are_joined = |one: u32, other: u32| points[one as usize].distance(points[other as usize]) < edge + ROUNDING;
    let mut cliques = vec![[0; N]];
    for size in 0..N {
        let grown = cliques.into_iter().flat_map(|clique| {
            let joins =
                move |&next: &u32| clique[..size].iter().all(|&member| member < next && are_joined(member, next));
            (0..points.len() as u32)
                .filter(joins)
                .map(move |next| std::array::from_fn(|at| if at == size { next } else { clique[at] }))
        });
        cliques = grown.collect();
    }
    cliques
}

fn of_tetrahedra(points: &[DVec4]) -> Hypermesh {
    mesh(points, cliques(points), false)
}

fn mesh(points: &[DVec4], cells: Vec<[u32; 4]>, is_round: bool) -> Hypermesh {
    let corner = |point: &DVec4| Corner {
        position: point.as_vec4() / 2.0,
        normal: if is_round { point.as_vec4() } else { Vec4::ZERO },
    };
    Hypermesh::convex(points.iter().map(corner).collect(), cells)
}
