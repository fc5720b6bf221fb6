//! Looks up a space's objects, assets, dialogues and cinematics by name, for components.

use enfilade_assets::object::missing_clip;
use enfilade_assets::suggest;
use enfilade_messages::furnishing::{AssetId, AssetInfo, ObjectDef, ObjectDefs, ObjectId, SceneState};
use enfilade_messages::{Code, Problem, Result};

/// Looks up a space's objects and the files that have loaded so far. The error for an unknown name suggests known ones.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct ObjectLookup<'a> {
    /// The objects as the space's file defines them.
    #[doc(hidden)]
    pub object_defs: &'a ObjectDefs,
    /// The objects' current state, and the loaded assets.
    #[doc(hidden)]
    pub scene_state: &'a SceneState,
    /// The component's own object.
    pub object: ObjectId,
}

impl<'a> ObjectLookup<'a> {
    /// An object's definition.
    ///
    /// # Panics
    /// If the id is not one of this space's.
    pub(crate) fn get(&self, id: ObjectId) -> &'a ObjectDef {
        &self.object_defs.objects[id.0 as usize]
    }

    /// The object with this id.
    pub fn find(&self, id: &str) -> Result<ObjectId> {
        let names = &self.object_defs.names;
        names.get(id).copied().ok_or_else(|| unknown_name("object", id, names.keys()))
    }

    /// A file that the component names under `url`, `pictures` or `sounds`.
    pub(crate) fn file(&self, url: &str) -> Result<(AssetId, &'a AssetInfo)> {
        let files = &self.object_defs.files;
        let found = files.get(url).and_then(|id| Some((*id, self.scene_state.assets.get(id)?)));
        let (id, asset) = found.ok_or_else(|| unknown_name("file", url, files.keys()))?;
        asset.as_ref().as_ref().map(|asset| (id, &asset.info)).map_err(Problem::clone)
    }

    /// The picture that the component names under `url` or `pictures`, for a window.
    pub fn picture(&self, url: &str) -> Result<AssetId> {
        match self.file(url)? {
            (id, AssetInfo::Picture) => Ok(id),
            _ => Err(Problem::new(Code::Invalid, format!("{url} is not a picture"))),
        }
    }

    /// The sound that the component names under `url` or `sounds`.
    pub fn sound(&self, url: &str) -> Result<AssetId> {
        match self.file(url)? {
            (id, AssetInfo::Sound(_)) => Ok(id),
            _ => Err(Problem::new(Code::Invalid, format!("{url} is not a sound"))),
        }
    }

    /// The index of the dialogue with this id.
    pub(crate) fn dialogue(&self, id: &str) -> Result<usize> {
        let all = self.object_defs.dialogues.iter().map(|dialogue| &dialogue.id);
        self.object_defs.dialogue_named(id).ok_or_else(|| unknown_name("dialogue", id, all))
    }

    /// The index of the cinematic with this id.
    pub(crate) fn cinematic(&self, id: &str) -> Result<usize> {
        let all = self.object_defs.cinematics.iter().map(|cinematic| &cinematic.id);
        self.object_defs.cinematic_named(id).ok_or_else(|| unknown_name("cinematic", id, all))
    }

    /// Fails if an object's model has been loaded, and has no such clip.
    pub(crate) fn clip(&self, id: ObjectId, name: &str) -> Result<()> {
        let asset = self.get(id).form.and_then(|asset| self.scene_state.asset(asset));
        asset.and_then(|asset| missing_clip(&asset.info, name)).map_or(Ok(()), Err)
    }

    /// Whether a problem is the failure of an asset to load, which was reported when it happened.
    pub(super) fn is_reported_load_failure(&self, problem: &Problem) -> bool {
        let mut failures = self.scene_state.assets.values().filter_map(|asset| asset.as_ref().as_ref().err());
        failures.any(|failure| failure.file == problem.file && failure.message == problem.message)
    }
}

/// The error for a name that is not among those `known`, with a suggestion.
pub(super) fn unknown_name<'a>(kind: &str, name: &str, known: impl Iterator<Item = &'a String>) -> Problem {
    let advice = suggest(name, known.map(String::as_str));
    Problem::new(Code::Dangling, format!("there is no {kind} {name:?}; {advice}"))
}
