//! Keeps generated colliders on disk, named by a hash of all that they depend on.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use enfilade_messages::Result;
use enfilade_messages::id::ContentHash;

use super::{Generated, Recipe};

/// Raise this with any change that alters what is generated.
const GENERATOR: u32 = 1;

/// The entry in `folder` for these splats and this recipe, made with `generate` if it is missing or damaged.
/// A cache that cannot be written only makes the next load slower.
pub(crate) fn cached(
    folder: Option<&Path>,
    splats: ContentHash,
    recipe: &Recipe,
    generate: impl FnOnce() -> Result<Generated>,
) -> Result<Generated> {
    let Some(folder) = folder.map(|folder| folder.join("colliders")) else { return generate() };
    let key = postcard::to_stdvec(&(GENERATOR, splats, recipe)).expect("a recipe is plain data");
    let path = folder.join(ContentHash::of_digest(blake3::hash(&key).as_bytes()).to_string());
    if let Some(generated) = read(&path) {
        return Ok(generated);
    }
    let generated = generate()?;
    if let Err(error) = write(&folder, &path, &generated) {
        tracing::warn!(%error, path = %path.display(), "colliders could not be cached");
    }
    Ok(generated)
}

fn read(path: &Path) -> Option<Generated> {
    let bytes = fs::read(path).ok()?;
    let (checksum, body) = bytes.split_first_chunk::<{ blake3::OUT_LEN }>()?;
    (blake3::hash(body) == *checksum).then(|| postcard::from_bytes(body).ok())?
}

fn write(folder: &Path, path: &Path, generated: &Generated) -> io::Result<()> {
    let body = postcard::to_stdvec(generated).map_err(io::Error::other)?;
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(blake3::hash(&body).as_bytes())?;
    file.write_all(&body)?;
    Ok(file.persist(path).map(drop)?)
}
