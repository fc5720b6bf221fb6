//! PLY files for tests, written without the product's own writer.

use enfilade_messages::splat::Splat;
use glam::DVec3;

const GAUSSIAN: [&str; 11] =
    ["f_dc_0", "f_dc_1", "f_dc_2", "opacity", "scale_0", "scale_1", "scale_2", "rot_0", "rot_1", "rot_2", "rot_3"];

/// A header that claims `count` splats with float positions.
pub fn header(count: u64) -> Vec<u8> {
    header_of(count, "float", "float", &GAUSSIAN)
}

fn header_of(count: u64, position_type: &str, other_type: &str, others: &[&str]) -> Vec<u8> {
    let positions = ["x", "y", "z"].map(|name| format!("property {position_type} {name}\n")).concat();
    let others: Vec<String> = others.iter().map(|name| format!("property {other_type} {name}\n")).collect();
    format!("ply\nformat binary_little_endian 1.0\nelement vertex {count}\n{positions}{}end_header\n", others.concat())
        .into_bytes()
}

/// Splats moved by `offset`, with their positions as doubles unless that is zero.
pub fn splats(splats: &[Splat], offset: DVec3) -> Vec<u8> {
    let mut file =
        header_of(splats.len() as u64, if offset == DVec3::ZERO { "float" } else { "double" }, "float", &GAUSSIAN);
    for splat in splats {
        if offset == DVec3::ZERO {
            file.extend(splat.position.to_array().map(f32::to_le_bytes).as_flattened());
        } else {
            file.extend((offset + splat.position.as_dvec3()).to_array().map(f64::to_le_bytes).as_flattened());
        }
        let ([r, g, b], [sx, sy, sz], [x, y, z, w]) =
            (splat.dc.to_array(), splat.scale.to_array().map(f32::ln), splat.rotation.to_array());
        let logit = (splat.opacity / (1.0 - splat.opacity)).ln();
        file.extend([r, g, b, logit, sx, sy, sz, w, x, y, z].map(f32::to_le_bytes).as_flattened());
    }
    file
}

/// Only the centres and colours, as a laser scanner would give them.
pub fn points(splats: &[Splat]) -> Vec<u8> {
    let mut file = header_of(splats.len() as u64, "float", "uchar", &["red", "green", "blue"]);
    for splat in splats {
        file.extend(splat.position.to_array().map(f32::to_le_bytes).as_flattened());
        file.extend((splat.colour() * 255.0).as_u8vec3().to_array());
    }
    file
}
