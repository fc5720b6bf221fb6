//! The desktop's implementation of the explorer's [`Platform`]: threads, the system's clock, and files in the user's
//! folders.

use std::io;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use enfilade_assets::Answer;
use enfilade_explorer::settings::Settings;
use enfilade_explorer::{Platform, RecentWorld, Task};
use enfilade_messages::{Problem, Result};

use super::answer_file::AnswerFile;
use super::recent_file::RecentFile;
use crate::app_context::{AppContext, stable_url};
use crate::background_thread;
use crate::output::warn;
use crate::settings::save_changes;

pub(super) struct DesktopPlatform {
    started: Instant,
    settings_file: Option<PathBuf>,
    recent_file: RecentFile,
    answer_file: AnswerFile,
}

impl DesktopPlatform {
    pub(super) fn new(app_context: &AppContext, recent_file: RecentFile) -> Self {
        Self {
            started: Instant::now(),
            settings_file: app_context.folders.as_ref().map(|folders| folders.config_file.clone()),
            recent_file,
            answer_file: AnswerFile::new(&app_context.library, app_context.state()),
        }
    }
}

impl Platform for DesktopPlatform {
    fn now(&self) -> Duration {
        self.started.elapsed()
    }

    fn spawn(&self, task: Task) -> io::Result<()> {
        background_thread::spawn("enfilade-task", task)
    }

    fn warn(&self, warning: &Problem) {
        warn([warning]);
    }

    fn open_link(&self, url: &str) -> io::Result<()> {
        webbrowser::open(url)
    }

    fn languages(&self) -> Vec<String> {
        sys_locale::get_locales().collect()
    }

    fn stable_url(&self, typed: &str) -> String {
        stable_url(typed)
    }

    fn save_settings(&self, settings: &Settings, before: &Settings) -> Result<()> {
        self.settings_file.as_ref().map_or(Ok(()), |file| save_changes(settings, before, file))
    }

    fn save_recent_worlds(&self, worlds: &[RecentWorld]) -> Result<()> {
        self.recent_file.write(worlds)
    }

    fn update_answer(&self, url: &str, change: &dyn Fn(&mut Answer)) -> Result<()> {
        self.answer_file.update(url, change)
    }
}
