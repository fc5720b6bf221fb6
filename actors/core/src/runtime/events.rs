//! [`Events`], a subscription to a runtime's events. It also carries the runtime's messages for its cluster node.

use async_broadcast::{Receiver, RecvError, TryRecvError};
use enfilade_messages::event::{Event, TimedEvent};
use enfilade_messages::protocol::NodeEvent;

/// What a runtime releases with a snapshot.
#[derive(Clone)]
pub enum Output {
    /// An event for the host.
    Event(TimedEvent),
    /// A message for the cluster node that runs the runtime.
    ToNode(NodeEvent),
}

impl Output {
    pub(crate) fn event(&self) -> Option<&TimedEvent> {
        match self {
            Self::Event(timed) => Some(timed),
            Self::ToNode(_) => None,
        }
    }
}

/// Every event from the time of [subscribing](crate::Link::subscribe). By the time that an event is received, the
/// latest snapshot already shows it.
///
/// The runtime never waits for a subscriber. One that falls more than 4096 events behind loses the oldest, and is told
/// how many by an [`Event::Missed`].
pub struct Events {
    receiver: Receiver<Output>,
    /// The tick of the last event received. An [`Event::Missed`] is given this tick.
    tick: u64,
}

impl Events {
    pub(super) fn new(receiver: Receiver<Output>, tick: u64) -> Self {
        Self { receiver, tick }
    }

    /// Waits for the next event. Returns `None` once the runtime has ended.
    pub async fn next(&mut self) -> Option<TimedEvent> {
        loop {
            match self.receiver.recv_direct().await {
                Ok(Output::Event(timed)) => return Some(self.note_tick(timed)),
                Ok(Output::ToNode(_)) => {}
                Err(RecvError::Overflowed(count)) => return Some(self.missed(count)),
                Err(RecvError::Closed) => return None,
            }
        }
    }

    /// Takes the events that have come, without waiting.
    pub fn take(&mut self) -> impl Iterator<Item = TimedEvent> + '_ {
        self.take_outputs().filter_map(|output| match output {
            Output::Event(timed) => Some(timed),
            Output::ToNode(_) => None,
        })
    }

    /// Like [`Self::take`], but with the messages for a cluster node in their places among the events.
    #[doc(hidden)]
    pub fn take_outputs(&mut self) -> impl Iterator<Item = Output> + '_ {
        std::iter::from_fn(|| match self.receiver.try_recv() {
            Ok(Output::Event(timed)) => Some(Output::Event(self.note_tick(timed))),
            Ok(output) => Some(output),
            Err(TryRecvError::Overflowed(count)) => Some(Output::Event(self.missed(count))),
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
