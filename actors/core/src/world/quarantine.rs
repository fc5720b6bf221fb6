//! Quarantines a space that keeps crashing, so that the rest of the world can go on. This also clears the failures when
//! the host asks for a retry.
//!
//! The space's actors are stopped at once, but it is still drawn while anybody is in it. The ledger moves those
//! visitors as soon as another space is ready, and the preloader makes sure that one will be.

use enfilade_messages::event::Event;
use enfilade_messages::id::SpaceKey;
use enfilade_messages::realm::{Realm, Residency};
use enfilade_messages::{Code, Problem};

use super::World;
use crate::kernel::Outbox;

impl World {
    pub(super) fn quarantine(&mut self, key: &SpaceKey, reason: &str, out: &mut Outbox) {
        let message = format!("it has been quarantined, since it keeps failing: {reason}");
        let problem = Problem::new(Code::Crashed, message).in_file(&key.id);
        out.emit(Event::SpaceQuarantined { space: key.id.clone() });
        match self.residency(key) {
            Some(Residency::Ready(place)) if self.is_occupied(key) => {
                self.set_residency(key, Residency::Quarantined(place.clone(), problem.into()));
            }
            _ => self.fail_space(key, problem, out),
        }
    }

    /// Releases the quarantined places that nobody is in any more, and returns whether there were any.
    pub(super) fn clear_quarantined(&mut self) -> bool {
        let mut has_cleared = false;
        for key in self.keys() {
            if let Some(Residency::Quarantined(_, closed_by)) = self.residency(&key)
                && !self.is_occupied(&key)
            {
                self.set_residency(&key, Residency::Failed(closed_by.clone()));
                has_cleared = true;
            }
        }
        // A layer may have been removed and made again meanwhile, and is then to be loaded.
        if let Some(Realm { atlas, spaces, .. }) = &mut self.state.live {
            spaces.retain(|id, space| !space.is_removed() || space.handle().is_some() || atlas.layer(id).is_none());
        }
        has_cleared
    }

    /// Forgets the live world's failures. What is wanted is then loaded again, and what is still loaded is restarted.
    pub(super) fn clear_failures(&mut self, out: &mut Outbox) {
        let released = self.state.live.as_mut().map(Realm::clear_failures).unwrap_or_default();
        for key in &released {
            self.start_space(key, out);
        }
    }
}
