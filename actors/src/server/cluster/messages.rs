//! The messages that the nodes of one room send each other.
//!
//! They are encoded with postcard, so the order of variants and fields is part of the protocol.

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
    /// From a guest's gateway to the owner of their layer.
    #[serde(rename = "ToWarden")]
    ToLayerOwner(VisitorId, ToLayerOwner),
    /// From an owner to a guest's gateway, with the id of the attachment that it is about.
    #[serde(rename = "ToEscort")]
    ToGateway(VisitorId, u64, ToGateway),
    /// Broadcast, and acted on by whichever node has the visitor's session.
    #[serde(rename = "Order")]
    SessionCommand(VisitorId, SessionCommand),
    /// All the layers that the sender's guests may be able to see.
    Watching(BTreeSet<SpaceId>),
    /// A change to a layer that the receiver watches.
    #[serde(rename = "Picture")]
    Replica(SpaceId, ReplicaDelta),
    /// All the layers that the sender owns, with their fencing tokens.
    Owning(BTreeMap<SpaceId, Term>),
    /// The state of a layer that the sender has released, for whichever node owns it next.
    #[serde(rename = "Bequest")]
    LayerHandoff(SpaceId, NestedCbor<LayerState>),
    /// A visitor has a session with the sender or, with `None`, no longer has.
    #[serde(rename = "Listing")]
    GuestPresence(VisitorId, Option<GuestPresence>),
    /// A flag was set or cleared at this time.
    Flag(String, HybridTime, bool),
    /// A notice for every node's sessions, such as a line of chat.
    Announcement(Notice),
    /// Asks where one visitor is, or all are. The number identifies the query.
    #[serde(rename = "Inquiry")]
    PeerQuery(u64, Option<VisitorId>),
    /// The sender's guests that match the query with this number.
    Answer(u64, NestedCbor<Vec<Presence>>),
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum ToLayerOwner {
    /// Hands a guest to the owner, with the time at which their session began.
    #[serde(rename = "Lodge")]
    Attach(HybridTime, NestedCbor<GuestHandoff>),
    /// A compact form of `ClientInput::Move`, the commonest input: its correction count and its pose.
    Move(u32, WirePose),
    #[serde(rename = "Claim")]
    ClientInput(NestedCbor<ClientInput>),
    Leave,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum ToGateway {
    /// The guest's whole view, and the owner's tick.
    View(NestedCbor<VisitorView>, u64),
    /// The guest's motion, when nothing else in the view has changed, and the owner's tick.
    Step(WirePose, u64),
    Notice(Notice),
    /// The guest is bound for a layer that the sender does not own.
    #[serde(rename = "Referral")]
    Redirect(NestedCbor<Redirect>),
    /// The owner's runtime does not have the guest, who must be attached again.
    Lost,
}

/// What an admin or the host does to a guest.
#[derive(Clone, Serialize, Deserialize)]
pub(super) enum SessionCommand {
    #[serde(rename = "Claim")]
    ClientInput(NestedCbor<ClientInput>),
    Dismiss,
}

/// A change to one node's replica of a layer.
///
/// Only the layer's owner speaks for its objects and visitors. Any node may add mirrors: figures that stand in for its
/// own visitors at the far end of a corridor.
#[derive(Clone, Serialize, Deserialize)]
pub(super) enum ReplicaDelta {
    Crowd(Crowd),
    /// Changes to the layer's objects, and the tick of the layer's clock.
    #[serde(rename = "Furniture")]
    SceneChanges(NestedCbor<Vec<Change>>, u64),
    /// The layers that can be seen from this one.
    #[serde(rename = "Vistas")]
    VisibleLayers(Vec<VisibleLayer>),
    /// The receiver has stopped watching the layer, and is to drop its replica.
    Erased,
}

/// What every node knows of a guest.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct GuestPresence {
    /// When the session began. Of two sessions of one visitor, the later wins.
    pub since: HybridTime,
    pub member: Member,
    pub layer: SpaceId,
}

/// A hybrid logical clock's time: milliseconds since 1970, raised above any time that its node has seen. The node's id
/// breaks ties.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct HybridTime(pub u64, pub NodeId);
