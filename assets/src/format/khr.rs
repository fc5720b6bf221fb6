//! Splats in glTF: `KHR_gaussian_splatting`, its earlier drafts, and its SPZ compression.
//!
//! The file frame is that of the first splat primitive, so its numbers are kept as they are stored. Other primitives
//! are moved into that frame, and the nodes that hold it say how that frame is placed.

use std::cell::LazyCell;
use std::f32::consts::PI;
use std::ops::Range;

use enfilade_messages::maths::PortableMaths;
use enfilade_messages::splat::{Splat, sh_basis};
use enfilade_messages::{Code, Problem, Result};
use glam::{Affine3A, DAffine3, DVec4, Mat3, Quat, Vec3};

use super::spz::Spz;
use super::{BATCH_SPLATS, Batch, Capture, Header, Rows, corrupt, ready, unsupported};
use crate::bytes::vec3;
use crate::gltf::{Accessor, Gltf, Primitive};
use crate::hints::Hints;
use crate::limits;
use crate::source::{Blob, Files};

const SPZ_POINTERS: [&str; 3] = [
    "/KHR_gaussian_splatting/extensions/KHR_gaussian_splatting_compression_spz_2/bufferView",
    "/KHR_gaussian_splatting/extensions/KHR_gaussian_splatting_compression_spz/bufferView",
    "/KHR_spz_gaussian_splats_compression/bufferView",
];

pub(super) fn open(files: &dyn Files, file: &Blob) -> Result<Capture> {
    let gltf = Gltf::open(files, file)?;
    let mut header = Header::new("glb", 0, 0);
    let stored = gltf.stored();
    let mut expanded = 0;
    let mut parts = Vec::new();
    let mut scene_from_file = None;
    for (scene_from_node, primitive) in gltf.primitives()? {
        let spz_view = SPZ_POINTERS.iter().find_map(|pointer| primitive.extensions.pointer(pointer)?.as_u64());
        let (own, rows): (Header, Box<dyn Rows>) = if let Some(view) = spz_view {
            let spz = Spz::read(&gltf.view(view as usize)?)?;
            expanded += spz.bytes();
            (spz.header(), Box::new(spz))
        } else if let Some(attributes) = Attributes::of(&gltf, primitive)? {
            // No splat is stored in fewer than 16 bytes.
            expanded += 16 * attributes.len() as u64;
            (Header::new("glb", attributes.len(), attributes.sh_degree), Box::new(attributes))
        } else {
            continue;
        };
        header.rows = limits::splat_count((header.rows + own.rows) as u64)?;
        // Many nodes may show one mesh, which multiplies a file as compression does.
        limits::expansion(stored, expanded)?;
        header.sh_degree = header.sh_degree.max(own.sh_degree);
        header.filter = own.filter;
        let file_from_node = scene_from_file.get_or_insert(scene_from_node).inverse() * scene_from_node;
        parts.push(ready(Placed {
            rows,
            is_linear: has_linear_colour(primitive)?,
            motion: Motion::of(file_from_node),
        }));
    }
    let scene_from_file = scene_from_file.ok_or_else(|| {
        Problem::new(Code::NotACapture, "it is a glTF model with no KHR_gaussian_splatting primitive")
    })?;
    header.hints = Hints::of_gltf_node(scene_from_file);
    Ok(Capture::new(header, parts))
}

/// Whether a primitive's colours are linear. It is an error if its splats are not the usual ellipsoids in Rec. 709.
fn has_linear_colour(primitive: &Primitive) -> Result<bool> {
    let setting = |name: &str| primitive.extensions["KHR_gaussian_splatting"][name].as_str();
    if let Some(kernel) = setting("kernel").filter(|&kernel| kernel != "ellipse") {
        return Err(unsupported(format!("its splats have the kernel {kernel:.60}, and only ellipse is drawn")));
    }
    match setting("colorSpace") {
        // Drafts of the extension spelt these two in several ways.
        Some(name) if name.contains("709") => Ok(name.to_lowercase().contains("lin")),
        None => Ok(false),
        Some(other) => Err(unsupported(format!("its splats are in the colour space {other:.60}; export them as sRGB"))),
    }
}

