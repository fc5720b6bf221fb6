//! `.ksplat`: sections of fixed-size records, whose positions may be relative to bucket centres.

use std::ops::Range;

use enfilade_messages::Result;
use enfilade_messages::splat::{Splat, sh_count};
use glam::Vec3;

use super::{Batch, Capture, Header, Rows, corrupt, quat_wxyz, ready, unit_byte};
use crate::bytes::{f16_at, f32_at, u16_at, u32_at, vec3, vec3_at};
use crate::limits;
use crate::source::Blob;

const HEADER_BYTES: u64 = 4096;
const SECTION_HEADER_BYTES: u64 = 1024;

/// Whether a file starts with the version, a compression level, and the zeros that pad a header.
pub(super) fn resembles(head: &[u8]) -> bool {
    head.len() >= 48
        && head.starts_with(&[0, 1, 0, 0])
        && u16_at(head, 20) <= 2
        && head[44..].iter().take(64).all(|&byte| byte == 0)
}

pub(super) fn open(file: &Blob) -> Result<Capture> {
    let head = file.read_range(0, HEADER_BYTES)?;
    let or = |value: f32, default| if value == 0.0 { default } else { value };
    let coding =
        Coding { level: u16_at(&head, 20), sh_range: [or(f32_at(&head, 36), -1.5), or(f32_at(&head, 40), 1.5)] };
    let table = file.read_range(HEADER_BYTES, u64::from(u32_at(&head, 4)) * SECTION_HEADER_BYTES)?;

    let mut offset = HEADER_BYTES + table.len() as u64;
    let mut take = |size: u64| file.slice(offset, size).inspect(|_| offset += size);
    let sections: Vec<Section> = table
        .chunks_exact(SECTION_HEADER_BYTES as usize)
        .map(|header| Section::read(header, coding, &mut take))
        .collect::<Result<_>>()?;

    let count = limits::splat_count(sections.iter().map(|section| section.count as u64).sum())?;
    let degree = sections.iter().map(|section| section.sh_degree).max().unwrap_or(0);
    Ok(Capture::new(Header::new("ksplat", count, degree), sections.into_iter().map(ready).collect()))
}

#[derive(Clone, Copy)]
struct Coding {
    level: u16,
    sh_range: [f32; 2],
}

impl Coding {
    /// The size of each geometry value, and of each harmonic.
    fn value_bytes(self) -> (usize, usize) {
        [(4, 4), (2, 2), (2, 1)][usize::from(self.level)]
    }

    fn record_bytes(self, sh_degree: u8) -> usize {
        let (value, harmonic) = self.value_bytes();
        10 * value + 4 + 3 * sh_count(sh_degree) * harmonic
    }

    /// The value of `size` bytes at this index.
    fn value(self, bytes: &[u8], size: usize, index: usize) -> f32 {
        let [least, most] = self.sh_range;
        match size {
            4 => f32_at(bytes, 4 * index),
            2 => f16_at(bytes, 2 * index),
            _ => least + unit_byte(bytes[index]) * (most - least),
        }
    }
}

struct Section {
    coding: Coding,
    count: usize,
    sh_degree: u8,
    records: Blob,
    /// Each bucket's centre, and the row at which it ends.
    buckets: Vec<(Vec3, u64)>,
    /// The code for a bucket's centre, and the size of one step from it.
    zero: f32,
    step: f32,
}

impl Section {
    fn read(header: &[u8], coding: Coding, take: &mut impl FnMut(u64) -> Result<Blob>) -> Result<Self> {
        let field = |at| u64::from(u32_at(header, at));
        let count = field(0);
        let capacity = field(4);
        let bucket_size = field(8);
        let full = field(32);
        let sh_degree = u8::try_from(u16_at(header, 40)).ok().filter(|&degree| degree <= 3);
        let sh_degree = sh_degree.ok_or_else(|| corrupt("a section has harmonics of an impossible degree"))?;
        if count > capacity {
            return Err(corrupt(format!("a section has a count of {count} splats, but room for {capacity}")));
        }
        let partial_sizes = take(4 * field(36))?.read_all()?;
        let centres = take(12 * field(12))?.read_all()?;
        let records = take(capacity * coding.record_bytes(sh_degree) as u64)?;

        let partial_sizes = partial_sizes.chunks_exact(4).map(|size| u64::from(u32_at(size, 0)));
        let ends = (0..full).map(|_| bucket_size).chain(partial_sizes).scan(0, |end, size| {
            *end += size;
            Some(*end)
        });
        let buckets: Vec<_> = centres.chunks_exact(12).map(|centre| vec3_at(centre, 0)).zip(ends).collect();
        if coding.level > 0 && buckets.last().map_or(0, |&(_, end)| end) < count {
            return Err(corrupt("a section has more splats than its buckets hold"));
        }
        let zero = if field(24) == 0 { 32767.0 } else { field(24) as f32 };
        let step = f32_at(header, 16) / (2.0 * zero);
        Ok(Self { coding, count: count as usize, sh_degree, records, buckets, zero, step })
    }

    fn position(&self, row: usize, record: &[u8]) -> Vec3 {
        if self.coding.level == 0 {
            return vec3_at(record, 0);
        }
        let (centre, _) = self.buckets[self.buckets.partition_point(|&(_, end)| end <= row as u64)];
        centre + vec3(|axis| (f32::from(u16_at(record, 2 * axis)) - self.zero) * self.step)
    }
}

impl Rows for Section {
    fn len(&self) -> usize {
        self.count
    }

    fn decode(&self, rows: Range<usize>, batch: &mut Batch) -> Result<()> {
        let size = self.coding.record_bytes(self.sh_degree);
        let (value_size, harmonic_size) = self.coding.value_bytes();
        let bytes = self.records.read_range((rows.start * size) as u64, (rows.len() * size) as u64)?;
        for (row, record) in rows.zip(bytes.chunks_exact(size)) {
            let value = |index| self.coding.value(record, value_size, index);
            let (rgba, harmonics) = record[10 * value_size..].split_at(4);
            let sh = batch.push(Splat {
                position: self.position(row, record),
                scale: vec3(|axis| value(3 + axis)),
                rotation: quat_wxyz([6, 7, 8, 9].map(value)),
                opacity: unit_byte(rgba[3]),
                dc: Splat::dc_of(vec3(|channel| unit_byte(rgba[channel]))),
            });
            // The harmonics are stored band by band, and channel by channel within a band.
            for band in 1..=self.sh_degree {
                let first = sh_count(band - 1);
                let end = sh_count(band);
                for (k, coefficient) in sh[first..end].iter_mut().enumerate() {
                    let index = |channel| 3 * first + channel * (end - first) + k;
                    *coefficient = vec3(|channel| self.coding.value(harmonics, harmonic_size, index(channel)));
                }
            }
        }
        Ok(())
    }
}
