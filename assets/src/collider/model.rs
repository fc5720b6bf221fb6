//! Reads collider triangles from an OBJ, FBX or glTF file.

use enfilade_messages::place::SolidMesh;
use enfilade_messages::{Code, Problem, Result};
use glam::{DAffine3, DVec3, Vec3};

use crate::format::corrupt;
use crate::gltf::Gltf;
use crate::limits;
use crate::model::{self, Format};
use crate::source::{Blob, Files};

/// The triangles of the model at `url`, moved by `solids_from_model`.
pub(crate) fn read_model(files: &dyn Files, url: &str, solids_from_model: DAffine3) -> Result<SolidMesh> {
    let read = || {
        if !crate::HAS_OBJECTS {
            return Err(crate::missing_feature("models", "objects"));
        }
        let file = files.open(url)?;
        let mesh = match Format::of(&file)? {
            Format::Gltf => read_gltf(files, &file, solids_from_model)?,
            Format::Obj => read_obj(&file, solids_from_model)?,
            Format::Fbx => read_fbx(files, &file, solids_from_model)?,
        };
        if mesh.triangles.is_empty() {
            return Err(Problem::new(
                Code::Empty,
                "it has no triangles; a collider model must be an OBJ, FBX or glTF mesh",
            ));
        }
        Ok(mesh)
    };
    read().map_err(|problem| problem.in_file(url))
}

fn read_obj(file: &Blob, solids_from_model: DAffine3) -> Result<SolidMesh> {
    let bytes = file.read_all()?;
    let (models, _) = model::obj::parse(&enfilade_files::text::lossy(&bytes), false, |_| Ok(Default::default()))?;
    let mut mesh = SolidMesh::default();
    for model in models {
        let vertices = model.mesh.positions.as_chunks().0.iter().map(|&xyz| Vec3::from(xyz).as_dvec3());
        append(&mut mesh, vertices.map(|vertex| solids_from_model.transform_point3(vertex)), &model.mesh.indices)?;
    }
    Ok(mesh)
}

fn read_gltf(files: &dyn Files, file: &Blob, solids_from_model: DAffine3) -> Result<SolidMesh> {
    let gltf = Gltf::open(files, file)?;
    let mut mesh = SolidMesh::default();
    for (model_from_node, primitive) in gltf.primitives()?.into_iter().filter(|(_, primitive)| primitive.is_surface()) {
        let geometry = gltf.geometry(primitive)?;
        let solids_from_node = solids_from_model * model_from_node;
        let positions = geometry.attribute("POSITION")?;
        let vertices = positions.iter().map(|&xyz| solids_from_node.transform_point3(xyz.into()));
        append(&mut mesh, vertices, geometry.triangles(positions.len())?.as_flattened())?;
        // Many nodes may show one mesh.
        limits::expansion(gltf.stored(), 12 * (mesh.vertices.len() + mesh.triangles.len()) as u64)?;
    }
    Ok(mesh)
}

fn read_fbx(files: &dyn Files, file: &Blob, solids_from_model: DAffine3) -> Result<SolidMesh> {
    let model = model::read(files, file, &mut Vec::new())?;
    let mut mesh = SolidMesh::default();
    for part in model.parts() {
        let solids_from_node = solids_from_model * model.rest()[part.node].as_daffine3();
        let vertices =
            part.mesh.vertices().iter().map(|vertex| solids_from_node.transform_point3(vertex.position.into()));
        append(&mut mesh, vertices, part.mesh.triangles().as_flattened())?;
    }
    Ok(mesh)
}

fn append(mesh: &mut SolidMesh, vertices: impl Iterator<Item = DVec3>, indices: &[u32]) -> Result<()> {
    let first = mesh.vertices.len();
    limits::triangle_count((mesh.triangles.len() + indices.len() / 3).max(first / 3) as u64)?;
    mesh.vertices.extend(vertices.map(|vertex| vertex.as_vec3()));
    let added = &mesh.vertices[first..];
    if indices.iter().any(|&index| index as usize >= added.len())
        || !added.iter().all(|v| v.length_squared().is_finite())
    {
        return Err(corrupt("a triangle has a corner that is missing or not finite"));
    }
    mesh.triangles
        .extend(indices.as_chunks().0.iter().map(|corners: &[u32; 3]| corners.map(|index| first as u32 + index)));
    Ok(())
}
