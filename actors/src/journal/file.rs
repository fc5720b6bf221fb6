//! The log's layout: eight magic bytes, then blocks. A block is a 32-bit little-endian length and a checksummed zstd
//! frame of CBOR. The first holds the header, and each later one an array of records.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::path::Path;

use ciborium::Value;
use enfilade_messages::log::{Header, LOG_FORMAT, Record};
use enfilade_messages::{Code, Problem, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub(super) const MAGIC: &[u8; 8] = b"ENFLOG\r\n";
/// The most that a block may hold, packed or not.
const MAX_BLOCK_BYTES: u64 = 256 << 20;

pub(super) fn write_block(file: &mut File, contents: &impl Serialize) -> io::Result<()> {
    let mut plain = Vec::new();
    ciborium::into_writer(contents, &mut plain).map_err(io::Error::other)?;
    if plain.len() as u64 > MAX_BLOCK_BYTES {
        return Err(io::Error::other("one block's messages take over 256 MiB"));
    }
    let mut compressor = zstd::bulk::Compressor::new(zstd::DEFAULT_COMPRESSION_LEVEL)?;
    compressor.include_checksum(true)?;
    let frame = compressor.compress(&plain)?;
    file.write_all(&[&(frame.len() as u32).to_le_bytes(), frame.as_slice()].concat())
}

/// Reads a log's records, up to its last whole block.
pub struct LogReader {
    /// What it was recorded with.
    pub header: Header,
    name: String,
    file: BufReader<File>,
    block: std::vec::IntoIter<Record<Value>>,
}

impl LogReader {
    /// Opens a log, and reads its header.
    pub fn open(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let bad = |message: &str| Problem::new(Code::BadLog, message).in_file(&name);
        let file =
            File::open(path).map_err(|error| Problem::new(Code::Unreadable, error.to_string()).in_file(&name))?;
        let (mut file, mut magic) = (BufReader::new(file), [0; MAGIC.len()]);
        if file.read_exact(&mut magic).is_err() || magic != *MAGIC {
            return Err(bad("it is not an Enfilade log; make one with --record"));
        }
        let header: Option<Header> = read_block(&mut file).map_err(|problem| problem.in_file(&name))?;
        match header.ok_or_else(|| bad("it was cut short before the end of its header"))? {
            header if header.format > LOG_FORMAT => Err(bad("it was recorded by a newer Enfilade; upgrade to read it")),
            header => Ok(Self { header, name, file, block: Vec::new().into_iter() }),
        }
    }
}

impl Iterator for LogReader {
    type Item = Result<Record<Value>>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.block.len() == 0 {
            match read_block::<Vec<_>>(&mut self.file).transpose()? {
                Ok(records) => self.block = records.into_iter(),
                Err(problem) => return Some(Err(problem.in_file(&self.name))),
            }
        }
        self.block.next().map(Ok)
    }
}

/// The next block; none if the file ends before it does.
fn read_block<T: DeserializeOwned>(file: &mut impl Read) -> Result<Option<T>> {
    let damaged = |error: &dyn std::fmt::Display| Problem::new(Code::BadLog, format!("a block is damaged: {error}"));
    let (mut length, mut frame) = ([0; 4], Vec::new());
    if file.read_exact(&mut length).is_err() {
        return Ok(None);
    }
    let length = u64::from(u32::from_le_bytes(length));
    if length > MAX_BLOCK_BYTES {
        return Err(damaged(&"its length is impossible"));
    }
    if (file.take(length).read_to_end(&mut frame).map_err(|error| damaged(&error))? as u64) < length {
        return Ok(None);
    }
    let mut plain = Vec::new();
    zstd::Decoder::new(frame.as_slice())
        .and_then(|decoder| decoder.take(MAX_BLOCK_BYTES).read_to_end(&mut plain))
        .map_err(|error| damaged(&error))?;
    ciborium::from_reader(plain.as_slice()).map(Some).map_err(|error| damaged(&error))
}
