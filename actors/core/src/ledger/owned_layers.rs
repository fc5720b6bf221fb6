//! The ledger's part in a cluster: it keeps the set of layers that this node owns, hands over or takes over a layer's
//! objects when its owner changes, and applies flags from other nodes.
//!
//! A guest who enters a layer that this node does not own, or whose layer is taken away, is *redirected*: the ledger
//! removes them and gives its node their state as a [`GuestHandoff`]. The owner's ledger then *attaches* them, and
//! finishes any passage that was under way.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use enfilade_messages::id::{SpaceId, VisitorId};
use enfilade_messages::passage::{Saved, Standing};
use enfilade_messages::protocol::{ClientInput, GuestHandoff, LayerState, NodeCommand, NodeEvent, Redirect, WorldMsg};
use enfilade_messages::realm::Realm;
use enfilade_messages::snapshot::VisitorView;
use serde::{Deserialize, Serialize};

use super::Ledger;
use super::visitor_record::{HandoffCause, PendingPublish, PendingRequest, VisitorRecord};
use crate::kernel::{Outbox, address};

/// The layers that this runtime simulates. Outside a cluster it has no list, and simulates them all.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct OwnedLayers(Option<Arc<BTreeSet<SpaceId>>>);

impl OwnedLayers {
    pub(super) fn contains(&self, layer: &SpaceId) -> bool {
        self.0.as_ref().is_none_or(|layers| layers.contains(layer))
    }

    /// Sends an event to the cluster node that runs this runtime. Outside a cluster it does nothing.
    pub(super) fn notify_node(&self, event: NodeEvent, out: &mut Outbox) {
        if self.0.is_some() {
            out.notify_node(event);
        }
    }

    pub(super) fn sync_world(&self, out: &mut Outbox) {
        if let Some(layers) = &self.0 {
            out.send(address::world(), WorldMsg::OwnedLayers(layers.iter().cloned().collect()));
        }
    }
}

impl Ledger {
    pub(super) fn apply_node_command(&mut self, command: NodeCommand, out: &mut Outbox) {
        match command {
            NodeCommand::OwnedLayers(layers) => self.set_owned_layers(layers, out),
            NodeCommand::Attach(visitor, handoff) => self.attach_guest(visitor, *handoff, out),
            // The change came from another node, so it is not passed on.
            NodeCommand::Flag(name, is_set) => _ = self.apply_flags([(name, is_set)], out),
        }
    }

    /// Replaces the set of owned layers. A lost layer's objects are handed to the node, and a new layer's are taken
    /// over.
    fn set_owned_layers(&mut self, layers: BTreeMap<SpaceId, Option<Box<LayerState>>>, out: &mut Outbox) {
        let now = Arc::new(BTreeSet::from_iter(layers.keys().cloned()));
        let before = self.owned_layers.0.replace(now.clone()).unwrap_or_default();
        // Progress is saved before guests are redirected, since their gateway may be stopping too.
        if !before.is_subset(&now) {
            self.save_all(out);
        }
        // `Disowned` promises that the layer's guests have all been redirected, so this comes first.
        self.redirect_guests(out);
        let Some(realm) = self.checkpoint.live.as_ref().filter(|_| before != now) else { return };
        for layer in before.difference(&now) {
            let layer_state = self.scene_checkpoints.layer_state(&realm.key(layer), out.tick());
            self.owned_layers.notify_node(NodeEvent::Disowned(layer.clone(), layer_state.map(Box::new)), out);
        }
        for (layer, layer_state) in layers.into_iter().filter(|(layer, _)| !before.contains(layer)) {
            self.scene_checkpoints.inherit(realm.key(&layer), layer_state.map(|state| *state), out);
        }
        self.owned_layers.sync_world(out);
    }

