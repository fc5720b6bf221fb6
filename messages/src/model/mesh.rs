//! Indexed triangles, and the plain shapes.

use std::f32::consts::{PI, TAU};

use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, Vec2, Vec3};

use crate::geometry::Bounds;
use crate::{Code, Problem, Result};

/// A mesh's vertex. The renderer's vertex buffers have this layout.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Vertex {
    /// The position, in the mesh's frame.
    pub position: Vec3,
    /// The normal, of any length. Where it is zero, the triangle is shaded flat.
    pub normal: Vec3,
    /// The texture coordinates, from the top left of the material's textures.
    pub uv: Vec2,
    /// Linear light and opacity, which multiply the material's.
    pub colour: [u8; 4],
    /// How much each of `joints` moves it, in any unit.
    #[doc(hidden)]
    pub weights: [u8; 4],
    /// Indices into a skin's joints.
    #[doc(hidden)]
    pub joints: [u16; 4],
    /// Other texture coordinates, for the maps that [use them](super::MapCoordinates).
    pub second_uv: Vec2,
}

impl Vertex {
    /// Makes a white vertex that follows the first joint.
    pub fn new(position: Vec3, normal: Vec3, uv: Vec2) -> Self {
        Self { position, normal, uv, colour: [255; 4], weights: [255, 0, 0, 0], joints: [0; 4], second_uv: Vec2::ZERO }
    }

    /// Blends a skin's joint transforms by this vertex's weights (linear blend skinning).
    #[doc(hidden)]
    pub fn blend(&self, palette: &[Affine3A]) -> Affine3A {
        let total = self.weights.iter().map(|&weight| f32::from(weight)).sum::<f32>().max(1.0);
        self.joints.iter().zip(self.weights).fold(Affine3A::ZERO, |sum, (&joint, weight)| {
            let joint = palette[usize::from(joint)];
            let share = f32::from(weight) / total;
            Affine3A {
                matrix3: sum.matrix3 + joint.matrix3 * share,
                translation: sum.translation + joint.translation * share,
            }
        })
    }
}

/// Triangles, whose corners go anticlockwise as seen from the front.
#[derive(Clone, Debug)]
pub struct Mesh {
    vertices: Vec<Vertex>,
    triangles: Vec<[u32; 3]>,
    bounds: Bounds,
    joints: usize,
}

impl Mesh {
    /// Fails if a corner is missing or not finite.
    pub fn new(vertices: Vec<Vertex>, triangles: Vec<[u32; 3]>) -> Result<Self> {
        let is_finite = |Vertex { position, normal, uv, second_uv, .. }: &Vertex| {
            (position.length() + normal.length() + uv.length() + second_uv.length()).is_finite()
        };
        if triangles.as_flattened().iter().any(|&index| index as usize >= vertices.len())
            || !vertices.iter().all(is_finite)
        {
            return Err(Problem::new(Code::Corrupt, "a triangle has a corner that is missing or not finite"));
        }
        Ok(Self::new_unchecked(vertices, triangles))
    }

    fn new_unchecked(vertices: Vec<Vertex>, triangles: Vec<[u32; 3]>) -> Self {
        let bounds = Bounds::around(vertices.iter().map(|vertex| vertex.position.as_dvec3()));
        let joints = vertices.iter().flat_map(|vertex| vertex.joints).max().map_or(0, |last| usize::from(last) + 1);
        Self { vertices, triangles, bounds, joints }
    }

    /// The corners.
    pub fn vertices(&self) -> &[Vertex] {
        &self.vertices
    }

    /// The triangles, as indices into the vertices.
    pub fn triangles(&self) -> &[[u32; 3]] {
        &self.triangles
    }

    /// The box round the corners.
    pub fn bounds(&self) -> Bounds {
        self.bounds
    }

    /// How many joints a skin for it must have.
    pub(super) fn joints(&self) -> usize {
        self.joints
    }

    /// A rectangle round the origin that faces +Z, and shows all of a texture.
    pub fn rectangle(size: Vec2) -> Self {
        Self::surface([1, 1], |uv| (((uv - 0.5) * size * Vec2::new(1.0, -1.0)).extend(0.0), Vec3::Z))
    }

