//! Draws Enfilade's splat clouds, with wgpu.
//!
//! A [`Renderer`] keeps clouds on the GPU and draws a [`Frame`] into a texture or a [`Picture`]. The
//! [`reference`](mod@reference) module says, plainly and on the CPU, what that picture should be. [`Frame::seen_by`]
//! makes the frame that a visitor sees in a snapshot, doors and all, and [`reference::draw`] gives it as colour and depth
//! arrays with no GPU. A host with a wgpu device of its own passes that to [`Gpu::of_host`].
//!
//! This crate knows nothing of actors, tokio, physics or files, and starts no thread.

mod camera;
mod frame;
mod gpu;
mod picture;
pub mod reference;
mod renderer;
mod resolve;
mod sight;
mod splat;
mod stage;

pub use camera::{Camera, Eyes};
pub use frame::{Doorway, Frame, Instance, Reveal};
pub use gpu::Gpu;
pub use picture::Picture;
pub use renderer::{Memory, Renderer};
