//! One element of a PLY file, as little-endian rows of fixed size whatever the file's encoding.

use std::io::{BufRead, BufReader};
use std::ops::Range;

use enfilade_messages::{Code, Problem, Result};
use glam::Vec3;

use super::header::{Element, Encoding, List, PlyHeader, Scalar};
use super::lists;
use super::row_reader::RowReader;
use crate::bytes::f32_at;
use crate::format::{BATCH_SPLATS, corrupt, unsupported};
use crate::limits;
use crate::source::Blob;

/// Where one property lies in a row.
#[derive(Clone, Copy)]
pub(super) struct Column {
    offset: usize,
    /// The type of the value in a row, which for a text file is always `f64`.
    stored: Scalar,
    pub declared: Scalar,
}

impl Column {
    pub(super) fn get_f64(&self, row: &[u8]) -> f64 {
        self.stored.read(row, self.offset)
    }

    #[inline]
    pub(super) fn get(&self, row: &[u8]) -> f32 {
        if self.stored == Scalar::F32 { f32_at(row, self.offset) } else { self.get_f64(row) as f32 }
    }

    /// Appends the value in little-endian form, as the type that [`Scalar::name`] gives.
    pub(super) fn copy(&self, row: &[u8], out: &mut Vec<u8>) {
        self.declared.write(self.get_f64(row), out);
    }

    pub(super) fn is_wider_than_f32(&self) -> bool {
        matches!(self.stored, Scalar::F64 | Scalar::I32 | Scalar::U32)
    }
}

/// Three columns of a row.
pub(super) fn triple(columns: &[Column; 3], row: &[u8]) -> Vec3 {
    Vec3::new(columns[0].get(row), columns[1].get(row), columns[2].get(row))
}

pub(super) struct Table {
    /// The rows that [`Self::read`] reads. Those of a binary file have no lists.
    body: Blob,
    /// The rows as the file has them.
    original: Blob,
    encoding: Encoding,
    count: usize,
    columns: Vec<(String, Column)>,
    element: Element,
    row_bytes: usize,
    /// Where each batch starts among the original rows, if they differ in length. For a text file, also where the last one ends.
    batch_offsets: Vec<u64>,
}

impl Table {
    pub(super) fn open(file: &Blob, ply: &PlyHeader, name: &str) -> Result<Self> {
        let element = ply.element(name).filter(|element| !element.properties.is_empty());
        let element = element.ok_or_else(|| corrupt(format!("it has no {name} element")))?;
        let earlier = || ply.elements.iter().take_while(|element| element.name != name);
        let is_text = ply.encoding == Encoding::Ascii;
        if !is_text && earlier().any(|element| !element.lists.is_empty() && element.count > 0) {
            return Err(unsupported("it has list properties ahead of its vertices, as a mesh does and splats do not"));
        }
        let count = limits::splat_count(element.count)?;

        let is_stripped = !is_text && !element.lists.is_empty();
        let mut row_bytes = 0;
        let mut place = |declared: Scalar| {
            let stored = match (is_text, is_stripped) {
                (true, _) => Scalar::F64,
                (false, true) => declared.as_written(),
                (false, false) => declared,
            };
            let column = Column { offset: row_bytes, stored, declared };
            row_bytes += stored.size();
            column
        };
        let columns = element.properties.iter().map(|(name, scalar)| (name.clone(), place(*scalar))).collect();

        let start =
            if is_text { ply.bytes } else { earlier().map(Element::bytes).fold(ply.bytes, u64::saturating_add) };
        let original = file.slice(start, file.size().saturating_sub(start))?;
        // Text is indexed now and parsed by batch. Binary rows with lists are copied without them, and others read in
        // place.
        let (body, batch_offsets) = if is_text {
            let earlier_rows = earlier().map(|element| element.count).fold(0, u64::saturating_add);
            (original.clone(), index_lines(&original, earlier_rows, count)?)
        } else if is_stripped {
            lists::strip_binary(&original, element, ply.encoding)?
        } else {
            (file.slice(start, element.bytes())?, Vec::new())
        };
        let element = element.clone();
        Ok(Self { body, original, encoding: ply.encoding, count, columns, element, row_bytes, batch_offsets })
    }

    /// Returns the element's list properties.
    pub(super) fn lists(&self) -> &[List] {
        &self.element.lists
    }

    /// Reads the lists of one batch of rows, as little-endian bytes for each row.
    pub(super) fn read_lists(&self, rows: Range<usize>) -> Result<Vec<Vec<u8>>> {
        if self.lists().is_empty() || rows.is_empty() {
            return Ok(Vec::new());
        }
        let mut reader = RowReader::new(&self.original, self.batch_offsets[rows.start / BATCH_SPLATS], self.encoding)?;
        let mut scalars = Vec::new();
        let read = |_| {
            let mut lists = Vec::new();
            scalars.clear();
            reader.read_row(&self.element, &mut scalars, &mut lists).map(|()| lists)
        };
        rows.map(read).collect()
    }

