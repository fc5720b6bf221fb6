//! Decompresses a buffer view with meshoptimizer.
//!
//! Its decoders assert what a file must hold, and an assertion in C++ ends the process, so each rule is checked here.

use enfilade_messages::Result;

use super::CompressedView;
use crate::format::corrupt;
use crate::gltf::item;
use crate::source::Blob;

impl CompressedView {
    pub(in crate::gltf) fn decompress(&self, buffers: &[Blob]) -> Result<Blob> {
        let buffer = item(buffers, self.buffer, "buffer")?;
        let compressed_bytes = buffer.read_range(self.byte_offset, self.byte_length)?;
        let count = self.count as usize;
        let bytes = match (self.mode.as_str(), self.byte_stride) {
            _ if count == 0 => Some(Vec::new()),
            ("TRIANGLES", 2) if count.is_multiple_of(3) => {
                index_bytes(meshopt::decode_index_buffer::<u16>(&compressed_bytes, count))
            }
            ("TRIANGLES", 4) if count.is_multiple_of(3) => {
                index_bytes(meshopt::decode_index_buffer::<u32>(&compressed_bytes, count))
            }
            ("INDICES", 2) => index_bytes(meshopt::decode_index_sequence::<u16>(&compressed_bytes, count)),
            ("INDICES", 4) => index_bytes(meshopt::decode_index_sequence::<u32>(&compressed_bytes, count)),
            ("ATTRIBUTES", _) => self.attributes(&compressed_bytes).and_then(|words| self.apply_filter(words)),
            _ => None,
        };
        Ok(Blob::from_vec(buffer.name(), bytes.ok_or_else(|| corrupt("its meshopt data is damaged"))?))
    }

    fn attributes(&self, compressed_bytes: &[u8]) -> Option<Vec<u32>> {
        // The crate takes the stride from a type.
        macro_rules! decode {
            ($($words:literal)*) => {
                match self.byte_stride {
                    $(stride if stride == 4 * $words => {
                        meshopt::decode_vertex_buffer::<[u32; $words]>(compressed_bytes, self.count as usize).ok().map(Vec::into_flattened)
                    })*
                    _ => None,
                }
            };
        }
        decode!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32)
    }

    fn apply_filter(&self, mut words: Vec<u32>) -> Option<Vec<u8>> {
        use bytemuck::cast_slice_mut as cast;
        match (self.filter.as_deref().unwrap_or("NONE"), self.byte_stride) {
            ("NONE", _) => {}
            ("OCTAHEDRAL", 4) => meshopt::decode_filter_oct::<i8>(cast(&mut words)),
            ("OCTAHEDRAL", 8) => meshopt::decode_filter_oct::<i16>(cast(&mut words)),
            ("QUATERNION", 8) => meshopt::decode_filter_quat(cast(&mut words)),
            ("COLOR", 4) => meshopt::decode_filter_color::<i8>(cast(&mut words)),
            ("COLOR", 8) => meshopt::decode_filter_color::<i16>(cast(&mut words)),
            ("EXPONENTIAL", _) => meshopt::decode_filter_exp::<1>(cast(&mut words)),
            _ => return None,
        }
        Some(bytemuck::cast_slice(&words).to_vec())
    }
}

fn index_bytes<T: bytemuck::Pod>(indices: meshopt::Result<Vec<T>>) -> Option<Vec<u8>> {
    Some(bytemuck::cast_slice(&indices.ok()?).to_vec())
}
