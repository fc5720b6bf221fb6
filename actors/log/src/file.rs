//! The log's file format: this creates a log's file, and encodes and reads its header and its blocks.
//!
//! A log is eight magic bytes, then blocks. A block is a 32-bit little-endian length and a checksummed zstd frame of
//! CBOR. The first block holds the header, and each later one an array of records.

use std::fmt::Display;
use std::fs::{File, TryLockError};
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use enfilade_core::journal::StoredBlock;
use enfilade_messages::log::{Cbor, Header, LOG_FORMAT, Record};
use enfilade_messages::{Code, Problem, Result};
use serde::Deserialize;

const MAGIC: &[u8; 8] = b"ENFLOG\r\n";
/// The most bytes that a block may have, compressed or not.
const MAX_BLOCK_BYTES: u64 = 256 << 20;
#[cfg(windows)]
const FILE_SHARE_READ: u32 = 1;
#[cfg(windows)]
const FILE_SHARE_DELETE: u32 = 4;
/// The error with which Windows refuses to open a file that another process does not share.
const ERROR_SHARING_VIOLATION: i32 = 32;

/// The bytes that a log begins with.
pub fn head(header: &Header) -> io::Result<Vec<u8>> {
    Ok([MAGIC.as_slice(), &compress(Cbor::of(header))?].concat())
}

/// Creates a log's file. This overwrites an older log, but refuses any other file, in case the path was a mistake.
pub fn create(path: &Path) -> io::Result<File> {
    let mut start = Vec::new();
    if path.is_file() {
        File::open(path)?.take(MAGIC.len() as u64).read_to_end(&mut start)?;
    }
    if !MAGIC.starts_with(&start) {
        return Err(io::Error::other("a file that is not a log has that name; choose another"));
    }
    // The system would let an administrator write to it.
    if path.metadata().is_ok_and(|old| old.is_file() && old.permissions().readonly()) {
        return Err(io::Error::other("it is read-only"));
    }
    // The file is truncated only once it is locked, so that another run's log is not destroyed.
    let taken = || io::Error::other("another run is recording to it; choose another name");
    let mut options = File::options();
    options.write(true).create(true).truncate(false);
    // On Windows a lock would also keep out whoever reads the log meanwhile, so only writers are kept out.
    #[cfg(windows)]
    std::os::windows::fs::OpenOptionsExt::share_mode(&mut options, FILE_SHARE_READ | FILE_SHARE_DELETE);
    let file = match options.open(path) {
        Err(error) if cfg!(windows) && error.raw_os_error() == Some(ERROR_SHARING_VIOLATION) => return Err(taken()),
        opened => opened?,
    };
    if file.metadata()?.is_file() {
        if cfg!(unix) && matches!(file.try_lock(), Err(TryLockError::WouldBlock)) {
            return Err(taken());
        }
        file.set_len(0)?;
    }
    Ok(file)
}

/// Encodes and compresses records as one block.
pub fn block(records: &[Record]) -> io::Result<Vec<u8>> {
    compress(Cbor::of_records(records))
}

fn compress(Cbor(plain): Cbor) -> io::Result<Vec<u8>> {
    if plain.len() as u64 > MAX_BLOCK_BYTES {
        return Err(io::Error::other("one block's messages take over 256 MiB"));
    }
    let mut compressor = zstd::bulk::Compressor::new(zstd::DEFAULT_COMPRESSION_LEVEL)?;
    compressor.include_checksum(true)?;
    let frame = compressor.compress(&plain)?;
    Ok([&(frame.len() as u32).to_le_bytes(), frame.as_slice()].concat())
}

/// Reads the header of a log, and returns it with the byte offset of the first block of records.
pub(super) fn read_header(path: &Path) -> Result<(Header, u64)> {
    let bad = |message: &str| Problem::new(Code::BadLog, message).in_file(path.display());
    let mut blocks = Blocks::open(path, 0)?;
    let mut magic = [0; MAGIC.len()];
    if blocks.file.read_exact(&mut magic).is_err() || magic != *MAGIC {
        return Err(bad("it is not an Enfilade log; make one with --record"));
    }
    blocks.offset = MAGIC.len() as u64;
    let damaged = |why: &dyn Display| bad(&format!("its header is damaged: {why}"));
    // The header is read untyped at first, so that a newer format is reported as such, and not as damage.
    let header = blocks.read(Cbor::tree).map_err(|why| damaged(&why))?;
    let header = header.ok_or_else(|| bad("it was cut short before the end of its header"))?;
    if header.deserialized().is_ok_and(|Version { format }| format > LOG_FORMAT) {
        return Err(bad("it was recorded by a newer Enfilade; upgrade to read it"));
    }
    let header = header.deserialized().map_err(|why| damaged(&why))?;
    Ok((header, blocks.offset))
}

/// The only field that the header of a later format is sure to have.
#[derive(Deserialize)]
struct Version {
    format: u32,
}

/// Reads blocks of records, each with its offset in the file.
pub(super) struct Blocks {
    name: String,
    file: BufReader<File>,
    offset: u64,
    /// The tick of the last record read, for error messages. It is `None` once the end or an error has been reached.
    tick: Option<u64>,
}

impl Blocks {
    pub(super) fn open(path: &Path, offset: u64) -> Result<Self> {
        let name = path.display().to_string();
        let seek = |mut file: File| file.seek(SeekFrom::Start(offset)).map(|_| file);
        let file = File::open(path).and_then(seek);
        let file = file.map_err(|error| Problem::new(Code::Unreadable, error.to_string()).in_file(&name))?;
        Ok(Self { name, file: BufReader::new(file), offset, tick: Some(0) })
    }

    /// Reads and decodes the next block. Returns `None` if the file ends before the block does.
    fn read<T>(&mut self, decode: fn(&Cbor) -> Result<T>) -> io::Result<Option<T>> {
        let mut length = [0; 4];
        let mut frame = Vec::new();
        let mut plain = Vec::new();
        if self.file.read_exact(&mut length).is_err() {
            return Ok(None);
        }
        let length = u64::from(u32::from_le_bytes(length));
        if length > MAX_BLOCK_BYTES {
            return Err(io::Error::other("a block's length is impossible"));
        }
        let bytes_read = (&mut self.file).take(length).read_to_end(&mut frame)? as u64;
        if bytes_read < length {
            // If the frame is complete although the file ended early, the length is damaged and nothing was cut off.
            let is_whole = zstd::zstd_safe::find_frame_compressed_size(&frame).is_ok();
            return if is_whole { Err(io::Error::other("a block's length is wrong")) } else { Ok(None) };
        }
        self.offset += 4 + length;
        zstd::Decoder::new(frame.as_slice())?.take(MAX_BLOCK_BYTES).read_to_end(&mut plain)?;
        decode(&Cbor(plain)).map(Some).map_err(|problem| io::Error::other(problem.message))
    }
}

impl Iterator for Blocks {
    type Item = Result<StoredBlock>;

    fn next(&mut self) -> Option<Self::Item> {
        let tick = self.tick.take()?;
        let offset = self.offset;
        Some(match self.read(Cbor::records).transpose()? {
            Ok(records) => {
                self.tick = Some(records.last().map_or(tick, Record::tick));
                Ok(StoredBlock { offset, records })
            }
            Err(why) => {
                Err(Problem::new(Code::BadLog, format!("it is damaged after tick {tick}: {why}")).in_file(&self.name))
            }
        })
    }
}
