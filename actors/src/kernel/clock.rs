//! The actor that says when a tick begins: sixty times a second, or when the host asks.

use std::path::PathBuf;
use std::time::Duration;

use enfilade_messages::fault::Fault;
use enfilade_messages::{Result, TICK_SECS};
use ractor::{Actor, ActorProcessingErr, ActorRef, RpcReplyPort};
use tokio::task::AbortHandle;
use tokio::time::Instant;

use super::conductor::Conductor;
use crate::runtime::{Link, Pace};

/// After a longer hold-up than this, lost time is let go rather than made up.
const MAX_BACKLOG: Duration = Duration::from_millis(250);

pub(crate) enum ClockMsg {
    /// Real time has reached the next tick, which was due then.
    Due(Instant),
    Settle(RpcReplyPort<Result<()>>),
    Step(RpcReplyPort<Result<()>>),
    UnfiredFaults(RpcReplyPort<Result<Vec<Fault>>>),
    SaveLastMinute(PathBuf, RpcReplyPort<Result<()>>),
    Finish(RpcReplyPort<Result<()>>),
}

pub(crate) struct Clock {
    pub pace: Pace,
    pub link: Link,
}

pub(crate) struct Works {
    conductor: Conductor,
    /// When the last step was due, while steps keep to real time.
    stepped: Option<Instant>,
    /// The task that waits for the next tick in real time.
    alarm: Option<AbortHandle>,
}

impl Drop for Works {
    fn drop(&mut self) {
        self.alarm.iter().for_each(AbortHandle::abort);
    }
}

/// When the tick after one that was `due` is.
fn after(due: Instant) -> Instant {
    let now = Instant::now();
    if now > due + MAX_BACKLOG { now } else { due + Duration::from_secs_f64(TICK_SECS) }
}

impl Actor for Clock {
    type Msg = ClockMsg;
    type State = Works;
    type Arguments = Conductor;

    async fn pre_start(
        &self,
        myself: ActorRef<ClockMsg>,
        conductor: Conductor,
    ) -> Result<Self::State, ActorProcessingErr> {
        if self.pace == Pace::RealTime {
            myself.cast(ClockMsg::Due(Instant::now())).map_err(|_| "the clock's mailbox is closed")?;
        }
        Ok(Works { conductor, stepped: None, alarm: None })
    }

    async fn handle(
        &self,
        myself: ActorRef<ClockMsg>,
        message: ClockMsg,
        Works { conductor, stepped, alarm }: &mut Works,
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
                if conductor.publish().await.is_ok() {
                    let next = after(due);
                    let wait = next.saturating_duration_since(Instant::now());
                    *alarm = Some(myself.send_after(wait, move || ClockMsg::Due(next)).abort_handle());
                }
            }
            ClockMsg::Settle(reply) => {
                conductor.admit(true).await;
                _ = reply.send(conductor.publish().await);
            }
            ClockMsg::Step(reply) => {
                conductor.admit(true).await;
                *stepped = conductor.waits_for_network().then(|| after(stepped.unwrap_or_else(Instant::now)));
                if let Some(due) = *stepped {
                    tokio::time::sleep_until(due).await;
                }
                conductor.tick().await;
                // A space that was restarted in this tick may need its colliders laid before it can finish it.
                conductor.collect(true).await;
                _ = reply.send(conductor.publish().await);
            }
            ClockMsg::SaveLastMinute(path, reply) => _ = reply.send(conductor.save_last_minute(&path).await),
            ClockMsg::UnfiredFaults(reply) => _ = reply.send(Ok(conductor.saboteur().unfired())),
            ClockMsg::Finish(reply) => {
                alarm.iter().for_each(AbortHandle::abort);
                _ = reply.send(conductor.finish().await);
                myself.stop(None);
            }
        }
        Ok(())
    }
}
