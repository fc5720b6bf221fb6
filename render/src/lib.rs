//! Draws Enfilade's captures and objects, with wgpu or on the CPU.
//!
//! [`Frame::seen_by`] makes the frame that a visitor sees in a snapshot, with its doors, objects and people.
//! A [`Renderer`] draws it into a
//! wgpu texture, on the device or, if that is a software one, on the CPU; a host with a device of its own passes that to
//! [`Gpu::of_host`]. A [`CpuRenderer`] draws it into memory with no driver at all. Both choose levels of detail within
//! the frame's budget, which a [`Governor`] can set so as to hold a frame rate.
//!
//! The [`reference`](mod@reference) module says, plainly and slowly, what the picture should be, and gives depth too.
//!
//! This crate knows nothing of actors, tokio, physics or files. Only the CPU back end starts threads.

mod avatar;
mod camera;
mod cpu;
mod cpu_renderer;
mod cut;
mod fixture;
mod frame;
mod furnish;
mod governor;
mod gpu;
mod hyper;
mod mesh;
mod pick;
mod picture;
mod projection;
pub mod reference;
mod renderer;
mod resolve;
mod sight;
mod splat;
mod stage;
mod survey;

pub use avatar::Avatar;
pub use camera::{Camera, Eyes};
pub use cpu_renderer::{CpuRenderer, Vectors};
pub use fixture::{Fixture, Light};
pub use frame::{Doorway, Frame, Instance, Placed, Reveal};
pub use furnish::{LANDMARKS, Moment};
pub use governor::Governor;
pub use gpu::Gpu;
pub use hyper::{Hyperfixture, Section, Slicer};
pub use picture::Picture;
pub use renderer::{Backend, Memory, Renderer};
