//! A capture as a server's guests get it: without the splats that its space crops or erases.

use std::io::BufWriter;
use std::sync::Mutex;

use enfilade_assets::Library;
use enfilade_assets::format::Extras;
use enfilade_assets::source::Blob;
use enfilade_messages::definition::{BaseLayer, SplatReference};
use enfilade_messages::geometry::Transform;
use enfilade_messages::{Code, Problem, Result};
use enfilade_processing::write::{Destination, Output, convert};

/// One file of a capture, and the boxes that take splats out of it.
#[derive(Debug)]
pub struct TrimmedCapture {
    pub(super) splat: SplatReference,
    pub(super) transform: Transform,
}

impl TrimmedCapture {
    /// Returns `None` if the layer takes nothing out of the file at `url`.
    pub(crate) fn of(layer: &BaseLayer, url: &str) -> Option<Self> {
        let own = layer.splat.as_ref().filter(|own| own.crop.is_some() || !own.erase.is_empty())?;
        let splat = SplatReference { crop: own.crop, erase: own.erase.clone(), ..SplatReference::new(url) };
        Some(Self { splat, transform: layer.transform })
    }

    /// Writes the trimmed capture to a temporary PLY file. PLY is lossless, so guests make the same colliders as the
    /// server.
    pub fn write(&self, library: &Library) -> Result<Blob> {
        const NAME: &str = "capture.ply";
        let unwritable = |error: std::io::Error| Problem::new(Code::Unwritable, error.to_string()).in_file(NAME);
        let mut capture = library.capture(&self.splat.url)?.cropped_and_adjusted(&self.splat, &self.transform);
        capture.header.extras = Extras::default();
        let file = tempfile::tempfile().map_err(unwritable)?;
        convert(&capture, Output::Ply, Destination { name: NAME, out: &mut BufWriter::new(&file) }, |_, _| {})?;
        let size = file.metadata().map_err(unwritable)?.len();
        Ok(Blob::new(NAME, Mutex::new(file), size))
    }
}
