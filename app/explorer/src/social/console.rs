//! The console's state: the line being typed, the chat and command history, and the queue of slash commands.

use std::collections::VecDeque;
use std::time::Duration;

use enfilade_messages::{Problem, Result};
use glam::Vec3;

use crate::world::WorldView;
use crate::{BackgroundTask, CommandJob, Connection, EditBackend, Platform};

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
    last_line: String,
    /// The history, oldest first, with the time of each entry.
    entries: VecDeque<(Duration, ConsoleEntry)>,
    /// The commands that have not started. They run one at a time, in the background.
    waiting: VecDeque<CommandJob>,
    running: BackgroundTask<Result<String>>,
}

/// What the console shows in one frame.
pub(crate) struct ConsoleView<'a> {
    pub entries: Vec<&'a ConsoleEntry>,
    /// The text being typed, while the console is open.
    pub line: Option<&'a mut String>,
    /// The text that an empty line shows.
    pub hint: String,
    pub last_line: &'a str,
}

pub(crate) enum ConsoleEntry {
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
    pub(crate) fn push(&mut self, entry: ConsoleEntry, now: Duration) {
        self.entries.drain(..(self.entries.len() + 1).saturating_sub(MAX_ENTRIES));
        self.entries.push_back((now, entry));
    }

    /// What to show: every entry while the console is open, and otherwise the recent ones.
    pub(crate) fn view(&mut self, world: &WorldView, now: Duration) -> ConsoleView<'_> {
        let latest = self.entries.iter().rev().take(RECENT_ENTRIES);
        let recent = latest.take_while(|(at, _)| now.saturating_sub(*at) < RECENT_TIME).count();
        let first = if self.line.is_some() { 0 } else { self.entries.len() - recent };
        ConsoleView {
            entries: self.entries.range(first..).map(|(_, entry)| entry).collect(),
            hint: world.locale.get(if world.is_shared() { "chat-hint" } else { "console-hint" }),
            line: self.line.as_mut(),
            last_line: &self.last_line,
        }
    }

    /// Closes the console. Its line is sent as chat, or run as a command if it begins with a slash.
    pub(crate) fn enter_line(
        &mut self,
        world: &WorldView,
        remote: Option<&dyn Connection>,
        edit_backend: Option<&dyn EditBackend>,
        now: Duration,
    ) {
        let line = self.line.take().unwrap_or_default();
        // With nothing to run a command, as on a web page, a line that begins with a slash is chat.
        match (line.trim().strip_prefix('/').filter(|_| edit_backend.is_some()), remote) {
            _ if line.trim().is_empty() => return,
            (Some(command), _) => {
                if let Some(job) = edit_backend.and_then(|it| it.prepare_command(command, &world.snapshot)) {
                    self.queue_command(job, now);
                }
            }
            (None, Some(remote)) if remote.say(&line) => {}
            (None, Some(_)) => self.push(ConsoleEntry::Failure(world.locale.get("chat-unsent")), now),
            (None, None) => self.push(ConsoleEntry::Notice(world.locale.get("chat-alone")), now),
        }
        self.last_line = line;
    }

    pub(crate) fn queue_command(&mut self, job: CommandJob, now: Duration) {
        if self.waiting.len() >= MAX_WAITING {
            return self.push(ConsoleEntry::Failure(format!("{MAX_WAITING} commands are waiting already")), now);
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
        let entry =
            if answer.is_ok() { ConsoleEntry::Answer(text.clone()) } else { ConsoleEntry::Failure(text.clone()) };
        self.push(entry, now);
        text
    }
}
