//! What a component can look up by name.

use enfilade_assets::object::missing_clip;
use enfilade_assets::suggest;
use enfilade_messages::furnishing::{AssetId, AssetInfo, ObjectDef, ObjectDefs, ObjectId, SceneState};
use enfilade_messages::{Code, Problem, Result};

/// A space's furnishings, as far as they have been loaded. Each look-up fails with the names that there are.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct ObjectLookup<'a> {
    /// What the space's file says.
    #[doc(hidden)]
    pub object_defs: &'a ObjectDefs,
    /// What has happened since.
    #[doc(hidden)]
    pub scene_state: &'a SceneState,
    /// The component's own object.
    pub object: ObjectId,
}

impl<'a> ObjectLookup<'a> {
    /// What the file says of an object.
    ///
    /// # Panics
    /// If it is not one of this space's.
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

    /// The sound that it names under `url` or `sounds`.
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

    /// Whether a problem is only that a file did not load, which has been said already.
    pub(super) fn is_reported_load_failure(&self, problem: &Problem) -> bool {
        let mut failures = self.scene_state.assets.values().filter_map(|asset| asset.as_ref().as_ref().err());
        failures.any(|told| told.file == problem.file && told.message == problem.message)
    }
}

pub(super) fn unknown_name<'a>(kind: &str, name: &str, known: impl Iterator<Item = &'a String>) -> Problem {
    let advice = suggest(name, known.map(String::as_str));
    Problem::new(Code::Dangling, format!("there is no {kind} {name:?}; {advice}"))
}
