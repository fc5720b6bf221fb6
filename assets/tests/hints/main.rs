//! What captures, and the files beside them, say about their frames. Every input is generated here.

mod embedded;
mod sidecars;

use std::fs;
use std::path::PathBuf;

use enfilade_assets::Library;
use enfilade_assets::hints::{CameraPose, Hints};
use enfilade_messages::Problem;
use glam::DVec3;
use tempfile::TempDir;

/// A temporary folder of captures and sidecars.
struct Project(TempDir);

impl Project {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn with(self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
        self
    }

    /// The hints of a capture and its sidecars, which must give no warning.
    #[track_caller]
    fn hints(&self, name: &str) -> Hints {
        let mut notes = Vec::new();
        let hints = self.read(name, &mut notes);
        assert_eq!(notes, []);
        hints
    }

    fn read(&self, name: &str, notes: &mut Vec<Problem>) -> Hints {
        let library = Library::default();
        let url = self.path(name).to_string_lossy().into_owned();
        library.with_sidecars(&url, library.capture(&url).unwrap().header.hints, notes)
    }
}

/// A binary PLY of splats at `positions`, in single precision. `header` is added after the vertices' properties.
fn splat_ply(positions: &[DVec3], header: &str) -> Vec<u8> {
    let names = "x y z f_dc_0 f_dc_1 f_dc_2 opacity scale_0 scale_1 scale_2 rot_0 rot_1 rot_2 rot_3";
    let properties: String = names.split(' ').map(|name| format!("property float {name}\n")).collect();
    let count = positions.len();
    let mut bytes =
        format!("ply\nformat binary_little_endian 1.0\nelement vertex {count}\n{properties}{header}end_header\n")
            .into_bytes();
    for position in positions {
        bytes.extend(floats(&position.as_vec3().to_array()));
        bytes.extend(floats(&[0.0, 0.0, 0.0, 2.0, -3.0, -3.0, -3.0, 1.0, 0.0, 0.0, 0.0]));
    }
    bytes
}

/// A PLY of one splat with these comments.
fn commented_ply(comments: &[&str]) -> Vec<u8> {
    let header: String = comments.iter().map(|comment| format!("comment {comment}\n")).collect();
    splat_ply(&[DVec3::ONE], &header)
}

/// The `meta.json` of a SOG of one splat, all of whose images are `pixel.webp`.
fn sog_meta(comments: &[&str]) -> String {
    let attribute = serde_json::json!({ "mins": 0, "maxs": 1, "files": ["pixel.webp", "pixel.webp"] });
    let meta = serde_json::json!({
        "version": 3, "count": 1, "comments": comments,
        "means": attribute, "scales": attribute, "quats": attribute, "sh0": attribute,
    });
    meta.to_string()
}

fn pixel_webp() -> Vec<u8> {
    let mut webp = Vec::new();
    image_webp::WebPEncoder::new(&mut webp).encode(&[128; 4], 1, 1, image_webp::ColorType::Rgba8).unwrap();
    webp
}

/// The `lod-meta.json` of a set whose one member is `0_0/meta.json`.
fn set_index(comments: &[&str]) -> String {
    let tree = serde_json::json!({ "lods": { "0": { "file": 0 } } });
    serde_json::json!({ "filenames": ["0_0/meta.json"], "tree": tree, "comments": comments }).to_string()
}

fn floats(values: &[f32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

#[track_caller]
fn assert_near(found: DVec3, expected: DVec3) {
    assert!(found.abs_diff_eq(expected, 1e-5), "{found}, not {expected}");
}

#[track_caller]
fn assert_pose(found: CameraPose, expected: CameraPose) {
    assert_near(found.position, expected.position);
    assert_near(found.forward, expected.forward);
    assert_near(found.up, expected.up);
}
