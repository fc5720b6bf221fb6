//! Enfilade's explorer: its state, camera, input, interface and editor.
//!
//! This crate opens no window, starts no thread, and has no clock or files of its own. A shell, such as the desktop one
//! in the crate `enfilade`, gives an [`Explorer`] a [`Platform`] and a [`SnapshotSource`], passes it input, and draws
//! its frames. Hosts use that crate, and only what it re-exports from here is stable.
//!
//! The explorer's state is divided by subject, among `world`, `camera`, `input`, `movement`, `panels`, `social` and
//! `editor`. `state` owns those parts and does whatever involves several. `view_model` says what is on the screen, as
//! plain data, and `ui` paints that with egui and returns a `UiAction` for each click or drag. `page` gives a web page
//! the same view models, to paint with the DOM.

pub mod audio_scene;
mod avatar_loader;
mod background_task;
mod camera;
mod connection;
mod editor;
mod extensions;
pub mod hands;
mod history;
mod input;
mod locale;
mod log_player;
mod movement;
mod object_problems;
mod pacer;
pub mod page;
mod panels;
pub mod plan;
mod platform;
mod session_connection;
pub mod settings;
pub mod skin;
mod snapshot_source;
mod social;
mod state;
pub mod state_report;
#[cfg(test)]
mod tests;
mod ui;
mod ui_action;
mod uploads;
mod view_model;
mod world;

pub use avatar_loader::AvatarLoader;
pub use background_task::{BackgroundTask, poll_task};
pub use camera::first_look;
pub use connection::{Connection, Heading, SessionStatus};
pub use editor::{Documents, EditorNotice, ParsedDocuments, Storage, joiner, owning_world};
use enfilade_messages::id::VisitorId;
pub use extensions::Extensions;
pub use history::RecentWorld;
pub use input::{DeviceInput, KeyCode, MouseButton, Pad, WindowRequest};
pub use locale::{LANGUAGES, check_messages, language_of};
pub use log_player::{LogPlayer, LogSeeker};
pub use object_problems::ObjectProblems;
pub use pacer::Pacer;
pub use platform::{CommandJob, EditBackend, OnAsset, OpenedWorld, Platform, SavedFile, Task};
pub use session_connection::SessionConnection;
pub use snapshot_source::SnapshotSource;
pub use state::{Explorer, LaunchOptions, Setup};
pub use view_model::RenderStats;

/// The id of the visitor whom the explorer controls.
pub const ME: VisitorId = VisitorId(0);

/// Whether there are an editor, a map, a ruler and questions about a capture. A browser has none of them, and this
/// being a constant keeps their code out of its download.
const HAS_TOOLS: bool = !cfg!(target_family = "wasm");
