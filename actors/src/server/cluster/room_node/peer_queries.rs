//! Asks every node where its guests are, for an admin or for a guest who follows a guide. Nodes otherwise get poses
//! only for the layers that their own guests can see.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use enfilade_messages::id::VisitorId;
use tokio::sync::oneshot;

use crate::server::cluster::NodeId;
use crate::server::cluster::messages::PeerMessage;
use crate::server::cluster::peers::Peers;
use crate::server::room_feed::Presence;

/// How long a node has to answer.
const QUERY_TIMEOUT: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct PeerQueries {
    last_id: u64,
    open: BTreeMap<u64, PeerQuery>,
}

struct PeerQuery {
    awaited: BTreeSet<NodeId>,
    deadline: Instant,
    found: BTreeMap<VisitorId, Presence>,
    reply: oneshot::Sender<Vec<Presence>>,
}

impl PeerQueries {
    pub(super) fn begin(
        &mut self,
        only: Option<VisitorId>,
        reply: oneshot::Sender<Vec<Presence>>,
        peers: &mut Peers,
        now: Instant,
    ) {
        self.last_id += 1;
        let awaited = peers.nodes().collect();
        let deadline = now + QUERY_TIMEOUT;
        self.open.insert(self.last_id, PeerQuery { awaited, deadline, found: BTreeMap::new(), reply });
        peers.broadcast(&PeerMessage::PeerQuery(self.last_id, only));
    }

    pub(super) fn record_answer(&mut self, id: u64, from: NodeId, presences: Vec<Presence>) {
        if let Some(query) = self.open.get_mut(&id) {
            query.awaited.remove(&from);
            query.found.extend(presences.into_iter().map(|presence| (presence.id, presence)));
        }
    }

    /// Replies to each query that all nodes have answered, or that has timed out, with what has been found.
    pub(super) fn finish_ready(&mut self, now: Instant) {
        for (_, query) in self.open.extract_if(.., |_, query| query.awaited.is_empty() || now >= query.deadline) {
            _ = query.reply.send(query.found.into_values().collect());
        }
    }
}
