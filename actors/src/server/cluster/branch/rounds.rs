//! What a branch does unasked, each time that it wakes or its runtime ticks.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use enfilade_messages::event::Event;
use enfilade_messages::protocol::{Directive, Dispatch, Sealed};
use enfilade_messages::snapshot::Snapshot;

use super::Office;
use crate::Events;
use crate::server::cluster::notes::Note;
use crate::server::cluster::plan::share_out;
use crate::server::cluster::{BEAT, NodeId};
use crate::server::playhouse::Notice;
use crate::server::scene::{Afar, Scene};
use crate::server::sessions::cut_off;

/// The longest that anything is done without a look at the leases, which end earlier than NATS's keys by more than this.
const UNREVIEWED: Duration = Duration::from_millis(50);

impl Office {
    /// Keeps up with which nodes there are, which layers this one should own, and which it may.
    pub(super) fn review(&mut self, has_ticked: bool, now: Instant) {
        if !has_ticked && now - self.reviewed < UNREVIEWED {
            return;
        }
        let since = std::mem::replace(&mut self.reviewed, now);
        self.muster();
        if std::mem::take(&mut self.is_plan_stale) {
            let printing = self.playhouse.printing.load();
            let layers = Vec::from_iter(printing.edition.atlas.layers().iter().map(|layer| &layer.key));
            let nodes =
                Some(self.candidates()).filter(|it| !it.is_empty()).unwrap_or_else(|| self.peers.nodes().collect());
            let plan = share_out(&self.playhouse.room, &layers, nodes, |layer| self.peers.owner(layer));
            let own = plan.into_iter().filter(|(_, node)| *node == self.peers.own && self.retirement.is_none());
            self.wanted = own.map(|(layer, _)| layer.clone()).collect();
        }
        if self.tenure.review(&self.wanted, &*self.bridge.broker, since..now) {
            self.warden.direct(self.tenure.charge());
            self.peers.tell_all(&Note::Owning(self.tenure.owned()));
        }
    }

    fn muster(&mut self) {
        let fleet = self.bridge.fleet.load();
        let others = fleet.nodes().filter(|(_, hail)| hail.rooms.contains_key(&self.playhouse.room));
        let present = BTreeSet::from_iter(others.map(|(node, _)| node).chain([self.peers.own]));
        for node in self.peers.nodes().filter(|node| !present.contains(node)) {
            self.disbelieve(node);
            self.warden.evict_doubted();
            self.painter.forget(node);
            self.escorts.doubt(node);
            self.peers.remove(node);
        }
        for node in present {
            if self.peers.add(node) {
                self.greet(node);
            }
        }
    }

    /// The nodes that have this room open, and are not draining.
    fn candidates(&self) -> Vec<NodeId> {
        let fleet = self.bridge.fleet.load();
        let others = fleet.nodes().filter(|(node, hail)| {
            *node != self.peers.own && !hail.is_draining && hail.rooms.contains_key(&self.playhouse.room)
        });
        let own = (self.retirement.is_none() && !self.bridge.is_draining()).then_some(self.peers.own);
        others.map(|(node, _)| node).chain(own).collect()
    }

    /// Tells the gateways what has come of a tick.
    pub(super) fn report(&mut self, events: &mut Events, now: Instant) {
        for timed in events.take() {
            self.playhouse.house.metrics.hear(&timed.event);
            match timed.event {
                Event::Dispatched { dispatch } => dispatch.open().into_iter().for_each(|it| self.pass_on(it)),
                event => Notice::of(event).into_iter().for_each(|notice| self.warden.notify(notice, &mut self.peers)),
            }
        }
        let snapshot = self.playhouse.link.snapshot();
        self.warden.report(&snapshot, &self.tenure, &mut self.peers, now);
        self.painter.paint(&snapshot, &self.tenure, &mut self.peers);
        if now - self.swept >= BEAT {
            self.swept = now;
            self.sweep(&snapshot, now);
        }
    }

    fn pass_on(&mut self, dispatch: Dispatch) {
        match dispatch {
            Dispatch::Lodged(visitor, stint) => self.warden.note_lodged(visitor, stint),
            Dispatch::Referred(visitor, referral) => self.warden.refer(visitor, &referral, &mut self.peers),
            Dispatch::Ceded(layer, estate) => {
                self.tenure.note_ceded(&layer);
                estate.iter().for_each(|it| self.peers.tell_all(&Note::Bequest(layer.clone(), Sealed::new(&**it))));
            }
            Dispatch::Flag(name, is_set) => {
                self.peers.tell_all(&Note::Flag(name, self.commons.stamp(self.peers.own), is_set))
            }
        }
    }

    /// Makes up for whatever has been lost, or has changed with no word to this branch.
    fn sweep(&mut self, snapshot: &Snapshot, now: Instant) {
        self.is_plan_stale = true;
        self.warden.direct(self.tenure.charge());
        self.warden.sweep(snapshot, &mut self.peers, now);
        for name in self.commons.flags().difference(&snapshot.flags) {
            self.warden.direct(Directive::Flag(name.clone(), true));
        }
        if self.bridge.is_cut_off() {
            for visitor in Vec::from_iter(self.escorts.ids()) {
                self.end_session(visitor, cut_off());
            }
        }
    }

    /// Does all that this node's own notes call for, until it has none left.
    pub(super) fn settle(&mut self, now: Instant) {
        loop {
            self.escorts.settle(&self.playhouse.printing.load().edition.atlas, &mut self.peers, now);
            let Some(batch) = self.peers.take_own() else { return self.inquiries.conclude(now) };
            self.hear_all(self.peers.own, batch, now);
        }
    }

    /// Puts up a scene of this node's own guests, and of what they can see.
    pub(super) fn raise(&mut self) {
        self.mailbox.sessions.store(self.escorts.ids().len(), Ordering::Relaxed);
        if self.gallery.watch_from(self.escorts.layers()) {
            self.peers.tell_all(&Note::Watching(self.gallery.watched.clone()));
        }
        let local = self.playhouse.link.snapshot();
        let (roster, layers) = self.commons.roll();
        let Some(realm) = &local.realm else { return };
        let mut snapshot = Snapshot::default();
        snapshot.tick = local.tick;
        snapshot.flags = self.commons.flags().clone();
        snapshot.tableaux =
            self.gallery.tableaux(&self.peers).map(|(layer, tableau)| (realm.key(layer), tableau)).collect();
        snapshot.visitors = self.escorts.views();
        snapshot.company.roster = roster;
        let spots = self.gallery.spots(&self.playhouse.scene.load().spots, &layers, &self.peers);
        let terms = self.peers.owners().iter().map(|(layer, &(term, _))| (layer.clone(), term)).collect();
        let printing = self.playhouse.printing.load_full();
        let vistas = self.gallery.vistas.clone();
        let scene = Scene::new(Arc::new(snapshot), printing, spots, vistas, Some(Afar { layers, terms }));
        self.playhouse.raise(scene, self.notices.drain(..));
    }
}
