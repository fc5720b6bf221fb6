//! SPZ: six columns of quantised values, in one gzip stream (versions 1 to 3) or a zstd frame each (version 4).

use std::f32::consts::SQRT_2;
use std::io::{self, BufReader, Read};
use std::ops::Range;

use enfilade_messages::maths::PortableMaths;
use enfilade_messages::splat::{Filter, Splat, sh_count, smallest_three};
use enfilade_messages::{Code, Problem, Result};
use flate2::bufread::MultiGzDecoder;
use glam::{DMat3, DVec3, Quat, Vec3};
use rayon::prelude::*;

use super::{Batch, Capture, Header, Rows, corrupt, ready, unit_byte, unsupported};
use crate::bytes::{f16_at, u32_at, u64_at, vec3};
use crate::hints::Hints;
use crate::limits;
use crate::source::Blob;

pub const MAGIC: &[u8; 4] = b"NGSP";
pub const ANTIALIASED: u8 = 0x01;
/// SPZ scales colour by this, where other formats use the degree-0 basis function.
pub const COLOUR_SCALE: f32 = 0.15;
pub const HAS_EXTENSIONS: u8 = 0x02;
/// Spark's level-of-detail tree, in which every level is present at once.
const HAS_TREE: u8 = 0x80;
pub const FRAME_EXTENSION: u32 = 0xADBE_0003;
const MAX_EXTENSION_BYTES: u64 = 16 << 20;

pub(super) fn open(file: &Blob) -> Result<Capture> {
    let spz = Spz::read(file)?;
    Ok(Capture::new(spz.header(), vec![ready(spz)]))
}

pub(super) struct Spz {
    layout: Layout,
    /// Position, opacity, colour, scale, rotation, harmonics and, in a tree, child counts and first children.
    columns: Vec<Vec<u8>>,
    extensions: Vec<u8>,
}

#[derive(Clone, Copy)]
struct Layout {
    version: u32,
    count: usize,
    sh_degree: u8,
    fractional_bits: u8,
    flags: u8,
}

impl Layout {
    fn parse(head: &[u8], stored: u64) -> Result<Self> {
        if !head.starts_with(MAGIC) {
            let message = "it is a gzip file that does not hold an SPZ capture; unpack it first";
            return Err(Problem::new(Code::NotACapture, message));
        }
        let version = u32_at(head, 4);
        if !(1..=4).contains(&version) {
            return Err(unsupported(format!("it is SPZ version {version}, and versions 1 to 4 are read")));
        }
        let count = limits::splat_count(u32_at(head, 8).into())?;
        let layout = Self { version, count, sh_degree: head[12], fractional_bits: head[13], flags: head[14] };
        if layout.sh_degree > 4 || layout.fractional_bits > 31 {
            return Err(corrupt("its header has an impossible degree of harmonics or number of fractional bits"));
        }
        limits::expansion(stored, layout.column_sizes().iter().sum())?;
        Ok(layout)
    }

    fn column_sizes(&self) -> Vec<u64> {
        let position = if self.version == 1 { 6 } else { 9 };
        let rotation = if self.version < 3 { 3 } else { 4 };
        let tree: &[usize] = if self.flags & HAS_TREE == 0 { &[] } else { &[2, 4] };
        let widths = [position, 1, 3, 3, rotation, 3 * sh_count(self.sh_degree)];
        widths.iter().chain(tree).map(|&width| width as u64 * self.count as u64).collect()
    }
}

impl Spz {
    pub(super) fn read(file: &Blob) -> Result<Self> {
        let buffered = BufReader::with_capacity(1 << 16, file.clone());
        if file.head(4)? != MAGIC {
            Self::read_one_stream(MultiGzDecoder::new(buffered), file.stored())
        } else if u32_at(&file.read_range(0, 16)?, 4) < 4 {
            // A server or a browser has already taken the gzip layer off.
            Self::read_one_stream(buffered, file.stored())
        } else {
            Self::read_frames(file)
        }
    }

    fn read_one_stream(mut stream: impl Read, stored: u64) -> Result<Self> {
        let layout = Layout::parse(&column(&mut stream, 16)?, stored)?;
        let columns = layout.column_sizes().into_iter().map(|size| column(&mut stream, size)).collect::<Result<_>>()?;
        // Reading to the end also verifies the checksum.
        let mut extensions = Vec::new();
        if stream.take(MAX_EXTENSION_BYTES).read_to_end(&mut extensions).map_err(damaged)? as u64 == MAX_EXTENSION_BYTES
        {
            return Err(Problem::new(Code::Bomb, "it goes on expanding after its last splat, like a compression bomb"));
        }
        Ok(Self { layout, columns, extensions })
    }

    fn read_frames(file: &Blob) -> Result<Self> {
        let head = file.read_range(0, 32)?;
        let layout = Layout::parse(&head, file.stored())?;
        let table_at = u64::from(u32_at(&head, 16));
        let table = file.read_range(table_at, 16 * u64::from(head[15]))?;
        let extensions = file.read_range(32, table_at.saturating_sub(32))?;

        let mut entries = table.chunks_exact(16);
        let mut offset = table_at + table.len() as u64;
        let mut frames = Vec::new();
        for size in layout.column_sizes() {
            // An empty column has no frame.
            let entry = if size == 0 { Some(&[0; 16][..]) } else { entries.next() };
            let entry = entry.filter(|entry| u64_at(entry, 8) == size);
            let packed = u64_at(entry.ok_or_else(|| corrupt("its streams do not match its count of splats"))?, 0);
            frames.push((file.slice(offset, packed)?, size));
            offset += packed;
        }
        let unpack = |(frame, size)| column(&mut zstd::Decoder::new(frame).map_err(damaged)?, size);
        Ok(Self { layout, columns: frames.into_par_iter().map(unpack).collect::<Result<_>>()?, extensions })
    }

