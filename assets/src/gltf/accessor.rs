//! A typed array inside a glTF buffer.

use std::ops::Range;

use enfilade_messages::{Code, Problem, Result};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{Gltf, item};
use crate::bytes::{f32_at, u16_at, u32_at};
use crate::format::corrupt;
use crate::source::Blob;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Definition {
    buffer_view: Option<usize>,
    byte_offset: u64,
    component_type: u32,
    normalized: bool,
    count: u32,
    #[serde(rename = "type")]
    shape: String,
    sparse: Option<IgnoredAny>,
}

type ReadComponent = fn(&[u8]) -> f64;

/// An array whose bytes are known to be there.
pub(crate) struct Accessor {
    bytes: Blob,
    count: usize,
    stride: usize,
    components: usize,
    component_bytes: usize,
    read: ReadComponent,
    /// For normalised integers, the value that stands for 1.
    one: Option<f64>,
}

impl Gltf {
    pub(crate) fn accessor(&self, index: usize) -> Result<Accessor> {
        let definition = item(&self.document.accessors, index, "accessor")?;
        let (Some(view), None) = (definition.buffer_view, &definition.sparse) else {
            return Err(Problem::new(Code::Unsupported, format!("accessor {index} is sparse or has no data")));
        };
        let (component_bytes, one, read): (usize, f64, ReadComponent) = match definition.component_type {
            5120 => (1, 127.0, |bytes| bytes[0].cast_signed().into()),
            5121 => (1, 255.0, |bytes| bytes[0].into()),
            5122 => (2, 32767.0, |bytes| u16_at(bytes, 0).cast_signed().into()),
            5123 => (2, 65535.0, |bytes| u16_at(bytes, 0).into()),
            5125 => (4, 1.0, |bytes| u32_at(bytes, 0).into()),
            5126 => (4, 1.0, |bytes| f32_at(bytes, 0).into()),
            other => return Err(corrupt(format!("accessor {index} has the unknown component type {other}"))),
        };
        let shape = ["SCALAR", "VEC2", "VEC3", "VEC4"].iter().position(|&shape| shape == definition.shape);
        let components = 1 + shape.ok_or_else(|| corrupt(format!("accessor {index} is not a scalar or a vector")))?;
        let size = components * component_bytes;
        let stride =
            item(&self.document.buffer_views, view, "buffer view")?.byte_stride.map_or(size, usize::from).max(size);
        let count = definition.count as usize;
        let span = count.checked_sub(1).map_or(0, |last| last as u64 * stride as u64 + size as u64);
        let bytes = self.view(view)?.slice(definition.byte_offset, span)?;
        Ok(Accessor {
            bytes,
            count,
            stride,
            components,
            component_bytes,
            read,
            one: definition.normalized.then_some(one),
        })
    }
}

impl Accessor {
    pub(crate) fn len(&self) -> usize {
        self.count
    }

    /// The first `N` components of some elements. Components that it lacks are 1.
    pub(crate) fn read<const N: usize>(&self, elements: Range<usize>) -> Result<Vec<[f64; N]>> {
        if elements.end > self.count {
            return Err(corrupt("a primitive's attributes differ in length"));
        }
        let end = ((elements.end * self.stride) as u64).min(self.bytes.size());
        let start = ((elements.start * self.stride) as u64).min(end);
        let component = |element: &[u8], index: usize| {
            if index >= self.components {
                return 1.0;
            }
            let value = (self.read)(&element[index * self.component_bytes..]);
            self.one.map_or(value, |one| (value / one).max(-1.0))
        };
        let bytes = self.bytes.read_range(start, end - start)?;
        Ok(bytes.chunks(self.stride).map(|element| std::array::from_fn(|index| component(element, index))).collect())
    }
}
