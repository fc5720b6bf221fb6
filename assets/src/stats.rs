//! Statistics that are robust to outliers.

/// The value that `fraction` of `values` lie below, or zero if there are none. Reorders them.
pub fn quantile(values: &mut [f32], fraction: f32) -> f32 {
    let Some(last) = values.len().checked_sub(1) else { return 0.0 };
    *values.select_nth_unstable_by((last as f32 * fraction).round() as usize, f32::total_cmp).1
}
