//! The `session/<n>` actor, which serves one client's WebSocket from its greeting to its close. It pings the client,
//! and closes the socket of one that is silent or too slow.
//!
//! The actor handles a single message, which lasts for its whole life. It loops, passing the client's messages to
//! [`Inbound`], and sending what [`Replicator`] collects whenever the room's feed wakes it.

mod durable_ack;
mod inbound;
mod object_updates;
mod replicator;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use enfilade_messages::id::VisitorId;
use enfilade_messages::protocol::GuestProfile;
use enfilade_messages::supervision::ActorFailure;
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
use crate::socket::{close_gracefully, close_reason_for, payload};

/// A client that has been let in.
pub(super) struct Arrival {
    pub socket: Socket,
    pub visitor: VisitorId,
    pub profile: GuestProfile,
    pub entry: guest_tracker::Registration,
}

/// How the supervisor tells a session to end.
pub(super) enum Ending {
    Close(CloseReason),
    /// An injected fault.
    Panic,
}

pub(super) struct Session {
    pub room_feed: Arc<RoomFeed>,
    pub number: u32,
    pub stats: Arc<SessionStats>,
}

/// What a session shows its supervisor.
#[derive(Default)]
pub(super) struct SessionStats {
    /// A moving average of the time that one round of updates takes.
    mean_nanos: AtomicU64,
    /// The longest such time, which decays with each round.
    slowest_nanos: AtomicU64,
    /// Whether the session is closing its socket.
    is_over: AtomicBool,
}

impl SessionStats {
    fn record(&self, took: Duration) {
        let took_nanos = took.as_nanos() as u64;
        let mean = self.mean_nanos.load(Ordering::Relaxed);
        let slowest = self.slowest_nanos.load(Ordering::Relaxed);
        self.mean_nanos.store((15 * mean + took_nanos) / 16, Ordering::Relaxed);
        self.slowest_nanos.store(took_nanos.max(slowest - slowest / 64), Ordering::Relaxed);
    }

    pub(super) fn fill(&self, mut vitals: Vitals) -> Vitals {
        vitals.mean_turn = Duration::from_nanos(self.mean_nanos.load(Ordering::Relaxed));
        vitals.slowest_turn = Duration::from_nanos(self.slowest_nanos.load(Ordering::Relaxed));
        vitals
    }

    pub(super) fn is_over(&self) -> bool {
        self.is_over.load(Ordering::Relaxed)
    }
}

impl Actor for Session {
    type Msg = (Box<Arrival>, oneshot::Receiver<Ending>);
    type State = ();
    type Arguments = (Arrival, oneshot::Receiver<Ending>);

    async fn pre_start(&self, myself: ActorRef<Self::Msg>, start: Self::Arguments) -> Result<(), ActorProcessingErr> {
        // The supervisor waits for `pre_start`, so the work is done in a message that the actor sends to itself.
        let (arrival, ending) = start;
        myself.cast((Box::new(arrival), ending)).map_err(|_| "its mailbox is closed".into())
    }

    async fn handle(
        &self,
        myself: ActorRef<Self::Msg>,
        start: Self::Msg,
        (): &mut (),
    ) -> Result<(), ActorProcessingErr> {
        let (arrival, ending) = start;
        let Arrival { mut socket, visitor, profile, entry } = *arrival;
        let close_reason = tokio::select! {
            biased;
            ending = ending => match ending {
                Ok(Ending::Close(close_reason)) => close_reason,
                Ok(Ending::Panic) => panic!("{}", ActorFailure::injected("panic").reason()),
                Err(_) => CloseReason::new(CloseReason::BROKEN, "the session was dropped"),
            },
            Err(close_reason) = self.run(&mut socket, visitor, &profile, entry) => close_reason,
        };
        self.stats.is_over.store(true, Ordering::Relaxed);
        tracing::info!(room = self.room_feed.room, visitor = visitor.0, reason = ?close_reason.reason, "a session ended");
        self.room_feed.room_services.metrics.count_close_reason(&close_reason);
        close_gracefully(&mut socket.stream, close_reason).await;
        myself.stop(None);
        Ok(())
    }
}

impl Session {
    /// Exchanges messages with the client until there is a reason to close.
    async fn run(
        &self,
        Socket { stream, .. }: &mut Socket,
        visitor: VisitorId,
        profile: &GuestProfile,
        entry: guest_tracker::Registration,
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
            // It is this session's turn to send. Replies to the client's messages have waited for it in `outgoing`.
            let began = Instant::now();
            if began - last_received > silence {
                return Err(CloseReason::new(CloseReason::SILENT, "the client has said nothing for too long"));
            }
            replicator.collect_updates(&mut outgoing).await?;
            let is_ping_due = began - last_ping > (silence / 3).min(Duration::from_secs(1));
            if is_ping_due {
                last_ping = began;
            }
            let messages = outgoing.drain(..).map(|message| Message::binary(message.encode()));
            let sent = async {
                for message in messages.chain(is_ping_due.then(|| Message::Ping(Default::default()))) {
                    metrics.count_sent(message.len());
                    stream.feed(message).await?;
                }
                stream.flush().await
            };
            let stalled = |_| CloseReason::new(CloseReason::SILENT, "the client has read nothing for too long");
            tokio::time::timeout(silence, sent).await.map_err(stalled)?.map_err(close_reason_for)?;
            // The first round lists everybody in the room, and that capacity is not needed again.
            outgoing.shrink_to(8);
            self.stats.record(began.elapsed());
        }
    }
}
