//! The file of a download that is under way. Its bytes are hashed as they arrive, so that whatever is damaged on the
//! disk afterwards can be told from what the server sent.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use blake3::Hasher;
use enfilade_assets::source::Watcher;
use enfilade_messages::Result;
use serde::{Deserialize, Serialize};

use super::entry::unwritable;

/// A prefix is recorded each time that a download has grown by a sixteenth, or by the nearer of these two sizes. A
/// process that is killed loses no more than that.
const MIN_STEP_BYTES: u64 = 8 << 10;
const MAX_STEP_BYTES: u64 = 4 << 20;
/// This many prefixes keep an entry's metadata within one page.
const MAX_PREFIXES: usize = 32;
/// While a file is hashed, the watcher is told of each run of this many bytes.
const BYTES_PER_HEARTBEAT: u64 = 16 << 20;

/// The first bytes of a download, as they were received.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Prefix {
    length: u64,
    hash: String,
}

/// An unfinished download, open for appending.
pub(super) struct Part {
    file: File,
    /// The hash of all that has been appended.
    hasher: Hasher,
    /// The points that the download can be resumed from, shortest first.
    prefixes: Vec<Prefix>,
}

impl Part {
    /// Makes an empty part, in place of any that is there.
    pub(super) fn create(path: &Path) -> io::Result<Self> {
        _ = fs::remove_file(path);
        Ok(Self { file: File::create(path)?, hasher: Hasher::new(), prefixes: Vec::new() })
    }

    /// Opens a part, and cuts it down to the longest of the `recorded` prefixes that it still has. Returns `None` if
    /// the file cannot be used.
    pub(super) fn reopen(path: &Path, recorded: &[Prefix], watcher: Watcher<'_>) -> Result<Option<Self>> {
        let Ok(mut file) = File::options().read(true).write(true).open(path) else { return Ok(None) };
        let mut hasher = Hasher::new();
        let mut prefixes = Vec::new();
        for prefix in recorded {
            let mut longer = hasher.clone();
            hash_into(&mut longer, (&file).take(prefix.length.saturating_sub(hasher.count())), watcher)?;
            if longer.finalize().to_string() != prefix.hash {
                break;
            }
            hasher = longer;
            prefixes.push(prefix.clone());
        }
        let cut = file.set_len(hasher.count()).and_then(|()| file.seek(SeekFrom::Start(hasher.count())));
        Ok(cut.ok().map(|_| Self { file, hasher, prefixes }))
    }

    pub(super) fn length(&self) -> u64 {
        self.hasher.count()
    }

    /// The hash of the bytes that were received, whatever is on the disk.
    pub(super) fn hash(&self) -> String {
        self.hasher.finalize().to_string()
    }

    pub(super) fn prefixes(&self) -> &[Prefix] {
        &self.prefixes
    }

    /// Appends bytes. Each time that this records a prefix, `save` is given all the prefixes.
    pub(super) fn append(&mut self, mut bytes: &[u8], mut save: impl FnMut(&[Prefix]) -> Result<()>) -> Result<()> {
        while !bytes.is_empty() {
            let recorded_bytes = self.recorded_bytes();
            let next_prefix_bytes = recorded_bytes + (recorded_bytes / 16).clamp(MIN_STEP_BYTES, MAX_STEP_BYTES);
            let room = (next_prefix_bytes - self.length()) as usize;
            // A prefix is recorded only once more follows it, since a server refuses a range that is empty.
            if room == 0 {
                self.record_prefix();
                save(&self.prefixes)?;
                continue;
            }
            let (head, rest) = bytes.split_at(room.min(bytes.len()));
            self.file.write_all(head).map_err(unwritable)?;
            self.hasher.update(head);
            bytes = rest;
        }
        Ok(())
    }

    /// Records all that has been appended as a prefix.
    pub(super) fn record_prefix(&mut self) {
        if self.length() > self.recorded_bytes() {
            self.prefixes.push(Prefix { length: self.length(), hash: self.hash() });
        }
        if self.prefixes.len() > MAX_PREFIXES {
            // The prefix whose neighbours are nearest to each other is the one that is missed least.
            let gap_without = |&index: &usize| self.prefixes[index + 1].length - self.prefixes[index - 1].length;
            let index = (1..MAX_PREFIXES).min_by_key(gap_without).expect("the range is not empty");
            self.prefixes.remove(index);
        }
    }

    fn recorded_bytes(&self) -> u64 {
        self.prefixes.last().map_or(0, |prefix| prefix.length)
    }
}

/// Hashes a file. Returns `None` if it cannot be opened.
pub(super) fn hash_of_file(path: &Path, watcher: Watcher<'_>) -> Result<Option<String>> {
    let Ok(file) = File::open(path) else { return Ok(None) };
    let mut hasher = Hasher::new();
    hash_into(&mut hasher, file, watcher)?;
    Ok(Some(hasher.finalize().to_string()))
}

/// Hashes as much as can be read. Only the `watcher` can fail this: an error of the disk gives a hash that matches
/// nothing, like any other damage.
fn hash_into(hasher: &mut Hasher, mut source: impl Read, watcher: Watcher<'_>) -> Result<()> {
    loop {
        let start = hasher.count();
        let is_read = hasher.update_reader((&mut source).take(BYTES_PER_HEARTBEAT)).is_ok();
        if !is_read || hasher.count() - start < BYTES_PER_HEARTBEAT {
            return Ok(());
        }
        watcher(hasher.count(), None)?;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_part_keeps_few_prefixes_and_loses_little_before_the_damage() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("part");
        let sent = Vec::from_iter((0..4_000_000_u32).map(|index| (index % 251) as u8));
        let mut part = Part::create(&path).unwrap();
        for chunk in sent.chunks(5000) {
            part.append(chunk, |_| Ok(())).unwrap();
        }
        assert_eq!(part.prefixes().len(), MAX_PREFIXES);

        for damaged_at in [3_999_999, 2_000_000, 400_000, 0] {
            let mut damaged = sent.clone();
            damaged[damaged_at] ^= 1;
            fs::write(&path, damaged).unwrap();
            let mut reopened = Part::reopen(&path, part.prefixes(), &|_, _| Ok(())).unwrap().unwrap();
            let kept = reopened.length() as usize;
            assert!(kept <= damaged_at && damaged_at - kept < sent.len() / 10, "{kept} of {damaged_at}");
            reopened.append(&sent[kept..], |_| Ok(())).unwrap();
            assert!(reopened.hash() == part.hash() && fs::read(&path).unwrap() == sent);
        }
    }
}
