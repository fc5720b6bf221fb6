//! One URL's entry in the download cache, which is up to three files named after a hash of the URL. This locks, writes,
//! unzips and verifies an entry, and also keeps the whole cache within its size.
//!
//! `<hash>.json` is the metadata, and is the file that is locked. `<hash>.part` is a download under way, as the server
//! encoded it. `<hash>.body` is a complete download, decoded.
//!
//! Nothing on the disk is trusted. The metadata has a checksum, and it holds the hashes of the body and of the part's
//! prefixes. So no file needs to be synced: whatever a power cut spoils is fetched again.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use enfilade_assets::limits::{FREE_EXPANSION_BYTES, MAX_DOWNLOAD_BYTES};
use enfilade_assets::source::{Blob, Watcher, files_by_use, set_used};
use enfilade_messages::{Code, Problem, Result};
use serde::{Deserialize, Serialize};

use super::part::{Part, Prefix, hash_of_file};

/// Past this, the downloads that were used longest ago are deleted.
const MAX_CACHE_BYTES: u64 = 16 << 30;
/// How many times a body may grow when it is unzipped. Text captures do by a dozen or so.
const MAX_EXPANSION: u64 = 64;
/// A body that has lain unused for this long is hashed again, even if nothing seems to have written to it.
const MAX_UNVERIFIED: Duration = Duration::from_secs(60);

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
    pub is_unstorable: bool,
    /// A hash of the path and the query that answered, after redirects. The validators hold only for that file. Its
    /// host and signature are left out, since mirrors and renewals vary them.
    pub path_hash: Option<String>,
    /// The hash of the body, once the download is complete.
    pub hash: Option<String>,
    /// The prefixes of the part, while the download is not complete.
    pub prefixes: Vec<Prefix>,
    /// The hash of the last body that was discarded because it did not decode.
    pub doubted_hash: Option<String>,
}

/// The contents of an entry's metadata file.
#[derive(Serialize, Deserialize)]
struct StoredMeta {
    #[serde(flatten)]
    meta: CacheMeta,
    checksum: String,
}

/// A body's size and time of last use. Any write to the body changes them.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Stamp {
    size: u64,
    modified: SystemTime,
}

impl CacheMeta {
    /// Whether a response came from another file than this entry's, because a redirect has changed.
    pub(super) fn has_moved(&self, response: &Self) -> bool {
        self.path_hash.is_some() && self.path_hash != response.path_hash
    }

    /// Whether a response names another version of the file than this entry's. A server may answer 304 to any date that
    /// is later than its file's, as after a rollback, or if the entry came from a proxy's own page.
    pub(super) fn is_other_version(&self, response: &Self) -> bool {
        match (&self.etag, &response.etag) {
            (Some(old), Some(new)) => old.trim_start_matches("W/") != new.trim_start_matches("W/"),
            _ => response.last_modified.is_some() && response.last_modified != self.last_modified,
        }
    }

