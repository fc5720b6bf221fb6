//! The elements of a PLY file besides its splats, such as SHARP's camera or the frames of Brush's animations.

use std::fmt;
use std::sync::Arc;

use enfilade_messages::Result;

use super::header::{Element, Encoding, PlyHeader};
use super::row_reader::RowReader;
use crate::source::Blob;

/// One file's elements other than its splats. Their rows are read only when they are copied.
#[derive(Clone)]
pub struct OtherElements {
    file: Blob,
    header: Arc<PlyHeader>,
    /// The names of the elements that the splats are made from.
    used: &'static [&'static str],
}

impl OtherElements {
    pub(super) fn of(file: &Blob, header: PlyHeader, used: &'static [&'static str]) -> Option<Self> {
        let others = Self { file: file.clone(), header: header.into(), used };
        let has_any = others.names().next().is_some();
        has_any.then_some(others)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.header.elements.iter().filter(|element| self.is_other(element)).map(|element| element.name.as_str())
    }

    /// Returns the header lines that declare these elements. In each element, the lists come last.
    pub fn declarations(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for element in self.header.elements.iter().filter(|element| self.is_other(element)) {
            lines.push(format!("element {} {}", element.name, element.count));
            lines.extend(element.properties.iter().map(|(name, scalar)| format!("property {} {name}", scalar.name())));
            lines.extend(element.lists.iter().map(|list| format!("property {} {}", list.type_name(), list.name)));
        }
        lines
    }

    /// Passes each row of these elements to `sink`, as little-endian bytes.
    pub fn copy_rows(&self, mut sink: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let encoding = self.header.encoding;
        let mut reader = RowReader::new(&self.file, self.header.bytes, encoding)?;
        let mut row = Vec::new();
        let mut lists = Vec::new();
        for element in self.header.elements.iter().filter(|element| has_values(element)) {
            let is_other = self.is_other(element);
            // Binary rows of a fixed size can be skipped without reading them.
            if !is_other && encoding != Encoding::Ascii && element.lists.is_empty() {
                reader = RowReader::new(&self.file, reader.offset().saturating_add(element.bytes()), encoding)?;
                continue;
            }
            for _ in 0..element.count {
                row.clear();
                reader.read_row(element, &mut row, &mut lists).map_err(|problem| problem.in_file(self.file.name()))?;
                row.append(&mut lists);
                if is_other {
                    sink(&row)?;
                }
            }
        }
        Ok(())
    }

    fn is_other(&self, element: &Element) -> bool {
        has_values(element) && !self.used.contains(&element.name.as_str())
    }
}

fn has_values(element: &Element) -> bool {
    element.count > 0 && element.properties.len() + element.lists.len() > 0
}

impl PartialEq for OtherElements {
    fn eq(&self, other: &Self) -> bool {
        self.declarations() == other.declarations()
    }
}

impl fmt::Debug for OtherElements {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.names()).finish()
    }
}
