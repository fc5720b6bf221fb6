//! The `session/<n>` actor: one WebSocket, from its welcome to its close. Its whole life is one turn, in which it waits
//! for its client or for its bell.

mod hearing;
mod keeping;
mod showing;
mod telling;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use enfilade_messages::fault::INJECTED;
use enfilade_messages::id::VisitorId;
use enfilade_messages::protocol::Licence;
use enfilade_messages::vitals::Vitals;
use enfilade_messages::wire::Farewell;
use futures_util::{SinkExt, StreamExt};
use hearing::Ear;
use ractor::{Actor, ActorProcessingErr, ActorRef};
use telling::Tongue;
use tokio::sync::oneshot;
use tokio_tungstenite::tungstenite::Message;

use super::guest_tracker;
use super::handshake::Socket;
use super::playhouse::Playhouse;
use crate::socket::{broken, hang_up, payload};

/// A client that has been let in.
pub(super) struct Arrival {
    pub socket: Socket,
    pub visitor: VisitorId,
    pub licence: Licence,
    pub entry: guest_tracker::Entry,
}

/// What a session is to end with; or that it is to panic, for an injected fault.
pub(super) type Ending = Result<Farewell, ()>;

pub(super) struct Session {
    pub playhouse: Arc<Playhouse>,
    pub number: u32,
    pub pulse: Arc<Pulse>,
}

/// How long a session has lately taken to tell its client what is new, in nanoseconds; and whether it is hanging up.
#[derive(Default)]
pub(super) struct Pulse {
    mean: AtomicU64,
    slowest: AtomicU64,
    is_over: AtomicBool,
}

impl Pulse {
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
        let Arrival { mut socket, visitor, licence, entry } = *start.0;
        let ending = start.1;
        let farewell = tokio::select! {
            biased;
            ending = ending => match ending {
                Ok(ending) => ending.unwrap_or_else(|()| panic!("{INJECTED} panic")),
                Err(_) => Farewell::new(Farewell::BROKEN, "the session was dropped"),
            },
            Err(farewell) = self.converse(&mut socket, visitor, &licence, entry) => farewell,
        };
        self.pulse.is_over.store(true, Ordering::Relaxed);
        tracing::info!(room = self.playhouse.room, visitor = visitor.0, reason = ?farewell.reason, "a session ended");
        self.playhouse.house.metrics.count_farewell(&farewell);
        hang_up(&mut socket.stream, farewell).await;
        myself.stop(None);
        Ok(())
    }
}

impl Session {
    async fn converse(
        &self,
        Socket { stream, .. }: &mut Socket,
        visitor: VisitorId,
        licence: &Licence,
        entry: guest_tracker::Entry,
    ) -> Result<std::convert::Infallible, Farewell> {
        let playhouse = &*self.playhouse;
        let metrics = &self.playhouse.house.metrics;
        let silence = playhouse.house.options.limits.silence();
        let mut bell = playhouse.bell(self.number);
        let mut ear = Ear::new(playhouse, self.number, visitor, &licence.member, entry);
        let mut tongue = Tongue::new(playhouse, self.number, visitor, &licence.member);
        let mut heard = Instant::now();
        let mut pinged = Instant::now();
        let mut news = Vec::new();
        loop {
            tokio::select! {
                biased;
                message = stream.next() => {
                    heard = Instant::now();
                    ear.count(heard)?;
                    if let Some(bytes) = payload(message)? {
                        metrics.count_heard(bytes.len());
                        ear.hear(&bytes, heard, &mut news).await?;
                    }
                    continue;
                }
                _ = bell.changed() => {}
            }
            let began = Instant::now();
            if began - heard > silence {
                return Err(Farewell::new(Farewell::SILENT, "the client has said nothing for too long"));
            }
            tongue.tell(&mut news).await?;
            let is_ping_due = began - pinged > (silence / 3).min(Duration::from_secs(1));
            pinged = if is_ping_due { began } else { pinged };
            let messages = news.drain(..).map(|message| Message::binary(message.encode()));
            let sent = async {
                for message in messages.chain(is_ping_due.then(|| Message::Ping(Default::default()))) {
                    metrics.count_told(message.len());
                    stream.feed(message).await?;
                }
                stream.flush().await
            };
            let stalled = |_| Farewell::new(Farewell::SILENT, "the client has read nothing for too long");
            tokio::time::timeout(silence, sent).await.map_err(stalled)?.map_err(broken)?;
            // A greeting tells of everybody in the room.
            news.shrink_to(8);
            self.pulse.note(began.elapsed());
        }
    }
}