    /// Redirects the guests who are in, or bound for, a layer that this node does not own. A layer that has been
    /// removed has no owner, so its guests stay to be evacuated here.
    pub(super) fn redirect_guests(&mut self, out: &mut Outbox) {
        let (Some(realm), Some(_)) = (&self.checkpoint.live, &self.owned_layers.0) else { return };
        let mut redirects = Vec::new();
        for record in self.visitors.values() {
            // A newcomer who waits for their bookmark's space has a location, but no space yet.
            let located_in = record.location.as_ref().map(|location| &location.space);
            let Some(space) = record.space.as_ref().or(located_in) else { continue };
            let is_foreign = !self.owned_layers.contains(&space.id) && realm.atlas.layer(&space.id).is_some();
            if is_foreign && let Some(redirect) = record.redirect(&space.id, out.tick()) {
                redirects.push((record.id, redirect));
            }
        }
        for (visitor, redirect) in redirects {
            self.remove_visitor(visitor, out);
            self.owned_layers.notify_node(NodeEvent::Redirected(visitor, Box::new(redirect)), out);
        }
    }

    /// Takes in a guest from a gateway. A handoff without a view is a newcomer's, who joins in the usual way.
    fn attach_guest(&mut self, visitor: VisitorId, mut handoff: GuestHandoff, out: &mut Outbox) {
        let Some(realm) = self.checkpoint.live.clone() else { return };
        self.owned_layers.notify_node(NodeEvent::Attached(visitor, handoff.attachment), out);
        match handoff.view.take() {
            None => self.join_guest(visitor, handoff.guest_profile.clone(), out),
            Some(view) => {
                // The handoff replaces any earlier record. Only the credit of that survives, through `make_guest`.
                let guest = self.remove_visitor(visitor, out).and_then(|before| before.guest);
                let record = self.visitors.entry(visitor).or_insert(VisitorRecord::new(visitor));
                record.guest = guest;
                record.make_guest(handoff.guest_profile.clone());
                record.resume_from_handoff(view, &handoff, &realm, out.tick());
                record.ensure_placed(&realm, &self.flags, out);
                self.company.add_existing(visitor, handoff.guest_profile.member.clone());
            }
        }
        if let Some(guest) = self.visitors.get_mut(&visitor).and_then(|record| record.guest.as_mut()) {
            guest.begin_attachment(handoff, out.tick());
        }
    }
}

impl VisitorRecord {
    /// Packs up a guest for the owner of `layer`. Returns `None` for a local visitor, who never leaves their runtime.
    fn redirect(&self, layer: &SpaceId, tick: u64) -> Option<Redirect> {
        let (mut guest_handoff, heard) = self.guest.as_ref()?.end_attachment(tick);
        guest_handoff.view = self.view.clone().map(|view| VisitorView { standing: self.standing.clone(), ..view });
        if let Some((_, HandoffCause::Passage(passage))) = &self.handoff {
            guest_handoff.passage = Some((**passage).clone());
        }
        // Undecided travel requests are older than any queued input, so they go back to the front of the queue.
        let in_flight = match &self.pending_request {
            Some(PendingRequest::Travel(request)) => Some(request),
            _ => None,
        };
        let travels = in_flight.into_iter().chain(&self.pending_work.travel).cloned().map(ClientInput::Travel);
        guest_handoff.client_inputs.splice(..0, travels);
        Some(Redirect { layer: layer.clone(), heard, guest_handoff })
    }

    /// Rebuilds a guest's record from a handoff, and requests their admission to physics.
    fn resume_from_handoff(&mut self, mut view: VisitorView, guest_handoff: &GuestHandoff, realm: &Realm, tick: u64) {
        // Ticks and generations differ between runtimes, so the cooldowns and the space's key are converted.
        let Standing { cooldowns, .. } = Arc::make_mut(&mut view.standing);
        for until in cooldowns.values_mut() {
            *until = (*until + tick).saturating_sub(guest_handoff.tick);
        }
        view.space = realm.key(&view.space.id);
        self.standing = view.standing.clone();
        // The standing already has the guest's progress, so the store is not read. An empty record allows saving.
        self.progress.on_loaded(realm.generation, Some(Saved::default()), None);
        match &guest_handoff.passage {
            Some(passage) => {
                self.queue_passage_actions(passage, realm, tick);
                self.space = Some(realm.key(&passage.to));
                self.handoff = Some((passage.entry, HandoffCause::Passage(Box::new(passage.clone()))));
            }
            None => {
                self.space = Some(view.space.clone());
                self.pending_work.to_publish = PendingPublish::All;
                self.pending_work.needs_transition_check = true;
            }
        }
        self.view = Some(view);
        self.admit();
    }
}