    /// A box round the origin.
    pub fn cuboid(size: Vec3) -> Self {
        let face = |normal: Vec3| {
            let down = if normal.y == 0.0 { Vec3::NEG_Y } else { Vec3::Z };
            let right = normal.cross(down);
            Self::surface([1, 1], |uv| ((normal / 2.0 + right * (uv.x - 0.5) + down * (uv.y - 0.5)) * size, normal))
        };
        Self::join(
            Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]).map(|normal| (face(normal), Affine3A::IDENTITY)),
        )
    }

    /// A sphere of diameter 1, with `slices` segments round it.
    pub fn ball(slices: u32) -> Self {
        Self::surface([slices, slices / 2], |uv| {
            let round = Vec2::from_angle(TAU * uv.x);
            let down = Vec2::from_angle(PI * uv.y);
            let normal = Vec3::new(round.y * down.y, down.x, round.x * down.y);
            (normal / 2.0, normal)
        })
    }

    /// An upright cylinder of diameter 1 and height 1, with `slices` segments round it.
    pub fn cylinder(slices: u32) -> Self {
        // Each ring's radius, its height and how far up it faces. A rim has one for each surface.
        const RINGS: [[f32; 3]; 6] =
            [[0.0, 0.5, 1.0], [0.5, 0.5, 1.0], [0.5, 0.5, 0.0], [0.5, -0.5, 0.0], [0.5, -0.5, -1.0], [0.0, -0.5, -1.0]];
        Self::surface([slices, 5], |uv| {
            let [radius, height, up] = RINGS[(uv.y * 5.0).round() as usize];
            let round = Vec2::from_angle(TAU * uv.x);
            let outward = Vec3::new(round.y, 0.0, round.x);
            (outward * radius + Vec3::Y * height, if up == 0.0 { outward } else { Vec3::Y * up })
        })
    }

    /// Joins several meshes into one, each under its own transform.
    pub fn join(meshes: impl IntoIterator<Item = (Self, Affine3A)>) -> Self {
        let mut vertices = Vec::new();
        let mut triangles = Vec::new();
        for (mesh, joined_from_mesh) in meshes {
            triangles.extend(mesh.triangles.iter().map(|corners| corners.map(|index| index + vertices.len() as u32)));
            vertices.extend(mesh.vertices.into_iter().map(|vertex| Vertex {
                position: joined_from_mesh.transform_point3(vertex.position),
                normal: joined_from_mesh.transform_vector3(vertex.normal),
                ..vertex
            }));
        }
        Self::new_unchecked(vertices, triangles)
    }

    /// A grid of cells. `at` gives a position and a normal for each point of a texture.
    fn surface([across, down]: [u32; 2], at: impl Fn(Vec2) -> (Vec3, Vec3)) -> Self {
        let vertex = |index: u32| {
            let uv =
                Vec2::new((index % (across + 1)) as f32 / across as f32, (index / (across + 1)) as f32 / down as f32);
            let (position, normal) = at(uv);
            Vertex::new(position, normal, uv)
        };
        let cell = |index: u32| {
            let top = index + index / across;
            let bottom = index + index / across + across + 1;
            [[top, bottom, top + 1], [top + 1, bottom, bottom + 1]]
        };
        Self::new_unchecked(
            (0..(across + 1) * (down + 1)).map(vertex).collect(),
            (0..across * down).flat_map(cell).collect(),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_shape_faces_the_way_that_its_normals_do() {
        for mesh in [Mesh::rectangle(Vec2::ONE), Mesh::cuboid(Vec3::ONE), Mesh::ball(12), Mesh::cylinder(12)] {
            for [a, b, c] in mesh.triangles().iter().map(|corners| corners.map(|index| mesh.vertices()[index as usize]))
            {
                let front = (b.position - a.position).cross(c.position - a.position);
                assert!(front.length() < 1e-6 || front.dot(a.normal + b.normal + c.normal) > 0.0, "{a:?} {b:?} {c:?}");
            }
        }
    }
}
