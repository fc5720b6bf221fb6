//! Reads Wavefront OBJ models and their MTL files.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use enfilade_messages::Result;
use enfilade_messages::definition::Colour;
use enfilade_messages::model::{Mesh, Model, Node, Part, Rig, Vertex};
use glam::{Vec2, Vec3};

use super::mtl::{self, ObjMaterial};
use super::{ModelLoader, UvLayout, polygon};
use crate::format::corrupt;
use crate::limits::{self, MAX_TEXT_BYTES};
use crate::source::{Blob, extension, sibling};

/// How many MTL files a model may name.
const MAX_MTL_FILES: usize = 64;

type Materials = Result<Vec<tobj::Material>, tobj::LoadError>;

pub(super) fn read(file: &Blob, loader: &mut ModelLoader<'_>) -> Result<Model> {
    let missing = RefCell::new(Vec::new());
    let named = RefCell::new(BTreeSet::new());
    let total_bytes = Cell::new(0);
    let load_mtl = |path: &Path| {
        // Some exporters name the same MTL file again for each object.
        if named.borrow().len() == MAX_MTL_FILES || !named.borrow_mut().insert(path.to_owned()) {
            return Ok(Default::default());
        }
        let read = |file: &Blob| {
            limits::file_size(total_bytes.get() + file.size(), MAX_TEXT_BYTES, "all of a model's materials")
                .map_err(|problem| problem.in_file(file.name()))?;
            total_bytes.update(|total_bytes| total_bytes + file.size());
            read_materials(file)
        };
        let mut all_materials = Vec::new();
        let mut index_by_name = HashMap::new();
        for name in mtl_files_in(&path.to_string_lossy()) {
            let opened = sibling(file.name(), name).and_then(|url| loader.files.open(&url));
            match opened.and_then(|file| read(&file).inspect_err(|_| _ = loader.files.doubt(file.name()))) {
                Ok(materials) => {
                    let names = materials.iter().map(|material| material.name.clone());
                    index_by_name.extend(names.zip(all_materials.len()..));
                    all_materials.extend(materials);
                }
                Err(problem) => missing.borrow_mut().push(problem),
            }
        }
        Ok((all_materials, index_by_name))
    };
    let bytes = file.read_all()?;
    let text = enfilade_files::text::lossy(&bytes);
    let (meshes, materials) = parse(&text, true, load_mtl)?;
    for problem in missing.take() {
        loader.note(format!("its materials, {}, are left out: {}", problem.file, problem.message));
    }
    let materials =
        materials.map_err(|error| loader.note(format!("its materials are left out: {error}"))).unwrap_or_default();
    let used = text.split(['\n', '\r']).filter_map(|line| line.trim().strip_prefix("usemtl ")).map(str::trim);
    let known = BTreeSet::from_iter(materials.iter().map(|material| material.name.as_str()));
    for name in used.filter(|name| !known.is_empty() && !known.contains(name)) {
        loader.note(format!("its material {name:?} is not in its MTL file, so white stands in"));
    }
    let materials = Vec::from_iter(materials.iter().map(|definition| ObjMaterial::read(definition, loader)));
    let untextured = ObjMaterial::untextured();
    let part = |tobj::Model { mesh, .. }: tobj::Model| {
        let ObjMaterial { material, layout } =
            mesh.material_id.and_then(|id| materials.get(id)).unwrap_or(&untextured).clone();
        loader.count_memory::<Vertex>(mesh.positions.len() / 3)?;
        Ok(Part { mesh: geometry(&mesh, &layout)?.into(), material, node: 0, skin: None })
    };
    let parts = meshes.into_iter().map(part).collect::<Result<_>>()?;
    loader.assemble(parts, Rig { nodes: vec![Node::default()], ..Rig::default() })
}

/// Splits the file names after `mtllib`. The specification separates them by spaces, but Blender writes names with
/// spaces.
fn mtl_files_in(text: &str) -> Vec<&str> {
    let words = Vec::from_iter(text.split_whitespace().take(MAX_MTL_FILES));
    if words.iter().all(|word| extension(word) == "mtl") { words } else { vec![text] }
}

/// A text with one statement on each line, as tobj needs it. A line that ends with a backslash is joined to the next, and the
/// lone carriage returns of old Mac programs become line feeds.
fn statements(text: &str) -> Cow<'_, str> {
    let has_lone_returns = text.split('\r').skip(1).any(|rest| !rest.starts_with('\n'));
    if !has_lone_returns && !text.contains("\\\n") && !text.contains("\\\r\n") {
        return text.into();
    }
    // Comments are dropped first, since one may end with the backslash of a Windows folder.
    let lines = text.lines().flat_map(|line| line.split_terminator('\r')).filter(|line| !line.starts_with('#'));
    lines.flat_map(|line| line.strip_suffix('\\').map_or([line, "\n"], |start| [start, " "])).collect()
}

