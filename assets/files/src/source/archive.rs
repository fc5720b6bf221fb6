//! Reads the files inside a zip, which are named as if the zip were a folder.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::sync::Mutex;

use enfilade_messages::{Code, Problem, Result};
use zip::result::ZipError;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::{Blob, Files, Listing};
use crate::limits;

/// A zip file.
#[doc(hidden)]
pub struct Archive {
    file: Blob,
    zip: ZipArchive<Blob>,
    urls: Vec<String>,
    /// The length of the start of each URL that names the zip itself.
    prefix: usize,
}

impl Archive {
    pub fn new(file: Blob) -> Result<Self> {
        let zip = ZipArchive::new(file.clone()).map_err(|error| {
            Problem::new(Code::Truncated, format!("the zip's directory cannot be read ({error}); was it cut short?"))
        })?;
        limits::expansion(file.stored(), zip.decompressed_size().unwrap_or(0).try_into().unwrap_or(u64::MAX))?;
        // Entries are named like paths even in a zip from the network, since their names are not escaped as URLs are.
        let folder = file.name().replacen("://", "/", 1);
        let url = |name: &str| format!("{folder}/{}", name.trim_start_matches("./")).replace('\\', "/");
        let urls = zip.file_names().map(|name| Ok(url(&name?))).collect::<Result<_, _>>().map_err(damaged)?;
        Ok(Self { prefix: folder.len() + 1, file, zip, urls })
    }

    /// Each entry's URL, in the zip's order.
    pub fn urls(&self) -> &[String] {
        &self.urls
    }

    /// The path within the zip of the entry with this URL.
    pub fn path_of<'a>(&self, url: &'a str) -> &'a str {
        &url[self.prefix..]
    }

    /// A zip of only the entries with these URLs, or none if there are no others.
    pub fn with_only(&self, kept: &BTreeSet<String>) -> Result<Option<Blob>> {
        if self.urls.iter().all(|url| url.ends_with('/') || kept.contains(url)) {
            return Ok(None);
        }
        let write = || -> Result<Blob, ZipError> {
            let mut source = self.zip.clone();
            let mut writer = ZipWriter::new(temporary_file()?);
            for (index, _) in self.urls.iter().enumerate().filter(|(_, url)| kept.contains(*url)) {
                writer.raw_copy_file(source.by_index_raw(index)?)?;
            }
            let file = writer.finish()?;
            let size = file.metadata()?.len();
            Ok(Blob::new(self.file.name(), Mutex::new(file), size))
        };
        let unwritable = |error| format!("its capture cannot be copied to a temporary file: {error}");
        write().map(Some).map_err(|error| Problem::new(Code::Unwritable, unwritable(error)).in_file(self.file.name()))
    }

    fn unpack(&self, index: usize, url: &str) -> Result<Blob> {
        let mut zip = self.zip.clone();
        let entry = zip.by_index(index).map_err(damaged)?;
        let size = entry.size();
        let packed = entry.compressed_size().min(self.file.size());
        // `stored` is the entry's share of what the archive itself took on disk.
        let stored = (u128::from(packed) * u128::from(self.file.stored()) / u128::from(self.file.size())) as u64;
        let is_large = size > limits::FREE_EXPANSION_BYTES;
        if is_large
            && entry.compression() == CompressionMethod::Stored
            && let Some(start) = entry.data_start()
        {
            return Ok(self.file.slice(start, size)?.into_entry(url, stored));
        }
        limits::expansion(stored, size)?;
        // One byte more than is promised lets the reader reach the checksum, and exposes a false size.
        let mut contents = BufReader::with_capacity(1 << 18, entry.take(size + 1));
        // A large entry stays in memory only where no temporary file can be had.
        let unpacked = if is_large && let Ok(mut spill) = temporary_file() {
            io::copy(&mut contents, &mut spill).map(|size| Blob::new(url, Mutex::new(spill), size))
        } else {
            let mut bytes = Vec::new();
            contents.read_to_end(&mut bytes).map(|_| Blob::from_vec(url, bytes))
        };
        match unpacked.map_err(|error| damaged(error.into()))? {
            blob if blob.size() == size => Ok(blob.into_entry(url, stored)),
            _ => Err(Problem::new(Code::Corrupt, "it is not the size that the zip's directory says")),
        }
    }
}

impl Files for Archive {
    fn open(&self, url: &str) -> Result<Blob> {
        let url = url.replace('\\', "/");
        let index = self.urls.iter().position(|entry| *entry == url);
        index
            .ok_or_else(|| Problem::new(Code::Unreadable, "the zip has no such entry"))
            .and_then(|index| self.unpack(index, &url))
            .map_err(|problem| problem.in_file(&url))
    }

    fn list(&self, folder: &str) -> Option<Listing> {
        let folder = folder.replace('\\', "/");
        let prefix = format!("{folder}/");
        let inside = self.urls.iter().filter_map(|url| url.strip_prefix(&prefix)?.split('/').next());
        let names: BTreeSet<&str> = inside.filter(|name| !name.is_empty()).collect();
        (!names.is_empty()).then(|| Listing { folder, names: names.into_iter().map(str::to_owned).collect() })
    }
}

/// Makes a file that is deleted when it is closed. A browser has none, and asking for its temporary folder panics.
fn temporary_file() -> io::Result<File> {
    if cfg!(target_family = "wasm") { Err(io::ErrorKind::Unsupported.into()) } else { tempfile::tempfile() }
}

fn damaged(error: ZipError) -> Problem {
    match error {
        ZipError::UnsupportedArchive(_) | ZipError::CompressionMethodNotSupported(_) => {
            Problem::new(Code::Unsupported, format!("{error}; unpack the zip first"))
        }
        _ => Problem::new(Code::Corrupt, format!("it cannot be unpacked: {error}")),
    }
}
