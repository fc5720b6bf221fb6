//! The "smallest three" encoding of a unit quaternion: the index of its largest component, and the other three, each
//! within ±1/√2.
//!
//! Formats differ in the order of the components, so these functions leave that to the caller.

/// The index of the largest component, and the others with the sign that makes it positive.
pub fn split(components: [f32; 4]) -> (usize, [f32; 3]) {
    let largest = glam::Vec4::from(components).abs().max_position();
    let sign = components[largest].signum();
    (largest, std::array::from_fn(|i| components[i + usize::from(i >= largest)] * sign))
}

/// Rebuilds the four components from what [`split`] gave.
pub fn join(largest: usize, [a, b, c]: [f32; 3]) -> [f32; 4] {
    let rest = (1.0 - (a * a + b * b + c * c)).max(0.0).sqrt();
    match largest {
        0 => [rest, a, b, c],
        1 => [a, rest, b, c],
        2 => [a, b, rest, c],
        _ => [a, b, c, rest],
    }
}
