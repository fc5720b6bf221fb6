//! Caches expensive results on disk, each named by a hash of all that it depends on.
//!
//! An entry is a sequence of arrays, each with its length before it and its hash after. An array is copied straight
//! between the file and memory. When a folder passes its size limit, the least recently used entries are deleted.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use bytemuck::Pod;
use enfilade_messages::Result;
use enfilade_messages::splat::SplatCloud;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::hash_of;
use crate::limits;
use crate::source::{files_by_use, set_used};

const FOLDER_BYTES: u64 = 4 << 30;

/// A value that can be cached.
pub(crate) trait Cacheable: Sized {
    fn write(&self, out: &mut Writer) -> io::Result<()>;

    /// Returns `None` if the entry is damaged.
    fn read(from: &mut Reader) -> Option<Self>;
}

/// The entry in `folder` for this `key`, made with `generate` if it is missing or damaged. A cache that cannot be
/// written only makes the next load slower.
pub(crate) fn cached<T: Cacheable>(
    folder: Option<PathBuf>,
    key: &impl Serialize,
    generate: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let Some(folder) = folder else { return generate() };
    let path = folder.join(hash_of(key).to_string());
    if let Some(value) = read(&path) {
        return Ok(value);
    }
    let value = generate()?;
    if let Err(error) = write(&folder, &path, &value).and_then(|()| prune(&folder, FOLDER_BYTES)) {
        tracing::warn!(%error, path = %path.display(), "the cache cannot be written");
    }
    Ok(value)
}

fn read<T: Cacheable>(path: &Path) -> Option<T> {
    let file = File::open(path).ok()?;
    _ = set_used(path, SystemTime::now());
    T::read(&mut Reader { size: file.metadata().ok()?.len(), file })
}

fn write(folder: &Path, path: &Path, value: &impl Cacheable) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let mut out = Writer(tempfile::NamedTempFile::new_in(folder)?);
    value.write(&mut out)?;
    Ok(out.0.persist(path).map(drop)?)
}

/// Deletes the least recently used entries beyond `most_bytes`. The newest entry stays, however large it is.
fn prune(folder: &Path, most_bytes: u64) -> io::Result<()> {
    let mut total = 0;
    for (index, (path, bytes)) in files_by_use(folder)?.into_iter().enumerate() {
        total += bytes;
        if index > 0 && total > most_bytes {
            // Another process may have deleted the file already.
            _ = fs::remove_file(path);
        }
    }
    Ok(())
}

pub(crate) struct Writer(tempfile::NamedTempFile);

impl Writer {
    pub(crate) fn value(&mut self, value: &impl Serialize) -> io::Result<()> {
        self.array(&postcard::to_stdvec(value).map_err(io::Error::other)?)
    }

    fn array<T: Pod>(&mut self, items: &[T]) -> io::Result<()> {
        let length = (items.len() as u64).to_le_bytes();
        let bytes = bytemuck::cast_slice(items);
        [&length, bytes, blake3::hash(bytes).as_bytes()].iter().try_for_each(|part| self.0.write_all(part))
    }
}

pub(crate) struct Reader {
    file: File,
    size: u64,
}

impl Reader {
    pub(crate) fn value<T: DeserializeOwned>(&mut self) -> Option<T> {
        postcard::from_bytes(&self.array()?).ok()
    }

    fn array<T: Pod>(&mut self) -> Option<Vec<T>> {
        let mut length = [0; 8];
        let mut hash = [0; blake3::OUT_LEN];
        self.file.read_exact(&mut length).ok()?;
        let length = Some(u64::from_le_bytes(length)).filter(|&length| length <= self.size / size_of::<T>() as u64)?;
        let mut items = limits::zeroed(length as usize).ok()?;
        self.file
            .read_exact(bytemuck::cast_slice_mut(&mut items))
            .and_then(|()| self.file.read_exact(&mut hash))
            .ok()?;
        (blake3::hash(bytemuck::cast_slice(&items)) == hash).then_some(items)
    }
}

impl Cacheable for SplatCloud {
    fn write(&self, out: &mut Writer) -> io::Result<()> {
        out.value(&(self.origin, self.filter, self.is_merged, self.sh_degree, self.hash))?;
        out.array(&self.chunks)?;
        out.array(&self.parts)?;
        out.array(&self.splats)?;
        out.array(&self.sh)
    }

    fn read(from: &mut Reader) -> Option<Self> {
        let (origin, filter, is_merged, sh_degree, hash) = from.value()?;
        let chunks = from.array()?;
        let parts = from.array()?;
        let splats = from.array()?;
        let sh = from.array()?;
        Some(Self { origin, filter, is_merged, sh_degree, chunks, parts, splats, sh, hash })
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    impl Cacheable for u32 {
        fn write(&self, out: &mut Writer) -> io::Result<()> {
            out.value(self)
        }

        fn read(from: &mut Reader) -> Option<Self> {
            from.value()
        }
    }

    #[test]
    fn an_entry_is_made_again_if_any_byte_of_it_changes_or_it_was_used_longest_ago() {
        let folder = tempfile::tempdir().unwrap();
        let get = |key: u8, fresh: u32| cached(Some(folder.path().into()), &key, || Ok(fresh)).unwrap();
        let path = |key: u8| folder.path().join(hash_of(&key).to_string());
        assert_eq!([get(0, 1), get(0, 2)], [1, 1]);
        let size = fs::read(path(0)).unwrap().len();
        for (index, fresh) in (0..size).zip(3..) {
            let mut bytes = fs::read(path(0)).unwrap();
            bytes[index] ^= 1;
            fs::write(path(0), bytes).unwrap();
            assert_eq!(get(0, fresh), fresh, "byte {index}");
        }

        for key in 0..3 {
            get(key, 7);
            set_used(&path(key), SystemTime::UNIX_EPOCH + Duration::from_secs(key.into())).unwrap();
        }
        get(0, 8);
        prune(folder.path(), 2 * size as u64).unwrap();
        assert_eq!([0, 1, 2].map(|key| path(key).exists()), [true, false, true]);
    }
}
