//! Keeps what is dear to make on disk, named by a hash of all that it depends on.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use enfilade_messages::Result;
use enfilade_messages::id::ContentHash;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// The entry in `folder` for this `key`, made with `generate` if it is missing or damaged. A cache that cannot be
/// written only makes the next load slower.
pub(crate) fn cached<T: Serialize + DeserializeOwned>(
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
    if let Err(error) = write(&folder, &path, &value) {
        tracing::warn!(%error, path = %path.display(), "the cache cannot be written");
    }
    Ok(value)
}

pub(crate) fn hash_of(value: &impl Serialize) -> ContentHash {
    ContentHash::of_digest(blake3::hash(&postcard::to_stdvec(value).expect("it is plain data")).as_bytes())
}

fn read<T: DeserializeOwned>(path: &Path) -> Option<T> {
    let bytes = fs::read(path).ok()?;
    let (checksum, body) = bytes.split_first_chunk::<{ blake3::OUT_LEN }>()?;
    (blake3::hash(body) == *checksum).then(|| postcard::from_bytes(body).ok())?
}

fn write(folder: &Path, path: &Path, value: &impl Serialize) -> io::Result<()> {
    let body = postcard::to_stdvec(value).map_err(io::Error::other)?;
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(blake3::hash(&body).as_bytes())?;
    file.write_all(&body)?;
    Ok(file.persist(path).map(drop)?)
}
