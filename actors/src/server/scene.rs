//! What a room's sessions read after each tick: its snapshot, laid out so that the nearest visitors are quickly found.

use std::collections::BTreeMap;
use std::sync::Arc;

use arc_swap::ArcSwap;
use enfilade_messages::TICKS_PER_SECOND;
use enfilade_messages::event::Event;
use enfilade_messages::id::{SpaceId, VisitorId};
use enfilade_messages::passage::Standing;
use enfilade_messages::realm::{Realm, SIGHT_DOORS};
use enfilade_messages::snapshot::{Snapshot, VisitorView};
use enfilade_messages::wire::{FromServer, Spot, Tag, UPDATES_PER_SECOND};
use glam::{DAffine3, DVec3};
use tokio::sync::{broadcast, watch};

use super::House;
use super::room::Printing;
use crate::{Events, Link};

/// Sessions take turns by ticks, so that a tick never waits behind all of them.
const SHIFTS: usize = (TICKS_PER_SECOND / UPDATES_PER_SECOND) as usize;
/// Among more than so many in sight, the nearest are chosen afresh only after so many ticks.
const LARGE_CROWD: usize = 100;
const CHOICE_TICKS: u64 = 20;
/// A session that falls further behind than this misses the oldest.
const MAX_NOTICES: usize = 4096;

/// Where a room's scenes and notices are put up.
pub(super) struct Playhouse {
    pub house: Arc<House>,
    pub room: String,
    pub link: Link,
    pub scene: ArcSwap<Scene>,
    pub notices: broadcast::Sender<Arc<Notice>>,
    printing: Arc<ArcSwap<Printing>>,
    bells: [watch::Sender<()>; SHIFTS],
}

/// Something that has happened, which no scene shows.
pub(super) enum Notice {
    ToAll(FromServer),
    To(VisitorId, FromServer),
    /// A session's number in the high half, and its client's mark in the low.
    Marked(u64),
}

pub(super) struct Scene {
    pub snapshot: Arc<Snapshot>,
    pub printing: Arc<Printing>,
    /// In order of tag.
    spots: Vec<Spot>,
    /// For each layer: where its figures are, each with its index in `spots` and whether it is a guide's.
    crowds: BTreeMap<SpaceId, Vec<(DVec3, u32, bool)>>,
    vistas: Arc<BTreeMap<SpaceId, Vec<Vista>>>,
}

/// The figures that one client is told of.
#[derive(Default)]
pub(super) struct Choice {
    /// Each with its index in a scene.
    spots: Vec<(usize, Tag)>,
    until_tick: u64,
    /// How often the visitor had changed frames, and how many figures the room had.
    terms: (u32, usize),
}

/// A layer that can be seen from another.
struct Vista {
    /// The layers that are seen through, and then itself.
    way: Vec<SpaceId>,
    there_from_here: DAffine3,
}

impl Playhouse {
    pub(super) fn new(house: Arc<House>, room: String, link: Link, printing: Arc<ArcSwap<Printing>>) -> Arc<Self> {
        let scene = ArcSwap::from_pointee(Scene::new(link.snapshot(), printing.load_full(), None));
        let (notices, bells) = (broadcast::Sender::new(MAX_NOTICES), Default::default());
        Arc::new(Self { house, room, link, scene, notices, printing, bells })
    }

    /// What rings whenever it is a session's turn.
    pub(super) fn bell(&self, session: u32) -> watch::Receiver<()> {
        self.bells[session as usize % SHIFTS].subscribe()
    }

    /// Puts up the latest snapshot, and then the notices of the events that it shows, and rings for one shift.
    pub(super) fn raise(&self, events: &mut Events, turn: usize) {
        let events = Vec::from_iter(events.take());
        let scene = Scene::new(self.link.snapshot(), self.printing.load_full(), Some(&self.scene.load()));
        self.scene.store(Arc::new(scene));
        for timed in events {
            self.house.metrics.hear(&timed.event);
            notice_of(timed.event).into_iter().for_each(|notice| _ = self.notices.send(Arc::new(notice)));
        }
        self.bells[turn % SHIFTS].send_replace(());
    }
}

fn notice_of(event: Event) -> Option<Notice> {
    Some(match event {
        Event::VisitorMarked { mark, .. } => Notice::Marked(mark),
        Event::VisitorSaid { visitor, text, .. } => Notice::ToAll(FromServer::Said { visitor: visitor.0, text }),
        Event::VisitorPointed { visitor, space, position } => {
            Notice::ToAll(FromServer::Pointed { visitor: visitor.0, layer: space.to_string(), at: position })
        }
        Event::TravelRefused { visitor, to, reason, needs } => {
            let (to, needs) = (to.map(|to| to.to_string()), needs.map(String::from));
            Notice::To(visitor, FromServer::Refused { reason, to, needs })
        }
        mut other => {
            let visitor = *other.furnished_for()?;
            Notice::To(visitor, FromServer::Happened(serde_json::to_string(&other).ok()?))
        }
    })
}

