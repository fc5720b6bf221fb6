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
const CEDING: Duration = Duration::from_secs(1);

/// The term under which a room's runtime last acted for each layer. Its writes are made under these.
pub(in crate::server) type LeaseTerms = Arc<ArcSwap<BTreeMap<SpaceId, Term>>>;

pub(super) struct LeaseManager {
    room: String,
    holdings: BTreeMap<SpaceId, Holding>,
    terms: LeaseTerms,
    /// Of the layers that are between owners.
    layer_states: BTreeMap<SpaceId, NestedCbor<LayerState>>,
}

/// Dropping one frees its lease.
struct Holding {
    lease: watch::Receiver<Option<Lease>>,
    stage: Stage,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Sought,
    Owned(Term),
    /// Until the runtime has stopped, or this time has come.
    Ceding(Instant),
}

impl LeaseManager {
    pub(super) fn new(room: &str, terms: LeaseTerms) -> Self {
        Self { room: room.to_owned(), holdings: BTreeMap::new(), terms, layer_states: BTreeMap::new() }
    }

    /// Says whether the layers that it owns have changed. A lease counts once it has been good for the whole `span` since the last review,
    /// in which the branch has read whatever the last owner bequeathed.
    pub(super) fn review(&mut self, wanted: &BTreeSet<SpaceId>, broker: &dyn Broker, span: Range<Instant>) -> bool {
        let now = span.end;
        let is_good = |it: &&Lease| it.valid.start <= span.start && span.end < it.valid.end;
        for layer in wanted {
            let lease = || broker.lease(&format!("{}.{}", self.room, digest(&layer.0)));
            self.holdings.entry(layer.clone()).or_insert_with(|| Holding { lease: lease(), stage: Stage::Sought });
        }
        let room = &self.room;
        let mut has_changed = false;
        self.holdings.retain(|layer, Holding { lease, stage }| {
            let term = lease.borrow().as_ref().filter(is_good).map(|lease| lease.term);
            match (*stage, term.filter(|_| wanted.contains(layer))) {
                (Stage::Sought, Some(term)) => {
                    tracing::info!(room, %layer, term.revision, "this node owns a layer");
                    self.terms
                        .rcu(|terms| BTreeMap::from_iter((**terms).clone().into_iter().chain([(layer.clone(), term)])));
                    *stage = Stage::Owned(term);
                    has_changed = true;
                }
                (Stage::Owned(owned), still) if still != Some(owned) => {
                    tracing::info!(room, %layer, has_lapsed = term != Some(owned), "this node has given up a layer");
                    *stage = Stage::Ceding(now + CEDING);
                    has_changed = true;
                }
                (Stage::Ceding(deadline), _) if now >= deadline => *stage = Stage::Sought,
                _ => {}
            }
            *stage != Stage::Sought || wanted.contains(layer)
        });
        has_changed
    }

    /// The runtime has stopped acting for a layer.
    pub(super) fn note_ceded(&mut self, layer: &SpaceId) {
        let ceding = self.holdings.get_mut(layer).filter(|holding| matches!(holding.stage, Stage::Ceding(_)));
        ceding.into_iter().for_each(|holding| holding.stage = Stage::Sought);
    }

    pub(super) fn owns(&self, layer: &SpaceId) -> bool {
        self.holdings.get(layer).is_some_and(|holding| matches!(holding.stage, Stage::Owned(_)))
    }

    pub(super) fn owned(&self) -> BTreeMap<SpaceId, Term> {
        let term = |holding: &Holding| if let Stage::Owned(term) = holding.stage { Some(term) } else { None };
        self.holdings.iter().filter_map(|(layer, holding)| Some((layer.clone(), term(holding)?))).collect()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.holdings.is_empty()
    }

    /// What the runtime is to be told.
    pub(super) fn owned_layers(&mut self) -> NodeCommand {
        let mut layer_state = |layer: &SpaceId| self.layer_states.remove(layer)?.open().map(Box::new);
        let owned = self.holdings.iter().filter(|(_, holding)| matches!(holding.stage, Stage::Owned(_)));
        NodeCommand::OwnedLayers(owned.map(|(layer, _)| (layer.clone(), layer_state(layer))).collect())
    }

    pub(super) fn keep_layer_state(&mut self, layer: SpaceId, layer_state: NestedCbor<LayerState>) {
        self.layer_states.insert(layer, layer_state);
    }

    /// Forgets the layer states of layers that have an owner again.
    pub(super) fn settle_layer_states(&mut self, owned: &BTreeMap<SpaceId, Term>) {
        self.layer_states.retain(|layer, _| !owned.contains_key(layer));
    }
}
