//! The layers that a branch acts for. It begins when it has a lease, and stops the moment that that may have lapsed.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use arc_swap::ArcSwap;
use enfilade_messages::id::SpaceId;
use enfilade_messages::protocol::{LayerState, NestedCbor, NodeCommand};
use tokio::sync::watch;

use super::{Broker, Lease, digest};
use crate::Term;

/// How long a lease is kept for a runtime that does not say that it has stopped.
const RELEASE_TIMEOUT: Duration = Duration::from_secs(1);

/// The term under which a room's runtime last acted for each layer. Its writes are made under these.
pub(in crate::server) type LeaseTerms = Arc<ArcSwap<BTreeMap<SpaceId, Term>>>;

pub(super) struct LeaseManager {
    room: String,
    slots: BTreeMap<SpaceId, LeaseSlot>,
    terms: LeaseTerms,
    /// Of the layers that are between owners.
    handoffs: BTreeMap<SpaceId, NestedCbor<LayerState>>,
}

/// Dropping one frees its lease.
struct LeaseSlot {
    lease: watch::Receiver<Option<Lease>>,
    state: LeaseState,
}

#[derive(Clone, Copy, PartialEq)]
enum LeaseState {
    Acquiring,
    Owned(Term),
    /// Until the runtime has stopped, or this time has come.
    Releasing(Instant),
}

impl LeaseManager {
    pub(super) fn new(room: &str, terms: LeaseTerms) -> Self {
        Self { room: room.to_owned(), slots: BTreeMap::new(), terms, handoffs: BTreeMap::new() }
    }

    /// Says whether the layers that it owns have changed. A lease counts once it has been good for the whole `span` since the last review,
    /// in which the branch has read whatever the last owner bequeathed.
    pub(super) fn review(&mut self, wanted: &BTreeSet<SpaceId>, broker: &dyn Broker, span: Range<Instant>) -> bool {
        let now = span.end;
        let is_good = |it: &&Lease| it.valid.start <= span.start && span.end < it.valid.end;
        for layer in wanted {
            let lease = || broker.lease(&format!("{}.{}", self.room, digest(&layer.0)));
            self.slots
                .entry(layer.clone())
                .or_insert_with(|| LeaseSlot { lease: lease(), state: LeaseState::Acquiring });
        }
        let room = &self.room;
        let mut has_changed = false;
        self.slots.retain(|layer, LeaseSlot { lease, state }| {
            let term = lease.borrow().as_ref().filter(is_good).map(|lease| lease.term);
            match (*state, term.filter(|_| wanted.contains(layer))) {
                (LeaseState::Acquiring, Some(term)) => {
                    tracing::info!(room, %layer, term.revision, "this node owns a layer");
                    self.terms
                        .rcu(|terms| BTreeMap::from_iter((**terms).clone().into_iter().chain([(layer.clone(), term)])));
                    *state = LeaseState::Owned(term);
                    has_changed = true;
                }
                (LeaseState::Owned(owned), still) if still != Some(owned) => {
                    tracing::info!(room, %layer, has_lapsed = term != Some(owned), "this node has given up a layer");
                    *state = LeaseState::Releasing(now + RELEASE_TIMEOUT);
                    has_changed = true;
                }
                (LeaseState::Releasing(deadline), _) if now >= deadline => *state = LeaseState::Acquiring,
                _ => {}
            }
            *state != LeaseState::Acquiring || wanted.contains(layer)
        });
        has_changed
    }

    /// The runtime has stopped acting for a layer.
    pub(super) fn note_released(&mut self, layer: &SpaceId) {
        let ceding = self.slots.get_mut(layer).filter(|slot| matches!(slot.state, LeaseState::Releasing(_)));
        ceding.into_iter().for_each(|slot| slot.state = LeaseState::Acquiring);
    }

    pub(super) fn owns(&self, layer: &SpaceId) -> bool {
        self.slots.get(layer).is_some_and(|slot| matches!(slot.state, LeaseState::Owned(_)))
    }

    pub(super) fn owned(&self) -> BTreeMap<SpaceId, Term> {
        let term = |slot: &LeaseSlot| if let LeaseState::Owned(term) = slot.state { Some(term) } else { None };
        self.slots.iter().filter_map(|(layer, slot)| Some((layer.clone(), term(slot)?))).collect()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.slots.is_empty()
    }

    /// What the runtime is to be told.
    pub(super) fn take_ownership_command(&mut self) -> NodeCommand {
        let mut layer_state = |layer: &SpaceId| self.handoffs.remove(layer)?.open().map(Box::new);
        let owned = self.slots.iter().filter(|(_, slot)| matches!(slot.state, LeaseState::Owned(_)));
        NodeCommand::OwnedLayers(owned.map(|(layer, _)| (layer.clone(), layer_state(layer))).collect())
    }

    pub(super) fn keep_handoff(&mut self, layer: SpaceId, layer_state: NestedCbor<LayerState>) {
        self.handoffs.insert(layer, layer_state);
    }

    /// Forgets the layer states of layers that have an owner again.
    pub(super) fn drop_handoffs(&mut self, owned: &BTreeMap<SpaceId, Term>) {
        self.handoffs.retain(|layer, _| !owned.contains_key(layer));
    }
}
