//! Reads files from this machine's file system.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use enfilade_messages::{Code, Problem, Result};
use percent_encoding::percent_decode_str;
use unicode_normalization::UnicodeNormalization;

use super::url::{INDEX_FILES, is_remote};
use super::{Blob, Files, Listing, ReadAt};

/// Records when a cached file was last used, for eviction. Windows sets the time only of a file that is open for
/// writing.
pub fn set_used(path: &Path, when: SystemTime) -> io::Result<()> {
    File::options().write(true).open(path)?.set_modified(when)
}

/// The paths and sizes of a cache's files, the most recently [used](set_used) first.
pub fn files_by_use(folder: &Path) -> io::Result<Vec<(PathBuf, u64)>> {
    let describe =
        |entry: fs::DirEntry| entry.metadata().and_then(|file| Ok((file.modified()?, file.len(), entry.path())));
    let mut files = Vec::from_iter(fs::read_dir(folder)?.flatten().flat_map(describe));
    files.sort_unstable();
    Ok(files.into_iter().rev().map(|(_, bytes, path)| (path, bytes)).collect())
}

/// The local file system. A folder opens as the index file inside it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Disk;

impl Files for Disk {
    fn open(&self, url: &str) -> Result<Blob> {
        let fail = |code, message: &str| Problem::new(code, message).in_file(url);
        if url.contains("://") {
            return Err(fail(Code::Unsupported, "it is neither a path nor a kind of URL that can be fetched here"));
        }
        let unreadable = |error: io::Error| match error.kind() {
            io::ErrorKind::NotFound => {
                fail(Code::Unreadable, &format!("there is no such file; {}", advice(Path::new(url))))
            }
            _ => fail(Code::Unreadable, &error.to_string()),
        };
        let metadata = fs::metadata(url).map_err(unreadable)?;
        if metadata.is_dir() {
            let index = INDEX_FILES.iter().map(|name| Path::new(url).join(name)).find(|path| path.is_file());
            let index = index.ok_or_else(|| {
                fail(
                    Code::NotACapture,
                    "it is a folder with no world.json, meta.json or lod-meta.json; name a file inside it",
                )
            })?;
            return self.open(&index.to_string_lossy());
        }
        if !metadata.is_file() {
            return Err(fail(Code::Unreadable, "it is a pipe or a device; save its contents to a file first"));
        }
        Ok(Blob::new(url, Mutex::new(File::open(url).map_err(unreadable)?), metadata.len()))
    }

    fn list(&self, folder: &str) -> Option<Listing> {
        if folder.contains("://") {
            return None;
        }
        // The full path has the names of the folders above, which a relative one may lack.
        let path = fs::canonicalize(Path::new(".").join(folder)).ok()?;
        let entries = fs::read_dir(&path).ok()?.flatten();
        let names = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        Some(Listing { folder: path.into_os_string().into_string().ok()?, names })
    }
}

/// How a file at `path`, whose folder must be there, names the one at `url`.
pub fn relative(url: &str, path: &Path) -> Result<String> {
    if is_remote(url) {
        return Ok(url.to_owned());
    }
    let folder_of = |path: &Path| {
        let folder = fs::canonicalize(path.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new(".")));
        folder.map_err(|error| {
            Problem::new(Code::Unwritable, format!("its folder cannot be used: {error}")).in_file(path.display())
        })
    };
    // Only folders are resolved, so that a file that is a link keeps its own name.
    let file = folder_of(Path::new(url))?.join(Path::new(url).file_name().unwrap_or_default());
    let relative = pathdiff::diff_paths(&file, folder_of(path)?).unwrap_or(file);
    Ok(relative.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"))
}

/// Advice about a missing file. Its name may differ from another's only in case, escapes or Unicode normalisation.
fn advice(path: &Path) -> String {
    const MOST_COMPARED: usize = 10_000;
    let plain = |name: &str| String::from_iter(percent_decode_str(name).decode_utf8_lossy().nfc()).to_lowercase();
    let wanted = plain(&path.file_name().unwrap_or_default().to_string_lossy());
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let entries = fs::read_dir(folder).into_iter().flatten().flatten().take(MOST_COMPARED);
    let names =
        entries.filter(|entry| entry.path() != path).map(|entry| entry.file_name().to_string_lossy().into_owned());
    match names.filter(|name| plain(name) == wanted).min() {
        Some(name) => {
            format!("there is \"{name}\", but its capitals, % escapes or accents' encoding differ; copy that name")
        }
        None => "check the path".to_owned(),
    }
}

impl ReadAt for Mutex<File> {
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let mut file = self.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(offset))?;
        file.read_exact(buffer)
    }
}
