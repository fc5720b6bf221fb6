//! The product, driven from outside. `tests/run` installs what these tests need, and runs them with all the others.

mod bad_input;
mod commands;
mod formats;
mod kitchen;
mod manual;
mod pictures;
mod replay;
mod rooms;
mod settings;
mod spaces;
mod support;
#[cfg(target_os = "linux")]
mod window;
