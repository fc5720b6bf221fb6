//! Runs ticks as rounds of mail, and carries out what actors ask for.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use enfilade_assets::Library;
use enfilade_messages::command::Command;
use enfilade_messages::event::{Event, TimedEvent};
use enfilade_messages::fault::{Fault, FaultKind, INJECTED};
use enfilade_messages::id::{ActorPath, ContentHash};
use enfilade_messages::log::{Outcome, Record, Turn};
use enfilade_messages::protocol::{Failure, PublisherMsg, RuntimeMsg};
use enfilade_messages::{Code, Problem, Result};
use tokio::time::{Instant, timeout_at};

use super::address::{self, Address};
use super::book::{Dispatched, Letter, Protocol, letter};
use super::faults::Faults;
use super::job::{Arrival, Tools, Workshop};
use super::shell::Terms;
use super::tree::{Life, Tree};
use super::{Announcer, Effect, Seed};
use crate::Store;
use crate::journal::Recorder;

/// How long a turn may take before its actor counts as hung.
const DEADLINE: Duration = Duration::from_secs(20);

/// A conductor's connections to the outside.
pub(crate) struct Edges {
    pub commands: flume::Receiver<Command>,
    pub announcer: Announcer,
    pub library: Library,
    pub store: Arc<dyn Store>,
    pub recorder: Option<Recorder>,
    pub faults: Vec<Fault>,
}

pub(crate) struct Conductor {
    tick: u64,
    round: u32,
    /// What timers count: ticks, and the ticks that a held clock has let go by.
    beat: u64,
    /// Until when a stepped clock keeps to real time, and for whom.
    real_time: Vec<(u64, Life)>,
    tree: Tree,
    timers: BTreeMap<u64, Vec<(Life, Letter)>>,
    /// Held back until the snapshot that shows them has been published.
    events: Vec<TimedEvent>,
    workshop: Workshop,
    faults: Faults,
    edges: Edges,
    /// Why the root has failed, after which nothing runs.
    collapse: Option<Problem>,
}

impl Conductor {
    pub(crate) async fn new(root: Box<dyn Seed>, mut edges: Edges) -> Self {
        let mut tree = Tree::new().await;
        tree.start(address::runtime().path, root, None).await;
        let faults = Faults::new(std::mem::take(&mut edges.faults));
        let mut conductor = Self {
            tick: 0,
            round: 0,
            beat: 0,
            real_time: Vec::new(),
            tree,
            timers: BTreeMap::new(),
            events: Vec::new(),
            workshop: Workshop::new(Tools {
                library: edges.library.clone(),
                store: edges.store.clone(),
                faults: faults.clone(),
            }),
            faults,
            edges,
            collapse: None,
        };
        conductor.post("clock", address::runtime(), RuntimeMsg::Start);
        conductor
    }

    /// Lets in what has come from the edges, between ticks. When `is_patient`, that includes all that local work
    /// is still to say, so that how long it takes cannot show in the simulation.
    pub(crate) async fn admit(&mut self, is_patient: bool) {
        for command in self.edges.commands.drain().collect::<Vec<_>>() {
            self.post("host", address::runtime(), RuntimeMsg::Command(command));
        }
        self.run_rounds().await;
        self.collect(is_patient).await;
    }

    async fn collect(&mut self, is_patient: bool) {
        while let Some((owner, arrival)) = self.workshop.next(is_patient).await {
            match arrival {
                Arrival::Letter(letter) => letter(&mut self.tree.book, &address::edge("worker")),
                Arrival::Panicked(reason) => self.fail(&owner.path, reason),
            }
            self.run_rounds().await;
        }
    }

    /// Runs one tick.
    pub(crate) async fn tick(&mut self) {
        (self.tick, self.round) = (self.tick + 1, 0);
        let root = address::runtime().path;
        for (actor, kind) in self.faults.strikes(self.tick, self.tree.paths().filter(|&path| *path != root)) {
            match kind {
                FaultKind::Panic => self.tree.book.doom(&actor),
                _ => self.fail(&actor, format!("{INJECTED} kill")),
            }
        }
        self.post("clock", address::runtime(), RuntimeMsg::Tick);
        self.beat().await;
    }

    /// Lets the time of a tick pass for timers alone.
    pub(crate) async fn beat(&mut self) {
        self.beat += 1;
        self.real_time.retain(|(until, owner)| *until > self.beat && !owner.has_ended());
        for (sender, letter) in self.timers.remove(&self.beat).unwrap_or_default() {
            if !sender.has_ended() {
                letter(&mut self.tree.book, &sender.path);
            }
        }
        self.run_rounds().await;
    }

    /// Whether something is waiting for a server, whose time is real.
    pub(crate) fn waits_for_network(&self) -> bool {
        !self.real_time.is_empty() || self.workshop.is_on_network()
    }

    pub(crate) fn actors(&self) -> Vec<ActorPath> {
        self.tree.paths().cloned().collect()
    }

