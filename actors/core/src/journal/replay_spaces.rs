//! Loads the places that a log refers to. A log holds only each place's definition and hashes, so this loads the place
//! again, and checks that it has not changed since the recording. A file is said to have changed only if it was read:
//! one that cannot be fetched or read is reported with its own error.

use std::sync::{Arc, Weak};

use enfilade_assets::Library;
use enfilade_messages::definition::{ColliderKind, SpaceDef};
use enfilade_messages::id::ContentHash;
use enfilade_messages::place::{Place, PlaceHandle};
use enfilade_messages::problem::Severity;
use enfilade_messages::settings::Body;
use enfilade_messages::{Code, Problem, Result};

const CHANGED: &str = "it has changed since the log was recorded";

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
        let mut objects_difference = None;
        // A log has only the hash of a space's object definitions, so they are read from the space's file again.
        if space_def.object_defs.hash.is_some() {
            let fresh = self.library.space_def(&space_def.target).map_err(|problem| self.explain(problem, handle))?;
            if fresh.object_defs.hash != space_def.object_defs.hash {
                let message = "its objects or its story have changed since the log was recorded";
                let changed = Problem::new(Code::AssetChanged, message).in_file(&space_def.target.url);
                objects_difference = Some(new_read_failure(&fresh.notes, handle).cloned().unwrap_or(changed));
            }
            space_def.object_defs.contents = fresh.object_defs.contents;
        }
        let place = self.library.load(&space_def, &self.body, &|_, _| Ok(()));
        let place = Arc::new(place.map_err(|problem| self.explain(problem, handle))?);

        // Report the most specific difference: a file, then the objects, then the place as a whole.
        let difference = self.file_difference(&place, handle).or(objects_difference);
        if let Some(problem) = difference.or_else(|| place_difference(&place, handle)) {
            match &mut self.warnings {
                Some(warnings) => warnings.push(problem.into_warning()),
                None => return Err(problem.with_severity(Severity::Error)),
            }
        }
        self.places.retain(|(_, place)| place.strong_count() > 0);
        self.places.push((handle.hash, Arc::downgrade(&place)));
        Ok(self.latest.insert(place).clone())
    }

    /// Explains why a file that loaded when the log was recorded does not load now. If its contents are at fault, it
    /// has changed. Any other error is its own cause.
    fn explain(&self, problem: Problem, handle: &PlaceHandle) -> Problem {
        if !problem.code.is_damage() && !matches!(problem.code, Code::Invalid | Code::Dangling) {
            return problem;
        }
        let problem = problem.in_file(&handle.space_def.target.url);
        let change = self.change_of(&problem.file);
        let message = format!("{}: {}", change.message, problem.message);
        problem.with_code(change.code).with_message(message)
    }

    /// The problem with a file whose contents are not those that were recorded.
    fn change_of(&self, url: &str) -> Problem {
        let problem = if self.library.files.doubt(url) {
            Problem::new(Code::Interrupted, "its server gave no length, so it may have been cut short or have changed")
        } else {
            Problem::new(Code::AssetChanged, CHANGED)
        };
        problem.in_file(url)
    }

    /// The problem with the first file that a place has otherwise than the log has it.
    fn file_difference(&self, place: &Place, handle: &PlaceHandle) -> Option<Problem> {
        let (url, _) = handle.file_hashes.iter().find(|file| !place.file_hashes.contains(file))?;
        // A place loads without an optional collider that fails, so that is read again for its error.
        let mut colliders = place.space_def.layer.colliders.iter().flatten();
        let model = colliders.find(|it| it.kind == ColliderKind::Model && it.url.as_ref() == Some(url));
        match model.and_then(|collider| self.library.model(collider).err()) {
            Some(problem) => Some(self.explain(problem, handle)),
            None => Some(self.change_of(url)),
        }
    }
}

/// The problem with a place whose recorded files match the log, if the place itself does not. Its frame may have come
/// from cameras beside its capture, which the log has no hash of.
fn place_difference(place: &Place, handle: &PlaceHandle) -> Option<Problem> {
    if place.hash == handle.hash {
        return None;
    }
    if let Some((url, _)) = place.file_hashes.iter().find(|file| !handle.file_hashes.contains(file)) {
        let message = "it did not load when the log was recorded, and now it does";
        return Some(Problem::new(Code::AssetChanged, message).in_file(url));
    }
    let cameras_failure = new_read_failure(&place.notes, handle).filter(|_| place.space_def.is_capture());
    let changed = Problem::new(Code::AssetChanged, "its colliders are not those that the log was recorded with");
    Some(cameras_failure.cloned().unwrap_or(changed.in_file(&handle.space_def.target.url)))
}

/// The first warning of a file that cannot be fetched or read, other than those that the log has too.
fn new_read_failure<'a>(notes: &'a [Problem], handle: &PlaceHandle) -> Option<&'a Problem> {
    notes.iter().find(|note| {
        let is_unread =
            note.code.may_pass() || matches!(note.code, Code::Unreadable | Code::Refused | Code::Unwritable);
        is_unread && !handle.space_def.notes.iter().any(|old| old.code == note.code && old.file == note.file)
    })
}
