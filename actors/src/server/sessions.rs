//! The `sessions` actor, which supervises a room's sessions, and the handle that restarts it. The actor adds a guest to
//! the runtime for each session, and removes the guest however that session ends.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};
use std::time::Duration;

use arc_swap::ArcSwapOption;
use enfilade_messages::TICKS_PER_SECOND;
use enfilade_messages::command::Command;
use enfilade_messages::event::Event;
use enfilade_messages::fault::{Fault, FaultKind};
use enfilade_messages::id::{ActorPath, VisitorId};
use enfilade_messages::protocol::{GuestProfile, RemoteUpdate};
use enfilade_messages::supervision::ActorFailure;
use enfilade_messages::vitals::Vitals;
use enfilade_messages::wire::CloseReason;
use ractor::rpc::CallResult;
use ractor::{Actor, ActorCell, ActorProcessingErr, ActorRef, RpcReplyPort, SupervisionEvent};
use tokio::sync::oneshot;
use tokio::task::AbortHandle;
use wildmatch::WildMatch;

use super::room_feed::RoomFeed;
use super::session::{Arrival, Ending, Session, SessionStats};

/// How long sessions have to send their close frames when the room closes.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(2);
/// How long a new guest has to appear in a snapshot before they are sent to the runtime again. Doing that sooner would
/// lose their first input.
const ARRIVAL_GRACE_TICKS: u64 = 2 * TICKS_PER_SECOND as u64;

/// The handle to a room's `sessions` actor. It has a task that restarts the actor if it fails.
pub(super) struct SessionManager {
    shared: Arc<Shared>,
    task: AbortHandle,
}

/// The state that outlives a restart of the actor.
struct Shared {
    room_feed: Arc<RoomFeed>,
    actor: ArcSwapOption<ActorRef<SessionRequest>>,
    session_count: AtomicUsize,
    /// The number of the latest session, which is the `<n>` of its name.
    last_number: AtomicU32,
    restarts: AtomicU32,
}

enum SessionRequest {
    Start(Box<Arrival>),
    Dismiss(VisitorId, RpcReplyPort<bool>),
    List(RpcReplyPort<Vec<Vitals>>),
    Inject(WildMatch, FaultKind),
    /// Repairs whatever a full queue or a restart has lost.
    Reconcile,
    Close(CloseReason),
}

impl SessionManager {
    pub(super) fn start(room_feed: Arc<RoomFeed>) -> Self {
        let shared = Arc::new(Shared {
            room_feed,
            actor: ArcSwapOption::empty(),
            session_count: AtomicUsize::new(0),
            last_number: AtomicU32::new(0),
            restarts: AtomicU32::new(0),
        });
        Self { task: tokio::spawn(shared.clone().run()).abort_handle(), shared }
    }

    pub(super) fn session_count(&self) -> usize {
        self.shared.session_count.load(Ordering::Relaxed)
    }

    /// Starts a session for a client, once the actor has first started. If the actor has just failed, the connection is
    /// dropped and the client tries again.
    pub(super) async fn start_session(&self, arrival: Arrival) {
        while self.shared.actor.load().is_none() && !self.task.is_finished() {
            tokio::task::yield_now().await;
        }
        self.shared.cast(SessionRequest::Start(Box::new(arrival)));
    }

    /// Ends a visitor's session, and returns whether they had one.
    pub(super) async fn dismiss(&self, visitor: VisitorId) -> bool {
        let RoomFeed { room_node, interest_index, .. } = &*self.shared.room_feed;
        match room_node.as_ref().filter(|_| interest_index.load().is_elsewhere(visitor)) {
            Some(room_node) => room_node.dismiss(visitor),
            None => self.ask(|reply| SessionRequest::Dismiss(visitor, reply)).await,
        }
    }

    pub(super) async fn vitals(&self) -> Vec<Vitals> {
        self.ask(SessionRequest::List).await
    }

    /// Injects a fault if it is a kill or a panic aimed at sessions, and returns whether it was.
    pub(super) fn inject(&self, Fault { actor, fault, .. }: &Fault) -> bool {
        let Some(pattern) = actor else { return false };
        let is_ours = pattern.starts_with("session") && matches!(fault, FaultKind::Kill | FaultKind::Panic);
        if is_ours {
            self.shared.cast(SessionRequest::Inject(WildMatch::new(pattern), *fault));
        }
        is_ours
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
        if let Some(actor) = self.shared.actor.swap(None) {
            actor.kill();
        }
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
    /// Starts the actor, and then checks on it after every tick. Twice a second, it has the actor reconcile.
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
        if let Some(actor) = &*self.actor.load() {
            _ = actor.cast(request);
        }
    }

