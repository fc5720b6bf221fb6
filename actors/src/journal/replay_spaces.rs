//! Loads each place that a log names, once, and checks that it is the same.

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
    /// Each under the hash that the log has for it.
    places: Vec<(ContentHash, Weak<Place>)>,
    /// Keeps a place alive while it is only passing through actors that do not hold it.
    latest: Option<Arc<Place>>,
    /// With a list to put them in, changed assets are only warnings.
    pub warnings: Option<Vec<Problem>>,
}

impl ReplaySpaces {
    pub(super) fn new(library: &Library, body: Body) -> Self {
        Self { library: library.clone(), body, places: Vec::new(), latest: None, warnings: None }
    }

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
            // A log has only the hash of a space's furnishings.
            if space_def.object_defs.hash.is_some() {
                let ObjectDefsHandle { hash, contents } = self.library.space_def(&space_def.target)?.object_defs;
                have_objects_changed = hash != space_def.object_defs.hash;
                space_def.object_defs.contents = contents;
            }
            self.library.load(&space_def, &self.body, &|_, _| Ok(()))
        };
        let place = Arc::new(load().map_err(|problem| {
            match problem.code {
                Code::Unreadable => problem,
                code if code.may_pass() => problem,
                // It loaded then.
                _ => {
                    let message = format!("it has changed since the log was recorded: {}", problem.message);
                    problem.with_code(Code::AssetChanged).with_message(message)
                }
            }
        })?);
        let changed = match handle.file_hashes.iter().find(|asset| !place.file_hashes.contains(asset)) {
            Some((url, _)) => Some((url, "it has changed since the log was recorded")),
            None if have_objects_changed => {
                Some((&space_def.target.url, "its objects or its story have changed since the log was recorded"))
            }
            None => Some((&handle.space_def.target.url, "its colliders are not those that the log was recorded with"))
                .filter(|_| place.hash != handle.hash),
        };
        match (changed.map(|(url, why)| Problem::new(Code::AssetChanged, why).in_file(url)), &mut self.warnings) {
            (Some(problem), None) => return Err(problem),
            (Some(problem), Some(warnings)) => warnings.push(problem.into_warning()),
            (None, _) => {}
        }
        self.places.retain(|(_, place)| place.strong_count() > 0);
        self.places.push((handle.hash, Arc::downgrade(&place)));
        Ok(self.latest.insert(place).clone())
    }
}
