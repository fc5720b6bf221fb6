//! Reads a PLY file's body one value at a time, in any encoding. That is slow, but it copes with rows of any length.

use std::io::{BufRead, BufReader, Read};

use enfilade_messages::{Code, Problem, Result};

use super::header::{Element, Encoding, Scalar};
use crate::format::corrupt;
use crate::source::Blob;

/// No number in a text file has more characters than this.
const MAX_WORD_BYTES: usize = 512;

pub(super) struct RowReader {
    reader: BufReader<Blob>,
    encoding: Encoding,
    /// How many bytes of the file have been read or skipped.
    offset: u64,
}

impl RowReader {
    /// Starts at a row that is `offset` bytes into a file.
    pub(super) fn new(file: &Blob, offset: u64, encoding: Encoding) -> Result<Self> {
        let rest = file.slice(offset, file.size().saturating_sub(offset))?;
        Ok(Self { reader: BufReader::with_capacity(1 << 16, rest), encoding, offset })
    }

    /// Where the next row starts in the file.
    pub(super) fn offset(&self) -> u64 {
        self.offset
    }

    /// Reads one row, and appends its values to `scalars` and its lists to `lists`, as little-endian bytes.
    pub(super) fn read_row(&mut self, element: &Element, scalars: &mut Vec<u8>, lists: &mut Vec<u8>) -> Result<()> {
        let mut unread_lists = element.lists.iter().peekable();
        for position in 0..=element.properties.len() {
            while let Some(list) = unread_lists.next_if(|list| list.position == position) {
                let length = self.copy_value(list.length, lists)?;
                for _ in 0..length as u64 {
                    self.copy_value(list.item, lists)?;
                }
            }
            if let Some((_, scalar)) = element.properties.get(position) {
                self.copy_value(*scalar, scalars)?;
            }
        }
        Ok(())
    }

    fn copy_value(&mut self, scalar: Scalar, out: &mut Vec<u8>) -> Result<f64> {
        let value = if self.encoding == Encoding::Ascii { self.read_word()? } else { self.read_binary(scalar)? };
        scalar.write(value, out);
        Ok(value)
    }

    fn read_binary(&mut self, scalar: Scalar) -> Result<f64> {
        let mut buffer = [0; 8];
        let bytes = &mut buffer[..scalar.size()];
        self.reader.read_exact(bytes).map_err(|_| cut_short())?;
        self.offset += bytes.len() as u64;
        if self.encoding == Encoding::BigEndian {
            bytes.reverse();
        }
        Ok(scalar.read(bytes, 0))
    }

    fn read_word(&mut self) -> Result<f64> {
        let mut word = String::new();
        while let Some(&byte) = self.reader.fill_buf().map_err(|_| cut_short())?.first() {
            if (byte.is_ascii_whitespace() && !word.is_empty()) || word.len() > MAX_WORD_BYTES {
                break;
            }
            self.reader.consume(1);
            self.offset += 1;
            if !byte.is_ascii_whitespace() {
                word.push(byte.into());
            }
        }
        if word.is_empty() {
            return Err(cut_short());
        }
        word.parse().map_err(|_| corrupt(format!("{word:.40} is not a number")))
    }
}

fn cut_short() -> Problem {
    Problem::new(Code::Truncated, "it ends before its rows do; it was cut short")
}
