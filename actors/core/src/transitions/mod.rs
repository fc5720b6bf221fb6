//! The `transitions` actor decides every passage. The ledger sends it each visitor's latest step, and it answers with
//! the events, the new standing and any passage that follow. The ledger commits that result or discards it.
//!
//! Doors, corridors, portals and warps differ only in what triggers them and where they lead. Each makes a [`Passage`],
//! and the ledger has one handoff for all of them.

mod connectors;
mod corridors;
#[cfg(test)]
mod tests;
mod travel;

use std::collections::{BTreeMap, BTreeSet};

use enfilade_messages::event::Event;
use enfilade_messages::id::VisitorId;
use enfilade_messages::passage::{Request, Standing};
use enfilade_messages::place::{Place, PlaceHandle};
use enfilade_messages::protocol::{
    ArrivalPoint, Passage, RuntimeMsg, TransitionQuery, TransitionResult, TransitionsMsg,
};
use enfilade_messages::realm::Realm;
use enfilade_messages::settings::Body;
use enfilade_messages::snapshot::Flags;
use enfilade_messages::visitor::Gait;
use glam::DVec3;
use serde::{Deserialize, Serialize};

use crate::kernel::{Logic, Outbox, address};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Transitions {
    body: Body,
    /// Whether this runtime unlocks waypoints. A client leaves that to its server.
    #[serde(rename = "unlocks")]
    unlocks_waypoints: bool,
    world: Option<(Realm, Flags)>,
    /// A working copy of each visitor's standing, with the serial of the last query answered. The ledger's copy is the
    /// authoritative one.
    visitors: BTreeMap<VisitorId, (Standing, Option<u32>)>,
}

impl Logic for Transitions {
    type Message = TransitionsMsg;

    fn handle(&mut self, message: TransitionsMsg, out: &mut Outbox) {
        match message {
            TransitionsMsg::World(realm, flags) => self.world = Some((realm, flags)),
            TransitionsMsg::Residency(id, residency) => {
                if let Some((realm, _)) = &mut self.world {
                    realm.set_residency(id, residency);
                }
            }
            TransitionsMsg::SetStanding(visitor, standing) => _ = self.visitors.insert(visitor, (*standing, None)),
            TransitionsMsg::RemoveVisitor(visitor) => _ = self.visitors.remove(&visitor),
            TransitionsMsg::Query(queries) => self.answer_queries(queries.iter().map(|query| (query, None)), out),
            TransitionsMsg::Asked(query, request) => self.answer_queries([(&*query, Some(request))], out),
        }
    }

    fn handles(&mut self) -> Vec<&mut PlaceHandle> {
        self.world.iter_mut().flat_map(|(realm, _)| realm.handles()).collect()
    }
}

impl Transitions {
    pub(crate) fn new(body: Body, unlocks_waypoints: bool) -> Self {
        Self { body, unlocks_waypoints, world: None, visitors: BTreeMap::new() }
    }

    /// Answers queries, each with the travel request that came with it, if any.
    fn answer_queries<'a>(
        &mut self,
        cases: impl IntoIterator<Item = (&'a TransitionQuery, Option<Request>)>,
        out: &mut Outbox,
    ) {
        let Some((realm, flags)) = &self.world else { return };
        let mut cleared = Vec::new();
        for (query, request) in cases {
            let &TransitionQuery { visitor, serial, ref space, .. } = query;
            // A repeated query has been answered already. One that cannot be answered yet will be sent again.
            let unanswered = self.visitors.get_mut(&visitor).filter(|(_, answered)| *answered != Some(serial));
            let Some(((before, answered), here)) = unanswered.zip(realm.place(space)) else { continue };
            let body = &self.body;
            let tick = out.tick();
            let standing = before.clone();
            let mut check = TransitionCheck { realm, flags, here, body, tick, query, standing, events: Vec::new() };
            let passage = check.run(request, self.unlocks_waypoints);
            let TransitionCheck { standing, events, .. } = check;
            *answered = Some(serial);
            // Most steps change nothing, and are acknowledged together in one short message.
            if passage.is_none() && events.is_empty() && standing == *before {
                cleared.push((visitor, serial));
                continue;
            }
            before.clone_from(&standing);
            let result = TransitionResult { visitor, serial, standing, events, passage };
            out.send(address::runtime(), RuntimeMsg::Decided(Box::new(result)));
        }
        if !cleared.is_empty() {
            out.send(address::runtime(), RuntimeMsg::Cleared(cleared));
        }
    }
}

/// The inputs and the outputs of answering one query.
struct TransitionCheck<'a> {
    realm: &'a Realm,
    flags: &'a BTreeSet<String>,
    /// The place that the visitor is in.
    here: &'a Place,
    body: &'a Body,
    tick: u64,
    query: &'a TransitionQuery,
    standing: Standing,
    events: Vec<Event>,
}

impl TransitionCheck<'_> {
    /// Brings the standing up to date with the visitor's position, and returns the passage that they take, if any.
    fn run(&mut self, request: Option<Request>, unlocks_waypoints: bool) -> Option<Passage> {
        self.standing.visited.insert(self.query.space.clone());
        // The order matters: an unlock may lift a bar, and the connectors depend on which layers are barred.
        if unlocks_waypoints {
            self.unlock_waypoints();
        }
        self.update_barred_layers();
        self.update_connectors();
        self.standing.is_arriving = false;
        if let Some(request) = &request {
            self.emit_portal_select(request);
        }
        let passage = self.through_door().or_else(|| self.through_corridor()).or_else(|| self.travel(request));
        let Some(mut passage) = passage else {
            self.update_mirror();
            return None;
        };
        // A space with no floor forces flying, so a visitor who is carried out of one goes back to walking.
        if let (ArrivalPoint::Carried(motion), false) = (&mut passage.entry, self.here.walkable) {
            motion.gait = Gait::Walk;
        }
        self.leave_connectors(|_| true);
        self.standing.is_arriving = true;
        self.standing.waiting = None;
        Some(passage)
    }

    fn feet(&self) -> DVec3 {
        self.query.motion.pose.position
    }

    /// Lists the layers whose requirements the visitor does not meet.
    fn update_barred_layers(&mut self) {
        let atlas = &self.realm.atlas;
        let barred = atlas.layers().iter().filter_map(|layer| {
            Some((layer.key.clone(), atlas.unmet(&layer.requirements, &self.standing, self.flags)?.clone()))
        });
        self.standing.barred = barred.collect();
    }
}
