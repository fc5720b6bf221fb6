//! What a room's sessions share: the latest scene and notices, and the way to whichever runtime judges their guests.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use arc_swap::ArcSwap;
use enfilade_messages::TICKS_PER_SECOND;
use enfilade_messages::command::Command;
use enfilade_messages::company::Member;
use enfilade_messages::definition::WaypointId;
use enfilade_messages::event::Event;
use enfilade_messages::geometry::Pose;
use enfilade_messages::id::{SpaceId, VisitorId};
use enfilade_messages::snapshot::VisitorView;
use enfilade_messages::wire::{Farewell, FromServer, UPDATES_PER_SECOND};
use serde::{Deserialize, Serialize};
use tokio::sync::{broadcast, watch};
use tokio::task::JoinHandle;

use super::House;
use super::cluster::{Branch, Errand, Terms};
use super::room::Printing;
use super::scene::{Scene, Surveyor, Vistas, spots_of};
use crate::Link;

/// Sessions take turns by ticks, so that a tick never waits behind all of them.
const SHIFTS: usize = (TICKS_PER_SECOND / UPDATES_PER_SECOND) as usize;
/// A session that falls further behind than this misses the oldest.
const MAX_NOTICES: usize = 4096;

pub(super) struct Playhouse {
    pub house: Arc<House>,
    pub room: String,
    pub link: Link,
    /// In a cluster.
    pub branch: Option<Branch>,
    pub printing: Arc<ArcSwap<Printing>>,
    pub scene: ArcSwap<Scene>,
    pub notices: broadcast::Sender<Arc<Notice>>,
    bells: [watch::Sender<()>; SHIFTS],
    raised: AtomicUsize,
}

/// Something that has happened, which no scene shows.
#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Notice {
    ToAll(FromServer),
    To(VisitorId, FromServer),
    /// A session's number in the high half, and its client's mark in the low.
    Marked(VisitorId, u64),
    /// Another node has a reason to end their session.
    End(VisitorId, Farewell),
}

/// Somebody in the room, as an admin or a follower needs to know them.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Presence {
    pub id: VisitorId,
    pub member: Member,
    pub layer: SpaceId,
    pub pose: Pose,
    pub unlocked: BTreeSet<WaypointId>,
}

impl Playhouse {
    /// Gives it with the task that raises its scenes.
    pub(super) fn open(
        house: Arc<House>,
        room: String,
        link: Link,
        printing: Arc<ArcSwap<Printing>>,
        terms: Terms,
    ) -> (Arc<Self>, JoinHandle<()>) {
        let scene = Scene::new(link.snapshot(), printing.load_full(), Vec::new(), Vistas::default(), None);
        let scene = ArcSwap::from_pointee(scene);
        let notices = broadcast::Sender::new(MAX_NOTICES);
        let (branch, errands) = house.bridge.as_ref().map(|_| Branch::new()).unzip();
        let (bells, raised) = Default::default();
        let playhouse = Arc::new(Self { house, room, link, branch, printing, scene, notices, bells, raised });
        let task = match playhouse.house.bridge.clone().zip(errands) {
            Some((bridge, errands)) => Branch::start(bridge, playhouse.clone(), terms, errands),
            None => tokio::spawn(playhouse.clone().follow_runtime()),
        };
        (playhouse, task)
    }

    /// On a server that is alone, each snapshot is a scene.
    async fn follow_runtime(self: Arc<Self>) {
        let mut events = self.link.subscribe();
        let mut surveyor = Surveyor::default();
        while self.link.published().await.is_ok() {
            let events = Vec::from_iter(events.take().map(|timed| timed.event));
            let snapshot = self.link.snapshot();
            events.iter().for_each(|event| self.house.metrics.hear(event));
            let spots = snapshot.visitors.iter().flat_map(spots_of).collect();
            let vistas = surveyor.vistas(&snapshot);
            let scene = Scene::new(snapshot, self.printing.load_full(), spots, vistas, None);
            self.raise(scene, events.into_iter().filter_map(Notice::of));
        }
    }

    /// Puts up a scene, and then the notices of what it shows, and rings for one shift.
    pub(super) fn raise(&self, scene: Scene, notices: impl Iterator<Item = Notice>) {
        self.scene.store(Arc::new(scene));
        notices.for_each(|notice| _ = self.notices.send(Arc::new(notice)));
        self.bells[self.raised.fetch_add(1, Ordering::Relaxed) % SHIFTS].send_replace(());
    }

    /// What rings whenever it is a session's turn.
    pub(super) fn bell(&self, session: u32) -> watch::Receiver<()> {
        self.bells[session as usize % SHIFTS].subscribe()
    }

    /// As [`Link::send`], for a command about a guest.
    pub(super) fn send(&self, command: Command) -> bool {
        match &self.branch {
            Some(branch) => branch.send(Errand::Command(command)),
            None => self.link.send(command),
        }
    }

    /// Where one guest is, or all are, in order of id.
    pub(super) async fn census(&self, only: Option<VisitorId>) -> Vec<Presence> {
        if let Some(branch) = &self.branch {
            return branch.ask(|reply| Errand::Census(only, reply)).await;
        }
        let snapshot = self.link.snapshot();
        let guests = snapshot.company.roster.iter().filter(|(id, _)| only.is_none_or(|only| only == **id));
        guests.filter_map(|(&id, member)| Some(Presence::of(snapshot.visitor(id)?, member))).collect()
    }
}

impl Presence {
    pub(super) fn of(view: &VisitorView, member: &Member) -> Self {
        let layer = view.space.id.clone();
        let unlocked = view.standing.unlocked.clone();
        Self { id: view.id, member: member.clone(), layer, pose: view.current.pose, unlocked }
    }
}

impl Notice {
    pub(super) fn of(event: Event) -> Option<Self> {
        Some(match event {
            Event::VisitorMarked { visitor, mark } => Self::Marked(visitor, mark),
            Event::VisitorSaid { visitor, text, .. } => Self::ToAll(FromServer::Said { visitor: visitor.0, text }),
            Event::VisitorPointed { visitor, space, position } => {
                Self::ToAll(FromServer::Pointed { visitor: visitor.0, layer: space.to_string(), at: position })
            }
            Event::TravelRefused { visitor, to, reason, needs } => {
                let to = to.map(|to| to.to_string());
                let needs = needs.map(String::from);
                Self::To(visitor, FromServer::Refused { reason, to, needs })
            }
            mut other => {
                let visitor = *other.furnished_for()?;
                Self::To(visitor, FromServer::Happened(serde_json::to_string(&other).ok()?))
            }
        })
    }

    pub(super) fn addressee(&self) -> Option<VisitorId> {
        match *self {
            Self::ToAll(_) => None,
            Self::To(visitor, _) | Self::Marked(visitor, _) | Self::End(visitor, _) => Some(visitor),
        }
    }
}
