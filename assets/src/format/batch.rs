//! A run of splats at full precision.

use std::ops::Range;

use enfilade_messages::Result;
use enfilade_messages::splat::{Splat, sh_count};
use glam::Vec3;

use crate::limits;

/// A run of splats at full precision, each with the same number of higher harmonics.
#[derive(Clone, Debug, PartialEq)]
pub struct Batch {
    splats: Vec<Splat>,
    sh: Vec<Vec3>,
    sh_degree: u8,
    sh_count: usize,
    /// The values of a PLY file's extra properties, if they are wanted.
    extra: Option<ExtraValues>,
}

/// The bytes of each splat's extra properties. They differ in length where a property is a list.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct ExtraValues {
    bytes: Vec<u8>,
    /// Where each splat's are among the bytes.
    ranges: Vec<Range<usize>>,
}

impl ExtraValues {
    /// Adds the next splat's values, which are whatever `write` appends.
    pub(super) fn push_with(&mut self, write: impl FnOnce(&mut Vec<u8>)) {
        let start = self.bytes.len();
        write(&mut self.bytes);
        self.ranges.push(start..self.bytes.len());
    }
}

impl Batch {
    /// An empty batch for splats with harmonics of this degree.
    pub fn new(sh_degree: u8) -> Self {
        Self { splats: Vec::new(), sh: Vec::new(), sh_degree, sh_count: sh_count(sh_degree), extra: None }
    }

    /// An empty batch with room for `count` splats, or an error if there is not so much memory.
    pub fn with_capacity(sh_degree: u8, count: usize) -> Result<Self> {
        let sh = limits::reserve(count.saturating_mul(sh_count(sh_degree)))?;
        Ok(Self { splats: limits::reserve(count)?, sh, ..Self::new(sh_degree) })
    }

    /// The degree of the harmonics.
    pub fn sh_degree(&self) -> u8 {
        self.sh_degree
    }

    /// An empty batch that also keeps a PLY file's extra properties.
    pub(super) fn keeping_extra(sh_degree: u8) -> Self {
        Self { extra: Some(ExtraValues::default()), ..Self::new(sh_degree) }
    }

    /// Where a decoder puts each splat's extra properties, if they are wanted.
    pub(super) fn extra_mut(&mut self) -> Option<&mut ExtraValues> {
        self.extra.as_mut()
    }

    /// One splat's extra properties.
    #[inline]
    pub fn extra(&self, index: usize) -> &[u8] {
        self.extra.as_ref().map_or(&[], |extra| &extra.bytes[extra.ranges[index].clone()])
    }

    /// Adds a splat, and returns its higher harmonics, all zero, to be filled in.
    pub fn push(&mut self, splat: Splat) -> &mut [Vec3] {
        self.splats.push(splat);
        let start = self.sh.len();
        self.sh.resize(start + self.sh_count, Vec3::ZERO);
        &mut self.sh[start..]
    }

    /// Adds another batch's splats, with as many of their harmonics as this one holds.
    pub fn append(&mut self, other: &Self) {
        let shared = self.sh_count.min(other.sh_count);
        for (splat, sh) in other.iter() {
            self.push(*splat)[..shared].copy_from_slice(&sh[..shared]);
        }
    }

    /// The splats.
    pub fn splats(&self) -> &[Splat] {
        &self.splats
    }

    /// One splat's higher harmonics.
    #[inline]
    pub fn sh(&self, index: usize) -> &[Vec3] {
        &self.sh[index * self.sh_count..][..self.sh_count]
    }

    /// Each splat with its higher harmonics.
    pub fn iter(&self) -> impl Iterator<Item = (&Splat, &[Vec3])> {
        self.splats.iter().enumerate().map(|(index, splat)| (splat, self.sh(index)))
    }

    pub(super) fn clear(&mut self) {
        self.splats.clear();
        self.sh.clear();
        if let Some(extra) = &mut self.extra {
            extra.bytes.clear();
            extra.ranges.clear();
        }
    }

    /// Changes each splat, and its harmonics, in place.
    pub(super) fn edit(&mut self, mut edit: impl FnMut(&mut Splat, &mut [Vec3])) {
        for (index, splat) in self.splats.iter_mut().enumerate() {
            edit(splat, &mut self.sh[index * self.sh_count..][..self.sh_count]);
        }
    }

    /// Drops splats with a non-finite value or no rotation, and normalises the rest.
    pub(crate) fn clean(&mut self) {
        self.retain(|splat, sh| {
            // Squaring also catches values so large that their differences would overflow.
            let magnitudes = [splat.position, splat.scale, splat.dc].map(Vec3::length_squared);
            let is_usable = magnitudes.iter().all(|magnitude| magnitude.is_finite())
                && splat.opacity.is_finite()
                && splat.rotation.length_squared().is_normal()
                && sh.iter().sum::<Vec3>().is_finite();
            if is_usable {
                let rotation = splat.rotation.normalize();
                *splat = Splat { rotation, scale: splat.scale.abs(), opacity: splat.opacity.max(0.0), ..*splat };
            }
            is_usable
        });
    }

    /// Keeps the splats for which `is_kept` returns true, with any changes that it makes to them.
    pub(super) fn retain(&mut self, mut is_kept: impl FnMut(&mut Splat, &mut [Vec3]) -> bool) {
        let mut kept = 0;
        for index in 0..self.splats.len() {
            let harmonics = index * self.sh_count..(index + 1) * self.sh_count;
            if !is_kept(&mut self.splats[index], &mut self.sh[harmonics.clone()]) {
                continue;
            }
            if kept != index {
                self.splats[kept] = self.splats[index];
                self.sh.copy_within(harmonics, kept * self.sh_count);
                if let Some(extra) = &mut self.extra {
                    extra.ranges.swap(kept, index);
                }
            }
            kept += 1;
        }
        self.splats.truncate(kept);
        self.sh.truncate(kept * self.sh_count);
        if let Some(extra) = &mut self.extra {
            extra.ranges.truncate(kept);
        }
    }
}
