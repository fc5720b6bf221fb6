//! Buffer views that meshoptimizer has compressed.

#[cfg(feature = "compressed-models")]
mod decode;

use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Extensions<T: Default> {
    #[serde(rename = "EXT_meshopt_compression", alias = "KHR_meshopt_compression")]
    pub meshopt: Option<T>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct BufferRole {
    /// Whether the buffer is only for readers that cannot decompress, and so may have no data.
    pub fallback: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct CompressedView {
    pub buffer: usize,
    byte_offset: u64,
    byte_length: u64,
    byte_stride: u16,
    count: u32,
    mode: String,
    filter: Option<String>,
}

impl CompressedView {
    /// Returns the view's size in bytes once it is decompressed.
    pub(super) fn bytes(&self) -> u64 {
        u64::from(self.count) * u64::from(self.byte_stride)
    }

    #[cfg(not(feature = "compressed-models"))]
    pub(super) fn decompress(&self, _: &[crate::source::Blob]) -> enfilade_messages::Result<crate::source::Blob> {
        Err(crate::missing_feature("meshopt data", "compressed-models"))
    }
}
