//! A runtime that is one of several for a room: it acts only for the layers in its charge, and hands on any guest who is bound for
//! another.

use std::collections::BTreeMap;
use std::marker::PhantomData;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Claim, Licence, Passage, Record};
use crate::id::{ContentHash, SpaceId, VisitorId};
use crate::snapshot::VisitorView;

/// What a node tells its runtime.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Directive {
    /// All the layers to act for from now on. One that is new starts from its estate, or else from its file.
    Charge(BTreeMap<SpaceId, Option<Box<Estate>>>),
    /// Takes a guest in. A dossier that has a view replaces whatever was known of them.
    Lodge(VisitorId, Box<Dossier>),
    /// Sets or clears a flag, as another runtime has.
    Flag(String, bool),
}

/// What a runtime tells its node.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Dispatch {
    /// Snapshots show the guest as of this stint from now on.
    Lodged(VisitorId, u64),
    /// The guest is no longer here.
    Referred(VisitorId, Box<Referral>),
    /// It has stopped acting for the layer, and has referred all who were in it.
    Ceded(SpaceId, Option<Box<Estate>>),
    /// It has set or cleared a flag by itself.
    Flag(String, bool),
}

/// All that a runtime needs to carry on with a guest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dossier {
    /// Names this stay in one runtime, so that news of an earlier one can be told.
    pub stint: u64,
    pub licence: Licence,
    /// None for a newcomer, who starts from the store.
    pub view: Option<VisitorView>,
    /// The one that they are in the middle of.
    pub passage: Option<Passage>,
    /// The tick that it was then, by the clock that their cooldowns count in.
    pub tick: u64,
    /// How many metres they may go, if that is known.
    pub credit: Option<f64>,
    /// Those that are yet to be judged, and for how many ticks the first has waited.
    pub claims: Vec<Claim>,
    pub waited: u64,
}

impl Dossier {
    pub fn of_newcomer(licence: Licence) -> Self {
        Self { stint: 0, licence, view: None, passage: None, tick: 0, credit: None, claims: Vec::new(), waited: 0 }
    }
}

/// A guest on their way to another runtime.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Referral {
    pub layer: SpaceId,
    /// How many claims had come in the stint. Any later ones have been dropped.
    pub heard: u64,
    pub dossier: Dossier,
}

/// How a layer's objects stand, less their loaded files.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Estate {
    /// Of the furnishings that it is about.
    pub hash: ContentHash,
    pub record: Record,
    /// The tick that it was then, by the clock that the record counts in.
    pub tick: u64,
}

/// A value as CBOR, so that it can be carried in an encoding that could not read it back.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent, bound = "")]
pub struct Sealed<T> {
    #[serde(with = "serde_bytes")]
    bytes: Vec<u8>,
    #[serde(skip)]
    contents: PhantomData<T>,
}

impl<T: Serialize + DeserializeOwned> Sealed<T> {
    pub fn new(value: &T) -> Self {
        let mut bytes = Vec::new();
        ciborium::into_writer(value, &mut bytes).expect("it is plain data");
        Self { bytes, contents: PhantomData }
    }

    pub fn open(&self) -> Option<T> {
        ciborium::from_reader(&*self.bytes).ok()
    }
}
