//! A named run of bytes that many threads can read at once.

use std::io::{self, Read, Seek, SeekFrom};
use std::sync::Arc;

use enfilade_messages::{Code, Problem, Result};

use crate::limits;

/// Bytes that can be read at any offset.
pub trait ReadAt: Send + Sync {
    /// Fills `buffer` from `offset` on.
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()>;
}

impl ReadAt for Vec<u8> {
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.get(offset as usize..).unwrap_or_default().read_exact(buffer)
    }
}

/// A file, or a part of one. Clones share the bytes, and each has its own position as a reader.
#[derive(Clone)]
pub struct Blob {
    name: Arc<str>,
    bytes: Arc<dyn ReadAt>,
    start: u64,
    size: u64,
    stored: u64,
    position: u64,
    is_part: bool,
}

impl Blob {
    /// The first `size` of `bytes`, under the name that errors will give.
    pub fn new(name: &str, bytes: impl ReadAt + 'static, size: u64) -> Self {
        Self { name: name.into(), bytes: Arc::new(bytes), start: 0, size, stored: size, position: 0, is_part: false }
    }

    /// Bytes in memory.
    pub fn from_vec(name: &str, bytes: Vec<u8>) -> Self {
        let size = bytes.len() as u64;
        Self::new(name, bytes, size)
    }

    /// The blob's URL.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The blob's length in bytes.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// How many bytes the blob took on disk, before any archive was unpacked. Expansion is measured against this, so
    /// that nesting archives gains a compression bomb nothing.
    #[doc(hidden)]
    pub fn stored(&self) -> u64 {
        self.stored
    }

    /// Whether the blob is a [slice](Self::slice) of the file that it is named after.
    #[doc(hidden)]
    pub fn is_part(&self) -> bool {
        self.is_part
    }

    /// This blob as an entry that took `stored` bytes of an archive.
    #[doc(hidden)]
    pub fn into_entry(self, name: &str, stored: u64) -> Self {
        Self { name: name.into(), stored, ..self }
    }

    /// A part of the blob, or an error if the file ends too soon.
    #[doc(hidden)]
    pub fn slice(&self, offset: u64, size: u64) -> Result<Self> {
        let end = offset.saturating_add(size);
        if end > self.size {
            let message = format!(
                "it ends after {} bytes, but its contents need {end}; it was cut short, or a count in it is wrong",
                self.size
            );
            return Err(Problem::new(Code::Truncated, message).in_file(&self.name));
        }
        Ok(Self {
            start: self.start + offset,
            size,
            stored: self.stored.min(size),
            position: 0,
            is_part: true,
            ..self.clone()
        })
    }

    /// Reads a part of the blob.
    #[doc(hidden)]
    pub fn read_range(&self, offset: u64, size: u64) -> Result<Vec<u8>> {
        self.slice(offset, size)?.read_all()
    }

    /// Reads up to `size` bytes from the blob's start.
    #[doc(hidden)]
    pub fn head(&self, size: u64) -> Result<Vec<u8>> {
        self.read_range(0, size.min(self.size))
    }

    /// Reads the whole blob.
    pub fn read_all(&self) -> Result<Vec<u8>> {
        let mut buffer = limits::reserve(self.size as usize)?;
        buffer.resize(self.size as usize, 0);
        match self.bytes.read_at(self.start, &mut buffer) {
            Ok(()) => Ok(buffer),
            Err(error) => Err(Problem::new(Code::Unreadable, error.to_string()).in_file(&self.name)),
        }
    }
}

impl ReadAt for Blob {
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        Self { position: offset, ..self.clone() }.read_exact(buffer)
    }
}

impl Read for Blob {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.size.saturating_sub(self.position).min(buffer.len() as u64) as usize;
        if count > 0 {
            self.bytes.read_at(self.start + self.position, &mut buffer[..count])?;
            self.position += count as u64;
        }
        Ok(count)
    }
}

impl Seek for Blob {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::End(offset) => self.size.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
