//! A primitive's vertices and triangles, whether they are in accessors or have been compressed by Draco.

use enfilade_messages::Result;

use super::draco::DracoMesh;
use super::{Gltf, Primitive};
use crate::format::corrupt;
use crate::limits;

const TRIANGLES: u32 = 4;
const STRIP: u32 = 5;
const FAN: u32 = 6;

pub(crate) struct Geometry<'a> {
    gltf: &'a Gltf,
    primitive: &'a Primitive,
    draco: Option<DracoMesh>,
}

impl Primitive {
    /// Whether the primitive has triangles, rather than points or lines.
    pub(crate) fn is_surface(&self) -> bool {
        matches!(self.mode, None | Some(TRIANGLES | STRIP | FAN)) && self.attributes.contains_key("POSITION")
    }

    fn draco(&self) -> &serde_json::Value {
        &self.extensions["KHR_draco_mesh_compression"]
    }
}

impl Gltf {
    pub(crate) fn geometry<'a>(&'a self, primitive: &'a Primitive) -> Result<Geometry<'a>> {
        let decode = |view: u64| DracoMesh::decode(&self.view(view as usize)?.read_all()?);
        Ok(Geometry { gltf: self, primitive, draco: primitive.draco()["bufferView"].as_u64().map(decode).transpose()? })
    }
}

impl Geometry<'_> {
    /// Reads the first `N` components of an attribute at each vertex. Missing components are 1, and a missing attribute
    /// gives an empty list.
    pub(crate) fn attribute<const N: usize>(&self, name: &str) -> Result<Vec<[f64; N]>> {
        let Some(&accessor) = self.primitive.attributes.get(name) else { return Ok(Vec::new()) };
        let Some((mesh, id)) = self.draco.as_ref().zip(self.primitive.draco()["attributes"][name].as_u64()) else {
            return self.gltf.accessor(accessor)?.all();
        };
        let (values, components) =
            mesh.attribute(id as u32).ok_or_else(|| corrupt(format!("its Draco data lacks {name}")))?;
        let divisor = self.gltf.normalisation_divisor(accessor)?;
        let widen = |values: &[f32]| {
            std::array::from_fn(|index| values.get(index).map_or(1.0, |&value| f64::from(value) / divisor))
        };
        Ok(values.chunks(components).map(widen).collect())
    }

    /// Reads the triangles, unrolling strips and fans. `vertices` is the vertex count, for a primitive with no indices.
    pub(crate) fn triangles(&self, vertices: usize) -> Result<Vec<[u32; 3]>> {
        if let Some(mesh) = &self.draco {
            return Ok(mesh.triangles());
        }
        let accessor = self.primitive.indices.map(|indices| self.gltf.accessor(indices)).transpose()?;
        let corners = accessor.as_ref().map_or(vertices, |accessor| accessor.len()) as u64;
        let is_strip_or_fan = matches!(self.primitive.mode, Some(STRIP | FAN));
        limits::triangle_count(if is_strip_or_fan { corners.saturating_sub(2) } else { corners / 3 })?;
        let indices: Vec<u32> = match accessor {
            Some(accessor) => accessor.all()?.into_iter().map(|[index]| index as u32).collect(),
            None => (0..vertices as u32).collect(),
        };
        let windows = indices.array_windows();
        Ok(match self.primitive.mode {
            Some(STRIP) => {
                windows.enumerate().map(|(at, &[a, b, c])| if at % 2 == 0 { [a, b, c] } else { [b, a, c] }).collect()
            }
            Some(FAN) => windows.map(|&[_, b, c]| [indices[0], b, c]).collect(),
            _ => indices.as_chunks().0.to_vec(),
        })
    }
}
