//! The file format of the message log, and [`Log`], which reads it. Use `Log` through `enfilade-actors`, which
//! writes logs too.
//!
//! The code that decodes every actor's state and mail is large, and only a replay runs it. It is compiled in this
//! crate, so that it can be optimised for size, which takes a third of the time.

#[doc(hidden)]
pub mod file;
mod log;
mod secrets;

pub use log::Log;
#[doc(hidden)]
pub use secrets::Secrets;
