//! Draws Enfilade's captures and objects, with wgpu or on the CPU.
//!
//! [`Frame::seen_by`] makes the frame that a visitor sees in a snapshot, with its doors, objects and people. A
//! [`Renderer`] draws a frame into a wgpu texture, on the GPU or, if the device is a software one, on the CPU. A host
//! with a device of its own passes it to [`Gpu::of_host`]. A [`CpuRenderer`] draws into memory with no driver at all.
//! Both choose levels of detail (LOD) within the frame's splat budget, which a [`Governor`] can set so as to hold a
//! frame rate.
//!
//! ```
//! use enfilade_messages::glam::{DVec3, UVec2, Vec2, Vec3};
//! use enfilade_render::Camera;
//!
//! let camera = Camera::looking(DVec3::ZERO, DVec3::Z, DVec3::Y, 60.0, UVec2::new(640, 480));
//! assert_eq!(camera.project(Vec3::Z * 5.0), Vec2::new(320.0, 240.0));
//! ```
//!
//! The `enfilade` crate's docs draw a whole world. The [`reference`](mod@reference) module is a slow, simple renderer
//! that defines the correct picture, and also gives depth.
//!
//! This crate knows nothing of actors, tokio, physics or files. Only the CPU back end starts threads.

mod avatar;
mod camera;
mod cpu;
mod cpu_renderer;
mod cut;
mod frame;
mod governor;
mod gpu;
mod hyper;
mod mesh;
mod mesh_instance;
mod objects;
mod pick;
mod picture;
mod portal_views;
mod portals;
mod projection;
mod raycast;
pub mod reference;
mod renderer;
mod resolve;
mod splat;

pub use camera::{Camera, Eyes};
pub use cpu_renderer::CpuRenderer;
pub use frame::Frame;
pub use governor::Governor;
pub use gpu::Gpu;
pub use picture::Picture;
pub use renderer::{Backend, Renderer};
/// The version of wgpu that a host's own device must be of.
pub use wgpu;

#[doc(hidden)]
pub use self::{
    avatar::Avatar,
    cpu_renderer::Vectors,
    frame::{Doorway, Instance, Placed, Reveal},
    hyper::{Section, SliceInstance, Slicer},
    mesh_instance::{MeshInstance, PlacedLight},
    objects::{LANDMARKS, Moment},
    renderer::Memory,
};
