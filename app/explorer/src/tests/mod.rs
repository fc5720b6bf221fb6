//! Tests of the explorer's state, on a platform whose clock and tasks move only when a test says so.

mod live;
mod log;
mod parts;

use std::io;
use std::sync::Mutex;
use std::time::Duration;

use enfilade_assets::Answer;
use enfilade_messages::{Problem, Result};

use crate::settings::Settings;
use crate::{Platform, RecentWorld, Task};

#[derive(Default)]
struct TestPlatform {
    now: Mutex<Duration>,
    tasks: Mutex<Vec<Task>>,
}

impl TestPlatform {
    fn pass(&self, time: Duration) {
        *self.now.lock().unwrap() += time;
    }

    fn take_tasks(&self) -> Vec<Task> {
        std::mem::take(&mut self.tasks.lock().unwrap())
    }

    /// Runs the tasks that are waiting, and returns how many there were.
    fn run_tasks(&self) -> usize {
        let tasks = self.take_tasks();
        let count = tasks.len();
        for task in tasks {
            task();
        }
        count
    }
}

impl Platform for TestPlatform {
    fn now(&self) -> Duration {
        *self.now.lock().unwrap()
    }

    fn spawn(&self, task: Task) -> io::Result<()> {
        self.tasks.lock().unwrap().push(task);
        Ok(())
    }

    fn warn(&self, warning: &Problem) {
        panic!("no test expects a warning: {warning}");
    }

    fn open_link(&self, _: &str) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn languages(&self) -> Vec<String> {
        vec!["de".to_owned(), "fr-CA".to_owned()]
    }

    fn stable_url(&self, typed: &str) -> String {
        typed.to_owned()
    }

    fn save_settings(&self, _: &Settings, _: &Settings) -> Result<()> {
        Ok(())
    }

    fn save_recent_worlds(&self, _: &[RecentWorld]) -> Result<()> {
        Ok(())
    }

    fn update_answer(&self, _: &str, _: &dyn Fn(&mut Answer)) -> Result<()> {
        Ok(())
    }
}
