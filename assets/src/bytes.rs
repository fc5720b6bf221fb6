//! Reads little-endian numbers at known offsets. Callers have already checked that the bytes are there.

use glam::Vec3;
use half::f16;

pub(crate) fn array<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
    *bytes[at..].first_chunk().expect("the length was checked")
}

pub(crate) fn u16_at(bytes: &[u8], at: usize) -> u16 {
    u16::from_le_bytes(array(bytes, at))
}

pub(crate) fn u32_at(bytes: &[u8], at: usize) -> u32 {
    u32::from_le_bytes(array(bytes, at))
}

pub(crate) fn u64_at(bytes: &[u8], at: usize) -> u64 {
    u64::from_le_bytes(array(bytes, at))
}

pub(crate) fn f16_at(bytes: &[u8], at: usize) -> f32 {
    f16::from_le_bytes(array(bytes, at)).to_f32()
}

pub(crate) fn f32_at(bytes: &[u8], at: usize) -> f32 {
    f32::from_le_bytes(array(bytes, at))
}

pub(crate) fn vec3_at(bytes: &[u8], at: usize) -> Vec3 {
    vec3(|axis| f32_at(bytes, at + 4 * axis))
}

/// Builds a vector by calling `component` with each axis's index.
pub fn vec3(component: impl FnMut(usize) -> f32) -> Vec3 {
    Vec3::from(std::array::from_fn(component))
}
