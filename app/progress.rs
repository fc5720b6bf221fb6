//! Stores the user's unlocks and last positions under each world's [identity](crate::known_worlds), so that they follow
//! a world that is moved.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use enfilade_actors::{SqliteStore, Store};
use enfilade_messages::Result;
use enfilade_messages::id::VisitorId;
use enfilade_messages::passage::Saved;

use crate::app_context::ME;
use crate::known_worlds::{LayerRename, WorldId, identify};
use crate::output::{folder_of, unwritable};

/// A [`Store`] that turns each world's URL into its [`WorldId`] before it reads or writes `progress.sqlite`.
pub(crate) struct ProgressStore {
    store: SqliteStore,
    state: PathBuf,
    /// The identity that each URL had when it was last opened. A world that is moved during a visit keeps it.
    opened: Mutex<BTreeMap<String, WorldId>>,
}

impl ProgressStore {
    pub(crate) fn open(state: &Path) -> Result<Self> {
        std::fs::create_dir_all(state).map_err(|error| unwritable(state, error))?;
        let store = SqliteStore::open(&state.join("progress.sqlite"))?;
        Ok(Self { store, state: state.to_owned(), opened: Mutex::default() })
    }

    fn opened(&self) -> MutexGuard<'_, BTreeMap<String, WorldId>> {
        self.opened.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Store for ProgressStore {
    fn recall(&self, url: &str, visitor: VisitorId) -> Result<Saved> {
        let id = identify(&self.state, url)?;
        self.opened().insert(url.to_owned(), id.clone());
        let saved = with_map_moved(self.store.recall(&id.key, visitor)?, &id.key, url);
        // Release 0.1 stored progress under the path as it was spelt, or under the signed URL.
        let is_first_at_path = id.path.as_ref().is_none_or(|path| *path == Path::new(&id.key));
        if url != id.key && is_first_at_path {
            let earlier = self.store.recall(url, visitor)?;
            let has_more_unlocks = !earlier.unlocked.is_subset(&saved.unlocked);
            let has_only_bookmark = earlier.bookmark.is_some() && saved.bookmark.is_none();
            if has_more_unlocks || has_only_bookmark {
                let merged = earlier.merged_with(&saved);
                self.keep(url, visitor, &merged)?;
                return Ok(merged);
            }
        }
        Ok(saved)
    }

    fn keep(&self, url: &str, visitor: VisitorId, saved: &Saved) -> Result<()> {
        let known = self.opened().get(url).cloned();
        let id = known.map_or_else(|| identify(&self.state, url), Ok)?;
        self.store.keep(&id.key, visitor, &with_map_moved(saved.clone(), url, &id.key))
    }
}

/// Copies the user's progress from one world's key to another's, unless that has some already.
pub(crate) fn copy(state: &Path, from: &str, to: &str, rename: Option<&LayerRename>) -> Result<()> {
    let ProgressStore { store, .. } = ProgressStore::open(state)?;
    let mut saved = store.recall(from, ME)?;
    if let Some(rename) = rename {
        rename.apply_to_progress(&mut saved);
    }
    if saved != Saved::default() && store.recall(to, ME)? == Saved::default() {
        store.keep(to, ME, &with_map_moved(saved, from, to))?;
    }
    Ok(())
}

/// Rewrites the path of a bookmark's map, if it is in the folder of `old_world`, to be in that of `new_world`.
fn with_map_moved(mut saved: Saved, old_world: &str, new_world: &str) -> Saved {
    if let Some(map) = saved.bookmark.as_mut().and_then(|bookmark| bookmark.map.as_mut())
        && Path::new(old_world).is_absolute()
        && let Ok(rest) = Path::new(map).strip_prefix(folder_of(Path::new(old_world)))
    {
        *map = folder_of(Path::new(new_world)).join(rest).to_string_lossy().into_owned();
    }
    saved
}
