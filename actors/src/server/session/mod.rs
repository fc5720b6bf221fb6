//! The `session/<n>` actor: one WebSocket, from its welcome to its close. Its whole life is one turn, in which it waits
//! for its client or for its bell.

mod durable_ack;
mod inbound;
mod object_updates;
mod replicator;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use enfilade_messages::fault::INJECTED;
use enfilade_messages::id::VisitorId;
use enfilade_messages::protocol::GuestProfile;
use enfilade_messages::vitals::Vitals;
use enfilade_messages::wire::CloseReason;
use futures_util::{SinkExt, StreamExt};
use inbound::Inbound;
use ractor::{Actor, ActorProcessingErr, ActorRef};
use replicator::Replicator;
use tokio::sync::oneshot;
use tokio_tungstenite::tungstenite::Message;

use super::guest_tracker;
use super::handshake::Socket;
use super::room_feed::RoomFeed;
use crate::socket::{broken, hang_up, payload};

/// A client that has been let in.
pub(super) struct Arrival {
    pub socket: Socket,
    pub visitor: VisitorId,
    pub profile: GuestProfile,
    pub entry: guest_tracker::Entry,
}

/// What a session is to end with; or that it is to panic, for an injected fault.
pub(super) type Ending = Result<CloseReason, ()>;

pub(super) struct Session {
    pub room_feed: Arc<RoomFeed>,
    pub number: u32,
    pub stats: Arc<SessionStats>,
}

/// How long a session has lately taken to tell its client what is new, in nanoseconds; and whether it is hanging up.
#[derive(Default)]
pub(super) struct SessionStats {
    mean: AtomicU64,
    slowest: AtomicU64,
    is_over: AtomicBool,
}

impl SessionStats {
    fn note(&self, took: Duration) {
        let took = took.as_nanos() as u64;
        let [mean, slowest] = self.read();
        self.mean.store((15 * mean + took) / 16, Ordering::Relaxed);
        self.slowest.store(took.max(slowest - slowest / 64), Ordering::Relaxed);
    }

    pub(super) fn fill(&self, mut vitals: Vitals) -> Vitals {
        [vitals.mean_turn, vitals.slowest_turn] = self.read().map(Duration::from_nanos);
        vitals
    }

    pub(super) fn is_over(&self) -> bool {
        self.is_over.load(Ordering::Relaxed)
    }

    fn read(&self) -> [u64; 2] {
        [&self.mean, &self.slowest].map(|nanos| nanos.load(Ordering::Relaxed))
    }
}

impl Actor for Session {
    type Msg = (Box<Arrival>, oneshot::Receiver<Ending>);
    type State = ();
    type Arguments = (Arrival, oneshot::Receiver<Ending>);

    async fn pre_start(&self, myself: ActorRef<Self::Msg>, start: Self::Arguments) -> Result<(), ActorProcessingErr> {
        myself.cast((Box::new(start.0), start.1)).map_err(|_| "its mailbox is closed".into())
    }

    async fn handle(
        &self,
        myself: ActorRef<Self::Msg>,
        start: Self::Msg,
        (): &mut (),
    ) -> Result<(), ActorProcessingErr> {
        let Arrival { mut socket, visitor, profile, entry } = *start.0;
        let ending = start.1;
        let close_reason = tokio::select! {
            biased;
            ending = ending => match ending {
                Ok(ending) => ending.unwrap_or_else(|()| panic!("{INJECTED} panic")),
                Err(_) => CloseReason::new(CloseReason::BROKEN, "the session was dropped"),
            },
            Err(close_reason) = self.run(&mut socket, visitor, &profile, entry) => close_reason,
        };
        self.stats.is_over.store(true, Ordering::Relaxed);
        tracing::info!(room = self.room_feed.room, visitor = visitor.0, reason = ?close_reason.reason, "a session ended");
        self.room_feed.room_services.metrics.count_close_reason(&close_reason);
        hang_up(&mut socket.stream, close_reason).await;
        myself.stop(None);
        Ok(())
    }
}

impl Session {
    async fn run(
        &self,
        Socket { stream, .. }: &mut Socket,
        visitor: VisitorId,
        profile: &GuestProfile,
        entry: guest_tracker::Entry,
    ) -> Result<std::convert::Infallible, CloseReason> {
        let room_feed = &*self.room_feed;
        let metrics = &self.room_feed.room_services.metrics;
        let silence = room_feed.room_services.options.limits.silence();
        let mut wakeup = room_feed.wakeup(self.number);
        let mut inbound = Inbound::new(room_feed, self.number, visitor, &profile.member, entry);
        let mut replicator = Replicator::new(room_feed, self.number, visitor, &profile.member);
        let mut last_received = Instant::now();
        let mut last_ping = Instant::now();
        let mut outgoing = Vec::new();
        loop {
            tokio::select! {
                biased;
                message = stream.next() => {
                    last_received = Instant::now();
                    inbound.count(last_received)?;
                    if let Some(bytes) = payload(message)? {
                        metrics.count_received(bytes.len());
                        inbound.receive(&bytes, last_received, &mut outgoing).await?;
                    }
                    continue;
                }
                _ = wakeup.changed() => {}
            }
            let began = Instant::now();
            if began - last_received > silence {
                return Err(CloseReason::new(CloseReason::SILENT, "the client has said nothing for too long"));
            }
            replicator.collect_updates(&mut outgoing).await?;
            let is_ping_due = began - last_ping > (silence / 3).min(Duration::from_secs(1));
            last_ping = if is_ping_due { began } else { last_ping };
            let messages = outgoing.drain(..).map(|message| Message::binary(message.encode()));
            let sent = async {
                for message in messages.chain(is_ping_due.then(|| Message::Ping(Default::default()))) {
                    metrics.count_sent(message.len());
                    stream.feed(message).await?;
                }
                stream.flush().await
            };
            let stalled = |_| CloseReason::new(CloseReason::SILENT, "the client has read nothing for too long");
            tokio::time::timeout(silence, sent).await.map_err(stalled)?.map_err(broken)?;
            // A greeting tells of everybody in the room.
            outgoing.shrink_to(8);
            self.stats.note(began.elapsed());
        }
    }
}
