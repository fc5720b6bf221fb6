//! Parses and validates space files and world files. The result is what is to be loaded, and every problem found.

mod advice;
mod checked;
mod fabrik;
mod object_defs;
mod space;
mod story;
mod world;

pub use advice::suggest;
pub use checked::{Checked, refuse_unknown_key};
use enfilade_messages::atlas::Atlas;
use enfilade_messages::definition::{BaseLayer, SpaceDef, SplatReference, Target};
use enfilade_messages::geometry::FARTHEST;
use enfilade_messages::id::SpaceId;
use enfilade_messages::{Code, Problem, Result};
pub(crate) use object_defs::is_dispensable;
pub use object_defs::{FILE_KEYS, files_of, urls_of};
pub use world::CAPTURE_TRANSFORM;
pub(crate) use world::read as world;

use crate::Library;
use crate::format::sniff::{self, Kind};
use crate::source::{Blob, stem};

pub(crate) const SCALES: std::ops::RangeInclusive<f64> = 1e-6..=1e6;
const TOO_FAR: &str = "it is too far from the origin; keep it within 100,000 km";

/// Parses `file` as a world. The problems of a lone space or capture are left for [`space_def`] to report.
pub fn atlas(library: &Library, file: &Blob, target: &Target) -> Result<Checked<Atlas>> {
    if let Some(Kind::World) = kind(file)? {
        return world::read(file, target);
    }
    Ok(Checked::new(Atlas::lone(space_def(library, file, target)?.value), file.name()))
}

/// Parses `file` as a space. A capture becomes a bare space, and another program's scene is imported.
pub fn space_def(library: &Library, file: &Blob, target: &Target) -> Result<Checked<SpaceDef>> {
    let bare = SpaceDef {
        target: target.clone(),
        id: stem(file.name()).as_str().into(),
        name: stem(file.name()),
        layer: BaseLayer { splat: Some(SplatReference::new(&target.url)), ..BaseLayer::default() },
        object_defs: Default::default(),
        found_at: file.name().to_owned(),
        beside: Default::default(),
        bare: true,
        splat_budget: None,
        notes: Vec::new(),
    };
    let mut checked = match kind(file)? {
        Some(Kind::Space) => space::read(library, file, bare)?,
        Some(Kind::Fabrik | Kind::Rust4d) => space::of_import(library, file, bare)?,
        Some(Kind::World) => {
            let message = "it is a world file, and a space file or a splat file is needed here";
            return Err(Problem::new(Code::Invalid, message).in_file(file.name()));
        }
        _ => Checked::new(bare.pinned(target.capture_transform.as_deref().copied()), file.name()),
    };
    let overrides = target.overrides;
    if let Some(splat) = checked.value.layer.splat.as_mut().filter(|_| overrides.antialiased) {
        splat.antialiased = Some(true);
    }
    checked.require(overrides.up.is_none_or(|up| up.try_normalize().is_some()), "up", "it must be a direction");
    let has_scale = overrides.scale.is_none_or(|scale| SCALES.contains(&scale));
    checked.require(has_scale, "scale", "it must be from 0.000001 to 1000000");
    checked.require(overrides.spawn.is_none_or(|spawn| spawn.length() < FARTHEST), "spawn", TOO_FAR);
    Ok(checked)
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
