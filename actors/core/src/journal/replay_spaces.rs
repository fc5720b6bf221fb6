//! Loads the places that a log refers to. A log holds only each place's definition and hashes, so this loads the place
//! again, and checks that it has not changed since the recording.

use std::sync::{Arc, Weak};

use enfilade_assets::Library;
use enfilade_messages::definition::SpaceDef;
use enfilade_messages::furnishing::ObjectDefsHandle;
use enfilade_messages::id::ContentHash;
use enfilade_messages::place::{Place, PlaceHandle};
use enfilade_messages::settings::Body;
use enfilade_messages::{Code, Problem, Result};

pub(super) struct ReplaySpaces {
    library: Library,
    body: Body,
    /// The places that have been loaded, each under the hash that the log has for it.
    places: Vec<(ContentHash, Weak<Place>)>,
    /// The place that was loaded last. This keeps it alive while its handle passes through actors that do not store it.
    latest: Option<Arc<Place>>,
    /// If this is `Some`, a changed asset is added to it as a warning. Otherwise a changed asset is an error.
    pub warnings: Option<Vec<Problem>>,
}

impl ReplaySpaces {
    pub(super) fn new(library: &Library, body: Body) -> Self {
        Self { library: library.clone(), body, places: Vec::new(), latest: None, warnings: None }
    }

    /// Attaches the place that a logged handle refers to, and loads that place if it is not in memory.
    pub(super) fn relink(&mut self, handle: &mut PlaceHandle) -> Result<()> {
        let mut known =
            self.places.iter().filter(|(hash, _)| *hash == handle.hash).filter_map(|(_, place)| place.upgrade());
        let place = match known.find(|place| place.space_def == *handle.space_def) {
            Some(place) => place,
            None => self.load(handle)?,
        };
        handle.relink(place);
        Ok(())
    }

    fn load(&mut self, handle: &PlaceHandle) -> Result<Arc<Place>> {
        let mut space_def = SpaceDef::clone(&handle.space_def);
        let mut have_objects_changed = false;
        let mut load = || {
            // A log has only the hash of a space's object definitions, so they are read from the space's file again.
            if space_def.object_defs.hash.is_some() {
                let ObjectDefsHandle { hash, contents } = self.library.space_def(&space_def.target)?.object_defs;
                have_objects_changed = hash != space_def.object_defs.hash;
                space_def.object_defs.contents = contents;
            }
            self.library.load(&space_def, &self.body, &|_, _| Ok(()))
        };
        let place = load().map_err(|problem| {
            if problem.code == Code::Unreadable || problem.code.may_pass() {
                return problem;
            }
            // The place loaded when the log was recorded, so any other error means that a file has changed.
            let message = format!("it has changed since the log was recorded: {}", problem.message);
            problem.with_code(Code::AssetChanged).with_message(message)
        })?;
        let place = Arc::new(place);

        // Report the most specific difference: a file, then the objects, then the place as a whole.
        let changed_file = handle.file_hashes.iter().find(|file| !place.file_hashes.contains(file));
        let change = if let Some((url, _)) = changed_file {
            Some((url, "it has changed since the log was recorded"))
        } else if have_objects_changed {
            Some((&space_def.target.url, "its objects or its story have changed since the log was recorded"))
        } else if place.hash != handle.hash {
            Some((&handle.space_def.target.url, "its colliders are not those that the log was recorded with"))
        } else {
            None
        };
        if let Some((url, why)) = change {
            let problem = Problem::new(Code::AssetChanged, why).in_file(url);
            match &mut self.warnings {
                Some(warnings) => warnings.push(problem.into_warning()),
                None => return Err(problem),
            }
        }
        self.places.retain(|(_, place)| place.strong_count() > 0);
        self.places.push((handle.hash, Arc::downgrade(&place)));
        Ok(self.latest.insert(place).clone())
    }
}
