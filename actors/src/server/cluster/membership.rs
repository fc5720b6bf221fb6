//! Which nodes are alive, judged by their heartbeats.
//!
//! A node also receives its own heartbeats through the broker. While those fail to arrive, the fault may be its own, so
//! it declares no other node dead.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::{LEASE_TTL, NodeId};

/// After this long without its own heartbeats, a node cannot tell whether others are silent or it is disconnected.
const MAX_OWN_SILENCE: Duration = Duration::from_millis(1500);
/// After this long without its own heartbeats, a node sends its clients away to try another.
const CUT_OFF_AFTER: Duration = Duration::from_secs(10);

/// What a node broadcasts about itself at every interval.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(in crate::server) struct Heartbeat {
    pub name: String,
    /// Whether the node is giving up its layers.
    pub is_draining: bool,
    /// The rooms that the node has open, by name.
    pub rooms: BTreeMap<String, RoomStatus>,
}

/// What a node says of one of its rooms.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(in crate::server) struct RoomStatus {
    pub sessions: usize,
    /// A hash of the text of the room's world.
    pub world: u64,
}

#[derive(Clone)]
pub(super) struct Membership {
    own: NodeId,
    /// The live nodes, which always include this one.
    nodes: BTreeMap<NodeId, LastHeartbeat>,
    /// Since when this node has received its own heartbeats without a break.
    connected_since: Instant,
}

#[derive(Clone)]
struct LastHeartbeat {
    heartbeat: Heartbeat,
    received_at: Instant,
}

impl Membership {
    pub(super) fn new(own: NodeId, heartbeat: Heartbeat, now: Instant) -> Self {
        Self { own, nodes: [(own, LastHeartbeat { heartbeat, received_at: now })].into(), connected_since: now }
    }

    /// Records a heartbeat and drops dead nodes. Returns whether the sender is new, or its set of rooms has changed.
    pub(super) fn record(&mut self, node: NodeId, heartbeat: Heartbeat, now: Instant) -> bool {
        if self.own_silence(now) > MAX_OWN_SILENCE {
            self.connected_since = now;
        }
        let is_news = self.nodes.get(&node).is_none_or(|last| last.heartbeat.rooms.keys().ne(heartbeat.rooms.keys()));
        self.nodes.insert(node, LastHeartbeat { heartbeat, received_at: now });
        if self.own_silence(now) <= MAX_OWN_SILENCE {
            // Another node's silence counts only from when this node was able to receive.
            self.nodes.retain(|_, last| now - self.connected_since.max(last.received_at) <= LEASE_TTL);
        }
        is_news
    }

    pub(super) fn is_cut_off(&self, now: Instant) -> bool {
        self.own_silence(now) > CUT_OFF_AFTER
    }

    pub(super) fn nodes(&self) -> impl Iterator<Item = (NodeId, &Heartbeat)> {
        self.nodes.iter().map(|(&node, last)| (node, &last.heartbeat))
    }

    fn own_silence(&self, now: Instant) -> Duration {
        now - self.nodes[&self.own].received_at
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_silent_node_is_dropped_only_by_one_that_has_been_able_to_hear() {
        let start = Instant::now();
        let own = NodeId(1);
        let other = NodeId(2);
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
