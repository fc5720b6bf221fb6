//! Leaves out of a zip whatever is no part of its capture.

use std::sync::Arc;

use enfilade_assets::Library;
use enfilade_assets::format::capture_in;
use enfilade_assets::source::{Archive, Blob, Files};
use enfilade_messages::Result;

use super::recording_files::opened_by;

/// A zip with only the files of its capture, if this is a zip that has others, such as the photos that it was made from.
pub(crate) fn capture_only_zip(file: &Blob) -> Result<Option<Blob>> {
    if file.head(4)? != b"PK\x03\x04" {
        return Ok(None);
    }
    let archive = Arc::new(Archive::new(file.clone())?);
    // A host's own type of object may read a zip that has no capture.
    let Ok(capture) = capture_in(&archive) else { return Ok(None) };
    let (used, outcome) =
        opened_by(&Library::default().with_files(archive.clone()), |inside| inside.open_all_of(capture));
    outcome?;
    // A zip within it, such as a bundled SOG, may have other files too. Its cleaned copy is then published alone.
    match capture_only_zip(&archive.open(capture)?)? {
        Some(inner) => Ok(Some(Blob::new(file.name(), inner.clone(), inner.size()))),
        None => archive.with_only(&used),
    }
}
