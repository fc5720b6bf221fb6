//! What the explorer needs from the shell that it runs in.

use std::io;
use std::time::Duration;

use enfilade_assets::{Answer, Library};
use enfilade_messages::furnishing::{Asset, AssetRequest};
use enfilade_messages::place::Place;
use enfilade_messages::realm::Realm;
use enfilade_messages::snapshot::Snapshot;
use enfilade_messages::{Problem, Result};

use crate::editor::{Documents, Storage};
use crate::history::RecentWorld;
use crate::settings::Settings;

/// Work that is too slow to be done within a frame.
pub type Task = Box<dyn FnOnce() + Send>;

/// Takes the result of loading an asset.
pub type OnAsset = Box<dyn FnOnce(Result<Asset>) + Send>;

/// The services that every shell provides.
pub trait Platform: Send + Sync {
    /// The time since some fixed moment. It never goes back.
    fn now(&self) -> Duration;

    /// Starts a task, and does not wait for it.
    fn spawn(&self, task: Task) -> io::Result<()>;

    /// Starts to load an asset, and does not wait for it.
    fn load_asset(&self, library: &Library, request: AssetRequest, on_asset: OnAsset) -> io::Result<()> {
        let library = library.clone();
        self.spawn(Box::new(move || on_asset(library.asset(&request))))
    }

    /// Logs a warning that is not shown on the screen.
    fn warn(&self, warning: &Problem);

    /// Opens a URL in a web browser.
    fn open_link(&self, url: &str) -> io::Result<()>;

    /// The tags of the user's languages, in order of preference.
    fn languages(&self) -> Vec<String>;

    /// Turns what the user has typed or dropped into a URL that will mean the same at the next launch.
    fn stable_url(&self, typed: &str) -> String;

    /// Stores those `settings` that differ from `before`.
    fn save_settings(&self, settings: &Settings, before: &Settings) -> Result<()>;

    /// Stores the list of worlds that have been opened.
    fn save_recent_worlds(&self, worlds: &[RecentWorld]) -> Result<()>;

    /// Changes the answer about the capture at `url`. The library has the change even if it cannot be stored.
    fn update_answer(&self, url: &str, change: &dyn Fn(&mut Answer)) -> Result<()>;
}

/// The operations that change a world, in its files or on its server. A shell that cannot edit provides none.
pub trait EditBackend {
    /// Opens the live world for the editor.
    fn open(&self, realm: &Realm) -> Result<OpenedWorld>;

    /// Prepares a console command, which is given without its slash. Returns `None` if there is no world to act on.
    fn prepare_command(&self, command: &str, snapshot: &Snapshot) -> Option<CommandJob>;

    /// Writes the space file of a bare capture.
    fn save_space_file(&self, place: &Place) -> Result<SavedFile>;
}

/// A console command that is ready to run in the background. It returns the text to show.
pub type CommandJob = Box<dyn FnOnce() -> Result<String> + Send>;

/// A world that has been opened for editing.
pub struct OpenedWorld {
    /// The texts of the world's files.
    pub documents: Documents,
    /// Where those texts are stored.
    pub storage: Box<dyn Storage>,
}

/// A file that has been written.
pub struct SavedFile {
    /// The file's name, as it is shown to the user.
    pub name: String,
    /// The name that an older file has been kept under.
    pub backup: Option<String>,
}
