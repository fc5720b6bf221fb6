//! Cuts one 4D solid with one hyperplane, on the CPU. `slice.wgsl` does the same on the GPU.

use std::sync::Arc;

use enfilade_messages::hyper::{Affine4, Corner, Hypermesh};
use enfilade_messages::model::{Mesh, Vertex};
use glam::{DMat4, DVec4, Vec2, Vec3, Vec4};

/// The tints of a solid at its ana end, at its kata end, and on its dark squares. `mesh.wgsl` has them too.
const ANA: Vec3 = Vec3::new(1.0, 0.58, 0.3);
const KATA: Vec3 = Vec3::new(0.32, 0.62, 1.0);
const DARK: f32 = 0.7;

/// For each set of a cell's corners that are above the cut: the edges that the cut passes through, anticlockwise as
/// seen from outside. Each edge is four bits: two for its upper corner, and then two for its lower. A triangle has
/// three edges, and a quad four.
pub(super) const EDGES: [u32; 16] = {
    // Each order begins with the one or two corners that the cut separates from the rest. All are even permutations, so
    // each keeps the cell's orientation.
    const ORDERS: [[u32; 4]; 7] =
        [[0, 1, 2, 3], [1, 0, 3, 2], [2, 3, 0, 1], [3, 2, 1, 0], [0, 1, 2, 3], [0, 2, 3, 1], [0, 3, 1, 2]];
    const fn pack(edges: [(u32, u32); 4]) -> u32 {
        let [(a, b), (c, d), (e, f), (g, h)] = edges;
        a | b << 2 | c << 4 | d << 6 | e << 8 | f << 10 | g << 12 | h << 14
    }
    let mut table = [0; 16];
    let mut index = 0;
    while index < ORDERS.len() {
        let [a, b, c, d] = ORDERS[index];
        if index < 4 {
            table[1 << a] = pack([(a, b), (a, d), (a, c), (0, 0)]);
            table[15 ^ (1 << a)] = pack([(b, a), (c, a), (d, a), (0, 0)]);
        } else {
            table[1 << a | 1 << b] = pack([(a, c), (b, c), (b, d), (a, d)]);
            table[1 << c | 1 << d] = pack([(c, a), (d, a), (d, b), (c, b)]);
        }
        index += 1;
    }
    table
};

/// The cross-section of a solid by a hyperplane. A corner that is exactly on the hyperplane counts as below it.
#[derive(Clone, Debug, PartialEq)]
pub struct Section {
    /// The solid's boundary.
    pub mesh: Arc<Hypermesh>,
    /// The transform from the mesh to its space.
    pub space_from_mesh: Affine4,
    /// The transform from the space to the slice's frame, which the triangles are in.
    pub slice_from_space: Affine4,
    /// The W of the cut, in the slice's frame.
    pub level: f64,
}

impl Section {
    /// A solid in its own frame, cut at a W.
    pub fn new(mesh: Arc<Hypermesh>, level: f64) -> Self {
        Self { mesh, space_from_mesh: Affine4::IDENTITY, slice_from_space: Affine4::IDENTITY, level }
    }

    /// The section's triangles, tinted by W, or `None` if its position is not finite. The triangles face outwards,
    /// unless the solid is mirrored.
    pub fn to_mesh(&self) -> Option<Mesh> {
        let Affine4 { matrix, translation } = self.slice_from_mesh();
        let corners = self.mesh.corners();
        let normals = normals_of(matrix).as_mat4();
        let warmth = self.warmth();
        let matrix = matrix.as_mat4();
        let translation = (translation - DVec4::W * self.level).as_vec4();
        let rise = matrix.row(3);
        let heights = Vec::from_iter(corners.iter().map(|corner| rise.dot(corner.position) + translation.w));
        let mut vertices = Vec::new();
        let mut triangles = Vec::new();
        for (index, cell) in (0..).zip(self.mesh.cells()) {
            let above =
                (0..4).fold(0_usize, |above, bit| above | usize::from(heights[cell[bit] as usize] > 0.0) << bit);
            if above == 0 || above == 15 {
                continue;
            }
            let first = vertices.len() as u32;
            let sides = if above.count_ones() == 2 { 4 } else { 3 };
            let shade = if index < self.mesh.light_cells() { 1.0 } else { DARK };
            triangles.extend((2..sides).map(|last| [first, first + last - 1, first + last]));
            vertices.extend((0..sides).map(|side| {
                // Interpolating from the upper corner to the lower makes all the cells round an edge find the very same
                // point.
                let [upper, lower] =
                    [0, 2].map(|shift| cell[(EDGES[above] >> (4 * side + shift) & 3) as usize] as usize);
                let share = heights[upper] / (heights[upper] - heights[lower]);
                let Corner { position, normal } = corners[upper];
                let position = position.lerp(corners[lower].position, share);
                let normal = normal.lerp(corners[lower].normal, share);
                let colour = (hue(warmth.dot(position)) * shade).extend(1.0) * 255.0;
                let vertex = Vertex::new(
                    (matrix * position + translation).truncate(),
                    (normals * normal).truncate().normalize_or_zero(),
                    Vec2::ZERO,
                );
                Vertex { colour: colour.round().as_u8vec4().into(), ..vertex }
            }));
        }
        Mesh::new(vertices, triangles).ok()
    }

    pub(crate) fn slice_from_mesh(&self) -> Affine4 {
        self.slice_from_space * self.space_from_mesh
    }

    /// How much of a frame's [`Hypermesh::MOST`] the section takes.
    pub(crate) fn size(&self) -> usize {
        self.mesh.cells().len().max(self.mesh.corners().len())
    }

    /// The solid's origin, in the slice's frame.
    pub(super) fn centre(&self) -> DVec4 {
        self.slice_from_space * self.space_from_mesh.translation
    }

    /// How far from its origin the solid may reach along the slice's W.
    pub(super) fn depth(&self) -> f64 {
        self.reach(self.slice_from_mesh().matrix.row(3))
    }

    /// The vector whose dot product with a point of the mesh gives the point's hue: from −1 at the solid's kata end to
    /// 1 at its ana end, along the space's W.
    pub(super) fn warmth(&self) -> Vec4 {
        let rise = self.space_from_mesh.matrix.row(3);
        (rise / self.reach(rise).max(f64::MIN_POSITIVE)).as_vec4()
    }

    fn reach(&self, way: DVec4) -> f64 {
        way.abs().dot(self.mesh.half_size()).min(way.length() * self.mesh.radius())
    }
}

/// The normal matrix, which is the inverse transpose.
pub(super) fn normals_of(matrix: DMat4) -> DMat4 {
    matrix.try_inverse().map_or(DMat4::ZERO, |inverse| inverse.transpose())
}

pub(super) fn hue(warmth: f32) -> Vec3 {
    Vec3::ONE.lerp(if warmth > 0.0 { ANA } else { KATA }, warmth.abs().min(1.0))
}
