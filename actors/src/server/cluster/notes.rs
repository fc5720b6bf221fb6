//! What the branches of one room say to each other.

use std::collections::{BTreeMap, BTreeSet};

use enfilade_messages::company::Member;
use enfilade_messages::furnishing::Change;
use enfilade_messages::id::{SpaceId, VisitorId};
use enfilade_messages::protocol::{Claim, Dossier, Estate, Referral, Sealed};
use enfilade_messages::snapshot::VisitorView;
use enfilade_messages::wire::{Crowd, Stance};
use serde::{Deserialize, Serialize};

use super::NodeId;
use crate::Term;
use crate::server::playhouse::{Notice, Presence};
use crate::server::scene::Vista;

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Note {
    ToWarden(VisitorId, ToWarden),
    /// Of a stint.
    ToEscort(VisitorId, u64, ToEscort),
    /// For whichever node has the visitor's session.
    Order(VisitorId, Order),
    /// All the layers that the sender's guests may be able to see.
    Watching(BTreeSet<SpaceId>),
    Picture(SpaceId, Stroke),
    /// All the layers that the sender acts for.
    Owning(BTreeMap<SpaceId, Term>),
    /// For whoever owns the layer next.
    Bequest(SpaceId, Sealed<Estate>),
    /// Somebody who has a session with the sender, or no longer has.
    Listing(VisitorId, Option<Listing>),
    Flag(String, Stamp, bool),
    Announcement(Notice),
    /// Asks where a visitor is, or all are; and answers that.
    Inquiry(u64, Option<VisitorId>),
    Answer(u64, Sealed<Vec<Presence>>),
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum ToWarden {
    /// With when their session began.
    Lodge(Stamp, Sealed<Dossier>),
    /// The commonest claim, in few bytes.
    Move(u32, Stance),
    Claim(Sealed<Claim>),
    Leave,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum ToEscort {
    /// With the owner's tick.
    View(Sealed<VisitorView>, u64),
    /// The same, when they have only moved.
    Step(Stance, u64),
    Notice(Notice),
    Referral(Sealed<Referral>),
    /// The owner's runtime does not have them.
    Lost,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Order {
    Claim(Sealed<Claim>),
    Dismiss,
}

/// A change to one node's picture of a layer. Any node may have mirrors in it; the rest is its owner's.
#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Stroke {
    Crowd(Crowd),
    /// With the tick of the layer's clock.
    Furniture(Sealed<Vec<Change>>, u64),
    Vistas(Vec<Vista>),
    Erased,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Listing {
    /// Of two sessions of one visitor, the later holds.
    pub since: Stamp,
    pub member: Member,
    pub layer: SpaceId,
}

/// Milliseconds since 1970, but later than any that its node has seen.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Stamp(pub u64, pub NodeId);