    /// Has the snapshot published. Fails if the runtime has collapsed.
    pub(crate) async fn publish(&mut self) -> Result<()> {
        self.post("clock", address::publisher(), PublisherMsg::Publish);
        self.run_rounds().await;
        self.events.drain(..).for_each(|event| self.edges.announcer.announce(event));
        if let Some(recorder) = &mut self.edges.recorder {
            recorder.end_tick(self.tick).await;
        }
        self.collapse.clone().map_or(Ok(()), Err)
    }

    pub(crate) fn unfired_faults(&self) -> Vec<Fault> {
        self.faults.unfired()
    }

    /// Has progress saved, stops every actor, and closes the log with the hash of the final state.
    pub(crate) async fn finish(&mut self, hash: ContentHash) -> Result<()> {
        self.post("clock", address::runtime(), RuntimeMsg::Close);
        self.run_rounds().await;
        self.collect(true).await;
        self.tree.stop(&address::runtime().path);
        match self.edges.recorder.take() {
            Some(recorder) => recorder.finish(Record::End { tick: self.tick, hash }).await,
            None => Ok(()),
        }
    }

    fn post<M: Protocol>(&mut self, from: &str, to: Address<M>, message: M) {
        letter(to, message)(&mut self.tree.book, &address::edge(from));
    }

    /// Delivers mail until there is none.
    async fn run_rounds(&mut self) {
        loop {
            let turns = self.tree.book.dispatch(Terms { tick: self.tick, is_recorded: self.edges.recorder.is_some() });
            if turns.is_empty() {
                return;
            }
            // Every turn ends before any effect is applied, so nobody is stopped halfway through one.
            let (deadline, mut ended) = (Instant::now() + DEADLINE, Vec::new());
            for Dispatched { actor, inbox, result } in turns {
                let answer = async {
                    match result.await {
                        Ok(answer) => Some(answer),
                        Err(_) => Some((Vec::new(), Outcome::Failed(self.tree.cause_of_death(&actor).await?))),
                    }
                };
                let hung = || (Vec::new(), Outcome::Failed("it missed its deadline".to_owned()));
                let (effects, outcome) = timeout_at(deadline, answer).await.ok().flatten().unwrap_or_else(hung);
                ended.extend(self.tree.life(&actor).map(|life| (life, effects, outcome.clone())));
                if let Some(recorder) = &mut self.edges.recorder {
                    recorder.add(Record::Turn(Turn { tick: self.tick, round: self.round, actor, inbox, outcome }));
                }
            }
            self.round = self.round.wrapping_add(1);
            for (life, effects, outcome) in ended {
                self.apply(&life, effects, outcome).await;
            }
        }
    }

    async fn apply(&mut self, actor: &Life, effects: Vec<Effect>, outcome: Outcome) {
        for effect in effects {
            // Its supervisor may have stopped it in this same round, or it may just have escalated.
            if actor.has_ended() {
                return;
            }
            match effect {
                Effect::Send(letter) => letter(&mut self.tree.book, &actor.path),
                Effect::SendAfter(ticks, letter) => {
                    self.timers.entry(self.beat + ticks).or_default().push((actor.clone(), letter))
                }
                Effect::Start(path, seed) => self.tree.start(path, seed, Some(actor.path.clone())).await,
                Effect::Stop(path) => _ = self.tree.stop(&path),
                Effect::Offload(work) => {
                    if let Err(error) = self.workshop.begin(actor.clone(), work) {
                        self.fail(&actor.path, format!("it could not start a thread: {error}"));
                    }
                }
                Effect::KeepTime(ticks) => self.real_time.push((self.beat + ticks, actor.clone())),
                Effect::Emit(event) => self.emit(event),
                Effect::Escalate(reason) => self.fail(&actor.path, reason),
            }
        }
        if let (Outcome::Failed(reason), false) = (outcome, actor.has_ended()) {
            self.fail(&actor.path, reason);
        }
    }

    /// Ends an actor, and tells its supervisor why.
    fn fail(&mut self, actor: &ActorPath, reason: String) {
        if self.tree.life(actor).is_none() {
            return;
        }
        tracing::info!(%actor, tick = self.tick, reason, "an actor failed");
        self.emit(Event::ActorFailed { actor: actor.name.to_string(), reason: reason.clone() });
        match self.tree.stop(actor) {
            Some(supervisor) => self.tree.book.report_failure(&supervisor, &Failure { actor: actor.clone(), reason }),
            None => self.collapse = Some(Problem::new(Code::Crashed, format!("the runtime gave up: {reason}"))),
        }
    }

    fn emit(&mut self, event: Event) {
        self.edges.announcer.time(&event);
        if matches!(event, Event::VisitorSpawned { .. }) {
            self.faults.note_spawn(self.tick);
        }
        self.events.push(TimedEvent { tick: self.tick, event });
    }
}
