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
use enfilade_messages::protocol::{GuestProfile, RemoteUpdate};
use enfilade_messages::vitals::Vitals;
use enfilade_messages::wire::CloseReason;
use ractor::rpc::CallResult;
use ractor::{Actor, ActorCell, ActorProcessingErr, ActorRef, RpcReplyPort, SupervisionEvent};
use tokio::sync::oneshot;
use tokio::task::AbortHandle;
use wildmatch::WildMatch;

use super::cluster;
use super::room_feed::RoomFeed;
use super::session::{Arrival, Ending, Session, SessionStats};

/// How long sessions have to say goodbye.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(2);
/// How long a guest has to show in a scene. To be received again sooner would lose their first client inputs.
const ARRIVAL_GRACE_TICKS: u64 = 2 * TICKS_PER_SECOND as u64;

/// The way to a room's `sessions` actor, which it starts again if that fails.
pub(super) struct SessionManager {
    shared: Arc<Shared>,
    task: AbortHandle,
}

struct Shared {
    room_feed: Arc<RoomFeed>,
    actor: ArcSwapOption<ActorRef<SessionRequest>>,
    session_count: AtomicUsize,
    sessions: AtomicU32,
    restarts: AtomicU32,
}

enum SessionRequest {
    Start(Box<Arrival>),
    Dismiss(VisitorId, RpcReplyPort<bool>),
    List(RpcReplyPort<Vec<Vitals>>),
    Inject(WildMatch, FaultKind),
    /// Makes up for whatever a full queue or a restart has lost.
    Reconcile,
    Close(CloseReason),
}

impl SessionManager {
    pub(super) fn start(room_feed: Arc<RoomFeed>) -> Self {
        let (actor, session_count, sessions, restarts) = Default::default();
        let shared = Arc::new(Shared { room_feed, actor, session_count, sessions, restarts });
        Self { task: tokio::spawn(shared.clone().run()).abort_handle(), shared }
    }

    pub(super) fn session_count(&self) -> usize {
        self.shared.session_count.load(Ordering::Relaxed)
    }

    /// If there is nobody to take it just now, the connection is dropped, and its client tries again.
    pub(super) async fn start_session(&self, arrival: Arrival) {
        while self.shared.actor.load().is_none() && !self.task.is_finished() {
            tokio::task::yield_now().await;
        }
        self.shared.cast(SessionRequest::Start(Box::new(arrival)));
    }

    /// Says whether the visitor was there to be sent away.
    pub(super) async fn dismiss(&self, visitor: VisitorId) -> bool {
        let RoomFeed { room_node, interest_index, .. } = &*self.shared.room_feed;
        match room_node.as_ref().filter(|_| interest_index.load().is_elsewhere(visitor)) {
            Some(room_node) => room_node.send(cluster::NodeRequest::Dismiss(visitor)),
            None => self.ask(|reply| SessionRequest::Dismiss(visitor, reply)).await,
        }
    }

    pub(super) async fn vitals(&self) -> Vec<Vitals> {
        self.ask(SessionRequest::List).await
    }

    /// Says whether a fault is one for sessions alone.
    pub(super) fn inject(&self, Fault { actor, fault, .. }: &Fault) -> bool {
        let is_ours =
            |actor: &&String| actor.starts_with("session") && matches!(fault, FaultKind::Kill | FaultKind::Panic);
        let pattern = actor.as_ref().filter(is_ours);
        pattern.inspect(|pattern| self.shared.cast(SessionRequest::Inject(WildMatch::new(pattern), *fault))).is_some()
    }

    pub(super) async fn close(&self) {
        self.shared.cast(SessionRequest::Close(CloseReason::new(CloseReason::STOPPING, "the server is stopping")));
        let emptied = async {
            while self.session_count() > 0 {
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
        };
        _ = tokio::time::timeout(CLOSE_TIMEOUT, emptied).await;
        self.stop();
    }

    fn stop(&self) {
        self.task.abort();
        self.shared.actor.swap(None).inspect(|actor| actor.kill());
    }

    async fn ask<T: Default + Send + 'static>(&self, question: impl FnOnce(RpcReplyPort<T>) -> SessionRequest) -> T {
        let Some(actor) = self.shared.actor.load_full() else { return T::default() };
        if let Ok(CallResult::Success(answer)) = actor.call(question, None).await { answer } else { T::default() }
    }
}

