//! Which nodes there are, going by their heartbeats.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::{LEASE_TTL, NodeId};

/// After how long without its own heartbeats a node cannot tell whether others are silent or it is deaf.
const MAX_OWN_SILENCE: Duration = Duration::from_millis(1500);
/// After how long of that it sends its clients to try another.
const CUT_OFF_AFTER: Duration = Duration::from_secs(10);

/// What a node says of itself at every beat.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(in crate::server) struct Heartbeat {
    pub name: String,
    pub is_draining: bool,
    /// Those that it has open, by name.
    pub rooms: BTreeMap<String, RoomStatus>,
}

/// What a node says of one of its rooms.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(in crate::server) struct RoomStatus {
    pub sessions: usize,
    /// A hash of its world's text.
    pub world: u64,
}

#[derive(Clone)]
pub(super) struct Membership {
    own: NodeId,
    /// Each with when it was last heard. This node is never left out.
    nodes: BTreeMap<NodeId, (Heartbeat, Instant)>,
    /// Since when this node has heard itself without a break.
    connected_since: Instant,
}

impl Membership {
    pub(super) fn new(own: NodeId, heartbeat: Heartbeat, now: Instant) -> Self {
        Self { own, nodes: [(own, (heartbeat, now))].into(), connected_since: now }
    }

    /// Says whether the node is new, or has a room that it had not.
    pub(super) fn record(&mut self, node: NodeId, heartbeat: Heartbeat, now: Instant) -> bool {
        if self.own_silence(now) > MAX_OWN_SILENCE {
            self.connected_since = now;
        }
        let is_news = self.nodes.get(&node).is_none_or(|(before, _)| before.rooms.keys().ne(heartbeat.rooms.keys()));
        self.nodes.insert(node, (heartbeat, now));
        if self.own_silence(now) <= MAX_OWN_SILENCE {
            self.nodes.retain(|_, (_, heard)| now - self.connected_since.max(*heard) <= LEASE_TTL);
        }
        is_news
    }

    pub(super) fn is_cut_off(&self, now: Instant) -> bool {
        self.own_silence(now) > CUT_OFF_AFTER
    }

    pub(super) fn nodes(&self) -> impl Iterator<Item = (NodeId, &Heartbeat)> {
        self.nodes.iter().map(|(&node, (heartbeat, _))| (node, heartbeat))
    }

    fn own_silence(&self, now: Instant) -> Duration {
        now - self.nodes[&self.own].1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_silent_node_is_dropped_only_by_one_that_has_been_able_to_hear() {
        let start = Instant::now();
        let [own, other] = [1, 2].map(NodeId);
        let mut membership = Membership::new(own, Heartbeat::default(), start);
        assert!(membership.record(other, Heartbeat::default(), start));
        assert!(membership.is_cut_off(start + Duration::from_secs(20)));
        let counts = [20, 21, 22, 23, 24].map(|secs| {
            membership.record(own, Heartbeat::default(), start + Duration::from_secs(secs));
            membership.nodes().count()
        });
        assert_eq!(counts, [2, 2, 2, 2, 1]);
    }
}
