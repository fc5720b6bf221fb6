//! The browser's implementation of the explorer's [`Platform`].

use std::io;
use std::time::Duration;

use enfilade_assets::{Answer, Library};
use enfilade_explorer::settings::Settings;
use enfilade_explorer::{OnAsset, Platform, RecentWorld, Task};
use enfilade_messages::furnishing::AssetRequest;
use enfilade_messages::{Problem, Result};
use web_time::Instant;

use super::host::EngineHost;
use super::load_table::LoadTable;

pub(super) struct BrowserPlatform {
    pub host: EngineHost,
    pub loads: LoadTable,
    pub languages: Vec<String>,
    pub started: Instant,
}

impl Platform for BrowserPlatform {
    fn now(&self) -> Duration {
        self.started.elapsed()
    }

    /// The only task is the planning of a route, which needs this worker's colliders.
    fn spawn(&self, task: Task) -> io::Result<()> {
        task();
        Ok(())
    }

    fn load_asset(&self, _: &Library, request: AssetRequest, on_asset: OnAsset) -> io::Result<()> {
        self.loads.start_asset(request, on_asset);
        Ok(())
    }

    fn warn(&self, warning: &Problem) {
        self.host.warn(&warning.to_string());
    }

    fn open_link(&self, url: &str) -> io::Result<()> {
        self.host.open_link(url);
        Ok(())
    }

    fn languages(&self) -> Vec<String> {
        self.languages.clone()
    }

    fn stable_url(&self, typed: &str) -> String {
        typed.to_owned()
    }

    /// The page keeps the language and the muting, which are all that a visitor can change there.
    fn save_settings(&self, _: &Settings, _: &Settings) -> Result<()> {
        Ok(())
    }

    /// The browser's history is the list of recent worlds.
    fn save_recent_worlds(&self, _: &[RecentWorld]) -> Result<()> {
        Ok(())
    }

    /// A page asks no questions about a capture.
    fn update_answer(&self, _: &str, _: &dyn Fn(&mut Answer)) -> Result<()> {
        Ok(())
    }
}
