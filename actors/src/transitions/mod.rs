//! Decides every passage. It is shown each visitor's last move and rules on it; the ledger commits the ruling.
//!
//! Doors, corridors, portals and warps differ only in what sets them off and where they lead. Each makes a
//! [`Passage`], and there is one hand-off for all of them.

mod connectors;
mod corridors;
mod travel;

use std::collections::{BTreeMap, BTreeSet};

use enfilade_messages::event::Event;
use enfilade_messages::id::VisitorId;
use enfilade_messages::passage::{Request, Standing};
use enfilade_messages::place::Place;
use enfilade_messages::protocol::{Entry, Passage, Ruling, RuntimeMsg, Sighting, TransitionsMsg};
use enfilade_messages::realm::Realm;
use enfilade_messages::settings::Body;
use enfilade_messages::snapshot::Flags;
use enfilade_messages::visitor::Gait;
use glam::DVec3;
use serde::Serialize;

use crate::kernel::{Logic, Outbox, address};

#[derive(Serialize)]
pub(crate) struct Transitions {
    body: Body,
    world: Option<(Realm, Flags)>,
    /// Working copies. The ledger's are the record.
    visitors: BTreeMap<VisitorId, Standing>,
}

impl Logic for Transitions {
    type Message = TransitionsMsg;

    fn handle(&mut self, message: TransitionsMsg, out: &mut Outbox) {
        match message {
            TransitionsMsg::World(realm, flags) => self.world = Some((realm, flags)),
            TransitionsMsg::Seat(visitor, standing) => _ = self.visitors.insert(visitor, *standing),
            TransitionsMsg::Sighted(sightings) => sightings.iter().for_each(|sighting| self.rule(sighting, None, out)),
            TransitionsMsg::Asked(sighting, request) => self.rule(&sighting, Some(request), out),
        }
    }
}

impl Transitions {
    pub(crate) fn new(body: Body) -> Self {
        Self { body, world: None, visitors: BTreeMap::new() }
    }

    fn rule(&mut self, sighting: &Sighting, request: Option<Request>, out: &mut Outbox) {
        let &Sighting { visitor, epoch, ref space, .. } = sighting;
        let (Some((realm, flags)), Some(before)) = (&self.world, self.visitors.get_mut(&visitor)) else { return };
        let Some(here) = realm.place(space) else { return };
        let (body, tick, standing) = (&self.body, out.tick(), before.clone());
        let mut hearing = Hearing { realm, flags, here, body, tick, sighting, standing, events: Vec::new() };
        let answers_request = request.is_some();
        let passage = hearing.judge(request);
        let Hearing { standing, events, .. } = hearing;
        if answers_request || passage.is_some() || !events.is_empty() || standing != *before {
            before.clone_from(&standing);
            let ruling = Ruling { visitor, epoch, standing, events, passage, answers_request };
            out.send(address::runtime(), RuntimeMsg::Ruled(Box::new(ruling)));
        }
    }
}

/// The judging of one sighting.
struct Hearing<'a> {
    realm: &'a Realm,
    flags: &'a BTreeSet<String>,
    here: &'a Place,
    body: &'a Body,
    tick: u64,
    sighting: &'a Sighting,
    standing: Standing,
    events: Vec<Event>,
}

impl Hearing<'_> {
    fn judge(&mut self, request: Option<Request>) -> Option<Passage> {
        self.standing.visited.insert(self.sighting.space.clone());
        self.unlock_waypoints();
        self.bar_layers();
        self.sense_connectors();
        self.standing.is_arriving = false;
        let request = request.inspect(|request| self.note_request(request));
        let mut passage = self.through_door().or_else(|| self.through_corridor()).or_else(|| self.travel(request))?;
        // Where there is no floor, flying is not a choice, and it is left behind.
        if let (Entry::Carried(motion), false) = (&mut passage.entry, self.here.walkable) {
            motion.gait = Gait::Walk;
        }
        self.leave_connectors(|_| true);
        (self.standing.is_arriving, self.standing.waiting) = (true, None);
        self.standing.corridors.clear();
        Some(passage)
    }

    fn feet(&self) -> DVec3 {
        self.sighting.motion.pose.position
    }

    fn bar_layers(&mut self) {
        let atlas = &self.realm.atlas;
        let barred = atlas.layers().iter().filter_map(|layer| {
            Some((layer.key.clone(), atlas.unmet(&layer.requirements, &self.standing, self.flags)?.clone()))
        });
        self.standing.barred = barred.collect();
    }
}
