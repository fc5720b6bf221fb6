//! Enfilade's own components. They use nothing that a host's cannot.

mod animate;
mod body;
mod speaker;
mod switch;
mod trigger;
mod windows;

pub(super) use animate::Animate;
pub(super) use body::Body;
pub(super) use speaker::Speaker;
pub(super) use trigger::Trigger;
pub(super) use windows::{Detail, Link};
