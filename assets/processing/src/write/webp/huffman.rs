//! Canonical Huffman codes, and the form in which a lossless WebP file describes them.

use enfilade_messages::maths::PortableMaths;

use super::bits::Bits;

/// The longest code of a pixel's symbol, and of a symbol in a code's description.
const MAX_LENGTH: u8 = 15;
const MAX_DESCRIPTION_LENGTH: u8 = 7;
/// The order in which the lengths of a description's own code are listed.
const DESCRIPTION_ORDER: [usize; 19] = [17, 18, 0, 1, 2, 3, 4, 5, 16, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];
/// About how many bits a description takes for each symbol that is used.
const BITS_PER_DESCRIBED_SYMBOL: f32 = 3.0;

pub(super) struct Huffman {
    /// Each symbol's bits, in the order of writing, and how many they are.
    codes: Vec<(u16, u8)>,
    /// The only symbol, if there is at most one and it is a byte. It then takes no bits.
    only: Option<u8>,
}

impl Huffman {
    pub(super) fn new(counts: &[u32]) -> Self {
        let mut used = (0..counts.len()).filter(|&symbol| counts[symbol] > 0);
        let first = used.next().unwrap_or(0);
        match u8::try_from(first) {
            Ok(only) if used.next().is_none() => Self { codes: vec![(0, 0); counts.len()], only: Some(only) },
            _ => Self::limited(counts, MAX_LENGTH),
        }
    }

    fn limited(counts: &[u32], max_length: u8) -> Self {
        let lengths = lengths(counts, max_length);
        let mut next = [0_u32; MAX_LENGTH as usize + 2];
        for &length in lengths.iter().filter(|&&length| length > 0) {
            next[usize::from(length) + 1] += 1;
        }
        for length in 1..next.len() {
            next[length] = (next[length - 1] + next[length]) << 1;
        }
        let mut codes = vec![(0, 0); counts.len()];
        for (code, length) in codes.iter_mut().zip(lengths).filter(|(_, length)| *length > 0) {
            let next = &mut next[usize::from(length)];
            *code = ((next.reverse_bits() >> (32 - length)) as u16, length);
            *next += 1;
        }
        Self { codes, only: None }
    }

    #[inline]
    pub(super) fn put(&self, symbol: usize, out: &mut Bits) {
        let (code, length) = self.codes[symbol];
        out.put(code.into(), length.into());
    }

    /// How many bits symbols with these counts take, with about those of the description.
    pub(super) fn cost(&self, counts: &[u32]) -> f32 {
        let used = counts.iter().zip(&self.codes).filter(|(count, _)| **count > 0);
        used.map(|(&count, &(_, length))| count as f32 * f32::from(length) + BITS_PER_DESCRIBED_SYMBOL).sum()
    }

    /// Describes the code, for an alphabet of its first `symbols` symbols.
    pub(super) fn describe(&self, symbols: usize, out: &mut Bits) {
        out.flag(self.only.is_some());
        if let Some(only) = self.only {
            // There is one symbol, and it is given in eight bits.
            out.put(0b10, 2);
            return out.put(only.into(), 8);
        }
        let items = run_length_coded(&self.codes[..symbols]);
        let mut counts = [0; DESCRIPTION_ORDER.len()];
        for item in &items {
            counts[item.symbol] += 1;
        }
        let code = Self::limited(&counts, MAX_DESCRIPTION_LENGTH);
        out.put(DESCRIPTION_ORDER.len() as u32 - 4, 4);
        for symbol in DESCRIPTION_ORDER {
            out.put(code.codes[symbol].1.into(), 3);
        }
        // The lengths of the whole alphabet follow.
        out.flag(false);
        for Item { symbol, extra, extra_bits } in items {
            code.put(symbol, out);
            out.put(extra, extra_bits);
        }
    }
}

/// An estimate of [`Huffman::cost`] that needs no code to be built.
pub(super) fn entropy(counts: &[u32]) -> f32 {
    let log_total = (counts.iter().sum::<u32>() as f32).portable_log2();
    let used = counts.iter().filter(|&&count| count > 0).map(|&count| count as f32);
    used.map(|count| count * (log_total - count.portable_log2()) + BITS_PER_DESCRIBED_SYMBOL).sum()
}

/// The length of each symbol's code. At least two symbols get one, so that the code is complete.
fn lengths(counts: &[u32], max_length: u8) -> Vec<u8> {
    let mut leaves = Vec::from_iter((0..counts.len()).filter(|&symbol| counts[symbol] > 0));
    if let [only] = leaves[..] {
        leaves.push(usize::from(only == 0));
    }
    leaves.sort_unstable_by_key(|&symbol| (counts[symbol], symbol));
    // Rare symbols are counted as more and more common, until the tree is shallow enough.
    let mut least_count = 1;
    loop {
        let depths = depths(leaves.iter().map(|&symbol| counts[symbol].max(least_count).into()).collect());
        if depths.iter().all(|&depth| depth <= max_length) {
            let mut lengths = vec![0; counts.len()];
            for (&symbol, depth) in leaves.iter().zip(depths) {
                lengths[symbol] = depth;
            }
            return lengths;
        }
        least_count *= 2;
    }
}

/// The depth of each leaf in the Huffman tree of some ascending weights.
fn depths(mut weights: Vec<u64>) -> Vec<u8> {
    let leaves = weights.len();
    let mut parents = vec![0; 2 * leaves - 1];
    // Branches are made in ascending order too, so the lightest node is at the front of one of two queues.
    let mut leaf = 0;
    let mut branch = leaves;
    for parent in leaves..parents.len() {
        let mut weight = 0;
        for _ in 0..2 {
            let is_leaf = leaf < leaves && (branch == parent || weights[leaf] <= weights[branch]);
            let front = if is_leaf { &mut leaf } else { &mut branch };
            weight += weights[*front];
            parents[*front] = parent;
            *front += 1;
        }
        weights.push(weight);
    }
    let mut depths = vec![0; parents.len()];
    for node in (0..parents.len() - 1).rev() {
        depths[node] = depths[parents[node]] + 1;
    }
    depths.truncate(leaves);
    depths
}

/// One symbol of a description: a length, or a repeat with its count in the extra bits.
struct Item {
    symbol: usize,
    extra: u32,
    extra_bits: u32,
}

fn run_length_coded(codes: &[(u16, u8)]) -> Vec<Item> {
    let mut items = Vec::new();
    for run in codes.chunk_by(|a, b| a.1 == b.1) {
        let length = usize::from(run[0].1);
        let mut left = run.len() as u32;
        while left > 0 {
            let is_first = left == run.len() as u32;
            let (symbol, least, extra_bits) = match (length, left) {
                (0, 11..) => (18, 11, 7),
                (0, 3..) => (17, 3, 3),
                (_, 3..) if !is_first => (16, 3, 2),
                _ => (length, 1, 0),
            };
            let extra = (left - least).min((1 << extra_bits) - 1);
            items.push(Item { symbol, extra, extra_bits });
            left -= least + extra;
        }
    }
    items
}