    pub(super) fn len(&self) -> usize {
        self.count
    }

    pub(super) fn is_text(&self) -> bool {
        self.encoding == Encoding::Ascii
    }

    /// The column of this name. CloudCompare puts `scalar_` before every name that it does not know.
    pub(super) fn find(&self, name: &str) -> Option<Column> {
        let exact = self.columns.iter().find(|(known, _)| known == name);
        let prefixed = || self.columns.iter().find(|(known, _)| known.strip_prefix("scalar_") == Some(name));
        exact.or_else(prefixed).map(|&(_, column)| column)
    }

    /// Each column with its name, in the file's order.
    pub(super) fn columns(&self) -> &[(String, Column)] {
        &self.columns
    }

    /// Reads every `ushort` as a 16-bit float, which PLY has no standard name for.
    pub(super) fn take_ushorts_as_halves(&mut self) {
        for (_, column) in self.columns.iter_mut().filter(|(_, column)| column.stored == Scalar::U16) {
            column.stored = Scalar::F16;
            column.declared = Scalar::F16;
        }
    }

    /// All of these columns, or an error that names the first one missing.
    pub(super) fn require<const N: usize>(&self, names: [&str; N]) -> Result<[Column; N]> {
        match names.iter().find(|name| self.find(name).is_none()) {
            Some(missing) => Err(corrupt(format!("it has no {missing} property"))),
            None => Ok(names.map(|name| self.find(name).expect("none is missing"))),
        }
    }

    /// Splits the bytes from [`Self::read`] into rows.
    pub(super) fn rows<'a>(&self, bytes: &'a [u8]) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        bytes.chunks_exact(self.row_bytes)
    }

    /// Reads rows. In a text file, they must be one whole batch.
    pub(super) fn read(&self, rows: Range<usize>) -> Result<Vec<u8>> {
        if self.is_text() && !rows.is_empty() {
            return self.parse_batch(rows.start / BATCH_SPLATS);
        }
        let mut bytes =
            self.body.read_range((rows.start * self.row_bytes) as u64, (rows.len() * self.row_bytes) as u64)?;
        if self.encoding == Encoding::BigEndian && self.lists().is_empty() {
            for row in bytes.chunks_exact_mut(self.row_bytes) {
                for (_, column) in &self.columns {
                    row[column.offset..][..column.stored.size()].reverse();
                }
            }
        }
        Ok(bytes)
    }

    fn parse_batch(&self, batch: usize) -> Result<Vec<u8>> {
        let start = self.batch_offsets[batch];
        let end = self.batch_offsets[batch + 1];
        let text = self.body.read_range(start, end - start)?;
        let text = String::from_utf8_lossy(&text);
        let mut bytes = Vec::new();
        for (row, line) in (batch * BATCH_SPLATS + 1..).zip(text.lines().filter(|line| !line.trim_ascii().is_empty())) {
            let mut found = 0;
            for word in lists::strip_text(line, self.lists()) {
                let value: f64 = word.parse().map_err(|_| corrupt(format!("row {row}: {word:.40} is not a number")))?;
                bytes.extend(value.to_le_bytes());
                found += 1;
            }
            if found != self.columns.len() {
                return Err(corrupt(format!(
                    "row {row} has {found} values, and the header lists {}",
                    self.columns.len()
                )));
            }
        }
        Ok(bytes)
    }
}

/// Where each batch of `count` lines starts, after `skip` others, and where the last ends. Blank lines do not count.
fn index_lines(body: &Blob, skip: u64, count: usize) -> Result<Vec<u64>> {
    let mut reader = BufReader::with_capacity(1 << 18, body.clone());
    let mut offsets = Vec::new();
    let mut offset = 0;
    let mut seen = 0_u64;
    let mut line_has_text = false;
    let wanted = skip.saturating_add(count as u64);
    let mut line_start = 0;
    loop {
        let buffer = reader.fill_buf().map_err(|error| Problem::new(Code::Unreadable, error.to_string()))?;
        if buffer.is_empty() {
            break;
        }
        for &byte in buffer {
            offset += 1;
            if byte == b'\n' {
                line_start = offset;
                line_has_text = false;
                if seen == wanted {
                    offsets.push(offset);
                    return Ok(offsets);
                }
            } else if !line_has_text && !byte.is_ascii_whitespace() {
                if seen.checked_sub(skip).is_some_and(|row| row % BATCH_SPLATS as u64 == 0) {
                    offsets.push(line_start);
                }
                seen += 1;
                line_has_text = true;
            }
        }
        let used = buffer.len();
        reader.consume(used);
    }
    if seen < wanted {
        let message = format!("it has {seen} rows, but its header counts {wanted}; it was cut short");
        return Err(Problem::new(Code::Truncated, message));
    }
    offsets.push(offset);
    Ok(offsets)
}