impl Scene {
    fn new(snapshot: Arc<Snapshot>, printing: Arc<Printing>, before: Option<&Self>) -> Self {
        let (mut spots, mut crowds) = (Vec::with_capacity(snapshot.visitors.len()), BTreeMap::<_, Vec<_>>::new());
        let guides = snapshot.company.roster.iter().filter(|(_, member)| member.is_guide);
        let guides = Vec::from_iter(guides.map(|(&id, _)| id));
        for figure in snapshot.visitors.iter().flat_map(VisitorView::figures) {
            let entry = (figure.pose.position, spots.len() as u32, guides.binary_search(&figure.visitor).is_ok());
            crowds.entry(figure.space.clone()).or_default().push(entry);
            spots.push(Spot::new(Tag::new(figure.visitor, figure.is_mirror), figure.space, figure.pose));
        }
        let realm = |snapshot: &Snapshot| snapshot.realm.as_ref().map(Arc::as_ptr);
        let vistas = match before.filter(|before| realm(&before.snapshot) == realm(&snapshot)) {
            Some(before) => before.vistas.clone(),
            None => snapshot.realm.as_deref().map(vistas).unwrap_or_default().into(),
        };
        Self { snapshot, printing, spots, crowds, vistas }
    }

    /// The figures that a visitor could see, in their own layer and through the doors that are open to them: the
    /// guides' and then the nearest, up to `most` in all, in order of tag.
    pub(super) fn nearest<'a>(
        &'a self,
        visitor: &VisitorView,
        most: usize,
        choice: &'a mut Choice,
    ) -> impl Iterator<Item = &'a Spot> + use<'a> {
        let is_there = |&(index, tag): &(usize, Tag)| self.spots.get(index).is_some_and(|spot| spot.tag == tag);
        let is_fresh = self.snapshot.tick < choice.until_tick && choice.terms == (visitor.frames, self.spots.len());
        if !is_fresh || !choice.spots.iter().all(is_there) {
            *choice = self.choose(visitor, most);
        }
        choice.spots.iter().map(|&(index, _)| &self.spots[index])
    }

    /// A visitor's own layer, and those beyond the doors that are open to them.
    pub(super) fn layers_seen_by(&self, visitor: &VisitorView) -> impl Iterator<Item = &SpaceId> {
        self.vistas_of(visitor).filter_map(|vista| vista.way.last())
    }

    fn vistas_of(&self, visitor: &VisitorView) -> impl Iterator<Item = &Vista> {
        let is_open = |vista: &&Vista| vista.way[1..].iter().all(|layer| !visitor.standing.barred.contains_key(layer));
        self.vistas.get(&visitor.space.id).into_iter().flatten().filter(is_open)
    }

    fn choose(&self, visitor: &VisitorView, most: usize) -> Choice {
        let own = self.spots.partition_point(|spot| spot.tag.visitor() < visitor.id);
        let own = own as u32..own as u32 + 1 + u32::from(visitor.standing.mirror.is_some());
        let mut ranks = Vec::with_capacity(self.spots.len());
        for Vista { way, there_from_here } in self.vistas_of(visitor) {
            let feet = there_from_here.transform_point3(visitor.current.pose.position);
            let crowd = way.last().and_then(|layer| self.crowds.get(layer)).into_iter().flatten();
            // The bits of a float that is not negative rise with it.
            ranks.extend(crowd.filter(|(_, index, _)| !own.contains(index)).map(|&(at, index, is_guide)| {
                let distance = if is_guide { 0.0 } else { at.distance_squared(feet) as f32 };
                u64::from(distance.to_bits()) << 32 | u64::from(index)
            }));
        }
        let until_tick = self.snapshot.tick + if ranks.len() > LARGE_CROWD { CHOICE_TICKS } else { 0 };
        if ranks.len() > most {
            ranks.select_nth_unstable(most);
            ranks.truncate(most);
        }
        ranks.sort_unstable_by_key(|&rank| rank as u32);
        let spots =
            ranks.iter().map(|&rank| rank as u32 as usize).map(|index| (index, self.spots[index].tag)).collect();
        Choice { spots, until_tick, terms: (visitor.frames, self.spots.len()) }
    }
}

fn vistas(realm: &Realm) -> BTreeMap<SpaceId, Vec<Vista>> {
    let anybody = Standing::default();
    let seen_from = |here: &SpaceId| {
        let (mut all, mut next) = (vec![Vista { way: vec![here.clone()], there_from_here: DAffine3::IDENTITY }], 0);
        while let Some(near) = all.get(next).filter(|near| near.way.len() <= SIGHT_DOORS as usize) {
            let (way, near_from_here) = (near.way.clone(), near.there_from_here);
            for door in realm.doors(&way[way.len() - 1], &anybody).flatten() {
                if all.iter().all(|vista| vista.way.last() != Some(&door.to)) {
                    let way = [&way[..], &[door.to]].concat();
                    all.push(Vista { way, there_from_here: door.there_from_here * near_from_here });
                }
            }
            next += 1;
        }
        (here.clone(), all)
    };
    realm.spaces.keys().map(seen_from).collect()
}
