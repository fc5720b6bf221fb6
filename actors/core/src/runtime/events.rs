//! A subscription to a runtime's events.

use async_broadcast::{Receiver, RecvError, TryRecvError};
use enfilade_messages::event::{Event, TimedEvent};

/// Every event from the time of [subscribing](crate::Link::subscribe). By the time that an event is received, the
/// latest snapshot already shows it.
///
/// The runtime never waits for a subscriber. One that falls more than 4096 events behind loses the oldest, and is told
/// how many by an [`Event::Missed`].
pub struct Events {
    receiver: Receiver<TimedEvent>,
    /// The tick of the last event received. An [`Event::Missed`] is given this tick.
    tick: u64,
}

impl Events {
    pub(super) fn new(receiver: Receiver<TimedEvent>, tick: u64) -> Self {
        Self { receiver, tick }
    }

    /// Waits for the next event. Returns `None` once the runtime has ended.
    pub async fn next(&mut self) -> Option<TimedEvent> {
        match self.receiver.recv_direct().await {
            Ok(timed) => Some(self.note_tick(timed)),
            Err(RecvError::Overflowed(count)) => Some(self.missed(count)),
            Err(RecvError::Closed) => None,
        }
    }

    /// Takes the events that have come, without waiting.
    pub fn take(&mut self) -> impl Iterator<Item = TimedEvent> + '_ {
        std::iter::from_fn(|| match self.receiver.try_recv() {
            Ok(timed) => Some(self.note_tick(timed)),
            Err(TryRecvError::Overflowed(count)) => Some(self.missed(count)),
            Err(TryRecvError::Empty | TryRecvError::Closed) => None,
        })
    }

    fn note_tick(&mut self, timed: TimedEvent) -> TimedEvent {
        self.tick = timed.tick;
        timed
    }

    fn missed(&self, count: u64) -> TimedEvent {
        TimedEvent { tick: self.tick, event: Event::Missed { count } }
    }
}
