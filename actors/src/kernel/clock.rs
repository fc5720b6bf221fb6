//! The actor that says when a tick begins: sixty times a second, or when the host asks.

use std::time::Duration;

use enfilade_messages::fault::Fault;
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
    Finish(RpcReplyPort<Result<()>>),
}

pub(crate) struct Clock {
    pub pace: Pace,
    pub link: Link,
}

impl Clock {
    async fn advance(&self, conductor: &mut Conductor, is_patient: bool, runs_tick: bool) -> Result<()> {
        conductor.admit(is_patient).await;
        if runs_tick {
            conductor.tick().await;
        }
        conductor.publish().await.inspect_err(|problem| self.link.note_collapse(problem))
    }
}

impl Actor for Clock {
    type Msg = ClockMsg;
    type State = Conductor;
    type Arguments = Conductor;

    async fn pre_start(
        &self,
        myself: ActorRef<ClockMsg>,
        conductor: Conductor,
    ) -> Result<Conductor, ActorProcessingErr> {
        if self.pace == Pace::RealTime {
            myself.cast(ClockMsg::Due(Instant::now())).map_err(|_| "the clock's mailbox is closed")?;
        }
        Ok(conductor)
    }

    async fn handle(
        &self,
        myself: ActorRef<ClockMsg>,
        message: ClockMsg,
        conductor: &mut Conductor,
    ) -> Result<(), ActorProcessingErr> {
        // A host that has stopped waiting for its answer is no fault of the clock's.
        match message {
            ClockMsg::Due(due) => {
                if self.advance(conductor, false, !self.link.is_paused()).await.is_ok() {
                    let now = Instant::now();
                    let next = if now > due + MAX_BACKLOG { now } else { due + Duration::from_secs_f64(TICK_SECS) };
                    myself.send_after(next.saturating_duration_since(now), move || ClockMsg::Due(next));
                }
            }
            ClockMsg::Settle(reply) => _ = reply.send(self.advance(conductor, true, false).await),
            ClockMsg::Step(reply) => _ = reply.send(self.advance(conductor, true, true).await),
            ClockMsg::UnfiredFaults(reply) => _ = reply.send(Ok(conductor.unfired_faults())),
            ClockMsg::Finish(reply) => {
                _ = reply.send(conductor.finish(state_hash(&self.link.snapshot())).await);
                myself.stop(None);
            }
        }
        Ok(())
    }
}
