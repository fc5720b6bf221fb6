//! The built-in components. They implement the same `Component` trait as a host's, but also call some methods of
//! `Scene` and `ObjectLookup` that are private to this crate.

mod animate;
mod body;
mod sound;
mod switch;
mod trigger;
mod windows;

pub(super) use animate::Animate;
pub(super) use body::Body;
pub(super) use sound::SoundComponent;
pub(super) use trigger::Trigger;
pub(super) use windows::{Detail, Link};
