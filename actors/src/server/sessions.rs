//! The `sessions` actor, which supervises a room's sessions and sees to it that the runtime's guests are just those who
//! have one. However a session ends, its guest leaves.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};
use std::time::Duration;

use arc_swap::ArcSwapOption;
use enfilade_messages::TICKS_PER_SECOND;
use enfilade_messages::command::Command;
use enfilade_messages::event::Event;
use enfilade_messages::fault::{Fault, FaultKind, INJECTED};
use enfilade_messages::id::{ActorPath, VisitorId};
use enfilade_messages::protocol::{Hearsay, Licence};
use enfilade_messages::vitals::Vitals;
use enfilade_messages::wire::Farewell;
use ractor::rpc::CallResult;
use ractor::{Actor, ActorCell, ActorProcessingErr, ActorRef, RpcReplyPort, SupervisionEvent};
use tokio::sync::oneshot;
use tokio::task::AbortHandle;
use wildmatch::WildMatch;

use super::cluster;
use super::playhouse::Playhouse;
use super::session::{Arrival, Ending, Pulse, Session};

/// How long sessions have to say goodbye.
const CLOSING: Duration = Duration::from_secs(2);
/// How long a guest has to show in a scene. To be received again sooner would lose their first claims.
const ARRIVING_TICKS: u64 = 2 * TICKS_PER_SECOND as u64;

/// The way to a room's `sessions` actor, which it starts again if that fails.
pub(super) struct Usher {
    shared: Arc<Shared>,
    task: AbortHandle,
}

struct Shared {
    playhouse: Arc<Playhouse>,
    actor: ArcSwapOption<ActorRef<Errand>>,
    seated: AtomicUsize,
    sessions: AtomicU32,
    restarts: AtomicU32,
}

enum Errand {
    Seat(Box<Arrival>),
    Dismiss(VisitorId, RpcReplyPort<bool>),
    List(RpcReplyPort<Vec<Vitals>>),
    Strike(WildMatch, FaultKind),
    /// Makes up for whatever a full queue or a restart has lost.
    Sweep,
    Close(Farewell),
}

impl Usher {
    pub(super) fn start(playhouse: Arc<Playhouse>) -> Self {
        let (actor, seated, sessions, restarts) = Default::default();
        let shared = Arc::new(Shared { playhouse, actor, seated, sessions, restarts });
        Self { task: tokio::spawn(shared.clone().run()).abort_handle(), shared }
    }

    pub(super) fn seated(&self) -> usize {
        self.shared.seated.load(Ordering::Relaxed)
    }

    /// If there is nobody to take it just now, the connection is dropped, and its client tries again.
    pub(super) async fn seat(&self, arrival: Arrival) {
        while self.shared.actor.load().is_none() && !self.task.is_finished() {
            tokio::task::yield_now().await;
        }
        self.shared.cast(Errand::Seat(Box::new(arrival)));
    }

    /// Says whether the visitor was there to be sent away.
    pub(super) async fn dismiss(&self, visitor: VisitorId) -> bool {
        let Playhouse { branch, scene, .. } = &*self.shared.playhouse;
        match branch.as_ref().filter(|_| scene.load().is_elsewhere(visitor)) {
            Some(branch) => branch.send(cluster::Errand::Dismiss(visitor)),
            None => self.ask(|reply| Errand::Dismiss(visitor, reply)).await,
        }
    }

    pub(super) async fn vitals(&self) -> Vec<Vitals> {
        self.ask(Errand::List).await
    }

    /// Says whether a fault is one for sessions alone.
    pub(super) fn strike(&self, Fault { actor, fault, .. }: &Fault) -> bool {
        let is_ours =
            |actor: &&String| actor.starts_with("session") && matches!(fault, FaultKind::Kill | FaultKind::Panic);
        let pattern = actor.as_ref().filter(is_ours);
        pattern.inspect(|pattern| self.shared.cast(Errand::Strike(WildMatch::new(pattern), *fault))).is_some()
    }

