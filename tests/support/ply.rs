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
        let [r, g, b] = splat.dc.to_array();
        let [sx, sy, sz] = splat.scale.to_array().map(f32::ln);
        let [x, y, z, w] = splat.rotation.to_array();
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

/// The name and the value of each property of an opaque, grey splat at the origin, 5 cm across.
pub const ONE_SPLAT: [(&str, f32); 14] = [
    ("x", 0.0),
    ("y", 0.0),
    ("z", 0.0),
    ("f_dc_0", 0.0),
    ("f_dc_1", 0.0),
    ("f_dc_2", 0.0),
    ("opacity", 3.0),
    ("scale_0", -3.0),
    ("scale_1", -3.0),
    ("scale_2", -3.0),
    ("rot_0", 1.0),
    ("rot_1", 0.0),
    ("rot_2", 0.0),
    ("rot_3", 0.0),
];

/// A text file with some more `lines` in its header. Each row gives its own values, and takes the rest from [`ONE_SPLAT`].
pub fn text(lines: &str, rows: &[Vec<(&str, f32)>]) -> String {
    let usual = ONE_SPLAT.map(|(name, _)| name);
    let others = rows[0].iter().map(|(name, _)| *name).filter(|name| !usual.contains(name));
    let names = Vec::from_iter(usual.into_iter().chain(others));
    let mut file = format!("ply\nformat ascii 1.0\n{lines}element vertex {}\n", rows.len());
    file.extend(names.iter().map(|name| format!("property float {name}\n")));
    file += "end_header\n";
    for row in rows {
        let value = |name: &str| row.iter().chain(&ONE_SPLAT).find(|(known, _)| *known == name).unwrap().1;
        file.extend(names.iter().map(|name| format!("{} ", value(name))));
        file += "\n";
    }
    file
}
