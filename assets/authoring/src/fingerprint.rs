//! Hashes a capture's file, so that a link can tell when the capture has been exported again.

use enfilade_assets::Library;
use enfilade_assets::source::ReadAt;
use enfilade_messages::id::ContentHash;
use enfilade_messages::{Code, Problem, Result};

/// Hashes all of a capture's file. For a set of files, only the index is hashed.
pub(crate) fn fingerprint(library: &Library, url: &str) -> Result<String> {
    const BLOCK_BYTES: u64 = 1 << 20;
    let file = library.files.open(url)?;
    let mut hasher = blake3::Hasher::new();
    let mut block = vec![0; BLOCK_BYTES as usize];
    for start in (0..file.size()).step_by(block.len()) {
        let block = &mut block[..BLOCK_BYTES.min(file.size() - start) as usize];
        file.read_at(start, block).map_err(|error| Problem::new(Code::Unreadable, error.to_string()).in_file(url))?;
        hasher.update(block);
    }
    Ok(ContentHash::of_digest(hasher.finalize().as_bytes()).to_string())
}
