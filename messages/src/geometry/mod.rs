//! Poses, transforms and boxes. Positions are `f64`, so that survey coordinates keep their precision.

mod bounds;
mod pose;
mod transform;
mod written;

pub use bounds::Bounds;
pub use pose::Pose;
pub use transform::{Scale, Transform};

#[doc(hidden)]
pub use self::{pose::yaw_of, transform::Axis};

/// How far from the origin anything may be put, in metres: past the Earth's diameter, for survey coordinates.
#[doc(hidden)]
pub const FARTHEST: f64 = 1e8;