    pub(super) async fn close(&self) {
        self.shared.cast(Errand::Close(Farewell::new(Farewell::STOPPING, "the server is stopping")));
        let emptied = async {
            while self.seated() > 0 {
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
        };
        _ = tokio::time::timeout(CLOSING, emptied).await;
        self.stop();
    }

    fn stop(&self) {
        self.task.abort();
        self.shared.actor.swap(None).inspect(|actor| actor.kill());
    }

    async fn ask<T: Default + Send + 'static>(&self, question: impl FnOnce(RpcReplyPort<T>) -> Errand) -> T {
        let Some(actor) = self.shared.actor.load_full() else { return T::default() };
        if let Ok(CallResult::Success(answer)) = actor.call(question, None).await { answer } else { T::default() }
    }
}

impl Drop for Usher {
    fn drop(&mut self) {
        self.stop();
    }
}

impl Shared {
    async fn run(self: Arc<Self>) {
        let link = &self.playhouse.link;
        let mut task = self.spawn().await;
        for turn in 0_usize.. {
            if let Err(problem) = link.published().await {
                tracing::error!(room = self.playhouse.room, "{problem}");
                return self.cast(Errand::Close(Farewell::new(Farewell::BROKEN, "the room has failed")));
            }
            if task.is_finished() {
                task = self.spawn().await;
                self.restarts.fetch_add(1, Ordering::Relaxed);
                self.tell(Event::ActorRestarted { actor: "sessions".to_owned(), reason: "it failed".to_owned() });
            }
            if turn.is_multiple_of(TICKS_PER_SECOND as usize / 2) {
                self.cast(Errand::Sweep);
            }
        }
    }

    async fn spawn(self: &Arc<Self>) -> tokio::task::JoinHandle<()> {
        let (actor, task) = Actor::spawn(None, Sessions(self.clone()), ()).await.expect("it cannot fail to start");
        self.seated.store(0, Ordering::Relaxed);
        self.actor.store(Some(Arc::new(actor)));
        task
    }

    fn cast(&self, errand: Errand) {
        _ = self.actor.load().as_ref().map(|actor| actor.cast(errand));
    }

    fn tell(&self, event: Event) {
        self.playhouse.link.send(Command::Hear(Hearsay::Event(Box::new(event))));
    }
}

pub(super) fn dismissed() -> Farewell {
    Farewell::new(Farewell::DISMISSED, "an admin has sent you away")
}

pub(super) fn cut_off() -> Farewell {
    Farewell::new(Farewell::BROKEN, "this server is cut off from its cluster")
}

pub(super) fn replaced() -> Farewell {
    Farewell::new(Farewell::REPLACED, "you have joined from somewhere else")
}

struct Sessions(Arc<Shared>);

type Seats = BTreeMap<VisitorId, Seat>;

/// Dropping one ends its session.
struct Seat {
    /// The tick at which it was taken.
    since: u64,
    name: Arc<str>,
    actor: ActorCell,
    licence: Licence,
    pulse: Arc<Pulse>,
    ending: Option<oneshot::Sender<Ending>>,
}

impl Seat {
    fn end(&mut self, ending: Ending) {
        _ = self.ending.take().map(|sender| sender.send(ending));
    }
}

impl Actor for Sessions {
    type Msg = Errand;
    type State = Seats;
    type Arguments = ();

    async fn pre_start(&self, _: ActorRef<Errand>, (): ()) -> Result<Seats, ActorProcessingErr> {
        Ok(Seats::new())
    }

