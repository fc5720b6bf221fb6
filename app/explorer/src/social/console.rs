//! The console's state: the line being typed, the chat and command history, and the queue of slash commands.

use std::collections::VecDeque;
use std::time::Duration;

use enfilade_messages::{Problem, Result};
use glam::Vec3;

use crate::{BackgroundTask, CommandJob, Platform};

const MAX_ENTRIES: usize = 200;
const MAX_WAITING: usize = 64;
/// While the console is closed, this many of the latest entries show, for this long.
const RECENT_ENTRIES: usize = 6;
const RECENT_TIME: Duration = Duration::from_secs(14);

#[derive(Default)]
pub(crate) struct Console {
    /// The text being typed. It is `None` while the console is closed.
    pub line: Option<String>,
    /// The last line that was entered, which the up arrow brings back.
    pub last_line: String,
    /// The history, oldest first, with the time of each entry.
    pub entries: VecDeque<(Duration, Entry)>,
    /// The commands that have not started. They run one at a time, in the background.
    waiting: VecDeque<CommandJob>,
    running: BackgroundTask<Result<String>>,
}

pub(crate) enum Entry {
    /// A chat message. `colour` is that of the speaker's coat.
    Said {
        name: String,
        colour: Vec3,
        text: String,
    },
    Notice(String),
    Answer(String),
    Failure(String),
}

impl Console {
    pub(crate) fn push(&mut self, entry: Entry, now: Duration) {
        self.entries.drain(..(self.entries.len() + 1).saturating_sub(MAX_ENTRIES));
        self.entries.push_back((now, entry));
    }

    /// The index of the first entry to show. An open console shows them all.
    pub(crate) fn first_shown(&self, now: Duration) -> usize {
        if self.line.is_some() {
            return 0;
        }
        let latest = self.entries.iter().rev().take(RECENT_ENTRIES);
        self.entries.len() - latest.take_while(|(at, _)| now.saturating_sub(*at) < RECENT_TIME).count()
    }

    pub(crate) fn queue_command(&mut self, job: CommandJob, now: Duration) {
        if self.waiting.len() >= MAX_WAITING {
            return self.push(Entry::Failure(format!("{MAX_WAITING} commands are waiting already")), now);
        }
        self.waiting.push_back(job);
    }

    /// Records the running command's answer if it has come, and starts the next command. Returns that answer's text.
    pub(crate) fn advance(&mut self, platform: &dyn Platform) -> Option<String> {
        let text = self.running.finish().map(|answer| self.push_answer(answer.flatten(), platform.now()));
        if !self.running.is_running()
            && let Some(job) = self.waiting.pop_front()
        {
            self.running = BackgroundTask::start(platform, job);
        }
        text
    }

    /// Adds a command's answer to the history, and returns the text that is shown for it.
    fn push_answer(&mut self, answer: Result<String>, now: Duration) -> String {
        let text = match &answer {
            Ok(text) => text.trim_end().to_owned(),
            Err(Problem { path, message, .. }) if path.is_empty() => message.trim_end().to_owned(),
            Err(Problem { path, message, .. }) => format!("{path}: {message}"),
        };
        let entry = if answer.is_ok() { Entry::Answer(text.clone()) } else { Entry::Failure(text.clone()) };
        self.push(entry, now);
        text
    }
}
