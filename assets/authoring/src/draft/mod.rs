//! Space files and world files that are being changed, and have yet to be saved.
//!
//! A file is changed as a JSON tree, and only what differs is rewritten in its text. [`Drafts`] are [`Files`] too, so
//! whatever reads through them sees the world as it would be.

mod merge;
mod patch;
mod reorient;

use std::collections::BTreeMap;
use std::path::{Component, PathBuf};
use std::sync::{Arc, PoisonError, RwLock};

use enfilade_assets::source::{Blob, Files, FolderSignatures, Listing, Watcher, is_remote};
use enfilade_assets::{Library, json};
use enfilade_messages::Result;
use enfilade_messages::atlas::plain_path;
pub use merge::merged;
pub use patch::rounded;
pub(crate) use patch::{change_object, parse_cst, rewritten, to_cst};
pub use reorient::{move_layer_to_space_file, reorient_layer, reorient_space};
use serde_json::Value;

/// The pointer to a space file's connectors.
pub const CONNECTORS: &str = "/baseLayer/connectors";

/// Texts that stand in for files, each under its [name](Drafts::name_of).
pub type Texts = BTreeMap<String, Arc<str>>;

/// A source of files in which drafts take the place of some.
pub struct Drafts {
    under: Arc<dyn Files>,
    texts: RwLock<Texts>,
}

impl Drafts {
    /// Makes an empty set of drafts over a library's files, and a copy of the library that reads through the drafts.
    pub fn over(library: &Library) -> (Arc<Self>, Library) {
        let drafts = Arc::new(Self { under: library.files.clone(), texts: RwLock::default() });
        (drafts.clone(), library.clone().with_files(drafts))
    }

    /// The one spelling that a file is kept under.
    pub fn name_of(url: &str) -> String {
        let path = std::path::absolute(url).ok().filter(|_| !is_remote(url));
        // After a symbolic link, `..` is not the folder that it seems to be.
        let resolved = |path: &PathBuf| Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
        let has_parent_step = |path: &&PathBuf| path.components().any(|part| part == Component::ParentDir);
        let differs_from_lexical = |real: &PathBuf| {
            path.as_ref().and_then(|it| resolved(&plain_path(&it.to_string_lossy()))).as_ref() != Some(real)
        };
        let path = path.as_ref().filter(has_parent_step).and_then(resolved).filter(differs_from_lexical).or(path);
        path.map_or(url.to_owned(), |path| plain_path(&path.to_string_lossy()).to_string_lossy().into_owned())
    }

    /// Every draft.
    pub fn texts(&self) -> Texts {
        self.texts.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Replaces every draft.
    pub fn replace(&self, texts: Texts) {
        *self.texts.write().unwrap_or_else(PoisonError::into_inner) = texts;
    }

    /// Drafts a file's whole text, whether or not the file exists.
    pub fn put(&self, url: &str, text: impl Into<Arc<str>>) {
        self.texts.write().unwrap_or_else(PoisonError::into_inner).insert(Self::name_of(url), text.into());
    }

    /// Drafts a new file.
    pub fn create(&self, url: &str, tree: &Value) {
        self.put(url, rewritten("{}\n", tree).expect("that is JSON"));
    }

    /// A file's text: its draft's, if it has one.
    pub fn text(&self, url: &str) -> Result<String> {
        let file = self.open(url)?;
        json::definition_text(&file).map_err(|problem| problem.in_file(url))
    }

    /// A file's [text](Self::text), parsed as JSON.
    pub fn tree(&self, url: &str) -> Result<Value> {
        json::tree(&self.text(url)?).map_err(|problem| problem.in_file(url))
    }

    /// Drafts a change to a file.
    pub fn change<T>(&self, url: &str, change: impl FnOnce(&mut Value) -> T) -> Result<T> {
        let mut tree = self.tree(url)?;
        let outcome = change(&mut tree);
        let before = self.text(url)?;
        let after = rewritten(&before, &tree).map_err(|problem| problem.in_file(url))?;
        if after != before {
            self.put(url, after);
        }
        Ok(outcome)
    }

    fn drafted(&self, url: &str) -> Option<Blob> {
        let texts = self.texts.read().unwrap_or_else(PoisonError::into_inner);
        let text = Some(&texts).filter(|texts| !texts.is_empty())?.get(&Self::name_of(url))?;
        Some(Blob::from_vec(url, text.as_bytes().to_vec()))
    }
}

impl Files for Drafts {
    fn open(&self, url: &str) -> Result<Blob> {
        self.drafted(url).map_or_else(|| self.under.open(url), Ok)
    }

    fn fetch(&self, url: &str, watcher: Watcher<'_>) -> Result<Blob> {
        self.drafted(url).map_or_else(|| self.under.fetch(url, watcher), Ok)
    }

    fn list(&self, folder: &str) -> Option<Listing> {
        self.under.list(folder)
    }

    fn doubt(&self, url: &str) -> bool {
        self.under.doubt(url)
    }

    fn renew(&self) {
        self.under.renew();
    }

    fn folder_signatures(&self) -> Option<FolderSignatures> {
        self.under.folder_signatures()
    }
}

/// The list at a JSON pointer, which is made if there is none, with whatever leads to it.
pub fn list_at<'a>(tree: &'a mut Value, pointer: &str) -> &'a mut Vec<Value> {
    match value_at(tree, pointer) {
        Value::Array(items) => items,
        other => {
            *other = Value::Array(Vec::new());
            list_at(other, "")
        }
    }
}

/// The value at a JSON pointer, which is made null if there is none, with objects that lead to it.
pub fn value_at<'a>(tree: &'a mut Value, pointer: &str) -> &'a mut Value {
    pointer.split('/').skip(1).fold(tree, |node, step| match (step.parse::<usize>(), node.as_array().map(Vec::len)) {
        (Ok(index), Some(length)) if index < length => &mut node[index],
        _ => {
            if !node.is_object() {
                *node = Value::Null;
            }
            &mut node[step]
        }
    })
}

/// Returns `wanted` if that name is free, and otherwise the first free one of `wanted-2`, `wanted-3` and so on.
pub fn unused(wanted: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let names = std::iter::once(wanted.to_owned()).chain((2..).map(|number| format!("{wanted}-{number}")));
    names.into_iter().find(|name| !is_taken(name)).unwrap_or_default()
}

/// Drops a space's baked colliders, which would not suit a change, so that they are generated from its capture again.
pub fn unbake(space: &mut Value) {
    let colliders = space.pointer_mut("/baseLayer/colliders").and_then(Value::as_array_mut).into_iter().flatten();
    for collider in colliders.filter(|collider| collider["type"] == "splat").filter_map(Value::as_object_mut) {
        collider.shift_remove("url");
    }
}
