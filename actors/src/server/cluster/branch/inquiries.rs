//! Asks every node where its guests are, when an admin or a follower needs to know. Nobody is told that otherwise.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use enfilade_messages::id::VisitorId;
use tokio::sync::oneshot;

use crate::server::cluster::NodeId;
use crate::server::cluster::notes::Note;
use crate::server::cluster::peers::Peers;
use crate::server::playhouse::Presence;

/// How long a node has to answer.
const PATIENCE: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Inquiries {
    begun: u64,
    open: BTreeMap<u64, Inquiry>,
}

struct Inquiry {
    awaited: BTreeSet<NodeId>,
    deadline: Instant,
    found: BTreeMap<VisitorId, Presence>,
    reply: oneshot::Sender<Vec<Presence>>,
}

impl Inquiries {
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
        self.open.insert(self.begun, Inquiry { awaited, deadline, found: BTreeMap::new(), reply });
        peers.tell_all(&Note::Inquiry(self.begun, only));
    }

    pub(super) fn hear(&mut self, number: u64, from: NodeId, presences: Vec<Presence>) {
        self.open.entry(number).and_modify(|inquiry| {
            inquiry.awaited.remove(&from);
            inquiry.found.extend(presences.into_iter().map(|presence| (presence.id, presence)));
        });
    }

    pub(super) fn conclude(&mut self, now: Instant) {
        for (_, inquiry) in self.open.extract_if(.., |_, it| it.awaited.is_empty() || now >= it.deadline) {
            _ = inquiry.reply.send(inquiry.found.into_values().collect());
        }
    }
}
