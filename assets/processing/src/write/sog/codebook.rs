//! Scalar quantisation to the 256 values of a SOG's codebook.
//!
//! Values are binned in even steps, which is what suits an entropy coder. If more than 256 bins are used, the neighbours
//! that lose least are merged, so that only the rare values have wider steps. An entry is the mean of its values, so
//! values that were quantised before, in steps no finer, come back exactly.

/// How many steps either side of zero have bins. A value beyond them falls in the last bin.
pub(super) const REACH_STEPS: usize = 2048;
const ENTRIES: usize = 256;

pub(super) struct Codebook {
    steps_per_unit: f32,
    /// The index of each bin's entry.
    indices: Vec<u8>,
    entries: Vec<f32>,
}

/// Neighbouring bins that share an entry.
#[derive(Clone, Copy, Default)]
struct Cell {
    last_bin: usize,
    /// The count and the sum of the values, each of which may be weighted.
    count: f64,
    sum: f64,
}

impl Cell {
    fn mean(&self) -> f64 {
        self.sum / self.count
    }

    /// The squared error that sharing an entry with `other` adds.
    fn loss_with(&self, other: &Self) -> f64 {
        let gap = self.mean() - other.mean();
        gap * gap * self.count * other.count / (self.count + other.count)
    }
}

impl Codebook {
    /// Fits a codebook to at least one value.
    pub(super) fn fit(values: impl Iterator<Item = f32>, step: f32) -> Self {
        Self::fit_weighted(values, step, |_| 1.0)
    }

    /// Works as [`Self::fit`] does, where `weight_of` says how much an error in a value counts.
    pub(super) fn fit_weighted(values: impl Iterator<Item = f32>, step: f32, weight_of: fn(f64) -> f64) -> Self {
        let mut codebook = Self { steps_per_unit: step.recip(), indices: Vec::new(), entries: Vec::new() };
        let mut cells = Vec::from_iter((0..=2 * REACH_STEPS).map(|last_bin| Cell { last_bin, ..Cell::default() }));
        for value in values {
            let cell = &mut cells[codebook.bin_of(value)];
            cell.count += 1.0;
            cell.sum += f64::from(value);
        }
        cells.retain(|cell| cell.count > 0.0);
        for cell in &mut cells {
            let weight = weight_of(cell.mean());
            cell.count *= weight;
            cell.sum *= weight;
        }
        while cells.len() > ENTRIES {
            let losses = cells.windows(2).map(|pair| pair[0].loss_with(&pair[1])).enumerate();
            let (index, _) = losses.min_by(|a, b| a.1.total_cmp(&b.1)).expect("there are several cells");
            let absorbed = cells.remove(index);
            cells[index].count += absorbed.count;
            cells[index].sum += absorbed.sum;
        }
        for (index, cell) in cells.iter().enumerate() {
            codebook.indices.resize(cell.last_bin + 1, index as u8);
            codebook.entries.push(cell.mean() as f32);
        }
        codebook
    }

    /// The index of the entry for one of the values that the codebook was fitted to.
    #[inline]
    pub(super) fn index_of(&self, value: f32) -> u8 {
        self.indices[self.bin_of(value)]
    }

    /// All 256 entries, ascending, with no more digits than matter. Unused ones repeat the last.
    pub(super) fn listed(&self) -> Vec<f64> {
        let entry = |index: usize| f64::from(self.entries[index.min(self.entries.len() - 1)]);
        (0..ENTRIES).map(|index| (1e4 * entry(index)).round() / 1e4).collect()
    }

    #[inline]
    fn bin_of(&self, value: f32) -> usize {
        ((value * self.steps_per_unit + (REACH_STEPS as f32 + 0.5)) as usize).min(2 * REACH_STEPS)
    }
}