    pub(super) fn header(&self) -> Header {
        Header {
            filter: if self.layout.flags & ANTIALIASED == 0 { Filter::Classic } else { Filter::Antialiased },
            hints: self.declared_axes().map_or(Hints::of_format(DVec3::Y), Hints::of_axes),
            ..Header::new("spz", (0..self.len()).filter(|&row| self.is_leaf(row)).count(), self.layout.sh_degree)
        }
    }

    /// How many bytes of memory the decompressed file holds.
    pub(super) fn bytes(&self) -> u64 {
        self.columns.iter().chain([&self.extensions]).map(|bytes| bytes.len() as u64).sum()
    }

    /// The axes that the `SPZ_ADOBE_coordinate_system` extension names.
    fn declared_axes(&self) -> Option<DMat3> {
        let mut records = (self.layout.flags & HAS_EXTENSIONS != 0).then_some(self.extensions.as_slice())?;
        loop {
            let (head, rest) = records.split_at_checked(8)?;
            let (payload, rest) = rest.split_at_checked(u32_at(head, 4) as usize)?;
            if u32_at(head, 0) == FRAME_EXTENSION && payload.len() >= 4 {
                return coordinate_system(u32_at(payload, 0));
            }
            records = rest;
        }
    }

    fn is_leaf(&self, row: usize) -> bool {
        self.columns.get(6).is_none_or(|children| children[2 * row..][..2] == [0, 0])
    }

    fn position(&self, row: usize) -> Vec3 {
        let bytes = &self.columns[0];
        if self.layout.version == 1 {
            return vec3(|axis| f16_at(bytes, 6 * row + 2 * axis));
        }
        let fixed = |at: usize| i32::from_le_bytes([0, bytes[at], bytes[at + 1], bytes[at + 2]]) >> 8;
        vec3(|axis| fixed(9 * row + 3 * axis) as f32) / (1_u32 << self.layout.fractional_bits) as f32
    }

    fn rotation(&self, row: usize) -> Quat {
        let bytes = &self.columns[4];
        if self.layout.version < 3 {
            let xyz = std::array::from_fn(|axis| f32::from(bytes[3 * row + axis]) / 127.5 - 1.0);
            return Quat::from_array(smallest_three::join(3, xyz));
        }
        let word = u32_at(bytes, 4 * row);
        let signed = |bits: u32| (bits & 511) as f32 / (511.0 * SQRT_2) * if bits & 512 == 0 { 1.0 } else { -1.0 };
        Quat::from_array(smallest_three::join((word >> 30) as usize, [word >> 20, word >> 10, word].map(signed)))
    }
}

impl Rows for Spz {
    fn len(&self) -> usize {
        self.layout.count
    }

    fn decode(&self, rows: Range<usize>, batch: &mut Batch) -> Result<()> {
        let [_, opacity, colour, scale, _, harmonics, ..] = self.columns.as_slice() else {
            unreachable!("a layout has six columns or more");
        };
        let scales: [f32; 256] = std::array::from_fn(|byte| (byte as f32 / 16.0 - 10.0).portable_exp());
        let full_opacity = if self.layout.flags & HAS_TREE == 0 { 1.0 } else { 2.0 };
        let sh_bytes = 3 * sh_count(self.layout.sh_degree);
        for row in rows.filter(|&row| self.is_leaf(row)) {
            let sh = batch.push(Splat {
                position: self.position(row),
                scale: vec3(|axis| scales[usize::from(scale[3 * row + axis])]),
                rotation: self.rotation(row),
                opacity: unit_byte(opacity[row]) * full_opacity,
                dc: vec3(|channel| (unit_byte(colour[3 * row + channel]) - 0.5) / COLOUR_SCALE),
            });
            for (coefficient, rgb) in sh.iter_mut().zip(harmonics[row * sh_bytes..][..sh_bytes].chunks_exact(3)) {
                *coefficient = vec3(|channel| (f32::from(rgb[channel]) - 128.0) / 128.0);
            }
        }
        Ok(())
    }
}

/// The directions of X, Y and Z in one of SPZ's sixteen coordinate systems, in a frame that is right, up and back.
pub fn coordinate_system(number: u32) -> Option<DMat3> {
    const SYSTEMS: [&[u8; 3]; 16] = [
        b"LDB", b"RDB", b"LUB", b"RUB", b"LDF", b"RDF", b"LUF", b"RUF", b"LFD", b"RFD", b"LFU", b"RFU", b"LBD", b"RBD",
        b"LBU", b"RBU",
    ];
    let letters = SYSTEMS.get(number.checked_sub(1)? as usize)?;
    let [x, y, z] = letters.map(|letter| match letter {
        b'R' => DVec3::X,
        b'L' => DVec3::NEG_X,
        b'U' => DVec3::Y,
        b'D' => DVec3::NEG_Y,
        b'B' => DVec3::Z,
        _ => DVec3::NEG_Z,
    });
    Some(DMat3::from_cols(x, y, z))
}

/// The next `size` bytes of a stream.
fn column(stream: &mut impl Read, size: u64) -> Result<Vec<u8>> {
    let mut bytes = limits::reserve(size as usize)?;
    if stream.take(size).read_to_end(&mut bytes).map_err(damaged)? as u64 == size {
        Ok(bytes)
    } else {
        Err(damaged(io::ErrorKind::UnexpectedEof.into()))
    }
}

fn damaged(error: io::Error) -> Problem {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => {
            Problem::new(Code::Truncated, "it ends before its last splat; it was cut short, or its count is wrong")
        }
        _ => corrupt(format!("its compressed data is damaged: {error}")),
    }
}
