//! The table of capture formats. A format listed here is detected by its content, and found in zips and folders of
//! scans.

use std::sync::Arc;

use enfilade_messages::Result;

use super::{Capture, dot_splat, khr, ksplat, ply, sog, spz};
use crate::source::{Blob, Files};

pub(super) static FORMATS: &[Format] = &[
    Format {
        name: "PLY",
        extensions: &["ply"],
        signatures: &[Signature::FirstLine("ply")],
        has_siblings: false,
        open: |_, file| ply::open(&file),
    },
    Format {
        name: "SPZ",
        extensions: &["spz"],
        signatures: &[Signature::Magic(b"\x1f\x8b\x08"), Signature::Magic(b"NGSP")],
        has_siblings: false,
        open: |_, file| spz::open(&file),
    },
    Format {
        name: "SOG",
        extensions: &["sog"],
        signatures: &[Signature::Key("means")],
        has_siblings: true,
        open: |files, file| sog::open(files, &file),
    },
    Format {
        name: ".ksplat",
        extensions: &["ksplat"],
        signatures: &[Signature::Heuristic(|head, _| ksplat::resembles(head))],
        has_siblings: false,
        open: |_, file| ksplat::open(&file),
    },
    Format {
        name: ".splat",
        extensions: &["splat"],
        signatures: &[Signature::Heuristic(dot_splat::resembles)],
        has_siblings: false,
        open: |_, file| dot_splat::open(file),
    },
    Format {
        name: "glTF",
        extensions: &["glb", "gltf"],
        signatures: &[Signature::Magic(b"glTF"), Signature::Key("accessors")],
        has_siblings: true,
        open: |files, file| khr::open(&*files, &file),
    },
    Format {
        name: "LAS, LAZ",
        extensions: &["las", "laz"],
        signatures: &[Signature::Magic(b"LASF")],
        has_siblings: false,
        #[cfg(feature = "lidar")]
        open: |_, file| super::lidar::las::open(&file),
        #[cfg(not(feature = "lidar"))]
        open: |_, _| Err(crate::missing_feature("LAS or LAZ", "lidar")),
    },
    Format {
        name: "E57",
        extensions: &["e57"],
        signatures: &[Signature::Magic(b"ASTM-E57")],
        has_siblings: false,
        #[cfg(feature = "lidar")]
        open: |_, file| super::lidar::e57::open(&file),
        #[cfg(not(feature = "lidar"))]
        open: |_, _| Err(crate::missing_feature("E57", "lidar")),
    },
];

pub(crate) struct Format {
    pub(super) name: &'static str,
    pub(super) extensions: &'static [&'static str],
    /// A file has this format if any one of these signatures matches.
    pub(super) signatures: &'static [Signature],
    /// Whether a file of this format may name other files.
    pub has_siblings: bool,
    pub(super) open: fn(Arc<dyn Files>, Blob) -> Result<Capture>,
}

/// A way to recognise a format.
pub(super) enum Signature {
    /// The file begins with these bytes.
    Magic(&'static [u8]),
    /// The file begins with this line of text.
    FirstLine(&'static str),
    /// The file is JSON with this top-level key.
    Key(&'static str),
    /// The format has no magic number, so this function is tried last. It receives the file's first bytes, and whether
    /// the file has the format's extension.
    Heuristic(fn(&[u8], bool) -> bool),
}

/// Lists the file extensions of captures, without the dot.
pub fn extensions() -> impl Iterator<Item = &'static str> {
    FORMATS.iter().flat_map(|format| format.extensions).copied()
}

/// Whether `name` is what a tool calls the point cloud that training starts from, which it leaves near the capture.
pub(crate) fn is_sparse_cloud(name: &str) -> bool {
    ["input.ply", "points3D.ply", "points3d.ply", "sparse_pc.ply"].contains(&name)
}