/// The materials in an MTL file. tobj would take any text for one that has none.
fn read_materials(file: &Blob) -> Result<Vec<tobj::Material>> {
    let bytes = file.read_all()?;
    let text = enfilade_files::text::lossy(&bytes);
    match tobj::load_mtl_buf(&mut mtl::normalise(&statements(&text)).as_bytes()) {
        Ok((materials, _)) if !materials.is_empty() => Ok(materials),
        Ok(_) => Err(corrupt("it defines no material").in_file(file.name())),
        Err(error) => Err(corrupt(error.to_string()).in_file(file.name())),
    }
}

/// Parses the meshes in a file's text, and the materials that `load_mtl` finds for them. With `single_index`, a vertex
/// is split wherever its normal or its texture coordinates change.
pub(crate) fn parse(
    text: &str,
    single_index: bool,
    load_mtl: impl Fn(&Path) -> tobj::MTLLoadResult,
) -> Result<(Vec<tobj::Model>, Materials)> {
    if ends_in_a_face(text) {
        return Err(corrupt("it was cut short, in the middle of a face; copy or download it again"));
    }
    let text = &*statements(text);
    limits::decoded(estimate_bytes(text, single_index))?;
    // tobj's own triangles are fans, which would fill a doorway in a wall.
    let options = tobj::LoadOptions { single_index, triangulate: false, ignore_points: true, ignore_lines: true };
    let (mut models, materials) = tobj::load_obj_buf(&mut text.as_bytes(), &options, load_mtl)
        .map_err(|error| corrupt(format!("it is not a valid OBJ file, or it was cut short: {error}")))?;
    for tobj::Model { mesh, .. } in models.iter_mut().filter(|model| !model.mesh.face_arities.is_empty()) {
        let mut triangles = Vec::new();
        let mut rest = mesh.indices.as_slice();
        for corners in std::mem::take(&mut mesh.face_arities) {
            let face = rest.split_off(..corners as usize).unwrap_or_default();
            polygon::triangulate(face, mesh.positions.as_chunks().0, &mut triangles)?;
        }
        mesh.indices = triangles;
    }
    Ok((models, materials))
}

/// Estimates the bytes that tobj needs for a file. tobj keeps all of an object's faces until it ends, and has no limit.
fn estimate_bytes(text: &str, single_index: bool) -> u64 {
    const MESH_BYTES: usize = 512;
    // A corner with a normal or a place in a texture may be a vertex of its own.
    let corner = |word: &str| if single_index && word.contains('/') { 64 } else { 32 };
    let mut name = "";
    let of_line = |line| {
        let mut words = str::split_whitespace(line);
        match words.next() {
            Some("f" | "l" | "p") => words.map(corner).sum::<usize>().max(96),
            Some("v" | "vn" | "vt") => 12,
            Some("o" | "g") => {
                name = line;
                MESH_BYTES
            }
            // Each begins a mesh, with a copy of the object's name.
            Some("usemtl") => MESH_BYTES + name.len(),
            _ => 0,
        }
    };
    text.lines().map(of_line).map(|bytes| bytes as u64).sum()
}

/// Whether the file is cut short within a face. OBJ states no length, so a cut shows only if it leaves too few corners,
/// or a last corner unlike the first.
fn ends_in_a_face(text: &str) -> bool {
    let mut words = text.rsplit(['\n', '\r']).next().unwrap_or_default().split_whitespace();
    let is_face = words.next() == Some("f");
    let indices = |corner: &str| corner.split('/').filter(|index| !index.is_empty()).count();
    let corners = Vec::from_iter(words.take_while(|word| !word.starts_with('#')).map(indices));
    is_face && (corners.len() < 3 || corners.first() != corners.last())
}

fn geometry(mesh: &tobj::Mesh, layout: &UvLayout<()>) -> Result<Mesh> {
    let vertex = |(index, &position): (usize, &[f32; 3])| {
        let triple = |all: &[f32]| all.as_chunks().0.get(index).copied().map(Vec3::from_array);
        let file_uv = mesh.texcoords.as_chunks().0.get(index).map(|&uv| Vec2::from(uv));
        let uv = file_uv.map_or(Vec2::ZERO, |uv| layout.first.map_from_file.transform_point2(uv));
        let second_uv = file_uv.unwrap_or_default();
        let colour = triple(&mesh.vertex_color).map_or(Vec3::ONE, |colour| Colour(colour).linear());
        let colour = (colour.extend(1.0) * 255.0).round().as_u8vec4().to_array();
        Vertex { colour, second_uv, ..Vertex::new(position.into(), triple(&mesh.normals).unwrap_or_default(), uv) }
    };
    Mesh::new(
        mesh.positions.as_chunks().0.iter().enumerate().map(vertex).collect(),
        mesh.indices.as_chunks().0.to_vec(),
    )
}