impl Drop for SessionManager {
    fn drop(&mut self) {
        self.stop();
    }
}

impl Shared {
    async fn run(self: Arc<Self>) {
        let link = &self.room_feed.link;
        let mut task = self.spawn().await;
        for turn in 0_usize.. {
            if let Err(problem) = link.published().await {
                tracing::error!(room = self.room_feed.room, "{problem}");
                return self.cast(SessionRequest::Close(CloseReason::new(CloseReason::BROKEN, "the room has failed")));
            }
            if task.is_finished() {
                task = self.spawn().await;
                self.restarts.fetch_add(1, Ordering::Relaxed);
                self.emit(Event::ActorRestarted { actor: "sessions".to_owned(), reason: "it failed".to_owned() });
            }
            if turn.is_multiple_of(TICKS_PER_SECOND as usize / 2) {
                self.cast(SessionRequest::Reconcile);
            }
        }
    }

    async fn spawn(self: &Arc<Self>) -> tokio::task::JoinHandle<()> {
        let (actor, task) = Actor::spawn(None, Sessions(self.clone()), ()).await.expect("it cannot fail to start");
        self.session_count.store(0, Ordering::Relaxed);
        self.actor.store(Some(Arc::new(actor)));
        task
    }

    fn cast(&self, request: SessionRequest) {
        _ = self.actor.load().as_ref().map(|actor| actor.cast(request));
    }

    fn emit(&self, event: Event) {
        self.room_feed.link.send(Command::Hear(RemoteUpdate::Event(Box::new(event))));
    }
}

pub(super) fn dismissed() -> CloseReason {
    CloseReason::new(CloseReason::DISMISSED, "an admin has sent you away")
}

pub(super) fn cut_off() -> CloseReason {
    CloseReason::new(CloseReason::BROKEN, "this server is cut off from its cluster")
}

pub(super) fn replaced() -> CloseReason {
    CloseReason::new(CloseReason::REPLACED, "you have joined from somewhere else")
}

struct Sessions(Arc<Shared>);

type SessionEntries = BTreeMap<VisitorId, SessionEntry>;

/// Dropping one ends its session.
struct SessionEntry {
    /// The tick at which it was taken.
    start_tick: u64,
    name: Arc<str>,
    actor: ActorCell,
    profile: GuestProfile,
    stats: Arc<SessionStats>,
    ending: Option<oneshot::Sender<Ending>>,
}

impl SessionEntry {
    fn end(&mut self, ending: Ending) {
        _ = self.ending.take().map(|sender| sender.send(ending));
    }
}

impl Actor for Sessions {
    type Msg = SessionRequest;
    type State = SessionEntries;
    type Arguments = ();

    async fn pre_start(&self, _: ActorRef<SessionRequest>, (): ()) -> Result<SessionEntries, ActorProcessingErr> {
        Ok(SessionEntries::new())
    }

    async fn handle(
        &self,
        myself: ActorRef<SessionRequest>,
        request: SessionRequest,
        entries: &mut SessionEntries,
    ) -> Result<(), ActorProcessingErr> {
        match request {
            SessionRequest::Start(arrival) => self.start_session(*arrival, myself.get_cell(), entries).await?,
            SessionRequest::Dismiss(visitor, reply) => {
                _ = reply.send(entries.get_mut(&visitor).map(|entry| entry.end(Ok(dismissed()))).is_some());
            }
            SessionRequest::List(reply) => _ = reply.send(self.list(entries)),
            SessionRequest::Inject(pattern, _) if pattern.matches("sessions") => panic!("{INJECTED} panic"),
            SessionRequest::Inject(pattern, kind) => {
                for entry in entries.values_mut().filter(|entry| pattern.matches(&entry.name)) {
                    if kind == FaultKind::Kill { entry.actor.kill() } else { entry.end(Err(())) }
                }
            }
            SessionRequest::Reconcile => self.reconcile(entries),
            SessionRequest::Close(close_reason) => {
                entries.values_mut().for_each(|entry| entry.end(Ok(close_reason.clone())))
            }
        }
        self.0.session_count.store(entries.len(), Ordering::Relaxed);
        Ok(())
    }

