//! Enfilade's explorer: its state, camera, input, interface and editor.
//!
//! This crate opens no window, starts no thread, and has no clock or files of its own. A shell, such as the desktop one
//! in the crate `enfilade`, gives an [`Explorer`] a [`Platform`] and a [`SnapshotSource`], passes it input, and draws
//! its frames. Hosts use that crate, and only what it re-exports from here is stable.

mod avatar_loader;
mod background_task;
mod connection;
mod console;
mod controls;
mod editor;
mod extensions;
pub mod hands;
mod history;
mod locale;
mod log_player;
mod minimap;
mod object_problems;
mod pad;
pub mod plan;
mod platform;
mod prompt;
mod question;
mod rig;
pub mod settings;
pub mod skin;
mod snapshot_source;
mod state;
mod ui;
mod uploads;

pub use avatar_loader::AvatarLoader;
pub use background_task::BackgroundTask;
pub use connection::{Connection, Heading, SessionStatus};
pub use controls::{KeyCode, MouseButton, WindowRequest};
pub use editor::{Documents, EditorNotice, ParsedDocuments, Storage, joiner, owning_world};
use enfilade_messages::id::VisitorId;
pub use extensions::Extensions;
pub use history::RecentWorld;
pub use locale::{LANGUAGES, check_messages, language_of};
pub use log_player::{LogPlayer, LogSeeker};
pub use object_problems::ObjectProblems;
pub use pad::Pad;
pub use platform::{CommandJob, EditBackend, OpenedWorld, Platform, SavedFile, Task};
pub use snapshot_source::SnapshotSource;
pub use state::{DeviceInput, Explorer, LaunchOptions, Setup};
pub use ui::RenderStats;

/// The id of the visitor whom the explorer controls.
pub const ME: VisitorId = VisitorId(0);
