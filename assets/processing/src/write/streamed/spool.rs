//! Bytes that are put aside to be read again: the first in memory, and the rest in a temporary file.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use enfilade_messages::{Code, Problem, Result};

const MAX_IN_MEMORY_BYTES: u64 = 32 << 20;

pub(super) struct Spool {
    memory: Vec<u8>,
    /// The file has no name, so nothing is left behind however the process ends.
    file: Option<File>,
    preferred_folder: Option<PathBuf>,
    len: u64,
}

impl Spool {
    /// The file goes in `preferred_folder` if it can, since the system's temporary folder is often in memory.
    pub(super) fn new(preferred_folder: Option<&Path>) -> Self {
        Self { memory: Vec::new(), file: None, preferred_folder: preferred_folder.map(Path::to_owned), len: 0 }
    }

    /// Puts some bytes aside, and returns what [`Self::read`] finds them by.
    pub(super) fn append(&mut self, bytes: &[u8]) -> Result<Range<u64>> {
        let range = self.len..self.len + bytes.len() as u64;
        // A browser has no temporary files.
        if range.end <= MAX_IN_MEMORY_BYTES || cfg!(target_family = "wasm") {
            self.memory.extend_from_slice(bytes);
        } else {
            self.spill(bytes).map_err(failed)?;
        }
        self.len = range.end;
        Ok(range)
    }

    fn spill(&mut self, bytes: &[u8]) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            empty => {
                let in_folder = |folder| std::fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder));
                let preferred = self.preferred_folder.as_ref().and_then(|folder| in_folder(folder).ok());
                empty.insert(preferred.map_or_else(tempfile::tempfile, Ok)?)
            }
        };
        file.seek(SeekFrom::End(0))?;
        file.write_all(bytes)
    }

    pub(super) fn read(&mut self, range: Range<u64>) -> Result<Vec<u8>> {
        let (Some(file), Some(offset)) = (&mut self.file, range.start.checked_sub(self.memory.len() as u64)) else {
            return Ok(self.memory[range.start as usize..range.end as usize].to_vec());
        };
        let mut bytes = vec![0; (range.end - range.start) as usize];
        file.seek(SeekFrom::Start(offset)).and_then(|_| file.read_exact(&mut bytes)).map_err(failed)?;
        Ok(bytes)
    }
}

fn failed(error: io::Error) -> Problem {
    Problem::new(Code::Unwritable, format!("a temporary file, which so large a capture needs, has failed: {error}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_come_back_from_memory_and_from_the_file() {
        let mut spool = Spool::new(None);
        let blocks = [(1, 20 << 20), (2, 20 << 20), (3, 5), (4, 1 << 20)].map(|(byte, len)| vec![byte; len]);
        let mut ranges = Vec::new();
        for block in &blocks {
            ranges.push(spool.append(block).unwrap());
            for (range, block) in ranges.iter().zip(&blocks).rev() {
                assert!(spool.read(range.clone()).unwrap() == *block);
            }
        }
        assert_eq!(spool.memory.len(), 20 << 20);
    }
}
