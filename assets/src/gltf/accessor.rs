//! Reads glTF accessors, which are typed arrays inside a buffer.

use std::ops::Range;

use enfilade_messages::Result;
use serde::Deserialize;

use super::{Gltf, item};
use crate::bytes::{f32_at, u16_at, u32_at};
use crate::format::corrupt;
use crate::limits;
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
    sparse: Option<Sparse>,
}

/// Elements that differ from those of the view, or from zero.
#[derive(Deserialize)]
struct Sparse {
    count: u32,
    indices: SparseView,
    values: SparseView,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SparseView {
    buffer_view: usize,
    byte_offset: u64,
    component_type: u32,
}

type ReadComponent = fn(&[u8]) -> f64;

/// An accessor whose byte range has been checked against its buffer.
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
        let mut accessor = self.dense(index, definition)?;
        // A sparse accessor is read as a dense one, whose listed elements are then overwritten in a copy.
        let Some(Sparse { count, indices, values }) = &definition.sparse else { return Ok(accessor) };
        let &SparseView { buffer_view, byte_offset, component_type } = indices;
        let buffer_view = Some(buffer_view);
        let shape = "SCALAR".to_owned();
        let sparse_indices =
            Definition { buffer_view, byte_offset, component_type, count: *count, shape, ..Definition::default() };
        let size = accessor.components * accessor.component_bytes;
        let values = self.view(values.buffer_view)?.read_range(values.byte_offset, u64::from(*count) * size as u64)?;
        let mut bytes = accessor.bytes.read_all()?;
        for ([element_index], value) in self.dense(index, &sparse_indices)?.all()?.into_iter().zip(values.chunks(size))
        {
            let element =
                bytes.get_mut(element_index as usize * accessor.stride..).and_then(|rest| rest.get_mut(..size));
            element
                .ok_or_else(|| corrupt(format!("accessor {index} changes an element that it lacks")))?
                .copy_from_slice(value);
        }
        accessor.bytes = Blob::from_vec(&self.name, bytes);
        Ok(accessor)
    }

    /// Returns the divisor that normalises an accessor's values, which is 1 if they are not normalised.
    pub(super) fn normalisation_divisor(&self, index: usize) -> Result<f64> {
        let Definition { component_type, normalized, shape, .. } = item(&self.document.accessors, index, "accessor")?;
        let empty = Definition {
            component_type: *component_type,
            normalized: *normalized,
            shape: shape.clone(),
            ..Definition::default()
        };
        Ok(self.dense(index, &empty)?.one.unwrap_or(1.0))
    }

    fn dense(&self, index: usize, definition: &Definition) -> Result<Accessor> {
        let (component_bytes, one, read): (usize, f64, ReadComponent) = match definition.component_type {
            5120 => (1, 127.0, |bytes| bytes[0].cast_signed().into()),
            5121 => (1, 255.0, |bytes| bytes[0].into()),
            5122 => (2, 32767.0, |bytes| u16_at(bytes, 0).cast_signed().into()),
            5123 => (2, 65535.0, |bytes| u16_at(bytes, 0).into()),
            5125 => (4, 1.0, |bytes| u32_at(bytes, 0).into()),
            5126 => (4, 1.0, |bytes| f32_at(bytes, 0).into()),
            other => return Err(corrupt(format!("accessor {index} has the unknown component type {other}"))),
        };
        let components = match definition.shape.as_str() {
            "SCALAR" => 1,
            "VEC2" => 2,
            "VEC3" => 3,
            "VEC4" => 4,
            "MAT4" => 16,
            _ => return Err(corrupt(format!("accessor {index} is not a scalar, a vector or a 4 × 4 matrix"))),
        };
        let size = components * component_bytes;
        let view =
            definition.buffer_view.map(|view| item(&self.document.buffer_views, view, "buffer view")).transpose()?;
        let stride = view.and_then(|view| view.byte_stride).map_or(size, usize::from).max(size);
        let count = definition.count as usize;
        let span = count.checked_sub(1).map_or(0, |last| last as u64 * stride as u64 + size as u64);
        let bytes = match definition.buffer_view {
            Some(view) => self.view(view)?.slice(definition.byte_offset, span)?,
            None => limits::expansion(0, span)
                .and_then(|()| limits::zeroed(span as usize))
                .map(|zeros| Blob::from_vec(&self.name, zeros))?,
        };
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

    /// The first `N` components of every element.
    pub(crate) fn all<const N: usize>(&self) -> Result<Vec<[f64; N]>> {
        self.read(0..self.count)
    }

    /// Reads the first `N` components of some elements. Missing components are 1.
    pub(crate) fn read<const N: usize>(&self, elements: Range<usize>) -> Result<Vec<[f64; N]>> {
        if elements.end > self.count {
            return Err(corrupt("a primitive's attributes differ in length"));
        }
        limits::decoded(elements.len() as u64 * size_of::<[f64; N]>() as u64)?;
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
