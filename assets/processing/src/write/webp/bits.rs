//! Writes bits in WebP's order, from the low end of each byte.

#[derive(Default)]
pub(super) struct Bits {
    bytes: Vec<u8>,
    /// The bits that follow `bytes`, of which there are fewer than 32.
    pending: u64,
    pending_count: u32,
}

impl Bits {
    /// Appends a value that fits in `count` bits, at most 32.
    #[inline]
    pub(super) fn put(&mut self, value: u32, count: u32) {
        self.pending |= u64::from(value) << self.pending_count;
        self.pending_count += count;
        if self.pending_count >= 32 {
            self.bytes.extend((self.pending as u32).to_le_bytes());
            self.pending >>= 32;
            self.pending_count -= 32;
        }
    }

    pub(super) fn flag(&mut self, is_set: bool) {
        self.put(is_set.into(), 1);
    }

    pub(super) fn append(&mut self, other: &Self) {
        for word in other.bytes.as_chunks().0 {
            self.put(u32::from_le_bytes(*word), 32);
        }
        self.put(other.pending as u32, other.pending_count);
    }

    /// The bytes, the last of which is filled up with zeros.
    pub(super) fn into_bytes(mut self) -> Vec<u8> {
        self.bytes.extend(&self.pending.to_le_bytes()[..self.pending_count.div_ceil(8) as usize]);
        self.bytes
    }
}
