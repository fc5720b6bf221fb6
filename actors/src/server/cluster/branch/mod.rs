//! One node's part in one room. It is a task that sessions, other nodes and the room's runtime all wake.

mod hearing;
mod inquiries;
mod rounds;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use arc_swap::ArcSwap;
use enfilade_messages::command::Command;
use enfilade_messages::id::{SpaceId, VisitorId};
use inquiries::Inquiries;
use serde::Serialize;
use tokio::sync::oneshot;

use super::commons::Commons;
use super::escorts::Escorts;
use super::fleet::Billing;
use super::gallery::{Gallery, Painter};
use super::line::Parcel;
use super::peers::Peers;
use super::tenure::{Tenure, Terms};
use super::warden::Warden;
use super::{Bridge, NodeId};
use crate::server::playhouse::{Notice, Playhouse, Presence};
use crate::server::room::Printing;

/// How many errands may wait, and how many parcels. Sessions then wait too; a parcel is lost, and its line is opened anew.
const MAX_WAITING: usize = 4096;

/// The way to a room's branch.
pub(in crate::server) struct Branch(flume::Sender<Errand>);

pub(in crate::server) enum Errand {
    /// What a server that is alone would tell its runtime.
    Command(Command),
    Dismiss(VisitorId),
    Census(Option<VisitorId>, oneshot::Sender<Vec<Presence>>),
    Nodes(oneshot::Sender<Vec<Node>>),
    /// Ends the branch once it has given up its layers, and bequeathed their estates. Its guests are left as they are, to
    /// be taken over when their clients come to another node.
    Retire(oneshot::Sender<()>),
}

/// A node, as an admin is shown it.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(in crate::server) struct Node {
    id: String,
    name: String,
    is_self: bool,
    is_draining: bool,
    /// Whether its world is unlike this node's.
    differs: bool,
    sessions: usize,
    layers: Vec<SpaceId>,
}

/// What the bridge knows of a branch.
pub(super) struct Mailbox {
    parcels: flume::Sender<(NodeId, Parcel)>,
    sessions: AtomicUsize,
    printing: Arc<ArcSwap<Printing>>,
}

impl Mailbox {
    pub(super) fn deliver(&self, from: NodeId, parcel: Parcel) {
        _ = self.parcels.try_send((from, parcel));
    }

    pub(super) fn billing(&self) -> Billing {
        Billing { sessions: self.sessions.load(Ordering::Relaxed), world: self.printing.load().digest }
    }
}

impl Branch {
    /// It does nothing until it is [started](Self::start).
    pub(in crate::server) fn new() -> (Self, flume::Receiver<Errand>) {
        let (sender, errands) = flume::bounded(MAX_WAITING);
        (Self(sender), errands)
    }

    pub(in crate::server) fn start(
        bridge: Arc<Bridge>,
        playhouse: Arc<Playhouse>,
        terms: Terms,
        errands: flume::Receiver<Errand>,
    ) -> tokio::task::JoinHandle<()> {
        let (sender, parcels) = flume::bounded(MAX_WAITING);
        let now = Instant::now();
        let mailbox = Arc::new(Mailbox { parcels: sender, sessions: 0.into(), printing: playhouse.printing.clone() });
        bridge.enlist(&playhouse.room, &mailbox);
        let peers = Peers::new(bridge.node);
        let escorts = Escorts::new(bridge.node);
        let (warden, painter, gallery, commons, inquiries, notices, wanted, retirement) = Default::default();
        let tenure = Tenure::new(&playhouse.room, terms);
        let office = Office {
            bridge,
            playhouse,
            mailbox,
            peers,
            tenure,
            wanted,
            warden,
            painter,
            escorts,
            gallery,
            commons,
            inquiries,
            notices,
            retirement,
            is_plan_stale: true,
            reviewed: now,
            swept: now,
        };
        tokio::spawn(office.run(errands, parcels))
    }

    /// Returns false, having done nothing, if too many are waiting.
    pub(in crate::server) fn send(&self, errand: Errand) -> bool {
        self.0.try_send(errand).is_ok()
    }

    /// The default once the branch has ended.
    pub(in crate::server) async fn ask<T: Default>(&self, question: impl FnOnce(oneshot::Sender<T>) -> Errand) -> T {
        let (reply, answer) = oneshot::channel();
        _ = self.0.send_async(question(reply)).await;
        answer.await.unwrap_or_default()
    }
}

struct Office {
    bridge: Arc<Bridge>,
    playhouse: Arc<Playhouse>,
    mailbox: Arc<Mailbox>,
    peers: Peers,
    tenure: Tenure,
    /// This node's share of the plan.
    wanted: BTreeSet<SpaceId>,
    is_plan_stale: bool,
    warden: Warden,
    painter: Painter,
    escorts: Escorts,
    gallery: Gallery,
    commons: Commons,
    inquiries: Inquiries,
    /// For this node's sessions, after the next scene.
    notices: Vec<Notice>,
    /// Whoever waits for the end, and is told by its being dropped.
    retirement: Option<oneshot::Sender<()>>,
    /// When the leases were last looked at, and when losses were last made up for.
    reviewed: Instant,
    swept: Instant,
}

impl Office {
    async fn run(mut self, errands: flume::Receiver<Errand>, parcels: flume::Receiver<(NodeId, Parcel)>) {
        let link = self.playhouse.link.clone();
        let mut events = link.subscribe();
        let mut published = Box::pin(link.published());
        self.warden.direct(self.tenure.charge());
        while self.retirement.is_none() || !self.tenure.is_empty() {
            let is_ready = !self.warden.is_behind();
            let (has_ticked, parcel, errand) = tokio::select! {
                biased;
                outcome = &mut published => if outcome.is_ok() { (true, None, None) } else { return },
                Ok(parcel) = parcels.recv_async(), if is_ready => (false, Some(parcel), None),
                Ok(errand) = errands.recv_async(), if is_ready => (false, None, Some(errand)),
            };
            let now = Instant::now();
            // After a freeze, this must come before anything is done as an owner.
            self.review(has_ticked, now);
            if is_ready {
                parcel.into_iter().chain(parcels.drain()).for_each(|(from, parcel)| self.unpack(from, parcel, now));
                errand.into_iter().chain(errands.drain()).for_each(|errand| self.run_errand(errand, now));
            }
            if has_ticked {
                published.set(link.published());
                self.report(&mut events, now);
            }
            self.settle(now);
            if has_ticked {
                self.raise();
            }
            self.warden.flush(&link);
            self.peers.flush(&self.bridge, &self.playhouse.room, now);
        }
    }
}