/// Gives linear colour sRGB's encoding. The higher harmonics are small changes, so they are scaled by the curve's slope.
fn encode_srgb(splat: &mut Splat, sh: &mut [Vec3]) {
    const SLOPE_SPAN: f32 = 0.02;
    let encode =
        |light: f32| if light <= 0.003_130_8 { 12.92 * light } else { 1.055 * light.portable_powf(1.0 / 2.4) - 0.055 };
    let light = splat.colour();
    let slope = light.map(|light| (encode(light.max(0.0) + SLOPE_SPAN) - encode(light.max(0.0))) / SLOPE_SPAN);
    splat.dc = Splat::dc_of(light.map(encode));
    for coefficient in sh {
        *coefficient *= slope;
    }
}

/// An uncompressed primitive.
struct Attributes {
    position: Accessor,
    rotation: Accessor,
    scale: Accessor,
    /// Drafts stored logarithms, and only a negative value gives that away.
    scale_is_log: bool,
    opacity: Option<Accessor>,
    dc: Option<Accessor>,
    /// Drafts kept colour and opacity here.
    rgba: Option<Accessor>,
    sh: Vec<Accessor>,
    sh_degree: u8,
}

impl Attributes {
    fn of(gltf: &Gltf, primitive: &Primitive) -> Result<Option<Self>> {
        let find = |name: &str| {
            let index = ["KHR_gaussian_splatting:", "_", ""]
                .iter()
                .find_map(|prefix| primitive.attributes.get(&format!("{prefix}{name}")));
            index.map(|&index| gltf.accessor(index)).transpose()
        };
        let require = |name| find(name)?.ok_or_else(|| corrupt(format!("a splat primitive has no {name} attribute")));
        let Some(rotation) = find("ROTATION")? else { return Ok(None) };
        let scale = require("SCALE")?;
        let first_scales = scale.read::<3>(0..scale.len().min(BATCH_SPLATS))?;

        let mut sh = Vec::new();
        let mut sh_degree = 0;
        for degree in 1..=3 {
            let band = (0..=2 * degree).map(|n| find(&format!("SH_DEGREE_{degree}_COEF_{n}")));
            let Some(band) = band.collect::<Result<Option<Vec<_>>>>()? else { break };
            sh.extend(band);
            sh_degree = degree;
        }
        Ok(Some(Self {
            position: require("POSITION")?,
            rotation,
            scale_is_log: first_scales.as_flattened().iter().any(|&value| value < 0.0),
            scale,
            opacity: find("OPACITY")?,
            dc: find("SH_DEGREE_0_COEF_0")?,
            rgba: find("COLOR_0")?,
            sh,
            sh_degree,
        }))
    }
}

impl Rows for Attributes {
    fn len(&self) -> usize {
        self.position.len()
    }

    fn decode(&self, rows: Range<usize>, batch: &mut Batch) -> Result<()> {
        let read = |accessor: &Accessor| -> Result<Vec<glam::Vec4>> {
            Ok(accessor.read(rows.clone())?.into_iter().map(|element| DVec4::from(element).as_vec4()).collect())
        };
        let optional = |accessor: &Option<Accessor>| accessor.as_ref().map(read).transpose();
        let position = read(&self.position)?;
        let rotation = read(&self.rotation)?;
        let scale = read(&self.scale)?;
        let opacity = optional(&self.opacity)?;
        let dc = optional(&self.dc)?;
        let rgba = optional(&self.rgba)?;
        let harmonics = self.sh.iter().map(read).collect::<Result<Vec<_>>>()?;
        for row in 0..rows.len() {
            let rgba = rgba.as_ref().map_or(glam::Vec4::ONE, |rgba| rgba[row]);
            let sh = batch.push(Splat {
                position: position[row].truncate(),
                scale: if self.scale_is_log { scale[row].truncate().exp() } else { scale[row].truncate() },
                rotation: Quat::from_vec4(rotation[row]),
                opacity: opacity.as_ref().map_or(rgba.w, |opacity| opacity[row].x),
                dc: dc.as_ref().map_or_else(|| Splat::dc_of(rgba.truncate()), |dc| dc[row].truncate()),
            });
            for (coefficient, column) in sh.iter_mut().zip(&harmonics) {
                *coefficient = column[row].truncate();
            }
        }
        Ok(())
    }
}

