//! What the branches of one room say to each other.

use std::collections::{BTreeMap, BTreeSet};

use enfilade_messages::company::Member;
use enfilade_messages::furnishing::Change;
use enfilade_messages::id::{SpaceId, VisitorId};
use enfilade_messages::protocol::{ClientInput, GuestHandoff, LayerState, NestedCbor, Redirect};
use enfilade_messages::snapshot::VisitorView;
use enfilade_messages::wire::{Crowd, WirePose};
use serde::{Deserialize, Serialize};

use super::NodeId;
use crate::Term;
use crate::server::interest_index::VisibleLayer;
use crate::server::room_feed::{Notice, Presence};

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum PeerMessage {
    #[serde(rename = "ToWarden")]
    ToLayerOwner(VisitorId, ToLayerOwner),
    /// Of an attachment.
    #[serde(rename = "ToEscort")]
    ToGateway(VisitorId, u64, ToGateway),
    /// For whichever node has the visitor's session.
    #[serde(rename = "Order")]
    SessionCommand(VisitorId, SessionCommand),
    /// All the layers that the sender's guests may be able to see.
    Watching(BTreeSet<SpaceId>),
    #[serde(rename = "Picture")]
    Replica(SpaceId, ReplicaDelta),
    /// All the layers that the sender acts for.
    Owning(BTreeMap<SpaceId, Term>),
    /// For whoever owns the layer next.
    #[serde(rename = "Bequest")]
    LayerHandoff(SpaceId, NestedCbor<LayerState>),
    /// Somebody who has a session with the sender, or no longer has.
    #[serde(rename = "Listing")]
    GuestPresence(VisitorId, Option<GuestPresence>),
    Flag(String, HybridTime, bool),
    Announcement(Notice),
    /// Asks where a visitor is, or all are; and answers that.
    #[serde(rename = "Inquiry")]
    PeerQuery(u64, Option<VisitorId>),
    Answer(u64, NestedCbor<Vec<Presence>>),
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum ToLayerOwner {
    /// With when their session began.
    #[serde(rename = "Lodge")]
    Attach(HybridTime, NestedCbor<GuestHandoff>),
    /// The commonest client input, in few bytes.
    Move(u32, WirePose),
    #[serde(rename = "Claim")]
    ClientInput(NestedCbor<ClientInput>),
    Leave,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum ToGateway {
    /// With the owner's tick.
    View(NestedCbor<VisitorView>, u64),
    /// The same, when they have only moved.
    Step(WirePose, u64),
    Notice(Notice),
    #[serde(rename = "Referral")]
    Redirect(NestedCbor<Redirect>),
    /// The owner's runtime does not have them.
    Lost,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum SessionCommand {
    #[serde(rename = "Claim")]
    ClientInput(NestedCbor<ClientInput>),
    Dismiss,
}

/// A change to one node's replica of a layer. Any node may have mirrors in it; the rest is its owner's.
#[derive(Clone, Serialize, Deserialize)]
pub(super) enum ReplicaDelta {
    Crowd(Crowd),
    /// With the tick of the layer's clock.
    #[serde(rename = "Furniture")]
    SceneChanges(NestedCbor<Vec<Change>>, u64),
    #[serde(rename = "Vistas")]
    VisibleLayers(Vec<VisibleLayer>),
    Erased,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct GuestPresence {
    /// Of two sessions of one visitor, the later holds.
    pub since: HybridTime,
    pub member: Member,
    pub layer: SpaceId,
}

/// Milliseconds since 1970, but later than any that its node has seen.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct HybridTime(pub u64, pub NodeId);