    async fn handle_supervisor_evt(
        &self,
        _: ActorRef<SessionRequest>,
        event: SupervisionEvent,
        entries: &mut SessionEntries,
    ) -> Result<(), ActorProcessingErr> {
        let (actor, failure) = match event {
            SupervisionEvent::ActorTerminated(actor, _, reason) => (actor, reason),
            SupervisionEvent::ActorFailed(actor, error) => (actor, Some(error.to_string())),
            _ => return Ok(()),
        };
        for (visitor, entry) in entries.extract_if(.., |_, entry| entry.actor.get_id() == actor.get_id()) {
            self.0.room_feed.send(Command::Leave(visitor));
            failure
                .iter()
                .cloned()
                .for_each(|reason| self.0.emit(Event::ActorFailed { actor: entry.name.to_string(), reason }));
        }
        self.0.session_count.store(entries.len(), Ordering::Relaxed);
        Ok(())
    }
}

impl Sessions {
    async fn start_session(
        &self,
        arrival: Arrival,
        myself: ActorCell,
        entries: &mut SessionEntries,
    ) -> Result<(), ActorProcessingErr> {
        let room_feed = &self.0.room_feed;
        let number = self.0.sessions.fetch_add(1, Ordering::Relaxed) + 1;
        let visitor = arrival.visitor;
        let profile = arrival.profile.clone();
        let stats = Arc::<SessionStats>::default();
        let (ending, ended) = oneshot::channel();
        room_feed.send(Command::Receive(visitor, Box::new(profile.clone())));
        let session = Session { room_feed: room_feed.clone(), number, stats: stats.clone() };
        let (actor, _) = Actor::spawn_linked(None, session, (arrival, ended), myself).await?;
        let name = format!("session/{number}").into();
        let actor = actor.get_cell();
        let start_tick = room_feed.link.snapshot().tick;
        if let Some(mut old) =
            entries.insert(visitor, SessionEntry { name, actor, profile, stats, ending: Some(ending), start_tick })
        {
            old.end(Ok(replaced()));
        }
        Ok(())
    }

    fn reconcile(&self, entries: &SessionEntries) {
        let room_feed = &self.0.room_feed;
        let interest_index = self.0.room_feed.interest_index.load();
        let roster = &interest_index.snapshot.company.roster;
        let ghosts =
            roster.keys().filter(|&&guest| !entries.contains_key(&guest) && !interest_index.is_elsewhere(guest));
        ghosts.for_each(|&ghost| _ = room_feed.send(Command::Leave(ghost)));
        let is_known =
            |id, entry: &SessionEntry| roster.get(id).is_some_and(|member| member.is_same_as(&entry.profile.member));
        let is_due = |entry: &SessionEntry| {
            interest_index.snapshot.tick > entry.start_tick + ARRIVAL_GRACE_TICKS && !entry.stats.is_over()
        };
        for (&visitor, entry) in entries.iter().filter(|(id, entry)| is_due(entry) && !is_known(id, entry)) {
            room_feed.send(Command::Receive(visitor, Box::new(entry.profile.clone())));
        }
    }

    fn list(&self, entries: &SessionEntries) -> Vec<Vitals> {
        let vitals = |name: Arc<str>, level| Vitals::new(ActorPath { name, generation: 0 }, level);
        let mut own = vitals("sessions".into(), 0);
        own.restarts = self.0.restarts.load(Ordering::Relaxed);
        [own].into_iter().chain(entries.values().map(|entry| entry.stats.fill(vitals(entry.name.clone(), 1)))).collect()
    }
}
