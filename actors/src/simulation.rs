//! [`Simulation`], the test kit: a deterministic, audited runtime that a test drives without async code.

use std::sync::Arc;

use enfilade_messages::Result;
use enfilade_messages::command::Command;
use enfilade_messages::definition::Target;
use enfilade_messages::event::{Event, TimedEvent};
use enfilade_messages::snapshot::Snapshot;

use crate::{Events, Link, Options, Pace, Runtime};

/// A runtime for a plain `#[test]`: the real actors, on the test's own thread, with tokio's clock paused.
///
/// Every tick is [audited](Options::is_audited). With [`Options::chaos`], that one number decides every fault and how
/// many ticks each part of each load takes, so it repeats the run exactly.
///
/// ```
/// # use enfilade_actors::{Options, Simulation};
/// # use enfilade_messages::{event::Event, fault::Fault};
/// let mut simulation = Simulation::start(Options::default());
/// simulation.link().inject(Fault::panic("publisher")).unwrap();
/// simulation.run_until(|event| matches!(event, Event::ActorRestarted { .. }), 3);
/// simulation.finish();
/// ```
///
/// # Panics
/// Every method fails the test if an audit fails, the runtime collapses, or an actor fails that no fault has struck.
/// Any panic while a simulation lives prints its chaos number.
pub struct Simulation {
    /// `finish` takes this. It is declared first so that it is dropped before the tokio runtime that it runs on.
    runtime: Option<Runtime>,
    tokio: tokio::runtime::Runtime,
    link: Link,
    subscription: Events,
    events: Vec<TimedEvent>,
    /// How many of the events [`Self::run_until`] has examined.
    events_seen: usize,
    ticks: u64,
    chaos: Option<u64>,
}

impl Simulation {
    /// Starts a simulation. Its clock is stepped, whatever the options say.
    #[track_caller]
    pub fn start(options: Options) -> Self {
        let tokio = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build();
        let tokio = tokio.expect("tokio needs nothing that can fail");
        let chaos = options.chaos;
        let lag = chaos.map(|seed| fastrand::Rng::with_seed(!seed));
        let started = Runtime::start_with_lag(options.with_pace(Pace::Stepped).with_is_audited(true), lag);
        let runtime = or_panic(tokio.block_on(started));
        let link = runtime.link().clone();
        let subscription = link.subscribe();
        Self { runtime: Some(runtime), tokio, link, subscription, events: Vec::new(), events_seen: 0, ticks: 0, chaos }
    }

    /// The runtime's link, for injecting faults, telling the host's actors, and reading vitals.
    pub fn link(&self) -> &Link {
        &self.link
    }

    /// The latest snapshot.
    pub fn snapshot(&self) -> Arc<Snapshot> {
        self.link.snapshot()
    }

    /// Every event so far.
    pub fn events(&self) -> &[TimedEvent] {
        &self.events
    }

    /// How many ticks [`Self::run`] and [`Self::run_until`] have run.
    pub fn ticks(&self) -> u64 {
        self.ticks
    }

    /// Sends a command, and carries it out as far as is possible without a tick.
    #[track_caller]
    pub fn send(&mut self, command: Command) {
        assert!(self.link.send(command), "too many commands are waiting");
        or_panic(self.run_checked(async |runtime| runtime.settle().await));
    }

    /// Opens a world, and runs until it is live or has failed.
    #[track_caller]
    pub fn open(&mut self, url: &str) -> Result<Arc<Snapshot>> {
        self.run_checked(async |runtime| runtime.open(Target::new(url)).await)
    }

    /// Runs this many ticks.
    #[track_caller]
    pub fn run(&mut self, ticks: u64) {
        for _ in 0..ticks {
            self.ticks += 1;
            or_panic(self.run_checked(async |runtime| runtime.step().await));
        }
    }

    /// Runs until there is an event that `is_wanted` accepts, and returns that event. The search begins after the event
    /// that was last returned, so the event may have come already. Fails the test if `max_ticks` are not enough.
    #[track_caller]
    pub fn run_until(&mut self, mut is_wanted: impl FnMut(&Event) -> bool, max_ticks: u64) -> TimedEvent {
        let last_tick = self.ticks + max_ticks;
        loop {
            while let Some(timed) = self.events.get(self.events_seen) {
                self.events_seen += 1;
                if is_wanted(&timed.event) {
                    return timed.clone();
                }
            }
            let latest = &self.events[self.events.len().saturating_sub(8)..];
            assert!(self.ticks < last_tick, "the event did not come in {max_ticks} ticks; the latest are {latest:#?}");
            self.run(1);
        }
    }

    /// Shuts the runtime down, and returns all its events. Fails the test if a listed fault has never struck.
    #[track_caller]
    pub fn finish(mut self) -> Vec<TimedEvent> {
        if let Some(fault) = or_panic(self.run_checked(async |runtime| runtime.unfired_faults().await)).first() {
            panic!("a fault never fired: {fault}");
        }
        let runtime = self.runtime.take().expect("it is finished only once");
        or_panic(self.tokio.block_on(runtime.shut_down()));
        self.read_events();
        std::mem::take(&mut self.events)
    }

    /// Runs an action to its end, and fails the test if the runtime has collapsed or an actor has failed by itself.
    #[track_caller]
    fn run_checked<T>(&mut self, action: impl AsyncFnOnce(&Runtime) -> T) -> T {
        let result = self.tokio.block_on(action(self.runtime.as_ref().expect("it has not been finished")));
        self.read_events();
        or_panic(self.link.collapse().cloned().map_or(Ok(()), Err));
        result
    }

    #[track_caller]
    fn read_events(&mut self) {
        for timed in self.subscription.take() {
            if let Some((actor, reason)) = timed.event.unprovoked_failure() {
                panic!("{actor} failed by itself at tick {}: {reason}", timed.tick);
            }
            self.events.push(timed);
        }
    }
}

impl Drop for Simulation {
    fn drop(&mut self) {
        if std::thread::panicking()
            && let Some(seed) = self.chaos
        {
            eprintln!("chaos {seed} repeats this failure");
        }
    }
}

/// Like `unwrap`, but the panic shows the problem's `Display` form.
#[track_caller]
fn or_panic<T>(result: Result<T>) -> T {
    match result {
        Ok(value) => value,
        Err(problem) => panic!("{problem}"),
    }
}
