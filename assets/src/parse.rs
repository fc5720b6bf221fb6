//! Reads a file as a world or as a space, with the parser for its kind.

pub use enfilade_files::parse::*;
use enfilade_messages::atlas::Atlas;
use enfilade_messages::definition::{Import, SpaceDef, SpaceFile, Target};
use enfilade_messages::id::SpaceId;
use enfilade_messages::{Code, Problem, Result};

use crate::Library;
use crate::built_in::WithBuiltIn;
use crate::format::sniff::{self, Kind};
use crate::source::{Blob, stem};

/// Parses `file` as a world. The problems of a lone space or capture are left for [`space_def`] to report.
pub fn atlas(library: &Library, file: &Blob, target: &Target) -> Result<Checked<Atlas>> {
    if let Some(Kind::World) = kind(file)? {
        return world(file, target);
    }
    Ok(Checked::new(Atlas::lone(space_def(library, file, target)?.value), file.name()))
}

/// Parses `file` as a space. A capture becomes a bare space, and another program's scene is imported.
pub fn space_def(library: &Library, file: &Blob, target: &Target) -> Result<Checked<SpaceDef>> {
    let mut checked = match kind(file)? {
        Some(Kind::Space) => space::read(file, target, &|import, space| {
            import_scene(library, &library.first_of(&import.url, &[])?, import, space)
        })?,
        Some(Kind::Fabrik | Kind::Rust4d) => {
            space::of_import(file, target, &|import, space| import_scene(library, file, import, space))?
        }
        Some(Kind::World) => {
            let message = "it is a world file, and a space file or a splat file is needed here";
            return Err(Problem::new(Code::Invalid, message).in_file(file.name()));
        }
        _ => space::of_capture(file, target),
    };
    space::apply_overrides(&mut checked, target);
    Ok(checked)
}

/// Adds another program's scene to a space, and returns its warnings.
fn import_scene(library: &Library, file: &Blob, import: &Import, space: &mut SpaceFile) -> Result<Vec<Problem>> {
    let notes = match sniff::kind(file) {
        Ok(Kind::Rust4d) if !crate::HAS_OBJECTS => return Err(crate::missing_feature("Rust4D scenes", "objects")),
        Ok(Kind::Rust4d) => rust4d::import(file, space)?,
        _ => fabrik::import(&WithBuiltIn(&*library.files), file, import, space)?,
    };
    Ok(notes.into_iter().map(Problem::into_warning).collect())
}

/// The id that a space's file gives it, if that is not just the file's name. Its layer may [adopt](Atlas::adopt_id) it.
pub fn own_id(space_def: &SpaceDef) -> Option<&SpaceId> {
    (*space_def.id.0 != stem(&space_def.found_at)).then_some(&space_def.id)
}

/// The kind of a file, or `None` if that is unknown. Such a file fails later, when its splats are read.
fn kind(file: &Blob) -> Result<Option<Kind>> {
    match sniff::kind(file) {
        Err(problem) if problem.code == Code::Syntax => Err(problem.in_file(file.name())),
        kind => Ok(kind.ok()),
    }
}
