//! Triangle models, which every kind of object is drawn as: a model file, a picture, a line of text, one particle.
//!
//! Each index in a [`Model`] is in range and each number is finite. Its constructors see to that, so nothing that
//! draws one need check.

mod material;
mod mesh;
mod rig;

use std::fmt;
use std::sync::Arc;

use glam::{Affine3A, Vec3};
pub use material::{Alpha, MapCoordinates, Material, Texture, Wrap};
pub use mesh::{Mesh, Vertex};

use crate::geometry::Bounds;
use crate::{Code, Problem, Result};

#[doc(hidden)]
pub use self::rig::{Channel, Clip, Interpolation, Node, Property, Rig, Skin};

/// Some meshes on a skeleton.
pub struct Model {
    parts: Vec<Part>,
    rig: Rig,
    rest: Vec<Affine3A>,
    bounds: Bounds,
}

/// One mesh, in one material, on one node.
#[derive(Clone)]
#[doc(hidden)]
pub struct Part {
    /// The triangles. Parts that share them and their material are drawn together.
    pub mesh: Arc<Mesh>,
    /// The material of the triangles.
    pub material: Arc<Material>,
    /// The index of the node that carries it.
    pub node: usize,
    /// The index of the skin that moves its vertices, in place of that node.
    pub skin: Option<usize>,
}

impl Model {
    /// One mesh that never moves. Fails if it has no triangles.
    pub fn plain(mesh: Mesh, material: Material) -> Result<Self> {
        let part = Part { mesh: mesh.into(), material: material.into(), node: 0, skin: None };
        Self::new(vec![part], Rig { nodes: vec![Node::default()], ..Rig::default() })
    }

    /// Returns the model's bounds in its rest pose.
    pub fn bounds(&self) -> Bounds {
        self.bounds
    }
}

#[doc(hidden)]
impl Model {
    /// Fails if an index is out of range, a number is not finite, or there are no triangles.
    pub fn new(mut parts: Vec<Part>, rig: Rig) -> Result<Self> {
        let corrupt = |message| Err(Problem::new(Code::Corrupt, message));
        parts.retain(|part| !part.mesh.triangles().is_empty());
        let has_valid_indices = |part: &Part| match part.skin {
            _ if part.node >= rig.nodes.len() => false,
            Some(skin) => rig.skins.get(skin).is_some_and(|skin| part.mesh.joints() <= skin.joints.len()),
            None => true,
        };
        if parts.is_empty() {
            return Err(Problem::new(Code::Empty, "it has no triangles"));
        } else if !rig.is_valid() || !parts.iter().all(has_valid_indices) {
            return corrupt("its skeleton or its animation is damaged");
        }
        let mut rest = Vec::new();
        rig.pose(None, &mut rest);
        let mut bounds = Bounds::EMPTY;
        for Part { mesh, node, skin, .. } in &parts {
            let include = |bounds: Bounds, point: Vec3| bounds.including(point.as_dvec3());
            bounds = match skin.map(|skin| Vec::from_iter(rig.skins[skin].palette(&rest))) {
                Some(palette) => {
                    let place = |vertex: &Vertex| vertex.blend(&palette).transform_point3(vertex.position);
                    mesh.vertices().iter().map(place).fold(bounds, include)
                }
                None => {
                    let corners = mesh.bounds().corners().map(|corner| rest[*node].transform_point3(corner.as_vec3()));
                    corners.into_iter().fold(bounds, include)
                }
            };
        }
        if !bounds.size().as_vec3().length().is_finite() {
            return corrupt("its nodes put it at no finite place");
        }
        Ok(Self { parts, rig, rest, bounds })
    }

    /// Its meshes.
    pub fn parts(&self) -> &[Part] {
        &self.parts
    }

    /// Its skeleton and its clips.
    pub fn rig(&self) -> &Rig {
        &self.rig
    }

    /// Returns each node's model-from-node transform in the rest pose.
    pub fn rest(&self) -> &[Affine3A] {
        &self.rest
    }
}

impl PartialEq for Model {
    /// A model is equal only to itself.
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Model({} parts, {} clips)", self.parts.len(), self.rig.clips.len())
    }
}