    async fn handle(
        &self,
        myself: ActorRef<Errand>,
        errand: Errand,
        seats: &mut Seats,
    ) -> Result<(), ActorProcessingErr> {
        match errand {
            Errand::Seat(arrival) => self.seat(*arrival, myself.get_cell(), seats).await?,
            Errand::Dismiss(visitor, reply) => {
                _ = reply.send(seats.get_mut(&visitor).map(|seat| seat.end(Ok(dismissed()))).is_some());
            }
            Errand::List(reply) => _ = reply.send(self.list(seats)),
            Errand::Strike(pattern, _) if pattern.matches("sessions") => panic!("{INJECTED} panic"),
            Errand::Strike(pattern, kind) => {
                for seat in seats.values_mut().filter(|seat| pattern.matches(&seat.name)) {
                    if kind == FaultKind::Kill { seat.actor.kill() } else { seat.end(Err(())) }
                }
            }
            Errand::Sweep => self.sweep(seats),
            Errand::Close(farewell) => seats.values_mut().for_each(|seat| seat.end(Ok(farewell.clone()))),
        }
        self.0.seated.store(seats.len(), Ordering::Relaxed);
        Ok(())
    }

    async fn handle_supervisor_evt(
        &self,
        _: ActorRef<Errand>,
        event: SupervisionEvent,
        seats: &mut Seats,
    ) -> Result<(), ActorProcessingErr> {
        let (actor, failure) = match event {
            SupervisionEvent::ActorTerminated(actor, _, reason) => (actor, reason),
            SupervisionEvent::ActorFailed(actor, error) => (actor, Some(error.to_string())),
            _ => return Ok(()),
        };
        for (visitor, seat) in seats.extract_if(.., |_, seat| seat.actor.get_id() == actor.get_id()) {
            self.0.playhouse.send(Command::Leave(visitor));
            failure
                .iter()
                .cloned()
                .for_each(|reason| self.0.tell(Event::ActorFailed { actor: seat.name.to_string(), reason }));
        }
        self.0.seated.store(seats.len(), Ordering::Relaxed);
        Ok(())
    }
}

impl Sessions {
    async fn seat(&self, arrival: Arrival, myself: ActorCell, seats: &mut Seats) -> Result<(), ActorProcessingErr> {
        let playhouse = &self.0.playhouse;
        let number = self.0.sessions.fetch_add(1, Ordering::Relaxed) + 1;
        let visitor = arrival.visitor;
        let licence = arrival.licence.clone();
        let pulse = Arc::<Pulse>::default();
        let (ending, ended) = oneshot::channel();
        playhouse.send(Command::Receive(visitor, Box::new(licence.clone())));
        let session = Session { playhouse: playhouse.clone(), number, pulse: pulse.clone() };
        let (actor, _) = Actor::spawn_linked(None, session, (arrival, ended), myself).await?;
        let name = format!("session/{number}").into();
        let actor = actor.get_cell();
        let since = playhouse.link.snapshot().tick;
        if let Some(mut old) = seats.insert(visitor, Seat { name, actor, licence, pulse, ending: Some(ending), since })
        {
            old.end(Ok(replaced()));
        }
        Ok(())
    }

    fn sweep(&self, seats: &Seats) {
        let playhouse = &self.0.playhouse;
        let scene = self.0.playhouse.scene.load();
        let roster = &scene.snapshot.company.roster;
        let ghosts = roster.keys().filter(|&&guest| !seats.contains_key(&guest) && !scene.is_elsewhere(guest));
        ghosts.for_each(|&ghost| _ = playhouse.send(Command::Leave(ghost)));
        let is_known = |id, seat: &Seat| roster.get(id).is_some_and(|member| member.is_same_as(&seat.licence.member));
        let is_due = |seat: &Seat| scene.snapshot.tick > seat.since + ARRIVING_TICKS && !seat.pulse.is_over();
        for (&visitor, seat) in seats.iter().filter(|(id, seat)| is_due(seat) && !is_known(id, seat)) {
            playhouse.send(Command::Receive(visitor, Box::new(seat.licence.clone())));
        }
    }

    fn list(&self, seats: &Seats) -> Vec<Vitals> {
        let vitals = |name: Arc<str>, level| Vitals::new(ActorPath { name, generation: 0 }, level);
        let mut own = vitals("sessions".into(), 0);
        own.restarts = self.0.restarts.load(Ordering::Relaxed);
        [own].into_iter().chain(seats.values().map(|seat| seat.pulse.fill(vitals(seat.name.clone(), 1)))).collect()
    }
}
