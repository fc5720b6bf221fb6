//! Moves visitors and props among a space's colliders, in three dimensions or four.
//!
//! `actor` is the [`Physics`] actor, and the only file here that imports the kernel. The rest is plain computation on a
//! [`CollisionWorld`], which the kernel's jobs and other actors use too.

mod actor;
mod backend;
pub(crate) mod collision_world;
mod hyper;
mod move_check;
mod move_step;
mod props;
mod rapier;

pub(crate) use actor::Physics;
pub(crate) use backend::{Collision, Grip, Pusher};
pub(crate) use collision_world::CollisionWorld;
pub(crate) use move_check::limited_distance;
pub use rapier::Navigator;
