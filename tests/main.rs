//! The product, driven from outside. `tests/run` installs what these tests need, and runs them with all the others.

mod backends;
mod bad_input;
mod check;
#[cfg(all(unix, feature = "cluster"))]
mod cluster;
mod commands;
mod converting;
mod detection;
mod doors;
mod download_cache;
mod embedding;
mod exporters;
mod faults;
mod formats;
mod furnished;
mod gpu_memory;
mod hyper;
#[cfg(unix)]
mod identity;
mod kept;
mod kitchen;
mod levels;
mod manual;
#[cfg(target_os = "linux")]
mod menu;
mod network;
#[cfg(unix)]
mod outputs;
mod passages;
mod pictures;
#[cfg(unix)]
mod pinning;
mod point_clouds;
#[cfg(target_os = "linux")]
mod portability;
#[cfg(target_os = "linux")]
mod questions;
#[cfg(unix)]
mod relocating;
mod replay;
mod rooms;
mod seam;
mod settings;
mod signed_urls;
mod sog;
mod spaces;
mod stores;
mod streaming;
mod support;
#[cfg(unix)]
mod together;
mod tours;
#[cfg(target_os = "linux")]
mod watching;
#[cfg(target_os = "linux")]
mod window;
mod worlds;
