//! The messages between a cluster node and the runtime that it hosts for a room.
//!
//! In a cluster, several runtimes share one room. Each simulates only the layers that it owns, and hands off any guest
//! who is bound for another layer. These types need no cargo feature, since any build can replay a node's log.

use std::collections::BTreeMap;
use std::marker::PhantomData;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{ClientInput, GuestProfile, Passage, SceneCheckpoint};
use crate::id::{ContentHash, SpaceId, VisitorId};
use crate::snapshot::VisitorView;

/// A message from a cluster node to its runtime.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum NodeCommand {
    /// Sets all the layers that the runtime owns. A newly owned layer starts from the given state, or else from its
    /// file.
    #[serde(rename = "Charge")]
    OwnedLayers(BTreeMap<SpaceId, Option<Box<LayerState>>>),
    /// Attaches a guest to the runtime. A handoff that has a view replaces whatever was known of the guest.
    #[serde(rename = "Lodge")]
    Attach(VisitorId, Box<GuestHandoff>),
    /// Sets or clears a flag that another runtime has changed.
    Flag(String, bool),
}

/// A message from a runtime to its cluster node.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum NodeEvent {
    /// From now on, snapshots show the guest as of the attachment with this number.
    #[serde(rename = "Lodged")]
    Attached(VisitorId, u64),
    /// The guest has left this runtime for a layer that it does not own.
    #[serde(rename = "Referred")]
    Redirected(VisitorId, Box<Redirect>),
    /// The runtime has stopped simulating the layer, and has redirected every guest who was in it.
    #[serde(rename = "Ceded")]
    Disowned(SpaceId, Option<Box<LayerState>>),
    /// The runtime has set or cleared a flag itself.
    Flag(String, bool),
}

/// The state that a runtime needs in order to take over a guest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GuestHandoff {
    /// The number of this attachment: one stay of the guest in one runtime. It serves as an epoch, by which messages
    /// about an earlier attachment are recognised as stale.
    #[serde(rename = "stint")]
    pub attachment: u64,
    #[serde(rename = "licence")]
    pub guest_profile: GuestProfile,
    /// The guest's state, or `None` for a newcomer, who starts from the store.
    pub view: Option<VisitorView>,
    /// The passage that the guest is in the middle of.
    pub passage: Option<Passage>,
    /// The tick of the handoff, by the clock that the guest's cooldowns count in.
    pub tick: u64,
    /// The guest's movement allowance in metres, if it is known.
    pub credit: Option<f64>,
    /// The inputs that have yet to be validated.
    #[serde(rename = "claims")]
    pub client_inputs: Vec<ClientInput>,
    /// For how many ticks the first of those inputs has waited.
    pub waited: u64,
}

impl GuestHandoff {
    pub fn of_newcomer(guest_profile: GuestProfile) -> Self {
        Self {
            attachment: 0,
            guest_profile,
            view: None,
            passage: None,
            tick: 0,
            credit: None,
            client_inputs: Vec::new(),
            waited: 0,
        }
    }
}

/// A guest on their way to another runtime.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Redirect {
    /// The layer that the guest is bound for.
    pub layer: SpaceId,
    /// How many client inputs the runtime received during the attachment. Any later ones were dropped.
    pub heard: u64,
    #[serde(rename = "dossier")]
    pub guest_handoff: GuestHandoff,
}

/// The state of a layer's objects, without their loaded assets, as it moves from one owner to the next.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LayerState {
    /// The hash of the object definitions that the state belongs to.
    pub hash: ContentHash,
    pub record: SceneCheckpoint,
    /// The tick at which the state was taken, by the clock that the checkpoint counts in.
    pub tick: u64,
}

/// A value that is encoded as CBOR, so that it can be nested in an encoding that could not read it back directly.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent, bound = "")]
pub struct NestedCbor<T> {
    #[serde(with = "serde_bytes")]
    bytes: Vec<u8>,
    #[serde(skip)]
    contents: PhantomData<T>,
}

impl<T: Serialize + DeserializeOwned> NestedCbor<T> {
    pub fn new(value: &T) -> Self {
        let mut bytes = Vec::new();
        ciborium::into_writer(value, &mut bytes).expect("it is plain data");
        Self { bytes, contents: PhantomData }
    }

    /// Decodes the value, or returns `None` if the bytes are damaged.
    pub fn open(&self) -> Option<T> {
        ciborium::from_reader(&*self.bytes).ok()
    }
}
