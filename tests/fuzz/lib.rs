//! What the targets that read files have in common.

mod mutation;

use std::collections::BTreeSet;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use enfilade_assets::Library;
use enfilade_assets::source::{Blob, Files, Listing};
use enfilade_messages::{Code, Problem, Result};
use flate2::Compression;
use flate2::write::GzEncoder;
pub use mutation::mutate;

/// Several files in one input, as `head --verbose` prints them. One whose name ends in `.gz` is compressed as it is
/// opened, so that a change to it does not merely spoil a checksum.
struct Bundle(Vec<(String, Vec<u8>)>);

/// A library that has the files of an input and no others, and the name of the first.
pub fn unbundle(input: &[u8]) -> Option<(Library, String)> {
    let mut files = Vec::new();
    let mut rest = input.strip_prefix(b"==> ");
    while let Some((name, after)) = rest.and_then(|rest| split(rest, b" <==\n")) {
        let next = split(after, b"\n==> ");
        files.push((String::from_utf8_lossy(name).into_owned(), next.map_or(after, |(bytes, _)| bytes).to_vec()));
        rest = next.map(|(_, rest)| rest);
    }
    let first = files.first()?.0.clone();
    let mut library = Library::default().with_files(Arc::new(Bundle(files)));
    library.catalogue.ffmpeg = "false".into();
    library.catalogue.has_system_fonts = false;
    // The built-in world takes seconds to make.
    split(input, b"demo").is_none().then_some((library, first))
}

fn split<'a>(bytes: &'a [u8], mark: &[u8]) -> Option<(&'a [u8], &'a [u8])> {
    let at = memchr::memmem::find(bytes, mark)?;
    Some((&bytes[..at], &bytes[at + mark.len()..]))
}

impl Files for Bundle {
    fn open(&self, url: &str) -> Result<Blob> {
        let found = self.0.iter().find(|(name, _)| name == url.trim_start_matches("./"));
        let (_, bytes) = found.ok_or_else(|| Problem::new(Code::Unreadable, "there is no such file"))?;
        if !url.ends_with(".gz") {
            return Ok(Blob::from_vec(url, bytes.clone()));
        }
        let mut gzip = GzEncoder::new(Vec::new(), Compression::none());
        Ok(Blob::from_vec(url, gzip.write_all(bytes).and_then(|()| gzip.finish()).expect("it is in memory")))
    }

    fn list(&self, folder: &str) -> Option<Listing> {
        let inside = self.0.iter().filter_map(|(name, _)| Path::new(name).strip_prefix(folder).ok()?.iter().next());
        let names: BTreeSet<String> = inside.map(|name| name.to_string_lossy().into_owned()).collect();
        (!names.is_empty()).then(|| Listing { folder: folder.to_owned(), names: names.into_iter().collect() })
    }
}

/// Enfilade catches the panics of others' decoders, so those count only if they get out. One in its own code always does.
pub fn abort_on_own_panics() {
    let abort = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !panic.location().is_some_and(|location| location.file().contains("/registry/")) {
            abort(panic);
        }
    }));
}
