//! [`Screenshot`], a script's request for a picture, and the rules for a picture's size and name.

use std::path::{Path, PathBuf};

use enfilade_messages::{Code, Problem, Result};
use glam::UVec2;

/// The most pixels along a picture's side.
pub const MAX_SIDE: u32 = 8192;

/// A request for a picture of what the visitor sees.
#[derive(Clone, Debug)]
pub struct Screenshot {
    /// The name to save the picture under.
    pub picture: PathBuf,
    /// The name to save a depth map under, if one is wanted.
    pub depth: Option<PathBuf>,
    /// The width and height, in pixels.
    pub size: UVec2,
}

/// Checks that a picture and its depth map have different names, in formats that can be written.
pub fn check_picture_names(picture: &Path, depth: Option<&Path>) -> Result<()> {
    let wrong = |path: &Path, message| Err(Problem::new(Code::Usage, message).in_file(path.display()));
    match depth {
        _ if !has_extension(picture, "png") => wrong(picture, "a picture's name must end in .png"),
        Some(depth) if !has_extension(depth, "npy") && !has_extension(depth, "png") => {
            wrong(depth, "a depth map's name must end in .npy or .png")
        }
        Some(depth) if depth == picture => wrong(depth, "the picture and the depth map need different names"),
        _ => Ok(()),
    }
}

fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}
