//! One URL's entry in the download cache, which is up to three files named after a hash of the URL. This locks, writes,
//! unzips and verifies an entry, and also keeps the whole cache within its size.
//!
//! `<hash>.json` is the metadata, and is the file that is locked. `<hash>.part` is a download under way, as the server
//! encoded it. `<hash>.body` is a complete download, decoded.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::SystemTime;

use enfilade_assets::limits::{FREE_EXPANSION_BYTES, MAX_DOWNLOAD_BYTES};
use enfilade_assets::source::{Blob, Watcher, files_by_use, set_used};
use enfilade_messages::{Code, Problem, Result};
use serde::{Deserialize, Serialize};

/// Past this, the downloads that were used longest ago are deleted.
const MAX_CACHE_BYTES: u64 = 16 << 30;
/// How many times a body may grow when it is unzipped. Text captures do by a dozen or so.
const MAX_EXPANSION: u64 = 64;

/// What a server's headers said of a file, and whether its download is complete.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct CacheMeta {
    pub etag: Option<String>,
    pub last_modified: Option<String>,
    /// The `Content-Length`, which is the size before any unzipping.
    pub length: Option<u64>,
    pub is_gzipped: bool,
    /// Whether only the closing of the connection marked the body's end, so that truncation cannot be detected.
    pub is_unmeasured: bool,
    /// Whether the response had `Cache-Control: no-store`.
    #[serde(default)]
    pub is_unstorable: bool,
    /// A hash of the path and the query that answered, after redirects. The validators hold only for that file. Its
    /// host and signature are left out, since mirrors and renewals vary them.
    #[serde(default)]
    pub path_hash: Option<String>,
    /// The hash of the body, once the download is complete.
    pub hash: Option<String>,
}

impl CacheMeta {
    /// Whether a response came from another file than this entry's, because a redirect has changed.
    pub(super) fn has_moved(&self, response: &Self) -> bool {
        self.path_hash.is_some() && self.path_hash != response.path_hash
    }

    /// What tells this version of the file from any other, if anything does. A weak tag does not, and nor does a date
    /// beside one (RFC 9110, section 13.1.5).
    pub(super) fn strong_validator(&self) -> Option<&String> {
        match &self.etag {
            Some(etag) => Some(etag).filter(|etag| !etag.starts_with("W/")),
            None => self.last_modified.as_ref(),
        }
    }
}

/// A locked entry. No other thread or process can use the entry while this exists.
pub(super) struct CacheEntry {
    /// The path of the entry's files, without an extension.
    stem: PathBuf,
    meta_file: File,
    pub meta: CacheMeta,
}

impl CacheEntry {
    /// Opens a URL's entry, and waits for its lock. The `watcher` is called meanwhile, and can cancel the wait.
    pub(super) fn lock(folder: &Path, url: &str, watcher: Watcher<'_>) -> Result<Self> {
        let stem = folder.join(&blake3::hash(url.as_bytes()).to_hex()[..32]);
        // The file is not opened for appending, since Windows would then not let it be truncated.
        let mut options = File::options();
        options.read(true).write(true).create(true).truncate(false);
        let meta_file = options.open(stem.with_extension("json")).map_err(unwritable)?;
        while let Err(TryLockError::WouldBlock) = meta_file.try_lock() {
            // The lock's holder may be downloading the file, which is progress for this caller too.
            watcher(fs::metadata(stem.with_extension("part")).map_or(0, |part| part.len()), None)?;
            std::thread::sleep(super::POLL_INTERVAL);
        }
        let meta = serde_json::from_reader(io::BufReader::new(&meta_file)).unwrap_or_default();
        Ok(Self { stem, meta_file, meta })
    }

    /// The metadata, if the download is complete.
    pub(super) fn complete(&self) -> Option<&CacheMeta> {
        Some(&self.meta).filter(|meta| meta.hash.is_some() && self.stem.with_extension("body").is_file())
    }

    /// How many bytes of an unfinished download are here.
    pub(super) fn partial_bytes(&self) -> u64 {
        if self.meta.hash.is_some() {
            return 0;
        }
        fs::metadata(self.stem.with_extension("part")).map_or(0, |part| part.len())
    }

    /// Starts a download afresh.
    pub(super) fn begin(&mut self, meta: CacheMeta) -> Result<File> {
        let part = File::create(self.stem.with_extension("part")).map_err(unwritable)?;
        self.write(meta).map(|()| part)
    }

    pub(super) fn resume(&self) -> Result<File> {
        File::options().append(true).open(self.stem.with_extension("part")).map_err(unwritable)
    }

