//! The notices that are shown for a while after something has happened.

use std::collections::VecDeque;
use std::time::Duration;

use enfilade_messages::Problem;

use crate::view_model::Prompt;
use crate::world::WorldView;

/// A notice stays this long, and longer by so much for each letter.
const NOTICE_TIME: Duration = Duration::from_secs(3);
const NOTICE_TIME_PER_LETTER: Duration = Duration::from_millis(50);
const MAX_NOTICES: usize = 3;
/// The terminal lists every problem with objects. The screen has room for only this many.
const MAX_DEFERRED: usize = 2;

#[derive(Default)]
pub(crate) struct Notices {
    /// The notices on the screen, newest first.
    shown: VecDeque<TimedNotice>,
    /// The notices that wait for a world to open, such as problems with its objects.
    deferred: Vec<Prompt>,
}

struct TimedNotice {
    prompt: Prompt,
    /// When the notice goes. It is `None` until the first frame that shows the notice.
    expiry: Option<Duration>,
}

impl Notices {
    pub(crate) fn push(&mut self, prompt: Prompt) {
        self.shown.retain(|notice| notice.prompt != prompt);
        self.shown.truncate(MAX_NOTICES - 1);
        self.shown.push_front(TimedNotice { prompt, expiry: None });
    }

    pub(crate) fn push_problems(&mut self, world: &WorldView, problems: &[Problem]) {
        for problem in problems {
            self.push(world.problem_prompt(problem));
        }
    }

    /// Keeps a notice for `show_deferred`, unless enough are waiting.
    pub(crate) fn defer(&mut self, prompt: Prompt) {
        if self.deferred.len() < MAX_DEFERRED {
            self.deferred.push(prompt);
        }
    }

    pub(crate) fn show_deferred(&mut self) {
        for prompt in std::mem::take(&mut self.deferred) {
            self.push(prompt);
        }
    }

    /// Starts the time of each new notice, and removes those whose time is up.
    pub(crate) fn expire(&mut self, now: Duration) {
        self.shown.retain_mut(|TimedNotice { prompt, expiry }| {
            let letters = prompt.title.len() + prompt.detail.as_ref().map_or(0, String::len);
            let lifetime = NOTICE_TIME + NOTICE_TIME_PER_LETTER * letters.min(200) as u32;
            now < *expiry.get_or_insert(now + lifetime)
        });
    }

    pub(crate) fn shown(&self) -> impl Iterator<Item = &Prompt> {
        self.shown.iter().map(|notice| &notice.prompt)
    }

    /// Removes the notices that are on the screen. Deferred ones stay.
    pub(crate) fn clear(&mut self) {
        self.shown.clear();
    }
}
