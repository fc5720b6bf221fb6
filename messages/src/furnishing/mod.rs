//! What is in a space besides its capture.

// Its `ObjectDefs` are what its file says, and never change. They list `AssetRequest`s, each of which is loaded by itself
// into a `Asset`. Its `SceneState` is all that has happened to them since.

mod asset;
mod form;
mod object_state;
mod prop;
mod scene_state;
mod visitor_ui;

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::Arc;

pub use asset::AssetId;
pub use form::{Form, Light, Particles, VideoSource};
pub use object_state::{Ease, ObjectState, Repeat};
pub use prop::Shape;
pub use scene_state::Bus;
use serde::{Deserialize, Serialize};
pub use visitor_ui::{Act, Window};

use crate::definition::{Cinematic, Dialogue, Object, Voice};
use crate::id::ContentHash;

#[doc(hidden)]
pub use self::{
    asset::{Asset, AssetInfo, AssetRequest, Payload, Subtitle},
    object_state::{ClipPlayback, Spin, Tween},
    prop::{Depth, Prop},
    scene_state::{Change, Playing, SceneState},
    visitor_ui::{Caption, Focus, StoryPlayback, VisitorUi},
};

/// An object, by its place among all of its space's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ObjectId(pub u32);

/// A space's objects and its story, with their URLs resolved.
#[derive(Debug, Default)]
#[doc(hidden)]
pub struct ObjectDefs {
    /// Those of all its layers, in order.
    pub objects: Vec<ObjectDef>,
    /// What is to be loaded. Objects that look alike have one between them.
    pub requests: Vec<AssetRequest>,
    /// The cinematics.
    pub cinematics: Vec<Cinematic>,
    /// Those who speak.
    pub voices: Vec<Voice>,
    /// What they say.
    pub dialogues: Vec<Dialogue>,
    /// Each object by its id.
    pub names: BTreeMap<String, ObjectId>,
    /// Each file that a component or the story names, by its URL.
    pub files: BTreeMap<String, AssetId>,
}

/// One object of a space.
#[derive(Debug)]
#[doc(hidden)]
pub struct ObjectDef {
    /// What the file says.
    pub object: Object,
    /// Where it says so, such as `customLayers[0].objects[2]`.
    pub path: String,
    /// Whether the space opens only once it has loaded or failed.
    pub is_awaited: bool,
    /// The object that it is a spare of. A spare is not there at all until it has been spawned.
    pub original: Option<ObjectId>,
    /// What it looks like; none for a marker.
    pub form: Option<AssetId>,
    /// The files that its components name.
    pub files: Vec<AssetId>,
    /// How it stands at first.
    pub object_state: ObjectState,
}

impl ObjectDef {
    /// All that is loaded for it.
    pub fn assets(&self) -> impl Iterator<Item = AssetId> + '_ {
        self.form.iter().chain(&self.files).copied()
    }
}

impl ObjectDefs {
    /// Whether there is nothing to see, hear or do.
    pub fn is_empty(&self) -> bool {
        self.objects.is_empty() && self.cinematics.is_empty() && self.dialogues.is_empty()
    }

    /// An object.
    pub fn get(&self, id: ObjectId) -> Option<&ObjectDef> {
        self.objects.get(id.0 as usize)
    }

    /// Every object.
    pub fn iter(&self) -> impl Iterator<Item = (ObjectId, &ObjectDef)> {
        (0..).map(ObjectId).zip(&self.objects)
    }

    /// Every order.
    pub fn requests(&self) -> impl Iterator<Item = (AssetId, &AssetRequest)> {
        (0..).map(AssetId).zip(&self.requests)
    }

    /// What the space waits for before it opens, perhaps with repeats.
    pub fn awaited(&self) -> impl Iterator<Item = AssetId> + '_ {
        self.objects.iter().filter(|object| object.is_awaited).flat_map(ObjectDef::assets)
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

/// [`ObjectDefs`] as a space def has them. A log holds only their hash, and a replay reads the file again.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[doc(hidden)]
pub struct ObjectDefsHandle {
    /// Covers all that the file says of them; none if it says nothing.
    pub hash: Option<ContentHash>,
    /// Empty, if the space def was read from a log.
    #[serde(skip)]
    pub contents: Arc<ObjectDefs>,
}

impl Deref for ObjectDefsHandle {
    type Target = ObjectDefs;

    fn deref(&self) -> &ObjectDefs {
        &self.contents
    }
}

impl PartialEq for ObjectDefsHandle {
    fn eq(&self, other: &Self) -> bool {
        self.hash == other.hash
    }
}