    /// Turns the finished part into the body. The hash is written last, since it marks the entry as complete.
    pub(super) fn finish(&mut self) -> Result<()> {
        let part = self.stem.with_extension("part");
        let body = self.stem.with_extension("body");
        if self.meta.is_gzipped {
            let unzipped = self.unzip(&part, &body);
            fs::remove_file(part).map_err(unwritable).and(unzipped)?;
        } else {
            fs::rename(part, body).map_err(unwritable)?;
        }
        self.write(CacheMeta { hash: Some(self.hash_of_body().map_err(unwritable)?), ..self.meta.clone() })
    }

    /// Forgets a complete download if it has been damaged on the disk, so that it is fetched again.
    pub(super) fn verify(&mut self) -> Result<()> {
        if self.complete().is_some() && self.hash_of_body().ok() != self.meta.hash {
            self.write(CacheMeta::default())?;
        }
        Ok(())
    }

    /// Deletes whatever has been downloaded. A body that is open can still be read.
    pub(super) fn discard(&mut self) -> Result<()> {
        for extension in ["part", "body"] {
            _ = fs::remove_file(self.stem.with_extension(extension));
        }
        self.write(CacheMeta::default())
    }

    fn hash_of_body(&self) -> io::Result<String> {
        let body = File::open(self.stem.with_extension("body"))?;
        Ok(blake3::Hasher::new().update_reader(body)?.finalize().to_string())
    }

    /// Opens the body, named by the URL that it was found at. That URL may be signed, so it is never written to disk.
    pub(super) fn open(&self, found_at: &str) -> Result<Blob> {
        let path = self.stem.with_extension("body");
        _ = set_used(&path, SystemTime::now());
        let body = File::open(path).map_err(unwritable)?;
        let size = body.metadata().map_err(unwritable)?.len();
        Ok(Blob::new(found_at, Mutex::new(body), size))
    }

    fn write(&mut self, meta: CacheMeta) -> Result<()> {
        self.meta = meta;
        let text = serde_json::to_vec(&self.meta).expect("a note is plain data");
        let file = &mut self.meta_file;
        file.set_len(0).map_err(unwritable)?;
        file.rewind().map_err(unwritable)?;
        io::Write::write_all(file, &text).map_err(unwritable)
    }

    fn unzip(&self, part: &Path, body: &Path) -> Result<()> {
        let limit = self.partial_bytes().saturating_mul(MAX_EXPANSION).clamp(FREE_EXPANSION_BYTES, MAX_DOWNLOAD_BYTES);
        let mut unzipped = flate2::read::MultiGzDecoder::new(File::open(part).map_err(unwritable)?).take(limit + 1);
        let mut draft = tempfile::NamedTempFile::new_in(self.stem.parent().unwrap_or(part)).map_err(unwritable)?;
        match io::copy(&mut unzipped, &mut draft) {
            Ok(size) if size > limit => {
                Err(Problem::new(Code::Bomb, format!("the server's gzip expands over {MAX_EXPANSION} times")))
            }
            Ok(_) => draft.persist(body).map(drop).map_err(|error| unwritable(error.error)),
            Err(error) if error.raw_os_error().is_some() => Err(unwritable(error)),
            Err(error) => Err(Problem::new(Code::Interrupted, format!("the server's gzip is damaged: {error}"))),
        }
    }
}

/// Makes the cache's folder, makes sure that it can be written, and brings it within its size.
pub(super) fn prepare(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    // A download may have needed a password.
    #[cfg(unix)]
    fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    tempfile::tempfile_in(folder)?;
    let mut total = 0;
    for (path, size) in files_by_use(folder)? {
        // A file that would not fit even alone is deleted without evicting others.
        total += if size > MAX_CACHE_BYTES { 0 } else { size };
        if total.max(size) > MAX_CACHE_BYTES {
            _ = fs::remove_file(path);
        }
    }
    Ok(())
}

pub(super) fn unwritable(error: io::Error) -> Problem {
    Problem::new(Code::Unwritable, format!("its download cannot be kept: {error}"))
}

// The test's files are huge, and take no room only where files can be sparse.
#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_go_and_so_does_one_that_is_larger_than_the_cache() {
        let folder = tempfile::tempdir().unwrap();
        let gibibytes_from_oldest = [1, 9, 9, 1, 17];
        let paths = Vec::from_iter((0..).zip(gibibytes_from_oldest).map(|(secs, gibibytes): (u64, u64)| {
            let path = folder.path().join(secs.to_string());
            let file = File::create(&path).unwrap();
            file.set_len(gibibytes << 30).unwrap();
            file.set_modified(SystemTime::UNIX_EPOCH + std::time::Duration::from_secs(secs)).unwrap();
            path
        }));
        prepare(folder.path()).unwrap();
        assert_eq!(Vec::from_iter(paths.iter().map(|path| path.exists())), [false, false, true, true, false]);
    }
}
