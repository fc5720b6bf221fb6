//! Geometry in four dimensions: rotations, solids and slices.
//!
//! +W is called *ana*, and −W *kata*. A 3D space is the slice W = 0 of a 4D one, so anything with a W of zero and no
//! rotation through W behaves exactly as it does in three dimensions.

mod affine;
mod mesh;
mod numbers;
mod polytopes;
mod products;
mod region;
mod rotor;
mod slice4;
mod solid;

pub use numbers::{Angles, Point};
pub use region::Ray;
pub use slice4::Slice4;

#[doc(hidden)]
pub use self::{
    affine::Affine4,
    mesh::{Corner, Hypermesh, Hypershape},
    region::Region,
    rotor::{Plane, Rotor},
    solid::{Gap, Hyperspace, Solid, SolidShape},
};
