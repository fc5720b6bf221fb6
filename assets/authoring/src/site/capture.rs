//! Chooses the format of a packed capture, and writes it.

use enfilade_assets::format::{Capture, Extras};
use enfilade_assets::hints::Hints;
use enfilade_assets::quantise;
use enfilade_messages::Result;
use enfilade_messages::definition::{SplatLevel, SplatReference};
use enfilade_messages::event::Stage;
use enfilade_processing::decimation;
use enfilade_processing::write::streamed::{Options, StreamedSet};
use enfilade_processing::write::{Attempt, Destination, Output, convert, try_convert};
use glam::DVec3;

use super::Packer;

/// A capture with no more splats, without and with harmonics, is hardly larger than a streamed set's coarsest level.
const MAX_UNSTREAMED_SPLATS: usize = 32_000;
const MAX_UNSTREAMED_GLOSSY_SPLATS: usize = 16_000;

impl Packer<'_, '_> {
    /// Writes a capture as SOG, which is streamed unless it is tiny. One that SOG cannot hold or would visibly damage is
    /// written in another format, with lighter levels.
    pub(super) fn compress(&mut self, name: &str, mut capture: Capture) -> Result<SplatReference> {
        // The space file gives the frame, and comments or extra columns may hold what is not meant for visitors. So a
        // file has only its format's usual up.
        capture.header.hints = Hints::of_format(DVec3::NEG_Y);
        capture.header.extras = Extras::default();
        let max_splats =
            if capture.header.sh_degree == 0 { MAX_UNSTREAMED_SPLATS } else { MAX_UNSTREAMED_GLOSSY_SPLATS };
        let sog = if capture.header.rows > max_splats {
            self.try_streamed(name, &capture)?
        } else {
            self.try_one_file(name, &capture, Output::Sog, "sog")?
        };
        if let Some(url) = sog {
            return Ok(SplatReference::new(url));
        }
        let cloud = quantise::pack(&capture, self.progress)?.0;
        let mut packed = SplatReference::new(self.spz_or_ply(name, capture)?);
        for level in decimation::levels(&self.library.with_levels(cloud.into(), &|_| Ok(()))?) {
            let splats = level.header.rows as u64;
            packed.levels.push(SplatLevel { url: self.spz_or_ply(&format!("{name}-{splats}"), level)?, splats });
        }
        Ok(packed)
    }

    /// Writes a streamed set, and returns the name of its index, unless SOG is unsuitable.
    fn try_streamed(&mut self, name: &str, capture: &Capture) -> Result<Option<String>> {
        // A streamed set has already lost what SOG loses, and in another format it would have to be held whole.
        let is_lossy = capture.header.format == "streamed-sog";
        let options = Options { name, is_lossy, temporary_folder: self.library.cache.as_deref() };
        let progress = |done| (self.progress)(Stage::Decode, done);
        let Attempt::Written(mut set) = StreamedSet::encode(capture, options, &progress)? else { return Ok(None) };
        self.notes.append(&mut set.converted.warnings);
        self.output.put_streamed(name, set).map(Some)
    }

    /// Writes one file, and returns its name, unless its format is unsuitable.
    fn try_one_file(
        &mut self,
        name: &str,
        capture: &Capture,
        output: Output,
        extension: &str,
    ) -> Result<Option<String>> {
        let mut bytes = Vec::new();
        let attempt = try_convert(capture, output, Destination { name, out: &mut bytes }, &mut |_, _| {})?;
        let Attempt::Written(converted) = attempt else { return Ok(None) };
        self.notes.extend(converted.warnings);
        self.output.put(name, extension, &bytes).map(Some)
    }

    /// Writes a capture as SPZ, or as PLY if SPZ is unsuitable. Returns the file's name.
    fn spz_or_ply(&mut self, name: &str, mut capture: Capture) -> Result<String> {
        capture.header.hints = Hints::of_format(DVec3::Y);
        if let Some(url) = self.try_one_file(name, &capture, Output::Spz, "spz")? {
            return Ok(url);
        }
        let mut ply = Vec::new();
        let converted = convert(&capture, Output::Ply, Destination { name, out: &mut ply }, |_, _| {})?;
        self.notes.extend(converted.warnings);
        self.output.put(name, "ply", &ply)
    }
}
