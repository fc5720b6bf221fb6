//! Parses the text header of a PLY file.

use enfilade_messages::{Code, Problem, Result};

use crate::bytes::{array, f16_at, f32_at, u16_at, u32_at};
use crate::format::corrupt;
use crate::source::Blob;

const MAX_HEADER_BYTES: u64 = 1 << 20;
const MAX_PROPERTIES: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Encoding {
    Ascii,
    LittleEndian,
    BigEndian,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scalar {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    F16,
    F32,
    F64,
}

impl Scalar {
    fn named(name: &str) -> Option<Self> {
        Some(match name {
            "char" | "int8" => Self::I8,
            "uchar" | "uint8" => Self::U8,
            "short" | "int16" => Self::I16,
            "ushort" | "uint16" => Self::U16,
            "int" | "int32" => Self::I32,
            "uint" | "uint32" => Self::U32,
            "half" | "float16" => Self::F16,
            "float" | "float32" => Self::F32,
            "double" | "float64" => Self::F64,
            _ => return None,
        })
    }

    /// Returns the type's name in the original PLY specification. That has no 16-bit float, so `F16` is named `float`.
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::I8 => "char",
            Self::U8 => "uchar",
            Self::I16 => "short",
            Self::U16 => "ushort",
            Self::I32 => "int",
            Self::U32 => "uint",
            Self::F16 | Self::F32 => "float",
            Self::F64 => "double",
        }
    }

    /// Returns the type that values are written as, which is the one that [`Self::name`] gives.
    pub(super) fn as_written(self) -> Self {
        if self == Self::F16 { Self::F32 } else { self }
    }

    /// Reads a little-endian value. An `f64` holds every type exactly.
    #[inline]
    pub(super) fn read(self, bytes: &[u8], at: usize) -> f64 {
        match self {
            Self::I8 => bytes[at].cast_signed().into(),
            Self::U8 => bytes[at].into(),
            Self::I16 => u16_at(bytes, at).cast_signed().into(),
            Self::U16 => u16_at(bytes, at).into(),
            Self::I32 => u32_at(bytes, at).cast_signed().into(),
            Self::U32 => u32_at(bytes, at).into(),
            Self::F16 => f16_at(bytes, at).into(),
            Self::F32 => f32_at(bytes, at).into(),
            Self::F64 => f64::from_le_bytes(array(bytes, at)),
        }
    }

    /// Appends a value in little-endian form, [as it is written](Self::as_written).
    pub(super) fn write(self, value: f64, out: &mut Vec<u8>) {
        match self {
            Self::F16 | Self::F32 => out.extend((value as f32).to_le_bytes()),
            Self::F64 => out.extend(value.to_le_bytes()),
            integer => out.extend(&(value as i64).to_le_bytes()[..integer.size()]),
        }
    }

    pub(super) fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 | Self::F16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::F64 => 8,
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct Element {
    pub name: String,
    pub count: u64,
    /// The properties that are not lists.
    pub properties: Vec<(String, Scalar)>,
    pub lists: Vec<List>,
}

/// A property whose length varies from row to row, such as the photos that OpenMVS saw a point in.
#[derive(Clone)]
pub(super) struct List {
    pub name: String,
    /// How many of the element's other properties come before it.
    pub position: usize,
    pub length: Scalar,
    pub item: Scalar,
}

impl List {
    /// Its type, as a header gives it.
    pub(super) fn type_name(&self) -> String {
        format!("list {} {}", self.length.name(), self.item.name())
    }
}

impl Element {
    /// The size of all its rows in a binary file.
    pub(super) fn bytes(&self) -> u64 {
        self.count.saturating_mul(self.properties.iter().map(|(_, scalar)| scalar.size() as u64).sum())
    }
}

pub(super) struct PlyHeader {
    pub encoding: Encoding,
    pub comments: Vec<String>,
    /// Its `comment` and `obj_info` lines, byte for byte, since their encoding is unknown.
    pub free_lines: Vec<Vec<u8>>,
    pub elements: Vec<Element>,
    /// The header's length, which is where the body starts.
    pub bytes: u64,
}

impl PlyHeader {
    pub(super) fn read(file: &Blob) -> Result<Self> {
        let too_large = |what: String| Err(Problem::new(Code::TooLarge, format!("its header has over {what}")));
        let head = file.head(MAX_HEADER_BYTES + 1)?;
        let mut header = Self {
            encoding: Encoding::Ascii,
            comments: Vec::new(),
            free_lines: Vec::new(),
            elements: Vec::new(),
            bytes: 0,
        };
        for (number, line) in (1..).zip(head.split_inclusive(|&byte| byte == b'\n')) {
            header.bytes += line.len() as u64;
            match String::from_utf8_lossy(line).trim() {
                _ if header.bytes > MAX_HEADER_BYTES => return too_large(format!("{} MiB", MAX_HEADER_BYTES >> 20)),
                "end_header" => return Ok(header),
                _ if number == 1 || !line.ends_with(b"\n") => {}
                text => {
                    let not_understood =
                        || corrupt(format!("line {number} of its header is not understood: {text:.60}"));
                    header.add(text).ok_or_else(not_understood)?;
                    if matches!(text.split_whitespace().next(), Some("comment" | "obj_info")) {
                        header.free_lines.push(line.trim_ascii().to_vec());
                    }
                }
            }
            if header
                .elements
                .last()
                .is_some_and(|element| element.properties.len() + element.lists.len() > MAX_PROPERTIES)
            {
                return too_large(format!("{MAX_PROPERTIES} properties in one element"));
            }
        }
        Err(Problem::new(Code::Truncated, "its header has no end_header line; it was cut short"))
    }

    fn add(&mut self, line: &str) -> Option<()> {
        match line.split_whitespace().collect::<Vec<_>>().as_slice() {
            [] | ["obj_info", ..] => {}
            ["comment", words @ ..] => self.comments.push(words.join(" ")),
            ["format", "ascii", _] => self.encoding = Encoding::Ascii,
            ["format", "binary_little_endian", _] => self.encoding = Encoding::LittleEndian,
            ["format", "binary_big_endian", _] => self.encoding = Encoding::BigEndian,
            ["element", name, count] => {
                self.elements.push(Element {
                    name: (*name).to_owned(),
                    count: count.parse().ok()?,
                    ..Element::default()
                });
            }
            ["property", "list", length, item, name] => {
                let Element { properties, lists, .. } = self.elements.last_mut()?;
                let length = Scalar::named(length)?;
                let item = Scalar::named(item)?;
                lists.push(List { name: (*name).to_owned(), position: properties.len(), length, item });
            }
            ["property", scalar, name] => {
                self.elements.last_mut()?.properties.push(((*name).to_owned(), Scalar::named(scalar)?));
            }
            _ => return None,
        }
        Some(())
    }

    pub(super) fn element(&self, name: &str) -> Option<&Element> {
        self.elements.iter().find(|element| element.name == name)
    }
}
