//! The engine's runtime: its scheduler, the clock that ticks it, and all that follows each tick.

use std::cell::{Cell, RefCell};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use enfilade_core::agent::{Session, Step};
use enfilade_core::client::Recipient;
use enfilade_core::{Events, Link, Options, Pace, Scheduler};
use enfilade_explorer::ME;
use enfilade_messages::command::Command;
use enfilade_messages::definition::Target;
use enfilade_messages::settings::Rules;
use enfilade_messages::visitor::Intent;
use enfilade_messages::{Code, Problem, Result, TICK_SECS};
use futures_util::FutureExt;
use serde_json::Value;
use web_time::Instant;

use super::executor::BrowserExecutor;
use super::host::EngineHost;
use super::load_table::LoadTable;
use super::options::EngineOptions;
use super::progress::PageStore;
use super::recording::Recording;
use super::{Guest, script};
use crate::to_json;

/// A clock that is further behind than this skips the lost time, instead of running ticks to catch up.
const MAX_BACKLOG: Duration = Duration::from_millis(500);

pub(super) struct Runtime {
    pub host: EngineHost,
    pub link: Link,
    pub loads: LoadTable,
    pub store: Arc<PageStore>,
    pub guest: Option<Guest>,
    pub rules: Rules,
    /// The scheduler. A script takes it away for as long as it runs.
    scheduler: Cell<Option<Box<Scheduler>>>,
    /// The events that the page has yet to be given.
    events: RefCell<Events>,
    recording: Option<Recording>,
    next_tick_due: Cell<Instant>,
}

impl Runtime {
    pub(super) fn start(options: &EngineOptions, host: &EngineHost, guest: Option<Guest>) -> Result<Self> {
        let store = Arc::new(PageStore::new(options));
        let own =
            Options::default().with_rules(options.rules()).with_pace(Pace::RealTime).with_store(Some(store.clone()));
        let runtime_options = guest.iter().fold(own, |own, guest| guest.runtime_options(own));
        runtime_options.validate()?;
        let rules = runtime_options.rules;
        let loads = LoadTable::new(host);
        let recording = options.is_recorded.then(|| Recording::start(rules)).flatten();
        let journal = recording.as_ref().map(Recording::journal);
        let executor = Box::new(BrowserExecutor::new(&loads));
        let (scheduler, link) = at_once(Scheduler::start(runtime_options, executor, journal, None));
        if let Some(guest) = &guest {
            link.send(Command::Join(ME));
            guest.join(&link, Target::new(&options.src))?;
        }
        Ok(Self {
            host: host.clone(),
            events: link.subscribe().into(),
            scheduler: Cell::new(Some(Box::new(scheduler))),
            next_tick_due: Instant::now().into(),
            link,
            loads,
            store,
            guest,
            rules,
            recording,
        })
    }

    /// Sends a command, through the session if there is one.
    pub(super) fn send(&self, command: Command) {
        match &self.guest {
            Some(guest) => guest.deliver(Recipient::of_command(command, &guest.status(), &self.link.snapshot())),
            None => self.link.send(command),
        };
    }

    /// Runs the ticks that are due by the wall clock. Returns false, having run none, while a script is running.
    pub(super) fn catch_up(&self) -> Result<bool> {
        let Some(mut scheduler) = self.scheduler.take() else { return Ok(false) };
        let now = Instant::now();
        let mut due = self.next_tick_due.get();
        if now > due + MAX_BACKLOG {
            due = now;
        }
        let mut ticked = Ok(());
        while due <= now && ticked.is_ok() {
            ticked = at_once(scheduler.tick_in_real_time());
            self.on_published();
            due += Duration::from_secs_f64(TICK_SECS);
        }
        self.next_tick_due.set(due);
        self.scheduler.set(Some(scheduler));
        ticked.map(|()| true)
    }

    pub(super) fn on_published(&self) {
        self.loads.cancel_unwanted();
        if let Some(guest) = &self.guest {
            guest.on_published();
        }
        for event in self.events.borrow_mut().take() {
            self.host.emit(&to_json(&event));
        }
    }

    /// Runs a script as fast as it will go, after opening `target` if there is one.
    pub(super) async fn run(&self, target: Option<Target>, steps: &[Step]) -> Result<Value> {
        let mut scheduler = self.scheduler.take().ok_or_else(busy)?;
        let summary = script::run(self, &mut scheduler, &self.rules, target, steps).await;
        // The last step's intent would otherwise carry the visitor on.
        self.link.send(Command::Steer(ME, Intent::default()));
        self.scheduler.set(Some(scheduler));
        self.next_tick_due.set(Instant::now());
        summary
    }

    /// The log of the run so far.
    pub(super) fn log(&self) -> Result<Vec<u8>> {
        let not_recorded =
            || Problem::new(Code::Usage, "nothing is being recorded; give the viewer the attribute `record`");
        let recording = self.recording.as_ref().ok_or_else(not_recorded)?;
        let mut scheduler = self.scheduler.take().ok_or_else(busy)?;
        let saved = at_once(scheduler.save_last_minute(PathBuf::new()));
        self.scheduler.set(Some(scheduler));
        saved.map(|()| recording.take_log())
    }
}

fn busy() -> Problem {
    Problem::new(Code::Usage, "a script is running; wait for it to end")
}

fn at_once<T>(future: impl Future<Output = T>) -> T {
    future.now_or_never().expect("only a script waits for a load")
}
