//! What is in a space besides its capture.

// Its `Furnishings` are what its file says, and never change. They list `Order`s, each of which is loaded by itself
// into a `Ware`. Its `Tableau` is all that has happened to them since.

mod attention;
mod form;
mod prop;
mod staging;
mod tableau;
mod ware;

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::Arc;

pub use attention::{Act, Window};
pub use form::{Footage, Form, Lamp, Particles};
pub use prop::Shape;
use serde::{Deserialize, Serialize};
pub use staging::{Ease, Repeat, Staging};
pub use tableau::Bus;
pub use ware::WareId;

use crate::definition::{Cinematic, Dialogue, Object, Voice};
use crate::id::ContentHash;

#[doc(hidden)]
pub use self::{
    attention::{Attention, Caption, Focus, Showing},
    prop::{Depth, Prop},
    staging::{Acting, Spin, Tween},
    tableau::{Change, Playing, Tableau},
    ware::{Gist, Order, Payload, Subtitle, Ware},
};

/// An object, by its place among all of its space's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ObjectId(pub u32);

/// A space's objects and its story, with their URLs resolved.
#[derive(Debug, Default)]
#[doc(hidden)]
pub struct Furnishings {
    /// Those of all its layers, in order.
    pub objects: Vec<Furnishing>,
    /// What is to be loaded. Objects that look alike have one between them.
    pub orders: Vec<Order>,
    /// The cinematics.
    pub cinematics: Vec<Cinematic>,
    /// Those who speak.
    pub voices: Vec<Voice>,
    /// What they say.
    pub dialogues: Vec<Dialogue>,
    /// Each object by its id.
    pub names: BTreeMap<String, ObjectId>,
    /// Each file that a component or the story names, by its URL.
    pub files: BTreeMap<String, WareId>,
}

/// One object of a space.
#[derive(Debug)]
#[doc(hidden)]
pub struct Furnishing {
    /// What the file says.
    pub object: Object,
    /// Where it says so, such as `customLayers[0].objects[2]`.
    pub path: String,
    /// Whether the space opens only once it has loaded or failed.
    pub is_awaited: bool,
    /// The object that it is a spare of. A spare is not there at all until it has been spawned.
    pub original: Option<ObjectId>,
    /// What it looks like; none for a marker.
    pub form: Option<WareId>,
    /// The files that its components name.
    pub files: Vec<WareId>,
    /// How it stands at first.
    pub staging: Staging,
}

impl Furnishing {
    /// All that is loaded for it.
    pub fn wares(&self) -> impl Iterator<Item = WareId> + '_ {
        self.form.iter().chain(&self.files).copied()
    }
}

impl Furnishings {
    /// Whether there is nothing to see, hear or do.
    pub fn is_empty(&self) -> bool {
        self.objects.is_empty() && self.cinematics.is_empty() && self.dialogues.is_empty()
    }

    /// An object.
    pub fn get(&self, id: ObjectId) -> Option<&Furnishing> {
        self.objects.get(id.0 as usize)
    }

    /// Every object.
    pub fn iter(&self) -> impl Iterator<Item = (ObjectId, &Furnishing)> {
        (0..).map(ObjectId).zip(&self.objects)
    }

    /// Every order.
    pub fn orders(&self) -> impl Iterator<Item = (WareId, &Order)> {
        (0..).map(WareId).zip(&self.orders)
    }

    /// What the space waits for before it opens, perhaps with repeats.
    pub fn awaited(&self) -> impl Iterator<Item = WareId> + '_ {
        self.objects.iter().filter(|object| object.is_awaited).flat_map(Furnishing::wares)
    }

    /// The index of the cinematic with this id.
    pub fn cinematic_named(&self, id: &str) -> Option<usize> {
        self.cinematics.iter().position(|cinematic| cinematic.id == id)
    }

    /// The index of the dialogue with this id.
    pub fn dialogue_named(&self, id: &str) -> Option<usize> {
        self.dialogues.iter().position(|dialogue| dialogue.id == id)
    }

    /// Who says a dialogue.
    pub fn voice_of(&self, dialogue: &Dialogue) -> Option<&Voice> {
        self.voices.iter().find(|voice| voice.id == dialogue.voice)
    }
}

/// [`Furnishings`] as a blueprint has them. A log holds only their hash, and a replay reads the file again.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[doc(hidden)]
pub struct Inventory {
    /// Covers all that the file says of them; none if it says nothing.
    pub hash: Option<ContentHash>,
    /// Empty, if the blueprint was read from a log.
    #[serde(skip)]
    pub contents: Arc<Furnishings>,
}

impl Deref for Inventory {
    type Target = Furnishings;

    fn deref(&self) -> &Furnishings {
        &self.contents
    }
}

impl PartialEq for Inventory {
    fn eq(&self, other: &Self) -> bool {
        self.hash == other.hash
    }
}