    /// Adds an event to the runtime's stream.
    fn emit(&self, event: Event) {
        self.room_feed.link.send(Command::RemoteUpdate(RemoteUpdate::Event(Box::new(event))));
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

/// The supervisor's record of one session. Dropping it ends the session.
struct SessionEntry {
    /// The tick at which the session started.
    start_tick: u64,
    name: Arc<str>,
    actor: ActorCell,
    profile: GuestProfile,
    stats: Arc<SessionStats>,
    ending: Option<oneshot::Sender<Ending>>,
}

impl SessionEntry {
    fn end(&mut self, ending: Ending) {
        if let Some(sender) = self.ending.take() {
            _ = sender.send(ending);
        }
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
                let entry = entries.get_mut(&visitor);
                let is_found = entry.is_some();
                if let Some(entry) = entry {
                    entry.end(Ending::Close(dismissed()));
                }
                _ = reply.send(is_found);
            }
            SessionRequest::List(reply) => _ = reply.send(self.list(entries)),
            SessionRequest::Inject(pattern, _) if pattern.matches("sessions") => {
                panic!("{}", ActorFailure::injected("panic").reason())
            }
            SessionRequest::Inject(pattern, kind) => {
                for entry in entries.values_mut().filter(|entry| pattern.matches(&entry.name)) {
                    if kind == FaultKind::Kill { entry.actor.kill() } else { entry.end(Ending::Panic) }
                }
            }
            SessionRequest::Reconcile => self.reconcile(entries),
            SessionRequest::Close(close_reason) => {
                for entry in entries.values_mut() {
                    entry.end(Ending::Close(close_reason.clone()));
                }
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
        // A session that has been replaced has no entry any more, so its end does not make its guest leave.
        for (visitor, entry) in entries.extract_if(.., |_, entry| entry.actor.get_id() == actor.get_id()) {
            self.0.room_feed.send(Command::Leave(visitor));
            if let Some(reason) = failure.clone() {
                self.0.emit(Event::ActorFailed { actor: entry.name.to_string(), reason });
            }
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
        let number = self.0.last_number.fetch_add(1, Ordering::Relaxed) + 1;
        let visitor = arrival.visitor;
        let profile = arrival.profile.clone();
        let stats = Arc::<SessionStats>::default();
        let (ending, ended) = oneshot::channel();
        // If the queue is full and this is lost, `reconcile` sends it again.
        room_feed.send(Command::AdmitGuest(visitor, Box::new(profile.clone())));
        let session = Session { room_feed: room_feed.clone(), number, stats: stats.clone() };
        let (actor, _) = Actor::spawn_linked(None, session, (arrival, ended), myself).await?;
        let name = format!("session/{number}").into();
        let actor = actor.get_cell();
        let start_tick = room_feed.link.snapshot().tick;
        let entry = SessionEntry { name, actor, profile, stats, ending: Some(ending), start_tick };
        if let Some(mut old) = entries.insert(visitor, entry) {
            old.end(Ending::Close(replaced()));
        }
        Ok(())
    }

    /// Removes the guests who have no session, and adds again those whose sessions have no guest.
    fn reconcile(&self, entries: &SessionEntries) {
        let room_feed = &self.0.room_feed;
        let interest_index = room_feed.interest_index.load();
        let roster = &interest_index.snapshot.company.roster;
        for &visitor in roster.keys() {
            if !entries.contains_key(&visitor) && !interest_index.is_elsewhere(visitor) {
                room_feed.send(Command::Leave(visitor));
            }
        }
        for (&visitor, entry) in entries {
            let is_due =
                interest_index.snapshot.tick > entry.start_tick + ARRIVAL_GRACE_TICKS && !entry.stats.is_over();
            let is_in_roster = roster.get(&visitor).is_some_and(|member| member.is_same_as(&entry.profile.member));
            if is_due && !is_in_roster {
                room_feed.send(Command::AdmitGuest(visitor, Box::new(entry.profile.clone())));
            }
        }
    }

    fn list(&self, entries: &SessionEntries) -> Vec<Vitals> {
        let vitals = |name: Arc<str>, level| Vitals::new(ActorPath { name, generation: 0 }, level);
        let mut own = vitals("sessions".into(), 0);
        own.restarts = self.0.restarts.load(Ordering::Relaxed);
        let sessions = entries.values().map(|entry| entry.stats.fill(vitals(entry.name.clone(), 1)));
        [own].into_iter().chain(sessions).collect()
    }
}