    /// Hashes the metadata together with its entry's name.
    fn checksum(&self, stem: &Path) -> String {
        let name = stem.file_name().unwrap_or_default().as_encoded_bytes();
        let text = serde_json::to_vec(self).expect("metadata is plain data");
        blake3::Hasher::new().update(name).update(&text).finalize().to_string()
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
///
/// Call `verify` first. To download, call `begin` unless a part is to be resumed, then `append`, and lastly `finish`
/// or `suspend`.
pub(super) struct CacheEntry {
    /// The path of the entry's files, without an extension.
    stem: PathBuf,
    meta_file: File,
    pub meta: CacheMeta,
    /// The unfinished download, once it has been begun or verified.
    part: Option<Part>,
}

impl CacheEntry {
    /// Opens a URL's entry, and waits for its lock. The `watcher` is called meanwhile, and can cancel the wait.
    pub(super) fn lock(folder: &Path, url: &str, watcher: Watcher<'_>) -> Result<Self> {
        Self::lock_at(folder.join(&blake3::hash(url.as_bytes()).to_hex()[..32]), watcher)
    }

    /// Opens a URL's entry, unless somebody is using it.
    pub(super) fn try_lock(folder: &Path, url: &str) -> Option<Self> {
        Self::lock(folder, url, &never_wait).ok()
    }

    fn lock_at(stem: PathBuf, watcher: Watcher<'_>) -> Result<Self> {
        // The file is not opened for appending, since Windows would then not let it be truncated.
        let mut options = File::options();
        options.read(true).write(true).create(true).truncate(false);
        let meta_file = options.open(stem.with_extension("json")).map_err(unwritable)?;
        while let Err(TryLockError::WouldBlock) = meta_file.try_lock() {
            // The lock's holder may be downloading the file, which is progress for this caller too.
            watcher(fs::metadata(stem.with_extension("part")).map_or(0, |part| part.len()), None)?;
            std::thread::sleep(super::POLL_INTERVAL);
        }
        // The end of an older and longer text may follow the value.
        let stored =
            StoredMeta::deserialize(&mut serde_json::Deserializer::from_reader(io::BufReader::new(&meta_file)));
        let stored = stored.ok().filter(|stored| stored.checksum == stored.meta.checksum(&stem));
        Ok(Self { stem, meta_file, meta: stored.map(|stored| stored.meta).unwrap_or_default(), part: None })
    }

    /// The metadata, if the download is complete.
    pub(super) fn complete(&self) -> Option<&CacheMeta> {
        Some(&self.meta).filter(|meta| meta.hash.is_some() && self.stem.with_extension("body").is_file())
    }

    /// Forgets whatever has been damaged on the disk, so that it is fetched again: a complete download, or an
    /// unfinished one from the damage on.
    pub(super) fn verify(&mut self, watcher: Watcher<'_>) -> Result<()> {
        if self.meta.hash.is_none() {
            self.part = Part::reopen(&self.stem.with_extension("part"), &self.meta.prefixes, watcher)?;
        } else if hash_of_file(&self.stem.with_extension("body"), watcher)? != self.meta.hash {
            self.discard()?;
        }
        Ok(())
    }

    /// The body's stamp, if there is a body.
    pub(super) fn stamp(&self) -> Option<Stamp> {
        let body = fs::metadata(self.stem.with_extension("body")).ok()?;
        Some(Stamp { size: body.len(), modified: body.modified().ok()? })
    }

    /// Whether a body that was sound when it had this stamp can be used without being verified again.
    pub(super) fn is_untouched_since(&self, stamp: Stamp) -> bool {
        let is_recent = stamp.modified.elapsed().is_ok_and(|unused| unused < MAX_UNVERIFIED);
        is_recent && self.complete().is_some() && self.stamp() == Some(stamp)
    }

    /// How many verified bytes of an unfinished download are here.
    pub(super) fn partial_bytes(&self) -> u64 {
        self.part.as_ref().map_or(0, Part::length)
    }

    /// Starts a download afresh.
    pub(super) fn begin(&mut self, meta: CacheMeta) -> Result<()> {
        self.part = None;
        self.write(CacheMeta { doubted_hash: self.meta.doubted_hash.clone(), ..meta })?;
        self.part = Some(Part::create(&self.stem.with_extension("part")).map_err(unwritable)?);
        Ok(())
    }

    /// Adds bytes to the download, and now and then records how far it has got.
    pub(super) fn append(&mut self, bytes: &[u8]) -> Result<()> {
        let mut part = self.part.take().expect("a download has been begun or resumed");
        let outcome = part.append(bytes, |prefixes| self.save_prefixes(prefixes));
        self.part = Some(part);
        outcome
    }

    /// Records just how far an unfinished download has got, so that none of it is fetched again.
    pub(super) fn suspend(&mut self) -> Result<()> {
        let Some(part) = &mut self.part else { return Ok(()) };
        part.record_prefix();
        let prefixes = part.prefixes().to_vec();
        self.save_prefixes(&prefixes)
    }

    fn save_prefixes(&mut self, prefixes: &[Prefix]) -> Result<()> {
        self.write(CacheMeta { prefixes: prefixes.to_vec(), ..self.meta.clone() })
    }

    /// Turns the finished part into the body. The hash is written last, since it marks the entry as complete.
    pub(super) fn finish(&mut self, watcher: Watcher<'_>) -> Result<()> {
        let part = self.part.take().expect("a download has been begun or resumed");
        let received_bytes = part.length();
        let mut hash = Some(part.hash());
        drop(part);
        let part_path = self.stem.with_extension("part");
        let body_path = self.stem.with_extension("body");
        if hash_of_file(&part_path, watcher)? != hash {
            return Err(Problem::new(Code::Interrupted, "its download was damaged in the cache; check the disk"));
        }
        if self.meta.is_gzipped {
            let unzipped = unzip(&part_path, received_bytes, &body_path);
            fs::remove_file(part_path).map_err(unwritable).and(unzipped)?;
            hash = hash_of_file(&body_path, watcher)?;
        } else {
            fs::rename(part_path, body_path).map_err(unwritable)?;
        }
        self.write(CacheMeta { hash, prefixes: Vec::new(), ..self.meta.clone() })
    }

    /// Discards a body that did not decode, since it may have been damaged on its way here. If the same bytes come
    /// again, they are the server's own, and are kept.
    pub(super) fn doubt(&mut self) -> Result<()> {
        if self.meta.hash.is_none() || self.meta.hash == self.meta.doubted_hash {
            return Ok(());
        }
        self.meta.doubted_hash = self.meta.hash.clone();
        self.discard()
    }

    /// Deletes whatever has been downloaded. A body that is open can still be read.
    pub(super) fn discard(&mut self) -> Result<()> {
        self.part = None;
        for extension in ["part", "body"] {
            _ = fs::remove_file(self.stem.with_extension(extension));
        }
        self.write(CacheMeta { doubted_hash: self.meta.doubted_hash.clone(), ..CacheMeta::default() })
    }

    /// Opens the body, named by the URL that it was found at. That URL may be signed, so it is never written to disk.
    pub(super) fn open(&self, found_at: &str) -> Result<Blob> {
        let path = self.stem.with_extension("body");
        _ = set_used(&path, SystemTime::now());
        let body = File::open(path).map_err(unwritable)?;
        let size = body.metadata().map_err(unwritable)?.len();
        Ok(Blob::new(found_at, Mutex::new(body), size))
    }

    /// Overwrites the metadata and only then trims it, so that a process that is killed leaves the old or the new.
    fn write(&mut self, meta: CacheMeta) -> Result<()> {
        let stored = StoredMeta { checksum: meta.checksum(&self.stem), meta };
        let text = serde_json::to_vec(&stored).expect("metadata is plain data");
        self.meta = stored.meta;
        self.meta_file.rewind().map_err(unwritable)?;
        self.meta_file.write_all(&text).map_err(unwritable)?;
        self.meta_file.set_len(text.len() as u64).map_err(unwritable)
    }
}

fn never_wait(_: u64, _: Option<u64>) -> Result<()> {
    Err(Problem::new(Code::Cancelled, "its cache entry is in use"))
}

fn unzip(part: &Path, zipped_bytes: u64, body: &Path) -> Result<()> {
    let limit = zipped_bytes.saturating_mul(MAX_EXPANSION).clamp(FREE_EXPANSION_BYTES, MAX_DOWNLOAD_BYTES);
    let mut unzipped = flate2::read::MultiGzDecoder::new(File::open(part).map_err(unwritable)?).take(limit + 1);
    let mut draft = tempfile::NamedTempFile::new_in(body.parent().unwrap_or(part)).map_err(unwritable)?;
    match io::copy(&mut unzipped, &mut draft) {
        Ok(size) if size > limit => {
            Err(Problem::new(Code::Bomb, format!("the server's gzip expands over {MAX_EXPANSION} times")))
        }
        Ok(_) => draft.persist(body).map(drop).map_err(|error| unwritable(error.error)),
        Err(error) if error.raw_os_error().is_some() => Err(unwritable(error)),
        Err(error) => Err(Problem::new(Code::Interrupted, format!("the server's gzip is damaged: {error}"))),
    }
}

/// Makes the cache's folder, makes sure that it is private and can be written, and brings it within its size.
pub(super) fn prepare(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    // A download may have needed a password.
    #[cfg(unix)]
    fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    tempfile::tempfile_in(folder)?;
    let mut total = 0;
    for (path, size) in files_by_use(folder)? {
        // A process that was killed may have left a part of a file that must not be stored.
        if path.extension().is_some_and(|extension| extension == "part")
            && let Ok(mut entry) = CacheEntry::lock_at(path.with_extension(""), &never_wait)
            && entry.meta.is_unstorable
        {
            _ = entry.discard();
            continue;
        }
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