/// A primitive, and how to bring it into the file frame if it is not there already.
struct Placed {
    rows: Box<dyn Rows>,
    is_linear: bool,
    motion: Option<Motion>,
}

impl Rows for Placed {
    fn len(&self) -> usize {
        self.rows.len()
    }

    fn decode(&self, rows: Range<usize>, batch: &mut Batch) -> Result<()> {
        self.rows.decode(rows, batch)?;
        if self.is_linear {
            batch.edit(encode_srgb);
        }
        if let Some(motion) = &self.motion {
            let sh_turn = LazyCell::new(|| harmonic_rotation(motion.turn));
            batch.edit(|splat, sh| {
                motion.apply(splat);
                if sh.iter().any(|coefficient| *coefficient != Vec3::ZERO) {
                    turn_harmonics(sh, &sh_turn);
                }
            });
        }
        Ok(())
    }
}

/// The transform that moves a primitive's splats into the file frame.
struct Motion {
    file_from_node: Affine3A,
    /// The rotation alone, with a mirror if there is one.
    turn: Mat3,
    rotation: Quat,
}

impl Motion {
    fn of(file_from_node: DAffine3) -> Option<Self> {
        if file_from_node.abs_diff_eq(DAffine3::IDENTITY, 1e-9) {
            return None;
        }
        let file_from_node = file_from_node.as_affine3a();
        let [x, y, z] = [0, 1, 2].map(|axis| Vec3::from(file_from_node.matrix3.col(axis).normalize()));
        let turn = Mat3::from_cols(x, y, z);
        // An ellipsoid is its own mirror image through its centre, so a mirror can be traded for a rotation.
        let rotation = Quat::from_mat3(&(turn * turn.determinant().signum()));
        Some(Self { file_from_node, turn, rotation })
    }

    fn apply(&self, splat: &mut Splat) {
        let axes = Mat3::from(self.file_from_node.matrix3) * Mat3::from_quat(splat.rotation.normalize());
        splat.position = self.file_from_node.transform_point3(splat.position);
        splat.scale *= vec3(|axis| axes.col(axis).length());
        splat.rotation = self.rotation * splat.rotation;
    }
}

fn turn_harmonics(sh: &mut [Vec3], matrix: &[[f32; 15]; 15]) {
    let before: [Vec3; 15] = std::array::from_fn(|k| sh.get(k).copied().unwrap_or_default());
    for (coefficient, weights) in sh.iter_mut().zip(matrix) {
        *coefficient = before.iter().zip(weights).map(|(value, weight)| value * weight).sum();
    }
}

/// The matrix that turns harmonics with their splat: the basis is orthonormal, so each entry is an integral over
/// the sphere, taken here on a golden spiral.
fn harmonic_rotation(turn: Mat3) -> [[f32; 15]; 15] {
    const POINTS: usize = 512;
    let mut matrix = [[0.0; 15]; 15];
    for point in 0..POINTS {
        let z = 1.0 - (2 * point + 1) as f32 / POINTS as f32;
        let direction =
            (glam::Vec2::from_angle(point as f32 * PI * (3.0 - 5_f32.sqrt())) * (1.0 - z * z).sqrt()).extend(z);
        let before = sh_basis(direction);
        for (row, after) in matrix.iter_mut().zip(sh_basis(turn * direction)) {
            for (entry, before) in row.iter_mut().zip(before) {
                *entry += after * before * 4.0 * PI / POINTS as f32;
            }
        }
    }
    matrix
}

#[cfg(test)]
mod tests {
    use glam::DVec3;

    use super::*;

    #[test]
    fn turned_harmonics_show_the_same_colour_to_a_turned_viewer() {
        let motion = Motion::of(DAffine3::from_axis_angle(DVec3::new(0.6, 0.0, 0.8), 1.1)).unwrap();
        let before: [Vec3; 15] = std::array::from_fn(|k| Vec3::splat((k as f32).sin()));
        let mut after = before;
        turn_harmonics(&mut after, &harmonic_rotation(motion.turn));
        let seen = |sh: &[Vec3], view| sh.iter().zip(sh_basis(view)).map(|(c, b)| c.x * b).sum::<f32>();
        let view = Vec3::new(1.0, 2.0, -2.0) / 3.0;
        assert!((seen(&before, view) - seen(&after, motion.turn * view)).abs() < 0.005);
    }
}
