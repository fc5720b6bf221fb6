//! The actor that says when a tick begins: sixty times a second, or when the host asks.

use std::time::Duration;

use enfilade_messages::fault::Fault;
use enfilade_messages::id::ActorPath;
use enfilade_messages::{Result, TICK_SECS};
use ractor::{Actor, ActorProcessingErr, ActorRef, RpcReplyPort};
use tokio::time::Instant;

use super::conductor::Conductor;
use crate::runtime::{Link, Pace};
use crate::state_hash;

/// After a longer hold-up than this, lost time is let go rather than made up.
const MAX_BACKLOG: Duration = Duration::from_millis(250);

pub(crate) enum ClockMsg {
    /// Real time has reached the next tick, which was due then.
    Due(Instant),
    Settle(RpcReplyPort<Result<()>>),
    Step(RpcReplyPort<Result<()>>),
    UnfiredFaults(RpcReplyPort<Result<Vec<Fault>>>),
    Actors(RpcReplyPort<Result<Vec<ActorPath>>>),
    Finish(RpcReplyPort<Result<()>>),
}

pub(crate) struct Clock {
    pub pace: Pace,
    pub link: Link,
}

impl Clock {
    async fn publish(&self, conductor: &mut Conductor) -> Result<()> {
        conductor.publish().await.inspect_err(|problem| self.link.note_collapse(problem))
    }
}

/// When the tick after one that was `due` is.
fn after(due: Instant) -> Instant {
    let now = Instant::now();
    if now > due + MAX_BACKLOG { now } else { due + Duration::from_secs_f64(TICK_SECS) }
}

impl Actor for Clock {
    type Msg = ClockMsg;
    /// With when the last step was due, while steps keep to real time.
    type State = (Conductor, Option<Instant>);
    type Arguments = Conductor;

    async fn pre_start(
        &self,
        myself: ActorRef<ClockMsg>,
        conductor: Conductor,
    ) -> Result<Self::State, ActorProcessingErr> {
        if self.pace == Pace::RealTime {
            myself.cast(ClockMsg::Due(Instant::now())).map_err(|_| "the clock's mailbox is closed")?;
        }
        Ok((conductor, None))
    }

    async fn handle(
        &self,
        myself: ActorRef<ClockMsg>,
        message: ClockMsg,
        (conductor, stepped): &mut Self::State,
    ) -> Result<(), ActorProcessingErr> {
        // A host that has stopped waiting for its answer is no fault of the clock's.
        match message {
            ClockMsg::Due(due) => {
                conductor.admit(false).await;
                if self.link.is_paused() {
                    conductor.beat().await
                } else {
                    conductor.tick().await
                }
                if self.publish(conductor).await.is_ok() {
                    let next = after(due);
                    myself.send_after(next.saturating_duration_since(Instant::now()), move || ClockMsg::Due(next));
                }
            }
            ClockMsg::Settle(reply) => {
                conductor.admit(true).await;
                _ = reply.send(self.publish(conductor).await);
            }
            ClockMsg::Step(reply) => {
                conductor.admit(true).await;
                *stepped = conductor.waits_for_network().then(|| after(stepped.unwrap_or_else(Instant::now)));
                if let Some(due) = *stepped {
                    tokio::time::sleep_until(due).await;
                }
                conductor.tick().await;
                _ = reply.send(self.publish(conductor).await);
            }
            ClockMsg::Actors(reply) => _ = reply.send(Ok(conductor.actors())),
            ClockMsg::UnfiredFaults(reply) => _ = reply.send(Ok(conductor.unfired_faults())),
            ClockMsg::Finish(reply) => {
                _ = reply.send(conductor.finish(state_hash(&self.link.snapshot())).await);
                myself.stop(None);
            }
        }
        Ok(())
    }
}
