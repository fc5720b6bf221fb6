//! A runtime that is one of several for a room: it acts only for the layers in its charge, and hands on any guest who is bound for
//! another.

use std::collections::BTreeMap;
use std::marker::PhantomData;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{ClientInput, GuestProfile, Passage, SceneCheckpoint};
use crate::id::{ContentHash, SpaceId, VisitorId};
use crate::snapshot::VisitorView;

/// What a node tells its runtime.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum NodeCommand {
    /// All the layers to act for from now on. One that is new starts from its layer state, or else from its file.
    #[serde(rename = "Charge")]
    OwnedLayers(BTreeMap<SpaceId, Option<Box<LayerState>>>),
    /// Takes a guest in. A guest handoff that has a view replaces whatever was known of them.
    #[serde(rename = "Lodge")]
    Attach(VisitorId, Box<GuestHandoff>),
    /// Sets or clears a flag, as another runtime has.
    Flag(String, bool),
}

/// What a runtime tells its node.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum NodeEvent {
    /// Snapshots show the guest as of this attachment from now on.
    #[serde(rename = "Lodged")]
    Attached(VisitorId, u64),
    /// The guest is no longer here.
    #[serde(rename = "Referred")]
    Redirected(VisitorId, Box<Redirect>),
    /// It has stopped acting for the layer, and has referred all who were in it.
    #[serde(rename = "Ceded")]
    Disowned(SpaceId, Option<Box<LayerState>>),
    /// It has set or cleared a flag by itself.
    Flag(String, bool),
}

/// All that a runtime needs to carry on with a guest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GuestHandoff {
    /// Names this stay in one runtime, so that news of an earlier one can be told.
    #[serde(rename = "stint")]
    pub attachment: u64,
    #[serde(rename = "licence")]
    pub guest_profile: GuestProfile,
    /// None for a newcomer, who starts from the store.
    pub view: Option<VisitorView>,
    /// The one that they are in the middle of.
    pub passage: Option<Passage>,
    /// The tick that it was then, by the clock that their cooldowns count in.
    pub tick: u64,
    /// How many metres they may go, if that is known.
    pub credit: Option<f64>,
    /// Those that are yet to be judged, and for how many ticks the first has waited.
    #[serde(rename = "claims")]
    pub client_inputs: Vec<ClientInput>,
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
    pub layer: SpaceId,
    /// How many client inputs had come in the attachment. Any later ones have been dropped.
    pub heard: u64,
    #[serde(rename = "dossier")]
    pub guest_handoff: GuestHandoff,
}

/// How a layer's objects stand, less their loaded files.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LayerState {
    /// Of the furnishings that it is about.
    pub hash: ContentHash,
    pub record: SceneCheckpoint,
    /// The tick that it was then, by the clock that the record counts in.
    pub tick: u64,
}

/// A value as CBOR, so that it can be carried in an encoding that could not read it back.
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

    pub fn open(&self) -> Option<T> {
        ciborium::from_reader(&*self.bytes).ok()
    }
}
