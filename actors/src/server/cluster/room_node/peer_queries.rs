//! Asks every node where its guests are, when an admin or a follower needs to know. Nobody is told that otherwise.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use enfilade_messages::id::VisitorId;
use tokio::sync::oneshot;

use crate::server::cluster::NodeId;
use crate::server::cluster::messages::PeerMessage;
use crate::server::cluster::peers::Peers;
use crate::server::room_feed::Presence;

/// How long a node has to answer.
const PATIENCE: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct PeerQueries {
    begun: u64,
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
        self.begun += 1;
        let awaited = peers.nodes().collect();
        let deadline = now + PATIENCE;
        self.open.insert(self.begun, PeerQuery { awaited, deadline, found: BTreeMap::new(), reply });
        peers.tell_all(&PeerMessage::PeerQuery(self.begun, only));
    }

    pub(super) fn hear(&mut self, number: u64, from: NodeId, presences: Vec<Presence>) {
        self.open.entry(number).and_modify(|peer_query| {
            peer_query.awaited.remove(&from);
            peer_query.found.extend(presences.into_iter().map(|presence| (presence.id, presence)));
        });
    }

    pub(super) fn conclude(&mut self, now: Instant) {
        for (_, peer_query) in self.open.extract_if(.., |_, it| it.awaited.is_empty() || now >= it.deadline) {
            _ = peer_query.reply.send(peer_query.found.into_values().collect());
        }
    }
}
