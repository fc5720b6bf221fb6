//! Acquires and releases this node's leases on a room's layers, and keeps the state that a layer's last owner left.
//!
//! The node owns a layer from when its lease is valid until the moment that the lease may have lapsed, or the layer is
//! no longer wanted. Each layer cycles through acquiring, owned and releasing.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::time::{Duration, Instant};

use enfilade_messages::id::SpaceId;
use enfilade_messages::protocol::{LayerState, NestedCbor, NodeCommand};
use tokio::sync::watch;

use super::{Broker, Lease, digest};
use crate::Term;
use crate::server::progress::LeaseTerms;

/// How long a lease that is being released is kept for a runtime that does not confirm that it has stopped.
const RELEASE_TIMEOUT: Duration = Duration::from_secs(1);

pub(super) struct LeaseManager {
    room: String,
    slots: BTreeMap<SpaceId, LeaseSlot>,
    terms: LeaseTerms,
    /// The states that previous owners left, for layers that have no new owner yet.
    handoffs: BTreeMap<SpaceId, NestedCbor<LayerState>>,
}

/// This node's interest in one layer's lease. Dropping it frees the lease.
struct LeaseSlot {
    lease: watch::Receiver<Option<Lease>>,
    state: LeaseState,
}

#[derive(Clone, Copy, PartialEq)]
enum LeaseState {
    Acquiring,
    Owned(Term),
    /// The lease is kept until the runtime has stopped acting for the layer, or until this deadline.
    Releasing(Instant),
}

impl LeaseManager {
    pub(super) fn new(room: &str, terms: LeaseTerms) -> Self {
        Self { room: room.to_owned(), slots: BTreeMap::new(), terms, handoffs: BTreeMap::new() }
    }

    /// Acquires the leases of the `wanted` layers and releases the others. Returns whether the owned layers changed.
    ///
    /// `span` is the time since the last review. A lease counts only if it was valid for all of that, which gives the
    /// node one round in which to receive the previous owner's handoff.
    pub(super) fn review(&mut self, wanted: &BTreeSet<SpaceId>, broker: &dyn Broker, span: Range<Instant>) -> bool {
        let now = span.end;
        let covers_span = |lease: &&Lease| lease.valid.start <= span.start && span.end < lease.valid.end;
        for layer in wanted {
            self.slots.entry(layer.clone()).or_insert_with(|| {
                let lease = broker.lease(&format!("{}.{}", self.room, digest(&layer.0)));
                LeaseSlot { lease, state: LeaseState::Acquiring }
            });
        }
        let room = &self.room;
        let mut has_changed = false;
        self.slots.retain(|layer, LeaseSlot { lease, state }| {
            let term = lease.borrow().as_ref().filter(covers_span).map(|lease| lease.term);
            match (*state, term.filter(|_| wanted.contains(layer))) {
                (LeaseState::Acquiring, Some(term)) => {
                    tracing::info!(room, %layer, term.revision, "this node owns a layer");
                    self.terms.rcu(|terms| {
                        let mut terms = BTreeMap::clone(terms);
                        terms.insert(layer.clone(), term);
                        terms
                    });
                    *state = LeaseState::Owned(term);
                    has_changed = true;
                }
                // The layer is unwanted, or its lease has lapsed. A lease that was taken again has a new term and
                // counts as lapsed, since another node may have owned the layer in between.
                (LeaseState::Owned(owned), current) if current != Some(owned) => {
                    tracing::info!(room, %layer, has_lapsed = term != Some(owned), "this node has given up a layer");
                    *state = LeaseState::Releasing(now + RELEASE_TIMEOUT);
                    has_changed = true;
                }
                (LeaseState::Releasing(deadline), _) if now >= deadline => *state = LeaseState::Acquiring,
                _ => {}
            }
            // Dropping the slot of an unwanted layer frees its lease for the next owner.
            *state != LeaseState::Acquiring || wanted.contains(layer)
        });
        has_changed
    }

    /// Records that the runtime has stopped acting for a layer, so that the next review may free its lease.
    pub(super) fn note_released(&mut self, layer: &SpaceId) {
        if let Some(slot) = self.slots.get_mut(layer)
            && matches!(slot.state, LeaseState::Releasing(_))
        {
            slot.state = LeaseState::Acquiring;
        }
    }

    pub(super) fn owns(&self, layer: &SpaceId) -> bool {
        self.slots.get(layer).is_some_and(|slot| matches!(slot.state, LeaseState::Owned(_)))
    }

    pub(super) fn owned(&self) -> BTreeMap<SpaceId, Term> {
        let term = |slot: &LeaseSlot| if let LeaseState::Owned(term) = slot.state { Some(term) } else { None };
        self.slots.iter().filter_map(|(layer, slot)| Some((layer.clone(), term(slot)?))).collect()
    }

    /// Whether no lease is held or being acquired.
    pub(super) fn is_empty(&self) -> bool {
        self.slots.is_empty()
    }

    /// Builds the command that tells the runtime which layers it owns, and moves their handoffs into it.
    pub(super) fn take_ownership_command(&mut self) -> NodeCommand {
        let mut layer_state = |layer: &SpaceId| self.handoffs.remove(layer)?.open().map(Box::new);
        let owned = self.slots.iter().filter(|(_, slot)| matches!(slot.state, LeaseState::Owned(_)));
        NodeCommand::OwnedLayers(owned.map(|(layer, _)| (layer.clone(), layer_state(layer))).collect())
    }

    /// Keeps the state that a layer's previous owner left, in case this node owns the layer next.
    pub(super) fn keep_handoff(&mut self, layer: SpaceId, layer_state: NestedCbor<LayerState>) {
        self.handoffs.insert(layer, layer_state);
    }

    /// Forgets the handoffs of layers that have an owner again.
    pub(super) fn drop_handoffs(&mut self, owned: &BTreeMap<SpaceId, Term>) {
        self.handoffs.retain(|layer, _| !owned.contains_key(layer));
    }
}
