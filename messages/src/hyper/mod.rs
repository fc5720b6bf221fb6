//! The fourth dimension: its rotations, its solids, and how they are cut.
//!
//! +W is called *ana*, and −W *kata*. A space of three dimensions is the slice W = 0 of one of four, so whatever here
//! has a W of zero and no turn through it is just what it was in three.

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
    solid::{Contour, Gap, Hyperspace, Solid},
};
