//! A cache of loaded places that several runtimes share.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use enfilade_messages::Result;
use enfilade_messages::definition::SpaceDef;
use enfilade_messages::place::Place;
use enfilade_messages::settings::Body;

/// Lets runtimes share what they load, so that ten copies of a world take little more memory than one. A place stays
/// for as long as any of them has it, and meanwhile its capture is not read again. Clones are the same pool.
#[derive(Clone, Default)]
#[doc(alias = "SpaceCache")]
pub struct PlacePool(Arc<Mutex<Places>>);

type Places = Vec<(Body, Weak<Place>)>;

impl PlacePool {
    pub(crate) fn get_or_load(
        &self,
        space_def: &SpaceDef,
        body: Body,
        load: impl FnOnce() -> Result<Arc<Place>>,
    ) -> Result<Arc<Place>> {
        let if_matching = |(other, place): &(Body, Weak<Place>)| {
            place.upgrade().filter(|place| *other == body && place.space_def == *space_def)
        };
        let cached = self.places().iter().find_map(if_matching);
        if let Some(place) = cached {
            return Ok(place);
        }
        // The lock is not held during the load, so two runtimes that ask at once may each load their own copy.
        let place = load()?;
        self.places().push((body, Arc::downgrade(&place)));
        Ok(place)
    }

    fn places(&self) -> MutexGuard<'_, Places> {
        let mut places = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        places.retain(|(_, place)| place.strong_count() > 0);
        places
    }
}
