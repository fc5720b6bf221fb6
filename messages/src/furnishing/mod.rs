//! A space's objects: everything in it besides its capture.

// `ObjectDefs` holds what the space file says, and never changes. It lists `AssetRequest`s, each of which is loaded
// separately into an `Asset`. `SceneState` holds everything that has changed since the space was loaded.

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

/// Identifies an object by its index among all of its space's objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ObjectId(pub u32);

/// The definitions of a space's objects, cinematics and dialogue, with their URLs resolved.
#[derive(Debug, Default)]
#[cfg_attr(feature = "transfer", derive(serde::Serialize, serde::Deserialize))]
#[doc(hidden)]
pub struct ObjectDefs {
    /// The objects of all the custom layers, in order.
    pub objects: Vec<ObjectDef>,
    /// The assets to load. Objects that look alike share one request.
    pub requests: Vec<AssetRequest>,
    /// The cinematics.
    pub cinematics: Vec<Cinematic>,
    /// The speakers of the dialogues.
    pub voices: Vec<Voice>,
    /// The dialogues.
    pub dialogues: Vec<Dialogue>,
    /// Each object by its id.
    pub names: BTreeMap<String, ObjectId>,
    /// Each file that a component, a voice or a dialogue names, by its URL.
    pub files: BTreeMap<String, AssetId>,
}

/// The definition of one object of a space.
#[derive(Debug)]
#[cfg_attr(feature = "transfer", derive(serde::Serialize, serde::Deserialize))]
#[doc(hidden)]
pub struct ObjectDef {
    /// The object as the file writes it.
    pub object: Object,
    /// The object's JSON path in the file, such as `customLayers[0].objects[2]`.
    pub path: String,
    /// Whether the space opens only once this object has loaded or failed.
    pub is_awaited: bool,
    /// If this is a spare, the object that it copies. A spare is absent from the scene until it is spawned.
    pub original: Option<ObjectId>,
    /// The asset that the object is drawn as, or `None` for a marker.
    pub form: Option<AssetId>,
    /// The files that the object's components name.
    pub files: Vec<AssetId>,
    /// The object's initial state.
    pub object_state: ObjectState,
}

impl ObjectDef {
    /// Every asset that the object needs.
    pub fn assets(&self) -> impl Iterator<Item = AssetId> + '_ {
        self.form.iter().chain(&self.files).copied()
    }
}

impl ObjectDefs {
    /// Whether there is nothing to see, hear or do.
    pub fn is_empty(&self) -> bool {
        self.objects.is_empty() && self.cinematics.is_empty() && self.dialogues.is_empty()
    }

    /// Looks up an object.
    pub fn get(&self, id: ObjectId) -> Option<&ObjectDef> {
        self.objects.get(id.0 as usize)
    }

    /// Every object, with its id.
    pub fn iter(&self) -> impl Iterator<Item = (ObjectId, &ObjectDef)> {
        (0..).map(ObjectId).zip(&self.objects)
    }

    /// Every asset request, with its id.
    pub fn requests(&self) -> impl Iterator<Item = (AssetId, &AssetRequest)> {
        (0..).map(AssetId).zip(&self.requests)
    }

    /// The assets that the space waits for before it opens. An asset may be listed more than once.
    pub fn awaited(&self) -> impl Iterator<Item = AssetId> + '_ {
        self.objects.iter().filter(|object| object.is_awaited).flat_map(ObjectDef::assets)
    }

    /// The index of the cinematic with this id.
    pub fn cinematic_named(&self, id: &str) -> Option<usize> {
        self.cinematics.iter().position(|cinematic| cinematic.id == id)
    }

    /// Whether any object has the component `script` or `body`, whose code a browser fetches only if it must.
    pub fn has_scripts_or_props(&self) -> bool {
        let mut components = self.objects.iter().flat_map(|def| &def.object.components);
        components.any(|component| matches!(component.name.as_str(), "script" | "body"))
    }

    /// The index of the dialogue with this id.
    pub fn dialogue_named(&self, id: &str) -> Option<usize> {
        self.dialogues.iter().position(|dialogue| dialogue.id == id)
    }

    /// The voice that speaks a dialogue.
    pub fn voice_of(&self, dialogue: &Dialogue) -> Option<&Voice> {
        self.voices.iter().find(|voice| voice.id == dialogue.voice)
    }
}

/// Shared [`ObjectDefs`] with their hash. A log holds only the hash, and a replay reads the file again.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[doc(hidden)]
pub struct ObjectDefsHandle {
    /// A hash of all that the file says about its objects, or `None` if it has none.
    pub hash: Option<ContentHash>,
    /// The definitions, which are empty if the handle was read from a log.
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
