//! The console's state: the line being typed, the chat and command history, and the queue of slash commands.

use std::collections::VecDeque;
use std::time::Instant;

use clap::Parser;
use enfilade_messages::{Code, Problem, Result};
use glam::Vec3;

use super::background_task::BackgroundTask;
use crate::commands::editing::{ConsoleLine, EditTarget, VisitorLocation, execute_command};

const MAX_ENTRIES: usize = 200;
const MAX_WAITING: usize = 64;

#[derive(Default)]
pub(super) struct Console {
    /// The text being typed. It is `None` while the console is closed.
    pub line: Option<String>,
    /// The last line that was entered, which the up arrow brings back.
    pub last_line: String,
    /// The history, oldest first, with the time of each entry.
    pub entries: VecDeque<(Instant, Entry)>,
    /// The commands that have not started. They run one at a time, off the window's thread.
    waiting: VecDeque<Box<dyn FnOnce() -> Result<String> + Send>>,
    running: BackgroundTask<Result<String>>,
}

pub(super) enum Entry {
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
    pub(super) fn push(&mut self, entry: Entry) {
        self.entries.drain(..(self.entries.len() + 1).saturating_sub(MAX_ENTRIES));
        self.entries.push_back((Instant::now(), entry));
    }

    /// Queues a command, which is given without its slash.
    pub(super) fn queue_command(
        &mut self,
        command: &str,
        edit_target: Result<Box<dyn EditTarget>>,
        here: Option<VisitorLocation>,
    ) {
        if self.waiting.len() >= MAX_WAITING {
            return self.push(Entry::Failure(format!("{MAX_WAITING} commands are waiting already")));
        }
        let words = shlex::split(command).ok_or_else(|| Problem::new(Code::Usage, "a quotation mark is not closed"));
        self.waiting.push_back(Box::new(move || {
            let mut words = words?;
            if words.is_empty() {
                words.push("help".to_owned());
            }
            match ConsoleLine::try_parse_from(words) {
                Ok(ConsoleLine { command }) => {
                    execute_command(command, &*edit_target?, here.as_ref()).map(|answer| answer.text)
                }
                Err(help) if !help.use_stderr() => Ok(help.to_string()),
                Err(error) => Err(Problem::new(Code::Usage, error.to_string().trim_start_matches("error: "))),
            }
        }));
    }

    /// Records the running command's answer if it has come, and starts the next command.
    pub(super) fn advance(&mut self) {
        if let Some(answer) = self.running.finish() {
            tracing::debug!(?answer, "the console answered");
            self.push(match answer {
                Ok(text) => Entry::Answer(text.trim_end().to_owned()),
                Err(Problem { path, message, .. }) if path.is_empty() => Entry::Failure(message.trim_end().to_owned()),
                Err(Problem { path, message, .. }) => Entry::Failure(format!("{path}: {message}")),
            });
        }
        if !self.running.is_running() {
            self.running = self.waiting.pop_front().map(BackgroundTask::start).unwrap_or_default();
        }
    }
}
