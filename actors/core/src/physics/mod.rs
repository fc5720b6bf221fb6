//! Moves visitors and props among a space's colliders, in three dimensions or four.
//!
//! This is plain computation on a [`CollisionWorld`], and knows nothing of actors. The
//! [`physics` actor](crate::physics_actor), other actors and the kernel's jobs all use it.

mod backend;
mod collision_world;
mod hyper;
mod move_check;
mod move_step;
mod props;
mod rapier;

pub(crate) use backend::{Collision, Grip, Pusher};
pub(crate) use collision_world::CollisionWorld;
pub(crate) use move_check::{check_move, limited_distance};
pub use rapier::Navigator;
