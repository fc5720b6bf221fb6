//! Collider triangles from an OBJ or glTF file.

use enfilade_messages::place::SolidMesh;
use enfilade_messages::{Code, Problem, Result};
use glam::{DAffine3, DVec3, Vec3};

use crate::format::corrupt;
use crate::gltf::Gltf;
use crate::limits;
use crate::source::{Blob, Files};

/// The triangles of the model at `url`, moved by `solids_from_model`.
pub(crate) fn read_model(files: &dyn Files, url: &str, solids_from_model: DAffine3) -> Result<SolidMesh> {
    let read = || {
        let file = files.open(url)?;
        limits::file_size(file.size(), limits::MAX_MODEL_BYTES, "a collider model")?;
        let head = file.head(64)?;
        let is_gltf = head.starts_with(b"glTF") || encoding_rs::UTF_8.decode(&head).0.trim_start().starts_with('{');
        let mesh =
            if is_gltf { read_gltf(files, &file, solids_from_model)? } else { read_obj(&file, solids_from_model)? };
        if mesh.triangles.is_empty() {
            return Err(Problem::new(Code::Empty, "it has no triangles; a collider model must be an OBJ or glTF mesh"));
        }
        Ok(mesh)
    };
    read().map_err(|problem| problem.in_file(url))
}

fn read_obj(file: &Blob, solids_from_model: DAffine3) -> Result<SolidMesh> {
    let options =
        tobj::LoadOptions { triangulate: true, ignore_points: true, ignore_lines: true, ..Default::default() };
    let bytes = file.read_all()?;
    let (models, _) =
        tobj::load_obj_buf(&mut encoding_rs::UTF_8.decode(&bytes).0.as_bytes(), &options, |_| Ok(Default::default()))
            .map_err(|error| corrupt(format!("it is not a valid OBJ file: {error}")))?;
    let mut mesh = SolidMesh::default();
    for model in models {
        let vertices = model.mesh.positions.as_chunks().0.iter().map(|&xyz| Vec3::from(xyz).as_dvec3());
        append(&mut mesh, vertices.map(|vertex| solids_from_model.transform_point3(vertex)), &model.mesh.indices)?;
    }
    Ok(mesh)
}

fn read_gltf(files: &dyn Files, file: &Blob, solids_from_model: DAffine3) -> Result<SolidMesh> {
    const TRIANGLES: u32 = 4;
    let gltf = Gltf::open(files, file)?;
    let mut mesh = SolidMesh::default();
    for (model_from_node, primitive) in gltf.primitives()? {
        let (Some(&position), None | Some(TRIANGLES)) = (primitive.attributes.get("POSITION"), primitive.mode) else {
            continue;
        };
        let position = gltf.accessor(position)?;
        let indices: Vec<u32> = match primitive.indices.map(|index| gltf.accessor(index)).transpose()? {
            Some(indices) => indices.read(0..indices.len())?.into_iter().map(|[index]| index as u32).collect(),
            None => (0..position.len() as u32).collect(),
        };
        let solids_from_node = solids_from_model * model_from_node;
        let vertices =
            position.read(0..position.len())?.into_iter().map(|xyz| solids_from_node.transform_point3(xyz.into()));
        append(&mut mesh, vertices, &indices)?;
        // Many nodes may show one mesh.
        limits::expansion(gltf.stored(), 12 * (mesh.vertices.len() + mesh.triangles.len()) as u64)?;
    }
    Ok(mesh)
}

fn append(mesh: &mut SolidMesh, vertices: impl Iterator<Item = DVec3>, indices: &[u32]) -> Result<()> {
    let first = mesh.vertices.len();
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
