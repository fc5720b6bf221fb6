//! The clock actor, which owns the scheduler and says when a tick begins: sixty times a second, or when the host asks.
//! It also passes the host's other calls, such as a shutdown, to the scheduler.

use std::path::PathBuf;
use std::time::Duration;

use enfilade_core::Scheduler;
use enfilade_messages::fault::Fault;
use enfilade_messages::{Result, TICK_SECS};
use ractor::{Actor, ActorProcessingErr, ActorRef, RpcReplyPort};
use tokio::task::AbortHandle;
use tokio::time::Instant;

use crate::Pace;

/// A clock that is further behind than this skips the lost time, instead of running ticks to catch up.
const MAX_BACKLOG: Duration = Duration::from_millis(250);

/// Apart from `Due`, each message carries out the method of [`Runtime`](crate::Runtime) with a like name.
pub(crate) enum ClockMsg {
    /// Real time has reached the next tick. The instant is when that tick was due.
    Due(Instant),
    Settle(RpcReplyPort<Result<()>>),
    Step(RpcReplyPort<Result<()>>),
    UnfiredFaults(RpcReplyPort<Result<Vec<Fault>>>),
    SaveLastMinute(PathBuf, RpcReplyPort<Result<()>>),
    Finish(RpcReplyPort<Result<()>>),
}

pub(crate) struct Clock {
    pub pace: Pace,
}

pub(crate) struct ClockState {
    scheduler: Scheduler,
    /// When the last step was due, while steps keep to real time.
    last_step_due: Option<Instant>,
    /// The task that waits for the next tick in real time.
    tick_timer: Option<AbortHandle>,
}

impl Drop for ClockState {
    fn drop(&mut self) {
        if let Some(timer) = &self.tick_timer {
            timer.abort();
        }
    }
}

/// When the next tick is due, given when the last one was. Counting from `due` keeps the rate from drifting.
fn next_due(due: Instant) -> Instant {
    let now = Instant::now();
    if now > due + MAX_BACKLOG { now } else { due + Duration::from_secs_f64(TICK_SECS) }
}

impl Actor for Clock {
    type Msg = ClockMsg;
    type State = ClockState;
    type Arguments = Scheduler;

    async fn pre_start(
        &self,
        myself: ActorRef<ClockMsg>,
        scheduler: Scheduler,
    ) -> Result<Self::State, ActorProcessingErr> {
        if self.pace == Pace::RealTime {
            myself.cast(ClockMsg::Due(Instant::now())).map_err(|_| "the clock's mailbox is closed")?;
        }
        Ok(ClockState { scheduler, last_step_due: None, tick_timer: None })
    }

    async fn handle(
        &self,
        myself: ActorRef<ClockMsg>,
        message: ClockMsg,
        state: &mut ClockState,
    ) -> Result<(), ActorProcessingErr> {
        let ClockState { scheduler, last_step_due, tick_timer } = state;
        // Errors in sending a reply are ignored, since they only mean that the host has stopped waiting.
        match message {
            ClockMsg::Due(due) => {
                // The next tick is scheduled only now, so ticks never queue up. After a collapse, none is.
                if scheduler.tick_in_real_time().await.is_ok() {
                    let next = next_due(due);
                    let wait = next.saturating_duration_since(Instant::now());
                    *tick_timer = Some(myself.send_after(wait, move || ClockMsg::Due(next)).abort_handle());
                }
            }
            ClockMsg::Settle(reply) => {
                _ = reply.send(scheduler.settle().await);
            }
            ClockMsg::Step(reply) => {
                scheduler.begin_step().await;
                // Steps normally run at full speed, but are slowed to real time while a server is awaited.
                *last_step_due =
                    scheduler.waits_for_network().then(|| next_due(last_step_due.unwrap_or_else(Instant::now)));
                if let Some(due) = *last_step_due {
                    tokio::time::sleep_until(due).await;
                }
                _ = reply.send(scheduler.end_step().await);
            }
            ClockMsg::SaveLastMinute(path, reply) => _ = reply.send(scheduler.save_last_minute(path).await),
            ClockMsg::UnfiredFaults(reply) => _ = reply.send(Ok(scheduler.unfired_faults())),
            ClockMsg::Finish(reply) => {
                if let Some(timer) = tick_timer {
                    timer.abort();
                }
                _ = reply.send(scheduler.shut_down().await);
                myself.stop(None);
            }
        }
        Ok(())
    }
}
