//! The ledger's part in a cluster. A hand-off to a layer that is not in its charge is begun here, and finished by the ledger that
//! has that layer; so is the stay of anybody whose layer is taken away.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use enfilade_messages::event::Event;
use enfilade_messages::id::{SpaceId, VisitorId};
use enfilade_messages::passage::{Saved, Standing};
use enfilade_messages::protocol::{
    ClientInput, GuestHandoff, LayerState, NestedCbor, NodeCommand, NodeEvent, Redirect, WorldMsg,
};
use enfilade_messages::realm::Realm;
use enfilade_messages::snapshot::VisitorView;
use serde::{Deserialize, Serialize};

use super::Ledger;
use super::handoff::HandoffCause;
use super::visitor_record::{PendingPublish, PendingRequest, VisitorRecord};
use crate::kernel::{Outbox, address};

/// The layers that this runtime acts for. Outside a cluster it has no list, and acts for all.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct OwnedLayers(Option<Arc<BTreeSet<SpaceId>>>);

impl OwnedLayers {
    pub(super) fn contains(&self, layer: &SpaceId) -> bool {
        self.0.as_ref().is_none_or(|layers| layers.contains(layer))
    }

    pub(super) fn notify_node(&self, node_event: &NodeEvent, out: &mut Outbox) {
        if self.0.is_some() {
            out.emit(Event::ToNode { node_event: NestedCbor::new(node_event) });
        }
    }

    pub(super) fn sync_world(&self, out: &mut Outbox) {
        if let Some(layers) = &self.0 {
            out.send(address::world(), WorldMsg::OwnedLayers(layers.iter().cloned().collect()));
        }
    }
}

impl Ledger {
    pub(super) fn apply_node_command(&mut self, node_command: NodeCommand, out: &mut Outbox) {
        match node_command {
            NodeCommand::OwnedLayers(layers) => self.set_owned_layers(layers, out),
            NodeCommand::Attach(visitor, guest_handoff) => self.attach_guest(visitor, *guest_handoff, out),
            NodeCommand::Flag(name, is_set) => _ = self.apply_flags([(name, is_set)], out),
        }
    }

    fn set_owned_layers(&mut self, layers: BTreeMap<SpaceId, Option<Box<LayerState>>>, out: &mut Outbox) {
        let now = Arc::new(BTreeSet::from_iter(layers.keys().cloned()));
        let before = self.owned_layers.0.replace(now.clone()).unwrap_or_default();
        // Their gateway may be stopping too.
        if !before.is_subset(&now) {
            self.save_all(out);
        }
        self.redirect_guests(out);
        let Some(realm) = self.checkpoint.live.as_ref().filter(|_| before != now) else { return };
        for layer in before.difference(&now) {
            let layer_state = self.scene_checkpoints.layer_state(&realm.key(layer), out.tick());
            self.owned_layers.notify_node(&NodeEvent::Disowned(layer.clone(), layer_state.map(Box::new)), out);
        }
        for (layer, layer_state) in layers.into_iter().filter(|(layer, _)| !before.contains(layer)) {
            self.scene_checkpoints.inherit(realm.key(&layer), layer_state.map(|layer_state| *layer_state), out);
        }
        self.owned_layers.sync_world(out);
    }

    /// Sends away the guests who are bound for another's layer. One that has been removed is nobody's, so they are moved out of it
    /// here.
    pub(super) fn redirect_guests(&mut self, out: &mut Outbox) {
        let (Some(realm), Some(_)) = (&self.checkpoint.live, &self.owned_layers.0) else { return };
        let strays = self.visitors.values().filter_map(|record| {
            let layer = &record.space.as_ref().or(record.location.as_ref().map(|it| &it.space))?.id;
            let is_stray = !self.owned_layers.contains(layer) && realm.atlas.layer(layer).is_some();
            Some((record.id, is_stray.then(|| record.redirect(layer, out.tick()))??))
        });
        for (visitor, redirect) in Vec::from_iter(strays) {
            self.remove_visitor(visitor, out);
            self.owned_layers.notify_node(&NodeEvent::Redirected(visitor, Box::new(redirect)), out);
        }
    }

    fn attach_guest(&mut self, visitor: VisitorId, mut guest_handoff: GuestHandoff, out: &mut Outbox) {
        let Some(realm) = self.checkpoint.live.clone() else { return };
        self.owned_layers.notify_node(&NodeEvent::Attached(visitor, guest_handoff.attachment), out);
        match guest_handoff.view.take() {
            None => self.join_guest(visitor, guest_handoff.guest_profile.clone(), out),
            Some(view) => {
                let guest = self.remove_visitor(visitor, out).and_then(|before| before.guest);
                let record = self.visitors.entry(visitor).or_insert(VisitorRecord::new(visitor));
                record.guest = guest;
                record.make_guest(guest_handoff.guest_profile.clone());
                record.resume_from_handoff(view, &guest_handoff, &realm, out.tick());
                record.ensure_placed(&realm, &self.flags, out);
                self.company.add_existing(visitor, guest_handoff.guest_profile.member.clone());
            }
        }
        if let Some(guest) = self.visitors.get_mut(&visitor).and_then(|record| record.guest.as_mut()) {
            guest.begin_attachment(guest_handoff, out.tick());
        }
    }
}

impl VisitorRecord {
    /// None for a visitor of the host's own, who stays in the runtime that they were added to.
    fn redirect(&self, layer: &SpaceId, tick: u64) -> Option<Redirect> {
        let (mut guest_handoff, heard) = self.guest.as_ref()?.end_attachment(tick);
        guest_handoff.view = self.view.clone().map(|view| VisitorView { standing: self.standing.clone(), ..view });
        if let Some((_, HandoffCause::Passage(passage))) = &self.handoff {
            guest_handoff.passage = Some((**passage).clone());
        }
        let asked = self
            .pending_request
            .iter()
            .filter_map(|it| if let PendingRequest::Travel(it) = it { Some(it) } else { None });
        guest_handoff
            .client_inputs
            .splice(..0, asked.chain(&self.pending_work.travel).cloned().map(ClientInput::Travel));
        Some(Redirect { layer: layer.clone(), heard, guest_handoff })
    }

    fn resume_from_handoff(&mut self, mut view: VisitorView, guest_handoff: &GuestHandoff, realm: &Realm, tick: u64) {
        let Standing { cooldowns, .. } = Arc::make_mut(&mut view.standing);
        cooldowns.values_mut().for_each(|until| *until = (*until + tick).saturating_sub(guest_handoff.tick));
        view.space = realm.key(&view.space.id);
        self.standing = view.standing.clone();
        self.progress.on_loaded(realm.generation, Some(Saved::default()), None);
        match &guest_handoff.passage {
            Some(passage) => {
                self.queue_passage_actions(passage, realm, tick);
                self.space = Some(realm.key(&passage.to));
                self.handoff = Some((passage.entry, HandoffCause::Passage(Box::new(passage.clone()))));
            }
            None => {
                (self.space, self.pending_work.to_publish, self.pending_work.needs_transition_check) =
                    (Some(view.space.clone()), PendingPublish::All, true)
            }
        }
        self.view = Some(view);
        self.admit();
    }
}
